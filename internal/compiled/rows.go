package compiled

import (
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/tape"
	"github.com/nadir/nadir/parse"
)

// Rows are the constraints that a function was compiled with.
// Each link of a chain, for each member of a family, is one row:
// its left side minus its right.
type Rows struct {
	f    *Function
	rows []graph.Row
	ends []int // of each in the list of members
}

// Rows returns the function's constraints, of which there may be none.
func (f *Function) Rows() *Rows {
	c := &Rows{f: f, rows: f.looped.Rows[1:]}
	total := 0
	for _, row := range c.rows {
		total += row.Loop.Iterations()
		c.ends = append(c.ends, total)
	}
	return c
}

// links splits a chain of comparisons into one constraint for each.
func links(n *parse.Node) (all []*parse.Node) {
	for k, relation := range strings.Fields(comparison(n).Name) {
		all = append(all, withComparison(n, func(chain parse.Node) *parse.Node {
			chain.Name, chain.Args = relation, chain.Args[k:k+2]
			return &chain
		}))
	}
	return all
}

// checkConstraints refuses a constraint in which no member has a variable.
func (f *Function) checkConstraints() error {
	for _, row := range f.looped.Rows[1:] {
		if link := comparison(f.written[row.Root]); !row.Node.Active {
			return link.Span.Errorf("the constraint %s has no variables, so no point can change whether it holds", link)
		}
	}
	return nil
}

func comparison(n *parse.Node) *parse.Node {
	for n.Kind != parse.Compare {
		n = n.Args[len(n.Args)-1]
	}
	return n
}

// Len returns the number of rows.
func (c *Rows) Len() int {
	if len(c.ends) == 0 {
		return 0
	}
	return c.ends[len(c.ends)-1]
}

func (c *Rows) row(k int) graph.Row { return c.rows[sort.SearchInts(c.ends, k+1)] }

// Range returns the values that row k may take. A strict inequality counts as the other kind.
func (c *Rows) Range(k int) (lower, upper float64) {
	switch c.row(k).Relation[0] {
	case '<':
		return math.Inf(-1), 0
	case '>':
		return 0, math.Inf(1)
	}
	return 0, 0
}

// IsStrict reports whether row k has < or >.
func (c *Rows) IsStrict(k int) bool { return c.row(k).Relation == "<" || c.row(k).Relation == ">" }

// Label returns the one that row k was given, or "".
func (c *Rows) Label(k int) string { return c.row(k).Label }

// each visits the rows in order, with a walker at that member.
func (c *Rows) each(visit func(k int, row graph.Row, w *graph.Walker)) {
	c.f.mutex.Lock()
	defer c.f.mutex.Unlock()
	w, k := c.f.looped.NewWalker(), 0
	for _, row := range c.rows {
		w.Each(row.Loop, func() bool {
			visit(k, row, w)
			k++
			return true
		})
	}
}

// mayUnderflow reports whether a row has a term that can near 0 without reaching it: an exponential, a reciprocal or the like.
func mayUnderflow(row graph.Row) bool {
	return slices.ContainsFunc(graph.Reachable([]*graph.Node{row.Node}, nil), func(n *graph.Node) bool {
		switch second := n.Args[1]; n.Op {
		case op.Exp, op.Sigmoid, op.Softplus, erfc:
			return n.Active
		case op.Div:
			return second.Active
		case op.Pow:
			return n.Active && (second.Kind != graph.Const || second.Value() < 0)
		}
		return false
	})
}

var erfc = op.Named("erfc")

// FadingRows returns a function that evaluates the rows that may underflow, in some arithmetic, and leaves the others unset. It is nil if there are none.
func FadingRows[T any](f *Function, in graph.Arithmetic[T]) func(rows, x []T) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	rows := f.rolled.Rows[1:]
	fades := make([]bool, len(rows))
	for k, row := range rows {
		fades[k] = mayUnderflow(row)
	}
	if !slices.Contains(fades, true) {
		return nil
	}
	e := graph.NewEvaluator(f.rolled.Graph, in)
	return func(values, x []T) {
		e.Move(x)
		for k, row := range rows {
			e.Each(row.Loop, func() bool {
				if fades[k] {
					values[0] = e.Of(row.Node)
				}
				values = values[1:]
				return true
			})
		}
	}
}

