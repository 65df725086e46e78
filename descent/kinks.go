package descent

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/nadir/nadir/internal/lanes"
)

// kinkLimit is the most variables for which a whole BFGS matrix is kept.
const kinkLimit = 500

// roughen moves p downhill where the function has kinks.
//
// Full BFGS with a weak Wolfe line search converges on such functions in
// practice (Lewis and Overton, 2013): the search steps across a kink, the jump
// in the gradient teaches the matrix an enormous curvature there, and later
// steps run along the kink.
func (s *solver) roughen(p *point) {
	if s.n > kinkLimit {
		s.followSigns(p)
		return
	}
	n := s.n
	inverse := blas64.General{Rows: n, Cols: n, Stride: n, Data: make([]float64, n*n)}
	vector := func(v []float64) blas64.Vector { return blas64.Vector{N: n, Inc: 1, Data: v} }
	free, change, image := make([]float64, n), make([]float64, n), make([]float64, n)
	multiply := func(to []float64, factor float64, v []float64) {
		blas64.Gemv(blas.NoTrans, factor, inverse, vector(v), 0, vector(to))
	}

	// Exactly on a kink the gradient is an average, which may point nowhere useful.
	q := p.clone()
	for i, x := range p.x {
		if s.step[i] = 0; i != s.pin && !s.onBound(i, x) {
			s.step[i] = s.random.uniform(-1, 1) * (1e-9*math.Abs(x) + 1e-13*s.scale[i])
		}
	}
	s.along(q.x, p.x, 1, s.step)
	if s.slope(q); !finite(q.value) {
		q.set(p)
	}
	steepness := 0.0
	for i, g := range q.gradient {
		if !s.held(q, i) && finite(g) {
			steepness += math.Abs(g) * s.length(i, q.x[i])
		}
	}
	for i := range n {
		inverse.Data[i*n+i] = 1e-3 * s.length(i, q.x[i]) / steepness * s.length(i, q.x[i])
	}

	for iterations := 100 + 60*n; iterations > 0 && !s.exhausted(); iterations-- {
		for i, g := range q.gradient {
			if free[i] = g; s.held(q, i) || !finite(g) {
				free[i] = 0
			}
		}
		multiply(s.step, -1, free)
		for i, x := range q.x {
			if s.held(q, i) || x <= s.lower[i] && s.step[i] < 0 || x >= s.upper[i] && s.step[i] > 0 {
				s.step[i] = 0
			}
		}
		if !s.bracket(q) {
			break
		}
		for i := range n {
			if s.step[i], change[i] = s.trial.x[i]-q.x[i], s.trial.gradient[i]-q.gradient[i]; s.step[i] == 0 && s.held(q, i) {
				change[i] = 0
			}
		}
		q.set(&s.trial)
		if sy := lanes.Dot(s.step, change); sy > 0 && finite(sy) {
			multiply(image, 1/sy, change)
			lanes.Combine(image, (1+lanes.Dot(change, image))/(2*sy), s.step, -1, image)
			blas64.Ger(1, vector(s.step), vector(image), inverse)
			blas64.Ger(1, vector(image), vector(s.step), inverse)
		}
	}
	if s.weigh(q); q.value < p.value && q.value+q.noise < p.value+p.noise || q.below(p) {
		p.set(q)
	}
}

// bracket finds along s.step a point, s.trial, that is lower than p and where
// the slope has flattened or turned. It reports whether it found one that is at least lower.
func (s *solver) bracket(p *point) (found bool) {
	slope := dotFinite(s.step, p.gradient)
	short, long := 0.0, math.Inf(1)
	for t, tries := 1.0, 0; slope < 0 && tries < 60 && s.along(s.spare.x, p.x, t, s.step); tries++ {
		if s.slope(&s.spare); s.spare.value < p.value+1e-4*t*slope {
			s.trial, s.spare = s.spare, s.trial
			if short, found = t, true; !(dotFinite(s.step, s.trial.gradient) < 0.5*slope) {
				break
			}
		} else {
			long = t
		}
		t = min((short+long)/2, 4*t)
	}
	return found
}

// followSigns is for kinks in very many variables. Each variable has its own
// step, which grows while its slope keeps its sign and halves when it turns
// (Rprop; Riedmiller and Braun, 1993). That finds kinks which lie along the axes.
func (s *solver) followSigns(p *point) {
	q, steps := p.clone(), make([]float64, s.n)
	for moved, iterations := true, 1000; moved && iterations > 0 && finite(q.value) && !s.exhausted(); iterations-- {
		for i, g := range q.gradient {
			switch {
			case s.held(q, i) || !finite(g) || g == 0:
				s.step[i] = 0
				continue
			case steps[i] == 0:
				steps[i] = -math.Copysign(1e-3*s.length(i, q.x[i]), g)
			case steps[i]*g < 0:
				steps[i] *= 1.2
			default:
				steps[i] *= -0.5
			}
			s.step[i] = steps[i]
		}
		moved = s.along(q.x, q.x, 1, s.step)
		if s.slope(q); q.value < p.value {
			p.set(q)
		}
	}
	s.weigh(p)
}
