package fit

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/regress"
	"github.com/nadir/nadir/descent/uncertainty"
	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/spelling"
	"github.com/nadir/nadir/parse"
)

// This file evaluates a model at other places than its rows.

// rowsFor returns the graph for some columns, which must include the predictors; or with nil, for the fitted rows.
func (m *Model) rowsFor(columns map[string][]float64) (*regress.Graph, error) {
	if columns == nil {
		return m.rows, nil
	}
	count, given := len(columns[m.Predictors[0]]), map[string][]float64{}
	for _, name := range m.Predictors {
		if given[name] = columns[name]; len(columns[name]) != count || count == 0 {
			return nil, fmt.Errorf("the column %s is missing, or differs in length", name)
		}
	}
	picks := make([]int, count) // a row of the same groups lends its parameters
	for k := 0; k < count && m.Groups != nil; k++ {
		isAlike := func(row int) bool {
			return !slices.ContainsFunc(m.Groups, func(name string) bool { return m.problem.Columns[name][row] != columns[name][k] })
		}
		if picks[k] = picks[max(k-1, 0)]; !isAlike(picks[k]) {
			for picks[k] = 0; picks[k] < m.Rows && !isAlike(picks[k]); {
				picks[k]++
			}
		}
		if picks[k] == m.Rows {
			return nil, fmt.Errorf("no row that was fitted has that %s", spelling.List(m.Groups))
		}
	}
	return m.rows.On(picks, m.scaled(given)), nil
}

// Predict returns the model's prediction for each row of some columns, which must include [Model.Predictors].
// With nil it takes the data that is being fitted. Under [Logistic] it is a probability.
func (m *Model) Predict(parameters []float64, columns map[string][]float64) ([]float64, error) {
	if len(parameters) != m.Dim() {
		return nil, fmt.Errorf("the model has %s, and %d were given", spelling.Count(m.Dim(), "parameter"), len(parameters))
	}
	g, err := m.rowsFor(columns)
	if err != nil {
		return nil, err
	}
	return g.Values(g.Root(regress.PredictionRoot), parameters), nil
}

func (m *Model) predictions(parameters []float64) []float64 {
	return m.rows.Values(m.rows.Root(regress.PredictionRoot), parameters)
}

// Terms returns what each term of the model adds to [Model.Predict], if the model is a sum.
func (m *Model) Terms(parameters []float64, columns map[string][]float64) (terms [][]float64, err error) {
	g, err := m.rowsFor(columns)
	if err != nil {
		return nil, err
	}
	var nodes []*graph.Node
	var split func(n *graph.Node, isNegative bool)
	split = func(n *graph.Node, isNegative bool) {
		if n.Op == op.Add || n.Op == op.Sub {
			split(n.Args[0], isNegative)
			split(n.Args[1], isNegative != (n.Op == op.Sub))
		} else if nodes = append(nodes, n); isNegative {
			nodes[len(nodes)-1] = g.Apply(op.Sub, g.Const(0), n)
		}
	}
	split(g.Root(regress.PredictionRoot), false)
	return g.Table(nodes, parameters), nil
}

// A Prediction is the mean response at a place.
type Prediction struct {
	uncertainty.Quantity
	// Scatter is the 95% interval for one new response there. It is NaN for Logistic, and where that row's sigma is not known.
	Scatter [2]float64
}

// Predict returns the prediction, with its errors, for each row of some columns, as [Model.Predict] takes them.
// They may also have those that the formula for sigma reads; the response counts as its prediction there.
func (r *Result) Predict(columns map[string][]float64) (predictions []Prediction, err error) {
	m := r.Model
	g, err := m.rowsFor(columns)
	if err != nil {
		return nil, err
	} else if r.At == nil {
		return nil, uncertainty.ErrNoOptimum
	}
	root := g.Root(regress.ModelRoot)
	slopes := g.Table(append(g.Jacobian(root), root), r.At)
	values, gradient := slopes[m.Dim()], make([]float64, m.Dim())
	sigmas := m.sigmasFor(columns, values)
	for row, value := range values {
		for i := range gradient {
			gradient[i] = slopes[i][row]
		}
		e := r.ErrorAlong(gradient)
		p := Prediction{uncertainty.Quantity{Value: value, Error: e, Interval: r.Around(value, e)}, r.Around(value, math.Hypot(e, sigmas[row]*math.Sqrt(r.scatter())))}
		switch m.problem.Loss {
		case Logistic: // the interval is that of the log-odds, so it stays from 0 to 1
			chance := func(odds float64) float64 { return 1 / (1 + math.Exp(-odds)) }
			p.Quantity = uncertainty.Quantity{Value: chance(value), Error: e * chance(value) * chance(-value), Interval: [2]float64{chance(p.Interval[0]), chance(p.Interval[1])}}
			p.Scatter = [2]float64{math.NaN(), math.NaN()}
		case Poisson: // the root of a count is nearly normal
			roots := r.Around(math.Sqrt(value), math.Sqrt(0.25+e*e/(4*value)))
			p.Scatter = [2]float64{max(roots[0], 0) * max(roots[0], 0), roots[1] * roots[1]}
		}
		predictions = append(predictions, p)
	}
	return predictions, nil
}

// scatter returns the variance of a response, over the square of its sigma.
func (r *Result) scatter() float64 {
	if r.Model.problem.AbsoluteSigma {
		return 1
	}
	return r.Squares / float64(r.Freedom)
}

// sigmasFor returns those of some other rows, which have some predictions. They are NaN if they are not known.
func (m *Model) sigmasFor(columns map[string][]float64, predictions []float64) []float64 {
	p := m.problem
	switch {
	case p.Sigma == nil:
		return slices.Repeat([]float64{1}, len(predictions))
	case columns == nil:
		return p.Sigma
	case p.SigmaFormula != nil:
		if p.Columns = maps.Clone(columns); p.Response.Kind == parse.Name {
			p.Columns[p.Response.Name] = predictions
		}
		if sigmas, err := p.Column(p.SigmaFormula); err == nil {
			return sigmas
		}
	}
	if slices.Min(p.Sigma) == slices.Max(p.Sigma) {
		return slices.Repeat(p.Sigma[:1], len(predictions))
	}
	return slices.Repeat([]float64{math.NaN()}, len(predictions))
}