// Texts returns each row as a formula, with the indices of a family's member after it.
func (c *Rows) Texts() []string {
	texts, printed := make([]string, c.Len()), map[int]string{}
	c.each(func(k int, row graph.Row, w *graph.Walker) {
		root, members := c.f.Source.Roots[row.Root], []string(nil)
		if printed[row.Root] == "" {
			printed[row.Root] = strings.Replace(comparison(c.f.written[row.Root]).String(), " == ", " = ", 1)
		}
		for n := root; n.Kind != parse.Compare; n = n.Args[len(n.Args)-1] {
			if n.Kind == parse.Loop {
				members = append(members, n.Args[0].Name+" = "+strconv.Itoa(int(w.Value(row.Indices[len(members)]))))
			}
		}
		if texts[k] = printed[row.Root]; members != nil {
			texts[k] += " for " + strings.Join(members, ", ")
		}
	})
	return texts
}

// Sides returns both of each equation, as functions.
func (c *Rows) Sides() (sides []*Function, err error) {
	for _, row := range c.rows {
		for k := 0; k < 2 && row.Relation[0] == '='; k++ {
			side, err := c.f.Sibling(withComparison(unlabelled(c.f.Source.Roots[row.Root]), func(link parse.Node) *parse.Node { return link.Args[k] }))
			if err != nil {
				return nil, err
			}
			sides = append(sides, side)
		}
	}
	return sides, nil
}

func unlabelled(n *parse.Node) *parse.Node {
	if n.Kind == parse.Label {
		return n.Args[0]
	}
	return n
}

// Bounds calls visit for each row that is a variable minus a limit (sign 1), or the reverse (sign -1).
func (c *Rows) Bounds(visit func(row, variable int, limit, sign float64)) {
	c.each(func(k int, row graph.Row, w *graph.Walker) {
		for side, n := range row.Sides {
			if other := row.Sides[1-side]; n.Kind == graph.Load && n.Active && !other.Active {
				if limit := w.Value(other); lanes.Finite(limit) {
					visit(k, w.Slot(n), limit, float64(1-2*side))
				}
			}
		}
	})
}

// rowOutputs returns what the programs of the constraints compute.
func rowOutputs(p *graph.Problem, q quantity) (out tape.Outputs) {
	var nodes []*graph.Node
	weighted, offset := p.Const(0), 0
	for _, row := range p.Rows[1:] {
		nodes = append(nodes, row.Node)
		if q == rowGradients || q == rowProducts {
			term := p.Apply(op.Chain, p.Element(graph.Weights, offset, row.Loop), row.Node)
			for loop := row.Loop; loop != nil; loop = loop.Parent {
				term = p.Reduce(graph.Sum, loop, term)
			}
			weighted, offset = p.Apply(op.Add, weighted, term), offset+row.Loop.Iterations()
		}
	}
	switch q {
	case rowGradients:
		return tape.Outputs{Gradient: p.Gradient(weighted)}
	case rowProducts:
		return tape.Outputs{Gradient: mapSlopes(p.Gradient(weighted), p.Along)}
	case rowSlopes:
		nodes = p.Along(nodes)
	case rowErrors:
		nodes = p.Uncertainty(nodes)
	}
	for k, n := range nodes {
		out.Values = append(out.Values, tape.Value{Node: n, Loop: p.Rows[1+k].Loop})
	}
	return out
}

// The remaining methods are described at the solvers' interface Rows.

func (c *Rows) Wide() bool { return c.f.Wide() }

func (c *Rows) Cost(lanes int) int {
	return c.f.program(rowValues, lanes).Cost() + c.f.program(rowGradients, lanes).Cost()
}

func (c *Rows) Values(lanes int) func(rows, x []float64) {
	run := c.f.program(rowValues, lanes).Runner(lanes)
	return func(rows, x []float64) { run(tape.Vectors{Point: x, Values: rows}) }
}

func (c *Rows) Gradients(lanes int) func(gradient, x, weights []float64) {
	run := c.f.program(rowGradients, lanes).Runner(lanes)
	return func(gradient, x, weights []float64) {
		run(tape.Vectors{Point: x, Weights: weights, Gradient: gradient})
	}
}

func (c *Rows) Slopes() func(rows, x, v []float64) { return c.along(rowSlopes) }

func (c *Rows) Errors() func(rows, x, uncertainty []float64) { return c.along(rowErrors) }

func (c *Rows) along(q quantity) func(rows, x, v []float64) {
	run := c.f.program(q, 1).Runner(1)
	return func(rows, x, v []float64) { run(tape.Vectors{Point: x, Direction: v, Values: rows}) }
}

func (c *Rows) HessianProducts() func(product, x, weights, v []float64) {
	run := c.f.program(rowProducts, 1).Runner(1)
	return func(product, x, weights, v []float64) {
		run(tape.Vectors{Point: x, Weights: weights, Direction: v, Gradient: product})
	}
}
