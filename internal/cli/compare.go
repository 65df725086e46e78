package cli

import (
	"errors"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/plot"
)

// compare runs several methods or rates from one start.
func (c *call) compare() error {
	f, err := c.objective()
	if err != nil {
		return err
	}
	options, err := c.searchOptions(f)
	if err != nil {
		return err
	}
	settings, err := c.settings(descent.Methods()...)
	if err != nil {
		return err
	}
	var reports []report
	var traces []*trace
	for _, options.Textbook = range settings {
		if options.Method == descent.Auto {
			return errors.New("compare takes named methods, and auto is a whole search")
		}
		t := &trace{label: string(options.Method)}
		if len(items(c.Rate)) > 1 && options.Method.UsesRate() {
			t.label += " " + digits(options.Rate, 6)
		}
		if len(items(c.Momentum)) > 1 && options.Method.UsesMomentum() {
			t.label += " momentum " + digits(*options.Momentum, 6)
		}
		options.Observe = t.record
		if f.Dim() > 2 && !c.Trace && c.outKind() != ".csv" { // only the values are wanted
			options.Observe = func(it descent.Iterate) { t.record(descent.Iterate{Iteration: it.Iteration, Value: it.Value}) }
		}
		result, err := descent.Minimize(c.ctx, f, options)
		if err = errors.Join(err, t.check()); err != nil {
			return err
		}
		r := report{call: c, Result: result, variables: f, options: options, fault: f.Fault, trace: t}
		if result.Run == nil { // the start has no value
			r.conclude()
			return nil
		}
		if len(t.steps) == 0 { // it was stopped before it began
			break
		}
		reports, traces = append(reports, r), append(traces, t)
	}
	if reports != nil {
		c.printComparison(reports)
	}
	if c.ctx.Err() != nil {
		return c.ctx.Err()
	}
	if c.outKind() == ".csv" {
		return c.writeFile(c.Out, func(w io.Writer) error { return writeTraces(w, f, traces...) })
	}
	// The values are measured from the best that a polish reaches from any of the ends.
	best := slices.MinFunc(reports, func(a, b report) int {
		return order(a.Status != descent.Diverged && (a.Value < b.Value) != options.Maximize || b.Status == descent.Diverged)
	})
	options.Textbook, options.Restarts, options.Start = descent.Textbook{}, 1, traces[0].steps[0].At
	if best.Status != descent.Diverged {
		options.Start = best.At
	}
	bottom, err := descent.Minimize(c.ctx, f, options)
	if err != nil {
		return err
	}
	c.Plot = c.Plot || !c.Quiet && c.Out == ""
	return c.show(func(coarse bool) plot.Figure {
		figure := plot.Figure{Title: c.title(), Charts: []plot.Chart{convergence(traces, bottom)}}
		if f.Dim() == 2 && !coarse {
			figure.Charts = append(c.newScene(f, options, bottom, traces...).figure(false).Charts, figure.Charts...)
			figure.Charts[0].Weight = 1.5
		}
		return figure
	})
}

func order(first bool) int { return 1 - 2*int(btoi(first)) }

func (c *call) printComparison(reports []report) {
	if c.JSON {
		var all struct {
			Runs []resultJSON `json:"runs"`
		}
		for _, r := range reports {
			all.Runs = append(all.Runs, r.json())
		}
		printJSON(c.session, all)
		return
	}
	if start := reports[0].trace.steps[0]; start.At != nil {
		c.printf("from %s\n", wrap(pointText(reports[0].variables, start.At, nil), 5))
	}
	rows := [][]string{{"method", "rate", "iterations", "value", "distance", "outcome"}}
	for _, r := range reports {
		cell := func(x float64, count int) string {
			if math.IsNaN(x) || r.Status == descent.Diverged && count != 6 {
				return "-"
			}
			return digits(x, count)
		}
		outcome := string(r.Run.Behaviour)
		if r.Status == descent.Diverged && !math.IsNaN(r.Run.StableRate) {
			outcome += "; stable below " + digits(r.Run.StableRate, 4)
		}
		rows = append(rows, []string{string(r.options.Method), cell(r.Run.Rate, 6), strconv.Itoa(r.Run.Iterations), cell(r.Value, 7), cell(r.Run.Distance, 2), outcome})
	}
	c.printTable(rows)
}

// convergence charts how far each run's value is from the best, on a logarithmic scale.
func convergence(traces []*trace, bottom *descent.Result) plot.Chart {
	chart := plot.Chart{X: plot.Axis{Label: "iteration"}, Y: plot.Axis{Label: "f"}}
	known := bottom.Status == descent.Optimal || bottom.Status == descent.NotAttained
	top := math.Log10(math.Abs(traces[0].steps[0].Value - bottom.Value))
	if known = known && lanes.Finite(top); known {
		chart.Y = plot.Axis{Label: "gap to the best f", Log: true, Lo: max(top-14, math.Log10(math.Abs(bottom.Value))-14.5), Hi: top + 1.5}
	}
	var lengths []float64
	for k, t := range traces {
		series := plot.Series{Label: t.label, Colour: k + 1}
		for _, it := range t.steps {
			y := it.Value
			if known {
				y = max(math.Log10(math.Abs(y-bottom.Value)), chart.Y.Lo-1)
			}
			if series.X, series.Y = append(series.X, float64(it.Iteration)), append(series.Y, y); known && y < chart.Y.Lo {
				break
			}
		}
		chart.Series, lengths = append(chart.Series, series), append(lengths, float64(len(series.X)))
	}
	// One run that crawls must not squeeze the others out of sight.
	slices.Sort(lengths)
	chart.X.Hi = max(min(lengths[len(lengths)-1], 4*lengths[len(lengths)/2]), 2)
	return chart
}
