package descent

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lanes"
)

// Constraints are functions of the variables, called rows, that must each be
// at most zero, at least zero, or zero. autodiff.Constraints is one kind. The
// evaluators follow the conventions of [Objective], with blocks of [row][lane].
type Constraints interface {
	Len() int
	// Range returns the values that row k may take. Each end is 0 or infinite.
	Range(k int) (lower, upper float64)
	// Bounds calls visit for each row that is a variable minus a limit (sign 1), or the reverse (sign -1).
	Bounds(visit func(row, variable int, limit, sign float64))
	// Reads calls visit with the variables of each row. It may give -1 in place of very many.
	Reads(visit func(row, variable int))
	Wide() bool
	Cost(lanes int) int

	Values(lanes int) func(rows, x []float64)
	// Gradients evaluates the gradient of a weighted sum of the rows.
	Gradients(lanes int) func(gradient, x, weights []float64)
	// Slopes evaluates the slope of each row along v, and HessianProducts the Hessian of a weighted sum times v.
	Slopes() func(rows, x, v []float64)
	HessianProducts() func(product, x, weights, v []float64)
	// Errors bounds the rounding in each row, when each variable is uncertain by the given amount.
	Errors() func(rows, x, uncertainty []float64)
}

// A lagrangian is the augmented Lagrangian of Hestenes, Powell and Rockafellar,
// with multipliers and penalties of its own in each lane. With one lane it is an [Objective].
//
// It is nowhere above the objective on the feasible set. So where it has a
// minimum at a feasible point, and equals the objective there, that point is a
// constrained minimum: the tests for unconstrained ones carry over.
type lagrangian struct {
	Objective
	c            Constraints
	space        *space
	n, m, width  int
	lower, upper []float64 // by row
	weight       float64   // of the objective; 0 while looking for a feasible point

	multipliers, penalties, rows, weights []float64 // [row][lane]
	stiffness, sizes, violations          []float64 // likewise; see rescale and update
	variation                             []float64 // of the objective, by lane

	objective   func(value, gradient, x []float64)
	rowsAt      func(rows, x []float64)
	pull        func(gradient, x, weights []float64)
	oneValue    func(value, x []float64)
	oneRows     func(rows, x []float64)
	extra       []float64 // [variable][lane]
	near        []float64 // one point
	base, other []float64 // one set of rows, then the objective

	errors  func(rows, x, uncertainty []float64) // for one lane
	weighed []float64                            // the point that rows and weights belong to, for one lane
	growing []bool                               // rows whose multiplier had not settled when they came to hold, for one lane
	muted   []bool                               // rows whose stiffness the Hessian leaves out; nil for none
}

func newLagrangian(f Objective, c Constraints, in *space, width int) *lagrangian {
	m := c.Len()
	l := &lagrangian{Objective: f, c: c, space: in, n: in.n, m: m, width: width, weight: 1, lower: make([]float64, m), upper: make([]float64, m),
		objective: f.Gradients(width), rowsAt: c.Values(width), pull: c.Gradients(width), oneValue: f.Values(1), oneRows: c.Values(1),
		variation: make([]float64, width), extra: lanes.Make(in.n * width), near: lanes.Make(in.n), base: lanes.Make(m + 1), other: lanes.Make(m + 1)}
	for _, block := range []*[]float64{&l.multipliers, &l.penalties, &l.rows, &l.weights, &l.stiffness, &l.sizes, &l.violations} {
		*block = lanes.Make(m * width)
	}
	for k := range m {
		l.lower[k], l.upper[k] = c.Range(k)
	}
	if width == 1 {
		l.errors, l.weighed, l.growing = c.Errors(), lanes.Make(in.n), make([]bool, m)
	}
	return l
}

// begin forgets what a lane has learnt.
func (l *lagrangian) begin(lane int, stiffness float64) {
	for k := lane; k < len(l.rows); k += l.width {
		l.multipliers[k], l.stiffness[k], l.sizes[k], l.violations[k] = 0, stiffness, 1, math.Inf(1)
	}
}

