package regress

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/qr"
)

// This file restates a curve for other origins of its columns.

// OwnShift returns what the model itself adds to a column, as it does in t - 2000.
func (g *Graph) OwnShift(column string) float64 {
	for _, n := range graph.Reachable([]*graph.Node{g.Root(ModelRoot)}, nil) {
		for k, arg := range n.Operands() {
			if (n.Op == op.Add || n.Op == op.Sub) && arg.Kind == graph.Load && arg.Array.Name == column && n.Args[1-k].Kind == graph.Const {
				return n.Args[1-k].Value() * map[*op.Op]float64{op.Add: 1, op.Sub: -1}[n.Op]
			}
		}
	}
	return 0
}

// Transfer returns the parameters that give the model on some rows the values that it has on others, changing only some,
// or with nil any. It works from the inside out: each function should keep its argument, or at least the way in which that varies.
// It also returns the root mean square of what is left between the two, and of how much the first varies.
func Transfer(from, to *Graph, x []float64, moving []int) (y []float64, gap, spread float64) {
	y, free, root := slices.Clone(x), make([]bool, len(x)), from.Root(ModelRoot)
	for i := range free {
		free[i] = moving == nil || slices.Contains(moving, i)
	}
	for _, n := range graph.Reachable([]*graph.Node{root}, nil) {
		for k, arg := range n.Operands() {
			isProduct := n.Op == op.Mul || n.Op == op.Div && k == 0
			isLinear := isProduct || n.Kind != graph.Apply || n.Op == op.Add || n.Op == op.Sub || n.Op == op.Neg
			if !arg.Active || isLinear && !(isProduct && n.Args[1-k].Loop != nil && (arg.Op == op.Add || arg.Op == op.Sub)) {
				continue
			}
			var own []int
			if arg.Loop != nil {
				own = to.match(arg, from.Values(arg, x), y, free, !isLinear)
			} else if n.Loop != nil {
				own = to.reads(arg)
			}
			for _, i := range own {
				free[i] = free[i] && isLinear
			}
		}
	}
	target := from.Values(root, x)
	to.match(root, target, y, free, false)
	rows := math.Sqrt(float64(len(target)))
	gap = floats.Distance(target, to.Values(root, y), 2) / rows
	floats.AddConst(-target[0], target)
	return y, gap, floats.Norm(target, 2) / rows
}

// reads returns the parameters that a node depends on.
func (g *Graph) reads(n *graph.Node) (parameters []int) {
	for i, slope := range g.Jacobian(n) {
		if !slope.Is(0) {
			parameters = append(parameters, i)
		}
	}
	return parameters
}

// match moves the free parameters of a node by Gauss–Newton steps, towards its having some values; if loosely, then up to a constant that they cannot make up.
// It returns those parameters.
func (g *Graph) match(n *graph.Node, target, x []float64, free []bool, loosely bool) (own []int) {
	const steps, null, met = 4, 1e-14, 1e-7
	own = slices.DeleteFunc(g.reads(n), func(i int) bool { return !free[i] })
	nodes, before := append(Picked(g.Jacobian(n), own), n), slices.Clone(x)
	for step := 0; step < steps && own != nil; step++ {
		columns := g.Table(nodes, x)
		rest := columns[len(own)]
		if floats.Sub(rest, target); step == steps-1 && loosely && !(floats.Norm(rest, math.Inf(1)) <= met*floats.Norm(target, math.Inf(1))) {
			copy(x, before)
			break
		}
		scales := make([]float64, len(columns))
		for k, column := range columns {
			if scales[k] = floats.Norm(column, math.Inf(1)); !lanes.Finite(scales[k]) {
				return own
			} else if scales[k] > 0 {
				floats.Scale(1/scales[k], column)
			}
		}
		factor, last := make([]float64, len(columns)*len(columns)), slices.Clone(x)
		qr.Absorb(factor, columns)
		axes := qr.Axes(factor, slices.Repeat([]float64{1}, len(own)), nil)
		for _, axis := range axes {
			for k, share := range axis.Shares {
				if axis.Singular > null*axes[0].Singular && scales[k] > 0 {
					x[own[k]] -= share * axis.Residual / axis.Singular * scales[len(own)] / scales[k]
				}
			}
		}
		for _, i := range own { // what is left of it is rounding, and the next step finds a tiny factor from 0
			if math.Abs(x[i]) < met*math.Abs(last[i]) {
				x[i] = 0
			}
		}
	}
	return own
}
