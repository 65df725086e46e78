// Package autodiff compiles formulas, and differentiates them exactly.
//
// Each primitive's slope is written once, in one table. Run on floats, those
// rules are [Dual], and [Function.Dual] carries one through a whole formula. That
// gives one directional derivative for each pass. [Function.Gradient] gives them
// all for a small multiple of the value's cost: it cuts the formula into stages,
// runs forward duals inside each, and chains the stages in reverse.
package autodiff

import (
	"slices"
	"strings"

	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/parse"
)

// A Scope gives meanings to names; every other name is a variable. The zero value defines none.
type Scope struct {
	Definitions map[string]*parse.Formula // constants, tables and functions
	Columns     map[string][]float64      // finite data of one length, for sum(body) and mean(body)
	// Labels has the text of each column whose numbers stand for groups, counted from 1. The members of a[group] are then named by it.
	Labels map[string][]string
	// Shapes has those of the variables that are vectors or matrices. One that follows from the others need not be given.
	Shapes map[string]Shape
}

// Set defines a constant.
func (s *Scope) Set(name string, value float64) {
	if s.Definitions == nil {
		s.Definitions = map[string]*parse.Formula{}
	}
	s.Definitions[name] = &parse.Formula{Name: name, Body: parse.Literal(value)}
}

// Parser returns a parser that knows which names s defines.
func (s Scope) Parser() parse.Parser {
	return parse.Parser{Defined: func(name string) parse.Meaning {
		_, isColumn := s.Columns[name]
		switch d := s.Definitions[name]; {
		case d == nil && isColumn:
			return parse.Column
		case d == nil && s.Shapes[name].Size() > 1, d != nil && d.Body.Kind == parse.List:
			return parse.Matrix
		case d == nil && s.Shapes[name].Size() == 1:
			return parse.Variable
		case d == nil:
			return parse.Unknown
		case d.Parameters == nil:
			return parse.Constant
		}
		return parse.Function
	}}
}

// Constant returns the value of a formula that has no variables.
func (s Scope) Constant(n *parse.Node) (float64, error) { return compiled.Scope(s).Constant(n) }

// A Function is a compiled formula, with any constraints. It is safe for concurrent use.
// Its methods panic if a slice lacks exactly one entry for each variable.
type Function struct {
	handle
	compiled *compiled.Function
}

type handle = compiled.Handle

func public(f *compiled.Function, err error) (*Function, error) {
	if err != nil {
		return nil, err
	}
	return &Function{f.Handle(), f}, nil
}

// Compile prepares a formula for evaluation, with any constraints from
// [parse.Constraint]; their variables count too. A fault is reported as a [*parse.Error].
func Compile(formula *parse.Formula, constraints ...*parse.Node) (*Function, error) {
	return Scope{}.Compile(formula, constraints...)
}

// Compile prepares a formula that may use the names of s.
func (s Scope) Compile(formula *parse.Formula, constraints ...*parse.Node) (*Function, error) {
	return public(compiled.Scope(s).Compile(formula, constraints...))
}

// Read reads a formula or a sentence, and lists of constraints, which may use the names of s.
func (s Scope) Read(text string, constraints ...string) (*parse.Problem, error) {
	var lists []parse.Span
	for _, list := range constraints {
		lists = append(lists, parse.Whole(list))
	}
	return s.Parser().Problem(parse.Whole(text), lists...)
}

// CompileText reads and compiles a formula and its constraints. A function has no goal, so it refuses "maximize".
func (s Scope) CompileText(formula string, constraints ...string) (*Function, error) {
	p, err := s.Read(formula, constraints...)
	if err != nil {
		return nil, err
	} else if p.Goal != parse.Unstated && p.Goal != parse.Minimize {
		return nil, parse.Whole(formula).Errorf("a function has no goal; leave out the words for that, and ask the search for it")
	}
	return s.CompileProblem(p)
}

// CompileProblem prepares the formula and the constraints of a problem. Its goal is left to the caller.
func (s Scope) CompileProblem(p *parse.Problem) (*Function, error) {
	if len(p.Others) > 0 && p.Formula.Name != "" && p.Others[0].Name != "" && p.Formula.Parameters == nil {
		return nil, p.Others[0].Body.Span.Lacks(parse.Solver, "this is a system of equations; plot it, or solve it")
	} else if len(p.Others) > 0 {
		return nil, p.Others[0].Body.Span.Errorf("a second formula follows the comma, and only a plot takes several; a constraint needs <=, >= or =")
	}
	f, err := s.Compile(p.Formula, p.Constraints...)
	if err == nil {
		f.compiled.Integer, err = f.members(p.Integer)
	}
	if err == nil {
		f.compiled.Binary, err = f.members(p.Binary)
	}
	if err != nil {
		return nil, err
	} else if p.Over == nil {
		return f, nil
	}
	named := func(name string) (found bool) {
		for _, n := range p.Over {
			found = found || n.Name == name || strings.HasPrefix(name, n.Name+"_")
		}
		return found
	}
	for _, name := range f.Names() {
		if !named(name) {
			return nil, p.Over[0].Span.Lacks(parse.Value, "%s is not among the variables named here; name it too, or give it a value", name)
		}
	}
	return f, nil
}

