package prove

import (
	"container/heap"
	"math"
	"slices"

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

func splittable(x interval.Interval) bool {
	at := cut(x)
	return x.Lo < at && at < x.Hi && x.Width() > 1e-290 && (math.Abs(at) < horizon || x.Width() < math.Inf(1))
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
		if x[t.variables[k]] = at; math.Abs(at) > 1e30 && math.IsInf(t.domain[k].Width(), 0) {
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
func (p *prover) round() (stuck *task, found bool) {
	tasks := p.plan()
	if p.workers == nil {
		p.workers = make([]map[*part]*worker, min(p.Threads, tasksPerRound))
	}
	parallel.For(len(p.workers), len(tasks), func(thread, k int) {
		t := tasks[k]
		if p.workers[thread] == nil {
			p.workers[thread] = map[*part]*worker{}
		}
		if p.workers[thread][t.part] == nil {
			p.workers[thread][t.part] = t.newWorker()
		}
		p.workers[thread][t.part].run(t, p.ctx.Done())
	})
	for _, t := range tasks {
		part := t.part
		if t.upper < part.upper {
			found = found || t.upper < part.cutoff
			part.upper, part.best, p.radius = t.upper, t.best, 0
		}
		for _, b := range t.stack {
			heap.Push(&part.queue, b)
		}
		if t.stuck != nil {
			stuck = t
		}
		part.cutoff = min(part.cutoff, t.below)
		part.boxes, p.boxes, p.work = part.boxes+t.done, p.boxes+t.done, p.work+t.done*part.cost()
	}
	return stuck, found
}

func (p *part) cost() int { return p.tape.Len() + 10*len(p.variables) + 20 }

// plan lowers the cutoffs, and deals out the boxes. Rounds grow with the work done, up to some milliseconds.
func (p *prover) plan() (tasks []*task) {
	// The margin leaves room for the rounding of the totals.
	slack, open, crowded := 0.9*p.gap()/float64(len(p.parts)), 0, p.waiting() > roomForBoxes
	for _, part := range p.parts {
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
	for _, part := range p.parts {
		count := min(len(part.queue), max(1, tasksPerRound/max(open, 1)))
		if count > 0 && part.basin == nil && part.boxes > 0 {
			part.findBasin(p.ctx.Done())
		}
		budget := max(8, min(p.work/4+20_000, 2_000_000)/(part.cost()*max(count*open, 1)))
		first := len(tasks)
		for range count {
			tasks = append(tasks, &task{part: part, upper: part.upper, below: part.cutoff, budget: budget})
		}
		for k := 0; len(part.queue) > 0 && k < count*max(1, budget/16); k++ {
			t, place := tasks[first+k%count], 0
			if crowded {
				place = len(part.queue) - 1
			}
			t.stack = append(t.stack, heap.Remove(&part.queue, place).(*box))
		}
		for _, t := range tasks[first:] {
			slices.Reverse(t.stack)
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
		if t.stack = t.stack[:len(t.stack)-1]; b.lower > t.below || !w.prune(b) {
			w.spare = append(w.spare[:min(len(w.spare), 64)], b)
			continue
		}
		i := w.widest(b)
		if t.stack = append(t.stack, b); i < 0 {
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
