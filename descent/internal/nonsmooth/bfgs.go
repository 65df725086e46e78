// Package nonsmooth descends where a function has kinks, by values and gradients alone. It is for
// those that cannot be lifted: a Go function's, and where branches meet.
package nonsmooth

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/internal/lanes"
)

// matrixLimit is the most variables for which the method is tried: it takes some n iterations, of n² operations each.
const matrixLimit = 500

// firstStep is the length of the first step, in the variables' lengths. The point is near the kink already.
const firstStep = 1e-3

// Descend moves p downhill where the function has kinks, and reports whether it ran out of progress rather than of iterations.
//
// Full BFGS with a weak Wolfe line search converges on such functions in
// practice (Lewis and Overton, 2013): the search steps across a kink, the jump
// in the gradient teaches the matrix an enormous curvature there, and later
// steps run along the kink.
func Descend(s local.Evaluator, p *local.Point) (settled bool) {
	if s.N > matrixLimit {
		return false
	}
	n := s.N
	inverse := blas64.General{Rows: n, Cols: n, Stride: n, Data: make([]float64, n*n)}
	vector := func(v []float64) blas64.Vector { return blas64.Vector{N: n, Inc: 1, Data: v} }
	free, change, image := make([]float64, n), make([]float64, n), make([]float64, n)
	multiply := func(to []float64, factor float64, v []float64) {
		blas64.Gemv(blas.NoTrans, factor, inverse, vector(v), 0, vector(to))
	}

	// Exactly on a kink the gradient is an average, which may point nowhere useful.
	const ofSize, ofScale = 1e-9, 1e-13 // a nudge that rounding does not undo
	q := p.Clone()
	clear(s.Step)
	for i, x := range p.X {
		if !s.OnBound(i, x) {
			s.Step[i] = s.Random.Uniform(-1, 1) * (ofSize*math.Abs(x) + ofScale*s.Scale[i])
		}
	}
	s.Along(q.X, p.X, 1, s.Step)
	s.Slope(q)
	if !lanes.Finite(q.Value) {
		q.Set(p)
	}
	steepness := 0.0
	for i, g := range q.Gradient {
		if !s.Held(q, i) && lanes.Finite(g) {
			steepness += math.Abs(g) * s.Length(i, q.X[i])
		}
	}
	for i := range n {
		inverse.Data[i*n+i] = firstStep * s.Length(i, q.X[i]) / steepness * s.Length(i, q.X[i])
	}

	const perVariable = 60 // iterations: convergence is linear, about a bit for each n of them
	for iterations := perVariable * (n + 2); iterations > 0 && !s.Exhausted(); iterations-- {
		for i, g := range q.Gradient {
			free[i] = g
			if s.Held(q, i) || !lanes.Finite(g) {
				free[i] = 0
			}
		}
		multiply(s.Step, -1, free)
		for i, x := range q.X {
			if s.Held(q, i) || s.Blocks(i, x, s.Step[i]) {
				s.Step[i] = 0
			}
		}
		if found := bracket(s, q); !found || isNegligible(s, q) {
			settled = true
			break
		}
		for i := range n {
			s.Step[i], change[i] = s.Trial.X[i]-q.X[i], s.Trial.Gradient[i]-q.Gradient[i]
			if s.Step[i] == 0 && s.Held(q, i) {
				change[i] = 0
			}
		}
		q.Set(&s.Trial)
		if sy := lanes.Dot(s.Step, change); sy > 0 && lanes.Finite(sy) {
			multiply(image, 1/sy, change)
			lanes.Combine(image, (1+lanes.Dot(change, image))/(2*sy), s.Step, -1, image)
			blas64.Ger(1, vector(s.Step), vector(image), inverse)
			blas64.Ger(1, vector(image), vector(s.Step), inverse)
		}
	}
	s.MeasureNoise(q)
	if q.Value < p.Value && q.Value+q.Noise < p.Value+p.Noise || q.Below(p) {
		p.Set(q)
	}
	return settled
}

// isNegligible reports whether the step from p to e.Trial is too short to matter. At zero, rounding never ends the descent.
func isNegligible(e local.Evaluator, p *local.Point) bool {
	const finest = 1e-32 // of a variable's scale: the square of the precision
	for i, x := range p.X {
		if math.Abs(e.Trial.X[i]-x) > finest*e.Scale[i] {
			return false
		}
	}
	return true
}

// bracket is a weak Wolfe line search along e.Step. It looks for a point, e.Trial, that is lower than p
// and where the slope has flattened or turned, and reports whether it found one that is at least lower.
func bracket(e local.Evaluator, p *local.Point) (found bool) {
	const (
		flattened = 0.5 // of the first slope
		tries     = 60  // bisections that use up a double's digits
	)
	slope := local.Dot(e.Step, p.Gradient)
	short, long := 0.0, math.Inf(1)
	for t, try := 1.0, 0; slope < 0 && try < tries; try++ {
		if moved := e.Along(e.Spare.X, p.X, t, e.Step); !moved {
			break
		}
		e.Slope(&e.Spare)
		if e.Spare.Value < p.Value+local.Armijo*t*slope {
			e.Trial, e.Spare = e.Spare, e.Trial
			short, found = t, true
			if !(local.Dot(e.Step, e.Trial.Gradient) < flattened*slope) {
				break
			}
		} else {
			long = t
		}
		t = min((short+long)/2, 4*t)
	}
	return found
}
