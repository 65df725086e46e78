package search

import (
	"sync/atomic"

	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/structured"
	"github.com/nadir/nadir/internal/lanes"
)

// The default search spends effort by evidence. Effort is counted in arithmetic
// operations, not seconds, so that the result does not depend on the machine.
// A core does some 10^10 of them a second.
const (
	glanceBudget   = 1e7  // a millisecond, which nobody notices: enough to see whether there is more than one minimum
	ruggedBudget   = 8e7  // about as long as the command takes to start: the least that a rugged surface gets
	interiorBudget = 1e9  // a tenth of a second: the least that a problem with many rows gets
	searchBudget   = 1e10 // a second, which is as long as anybody waits unasked
	settleBudget   = 4e7  // for polishing minima other than the best
)

// A ledger counts and predicts the work of a search.
type ledger struct {
	problem               *problem.Problem    // replaced when the scales change
	oneLane               bool                // the method cannot use more
	program               *structured.Program // may be nil
	interior              bool                // descents are solves of that
	evaluations           atomic.Int64        // in all
	descending, polishing atomic.Int64        // operations
	descents              int
}

// spend enters iterations of descents.
func (l *ledger) spend(iterations int) {
	l.evaluations.Add(int64(iterations))
	l.descending.Add(int64(float64(iterations) * l.stepCost(l.lanesFor(usual))))
}

// spendPolishing enters what a polisher has spent.
func (l *ledger) spendPolishing(evaluations, iterations int) {
	const perVariable, overhead = 10, 1000
	l.evaluations.Add(int64(evaluations + iterations))
	l.polishing.Add(int64(evaluations * (l.problem.Objective.Cost(1) + perVariable*l.problem.N + overhead)))
	if iterations > 0 && l.program.IsPrepared() {
		l.polishing.Add(int64(float64(iterations) * l.program.Work()))
	}
}

// Numbers of descents at a time, for which costs are quoted.
const usual, plenty = 64, 256

// lanesFor returns the number of lanes for a number of descents. Wider lanes
// spread the cost of stepping through the tape, until the history leaves the cache.
func (l *ledger) lanesFor(descents int) int {
	const (
		fewest    = 4    // descents, which half fill a vector
		longLoops = 2000 // variables, from which the formula's own loops fill the vectors better
		widest    = 128
		cached    = 1024 // numbers in a block; the twenty blocks of L-BFGS then fit the second-level cache
		turns     = 8    // starts for each lane, so that few stand idle at the end
	)
	p := l.problem
	if descents < fewest || p.N > longLoops || l.oneLane || l.interior || p.Regression != nil || !p.Objective.Wide() || p.Rows != nil && !p.Rows.Wide() {
		return 1
	}
	width := widest
	for width > lanes.Group && (width*p.N > cached && width > 2*lanes.Group || turns*width > descents) {
		width /= 2
	}
	return width
}

// stepCost returns the operations in one iteration of one lane.
func (l *ledger) stepCost(width int) float64 {
	// What the descenders themselves take. A lone lane pays for a whole vector, and for each call.
	const perVariable, perRow, perLane, alone = 60, 30, 150, 4000
	if l.interior {
		return l.program.Work()
	}
	p := l.problem
	cost := p.Objective.Cost(width) + perVariable*p.N + perLane
	if p.Rows != nil {
		cost += p.Rows.Cost(width) + perRow*p.Rows.Len()
	}
	if p.Regression != nil { // two passes, and their factors
		cost += cost * p.N / lanes.Group
	}
	if width == 1 {
		cost += alone
	}
	return float64(cost)
}

// longBudget returns the effort of a long search. An iteration of a fit takes longer than it counts for, in
// its factors and their many short calls. And a small fit is expected at once, so it gets a part of the time.
func (l *ledger) longBudget() float64 {
	const slower, perPair, part, large = 3, 600, 0.3, 5e5
	if l.problem.Regression == nil {
		return searchBudget
	}
	counted, n := l.stepCost(1), float64(l.problem.N)
	taken := slower*counted + perPair*n*n
	return searchBudget * counted / taken * min(part+taken/large, 2)
}

// effort returns the operations spent so far on descents, and polishEffort those on polishing.
func (l *ledger) effort() float64       { return float64(l.descending.Load()) }
func (l *ledger) polishEffort() float64 { return float64(l.polishing.Load()) }

// affordable returns how many more descents, at most the given number, fit a budget.
func (l *ledger) affordable(budget float64, most int) int {
	each := l.descentCost()
	if l.descents > 0 {
		each = l.effort() / float64(l.descents)
	}
	return int(max(0, min(float64(most), (budget-l.effort())/each)))
}

// descentCost returns the operations that a descent can be expected to take, before any has been made.
func (l *ledger) descentCost() float64 {
	const iterations = 30
	each := iterations * l.stepCost(l.lanesFor(usual))
	if l.problem.Rows != nil && !l.interior { // it has several legs, which lengthen with the variables
		each *= min(2+float64(l.problem.N)/10, iterations)
	}
	return each
}
