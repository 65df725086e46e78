package verdict

import (
	"math"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/format"
)

// This file removes the digits of a minimum that are only rounding, where the function agrees.

// tidy moves a strict minimum onto round numbers that lie within its uncertainty, if the value is no higher there.
func (j Judge) tidy(p *local.Point, spread []float64) {
	const remainder = 1e-14 // of its scale: what rounding leaves of a zero
	q, changed := &j.Spare, false
	for i, x := range p.X {
		q.X[i] = x
		if spread == nil {
			if math.Abs(x) < remainder*j.Scale[i] {
				q.X[i] = j.Clamp(i, 0)
			}
		} else if math.Abs(x) <= safety*spread[i] {
			q.X[i] = j.Clamp(i, 0)
		} else if j.Costly {
			continue
		} else if short := j.Clamp(i, format.Round(x, format.Shown)); math.Abs(x-short) <= safety*spread[i]+2*problem.Epsilon*math.Abs(x) {
			q.X[i] = short
		}
		changed = changed || q.X[i] != x
	}
	if changed {
		j.Slope(q)
		if q.Value <= p.Value+p.Noise {
			j.MeasureNoise(q)
			p.Set(q)
		}
	}
}

// round gives any other minimum the fewest digits at which neither the value
// nor, away from kinks, the gradient is worse: first all variables, then each alone.
func (j Judge) round(p *local.Point, kink bool) {
	const (
		most  = format.Shown + 2 // digits; beyond, nobody sees the difference
		small = 1e-2             // of its scale: a variable that may be a blurred zero
	)
	noise := j.GradientNoise(p.X)
	start, q := p.Clone(), p.Clone()
	try := func(from, to, digits int) bool {
		copy(q.X, p.X)
		for i := from; i < to; i++ {
			// Digits count from the variable's length, so that a tiny remainder becomes zero.
			if digits == 0 || to-from > 1 && math.Abs(p.X[i]) < math.Pow10(-digits)*j.Scale[i] {
				q.X[i] = j.Clamp(i, 0)
			} else {
				q.X[i] = j.Clamp(i, format.Round(p.X[i], digits))
			}
		}
		j.Slope(q)
		if q.Value > start.Value+start.Noise {
			return false
		}
		for i, g := range q.Gradient {
			if !kink && math.Abs(g) > math.Abs(start.Gradient[i])+noise[i] && !j.Held(q, i) {
				return false
			}
		}
		j.MeasureNoise(q)
		p.Set(q)
		return true
	}
	for digits := 1; digits <= most; digits++ {
		if taken := try(0, j.N, digits); taken {
			break
		}
	}
	for i := 0; i < j.N && j.N <= problem.Dense; i++ {
		for digits := 0; digits <= most; digits++ {
			if digits == 0 && math.Abs(p.X[i]) >= small*j.Scale[i] {
				continue
			}
			if taken := try(i, i+1, digits); taken {
				break
			}
		}
	}
}
