package descent

import (
	"math"
	"slices"
)

// This file judges descents that never arrive: those that run off to infinity,
// fall into a pole, or near a point where the function has no value.

func (s *solver) escaping(p *point, status Status, i int, limit float64) *verdict {
	if status == Unbounded && s.floored() {
		return s.stopped(p, Precision)
	}
	v := s.verdictAt(p, status)
	v.escape = &Escape{i, limit}
	if status == NotAttained && math.Abs(v.Value) < 4*v.ValueError+1e-100 {
		v.Value = 0
	}
	return v
}

// runaway returns the verdict if p has reached the horizon, or the end of the floating-point numbers.
func (s *solver) runaway(p *point) *verdict {
	far := -1
	for i, x := range p.x {
		if s.isOpen(i) && p.gradient[i]*x < 0 && (math.Abs(x) >= horizon && s.onBound(i, x) || p.value < -1e290 && math.Abs(x) > 1e-100) &&
			(far < 0 || math.Abs(p.gradient[i]*x) > math.Abs(p.gradient[far]*p.x[far])) {
			far = i
		}
	}
	switch {
	case far < 0:
		return nil
	case p.value < -1e290:
		if v := s.pole(p); v != nil {
			return v
		}
		return s.escaping(p, Unbounded, far, math.Copysign(math.Inf(1), p.x[far]))
	}
	if v := s.trend(p, far, false); v != nil {
		return v
	}
	v, _ := s.asymptote(p, far, math.Copysign(1, p.x[far]), false)
	return v
}

// isOnHorizon reports whether a variable that matters rests where only the search, and not the user, has a bound.
func (s *solver) isOnHorizon(p *point) bool {
	for i, x := range p.x {
		if math.Abs(x) >= horizon && s.onBound(i, x) && s.isOpen(i) && p.gradient[i] != 0 && s.lower[i] < s.upper[i] {
			return true
		}
	}
	return false
}

// trend judges a floor that is still falling at p, far out in variable i. It
// compares the fall over the last half of the way, counted in powers of ten,
// with that over the quarter before. log(log(x)) gains the same in each and
// has no limit; 1/log(x) gains half as much, and has one. It returns nil if the fall has stopped.
func (s *solver) trend(p *point, i int, kink bool) *verdict {
	size := min(s.scale[i], math.Abs(p.x[i])/1e4)
	at := func(share float64) *point {
		return s.profile(p, nil, i, math.Copysign(size*math.Pow(math.Abs(p.x[i])/size, share), p.x[i]), kink)
	}
	half, quarter := at(0.5), at(0.25)
	if !p.below(half) {
		return nil
	}
	late, early := half.value-p.value, quarter.value-half.value
	limit := math.Copysign(math.Inf(1), p.x[i])
	if late > 0.75*early && finite(late) {
		return s.escaping(p, Unbounded, i, limit)
	}
	v := s.escaping(p, NotAttained, i, limit)
	// Aitken's extrapolation, unless the last stretch shows that less is left.
	if rest := min(late*late/(early-late), max(0, 10*(at(0.9).value-p.value))); finite(rest) {
		if rest > 1e-6*early {
			v.Value -= rest
		}
		v.ValueError += rest / 100
		if math.Abs(v.Value) < rest+1e-30*early {
			v.Value = 0
		}
	}
	return v
}

// asymptote judges a floor that is level from p to infinity in variable i. It is
// either a plateau, as for max(0, 1 - x), or a fall too small to see, as for
// exp(-x). The two differ where they begin. It may also find lower ground, and move p.
func (s *solver) asymptote(p *point, i int, sign float64, kink bool) (v *verdict, moved bool) {
	straight := func(radial bool) func(float64) *point {
		return func(to float64) *point {
			q := p.clone()
			for k := range q.x {
				if radial && s.isOpen(k) && finite(to/p.x[i]) {
					q.x[k] = s.clamp(k, p.x[k]*(to/p.x[i]))
				}
			}
			q.x[i] = s.clamp(i, to)
			s.evaluate(q)
			return q
		}
	}
	paths := []func(float64) *point{straight(false)}
	if s.n > 1 {
		paths = append(paths, straight(true), func(to float64) *point { return s.profile(p, nil, i, to, kink) })
	}
	for _, path := range paths {
		if p.below(path(p.x[i] + sign*s.length(i, p.x[i]))) {
			continue
		}
		// Walk back, through the origin, to where the function changes.
		inner, clearest, to := p, p, p.x[i]
		for limit := -max(1e3*s.scale[i], math.Abs(to)); sign*to > limit && !p.below(inner) && !s.exhausted(); {
			to -= sign * max(math.Abs(to)/2, 1e-3*s.scale[i])
			if inner = path(to); inner.below(p) {
				p.set(inner)
				return nil, true
			} else if inner.value+2*inner.noise < clearest.value+2*clearest.noise {
				clearest = inner
			}
		}
		if clearest.noise < p.noise/100 { // p is lost in cancellation
			p.set(clearest)
			return nil, true
		}
		if p.below(inner) && s.fades(p, path, inner.x[i], p.x[i]+sign*s.length(i, p.x[i])) {
			return s.escaping(p, NotAttained, i, sign*math.Inf(1)), false
		}
	}
	return nil, false
}

