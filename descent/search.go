package descent

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/parallel"
)

// The default search spends effort by evidence. Effort is counted in arithmetic
// operations, not seconds, so that the result does not depend on the machine.
// A core does some 10^10 of them a second.
const (
	glanceBudget = 1e7 // enough to see whether there is more than one minimum
	ruggedBudget = 8e7 // the least that a rugged surface gets
	searchBudget = 1e10
)

// confirmations is how many independent chains of hops must reach the best value before the search trusts it.
const confirmations = 12

// stepCost returns the operations in one iteration of one lane.
func (j *job) stepCost(width int) float64 {
	cost := j.f.Cost(width) + 60*j.space.n + 150
	if j.Constraints != nil {
		cost += j.Constraints.Cost(width) + 30*j.Constraints.Len()
	}
	if j.space.guide != nil { // two passes, and their factors
		cost += cost * j.space.n / 8
	}
	if width == 1 {
		cost += 4000
	}
	return float64(cost)
}

// effort returns the operations spent so far on descents.
func (j *job) effort() float64 {
	return float64(j.evaluations.Load()-j.polishWork.Load()) * j.stepCost(j.lanesFor(64))
}

// affordable returns how many more descents, at most the given number, fit a budget.
func (j *job) affordable(budget float64, most int) int {
	each := 30 * j.stepCost(j.lanesFor(64))
	if j.Constraints != nil {
		each *= min(2+float64(j.space.n)/10, 30) // for the rounds
	}
	if j.descents > 0 {
		each = j.effort() / float64(j.descents)
	}
	return int(min(float64(most), max(0, budget-j.effort())/each))
}

// over reports whether nothing more can be learnt.
func (j *job) over() bool {
	entries := j.pool.entries
	return j.cancelled() || len(entries) > 0 && entries[0].verdict != nil && entries[0].verdict.status == Unbounded
}

// survey makes the first descents, and learns the variables' scales from them.
func (j *job) survey() {
	j.restart(max(2, j.affordable(ruggedBudget, 64)), true)
	for more := 256; len(j.pool.entries) == 0 && more <= 4096 && !j.cancelled(); more *= 4 {
		j.restart(j.affordable(10*ruggedBudget, more), true) // the domain is hard to find
	}
	for range 4 {
		if j.settle(1); j.over() || !j.calibrate() {
			return
		}
		j.restart(j.affordable(ruggedBudget, 64), true)
	}
}

// search looks for the global minimum: by independent restarts while they
// suffice to see every minimum, and then by hopping.
func (j *job) search() {
	j.survey()
	if j.over() || len(j.pool.entries) == 0 {
		return
	}
	glance := min(192*j.space.n, 448)
	j.restart(j.affordable(max(glanceBudget, min(2*j.effort(), ruggedBudget)), glance), true)
	j.settle(listed)
	if j.isTame() && slices.ContainsFunc(j.pool.entries[1:], func(e *entry) bool { return !j.isAstray(e) }) {
		j.restart(j.affordable(4*glanceBudget, glance), true)
		j.settle(listed)
	}
	// Hops need descents by the dozen.
	if !j.over() && j.affordable(searchBudget, 100) == 100 && (!j.isTame() || j.Constraints == nil && j.space.guide == nil && j.scan()) {
		j.hop()
	}
}

// scan looks for a well that the descents have missed, by values alone, which
// are cheap. It reports whether it found a point below the best.
func (j *job) scan() bool {
	width, s := j.lanesFor(256), j.solver(0)
	sampler, random := j.newSampler(width), newStream(j.Seed, -100)
	best, size := j.pool.entries[0], make([]float64, j.space.n)
	p := &s.spare
	for range int(min(glanceBudget/3/j.stepCost(width), 4096*math.Pow(float64(j.space.n), 2)) / float64(width)) {
		style := j.space.style(&random, true)
		if j.space.open && random.below(16) == 0 { // where only the highest power counts
			style.size, style.decades = random.magnitude(15, 60), 0
		}
		j.evaluations.Add(int64(width / 8))
		if sampler.choose(p.x, func(x []float64) { j.space.draw(&random, style, x, size) }) < best.value-best.slack {
			if s.evaluate(p); p.value+2*p.noise < best.value-best.slack {
				j.pool.add(entry{endpoint: endpoint{x: p.x, value: p.value + p.noise}})
				return true
			}
		}
	}
	return false
}

