// Package compiled is a formula with its constraints, ready to evaluate: at one point, at
// many in lanes, or on intervals. Package autodiff is its public face, and the solvers use it directly.
package compiled

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/matrix"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/symbolic"
	"github.com/nadir/nadir/internal/tape"
	"github.com/nadir/nadir/parse"
)

// A Function is a compiled formula. It is safe for concurrent use.
type Function struct {
	Source          graph.Source
	Variables       *graph.Variables
	Constraints     []*parse.Node   // as they were stated; the source has each link of a chain apart
	Integer, Binary []int           // the variables that its sentence calls so
	Matrix          *matrix.Problem // nil unless it has that notation

	written []*parse.Node        // the source's roots, before any was written out
	active  func() []*graph.Node // those that depend on the variables

	mutex    sync.Mutex
	looped   *graph.Problem
	rolled   *graph.Problem // with long sums of like terms as loops; looped itself for an ordinary formula
	unrolled *graph.Problem // nil until first wanted; looped again if too large
	programs map[programKey]tape.Program

	single struct {
		sync.Mutex
		run [quantities]func(tape.Vectors)
		out [1]float64
	}
}

// A Handle carries a Function inside a public type, where only this module can get at it.
type Handle struct{ f *Function }

// A Holder is a type that embeds a [Handle].
type Holder interface{ function() *Function }

func (h Handle) function() *Function { return h.f }

// Handle returns the handle to embed.
func (f *Function) Handle() Handle { return Handle{f} }

// Of returns the function behind a public type.
func Of(h Holder) *Function { return h.function() }

// shortLoop is the longest loop that is always written out: it would not fill a vector.
const shortLoop = 8

// longFormula is the size past which a formula is searched for like terms.
const longFormula = 1000

// unrollBudget bounds the size of a formula that is written out term by term
// to give each of many points a lane. Larger ones have loops worth running as vectors.
const unrollBudget = 30_000

// newFunction lowers a source, in the given variables unless they are nil.
func newFunction(source graph.Source, variables *graph.Variables) (*Function, error) {
	looped, err := graph.Lower(source, graph.Mode{Unroll: shortLoop, Variables: variables})
	if err != nil {
		return nil, err
	}
	f := &Function{Source: source, written: source.Roots, Variables: looped.Variables, looped: looped, rolled: looped, programs: map[programKey]tape.Program{}}
	f.active = sync.OnceValue(func() []*graph.Node {
		var roots []*graph.Node
		for _, row := range looped.Rows {
			roots = append(roots, row.Node)
		}
		// What lies under a shift that cancels does not count.
		nodes := graph.Reachable(roots, func(n *graph.Node) bool { return !n.Active || n.Op == op.Hold })
		return slices.DeleteFunc(nodes, func(n *graph.Node) bool { return !n.Active })
	})
	if looped.Len() > longFormula {
		f.rolled, err = graph.Lower(source, graph.Mode{Unroll: shortLoop, Roll: true, Variables: looped.Variables})
	}
	return f, err
}

// String returns the formula as it was read.
func (f *Function) String() string { return f.written[0].String() }

// Dim returns the number of variables.
func (f *Function) Dim() int { return f.Variables.Len() }

// Variable returns the name of variable i.
func (f *Function) Variable(i int) string { return f.Variables.Name(i) }

// Names returns the names of the variables, a family such as x[i] counting once.
func (f *Function) Names() (names []string) {
	for _, a := range f.Variables.Arrays {
		names = append(names, a.Name)
	}
	return names
}

// Find returns the variables that a name covers; see [graph.Variables.Find].
func (f *Function) Find(name string, indices ...float64) (first, count int) {
	return f.Variables.Find(name, indices...)
}

// Value returns f at x, which has [Function.Dim] entries.
func (f *Function) Value(x []float64) float64 { return f.at(values, tape.Vectors{Point: x}) }

// Gradient stores the gradient at x, and returns the value.
func (f *Function) Gradient(gradient, x []float64) float64 {
	return f.at(gradients, tape.Vectors{Point: x, Gradient: gradient[:f.Dim()]})
}

// HessianProduct stores the product of the Hessian at x with v.
func (f *Function) HessianProduct(product, x, v []float64) {
	f.at(products, tape.Vectors{Point: x, Direction: v[:f.Dim()], Gradient: product[:f.Dim()]})
}

func (f *Function) at(q quantity, v tape.Vectors) float64 {
	f.single.Lock()
	defer f.single.Unlock()
	if f.single.run[q] == nil {
		f.single.run[q] = f.program(q, 1).Runner(1)
	}
	v.Point, v.Values = v.Point[:f.Dim()], f.single.out[:]
	f.single.run[q](v)
	return f.single.out[0]
}

// Range returns bounds on f between the given corners, whose entries may be infinite. They hold, but may be far from sharp.
func (f *Function) Range(lower, upper []float64) (least, most float64) {
	box := make([]interval.Interval, f.Dim())
	for i := range box {
		box[i] = interval.Of(lower[i], upper[i])
	}
	values := Evaluate(f, graph.Intervals{}, box)
	return values.Lo, values.Hi
}

