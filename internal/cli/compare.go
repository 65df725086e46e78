package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/flags"
	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/internal/picture"
	"github.com/nadir/nadir/internal/plot"
	"github.com/nadir/nadir/internal/report"
)

// contest returns what compare minimizes, and how: a formula, or the loss of a model.
func (c *call) contest() (f *autodiff.Function, title string, minimize func(descent.Options) (*descent.Result, error), err error) {
	if len(c.args) == 0 || !strings.Contains(c.args[0], "~") {
		if k := slices.IndexFunc(c.Given, func(o flags.Option) bool { return !flags.UsedBy(c.FlagParser.Find(o.Name), "min") }); k >= 0 {
			return nil, "", nil, fmt.Errorf("--%s is for a model and its file, as in nadir compare 'y ~ a + b*x' data.csv", c.Given[k].Name)
		} else if f, err = c.objective(); err != nil {
			return nil, "", nil, err
		}
		return f, c.title(c.problem.Formula), func(o descent.Options) (*descent.Result, error) { return descent.Minimize(c.ctx, f, o) }, nil
	}
	fits, err := c.models()
	if err != nil || len(fits) > 1 {
		return nil, "", nil, cmp.Or(err, errors.New("compare runs methods on one model; fit ranks several models"))
	}
	model := fits[0].Model
	c.printer().DataNotes(c.data.file, fits[0].Source)
	return model.Function, model.String(), func(o descent.Options) (*descent.Result, error) {
		r, err := model.Fit(c.ctx, o)
		if err != nil {
			return nil, err
		}
		return r.Result, nil
	}, nil
}

// compare runs several methods or rates from one start.
func (c *call) compare() error {
	f, title, minimize, err := c.contest()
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
		result, err := minimize(options)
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
	bottom, err := minimize(options)
	if err != nil {
		return err
	}
	return c.show(func(coarse bool) plot.Figure {
		figure := plot.Figure{Title: title, Charts: []plot.Chart{picture.Convergence(traces, bottom)}}
		if settings[0].IsBatched() {
			figure.Charts[0].X.Label = "epoch"
		}
		if f.Dim() == 2 && !coarse {
			figure.Charts = append(c.scene(f, options, bottom, traces...).Figure(false).Charts, figure.Charts...)
			figure.Charts[0].Weight = 1.5
		}
		return figure
	})
}
