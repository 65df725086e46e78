// Package lbfgs is the search's main descent: many at once, one in each vector lane.
package lbfgs

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/lanes"
)

// An Engine runs a projected L-BFGS descent in each of its lanes (Nocedal, 1980).
//
// All state is laid out as [variable][lane], so the two-loop recursion is a
// few vector sweeps. There is no separate line search: in each iteration every
// lane evaluates one trial point, and accepts it or shortens its own step. The
// lanes share one history ring, in which a rejected trial leaves a pair of
// zeros. A lane that has finished takes the next start.
type Engine struct {
	space     *problem.Space
	n, width  int
	refitting bool // starts may have any metric
	shape     *lanes.Shape
	evaluate  func(value, gradient, x []float64)
	limit     int // of iterations in one descent

	x, grad, trial, trialGrad, q []float64
	lower, upper, metric         []float64 // shared operands; the metric is the square of each variable's size

	// Pair k is scaled by 1/sqrt(s·y), which takes every division out of the recursion.
	steps, changes, alphas [][]float64
	newest                 int

	value, trialValue, length, factor, weight, gs, sy, yy, ss []float64 // by lane
	sums                                                      []float64 // gs to ss and the alphas, to clear at once
	refits                                                    []int
	age                                                       []int // iterations so far, or one of the states below
	waiting                                                   []int // the lanes that have ended or are idle

	point, size []float64 // one lane's column
	evaluations int
}

const (
	ended = -2 // and not yet unloaded
	idle  = -1
	fresh = 0 // the trial point is the start
)

const (
	history     = 6       // pairs; more seldom save as many iterations as they cost
	hugeHistory = 3       // out of the cache, reading the older pairs costs more than they save
	uncached    = 1 << 16 // variables, whose twenty blocks take 10 MB

	// Few is the most variables for which even a crawl is short.
	Few = 50

	runaway    = 1e40 // a squared step past which the polish finds out where the descent is going
	mostRefits = 3
	misfit     = 1e3 // the factor by which a metric must be wrong to be worth the loss of the history
)

// New returns an engine with that many lanes.
func New(s *problem.Space, width int, evaluate func(value, gradient, x []float64)) *Engine {
	shape := lanes.NewShape(s.N, width)
	e := &Engine{space: s, refits: make([]int, width), n: s.N, width: width, shape: shape, evaluate: evaluate, age: make([]int, width),
		x: shape.Block(), grad: shape.Block(), trial: shape.Block(), trialGrad: shape.Block(), q: shape.Block()}
	e.point, e.size = e.trial[:s.N], e.q[:s.N] // a single lane needs no copies, and q is free between iterations
	if width > 1 {
		e.point, e.size = make([]float64, s.N), make([]float64, s.N)
	}
	differs := func(list []float64) bool { return !slices.Equal(list[1:], list[:len(list)-1]) }
	spread := func(list []float64, whole bool) []float64 {
		if !whole {
			return shape.Constant(list[0])
		}
		block := shape.Block()
		for i, x := range list {
			lanes.Fill(block[i*width:][:width], x)
		}
		return block
	}
	varied := differs(s.Lower) || differs(s.Upper)
	e.lower, e.upper, e.metric = spread(s.Lower, varied), spread(s.Upper, varied), shape.Block()
	lanes.Fill(e.metric, 1)

	pairs, row := min(s.N+2, history), lanes.Pad(width)
	if s.N > uncached {
		pairs = hugeHistory
	}
	e.sums = lanes.Make((4 + pairs) * row)
	for k := range pairs {
		e.steps, e.changes = append(e.steps, shape.Block()), append(e.changes, shape.Block())
		e.alphas = append(e.alphas, e.sums[(4+k)*row:][:width])
	}
	e.gs, e.sy, e.yy, e.ss = e.sums[:width], e.sums[row:][:width], e.sums[2*row:][:width], e.sums[3*row:][:width]
	for _, p := range []*[]float64{&e.value, &e.trialValue, &e.length, &e.factor, &e.weight} {
		*p = lanes.Make(width)
	}
	e.Reset(0, false)
	return e
}

func (e *Engine) Spent() (evaluations int) {
	evaluations, e.evaluations = e.evaluations, 0
	return evaluations
}

func (e *Engine) Reset(limit int, refitting bool) {
	e.waiting = e.waiting[:0]
	for l := range e.age {
		e.age[l], e.waiting = idle, append(e.waiting, l)
	}
	e.newest, e.limit, e.refitting = 0, limit, refitting
}

func (e *Engine) Run(ctx context.Context, from local.Source, iterations int) bool {
	size := e.n * e.width
	for ; iterations > 0 && ctx.Err() == nil; iterations-- {
		busy := e.reload(from)
		if busy == 0 {
			return false
		}
		e.evaluate(e.trialValue, e.trialGrad[:size], e.trial[:size])
		e.evaluations += busy

		clear(e.sums)
		e.shape.Measure(e.gs, e.sy, e.yy, e.ss, e.x, e.grad, e.trial, e.trialGrad, e.metric)
		e.judge()
		e.step()
	}
	return true
}

