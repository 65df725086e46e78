package branch

import (
	"container/heap"
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/parallel"
)

// This file schedules the boxes, and splits them.

// A box is a piece of a part's domain that may hold a value below the cutoff.
type box struct {
	ranges []interval.Interval
	lower  float64
	depth  int
}

// cut returns where a range is split. Towards infinity the cuts grow ever faster.
func cut(x interval.Interval) float64 {
	switch {
	case x.Lo < 0 && x.Hi > 0 && math.IsInf(x.Width(), 0):
		return 0
	case math.IsInf(x.Hi, 0):
		return max(1, 8*x.Lo, math.Pow(x.Lo, 1.5))
	case math.IsInf(x.Lo, 0):
		return -cut(x.Neg())
	}
	return x.Middle()
}

// horizon is where the splitting of an infinite range gives up.
const horizon = 1e100

// remote is a place so far out that only the lack of a bound can have led there.
const remote = 1e30

func splittable(x interval.Interval) bool {
	at := cut(x)
	return x.Lo < at && at < x.Hi && x.Width() > 1/problem.Overflowing && (math.Abs(at) < horizon || x.Width() < math.Inf(1))
}

func (b *box) centre() (x []float64) {
	for _, r := range b.ranges {
		x = append(x, cut(r))
	}
	return x
}

// A queue is a heap: the lowest box first, and among equals the deepest.
type queue []*box

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, k int) { q[i], q[k] = q[k], q[i] }
func (q queue) Less(i, k int) bool {
	return q[i].lower < q[k].lower || q[i].lower == q[k].lower && q[i].depth > q[k].depth
}
func (q *queue) Push(b any) { *q = append(*q, b.(*box)) }
func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

// A task searches depth first from some boxes, for a bounded time, and hands back those it has left.
type task struct {
	*part
	stack        []*box
	stuck        *box // it cannot be split, nor dropped
	upper, below float64
	best         []float64
	budget, done int
}

// explain says what keeps a task's box from being settled.
func (t *task) explain(x []float64) (obstacle Obstacle, variable int, near []float64) {
	for k, at := range t.stuck.centre() {
		x[t.variables[k]] = at
		if math.Abs(at) > remote && math.IsInf(t.domain[k].Width(), 0) {
			return Unbounded, t.variables[k], nil
		}
	}
	return Precision, 0, x
}

const (
	tasksPerRound = 32
	// roomForBoxes is the number of intervals, some 100 MB, past which the smallest boxes go first, so that few are added.
	roomForBoxes = 4 << 20
)

// round runs some tasks from each part, side by side. It returns one that got stuck, and whether any found a clearly better point.
func (t *tree) round() (stuck *task, found bool) {
	tasks := t.plan()
	if t.workers == nil {
		t.workers = make([]map[*part]*worker, min(t.Threads, tasksPerRound))
	}
	parallel.For(len(t.workers), len(tasks), func(thread, k int) {
		one := tasks[k]
		if t.workers[thread] == nil {
			t.workers[thread] = map[*part]*worker{}
		}
		if t.workers[thread][one.part] == nil {
			t.workers[thread][one.part] = one.newWorker()
		}
		t.workers[thread][one.part].run(one, t.ctx.Done())
	})
	for _, one := range tasks {
		part := one.part
		if one.upper < part.upper {
			found = found || one.upper < part.cutoff
			part.upper, part.best, t.radius = one.upper, one.best, 0
		}
		for _, b := range one.stack {
			heap.Push(&part.queue, b)
		}
		if one.stuck != nil {
			stuck = one
		}
		part.cutoff = min(part.cutoff, one.below)
		part.boxes, t.boxes, t.work = part.boxes+one.done, t.boxes+one.done, t.work+one.done*part.cost()
	}
	return stuck, found
}

// cost returns the operations in one box: its tape, and the work on each variable and on the box itself.
func (p *part) cost() int { return p.tape.Len() + 10*len(p.variables) + 20 }

// plan lowers the cutoffs, and deals out the boxes. Rounds grow with the work done, up to some milliseconds.
func (t *tree) plan() (tasks []*task) {
	const (
		margin                      = 0.9 // of the gap; it leaves room for the rounding of the totals
		shortestRound, longestRound = 20_000, 2_000_000
		fewestBoxes                 = 8  // for a task to work on
		perRoot                     = 16 // boxes that a task may spend on each that it is dealt
	)
	slack, open, crowded := margin*t.gap()/float64(len(t.parts)), 0, t.waiting() > roomForBoxes
	for _, part := range t.parts {
		if part.upper < math.Inf(1) && slack < math.Inf(1) {
			part.cutoff = min(part.cutoff, part.upper-slack)
		}
		if len(part.queue) > 0 && part.queue[0].lower > part.cutoff {
			part.queue = nil
		} else if len(part.queue) > 0 {
			part.least = max(part.least, part.queue[0].lower)
			open++
		}
	}
	for _, part := range t.parts {
		count := min(len(part.queue), max(1, tasksPerRound/max(open, 1)))
		if count > 0 && part.basin == nil && part.boxes > 0 {
			part.findBasin(t.ctx.Done())
		}
		budget := max(fewestBoxes, min(t.work/4+shortestRound, longestRound)/(part.cost()*max(count*open, 1)))
		first := len(tasks)
		for range count {
			tasks = append(tasks, &task{part: part, upper: part.upper, below: part.cutoff, budget: budget})
		}
		for k := 0; len(part.queue) > 0 && k < count*max(1, budget/perRoot); k++ {
			one, place := tasks[first+k%count], 0
			if crowded {
				place = len(part.queue) - 1
			}
			one.stack = append(one.stack, heap.Remove(&part.queue, place).(*box))
		}
		for _, one := range tasks[first:] {
			slices.Reverse(one.stack)
		}
	}
	return tasks
}

func (w *worker) run(t *task, done <-chan struct{}) {
	for w.task = t; len(t.stack) > 0 && t.done < t.budget && t.stuck == nil; t.done++ {
		select {
		case <-done:
			return
		default:
		}
		b := t.stack[len(t.stack)-1]
		t.stack = t.stack[:len(t.stack)-1]
		if left := b.lower <= t.below && w.prune(b); !left {
			const kept = 64 // about as many as a dive is deep
			w.spare = append(w.spare[:min(len(w.spare), kept)], b)
			continue
		}
		i := w.widest(b)
		t.stack = append(t.stack, b)
		if i < 0 {
			t.stuck = b
			return
		}
		other := &box{}
		if last := len(w.spare) - 1; last >= 0 {
			other, w.spare = w.spare[last], w.spare[:last]
		}
		b.depth++
		*other = box{append(other.ranges[:0], b.ranges...), b.lower, b.depth}
		// The half that is probably lower goes on top.
		if at := cut(b.ranges[i]); w.slopes[i].Middle() > 0 {
			other.ranges[i].Hi, b.ranges[i].Lo = at, at
		} else {
			other.ranges[i].Lo, b.ranges[i].Hi = at, at
		}
		t.stack = append(t.stack, other)
	}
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
		if size > most && splittable(x) {
			best, most = i, size
		}
	}
	return best
}
