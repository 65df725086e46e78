// Package fit fits the parameters of a model to data, with no starting guess.
//
// A model is a formula whose names are columns of the data or parameters. Its
// loss is an objective for package descent, which does the searching and gives
// the verdict. This package adds what a regression knows: the Jacobian, which
// parameters are linear, starts that suit the data's scales, and the statistics.
package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/internal/regress"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/matrix"
	"github.com/nadir/nadir/internal/spelling"
	"github.com/nadir/nadir/parse"
)

// A Problem says what to fit. Only the first three fields are needed.
type Problem struct {
	Response, Formula *parse.Node // as from [parse.Parser.Model]
	autodiff.Scope                // with the columns of the data

	Constraints []*parse.Node
	Loss        Loss      // the zero value is Squares
	Sigma       []float64 // the uncertainty of each row's response, by which its residual is divided; may be nil
	// SigmaFormula, if not nil, gives Sigma from the columns. A prediction can then have a sigma of its own.
	SigmaFormula  *parse.Node
	AbsoluteSigma bool      // the errors take the sigmas at face value, and not only as relative weights
	Trials        []float64 // under Logistic, how many each row's response is a share of; may be nil
	Delta         float64   // the residual at which Huber turns from squares to absolute; 0 takes it from the data
	Normalize     Scaling   // if not empty, the parameters are those for rescaled predictors; see [Result.Original]

	origin []int // of each row, if some were left out
}

// A Model is a compiled problem. As a function it is the loss, of the parameters.
type Model struct {
	*autodiff.Function
	Rows        int
	Predictors  []string  // the columns that the formula reads
	Groups      []string  // those of them that pick parameters, as in a[group]
	Observed    []float64 // the response in each row
	Probability bool      // under Logistic, the formula is the probability itself and not its log-odds

	problem  Problem
	written  *parse.Node // its formula, with any matrix notation
	rows     *regress.Graph
	weights  []float64 // of the rows in the loss; may be nil
	isSample bool

	scales   map[string]scale // under Problem.Normalize
	unscaled map[string][]float64
}

// Problem returns the one that was compiled, with its sigmas worked out.
func (m *Model) Problem() Problem {
	p := m.problem
	if p.Formula = m.written; m.unscaled != nil {
		p.Columns = m.unscaled
	}
	return p
}

// Loss returns the one that is minimized.
func (m *Model) Loss() Loss { return m.problem.Loss }

// String returns the model as it was read.
func (m *Model) String() string {
	return m.problem.Response.String() + " ~ " + m.written.String()
}

// A RowError is a fault in one row of the data, counted from 0.
type RowError struct {
	Row     int
	Message string
}

func (e *RowError) Error() string { return fmt.Sprintf("row %d: %s", e.Row+1, e.Message) }

// Fit fits a model such as "y ~ a*exp(-b*x)" to columns of data: by least squares, unless an option says otherwise.
func Fit(ctx context.Context, model string, columns map[string][]float64, options descent.Options, with ...Option) (*Result, error) {
	p, err := Read(model, columns, with...)
	if err != nil {
		return nil, err
	}
	return p.Fit(ctx, options)
}

// Read returns the problem of [Fit]. Its options apply in order.
func Read(model string, columns map[string][]float64, with ...Option) (p Problem, err error) {
	p.Columns = columns
	p.Response, p.Formula, err = p.Parser().Model(parse.Whole(model))
	for k := 0; k < len(with) && err == nil; k++ {
		err = with[k](&p)
	}
	return p, err
}

// Fit compiles the problem, and fits it.
func (p Problem) Fit(ctx context.Context, options descent.Options) (*Result, error) {
	m, err := Compile(p)
	if err != nil {
		return nil, err
	}
	return m.Fit(ctx, options)
}

