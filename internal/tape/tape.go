// Package tape compiles graphs to straight-line code that runs on lanes.
//
// A [Tape] is the code for one loop body, or for a whole formula without
// loops. A [Program] runs tapes to evaluate a graph, with a lane for each of
// many points, or, at a single point, with a lane for each iteration of a loop.
package tape

import (
	"cmp"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/op"
)

// A Tape is immutable; each goroutine runs it in a [Machine] of its own.
type Tape struct {
	Inputs    []*graph.Node
	steps     []step
	constants []float64
	outputs   int
	registers int
}

// A place holds one row of lanes.
type place struct {
	space space
	index int32
}

type space uint8

const (
	nowhere space = iota
	register
	constant
	input
	output
)

type step struct {
	kernel      lanes.Kernel
	dst, second place
	args        [3]place
	op          *op.Op
}

// A builder emits steps in which each result has a register of its own.
type builder struct {
	Tape
	places   map[*graph.Node]place
	numbers  map[uint64]place
	powers   map[power]place
	above    map[exponent]*graph.Node // the next higher power, as a derivative has
	isInput  func(*graph.Node) bool
	pairs    map[pair]step
	softened map[*graph.Node]bool // the arguments of softplus; its derivative wants their sigmoid
}

// A pair is a kernel with two results, on an argument.
type pair struct {
	kernel   lanes.Kernel
	argument place
}

type power struct {
	base     place
	exponent float64
}

type exponent struct {
	base, rest *graph.Node
	number     float64
}

// Compile returns the tape that computes outputs. Nodes for which isInput holds are read, not computed.
func Compile(outputs []*graph.Node, isInput func(*graph.Node) bool) *Tape {
	nodes := graph.Reachable(outputs, isInput)
	// Each part of a derivative runs as soon as it can, while its arguments are still in cache.
	slices.SortStableFunc(nodes, func(a, b *graph.Node) int { return cmp.Compare(a.Rank, b.Rank) })
	b := builder{places: make(map[*graph.Node]place, len(nodes)), numbers: map[uint64]place{}, powers: map[power]place{}, above: map[exponent]*graph.Node{}, isInput: isInput, pairs: map[pair]step{}, softened: map[*graph.Node]bool{}}
	for _, n := range nodes {
		switch {
		case isInput(n):
		case n.Op == op.Pow:
			below := exponentOf(n)
			if below.number--; below != exponentOf(n) {
				b.above[below] = n
			}
		case n.Op == op.Softplus:
			b.softened[n.Args[0]] = true
		}
	}
	for _, n := range nodes {
		b.place(n)
	}
	b.outputs = len(outputs)
	renamed := make([]place, b.registers)
	for k, n := range outputs {
		if p, to := b.places[n], (place{output, int32(k)}); p.space == register && renamed[p.index].space == nowhere {
			renamed[p.index] = to
		} else {
			b.steps = append(b.steps, step{kernel: lanes.Copy, dst: to, args: [3]place{p}})
		}
	}
	b.rename(func(p place) place { return cmp.Or(renamed[p.index], p) })
	b.fuse()
	b.allocate()
	return &b.Tape
}

// Cost returns the number of instructions. One that has no vector code counts for many.
func (t *Tape) Cost() (cost int) {
	const scalar = 100
	for _, s := range t.steps {
		if cost++; s.kernel == lanes.Scalar {
			cost += scalar
		}
	}
	return cost
}

func (b *builder) constant(x float64) place {
	p, ok := b.numbers[math.Float64bits(x)]
	if !ok {
		p = place{constant, int32(len(b.constants))}
		b.numbers[math.Float64bits(x)], b.constants = p, append(b.constants, x)
	}
	return p
}

func (b *builder) fresh() place {
	b.registers++
	return place{register, int32(b.registers - 1)}
}

func (b *builder) emit(o *op.Op, args ...place) place {
	s := step{kernel: o.Kernel, op: o, dst: b.fresh()}
	copy(s.args[:], args)
	b.steps = append(b.steps, s)
	return s.dst
}

// place returns where a node is, once it has been computed.
func (b *builder) place(n *graph.Node) place {
	p, ok := b.places[n]
	switch {
	case ok:
		return p
	case n.Kind == graph.Const:
		p = b.constant(n.Value())
	case b.isInput(n):
		p = place{input, int32(len(b.Inputs))}
		b.Inputs = append(b.Inputs, n)
	default:
		p = b.compute(n)
	}
	b.places[n] = p
	return p
}

func (b *builder) compute(n *graph.Node) place {
	var args [3]place
	for k, arg := range n.Operands() {
		args[k] = b.place(arg)
	}
	switch second := n.Args[1]; {
	case n.Kind == graph.Select:
		b.steps = append(b.steps, step{kernel: lanes.Select, dst: b.fresh(), args: args})
		return b.steps[len(b.steps)-1].dst
	case n.Op == op.Pow && second.Kind == graph.Const && math.Abs(second.Value()) <= 64 && 2*second.Value() == math.Trunc(2*second.Value()):
		return b.power(args[0], second.Value())
	case n.Op == op.Pow && b.above[exponentOf(n)] != nil:
		args[2] = b.place(b.above[exponentOf(n)])
		b.steps = append(b.steps, step{kernel: lanes.PowBelow, op: op.Pow, dst: b.fresh(), args: args})
		return b.steps[len(b.steps)-1].dst
	case n.Op == op.Div && n.Args[0].Is(1):
		return b.power(args[1], -1)
	case n.Op == op.Sqrt:
		return b.power(args[0], 0.5)
	case n.Op == op.Sin:
		return b.both(lanes.SinCos, args).dst
	case n.Op == op.Cos:
		return b.both(lanes.SinCos, args).second
	case n.Op == op.Softplus && b.softened[n.Args[0]]:
		return b.both(lanes.SoftplusSigmoid, args).dst
	case n.Op == op.Sigmoid && b.softened[n.Args[0]]:
		return b.both(lanes.SoftplusSigmoid, args).second
	}
	return b.emit(n.Op, args[:]...)
}

