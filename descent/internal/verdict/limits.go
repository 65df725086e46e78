package verdict

import (
	"math"
	"math/big"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/exact"
	"github.com/nadir/nadir/internal/precise"
)

// This file judges in high precision what cancellation or underflow hides.

// A lens evaluates an objective in high precision. It returns nil where there is no value.
type lens func(x []*big.Float) *big.Float

const lensBits = 320

// newLens returns nil for a Go function, and where a few dozen values would be felt: for a fit, or a long formula.
func newLens(p *problem.Problem) lens {
	if p.Formula == nil || p.Regression != nil || p.Formula.Size() > problem.MostPrecise {
		return nil
	}
	return func(x []*big.Float) *big.Float {
		value := compiled.Evaluate(p.Formula, &exact.Arithmetic{Bits: lensBits}, x)
		if value != nil && p.Sign < 0 {
			return new(big.Float).Neg(value)
		}
		return value
	}
}

func precisely(x []float64) []*big.Float { return precise.List(x, lensBits) }

// limit follows the objective from p while variable i nears a mark. It returns
// its limit, which may be -Inf, if it only falls on the way; and otherwise NaN.
func (l lens) limit(p *local.Point, i int, mark, length float64) float64 {
	const (
		first        = 1e-8  // of the length, at least: the steps are then steady by the end
		undiminished = 0.999 // of the fall before: a logarithm keeps all of it
		nearest      = 1e-18 // of the length; a cancellation of fourth order still leaves twenty digits
		settled      = 1e-13 // of the values: a last fall that shows the limit to have been reached
	)
	x, gap := precisely(p.X), p.X[i]-mark
	gap = math.Copysign(max(math.Abs(gap), first*length), gap)
	at := func(gap float64) float64 {
		x[i] = new(big.Float).Add(precise.Of(mark, lensBits), precise.Of(gap, lensBits))
		return precise.Float(l(x))
	}
	start := at(gap)
	value, fall, before := start, 0.0, math.Inf(1)
	for shrink := 2.0; math.Abs(gap) > nearest*length; shrink = min(shrink*shrink, decades) {
		gap /= shrink
		next := at(gap)
		value, fall, before = next, value-next, fall
		if !(fall >= 0) {
			return math.NaN()
		}
	}
	switch isSettled := fall <= settled*(math.Abs(value)+math.Abs(start)); {
	case !isSettled && fall > undiminished*before:
		return math.Inf(-1)
	case !isSettled:
		return math.NaN()
	case math.Abs(value) < 2*fall:
		return 0
	}
	return value
}

// blurredHole returns the verdict if the objective has no value at a mark in variable i, and falls all the way from p to there.
func (j Judge) blurredHole(p *local.Point, i int, mark float64, isNear bool) *Verdict {
	copy(j.Probe, p.X)
	j.Probe[i] = mark
	if j.lens == nil {
		return nil
	}
	// A hole may seem to have a value, as 1^(1/0) does, but not one that fits.
	there := j.Value(j.Probe)
	if finite(there) && (!isNear || math.Abs(there-p.Value) <= clearly*p.Noise+jump*math.Abs(there)) || j.lens(precisely(j.Probe)) != nil || j.turnsBack(p, i, mark) {
		return nil
	}
	limit := j.lens.limit(p, i, mark, j.Length(i, p.X[i]))
	if math.IsNaN(limit) {
		return nil
	}
	if math.IsInf(limit, -1) {
		return j.escaping(p, Unbounded, i, mark)
	}
	v := j.escaping(p, NotAttained, i, mark)
	v.Value, v.ValueError = limit, problem.Epsilon*math.Abs(limit)
	return v
}

// HasUnderflowed reports whether a minimum is level only because its values are too small for a float64.
func (j Judge) HasUnderflowed(v *Verdict) bool {
	if v.Status != Optimal || v.Kind == Strict || v.Kind == Kink || v.Boundary && v.Free == nil || math.Abs(v.Value) > problem.Tiny || j.lens == nil {
		return false
	}
	return problem.Underflows(j.lens(precisely(v.At)))
}

// BeyondUnderflow judges a best point that [Judge.HasUnderflowed]. It takes each variable that
// seems free as far out as it can go, for as long as the precise value does not rise.
func (j Judge) BeyondUnderflow(v *Verdict) *Verdict {
	p := j.At(v.At)
	for _, i := range v.Free {
		before, value := p.X[i], j.lens(precisely(p.X))
		p.X[i] = j.Clamp(i, math.Copysign(math.MaxFloat64, before-j.Anchor(i)))
		if there := j.lens(precisely(p.X)); there == nil || there.Cmp(value) > 0 || before == j.Anchor(i) {
			p.X[i] = before
			return j.stopped(p, Underflow)
		} else if limit := p.X[i]; math.Abs(limit) >= problem.Horizon {
			p.X[i] = before
			return j.escaping(p, NotAttained, i, math.Copysign(math.Inf(1), limit))
		}
	}
	if v.Free == nil {
		return j.stopped(p, Underflow)
	}
	v = j.verdictAt(p, Optimal)
	v.Kind = Inconclusive
	return v
}
