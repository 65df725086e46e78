package descent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/search"
	"github.com/nadir/nadir/descent/internal/structured"
	"github.com/nadir/nadir/descent/internal/textbook"
	"github.com/nadir/nadir/descent/internal/verdict"
	"github.com/nadir/nadir/internal/lanes"
)

// A Method names a way to descend.
type Method string

const (
	Auto            Method = ""
	LBFGS           Method = "lbfgs"
	Newton          Method = "newton"
	GradientDescent Method = "gd"
	Momentum        Method = "momentum"
	Nesterov        Method = "nesterov"
	BoldDriver      Method = "bold-driver"
	Adam            Method = "adam"
	SGD             Method = "sgd" // only for a fit
)

func (m Method) rule() *textbook.Rule { return textbook.Named(string(m)) }

// Methods lists those for any function: all but [Auto] and [SGD].
func Methods() (all []Method) {
	for _, r := range textbook.Rules {
		if !r.Stochastic {
			all = append(all, Method(r.Name))
		}
	}
	return all
}

// UsesRate reports whether the method has a learning rate.
func (m Method) UsesRate() bool { return m.rule() != nil && m.rule().Rated }

// UsesBatches reports whether the method can take a fit's rows a few at a time.
func (m Method) UsesBatches() bool { return m.UsesRate() && m != BoldDriver }

// UsesMomentum reports whether the method uses Options.Momentum.
func (m Method) UsesMomentum() bool { return m.rule() != nil && m.rule().Momentous }

// Textbook holds the settings of a named method. Without Options.Restarts it
// runs once, from the start or a random point, and its end is judged but not polished.
// A setting that the method does not use is an error. Without a method, Momentum implies that one, and Rate implies GradientDescent.
type Textbook struct {
	Method     Method
	Rate       float64  // 0 picks a stable one from the curvature
	Momentum   *float64 // nil means 0.9
	Decay      float64  // multiplies the rate after each step; 0 means 1
	Iterations int      // 0 means DefaultIterations
	Tolerance  float64  // stop at a change in x shorter than this; 0 means near the rounding, and less than 0 never
	// Batch is how many of a fit's rows each step takes, in a shuffled order. 0 means all, or for SGD one.
	// An iteration is then an epoch: a pass over all the rows, of which there are DefaultEpochs unless Iterations says.
	Batch int

	// Observe, if not nil, sees each iterate of the descent from the first start. It must copy what it keeps.
	Observe func(Iterate)
}

// These limit a named method, unless its settings do.
const DefaultIterations, DefaultEpochs = 10_000, 100

// IsBatched reports whether the settings take rows a few at a time.
func (t Textbook) IsBatched() bool { return t.Batch > 0 || t.Method == SGD }

// Limit returns the most iterations that the settings allow.
func (t Textbook) Limit() int {
	if t.IsBatched() {
		return cmp.Or(t.Iterations, DefaultEpochs)
	}
	return cmp.Or(t.Iterations, DefaultIterations)
}

// An Iterate is a point on the path of a descent. Iteration 0 is the start.
type Iterate struct {
	Iteration    int
	Value        float64
	At, Gradient []float64
	Rate         float64 // of the step that led here; NaN for a method without one
}

// A Behaviour says how a textbook run went.
type Behaviour string

const (
	Converged   Behaviour = "converged"
	Diverging   Behaviour = "diverged"
	Oscillating Behaviour = "oscillating"
	Crawling    Behaviour = "crawling"   // far too slow to arrive
	Unfinished  Behaviour = "unfinished" // on its way when it was stopped
	Saddle      Behaviour = "saddle"     // came to rest where there is no minimum
)

// A Run is the diagnosis of a textbook run. Figures that do not apply are NaN.
type Run struct {
	Method     Method
	Behaviour  Behaviour
	Iterations int
	Rate       float64 // the first
	Momentum   float64
	Value      float64 // at the last iterate
	Distance   float64 // from the end to the minimum that it was heading for

	// From the curvature at that minimum, or else at the start:
	StableRate, BestRate, Condition float64

	Remedy *Remedy // for a run that did not arrive; nil if none of the settings tried did clearly better
}

// A Remedy is settings that were tried from the same start and for as long, and did better.
type Remedy struct {
	Rate, Momentum, Decay float64
	Value                 float64 // at its last iterate
	Iterations            int     // after which it had arrived; 0 if it did not
}

// Chosen returns the method that the settings name or imply.
func (t Textbook) Chosen() Method {
	switch {
	case t.Method == Auto && t.Momentum != nil:
		return Momentum
	case t.Method == Auto && t.Batch != 0:
		return SGD
	case t.Method == Auto && t.Rate != 0:
		return GradientDescent
	}
	return t.Method
}

func (t Textbook) settings() textbook.Settings {
	const usualMomentum = 0.9
	return textbook.Settings{Rule: t.Method.rule(), Rate: t.Rate, Momentum: *cmp.Or(t.Momentum, new(usualMomentum)),
		Decay: cmp.Or(t.Decay, 1), Iterations: t.Limit(), Tolerance: t.Tolerance}
}