// both returns the step of a kernel with two results, and emits it on first use.
func (b *builder) both(kernel lanes.Kernel, args [3]place) step {
	s, ok := b.pairs[pair{kernel, args[0]}]
	if !ok {
		s = step{kernel: kernel, dst: b.fresh(), second: b.fresh(), args: args}
		b.pairs[pair{kernel, args[0]}], b.steps = s, append(b.steps, s)
	}
	return s
}

// exponentOf splits that of a Pow node into a number and the rest, which may be nil.
func exponentOf(n *graph.Node) exponent {
	e := exponent{base: n.Args[0], rest: n.Args[1]}
	for ; e.rest.Op == op.Add && e.rest.Args[0].Kind == graph.Const; e.rest = e.rest.Args[1] {
		e.number += e.rest.Args[0].Value()
	}
	if e.rest.Kind == graph.Const {
		e.number, e.rest = e.rest.Value(), nil
	}
	return e
}

// power multiplies out a whole or half exponent other than 0, sharing the lower powers.
func (b *builder) power(base place, exponent float64) place {
	p, ok := b.powers[power{base, exponent}]
	if ok {
		return p
	}
	switch unit := math.Copysign(1, exponent); {
	case exponent == 1:
		return base
	case exponent == -1:
		p = b.emit(op.Div, b.constant(1), base)
	case exponent == 0.5:
		p = b.emit(op.Sqrt, base)
	case exponent == -0.5:
		p = b.power(b.power(base, 0.5), -1)
	case exponent != math.Trunc(exponent):
		p = b.emit(op.Mul, b.power(base, math.Trunc(exponent)), b.power(base, unit/2))
	case math.Mod(exponent, 2) == 0:
		half := b.power(base, exponent/2)
		p = b.emit(op.Mul, half, half)
	default:
		p = b.emit(op.Mul, b.power(base, exponent-unit), b.power(base, unit))
	}
	b.powers[power{base, exponent}] = p
	return p
}

// rename replaces every register.
func (t *Tape) rename(to func(place) place) {
	for i := range t.steps {
		s := &t.steps[i]
		for _, p := range [...]*place{&s.args[0], &s.args[1], &s.args[2], &s.dst, &s.second} {
			if p.space == register {
				*p = to(*p)
			}
		}
	}
}

// reads counts how often each register is read.
func (t *Tape) reads() []int32 {
	counts := make([]int32, t.registers)
	for _, s := range t.steps {
		for _, arg := range s.args {
			if arg.space == register {
				counts[arg.index]++
			}
		}
	}
	return counts
}

// fusions gives the kernel for a product used once, by what the product is,
// the step that uses it, and which argument of that step it is.
var fusions = map[[2]lanes.Kernel][2]lanes.Kernel{
	{lanes.Mul, lanes.Add}:   {lanes.MulAdd, lanes.MulAdd},
	{lanes.Mul, lanes.Sub}:   {lanes.MulSub, lanes.SubMul},
	{lanes.Mul, lanes.Mul}:   {lanes.MulMul, lanes.MulMul},
	{lanes.Chain, lanes.Add}: {lanes.ChainAdd, lanes.ChainAdd},
	{lanes.Chain, lanes.Sub}: {lanes.Scalar, lanes.SubChain},
}

// fuse merges products into their only user, since memory traffic is what simple kernels cost.
func (t *Tape) fuse() {
	reads, maker := t.reads(), make([]*step, t.registers)
	for i := range t.steps {
		s := &t.steps[i]
		for k := 1; k >= 0; k-- {
			if arg := s.args[k]; arg.space == register && reads[arg.index] == 1 && maker[arg.index] != nil {
				product := maker[arg.index]
				if fused := fusions[[2]lanes.Kernel{product.kernel, s.kernel}][k]; fused != lanes.Scalar {
					s.kernel, s.args = fused, [3]place{product.args[0], product.args[1], s.args[1-k]}
					product.dst = place{}
					break
				}
			}
		}
		if s.dst.space == register && (s.kernel == lanes.Mul || s.kernel == lanes.Chain) {
			maker[s.dst.index] = s
		}
	}
	t.steps = slices.DeleteFunc(t.steps, func(s step) bool { return s.dst.space == nowhere })
}

// allocate reuses registers, the most recently freed first.
func (t *Tape) allocate() {
	reads, assigned := t.reads(), make([]int32, t.registers)
	var free []int32
	t.registers = 0
	for i := range t.steps {
		s := &t.steps[i]
		var dead []int32
		for k, arg := range s.args {
			if arg.space == register {
				s.args[k].index = assigned[arg.index]
				if reads[arg.index]--; reads[arg.index] == 0 {
					dead = append(dead, assigned[arg.index])
				}
			}
		}
		if s.kernel.Simple() { // other kernels may start again, so their arguments must survive
			free, dead = append(free, dead...), dead[:0]
		}
		for _, p := range [...]*place{&s.dst, &s.second} {
			if p.space != register {
				continue
			}
			if len(free) == 0 {
				free = append(free, int32(t.registers))
				t.registers++
			}
			assigned[p.index], free = free[len(free)-1], free[:len(free)-1]
			if reads[p.index] == 0 {
				dead = append(dead, assigned[p.index])
			}
			p.index = assigned[p.index]
		}
		free = append(free, dead...)
	}
}
