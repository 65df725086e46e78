package tape

import (
	"github.com/nadir/nadir/internal/graph"
)

// Vectors are the operands of a program, each laid out as [entry][lane].
type Vectors struct {
	Point, Direction, Weights []float64 // read
	Values, Gradient          []float64 // written
}

func (v *Vectors) read(which graph.Vector) []float64 {
	switch which {
	case graph.Point:
		return v.Point
	case graph.Direction:
		return v.Direction
	}
	return v.Weights
}

// Outputs are what a program computes.
type Outputs struct {
	Values   []Value      // written to Vectors.Values, one after another
	Gradient []graph.Term // added up in Vectors.Gradient
}

// A Value is a node, with an entry for each iteration of Loop.
type Value struct {
	Node *graph.Node
	Loop *graph.Loop
}

// A Program evaluates outputs. It is safe for concurrent use.
type Program interface {
	// Runner returns a function that evaluates at that many points at once,
	// without allocating. The function is for one goroutine.
	Runner(lanes int) func(Vectors)
	// Cost returns the number of operations for one point.
	Cost() int
}

// A wide program has a lane for each point. Its graph has no loops.
type wide struct {
	*Tape
	slots  []int // of each input in its vector
	values int
}

// Wide compiles a graph without loops, for any multiple of [lanes.Group] points at once.
func Wide(p *graph.Problem, out Outputs) Program {
	w, walker := &wide{values: len(out.Values)}, p.NewWalker()
	var outputs []*graph.Node
	for _, v := range out.Values {
		outputs = append(outputs, v.Node)
	}
	if out.Gradient != nil {
		outputs = append(outputs, p.Partials(out.Gradient, p.Variables.Len(), walker.Place)...)
	}
	w.Tape = Compile(outputs, func(n *graph.Node) bool { return n.Kind == graph.Load || n.Kind == graph.Element })
	for _, n := range w.Inputs {
		if n.Kind == graph.Element {
			w.slots = append(w.slots, int(n.Value()))
		} else {
			w.slots = append(w.slots, walker.Place(n))
		}
	}
	return w
}

func (w *wide) Runner(width int) func(Vectors) {
	m := w.Machine(width, nil)
	row := func(vector []float64, k int) []float64 { return vector[k*width : (k+1)*width] }
	return func(v Vectors) {
		for k, n := range w.Inputs {
			m.SetInput(k, row(v.read(n.Vector), w.slots[k]))
		}
		for k := range w.values {
			m.SetOutput(k, row(v.Values, k))
		}
		for k := w.values; k < w.outputs; k++ {
			m.SetOutput(k, row(v.Gradient, k-w.values))
		}
		m.Run(width)
	}
}
