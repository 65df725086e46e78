package exact

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/parse"
)

// This file restates a minimum as a root.

// A Minimum is a local one of a formula, or a maximum, within its constraints and some bounds.
type Minimum struct {
	Formula      *compiled.Function
	Maximize     bool
	Lower, Upper []float64               // either may be nil
	Bounds       map[float64]*parse.Node // what some of those stand for; the others are decimals
	At           []float64
	IsFlat       bool
}

// MostOperations is the size of the largest formula whose digits are worked out.
const MostOperations = 500_000

// A Description has a text, or "", for the value, then each variable, then the multiplier of each row.
type Description struct {
	Forms, Digits []string
	Cost          int       // about the operations in each step that it took
	Multipliers   []float64 // where rows depend on each other, these are one choice of many
}

// Describe returns closed forms, and that many digits, for a formula of up to some operations. It reports whether it could refine the point.
func (m Minimum) Describe(ctx context.Context, digits, operations int) (d Description, ok bool) {
	const mostRetries = 2
	a := m.activeSet(operations)
	for retries := 0; a != nil && retries <= mostRetries; retries++ {
		root, wanted := a.root(operations)
		if root == nil || !root.Refine(ctx) || !a.isNear(root) {
			return Description{}, false
		}
		const words = 400 // the square of those in a precision that is cheap
		d = Description{Forms: root.Forms(ctx, wanted, words*operations), Cost: root.Cost()}
		if m.IsFlat { // the point is one of many
			clear(d.Forms[1 : 1+len(m.At)])
		}
		if digits > 0 {
			d.Digits = root.Digits(ctx, wanted[:1+len(m.At)], digits)
		}
		for _, n := range wanted[1+len(m.At):] {
			d.Multipliers = append(d.Multipliers, root.Float(n))
		}
		if k := a.pushing(root); k >= 0 {
			a.conditions[k].isActive = false
		} else {
			return d, a.holds(root)
		}
	}
	return Description{}, false
}

// A condition is a node that must be zero, or at least zero.
type condition struct {
	node       *graph.Node
	isEquation bool
	isActive   bool
	unknown    int // its multiplier, or 0 if it has none
}

// An activeSet is a problem that is smooth near a point. A kink there is lifted: it becomes an unknown, with a condition for each piece.
type activeSet struct {
	*graph.Graph
	Minimum
	objective  *graph.Node
	conditions []condition // the formula's rows first
	signs      []float64   // that made each of those rows at least zero
	z          []float64   // the variables, then the lifted kinks
}

// nearness is how far, relatively, a polished point may be from what is active at it.
const nearness = 1e-9

func (m Minimum) activeSet(operations int) *activeSet {
	type bound struct {
		variable    int
		value, sign float64
	}
	var bounds []bound
	var typed []*parse.Node
	for k, ends := range [][]float64{m.Lower, m.Upper} {
		for i, end := range ends {
			if lanes.Finite(end) {
				if bounds = append(bounds, bound{i, end, float64(1 - 2*k)}); m.Bounds[end] != nil && !slices.Contains(typed, m.Bounds[end]) {
					typed = append(typed, m.Bounds[end])
				}
			}
		}
	}
	p, err := m.Formula.Exact(operations, typed...)
	if err != nil || p.HasLoops() {
		return nil
	}
	a, rows := &activeSet{Graph: p.Graph, Minimum: m, z: slices.Clone(m.At)}, m.Formula.Rows()
	roots := []*graph.Node{p.Rows[0].Node}
	for k := range rows.Len() {
		lower, upper := rows.Range(k)
		a.signs = append(a.signs, math.Copysign(1, lower))
		roots, a.conditions = append(roots, a.times(a.signs[k], p.Rows[1+k].Node)), append(a.conditions, condition{isEquation: lower == upper})
	}
	for _, b := range bounds {
		end := p.Decimal(b.value)
		if k := slices.Index(typed, m.Bounds[b.value]); k >= 0 {
			end = p.Rows[1+rows.Len()+k].Node
		}
		roots, a.conditions = append(roots, a.times(b.sign, p.Apply(op.Sub, p.Unknown(b.variable), end))), append(a.conditions, condition{})
	}
	near, at, box := p.NewEncloser(), p.NewWalker(), make([]interval.Interval, len(m.At))
	for i, x := range m.At {
		radius := nearness * max(math.Abs(x), 1e-3*floats.Norm(m.At, math.Inf(1)))
		box[i] = interval.Of(x-radius, x+radius)
	}
	near.Move(box)
	at.Point = m.At
	smooth := p.Rebuild(roots, func(old *graph.Node, args []*graph.Node) *graph.Node { return a.lift(old, args, near, at) })
	a.objective = smooth[0]
	for k, root := range roots[1:] {
		a.conditions[k].node, a.conditions[k].isActive = smooth[1+k], a.conditions[k].isEquation || near.Of(root).Contains(0)
	}
	return a
}

func (a *activeSet) times(sign float64, n *graph.Node) *graph.Node {
	return a.Apply(op.Mul, a.Const(sign), n)
}

