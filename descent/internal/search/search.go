// Package search looks for the lowest minimum. Cheap descents run in bulk, from random starts
// and from hops away from earlier minima. Their ends are clustered in a pool,
// and only those that may be reported are polished and given a verdict.
package search

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/random"
	"github.com/nadir/nadir/descent/internal/structured"
	"github.com/nadir/nadir/descent/internal/textbook"
	"github.com/nadir/nadir/descent/internal/verdict"
)

// Settings steer a search. All but Method are described at the public Options.
type Settings struct {
	Restarts int
	All      bool
	Seed     uint64
	Threads  int // at least 1
	Progress func(descents int, best float64)
	Method   *textbook.Settings // makes the descents, if not nil
}

// A Search is one run on one problem.
type Search struct {
	*state
	restarter restarter
	settler   settler
	coverage  *Coverage
}

// state is what the parts of a search share.
type state struct {
	Settings
	ledger
	ctx  context.Context
	pool *pool
}

// The random streams that are not a start's. Those count up from 0.
const islandStreams, scanStream, underflowStream = -1, -100, -200

// New returns a search that has not begun. The program may be nil if the problem has no rows.
func New(ctx context.Context, p *problem.Problem, program *structured.Program, settings Settings) *Search {
	shared := &state{Settings: settings, ctx: ctx, pool: newPool(p, roomy, settings.All)}
	shared.problem, shared.program, shared.oneLane = p, program, settings.Method != nil && settings.Method.OneLane
	return &Search{state: shared, restarter: restarter{state: shared}, settler: settler{state: shared}}
}

// Explore makes the descents.
func (s *Search) Explore() {
	if s.Restarts == 1 || s.Restarts == 0 && s.problem.Convex {
		oneLane := s.oneLane
		s.oneLane = true // or the ledger would compile wide code, only to count its cost
		if solved := s.solveOnce(); solved {
			return
		}
		s.oneLane = oneLane || s.Restarts == 1
	}
	const fewest = 9 // variables for solves to be the better descents; below, many penalty descents fit in a vector
	s.interior = s.problem.Rows != nil && s.problem.N >= fewest && !s.cancelled() && (s.problem.Model == nil || !s.problem.Model.HasSteps())
	switch {
	case s.Restarts > 0:
		s.descents = 0
		s.restarter.restart(s.Restarts, false)
	case s.All:
		s.coverage = s.enumerate()
	default:
		s.explore()
	}
	s.restarter.release()
}

// solveOnce makes a single solve from the first start, where that is all that is wanted or needed. It reports whether that gave a verdict.
func (s *Search) solveOnce() (solved bool) {
	p := s.problem
	lifted := p.Rows != nil || p.Convex && p.Model != nil && (p.Model.HasKinks() || p.Model.IsLinear())
	if !lifted && s.Restarts == 0 {
		s.restarter.restart(1, false)
		s.settler.settle(1)
		lifted = s.pool.lowest() == nil // the domain is hard to find
	}
	if lifted {
		s.settler.solve(s.firstStart())
	}
	lowest := s.pool.lowest()
	solved = lowest != nil && lowest.verdict != nil && (lowest.verdict.Status == verdict.Optimal || lowest.verdict.Status != verdict.Stopped && (p.Convex || lowest.verdict.Status != verdict.Infeasible))
	if solved && s.All {
		s.coverage = &Coverage{Complete: p.Convex}
	}
	return solved || s.cancelled() && lowest != nil
}

// firstStart returns the user's start. A convex problem fills its gaps from the origin, since any start will do.
func (s *Search) firstStart() []float64 {
	p, r := s.problem, random.New(s.Seed, 0)
	x, size := make([]float64, p.N), make([]float64, p.N)
	p.First(&r, problem.Style{Size: 1}, x, size)
	for i := 0; i < p.N && p.Convex; i++ {
		if math.IsNaN(problem.EntryOr(p.Start, i, math.NaN())) {
			x[i] = p.Anchor(i)
		}
	}
	return x
}

// Settle polishes the ends that may be reported, and returns the best verdict, which may be nil.
func (s *Search) Settle() *verdict.Verdict {
	if s.pool.lowestIs(verdict.Unbounded) && !s.All {
		s.dropRunaways()
	}
	s.settler.settle(s.wanted())
	if ranked := s.pool.ranked(); len(ranked) > 0 {
		return ranked[0].verdict
	}
	return nil
}

