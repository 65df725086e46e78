package descent

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/nadir/nadir/internal/lanes"
)

// Textbook holds the settings of a named method. Without Options.Restarts it
// runs once, from the start or a random point, and its end is judged but not polished.
type Textbook struct {
	Method     Method
	Rate       float64  // 0 picks a stable one from the curvature
	Momentum   *float64 // nil means 0.9
	Decay      float64  // multiplies the rate after each step; 0 means 1
	Iterations int      // 0 means DefaultIterations
	Tolerance  float64  // stop at a change in x shorter than this; 0 means near the rounding, and less than 0 never

	// Observe, if not nil, sees each iterate of the descent from the first start. It must copy what it keeps.
	Observe func(Iterate)
}

// DefaultIterations limits a named method, unless its settings do.
const DefaultIterations = 10_000

// An Iterate is a point on the path of a descent. Iteration 0 is the start.
type Iterate struct {
	Iteration    int
	Value        float64
	At, Gradient []float64
	Rate         float64 // of the step that led here; NaN for a method without one
}

// A Behaviour says how a textbook run went.
type Behaviour string

const (
	Converged   Behaviour = "converged"
	Diverging   Behaviour = "diverged"
	Oscillating Behaviour = "oscillating"
	Crawling    Behaviour = "crawling"   // far too slow to arrive
	Unfinished  Behaviour = "unfinished" // on its way when it was stopped
	Saddle      Behaviour = "saddle"     // came to rest where there is no minimum
)

// A Run is the diagnosis of a textbook run. Figures that do not apply are NaN.
type Run struct {
	Behaviour  Behaviour
	Iterations int
	Rate       float64 // the first
	Distance   float64 // from the end to the minimum that it was heading for

	// From the curvature at that minimum, or else at the start:
	StableRate, BestRate, Condition float64
}

func (t Textbook) momentum() float64 { return *cmp.Or(t.Momentum, new(0.9)) }

func (t Textbook) check() error {
	switch {
	case t.Method != Auto && t.Method.rule() == nil:
		return fmt.Errorf("there is no method %s", t.Method)
	case !(t.Rate >= 0 && t.Decay >= 0 && finite(t.Rate+t.Decay+t.Tolerance)) || t.Iterations < 0:
		return errors.New("the rate, the decay and the iterations cannot be negative")
	case !(t.momentum() >= 0 && t.momentum() < 1):
		return errors.New("the momentum must be at least 0 and below 1")
	}
	return nil
}

// A path is a finished run of a stepper from one start.
type path struct {
	start, end point
	iterations int
	reversing  bool // its last two steps were opposed
	peak       bool // it ended higher than it had ever been
	blewUp     bool
}

// firstPoint returns the user's start, or a random one in the domain.
func (j *job) firstPoint() *point {
	s, random := j.solver(0), newStream(j.Seed, 0)
	p, st := s.newPoint(), style{size: 3}
	for range redraws {
		j.space.first(&random, st, p.x, s.probe)
		if s.evaluate(&p); finite(p.value) || j.space.hasStart() {
			break
		}
		st = j.space.style(&random, true)
	}
	return &p
}

func (j *job) follow(start *point, settings Textbook) path {
	s, p := j.newStepper(1, settings), path{start: *start}
	highest, before := math.Inf(-1), make([]float64, j.space.n)
	s.observe = func(it Iterate) {
		p.iterations, p.peak, highest = it.Iteration, it.Value > highest && it.Iteration > 0, max(highest, it.Value)
		p.reversing = lanes.Dot(before, s.change) < 0
		copy(before, s.change)
		if settings.Observe != nil {
			if !s.rated {
				it.Rate = math.NaN()
			}
			settings.Observe(it)
		}
	}
	s.run(&oneStart{x: start.x, size: j.space.scale}, math.MaxInt, j.done)
	j.evaluations.Add(int64(s.spent()))
	p.end, p.blewUp = point{x: s.x, gradient: s.gradient, value: s.value[0]}, s.blewUp(0)
	return p
}