// lift returns what stands for a node that is not smooth near the point, given its new arguments; and otherwise nil.
func (a *activeSet) lift(n *graph.Node, args []*graph.Node, near *graph.Encloser, at *graph.Walker) *graph.Node {
	if n.Kind != graph.Apply || !n.Active {
		return nil
	}
	keep := func(n *graph.Node, isEquation bool) {
		a.conditions = append(a.conditions, condition{node: n, isEquation: isEquation, isActive: true})
	}
	x, y, value := near.Of(n.Args[0]), near.Of(n.Args[len(args)-1]), at.Value(n)
	switch {
	case n.Op == op.Abs && x.Contains(0), (n.Op == op.Max || n.Op == op.Min) && x.Meets(y):
		lifted, side := a.Unknown(len(a.z)), 1.0
		if a.z = append(a.z, value); n.Op == op.Abs {
			args = append(args, a.Apply(op.Neg, args[0]))
		} else if n.Op == op.Min {
			side = -1
		}
		for _, piece := range args {
			keep(a.times(side, a.Apply(op.Sub, lifted, piece)), false)
		}
		return lifted
	case isRadical(n, y) && x.Contains(0):
		keep(args[0], n.Op != op.Pow || y.Lo < 1) // an infinite slope outweighs any other
		return a.Const(0)
	case n.Op == op.Hypot && x.Contains(0) && y.Contains(0), n.Op == op.Sign && x.Contains(0) && value == 0:
		for _, arg := range args {
			keep(arg, true)
		}
		return a.Const(0)
	case (n.Op == op.Less || n.Op == op.LessEqual || n.Op == op.Equal && value == 1) && x.Meets(y):
		keep(a.times(2*value-1, a.Apply(op.Sub, args[1], args[0])), n.Op == op.Equal)
		return a.Const(value)
	case (n.Op == op.Floor || n.Op == op.Ceil) && x.Contains(math.Round(x.Lo)):
		step := math.Round(x.Lo)
		above := n.Op.Value(step+0.5, 0) == value
		keep(a.times(map[bool]float64{true: 1, false: -1}[above], a.Apply(op.Sub, args[0], a.Const(step))), false)
		return a.Const(value)
	}
	return nil
}

// root states the Lagrange conditions on the active conditions that are independent, and returns the nodes to describe.
func (a *activeSet) root(operations int) (root *Root, wanted []*graph.Node) {
	n := len(a.z)
	gradient := func(node *graph.Node) []float64 {
		partials, slopes := a.Derivatives(node, n), make([]float64, n)
		at := a.NewWalker()
		at.Point = a.z
		for i, partial := range partials {
			slopes[i] = at.Value(partial)
		}
		return slopes
	}
	var rows []*graph.Node
	var normals, orthogonal [][]float64
	for _, equations := range []bool{true, false} {
		for k := range a.conditions {
			c := &a.conditions[k]
			if c.isEquation != equations {
				continue
			} else if c.unknown = 0; !c.isActive || len(rows) == n {
				continue
			}
			normal := gradient(c.node)
			rest := slices.Clone(normal)
			for _, earlier := range orthogonal {
				floats.AddScaled(rest, -floats.Dot(rest, earlier), earlier)
			}
			if length := floats.Norm(rest, 2); length > negligible*floats.Norm(normal, 2) {
				floats.Scale(1/length, rest)
				c.unknown, rows, normals, orthogonal = n+len(rows), append(rows, c.node), append(normals, normal), append(orthogonal, rest)
			}
		}
	}
	var multipliers mat.VecDense
	if rows != nil && multipliers.SolveVec(mat.NewDense(len(rows), n, slices.Concat(normals...)).T(), mat.NewVecDense(n, gradient(a.objective))) != nil {
		return nil, nil
	}
	z, s := slices.Concat(a.z, multipliers.RawVector().Data), Lagrange(a.Graph, n, a.objective, rows)
	if s.Cost() > operations {
		return nil, nil
	}
	wanted = []*graph.Node{a.objective}
	for i := range a.At {
		wanted = append(wanted, a.Unknown(i))
	}
	for k, sign := range a.signs {
		if wanted = append(wanted, a.Const(0)); a.conditions[k].unknown > 0 {
			wanted[len(wanted)-1] = a.times(sign, a.Unknown(a.conditions[k].unknown))
		}
	}
	if root = s.Near(z); root != nil && a.IsFlat {
		root.PinFree(z)
	}
	return root, wanted
}

// isNear reports whether a root is the point that it was refined from. A minimum as flat as x^8 may have only two digits.
func (a *activeSet) isNear(root *Root) bool {
	const farthest = 1e-2
	return floats.Distance(root.Point()[:len(a.At)], a.At, math.Inf(1)) <= farthest*max(floats.Norm(a.At, math.Inf(1)), 1)
}

// pushing returns an inequality whose multiplier has the wrong sign by too little for a float64 to have shown it, or -1.
// The minimum is then just off that edge. A sign that is plainly wrong only shows that other rows would have served better.
func (a *activeSet) pushing(root *Root) int {
	const unseen = 1e-7
	steepest := max(floats.Norm(root.Point()[len(a.z):], math.Inf(1)), 1)
	return slices.IndexFunc(a.conditions, func(c condition) bool {
		if c.isEquation || c.unknown == 0 {
			return false
		}
		multiplier := root.Clear(root.z[c.unknown])
		return multiplier.Sign() != 0 && multiplier.Sign() > 0 == a.Maximize && math.Abs(root.Point()[c.unknown]) < unseen*steepest
	})
}

func (a *activeSet) holds(root *Root) bool {
	return !slices.ContainsFunc(a.conditions, func(c condition) bool {
		value := root.Clear(root.Of(c.node))
		return value == nil || value.Sign() < 0 || c.isEquation && value.Sign() != 0
	})
}
