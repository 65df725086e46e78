package structure

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/op"
)

// A Lifted model has the same minima as its source, but no kinks and no edges of domains: those
// have become new variables, with rows and bounds. The source's variables come first.
type Lifted struct {
	*Model
	Corners  []Corner
	Switches []Switch
	Steps    []Step

	source      *Model
	definitions []Form // of each new variable, in the source's terms; its bounds then clip it
}

// A Corner is a place where the source has no derivative: where at least Need of these are at their limits.
type Corner struct {
	Variables, Rows []int
	Need            int
	Edge            bool // of the domain
}

// A Switch is a pair of variables, the positive and the negative part of a form, at most one
// of which may be above 0. Holding one at 0 picks a smooth piece of the source.
type Switch [2]int

// Start returns a point of the lifted model for one of the source. Where a new variable has no value there, it gets any.
func (l *Lifted) Start(x []float64) []float64 {
	values, lifted := l.source.valuesAt(x), slices.Grow(slices.Clone(x), len(l.definitions))
	for _, definition := range l.definitions {
		value, bounds := definition.value(values), l.Bounds[len(lifted)]
		if !lanes.Finite(value) {
			value = 0
		}
		lifted = append(lifted, min(max(value, bounds.Lo), bounds.Hi))
	}
	return lifted
}

// A pressure is the set of ways in which the problem pushes a node. If it only pushes it down, a variable
// that is merely at least the node will come to equal it; that is how a kink becomes its epigraph.
type pressure uint8

const (
	down pressure = 1 << iota
	up
)

func (p pressure) neg() pressure { return p&down<<1 | p&up>>1 }

type lifter struct {
	builder
	Lifted
	*shaper    // of the source
	needed     []bool
	pressures  table[pressure]
	users      table[int32]
	widths     table[int32] // about how many variables each of the lifted model's nodes depends on
	wideForms  int
	substitute []Form // for each node of the source; nil Terms until it is wanted
}

// Lift returns the lifted model.
func (m *Model) Lift() *Lifted {
	if m.IsLinear() {
		return &Lifted{Model: m, source: m}
	}
	l := &lifter{Lifted: Lifted{Model: &Model{Bounds: slices.Clone(m.Bounds), Nodes: make([]Node, 0, len(m.Nodes))}, source: m},
		shaper: m.shapesIn(m.Bounds), needed: m.unbranched(), substitute: make([]Form, len(m.Nodes))}
	l.widenRanges()
	l.findPressures()
	l.countWideForms()
	for k := range m.Nodes {
		if l.users.nodes[k] > 1 || l.pressures.nodes[k] != 0 && !m.Nodes[k].Op.IsKink() { // in order, so that no recursion goes deep
			l.lifted(^Ref(k))
		}
	}
	l.Lifted.Objective = l.rewrite(m.Objective)
	for _, row := range m.Rows {
		l.addRow(l.rewrite(row.Form), row.Range, row.Origin)
	}
	return &l.Lifted
}

// isNorm reports whether a node is the root of a sum of squares.
func (l *lifter) isNorm(n *Node) bool {
	return n.Op == op.Hypot || n.exponent() == 0.5 && l.ofForm(n.Args[0]).degree >= 2
}

// widenRanges allows for the variable of an epigraph, which may lie anywhere beyond its node.
func (l *lifter) widenRanges() {
	for k := range l.source.Nodes {
		n, r := &l.source.Nodes[k], &l.ranges.nodes[k]
		*r = n.enclose(l.ranges)
		if n.Op == op.Min {
			r.Lo = math.Inf(-1)
		} else if n.Op.IsKink() || l.isNorm(n) {
			r.Hi = math.Inf(1)
		}
	}
}

func (l *lifter) findPressures() {
	m := l.source
	l.pressures, l.users = newTable[pressure](m), newTable[int32](m)
	push := func(f Form, p pressure) {
		for _, t := range f.Terms {
			*l.users.at(t.Of)++
			if t.Factor < 0 {
				*l.pressures.at(t.Of) |= p.neg()
			} else {
				*l.pressures.at(t.Of) |= p
			}
		}
	}
	push(m.Objective, down)
	for _, row := range m.Rows {
		var p pressure
		if row.Range.Hi < math.Inf(1) {
			p |= down
		}
		if row.Range.Lo > math.Inf(-1) {
			p |= up
		}
		push(row.Form, p)
	}
	for k := len(m.Nodes) - 1; k >= 0; k-- {
		n := &m.Nodes[k]
		if n.isStep() && l.ranges.nodes[k].IsPoint() || n.Op == op.Hold {
			continue
		}
		for a, p := range l.argumentPressures(k) {
			push(n.Args[a], p)
		}
	}
}

