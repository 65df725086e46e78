package descent

import (
	"cmp"
	"math"
	"slices"
)

// This file turns the pool into a result: it polishes the entries that matter, and merges those that prove to be one.

func (j *job) solver(thread int) *solver {
	if j.solvers[thread] == nil {
		j.solvers[thread] = newSolver(j.f, j.space, j.done)
	}
	return j.solvers[thread]
}

// polish gives verdicts to entries of the pool, and files them again.
func (j *job) polish(entries []*entry) {
	if j.solvers == nil {
		j.solvers = make([]*solver, j.Threads)
	}
	j.parallel(len(entries), func(thread, k int) {
		s := j.solver(thread)
		entries[k].verdict = s.polish(entries[k].x)
		j.evaluations.Add(int64(s.evaluations))
		j.polishWork.Add(int64(s.evaluations))
		s.evaluations = 0
	})
	p := j.pool
	p.entries = slices.DeleteFunc(p.entries, func(e *entry) bool { return e.verdict != nil && !e.filed })
	for _, e := range entries {
		j.file(e)
	}
}

// file puts a polished entry back in the pool, or adds it to the same minimum there.
func (j *job) file(e *entry) {
	v, p := e.verdict, j.pool
	e.endpoint, e.filed = endpoint{x: v.At, value: v.Value, slack: 4 * v.ValueError, radius: 1e-9}, true
	if v.status == Unbounded {
		e.value, e.slack = -math.MaxFloat64, 0
	} else if v.ValueError > valueTolerance*math.Abs(v.Value) {
		e.value += v.ValueError
	}
	from, to, at := p.levelOf(&e.endpoint)
	for _, known := range p.entries[from:to] {
		if known.verdict != nil && j.same(known, e) {
			if preference(e, known) < 0 && e.verdict.isFlat() {
				known.x, known.verdict = e.x, e.verdict
			}
			known.absorb(e)
			return
		}
	}
	p.entries = slices.Insert(p.entries, at, e)
	if v.isFlat() { // what else lies at this level is the same valley, and need not be polished
		p.entries = slices.DeleteFunc(p.entries, func(other *entry) bool {
			absorbed := other.verdict == nil && v.status == Optimal && !other.started && e.level(&other.endpoint)
			if absorbed {
				e.absorb(other)
			}
			return absorbed
		})
	}
}

// same reports whether two polished entries of equal value are one minimum: both flat, or close with no hill between.
func (j *job) same(a, b *entry) bool {
	if a.verdict.status != b.verdict.status {
		return false
	}
	if a.verdict.isFlat() && b.verdict.isFlat() || a.verdict.status == Unbounded {
		return true
	}
	for i, x := range a.x {
		if math.Abs(x-b.x[i]) > 0.01*j.space.length(i, x) {
			return false
		}
	}
	s := j.solver(0)
	for i, x := range a.x {
		s.spare.x[i] = x + (b.x[i]-x)/math.Phi // not a simple fraction, which could land in a third well
	}
	s.evaluate(&s.spare)
	return s.spare.value <= max(a.value, b.value)+a.slack+b.slack+4*s.spare.noise
}

// settle polishes from the bottom of the pool until the lowest count minima are known.
func (j *job) settle(count int) {
	cost := float64(j.f.Cost(1) + 10*j.space.n + 300)
	for spent := j.polishWork.Load(); !j.cancelled(); {
		var due []*entry
		known := 0
		for k, e := range j.pool.entries {
			switch {
			case e.verdict == nil && (known+len(due) < count || e.started || k > 0 && known < 2 && e.level(&j.pool.entries[0].endpoint) && count > 1):
				// One of each value at a time, in case it is flat and stands for the rest.
				if len(due) == 0 || !e.level(&due[len(due)-1].endpoint) || k > 0 && j.pool.entries[k-1].verdict != nil || j.isolated(e) {
					due = append(due, e)
				}
			case e.verdict != nil && (e.verdict.status == Optimal || k == 0):
				known++
			}
		}
		// Lesser minima get a bounded share of the time.
		if best := j.pool.entries; len(due) == 0 || best[0].verdict != nil &&
			(best[0].verdict.status == Unbounded && count <= listed || !j.All && float64(j.polishWork.Load()-spent)*cost > settleBudget) {
			return
		}
		if !j.All {
			due = due[:min(len(due), 4)]
		}
		j.polish(due)
	}
}

// settleBudget is the work, in arithmetic operations, allowed for polishing minima other than the best.
const settleBudget = 4e7

// isolated reports whether a minimum at the level of e has been found not to be flat.
func (j *job) isolated(e *entry) bool {
	from, to, _ := j.pool.levelOf(&e.endpoint)
	return slices.ContainsFunc(j.pool.entries[from:to], func(other *entry) bool { return other.verdict != nil })
}

// ranked returns the polished entries, best first. Among equal values a minimum comes before a limit.
func (j *job) ranked() []*entry {
	entries := slices.DeleteFunc(slices.Clone(j.pool.entries), func(e *entry) bool { return e.verdict == nil })
	for rest := entries; len(rest) > 0; {
		first, size := rest[0], 1
		for size < len(rest) && rest[size].verdict.Value-first.verdict.Value <= rest[size].slack+first.slack && first.verdict.status != Unbounded {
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
	j.workers = nil // their memory is free for the polish
	count := listed
	if j.All {
		count = maxMinima
	}
	j.settle(count)
	r := &Result{Restarts: j.descents, Coverage: coverage}
	defer func() { r.Evaluations = int(j.evaluations.Load()) }()
	if len(j.pool.entries) == 0 {
		r.Status, r.Value, r.At = Undefined, math.NaN(), j.pool.tried
		if j.cancelled() {
			r.Status, r.Cause = Stopped, Cancelled
		}
		return r
	}
	entries := j.ranked()
	best := &verdict{status: Stopped, cause: Cancelled, gradient: math.NaN()}
	if lowest := j.pool.entries[0]; lowest.verdict == nil {
		best.Value, best.At = lowest.value, lowest.x
	} else if best = entries[0].verdict; j.space.open && j.Restarts != 1 && best.status != Unbounded && !j.cancelled() {
		best = cmp.Or(j.solver(0).recedes(best), best)
	}
	for _, e := range entries {
		v := e.verdict
		if v.Hits = e.hits; v.isFlat() {
			v.Hits += e.surplus
		}
		// Above the best, a plateau is most often a tail that has underflowed.
		if v.status == Optimal && (v == best || !v.plateau || !j.solver(0).drains(v, best)) {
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
	if j.cancelled() && r.Status != Unbounded {
		r.Status, r.Cause, r.Escape = Stopped, Cancelled, nil
	}
	return r
}
