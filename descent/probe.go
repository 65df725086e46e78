package descent

import (
	"math"
	"slices"
)

// This file examines points that the curvature does not settle, by looking at
// values along rays and along the floors of valleys.

func (s *solver) axis(i int) []float64 {
	direction := make([]float64, s.n)
	direction[i] = s.scale[i]
	return direction
}

// A ray is what lies in one direction from a point.
type ray struct {
	lower bool    // it held a lower point, which was taken
	rise  float64 // the multiple of the direction at which it first rose; +Inf if it never did
	order float64 // the power of the distance with which it rose; 0 at a jump or an edge
	edge  bool    // the function ends
	shut  bool    // a bound is in the way at once
}

func (r ray) isKink() bool  { return !r.shut && finite(r.rise) && r.order < 1.6 }
func (r ray) isLevel() bool { return !r.shut && !finite(r.rise) }

// reach returns the multiples of direction that are barely resolved, and that cross the whole neighbourhood.
func (s *solver) reach(p *point, direction []float64) (least, most float64) {
	least, most = math.Inf(1), math.Inf(1)
	for i, d := range direction {
		if d != 0 {
			resolved := max(1e-13*math.Abs(p.x[i]), 1e-30*s.scale[i])
			if p.x[i] != 0 {
				resolved = min(resolved, max(1e-3*math.Abs(p.x[i]), 1e-100*s.scale[i]))
			}
			least = min(least, resolved/math.Abs(d))
			most = min(most, s.length(i, p.x[i])/math.Abs(d))
		}
	}
	return least, most
}

// cast follows a ray from p, with steps that grow from the rounding level. If it finds lower ground, p moves there.
func (s *solver) cast(p *point, sign float64, direction []float64) ray {
	const growth = 8
	r, q := ray{rise: math.Inf(1), shut: true}, &s.spare
	least, most := s.reach(p, direction)
	lowest, best, first := p.value, 0.0, 0.0
	for t := least; t <= most && finite(t) && !s.exhausted(); t *= growth {
		if !s.along(q.x, p.x, sign*t, direction) {
			continue
		}
		r.shut, q.value = false, s.value(q.x)
		if math.Abs(q.value-p.value) <= 2*p.noise {
			continue
		}
		if best > 0 && q.value >= lowest {
			break
		}
		if q.value < lowest {
			if s.evaluate(q); q.below(p) {
				lowest, best = q.value, t
			}
			continue
		}
		switch gain := q.value - p.value; {
		case first > 0 && r.order == 0 && finite(gain) && finite(first):
			r.order = max(math.Log(gain/first)/math.Log(t/r.rise), 1e-3)
		case first == 0 && gain > 16*p.noise:
			if s.evaluate(q); gain > 16*q.noise {
				r.rise, r.edge, first = t, !finite(gain), gain
				most = max(most, growth*t)
			}
		}
		// Look a little past the first rise, which may come from leaving a kink by a hair.
		if (r.order > 0 || r.edge) && t > 1e-7*most {
			break
		}
	}
	if r.lower = best > 0; r.lower {
		s.along(p.x, p.x, sign*best, direction)
		s.evaluate(p)
	}
	return r
}

