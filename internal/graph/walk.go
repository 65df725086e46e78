package graph

import (
	"math"

	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/op"
)

// A Walker steps through loops and evaluates nodes one at a time. It works out
// ranges and indices at compile time; tapes do the arithmetic that must be fast.
type Walker struct {
	Point     []float64 // the variables, if active nodes are to be evaluated
	Fault     *Node     // the first operation that made finite numbers NaN or infinite
	FaultArgs [2]float64

	values []float64
	stamps []int
	loops  []iteration // by loop ID; the first stands for the nil loop
	clock  int         // the latest stamp
}

type iteration struct {
	index float64
	count int // iterations before this one
	stamp int // changes with the iteration, so that cached values expire
}

// NewWalker returns a walker for the nodes that g has now.
func (g *Graph) NewWalker() *Walker {
	w := &Walker{}
	w.grow(g)
	w.expire(nil)
	return w
}

func (w *Walker) grow(g *Graph) {
	w.values = append(w.values, make([]float64, g.Len()-len(w.values))...)
	w.stamps = append(w.stamps, make([]int, g.Len()-len(w.stamps))...)
	w.loops = append(w.loops, make([]iteration, g.loops+1-len(w.loops))...)
}

func (w *Walker) state(loop *Loop) *iteration {
	if loop == nil {
		return &w.loops[0]
	}
	return &w.loops[loop.ID]
}

// Seek sets the index of loop.
func (w *Walker) Seek(loop *Loop, index int) {
	if loop != nil {
		w.state(loop).index = float64(index)
		w.expire(loop)
	}
}

func (w *Walker) expire(loop *Loop) {
	w.clock++
	w.state(loop).stamp = w.clock
}

// Sweep calls visit in each iteration of loop within its parent's current one, and then returns to where it was.
func (w *Walker) Sweep(loop *Loop, visit func()) {
	before := *w.state(loop)
	first, length := w.span(loop)
	for i := range length {
		w.Seek(loop, first+i)
		visit()
	}
	*w.state(loop) = before
}

// Stamp returns a number that changes whenever the iteration of loop does, and is never used twice.
func (w *Walker) Stamp(loop *Loop) int { return w.state(loop).stamp }

// Position returns how many iterations of loop came before the current one.
func (w *Walker) Position(loop *Loop) int { return w.state(loop).count }

// Segments calls visit with the range of loop in each iteration of its parent,
// until visit returns false. The nil loop has one segment, of length 1.
func (w *Walker) Segments(loop *Loop, visit func(first, length int) bool) bool {
	if loop == nil {
		return visit(0, 1)
	}
	return w.Each(loop.Parent, func() bool { return visit(w.span(loop)) })
}

func (w *Walker) span(loop *Loop) (first, length int) {
	from, to := math.Round(w.Value(loop.First)), math.Round(w.Value(loop.Last))
	if !(to >= from) {
		return 0, 0
	}
	return int(from), int(min(to-from, 1<<53)) + 1
}

// Each calls visit in each iteration of loop, until visit returns false.
func (w *Walker) Each(loop *Loop, visit func() bool) bool {
	count := 0
	return w.Segments(loop, func(first, length int) bool {
		for i := range length {
			w.Seek(loop, first+i)
			w.state(loop).count = count
			if count++; !visit() {
				return false
			}
		}
		return true
	})
}

// Value evaluates n in the current iteration of its loop.
func (w *Walker) Value(n *Node) float64 {
	if n.Kind == Const {
		return n.Value()
	}
	stamp := w.state(n.Loop).stamp
	if w.stamps[n.ID] == stamp {
		return w.values[n.ID]
	}
	value := math.NaN()
	switch n.Kind {
	case Index:
		value = w.state(n.Loop).index
	case Load:
		if slot := w.Slot(n); slot >= 0 && n.Vector == Data {
			value = n.Array.Values[slot]
		} else if slot >= 0 {
			value = w.Point[slot]
		}
	case Apply:
		args := n.Operands()
		a, b := w.Value(args[0]), w.Value(args[len(args)-1])
		if value = n.Op.Value(a, b); w.Fault == nil && !lanes.Finite(value) && lanes.Finite(a) && lanes.Finite(b) {
			w.Fault, w.FaultArgs = n, [2]float64{a, b}
		}
	case Select:
		if value = w.Value(n.Args[0]); !math.IsNaN(value) {
			value = w.Value(n.Args[int(lanes.SelectOf(value, 1, 2))]) // only the branch taken can be at fault
		}
	case Sum, Product, Largest:
		value = n.Kind.Identity()
		w.Sweep(n.Over, func() { value = n.Kind.Op().Value(value, w.Value(n.Args[0])) })
	}
	w.values[n.ID], w.stamps[n.ID] = value, stamp
	return value
}

// Identity returns the result of a reduction over no iterations.
func (k Kind) Identity() float64 {
	switch k {
	case Product:
		return 1
	case Largest:
		return -math.MaxFloat64
	}
	return 0
}

// Op returns the operation that adds one iteration to a reduction.
func (k Kind) Op() *op.Op {
	switch k {
	case Product:
		return op.Mul
	case Largest:
		return op.Max
	}
	return op.Add
}

// Slot returns the place in its vector that a [Load] reads now, or -1 if the
// indices name no entry, as they may in a branch that is not taken.
func (w *Walker) Slot(load *Node) int {
	var at [MaxIndices]float64
	for k, index := range load.Operands() {
		at[k] = w.Value(index)
	}
	return load.Array.slot(at)
}

// Place is [Walker.Slot] for code that must read somewhere: a missing entry is the first.
func (w *Walker) Place(load *Node) int { return max(w.Slot(load), 0) }
