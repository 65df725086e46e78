package symbolic

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/parse"
)

// A Gradient gives the partial derivatives of a problem's first row as formulas. It is not safe for concurrent use.
type Gradient struct {
	ForCode bool // write sums over the data with an index, and count from 1 in a family that has members below that

	*algebra
	problem *graph.Problem
	single  map[int][]graph.Term          // by slot, the terms that are in no loop
	looped  map[*graph.Array][]graph.Term // the others
	taken   map[string]bool               // names that a let or an index may not have
	uses    map[*graph.Node]int
	exprs   map[*graph.Node]*expr
	indices map[*graph.Loop]*expr
	tables  map[*graph.Array]string
	tidied  map[*expr]*expr
}

// New differentiates a problem that was lowered in the modes Literal and Exact.
func New(p *graph.Problem) *Gradient {
	g := &Gradient{algebra: newAlgebra(), problem: p, single: map[int][]graph.Term{}, looped: map[*graph.Array][]graph.Term{},
		taken: map[string]bool{"e": true, "pi": true}, uses: map[*graph.Node]int{}, exprs: map[*graph.Node]*expr{},
		indices: map[*graph.Loop]*expr{}, tables: map[*graph.Array]string{}, tidied: map[*expr]*expr{}}
	for _, a := range p.Variables.Arrays {
		g.taken[a.Name] = true
	}
	for _, name := range p.Columns {
		g.taken[name] = true
	}
	roots := []*graph.Node{p.Rows[0].Node}
	terms, walker := p.Gradient(roots[0]), p.NewWalker()
	for _, term := range terms {
		if roots = append(roots, term.Slope); term.Variable.Loop != nil {
			g.looped[term.Variable.Array] = append(g.looped[term.Variable.Array], term)
		} else {
			slot := walker.Slot(term.Variable)
			g.single[slot] = append(g.single[slot], term)
		}
	}
	for _, n := range graph.Reachable(roots, nil) {
		for _, arg := range n.Operands() {
			g.uses[arg]++
		}
	}
	g.convert(roots[0]) // first, so that the user's order and signs are the ones kept
	return g
}

// Value returns the formula itself, multiplied out if that is shorter.
func (g *Gradient) Value() *parse.Node {
	e := g.convert(g.problem.Rows[0].Node)
	return g.write(g.tidy(shortest(e, g.expand(e)), g.tidied), nil)
}

// IsFamily reports whether a loop reads the array, so that one formula serves all its members.
func (g *Gradient) IsFamily(a *graph.Array) bool { return g.looped[a] != nil }

// Member returns the derivative by the variable at a slot.
func (g *Gradient) Member(slot int) *parse.Node {
	a := g.problem.Variables.Holder(slot)
	var at []*expr
	for _, i := range a.Indices(slot) {
		at = append(at, g.integer(int64(i)))
	}
	return g.partial(slices.Concat(g.single[slot], g.looped[a]), at)
}

// Family returns the derivative by any member of an array, and the names that it gives the indices.
func (g *Gradient) Family(a *graph.Array) (formula *parse.Node, indices []string) {
	var at []*expr
	terms := slices.Clone(g.looped[a])
	for d := range a.Dimensions() {
		first, last := a.Range(d)
		indices = append(indices, g.unused(func(name string) bool { return slices.Contains(indices, name) }, "k", "l", "m", "n"))
		at = append(at, g.newIndex(indices[d], interval.Of(float64(first), float64(last))))
	}
	for slot, single := range g.single {
		if slot >= a.Base && slot < a.Base+a.Len {
			terms = append(terms, single...)
		}
	}
	slices.SortStableFunc(terms, func(s, t graph.Term) int { return int(s.Variable.ID - t.Variable.ID) })
	return g.partial(terms, at), indices
}

// unused returns the first of the names that is free, or else the last with a number.
func (g *Gradient) unused(busy func(string) bool, names ...string) string {
	for k := 0; ; k++ {
		name := names[min(k, len(names)-1)]
		if k >= len(names) {
			name += strconv.Itoa(k - len(names) + 1)
		}
		if name != "" && !g.taken[name] && !busy(name) {
			return name
		}
	}
}