// Exact returns the formula and its constraints as written, with nothing rounded and every loop written
// out in at most that many steps. Any further formulas become its last rows.
func (f *Function) Exact(budget int, further ...*parse.Node) (*graph.Problem, error) {
	source := f.Source
	source.Roots = slices.Concat(source.Roots, further)
	return graph.Lower(source, graph.Mode{Unroll: budget, Budget: budget, Literal: true, Exact: true, Variables: f.Variables})
}

// Graph returns the formula with its loops intact. It is for reading only.
func (f *Function) Graph() *graph.Problem { return f.looped }

// Size returns the operations in the formula and its constraints, with every loop written out.
func (f *Function) Size() (size int) {
	for _, n := range f.active() {
		size += n.Loop.Iterations()
	}
	return size
}

// HasKinks reports whether the formula or a constraint has an abs, a min or a max of its variables.
func (f *Function) HasKinks() bool {
	return slices.ContainsFunc(f.active(), func(n *graph.Node) bool { return n.Kind == graph.Largest || n.Op != nil && n.Op.IsKink() })
}

// IsPolynomial reports whether the formula and its constraints are written as polynomials in the variables.
func (f *Function) IsPolynomial() bool {
	return !slices.ContainsFunc(f.active(), func(n *graph.Node) bool {
		switch y := n.Args[1]; n.Op {
		case nil:
			return n.Kind != graph.Load && n.Kind != graph.Sum
		case op.Div:
			return y.Active
		case op.Pow:
			return y.Kind != graph.Const || y.Value() < 0 || y.Value() != math.Trunc(y.Value())
		}
		return n.Op != op.Add && n.Op != op.Sub && n.Op != op.Neg && n.Op != op.Mul
	})
}

// Walker returns a new one for [Function.Graph].
func (f *Function) Walker() *graph.Walker {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.looped.NewWalker()
}

// Sibling compiles another formula in the variables of f.
func (f *Function) Sibling(formula *parse.Node) (*Function, error) {
	source := f.Source
	source.Roots = []*parse.Node{formula}
	return newFunction(source, f.Variables)
}

// WithObjective is Sibling, under the constraints of f.
func (f *Function) WithObjective(formula *parse.Node) (*Function, error) {
	source := f.Source
	source.Roots = append([]*parse.Node{formula}, source.Roots[1:]...)
	return newFunction(source, f.Variables)
}

// mostSymbolic is the number of operations past which derivatives are not written: each takes 2 kB, and nobody reads them.
const mostSymbolic = 200_000

// ErrTooLong is the fault of a formula that is past that.
var ErrTooLong = fmt.Errorf("derivatives are written for formulas of up to %d operations; write repeated terms as a sum", mostSymbolic)

// Symbolic prepares to write the derivatives of f as formulas.
func (f *Function) Symbolic() (*symbolic.Gradient, error) {
	if f.looped.Len() > mostSymbolic {
		return nil, ErrTooLong
	}
	p, err := graph.Lower(f.Source, graph.Mode{Literal: true, Exact: true, Roots: true, Variables: f.Variables})
	if err != nil {
		return nil, err
	}
	return symbolic.New(p), nil
}

// Evaluate returns f at x in some arithmetic, by one walk of its graph.
func Evaluate[T any](f *Function, in graph.Arithmetic[T], x []T) T {
	f.mutex.Lock()
	e := graph.NewEvaluator(f.rolled.Graph, in)
	f.mutex.Unlock()
	e.Move(x)
	return e.Of(f.rolled.Rows[0].Node)
}

// IsContinuous reports whether every primitive of the formula and its constraints is so everywhere. They then have no poles, holes or jumps.
func (f *Function) IsContinuous() bool {
	return !slices.ContainsFunc(f.active(), func(n *graph.Node) bool {
		if n.Kind != graph.Apply || n.Op == op.Div && !n.Args[1].Active {
			return false
		}
		y := interval.All
		if last := n.Args[n.Op.Arity()-1]; last.Kind == graph.Const {
			y = interval.Point(last.Value())
		}
		return !n.Op.Enclose(interval.All, y).Continuous()
	})
}

// HasJumps reports whether the formula or a constraint has a branch or a step in its variables.
func (f *Function) HasJumps() bool {
	return slices.ContainsFunc(f.active(), func(n *graph.Node) bool {
		return n.Kind == graph.Apply && n.Op != op.Pow && n.Op.Enclose(interval.Of(-1, 1), interval.Of(0.25, 0.5)).Flaws&interval.Jump != 0
	})
}

// HasOddRoots reports whether the formula has a power that is real for negative numbers only because its exponent is the likes of 1/3.
func (f *Function) HasOddRoots() bool {
	return slices.ContainsFunc(f.active(), func(n *graph.Node) bool {
		if n.Source == nil {
			return false
		}
		_, _, isRoot := n.Source.OddRoot()
		return isRoot
	})
}

// A Namer has named variables.
type Namer interface {
	Variable(i int) string
	Find(name string, indices ...float64) (first, count int)
}

// FindLabelled returns the variable with a name such as a[drug], whose index is not a number, or -1.
func FindLabelled(v Namer, name string) int {
	family, index, _ := strings.Cut(name, "[")
	first, count := v.Find(family)
	for i := first; i < first+count && strings.Trim(index, "0123456789, -]") != ""; i++ {
		if v.Variable(i) == name {
			return i
		}
	}
	return -1
}
