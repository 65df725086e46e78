package verdict

import (
	"math"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/problem"
)

// This file judges descents that run off to infinity.

// steady is the share of one stretch's fall that the next must keep, for the fall to have no limit.
// log(log(x)) keeps all of it from one stretch to one twice as long, and 1/log(x) a half.
const steady = 0.75

// twoDigits is the multiple of the noise at which a number has that many.
const twoDigits = 100

// decades is the factor between the distances or the levels at which a limit is sampled.
const decades = 1e3

func (j Judge) escaping(p *local.Point, status Status, i int, limit float64) *Verdict {
	if status == Unbounded && j.floored() {
		return j.stopped(p, Precision)
	}
	v := j.verdictAt(p, status)
	v.Escape = &Escape{i, limit}
	if status == NotAttained && math.Abs(v.Value) < v.Slack()+1/problem.ExtremeScale {
		v.Value = 0
	}
	return v
}

// runaway returns the verdict if p has reached the horizon, or the end of the floating-point numbers.
func (j Judge) runaway(p *local.Point) *Verdict {
	far := -1
	for i, x := range p.X {
		if j.IsOpen(i) && p.Gradient[i]*x < 0 && (math.Abs(x) >= problem.Horizon && j.OnBound(i, x) || p.Value < -problem.Overflowing && math.Abs(x) > 1/problem.ExtremeScale) &&
			(far < 0 || math.Abs(p.Gradient[i]*x) > math.Abs(p.Gradient[far]*p.X[far])) {
			far = i
		}
	}
	switch {
	case far < 0:
		return nil
	case p.Value < -problem.Overflowing:
		if v := j.pole(p); v != nil {
			return v
		}
		return j.escaping(p, Unbounded, far, math.Copysign(math.Inf(1), p.X[far]))
	}
	if v := j.trend(p, far, false); v != nil {
		return v
	}
	v, _ := j.asymptote(p, far, math.Copysign(1, p.X[far]), false)
	return v
}

// isOnHorizon reports whether a variable that matters rests where only the search, and not the user, has a bound.
func (j Judge) isOnHorizon(p *local.Point) bool {
	for i, x := range p.X {
		if math.Abs(x) >= problem.Horizon && j.OnBound(i, x) && j.IsOpen(i) && p.Gradient[i] != 0 && !j.IsFixed(i) {
			return true
		}
	}
	return false
}

// trend judges a floor that is still falling at p, far out in variable i. It
// compares the fall over the last half of the way, counted in powers of ten,
// with that over the quarter before. It returns nil if the fall has stopped.
func (j Judge) trend(p *local.Point, i int, kink bool) *Verdict {
	const (
		shortest   = 1e4   // the way spans at least this factor
		lastPart   = 0.1   // of it, whose fall bounds what is left
		worthwhile = 1e-6  // of the early fall: a smaller rest is mostly the extrapolation's own error
		accuracy   = 0.01  // of the rest
		nothing    = 1e-30 // of the early fall
	)
	size := min(j.Scale[i], math.Abs(p.X[i])/shortest)
	at := func(share float64) *local.Point {
		return j.profile(p, nil, i, math.Copysign(size*math.Pow(math.Abs(p.X[i])/size, share), p.X[i]), kink)
	}
	half, quarter := at(0.5), at(0.25)
	if !p.Below(half) {
		return nil
	}
	late, early := half.Value-p.Value, quarter.Value-half.Value
	limit := math.Copysign(math.Inf(1), p.X[i])
	if late > steady*early && finite(late) {
		return j.escaping(p, Unbounded, i, limit)
	}
	v := j.escaping(p, NotAttained, i, limit)
	// Aitken's extrapolation, unless the last stretch shows that less is left.
	if rest := min(late*late/(early-late), max(0, (at(1-lastPart).Value-p.Value)/lastPart)); finite(rest) {
		if rest > worthwhile*early {
			v.Value -= rest
		}
		v.ValueError += accuracy * rest
		if math.Abs(v.Value) < rest+nothing*early {
			v.Value = 0
		}
	}
	return v
}

