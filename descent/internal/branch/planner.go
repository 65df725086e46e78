package branch

import (
	"container/heap"
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/ipm"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/structured"
	"github.com/nadir/nadir/descent/internal/verdict"
)

// This file turns the solutions of relaxations into feasible points: it fixes the whole numbers, and solves locally for the rest.

// A planner makes brief solves, all on one program. It examines nothing but whether their ends are feasible.
type planner struct {
	problem        *problem.Problem
	gauge          *problem.Gauge
	solver         *structured.Solver // nil if the problem has no program
	values, errors func(values, x []float64)
}

func (t *tree) newPlanner() *planner {
	p := problem.New(problem.Statement{Objective: t.f, Rows: t.f.Rows(), Formula: t.f, Maximize: t.Sign < 0, Lower: t.Lower, Upper: t.Upper}).Presolved(t.ctx, true)
	l := &planner{problem: p, gauge: problem.NewGauge(p), values: p.Objective.Values(1), errors: t.f.ValueErrors(1)}
	if program := structured.New(p); program != nil {
		l.solver = program.NewSolver(t.ctx, p)
	}
	return l
}

// valueAt is +Inf where a point is not feasible.
func (l *planner) valueAt(x, sizes []float64) float64 {
	value := []float64{0}
	if l.values(value, x); math.IsNaN(value[0]) || l.gauge.Measure(x, sizes) > problem.SlackFactor || !l.gauge.IsModest(x) {
		return math.Inf(1)
	}
	return value[0]
}

// doubtAt returns the rounding of a value if that has taken most of its digits, as it does far out in (1 + 1/n)^n, and otherwise 0.
func (l *planner) doubtAt(x []float64, value float64) float64 {
	const much = 1e-8
	doubt := []float64{0}
	if l.errors(doubt, x); doubt[0] > much*math.Abs(value) && value != 0 && doubt[0] < math.Inf(1) {
		return doubt[0]
	}
	return 0
}

// isExcluded reports whether a point is on the edge of a strict inequality.
func (l *planner) isExcluded(x []float64) bool {
	l.gauge.Measure(x, nil)
	for k, rows := 0, l.problem.Formula.Rows(); k < rows.Len(); k++ {
		if rows.IsStrict(k) && math.Abs(l.gauge.Values[k]) <= l.gauge.Errors[k] {
			return true
		}
	}
	return false
}

// hasLeads reports whether a relaxation gives the starts for descents.
func (t *tree) hasLeads() bool { return t.parts[0].limits != nil && t.parts[0].relaxer != nil }

// follow rounds a solution of a part's relaxation, and goes on from there.
func (t *tree) follow(p *part, x []float64) {
	r, box, work := p.relaxer, slices.Clone(p.relaxer.region), p.relaxer.Work()
	defer func(before int) { r.following += t.work - before }(t.work)
	isLeft := r.Round(box, x)
	if t.work += r.Work() - work; !isLeft {
		return
	}
	start, pinned := t.promising(true), []int(nil)
	for k, i := range p.variables {
		if start[i] = x[k]; box[k].Width() <= problem.Epsilon*16*box[k].Size() {
			pinned = append(pinned, i)
		}
	}
	t.solveFrom(start, pinned)
}

// wander searches the plans that differ from the best in only some of its whole numbers, for a few boxes (large neighbourhood search).
// Those boxes are the tree's to settle too, so nothing rests on them.
func (t *tree) wander(p *part) {
	const mostBoxes, growth, most = 60, 1.15, 0.9
	r, b := p.relaxer, &box{ranges: slices.Clone(p.relaxer.region), lower: p.least, depth: 1}
	defer func(before int) { r.wandering += t.work - before + p.cost() }(t.work)
	open, work := queue(nil), r.Work()
	if r.Neighbourhood(b.ranges, r.Lift(p.centre), r.freed, t.random.Below) {
		open = queue{b}
	}
	t.work += r.Work() - work
	for done := 0; len(open) > 0 && done < mostBoxes && t.ctx.Err() == nil; {
		one := &task{part: p, dive: dive{stack: []*box{heap.Pop(&open).(*box)}, budget: mostBoxes - done}, upper: p.upper, below: min(p.cutoff, p.goal()-t.slack())}
		one.runRelaxed(t.ctx.Done())
		if t.work, done = t.work+one.work, done+max(one.done, 1); one.stuck != nil {
			one.stack = one.stack[:len(one.stack)-1]
		}
		open.take(one.stack)
		t.followLead(p)
	}
	if len(open) == 0 {
		r.freed = min(r.freed*growth, most)
	} else {
		r.freed /= growth
	}
}