// traceFirst shows the observer a descent like the search's own, from the first start.
func (j *job) traceFirst() {
	start := j.firstPoint()
	if !finite(start.value) {
		return
	}
	if j.Constraints == nil {
		j.follow(start, Textbook{Method: LBFGS, Observe: j.Observe}.defaults())
		return
	}
	s, iteration := j.newRestrained(j.Constraints), 0
	s.observe = func(p *point) {
		copy(start.x, p.x)
		j.solver(0).slope(start)
		j.Observe(Iterate{iteration, start.value, start.x, start.gradient, math.NaN()})
		iteration++
	}
	s.observe(start)
	s.polish(start.x)
}

// defaults fills in the settings that have fixed ones.
func (t Textbook) defaults() Textbook {
	t.Decay, t.Iterations = cmp.Or(t.Decay, 1), cmp.Or(t.Iterations, DefaultIterations)
	return t
}

// chooseRate starts from half the largest rate that is stable at the start. The
// curvature may be greater further on, so it lowers the rate until a trial run behaves.
func (j *job) chooseRate(start *point, settings Textbook) float64 {
	size := math.Sqrt(remoteness(j.space.scale) / float64(j.space.n))
	if settings.Method == Adam { // its steps are about as long as its rate
		return roundTo(size/30, 1)
	}
	s := j.solver(0)
	least, most := s.extremes(start)
	rate, steepness := 1/max(most, -least), dotFinite(start.gradient, start.gradient)
	// A step longer than the variables' own size must show that the curvature holds that far.
	if s.along(s.probe, start.x, -rate, start.gradient); !(s.value(s.probe) < start.value-0.45*rate*steepness) {
		rate = min(rate, size/math.Sqrt(steepness))
	}
	if !(rate > 0 && finite(rate)) {
		rate = 0.1
	}
	settings.Observe, settings.Iterations = nil, min(settings.Iterations, 2000)
	for range 30 {
		settings.Rate = roundTo(rate, 2)
		if p := j.follow(start, settings); j.cancelled() || !p.blewUp && p.end.value <= start.value {
			if _, most := j.solver(0).extremes(&p.end); settings.Method == BoldDriver || !(rate*most > 1.3) {
				break
			}
		}
		rate /= 2
	}
	return settings.Rate
}

// textbook runs a named method.
func (j *job) textbook() *Result {
	start := j.firstPoint()
	if !finite(start.value) {
		return &Result{Status: Undefined, Minimum: Minimum{Value: math.NaN(), At: start.x}, Restarts: 1, Evaluations: 1}
	}
	if j.Textbook = j.defaults(); j.Rate == 0 && j.Method.UsesRate() {
		j.Rate = j.chooseRate(start, j.Textbook)
	}
	r := j.diagnose(j.follow(start, j.Textbook))
	if j.Restarts > 1 {
		if j.restart(j.Restarts, false); len(j.pool.entries) > 0 {
			many := j.report(nil)
			many.Run = r.Run
			return many
		}
		r.Restarts = j.descents
	}
	r.Evaluations = int(j.evaluations.Load())
	return r
}

