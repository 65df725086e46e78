package fit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/internal/regress"
	"github.com/nadir/nadir/parse"
)

// A Scaling is a way to rescale the predictors before a fit. Textbook methods then need far fewer iterations.
type Scaling string

const (
	MinMax Scaling = "minmax" // from 0 to 1
	ZScore Scaling = "zscore" // to a mean of 0 and a standard deviation of 1
)

// A scale says that the model sees a column as (x - offset)/unit.
type scale struct{ offset, unit float64 }

// normalize rescales the columns that only the right side reads.
func (m *Model) normalize(responses []string) error {
	p := m.problem
	if p.Normalize != MinMax && p.Normalize != ZScore {
		return fmt.Errorf("there is no scaling %s", p.Normalize)
	}
	g, err := regress.Lower(p.Scope, p.Formula)
	if err != nil {
		return err
	}
	m.scales, m.unscaled = map[string]scale{}, p.Columns
	for _, name := range g.Columns {
		if column := p.Columns[name]; !slices.Contains(responses, name) && !slices.Contains(g.Groups(), name) {
			offset, unit := slices.Min(column), slices.Max(column)-slices.Min(column)
			if p.Normalize == ZScore {
				offset, unit = stat.PopMeanStdDev(column, nil)
			}
			m.scales[name] = scale{offset, cmp.Or(unit, 1)}
		}
	}
	m.problem.Columns = m.scaled(p.Columns)
	return nil
}

// scaled returns columns as the model sees them.
func (m *Model) scaled(columns map[string][]float64) map[string][]float64 {
	columns = maps.Clone(columns)
	for name, s := range m.scales {
		columns[name] = slices.Clone(columns[name])
		for row, x := range columns[name] {
			columns[name][row] = (x - s.offset) / s.unit
		}
	}
	return columns
}

// restate fits the model, on the data's own units, to the fitted curve. It returns nil if no parameters give that curve.
func (m *Model) restate(ctx context.Context, parameters []float64, threads int) []float64 {
	const curveName, unexplained = "the curve", 1e-12 // the share of the variance that rounding may leave
	p := m.problem
	p.Response, p.Columns, p.Constraints, p.Sigma, p.Normalize = &parse.Node{Kind: parse.Name, Name: curveName}, maps.Clone(m.unscaled), nil, nil, ""
	p.SigmaFormula, p.AbsoluteSigma = nil, false
	p.Columns[curveName] = m.predictions(parameters)
	if p.Loss != Logistic {
		p.Loss = Squares
	}
	result, err := p.Fit(ctx, descent.Options{Threads: threads})
	if err != nil || result.Status != descent.Optimal || !(result.R2 > 1-unexplained) {
		return nil
	}
	return result.At
}
