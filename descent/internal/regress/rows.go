// Package regress turns a model and its rows into a [problem.Regression]. It finds what the form of a model shows:
// the parameters that are linear, starts that suit the data, its waves, and its symmetries.
package regress

import (
	"errors"
	"slices"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/qr"
	"github.com/nadir/nadir/internal/tape"
	"github.com/nadir/nadir/parse"
)

// A Graph holds formulas of one row of the data, with their loops written out. Its tapes have a lane for each row.
type Graph struct {
	*graph.Problem
	count    int
	slots    map[*graph.Node]int     // of each parameter
	gathers  map[*graph.Node][]int32 // for an entry that the data picks, as in a[group], its slot in each row
	picks    []int                   // the rows to read, or nil for all in order
	replaced map[string][]float64    // columns to read in place of those, already picked
}

// The roots of a model's graph.
const (
	ModelRoot = iota // the log-odds, under Logistic
	PredictionRoot
	LossRoot
	ResidualRoot
	WeightRoot
	PlainResidualRoot // of the first fit by squares
	PlainWeightRoot
)

// rowBudget bounds the size of a row's formulas.
const rowBudget = 2_000_000

// Lower returns the graph of some formulas.
func Lower(scope autodiff.Scope, roots ...*parse.Node) (*Graph, error) {
	p, err := graph.Lower(graph.Source{Roots: roots, Definitions: scope.Definitions, Columns: scope.Columns, Labels: scope.Labels, Sizes: compiled.Sizes(scope.Shapes)}, graph.Mode{PerRow: true, Unroll: rowBudget, Budget: rowBudget})
	if err != nil {
		return nil, err
	}
	g, w := &Graph{Problem: p, slots: map[*graph.Node]int{}, gathers: map[*graph.Node][]int32{}}, p.NewWalker()
	for _, column := range scope.Columns {
		g.count = len(column)
	}
	var nodes []*graph.Node
	for _, row := range p.Rows {
		nodes = append(nodes, row.Node)
	}
	for _, n := range graph.Reachable(nodes, nil) {
		switch {
		case n.Reduces():
			return nil, errors.New("a sum in a model runs over a fixed range, or over the rows with no parameter inside")
		case n.Kind != graph.Load || g.ReadsColumn(n):
		case n.Loop == nil:
			g.slots[n] = w.Place(n)
		default:
			w.Each(n.Loop, func() bool {
				g.gathers[n] = append(g.gathers[n], int32(w.Place(n)))
				return true
			})
		}
	}
	return g, nil
}

// On returns the graph for other rows: some of its own, or with nil all, in which some columns are replaced.
// A mean of a column in the formula stays that of the fitted data.
func (g *Graph) On(picks []int, replaced map[string][]float64) *Graph {
	other := *g
	if other.picks, other.replaced = picks, replaced; picks != nil {
		other.count = len(picks)
	}
	return &other
}

// Root returns one of the formulas.
func (g *Graph) Root(k int) *graph.Node { return g.Rows[k].Node }

// Count returns the number of rows.
func (g *Graph) Count() int { return g.count }

func (g *Graph) pick(row int) int {
	if g.picks != nil {
		return g.picks[row]
	}
	return row
}

