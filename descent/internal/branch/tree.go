// Package branch encloses a formula's global minimum, by interval branch and bound.
//
// Descents supply a good point, and so an upper bound. The domain is then cut into
// boxes, each of which is shown, in arithmetic that rounds outward, to hold nothing
// much lower. The work goes in rounds of a fixed size, so a proof that finishes is
// the same on any number of cores.
package branch

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/random"
	"github.com/nadir/nadir/descent/internal/verdict"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/lanes"
)

// Settings say what is to be proved. Values and verdicts here are those of Sign times the formula, which is minimized.
type Settings struct {
	Sign         float64
	Lower, Upper []float64 // either may be nil
	Gap          float64   // see the public Options
	Threads      int
	Whole        []bool      // which variables are whole numbers; may be nil
	Relaxed      bool        // bound by linear programs too
	Trusting     bool        // take what floating point shows for true, where a proof needs more
	Starts       [][]float64 // to round and solve from, before any box
	Work         int         // if positive, the most to spend

	// Descend makes one descent, and Search a full search. Each returns the best
	// verdict so far, which may be nil. Search may be nil, and is called at most once.
	Descend func(start []float64) *verdict.Verdict
	Search  func() *verdict.Verdict
	// Closing, if not nil, is called between rounds.
	Closing func(Proof)
}

// A Proof and an Obstacle are described where package prove makes them public.
type (
	Proof struct {
		Proved       bool
		Lower, Upper float64
		Empty        bool
		Boxes        int
		Radius       float64
		Obstacle     Obstacle
		Variable     int
		Near         []float64
	}
	Obstacle string
)

const (
	Cancelled Obstacle = "cancelled"
	Memory    Obstacle = "memory"
	Unbounded Obstacle = "bounds"
	Precision Obstacle = "precision"
	Falling   Obstacle = "falling"
)

// A tree is the boxes of one proof.
type tree struct {
	Settings
	*model
	ctx    context.Context
	f      *compiled.Function
	domain []interval.Interval

	best          *verdict.Verdict
	floor, radius float64
	boxes, work   int
	due           int     // the work at which the next descent is made unprompted
	reopenedAt    float64 // the gap when the parts were last begun again
	planner       func() *planner
	solves        int
	random        random.Stream
}

// Work is counted in interval operations, of which a core does some 10^8 a second.
const (
	patience  = 600_000 // before the full search is worth its time
	briefWork = 4 * patience
)

// Prove prunes until the gap closes or something stops it, from the best verdict
// so far. If the boxes hold a point that is clearly lower than any descent has reached, it returns that too.
func Prove(ctx context.Context, f *compiled.Function, settings Settings, best *verdict.Verdict) (Proof, *verdict.Verdict, error) {
	t, err := newTree(ctx, f, settings, best)
	if t == nil {
		return Proof{Lower: math.Inf(-1), Upper: math.Inf(1), Obstacle: Cancelled}, nil, err
	}
	if !best.Is(verdict.Optimal) && t.parts[0].relaxer == nil {
		t.search()
	}
	for _, start := range t.Starts {
		if p := t.parts[0]; t.hasLeads() && p.relaxer.region != nil {
			t.follow(p, p.relaxer.Lift(start))
		} else {
			t.solveFrom(slices.Clone(start), nil)
		}
	}
	for isOwed := false; !t.best.Is(verdict.Unbounded); {
		stuck, found := t.round()
		// A descent moves every part, so it waits while most have yet to be searched.
		if isOwed = isOwed || found; isOwed && (t.loaded < mostLoaded || t.proof().Proved) || t.work > t.due && !t.hasLeads() {
			t.descend(isOwed)
			isOwed = false
		}
		if proof, over := t.review(stuck, found); over {
			return proof, t.unreached(), nil
		}
	}
	proof := t.proof()
	proof.Obstacle = Falling
	return proof, nil, nil
}

// IsBlind reports whether descents may have missed what a few boxes would show:
// they met no feasible point, had jumps within rows, or ended where rows and kinks form a wedge.
func IsBlind(p *problem.Problem, best *verdict.Verdict) bool {
	const fewestBoxes = 100 // that the work must allow
	if p.Formula == nil || p.Formula.Cost(1) > patience/fewestBoxes {
		return false
	}
	return best == nil || p.Model != nil && p.Model.HasSteps() && p.Rows != nil || best.Status == verdict.Infeasible ||
		p.Stated != nil && (best.Kind == verdict.Kink || best.Kind == verdict.Inconclusive || best.Status == verdict.Stopped)
}

