package structure

import (
	"cmp"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/sparse"
)

// This file finds curvature by the rules of composition (Grant, Boyd and Ye, 2006), with
// signs from intervals and quadratic forms by their inertia. What it calls convex has a convex domain too.

// A shape is what is known of a function's curvature.
type shape struct {
	bend      op.Bend
	logConvex bool    // it is positive, and its logarithm is convex
	degree    float64 // if above 0, the function is not negative and its root of this degree is convex, as for a power of a norm
}

var (
	variableShape = shape{bend: op.Affine}
	positiveShape = shape{op.Affine, true, math.Inf(1)} // of a positive constant
)

// A shaper finds the shapes of a model's nodes and forms over a box.
type shaper struct {
	*Model
	ranges
	shapes []shape
	trends trendFinder
}

func (m *Model) shapesIn(box []interval.Interval) *shaper {
	s := &shaper{m, m.rangesIn(box), make([]shape, len(m.Nodes)), trendFinder{}}
	for k := range m.Nodes {
		s.shapes[k] = s.ofNode(&m.Nodes[k])
	}
	return s
}

// IsConvex reports whether the model's form shows it to be a convex problem, given a box that holds every feasible point.
func (m *Model) IsConvex(box []interval.Interval) bool {
	s := m.shapesIn(box)
	if !s.bends(m.Objective, op.Convex) {
		return false
	}
	for _, row := range m.Rows {
		if row.Range.Hi < math.Inf(1) && !s.bends(row.Form, op.Convex) || row.Range.Lo > math.Inf(-1) && !s.bends(row.Form, op.Concave) {
			return false
		}
	}
	return true
}

func (s *shaper) bends(f Form, bend op.Bend) bool { return s.ofForm(f).bend&bend != 0 }

func (s *shaper) ofRef(r Ref) shape {
	if r.IsNode() {
		return s.shapes[^r]
	}
	return variableShape
}

func (s *shaper) ofForm(f Form) shape {
	sum, others, products := positiveShape, op.Affine, false
	if f.Constant < 0 {
		sum = variableShape
	}
	for _, t := range f.Terms {
		term := s.ofRef(t.Of)
		if t.Factor < 0 {
			term = shape{bend: term.bend.Neg()}
		} else if t.Factor == 0 && term.bend != 0 { // only its domain counts
			continue
		}
		sum = sum.plus(term)
		if _, _, ok := s.factors(t.Of); ok {
			products = true
		} else {
			others &= term.bend
		}
	}
	if products && sum.bend == 0 && others != 0 {
		sum.bend = s.ofQuadratic(f, others)
		if sum.bend == op.Convex && s.isHomogeneous(f) {
			sum.degree = 2
		}
	}
	return sum
}

// factors returns the two linear forms that a node is the product of, if it is.
func (s *shaper) factors(r Ref) (a, b Form, ok bool) {
	if !r.IsNode() {
		return a, b, false
	}
	n := s.node(r)
	a, b = n.Args[0], n.Args[1]
	if n.exponent() == 2 {
		return a, a, !a.hasNodes()
	}
	return a, b, n.Op == op.Mul && !a.hasNodes() && !b.hasNodes()
}

// isHomogeneous reports whether a form is a pure quadratic, plus a constant that is not negative.
func (s *shaper) isHomogeneous(f Form) bool {
	return f.Constant >= 0 && !slices.ContainsFunc(f.Terms, func(t Term) bool {
		a, b, ok := s.factors(t.Of)
		return !ok || a.Constant != 0 || b.Constant != 0
	})
}

// ofQuadratic returns which of some bends the products in a form have together.
func (s *shaper) ofQuadratic(f Form, possible op.Bend) op.Bend {
	const mostEntries = 1 << 22 // the test should not cost more than the search it may save
	type entry struct {
		column, row int32
		value       float64
	}
	var entries []entry
	places := map[Ref]int32{}
	place := func(variable Ref) int32 {
		if _, ok := places[variable]; !ok {
			places[variable] = int32(len(places))
			entries = append(entries, entry{places[variable], places[variable], 0})
		}
		return places[variable]
	}
	for _, t := range f.Terms {
		a, b, ok := s.factors(t.Of)
		if !ok {
			continue
		}
		if len(entries)+len(a.Terms)*len(b.Terms) > mostEntries {
			return 0
		}
		for _, x := range a.Terms {
			for _, y := range b.Terms {
				i, j, value := place(x.Of), place(y.Of), t.Factor*x.Factor*y.Factor
				if i != j {
					value /= 2
				}
				entries = append(entries, entry{min(i, j), max(i, j), value})
			}
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.column, b.column), cmp.Compare(a.row, b.row)) })
	pattern, values := sparse.Pattern{}, []float64(nil)
	for k, e := range entries {
		if k > 0 && entries[k-1].column == e.column && entries[k-1].row == e.row {
			values[len(values)-1] += e.value
			continue
		}
		if e.row == e.column {
			pattern.Start = append(pattern.Start, int32(len(values)))
		}
		pattern.Index, values = append(pattern.Index, e.row), append(values, e.value)
	}
	pattern.Start = append(pattern.Start, int32(len(values)))
	return definiteness(pattern, values) & possible
}

