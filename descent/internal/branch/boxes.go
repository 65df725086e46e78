package branch

import (
	"container/heap"
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/relax"
	"github.com/nadir/nadir/internal/interval"
)

// This file is the tree search that proofs and roots share. They differ in the judge of a box.

// A box is a piece of a domain that may hold what is sought.
type box struct {
	ranges []interval.Interval
	lower  float64 // the lowest go first
	depth  int
	split  relax.Split // that made it, if it is a relaxation's
	start  []float64   // for a local solve, if it is an enumerator's
}

// cut returns where a range is split. Towards infinity the cuts grow ever faster.
func cut(x interval.Interval) float64 {
	switch {
	case x.Lo < 0 && x.Hi > 0 && math.IsInf(x.Width(), 0):
		return 0
	case math.IsInf(x.Hi, 0):
		return min(max(1, 8*x.Lo, math.Pow(x.Lo, 1.5)), max(x.Lo, problem.Overflowing))
	case math.IsInf(x.Lo, 0):
		return -cut(x.Neg())
	}
	return x.Middle()
}

// cutAt is cut for a range that may be of whole numbers: each half then rounds its end inwards.
func cutAt(x interval.Interval, isWhole bool) float64 {
	if isWhole {
		return min(math.Floor(cut(x)), x.Hi-1) + 0.5
	}
	return cut(x)
}

// horizon is where the splitting of an infinite range gives up.
const horizon = 1e100

// remote is a place so far out that only the lack of a bound can have led there.
const remote = 1e30

func splittable(x interval.Interval) bool {
	at := cut(x)
	return x.Lo < at && at < x.Hi && x.Width() > 1/problem.Overflowing && (math.Abs(at) < horizon || x.Width() < math.Inf(1))
}

func centreOf(ranges []interval.Interval) (x []float64) {
	for _, r := range ranges {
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

// A judge decides what becomes of boxes, on one thread.
type judge interface {
	// prune cuts away what it can of a box, and reports whether anything is left to search.
	prune(b *box) bool
	// split chooses where to cut the box that was just pruned, and which half to search first. The variable is -1 if none can be cut.
	split(b *box) (variable int, at float64, lowerFirst bool)
}

// A dive searches depth first from some boxes, for a bounded time, and keeps those that it has left.
type dive struct {
	stack        []*box
	stuck        *box // it cannot be split, nor dropped
	budget, done int
}

const (
	divesPerRound = 32
	// roomForBoxes is the number of intervals, some 100 MB, past which the smallest boxes go first, so that few are added.
	roomForBoxes = 4 << 20
)

// deal shares out the lowest boxes among some dives. Rounds grow with the work done, up to some milliseconds; cost is that of a box in each dive of one.
func (q *queue) deal(count, work, cost int, crowded bool) []dive {
	const (
		shortestRound, longestRound = 20_000, 2_000_000
		fewestBoxes                 = 8  // for a dive to work on
		perRoot                     = 16 // boxes that a dive may spend on each that it is dealt
	)
	budget := max(fewestBoxes, min(work/4+shortestRound, longestRound)/max(cost, 1))
	dives := slices.Repeat([]dive{{budget: budget}}, count)
	for k := 0; len(*q) > 0 && k < count*max(1, budget/perRoot); k++ {
		place := 0
		if crowded {
			place = len(*q) - 1
		}
		dives[k%count].stack = append(dives[k%count].stack, heap.Remove(q, place).(*box))
	}
	for _, d := range dives {
		slices.Reverse(d.stack)
	}
	return dives
}

func (q *queue) take(boxes []*box) {
	for _, b := range boxes {
		heap.Push(q, b)
	}
}

func (d *dive) run(j judge, done <-chan struct{}) {
	var spare []*box
	for ; len(d.stack) > 0 && d.done < d.budget && d.stuck == nil; d.done++ {
		select {
		case <-done:
			return
		default:
		}
		b := d.stack[len(d.stack)-1]
		if left := j.prune(b); !left {
			d.stack, spare = d.stack[:len(d.stack)-1], append(spare, b)
			continue
		}
		i, at, lowerFirst := j.split(b)
		if i < 0 {
			d.stuck = b
			return
		}
		other := &box{}
		if last := len(spare) - 1; last >= 0 {
			other, spare = spare[last], spare[:last]
		}
		b.depth++
		ranges := append(other.ranges[:0], b.ranges...)
		*other = *b
		other.ranges = ranges
		if lowerFirst {
			other.ranges[i].Hi, b.ranges[i].Lo = at, at
		} else {
			other.ranges[i].Lo, b.ranges[i].Hi = at, at
		}
		d.stack = append(d.stack, other)
	}
}
