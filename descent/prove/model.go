package prove

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/tape"
)

// MaxTerms is the size of the largest formula that a proof takes, in operations once its loops are written out.
const MaxTerms = 1_000_000

// A model is the objective as a sum of parts that share no variable, so that each can be proved alone.
type model struct {
	parts []*part
	n     int
}

// A part is a problem of its own. With constraints there is only one.
type part struct {
	*graph.Graph
	slot      func(load *graph.Node) int // among its variables
	variables []int
	domain    []interval.Interval
	root      *graph.Node
	rows      []*graph.Node
	limits    []interval.Interval // of each row

	// The Lagrangian is the objective plus each row times a multiplier, of the sign that
	// keeps it at or below the objective wherever the rows hold. Its slope vanishes at the minimum.
	lagrangian *graph.Node
	tape       *tape.Ranges
	ladders    []*tape.Ranges // by variable; see climbs

	upper, cutoff float64             // the least value proved to be reached; boxes above the cutoff are dropped
	least         float64             // a bound on the whole domain
	best          []float64           // where upper is reached
	centre        []float64           // the minimum that descent found
	basin         []interval.Interval // a box around it that holds nothing below the cutoff; nil until it is wanted
	queue         queue
	boxes         int
}

// The stages of a part's tape.
const (
	values = iota // the objective, the rows, then the Lagrangian
	slopes        // of the objective
	lagrangianSlopes
)

func newModel(f *autodiff.Function, sign float64, domain []interval.Interval) (*model, error) {
	g, err := f.Exact(MaxTerms)
	if errors.Is(err, graph.ErrBudget) || err == nil && g.HasLoops() {
		return nil, fmt.Errorf("a proof takes formulas of up to %d operations, with the loops written out", MaxTerms)
	} else if err != nil {
		return nil, err
	}
	m, walker, local := &model{n: len(domain)}, g.NewWalker(), make([]int, len(domain))
	roots := make([]*graph.Node, len(g.Rows))
	for k, row := range g.Rows {
		roots[k] = row.Node
	}
	objective := g.Apply(op.Mul, g.Const(sign), roots[0])
	groups := []group{{root: objective}}
	for i := range domain {
		groups[0].variables = append(groups[0].variables, i)
	}
	if len(roots) == 1 {
		if split := separate(g.Graph, objective, walker, len(domain)); len(split) > 1 {
			groups = split
		}
	}
	for _, group := range groups {
		p := &part{Graph: g.Graph, slot: func(load *graph.Node) int { return local[max(walker.Slot(load), 0)] }, variables: group.variables,
			root: group.root, rows: roots[1:], upper: math.Inf(1), least: math.Inf(-1)}
		if len(groups) > 1 { // differentiating in a shared graph would take quadratic time
			p.Graph, p.root = g.Extract(group.root)
		}
		p.lagrangian = p.root
		for k, i := range p.variables {
			local[i], p.domain = k, append(p.domain, domain[i])
		}
		for k := range p.rows {
			p.limits = append(p.limits, interval.Of(f.Constraints().Range(k)))
		}
		p.compile()
		e := p.tape.NewEnclosure()
		if e.Start(p.domain); !e.Output(values, 0).IsEmpty() {
			p.least = e.Output(values, 0).Lo
		}
		p.open()
		m.parts = append(m.parts, p)
	}
	return m, nil
}

// open starts the part's proof, or starts it again.
func (p *part) open() {
	p.queue, p.cutoff, p.basin = queue{{ranges: slices.Clone(p.domain), lower: p.least}}, math.Inf(1), nil
}

// A group is the terms of a sum that are linked by their variables.
type group struct {
	root      *graph.Node
	variables []int
}

