package branch

import (
	"container/heap"
	"math"
	"slices"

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
	if t.workers == nil {
		t.workers = make([]map[*part]*worker, min(t.Threads, divesPerRound))
	}
	parallel.For(len(t.workers), len(tasks), func(thread, k int) {
		one := tasks[k]
		if one.relaxer != nil {
			one.runRelaxed(t.ctx.Done())
			return
		}
		if t.workers[thread] == nil {
			t.workers[thread] = map[*part]*worker{}
		}
		if t.workers[thread][one.part] == nil {
			t.workers[thread][one.part] = one.newWorker()
		}
		w := t.workers[thread][one.part]
		w.task = one
		one.run(w, t.ctx.Done())
	})
	for _, one := range tasks {
		part := one.part
		if one.upper < part.upper {
			found = found || one.upper < part.cutoff
			part.upper, part.best, t.radius = one.upper, one.best, 0
		}
		if r := part.relaxer; r != nil && one.stuck != nil { // a better point may yet drop it
			r.abandoned, one.stack = append(r.abandoned, one.stuck), one.stack[:len(one.stack)-1]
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
		if r := part.relaxer; r != nil && r.abandoned != nil {
			const mostAbandoned = 200
			part.cutoff = min(part.cutoff, part.goal()-t.slack())
			r.abandoned = slices.DeleteFunc(r.abandoned, func(b *box) bool { return b.lower > part.cutoff })
			if len(r.abandoned) > mostAbandoned || len(r.abandoned) > 0 && len(part.queue) == 0 {
				one.stuck, stuck = r.abandoned[0], one
			}
		}
	}
	return stuck, found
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
	slack, open, crowded := t.slack(), 0, t.waiting() > roomForBoxes
	for _, part := range t.parts {
		part.cutoff = min(part.cutoff, part.goal()-slack)
		if len(part.queue) > 0 && part.queue[0].lower > part.cutoff {
			part.queue = nil
		} else if len(part.queue) > 0 {
			if part.relaxer == nil {
				part.least = max(part.least, part.queue[0].lower)
			}
			open++
		}
	}
	for _, part := range t.parts {
		count := min(len(part.queue), max(1, divesPerRound/max(open, 1)))
		if count > 0 && part.basin == nil && part.boxes > 0 && part.usesIntervals() && !slices.Contains(part.whole, true) {
			part.findBasin(t.ctx.Done())
		}
		if count > 0 && part.relaxer != nil {
			const longestPlunge = 200 // boxes
			place := 0
			if crowded {
				place = len(part.queue) - 1
			}
			tasks = append(tasks, &task{part: part, dive: dive{stack: []*box{heap.Remove(&part.queue, place).(*box)}, budget: longestPlunge}, upper: part.upper, below: part.cutoff})
			continue
		}
		for _, d := range part.queue.deal(count, t.work, part.cost()*count*open, crowded) {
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
		if size > most && splittable(x) && !(w.whole[i] && x.Size() > 1<<52) {
			best, most = i, size
		}
	}
	return best
}
