package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/fit"
	"github.com/nadir/nadir/descent/uncertainty"
	"github.com/nadir/nadir/internal/picture"
	"github.com/nadir/nadir/internal/plot"
	"github.com/nadir/nadir/internal/report"
	"github.com/nadir/nadir/internal/session"
	"github.com/nadir/nadir/internal/spelling"
	"github.com/nadir/nadir/parse"
)

// This file holds the command fit, and the questions that come after a fit.

func (c *call) fit() (err error) {
	if c.fits, err = c.models(); err != nil {
		return err
	}
	var runs []run
	for _, fitted := range c.fits {
		r, err := c.fitOne(fitted)
		if r.progress.Erase(); cmp.Or(err, r.trace.Check()) != nil {
			return cmp.Or(err, r.trace.Check())
		}
		runs = append(runs, r)
	}
	if len(runs) == 1 && c.By == "" {
		err = c.conclude(runs[0], nil)
	} else {
		runs = c.concludeFits(runs)
	}
	runs = slices.DeleteFunc(runs, func(r run) bool {
		return r.At == nil || r.Status == descent.Undefined || r.Status == descent.Diverged && !c.Draws()
	})
	if err != nil || len(runs) == 0 || c.Flags.Out == nil && !c.Plot {
		return err
	}
	scene := picture.Fits{LogX: c.axisScale("logx", c.Logx), LogY: c.axisScale("logy", c.Logy)}
	for _, r := range runs {
		if scene.Fits = append(scene.Fits, r.Fit); r.Run != nil {
			scene.Traces = append(scene.Traces, r.trace)
		}
	}
	if err := c.writeAll(".csv", func(w io.Writer) error { return report.WritePredictions(c.ctx, w, scene.Fits) }); err != nil {
		return err
	}
	return c.show(func(coarse bool) plot.Figure { return scene.Figure(coarse) })
}

func (c *call) axisScale(flag string, isLog bool) *bool {
	if !isLog && !c.Gave(flag) {
		return nil
	}
	return &isLog
}

// isOthers reports whether a name is that of a parameter of any of the command's models.
func (c *call) isOthers(name parse.Span) bool {
	return len(c.fits) > 1 && slices.ContainsFunc(c.fits, func(f *report.Fit) bool { _, _, _, err := c.target(f.Model, name); return err == nil })
}

// fitOne fits a model, and answers what the flags ask of it.
func (c *call) fitOne(fitted *report.Fit) (r run, err error) {
	model := fitted.Model
	if r, err = c.prepare(model.Function, func(m descent.Method) bool { return m != descent.Auto && c.Draws() }); err != nil {
		return r, err
	}
	places, err := c.predictionPlaces(fitted)
	if err != nil {
		return r, err
	}
	if fitted.Result, err = model.Fit(c.ctx, r.Options); err != nil {
		return r, err
	}
	r.Result, r.Fit, r.Estimates = fitted.Result.Result, fitted, &fitted.Estimates
	if c.Profile && fitted.Errors != nil {
		if err := fitted.Profile(c.ctx); err != nil {
			return r, err
		}
	}
	for _, place := range places {
		if r.Status != descent.Optimal && r.Status != descent.Stopped || r.At == nil {
			break
		}
		columns := map[string][]float64{}
		for name, x := range place {
			columns[name] = []float64{x}
		}
		predictions, err := fitted.Predict(columns)
		if err != nil {
			return r, fmt.Errorf("--at: %w", err)
		}
		fitted.Predictions = append(fitted.Predictions, report.Prediction{At: place, Prediction: predictions[0]})
	}
	return r, c.derive(&r)
}

// concludeFits is conclude for several. It returns them in the order of the report: by group, and then by rank.
func (c *call) concludeFits(runs []run) (ranked []run) {
	var reports []report.Search
	for k, first := range runs {
		if slices.ContainsFunc(runs[:k], func(r run) bool { return r.Fit.Group == first.Fit.Group }) {
			continue
		}
		byResult := map[*fit.Result]run{}
		var results []*fit.Result
		for _, r := range runs[k:] {
			if r.Fit.Group == first.Fit.Group {
				results, byResult[r.Fit.Result] = append(results, r.Fit.Result), r
			}
		}
		fit.Rank(results)
		for _, result := range results {
			ranked, reports = append(ranked, byResult[result]), append(reports, c.describe(byResult[result]))
		}
		if results[0].Status != descent.Optimal {
			c.code = session.ExitNegative
		}
	}
	if c.Forget(); c.IsOpen && c.By == "" && c.code == session.ExitAnswer {
		c.Remember(ranked[0].f, ranked[0].Minimum)
	}
	c.Hold(true)
	defer c.Hold(false)
	c.printer().Fits(reports)
	return ranked
}

