package descent

import (
	"cmp"
	"math"
	"runtime"
	"slices"
)

// This file turns the polished pool into a result.

// ranked returns the polished entries, best first. Among equal values a minimum comes before a limit.
func (j *job) ranked() []*entry {
	entries := slices.DeleteFunc(slices.Clone(j.pool.entries), func(e *entry) bool { return e.verdict == nil })
	for rest := entries; len(rest) > 0; {
		first, size := rest[0], 1
		for size < len(rest) && rest[size].verdict.Value-first.verdict.Value <= rest[size].slack+first.slack && first.verdict.status != Unbounded && rest[size].verdict.status != Infeasible {
			size++
		}
		slices.SortStableFunc(rest[:size], func(a, b *entry) int {
			if (a.verdict.status == Optimal) != (b.verdict.status == Optimal) {
				return order(a.verdict.status == Optimal)
			}
			return preference(a, b)
		})
		rest = rest[size:]
	}
	return entries
}

func (j *job) report(coverage *Coverage) *Result {
	if j.workers = nil; j.space.n > huge && !j.cancelled() {
		runtime.GC() // the polish can then reuse their memory, which is cheaper than faulting in more
	}
	count := listed
	if j.All {
		count = maxMinima
	}
	j.settle(count)
	r := &Result{Restarts: j.descents, Coverage: coverage}
	defer func() { r.Evaluations = int(j.evaluations.Load()) }()
	if len(j.pool.entries) == 0 {
		r.Status, r.Value, r.At = Undefined, math.NaN(), j.pool.failure.x
		if j.cancelled() {
			r.Status, r.Cause = Stopped, Cancelled
		}
		return r
	}
	entries := j.ranked()
	best := &verdict{status: Stopped, cause: Cancelled, gradient: math.NaN()}
	if lowest := j.pool.entries[0]; lowest.verdict == nil {
		value := []float64{0}
		j.f.Values(1)(value, lowest.x)
		best.Value, best.At = value[0], lowest.x
	} else if best = entries[0].verdict; j.space.open && j.Restarts != 1 && best.status != Unbounded && j.Constraints == nil && j.space.guide == nil && !j.cancelled() {
		best = cmp.Or(j.solver(0).recedes(best), best)
	}
	for _, e := range entries {
		v := e.verdict
		if v.Hits, v.Started = e.hits, e.started; v.isFlat() {
			v.Hits += e.surplus
		}
		// Above the best, a plateau is most often a tail that has underflowed.
		if v.status == Optimal && (v == best || !v.plateau || j.Constraints != nil || j.cancelled() || !j.solver(0).drains(v, best)) {
			r.Minima = append(r.Minima, v.Minimum)
		}
	}
	r.More = j.pool.overflow && len(r.Minima) >= count || len(r.Minima) > count || len(entries) < len(j.pool.entries) && len(r.Minima) > 1
	if coverage != nil && coverage.Endless {
		slices.SortStableFunc(r.Minima, func(a, b Minimum) int { return cmp.Compare(remoteness(a.At), remoteness(b.At)) })
		count = 2 * listed
	}
	r.Minima = r.Minima[:min(len(r.Minima), count)]
	r.Status, r.Minimum, r.Escape, r.Cause, r.Gradient = best.status, best.Minimum, best.escape, best.cause, best.gradient
	if r.Rows = best.rows; j.cancelled() && r.Status != Unbounded {
		r.Status, r.Cause, r.Escape = Stopped, Cancelled, nil
	}
	return r
}

// underflows reports whether a best value of 0 is an artefact: the function is as good as 0 at
// every point of a sample, and not exactly so.
func (j *job) underflows(f ranged, r *Result) (inexact bool) {
	const tiny = 1e-280
	if math.Abs(r.Value) > tiny || r.Kind == Strict && r.Status == Optimal {
		return false
	}
	s, random := j.solver(0), newStream(j.Seed, -200)
	for k := range 64 {
		j.space.draw(&random, style{size: 10}, s.probe, s.step)
		if value := s.value(s.probe); finite(value) && math.Abs(value) > tiny {
			return false
		} else if finite(value) && !inexact && k < 16 {
			least, most := f.Range(s.probe, s.probe)
			inexact = least < most
		}
	}
	return inexact
}