// examine probes around p. It returns nil if it moved p lower, and otherwise
// the verdict. If the descent is crawling, it does not stop at the first gain.
func (s *solver) examine(p *point, soft [][]float64, crawling bool) *verdict {
	start := p.clone()
	var kink, edge, level bool
	lower := false
	directions := s.directions(p, soft)
	rises := make([]float64, len(directions))
	for k, direction := range directions {
		for _, sign := range []float64{1, -1} {
			r := s.cast(p, sign, direction)
			lower, kink, edge, level = lower || r.lower, kink || r.isKink(), edge || r.edge, level || r.isLevel()
			if !r.shut {
				rises[k] = max(rises[k], r.rise)
			}
		}
	}
	if kink {
		s.roughen(p)
	}
	s.approach(p)
	if lower = lower || p.below(start); lower && !crawling {
		return nil
	}
	if v := s.pole(p); v != nil && !lower {
		return v
	}

	// A valley may bend away from every ray, so follow its floor.
	free := make([]bool, s.n)
	for _, walk := range s.walks(p, soft, rises, kink) {
		for _, sign := range []float64{1, -1} {
			v, moved := s.walk(p, walk.variable, sign*walk.step, kink, free)
			if v != nil || moved {
				return v
			}
		}
	}
	if lower {
		s.round(p, true) // it may be creeping towards zero
		return nil
	}
	if v, moved := s.outward(p, kink); v != nil || moved {
		return v
	}
	if v := s.hole(p); v != nil {
		return v
	}
	if p.value < -1e290 || s.isOnHorizon(p) {
		return s.stopped(p, Precision)
	}

	s.round(p, kink)
	v := s.verdictAt(p, Optimal)
	for i, moves := range free {
		if moves {
			v.Free = append(v.Free, i)
		}
	}
	switch v.Boundary, v.plateau, v.blank = v.Boundary || edge, level, len(soft) >= min(s.n, denseLimit); {
	case v.Free != nil:
		v.Kind = Flat
	case kink:
		v.Kind = Kink
	default:
		v.Kind = Inconclusive
	}
	return v
}

// directions lists the rays to cast: the soft directions, the axes, and some blends of them.
func (s *solver) directions(p *point, soft [][]float64) [][]float64 {
	directions := slices.Clone(soft)
	var axes [][]float64
	if s.n <= denseLimit {
		for i := range s.n {
			axes = append(axes, s.axis(i))
		}
	} else { // too many to try singly
		downhill, outward := make([]float64, s.n), make([]float64, s.n)
		for i, g := range p.gradient {
			if outward[i] = p.x[i] - s.anchor(i); g != 0 && !s.held(p, i) {
				downhill[i] = -math.Copysign(s.length(i, p.x[i]), g)
			}
		}
		axes = [][]float64{downhill, outward, s.axis(s.random.below(s.n))}
	}
	directions = append(directions, axes...)
	// Blends find what no single direction shows, as for x*y*z at the origin.
	for k := 0; k < 16 && len(soft) > 1; k++ {
		blend := make([]float64, s.n)
		for _, direction := range soft {
			_, most := s.reach(p, direction)
			weight := most * s.random.uniform(-1, 1)
			for i, d := range direction {
				blend[i] += weight * d
			}
		}
		for i, x := range p.x {
			if s.onBound(i, x) { // point inwards
				blend[i] = math.Copysign(blend[i], s.lower[i]/2+s.upper[i]/2-x)
			}
		}
		directions = append(directions, blend)
	}
	return directions
}

// A stride is a first step along a valley, in the variable that changes most there.
type stride struct {
	variable int
	step     float64
}

// walkLimit bounds the valleys followed from one point.
const walkLimit = 8

func (s *solver) walks(p *point, soft [][]float64, rises []float64, kink bool) (strides []stride) {
	add := func(i int, step float64) {
		if len(strides) < walkLimit && s.lower[i] < s.upper[i] && !slices.ContainsFunc(strides, func(w stride) bool { return w.variable == i }) {
			strides = append(strides, stride{i, min(max(step, 1e-3*math.Abs(p.x[i])), 0.03*s.length(i, p.x[i]))})
		}
	}
	share := func(direction []float64, i int) float64 { return math.Abs(direction[i]) / s.length(i, p.x[i]) }
	for k, direction := range soft {
		most := 0
		for i := range direction {
			if share(direction, i) > share(direction, most) {
				most = i
			}
		}
		step := 30 * rises[k] * math.Abs(direction[most])
		if kink {
			step = 1e-3 * s.length(most, p.x[most])
		}
		add(most, step)
	}
	// The curvature does not show which way a kink runs, or an asymptote.
	for i := 0; i < s.n && (kink || len(soft) == 0); i++ {
		step := 1e-3 * s.length(i, p.x[i])
		if s.n <= denseLimit && !kink {
			step = 30 * rises[len(soft)+i] * s.scale[i]
		}
		if s.n <= walkLimit || len(strides) < 2 {
			add(i, step)
		}
	}
	return strides
}

