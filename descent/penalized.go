package descent

import (
	"math"

	"github.com/nadir/nadir/internal/lanes"
)

// A penalized engine descends within constraints. It stands between the engine
// and its source, and sends each lane round again, with better multipliers, until its end is nearly feasible.
type penalized struct {
	*engine
	*lagrangian
	from  source
	lanes []round

	rowErrorsAt func(rows, x, uncertainty []float64)
	exact       []float64 // no uncertainty
}

type round struct {
	x, size []float64 // where the lane's next descent begins
	count   int       // 0 if the lane needs a new start
	step    float64
}

const (
	bulkRounds     = 8
	nearlyFeasible = 1e-5 // a violation, relative to the row's size, that is left to the polish
	hopeless       = 1e-3
)

func (j *job) newPenalized(width int) *penalized {
	l := newLagrangian(j.f, j.Constraints, j.space, width)
	p := &penalized{engine: newEngine(j.space, width, l.evaluate), lagrangian: l, lanes: make([]round, width),
		rowErrorsAt: j.Constraints.Errors(), exact: lanes.Make(l.n)}
	for k := range p.lanes {
		p.lanes[k] = round{x: make([]float64, l.n), size: make([]float64, l.n)}
	}
	return p
}

func (p *penalized) reset(limit int, _ bool) {
	p.engine.reset(min(limit/2, 300), false)
	for k := range p.lanes {
		p.lanes[k].count = 0
	}
}

func (p *penalized) run(from source, iterations int, done <-chan struct{}) bool {
	p.from = from
	return p.engine.run(p, iterations, done)
}

func (p *penalized) abandon(source) {
	for k := range p.lanes {
		p.lanes[k].count = bulkRounds
	}
	p.engine.abandon(p)
}

func (p *penalized) start(lane int, x, size []float64) float64 {
	r := &p.lanes[lane]
	if r.count == 0 {
		if r.step = p.from.start(lane, r.x, r.size); r.step == 0 {
			return 0
		}
		p.lagrangian.begin(lane, 3)
	}
	r.count++
	p.rescale(lane, r.x)
	p.evaluations += 2 * p.lagrangian.width / 8
	for i, y := range r.x {
		x[i], size[i] = y, p.span(i, y)
	}
	return r.step
}

func (p *penalized) finish(lane int, end endpoint) {
	r := &p.lanes[lane]
	if !math.IsNaN(end.value) && p.hasShrunk(r.x, end.x) { // by the sizes out there, any violation would look small
		p.lagrangian.begin(lane, 3)
		if copy(r.x, end.x); r.count < bulkRounds {
			return
		}
		p.rescale(lane, end.x)
	}
	if !math.IsNaN(end.value) {
		var before float64
		for k := lane; k < len(p.rows); k += p.lagrangian.width {
			before = max(before, min(p.violations[k]/p.sizes[k], 1e3))
		}
		worst := p.update(lane, end.x, nil, 10)
		if r.count < bulkRounds && !(worst < nearlyFeasible) {
			if r.step = firstStep * min(worst, 1); worst < 10*before+10 {
				copy(r.x, end.x)
			} else { // the objective has outrun the penalty
				p.lagrangian.begin(lane, 3*math.Pow(30, float64(r.count)))
			}
			return
		}
		end.radius, end.unfinished = end.radius+10*worst, end.unfinished || worst >= nearlyFeasible
		end.slack += 10 * worst * min(worst*p.stiffness[lane], 1) * p.variation[lane]
		if worst >= nearlyFeasible { // it may have bought its low value
			end.slack = 10 * worst * p.variation[lane]
			for row, c := range p.base[:p.m] {
				end.slack += math.Abs(c * p.multipliers[row*p.lagrangian.width+lane])
			}
			end.value, end.slack = end.value+end.slack, 2*end.slack
		}
		if !(worst < hopeless && finite(end.value)) || p.isDeceptive(end.x) {
			end.value, end.slack = math.Inf(1), 0
			for row, c := range p.base[:p.m] {
				end.slack += math.Abs(p.excess(row, c))
			}
		}
	}
	r.count = 0
	p.from.finish(lane, end)
}

// hasShrunk reports whether a descent has come in from far beyond a variable's scale.
func (p *penalized) hasShrunk(from, to []float64) bool {
	for i, x := range from {
		if p.lagrangian.space.length(i, x) > 30*p.lagrangian.space.length(i, to[i]) {
			return true
		}
	}
	return false
}

// isDeceptive reports whether a point far out breaks a row by a good share of the row's own terms. Beside
// how much an exponential varies there, that can look like nothing. The rows must be in p.base.
func (p *penalized) isDeceptive(x []float64) bool {
	if !p.hasShrunk(x, p.lagrangian.space.scale) {
		return false
	}
	p.rowErrorsAt(p.other[:p.m], x, p.exact)
	for row, c := range p.base[:p.m] {
		if math.Abs(p.excess(row, c)) > 1e15*p.other[row] {
			return true
		}
	}
	return false
}
