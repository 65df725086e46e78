package cli

import (
	"errors"
	"io"
	"strings"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/internal/picture"
	"github.com/nadir/nadir/internal/plot"
	"github.com/nadir/nadir/internal/report"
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
	var reports []report.Search
	var traces []*report.Trace
	for _, options.Textbook = range settings {
		if options.Method == descent.Auto {
			return errors.New("compare takes named methods, and auto is a whole search")
		}
		t := &report.Trace{Label: string(options.Method)}
		if len(items(c.Rate)) > 1 && options.Method.UsesRate() {
			t.Label += " " + format.Digits(options.Rate, 6)
		}
		if len(items(c.Momentum)) > 1 && options.Method.UsesMomentum() {
			t.Label = strings.Replace(t.Label+" momentum ", "momentum momentum", "momentum", 1) + format.Digits(*options.Momentum, 6)
		}
		options.Observe = t.Record
		if f.Dim() > 2 && !c.Trace && !c.Writes(".csv") { // only the values are wanted
			options.Observe = func(it descent.Iterate) { t.Record(descent.Iterate{Iteration: it.Iteration, Value: it.Value}) }
		}
		result, err := descent.Minimize(c.ctx, f, options)
		if err := errors.Join(err, t.Check()); err != nil {
			return err
		}
		r := run{report.Search{Printer: c.printer(), Result: result, Options: options, Fault: f.Fault}, f, t, c.Progress()}
		if result.Run == nil { // the start has no value
			return c.conclude(r, nil)
		}
		if len(t.Steps) == 0 { // it was stopped before it began
			break
		}
		reports, traces = append(reports, c.describe(r)), append(traces, t)
	}
	if reports != nil {
		c.printer().Comparison(reports, traces[0].Steps[0].At)
	}
	if c.ctx.Err() != nil {
		return c.ctx.Err()
	}
	c.Plot = c.Plot || !c.Flags.Quiet && c.Flags.Out == nil
	if err := c.writeAll(".csv", func(w io.Writer) error { return report.WriteTraces(w, f.Dim(), f.Variable, traces...) }); err != nil || !c.Draws() {
		return err
	}
	// The values are measured from the best that a polish reaches from any of the ends.
	best := reports[0]
	for _, r := range reports {
		if best.Status == descent.Diverged || r.Status != descent.Diverged && (r.Value < best.Value) != options.Maximize {
			best = r
		}
	}
	options.Textbook, options.Restarts, options.Start = descent.Textbook{}, 1, traces[0].Steps[0].At
	if best.Status != descent.Diverged {
		options.Start = best.At
	}
	bottom, err := descent.Minimize(c.ctx, f, options)
	if err != nil {
		return err
	}
	return c.show(func(coarse bool) plot.Figure {
		figure := plot.Figure{Title: c.title(c.problem.Formula), Charts: []plot.Chart{picture.Convergence(traces, bottom)}}
		if f.Dim() == 2 && !coarse {
			figure.Charts = append(c.scene(f, options, bottom, traces...).Figure(false).Charts, figure.Charts...)
			figure.Charts[0].Weight = 1.5
		}
		return figure
	})
}
