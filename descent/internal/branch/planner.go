package branch

import (
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/nadir/nadir/descent/internal/ipm"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/structured"
	"github.com/nadir/nadir/descent/internal/verdict"
)

// This file turns the solutions of relaxations into feasible points: it fixes the whole numbers, and solves locally for the rest.

// A planner makes brief solves, all on one program. It examines nothing but whether their ends are feasible.
type planner struct {
	problem *problem.Problem
	gauge   *problem.Gauge
	solver  *structured.Solver // nil if the problem has no program
	values  func(values, x []float64)
}

func (t *tree) newPlanner() *planner {
	p := problem.New(problem.Statement{Objective: t.f, Rows: t.f.Rows(), Formula: t.f, Maximize: t.Sign < 0, Lower: t.Lower, Upper: t.Upper}).Presolved(t.ctx, true)
	l := &planner{problem: p, gauge: problem.NewGauge(p), values: p.Objective.Values(1)}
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

// solveFrom adopts the end of a solve with the whole numbers and some other variables pinned, if that is the best point yet.
func (t *tree) solveFrom(start []float64, pinned []int) {
	if t.planner == nil {
		t.planner = t.newPlanner()
	}
	l := t.planner
	for i, isWhole := range t.Whole {
		if isWhole {
			start[i], pinned = min(max(math.Round(start[i]), math.Ceil(t.domain[i].Lo)), math.Floor(t.domain[i].Hi))+0, append(pinned, i)
		}
	}
	slices.Sort(pinned)
	pinned = slices.Compact(pinned)
	x, value := start, l.valueAt(start, nil)
	t.work += t.f.Cost(1) + 4*t.f.Size()
	if isSolved := len(pinned) == len(x) || value < math.Inf(1) && t.hasLeads() && t.parts[0].relaxer.IsLinear(); !isSolved && l.solver != nil {
		const perOperation = 0.1 // interval operations that take as long as one of a search's
		end := l.solver.Solve(structured.Task{Start: start, Pinned: pinned, Brief: true})
		t.work += int(perOperation * l.solver.Work() * float64(l.solver.Spent()))
		if dbg {
			fmt.Println("nlp", t.boxes, t.work, end.Status, end.Iterations, end.Value, l.valueAt(end.X, end.Sizes), value, t.lower(), t.parts[0].relaxer.following, t.parts[0].relaxer.tightening, t.parts[0].relaxer.Work())
		} //DBG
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
	if !(value < t.goal()-rounding*math.Abs(value)) {
		return
	}
	if t.Whole == nil {
		t.adopt(t.Descend(x))
	} else {
		t.adopt(&verdict.Verdict{Status: verdict.Stopped, Cause: verdict.Gap, Value: value, ValueError: rounding * math.Abs(value), At: x})
	}
}

var dbg = os.Getenv("DBG") != "" //DBG