// outward judges a point from which the function stays level as all variables grow in
// proportion, as a likelihood does for separable classes. A walk can lose so thin a floor.
func (s *solver) outward(p *point, kink bool) (v *verdict, moved bool) {
	q, far := p.clone(), -1
	for i, x := range p.x {
		if s.isOpen(i) && x != 0 && (far < 0 || math.Abs(x) > math.Abs(p.x[far])) {
			far = i
		}
	}
	for _, factor := range []float64{2, 1 << 10, 1 << 20} {
		for i, x := range p.x {
			if s.isOpen(i) {
				q.x[i] = s.clamp(i, x*factor)
			}
		}
		if s.evaluate(q); far < 0 || q.x[far] != p.x[far]*factor || p.below(q) {
			return nil, false
		}
	}
	return s.asymptote(p, far, math.Copysign(1, p.x[far]), kink)
}

// fades reports whether a path nears the value of p ever more slowly. It finds
// where the excess passes three levels, each a thousandth of the last. If the
// limit is reached at a finite place, the gaps between them shrink fast.
func (s *solver) fades(p *point, path func(float64) *point, inner, outer float64) bool {
	var at [3]float64
	crossing := func(level float64) float64 {
		high, low := inner, outer
		// Higher levels may lie further in than the first change that was seen.
		for k := 0; k < 12 && path(high).value-p.value <= level; k++ {
			high -= math.Copysign(max(math.Abs(high)/2, 0.1*math.Abs(inner-at[0])), outer-inner)
		}
		for k := 0; k < 64 && math.Abs(high-low) > 1e-11*math.Abs(high); k++ {
			if middle := between(high, low); path(middle).value-p.value > level {
				high = middle
			} else {
				low = middle
			}
		}
		return high
	}
	// The noise that counts is that where the function first changes.
	level := max(100*p.noise, 1e-280)
	if at[0] = crossing(level); path(at[0]).noise > level/100 {
		level = 100 * path(at[0]).noise
	}
	// Where the function never rises that far, the levels must be closer.
	for _, ratio := range []float64{1e3, 30, 5} {
		for k := range at {
			at[k] = crossing(level * math.Pow(ratio, float64(k)))
		}
		if path(at[2]).value-p.value > level*ratio*ratio {
			last, before := math.Abs(at[0]-at[1]), math.Abs(at[1]-at[2])
			return before > 1e-9*math.Abs(at[1]) && last > math.Pow(ratio, -0.1)*before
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

// landmarks returns the places in variable i that a descent can near without end: zero and the bounds.
func (s *solver) landmarks(i int) []float64 {
	marks := slices.Compact([]float64{s.lower[i], s.anchor(i), s.upper[i]})
	return slices.DeleteFunc(marks, func(x float64) bool { return math.Abs(x) >= horizon })
}

// approach moves variables that are close to a landmark closer still, by powers of ten, while that is lower.
func (s *solver) approach(p *point) {
	for i := range min(s.n, denseLimit) {
		for _, mark := range s.landmarks(i) {
			q := &s.spare
			for shrink := 1e-3; p.x[i] != mark && math.Abs(p.x[i]-mark) < 1e-3*s.scale[i]; shrink = max(shrink*shrink, 1e-24) {
				copy(q.x, p.x)
				q.x[i] = mark + (p.x[i]-mark)*shrink
				if s.evaluate(q); !q.below(p) {
					break
				}
				p.set(q)
			}
		}
	}
}

// pole returns the verdict if p is next to one: if the function gains no less
// in the nearest factor of a thousand in distance than in the next.
func (s *solver) pole(p *point) *verdict {
	x := slices.Clone(p.x)
	for i := range min(s.n, denseLimit) {
		distance, limit := 1e3*epsilon*math.Abs(p.x[i]), roundTo(p.x[i], 10)
		if math.Abs(p.x[i]) < 1e-12*s.scale[i] {
			distance, limit = 1e3*math.Abs(p.x[i])+1e-300, 0
		}
		for _, sign := range []float64{1, -1} {
			var values [3]float64
			for k, t := range [...]float64{1, 1e3, 1e6} {
				x[i] = s.clamp(i, p.x[i]+sign*t*distance)
				values[k] = s.value(x)
			}
			near, far := values[1]-values[0], values[2]-values[1]
			if !s.onBound(i, x[i]) && values[0] > p.value && finite(far) && far >= 0 && near > 0.9*far &&
				near > 1e-9*math.Abs(values[1]) && values[0]-p.value > 0.3*near &&
				!(math.Abs(p.gradient[i])*distance < 10*near && p.gradient[i] != 0 || p.gradient[i] == 0 && limit != 0) {
				return s.escaping(p, Unbounded, i, limit)
			}
		}
		x[i] = p.x[i]
	}
	return nil
}

// hole returns the verdict if p nears a place where the function has no value,
// or jumps up, as sin(x)/x and x*log(x) do at 0.
func (s *solver) hole(p *point) *verdict {
	q := p.clone()
	for i := range min(s.n, denseLimit) {
		x := p.x[i]
		for k, mark := range append(s.landmarks(i), s.clamp(i, roundTo(x, 4))) {
			if x == mark || math.Abs(x-mark) > 1e-5*s.length(i, x) {
				continue
			}
			q.x[i] = mark
			if s.value(q.x) <= p.value+1e-6*math.Abs(p.value) {
				continue
			}
			if s.evaluate(q); !p.below(q) {
				continue
			}
			there := q.value
			// All the way there it must stay as low. And the rim of a root is no hole, though rounding may put the mark outside it.
			q.x[i] = mark + (x-mark)*1e-3
			if q.x[i] == mark {
				q.x[i] = x
			}
			if s.evaluate(q); p.below(q) {
				continue
			}
			if s.turnsBack(q, i, mark) {
				continue
			}
			q.x[i] = s.clamp(i, mark-math.Copysign(max(math.Abs(x-mark), 1e-9*math.Abs(x)), x-mark))
			if finite(there) && there-p.value > 1e-6*math.Abs(p.value)+1e6*math.Abs(p.gradient[i]*(x-mark)) ||
				!finite(there) && (k < len(s.landmarks(i)) || finite(s.value(q.x))) {
				return s.escaping(s.clearest(p, i, mark), NotAttained, i, mark)
			}
		}
		q.x[i] = x
	}
	return nil
}

// turnsBack reports whether, nearer still to a mark, the slope points away from it. The
// minimum is then only very close, as for x*log(x) + 40x, and the values cannot show it.
func (s *solver) turnsBack(p *point, i int, mark float64) bool {
	q := p.clone()
	if nearer := mark + (p.x[i]-mark)*1e-60; nearer != mark {
		q.x[i] = nearer
	}
	s.slope(q)
	return finite(q.value) && -q.gradient[i]*math.Copysign(1, q.x[i]-mark) > 100*s.gradientNoise(q.x)[i]
}

// clearest returns the point that best shows the limit at a mark, where p may be lost in cancellation.
func (s *solver) clearest(p *point, i int, mark float64) *point {
	best, q := p, p.clone()
	for gap := p.x[i] - mark; math.Abs(gap) < s.length(i, mark) && best.noise > 1e-12*math.Abs(best.value); gap *= 2 {
		q.x[i] = s.clamp(i, mark+gap)
		if s.evaluate(q); q.value+2*q.noise < best.value+2*best.noise {
			best = q.clone()
		}
	}
	return best
}

// recedes returns the verdict if ever lower minima lie further out than v, as
// for x*sin(x): no single descent runs away there.
func (s *solver) recedes(v *verdict) *verdict {
	x := slices.Clone(v.At)
	far := 0
	for i := range x {
		if math.Abs(x[i])/s.prior[i] > math.Abs(x[far])/s.prior[far] {
			far = i
		}
	}
	if !s.isOpen(far) || math.Abs(x[far]) < 1e6*s.prior[far] {
		return nil
	}
	s.random = newStream(0, 0)
	for _, radial := range []bool{false, true} {
		var lows []float64 // the lowest of a sample, at each factor of a thousand
		for _, factor := range []float64{1e-3, 1, 1e3, 1e6, 1e9} {
			low := math.Inf(1)
			for range 200 {
				for i, at := range v.At {
					if x[i] = at; i == far || radial && s.isOpen(i) {
						x[i] = s.clamp(i, at*factor*s.random.uniform(0.5, 1))
					}
				}
				low = min(low, s.value(x))
			}
			lows = append(lows, low)
		}
		growing := lows[1] < lows[0] && lows[2] < v.Value
		for k := 2; k < len(lows); k++ {
			growing = growing && lows[k-1]-lows[k] > 0.75*(lows[k-2]-lows[k-1])
		}
		if growing && lows[0]-lows[1] > 0.01*math.Abs(lows[0]) && !s.floored() {
			return &verdict{status: Unbounded, Minimum: v.Minimum, escape: &Escape{far, math.Copysign(math.Inf(1), v.At[far])}}
		}
	}
	return nil
}

// drains reports whether a plateau slopes down, however gently, on the way to the best point.
func (s *solver) drains(plateau, best *verdict) bool {
	p, q := s.newPoint(), s.newPoint()
	copy(p.x, plateau.At)
	s.evaluate(&p)
	for _, all := range []bool{false, true} {
		level, changed := 0.0, 1.0
		move := func(t float64) {
			for i, x := range p.x {
				if q.x[i] = x; all || slices.Contains(plateau.Free, i) {
					q.x[i] = best.At[i] + (1-t)*(x-best.At[i])
				}
			}
			s.evaluate(&q)
		}
		for range 60 {
			if move((level + changed) / 2); q.below(&p) || p.below(&q) {
				changed = (level + changed) / 2
			} else {
				level = (level + changed) / 2
			}
		}
		if move(changed); q.below(&p) {
			return true
		}
	}
	return false
}