// Glance does a bounded amount of the work of [Prove], for the sake of the starts that it gives to descend.
func Glance(ctx context.Context, p *problem.Problem, threads int, best *verdict.Verdict, descend func(start []float64) *verdict.Verdict) *verdict.Verdict {
	const mostDescents = 8 // prompted by better points; along a wedge those never end
	lower, upper := p.Limits()
	settings := Settings{Sign: p.Sign, Lower: lower, Upper: upper, Threads: threads, Descend: descend, Work: briefWork}
	if p.Model != nil && p.Model.HasSteps() && p.Rows != nil { // its jumps are whole numbers by another name
		settings.Relaxed, settings.Trusting, settings.Work = true, true, 2*hopelessWork
	}
	t, _ := newTree(ctx, p.Formula, settings, best)
	if t == nil {
		return nil
	}
	for descents, over := 0, false; !over && !t.best.Is(verdict.Unbounded); {
		stuck, found := t.round()
		if found && descents < mostDescents || t.work > t.due && !t.best.Is(verdict.Optimal) {
			t.descend(found)
			descents++
		}
		_, over = t.review(stuck, found)
	}
	return t.unreached()
}

// newTree returns nil if there is an error, or if ctx ends first.
func newTree(ctx context.Context, f *compiled.Function, settings Settings, best *verdict.Verdict) (*tree, error) {
	const typical = 1e-3 // of the range of values: a minimum nearer zero than this needs no more relative digits
	t := &tree{Settings: settings, ctx: ctx, f: f, domain: make([]interval.Interval, f.Dim()), reopenedAt: math.Inf(1)}
	for i := range t.domain {
		t.domain[i] = interval.Of(problem.EntryOr(t.Lower, i, math.Inf(-1)), problem.EntryOr(t.Upper, i, math.Inf(1)))
	}
	t.planner, t.random = sync.OnceValue(t.newPlanner), random.Fixed()
	built := make(chan error, 1)
	go func() { // writing out a large formula takes seconds
		var err error
		t.model, err = newModel(ctx, f, settings, t.domain)
		built <- err
	}()
	select {
	case err := <-built:
		if err != nil {
			return nil, err
		}
	case <-ctx.Done():
		return nil, nil
	}
	if t.floor = min(1, typical*t.spread(best)); t.Trusting { // the good plans may be a tiny share of that range, so allow only for rounding
		t.floor *= typical * typical
	}
	t.adopt(best)
	return t, nil
}

// review takes stock after a round, and reports whether the proof is over.
func (t *tree) review(stuck *task, found bool) (proof Proof, over bool) {
	proof = t.proof()
	switch {
	case proof.Proved:
	case t.Trusting && t.waiting() == 0 && stuck == nil && proof.Upper < math.Inf(1):
		proof.Proved = true
	case t.ctx.Err() != nil:
		proof.Obstacle = Cancelled
	case t.Search != nil && (stuck != nil || t.work > patience && (t.parts[0].relaxer == nil || t.work > hopelessWork && (!t.best.Is(verdict.Optimal) || t.work > 10*hopelessWork))):
		t.search()
	case stuck != nil && !found:
		proof.Obstacle, proof.Variable, proof.Near = stuck.explain(t.incumbent())
	case t.waiting() == 0 && proof.Upper-proof.Lower < t.reopenedAt: // the minimum has shrunk, and with it the gap that the first parts were proved to
		t.reopenedAt = proof.Upper - proof.Lower
		for _, part := range t.parts {
			part.open()
		}
	case t.waiting() == 0:
		proof.Obstacle, proof.Near = Precision, t.incumbent()
	case t.waiting() > 2*roomForBoxes:
		proof.Obstacle = Memory
	case t.Work > 0 && t.work > t.Work:
		proof.Obstacle = Effort
	case t.Closing != nil:
		t.Closing(proof)
	}
	return proof, proof.Proved || proof.Obstacle != ""
}

func (t *tree) proof() Proof {
	proof := Proof{Lower: t.lower(), Upper: t.upper(), Boxes: max(t.boxes, 1), Radius: t.radius}
	if t.hasWholeValues() {
		proof.Lower = math.Ceil(proof.Lower) + 0
	}
	proof.Empty = math.IsInf(proof.Lower, 1)
	proof.Proved = proof.Empty || proof.Upper < math.Inf(1) && proof.Upper-proof.Lower <= t.gap()
	return proof
}