// asymptote judges a floor that is level from p to infinity in variable i. It is
// either a plateau, as for max(0, 1 - x), or a fall too small to see, as for
// exp(-x). The two differ where they begin. It may also find lower ground, and move p.
func (j Judge) asymptote(p *local.Point, i int, sign float64, kink bool) (v *Verdict, moved bool) {
	straight := func(radial bool) func(float64) *local.Point {
		return func(to float64) *local.Point {
			q := p.Clone()
			for k := range q.X {
				if radial && j.IsOpen(k) && finite(to/p.X[i]) {
					q.X[k] = j.Clamp(k, p.X[k]*(to/p.X[i]))
				}
			}
			q.X[i] = j.Clamp(i, to)
			j.Evaluate(q)
			return q
		}
	}
	paths := []func(float64) *local.Point{straight(false)}
	if j.N > 1 {
		paths = append(paths, straight(true), func(to float64) *local.Point { return j.profile(p, nil, i, to, kink) })
	}
	for _, path := range paths {
		if p.Below(path(p.X[i] + sign*j.Length(i, p.X[i]))) {
			continue
		}
		// Walk back, through the origin, to where the function changes.
		inner, clearest, to := p, p, p.X[i]
		for limit := -max(decades*j.Scale[i], math.Abs(to)); sign*to > limit && !p.Below(inner) && !j.Exhausted(); {
			to -= sign * max(math.Abs(to)/2, j.Scale[i]/decades)
			inner = path(to)
			if inner.Below(p) {
				p.Set(inner)
				return nil, true
			} else if inner.Value+2*inner.Noise < clearest.Value+2*clearest.Noise {
				clearest = inner
			}
		}
		if clearest.Noise < p.Noise/twoDigits { // p is lost in cancellation
			p.Set(clearest)
			return nil, true
		}
		if p.Below(inner) && j.fades(p, path, inner.X[i], p.X[i]+sign*j.Length(i, p.X[i])) {
			return j.escaping(p, NotAttained, i, sign*math.Inf(1)), false
		}
	}
	return nil, false
}

// outward judges a point from which the function stays level as all variables grow in
// proportion, as a likelihood does for separable classes. A walk can lose so thin a floor.
func (j Judge) outward(p *local.Point, kink bool) (v *Verdict, moved bool) {
	q, far := p.Clone(), -1
	for i, x := range p.X {
		if j.IsOpen(i) && x != 0 && (far < 0 || math.Abs(x) > math.Abs(p.X[far])) {
			far = i
		}
	}
	for _, factor := range []float64{2, 1 << 10, 1 << 20} /* exact, so that the proportions stay */ {
		for i, x := range p.X {
			if j.IsOpen(i) {
				q.X[i] = j.Clamp(i, x*factor)
			}
		}
		j.Evaluate(q)
		if far < 0 || q.X[far] != p.X[far]*factor || p.Below(q) {
			return nil, false
		}
	}
	return j.asymptote(p, far, math.Copysign(1, p.X[far]), kink)
}

// fades reports whether a path nears the value of p ever more slowly. It finds
// where the excess passes three levels, each a thousandth of the last. If the
// limit is reached at a finite place, the gaps between them shrink fast.
func (j Judge) fades(p *local.Point, path func(float64) *local.Point, inner, outer float64) bool {
	const (
		retreats  = 12     // towards the origin, by halves
		sharp     = 1e-11  // of the place: where bisection ends
		apart     = 1e-9   // of the place: a gap that bisection resolves
		least     = 1e-280 // level, well clear of underflow
		shrinking = 0.1    // the power of the ratio by which gaps may shrink; at a finite place it is 1 over the order of contact
	)
	// The bisections part ways only near their ends, and a place on a profile costs a whole solve.
	known := map[float64]float64{}
	excess := func(place float64) float64 {
		if _, ok := known[place]; !ok {
			known[place] = path(place).Value - p.Value
		}
		return known[place]
	}
	var at [3]float64
	crossing := func(level float64) float64 {
		high, low := inner, outer
		// Higher levels may lie further in than the first change that was seen.
		for k := 0; k < retreats && excess(high) <= level; k++ {
			high -= math.Copysign(max(math.Abs(high)/2, math.Abs(inner-at[0])/10), outer-inner)
		}
		for k := 0; k < 64 && math.Abs(high-low) > sharp*math.Abs(high); k++ {
			if middle := between(high, low); excess(middle) > level {
				high = middle
			} else {
				low = middle
			}
		}
		return high
	}
	// The noise that counts is that where the function first changes.
	level := max(twoDigits*p.Noise, least)
	at[0] = crossing(level)
	level = max(level, twoDigits*path(at[0]).Noise)
	// Where the function never rises that far, the levels must be closer.
	for _, ratio := range []float64{decades, 30, 5} {
		for k := range at {
			at[k] = crossing(level * math.Pow(ratio, float64(k)))
		}
		if excess(at[2]) > level*ratio*ratio {
			last, before := math.Abs(at[0]-at[1]), math.Abs(at[1]-at[2])
			return before > apart*math.Abs(at[1]) && last > math.Pow(ratio, -shrinking)*before
		}
	}
	return false
}

// between returns the number halfway from a to b, counting floating-point numbers.
func between(a, b float64) float64 {
	ordinal := func(x float64) int64 {
		if x < 0 {
			return -int64(math.Float64bits(-x))
		}
		return int64(math.Float64bits(math.Abs(x)))
	}
	middle := ordinal(a)/2 + ordinal(b)/2
	return math.Copysign(math.Float64frombits(uint64(max(middle, -middle))), float64(middle))
}
