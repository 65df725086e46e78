package verdict

import (
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/random"
)

// This file holds the tests that look beyond one point's neighbourhood, and so are made once for a whole search.

// Recedes returns the verdict if ever lower minima lie further out than v, as
// for x*sin(x), where no single descent runs away. Otherwise it returns v.
func (j Judge) Recedes(v *Verdict) *Verdict {
	const (
		remote  = 1e6  // times its first scale, for the best point to raise the suspicion
		samples = 200  // at each distance; the lowest is then near the bottom of some well
		marked  = 0.01 // of the value: the first fall must be no mere scatter
	)
	x := slices.Clone(v.At)
	far := 0
	for i := range x {
		if math.Abs(x[i])/j.Prior[i] > math.Abs(x[far])/j.Prior[far] {
			far = i
		}
	}
	if !j.IsOpen(far) || math.Abs(x[far]) < remote*j.Prior[far] {
		return v
	}
	r := random.Fixed()
	for _, radial := range []bool{false, true} {
		var lows [5]float64 // at each factor of a thousand, from one below v
		for k := range lows {
			lows[k] = math.Inf(1)
			for range samples {
				copy(x, v.At)
				for i := range x {
					if i == far || radial && j.IsOpen(i) {
						x[i] = j.Clamp(i, x[i]*math.Pow(decades, float64(k-1))*r.Uniform(0.5, 1))
					}
				}
				lows[k] = min(lows[k], j.Value(x))
			}
		}
		growing := lows[0]-lows[1] > marked*math.Abs(lows[0]) && lows[2] < v.Value
		for k := 2; k < len(lows); k++ {
			growing = growing && lows[k-1]-lows[k] > steady*(lows[k-2]-lows[k-1])
		}
		if growing && !j.floored() {
			return &Verdict{Status: Unbounded, Value: v.Value, At: v.At, Escape: &Escape{far, math.Copysign(math.Inf(1), v.At[far])}}
		}
	}
	return v
}

// Drains reports whether a plateau slopes down, however gently, on the way to the best point. It is then a tail that has underflowed.
func (j Judge) Drains(plateau, best *Verdict) bool {
	const bisections = 60 // use up a double's digits
	p := j.At(plateau.At)
	q := p.Clone()
	for _, all := range []bool{false, true} {
		level, changed := 0.0, 1.0
		move := func(t float64) {
			copy(q.X, p.X)
			for i, x := range p.X {
				if all || slices.Contains(plateau.Free, i) {
					q.X[i] = best.At[i] + (1-t)*(x-best.At[i])
				}
			}
			j.Evaluate(q)
		}
		for range bisections {
			move((level + changed) / 2)
			if q.Below(p) || p.Below(q) {
				changed = (level + changed) / 2
			} else {
				level = (level + changed) / 2
			}
		}
		move(changed)
		if q.Below(p) {
			return true
		}
	}
	return false
}

// Underflows reports whether a best value of 0 is an artefact: the function is as good as 0 at
// every point of a sample, and not exactly so. draw fills in a random point.
func (j Judge) Underflows(v *Verdict, draw func(x []float64)) (inexact bool) {
	const (
		samples  = 64
		enclosed = 16 // of them; intervals are slow
	)
	if math.Abs(v.Value) > problem.Tiny || v.Status != NotAttained && (v.Status != Optimal || v.Kind == Strict) {
		return false
	}
	for k := range samples {
		draw(j.Probe)
		if value := j.Value(j.Probe); finite(value) && math.Abs(value) > problem.Tiny {
			return false
		} else if finite(value) && !inexact && k < enclosed {
			least, most := j.Objective.Range(j.Probe, j.Probe)
			inexact = least < most && finite(most-least)
		}
	}
	return inexact
}
