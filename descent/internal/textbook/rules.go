package textbook

import (
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/lbfgs"
	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/newton"
	"github.com/nadir/nadir/internal/lanes"
)

// A Rule is a textbook method. The loop that runs it is the [stepper]'s.
type Rule struct {
	Name string
	// step stores the change in x that the method wants, in every lane.
	step func(s *stepper)
	// Stable returns the rate, times the greatest curvature, beyond which a quadratic diverges; nil if there is no such rate.
	Stable func(momentum float64) float64
	// Tuned returns the settings that are quickest on a quadratic with these extreme curvatures (Lessard, Recht and Packard, 2016); nil if none are known.
	Tuned func(least, most float64) (rate, momentum float64)

	Rated, Momentous bool // it uses the rate and the decay; it uses the momentum
	Normalized       bool // its steps do not grow with the gradient
	Undamped         bool // nothing keeps a step from going uphill, whatever the rate
	OneLane          bool
	Stochastic       bool // it takes batches even if no size is given
	undoes           bool // a step that does not lower the value is taken back
}

// Rules lists the methods.
var Rules = []Rule{
	{Name: "gd", step: (*stepper).plain, Rated: true, Stable: func(float64) float64 { return 2 }, Tuned: tunedPlain},
	{Name: "momentum", step: (*stepper).heavyBall, Rated: true, Momentous: true, Stable: func(m float64) float64 { return 2 * (1 + m) }, Tuned: tunedHeavyBall},
	{Name: "nesterov", step: (*stepper).nesterov, Rated: true, Momentous: true, Stable: func(m float64) float64 { return 2 * (1 + m) / (1 + 2*m) }, Tuned: tunedNesterov},
	{Name: "bold-driver", step: (*stepper).plain, Rated: true, undoes: true},
	{Name: "adam", step: (*stepper).adam, Rated: true, Momentous: true, Normalized: true},
	{Name: lbfgsName, step: (*stepper).lbfgs},
	{Name: "newton", step: (*stepper).newton, Undamped: true, OneLane: true},
	{Name: "sgd", step: (*stepper).plain, Rated: true, Stochastic: true},
}

func tunedPlain(least, most float64) (rate, momentum float64) { return 2 / (least + most), 0 }

func tunedHeavyBall(least, most float64) (rate, momentum float64) {
	low, high := math.Sqrt(least), math.Sqrt(most)
	return math.Pow(2/(high+low), 2), math.Pow((high-low)/(high+low), 2)
}

func tunedNesterov(least, most float64) (rate, momentum float64) {
	root := math.Sqrt(3*most/least + 1)
	return 4 / (3*most + least), (root - 2) / (root + 2)
}

const lbfgsName = "lbfgs"

// Named returns the rule with a name, or nil.
func Named(name string) *Rule {
	if k := slices.IndexFunc(Rules, func(r Rule) bool { return r.Name == name }); k >= 0 {
		return &Rules[k]
	}
	return nil
}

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
		s.change[k] = float64(s.Momentum*s.change[k]) - float64(s.rate[s.lane(k)]*g)
	}
}

// nesterov takes the gradient where the momentum alone would lead (Sutskever et al., 2013).
func (s *stepper) nesterov() {
	s.move(s.Momentum)
	s.evaluate(s.trialValue, s.trialGradient, s.trial)
	s.evaluations += s.width
	s.push(s.trialGradient)
}

// adam is Kingma and Ba's (2015), with their constants. The momentum is their first beta.
func (s *stepper) adam() {
	const beta2, guard = 0.999, 1e-8
	for l, age := range s.age {
		s.bias[2*l], s.bias[2*l+1] = 1-math.Pow(s.Momentum, float64(age)), 1-math.Pow(beta2, float64(age))
	}
	for k, g := range s.gradient {
		l := s.lane(k)
		s.mean[k] = s.Momentum*s.mean[k] + (1-s.Momentum)*g
		s.square[k] = beta2*s.square[k] + (1-beta2)*g*g
		s.change[k] = -s.rate[l] * (s.mean[k] / s.bias[2*l]) / (math.Sqrt(s.square[k]/s.bias[2*l+1]) + guard)
	}
}

// epoch applies the rule to each batch in turn, in one lane, and leaves the trial point at the end.
func (s *stepper) epoch() {
	from, evaluate, age := slices.Clone(s.x), s.evaluate, s.age[0]
	if age == 1 {
		s.velocity, s.steps = make([]float64, len(s.x)), 0
	}
	copy(s.change, s.velocity)
	for s.evaluate = range s.Epochs(age) {
		if s.steps++; s.steps%1024 == 0 && s.ctx.Err() != nil {
			break
		}
		s.age[0] = s.steps
		s.evaluate(s.trialValue, s.gradient, s.x)
		s.step(s)
		s.move(1)
		copy(s.x, s.trial)
	}
	copy(s.velocity, s.change)
	copy(s.x, from)
	s.evaluate, s.age[0], s.evaluations = evaluate, age, s.evaluations+1
}

// lbfgs runs the search's own engine as far as its next accepted point.
func (s *stepper) lbfgs() {
	if s.age[0] == 1 {
		s.engine = lbfgs.New(s.space, 1, s.problem.Objective.Gradients(1))
		s.engine.Reset(math.MaxInt, false)
		s.origin = &local.Single{X: slices.Clone(s.x), Size: s.space.Scale}
	}
	clear(s.change)
	if x, value := s.engine.Advance(s.ctx, s.origin, s.value[0]); value < s.value[0] {
		lanes.Combine(s.change, 1, x, -1, s.x)
	}
	s.evaluations += s.engine.Spent()
}

func (s *stepper) newton() {
	if s.solver == nil {
		s.solver = new(newton.New(s.ctx, s.problem))
		s.solver.Begin(local.Unlimited)
	}
	s.solver.WholeStep(s.change, &local.Point{X: s.x, Gradient: s.gradient})
}
