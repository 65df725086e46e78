package picture

import (
	"math"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/plot"
	"github.com/nadir/nadir/internal/report"
)

// Sweep charts the optimum, and below it the variables, against the setting. Their lines break at a jump.
func Sweep(s report.Sweep, title string) plot.Figure {
	const mostLines, mostMarked = 8, 40
	draw := func(chart *plot.Chart, label string, colour int, breaks bool, y func(descent.Step) float64) {
		line := plot.Series{Label: label, Colour: colour}
		for _, step := range s.Steps {
			if step.Jumped && breaks {
				line.X, line.Y = append(line.X, step.Setting), append(line.Y, math.NaN())
			}
			line.X, line.Y = append(line.X, step.Setting), append(line.Y, y(step))
		}
		if chart.Series = append(chart.Series, line); len(s.Steps) <= mostMarked {
			chart.Series = append(chart.Series, plot.Series{X: line.X, Y: line.Y, Style: plot.Discs, Colour: colour})
		}
	}
	setting, widest := plot.Axis{Label: s.Name}, s.Widest()
	values := plot.Chart{X: setting, Y: plot.Axis{Label: map[bool]string{true: "maximum", false: "minimum"}[s.Maximize]}}
	points := plot.Chart{X: setting, Y: plot.Axis{Label: "at"}}
	draw(&values, "", 0, false, func(step descent.Step) float64 { return step.Answer() })
	for i := range min(widest.Dim(), mostLines) {
		draw(&points, widest.Variable(i), 1+i, true, func(step descent.Step) float64 { return s.Coordinate(step, widest.Variable(i)) })
	}
	return plot.Figure{Title: title, Charts: []plot.Chart{values, points}}
}
