package search

import (
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/verdict"
)

// This file decides which entries of the pool are one minimum.

// file puts a polished entry back in the pool, or adds it to the same minimum there.
func (s *settler) file(e *entry) {
	const polished = 1e-9 // the radius of a point that is right to about ten digits
	v, p := e.verdict, s.pool
	e.Endpoint = local.Endpoint{X: v.At, Value: v.Value, Slack: v.Slack(), Radius: polished, Unfinished: e.Unfinished && v.Status == verdict.Stopped}
	switch {
	case v.Status == verdict.Unbounded:
		e.Value, e.Slack = -math.MaxFloat64, 0
	case v.Status == verdict.Infeasible:
		e.Value, e.Slack = math.MaxFloat64/2, 0
	case v.Broken:
		e.Value, e.Slack = math.MaxFloat64, 0
	case v.ValueError > local.ValueTolerance*math.Abs(v.Value):
		e.Value += v.ValueError
	}
	from, to, at := p.levelOf(&e.Endpoint)
	for _, known := range p.entries[from:to] {
		if known.verdict != nil && (s.isSame(known, e) || known.verdict.Status == v.Status && p.areAlike(known, e)) {
			if v.IsFlat() && (known.verdict.IsFlat() && preference(e, known) < 0 || known.verdict.Kind == verdict.Strict) {
				known.X, known.verdict = e.X, e.verdict
			}
			known.absorb(e)
			return
		}
	}
	p.entries = slices.Insert(p.entries, at, e)
	if v.IsFlat() && v.Status == verdict.Optimal { // what else lies at this level is the same valley, and need not be polished
		alike := func(other *entry) bool { return other.verdict == nil && !other.started && e.Level(&other.Endpoint) }
		for _, other := range p.entries {
			if alike(other) {
				e.absorb(other)
			}
		}
		p.entries = slices.DeleteFunc(p.entries, alike)
	}
}

// isSame reports whether two polished entries of equal value are one minimum: both flat, or close with no hill between.
func (s *settler) isSame(a, b *entry) bool {
	// Shares of a variable's length. With rows the way between two points is not feasible, so distance alone must decide.
	const nearby, blurred, sharp = 0.01, 1e-4, 1e-7
	p := s.problem
	if a.verdict.Status != b.verdict.Status {
		return false
	}
	// On a ring, rounding can lend a point some curvature; its place is then very uncertain.
	loose := func(v *verdict.Verdict) bool {
		for i, e := range v.AtError {
			if e > sharp*p.Length(i, v.At[i]) {
				return true
			}
		}
		return v.IsFlat()
	}
	if a.verdict.IsFlat() && loose(b.verdict) || b.verdict.IsFlat() && loose(a.verdict) || a.verdict.Status == verdict.Unbounded || a.verdict.Broken && b.verdict.Broken {
		return true
	}
	closeness := nearby
	if p.Rows != nil && a.verdict.Kind == verdict.Strict {
		closeness = sharp
	} else if p.Rows != nil {
		closeness = blurred
	}
	for i, x := range a.X {
		if math.Abs(x-b.X[i]) > closeness*p.Length(i, x) {
			return false
		}
	}
	if p.Rows != nil {
		return true
	}
	judge := s.judge()
	between := &judge.Spare
	for i, x := range a.X {
		between.X[i] = x + (b.X[i]-x)/math.Phi // not a simple fraction, which could land in a third well
	}
	judge.Evaluate(between)
	return between.Value <= max(a.Value, b.Value)+a.Slack+b.Slack+4*between.Noise
}

// slide adds each entry to the nearest known minimum if the way there is all
// downhill, which is far cheaper than polishing it. It returns the others.
func (s *settler) slide(entries []*entry) (rest []*entry) {
	for _, e := range entries {
		if known := s.nearest(e); known != nil && s.isDownhill(e, known) {
			known.absorb(e)
			s.pool.entries = slices.DeleteFunc(s.pool.entries, func(other *entry) bool { return other == e })
		} else {
			rest = append(rest, e)
		}
	}
	return rest
}

// nearest returns the polished entry that e may be on its way to, or nil.
func (s *settler) nearest(e *entry) (nearest *entry) {
	const reach = 0.1 // of the scales; further, a straight line says little about a descent, unless there is only one variable
	if s.problem.Rows != nil {
		return nil
	}
	least := math.Inf(1)
	for _, known := range s.pool.entries {
		if known.Value > e.Value+e.Slack {
			break
		}
		if known.verdict.Is(verdict.Optimal) || known.verdict.Is(verdict.NotAttained) && known.Value < e.Value-e.Slack {
			distance := 0.0
			for i := 0; i < len(e.X) && distance < least; i++ {
				distance = max(distance, math.Abs(e.X[i]-known.X[i])/s.problem.Scale[i])
			}
			if distance < least {
				nearest, least = known, distance
			}
		}
	}
	if nearest != nil && least > reach && (nearest.verdict.Status == verdict.Optimal || s.problem.N > 1) {
		return nil
	}
	return nearest
}

// isDownhill samples the line between two entries: closely at first, where a shallow well would show, and at no simple fractions.
func (s *settler) isDownhill(from, to *entry) bool {
	judge := s.judge()
	before := judge.Value(from.X)
	for _, t := range [...]float64{1e-3, 0.01, 0.05, 0.19, 0.38, 0.62, 0.81, 0.95} {
		for i, x := range from.X {
			judge.Probe[i] = x + t*(to.X[i]-x)
		}
		value := judge.Value(judge.Probe)
		if value > before+to.Slack {
			return false
		}
		before = value
	}
	return true
}