func (g *Gradient) partial(terms []graph.Term, at []*expr) *parse.Node {
	parts := make([]*expr, len(terms))
	for k, term := range terms {
		parts[k] = g.contribution(term, at)
	}
	return g.write(g.polish(g.add(parts...)), at)
}

// A level is a loop around a term.
type level struct{ index, first, last *expr }

// contribution returns what a term adds to the derivative by the member at. A
// loop whose index follows from the member's disappears, and leaves its range as a condition.
func (g *Gradient) contribution(term graph.Term, at []*expr) *expr {
	var levels []level // innermost first
	for loop := term.Variable.Loop; loop != nil; loop = loop.Parent {
		levels = append(levels, level{g.index(loop), g.convert(loop.First), g.convert(loop.Last)})
	}
	body, reads := g.convert(term.Slope), slices.Clone(g.convert(term.Variable).args)
	var conditions []*expr
	for d := range reads {
		k := slices.IndexFunc(levels, func(l level) bool { return reads[d].reads(l.index) })
		var c ratio
		var rest *expr
		if k >= 0 {
			c, rest = g.linear(reads[d], levels[k].index)
		}
		if c.Rat == nil || !c.IsInt() {
			conditions = append(conditions, g.relate("==", at[d], reads[d]))
			continue
		}
		solved, multiple := levels[k], g.sub(at[d], rest)
		value := g.mul(multiple, g.number(c.inverse()))
		if !c.isUnit() {
			conditions = append(conditions, g.relate("==", g.call("mod", multiple, g.number(c.times(whole(int64(c.Sign()))))), g.zero))
		}
		conditions = append(conditions, g.relate("<=", solved.first, value), g.relate("<=", value, solved.last))
		if slices.Contains(conditions, g.zero) {
			return g.zero
		}
		levels = slices.Delete(levels, k, k+1)
		for k, l := range levels {
			levels[k].first, levels[k].last = g.substitute(l.first, solved.index, value), g.substitute(l.last, solved.index, value)
		}
		for _, list := range [][]*expr{reads, conditions} {
			for k, e := range list {
				list[k] = g.substitute(e, solved.index, value)
			}
		}
		body = g.substitute(body, solved.index, value)
	}
	for _, l := range append(levels, level{}) {
		all := g.one
		conditions = slices.DeleteFunc(conditions, func(c *expr) bool {
			if l.index != nil && !c.reads(l.index) {
				return false
			}
			if !g.narrow(&l, c) {
				all = g.join("and", all, c)
			}
			return true
		})
		if body = g.branch(all, body, g.zero); l.index != nil {
			body = g.fold("sum", l.index, l.first, l.last, body)
		}
	}
	return body
}

// narrow moves a condition into the range of a loop, if it can.
func (g *Gradient) narrow(l *level, condition *expr) bool {
	if l.index == nil || condition.name != "<=" {
		return false
	}
	gap := g.sub(condition.args[0], condition.args[1])
	c, rest := g.linear(gap, l.index)
	switch {
	case c.Rat == nil || !c.isUnit() || math.IsInf(rest.bounds().Width(), 0) || !rest.terms()[len(rest.terms())-1].coefficient().IsInt():
		return false
	case c.is(1):
		l.last = g.call("min", l.last, g.add(g.neg(rest)))
	default:
		l.first = g.call("max", l.first, rest)
	}
	return true
}

func (g *Gradient) index(loop *graph.Loop) *expr {
	if g.indices[loop] == nil {
		g.indices[loop] = g.newIndex(loop.Name, interval.Of(g.convert(loop.First).bounds().Lo, g.convert(loop.Last).bounds().Hi))
	}
	return g.indices[loop]
}

func (a *algebra) entry(name string, array *graph.Array, indices []*expr) *expr {
	for k, i := range indices {
		indices[k] = a.expand(i)
	}
	return a.intern(expr{kind: entry, name: name, array: array, args: indices})
}

// convert brings a node to the normal form.
func (g *Gradient) convert(n *graph.Node) *expr {
	if g.exprs[n] == nil {
		g.exprs[n] = g.converted(n)
	}
	return g.exprs[n]
}