// diagnose judges the end of a path, by comparing it with where a polish leads from there.
func (j *job) diagnose(p path) *Result {
	s, nan := j.solver(0), math.NaN()
	run := &Run{Iterations: p.iterations, Rate: nan, Distance: nan, StableRate: nan, BestRate: nan, Condition: nan}
	if j.Method.UsesRate() {
		run.Rate = j.Rate
	}
	s.weigh(&p.end)
	r := &Result{Status: Stopped, Cause: Iterations, Restarts: 1, Run: run, Minimum: s.verdictAt(&p.end, Stopped).Minimum, Gradient: s.stopped(&p.end, "").gradient}
	if j.cancelled() {
		r.Cause, run.Behaviour = Cancelled, Unfinished
		return r
	}
	from := &p.end
	if p.blewUp || p.peak {
		from = &p.start
	}
	v := s.polish(from.x)
	bottom := s.newPoint()
	if copy(bottom.x, from.x); v.status == Optimal {
		copy(bottom.x, v.At)
	}
	s.evaluate(&bottom)
	j.advise(run, &bottom)
	if from == &p.start && !(j.Rate > run.StableRate) { // it failed on the way
		j.advise(run, &p.start)
	}
	least, _ := s.extremes(&p.end)
	gaps, near := make([]float64, s.n), v.status == Optimal && p.end.value-v.Value <= 1e-7*max(p.start.value-v.Value, 1e-3*math.Abs(v.Value))+4*p.end.noise
	for i, x := range p.end.x {
		gaps[i] = math.Abs(x - v.At[i])
		near = near && gaps[i] <= 1e-3*s.length(i, x)
	}
	if v.status == Optimal {
		run.Distance = math.Sqrt(remoteness(gaps))
	}
	resting := p.iterations < j.Iterations
	switch {
	case p.blewUp && p.end.value != math.Inf(-1) || p.peak && p.iterations > 0 && (j.Rate > run.StableRate*(1+1e-9) || j.Method == Newton):
		r.Status, r.Cause, run.Behaviour = Diverged, "", Diverging
	case near:
		r.Status, r.Cause, run.Behaviour = Optimal, "", Converged
		lanes.Scale(gaps, 2)
		r.Kind, r.Free, r.Hits, r.AtError, r.ValueError = v.Kind, v.Free, 1, gaps, max(r.ValueError, p.end.value-v.Value)
		r.Minima = []Minimum{r.Minimum}
	case resting && r.Gradient*math.Sqrt(remoteness(s.scale)) <= 1e-5*(p.start.value-p.end.value) && (least < 0 || v.status != Optimal && v.status != NotAttained || !(run.Distance < 0.1*slices.Max(s.scale))):
		run.Behaviour = Saddle
	case v.status == Unbounded || v.status == NotAttained:
		r.Status, r.Cause, r.Escape, run.Behaviour = v.status, "", v.escape, Unfinished
		if v.status == NotAttained {
			r.Minimum = v.Minimum
		}
	case p.reversing && j.Method.UsesRate() && !(j.Rate < 0.95*run.StableRate && v.Kind != Kink):
		run.Behaviour = Oscillating
	case j.Method.UsesRate() && (p.iterations >= 100 || resting && j.Decay < 1):
		run.Behaviour = Crawling
	default:
		run.Behaviour = Unfinished
	}
	return r
}

// advise fills in the rates that the curvature at p allows.
func (j *job) advise(run *Run, p *point) {
	least, most := j.solver(0).extremes(p)
	if !(most > 0 && finite(most)) {
		return
	}
	if run.Condition = math.NaN(); least > 1e-15*most {
		run.Condition = most / least
	}
	if stable := j.Method.rule().stable; stable != nil {
		run.StableRate = stable(j.momentum()) / most
		if run.BestRate = stable(j.momentum()) / (most + least); math.IsNaN(run.Condition) {
			run.BestRate = run.StableRate / 2
		}
	}
}

// extremes returns the least and the greatest curvature at p, among the
// variables that can move, by Lanczos's method. It is exact for a few dozen of them.
func (s *solver) extremes(p *point) (least, most float64) {
	random, v := newStream(0, 0), lanes.Make(s.n)
	for i := range v {
		v[i] = random.uniform(0.5, 1) * float64(1-2*random.below(2))
	}
	var basis [][]float64
	steps := min(s.n, 60, max(10, 10_000_000/s.n))
	projected := mat.NewSymDense(steps, nil)
	for scale := 0.0; len(basis) < steps && !cancelled(s.done); {
		for range 2 { // once leaves too much rounding
			for _, earlier := range basis {
				lanes.Combine(v, 1, v, -lanes.Dot(v, earlier), earlier)
			}
		}
		for i := range v {
			if s.held(p, i) {
				v[i] = 0
			}
		}
		norm := math.Sqrt(remoteness(v))
		if !(norm > 1e-15*scale) {
			break
		}
		lanes.Scale(v, 1/norm)
		basis, v = append(basis, v), lanes.Make(s.n)
		s.products(v, p.x, basis[len(basis)-1])
		if scale = max(scale, math.Sqrt(remoteness(v))); !finite(scale) {
			return math.NaN(), math.NaN()
		}
		for k, earlier := range basis {
			projected.SetSym(k, len(basis)-1, lanes.Dot(v, earlier))
		}
	}
	var eigen mat.EigenSym
	if len(basis) == 0 || !eigen.Factorize(projected.SliceSym(0, len(basis)), false) {
		return math.NaN(), math.NaN()
	}
	return eigen.RawValues()[0], eigen.RawValues()[len(basis)-1]
}
