package structure

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/sparse"
	"github.com/nadir/nadir/internal/tape"
)

// A Program is a model, compiled to give its sparse Jacobian and Hessian. It is immutable.
//
// Nodes of one kind that do not depend on each other run as one tape, a lane for each, which gives
// their first and second derivatives. The chain rule then goes through the forms, on fixed patterns.
type Program struct {
	Jacobian sparse.Pattern // by rows
	Hessian  sparse.Pattern // of the Lagrangian, with every diagonal entry

	n, slots int // a value's place is its variable, or n plus its node's slot
	batches  []batch
	forms    []form // two for each slot, the objective, then the rows
	supports sparse.Pattern
	linear   []float64 // the gradients of the forms without nodes, by supports
	products [][]product
	work     int
}

// A form has its terms by the places of their values, the variables first.
type form struct {
	constant float64
	places   []int32
	factors  []float64
	nodes    int // where they begin
}

// A batch is a range of slots that one tape fills.
type batch struct {
	*kind
	first, count int
}

// A kind is a primitive's tape. Its outputs are the value, and then these derivatives.
type kind struct {
	tape    *tape.Tape
	x       *graph.Node
	nonzero [derivatives]bool
}

const (
	byX = iota
	byY
	byXX
	byXY
	byYY
	derivatives
)

// A product is one node's part in a column of the Hessian: a second derivative, times an
// entry of one argument's gradient, times the other's gradient from the diagonal down.
type product struct {
	slot, derivative int32
	entry, from, to  int32 // in the supports
}

// ErrTooDense reports that the derivatives would pass [sparse.MaxEntries].
var ErrTooDense = errors.New("the derivatives have too many entries")

// Compile prepares a model for evaluation.
func (m *Model) Compile() (*Program, error) {
	p := &Program{n: len(m.Bounds), supports: sparse.Empty(), Jacobian: sparse.Empty()}
	slots := p.schedule(m)
	p.forms = make([]form, 2*p.slots, 2*p.slots+1+len(m.Rows))
	var store formStore
	for k, n := range m.Nodes {
		for a, arg := range n.Args {
			p.forms[2*int(slots[k])+a] = store.place(arg, p.n, slots)
		}
	}
	p.forms = append(p.forms, store.place(m.Objective, p.n, slots))
	for _, row := range m.Rows {
		p.forms = append(p.forms, store.place(row.Form, p.n, slots))
	}
	if err := p.findSupports(); err != nil {
		return nil, err
	}
	for k := range m.Rows {
		p.Jacobian.Add(p.supports.Line(2*p.slots + 1 + k)...)
	}
	return p, p.findHessian()
}

// Work returns about how many operations an evaluation of everything takes.
func (p *Program) Work() int { return p.work }

// IsQuadratic reports whether the rows are linear, and the objective has a constant Hessian.
func (m *Model) IsQuadratic() bool {
	return !slices.ContainsFunc(m.Rows, func(r Row) bool { return r.hasNodes() }) && !slices.ContainsFunc(m.Nodes, func(n Node) bool {
		return n.Op != op.Mul && n.exponent() != 2 || n.Args[0].hasNodes() || n.Args[1].hasNodes()
	})
}

// schedule sorts the nodes into batches, and returns the slot of each.
func (p *Program) schedule(m *Model) (slots []int32) {
	type key struct {
		op       *op.Op
		exponent float64
		level    int32
	}
	levels, members, order := make([]int32, len(m.Nodes)), map[key]*[]int32{}, []key(nil)
	for k := range m.Nodes {
		n := &m.Nodes[k]
		for _, arg := range n.Args {
			for _, t := range arg.Terms {
				if t.Of.IsNode() {
					levels[k] = max(levels[k], levels[^t.Of]+1)
				}
			}
		}
		at := key{op: n.Op, level: levels[k]}
		if e := n.exponent(); n.Op == op.Pow && 2*e == math.Trunc(2*e) { // the tape multiplies these out
			at.exponent = e
		}
		if members[at] == nil {
			members[at], order = new([]int32), append(order, at)
		}
		*members[at] = append(*members[at], int32(k))
	}
	slices.SortStableFunc(order, func(a, b key) int { return cmp.Compare(a.level, b.level) })
	slots, kinds := make([]int32, len(m.Nodes)), map[key]*kind{}
	for _, at := range order {
		nodes := *members[at]
		for place, k := range nodes {
			slots[k] = int32(p.slots + place)
		}
		at.level = 0
		if kinds[at] == nil {
			kinds[at] = newKind(at.op, at.exponent)
		}
		p.batches = append(p.batches, batch{kinds[at], p.slots, len(nodes)})
		p.slots += lanes.Pad(len(nodes))
	}
	return slots
}

// newKind compiles a primitive, which may be nil. An exponent other than 0 is its constant second argument.
func newKind(o *op.Op, exponent float64) *kind {
	g := graph.New()
	x, y := g.Variable(), g.Variable()
	value := x
	switch {
	case exponent != 0:
		value = g.Apply(o, x, g.Const(exponent))
	case o != nil:
		value = g.Apply(o, []*graph.Node{x, y}[:o.Arity()]...)
	}
	partials := func(root *graph.Node) []*graph.Node {
		return g.Partials(g.Gradient(root), 2, func(load *graph.Node) int { return int(load.ID - x.ID) })
	}
	first := partials(value)
	all := slices.Concat(first, partials(first[0]), partials(first[1])[1:])
	k := &kind{x: x, tape: tape.Compile(append([]*graph.Node{value}, all...), func(n *graph.Node) bool { return n.Kind == graph.Load })}
	for d, n := range all {
		k.nonzero[d] = !n.Is(0)
	}
	return k
}

