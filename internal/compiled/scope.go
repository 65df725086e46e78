package compiled

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/matrix"
	"github.com/nadir/nadir/internal/spelling"
	"github.com/nadir/nadir/parse"
)

// A Scope gives meanings to names; every other name is a variable. The zero value defines none.
type Scope struct {
	Definitions map[string]*parse.Formula // constants, tables and functions
	Columns     map[string][]float64      // data of one length, for sum(body) and mean(body)
	Labels      map[string][]string       // see the public Scope
	Shapes      map[string]matrix.Shape
}

// Compile prepares a formula that may use the names of s.
func (s Scope) Compile(formula *parse.Formula, constraints ...*parse.Node) (*Function, error) {
	return s.compile(formula, true, constraints)
}

// CompileAny also takes a formula that is a vector or a matrix. The function's value is then the sum of its [Function.Entries].
func (s Scope) CompileAny(formula *parse.Formula) (*Function, error) {
	return s.compile(formula, false, nil)
}

func (s Scope) compile(formula *parse.Formula, isNumber bool, constraints []*parse.Node) (*Function, error) {
	source, err := s.source(formula)
	if err != nil {
		return nil, err
	}
	hasMatrices := s.Context(source.Order...).IsNeeded(append([]*parse.Node{formula.Body}, constraints...)...)
	if constraints, err = s.spread(formula, constraints, hasMatrices); err != nil {
		return nil, err
	}
	for _, constraint := range constraints {
		source.Roots = append(source.Roots, links(constraint)...)
	}
	written, problem := source.Roots, (*matrix.Problem)(nil)
	if hasMatrices {
		if problem, err = s.writeOut(&source, isNumber); err != nil {
			return nil, err
		}
	}
	f, err := newFunction(source, nil)
	if err != nil {
		return nil, err
	}
	f.Constraints, f.written, f.Matrix = constraints, written, problem
	if a := f.Variables.Array(formula.Name); a != nil && formula.Parameters == nil {
		return nil, formula.Body.Span.Lacks(parse.Solver, "%s is on both sides of =, so this is an equation; solve it", formula.Name)
	}
	if err := cmp.Or(f.checkConstraints(), s.CheckColumns(f.looped.Columns)); err != nil {
		return nil, err
	}
	return f, nil
}

func (s Scope) source(formula *parse.Formula) (graph.Source, error) {
	source := graph.Source{Roots: []*parse.Node{formula.Body}, Order: formula.Parameters, Definitions: s.Definitions, Columns: s.Columns, Labels: s.Labels, Sizes: Sizes(s.Shapes)}
	if d := s.Definitions[formula.Body.Name]; formula.Body.Kind == parse.Name && d != nil && source.Order == nil {
		source.Order = d.Parameters
	}
	_, err := s.Rows()
	return source, err
}

// Rows returns the length of the columns, which must agree.
func (s Scope) Rows() (int, error) {
	names := slices.Sorted(maps.Keys(s.Columns))
	if len(names) == 0 {
		return 0, nil
	}
	rows := len(s.Columns[names[0]])
	for _, name := range names {
		if length := len(s.Columns[name]); length != rows {
			return 0, fmt.Errorf("the columns differ in length: %s has %s, and %s has %d", names[0], spelling.Count(rows, "row"), name, length)
		}
	}
	return rows, nil
}

// CheckColumns refuses an entry that is not a finite number, in the named columns.
func (s Scope) CheckColumns(names []string) error {
	for _, name := range names {
		column := s.Columns[name]
		if lanes.Finite(lanes.Sum(column)) {
			continue
		}
		if row := slices.IndexFunc(column, func(x float64) bool { return !lanes.Finite(x) }); row >= 0 {
			return fmt.Errorf("the column %s has %g in row %d; leave that row out", name, column[row], row+1)
		}
	}
	return nil
}

// Constant returns the value of a formula that has no variables.
func (s Scope) Constant(n *parse.Node) (float64, error) {
	if c := s.Context(); len(n.Args) > 0 && c.IsNeeded(n) {
		p, err := matrix.Read(c, n, true, nil)
		if err != nil {
			return 0, err
		}
		n = p.Tree(p.Formula)
	}
	return s.scalarConstant(n)
}

func (s Scope) scalarConstant(n *parse.Node) (float64, error) {
	if n.Kind == parse.Number {
		return n.Value, nil
	} else if n.Kind == parse.Neg && n.Args[0].Kind == parse.Number {
		return -n.Args[0].Value, nil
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

// CheckLength refuses a list that is not nil and lacks an entry for each of n variables.
func CheckLength[T any](name string, list []T, n int) error {
	if list != nil && len(list) != n {
		return fmt.Errorf("%s has length %d, and the function has %s", name, len(list), spelling.Count(n, "variable"))
	}
	return nil
}
