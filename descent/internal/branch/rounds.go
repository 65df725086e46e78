package branch

import (
	"container/heap"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/parallel"
)

// This file schedules the boxes of a proof.

// A task is a dive in one part, with the best point that it has met.
type task struct {
	*part
	dive
	upper, below float64
	best         []float64
	work         int // of the relaxation
}

// explain says what keeps a task's box from being settled.
func (t *task) explain(x []float64) (obstacle Obstacle, variable int, near []float64) {
	for k, at := range centreOf(t.stuck.ranges[:len(t.variables)]) {
		x[t.variables[k]] = at
		if math.Abs(at) > remote && math.IsInf(t.domain[k].Width(), 0) {
			return Unbounded, t.variables[k], nil
		}
	}
	return Precision, 0, x
}

// round runs some tasks from each part, side by side. It returns one that got stuck, and whether any found a clearly better point.
func (t *tree) round() (stuck *task, found bool) {
	tasks := t.plan()
	parallel.For(t.threads(), len(tasks), func(thread, k int) {
		one := tasks[k]
		if one.relaxer != nil {
			one.runRelaxed(t.ctx.Done())
			return
		}
		if one.workers[thread] == nil {
			one.workers[thread] = one.newWorker()
		}
		w := one.workers[thread]
		w.task = one
		one.run(w, t.ctx.Done())
	})
	for _, one := range tasks {
		part := one.part
		if one.upper < part.upper {
			found = found || one.upper < part.cutoff
			part.upper, part.best, t.radius = one.upper, one.best, 0
		}
		if one.stuck != nil && (part.relaxer != nil || t.Trusting) {
			t.setAside(one)
		} else if one.stuck != nil {
			stuck = one
		}
		part.queue.take(one.stack)
		part.cutoff = min(part.cutoff, one.below)
		part.boxes, t.boxes, t.work = part.boxes+one.done, t.boxes+one.done, t.work+one.work
		if part.usesIntervals() {
			t.work += one.done * part.cost()
		}
		if r := part.relaxer; r != nil {
			t.followLead(part)
			const share = 0.3 // of the work
			if t.Whole != nil && t.hasLeads() && part.centre != nil && len(part.queue) > 0 && t.work > 10*patience && float64(r.wandering) < share*float64(t.work) {
				t.wander(part)
			}
		}
		if part.abandoned != nil {
			const mostAbandoned = 200
			part.cutoff = min(part.cutoff, part.goal()-t.slack())
			part.abandoned = slices.DeleteFunc(part.abandoned, func(b *box) bool { return b.lower > part.cutoff })
			if len(part.abandoned) > mostAbandoned || len(part.abandoned) > 0 && len(part.queue) == 0 {
				one.stuck, stuck = part.abandoned[0], one
			}
		}
	}
	return stuck, found
}

func (t *tree) threads() int { return min(t.Threads, divesPerRound) }

// setAside takes a task's stuck box out of the search. A better point may yet drop it.
func (t *tree) setAside(one *task) {
	one.stack = one.stack[:len(one.stack)-1]
	ranges := one.stuck.ranges[:len(one.variables)]
	if !slices.ContainsFunc(ranges, func(x interval.Interval) bool { return !x.IsPoint() }) {
		if t.Trusting && len(t.parts) == 1 {
			t.solveFrom(centreOf(ranges), nil) // floating point decides what intervals cannot, as in 0.1x < 0.5
			return
		}
		e := one.tape.NewEnclosure() // it divides 6 by 3 exactly, where a relaxation multiplies by a third
		e.Start(ranges)
		if value := e.Output(values, 0); !value.IsEmpty() {
			one.stuck.lower = max(one.stuck.lower, value.Lo)
		}
	}
	one.abandoned = append(one.abandoned, one.stuck)
}

// cost returns the operations in one box: its tape, and the work on each variable and on the box itself.
func (p *part) cost() int { return p.tape.Len() + 10*len(p.variables) + 20 }

// slack is how far below its goal a part's cutoff is.
func (t *tree) slack() float64 {
	const margin = 0.9 // of the gap; it leaves room for the rounding of the totals
	if gap := t.gap(); gap < math.Inf(1) {
		return margin * gap / float64(len(t.parts))
	}
	return 0
}

// plan lowers the cutoffs, and deals out the boxes.
func (t *tree) plan() (tasks []*task) {
	slack, crowded := t.slack(), t.waiting() > roomForBoxes
	var open []*part
	for k, part := range t.parts {
		isOpen := func() bool {
			if part.cutoff = min(part.cutoff, part.goal()-slack); len(part.queue) > 0 && part.queue[0].lower > part.cutoff {
				part.queue = nil
			}
			return len(part.queue) > 0
		}
		if isOpen() && part.code == nil && t.loaded < mostLoaded && t.ctx.Err() == nil {
			t.load(t.ctx, part, nil)
		}
		switch {
		case part.code == nil:
		case isOpen():
			if open = append(open, part); part.relaxer == nil {
				part.least = max(part.least, part.queue[0].lower)
			}
			if part.workers == nil {
				part.workers = make([]*worker, t.threads())
			}
		case k > 0:
			part.code, t.loaded = nil, t.loaded-1
		}
	}
	for _, part := range open {
		count := min(len(part.queue), max(1, divesPerRound/len(open)))
		if part.basin == nil && part.boxes > 0 && part.usesIntervals() && !slices.Contains(part.whole, true) {
			part.findBasin(t.ctx.Done())
		}
		if part.relaxer != nil {
			const longestPlunge = 200 // boxes
			place := 0
			if crowded {
				place = len(part.queue) - 1
			}
			tasks = append(tasks, &task{part: part, dive: dive{stack: []*box{heap.Remove(&part.queue, place).(*box)}, budget: longestPlunge}, upper: part.upper, below: part.cutoff})
			continue
		}
		for _, d := range part.queue.deal(count, t.work, part.cost()*count*len(open), crowded) {
			tasks = append(tasks, &task{part: part, dive: d, upper: part.upper, below: part.cutoff})
		}
	}
	return tasks
}

// split puts first the half that is probably lower.
func (w *worker) split(b *box) (variable int, at float64, lowerFirst bool) {
	if variable = w.widest(b); variable < 0 {
		return -1, 0, false
	}
	return variable, cutAt(b.ranges[variable], w.whole[variable]), w.slopes[variable].Middle() > 0
}

// widest picks the variable to split, or -1: the one over which the value may change most. Where
// slopes are no guide, and now and then anyway, it is the widest for its domain.
func (w *worker) widest(b *box) int {
	guided := b.depth%8 != 7 || w.limits == nil
	for i, x := range b.ranges {
		if math.IsInf(x.Width(), 0) && !splittable(x) {
			return -1
		}
		guided = guided && (x.IsPoint() || w.slopes[i].Size() < math.Inf(1))
	}
	best, most := -1, -1.0
	for i, x := range b.ranges {
		size := x.Width() / min(w.domain[i].Width(), max(1, x.Size()))
		switch {
		case math.IsInf(x.Width(), 0):
			size = math.MaxFloat64 / (1 + math.Abs(cut(x)))
		case guided && w.limits == nil:
			size = x.Width() * w.slopes[i].Size()
		case w.domain[i].Width() < math.Inf(1):
			size = x.Width() / w.domain[i].Width()
		}
		if size > most && splittable(x) && !(w.whole[i] && math.Abs(cut(x)) >= 1<<52) {
			best, most = i, size
		}
	}
	return best
}