// definiteness returns the bend of the quadratic form of a symmetric matrix, which it overwrites.
func definiteness(p sparse.Pattern, values []float64) op.Bend {
	rounding := 0x1p-50 * float64(p.Lines()) // of the diagonal: what a singular matrix needs to factor as a definite one
	bend := op.Affine
	for j := range p.Lines() {
		if diagonal := p.Of(values, j)[0]; diagonal > 0 {
			bend &= op.Convex
		} else if diagonal < 0 {
			bend &= op.Concave
		}
	}
	if bend == 0 {
		return 0
	}
	sign, want := 1.0, 0
	if bend == op.Concave {
		sign, want = -1, p.Lines()
	}
	for j := range p.Lines() { // a zero on the diagonal passes only if its whole row is zero
		p.Of(values, j)[0] = p.Of(values, j)[0]*(1+rounding) + sign*interval.Tiny
	}
	analysis, err := sparse.Analyze(p)
	if err != nil {
		return 0
	}
	if negative, ok := analysis.NewLDL().Factor(values); !ok || negative != want {
		return 0
	}
	return bend
}

func (s *shaper) ofNode(n *Node) shape {
	args := [2]shape{s.ofForm(n.Args[0]), s.ofForm(n.Args[1])}
	switch n.Op {
	case nil:
		return args[0]
	case op.Hold: // it cancels, so the whole is the same as with a constant here
		return variableShape
	}
	x, y := n.arguments(s.ranges)
	// Cutting the argument off at the edge of the domain must leave a convex set.
	if whole := n.Args[0].enclose(s.ranges); x.IsEmpty() || whole.Lo < x.Lo && args[0].bend&op.Concave == 0 && args[0].degree == 0 || whole.Hi > x.Hi && args[0].bend&op.Convex == 0 {
		return shape{}
	}
	result := s.trends.composed(n.Op, n.exponent(), args, x, y)
	switch { // entropy, and products of roots as of Cobb and Douglas
	case n.Op != op.Mul || result.logConvex:
	case s.isLogOf(n.Args[0], n.Args[1]) || s.isLogOf(n.Args[1], n.Args[0]):
		result.bend = op.Convex
	case s.concavePower(n.Args[0])+s.concavePower(n.Args[1]) <= 1:
		result.bend = op.Concave
	}
	return result
}

// composed returns the shape of a primitive of arguments that have some shapes and ranges. If it is a constant power, that is p.
func (t trendFinder) composed(o *op.Op, p float64, args [2]shape, x, y interval.Interval) shape {
	result := shape{bend: o.BendOver(x, y)}
	for k := 0; k < o.Arity() && result.bend != 0; k++ {
		if args[k].bend == op.Affine {
			continue
		}
		switch trend := t.of(o, x, y)[k]; {
		case trend&rising != 0:
			result.bend &= args[k].bend
		case trend&falling != 0:
			result.bend &= args[k].bend.Neg()
		default:
			result.bend = 0
		}
	}
	switch { // what those rules miss: sums of exponentials, norms and perspectives
	case o == op.Exp:
		result.logConvex = result.bend == op.Convex
	case o == op.Log && args[0].logConvex:
		result.bend |= op.Convex
	case o == op.Mul && args[0].logConvex && args[1].logConvex, p > 0 && args[0].logConvex:
		result.bend, result.logConvex = op.Convex, true
	case p > 0 && p*args[0].degree >= 1:
		result.bend, result.degree = op.Convex, p*args[0].degree
	case p >= 1 && result.bend == op.Convex:
		result.degree = p
	case o == op.Abs && result.bend == op.Convex:
		result.degree = 1
	case o == op.Div && args[0].degree >= 2 && args[1].bend&op.Concave != 0 && y.Lo >= 0:
		result.bend = op.Convex
	}
	return result
}

// plus returns the shape of a sum.
func (s shape) plus(other shape) shape {
	return shape{s.bend & other.bend, s.logConvex && other.logConvex, min(s.degree, other.degree)}
}

// isLogOf reports whether one form is the logarithm of a positive multiple of another, which is linear.
func (s *shaper) isLogOf(log, of Form) bool {
	r, ok := log.ref()
	if !ok || !r.IsNode() || s.node(r).Op != op.Log || of.hasNodes() || of.isConstant() {
		return false
	}
	arg := s.node(r).Args[0]
	if len(arg.Terms) != 1 || len(of.Terms) != 1 || arg.Constant != 0 || of.Constant != 0 {
		return arg.equals(of)
	}
	return arg.Terms[0].Of == of.Terms[0].Of && arg.Terms[0].Factor*of.Terms[0].Factor > 0
}

// concavePower returns the total exponent of a positive multiple of a product of roots of concave forms, and for any other form +Inf.
func (s *shaper) concavePower(f Form) float64 {
	if len(f.Terms) != 1 || f.Constant != 0 || f.Terms[0].Factor <= 0 || !f.Terms[0].Of.IsNode() || s.ofRef(f.Terms[0].Of).bend != op.Concave {
		return math.Inf(1)
	}
	switch n := s.node(f.Terms[0].Of); {
	case n.Op == op.Mul:
		return s.concavePower(n.Args[0]) + s.concavePower(n.Args[1])
	case n.exponent() > 0 && n.exponent() < 1:
		return n.exponent()
	}
	return math.Inf(1)
}
