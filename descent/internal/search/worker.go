package search

import (
	"math"

	"github.com/nadir/nadir/descent/internal/lbfgs"
	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/marquardt"
	"github.com/nadir/nadir/descent/internal/penalty"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/textbook"
	"github.com/nadir/nadir/internal/lanes"
)

// A worker is a descender, with the evaluators that go with it. It is for one goroutine.
type worker struct {
	*state
	descender local.Descender
	width     int
	sampler   *sampler                 // nil unless the starts are chosen among several
	errors    func(bound, x []float64) // made on first use
	bound     [1]float64
}

// newWorker picks the local method for the problem.
func (s *state) newWorker(width int) *worker {
	w, p := &worker{state: s, width: width}, s.problem
	switch {
	case s.Method != nil:
		w.descender = textbook.NewDescender(p, width, *s.Method)
	case s.interior:
		w.descender = s.program.NewDescender(s.ctx, p)
	case p.Rows != nil:
		w.descender = penalty.NewDescender(p, width)
	case p.Regression != nil:
		w.descender, w.sampler = marquardt.New(p.Regression, p.Space), newSampler(p, 1)
	case p.N > lbfgs.Few:
		w.descender = newAssisted(s.ctx, p, width, s.stepCost(width))
	default:
		w.descender = lbfgs.New(p.Space, width, p.Objective.Gradients(width))
	}
	return w
}

// iterationLimit bounds one descent. L-BFGS takes some ten iterations for each variable of a hard
// problem. A search gives up on slow descents early, and leaves the best to the polish.
func (s *state) iterationLimit() int {
	switch n := s.problem.N; {
	case s.Method != nil:
		return s.Method.Iterations
	case s.problem.Regression != nil && s.Restarts != 1:
		return 30 + 5*n
	case s.Restarts > 0:
		return 2000 + 50*n
	default:
		return 100 + 30*n
	}
}

// book enters the worker's evaluations in the ledger.
func (w *worker) book() {
	w.spend(w.descender.Spent())
	if w.sampler != nil {
		w.spend(w.sampler.spent())
	}
}

// addRounding adds its rounding error to an endpoint's value, so that cancellation far
// out or near a singularity cannot pass for a low value.
func (w *worker) addRounding(end *local.Endpoint) {
	if !lanes.Finite(end.Value) || w.problem.N > problem.Huge && w.cancelled() {
		return
	}
	if w.errors == nil {
		w.errors = w.problem.Objective.ValueErrors(1)
	}
	w.errors(w.bound[:], end.X)
	if bound := w.bound[0]; bound > local.ValueTolerance*math.Abs(end.Value) {
		end.Value, end.Slack = min(end.Value+bound, math.MaxFloat64), end.Slack+min(bound, math.Abs(end.Value))
	}
}
