package descent

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lanes"
)

// An Objective is a function to minimize. A compiled autodiff.Function is one;
// [Func] makes one from a plain Go function.
//
// Each method that returns an evaluator returns a new one, for the use of one
// goroutine. An evaluator with several lanes works on that many points at once:
// x and gradient are laid out as [variable][lane], and value has an entry for
// each lane. Where the function has no value, it gives NaN or an infinity.
type Objective interface {
	// Dim returns the number of variables.
	Dim() int
	// Wide reports whether lanes may be a multiple of 8, as well as 1.
	Wide() bool
	// Cost returns about how many arithmetic operations a gradient takes. It sets the search's budget.
	Cost(lanes int) int

	Values(lanes int) func(value, x []float64)
	Gradients(lanes int) func(value, gradient, x []float64)
	HessianProducts() func(product, x, v []float64)

	// ValueErrors and GradientErrors bound the rounding error. They take the
	// place of tolerances, which would tie the answer to the problem's units.
	ValueErrors(lanes int) func(bound, x []float64)
	GradientErrors() func(bounds, x []float64)
}

// A ranged objective can bound its values over a box. One that has a floor is never called unbounded.
type ranged interface {
	Range(lower, upper []float64) (least, most float64)
}

// epsilon is the spacing of float64 numbers at 1.
const epsilon = 0x1p-52

func finite(x float64) bool { return lanes.Finite(x) }

// Func returns the objective of a Go function of n variables, which stores its
// gradient and returns its value. Unless Options.Threads is 1, it is called
// from several goroutines at once. Curvature comes from finite differences.
func Func(n int, f func(gradient, x []float64) float64) Objective { return plain{n: n, f: f} }

type plain struct {
	n   int
	f   func(gradient, x []float64) float64
	box *box // set by Minimize, so that differences stay within the bounds
}

func (p plain) Dim() int     { return p.n }
func (p plain) Wide() bool   { return false }
func (p plain) Cost(int) int { return 500 + 100*p.n }

func (p plain) Values(int) func(value, x []float64) {
	gradient := make([]float64, p.n)
	return func(value, x []float64) { value[0] = p.f(gradient, x[:p.n]) }
}

func (p plain) Gradients(int) func(value, gradient, x []float64) {
	return func(value, gradient, x []float64) { value[0] = p.f(gradient[:p.n], x[:p.n]) }
}

func (p plain) HessianProducts() func(product, x, v []float64) {
	near, behind := make([]float64, p.n), make([]float64, p.n)
	return func(product, x, v []float64) {
		h := math.Inf(1) // no variable moves by more than the cube root of epsilon, relatively
		for i := range p.n {
			size := math.Abs(x[i])
			if size < 1e-6 {
				size += 1e-3
			}
			h = min(h, 6e-6*size/math.Abs(v[i]))
		}
		if clear(product); !finite(h) {
			return
		}
		// Where a bound blocks one side, the variable's whole step goes to the other.
		for side, gradient := range [][]float64{product[:p.n], behind} {
			for i := range near {
				step := h * v[i]
				near[i] = p.box.clamp(i, p.box.clamp(i, x[i]-float64(1-2*side)*step)+float64(2-4*side)*step)
			}
			p.f(gradient, near)
		}
		for i := range behind {
			product[i] = (product[i] - behind[i]) / (2 * h)
		}
	}
}

// jitter calls visit with the function at x, and then at a few points some ulp
// away. How much the results scatter shows the rounding error.
func (p plain) jitter() func(x []float64, visit func(k int, value float64, gradient []float64)) {
	near, gradient := make([]float64, p.n), make([]float64, p.n)
	return func(x []float64, visit func(int, float64, []float64)) {
		for k := range 4 {
			for i := range near {
				near[i] = p.box.clamp(i, x[i]*(1+float64(k*(1-2*((i+k)%2)))*epsilon))
			}
			visit(k, p.f(gradient, near), gradient)
		}
	}
}

func (p plain) ValueErrors(int) func(bound, x []float64) {
	jitter := p.jitter()
	return func(bound, x []float64) {
		var centre float64
		jitter(x, func(k int, value float64, _ []float64) {
			if k == 0 {
				centre, bound[0] = value, 4*epsilon*math.Abs(value)
			} else if finite(value) {
				bound[0] = max(bound[0], math.Abs(value-centre))
			}
		})
	}
}

func (p plain) GradientErrors() func(bounds, x []float64) {
	jitter, centre := p.jitter(), make([]float64, p.n)
	return func(bounds, x []float64) {
		jitter(x, func(k int, _ float64, gradient []float64) {
			for i, g := range gradient {
				if k == 0 {
					centre[i], bounds[i] = g, 0
				} else if finite(g) {
					bounds[i] = max(bounds[i], math.Abs(g-centre[i]))
				}
			}
		})
	}
}

// negated is minus an objective.
type negated struct{ Objective }

func (n negated) Values(width int) func(value, x []float64) {
	f := n.Objective.Values(width)
	return func(value, x []float64) {
		f(value, x)
		lanes.Scale(value, -1)
	}
}

func (n negated) Gradients(width int) func(value, gradient, x []float64) {
	f := n.Objective.Gradients(width)
	return func(value, gradient, x []float64) {
		f(value, gradient, x)
		lanes.Scale(value, -1)
		lanes.Scale(gradient, -1)
	}
}

func (n negated) HessianProducts() func(product, x, v []float64) {
	f := n.Objective.HessianProducts()
	return func(product, x, v []float64) {
		f(product, x, v)
		lanes.Scale(product, -1)
	}
}

// negatedObserver shows an observer the iterates of minus the objective with their own sign.
func negatedObserver(observe func(Iterate)) func(Iterate) {
	if observe == nil {
		return nil
	}
	return func(it Iterate) {
		it.Value, it.Gradient = -it.Value, slices.Clone(it.Gradient)
		lanes.Scale(it.Gradient, -1)
		observe(it)
	}
}
