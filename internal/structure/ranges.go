package structure

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/op"
)

// This file is the presolve: it carries bounds forwards to the nodes, and back from the rows and the domains.

type ranges = table[interval.Interval]

func (f Form) enclose(r ranges) interval.Interval {
	sum := interval.Point(f.Constant)
	for _, t := range f.Terms {
		sum = sum.Add(t.enclose(r))
		if math.IsInf(sum.Lo, -1) && math.IsInf(sum.Hi, 1) {
			break
		}
	}
	return interval.Of(sum.Lo, sum.Hi)
}

func (t Term) enclose(r ranges) interval.Interval {
	switch x := *r.at(t.Of); t.Factor {
	case 1:
		return x
	case -1:
		return x.Neg()
	default:
		return interval.Point(t.Factor).Mul(x)
	}
}

// arguments returns the ranges of a node's arguments, the first within its domain.
func (n *Node) arguments(r ranges) (x, y interval.Interval) {
	x = n.Args[0].enclose(r)
	if n.Op == nil {
		return x, x
	}
	y = n.Args[1].enclose(r)
	domain := n.Op.DomainAt(y)
	if n.Op == op.Pow && !y.IsPoint() && x.Hi > 0 { // below zero x^x has values only at isolated points, though far out every double is one
		domain = interval.Of(0, math.Inf(1))
	}
	x = x.Clip(domain.Lo, domain.Hi)
	if n.Op.Arity() == 1 {
		return x, x
	}
	return x, y
}

func (n *Node) enclose(r ranges) interval.Interval {
	x, y := n.arguments(r)
	if n.Op != nil {
		x = n.Op.Enclose(x, y)
	}
	return interval.Of(x.Lo, x.Hi)
}

// rangesIn returns the range of every node over a box.
func (m *Model) rangesIn(box []interval.Interval) ranges {
	r := ranges{slices.Clone(box), make([]interval.Interval, len(m.Nodes))}
	for k := range m.Nodes {
		r.nodes[k] = m.Nodes[k].enclose(r)
	}
	return r
}

// unbranched marks the nodes that must have a value wherever the model has one: those not only in branches.
func (m *Model) unbranched() []bool {
	needed := newTable[bool](m)
	mark := func(f Form) {
		for _, t := range f.Terms {
			*needed.at(t.Of) = true
		}
	}
	mark(m.Objective)
	for _, row := range m.Rows {
		mark(row.Form)
	}
	for k := len(m.Nodes) - 1; k >= 0; k-- {
		if n := &m.Nodes[k]; needed.nodes[k] {
			mark(n.Args[0])
			if n.Op != op.Chain {
				mark(n.Args[1])
			}
		}
	}
	return needed.nodes
}

// A propagator tightens ranges by feasibility (Belotti et al., 2009).
type propagator struct {
	*Model
	ranges
	needed  []bool
	shrunk  bool // some variable's range has, by enough to try again
	empty   bool
	partial []interval.Interval
}

// Implied returns a box that holds every point where the model has a value and its rows hold, or nil if it finds that there is none.
func (m *Model) Implied() []interval.Interval { return m.propagate(m.Bounds, m.unbranched(), nil) }

// propagate is Implied from a box, with one more row, which may be nil.
func (m *Model) propagate(box []interval.Interval, needed []bool, extra *Row) []interval.Interval {
	const passes = 8 // each carries a bound along a few more rows; the gains fall off fast
	p := &propagator{Model: m, needed: needed, shrunk: true}
	for pass := 0; pass < passes && p.shrunk && !p.empty; pass++ {
		p.ranges, p.shrunk = m.rangesIn(box), false
		for _, row := range m.Rows {
			p.narrowForm(row.Form, row.Range)
		}
		if extra != nil {
			p.narrowForm(extra.Form, extra.Range)
		}
		for k := len(m.Nodes) - 1; k >= 0; k-- {
			p.narrowNode(k)
		}
		box = p.variables
	}
	if p.empty {
		return nil
	}
	return box
}

func (p *propagator) narrowNode(k int) {
	n := &p.Nodes[k]
	if !p.needed[k] || n.Op == op.Chain {
		return
	}
	x, y := p.nodes[k], interval.All
	if n.Op != nil {
		x, y = n.arguments(p.ranges)
		nx, ny := n.Op.Narrow(p.nodes[k], x, y)
		x, y = x.Clip(nx.Lo, nx.Hi), ny
	}
	p.empty = p.empty || x.IsEmpty()
	p.narrowForm(n.Args[0], x)
	p.narrowForm(n.Args[1], y)
}

