package ipm

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/descent/internal/random"
	"github.com/nadir/nadir/internal/lanes"
)

// scaled is a program in units where each variable is near 1, and so are the largest slope
// of the objective and the length of each row's gradient. Units are powers of two, which change no digits.
type scaled struct {
	*Program
	evaluator Evaluator
	units     []float64 // of each variable and row
	weight    float64   // of the objective

	gradient, jacobian, hessian []float64
	current                     bool    // for a quadratic program, the Jacobian is in these units
	curved                      float64 // and the Hessian is, with this weight; NaN if it is not
	x, multipliers              []float64
}

func newScaled(p *Program) scaled {
	return scaled{Program: p, evaluator: p.NewEvaluator(), units: make([]float64, p.N+p.M), gradient: make([]float64, p.N), jacobian: make([]float64, len(p.Jacobian.Index)),
		hessian: make([]float64, len(p.Hessian.Index)), x: lanes.Make(p.N), multipliers: lanes.Make(p.M)}
}

// powerOfTwo returns one near a size, or 1 if that is 0 or not finite.
func powerOfTwo(size float64) float64 {
	const extreme = 0x1p400
	if !(size > 0 && lanes.Finite(size)) {
		return 1
	}
	return math.Float64frombits(math.Float64bits(min(max(size, 1/extreme), extreme)) &^ (1<<52 - 1))
}

// setSizes gives the variables their units, and the functions none.
func (s *scaled) setSizes(sizes []float64) {
	for j, size := range sizes {
		s.units[j] = powerOfTwo(size)
	}
	lanes.Fill(s.units[s.N:], 1)
	s.weight, s.current, s.curved = 1, false, math.NaN()
}

// scaleFunctions gives the objective and the rows their units, from an iterate that has been evaluated without. It evaluates that again.
func (s *scaled) scaleFunctions(it *iterate, fixed []bool) {
	const (
		reach  = 1e3 // units, within which a row that is nearly level should be able to hold
		secant = 0.2 // of a unit
	)
	s.differentiate()
	clear(it.y)
	s.curve(1, it.y)
	s.weight = 1 / powerOfTwo(s.steepest(fixed))
	nearby := slices.Clone(it.rows)
	if !s.Quadratic { // where a row is level, its curvature must give the unit
		r := random.Fixed()
		for j, unit := range s.units[:s.N] {
			s.x[j] += unit * r.Signed(secant/2, secant)
		}
		s.evaluator.Values(nearby, s.x)
	}
	for i, value := range it.rows {
		least := math.Abs(value) / reach
		if change := math.Abs(nearby[i]-value) / secant / 2; change > least {
			least = min(change, math.Abs(value))
		}
		s.units[s.N+i] = powerOfTwo(max(floats.Norm(s.Jacobian.Of(s.jacobian, i), 2), least))
	}
	s.current, s.curved = false, math.NaN()
	s.evaluate(it)
}

// steepest returns the objective's largest slope. Where it is level, the curvature gives it some over a short way.
func (s *scaled) steepest(fixed []bool) (most float64) {
	const short = 1e-2 // of a unit
	for j, slope := range s.gradient {
		if size := max(math.Abs(slope), short*math.Abs(s.hessian[s.Hessian.Start[j]])); !fixed[j] && lanes.Finite(size) {
			most = max(most, size)
		}
	}
	return most
}

func (s *scaled) unscaled(w []float64) []float64 {
	x := slices.Clone(w[:s.N])
	lanes.Multiply(x, x, s.units)
	return x
}

// evaluate fills in an iterate's value and rows, and reports whether all are finite.
func (s *scaled) evaluate(it *iterate) bool {
	lanes.Multiply(s.x, it.w, s.units)
	it.value = s.weight * s.evaluator.Values(it.rows, s.x)
	for i := range it.rows {
		it.rows[i] /= s.units[s.N+i]
	}
	return lanes.Finite(it.value + lanes.Sum(it.rows))
}

// differentiate finds the slopes at the last iterate that was evaluated.
func (s *scaled) differentiate() {
	jacobian := s.jacobian
	if s.current {
		jacobian = nil
	}
	s.evaluator.Slopes(s.gradient, jacobian)
	lanes.Multiply(s.gradient, s.gradient, s.units)
	lanes.Scale(s.gradient, s.weight)
	for i := 0; i < s.M && !s.current; i++ {
		entries, inverse := s.Jacobian.Of(s.jacobian, i), 1/s.units[s.N+i]
		for k, j := range s.Jacobian.Line(i) {
			entries[k] *= s.units[j] * inverse
		}
	}
	s.current = s.Quadratic
}

// curve finds the Hessian of the Lagrangian there, with the objective at a weight.
func (s *scaled) curve(weight float64, y []float64) {
	if s.Quadratic && s.curved == weight {
		return
	}
	for i, multiplier := range y {
		s.multipliers[i] = multiplier / s.units[s.N+i]
	}
	s.evaluator.Curvature(s.hessian, weight*s.weight, s.multipliers)
	for j := range s.N {
		entries := s.Hessian.Of(s.hessian, j)
		for k, i := range s.Hessian.Line(j) {
			entries[k] *= s.units[i] * s.units[j]
		}
	}
	s.curved = weight
}
