package verdict

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/newton"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/lanes"
)

// A Judge polishes and examines points of an objective within bounds. It is for one goroutine.
type Judge struct {
	newton.Solver
	floored                           func() bool
	convex, continuous, smooth, isFit bool
	attains                           bool // it is a convex polynomial, which nears no limit that it does not reach, and is level along a whole line if along a part
	singularities                     func() [][]interval.Interval
	lens                              lens // may be nil
}

// NewJudge returns one for a problem's objective. It knows nothing of the rows.
func NewJudge(ctx context.Context, p *problem.Problem) Judge {
	j := Judge{Solver: newton.New(ctx, p), floored: p.Floored, convex: p.Convex, isFit: p.Regression != nil, singularities: p.Singularities, lens: newLens(p)}
	if f := p.Formula; f != nil {
		j.continuous, j.smooth, j.attains = f.IsContinuous(), !f.HasKinks() && !f.HasJumps(), p.Convex && f.IsPolynomial()
	}
	return j
}

func (j Judge) in(space *problem.Space) Judge {
	j.Solver = j.In(space)
	return j
}

// budget returns the evaluations that one polish may take.
func (j Judge) budget() int {
	const (
		operations   = 4e9 // about half a second
		fewest, most = 2000, 1e6
		perVariable  = 5e4 // more than any probe of a small problem has needed
	)
	each := j.Objective.Cost(1) + 10*j.N
	if j.isFit { // each evaluation also feeds a factorization
		each *= j.N
	}
	return max(fewest, int(min(operations/float64(each), most, perVariable*float64(j.N))))
}

// Polish settles most points at once, by Newton's method. The others are probed;
// whenever a probe finds a lower point, as at a saddle, the descent goes on from there.
func (j Judge) Polish(x []float64, limit int) *Verdict {
	const (
		rounds = 60  // of probing; each should at least halve the distance to the end
		steps  = 300 // of Newton's method; at a minimum like x^8 each gains only an eighth
	)
	j.Begin(min(limit, j.budget()))
	p := j.At(x)
	for round := 0; round < rounds && !j.Exhausted(); round++ {
		j.Descend(p, steps)
		if v := j.runaway(p); v != nil {
			return v
		}
		j.Curvature.Update(j.Evaluator, p)
		soft, sure := j.Curvature.Soft(p)
		if len(soft) == 0 && !j.isOnHorizon(p) && j.isBowl(p) {
			return j.bowl(p, sure)
		}
		if v := j.examine(p, soft, round > 0); v != nil && !j.Exhausted() {
			return v
		}
	}
	if v := j.pole(p); v != nil && !j.Cancelled() {
		return v
	}
	return j.stopped(p, Iterations)
}

func (j Judge) verdictAt(p *local.Point, status Status) *Verdict {
	v := &Verdict{Status: status, Value: p.Value, At: p.X, ValueError: p.Noise}
	for i, x := range p.X {
		v.Boundary = v.Boundary || j.OnBound(i, x) && !j.IsFixed(i)
	}
	return v
}

func (j Judge) stopped(p *local.Point, cause Cause) *Verdict {
	v := j.verdictAt(p, Stopped)
	v.Cause = cause
	if j.Cancelled() {
		v.Cause = Cancelled
	}
	for i, g := range p.Gradient {
		if !j.Held(p, i) {
			v.Gradient = math.Hypot(v.Gradient, g)
		}
	}
	return v
}

// isBowl reports whether the positive curvature at p describes the function
// around it. It does not at a kink, or where the function only flattens out, as
// exp(-x) does. The test is that the slope turns as predicted on both sides, far
// beyond the Newton step that remains.
func (j Judge) isBowl(p *local.Point) bool {
	const (
		rough     = 0.1  // only the step's size matters
		converged = 100  // times the noise: the most that the step may still promise
		beyond    = 1e3  // times the step; a function that only flattens out cannot stay a parabola so far
		arrived   = 1e-6 // a relative step so short that it is not worth two passes over a costly function
	)
	if positive := j.Curvature.Solve(j.Step, p, newton.LeastDamping, rough); !positive || -local.Dot(j.Step, p.Gradient) > converged*p.Noise {
		return false
	}
	j.Along(j.Probe, p.X, 1, j.Step)
	hasArrived := j.Costly && j.Agree(p.X, j.Probe, arrived)
	if hasArrived && j.smooth && (j.convex || j.Curvature.IsOfSquares()) { // either leaves no room for an inflection
		return true
	} else if !hasArrived && !j.turns(p, j.Step, beyond) {
		return false
	}
	for i, unit := range j.Curvature.Units() {
		j.Step[i] = unit * j.Random.Signed(0.5, 1)
	}
	return j.turns(p, j.Step, 0)
}

// turns checks the curvature along direction, at least the given multiple of it away. It changes direction.
func (j Judge) turns(p *local.Point, direction []float64, least float64) bool {
	const (
		tiny     = 1e-9 // a relative move that is below any feature, and leaves seven digits of its own
		visible  = 1e3  // times the noise: a rise that shows three digits
		mismatch = 1.4  // the factor by which the turn of the slope may miss its prediction
	)
	// Measure in tiny steps of some variable: beside its length, and beside itself.
	natural, resolved := math.Inf(1), math.Inf(1)
	for i, d := range direction {
		if x := p.X[i]; j.OnBound(i, x) {
			direction[i] = 0
		} else if d != 0 {
			if step := tiny * j.Length(i, x); step < natural*math.Abs(d) {
				natural = step / math.Abs(d)
			}
			if step := tiny * math.Abs(x); x != 0 && step < resolved*math.Abs(d) {
				resolved = step / math.Abs(d)
			}
		}
	}
	if math.IsInf(natural, 1) {
		return true
	}
	lanes.Scale(direction, natural)
	least, resolved = least/natural, resolved/natural
	j.Product(j.Probe, p.X, direction)
	bend, slope := local.Dot(direction, j.Probe), local.Dot(direction, p.Gradient)
	matches := func(t float64) bool {
		for _, side := range []float64{t, -t} {
			j.Along(j.Spare.X, p.X, side, direction)
			j.Slope(&j.Spare)
			ratio := (local.Dot(direction, j.Spare.Gradient) - slope) / (side * bend)
			if !(ratio > 1/mismatch && ratio < mismatch) || math.Abs(j.Spare.Value-p.Value) > 2*t*t*bend+clearly*p.Noise+tiny*math.Abs(p.Value) {
				return false
			}
		}
		return true
	}
	// The right distance is above the rounding and below the function's features; any that works will do.
	rising := math.Sqrt(visible * p.Noise / bend)
	return slices.ContainsFunc([]float64{max(rising, min(resolved, 1)), rising, 1, resolved}, func(t float64) bool {
		return finite(t) && matches(max(t, least))
	})
}

// bowl returns the verdict on a point where the curvature is positive.
func (j Judge) bowl(p *local.Point, sure bool) *Verdict {
	if v := j.hole(p); v != nil {
		return v
	}
	spread := j.Curvature.Spread(p)
	j.tidy(p, spread)
	v := j.verdictAt(p, Optimal)
	v.Kind, v.AtError = Strict, spread
	if !sure && !j.convex {
		return j.stopped(p, Unverified)
	} else if !sure {
		v.Kind = Inconclusive
	}
	return v
}