// narrowForm limits each term by what the others leave of a range.
func (p *propagator) narrowForm(f Form, within interval.Interval) {
	const worthwhile = 0.9 // of its width
	if p.empty || f.isConstant() || within.Lo == math.Inf(-1) && within.Hi == math.Inf(1) {
		return
	}
	p.partial = append(p.partial[:0], interval.Point(f.Constant))
	for k, t := range f.Terms {
		p.partial = append(p.partial, p.partial[k].Add(t.enclose(p.ranges)))
	}
	for k, t := range slices.Backward(f.Terms) {
		x, room := p.at(t.Of), within.Sub(p.partial[k]).Div(interval.Point(t.Factor))
		within = within.Sub(t.enclose(p.ranges))
		if before := *x; t.Factor != 0 {
			*x = x.Clip(room.Lo, room.Hi)
			p.empty = p.empty || x.IsEmpty()
			p.shrunk = p.shrunk || !t.Of.IsNode() && (x.Width() < worthwhile*before.Width() || math.IsInf(before.Lo, 0) != math.IsInf(x.Lo, 0) || math.IsInf(before.Hi, 0) != math.IsInf(x.Hi, 0))
		}
	}
}

// Landmarks returns up to count small boxes in which the objective may do what it does nowhere
// else: where a divisor or the argument of a logarithm vanishes, and around the peak of an exponential.
func (m *Model) Landmarks(count int) (boxes [][]interval.Interval) {
	r, needed := m.rangesIn(m.Bounds), m.unbranched()
	for k := 0; k < len(m.Nodes) && count > 0; k++ {
		n, row := &m.Nodes[k], Row{Form: m.Nodes[k].Args[0]}
		switch x, y := n.arguments(r); {
		case n.Op == op.Div && y.Contains(0):
			row.Form = n.Args[1]
		case (n.Op == op.Log || n.exponent() < 0) && x.Contains(0):
		case n.Op == op.Exp && row.hasNodes() && x.Hi < math.Inf(1):
			row.Range = interval.Of(x.Hi-1, x.Hi)
		default:
			continue
		}
		count--
		if box := m.propagate(m.Bounds, needed, &row); box != nil && !slices.ContainsFunc(boxes, func(b []interval.Interval) bool { return slices.Equal(b, box) }) {
			boxes = append(boxes, box)
		}
	}
	return boxes
}

// A trend is a set of ways in which a function is known to follow an argument. A constant one has both.
type trend uint8

const (
	rising trend = 1 << iota
	falling
)

// slopeRanges is the algebra on which the table's slopes are intervals.
type slopeRanges struct{}

func (slopeRanges) Number(x float64) interval.Interval { return interval.Point(x) }
func (slopeRanges) Pi() interval.Interval              { return interval.Around(math.Pi) }

func (slopeRanges) Apply(o *op.Op, args ...interval.Interval) interval.Interval {
	return o.Enclose(args[0], args[len(args)-1])
}

// A trendFinder remembers its last answer for each primitive, since the nodes of a loop mostly have the same ranges.
type trendFinder map[*op.Op]*knownTrends

type knownTrends struct {
	x, y   interval.Interval
	trends [2]trend
}

// of returns how a primitive follows each argument over their ranges.
func (t trendFinder) of(o *op.Op, x, y interval.Interval) [2]trend {
	if o == nil {
		return [2]trend{rising}
	}
	if last := t[o]; last != nil && last.x == x && last.y == y {
		return last.trends
	}
	found, f := &knownTrends{x: x, y: y}, o.Enclose(x, y)
	// Slopes say nothing across a jump, or a pole inside the range.
	atEdge := o.DomainAt(y) != interval.All || o == op.Div && (y.Lo == 0 || y.Hi == 0) || o == op.Pow && (x.Lo == 0 || x.Hi == 0)
	for k := 0; k < o.Arity() && (f.Continuous() || atEdge); k++ {
		slope := graph.Slope(slopeRanges{}, o, k, x, y, f)
		if slope.Lo >= 0 {
			found.trends[k] |= rising
		}
		if slope.Hi <= 0 {
			found.trends[k] |= falling
		}
	}
	t[o] = found
	return found.trends
}
