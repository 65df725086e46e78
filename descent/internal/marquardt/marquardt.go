// Package marquardt descends a regression by Levenberg and Marquardt's method.
package marquardt

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/qr"
)

// A Descender has one lane, since the
// data rows fill the vectors. The linear variables are solved for outright
// after each step, and never damped (variable projection, in Kaufman's form).
type Descender struct {
	space                 *problem.Space
	factors, linearFactor func(factor, x []float64) float64
	fold                  func(x []float64) bool
	linear, all           []int
	exact                 bool
	first, toBeat         float64 // the value at the start, and the one that the end must be below to be of use
	limit, evaluations    int

	x, trial, sizes, change []float64
	factor, trialFactor, lu []float64
	rows                    [][]float64 // the damping, as a block
}

// New returns a descender for f.
func New(f problem.Regression, in *problem.Space) *Descender {
	n := in.N
	m := &Descender{space: in, factors: f.Factors(), linearFactor: f.LinearFactors(), fold: f.Fold, rows: qr.Columns(n+1, n),
		x: make([]float64, n), trial: make([]float64, n), sizes: make([]float64, n), change: make([]float64, n),
		factor: make([]float64, (n+1)*(n+1)), trialFactor: make([]float64, (n+1)*(n+1)), lu: make([]float64, (n+1)*(n+1))}
	m.linear, m.exact = f.Linear()
	for i := range n {
		m.all = append(m.all, i)
	}
	return m
}

func (m *Descender) Reset(limit int, _ bool) { m.limit = limit }
func (m *Descender) Abandon(local.Source)    {}

func (m *Descender) Spent() (evaluations int) {
	evaluations, m.evaluations = m.evaluations, 0
	return evaluations
}

func (m *Descender) Run(ctx context.Context, from local.Source, iterations int) bool {
	for before := m.evaluations; m.evaluations-before < iterations && ctx.Err() == nil; {
		if step := from.Start(0, m.x, m.sizes); step == 0 {
			return false
		}
		m.toBeat = math.Inf(1)
		if race, ok := from.(local.Race); ok {
			m.toBeat = race.ToBeat(0)
		}
		// Projection leaps further, even past a symmetry such as a swap of two terms. So the user's own start
		// is also followed without it, and that end is kept unless the other is lower.
		given := slices.Equal(m.x, m.space.Start) && len(m.linear) > 0
		end := m.descend(ctx, true)
		if lanes.Finite(end.Value) && m.fold(m.x) {
			end = m.descend(ctx, true)
		}
		if given {
			const exactFit = 1e-24 // of the first value: the residuals are then only rounding
			end.X = slices.Clone(end.X)
			copy(m.x, m.space.Start)
			plain := m.descend(ctx, false)
			if plain.Value <= end.Value+plain.Slack+end.Slack+exactFit*m.first || math.IsNaN(end.Value) {
				end = plain
			}
		}
		from.Finish(0, end)
	}
	return true
}

// descend goes down from m.x.
func (m *Descender) descend(ctx context.Context, project bool) local.Endpoint {
	const (
		memory   = 0.9  // a column's size falls no faster than this, so that a variable whose slope fades does not run off (Moré, 1978)
		blurred  = 1e-4 // how far a converged point may be from its minimum: the value converges long before
		stalled  = 1e-6 // of the value: the most that an unfinished descent is given credit for
		losing   = 3    // steps in a row, at whose pace the rest would not win the race
		cautious = 1e-2 // the first damping
		near     = 1e-3 // of the value: a promised fall so slight that the start is already a good fit
	)
	project = project && len(m.linear) > 0
	value := m.begin(project)
	if !lanes.Finite(value) {
		return local.Endpoint{X: m.x, Value: math.NaN()}
	}
	clear(m.sizes)
	n, fall, behind := len(m.x), 0.0, 0
	damping := local.Damping{Value: cautious, Least: undamped * undamped, Most: 1 / local.ValueTolerance}
	if m.available() < near*value { // as after a fit to a sample; Gauss and Newton's own step then arrives
		damping.Value, damping.Leap = near*near*near, 1/(near*near)
	}
	for limit := m.evaluations + m.limit; m.evaluations < limit && behind < losing && ctx.Err() == nil; {
		for a := range n {
			m.sizes[a] = max(m.sizes[a]*memory, qr.Norm(m.factor, n+1, a))
		}
		before := value
		outcome := damping.Step(func(damping float64) (outcome local.Outcome, share float64) {
			value, outcome, share = m.try(value, damping, project && m.exact)
			return outcome, share
		})
		if outcome != local.Accepted {
			return local.Endpoint{X: m.x, Value: value, Slack: local.Margin * local.ValueTolerance * math.Abs(value), Radius: blurred}
		}
		if fall, behind = before-value, behind+1; value-fall*float64(limit-m.evaluations) <= m.toBeat {
			behind = 0
		}
	}
	return local.Endpoint{X: m.x, Value: value, Slack: min(10*fall, stalled*math.Abs(value))}
}

