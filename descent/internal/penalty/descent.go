package penalty

import (
	"math"

	"github.com/nadir/nadir/descent/internal/lbfgs"
	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/lanes"
)

// NewDescender returns one that descends within a problem's rows, by the method of
// multipliers. Each leg is an L-BFGS descent, and they go on until the end is nearly feasible.
func NewDescender(p *problem.Problem, width int) local.Descender {
	l := newLagrangian(p, width)
	c := &course{lagrangian: l, rowErrors: p.Rows.Errors(), exact: lanes.Make(p.N)}
	return local.NewRelay(lbfgs.New(p.Space, width, l.evaluate), c, width)
}

// A course is the method of multipliers.
type course struct {
	*lagrangian
	rowErrors   func(rows, x, uncertainty []float64)
	exact       []float64 // no uncertainty
	evaluations int
}

const (
	mostLegs    = 8   // each should gain a digit of feasibility
	longestLeg  = 300 // iterations; exact minima of a penalty that is about to change are wasted
	firstWeight = 3   // of the penalty beside the objective: weak, so that a descent can cross from one feasible piece to another
	weightBoost = 10  // for a row that has not gained its digit

	// Violations, relative to a row's size.
	nearlyFeasible = 1e-5 // the rest is left to the polish
	hopeless       = 1e-3 // the end is not worth polishing
)

func (c *course) Plan(limit int, _ bool) (int, bool) { return min(limit/2, longestLeg), false }

func (c *course) Spent() (evaluations int) {
	evaluations, c.evaluations = c.evaluations, 0
	return evaluations
}

func (c *course) Depart(lane int, leg *local.Leg, x, size []float64) {
	if leg.Number == 1 {
		leg.From = append(leg.From[:0], x...)
		c.begin(lane, firstWeight)
	}
	c.rescale(lane, x)
	c.evaluations += c.width / 4 // its few values, in one lane
	for i, y := range x {
		size[i] = c.span(i, y)
	}
}

func (c *course) Arrive(lane int, leg *local.Leg, end local.Endpoint) (_ local.Endpoint, again bool) {
	if math.IsNaN(end.Value) {
		return end, false
	}
	last := leg.Last || leg.Number >= mostLegs
	if c.isFarBeyond(leg.From, end.X) { // by the sizes out there, any violation would look small
		c.begin(lane, firstWeight)
		copy(leg.From, end.X)
		if !last {
			return end, true
		}
		c.rescale(lane, end.X)
	}
	const unknown = 1e3 // stands for the violation before the first leg
	before := 0.0
	for k := lane; k < len(c.rows); k += c.width {
		before = max(before, min(c.violations[k]/c.sizes[k], unknown))
	}
	worst := c.update(lane, end.X)
	if last || worst < nearlyFeasible {
		return c.appraise(lane, end, worst), false
	}
	leg.Step = local.FirstStep * min(worst, 1)
	if worst < weightBoost*(before+1) {
		copy(leg.From, end.X)
	} else { // the objective has outrun the penalty
		c.begin(lane, firstWeight*math.Pow(firstWeight*weightBoost, float64(leg.Number)))
	}
	return end, true
}

// appraise widens an endpoint by what its violation may have bought. The rows must be in c.base.
func (c *course) appraise(lane int, end local.Endpoint, worst float64) local.Endpoint {
	const margin = 10 // on a first-order estimate
	end.Radius, end.Unfinished = end.Radius+margin*worst, end.Unfinished || worst >= nearlyFeasible
	end.Slack += margin * worst * min(worst*c.weights[lane], 1) * c.variation[lane]
	if worst >= nearlyFeasible {
		bought := margin * worst * c.variation[lane]
		for row, value := range c.base[:c.m] {
			bought += math.Abs(value * c.multipliers[row*c.width+lane])
		}
		end.Value, end.Slack = end.Value+bought, 2*bought
	}
	if !(worst < hopeless && lanes.Finite(end.Value)) || c.isDeceptive(end.X) {
		end.Value, end.Slack = math.Inf(1), 0
		for row, value := range c.base[:c.m] {
			end.Slack += math.Abs(c.excess(row, value))
		}
	}
	return end
}

// isFarBeyond reports whether some variable is far larger at one point than at another, and than its scale.
func (c *course) isFarBeyond(far, near []float64) bool {
	const factor = 30 // squared, it would make a hopeless violation look nearly feasible
	for i, x := range far {
		if c.space.Length(i, x) > factor*c.space.Length(i, near[i]) {
			return true
		}
	}
	return false
}

// isDeceptive reports whether a point far out breaks a row by a good share of the row's own terms. Beside
// how much an exponential varies there, that can look like nothing. The rows must be in c.base.
func (c *course) isDeceptive(x []float64) bool {
	if !c.isFarBeyond(x, c.space.Scale) {
		return false
	}
	const share = 0.01 // of the terms, whose size the rounding overstates a few times
	c.rowErrors(c.other[:c.m], x, c.exact)
	for row, value := range c.base[:c.m] {
		if math.Abs(c.excess(row, value)) > share/problem.Epsilon*c.other[row] {
			return true
		}
	}
	return false
}