// argumentPressures returns how node k passes its own on.
func (l *lifter) argumentPressures(k int) (all [2]pressure) {
	n, own := &l.source.Nodes[k], l.pressures.nodes[k]
	if own == 0 || !n.Args[0].hasNodes() && !n.Args[1].hasNodes() {
		return [2]pressure{down | up, down | up}
	}
	x, y := n.arguments(l.ranges)
	for a, trend := range l.trends.of(n.Op, x, y) {
		switch {
		case trend&rising != 0:
			all[a] = own
		case trend&falling != 0:
			all[a] = own.neg()
		default:
			all[a] = down | up
		}
	}
	// The edge of the domain pushes too.
	whole := n.Args[0].enclose(l.ranges)
	if whole.Lo < x.Lo {
		all[0] |= up
	}
	if whole.Hi > x.Hi {
		all[0] |= down
	}
	return all
}

// wide is the number of variables from which a form's square in the Hessian is worth avoiding.
const wide = 64

func widthOf(f Form, widths table[int32], variables int) int {
	width := 0
	for _, t := range f.Terms {
		if t.Of.IsNode() {
			width += int(widths.nodes[^t.Of])
		} else {
			width++
		}
	}
	return min(width, variables)
}

func (l *lifter) countWideForms() {
	m := l.source
	widths := newTable[int32](m)
	for k, n := range m.Nodes {
		width := min(widthOf(n.Args[0], widths, len(m.Bounds))+widthOf(n.Args[1], widths, len(m.Bounds)), len(m.Bounds))
		if n.Op == nil && isShared(width, int(l.users.nodes[k])) || n.isStep() {
			width = 1
		}
		widths.nodes[k] = int32(width)
		if width > wide && n.Op != nil && !n.Op.IsKink() {
			l.wideForms++
		}
	}
}

// isShared reports whether copies of a form for all its users would far outweigh one variable and one row.
func isShared(width, users int) bool { return width*users > 16*(width+users) }

// rewrite returns a form of the source in the lifted model's terms.
func (l *lifter) rewrite(f Form) Form {
	if !f.hasNodes() {
		return f
	}
	for _, t := range f.Terms {
		if t.Of.IsNode() {
			l.lifted(t.Of)
		}
	}
	height, constant := len(l.stack), f.Constant
	for _, t := range f.Terms {
		if !t.Of.IsNode() {
			l.push(t.Of, t.Factor)
			continue
		}
		constant += t.Factor * l.substitute[^t.Of].Constant
		for _, inner := range l.substitute[^t.Of].Terms {
			l.push(inner.Of, t.Factor*inner.Factor)
		}
	}
	return l.pop(height, constant)
}

// lifted sees that a node of the source has its substitute.
func (l *lifter) lifted(r Ref) {
	if l.substitute[^r].Terms == nil {
		l.substitute[^r] = l.lift(int(^r))
		l.substitute[^r].Terms = slices.Grow(l.substitute[^r].Terms, 1)
	}
}

