package descent

import (
	"math"
	"strconv"
)

// This file removes the digits of a minimum that are only rounding, where the function agrees.

// roundTo returns x with that many significant digits.
func roundTo(x float64, digits int) float64 {
	var text [32]byte
	rounded, _ := strconv.ParseFloat(string(strconv.AppendFloat(text[:0], x, 'e', digits-1, 64)), 64)
	return rounded
}

// tidy moves a strict minimum onto round numbers that lie within its uncertainty, if the value is no higher there.
func (s *solver) tidy(p *point, spread []float64) {
	q, changed := &s.spare, false
	for i, x := range p.x {
		q.x[i] = x
		if spread == nil {
			if math.Abs(x) < 1e-14*s.scale[i] {
				q.x[i] = s.clamp(i, 0)
			}
		} else if math.Abs(x) <= 4*spread[i] {
			q.x[i] = s.clamp(i, 0)
		} else if s.costly {
			continue
		} else if short := s.clamp(i, roundTo(x, 10)); math.Abs(x-short) <= 4*spread[i]+2*epsilon*math.Abs(x) {
			q.x[i] = short
		}
		changed = changed || q.x[i] != x
	}
	if changed {
		if s.slope(q); q.value <= p.value+p.noise {
			s.weigh(q)
			p.set(q)
		}
	}
}

// round gives any other minimum the fewest digits at which neither the value
// nor, away from kinks, the gradient is worse: first all variables, then each alone.
func (s *solver) round(p *point, kink bool) {
	noise := s.gradientNoise(p.x)
	start, q := p.clone(), p.clone()
	try := func(from, to, digits int) bool {
		copy(q.x, p.x)
		for i := from; i < to; i++ {
			// Digits count from the variable's length, so that a tiny remainder becomes zero.
			if digits == 0 || to-from > 1 && math.Abs(p.x[i]) < math.Pow10(-digits)*s.scale[i] {
				q.x[i] = s.clamp(i, 0)
			} else {
				q.x[i] = s.clamp(i, roundTo(p.x[i], digits))
			}
		}
		if s.slope(q); q.value > start.value+start.noise {
			return false
		}
		for i, g := range q.gradient {
			if !kink && math.Abs(g) > math.Abs(start.gradient[i])+noise[i] && !s.held(q, i) {
				return false
			}
		}
		s.weigh(q)
		p.set(q)
		return true
	}
	for digits := 1; digits <= 12 && !try(0, s.n, digits); digits++ {
	}
	for i := 0; i < s.n && s.n <= denseLimit; i++ {
		for digits := 0; digits <= 12; digits++ {
			if (digits > 0 || math.Abs(p.x[i]) < 1e-2*s.scale[i]) && try(i, i+1, digits) {
				break
			}
		}
	}
}