// Groups returns the columns that pick entries, as in a[group].
func (g *Graph) Groups() (names []string) {
	for n := range g.gathers {
		for _, part := range graph.Reachable(n.Operands(), nil) {
			if part.Kind == graph.Load && g.ReadsColumn(part) {
				names = append(names, part.Array.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ReadsColumn reports whether a Load reads the current row of a column.
func (g *Graph) ReadsColumn(n *graph.Node) bool {
	return g.IsColumn(n.Array) && n.Args[0].Kind == graph.Index
}

// Jacobian returns the derivative of a root by each parameter.
func (g *Graph) Jacobian(root *graph.Node) []*graph.Node {
	return g.Partials(g.Gradient(root), g.Variables.Len(), func(load *graph.Node) int { return g.slots[load] })
}

func isInput(n *graph.Node) bool { return n.Kind == graph.Load || n.Kind == graph.Index }

// A Pass runs a tape over the rows, a block at a time. It is for one goroutine.
type Pass struct {
	*Graph
	tape            *tape.Tape
	machine         *tape.Machine
	width           int
	inputs, outputs [][]float64
}

// Pass returns one for some nodes.
func (g *Graph) Pass(nodes ...*graph.Node) *Pass {
	return g.newPass(tape.Compile(nodes, isInput), len(nodes))
}

func (g *Graph) newPass(t *tape.Tape, outputs int) *Pass {
	p := &Pass{Graph: g, tape: t, width: min(max(t.Width(), 128), lanes.Pad(g.count))}
	p.machine, p.inputs, p.outputs = t.Machine(p.width, func(n *graph.Node) bool { return n.Loop == nil }), qr.Columns(len(t.Inputs), p.width), qr.Columns(outputs, p.width)
	for k, row := range p.outputs {
		p.machine.SetOutput(k, row)
	}
	return p
}

// Run calls visit with the outputs for each block of the rows from first up to end. visit may overwrite them.
func (p *Pass) Run(x []float64, first, end int, visit func(first int, outputs [][]float64)) {
	vector := func(n *graph.Node) []float64 {
		if n.Active {
			return x
		}
		return n.Array.Values
	}
	for k, n := range p.tape.Inputs {
		if n.Loop == nil {
			lanes.Fill(p.inputs[k][:lanes.Group], vector(n)[p.slots[n]])
			p.machine.SetInput(k, p.inputs[k])
		}
	}
	for ; first < end; first += p.width {
		length := min(p.width, end-first)
		for k, n := range p.tape.Inputs {
			switch row := p.inputs[k][:length]; {
			case n.Loop == nil:
				continue
			case n.Kind == graph.Index:
				for l := range row {
					row[l] = float64(p.pick(first+l) + 1)
				}
			case !p.ReadsColumn(n):
				for l, slots := 0, p.gathers[n]; l < length; l++ {
					row[l] = vector(n)[slots[p.pick(first+l)]]
				}
			case p.replaced[n.Array.Name] != nil:
				copy(row, p.replaced[n.Array.Name][first:])
			case p.picks != nil:
				for l := range row {
					row[l] = n.Array.Values[p.picks[first+l]]
				}
			case first+lanes.Pad(length) <= cap(n.Array.Values):
				p.machine.SetInput(k, n.Array.Values[first:])
				continue
			default:
				copy(row, n.Array.Values[first:])
			}
			p.machine.SetInput(k, p.inputs[k])
		}
		p.machine.Run(lanes.Pad(length))
		for k := range p.outputs {
			p.outputs[k] = p.outputs[k][:length]
		}
		visit(first, p.outputs)
	}
}

// Each calls visit with a node's values, a block of rows at a time.
func (g *Graph) Each(n *graph.Node, x []float64, visit func(first int, values []float64)) {
	g.Pass(n).Run(x, 0, g.count, func(first int, outputs [][]float64) { visit(first, outputs[0]) })
}

// Table returns the values of some nodes in each row.
func (g *Graph) Table(nodes []*graph.Node, x []float64) [][]float64 {
	all := qr.Columns(len(nodes), g.count)
	g.Pass(nodes...).Run(x, 0, g.count, func(first int, outputs [][]float64) {
		for k, values := range outputs {
			copy(all[k][first:], values)
		}
	})
	return all
}

// Values does that for one.
func (g *Graph) Values(n *graph.Node, x []float64) []float64 {
	return g.Table([]*graph.Node{n}, x)[0]
}

// LorentzianWidths returns the parameters that are the last argument of a Voigt profile.
func (g *Graph) LorentzianWidths() (parameters []int) {
	for _, n := range graph.Reachable([]*graph.Node{g.Root(ModelRoot)}, nil) {
		if n.Op == op.FaddeevaReal && n.Args[1].Op == op.Div {
			if width := n.Args[1].Args[0]; width.Kind == graph.Load && width.Active && width.Loop == nil {
				parameters = append(parameters, g.slots[width])
			}
		}
	}
	return parameters
}

// Picked returns some entries of a list, or nil for nil.
func Picked[T any](list []T, places []int) (entries []T) {
	for k := 0; list != nil && k < len(places); k++ {
		entries = append(entries, list[places[k]])
	}
	return entries
}
