package textbook

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/lbfgs"
	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/newton"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/lanes"
)

// A stepper runs a textbook rule in each of its lanes, exactly as written: no
// line search and no scaling. A step that would cross a bound ends on it.
type stepper struct {
	Settings
	problem  *problem.Problem
	space    *problem.Space
	ctx      context.Context // of the run in hand
	width    int
	evaluate func(value, gradient, x []float64)
	observe  func(Iterate) // for a single lane; may be nil

	x, gradient, trial, trialGradient, change []float64 // [variable][lane]
	mean, square                              []float64 // Adam's moments
	value, trialValue, first, rate, moved     []float64 // by lane; first is the start's value
	bias                                      []float64
	age                                       []int // the number of the step in hand, or idle or fresh
	point, size                               []float64
	evaluations                               int

	engine *lbfgs.Engine // for lbfgs
	origin *local.Single
	solver *newton.Solver // for newton

	velocity []float64 // with batches: the last one's change,
	steps    int       // and how many there have been
}

const idle, fresh = -1, 0

const (
	blowUp     = 1e20  // how far the value may rise, relative to the start's, before a run has diverged
	atRest     = 1e-13 // a step this short, beside the variables, is near their rounding
	onTheMove  = 1e-4  // a last step this long shows that the end is no minimum
	boldGrowth = 1.05  // the bold driver's usual reward
)

// NewDescender returns one that runs a method from many starts.
func NewDescender(p *problem.Problem, width int, settings Settings) local.Descender {
	if settings.Name == lbfgsName {
		return lbfgs.New(p.Space, width, p.Objective.Gradients(width))
	}
	return newStepper(p, width, settings)
}

func newStepper(p *problem.Problem, width int, settings Settings) *stepper {
	s := &stepper{Settings: settings, problem: p, space: p.Space, width: width, evaluate: p.Objective.Gradients(width),
		age: make([]int, width), bias: make([]float64, 2*width), point: make([]float64, p.N), size: make([]float64, p.N)}
	for _, block := range []*[]float64{&s.x, &s.gradient, &s.trial, &s.trialGradient, &s.change, &s.mean, &s.square} {
		*block = lanes.Make(p.N * width)
	}
	for _, row := range []*[]float64{&s.value, &s.trialValue, &s.first, &s.rate, &s.moved} {
		*row = lanes.Make(width)
	}
	s.Reset(0, false)
	return s
}

func (s *stepper) lane(k int) int { return k & (s.width - 1) }

func (s *stepper) Reset(int, bool) {
	for l := range s.age {
		s.age[l] = idle
	}
}

func (s *stepper) Spent() (evaluations int) {
	evaluations, s.evaluations = s.evaluations, 0
	return evaluations
}

// move sets the trial points to x plus a share of the change.
func (s *stepper) move(share float64) {
	for i := range s.space.N {
		for k := i * s.width; k < (i+1)*s.width; k++ {
			s.trial[k] = s.space.Clamp(i, s.x[k]+float64(share*s.change[k]))
		}
	}
}

func (s *stepper) Run(ctx context.Context, from local.Source, iterations int) bool {
	s.ctx = ctx
	for ; iterations > 0 && ctx.Err() == nil; iterations-- {
		if s.Epochs != nil && s.age[0] > fresh {
			s.epoch()
		} else if slices.Max(s.age) > fresh {
			s.step(s)
			s.move(1)
		}
		busy := 0
		for l := range s.age {
			if s.age[l] == idle {
				s.load(l, from)
			}
			if s.age[l] != idle {
				busy++
			}
		}
		if busy == 0 {
			return false
		}
		s.evaluate(s.trialValue, s.trialGradient, s.trial)
		s.evaluations += busy
		for l, age := range s.age {
			if age == idle {
				continue
			}
			if over := s.judge(l); over {
				s.unload(l, from)
			}
		}
	}
	return true
}

// load gives lane l its next start, if there is one.
func (s *stepper) load(l int, from local.Source) {
	if step := from.Start(l, s.point, s.size); step == 0 {
		return
	}
	for i, x := range s.point {
		k := i*s.width + l
		s.x[k], s.trial[k], s.mean[k], s.square[k] = x, x, 0, 0
	}
	s.age[l], s.rate[l] = fresh, s.Rate
}

// judge takes lane l's step, or undoes it, and reports whether its descent is over.
func (s *stepper) judge(l int) (over bool) {
	age, value, rate := s.age[l], s.trialValue[l], s.rate[l]
	undone := s.undoes && age > 0 && !(value < s.value[l])
	moved, size := 0.0, 0.0
	for i, k := 0, l; k < len(s.x); i, k = i+1, k+s.width {
		step := s.trial[k] - s.x[k]
		moved, size = moved+step*step, max(size, s.space.Scale[i], math.Abs(s.x[k]))
		if !undone {
			s.change[k], s.x[k], s.gradient[k] = step, s.trial[k], s.trialGradient[k]
		}
	}
	s.moved[l] = math.Sqrt(moved) / size
	switch {
	case age == 0:
		s.first[l], s.value[l], s.moved[l] = value, value, 0
	case undone:
		s.rate[l] *= s.Decay / 2
	case s.undoes:
		s.value[l], s.rate[l] = value, rate*boldGrowth*s.Decay
	default:
		s.value[l], s.rate[l] = value, rate*s.Decay
	}
	if s.observe != nil {
		s.observe(Iterate{age, s.value[l], s.x, s.gradient, rate})
	}
	s.age[l]++
	settled := math.Sqrt(moved) < s.Tolerance || s.Tolerance == 0 && s.moved[l] < atRest
	return age == s.Iterations || age > 0 && settled || s.blewUp(l) || size >= problem.Horizon
}

func (s *stepper) blewUp(l int) bool {
	return !lanes.Finite(s.value[l]) || s.value[l]-s.first[l] > blowUp*math.Abs(s.first[l]) && s.first[l] != 0
}

// unload hands on an endpoint. One that was still on the move is no minimum, and has an infinite value.
func (s *stepper) unload(l int, from local.Source) {
	for i := range s.point {
		s.point[i] = s.x[i*s.width+l]
	}
	end := local.Endpoint{X: s.point, Value: s.value[l], Radius: local.Margin * s.moved[l]}
	if !lanes.Finite(s.first[l]) {
		end.Value = math.NaN()
	} else if s.blewUp(l) || s.moved[l] > onTheMove {
		end.Value = math.Inf(1)
	}
	s.age[l] = idle
	from.Finish(l, end)
}

func (s *stepper) Abandon(from local.Source) {
	for l, age := range s.age {
		if age > fresh {
			s.unload(l, from)
		}
	}
}
