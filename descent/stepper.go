package descent

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lanes"
)

// A stepper runs a textbook rule in each of its lanes, exactly as written: no
// line search and no scaling. A step that would cross a bound ends on it.
type stepper struct {
	*rule
	Textbook
	f        Objective
	space    *space
	done     <-chan struct{}
	width    int
	evaluate func(value, gradient, x []float64)
	momentum float64
	observe  func(Iterate) // for a single lane; may be nil

	x, gradient, trial, trialGradient, change []float64 // [variable][lane]
	mean, square                              []float64 // Adam's moments
	value, trialValue, first, rate, moved     []float64 // by lane; first is the start's value
	bias                                      []float64
	age                                       []int // the number of the step in hand, or idle or fresh
	point, size                               []float64
	evaluations                               int

	inner  *engine // for lbfgs
	origin *oneStart
	solver *solver // for newton
}

func (j *job) newStepper(width int, settings Textbook) *stepper {
	n := j.space.n
	s := &stepper{rule: settings.Method.rule(), Textbook: settings, f: j.f, space: j.space, done: j.done, width: width, evaluate: j.f.Gradients(width),
		momentum: settings.momentum(), age: make([]int, width), bias: make([]float64, 2*width), point: make([]float64, n), size: make([]float64, n)}
	for _, block := range []*[]float64{&s.x, &s.gradient, &s.trial, &s.trialGradient, &s.change, &s.mean, &s.square} {
		*block = lanes.Make(n * width)
	}
	for _, row := range []*[]float64{&s.value, &s.trialValue, &s.first, &s.rate, &s.moved} {
		*row = lanes.Make(width)
	}
	s.reset(0, false)
	return s
}

func (s *stepper) lane(k int) int { return k & (s.width - 1) }

func (s *stepper) reset(int, bool) {
	for l := range s.age {
		s.age[l] = idle
	}
}

func (s *stepper) spent() (evaluations int) {
	evaluations, s.evaluations = s.evaluations, 0
	return evaluations
}

// move sets the trial points to x plus a share of the change.
func (s *stepper) move(share float64) {
	for i := range s.space.n {
		for k := i * s.width; k < (i+1)*s.width; k++ {
			s.trial[k] = s.space.clamp(i, s.x[k]+float64(share*s.change[k]))
		}
	}
}

func (s *stepper) run(from source, iterations int, done <-chan struct{}) bool {
	for ; iterations > 0 && !cancelled(done); iterations-- {
		if slices.Max(s.age) > fresh {
			s.step(s)
			s.move(1)
		}
		busy := 0
		for l, age := range s.age {
			if age != idle || s.load(l, from) {
				busy++
			}
		}
		if busy == 0 {
			return false
		}
		s.evaluate(s.trialValue, s.trialGradient, s.trial)
		s.evaluations += busy
		for l, age := range s.age {
			if age != idle && s.judge(l) {
				s.unload(l, from)
			}
		}
	}
	return true
}

func (s *stepper) load(l int, from source) bool {
	if from.start(l, s.point, s.size) == 0 {
		return false
	}
	for i, x := range s.point {
		k := i*s.width + l
		s.x[k], s.trial[k], s.mean[k], s.square[k] = x, x, 0, 0
	}
	s.age[l], s.rate[l] = fresh, s.Rate
	return true
}

// blowUp is how far the value may rise, relative to the start's, before a run has diverged.
const blowUp = 1e20

// judge takes lane l's step, or undoes it, and reports whether its descent is over.
func (s *stepper) judge(l int) (over bool) {
	age, value, rate := s.age[l], s.trialValue[l], s.rate[l]
	undone := s.undoes && age > 0 && !(value < s.value[l])
	moved, size := 0.0, 0.0
	for i, k := 0, l; k < len(s.x); i, k = i+1, k+s.width {
		step := s.trial[k] - s.x[k]
		moved, size = moved+step*step, max(size, s.space.scale[i], math.Abs(s.x[k]))
		if !undone {
			s.change[k], s.x[k], s.gradient[k] = step, s.trial[k], s.trialGradient[k]
		}
	}
	switch s.moved[l] = math.Sqrt(moved) / size; {
	case age == 0:
		s.first[l], s.value[l], s.moved[l] = value, value, 0
	case undone:
		s.rate[l] *= s.Decay / 2
	case s.undoes:
		s.value[l], s.rate[l] = value, rate*1.05*s.Decay
	default:
		s.value[l], s.rate[l] = value, rate*s.Decay
	}
	if s.observe != nil {
		s.observe(Iterate{age, s.value[l], s.x, s.gradient, rate})
	}
	s.age[l]++
	settled := math.Sqrt(moved) < s.Tolerance || s.Tolerance == 0 && s.moved[l] < 1e-13
	return age == s.Iterations || age > 0 && settled || s.blewUp(l) || size >= horizon
}

func (s *stepper) blewUp(l int) bool {
	return !finite(s.value[l]) || s.value[l]-s.first[l] > blowUp*math.Abs(s.first[l]) && s.first[l] != 0
}

// unload hands on an endpoint. One that was still on the move is no minimum, and has an infinite value.
func (s *stepper) unload(l int, from source) {
	for i := range s.point {
		s.point[i] = s.x[i*s.width+l]
	}
	end := endpoint{x: s.point, value: s.value[l], radius: 100 * s.moved[l]}
	if !finite(s.first[l]) {
		end.value = math.NaN()
	} else if s.blewUp(l) || s.moved[l] > 1e-4 {
		end.value = math.Inf(1)
	}
	s.age[l] = idle
	from.finish(l, end)
}

func (s *stepper) abandon(from source) {
	for l, age := range s.age {
		if age > fresh {
			s.unload(l, from)
		}
	}
}

// A oneStart is a source of a single start.
type oneStart struct {
	x, size []float64
	used    bool
}

func (o *oneStart) start(_ int, x, size []float64) float64 {
	if o.used {
		return 0
	}
	o.used = true
	copy(x, o.x)
	copy(size, o.size)
	return firstStep
}

func (*oneStart) finish(int, endpoint) {}