// predictionPlaces reads --at, for a fit. A list gives a place for each entry, and so does a column of groups that is left out.
func (c *call) predictionPlaces(f *report.Fit) (places []map[string]float64, err error) {
	defer nameFlag("at", &err)
	numeric := slices.DeleteFunc(slices.Clone(f.Model.Predictors), func(name string) bool { return slices.Contains(f.Model.Groups, name) })
	for _, value := range c.At {
		choices := map[string][]float64{}
		for _, item := range items([]string{value}) {
			target, text, isNamed := item.Cut("=")
			name := target.Text()
			if !isNamed && len(numeric) == 1 {
				name, text = numeric[0], item
			}
			if _, isColumn := f.Columns[name]; !isColumn {
				return nil, item.Errorf("expected a column and its value, as in %s=1", f.Model.Predictors[0])
			}
			values, err := c.columnValues(f, name, text)
			if err != nil {
				return nil, err
			}
			choices[name] = append(choices[name], values...)
		}
		own := []map[string]float64{{}}
		for _, name := range f.Model.Predictors {
			if choices[name] == nil && slices.Contains(numeric, name) {
				return nil, fmt.Errorf("--at %s: the model needs %s too, as in --at %[1]s,%[2]s=1", value, name)
			} else if choices[name] == nil {
				choices[name] = slices.Compact(slices.Sorted(slices.Values(f.Columns[name])))
			}
		}
		for _, name := range slices.Sorted(maps.Keys(choices)) {
			var wider []map[string]float64
			for _, place := range own {
				for _, x := range choices[name] {
					wider = append(wider, maps.Clone(place))
					wider[len(wider)-1][name] = x
				}
			}
			own = wider
		}
		places = append(places, own...)
	}
	return places, nil
}

// columnValues reads those of a column: a label, a date, a number or a list.
func (c *call) columnValues(f *report.Fit, name string, text parse.Span) ([]float64, error) {
	if labels := f.Labels[name]; labels != nil {
		code := slices.Index(labels, strings.Trim(text.Text(), `'"`))
		if code < 0 {
			return nil, text.Errorf("%s is one of %s", name, spelling.List(labels))
		}
		return []float64{float64(code + 1)}, nil
	}
	values, _, err := c.constants(parse.Whole(c.data.counted(text.Text(), name)))
	return values, err
}

// derive works out the formulas of --derive, each of which may use those before it.
func (c *call) derive(r *run) (err error) {
	defer nameFlag("derive", &err)
	var lets []*parse.Node
	for _, item := range items(c.Derive) {
		parser := r.f.Parser()
		for _, let := range lets {
			parser = parser.With(parse.Constant, let.Name)
		}
		formula, err := parser.Formula(item)
		if err != nil {
			return err
		}
		quantity, err := r.Estimates.DeriveTree(parse.WithLets(lets, formula.Body))
		if errors.Is(err, uncertainty.ErrNoOptimum) || err != nil && len(c.fits) > 1 && c.By == "" && c.isAnothers(formula.Body, r) {
			continue
		} else if err != nil {
			return err
		}
		if formula.Name != "" {
			lets = append(lets, &parse.Node{Kind: parse.Let, Name: formula.Name, Args: []*parse.Node{formula.Body}})
		}
		r.Derived = append(r.Derived, report.Derived{Name: cmp.Or(formula.Name, formula.Body.String()), Quantity: quantity})
	}
	return nil
}

// isAnothers reports whether a formula has a parameter that only other models of the command have.
func (c *call) isAnothers(formula *parse.Node, r *run) bool {
	return slices.ContainsFunc(c.freeNames(formula), func(name string) bool { return !slices.Contains(r.f.Names(), name) && c.isOthers(parse.Whole(name)) })
}

// estimate gives a search the errors that --errors asks for.
func (c *call) estimate(r *run) (err error) {
	if !c.Errors && (c.Gave("derive") || c.Gave("profile")) {
		return errors.New("--derive and --profile need --errors, which takes the formula for a log-likelihood")
	} else if !c.Errors {
		return nil
	}
	r.Estimates = new(uncertainty.Estimates)
	if *r.Estimates, err = uncertainty.OfLikelihood(r.f, r.Result, r.Options); err == nil && c.Profile && r.Estimates.Errors != nil {
		err = r.Estimates.ProfileLikelihood(c.ctx, r.Options)
	}
	if err != nil {
		return err
	}
	return c.derive(r)
}