func (l *lifter) lift(k int) Form {
	n, p := &l.source.Nodes[k], l.pressures.nodes[k]
	switch {
	case n.Op == nil:
		return l.share(n.Args[0], int(l.users.nodes[k]), p)
	case n.isStep() && n.Op != op.Hold && l.needed[k] && !l.ranges.nodes[k].IsPoint():
		return l.step(k)
	case p == 0 || !l.needed[k] || n.isStep():
		return l.emit(n.Op, l.rewrite(n.Args[0]), l.rewrite(n.Args[1]))
	case n.Op == op.Max && p == down:
		return l.epigraph(k, 1)
	case n.Op == op.Min && p == up:
		return l.epigraph(k, -1)
	case n.Op == op.Abs:
		return l.split(n.Args[0], p != down)
	case n.Op.IsKink(): // max(a, b) is (a + b + |a - b|)/2
		half := l.combine(0.5, n.Args[0], -0.5, n.Args[1])
		sign := map[*op.Op]float64{op.Max: 1, op.Min: -1}[n.Op]
		return l.combine(1, l.rewrite(l.combine(0.5, n.Args[0], 0.5, n.Args[1])), sign, l.split(half, true))
	case l.isNorm(n) && p == down && !(l.ranges.nodes[k].Lo > 0):
		return l.cone(k)
	case !l.isNorm(n) && p != up && n.exponent() > 0 && n.exponent() < 1 && !(l.ranges.nodes[k].Lo > 0):
		return l.root(k)
	}
	pressures := l.argumentPressures(k)
	domain := n.Op.DomainAt(n.Args[1].enclose(l.ranges))
	if l.isNorm(n) {
		domain = interval.All
	}
	return l.emit(n.Op, l.argument(n.Args[0], domain, pressures[0]), l.argument(n.Args[1], interval.All, pressures[1]))
}

func (l *lifter) emit(o *op.Op, x, y Form) Form {
	m := l.Lifted.Model
	m.Nodes = append(m.Nodes, Node{o, [2]Form{x, y}})
	width := l.width(x) + l.width(y)
	if m.Nodes[len(m.Nodes)-1].isStep() {
		width = 0
	}
	l.widths.nodes = append(l.widths.nodes, int32(min(width, len(m.Bounds))))
	return single(^Ref(len(m.Nodes) - 1))
}

func (l *lifter) width(lifted Form) int { return widthOf(lifted, l.widths, len(l.Lifted.Bounds)) }

// addVariable adds one that is a form of the source, clipped to its bounds.
func (l *lifter) addVariable(definition Form, bounds interval.Interval) (variable int, form Form) {
	variable = len(l.Lifted.Bounds)
	l.Lifted.Bounds, l.definitions = append(l.Lifted.Bounds, bounds), append(l.definitions, definition)
	return variable, single(Ref(variable))
}

func (l *lifter) addRow(lifted Form, within interval.Interval, origin int) (row int) {
	l.Lifted.Rows = append(l.Lifted.Rows, Row{lifted, within, origin})
	return len(l.Lifted.Rows) - 1
}

var nonnegative, nonpositive, zero = interval.Of(0, math.Inf(1)), interval.Of(math.Inf(-1), 0), interval.Point(0)

// name returns a new variable that equals a form of the source. If the form is curved and pushed one way only, an inequality will do, and keeps a convex problem so.
func (l *lifter) name(f, lifted Form, bounds interval.Interval, p pressure) (variable int, form Form) {
	variable, form = l.addVariable(f, bounds)
	within := zero
	if lifted.hasNodes() && p == down {
		within = nonnegative
	} else if lifted.hasNodes() && p == up {
		within = nonpositive
	}
	l.addRow(l.combine(1, form, -1, lifted), within, -1)
	return variable, form
}

// share returns the substitute for a form that has several users.
func (l *lifter) share(f Form, users int, p pressure) Form {
	lifted := l.rewrite(f)
	if isShared(l.width(lifted), users) && !l.isBranched(f) {
		_, lifted = l.name(f, lifted, interval.All, p)
	}
	return lifted
}

func (l *lifter) isBranched(f Form) bool {
	return slices.ContainsFunc(f.Terms, func(t Term) bool { return t.Of.IsNode() && !l.needed[^t.Of] })
}

// argument returns the lifted argument of a smooth node. It becomes a variable if it could leave the node's
// domain, which is then that variable's bounds; or if it is wider than the few wide forms would fill anyway.
func (l *lifter) argument(f Form, domain interval.Interval, p pressure) Form {
	lifted, within := l.rewrite(f), f.enclose(l.ranges)
	leaves := !f.isConstant() && (within.Lo < domain.Lo || within.Hi > domain.Hi)
	variable := -1
	switch width := l.width(lifted); {
	case leaves && len(lifted.Terms) == 1 && !lifted.hasNodes() && lifted.Constant == 0:
		variable = int(lifted.Terms[0].Of)
		limits := domain.Div(interval.Point(lifted.Terms[0].Factor))
		if bounds := l.Lifted.Bounds[variable].Clip(limits.Lo, limits.Hi); !bounds.IsEmpty() {
			l.Lifted.Bounds[variable] = bounds
		}
	case leaves || width > max(wide, 2*l.wideForms):
		variable, lifted = l.name(f, lifted, domain, p)
	}
	if leaves {
		l.Corners = append(l.Corners, Corner{Variables: []int{variable}, Need: 1, Edge: true})
	}
	return lifted
}