// dropRunaways leaves in the pool only the ends that may be local minima: once the
// problem is known to be unbounded, the many that are still falling would take all the polish.
func (s *Search) dropRunaways() {
	const far = 1e6 // times a variable's scale, either way
	s.pool.entries = slices.DeleteFunc(s.pool.entries, func(e *entry) bool {
		runaway := e.Unfinished
		for i, x := range e.X {
			size := math.Abs(x) / s.problem.Prior[i]
			runaway = runaway || size > far || size < 1/far && e.reached() < 2
		}
		return runaway && e.verdict == nil && !e.started
	})
}

// DescendFrom makes one more descent, and then does as Settle does.
func (s *Search) DescendFrom(x []float64) *verdict.Verdict {
	if p := s.problem; p.Rows != nil && p.Model != nil && p.Model.HasSteps() { // a penalty would slide off the step that x is on
		s.settler.solve(x)
	} else {
		s.restarter.descendFrom(x)
	}
	return s.Settle()
}

// wanted returns the most minima that are reported.
func (s *state) wanted() int {
	if s.All {
		return maxMinima
	}
	return Listed
}

func (s *state) cancelled() bool { return s.ctx.Err() != nil }

// isOver reports whether nothing more can be learnt.
func (s *state) isOver() bool {
	return s.cancelled() || s.pool.lowestIs(verdict.Unbounded)
}

func (s *state) progress() {
	if lowest := s.pool.lowest(); s.Progress != nil && lowest != nil {
		s.Progress(s.descents, s.problem.Sign*lowest.Value)
	}
}

// explore is the default search: independent restarts while they suffice to see every minimum, and then hops.
func (s *Search) explore() {
	const (
		// A glance has this many restarts for each variable, up to a limit: a basin that holds a hundredth of the space is then missed once in a hundred times.
		perVariable, mostGlance = 192, 448
		mostInterior            = 64  // solves, which are dear; but each keeps to the rows, so they end in fewer places
		fewestHops              = 100 // that the budget must allow, for chains to get anywhere
	)
	s.survey()
	if s.problem.Rows != nil && !s.isOver() && !s.pool.lowestIs(verdict.Optimal) {
		s.tryOtherDescents()
	}
	s.visitLandmarks()
	if s.interior && !s.isOver() {
		s.restartWithin(interiorBudget, mostInterior-s.descents)
	}
	if s.isOver() || s.pool.lowest() == nil || s.problem.Convex { // which has no other well to find
		return
	}
	glance := min(perVariable*s.problem.N, mostGlance)
	s.restartWithin(max(glanceBudget, min(2*s.effort(), ruggedBudget)), glance)
	s.settler.settle(Listed)
	if s.isTame() && slices.ContainsFunc(s.pool.entries[1:], func(e *entry) bool { return !s.isAstray(e) }) { // where there are two, there may be more
		s.restartWithin(4*glanceBudget, glance)
		s.settler.settle(Listed)
	}
	if s.isOver() || s.affordable(searchBudget, fewestHops) < fewestHops && !s.interior {
		return
	}
	rugged := !s.isTame()
	if !rugged && s.problem.Rows == nil && s.problem.Regression == nil {
		rugged = s.scan()
	}
	if !rugged {
		return
	}
	if p := s.problem; p.Rows != nil && p.Model != nil && p.Model.HasSteps() { // the tree search that follows does better on fixed charges
		s.hop(interiorBudget / 4)
		return
	}
	if s.interior && isRoomy(s.problem) { // penalties can pass through the rows, to wells that solves do not reach
		if confirmed := s.hop(searchBudget / 3); confirmed {
			return
		}
		s.interior = false
	}
	s.hop(s.longBudget())
}

// isRoomy reports whether a problem's equations are few beside its variables, and those few enough for descents on a penalty.
func isRoomy(p *problem.Problem) bool {
	const variablesEach = 4
	equations := 0
	for k := range p.Rows.Len() {
		if lower, upper := p.Rows.Range(k); lower == upper && !p.IsBound[k] {
			equations++
		}
	}
	return variablesEach*equations < p.N && p.N <= problem.Dense
}

// visitLandmarks descends from any pole or narrow well that the formula shows, where that is below the best so far.
func (s *Search) visitLandmarks() {
	lowest := s.pool.lowest()
	if lowest == nil || s.isOver() {
		return
	}
	good := lowest.X
	for _, x := range s.problem.Landmarks(good) {
		switch lowest := s.pool.lowest(); {
		case s.isOver() || !(s.settler.judge().Value(x) < lowest.Value-lowest.Slack):
		case s.problem.Rows == nil:
			s.restarter.descendFrom(x)
			s.settler.settle(1)
			s.pool.lowest().marked = true
			s.calibrate()
		default: // beside a pole, no penalty can hold a descent to the rows
			if v := s.settler.polisher(0).Singular(x, good); v != nil {
				s.settler.file(&entry{verdict: v, hits: 1})
			}
		}
	}
}