// gap returns the width that a proof must reach.
func (t *tree) gap() float64 {
	const usual = 1e-6 // relatively, as other global solvers have it
	if t.Gap > 0 {
		return t.Gap
	}
	gap := usual * max(math.Abs(t.goal()), t.floor)
	if t.hasWholeValues() { // then one unit matters, however large the value
		return min(gap, 0.5)
	}
	return gap
}

func (t *tree) hasWholeValues() bool {
	return len(t.parts) == 1 && t.parts[0].relaxer != nil && t.parts[0].relaxer.HasWholeValues()
}

// unreached returns the boxes' own best point if it is clearly below the descents', and otherwise nil.
func (t *tree) unreached() *verdict.Verdict {
	if t.goal() < math.Inf(1) && t.best != nil && t.best.Cause == verdict.Gap && t.best.Value <= t.goal()+t.best.Slack() {
		return t.best
	}
	if math.IsInf(t.upper(), 1) || t.best != nil && t.best.Status != verdict.Infeasible && (t.best.Status == verdict.Unbounded || t.best.Value <= t.upper()+t.gap()) {
		return nil
	}
	v := &verdict.Verdict{Status: verdict.Stopped, Cause: verdict.Precision, At: t.incumbent()}
	v.Value = t.Sign * t.f.Value(v.At)
	if t.ctx.Err() != nil {
		v.Cause = verdict.Cancelled
	}
	return v
}

// descend starts from the most promising box, and so finds what its centre only hints at.
func (t *tree) descend(found bool) {
	if start := t.promising(found); t.Whole != nil {
		t.solveFrom(start, nil)
	} else {
		t.adopt(t.Descend(start))
	}
	t.due = max(2*t.work, patience/8)
}

func (t *tree) search() {
	if t.Search != nil {
		t.adopt(t.Search())
		t.Search = nil
	}
}

// adopt takes from a new best verdict its upper bound, its multipliers and the region that it settles.
func (t *tree) adopt(v *verdict.Verdict) {
	if v == t.best {
		return
	}
	t.best = v
	if v == nil || v.At == nil || v.Status == verdict.Undefined || v.Status == verdict.Unbounded {
		return
	}
	t.over.Move(pointBox(v.At))
	for _, part := range t.parts {
		x := part.pick(v.At)
		if part.centre, part.basin = x, nil; part.code == nil {
			if value := t.over.Of(part.term); value.Flaws&interval.Gap == 0 && !value.IsEmpty() && value.Hi < part.upper {
				part.upper, part.best = value.Hi, x
			}
			continue
		}
		if part.limits != nil && v.Status == verdict.Optimal && part.usesIntervals() {
			part.setMultipliers(v.Rows)
		}
		if part.limits != nil && !v.Broken && (v.Status == verdict.Optimal || v.Cause == verdict.Gap) {
			part.hope = min(part.hope, v.Value)
		}
		if t.Trusting && part.hope < part.upper {
			part.upper, part.best = part.hope, x
		} else if value, radius := part.witness(x); value < part.upper {
			part.upper, part.best, t.radius = value, x, radius
		}
		if part.workers = nil; part.relaxer != nil {
			part.relaxer.worker = nil
		}
	}
}

// spread returns how far the middle one of some sampled values is from the lowest known, or +Inf if that says nothing.
func (t *tree) spread(best *verdict.Verdict) float64 {
	const samples = 32
	r, x, known := random.Fixed(), make([]float64, len(t.domain)), best.Is(verdict.Optimal)
	var values []float64
	for k := 0; k < samples && t.ctx.Err() == nil; k++ {
		for i, d := range t.domain {
			if centre := 0.0; math.IsInf(d.Width(), 0) {
				if known {
					centre = best.At[i]
				}
				centre = min(max(centre, d.Lo), d.Hi)
				d = d.Clip(centre-max(1, math.Abs(centre)), centre+max(1, math.Abs(centre)))
			}
			x[i] = r.Uniform(d.Lo, d.Hi)
		}
		if value := t.Sign * t.f.Value(x); lanes.Finite(value) {
			values = append(values, value)
		}
	}
	if known {
		values = append(values, best.Value)
	}
	slices.Sort(values)
	values = slices.Compact(values)
	if len(values) < 2 {
		return math.Inf(1)
	}
	return values[len(values)/2] - values[0]
}