func (g *Gradient) converted(n *graph.Node) *expr {
	switch {
	case n.Spelling() == "pi":
		return g.mul(g.decimal(n.Value()/math.Pi), g.Pi())
	case n.Spelling() == "e":
		return g.mul(g.decimal(n.Value()/math.E), g.call("exp", g.one))
	case n.Kind == graph.Const:
		return g.decimal(n.Value())
	case n.Kind == graph.Index:
		return g.index(n.Loop)
	case n.Kind == graph.Select:
		return g.branch(g.condition(n.Args[0]), g.convert(n.Args[1]), g.convert(n.Args[2]))
	case n.Op == op.Equal: // outside a condition, as in the slope of a maximum
		return g.branch(g.condition(n), g.one, g.zero)
	case n.Op == op.Add || n.Op == op.Sub:
		return g.add(g.summands(n, false, nil)...)
	}
	var args []*expr
	for _, arg := range n.Operands() {
		args = append(args, g.convert(arg))
	}
	switch {
	case n.Kind == graph.Load:
		return g.entry(g.nameOf(n), n.Array, args)
	case n.Kind == graph.Sum:
		return g.fold("sum", g.index(n.Over), g.convert(n.Over.First), g.convert(n.Over.Last), args[0])
	case n.Kind == graph.Product:
		return g.fold("prod", g.index(n.Over), g.convert(n.Over.First), g.convert(n.Over.Last), args[0])
	case n.Kind == graph.Largest:
		return g.fold("max", g.index(n.Over), g.convert(n.Over.First), g.convert(n.Over.Last), args[0])
	case n.Kind == graph.Others:
		i, first, last := g.index(n.Loop), g.convert(n.Loop.First), g.convert(n.Loop.Last)
		j := g.newIndex("j", i.span)
		return g.fold("prod", j, first, last, g.branch(g.relate("==", j, i), g.one, g.substitute(args[0], i, j)))
	}
	switch n.Op {
	case op.Mul:
		return g.seal(g.mul(args...))
	case op.Chain:
		return g.seal(g.chain(args[0], args[1]))
	}
	return g.Apply(n.Op, args...)
}

// seal makes a long product a single factor, which the product rule's terms can then share.
func (g *Gradient) seal(e *expr) *expr {
	if e.kind == product && len(e.args) > 12 {
		return g.call(op.Hold.Name, e)
	}
	return e
}

// summands lists the terms of a chain of additions at once, since adding them one by one would be quadratic.
func (g *Gradient) summands(n *graph.Node, negated bool, list []*expr) []*expr {
	for k, arg := range n.Operands() {
		switch negated := negated != (k == 1 && n.Op == op.Sub); {
		case (arg.Op == op.Add || arg.Op == op.Sub) && g.uses[arg] == 1:
			list = g.summands(arg, negated, list)
		case negated:
			list = append(list, g.neg(g.convert(arg)))
		default:
			list = append(list, g.convert(arg))
		}
	}
	return list
}

// nameOf returns the name of what a Load reads. A table gets one of its own.
func (g *Gradient) nameOf(n *graph.Node) string {
	if n.Vector != graph.Data || g.problem.IsColumn(n.Array) {
		return n.Array.Name
	}
	if g.tables[n.Array] == "" {
		g.tables[n.Array] = g.unused(func(string) bool { return false }, strings.ReplaceAll(n.Array.Name, " ", ""), "table")
		g.taken[g.tables[n.Array]] = true
	}
	return g.tables[n.Array]
}

// condition converts a truth value. The graph spells not, and and or with arithmetic and branches.
func (g *Gradient) condition(n *graph.Node) *expr {
	switch {
	case n.Is(0) || n.Is(1):
		return g.convert(n)
	case n.Kind == graph.Const: // it has no value
		return g.relate("<", g.convert(n), g.zero)
	case n.Kind == graph.Select && n.Args[2].Is(0):
		return g.join("and", g.condition(n.Args[0]), g.condition(n.Args[1]))
	case n.Kind == graph.Select:
		return g.join("or", g.condition(n.Args[0]), g.condition(n.Args[2]))
	case n.Op == op.Sub:
		return g.not(g.condition(n.Args[1]))
	}
	return g.relate(n.Op.Name, g.convert(n.Args[0]), g.convert(n.Args[1]))
}