// excess returns how far a value is outside the range of row k.
func (l *lagrangian) excess(k int, value float64) float64 {
	if value > l.upper[k] || value < l.lower[k] || value != value {
		return value
	}
	return 0
}

// weigh evaluates the rows and the force on each, and adds their terms to value.
func (l *lagrangian) weigh(value, x []float64) {
	l.rowsAt(l.rows, x)
	copy(l.weighed, x)
	for row := range l.m {
		for lane, k := 0, row*l.width; lane < l.width; lane, k = lane+1, k+1 {
			c, multiplier := l.rows[k], l.multipliers[k]
			if l.weights[k] = l.excess(row, multiplier+l.penalties[k]*c); l.weights[k] != 0 {
				value[lane] += c * (multiplier + l.weights[k]) / 2
			} else if multiplier != 0 {
				value[lane] -= multiplier / l.penalties[k] * multiplier / 2
			}
		}
	}
}

func (l *lagrangian) evaluate(value, gradient, x []float64) {
	if l.objective(value, gradient, x); l.weight == 0 {
		lanes.Scale(value, 0) // its domain still counts
		clear(gradient)
	}
	l.weigh(value, x)
	l.pull(l.extra, x, l.weights)
	lanes.AddTo(gradient, l.extra)
}

// span returns the size of variable i at x, for comparing the objective with the rows.
func (l *lagrangian) span(i int, x float64) float64 {
	return min(max(math.Abs(x), 0.05*l.space.scale[i]), l.space.length(i, x))
}

// rescale sets a lane's penalties for the neighbourhood of x. Each is its
// stiffness, a pure number, in units that come from how much the objective and
// the row vary there. Values rather than slopes measure that, since slopes may all be zero.
func (l *lagrangian) rescale(lane int, x []float64) {
	sample := func(into, x []float64) {
		l.oneRows(into[:l.m], x)
		l.oneValue(into[l.m:], x)
	}
	sample(l.base, x)
	random, variation := newStream(0, 1), 0.0
	for k := lane; k < len(l.rows); k += l.width {
		l.penalties[k] = 0
	}
	for try, share, good := 0, 0.1, 0; good < 3 && try < 12; try++ {
		for i, x := range x {
			step := share * l.span(i, x) * math.Copysign(random.uniform(0.4, 1), random.uniform(-1, 1))
			if l.near[i] = l.space.clamp(i, x+step); l.near[i] == x {
				l.near[i] = l.space.clamp(i, x-step)
			}
		}
		sample(l.other, l.near)
		if !finite(lanes.Sum(l.other) - lanes.Sum(l.base)) {
			share /= 3
			continue
		}
		good++
		for row := range l.m {
			l.penalties[row*l.width+lane] = max(l.penalties[row*l.width+lane], math.Abs(l.other[row]-l.base[row])*0.1/share)
		}
		variation = max(variation, math.Abs(l.other[l.m]-l.base[l.m])*0.1/share)
	}
	if variation /= math.Sqrt(float64(l.n)); variation == 0 || l.weight == 0 {
		variation = 1
	}
	l.variation[lane] = variation
	for k := lane; k < len(l.rows); k += l.width {
		if l.penalties[k] > 0 {
			l.sizes[k] = l.penalties[k]
		}
		l.penalties[k] = min(l.stiffness[k]*(variation/l.sizes[k])/l.sizes[k], 1e290)
	}
	if l.weighed != nil {
		l.weighed[0] = math.NaN()
	}
}