// tryOtherDescents changes between penalties and solves, which fail in different places. It keeps the change if that finds a minimum.
func (s *Search) tryOtherDescents() {
	const tries = 16
	s.interior = !s.interior
	s.restarter.release()
	s.restarter.restart(max(2, min(tries, int(interiorBudget/s.descentCost()))), true)
	s.settler.settle(1)
	if !s.pool.lowestIs(verdict.Optimal) {
		s.interior = !s.interior
		s.restarter.release()
	}
}

// restartWithin makes as many restarts, up to a number, as keep the whole effort within a budget.
func (s *Search) restartWithin(budget float64, most int) {
	s.restarter.restart(s.affordable(budget, most), true)
}

// survey makes the first descents, and learns the variables' scales from them.
func (s *Search) survey() {
	const (
		first       = 64   // restarts: eight in each style of start
		mostHunting = 4096 // for a domain that is hard to find
		rescalings  = 4    // each may gain fifteen powers of ten
	)
	s.restarter.restart(max(2, s.affordable(ruggedBudget, first)), true)
	for more := 4 * first; s.pool.lowest() == nil && more <= mostHunting && !s.cancelled(); more *= 4 {
		s.restartWithin(10*ruggedBudget, more)
	}
	for range rescalings {
		s.settler.settle(1)
		if s.isOver() {
			return
		}
		if changed := s.calibrate(); !changed {
			return
		}
		s.restartWithin(ruggedBudget, first)
	}
}

// scan looks for a well that the descents have missed, by values alone, which
// are cheap. It reports whether it found a point below the best.
func (s *Search) scan() (found bool) {
	const (
		perAxis = 64 // points; as many as a grid of that many in two variables has, and n² times that in more
		remote  = 16 // one batch in so many lies where only the highest power counts
	)
	p, width, judge := s.problem, s.lanesFor(plenty), s.settler.judge()
	sampler, r := newSampler(p, width), random.New(s.Seed, scanStream)
	defer func() { s.spend(sampler.spent()) }()
	best, size, point := s.pool.lowest(), make([]float64, p.N), &judge.Spare
	for range int(min(glanceBudget/3/s.stepCost(width), math.Pow(perAxis*float64(p.N), 2)) / float64(width)) {
		style := p.Style(&r, true)
		if p.Open && r.OneIn(remote) {
			style = style.Resized(r.Magnitude(15, 60))
		}
		value := sampler.choose(point.X, func(x []float64) { p.Draw(&r, style, x, size) })
		if !(value < best.Value-best.Slack) {
			continue
		}
		judge.Evaluate(point)
		if point.Value+2*point.Noise < best.Value-best.Slack {
			s.pool.add(entry{Endpoint: local.Endpoint{X: point.X, Value: point.Value + point.Noise}})
			return true
		}
	}
	return false
}

// often is how many times a minimum must be reached to suggest that none of its kind has been missed.
const often = 4

// isTame reports whether the restarts have probably seen every minimum: there
// are few, each was reached often, and none is a plateau, where descents learn nothing.
func (s *Search) isTame() bool {
	minima, unexplained := 0, false
	for _, e := range s.pool.entries {
		switch v := e.verdict; {
		case v == nil:
			unexplained = unexplained || !s.isAstray(e)
		case v.Broken || v.Status == verdict.Stopped && s.isAstray(e):
		case v.Plateau && v.Blank && v.Kind == verdict.Flat, v.Status == verdict.Stopped,
			v.Status == verdict.NotAttained && minima > 0, e.reached() < min(often, s.descents) && !e.marked:
			return false
		default:
			minima++
		}
	}
	return minima < Listed && !(unexplained && minima > 1)
}

// isAstray reports whether an endpoint is probably only a descent that has not got back from far out:
// it is far beyond the scale of the best, or ran out of iterations on a smooth function.
func (s *state) isAstray(e *entry) bool {
	const far = 100 // times the best point's lengths; half of all starts are within 30
	p, best := s.problem, s.pool.lowest()
	if e.Unfinished && p.Open && best.verdict != nil && best.verdict.Kind == verdict.Strict {
		return true
	}
	for i, x := range e.X {
		if p.IsOpen(i) && math.Abs(x) > far*p.Length(i, best.X[i]) {
			return true
		}
	}
	return false
}