// isTame reports whether the restarts have probably seen every minimum: there
// are few, each was reached often, and none is a plateau, where descents learn nothing.
func (j *job) isTame() bool {
	minima := 0
	for _, e := range j.pool.entries {
		if v := e.verdict; v != nil && v.status != Infeasible && (v.status != Stopped || !j.isAstray(e)) {
			if minima++; v.plateau && v.blank && v.Kind == Flat || v.status == Stopped ||
				v.status == NotAttained && minima > 1 || e.hits+e.surplus < min(4, j.descents) {
				return false
			}
		}
	}
	return minima < listed && !slices.ContainsFunc(j.pool.entries, func(e *entry) bool { return e.verdict == nil && minima > 1 && !j.isAstray(e) })
}

// hop runs chains of hops until the best value has been confirmed, and has stood for a while.
func (j *job) hop() {
	islands := j.newIslands()
	width := islands[0].width
	iterations := max(20, int(ruggedBudget/8/j.stepCost(width))/(width*len(islands)))
	best, foundAt := j.pool.entries[0].endpoint, j.effort()
	for !j.over() && j.effort() < searchBudget {
		parallel.For(j.Threads, len(islands), func(_, k int) {
			islands[k].descender.run(islands[k], iterations, j.done)
			islands[k].spend()
		})
		for _, island := range islands {
			j.descents, island.ended = j.descents+island.ended, 0
			j.pool.merge(island.pool)
		}
		if lowest := j.pool.entries[0]; lowest.verdict == nil && float64(j.polishWork.Load())*j.stepCost(1) < j.effort()+ruggedBudget {
			j.settle(1)
			j.calibrate()
		}
		// Progress too small to matter, as along a kink, does not earn more time.
		lowest := j.pool.entries[0].endpoint
		lowest.slack += 1e-7 * j.relief()
		if !best.level(&lowest) {
			foundAt = j.effort()
		}
		best = lowest
		j.progress()

		reached := 0
		for _, island := range islands {
			reached += island.reached(&lowest)
		}
		if effort := j.effort(); effort > ruggedBudget && (reached >= confirmations && effort > 2*foundAt || reached > 2 && effort > 10*max(foundAt, ruggedBudget)) {
			return
		}
	}
}

// relief returns the spread of the values in the pool, as a measure of what differences matter.
func (j *job) relief() float64 {
	entries := j.pool.entries
	if spread := entries[len(entries)/2].value - entries[0].value; finite(spread) {
		return spread
	}
	return 0
}

// calibrate sets the scale of each open variable from the best minimum: its
// distance from the origin, or the reach of its well if that is larger. It
// reports whether any scale changed by more than a factor of ten.
func (j *job) calibrate() (changed bool) {
	if !j.space.open || len(j.pool.entries) == 0 || j.space.n > denseLimit || j.space.guide != nil {
		return false
	}
	ranked := j.ranked()
	if len(ranked) == 0 || ranked[0].verdict.status != Optimal {
		return false
	}
	best, s := ranked[0].verdict, j.solver(0)
	scale := slices.Clone(j.space.scale)
	for i, x := range best.At {
		size := math.Abs(x - s.anchor(i))
		if j.Constraints == nil {
			size = max(size, s.wellReach(best, i))
		} else if size < 1e-14*scale[i] {
			continue
		}
		if s.isOpen(i) && size > 1e-100 && size < 1e100 &&
			(size > 10*scale[i] || size < scale[i]/10) && !slices.Contains(best.Free, i) {
			scale[i], changed = size, true
		}
	}
	j.space.scale = scale
	return changed
}

// wellReach returns how far variable i can move from a minimum before the function
// stops rising as a power of the distance, or 0 if it never does and so has no scale there.
func (s *solver) wellReach(v *verdict, i int) float64 {
	x := slices.Clone(v.At)
	sign := math.Copysign(1, s.lower[i]/2+s.upper[i]/2-x[i]+math.Abs(x[i]))
	before, growth := 0.0, 0.0
	for t := max(1e-10*math.Abs(x[i]), 1e-30*s.prior[i]); t < 1e30*s.prior[i]; t *= 4 {
		if x[i] = v.At[i] + sign*t; x[i] != s.clamp(i, x[i]) {
			break
		}
		gain := s.value(x) - v.Value
		if !finite(gain) && growth == 0 {
			break
		}
		if before == 0 && gain <= max(1e6*v.ValueError, 1e-200) {
			continue
		}
		if growth > 0 && !(gain/before > growth/2 && gain/before < growth*2) {
			if gain < 1e-6*math.Abs(v.Value) || gain < 1e-20 && v.ValueError < 1e-300 && gain/before > growth {
				growth = 0 // still among the rounding
			} else {
				return t
			}
		} else if before > 0 && growth == 0 {
			growth = gain / before
		}
		before = gain
	}
	return 0
}
