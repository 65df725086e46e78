package descent

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lanes"
)

// A verdict is what an endpoint turned out to be.
type verdict struct {
	Minimum
	status   Status
	escape   *Escape
	cause    Cause
	gradient float64 // its length, if stopped
	rows     []Row
	blank    bool // it has no curvature at all
	plateau  bool // a flat minimum that is level far in some direction
}

func (v *verdict) isFlat() bool { return v != nil && (v.Kind == Flat || v.status == NotAttained) }

// polishRounds bounds how often a probe may find a lower point and send the polish on from there.
const polishRounds = 60

// polish descends from x to full accuracy, and examines where it ends. Newton's
// method settles most points at once. The others are probed; whenever a probe
// finds a lower point, as at a saddle, the descent goes on from there.
func (s *solver) polish(x []float64) *verdict {
	s.refresh()
	p := s.newPoint()
	copy(p.x, x)
	s.evaluate(&p)
	for round := 0; round < polishRounds && !s.exhausted(); round++ {
		s.newton(&p, 300)
		if v := s.runaway(&p); v != nil {
			return v
		}
		s.curvature.update(&p)
		soft, sure := s.curvature.soft(&p)
		if len(soft) == 0 && !s.isOnHorizon(&p) && s.isBowl(&p) {
			return s.bowl(&p, sure)
		}
		if v := s.examine(&p, soft, round > 0); v != nil && !s.exhausted() {
			return v
		}
	}
	if v := s.pole(&p); v != nil && !cancelled(s.done) {
		return v
	}
	return s.stopped(&p, Iterations)
}

// settle descends from p without examining the end. With kinks, it uses the method for them.
func (s *solver) settle(p *point, kinks bool) {
	if s.evaluate(p); finite(p.value) && s.n > 1 {
		if s.newton(p, 50); kinks {
			s.roughen(p)
		}
	}
}

func (s *solver) verdictAt(p *point, status Status) *verdict {
	v := &verdict{status: status, Minimum: Minimum{Value: p.value, At: p.x, ValueError: p.noise}}
	for i, x := range p.x {
		v.Boundary = v.Boundary || s.onBound(i, x) && s.lower[i] < s.upper[i]
	}
	return v
}

func (s *solver) stopped(p *point, cause Cause) *verdict {
	v := s.verdictAt(p, Stopped)
	if v.cause = cause; cancelled(s.done) {
		v.cause = Cancelled
	}
	for i, g := range p.gradient {
		if !s.held(p, i) {
			v.gradient = math.Hypot(v.gradient, g)
		}
	}
	return v
}

// isBowl reports whether the positive curvature at p describes the function
// around it. It does not at a kink, or where the function only flattens out, as
// exp(-x) does. The test is that the slope turns as predicted on both sides, far
// beyond the Newton step that remains.
func (s *solver) isBowl(p *point) bool {
	if !s.curvature.solve(s.step, p, leastDamping, 0.1) || -dotFinite(s.step, p.gradient) > 100*p.noise {
		return false
	}
	units := s.curvature.units()
	// A function that only flattens out still has a long step to go.
	s.along(s.probe, p.x, 1, s.step)
	if !(s.costly && s.within(p.x, s.probe, 1e-6)) && !s.turns(p, s.step, 1e3) {
		return false
	}
	for i, unit := range units {
		s.step[i] = unit * math.Copysign(s.random.uniform(0.5, 1), s.random.uniform(-1, 1))
	}
	return s.turns(p, s.step, 0)
}

// turns checks the curvature along direction, at least the given multiple of it away. It changes direction.
func (s *solver) turns(p *point, direction []float64, least float64) bool {
	// Measure in steps that move some variable by a part in 1e9: of its length, and of itself.
	natural, resolved := math.Inf(1), math.Inf(1)
	for i, d := range direction {
		if x := p.x[i]; s.onBound(i, x) {
			direction[i] = 0
		} else if d != 0 {
			if step := 1e-9 * s.length(i, x); step < natural*math.Abs(d) {
				natural = step / math.Abs(d)
			}
			if step := 1e-9 * math.Abs(x); x != 0 && step < resolved*math.Abs(d) {
				resolved = step / math.Abs(d)
			}
		}
	}
	if math.IsInf(natural, 1) {
		return true
	}
	lanes.Scale(direction, natural)
	least, resolved = least/natural, resolved/natural
	s.count()
	s.products(s.probe, p.x, direction)
	bend, slope := dotFinite(direction, s.probe), dotFinite(direction, p.gradient)
	matches := func(t float64) bool {
		for _, side := range []float64{t, -t} {
			s.along(s.spare.x, p.x, side, direction)
			s.slope(&s.spare)
			ratio := (dotFinite(direction, s.spare.gradient) - slope) / (side * bend)
			if !(ratio > 0.7 && ratio < 1.4) || !finite(s.spare.value) ||
				math.Abs(s.spare.value-p.value) > 2*t*t*bend+16*p.noise+1e-9*math.Abs(p.value) {
				return false
			}
		}
		return true
	}
	// The right distance is above the rounding and below the function's features; any that works will do.
	visible := math.Sqrt(1e3 * p.noise / bend)
	return slices.ContainsFunc([]float64{max(visible, min(resolved, 1)), visible, 1, resolved}, func(t float64) bool {
		return finite(t) && matches(max(t, least))
	})
}

// bowl returns the verdict on a point where the curvature is positive.
func (s *solver) bowl(p *point, sure bool) *verdict {

	if s.n <= denseLimit {
		if v := s.hole(p); v != nil {
			return v
		}
	}
	spread := s.curvature.spread(p)
	s.tidy(p, spread)
	v := s.verdictAt(p, Optimal)
	if v.Kind, v.AtError = Strict, spread; !sure {
		v.Kind = Inconclusive
	}
	return v
}
