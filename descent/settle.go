package descent

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/parallel"
)

// This file polishes the entries of the pool that matter, and merges those that prove to be one.

func (j *job) solver(thread int) *solver {
	if j.solvers[thread] == nil {
		j.solvers[thread] = newSolver(j.f, j.space, j.done)
	}
	return j.solvers[thread]
}

func (j *job) polisher(thread int) (*solver, func(x []float64) *verdict) {
	if j.Constraints == nil {
		return j.solver(thread), j.solver(thread).polish
	}
	if j.restrained[thread] == nil {
		j.restrained[thread] = j.newRestrained(j.Constraints)
	}
	return j.restrained[thread].solver, j.restrained[thread].polish
}

// polish gives verdicts to entries of the pool, and files them again.
func (j *job) polish(entries []*entry) {
	poor := j.poor()
	parallel.For(j.Threads, len(entries), func(thread, k int) {
		s, polish := j.polisher(thread)
		s.evaluations = 0 // what else this solver did depends on the threads
		e := entries[k]
		if e.value > poor && !e.started && j.Constraints == nil {
			if s.brief = 2000 * s.n * s.n; j.space.guide != nil || j.isAstray(e) {
				s.brief = 100 + 20*s.n
			}
		}
		if e.verdict = polish(e.x); s.brief > 0 && e.verdict.status == Stopped && e.verdict.Value < poor {
			s.brief = 0
			e.verdict = polish(e.verdict.At)
		}
		s.brief = 0
		j.evaluations.Add(int64(s.evaluations))
		j.polishWork.Add(int64(s.evaluations))
	})
	p := j.pool
	p.entries = slices.DeleteFunc(p.entries, func(e *entry) bool { return e.verdict != nil && !e.filed })
	for _, e := range entries {
		if e.verdict.status != Optimal && e.verdict.Value > poor {
			j.strays++
		}
		j.file(e)
	}
}

// poor returns the value above which an endpoint can only ever be listed, and so is not worth following far.
func (j *job) poor() float64 {
	best := j.pool.entries[0]
	switch {
	case j.All || best.verdict == nil:
		return math.Inf(1)
	case j.space.guide != nil:
		return 1.5 * (best.value + best.slack)
	}
	return best.value + best.slack + 1e-6*math.Abs(best.value)
}

// isAstray reports whether an endpoint is probably only a descent that has not got back from far out:
// it is far beyond the scale of the best, or ran out of iterations on a smooth function.
func (j *job) isAstray(e *entry) bool {
	if best := j.pool.entries[0].verdict; e.unfinished && j.space.open && best != nil && best.Kind == Strict {
		return true
	}
	for i, x := range e.x {
		if j.space.isOpen(i) && math.Abs(x) > 100*j.space.length(i, j.pool.entries[0].x[i]) {
			return true
		}
	}
	return false
}

