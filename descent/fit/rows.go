package fit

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

// A rowGraph holds formulas of one row of the data, with their loops written out. Its tapes have a lane for each row.
type rowGraph struct {
	*graph.Problem
	count    int
	slots    map[*graph.Node]int     // of each parameter
	gathers  map[*graph.Node][]int32 // for an entry that the data picks, as in a[group], its slot in each row
	picks    []int                   // the rows to read, or nil for all in order
	replaced map[string][]float64    // columns to read in place of those, already picked
}

// rowBudget bounds the size of a row's formulas.
const rowBudget = 2_000_000

func lowerRows(scope autodiff.Scope, roots ...*parse.Node) (*rowGraph, error) {
	p, err := graph.Lower(graph.Source{Roots: roots, Definitions: scope.Definitions, Columns: scope.Columns, Labels: scope.Labels, Sizes: compiled.Sizes(scope.Shapes)}, graph.Mode{PerRow: true, Unroll: rowBudget, Budget: rowBudget})
	if err != nil {
		return nil, err
	}
	g, w := &rowGraph{Problem: p, slots: map[*graph.Node]int{}, gathers: map[*graph.Node][]int32{}}, p.NewWalker()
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
		case n.Kind != graph.Load || g.isColumn(n):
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

// on returns the graph for other rows: some of its own, or with nil all, in which some columns are replaced.
// A mean of a column in the formula stays that of the fitted data.
func (g *rowGraph) on(picks []int, replaced map[string][]float64) *rowGraph {
	other := *g
	if other.picks, other.replaced = picks, replaced; picks != nil {
		other.count = len(picks)
	}
	return &other
}

func (g *rowGraph) pick(row int) int {
	if g.picks != nil {
		return g.picks[row]
	}
	return row
}

// groups returns the columns that pick entries, as in a[group].
func (g *rowGraph) groups() (names []string) {
	for n := range g.gathers {
		for _, part := range graph.Reachable(n.Operands(), nil) {
			if part.Kind == graph.Load && g.isColumn(part) {
				names = append(names, part.Array.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// isColumn reports whether a Load reads the current row of a column.
func (g *rowGraph) isColumn(n *graph.Node) bool {
	return g.IsColumn(n.Array) && n.Args[0].Kind == graph.Index
}

// jacobian returns the derivative of a root by each parameter.
func (g *rowGraph) jacobian(root *graph.Node) []*graph.Node {
	return g.Partials(g.Gradient(root), g.Variables.Len(), func(load *graph.Node) int { return g.slots[load] })
}

func isInput(n *graph.Node) bool { return n.Kind == graph.Load || n.Kind == graph.Index }

// A pass runs a tape over the rows, a block at a time. It is for one goroutine.
type pass struct {
	*rowGraph
	tape            *tape.Tape
	machine         *tape.Machine
	width           int
	inputs, outputs [][]float64
}

func (g *rowGraph) newPass(t *tape.Tape, outputs int) *pass {
	p := &pass{rowGraph: g, tape: t, width: min(max(t.Width(), 128), lanes.Pad(g.count))}
	p.machine, p.inputs, p.outputs = t.Machine(p.width, func(n *graph.Node) bool { return n.Loop == nil }), qr.Columns(len(t.Inputs), p.width), qr.Columns(outputs, p.width)
	for k, row := range p.outputs {
		p.machine.SetOutput(k, row)
	}
	return p
}

// run calls visit with the outputs for each block of the rows from first up to end. visit may overwrite them.
func (p *pass) run(x []float64, first, end int, visit func(first int, outputs [][]float64)) {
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
			case !p.isColumn(n):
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

// each calls visit with a node's values, a block of rows at a time.
func (g *rowGraph) each(n *graph.Node, x []float64, visit func(first int, values []float64)) {
	g.newPass(tape.Compile([]*graph.Node{n}, isInput), 1).run(x, 0, g.count, func(first int, outputs [][]float64) { visit(first, outputs[0]) })
}

// columns returns the values of some nodes in each row.
func (g *rowGraph) columns(nodes []*graph.Node, x []float64) [][]float64 {
	all := qr.Columns(len(nodes), g.count)
	g.newPass(tape.Compile(nodes, isInput), len(nodes)).run(x, 0, g.count, func(first int, outputs [][]float64) {
		for k, values := range outputs {
			copy(all[k][first:], values)
		}
	})
	return all
}

func (g *rowGraph) values(n *graph.Node, x []float64) []float64 {
	return g.columns([]*graph.Node{n}, x)[0]
}

// lorentzianWidths returns the parameters that are the last argument of a Voigt profile.
func (g *rowGraph) lorentzianWidths() (parameters []int) {
	for _, n := range graph.Reachable([]*graph.Node{g.Rows[modelRoot].Node}, nil) {
		if n.Op == op.FaddeevaReal && n.Args[1].Op == op.Div {
			if width := n.Args[1].Args[0]; width.Kind == graph.Load && width.Active && width.Loop == nil {
				parameters = append(parameters, g.slots[width])
			}
		}
	}
	return parameters
}
