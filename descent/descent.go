// Package descent finds the minima of a function, and says how sure it is.
//
// [Solve] takes a formula and its constraints as text. [Minimize] takes a
// compiled formula or a Go function. Both give the answers of the nadir command.
//
// Cheap descents run in bulk, many to a vector instruction, from random starts and
// from hops away from earlier minima. Only the points that get reported are then
// polished and examined, and a descent that never arrives gets a verdict that says
// why. No tolerance is absolute, so units do not matter.
package descent

import (
	"context"
	"errors"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent/internal/branch"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/search"
	"github.com/nadir/nadir/descent/internal/structured"
	"github.com/nadir/nadir/descent/internal/verdict"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/exact"
	"github.com/nadir/nadir/parse"
)

// Solve minimizes a formula such as "x^2 + 2y^2", within constraints such as
// "x + y >= 2" or "0 <= x <= 1". It takes a sentence too: "maximize xy subject to x + y = 3".
// A fault in the text is reported as a *parse.Error.
func Solve(ctx context.Context, formula string, options Options, constraints ...string) (*Result, error) {
	p, err := autodiff.Scope{}.Read(formula, constraints...)
	if err != nil {
		return nil, err
	}
	f, err := autodiff.Scope{}.CompileProblem(p)
	if err != nil {
		return nil, err
	} else if p.Goal == parse.Solve || p.Goal == parse.Critical {
		return nil, errors.New("the text asks for solutions or critical points, which package roots finds")
	} else if p.Goal == parse.Minimize && options.Maximize {
		return nil, errors.New("the text asks for the minimum, and Options.Maximize for the maximum")
	}
	options.Maximize, options.All = options.Maximize || p.Goal == parse.Maximize, options.All || p.Every
	r, err := Minimize(ctx, f, options)
	if err != nil {
		return nil, err
	}
	return r, r.Refine(ctx, 0)
}

// Minimize searches for the lowest minimum of f, within any constraints that it was compiled with. When ctx
// ends it returns the best point so far, as [Stopped]. An error means that the options are invalid.
// A panic in a Go function goes on in the caller's goroutine.
func Minimize(ctx context.Context, f Objective, options Options) (*Result, error) {
	if f == nil {
		return nil, errors.New("the objective is nil")
	}
	options, err := options.Whole(f)
	if err != nil {
		return nil, err
	} else if options.Integer != nil {
		return minimizeWhole(ctx, f, options)
	}
	return minimizeReal(ctx, f, options)
}

// minimizeReal lets whole numbers be any.
func minimizeReal(ctx context.Context, f Objective, options Options) (*Result, error) {
	options.Method = options.Chosen()
	r, err := minimizeClosed(ctx, f, options)
	if err != nil {
		return nil, err
	}
	r = heedStrictRows(ctx, f, options, r)
	if formula, ok := f.(*autodiff.Function); ok && len(r.Rows) == formula.Constraints().Len() {
		r.stated = exact.Minimum{Formula: compiled.Of(formula), Maximize: options.Maximize, Lower: options.Lower, Upper: options.Upper, Bounds: options.Bounds}
	}
	return r, nil
}

// minimizeClosed takes < and > as <= and >=.
func minimizeClosed(ctx context.Context, f Objective, options Options) (*Result, error) {
	statement, labels, err := state(f, options)
	if err != nil {
		return nil, err
	}
	p := problem.New(statement)
	if options.Method != Auto {
		return runMethod(ctx, p, labels, options)
	}
	p = p.Presolved(ctx, options.Restarts > 0)
	program := structured.New(p)
	if p.Rows != nil && ctx.Err() == nil {
		if err := program.Check(); err != nil {
			return nil, err
		}
	}
	if options.Observe != nil {
		traceFirst(ctx, p, program, options)
	}

	s := search.New(ctx, p, program, options.search())
	s.Explore()
	best := s.Settle()
	var unreached *verdict.Verdict
	if options.Restarts == 0 && ctx.Err() == nil && !p.Convex && branch.IsBlind(p, best) {
		unreached = branch.Glance(ctx, p, options.threads(), best, s.DescendFrom)
	}
	findings := s.Conclude()
	if unreached != nil {
		findings.Best = search.Found{Verdict: *unreached}
	}
	findings.Best.Rows = verdict.Rows(p, &findings.Best.Verdict)
	return newResult(findings, p.Sign, labels), nil
}
