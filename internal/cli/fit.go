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
	"github.com/nadir/nadir/descent/fit"
	"github.com/nadir/nadir/internal/picture"
	"github.com/nadir/nadir/internal/plot"
	"github.com/nadir/nadir/internal/report"
	"github.com/nadir/nadir/parse"
)

// This file holds the command fit.

func (c *call) fit() error {
	if len(c.args) == 1 && c.Data != "" {
		c.args = append(c.args, c.Data)
	} else if len(c.args) < len(c.LastFit) {
		c.args = append(c.args, c.LastFit[len(c.args):]...)
	}
	if len(c.args) != 2 {
		return errors.New("fit takes a model and a data file, as in nadir fit 'y ~ a*x + b' data.csv")
	}
	model, fitted, err := c.model()
	if err != nil {
		return err
	}
	c.LastFit = c.args
	r, err := c.prepare(model.Function, func(descent.Method) bool { return false })
	if err != nil {
		return err
	}
	fitted.Result, err = model.Fit(c.ctx, r.Options)
	if err == nil {
		r.Result, r.Fit = fitted.Result.Result, fitted
	}
	if err := c.conclude(r, err); err != nil {
		return err
	}
	if r.At == nil || r.Status == descent.Undefined || r.Status == descent.Diverged || c.Flags.Out == nil && !c.Plot {
		return nil
	}
	predictions, err := fitted.Model.Predict(r.At, nil)
	if err == nil {
		err = c.writeAll(".csv", func(w io.Writer) error { return fitted.WritePredictions(c.ctx, w, predictions) })
	}
	if err != nil {
		return err
	}
	return c.show(func(bool) plot.Figure { return picture.Fit(fitted, predictions) })
}

// sigmaName stands for the column of --sigma.
const sigmaName = "the sigma"

// model reads the data and compiles the model. The report that it returns lacks only the result.
func (c *call) model() (*fit.Model, *report.Fit, error) {
	text, err := c.text(c.args[0])
	if err != nil {
		return nil, nil, err
	}
	if c.Sigma != "" {
		c.Column = append(slices.Clip(c.Column), sigmaName+"="+c.Sigma)
	}
	response, _, found := text.Cut("~")
	if !found {
		response, _, _ = text.Cut("=")
	}
	if strings.Contains(response.Text(), "let ") {
		response.To = response.From
	}
	data := c.openData(c.args[1], []parse.Span{response}, text)
	defer data.close()
	p, err := c.fitProblem(text, data)
	if err != nil {
		return nil, nil, cmp.Or(data.err, err)
	}
	groups := [][]string{c.freeNames(p.Response), c.freeNames(p.Formula)}
	if c.Sigma != "" {
		groups = append(groups, []string{sigmaName})
	}
	if err := cmp.Or(data.read(c.ctx, c.indexNames(p.Response, p.Formula), groups...), c.checkOutputs()); err != nil {
		return nil, nil, err
	}
	p.Scope, p.Sigma = autodiff.Scope{Definitions: c.scope.Definitions, Columns: data.columns, Labels: data.labels, Shapes: c.scope.Shapes}, data.columns[sigmaName]
	r := &report.Fit{Response: p.Response.String(), Headings: map[string]string{}, Columns: data.columns, Labels: data.labels, Source: data.source(), Weighted: c.Sigma != "", Normalize: p.Normalize}
	for _, name := range c.freeNames(p.Response, p.Formula) {
		if place, found := data.places[name]; found {
			r.Data, r.Headings[name] = append(r.Data, name), data.header[place]
		}
	}
	model, err := fit.Compile(p)
	if fault, ok := errors.AsType[*fit.RowError](err); ok {
		err = fmt.Errorf("%s: line %d: %s", data.file, data.Line(fault.Row), fault.Message)
	} else if err != nil {
		c.printer().DataNotes(data.file, r.Source) // they may be why there are too few rows
	}
	if err == nil && slices.ContainsFunc(append(p.Constraints, p.Response, p.Formula), func(n *parse.Node) bool { return n.Chosen }) {
		c.printer().ReadAs(model.String(), p.Constraints...)
	}
	return model, r, err
}

// fitProblem reads the model and its flags.
func (c *call) fitProblem(text parse.Span, data *dataset) (p fit.Problem, err error) {
	p.Scope = c.scope
	if p.Response, p.Formula, err = data.parser(c.parser().With(parse.Variable, c.givenNames(nil)...)).Model(text); err != nil {
		return p, err
	}
	lists, err := c.constraintTexts()
	if err != nil {
		return p, err
	}
	for _, list := range lists {
		constraints, err := p.ConstraintParser().Constraints(list)
		if nameFlag("st", &err); err != nil {
			return p, err
		}
		p.Constraints = append(p.Constraints, constraints...)
	}
	deltas, err := c.numberList("delta", c.Delta, positive, "above 0")
	p.Loss, p.Delta, p.Normalize = fit.Loss(c.Loss), last(deltas), fit.Scaling(c.Normalize)
	if deltas != nil && p.Loss != fit.Huber {
		return p, errors.New("--delta is for --loss huber")
	}
	return p, err
}