func (t Textbook) check() error {
	switch momentum := t.settings().Momentum; {
	case t.Method != Auto && t.Method.rule() == nil:
		return fmt.Errorf("there is no method %s", t.Method)
	case !(t.Rate >= 0 && t.Decay >= 0 && lanes.Finite(t.Rate+t.Decay+t.Tolerance)) || t.Iterations < 0:
		return errors.New("the rate, the decay and the iterations cannot be negative")
	case !(momentum >= 0 && momentum < 1):
		return errors.New("the momentum must be at least 0 and below 1")
	case t.Method == Auto && (t.Decay != 0 || t.Iterations != 0 || t.Tolerance != 0):
		return errors.New("the decay, the iterations and the tolerance are for a named method; set Textbook.Method")
	case !t.Method.UsesRate() && (t.Rate != 0 || t.Decay != 0):
		return fmt.Errorf("the method %s has no rate and no decay", t.Method)
	case t.Batch < 0 || t.Batch > 0 && !t.Method.UsesBatches():
		return fmt.Errorf("the method %s cannot take batches of %d", t.Method, t.Batch)
	case !t.Method.UsesMomentum() && t.Momentum != nil:
		return fmt.Errorf("the method %s has no momentum", t.Method)
	}
	return nil
}

// observer returns Observe for the iterates of a problem, which always minimizes. It is nil if Observe is.
func (t Textbook) observer(p *problem.Problem) func(textbook.Iterate) {
	if t.Observe == nil {
		return nil
	}
	return func(it textbook.Iterate) {
		if p.Sign < 0 {
			it.Value, it.Gradient = -it.Value, slices.Clone(it.Gradient)
			lanes.Scale(it.Gradient, -1)
		}
		t.Observe(Iterate(it))
	}
}

// runMethod is the pipeline of a named method: one run and its diagnosis, and with restarts a search by that method.
func runMethod(ctx context.Context, p *problem.Problem, l labels, options Options) (*Result, error) {
	if p.Rows != nil || options.All {
		return nil, fmt.Errorf("the method %s takes only bounds as constraints, and cannot list every minimum", options.Method)
	}
	findings, settings := search.Findings{Descents: 1, Evaluations: 1}, options.settings()
	if data, hasRows := p.Objective.(batched); options.IsBatched() && (!hasRows || options.Restarts > 1) {
		return nil, errors.New("sgd and batches are for a fit, and make one run")
	} else if options.IsBatched() {
		settings.Epochs = data.Batches(max(options.Batch, 1))
	}
	start := textbook.FirstPoint(ctx, p, options.Seed)
	if !lanes.Finite(start.Value) {
		findings.Best.Verdict = verdict.Verdict{Status: verdict.Undefined, Value: math.NaN(), At: start.X}
		return newResult(findings, p.Sign, l), nil
	}
	if settings.Rated && settings.Rate == 0 {
		settings.Rate, findings.Evaluations = textbook.ChooseRate(ctx, p, start, settings)
	}
	path := textbook.Follow(ctx, p, start, settings, options.observer(p))
	end, run := verdict.NewJudge(ctx, p).Diagnose(path, settings)
	findings.Best.Verdict, findings.Evaluations = *end, findings.Evaluations+path.Evaluations
	if end.Status == verdict.Optimal {
		findings.Best.Hits = 1
		findings.Minima = []search.Found{findings.Best}
	}
	if options.Restarts > 1 {
		searching := options.search()
		searching.Method = &settings
		s := search.New(ctx, p, nil, searching)
		s.Explore()
		s.Settle()
		many := s.Conclude()
		findings.Descents, findings.Evaluations = many.Descents, findings.Evaluations+many.Evaluations
		if many.Best.Status != verdict.Undefined {
			findings.Best, findings.Minima, findings.More = many.Best, many.Minima, many.More
		}
	}
	findings.Best.Rows = verdict.Rows(p, &findings.Best.Verdict)
	r := newResult(findings, p.Sign, l)
	r.Run = &Run{Method: options.Method, Behaviour: Behaviour(run.Behaviour), Iterations: run.Iterations, Rate: run.Rate, Momentum: math.NaN(), Value: p.Sign * run.Value,
		Distance: run.Distance, StableRate: run.StableRate, BestRate: run.BestRate, Condition: run.Condition}
	if settings.Momentous {
		r.Run.Momentum = settings.Momentum
	}
	if run.Missed != nil {
		r.Run.Remedy = (*Remedy)(textbook.FindRemedy(ctx, p, path, settings, *run.Missed))
	}
	return r, nil
}

// traceFirst shows the observer a descent like the search's own, from the first start.
func traceFirst(ctx context.Context, p *problem.Problem, program *structured.Program, options Options) {
	start, observe := textbook.FirstPoint(ctx, p, options.Seed), options.observer(p)
	if !lanes.Finite(start.Value) {
		return
	}
	if p.Rows == nil {
		textbook.Follow(ctx, p, start, Textbook{Method: LBFGS}.settings(), observe)
		return
	}
	it, value, evaluate := textbook.Iterate{Gradient: start.Gradient, Rate: math.NaN()}, []float64{0}, p.Objective.Gradients(1)
	show := func(x []float64) {
		evaluate(value, it.Gradient, x)
		it.At, it.Value = x, value[0]
		observe(it)
		it.Iteration++
	}
	show(start.X)
	program.NewSolver(ctx, p).Solve(structured.Task{Start: start.X, Observe: show})
}