// profile holds variable i at the value to, and minimizes over the others. It
// starts from q, carried on in the way that q came from before, which may be nil.
func (s *solver) profile(q, before *point, i int, to float64, kink bool) *point {
	r := q.clone()
	r.x[i] = s.clamp(i, to)
	if before != nil && before.x[i] != q.x[i] {
		// The floor may run straight, or follow a power law, as along a hyperbola.
		line, power := r.clone(), r.clone()
		ahead := (r.x[i] - q.x[i]) / (q.x[i] - before.x[i])
		exponent := math.Log(r.x[i]/q.x[i]) / math.Log(q.x[i]/before.x[i])
		for k, x := range q.x {
			if k != i {
				line.x[k] = s.clamp(k, x+ahead*(x-before.x[k]))
				if y := x * math.Pow(x/before.x[k], exponent); finite(y) {
					power.x[k] = s.clamp(k, y)
				}
			}
		}
		r.value = s.value(r.x)
		for _, guess := range []*point{line, power} {
			if guess.value = s.value(guess.x); guess.value < r.value {
				r = guess
			}
		}
	}
	if !finite(s.value(r.x)) {
		s.reenter(r, i, math.Abs(r.x[i]-q.x[i])/s.length(i, q.x[i]))
	}
	s.pin = i
	s.settle(r, kink)
	s.pin = -1
	return r
}

// reenter looks for the domain near p, moving any one variable but i by about the given share of its length.
func (s *solver) reenter(p *point, i int, share float64) {
	for k := range min(s.n, walkLimit) {
		x := p.x[k]
		for _, t := range []float64{1, -1, 8, -8} {
			if p.x[k] = s.clamp(k, x+t*share*s.length(k, x)); k != i && finite(s.value(p.x)) {
				return
			}
		}
		p.x[k] = x
	}
}

// walk follows the floor of a valley from p, in growing steps of variable i. It
// moves p if the floor falls and then rises, gives a verdict if it never rises,
// and marks in free the variables that change along a level floor.
func (s *solver) walk(p *point, i int, step float64, kink bool, free []bool) (v *verdict, moved bool) {
	var before *point
	lowest, q, rose := p, p, false
	for rung := 0; rung < 40 && !s.exhausted(); rung++ {
		if s.clamp(i, q.x[i]+step) == q.x[i] {
			rose = math.Abs(q.x[i]) < horizon
			break
		}
		next := s.profile(q, before, i, q.x[i]+step, kink)
		if rose = lowest.below(next); rose {
			// Far out, a function may simply overflow.
			rose = finite(next.value) || math.Abs(q.x[i]) < 1e9*s.scale[i] && lowest.value > -1e290
			break
		}
		if next.below(lowest) {
			lowest = next
		} else if rung == 0 {
			for k, x := range next.x {
				free[k] = free[k] || math.Abs(x-p.x[k])/s.length(k, x) > 1e-4*math.Abs(step)/s.length(i, x)
			}
			if free[i] = true; !s.isOpen(i) {
				return nil, false
			}
		}
		before, q = q, next
		if step *= 8; math.Abs(step) > 1e3*math.Abs(p.x[i]) && lowest == p && rung > 5 && s.value(q.x) == p.value {
			step *= 1e3 // nothing is happening
		}
	}
	switch {
	case s.exhausted():
	case !rose && s.isOpen(i) && lowest != p:
		if v := s.trend(lowest, i, kink); v != nil {
			return v, false
		}
	case !rose && s.isOpen(i):
		return s.asymptote(p, i, math.Copysign(1, step), kink)
	}
	if lowest != p {
		p.set(lowest)
	}
	return nil, lowest != p
}
