package descent

import (
	"cmp"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/qr"
)

// A Regression is an objective that is near a sum of squared residuals, as the
// loss of a model over data is. The search then descends by Levenberg and
// Marquardt's method, from starts that the regression proposes. Package fit makes them.
type Regression interface {
	Objective
	// Factors returns an evaluator of the value, and of the triangular factor
	// (by rows, in a square) of [J r], such that f(x+d) - f(x) is near |r + Jd|² - |r|².
	Factors() func(factor, x []float64) (value float64)
	// Linear lists the variables that the residuals depend on linearly, and says whether
	// LinearFactors, which has columns for them alone, describes this objective exactly or only one like it.
	Linear() (variables []int, exact bool)
	LinearFactors() func(factor, x []float64) (value float64)
	// Guess replaces each NaN in x with a plausible random value. It is called from several goroutines.
	Guess(x []float64, uniform func() float64)
	// Smooth reports whether the factors are near the curvature, rather than only a guide downhill.
	Smooth() bool
}

// A marquardt is the descender for a [Regression]. It has one lane, since the
// data rows fill the vectors. The linear variables are solved for outright
// after each step, and never damped (variable projection, in Kaufman's form).
type marquardt struct {
	space                 *space
	factors, linearFactor func(factor, x []float64) float64
	linear, all           []int
	exact                 bool
	first                 float64 // the value at the start
	limit, evaluations    int

	x, trial, sizes, pull   []float64
	factor, trialFactor, lu []float64
	rows                    [][]float64 // the damping, as a block
}

func newMarquardt(f Regression, in *space) *marquardt {
	n := in.n
	m := &marquardt{space: in, factors: f.Factors(), linearFactor: f.LinearFactors(), rows: qr.Columns(n+1, n),
		x: make([]float64, n), trial: make([]float64, n), sizes: make([]float64, n), pull: make([]float64, n),
		factor: make([]float64, (n+1)*(n+1)), trialFactor: make([]float64, (n+1)*(n+1)), lu: make([]float64, (n+1)*(n+1))}
	m.linear, m.exact = f.Linear()
	for i := range n {
		m.all = append(m.all, i)
	}
	return m
}

func (m *marquardt) reset(limit int, _ bool) { m.limit = limit }
func (m *marquardt) abandon(source)          {}

func (m *marquardt) spent() (evaluations int) {
	evaluations, m.evaluations = m.evaluations, 0
	return evaluations
}

func (m *marquardt) run(from source, iterations int, done <-chan struct{}) bool {
	for goal := m.evaluations + iterations; (m.evaluations < goal || goal < 0) && !cancelled(done); {
		if from.start(0, m.x, m.sizes) == 0 {
			return false
		}
		// Projection leaps further, even past a symmetry such as a swap of two terms. So the user's own start
		// is also followed without it, and that end is kept unless the other is lower.
		given := slices.Equal(m.x, m.space.start) && len(m.linear) > 0
		end := m.descend(true, done)
		if given {
			end.x = slices.Clone(end.x)
			copy(m.x, m.space.start)
			if plain := m.descend(false, done); plain.value <= end.value+plain.slack+end.slack+1e-24*m.first || math.IsNaN(end.value) {
				end = plain
			}
		}
		from.finish(0, end)
	}
	return true
}

// step moves the given variables of x to the damped least squares solution, within
// the bounds. It returns what is left of the residual. damping gives each variable's weight.
func (m *marquardt) step(x, factor []float64, variables []int, damping func(a int) float64) (residual float64) {
	n := len(variables)
	size, rows, lu, change := n+1, m.rows[:n+1], m.lu[:(n+1)*(n+1)], m.pull[:n]
	held := make([]bool, n)
	for range 4 { // each time with more variables held on their bounds
		for _, column := range rows {
			clear(column)
		}
		for a := range n {
			if rows[a][a] = damping(a); held[a] {
				rows[a][a] = 1e9 * qr.Norm(factor, size, a)
				rows[n][a] = -rows[a][a] * change[a]
			}
		}
		copy(lu, factor)
		qr.Absorb(lu, rows)
		again := false
		for a := n - 1; a >= 0; a-- {
			sum := lu[a*size+n]
			for b := a + 1; b < n; b++ {
				sum += lu[a*size+b] * change[b]
			}
			if change[a] = -sum / lu[a*size+a]; !finite(change[a]) {
				change[a] = 0
			}
		}
		for a, i := range variables {
			if to := m.space.clamp(i, x[i]+change[a]); to != x[i]+change[a] {
				change[a], held[a], again = to-x[i], true, again || !held[a]
			}
		}
		if !again {
			break
		}
	}
	for a, i := range variables {
		x[i] = m.space.clamp(i, x[i]+change[a])
	}
	return lu[n*size+n]
}

// project solves for the linear variables, and returns the sum of squares that they leave.
func (m *marquardt) project(x []float64) float64 {
	for _, i := range m.linear {
		x[i] = m.space.clamp(i, 0)
	}
	size := len(m.linear) + 1
	if !finite(m.linearFactor(m.trialFactor, x)) {
		return math.NaN()
	}
	residual := m.step(x, m.trialFactor, m.linear, func(a int) float64 { return 1e-13 * qr.Norm(m.trialFactor, size, a) })
	return residual * residual
}