// members returns the variables that some names, or members of families, cover.
func (f *Function) members(names []*parse.Node) (variables []int, err error) {
	for _, n := range names {
		name, indices := n, []float64(nil)
		if n.Kind == parse.Index {
			name = n.Args[0]
			for _, index := range n.Args[1:] {
				indices = append(indices, index.Value)
			}
		}
		first, count := f.Find(name.Name, indices...)
		if count == 0 {
			return nil, n.Span.Errorf("there is no variable %s", n)
		}
		for i := range count {
			variables = append(variables, first+i)
		}
	}
	return variables, nil
}

// Parser returns one for other formulas in the variables of f, such as claims about its derivatives.
func (f *Function) Parser() parse.Parser {
	p := Scope{Definitions: f.compiled.Source.Definitions, Columns: f.compiled.Source.Columns}.Parser()
	lets := f.compiled.Lets()
	return parse.Parser{Defined: func(name string) parse.Meaning {
		switch a := f.compiled.Variables.Array(name); {
		case slices.ContainsFunc(lets, func(let *parse.Node) bool { return let.Name == name }):
			return parse.Constant
		case a == nil:
			return p.Defined(name)
		case f.compiled.Source.Sizes[name] != nil:
			return parse.Matrix
		case a.Dimensions() > 0:
			return parse.Family
		}
		return parse.Variable
	}}
}

// String returns the formula as it was read.
func (f *Function) String() string { return f.compiled.String() }

// Dim returns the number of variables.
func (f *Function) Dim() int { return f.compiled.Dim() }

// Variable returns the name of variable i, such as "x" or "x[3]". Variables
// are in the order of the formula's heading, then in natural order.
func (f *Function) Variable(i int) string { return f.compiled.Variable(i) }

// Names returns the names of the variables, a family such as x[i] counting once.
func (f *Function) Names() []string { return f.compiled.Names() }

// Find returns the variables that a name covers: one for "y", or for "x" with
// the index 3; the whole family for "x" alone. The count is 0 if there is none.
func (f *Function) Find(name string, indices ...float64) (first, count int) {
	return f.compiled.Find(name, indices...)
}

func mustFit[T any](name string, list []T, n int) {
	if list == nil {
		list = []T{}
	}
	if err := compiled.CheckLength(name, list, n); err != nil {
		panic("autodiff: " + err.Error())
	}
}

// Value returns f at x.
func (f *Function) Value(x []float64) float64 {
	mustFit("x", x, f.Dim())
	return f.compiled.Value(x)
}

// Gradient stores the gradient at x, and returns the value.
func (f *Function) Gradient(gradient, x []float64) float64 {
	mustFit("gradient", gradient, f.Dim())
	mustFit("x", x, f.Dim())
	return f.compiled.Gradient(gradient, x)
}

// HessianProduct stores the product of the Hessian at x with v.
func (f *Function) HessianProduct(product, x, v []float64) {
	mustFit("product", product, f.Dim())
	mustFit("x", x, f.Dim())
	mustFit("v", v, f.Dim())
	f.compiled.HessianProduct(product, x, v)
}

// Hessian returns the matrix of second derivatives at x.
func (f *Function) Hessian(x []float64) [][]float64 {
	rows, unit := make([][]float64, f.Dim()), make([]float64, f.Dim())
	for i := range rows {
		rows[i], unit[i] = make([]float64, f.Dim()), 1
		f.HessianProduct(rows[i], x, unit)
		unit[i] = 0
		for k := range i {
			rows[i][k] = rows[k][i] // equal but for rounding
		}
	}
	return rows
}

// Fault says why f or a constraint has no finite value at x, naming the subexpression. It returns "" if all have one.
func (f *Function) Fault(x []float64) string {
	mustFit("x", x, f.Dim())
	return f.compiled.Fault(x)
}

// Range returns bounds on f between the given corners, whose entries may be infinite. They hold, but may be far from sharp.
func (f *Function) Range(lower, upper []float64) (least, most float64) {
	mustFit("lower", lower, f.Dim())
	mustFit("upper", upper, f.Dim())
	return f.compiled.Range(lower, upper)
}
