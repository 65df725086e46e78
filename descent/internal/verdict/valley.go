package verdict

import (
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/nonsmooth"
	"github.com/nadir/nadir/descent/internal/problem"
)

// This file follows the floors of valleys, which may bend away from every ray.

// A stride is a first step along a valley, in the variable that changes most there.
type stride struct {
	variable int
	step     float64
}

const (
	walkLimit = 8 // valleys followed from one point

	// A first stride, as a share of its variable: enough to show a slope, and too little to leave the well.
	shortestStride, longestStride = 1e-3, 0.03
	// pastRise is that stride, as a multiple of where a straight ray rose: the floor has then bent away from the ray.
	pastRise = 30
)

func (j Judge) walks(p *local.Point, soft [][]float64, rises []float64, kink bool) (strides []stride) {
	add := func(i int, step float64) {
		if len(strides) < walkLimit && !j.IsFixed(i) && !slices.ContainsFunc(strides, func(w stride) bool { return w.variable == i }) {
			strides = append(strides, stride{i, min(max(step, shortestStride*math.Abs(p.X[i])), longestStride*j.Length(i, p.X[i]))})
		}
	}
	share := func(direction []float64, i int) float64 { return math.Abs(direction[i]) / j.Length(i, p.X[i]) }
	for k, direction := range soft {
		most := 0
		for i := range direction {
			if share(direction, i) > share(direction, most) {
				most = i
			}
		}
		step := pastRise * rises[k] * math.Abs(direction[most])
		if kink {
			step = shortestStride * j.Length(most, p.X[most])
		}
		add(most, step)
	}
	// The curvature does not show which way a kink runs, or an asymptote.
	for i := 0; i < j.N && (kink || len(soft) == 0); i++ {
		step := shortestStride * j.Length(i, p.X[i])
		if j.N <= problem.Dense && !kink {
			step = pastRise * rises[len(soft)+i] * j.Scale[i]
		}
		if j.N <= walkLimit || len(strides) < 2 {
			add(i, step)
		}
	}
	return strides
}

// profile holds variable i at the value to, and minimizes over the others. It
// starts from q, carried on in the way that q came from before, which may be nil.
func (j Judge) profile(q, before *local.Point, i int, to float64, kink bool) *local.Point {
	r := q.Clone()
	r.X[i] = j.Clamp(i, to)
	if before != nil && before.X[i] != q.X[i] {
		// The floor may run straight, or follow a power law, as along a hyperbola.
		line, power := r.Clone(), r.Clone()
		ahead := (r.X[i] - q.X[i]) / (q.X[i] - before.X[i])
		exponent := math.Log(r.X[i]/q.X[i]) / math.Log(q.X[i]/before.X[i])
		for k, x := range q.X {
			if k != i {
				line.X[k] = j.Clamp(k, x+ahead*(x-before.X[k]))
				if y := x * math.Pow(x/before.X[k], exponent); finite(y) {
					power.X[k] = j.Clamp(k, y)
				}
			}
		}
		r.Value = j.Value(r.X)
		for _, guess := range []*local.Point{line, power} {
			guess.Value = j.Value(guess.X)
			if guess.Value < r.Value {
				r = guess
			}
		}
	}
	if !finite(j.Value(r.X)) {
		j.reenter(r, i, math.Abs(r.X[i]-q.X[i])/j.Length(i, q.X[i]))
	}
	const steps = 50 // of Newton's method; the guess is near the floor
	pinned := j.in(j.Pinned(i, r.X[i]))
	pinned.Evaluate(r)
	if finite(r.Value) && j.N > 1 {
		pinned.Descend(r, steps)
		if kink {
			nonsmooth.Descend(pinned.Evaluator, r)
		}
	}
	return r
}

// isStationary reports whether every slope at p is only rounding. A slight one could lead far down.
func (j Judge) isStationary(p *local.Point) bool {
	for i, noise := range j.GradientNoise(p.X) {
		if math.Abs(p.Gradient[i]) > problem.SlackFactor*noise && !j.Held(p, i) {
			return false
		}
	}
	return true
}

// reenter looks for the domain near p, moving any one variable but i by about the given share of its length.
func (j Judge) reenter(p *local.Point, i int, share float64) {
	for k := range min(j.N, walkLimit) {
		x := p.X[k]
		for _, t := range []float64{1, -1, growth, -growth} {
			p.X[k] = j.Clamp(k, x+t*share*j.Length(k, x))
			if k != i && finite(j.Value(p.X)) {
				return
			}
		}
		p.X[k] = x
	}
}

// walk follows the floor of a valley from p, in growing steps of variable i. It
// moves p if the floor falls and then rises, gives a verdict if it never rises,
// and marks in free the variables that change along a level floor.
func (j Judge) walk(p *local.Point, i int, step float64, kink bool, free []bool) (v *Verdict, moved bool) {
	const (
		rungs     = 40   // reach 1e36 times the first stride, or with leaps the horizon
		remote    = 1e9  // times the scale; from there on, a function without a value has simply overflowed
		tagsAlong = 1e-4 // of the stride: the least change that makes another variable free
		leap      = 1e3  // a further growth of the stride, where nothing has happened
		calm      = 5    // for this many rungs
	)
	var before *local.Point
	lowest, q, rose := p, p, false
	for rung := 0; rung < rungs && !j.Exhausted(); rung++ {
		if j.Clamp(i, q.X[i]+step) == q.X[i] {
			rose = math.Abs(q.X[i]) < problem.Horizon
			break
		}
		next := j.profile(q, before, i, q.X[i]+step, kink)
		if lowest.Below(next) {
			rose = finite(next.Value) || math.Abs(q.X[i]) < remote*j.Scale[i] && lowest.Value > -problem.Overflowing
			break
		}
		if next.Below(lowest) {
			lowest = next
		} else if rung == 0 {
			for k, x := range next.X {
				free[k] = free[k] || math.Abs(x-p.X[k])/j.Length(k, x) > tagsAlong*math.Abs(step)/j.Length(i, x)
			}
			free[i] = true
			if !j.IsOpen(i) || j.attains && j.isStationary(p) {
				return nil, false
			}
		}
		before, q = q, next
		step *= growth
		if math.Abs(step) > leap*math.Abs(p.X[i]) && lowest == p && rung > calm && j.Value(q.X) == p.Value {
			step *= leap
		}
	}
	switch {
	case j.Exhausted():
	case !rose && j.IsOpen(i) && lowest != p:
		if v := j.trend(lowest, i, kink); v != nil {
			return v, false
		}
	case !rose && j.IsOpen(i):
		return j.asymptote(p, i, math.Copysign(1, step), kink)
	}
	if lowest != p {
		p.Set(lowest)
	}
	return nil, lowest != p
}
