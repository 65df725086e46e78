package autodiff

import (
	"fmt"
	"math"
	"strings"
	"sync"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/tape"
	"github.com/nadir/nadir/parse"
)

// A Scope gives meanings to names; every other name is a variable. The zero value defines none.
type Scope struct {
	Definitions map[string]*parse.Formula // constants, tables and functions
	Columns     map[string][]float64      // data of one length, for sum(body) and mean(body)
}

// Set defines a constant.
func (s *Scope) Set(name string, value float64) {
	if s.Definitions == nil {
		s.Definitions = map[string]*parse.Formula{}
	}
	s.Definitions[name] = &parse.Formula{Name: name, Body: parse.Literal(value)}
}

// A Function is a compiled formula. It is safe for concurrent use, and
// satisfies the Objective interface of package descent.
type Function struct {
	source graph.Source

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

// shortLoop is the longest loop that is always written out: it would not fill a vector.
const shortLoop = 8

// longFormula is the size past which a formula is searched for like terms.
const longFormula = 1000

// unrollBudget bounds the size of a formula that is written out term by term
// to give each of many points a lane. Larger ones have loops worth running as vectors.
const unrollBudget = 30_000

// Compile prepares a formula for evaluation, with any constraints from
// [parse.Constraint]; their variables count too. A fault is reported as a [*parse.Error].
func Compile(formula *parse.Formula, constraints ...*parse.Node) (*Function, error) {
	return Scope{}.Compile(formula, constraints...)
}

// Compile prepares a formula that may use the names of s.
func (s Scope) Compile(formula *parse.Formula, constraints ...*parse.Node) (*Function, error) {
	source, err := s.source(formula)
	if err != nil {
		return nil, err
	}
	for _, constraint := range constraints {
		source.Roots = append(source.Roots, links(constraint)...)
	}
	f, err := newFunction(source, nil)
	if err != nil {
		return nil, err
	}
	if a := f.looped.Variables.Array(formula.Name); a != nil && formula.Parameters == nil {
		return nil, formula.Body.Span.Errorf("%s is on both sides of =; to solve a = b, minimize (a - b)^2", formula.Name)
	}
	if err := f.checkConstraints(); err != nil {
		return nil, err
	}
	return f, nil
}

// newFunction lowers a source, in the given variables unless they are nil.
func newFunction(source graph.Source, variables *graph.Variables) (*Function, error) {
	looped, err := graph.Lower(source, graph.Mode{Unroll: shortLoop, Variables: variables})
	if err != nil {
		return nil, err
	}
	f := &Function{source: source, looped: looped, rolled: looped, programs: map[programKey]tape.Program{}}
	if looped.Len() > longFormula {
		f.rolled, err = graph.Lower(source, graph.Mode{Unroll: shortLoop, Roll: true, Variables: looped.Variables})
	}
	return f, err
}

func (s Scope) source(formula *parse.Formula) (graph.Source, error) {
	source := graph.Source{Roots: []*parse.Node{formula.Body}, Order: formula.Parameters, Definitions: s.Definitions, Columns: s.Columns}
	if d := s.Definitions[formula.Body.Name]; formula.Body.Kind == parse.Name && d != nil && source.Order == nil {
		source.Order = d.Parameters
	}
	rows := -1
	for name, column := range s.Columns {
		if rows >= 0 && len(column) != rows {
			return source, fmt.Errorf("the columns differ in length: %s has %d rows, and another has %d", name, len(column), rows)
		}
		rows = len(column)
	}
	return source, nil
}

// Constant returns the value of a formula that has no variables.
func (s Scope) Constant(n *parse.Node) (float64, error) {
	if n.Kind == parse.Number {
		return n.Value, nil
	}
	p, err := graph.Lower(graph.Source{Roots: []*parse.Node{n}, Definitions: s.Definitions, Columns: s.Columns}, graph.Mode{})
	if err != nil {
		return 0, err
	}
	if p.Variables.Len() > 0 {
		return 0, p.Variables.Arrays[0].Span.Errorf("%s has no value; a number is needed here", p.Variables.Arrays[0].Name)
	}
	value := p.NewWalker().Value(p.Rows[0].Node)
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, n.Span.Errorf("%s has no finite value", n)
	}
	return value, nil
}

// Dim returns the number of variables.
func (f *Function) Dim() int { return f.looped.Variables.Len() }

// Variable returns the name of variable i, such as "x" or "x[3]". Variables
// are in the order of the formula's heading, then in natural order.
func (f *Function) Variable(i int) string { return f.looped.Variables.Name(i) }

// Names returns the names of the variables, a family such as x[i] counting once.
func (f *Function) Names() (names []string) {
	for _, a := range f.looped.Variables.Arrays {
		names = append(names, a.Name)
	}
	return names
}

// Find returns the variables that a name covers: one for "y", or for "x" with
// the index 3; the whole family for "x" alone. The count is 0 if there is none.
func (f *Function) Find(name string, indices ...float64) (first, count int) {
	return f.looped.Variables.Find(name, indices...)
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

// Fault says why f has no finite value at x, naming the subexpression. It returns "" if it has one.
func (f *Function) Fault(x []float64) string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, row := range f.looped.Rows {
		w, finite := f.looped.NewWalker(), true
		w.Point = x
		w.Each(row.Loop, func() bool {
			value := w.Value(row.Node)
			finite = lanes.Finite(value)
			return finite
		})
		if !finite {
			return describe(w)
		}
	}
	return ""
}

// describe words the first operation that failed in a walk.
func describe(w *graph.Walker) string {
	n := w.Fault
	if n == nil || n.Source == nil {
		return "the value overflows"
	}
	text := n.Source.String()
	if runes := []rune(text); len(runes) > 80 {
		text = string(runes[:77]) + "..."
	}
	a, b := w.FaultArgs[0], w.FaultArgs[1]
	switch {
	case n.Op == op.Div && b == 0 || n.Op == op.Pow && a == 0:
		return text + " divides by zero"
	case math.IsInf(n.Op.Value(a, b), 0) && math.Abs(a) > 1 || n.Op == op.Div || n.Op == op.Mul:
		return text + " overflows"
	case n.Op == op.Pow && a < 0:
		return fmt.Sprintf("%s raises %.4g to a fractional power", text, a)
	case n.Op.Arity() == 1 && !strings.ContainsFunc(n.Source.Args[0].String(), func(r rune) bool { return r > '9' }):
		return text + " has no real value"
	case n.Op.Arity() == 1:
		return fmt.Sprintf("%s is %s(%.4g), which has no real value", text, n.Op.Name, a)
	}
	return fmt.Sprintf("%s is %s(%.4g, %.4g), which has no real value", text, n.Op.Name, a, b)
}

// Range returns bounds on f between the given corners, whose entries may be infinite. They hold, but may be far from sharp.
func (f *Function) Range(lower, upper []float64) (least, most float64) {
	box := make([]interval.Interval, f.Dim())
	for i := range box {
		box[i] = interval.Of(lower[i], upper[i])
	}
	f.mutex.Lock()
	e := f.rolled.NewEncloser()
	f.mutex.Unlock()
	e.Move(box)
	values := e.Enclose(f.rolled.Rows[0].Node)
	return values.Lo, values.Hi
}

// Exact returns the formula and its constraints as written, with nothing rounded and every loop written
// out in at most that many steps. It is for package prove; the type is internal.
func (f *Function) Exact(budget int) (*graph.Problem, error) {
	return graph.Lower(f.source, graph.Mode{Unroll: budget, Budget: budget, Literal: true, Exact: true, Variables: f.looped.Variables})
}
