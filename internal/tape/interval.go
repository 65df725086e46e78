package tape

import (
	"slices"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/op"
)

// A Ranges tape runs a graph without loops on intervals. Its outputs come in
// stages, so that a caller can stop after the cheap ones. It is immutable.
type Ranges struct {
	steps     []rangeStep
	ends      []int               // of each stage's steps
	outputs   [][]int32           // registers, by stage
	registers []interval.Interval // the constants are filled in; the inputs come first
	inputs    int
}

type rangeStep struct {
	code         rangeCode
	dst, a, b, c int32
	op           *op.Op
}

// The commonest operations have codes, which save a call.
type rangeCode uint8

const (
	general rangeCode = iota
	add
	subtract
	multiply
	negate
	square
	entropy
	choose
)

var rangeCodes = map[*op.Op]rangeCode{op.Add: add, op.Sub: subtract, op.Mul: multiply, op.Neg: negate}

// CompileRanges returns the tape for some stages of outputs. input gives the place in a box of each variable.
func CompileRanges(inputs int, input func(load *graph.Node) int, stages ...[]*graph.Node) *Ranges {
	t := &Ranges{registers: make([]interval.Interval, inputs), inputs: inputs}
	places := map[*graph.Node]int32{}
	place := func(n *graph.Node) int32 { return places[n] }
	for _, outputs := range stages {
		known := func(n *graph.Node) bool { _, ok := places[n]; return ok }
		for _, n := range graph.Reachable(outputs, func(n *graph.Node) bool { return n.Kind == graph.Load || known(n) }) {
			switch args := n.Operands(); {
			case known(n):
			case n.Kind == graph.Load:
				places[n] = int32(input(n))
			case n.Kind == graph.Const:
				places[n], t.registers = int32(len(t.registers)), append(t.registers, n.Enclosure())
			default:
				s := rangeStep{code: rangeCodes[n.Op], dst: int32(len(t.registers)), a: place(args[0]), b: place(args[min(1, len(args)-1)]), c: place(args[len(args)-1]), op: n.Op}
				if n.Kind == graph.Select {
					s.code = choose
				} else if n.Op == op.Pow && args[1].Is(2) {
					s.code = square
				} else if n.Op == op.Mul && args[1].Op == op.Log && args[1].Args[0] == args[0] {
					s.code = entropy
				}
				if places[n], t.registers = s.dst, append(t.registers, interval.Empty); n.Active {
					t.steps = append(t.steps, s)
				} else {
					runRanges([]rangeStep{s}, t.registers)
				}
			}
		}
		registers := make([]int32, len(outputs))
		for k, n := range outputs {
			registers[k] = place(n)
		}
		t.ends, t.outputs = append(t.ends, len(t.steps)), append(t.outputs, registers)
	}
	return t
}

// Len returns the number of instructions.
func (t *Ranges) Len() int { return len(t.steps) }

// Stages returns the number of stages.
func (t *Ranges) Stages() int { return len(t.ends) }

// An Enclosure is a Ranges tape with registers of its own, for one goroutine.
type Enclosure struct {
	*Ranges
	values, wanted []interval.Interval
}

// NewEnclosure returns one.
func (t *Ranges) NewEnclosure() *Enclosure {
	return &Enclosure{Ranges: t, values: slices.Clone(t.registers)}
}

// Start runs the first stage on a box.
func (e *Enclosure) Start(box []interval.Interval) {
	copy(e.values, box[:e.inputs])
	runRanges(e.steps[:e.ends[0]], e.values)
}

// Continue runs a later stage. Those before it must have run.
func (e *Enclosure) Continue(stage int) { runRanges(e.steps[e.ends[stage-1]:e.ends[stage]], e.values) }

// Output returns the range of output k of a stage.
func (e *Enclosure) Output(stage, k int) interval.Interval { return e.values[e.outputs[stage][k]] }

func runRanges(steps []rangeStep, r []interval.Interval) {
	for i := range steps {
		switch s := &steps[i]; s.code {
		case add:
			r[s.dst] = r[s.a].Add(r[s.b])
		case subtract:
			r[s.dst] = r[s.a].Sub(r[s.b])
		case multiply:
			r[s.dst] = r[s.a].Mul(r[s.b])
		case negate:
			r[s.dst] = r[s.a].Neg()
		case square:
			r[s.dst] = r[s.a].Square()
		case entropy:
			r[s.dst] = op.EncloseEntropy(r[s.a], r[s.b])
		case choose:
			r[s.dst] = interval.Select(r[s.a], r[s.b], r[s.c])
		default:
			r[s.dst] = s.op.Enclose(r[s.a], r[s.b])
		}
	}
}

// Narrow shrinks the box that was started, without losing any point at which the first outputs have
// values within limits. It reports whether any may be left. It runs the tape
// backwards (HC4; Benhamou et al., 1999), and stops at branches, which need not have values.
func (e *Enclosure) Narrow(box, limits []interval.Interval) (possible bool) {
	w := append(e.wanted[:0], e.values...)
	e.wanted, possible = w, true
	narrow := func(register int32, to interval.Interval) {
		if x := &w[register]; to.Lo > x.Lo || to.Hi < x.Hi {
			*x = x.Clip(to.Lo, to.Hi)
			possible = possible && !x.IsEmpty()
		}
	}
	for k, limit := range limits {
		narrow(e.outputs[0][k], limit)
	}
	for i := e.ends[0] - 1; i >= 0 && possible; i-- {
		s := &e.steps[i]
		f := w[s.dst]
		if before := e.values[s.dst]; !(f.Lo > before.Lo || f.Hi < before.Hi) {
			continue
		}
		switch {
		case s.code == add:
			narrow(s.a, f.Sub(w[s.b]))
			narrow(s.b, f.Sub(w[s.a]))
		case s.code == subtract:
			narrow(s.a, f.Add(w[s.b]))
			narrow(s.b, w[s.a].Sub(f))
		case s.code == negate:
			narrow(s.a, f.Neg())
		case s.code != choose && s.code != entropy:
			x, y := s.op.Narrow(f, w[s.a], w[s.b])
			narrow(s.a, x)
			narrow(s.b, y)
		}
	}
	for i := range e.inputs {
		box[i] = interval.Of(w[i].Lo, w[i].Hi)
	}
	return possible
}
