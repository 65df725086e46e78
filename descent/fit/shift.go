package fit

import (
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/internal/regress"
	"github.com/nadir/nadir/descent/uncertainty"
)

// This file fits columns that are far from zero, such as years and Unix times. If the parameters can make up for a
// shift of such a column, the search runs on the shifted column, and its answer is then restated for the column itself.

// A shifter restates parameters for other origins of the columns.
type shifter struct {
	rows    *regress.Graph       // of a sample, as it was given
	origins map[string]float64   // of the columns that are shifted
	shifted map[string][]float64 // those of the sample
	moving  []int                // the parameters that make up for it
}

// origin returns a round number at the start of a column plus some shift, or 0 if that is near enough.
func origin(column []float64, shift float64) float64 {
	const far = 3 // times its range
	low, high := slices.Min(column)+shift, slices.Max(column)+shift
	if high == low || max(low, -high) < far*(high-low) {
		return 0
	}
	unit := math.Pow(10, math.Floor(math.Log10(high-low)))
	return math.Floor(low/unit) * unit
}

func minus(column []float64, origin float64) []float64 {
	column = slices.Clone(column)
	floats.AddConst(-origin, column)
	return column
}

// newShifter returns nil unless some column is worth shifting, and the model can make up for that.
func (m *Model) newShifter() *shifter {
	const (
		tries, needed = 8, 2 // proposals, and those that must bear the shift
		trial         = 0.3  // of the column's range: the shift that they are tried on
		exact         = 1e-7
	)
	s := &shifter{origins: map[string]float64{}, shifted: map[string][]float64{}}
	for _, name := range m.Predictors {
		column := m.problem.Columns[name]
		const glance = 20 // rows from each end; if those are near zero, so is the column
		ends, own := slices.Concat(column[:min(glance, len(column))], column[max(len(column)-glance, 0):]), m.rows.OwnShift(name)
		if !slices.Contains(m.Groups, name) && (slices.Min(ends) == slices.Max(ends) || origin(ends, own) != 0) && origin(column, own) != 0 {
			s.origins[name] = origin(column, own)
		}
	}
	if len(s.origins) == 0 || m.scales != nil || m.Dim() > uncertainty.MaxParameters {
		return nil
	}
	small, random := m.sample(searchRows, nil), rand.New(rand.NewPCG(1, 4))
	s.rows = small.rows
	for name, at := range s.origins {
		s.shifted[name] = minus(small.problem.Columns[name], at)
	}
	centred, err := small.variant(func(p *Problem) { p.Columns = maps.Clone(p.Columns); maps.Copy(p.Columns, s.shifted) })
	if err != nil {
		return nil
	}
	guess, moving := centred.rows.Guesses(centred.Observed, random), map[int]bool{}
	for _, name := range slices.Sorted(maps.Keys(s.origins)) {
		column, borne := s.shifted[name], 0
		moved := centred.rows.On(nil, map[string][]float64{name: minus(column, -trial*(slices.Max(column)-slices.Min(column)))})
		for try := 0; try < tries && borne < needed; try++ {
			x := guess()
			if y, gap, spread := regress.Transfer(centred.rows, moved, x, nil); gap < exact*spread {
				borne++
				for i := range x {
					moving[i] = moving[i] || math.Abs(y[i]-x[i]) > math.Sqrt(exact)*math.Abs(x[i])
				}
			}
		}
		if borne < needed {
			delete(s.origins, name)
			delete(s.shifted, name)
		}
	}
	for i := range m.Dim() {
		if moving[i] {
			s.moving = append(s.moving, i)
		}
	}
	if s.moving == nil {
		return nil
	}
	return s
}

// solve is search, on shifted columns where that helps.
func (m *Model) solve(ctx context.Context, options descent.Options) (*Result, error) {
	s := m.newShifter()
	if s == nil || options.Observe != nil {
		return m.search(ctx, options)
	}
	shifted := *m
	shifted.scales, shifted.problem.Constraints = map[string]scale{}, nil
	for name, at := range s.origins {
		shifted.scales[name] = scale{at, 1}
	}
	shifted.unscaled, shifted.problem.Columns = m.problem.Columns, shifted.scaled(m.problem.Columns)
	if err := shifted.compile(); err != nil {
		return nil, err
	}
	r, err := shifted.search(ctx, s.loosened(options, m.limits(options)))
	if err != nil || r.At == nil {
		return r, err
	}
	x, isSame := s.restate(r, r.At)
	switch {
	case !isSame && r.Status == descent.Optimal:
		r.Status, r.Cause, r.Minima, r.Ties = descent.Stopped, descent.Precision, []descent.Minimum{}, 0
		fallthrough
	case !isSame:
		r.Origins = s.origins
		return r, nil
	case !m.limits(options).Hold(x) || m.isConstrained(options):
		if options.Start == nil {
			options.Start = x
		}
		return m.search(ctx, options)
	}
	minima := r.Minima[:0]
	for _, minimum := range r.Minima {
		if minimum.At, isSame = s.restate(r, minimum.At); isSame && m.limits(options).Hold(minimum.At) {
			minimum.AtError = nil
			minima = append(minima, minimum)
		}
	}
	r.At, r.AtError, r.Minima, r.Model, r.final, r.Ties = x, nil, minima, m, nil, min(r.Ties, max(len(minima)-1, 0))
	return r, nil
}

// loosened returns the options for the shifted columns, where bounds and constraints on the moving parameters mean nothing.
func (s *shifter) loosened(options descent.Options, l regress.Limits) descent.Options {
	options.Constraints, options.Lower, options.Upper = nil, slices.Clone(l.Lower), slices.Clone(l.Upper)
	start := slices.Clone(options.Start)
	for _, i := range s.moving {
		if l.Lower != nil {
			options.Lower[i] = -inf
		}
		if l.Upper != nil {
			options.Upper[i] = inf
		}
	}
	if start != nil {
		filled := slices.Clone(start)
		for i, x := range filled {
			if math.IsNaN(x) {
				filled[i] = 1
			}
		}
		y, gap, spread := regress.Transfer(s.rows, s.rows.On(nil, s.shifted), filled, s.moving)
		for _, i := range s.moving {
			if start[i] += y[i] - filled[i]; !(gap <= spread) || math.IsInf(start[i], 0) {
				start[i] = math.NaN()
			}
		}
	}
	options.Start = start
	return options
}

// restate returns the parameters for the columns as they were given, and whether floating point lets them give the same curve.
func (s *shifter) restate(r *Result, x []float64) (y []float64, isSame bool) {
	const unseen, rounding = 1e-3, 1e-7 // of the residuals; and of the curve, for a fit that leaves none
	y, gap, spread := regress.Transfer(s.rows.On(nil, s.shifted), s.rows, x, s.moving)
	residuals := r.Model.predictions(x)
	floats.Sub(residuals, r.Model.Observed)
	return y, gap <= unseen*floats.Norm(residuals, 2)/math.Sqrt(float64(len(residuals)))+rounding*spread
}
