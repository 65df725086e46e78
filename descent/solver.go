package descent

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lanes"
)

// A solver works on one point at a time: it polishes an endpoint and finds out what it is.
type solver struct {
	*space
	f      Objective
	done   <-chan struct{}
	costly bool // an evaluation takes tens of microseconds or more
	brief  int  // if not 0, the evaluations after which it gives up
	pin    int  // a variable that is held where it is, or -1

	values         func(value, x []float64)
	gradients      func(value, gradient, x []float64)
	products       func(product, x, v []float64)
	valueErrors    func(bound, x []float64)
	gradientErrors func(bounds, x []float64) // made on first use
	curvature      curvature

	out               [1]float64
	step, probe       []float64
	trial, spare      point
	random            stream
	evaluations, work int // work counts down; at 0 the solver gives up
}

// A point is a place with its value and gradient.
type point struct {
	x, gradient []float64
	value       float64 // +Inf where there is none
	noise       float64 // differences in value smaller than this mean nothing
}

func (s *solver) newPoint() point { return point{x: lanes.Make(s.n), gradient: lanes.Make(s.n)} }

func (p *point) set(q *point) {
	copy(p.x, q.x)
	copy(p.gradient, q.gradient)
	p.value, p.noise = q.value, q.noise
}

func (p *point) clone() *point {
	return &point{slices.Clone(p.x), slices.Clone(p.gradient), p.value, p.noise}
}

// below reports whether p is lower than q by more than rounding can explain.
func (p *point) below(q *point) bool { return p.value < q.value-2*(p.noise+q.noise) }

func newSolver(f Objective, in *space, done <-chan struct{}) *solver {
	s := &solver{space: in, f: f, done: done, costly: f.Cost(1) > 1e5, pin: -1, step: lanes.Make(in.n), probe: lanes.Make(in.n),
		values: f.Values(1), gradients: f.Gradients(1), products: f.HessianProducts(), valueErrors: f.ValueErrors(1)}
	s.trial, s.spare = s.newPoint(), s.newPoint()
	if in.n > denseLimit {
		s.curvature = newKrylov(s)
	} else if r, ok := f.(Regression); ok && r.Smooth() && in.guide != nil {
		s.curvature = newWhitened(s, r)
	} else {
		s.curvature = newDense(s)
	}
	return s
}

// refresh gives the solver a new budget, and makes what follows independent of what came before.
func (s *solver) refresh() {
	if k, ok := s.curvature.(*krylov); ok {
		k.reset()
	}
	if s.random, s.work = newStream(0, 0), max(2000, int(min(4e9/float64(s.f.Cost(1)+10*s.n), 1e6, 5e4*float64(s.n)))); s.brief > 0 {
		s.work = min(s.work, s.brief)
	}
}

func (s *solver) exhausted() bool { return s.work <= 0 || cancelled(s.done) }

func (s *solver) count() {
	s.evaluations++
	s.work--
}

// value returns f(x), or +Inf where there is none. Minus infinity counts as
// none too: it is as often an overflow inside the formula as a true pole.
func (s *solver) value(x []float64) float64 {
	s.count()
	if s.values(s.out[:], x); !finite(s.out[0]) {
		return math.Inf(1)
	}
	return s.out[0]
}

// slope evaluates p, all but its noise.
func (s *solver) slope(p *point) {
	s.count()
	if s.gradients(s.out[:], p.gradient, p.x); finite(s.out[0]) {
		p.value = s.out[0]
	} else {
		p.value = math.Inf(1)
	}
}

// weigh finds the noise at p: the rounding in the formula, and that of the point itself.
func (s *solver) weigh(p *point) {
	if p.noise = 0; !finite(p.value) {
		return
	}
	s.valueErrors(s.out[:], p.x)
	if p.noise = s.out[0]; !finite(p.noise) { // as under a root that is exactly zero
		p.noise = 16 * epsilon * math.Abs(p.value)
	}
	sum := 0.0
	for i, g := range p.gradient {
		if change := math.Abs(g * p.x[i]); finite(change) && i != s.pin && !s.onBound(i, p.x[i]) {
			sum += epsilon / 2 * change
		}
	}
	p.noise += sum + 0x1p-1070
}

func (s *solver) evaluate(p *point) {
	s.slope(p)
	s.weigh(p)
}

// gradientNoise returns a bound on the rounding error of each partial derivative at x.
func (s *solver) gradientNoise(x []float64) []float64 {
	if s.gradientErrors == nil {
		s.gradientErrors = s.f.GradientErrors()
	}
	bounds := make([]float64, s.n)
	s.gradientErrors(bounds, x)
	return bounds
}

// held reports whether variable i cannot move downhill from p.
func (s *solver) held(p *point, i int) bool {
	x, g := p.x[i], p.gradient[i]
	return i == s.pin || x <= s.lower[i] && (g > 0 || x >= s.upper[i]) || x >= s.upper[i] && g < 0
}

// along sets to to from + t*direction, within the bounds, and reports whether that is another point.
func (s *solver) along(to, from []float64, t float64, direction []float64) (moved bool) {
	lower, upper := s.lower[:len(from)], s.upper[:len(from)]
	for i, x := range from {
		y := x + t*direction[i]
		if y < lower[i] {
			y = lower[i]
		} else if y > upper[i] {
			y = upper[i]
		}
		to[i], moved = y, moved || y != x
	}
	return moved
}