// split returns |f| as the sum of its positive and negative parts. Pushed down, one of them comes to be 0 by itself; otherwise a switch must see to that.
func (l *lifter) split(f Form, switched bool) Form {
	lifted, within := l.rewrite(f), f.enclose(l.ranges)
	if within.Lo >= 0 || within.Hi <= 0 {
		return l.combine(math.Copysign(1, within.Lo+within.Hi), lifted, 0, Form{})
	}
	i, positive := l.addVariable(f, nonnegative)
	k, negative := l.addVariable(l.combine(-1, f, 0, Form{}), nonnegative)
	l.addRow(l.combine(1, lifted, -1, l.combine(1, positive, -1, negative)), zero, -1)
	l.Corners = append(l.Corners, Corner{Variables: []int{i, k}, Need: 2})
	if switched {
		l.Switches = append(l.Switches, Switch{i, k})
	}
	return l.combine(1, positive, 1, negative)
}

// epigraph returns a variable that is at least each piece of node k, a maximum; with sign -1, at most each piece of a minimum.
func (l *lifter) epigraph(k int, sign float64) Form {
	variable, bound := l.addVariable(single(^Ref(k)), interval.All)
	corner, within, limit := Corner{Need: 2}, nonnegative, math.Inf(-1)
	if sign < 0 {
		within = nonpositive
	}
	for pieces := slices.Clone(l.source.Nodes[k].Args[:]); len(pieces) > 0; {
		piece := pieces[len(pieces)-1]
		pieces = pieces[:len(pieces)-1]
		var inner *Node
		if r, ok := piece.ref(); ok && r.IsNode() && *l.users.at(r) == 1 {
			inner = l.source.node(r)
		}
		switch {
		case inner != nil && inner.Op == l.source.Nodes[k].Op:
			pieces = append(pieces, inner.Args[:]...)
		case inner != nil && inner.Op == op.Abs && sign > 0:
			pieces = append(pieces, inner.Args[0], l.combine(-1, inner.Args[0], 0, Form{}))
		case piece.isConstant():
			limit, corner.Variables = max(limit, sign*piece.Constant), []int{variable}
		default:
			corner.Rows = append(corner.Rows, l.addRow(l.combine(1, bound, -1, l.rewrite(piece)), within, -1))
		}
	}
	l.Lifted.Bounds[variable], l.Corners = interval.Of(limit, math.Inf(1)), append(l.Corners, corner)
	if sign < 0 {
		l.Lifted.Bounds[variable] = l.Lifted.Bounds[variable].Neg()
	}
	return bound
}

// cone returns a variable t that is at least node k, the root of squares q. The row q/t <= t is convex, and smooth while t > 0.
func (l *lifter) cone(k int) Form {
	variable, t := l.addVariable(single(^Ref(k)), nonnegative)
	l.Corners = append(l.Corners, Corner{Variables: []int{variable}, Need: 1})
	l.addRow(l.combine(1, l.emit(op.Div, l.squares(&l.source.Nodes[k]), t), -1, t), nonpositive, -1)
	return t
}

func (l *lifter) squares(norm *Node) Form {
	if norm.Op != op.Hypot {
		return l.rewrite(norm.Args[0])
	}
	square := func(f Form) Form { return l.emit(op.Pow, l.argument(f, interval.All, down|up), Form{Constant: 2}) }
	return l.combine(1, square(norm.Args[0]), 1, square(norm.Args[1]))
}

// root returns a variable that is node k, a root, by way of its power. The slope is then finite at the edge of the domain.
func (l *lifter) root(k int) Form {
	n := &l.source.Nodes[k]
	variable, root := l.addVariable(single(^Ref(k)), nonnegative)
	l.Corners = append(l.Corners, Corner{Variables: []int{variable}, Need: 1, Edge: n.Args[0].enclose(l.ranges).Lo < 0})
	l.addRow(l.combine(1, l.emit(op.Pow, root, Form{Constant: 1 / n.exponent()}), -1, l.rewrite(n.Args[0])), zero, -1)
	return root
}
