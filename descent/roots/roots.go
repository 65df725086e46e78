// Package roots lists every real solution of some equations, or every critical point of a formula, and proves the list complete where it can.
//
// Interval arithmetic drops the boxes that hold no root, and Krawczyk's test shows when one holds exactly one. For polynomials,
// exact algebra bounds the search and settles multiple roots. Each point is then refined in high precision, which gives its closed forms.
package roots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/internal/branch"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/exact"
	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/parse"
)

// Options steer a search. The zero value looks everywhere.
type Options struct {
	Lower, Upper []float64 // where to look. Each is nil, or has an entry for each variable, which may be infinite
	Digits       int       // to work out of each point, up to [descent.MostDigits]
	Threads      int       // 0 means every core; the result is the same on any number
}

// A Type classifies a critical point.
type Type string

const (
	Minimum    Type = "minimum"
	Maximum    Type = "maximum"
	Saddle     Type = "saddle"     // there are higher and lower values however near
	Degenerate Type = "degenerate" // neither the curvature nor a closer look could tell
)

// A Point is a solution or a critical point.
type Point struct {
	At    []float64
	Curve bool // it stands for a curve or a region of such points, whose types may differ

	// Only a critical point has these. There is a multiplier for each equation among the constraints, as in [descent.Row].
	Value       float64
	Type        Type
	Multipliers []float64

	Exact, Digits    *descent.Written // closed forms, and the digits that were asked for; each may be nil
	ExactMultipliers []string         // "" where none was found
}

// An Obstacle says why a list is not proved complete.
type Obstacle string

const (
	Cancelled Obstacle = "cancelled" // the context ended
	Memory    Obstacle = "memory"    // too many boxes were waiting
	Effort    Obstacle = "effort"    // the search seemed to have no end
	Multitude Obstacle = "multitude" // there are too many, and a few are listed: without bounds, those nearest the origin
	Unbounded Obstacle = "bounds"    // nothing could be shown beyond [Result.Reach]
	Curves    Obstacle = "curve"     // a curve could hide other points close to it
	Precision Obstacle = "precision" // a multiple root, a kink or a pole could hide some, close to [Result.Near]
)

// A Result lists points in order of their coordinates; critical points in several variables go by their values first.
type Result struct {
	Points   []Point
	Complete bool // proved: there are no others

	Obstacle Obstacle
	Reach    float64     // the search is done up to this far from the origin, or from the nearest bound, in every variable
	Near     [][]float64 // the places within that where it is unsettled
	Kinks    [][]float64 // those of them where the formula has no derivative, and its slopes surround zero
	Boxes    int

	f          *compiled.Function
	isCritical bool
}

// Variable returns the name of entry i of a point.
func (r Result) Variable(i int) string { return r.f.Variable(i) }

// Solve finds the solutions of equations such as "x^2 + y^2 = 25". Inequalities among them limit
// where it looks. A hard system within bounds runs until ctx ends, so that should have a deadline.
func Solve(ctx context.Context, options Options, equations ...string) (*Result, error) {
	var scope autodiff.Scope
	p, err := scope.Parser().Equations(parse.Whole(strings.Join(equations, ", ")))
	if err != nil {
		return nil, err
	}
	f, err := scope.CompileProblem(p)
	if err != nil {
		return nil, err
	}
	return Solutions(ctx, f, options)
}

// Solutions is [Solve] for the constraints that f was compiled with. Its formula plays no part.
func Solutions(ctx context.Context, f *autodiff.Function, options Options) (*Result, error) {
	return find(ctx, compiled.Of(f), options, false, 0)
}

// Critical finds and classifies the points where f is stationary, along any equations that it was compiled with. Otherwise it is like [Solve].
func Critical(ctx context.Context, f *autodiff.Function, options Options) (*Result, error) {
	return find(ctx, compiled.Of(f), options, true, 0)
}

// Optima is [Critical] for the interior minima, or maxima. If the list is complete it has them all, and there are none at kinks.
func Optima(ctx context.Context, f *autodiff.Function, options Options, maximize bool) (*Result, error) {
	sign, other := 1.0, Maximum
	if maximize {
		sign, other = -1, Minimum
	}
	r, err := find(ctx, compiled.Of(f), options, true, sign)
	if err == nil {
		r.Points = slices.DeleteFunc(r.Points, func(p Point) bool { return p.Type == Saddle || p.Type == other })
	}
	return r, err
}

// Limits of size. A box takes the cube of the first in operations.
const (
	MostUnknowns   = 100
	mostOperations = 100_000
)

func find(ctx context.Context, f *compiled.Function, options Options, isCritical bool, sign float64) (*Result, error) {
	if err := options.check(f); err != nil {
		return nil, err
	}
	p, err := f.Exact(mostOperations)
	if errors.Is(err, graph.ErrBudget) || err == nil && p.HasLoops() {
		return nil, fmt.Errorf("roots are sought in formulas of up to %d operations, with the loops written out", mostOperations)
	} else if err != nil {
		return nil, err
	}
	s := survey{Options: options, ctx: ctx}
	s.Sign, s.Equations.Threads = sign, cmp.Or(options.Threads, runtime.GOMAXPROCS(0))
	var equations []*graph.Node
	for k, rows := 0, f.Rows(); k < rows.Len(); k++ {
		if lower, upper := rows.Range(k); lower == upper {
			equations = append(equations, p.Rows[1+k].Node)
		} else {
			s.Rows, s.strict = append(s.Rows, p.Apply(op.Mul, p.Const(math.Copysign(1, lower)), p.Rows[1+k].Node)), append(s.strict, rows.IsStrict(k))
		}
	}
	switch n := f.Dim(); {
	case n > MostUnknowns || len(equations) > MostUnknowns:
		return nil, fmt.Errorf("roots are sought in up to %d variables and equations; for more, minimize", MostUnknowns)
	case isCritical:
		s.System = exact.Lagrange(p.Graph, n, p.Rows[0].Node, equations)
	case equations == nil:
		return nil, errors.New("there is no equation to solve; inequalities only limit where to look")
	default:
		s.System = exact.NewSystem(p.Graph, n, equations)
	}
	for i := range f.Dim() {
		s.Domain = append(s.Domain, s.widened(problem.EntryOr(options.Lower, i, math.Inf(-1)), problem.EntryOr(options.Upper, i, math.Inf(1))))
	}
	r := s.report(branch.FindRoots(ctx, s.Equations))
	r.f, r.isCritical = f, isCritical
	return r, nil
}

// widened returns a range that allows for bounds such as 2*pi having been rounded. For interior optima it leaves out the bounds.
func (s survey) widened(lower, upper float64) interval.Interval {
	const roundings = 4 * problem.Epsilon
	margin := func(x float64) float64 {
		if s.Sign != 0 && lower < upper {
			return -min(roundings*math.Abs(x)+1/problem.Overflowing, math.MaxFloat64)
		}
		return roundings * math.Abs(x)
	}
	return interval.Of(lower-margin(lower), upper+margin(upper))
}

func (o Options) check(f *compiled.Function) error {
	switch {
	case f.Dim() == 0:
		return errors.New("there are no variables")
	case f.Integer != nil || f.Binary != nil:
		return errors.New("roots are sought among all real numbers; for a whole solution, minimize 0 under the equations")
	case o.Digits < 0 || o.Digits > descent.MostDigits:
		return fmt.Errorf("nadir works out from 1 to %d digits", descent.MostDigits)
	case o.Threads < 0:
		return errors.New("Options.Threads cannot be negative")
	}
	return problem.CheckBounds(o.Lower, o.Upper, f.Dim(), f.Variable)
}