// reload exchanges the ends of finished descents for new starts, and counts the busy lanes.
func (e *Engine) reload(from local.Source) (busy int) {
	waiting := e.waiting[:0]
	for _, l := range e.waiting {
		if e.age[l] == ended {
			e.unload(l, from)
		}
		if e.age[l] == idle {
			e.load(l, from)
		}
		if e.age[l] == idle {
			waiting = append(waiting, l)
		}
	}
	e.waiting = waiting
	return e.width - len(waiting)
}

// load gives lane l its next start, if there is one.
func (e *Engine) load(l int, from local.Source) {
	e.length[l], e.refits[l] = from.Start(l, e.point, e.size), 0
	if e.length[l] != 0 {
		e.place(l)
	}
}

// place begins a descent in lane l from e.point, with the metric of e.size.
func (e *Engine) place(l int) {
	for i, x := range e.point {
		e.trial[i*e.width+l], e.metric[i*e.width+l] = x, e.size[i]*e.size[i]
	}
	e.forget(l)
	e.age[l] = fresh
}

// refit goes on with a new metric if lane l's is far from right for e.point,
// where it has ended, as after a start at a very different magnitude.
func (e *Engine) refit(l int) (again bool) {
	e.refits[l]++
	if e.refits[l] > mostRefits || e.n > Few && math.IsNaN(e.gs[l]) || !lanes.Finite(e.value[l]) || e.ss[l] > runaway && e.refits[l] > 1 {
		return false
	}
	for i, x := range e.point {
		size := e.space.Length(i, x)
		ratio := size * size / e.metric[i*e.width+l]
		e.size[i], again = size, again || ratio > misfit || ratio < 1/misfit
	}
	if again {
		e.place(l)
		e.length[l] = local.FirstStep / 10
	}
	return again
}

// forget empties lane l's history. A pair whose step is zero has no effect.
func (e *Engine) forget(l int) {
	for _, step := range e.steps {
		if e.width == 1 {
			clear(step)
			continue
		}
		for i := l; i < e.n*e.width; i += e.width {
			step[i] = 0
		}
	}
}

// begin accepts lane l's start, and scales its first step. It reports false if there is no slope to follow.
func (e *Engine) begin(l int) bool {
	e.value[l], e.weight[l], e.gs[l], e.ss[l] = e.trialValue[l], 0, 0, 0
	var steepest, sum float64
	for i := l; i < e.n*e.width; i += e.width {
		if slope := math.Abs(e.trialGrad[i]); slope > steepest && slope < math.Inf(1) {
			steepest = slope
		}
	}
	for i := l; i < e.n*e.width; i += e.width {
		if slope := e.trialGrad[i] / steepest; lanes.Finite(slope) {
			sum += slope * slope * e.metric[i]
		}
	}
	if e.n > Few { // or among very many, each would hardly move
		sum *= Few / float64(e.n)
	}
	e.factor[l], e.length[l] = -e.length[l]/steepest/math.Sqrt(sum), 1
	return lanes.Finite(e.value[l]) && lanes.Finite(e.factor[l])
}

// The step's length.
const (
	leastShrink, mostShrink = 0.1, 0.5 // the usual safeguards on backtracking
	curved                  = 1e-12    // the change in slope, as a share of the slope, that makes a pair safe to keep
	bottomed                = 0.1      // the same share, that shows a small fall to be near a minimum and not on a long slope
	trusted                 = 8        // times the last step: how far a barely curved model is followed
	growth                  = 4        // where the function curves downwards, which the history cannot hold
)

// judge accepts or rejects each lane's trial point, and notes the descents that are over.
// In a few variables this is a quarter of the work, so the rows are cut to one length, which spares their bounds checks.
func (e *Engine) judge() {
	n := len(e.age)
	ages, values, trials, lengths, factors, weights := e.age, e.value[:n], e.trialValue[:n], e.length[:n], e.factor[:n], e.weight[:n]
	slopes, bends, changes, steps := e.gs[:n], e.sy[:n], e.yy[:n], e.ss[:n]
	e.waiting = e.waiting[:0]
	for l, age := range ages {
		value, trial, gs, sy, ss := values[l], trials[l], slopes[l], bends[l], steps[l]
		over := age >= e.limit || !(ss > local.StepTolerance*local.StepTolerance)
		switch {
		case age < fresh:
			weights[l], e.waiting = -1, append(e.waiting, l)
			continue
		case age == fresh:
			over = !e.begin(l)
		case !(trial <= value+local.Armijo*gs && gs < 0 && sy <= math.MaxFloat64 && trial >= -math.MaxFloat64): // an infinite slope uphill also means that the step was too long
			e.shorten(l)
			over = over || gs < 0 && -gs < 4*problem.Epsilon*math.Abs(value)
		default:
			if factor := sy / changes[l]; sy > -curved*gs && factor > 0 && factor <= math.MaxFloat64 {
				over = over || -gs <= local.ValueTolerance*math.Abs(trial) && sy > -bottomed*gs
				weights[l], factors[l], lengths[l] = 1/math.Sqrt(sy), -factor, 1
				if ahead := -gs - sy; ahead > trusted*sy {
					lengths[l] = trusted * sy / ahead
				}
			} else {
				weights[l], lengths[l] = 0, growth*lengths[l]
			}
			values[l], over = trial, over || ss > runaway
		}
		if ages[l]++; over {
			if age >= e.limit {
				slopes[l] = math.NaN() // it did not converge
			}
			ages[l], e.waiting = ended, append(e.waiting, l)
		}
	}
}