// undamped is the weight, relative to its column, that keeps a variable finite where columns are dependent.
const undamped = 1e-13

// begin evaluates the start, and moves to its projection if that is lower.
func (m *Descender) begin(project bool) (value float64) {
	m.first = m.factors(m.factor, m.x)
	m.evaluations += 2
	if !project {
		return m.first
	}
	copy(m.trial, m.x)
	if squares := m.Project(m.trial); !lanes.Finite(squares) {
		return m.first
	}
	if solved := m.factors(m.trialFactor, m.trial); solved < m.first || !lanes.Finite(m.first) {
		m.accept()
		return solved
	}
	return m.first
}

func (m *Descender) accept() {
	m.x, m.trial, m.factor, m.trialFactor = m.trial, m.x, m.trialFactor, m.factor
}

// available returns the fall that an undamped step promises.
func (m *Descender) available() (fall float64) {
	n := len(m.x)
	for a := range n {
		fall += m.factor[a*(n+1)+n] * m.factor[a*(n+1)+n]
	}
	return fall
}

// try takes the damped step if it is lower than value, and returns the value that it leaves.
func (m *Descender) try(value, damping float64, projected bool) (_ float64, _ local.Outcome, share float64) {
	n, floor, available := len(m.x), local.ValueTolerance*math.Abs(value), m.available()
	if !(available > floor) {
		return value, local.Hopeless, 0
	}
	copy(m.trial, m.x)
	left := m.step(m.trial, m.factor, m.all, func(a int) float64 {
		if projected && slices.Contains(m.linear, a) {
			return undamped * m.sizes[a]
		}
		return math.Sqrt(damping) * m.sizes[a]
	})
	rest := m.factor[n*(n+1)+n]
	promised := available - (left-rest)*(left+rest)
	if !(promised > floor) {
		return value, local.Negligible, 0
	}
	if projected {
		m.Project(m.trial)
	}
	m.evaluations++
	trial := m.factors(m.trialFactor, m.trial)
	if !(trial < value) {
		return value, local.Rejected, 0
	}
	m.accept()
	return trial, local.Accepted, (value - trial) / promised
}

// step moves the given variables of x to the damped least squares solution, within
// the bounds. It returns what is left of the residual. damping gives each variable's weight.
func (m *Descender) step(x, factor []float64, variables []int, damping func(a int) float64) (residual float64) {
	n := len(variables)
	size, rows, lu, change := n+1, m.rows[:n+1], m.lu[:(n+1)*(n+1)], m.change[:n]
	held := make([]bool, n)
	const firm = 1e9 // times its column: the weight that holds a variable on its bound
	for range 4 {    // each time with more variables held
		for _, column := range rows {
			clear(column)
		}
		for a := range n {
			rows[a][a] = damping(a)
			if held[a] {
				rows[a][a] = firm * qr.Norm(factor, size, a)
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
			change[a] = -sum / lu[a*size+a]
			if !lanes.Finite(change[a]) {
				change[a] = 0
			}
		}
		for a, i := range variables {
			if to := m.space.Clamp(i, x[i]+change[a]); to != x[i]+change[a] {
				change[a], held[a], again = to-x[i], true, again || !held[a]
			}
		}
		if !again {
			break
		}
	}
	for a, i := range variables {
		x[i] = m.space.Clamp(i, x[i]+change[a])
	}
	return lu[n*size+n]
}

// Project solves for the linear variables, and returns the sum of squares that they leave.
func (m *Descender) Project(x []float64) float64 {
	for _, i := range m.linear {
		x[i] = m.space.Clamp(i, 0)
	}
	size := len(m.linear) + 1
	if value := m.linearFactor(m.trialFactor, x); !lanes.Finite(value) {
		return math.NaN()
	}
	residual := m.step(x, m.trialFactor, m.linear, func(a int) float64 { return undamped * qr.Norm(m.trialFactor, size, a) })
	return residual * residual
}