// Compile checks a problem and prepares it.
func Compile(p Problem) (*Model, error) {
	p.Loss = cmp.Or(p.Loss, Squares)
	rows, err := compiled.Scope(p.Scope).Rows()
	switch {
	case err != nil:
		return nil, err
	case p.Loss.rule() == nil:
		return nil, fmt.Errorf("there is no loss %s", p.Loss)
	case !(p.Delta >= 0) || p.Delta > 0 && p.Loss != Huber && p.Loss != Absolute:
		return nil, errors.New("delta is for the Huber loss, and cannot be negative")
	case rows == 0:
		return nil, errors.New("the data has no rows")
	case p.Sigma != nil && len(p.Sigma) != rows:
		return nil, fmt.Errorf("sigma has %s, and the columns have %d", spelling.Count(len(p.Sigma), "row"), rows)
	case p.Trials != nil && (p.Loss != Logistic || len(p.Trials) != rows):
		return nil, errors.New("trials are for the logistic loss, and each row needs its number of them")
	case p.AbsoluteSigma && (p.Loss != Squares || p.Sigma == nil && p.SigmaFormula == nil):
		return nil, errors.New("absolute sigmas need sigmas, and the loss of squares")
	case p.SigmaFormula != nil:
		if p.Sigma, err = p.Column(p.SigmaFormula); err != nil {
			return nil, err
		}
	}
	m := &Model{problem: p, written: p.Formula, Rows: rows, weights: p.Trials}
	if c := compiled.Scope(p.Scope).Context(); c.IsNeeded(p.Formula) {
		read, err := matrix.Read(c, p.Formula, true, p.Constraints)
		if err != nil {
			return nil, err
		}
		m.problem.Formula, m.problem.Shapes = read.Tree(read.Formula), read.Shapes
	}
	responses, err := m.readResponse()
	if err == nil && p.Normalize != "" {
		err = m.normalize(responses)
	}
	if err != nil {
		return nil, err
	}
	m.Probability = p.Loss == Logistic && m.isProbability(regress.Limits{})
	if err := m.compile(); err != nil {
		return nil, err
	}
	switch {
	case m.Dim() == 0:
		return nil, errors.New("the model has no parameters: every name in it is a column, or has a value")
	case len(m.Predictors) == 0:
		return nil, fmt.Errorf("the right side of the model uses no column; it has only %s", spelling.List(m.Names()))
	case m.Rows < m.Dim():
		return nil, fmt.Errorf("%s cannot settle %s (%s)", spelling.Count(m.Rows, "row"), spelling.Count(m.Dim(), "parameter"), spelling.List(m.Names()))
	}
	return m, nil
}

// readResponse works out the left side in each row, and checks it against the loss. It returns the columns that it reads.
func (m *Model) readResponse() (columns []string, err error) {
	p := m.problem
	g, err := regress.Lower(p.Scope, p.Response)
	if err == nil {
		err = compiled.Scope(p.Scope).CheckColumns(g.Columns)
	}
	if err != nil {
		return nil, err
	}
	if arrays := g.Variables.Arrays; len(arrays) > 0 {
		return nil, arrays[0].Span.Errorf("%s is not a column; the left side of a model is data", arrays[0].Name)
	}
	if n := g.Root(0); n.Kind == graph.Load && g.ReadsColumn(n) {
		m.Observed = n.Array.Values
	} else {
		m.Observed = g.Values(n, nil)
	}
	rule := p.Loss.rule()
	fault := func(row int, format string, args ...any) error {
		return &RowError{p.Row(row), fmt.Sprintf(format, args...)}
	}
	for row, y := range m.Observed {
		switch {
		case !lanes.Finite(y):
			return nil, fault(row, "%s has no value", p.Response)
		case y < rule.least || y > rule.most:
			return nil, fault(row, "%s is %g, and the %s loss needs %s", p.Response, y, p.Loss, rule.needs)
		case p.Trials != nil && !(p.Trials[row] > 0 && p.Trials[row] < inf):
			return nil, fault(row, "there are %g trials, and must be some", p.Trials[row])
		case p.Sigma != nil && p.Sigma[row] == 0:
			return nil, fault(row, "sigma is 0, and must be above that; for counts, leave sigma out and take the poisson loss")
		case p.Sigma != nil && !(p.Sigma[row] > 0 && p.Sigma[row] < math.Inf(1)):
			return nil, fault(row, "sigma is %g, and must be above 0", p.Sigma[row])
		}
	}
	if p.Sigma != nil && rule.likelihood {
		return nil, fmt.Errorf("the %s loss has its own variance, and takes no sigma", p.Loss)
	}
	return g.Columns, nil
}

// compile makes the loss and the graph of a row, for the problem's loss and data as they now are.
func (m *Model) compile() (err error) {
	p := m.problem
	if m.rows, err = regress.Lower(p.Scope, p.Formula); err != nil {
		return err
	}
	m.Predictors, m.Groups = m.rows.Columns, m.rows.Groups()
	scope := autodiff.Scope{Definitions: p.Definitions, Columns: maps.Clone(p.Columns), Labels: p.Labels, Shapes: p.Shapes}
	scope.Columns[observedName] = m.Observed
	if p.Sigma != nil {
		scope.Columns[sigmaName] = p.Sigma
	}
	if m.weights != nil {
		scope.Columns[weightName] = m.weights
	}
	trees := m.lossTrees()
	if m.rows, err = regress.Lower(scope, trees...); err != nil {
		return err
	}
	total := &parse.Node{Kind: parse.Loop, Name: "sum", Args: trees[regress.LossRoot : regress.LossRoot+1]}
	if m.Function, err = scope.Compile(&parse.Formula{Body: total}, p.Constraints...); err != nil {
		return err
	}
	for _, name := range m.Names() {
		if _, count := m.Find(name); m.rows.Variables.Array(name) == nil || m.rows.Variables.Array(name).Len != count {
			return fmt.Errorf("a constraint uses %s, which the model does not have", name)
		}
	}
	return nil
}

// variant returns the model with a changed problem, on the same rows.
func (m *Model) variant(change func(*Problem)) (*Model, error) {
	other := *m
	change(&other.problem)
	return &other, other.compile()
}
