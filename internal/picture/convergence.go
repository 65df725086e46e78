package picture

import (
	"math"
	"slices"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/plot"
	"github.com/nadir/nadir/internal/report"
)

// Convergence charts how far each run's value is from the best, on a logarithmic scale.
func Convergence(traces []*report.Trace, bottom *descent.Result) plot.Chart {
	chart := plot.Chart{X: plot.Axis{Label: "iteration"}, Y: plot.Axis{Label: "f"}}
	known := bottom.Status == descent.Optimal || bottom.Status == descent.NotAttained
	top := math.Log10(math.Abs(traces[0].Steps[0].Value - bottom.Value))
	known = known && lanes.Finite(top)
	if known {
		chart.Y = plot.Axis{Label: "gap to the best f", Log: true, Lo: max(top-14, math.Log10(math.Abs(bottom.Value))-14.5), Hi: top + 1.5}
	}
	lengths, lowest := []float64(nil), top
	for k, t := range traces {
		series := plot.Series{Label: t.Label, Colour: k + 1, Dash: k}
		for _, it := range t.Steps {
			y := it.Value
			if known {
				y = max(math.Log10(math.Abs(y-bottom.Value)), chart.Y.Lo-1)
			}
			if series.X, series.Y = append(series.X, float64(it.Iteration)), append(series.Y, y); y < lowest {
				lowest = y
			}
			if known && y < chart.Y.Lo {
				break
			}
		}
		chart.Series, lengths = append(chart.Series, series), append(lengths, float64(len(series.X)))
	}
	if known {
		chart.Y.Lo = max(chart.Y.Lo, lowest-0.5)
	}
	// One run that crawls must not squeeze the others out of sight.
	slices.Sort(lengths)
	chart.X.Hi = max(min(lengths[len(lengths)-1], 4*lengths[len(lengths)/2]), 2)
	return chart
}
