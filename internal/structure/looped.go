package structure

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/op"
)

// IsConvexInLoops reports whether a formula times a sign is convex everywhere, by the rules of composition. It does not write the
// formula out: a node stands for all its iterations. So it takes no time on large data, but misses what depends on single terms.
func IsConvexInLoops(p *graph.Problem, sign float64) bool {
	root := p.Rows[0].Node
	shapes, ranges, trends := make([]shape, p.Len()), make([]interval.Interval, p.Len()), trendFinder{}
	scaled := func(s shape, by interval.Interval) shape {
		switch {
		case by.Lo > 0:
			return s
		case by.Hi <= 0:
			return shape{bend: s.bend.Neg()}
		case by.Lo == 0 || s.bend == op.Affine:
			return shape{bend: s.bend}
		}
		return shape{}
	}
	for _, n := range graph.Reachable([]*graph.Node{root}, func(n *graph.Node) bool { return n.Kind == graph.Load || n.Op == op.Hold }) {
		s, r := shape{}, interval.All
		switch {
		case n.Kind == graph.Const:
			r = interval.Point(n.Value())
		case n.Kind == graph.Load && !n.Active && len(n.Array.Values) > 0:
			r = interval.Of(slices.Min(n.Array.Values), slices.Max(n.Array.Values))
		case n.Kind == graph.Load || n.Op == op.Hold:
			s = variableShape
		case n.Kind == graph.Sum:
			s, r = shapes[n.Args[0].ID], ranges[n.Args[0].ID].Mul(interval.Of(0, math.Inf(1)))
		case n.Kind == graph.Apply:
			first, last := n.Args[0], n.Args[n.Op.Arity()-1]
			a, b, x, y := shapes[first.ID], shapes[last.ID], ranges[first.ID], ranges[last.ID]
			domain, power := n.Op.DomainAt(y), math.NaN()
			if r = n.Op.Enclose(x, y); n.Op == op.Sqrt {
				power = 0.5
			} else if n.Op == op.Pow && !last.Active && y.IsPoint() {
				power = y.Lo
			}
			switch {
			case n.Op == op.Add:
				s = a.plus(b)
			case n.Op == op.Sub:
				s.bend = a.bend & b.bend.Neg()
			case n.Op == op.Neg:
				s.bend = a.bend.Neg()
			case n.Op == op.Mul && !first.Active:
				s = scaled(b, x)
			case (n.Op == op.Mul || n.Op == op.Div) && !last.Active:
				s = scaled(a, y)
			case n.Op == op.Mul && first == last:
				s, r = trends.composed(op.Pow, 2, [2]shape{a, positiveShape}, x, interval.Point(2)), x.Square()
			case domain.Lo <= x.Lo && x.Hi <= domain.Hi:
				s = trends.composed(n.Op, power, [2]shape{a, b}, x, y)
			}
		}
		if !n.Active && r.Lo > 0 {
			s = positiveShape
		} else if !n.Active {
			s = variableShape
		}
		shapes[n.ID], ranges[n.ID] = s, r
	}
	return scaled(shapes[root.ID], interval.Point(sign)).bend&op.Convex != 0
}