// followLead follows the one that a part's last dive stopped for, if it did.
func (t *tree) followLead(p *part) {
	r := p.relaxer
	if r.lead == nil {
		return
	}
	x, isWhole := r.lead.x, r.lead.isWhole
	// Every other fraction is first taken to a minimum of the true problem, which a poor relaxation may be far from.
	if r.lead, r.leads = nil, r.leads+1; !isWhole && !r.IsLinear() && t.hasLeads() && r.leads%2 == 0 {
		before := t.work
		if end := t.solveLocally(x[:len(p.variables)], nil, false); end.Status == ipm.Converged {
			x = r.Lift(end.X)
		}
		r.following += t.work - before
	}
	t.follow(p, x)
}

func (t *tree) solveLocally(start []float64, pinned []int, isNear bool) structured.Outcome {
	const perOperation = 0.1 // interval operations that take as long as one of a search's
	solver := t.planner().solver
	if solver == nil {
		return structured.Outcome{Status: ipm.Undefined, X: start}
	}
	end := solver.Solve(structured.Task{Start: start, Pinned: pinned, Brief: true, Near: isNear})
	t.work += int(perOperation * solver.Work() * float64(solver.Spent()))
	return end
}

// solveFrom adopts the end of a solve with the whole numbers and some other variables pinned, if that is the best point yet.
func (t *tree) solveFrom(start []float64, pinned []int) {
	l := t.planner()
	for i, isWhole := range t.Whole {
		if isWhole {
			start[i], pinned = min(max(math.Round(start[i]), math.Ceil(t.domain[i].Lo)), math.Floor(t.domain[i].Hi))+0, append(pinned, i)
		}
	}
	slices.Sort(pinned)
	pinned = slices.Compact(pinned)
	x, value := start, l.valueAt(start, nil)
	t.work += t.f.Cost(1) + 4*t.f.Size()
	if isSolved := len(pinned) == len(x) || value < math.Inf(1) && t.hasLeads() && t.parts[0].relaxer.IsLinear(); !isSolved {
		t.solves++ // a low barrier keeps to the start's own valley, and a high one is surer to end somewhere
		end := t.solveLocally(start, pinned, t.solves%2 == 0)
		if reached := l.valueAt(end.X, end.Sizes); end.Status != ipm.Undefined && reached < value {
			x, value = end.X, reached
		} else if end.Status != ipm.Infeasible && math.IsInf(reached, 1) && end.Value < min(value, t.goal()-t.slack()) && l.gauge.IsModest(end.X) {
			// Rows that repeat each other have kept it from its last digits, which a whole descent takes more trouble over.
			t.work += patience
			if v := t.Descend(end.X); v != nil && v.At != nil && !v.Broken && v.Value < value {
				x, value = v.At, v.Value
			}
		}
	}
	const rounding = 1e-12
	if len(pinned) == len(x) && l.isExcluded(x) {
		return
	}
	if value < t.goal() {
		value += l.doubtAt(x, value)
	}
	if !(value < t.goal()-rounding*math.Abs(value)) {
		return
	}
	if t.Whole == nil {
		t.adopt(t.Descend(x))
	}
	if value < t.goal()-t.slack()/2-rounding*math.Abs(value) || t.Whole != nil {
		t.adopt(&verdict.Verdict{Status: verdict.Stopped, Cause: verdict.Gap, Value: value, ValueError: rounding * math.Abs(value), At: x})
	}
}
