package descent

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A Method names a way to descend.
type Method string

const (
	Auto            Method = ""
	LBFGS           Method = "lbfgs"
	Newton          Method = "newton"
	GradientDescent Method = "gd"
	Momentum        Method = "momentum"
	Nesterov        Method = "nesterov"
	BoldDriver      Method = "bold-driver"
	Adam            Method = "adam"
)

// A rule is a textbook method. The loop that runs it is the [stepper]'s.
type rule struct {
	name Method
	// step stores the change in x that the method wants, in every lane.
	step func(s *stepper)
	// stable returns the rate, times the greatest curvature, beyond which a quadratic diverges; nil if there is no such rate.
	stable func(momentum float64) float64

	rated, momentous bool // it uses Options.Rate and Decay; it uses Options.Momentum
	undoes           bool // a step that does not lower the value is taken back
	alone            bool // it runs in one lane
}

var rules = []rule{
	{name: GradientDescent, step: (*stepper).plain, rated: true, stable: func(float64) float64 { return 2 }},
	{name: Momentum, step: (*stepper).heavyBall, rated: true, momentous: true, stable: func(m float64) float64 { return 2 * (1 + m) }},
	{name: Nesterov, step: (*stepper).nesterov, rated: true, momentous: true, stable: func(m float64) float64 { return 2 * (1 + m) / (1 + 2*m) }},
	{name: BoldDriver, step: (*stepper).plain, rated: true, undoes: true},
	{name: Adam, step: (*stepper).adam, rated: true, momentous: true},
	{name: LBFGS, step: (*stepper).lbfgs, alone: true},
	{name: Newton, step: (*stepper).newton, alone: true},
}

func (m Method) rule() *rule {
	if k := slices.IndexFunc(rules, func(r rule) bool { return r.name == m }); k >= 0 {
		return &rules[k]
	}
	return nil
}

// Methods lists all but [Auto].
func Methods() (all []Method) {
	for _, r := range rules {
		all = append(all, r.name)
	}
	return all
}

// UsesRate reports whether the method has a learning rate.
func (m Method) UsesRate() bool { return m.rule() != nil && m.rule().rated }

// UsesMomentum reports whether the method uses Options.Momentum.
func (m Method) UsesMomentum() bool { return m.rule() != nil && m.rule().momentous }

// In the steps below, k runs over [variable][lane], and s.lane(k) is its lane.
// The conversions forbid fused multiply-add, so that every machine gives the iterates of a hand calculation.

func (s *stepper) plain() {
	for k, g := range s.gradient {
		s.change[k] = -s.rate[s.lane(k)] * g
	}
}

func (s *stepper) heavyBall() { s.push(s.gradient) }

func (s *stepper) push(gradient []float64) {
	for k, g := range gradient {
		s.change[k] = float64(s.momentum*s.change[k]) - float64(s.rate[s.lane(k)]*g)
	}
}

// nesterov takes the gradient where the momentum alone would lead (Sutskever et al., 2013).
func (s *stepper) nesterov() {
	s.move(s.momentum)
	s.evaluate(s.trialValue, s.trialGradient, s.trial)
	s.evaluations += s.width
	s.push(s.trialGradient)
}

// adam is Kingma and Ba's (2015), with their constants. The momentum is their first beta.
func (s *stepper) adam() {
	const beta2, guard = 0.999, 1e-8
	for l, age := range s.age {
		s.bias[2*l], s.bias[2*l+1] = 1-math.Pow(s.momentum, float64(age)), 1-math.Pow(beta2, float64(age))
	}
	for k, g := range s.gradient {
		l := s.lane(k)
		s.mean[k] = s.momentum*s.mean[k] + (1-s.momentum)*g
		s.square[k] = beta2*s.square[k] + (1-beta2)*g*g
		s.change[k] = -s.rate[l] * (s.mean[k] / s.bias[2*l]) / (math.Sqrt(s.square[k]/s.bias[2*l+1]) + guard)
	}
}

// lbfgs runs the search's own engine as far as its next accepted point.
func (s *stepper) lbfgs() {
	if s.age[0] == 1 {
		s.inner = newEngine(s.space, 1, s.f.Gradients(1))
		s.inner.reset(math.MaxInt, false)
		s.origin = &oneStart{x: slices.Clone(s.x), size: s.space.scale}
	}
	clear(s.change)
	for busy, before := true, s.value[0]; busy && !(s.inner.age[0] != idle && s.inner.value[0] < before); {
		busy = s.inner.run(s.origin, 1, s.done)
	}
	s.evaluations += s.inner.spent()
	for i, x := range s.x {
		if s.inner.value[0] < s.value[0] {
			s.change[i] = s.inner.x[i] - x
		}
	}
}

// newton takes the whole Newton step, which heads for a saddle as readily as for a minimum.
// Only a singular or a very large Hessian is damped.
func (s *stepper) newton() {
	if s.solver == nil {
		s.solver = newSolver(s.f, s.space, s.done)
	}
	p := &point{x: s.x, gradient: s.gradient}
	s.solver.work = math.MaxInt
	s.solver.curvature.update(p)
	if d, ok := s.solver.curvature.(*dense); ok && len(d.moving) > 0 {
		var hessian mat.SymDense
		var step mat.VecDense
		hessian.SetRawSymmetric(d.matrix(d.moving, 0))
		slope := mat.NewVecDense(len(d.moving), nil)
		for a, i := range d.moving {
			slope.SetVec(a, -p.gradient[i]*d.unit[i])
		}
		if clear(s.change); step.SolveVec(&hessian, slope) == nil {
			for a, i := range d.moving {
				s.change[i] = step.AtVec(a) * d.unit[i]
			}
			return
		}
	}
	for damping := 1e-12; damping < 1e20 && !s.solver.curvature.solve(s.change, p, damping, stepAccuracy); damping *= 10 {
	}
}