// separate splits a sum into groups, of which the first takes any constant terms and unused variables.
func separate(g *graph.Graph, root *graph.Node, walker *graph.Walker, n int) (groups []group) {
	type term struct{ factor, node *graph.Node }
	var terms []term
	for rest := []term{{g.Const(1), root}}; len(rest) > 0; {
		t := rest[len(rest)-1]
		a, b := t.node.Args[0], t.node.Args[1]
		switch rest = rest[:len(rest)-1]; {
		case !t.node.Active || len(terms)+len(rest) > g.Len(): // shared sums could double without end
			terms = append(terms, t)
		case t.node.Op == op.Add:
			rest = append(rest, term{t.factor, b}, term{t.factor, a})
		case t.node.Op == op.Sub:
			rest = append(rest, term{g.Apply(op.Neg, t.factor), b}, term{t.factor, a})
		case t.node.Op == op.Neg:
			rest = append(rest, term{g.Apply(op.Neg, t.factor), a})
		case t.node.Op == op.Mul && !a.Active:
			rest = append(rest, term{g.Apply(op.Mul, t.factor, a), b})
		case (t.node.Op == op.Mul || t.node.Op == op.Div) && !b.Active:
			rest = append(rest, term{g.Apply(t.node.Op, t.factor, b), a})
		default:
			if terms = append(terms, t); len(terms) > MaxTerms {
				return nil
			}
		}
	}
	// Union and find, over the variables. Each node is labelled with one of its own.
	parent, label := make([]int, n), make([]int, root.ID+1)
	for i := range parent {
		parent[i] = i
	}
	find := func(i int) int {
		for ; parent[i] != i; i = parent[i] {
			parent[i] = parent[parent[i]]
		}
		return i
	}
	nodes := make([]*graph.Node, len(terms))
	for k, t := range terms {
		nodes[k] = t.node
	}
	for _, node := range graph.Reachable(nodes, nil) {
		if node.Kind == graph.Load {
			label[node.ID] = max(walker.Slot(node), 0)
		}
		first := true
		for _, arg := range node.Operands() {
			if arg.Active && first {
				label[node.ID], first = label[arg.ID], false
			} else if arg.Active {
				parent[find(label[arg.ID])] = find(label[node.ID])
			}
		}
	}
	places := map[int]int{}
	for _, t := range terms {
		k, known := places[find(label[t.node.ID])]
		if !known {
			k, places[find(label[t.node.ID])], groups = len(groups), len(groups), append(groups, group{root: g.Const(0)})
		}
		groups[k].root = g.Apply(op.Add, groups[k].root, g.Apply(op.Mul, t.factor, t.node))
	}
	for i := range n {
		k := places[find(i)]
		groups[k].variables = append(groups[k].variables, i)
	}
	return groups
}

// gradient returns the partial derivative by each of the part's variables.
func (p *part) gradient(root *graph.Node) []*graph.Node {
	partials := slices.Repeat([]*graph.Node{p.Const(0)}, len(p.variables))
	for _, term := range p.Gradient(root) {
		partials[p.slot(term.Variable)] = p.Apply(op.Add, partials[p.slot(term.Variable)], term.Slope)
	}
	return partials
}

func (p *part) ranges(stages ...[]*graph.Node) *tape.Ranges {
	return tape.CompileRanges(len(p.variables), p.slot, stages...)
}

func (p *part) compile() {
	p.tape = p.ranges(slices.Concat([]*graph.Node{p.root}, p.rows, []*graph.Node{p.lagrangian}), p.gradient(p.root), p.gradient(p.lagrangian))
	for i := len(p.ladders); i < len(p.domain); i++ {
		p.ladders = append(p.ladders, p.ladder(i))
	}
}

// weigh sets the multipliers of the Lagrangian.
func (p *part) weigh(rows []descent.Row, sign float64) {
	p.lagrangian = p.root
	for k, row := range rows {
		if multiplier := -sign * row.Multiplier; multiplier > 0 && p.limits[k].Hi == 0 || multiplier < 0 && p.limits[k].Lo == 0 {
			p.lagrangian = p.Apply(op.Add, p.lagrangian, p.Apply(op.Mul, p.Const(multiplier), p.rows[k]))
		}
	}
	p.compile()
}

// pick returns the part's own variables from a whole point.
func (p *part) pick(x []float64) (own []float64) {
	for _, i := range p.variables {
		own = append(own, x[i])
	}
	return own
}

// total adds up a bound from each part. It is infinite if any is.
func (m *model) total(bound func(*part) float64) interval.Interval {
	var sum interval.Interval
	falls := false
	for _, p := range m.parts {
		x := bound(p)
		if math.IsInf(x, 1) {
			return interval.Point(x)
		}
		if falls = falls || math.IsInf(x, -1); !falls {
			sum = sum.Add(interval.Point(x))
		}
	}
	if falls {
		return interval.Point(math.Inf(-1))
	}
	return sum
}

func (m *model) upper() float64 { return m.total(func(p *part) float64 { return p.upper }).Hi }

func (m *model) lower() float64 {
	return m.total(func(p *part) float64 {
		if len(p.queue) > 0 {
			return max(p.least, min(p.cutoff, p.queue[0].lower))
		}
		return max(p.least, p.cutoff)
	}).Lo
}

// assemble returns a whole point from one of each part.
func (m *model) assemble(own func(*part) []float64) []float64 {
	x := slices.Repeat([]float64{math.NaN()}, m.n)
	for _, p := range m.parts {
		for k, y := range own(p) {
			x[p.variables[k]] = y
		}
	}
	return x
}

func (m *model) incumbent() []float64 { return m.assemble(func(p *part) []float64 { return p.best }) }

// promising returns the best point if it is new, and otherwise the centre of the lowest box.
func (m *model) promising(isNew bool) []float64 {
	return m.assemble(func(p *part) []float64 {
		if len(p.queue) == 0 || isNew && p.best != nil {
			return p.best
		}
		return p.queue[0].centre()
	})
}

// waiting returns the memory that the boxes take, in intervals.
func (m *model) waiting() (size int) {
	for _, p := range m.parts {
		size += len(p.queue) * (len(p.variables) + 2)
	}
	return size
}
