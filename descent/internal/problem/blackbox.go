package problem

import (
	"math"

	"github.com/nadir/nadir/internal/lanes"
)

// A BlackBox is the [Objective] of a Go function, which stores its gradient and returns
// its value. Curvature comes from differences, and rounding errors from the scatter of nearby results.
type BlackBox struct {
	N            int
	F            func(gradient, x []float64) float64
	Lower, Upper []float64 // which no evaluation crosses; either may be nil
}

func (b BlackBox) Dim() int   { return b.N }
func (b BlackBox) Wide() bool { return false }

// Cost is a guess, on the dear side, so that a slow function is not called too often.
func (b BlackBox) Cost(int) int { return 500 + 100*b.N }

func (b BlackBox) Range(_, _ []float64) (least, most float64) { return math.Inf(-1), math.Inf(1) }

func (b BlackBox) clamp(i int, x float64) float64 {
	return min(max(x, EntryOr(b.Lower, i, x)), EntryOr(b.Upper, i, math.Inf(1)))
}

func (b BlackBox) Values(int) func(value, x []float64) {
	gradient := make([]float64, b.N)
	return func(value, x []float64) { value[0] = b.F(gradient, x[:b.N]) }
}

func (b BlackBox) Gradients(int) func(value, gradient, x []float64) {
	return func(value, gradient, x []float64) { value[0] = b.F(gradient[:b.N], x[:b.N]) }
}

func (b BlackBox) HessianProducts(int) func(product, x, v []float64) {
	const (
		share     = 6e-6 // of a variable, for a central difference: the cube root of epsilon
		nearZero  = 1e-6 // a variable this small says nothing of its size,
		usualSize = 1e-3 // and gets this one
	)
	near, behind := make([]float64, b.N), make([]float64, b.N)
	return func(product, x, v []float64) {
		h := math.Inf(1)
		for i := range b.N {
			size := math.Abs(x[i])
			if size < nearZero {
				size += usualSize
			}
			h = min(h, share*size/math.Abs(v[i]))
		}
		clear(product)
		if !lanes.Finite(h) {
			return
		}
		// Where a bound blocks one side, the variable's whole step goes to the other.
		for side, gradient := range [][]float64{product[:b.N], behind} {
			for i := range near {
				step := float64(1-2*side) * h * v[i]
				near[i] = b.clamp(i, b.clamp(i, x[i]-step)+2*step)
			}
			b.F(gradient, near)
		}
		for i := range behind {
			product[i] = (product[i] - behind[i]) / (2 * h)
		}
	}
}

// jitter calls visit with the function at x, and then at a few points some ulp away.
func (b BlackBox) jitter() func(x []float64, visit func(k int, value float64, gradient []float64)) {
	const points = 4
	near, gradient := make([]float64, b.N), make([]float64, b.N)
	return func(x []float64, visit func(int, float64, []float64)) {
		for k := range points {
			for i := range near {
				near[i] = b.clamp(i, x[i]*(1+float64(k*(1-2*((i+k)%2)))*Epsilon))
			}
			visit(k, b.F(gradient, near), gradient)
		}
	}
}

func (b BlackBox) ValueErrors(int) func(bound, x []float64) {
	const least = 4 * Epsilon // relatively: a few points may happen to round alike
	jitter := b.jitter()
	return func(bound, x []float64) {
		var centre float64
		jitter(x, func(k int, value float64, _ []float64) {
			if k == 0 {
				centre, bound[0] = value, least*math.Abs(value)
			} else if lanes.Finite(value) {
				bound[0] = max(bound[0], math.Abs(value-centre))
			}
		})
	}
}

func (b BlackBox) GradientErrors() func(bounds, x []float64) {
	jitter, centre := b.jitter(), make([]float64, b.N)
	return func(bounds, x []float64) {
		jitter(x, func(k int, _ float64, gradient []float64) {
			for i, g := range gradient {
				if k == 0 {
					centre[i], bounds[i] = g, 0
				} else if lanes.Finite(g) {
					bounds[i] = max(bounds[i], math.Abs(g-centre[i]))
				}
			}
		})
	}
}

// BlackRows are the [Rows] of Go functions.
type BlackRows []BlackRow

// A BlackRow is a Go function, with the values that it may take.
type BlackRow struct {
	BlackBox
	Least, Most float64
}

func (r BlackRows) Len() int                                { return len(r) }
func (r BlackRows) Range(k int) (lower, upper float64)      { return r[k].Least, r[k].Most }
func (r BlackRows) Bounds(func(int, int, float64, float64)) {}
func (r BlackRows) Wide() bool                              { return false }
func (r BlackRows) Cost(lanes int) int                      { return len(r) * r[0].Cost(lanes) }

// each returns a function that calls visit with every row's value and gradient.
func (r BlackRows) each() func(x []float64, visit func(k int, value float64, gradient []float64)) {
	gradient := lanes.Make(r[0].N)
	return func(x []float64, visit func(int, float64, []float64)) {
		for k, row := range r {
			visit(k, row.F(gradient, x[:row.N]), gradient)
		}
	}
}

func (r BlackRows) Values(int) func(rows, x []float64) {
	each := r.each()
	return func(rows, x []float64) { each(x, func(k int, value float64, _ []float64) { rows[k] = value }) }
}

func (r BlackRows) Gradients(int) func(gradient, x, weights []float64) {
	each := r.each()
	return func(sum, x, weights []float64) {
		clear(sum)
		each(x, func(k int, _ float64, gradient []float64) {
			if weights[k] != 0 {
				lanes.AddScaled(sum[:len(gradient)], weights[k], gradient)
			}
		})
	}
}

func (r BlackRows) Slopes() func(rows, x, v []float64) {
	each := r.each()
	return func(rows, x, v []float64) {
		each(x, func(k int, _ float64, gradient []float64) { rows[k] = lanes.Dot(gradient, v) })
	}
}

func (r BlackRows) HessianProducts() func(product, x, weights, v []float64) {
	var weights []float64
	sum, gradients := r[0].BlackBox, r.Gradients(1)
	sum.F = func(gradient, x []float64) float64 {
		gradients(gradient, x, weights)
		return 0
	}
	products := sum.HessianProducts(1)
	return func(product, x, given, v []float64) {
		weights = given
		products(product, x, v)
	}
}

// Errors counts on a rounding of each variable's own term, since a row's value, near zero, shows nothing of their sizes.
func (r BlackRows) Errors() func(rows, x, uncertainty []float64) {
	each := r.each()
	return func(rows, x, uncertainty []float64) {
		each(x, func(k int, value float64, gradient []float64) {
			rows[k] = Epsilon * math.Abs(value)
			for i, g := range gradient {
				rows[k] += math.Abs(lanes.ChainOf(g, uncertainty[i]+2*Epsilon*math.Abs(x[i])))
			}
		})
	}
}