// update moves a lane's multipliers after a descent to x, and stiffens the rows that gained too
// little. It leaves in l.violations how far each row is from feasible or, if it has a multiplier, from active.
// tolerances may be nil. The result is the worst violation, relative to its row's size.
func (l *lagrangian) update(lane int, x, tolerances []float64, boost float64) (worst float64) {
	l.oneRows(l.base[:l.m], x)
	for row, c := range l.base[:l.m] {
		k := row*l.width + lane
		multiplier := l.excess(row, l.multipliers[k]+l.penalties[k]*c)
		violation := math.Abs(c)
		if multiplier == 0 {
			violation = min(violation, math.Abs(l.multipliers[k])/l.penalties[k])
		}
		if tolerances != nil && violation <= tolerances[row] {
			violation = 0
		}
		if violation > 0 && l.growing != nil {
			l.growing[row] = math.Abs(multiplier) > 1.2*math.Abs(l.multipliers[k])
		}
		l.multipliers[k], l.other[row], worst = multiplier, violation, max(worst, violation/l.sizes[k])
	}
	for row, violation := range l.other[:l.m] {
		k := row*l.width + lane
		if violation > 0.1*l.violations[k] && violation/l.sizes[k] > 1e-3*worst {
			l.stiffness[k] *= boost
		}
		l.violations[k] = violation
	}
	return worst
}

// The rest is for a single lane.

func (l *lagrangian) Wide() bool   { return false }
func (l *lagrangian) Cost(int) int { return l.Objective.Cost(1) + l.c.Cost(1) + 5*l.m }

func (l *lagrangian) Gradients(int) func(value, gradient, x []float64) { return l.evaluate }

func (l *lagrangian) Values(int) func(value, x []float64) {
	return func(value, x []float64) {
		l.oneValue(value, x)
		value[0] *= l.weight
		l.weigh(value, x)
	}
}

func (l *lagrangian) reweigh(x []float64) {
	if !slices.Equal(l.weighed, x[:l.n]) {
		l.weigh(l.other[l.m:], x)
	}
}

func (l *lagrangian) isActive(row int) bool {
	return l.weights[row] != 0 || l.lower[row] == l.upper[row]
}

func (l *lagrangian) HessianProducts() func(product, x, v []float64) {
	objective, bend, slopes, forces := l.Objective.HessianProducts(), l.c.HessianProducts(), l.c.Slopes(), lanes.Make(l.m)
	return func(product, x, v []float64) {
		l.reweigh(x)
		if objective(product, x, v); l.weight == 0 {
			clear(product)
		}
		bend(l.extra, x, l.weights, v)
		lanes.AddTo(product, l.extra)
		slopes(forces, x, v)
		for row := range forces {
			if forces[row] *= l.penalties[row]; !l.isActive(row) || l.muted != nil && l.muted[row] {
				forces[row] = 0
			}
		}
		l.pull(l.extra, x, forces)
		lanes.AddTo(product, l.extra)
	}
}

// rowErrors returns the rounding in each row at x, that of the point included.
func (l *lagrangian) rowErrors(x []float64) []float64 {
	for i, x := range x[:l.n] {
		if l.near[i] = epsilon * math.Abs(x); l.space.onBound(i, x) && math.Abs(x) < horizon {
			l.near[i] = 0
		}
	}
	l.errors(l.base[:l.m], x, l.near)
	for row, bound := range l.base[:l.m] {
		if !finite(bound) {
			l.base[row] = epsilon * l.sizes[row]
		}
	}
	return l.base[:l.m]
}

func (l *lagrangian) ValueErrors(int) func(bound, x []float64) {
	objective := l.Objective.ValueErrors(1)
	return func(bound, x []float64) {
		l.reweigh(x)
		objective(bound, x)
		bound[0] = lanes.ChainOf(bound[0], l.weight)
		for row, e := range l.rowErrors(x) {
			if multiplier := l.multipliers[row]; l.isActive(row) {
				bound[0] += e*(math.Abs(l.weights[row])+l.penalties[row]*e) + epsilon*math.Abs(l.rows[row]*(multiplier+l.weights[row]))
			} else {
				bound[0] += epsilon * multiplier / l.penalties[row] * multiplier
			}
		}
	}
}

// GradientErrors leaves out the error in the forces: it pushes against the stiff penalty, and so hardly moves the minimum.
func (l *lagrangian) GradientErrors() func(bounds, x []float64) {
	objective, value := l.Objective.GradientErrors(), make([]float64, 1)
	return func(bounds, x []float64) {
		objective(bounds, x)
		l.objective(value, l.extra, x)
		for i, g := range l.extra {
			bounds[i] += 4 * epsilon * math.Abs(g)
		}
	}
}