// A formStore holds the terms of many forms together.
type formStore struct {
	places  []int32
	factors []float64
	sorted  []Term
}

func (s *formStore) place(f Form, n int, slots []int32) form {
	const slab = 1 << 12
	s.sorted = append(s.sorted[:0], f.Terms...)
	nodes := 0
	for k, t := range s.sorted {
		if t.Of.IsNode() {
			s.sorted[k].Of = Ref(n) + Ref(slots[^t.Of])
		} else {
			nodes++
		}
	}
	slices.SortFunc(s.sorted, func(a, b Term) int { return int(a.Of - b.Of) })
	if cap(s.places) < 2*len(f.Terms) {
		s.places, s.factors = make([]int32, 0, max(slab, 2*len(f.Terms))), make([]float64, 0, max(slab, 2*len(f.Terms)))
	}
	// A nearly full run of variables gets its zeros too, and then moves as a vector.
	full := nodes > 0 && isNearlyFull(nodes, int(s.sorted[nodes-1].Of-s.sorted[0].Of)+1)
	for k, t := range s.sorted {
		for full && k > 0 && k < nodes && s.places[len(s.places)-1]+1 < int32(t.Of) {
			s.places, s.factors = append(s.places, s.places[len(s.places)-1]+1), append(s.factors, 0)
		}
		s.places, s.factors = append(s.places, int32(t.Of)), append(s.factors, t.Factor)
	}
	placed := form{f.Constant, s.places, s.factors, nodes + len(s.places) - len(f.Terms)}
	s.places, s.factors = s.places[len(s.places):], s.factors[len(s.factors):]
	return placed
}

func isNearlyFull(count, span int) bool { return count >= 2*lanes.Group && 4*count >= 3*span }

// A marker collects the union of some lines.
type marker struct {
	marks []int32
	stamp int32
	union []int32
}

func (m *marker) begin() { m.stamp, m.union = m.stamp+1, m.union[:0] }

func (m *marker) add(line []int32) {
	for _, i := range line {
		if m.marks[i] != m.stamp {
			m.marks[i], m.union = m.stamp, append(m.union, i)
		}
	}
}

// kinds returns that of each slot, which is nil for padding.
func (p *Program) kinds() []*kind {
	kinds := make([]*kind, p.slots)
	for _, b := range p.batches {
		for slot := range b.count {
			kinds[b.first+slot] = b.kind
		}
	}
	return kinds
}

// findSupports finds the variables that each form's gradient has.
func (p *Program) findSupports() error {
	kinds, m := p.kinds(), marker{marks: make([]int32, p.n)}
	for k := range p.forms {
		f := &p.forms[k]
		line := f.places
		if f.nodes < len(f.places) {
			m.begin()
			m.add(f.places[:f.nodes])
			for _, place := range f.places[f.nodes:] {
				for a, slot := 0, int(place)-p.n; a < 2; a++ {
					if kinds[slot].nonzero[a] {
						m.add(p.supports.Line(2*slot + a))
						p.work += len(p.supports.Line(2*slot+a)) + 2
					}
				}
			}
			slices.Sort(m.union)
			line = m.union
			p.linear = append(p.linear, make([]float64, len(line))...)
		} else {
			p.linear = append(p.linear, f.factors...)
		}
		p.supports.Add(line...)
		p.work += len(f.places) + 4
		if p.work > sparse.MaxEntries {
			return ErrTooDense
		}
	}
	return nil
}

// eachProduct visits the products of every column.
func (p *Program) eachProduct(visit func(column int32, _ product)) {
	start, index := p.supports.Start, p.supports.Index
	for _, b := range p.batches {
		for _, pair := range [...][3]int{{byXX, 0, 0}, {byXY, 0, 1}, {byXY, 1, 0}, {byYY, 1, 1}} {
			for slot := b.first; slot < b.first+b.count && b.nonzero[pair[0]]; slot++ {
				one, other := 2*slot+pair[1], 2*slot+pair[2]
				from, to := start[other], start[other+1]
				for entry := start[one]; entry < start[one+1]; entry++ {
					for from < to && index[from] < index[entry] {
						from++
					}
					if from < to {
						visit(index[entry], product{int32(slot), int32(pair[0]), entry, from, to})
					}
				}
			}
		}
	}
}

func (p *Program) findHessian() error {
	counts, total := make([]int, p.n), 0
	p.eachProduct(func(column int32, _ product) { counts[column]++; total++ })
	memory := make([]product, total)
	p.products = make([][]product, p.n)
	for j, count := range counts {
		p.products[j], memory = memory[:0:count], memory[count:]
	}
	p.eachProduct(func(column int32, one product) { p.products[column] = append(p.products[column], one) })
	m := marker{marks: make([]int32, p.n)}
	for j, products := range p.products {
		m.begin()
		m.add([]int32{int32(j)})
		var last []int32
		for _, one := range products {
			line := p.supports.Index[one.from:one.to]
			if !slices.Equal(line, last) { // as for the rows of a regression
				m.add(line)
			}
			last, p.work = line, p.work+4+min(len(line), len(line)/4+2*lanes.Group)
		}
		slices.Sort(m.union)
		p.Hessian.Add(m.union...)
		if len(p.Hessian.Index) > sparse.MaxEntries {
			return ErrTooDense
		}
	}
	return nil
}