// file puts a polished entry back in the pool, or adds it to the same minimum there.
func (j *job) file(e *entry) {
	v, p := e.verdict, j.pool
	e.endpoint, e.filed = endpoint{x: v.At, value: v.Value, slack: 4 * v.ValueError, radius: 1e-9, unfinished: e.unfinished && v.status == Stopped}, true
	if v.status == Unbounded {
		e.value, e.slack = -math.MaxFloat64, 0
	} else if v.status == Infeasible {
		e.value, e.slack = math.MaxFloat64, 0
	} else if v.ValueError > valueTolerance*math.Abs(v.Value) {
		e.value += v.ValueError
	}
	from, to, at := p.levelOf(&e.endpoint)
	for _, known := range p.entries[from:to] {
		if known.verdict != nil && j.same(known, e) {
			if v.isFlat() && (known.verdict.isFlat() && preference(e, known) < 0 || known.verdict.Kind == Strict) {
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
	// On a ring, rounding can lend a point some curvature; its place is then very uncertain.
	loose := func(v *verdict) bool {
		for i, e := range v.AtError {
			if e > 1e-7*j.space.length(i, v.At[i]) {
				return true
			}
		}
		return v.isFlat()
	}
	if a.verdict.isFlat() && loose(b.verdict) || b.verdict.isFlat() && loose(a.verdict) || a.verdict.status == Unbounded || a.verdict.status == Infeasible {
		return true
	}
	closeness := 0.01
	if j.Constraints != nil { // the way between them is not feasible, so distance must decide
		if closeness = 1e-4; a.verdict.Kind == Strict {
			closeness = 1e-7
		}
	}
	for i, x := range a.x {
		if math.Abs(x-b.x[i]) > closeness*j.space.length(i, x) {
			return false
		}
	}
	if j.Constraints != nil {
		return true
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
	if closest := j.pool.failure; len(j.pool.entries) == 0 && j.Constraints != nil && closest.value > 0 {
		j.pool.add(entry{endpoint: endpoint{x: closest.x, value: math.MaxFloat64 / 2}, hits: 1}) // the polish may yet find a feasible point
	}
	for spent, rounds := j.polishWork.Load(), 0; !j.cancelled(); rounds++ {
		// Endpoints that owe their low values to a broken constraint could keep the polish busy for minutes.
		if known := slices.IndexFunc(j.pool.entries, func(e *entry) bool { return e.verdict != nil }); known > 0 && rounds > 1 && j.Constraints != nil {
			if work := float64(j.polishWork.Load()) * j.stepCost(1); work > 2*searchBudget || work > searchBudget/4 && j.pool.entries[known].verdict.status == Optimal {
				j.pool.entries = j.pool.entries[known:]
			}
		}
		due := j.due(count)
		if len(due) == 0 {
			return
		}
		if best := j.pool.entries[0].verdict; best != nil && !j.All && !due[0].started {
			// Lesser minima get a bounded share of the time; a tie with a mere limit gets more.
			budget := settleBudget
			if best.status != Optimal && due[0].level(&j.pool.entries[0].endpoint) {
				budget *= 4
			}
			// After a few disappointments, or where each costs as much as with constraints, only what looks like a minimum.
			due = slices.DeleteFunc(due, func(e *entry) bool {
				return e.value > j.poor() && e.hits+e.surplus < 2 && !e.started && (j.strays >= 4 || j.Constraints != nil && j.isAstray(e))
			})
			if len(due) == 0 || float64(j.polishWork.Load()-spent)*float64(j.f.Cost(1)+10*j.space.n+1000) > budget {
				return
			}
		}
		if !j.All {
			due = due[:min(len(due), 4)]
		}
		j.polish(slices.DeleteFunc(due, j.slides))
	}
}

// slides adds an entry to the nearest known minimum if the way there is all
// downhill, and reports whether it did. That is far cheaper than polishing it.
func (j *job) slides(e *entry) bool {
	var nearest *entry
	least := math.Inf(1)
	for _, known := range j.pool.entries {
		if known.value > e.value+e.slack {
			break
		}
		if known.verdict != nil && (known.verdict.status == Optimal || known.verdict.status == NotAttained && known.value < e.value-e.slack) {
			distance := 0.0
			for i, x := range e.x {
				if distance = max(distance, math.Abs(x-known.x[i])/j.space.scale[i]); distance >= least {
					break
				}
			}
			if distance < least {
				nearest, least = known, distance
			}
		}
	}
	if nearest == nil || least > 0.1 && (nearest.verdict.status == Optimal || j.space.n > 1) || j.Constraints != nil {
		return false
	}
	s := j.solver(0)
	before := s.value(e.x)
	for _, t := range [...]float64{1e-3, 0.01, 0.05, 0.19, 0.38, 0.62, 0.81, 0.95} {
		for i, x := range e.x {
			s.probe[i] = x + t*(nearest.x[i]-x)
		}
		value := s.value(s.probe)
		if value > before+nearest.slack {
			return false
		}
		before = value
	}
	nearest.absorb(e)
	at := slices.Index(j.pool.entries, e)
	j.pool.entries = slices.Delete(j.pool.entries, at, at+1)
	return true
}

// settleBudget is the work, in arithmetic operations, allowed for polishing minima other than the best.
const settleBudget = 4e7

// due returns the entries to polish next. Of several at one level it takes only
// one at first, which stands for the rest if it is flat.
func (j *job) due(count int) (due []*entry) {
	for rest := j.pool.entries; len(rest) > 0 && count > 0; {
		size := 1
		for size < len(rest) && rest[size].level(&rest[0].endpoint) {
			size++
		}
		waiting := slices.DeleteFunc(slices.Clone(rest[:size]), func(e *entry) bool { return e.verdict != nil })
		slices.SortStableFunc(waiting, preference)
		if len(waiting) == size {
			waiting = waiting[:1]
		} else if len(rest) == len(j.pool.entries) && count == 1 {
			return nil
		}
		due = append(due, waiting...)
		for _, e := range rest[:size] {
			if e.verdict == nil || e.verdict.status == Optimal || count == 1 {
				count--
			}
		}
		rest = rest[size:]
	}
	return due
}