// shorten rejects lane l's trial point, and aims for the bottom of the parabola through it.
func (e *Engine) shorten(l int) {
	gs := e.gs[l]
	shrink := gs / (2 * (e.value[l] + gs - e.trialValue[l]))
	switch {
	case gs >= 0: // a bound turned the step uphill
		e.forget(l)
		shrink = mostShrink
	case !(shrink > leastShrink):
		shrink = leastShrink
	case shrink > mostShrink:
		shrink = mostShrink
	}
	e.length[l], e.weight[l] = shrink*e.length[l], -1
}

// unload hands on the end of lane l's descent, unless it goes on with a new metric.
func (e *Engine) unload(l int, from local.Source) {
	for i := range e.point {
		e.point[i] = e.x[i*e.width+l]
	}
	if e.refitting {
		if again := e.refit(l); again {
			return
		}
	}
	end := local.Endpoint{X: e.point, Value: e.value[l], Slack: local.Margin * math.Abs(e.gs[l]), Radius: local.Margin * math.Sqrt(e.ss[l]), Unfinished: math.IsNaN(e.gs[l])}
	if !lanes.Finite(end.Value) {
		end.Value, end.Unfinished = math.NaN(), false
	}
	if !(end.Radius < 1) || !lanes.Finite(end.Slack) {
		end.Slack, end.Radius = 0, 0 // its last step says nothing
	}
	e.age[l] = idle
	from.Finish(l, end)
}

func (e *Engine) Abandon(from local.Source) {
	for l, age := range e.age {
		if age > fresh || age == ended {
			e.gs[l], e.refits[l] = math.NaN(), mostRefits
			e.unload(l, from)
			e.waiting = append(slices.DeleteFunc(e.waiting, func(k int) bool { return k == l }), l)
		}
	}
}

// step records the judged trials and makes the next ones, by the two-loop recursion.
func (e *Engine) step() {
	pairs := len(e.steps)
	if e.width == 1 && e.age[0] == ended && e.weight[0] > 0 {
		e.weight[0] = 0 // it needs no more history
	}
	if e.width > 1 || e.weight[0] > 0 {
		e.newest = (e.newest + 1) % pairs
		e.shape.Commit(e.weight, e.steps[e.newest], e.changes[e.newest], e.x, e.grad, e.trial, e.trialGrad)
	} else if e.weight[0] == 0 { // a lane on its own need not give up a pair
		copy(e.x, e.trial)
		copy(e.grad, e.trialGrad)
	}
	if e.width == 1 && e.age[0] == ended {
		return
	}
	k := e.newest
	e.shape.Project(e.alphas[k], e.q, e.x, e.grad, e.steps[k], e.lower, e.upper)
	for range pairs - 1 {
		older := (k + pairs - 1) % pairs
		e.shape.Eliminate(e.alphas[older], e.alphas[k], e.q, e.changes[k], e.steps[older])
		k = older
	}
	// The factor is negative, so from here q is the direction, and each alpha gains minus its beta.
	e.shape.Precondition(e.alphas[k], e.factor, e.q, e.changes[k], e.metric)
	for range pairs - 1 {
		newer := (k + 1) % pairs
		e.shape.Eliminate(e.alphas[newer], e.alphas[k], e.q, e.steps[k], e.changes[newer])
		k = newer
	}
	e.shape.Advance(e.length, e.alphas[k], e.trial, e.x, e.grad, e.q, e.steps[k], e.lower, e.upper)
}

// Advance runs an engine of one lane until it accepts a value below the given one, or
// ends. It returns the point that it has reached, which is valid until the next call.
func (e *Engine) Advance(ctx context.Context, from local.Source, below float64) (x []float64, value float64) {
	for busy := true; busy && ctx.Err() == nil && !(e.age[0] != idle && e.value[0] < below); {
		busy = e.Run(ctx, from, 1)
	}
	return e.x[:e.n], e.value[0]
}
