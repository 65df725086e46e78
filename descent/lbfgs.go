package descent

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lanes"
)

// An engine runs a projected L-BFGS descent in each of its lanes (Nocedal, 1980).
//
// All state is laid out as [variable][lane], so the two-loop recursion is a
// few vector sweeps. There is no separate line search: in each iteration every
// lane evaluates one trial point, and accepts it or shortens its own step. The
// lanes share one history ring, in which a rejected trial leaves a pair of
// zeros. A lane that has finished takes the next start.
type engine struct {
	space     *space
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

	point, size []float64 // one lane's column
	evaluations int
}

const (
	ended = -2 // and not yet unloaded
	idle  = -1
	fresh = 0 // the trial point is the start
)

// huge is the number of variables past which a descent no longer fits any cache.
const huge = 200_000

func newEngine(s *space, width int, evaluate func(value, gradient, x []float64)) *engine {
	shape := lanes.NewShape(s.n, width)
	e := &engine{space: s, refits: make([]int, width), n: s.n, width: width, shape: shape, evaluate: evaluate, age: make([]int, width),
		x: shape.Block(), grad: shape.Block(), trial: shape.Block(), trialGrad: shape.Block(), q: shape.Block()}
	e.point, e.size = e.trial[:s.n], e.q[:s.n] // a single lane needs no copies, and q is free between iterations
	if width > 1 {
		e.point, e.size = make([]float64, s.n), make([]float64, s.n)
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
	varied := differs(s.lower) || differs(s.upper)
	e.lower, e.upper, e.metric = spread(s.lower, varied), spread(s.upper, varied), shape.Block()
	lanes.Fill(e.metric, 1)

	pairs, row := min(s.n+2, 6), lanes.Pad(width)
	if s.n > huge { // reading the history costs more than its older pairs save
		pairs = 3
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
	e.reset(0, false)
	return e
}

func (e *engine) spent() (evaluations int) {
	evaluations, e.evaluations = e.evaluations, 0
	return evaluations
}

func (e *engine) reset(limit int, refitting bool) {
	for l := range e.age {
		e.age[l] = idle
	}
	e.newest, e.limit, e.refitting = 0, limit, refitting
}

func (e *engine) run(from source, iterations int, done <-chan struct{}) bool {
	size := e.n * e.width
	for ; iterations > 0 && !cancelled(done); iterations-- {
		busy := 0
		for l, age := range e.age {
			if age > fresh || age == ended && e.unload(l, from) || e.load(l, from) {
				busy++
			}
		}
		if busy == 0 {
			return false
		}
		e.evaluate(e.trialValue, e.trialGrad[:size], e.trial[:size])
		e.evaluations += busy

		clear(e.sums)
		e.shape.Measure(e.gs, e.sy, e.yy, e.ss, e.x, e.grad, e.trial, e.trialGrad, e.metric)
		for l, age := range e.age {
			if age == idle {
				e.weight[l] = -1
			} else if age > fresh && e.judge(l) || age == fresh && !e.begin(l) {
				if e.age[l] > e.limit {
					e.gs[l] = math.NaN() // it did not converge
				}
				e.age[l] = ended
			}
		}
		e.step()
	}
	return true
}

// load gives lane l its next start, if there is one.
func (e *engine) load(l int, from source) bool {
	if e.length[l] = from.start(l, e.point, e.size); e.length[l] == 0 {
		return false
	}
	e.place(l)
	e.refits[l] = 0
	return true
}

// place begins a descent in lane l from e.point, with the metric of e.size.
func (e *engine) place(l int) {
	for i, x := range e.point {
		e.trial[i*e.width+l], e.metric[i*e.width+l] = x, e.size[i]*e.size[i]
	}
	e.forget(l)
	e.age[l] = fresh
}

// refit goes on with a new metric if lane l's is far from right for e.point,
// where it has ended, as after a start at a very different magnitude.
func (e *engine) refit(l int) (again bool) {
	if e.refits[l]++; e.refits[l] > 3 || e.n > few && math.IsNaN(e.gs[l]) || !finite(e.value[l]) || e.ss[l] > runaway && e.refits[l] > 1 {
		return false
	}
	for i, x := range e.point {
		size := e.space.length(i, x)
		ratio := size * size / e.metric[i*e.width+l]
		e.size[i], again = size, again || ratio > 1e3 || ratio < 1e-3
	}
	if again {
		e.place(l)
		e.length[l] = firstStep / 10
	}
	return again
}

// forget empties lane l's history. A pair whose step is zero has no effect.
func (e *engine) forget(l int) {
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
func (e *engine) begin(l int) bool {
	e.value[l], e.weight[l], e.gs[l], e.ss[l] = e.trialValue[l], 0, 0, 0
	var steepest, sum float64
	for i := l; i < e.n*e.width; i += e.width {
		if slope := math.Abs(e.trialGrad[i]); slope > steepest && slope < math.Inf(1) {
			steepest = slope
		}
	}
	for i := l; i < e.n*e.width; i += e.width {
		if slope := e.trialGrad[i] / steepest; finite(slope) {
			sum += slope * slope * e.metric[i]
		}
	}
	e.factor[l], e.length[l] = -e.length[l]/steepest/math.Sqrt(sum), 1
	e.age[l]++
	return finite(e.value[l]) && finite(e.factor[l])
}

// Convergence is relative: to the value, or, where that tends to zero, to the variables' sizes.
const (
	valueTolerance = 1e-11
	stepTolerance  = 1e-10
	runaway        = 1e40 // a squared step past which the polish finds out where the descent is going
)

// judge accepts or rejects lane l's trial point, and reports whether its descent is over.
func (e *engine) judge(l int) (over bool) {
	value, trial, gs, sy, ss := e.value[l], e.trialValue[l], e.gs[l], e.sy[l], e.ss[l]
	e.age[l]++
	over = e.age[l] > e.limit || !(ss > stepTolerance*stepTolerance)

	// Armijo's test. An infinite slope uphill also means that the step was too long.
	if !(trial <= value+1e-4*gs && gs < 0 && sy <= math.MaxFloat64 && trial >= -math.MaxFloat64) {
		shrink := gs / (2 * (value + gs - trial)) // to the bottom of the parabola
		switch {
		case gs >= 0: // a bound turned the step uphill
			e.forget(l)
			shrink = 0.5
		case !(shrink > 0.1):
			shrink = 0.1
		case shrink > 0.5:
			shrink = 0.5
		}
		e.length[l] *= shrink
		e.weight[l] = -1
		return over || gs < 0 && -gs < 4*epsilon*math.Abs(value)
	}

	e.value[l] = trial
	if factor := sy / e.yy[l]; sy > -1e-12*gs && factor > 0 && factor <= math.MaxFloat64 {
		over = over || -gs <= valueTolerance*math.Abs(trial) && sy > -0.1*gs
		e.weight[l], e.factor[l], e.length[l] = 1/math.Sqrt(sy), -factor, 1
		if ahead := -gs - sy; ahead > 8*sy {
			e.length[l] = 8 * sy / ahead // barely curved: trust the model only so far
		}
	} else {
		e.weight[l] = 0
		e.length[l] *= 4 // curving downwards, which the history cannot hold
	}
	return over || ss > runaway
}

// unload hands on the end of lane l's descent, unless it goes on, as it then reports.
func (e *engine) unload(l int, from source) (again bool) {
	for i := range e.point {
		e.point[i] = e.x[i*e.width+l]
	}
	if e.refitting && e.refit(l) {
		return true
	}
	end := endpoint{x: e.point, value: e.value[l], slack: 100 * math.Abs(e.gs[l]), radius: 100 * math.Sqrt(e.ss[l]), unfinished: math.IsNaN(e.gs[l])}
	if !finite(end.value) {
		end.value, end.unfinished = math.NaN(), false
	}
	if !(end.radius < 1) || !finite(end.slack) {
		end.slack, end.radius = 0, 0 // its last step says nothing
	}
	e.age[l] = idle
	from.finish(l, end)
	return false
}

func (e *engine) abandon(from source) {
	for l, age := range e.age {
		if age > fresh || age == ended {
			e.gs[l], e.refits[l] = math.NaN(), math.MaxInt32
			e.unload(l, from)
		}
	}
}

// step records the judged trials and makes the next ones, by the two-loop recursion.
func (e *engine) step() {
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