func (m *marquardt) descend(project bool, done <-chan struct{}) endpoint {
	n := len(m.x)
	projected := project && m.exact && len(m.linear) > 0
	value := m.factors(m.factor, m.x)
	m.first = value
	if copy(m.trial, m.x); project && len(m.linear) > 0 && finite(m.project(m.trial)) {
		if solved := m.factors(m.trialFactor, m.trial); solved < value || !finite(value) {
			value, m.x, m.trial, m.factor, m.trialFactor = solved, m.trial, m.x, m.trialFactor, m.factor
		}
	}
	if m.evaluations += 2; !finite(value) {
		return endpoint{x: m.x, value: math.NaN()}
	}
	clear(m.sizes)
	damping, growth, gain := 1e-2, 2.0, 0.0
	for iteration := 0; iteration < m.limit && damping < 1e12 && !cancelled(done); iteration++ {
		available := 0.0 // the fall that an undamped step promises
		for a := range n {
			m.sizes[a] = max(m.sizes[a]*0.9, qr.Norm(m.factor, n+1, a))
			available += m.factor[a*(n+1)+n] * m.factor[a*(n+1)+n]
		}
		copy(m.trial, m.x)
		left := m.step(m.trial, m.factor, m.all, func(a int) float64 {
			if projected && slices.Contains(m.linear, a) {
				return 1e-13 * m.sizes[a]
			}
			return math.Sqrt(damping) * m.sizes[a]
		})
		rest := m.factor[n*(n+1)+n]
		promised := available - (left-rest)*(left+rest)
		if floor := valueTolerance * math.Abs(value); !(available > floor) || !(promised > floor) && (damping < 1e-20 || growth > 2) {
			return endpoint{x: m.x, value: value, slack: 100 * floor, radius: 1e-4}
		} else if !(promised > floor) {
			damping /= 1e4
			continue
		}
		if projected {
			m.project(m.trial)
		}
		m.evaluations++
		if trial := m.factors(m.trialFactor, m.trial); trial < value {
			switch gain = value - trial; {
			case gain > 0.95*promised && gain < 1.1*promised:
				damping /= 30
			case gain > 0.5*promised:
				damping /= 4
			case gain < 0.2*promised:
				damping *= 2
			}
			value, growth, m.x, m.trial, m.factor, m.trialFactor = trial, 2, m.trial, m.x, m.trialFactor, m.factor
		} else {
			damping, growth = max(damping*2*growth, 1e-24), 2*growth
		}
	}
	return endpoint{x: m.x, value: value, slack: min(10*gain, 1e-6*math.Abs(value))}
}

// regression returns the objective as one, or nil if it is not, or if the options leave no use for that.
func (j *job) regression() Regression {
	if f, ok := j.f.(Regression); ok && j.Constraints == nil && j.space.n <= denseLimit {
		return f
	}
	return nil
}

// guess lets a regression propose values for the NaN entries of x. Those outside the bounds are drawn as usual.
func (s *space) guess(r *stream, x []float64) {
	s.guide.Guess(x, func() float64 { return r.uniform(0, 1) })
	for i, y := range x {
		if y != s.clamp(i, y) || !finite(y) {
			if x[i] = -y; x[i] != s.clamp(i, x[i]) || !finite(y) {
				x[i], _ = s.coordinate(r, style{size: r.magnitude(-2, 2)}, i)
			}
		}
	}
}

// redraw sets x to a chain's point with a few of its nonlinear variables, chosen once, proposed anew: the best of many tries.
func (s *island) redraw(x, from []float64) {
	linear, _ := s.space.guide.Linear()
	var chosen []int
	for count := 1 + s.random.below(2)*s.random.below(3); len(chosen) < min(count, len(x)-len(linear)); {
		if i := s.random.below(len(x)); !slices.Contains(linear, i) && !slices.Contains(chosen, i) {
			chosen = append(chosen, i)
		}
	}
	s.sampler.choose(x, func(y []float64) {
		copy(y, from)
		for _, i := range chosen {
			y[i] = math.NaN()
		}
		s.space.guess(&s.random, y)
	})
}

// follow makes a regression the space's guide, and takes from its proposals the scales that the start does not give. f may be nil.
func (s *space) follow(f Regression) {
	if s.guide = f; f == nil {
		return
	}
	random, samples := newStream(0, 0), make([][]float64, 15)
	for k := range samples {
		samples[k] = slices.Repeat([]float64{math.NaN()}, s.n)
		s.guess(&random, samples[k])
	}
	for i := range s.n {
		slices.SortFunc(samples, func(a, b []float64) int { return cmp.Compare(math.Abs(a[i]), math.Abs(b[i])) })
		if size := math.Abs(samples[len(samples)/2][i]); s.isOpen(i) && !(math.Abs(entryOr(s.start, i, 0)) > 0) && size > 1e-100 && size < 1e100 {
			s.scale[i] = size
		}
	}
}
