// Package penalty descends within constraints, on the augmented Lagrangian.
package penalty

import (
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/random"
	"github.com/nadir/nadir/internal/lanes"
)

// A Lagrangian is the augmented Lagrangian of Hestenes, Powell and Rockafellar,
// with multipliers and penalties of its own in each lane. With one lane it is an [Objective].
//
// It is nowhere above the objective on the feasible set. So where it has a
// minimum at a feasible point, and equals the objective there, that point is a
// constrained minimum: the tests for unconstrained ones carry over.
type Lagrangian struct {
	problem.Objective
	c            problem.Rows
	space        *problem.Space
	n, M, width  int
	lower, upper []float64 // by row
	Weight       float64   // of the objective; 0 while looking for a feasible point

	Multipliers, penalties, Rows, forces []float64 // [row][lane]
	Weights, Sizes, violations           []float64 // likewise; see rescale and update
	Variation                            []float64 // of the objective, by lane

	objective    func(value, gradient, x []float64)
	rowsAt       func(rows, x []float64)
	rowGradients func(gradient, x, forces []float64)
	OneValue     func(value, x []float64)
	OneRows      func(rows, x []float64)
	extra        []float64 // [variable][lane]
	near         []float64 // one point
	base, other  []float64 // one set of rows, then the objective

	errors  func(rows, x, uncertainty []float64) // for one lane
	weighed []float64                            // the point that rows and forces belong to, for one lane
	Growing []bool                               // rows whose multiplier had not settled when they came to hold, for one lane
}

// New returns one with that many lanes.
func New(f problem.Objective, c problem.Rows, in *problem.Space, width int) *Lagrangian {
	m := c.Len()
	l := &Lagrangian{Objective: f, c: c, space: in, n: in.N, M: m, width: width, Weight: 1, lower: make([]float64, m), upper: make([]float64, m),
		objective: f.Gradients(width), rowsAt: c.Values(width), rowGradients: c.Gradients(width), OneValue: f.Values(1), OneRows: c.Values(1),
		Variation: make([]float64, width), extra: lanes.Make(in.N * width), near: lanes.Make(in.N), base: lanes.Make(m + 1), other: lanes.Make(m + 1)}
	for _, block := range []*[]float64{&l.Multipliers, &l.penalties, &l.Rows, &l.forces, &l.Weights, &l.Sizes, &l.violations} {
		*block = lanes.Make(m * width)
	}
	for k := range m {
		l.lower[k], l.upper[k] = c.Range(k)
	}
	if width == 1 {
		l.errors, l.weighed, l.Growing = c.Errors(), lanes.Make(in.N), make([]bool, m)
	}
	return l
}

// Begin forgets what a lane has learnt.
func (l *Lagrangian) Begin(lane int, stiffness float64) {
	for k := lane; k < len(l.Rows); k += l.width {
		l.Multipliers[k], l.Weights[k], l.Sizes[k], l.violations[k] = 0, stiffness, 1, math.Inf(1)
	}
}

// Excess returns how far a value is outside the range of row k.
func (l *Lagrangian) Excess(k int, value float64) float64 {
	if value > l.upper[k] || value < l.lower[k] || value != value {
		return value
	}
	return 0
}

// AddTerms evaluates the rows and the force on each, and adds their terms to value.
func (l *Lagrangian) AddTerms(value, x []float64) {
	l.rowsAt(l.Rows, x)
	copy(l.weighed, x)
	for row := range l.M {
		for lane, k := 0, row*l.width; lane < l.width; lane, k = lane+1, k+1 {
			c, multiplier := l.Rows[k], l.Multipliers[k]
			if l.forces[k] = l.Excess(row, multiplier+l.penalties[k]*c); l.forces[k] != 0 {
				value[lane] += c * (multiplier + l.forces[k]) / 2
			} else if multiplier != 0 {
				value[lane] -= multiplier / l.penalties[k] * multiplier / 2
			}
		}
	}
}

func (l *Lagrangian) evaluate(value, gradient, x []float64) {
	if l.objective(value, gradient, x); l.Weight == 0 {
		lanes.Scale(value, 0) // its domain still counts
		clear(gradient)
	}
	l.AddTerms(value, x)
	l.rowGradients(l.extra, x, l.forces)
	lanes.AddTo(gradient, l.extra)
}

// span returns the size of variable i at x, for comparing the objective with the rows.
func (l *Lagrangian) span(i int, x float64) float64 {
	return min(max(math.Abs(x), 0.05*l.space.Scale[i]), l.space.Length(i, x))
}

// Rescale sets a lane's penalties for the neighbourhood of x. Each is its
// stiffness, a pure number, in units that come from how much the objective and
// the row vary there. Values rather than slopes measure that, since slopes may all be zero.
func (l *Lagrangian) Rescale(lane int, x []float64) {
	sample := func(into, x []float64) {
		l.OneRows(into[:l.M], x)
		l.OneValue(into[l.M:], x)
	}
	sample(l.base, x)
	r, variation := random.Fixed(), 0.0
	for k := lane; k < len(l.Rows); k += l.width {
		l.penalties[k] = 0
	}
	for try, share, good := 0, 0.1, 0; good < 3 && try < 12; try++ {
		for i, x := range x {
			step := share * l.span(i, x) * r.Signed(0.4, 1)
			if l.near[i] = l.space.Clamp(i, x+step); l.near[i] == x {
				l.near[i] = l.space.Clamp(i, x-step)
			}
		}
		sample(l.other, l.near)
		if !lanes.Finite(lanes.Sum(l.other) - lanes.Sum(l.base)) {
			share /= 3
			continue
		}
		good++
		for row := range l.M {
			l.penalties[row*l.width+lane] = max(l.penalties[row*l.width+lane], math.Abs(l.other[row]-l.base[row])*0.1/share)
		}
		variation = max(variation, math.Abs(l.other[l.M]-l.base[l.M])*0.1/share)
	}
	if variation /= math.Sqrt(float64(l.n)); variation == 0 || l.Weight == 0 {
		variation = 1
	}
	l.Variation[lane] = variation
	for k := lane; k < len(l.Rows); k += l.width {
		if l.penalties[k] > 0 {
			l.Sizes[k] = l.penalties[k]
		}
		l.penalties[k] = min(l.Weights[k]*(variation/l.Sizes[k])/l.Sizes[k], 1e290)
	}
	if l.weighed != nil {
		l.weighed[0] = math.NaN()
	}
}

// Update moves a lane's multipliers after a descent to x, and stiffens the rows that gained too
// little. It leaves in l.violations how far each row is from feasible or, if it has a multiplier, from active.
// tolerances may be nil. The result is the worst violation, relative to its row's size.
func (l *Lagrangian) Update(lane int, x, tolerances []float64, boost float64) (worst float64) {
	l.OneRows(l.base[:l.M], x)
	for row, c := range l.base[:l.M] {
		k := row*l.width + lane
		multiplier := l.Excess(row, l.Multipliers[k]+l.penalties[k]*c)
		violation := math.Abs(c)
		if multiplier == 0 {
			violation = min(violation, math.Abs(l.Multipliers[k])/l.penalties[k])
		}
		if tolerances != nil && violation <= tolerances[row] {
			violation = 0
		}
		if violation > 0 && l.Growing != nil {
			l.Growing[row] = math.Abs(multiplier) > 1.2*math.Abs(l.Multipliers[k])
		}
		l.Multipliers[k], l.other[row], worst = multiplier, violation, max(worst, violation/l.Sizes[k])
	}
	for row, violation := range l.other[:l.M] {
		k := row*l.width + lane
		if violation > 0.1*l.violations[k] && violation/l.Sizes[k] > 1e-3*worst {
			l.Weights[k] *= boost
		}
		l.violations[k] = violation
	}
	return worst
}

// The rest is for a single lane.

func (l *Lagrangian) Wide() bool   { return false }
func (l *Lagrangian) Cost(int) int { return l.Objective.Cost(1) + l.c.Cost(1) + 5*l.M }

func (l *Lagrangian) Gradients(int) func(value, gradient, x []float64) { return l.evaluate }

func (l *Lagrangian) Values(int) func(value, x []float64) {
	return func(value, x []float64) {
		l.OneValue(value, x)
		value[0] *= l.Weight
		l.AddTerms(value, x)
	}
}

func (l *Lagrangian) reweigh(x []float64) {
	if !slices.Equal(l.weighed, x[:l.n]) {
		l.AddTerms(l.other[l.M:], x)
	}
}

func (l *Lagrangian) isActive(row int) bool {
	return l.forces[row] != 0 || l.lower[row] == l.upper[row]
}

func (l *Lagrangian) HessianProducts() func(product, x, v []float64) { return l.ProductsWithout(nil) }

func (l *Lagrangian) ProductsWithout(muted []bool) func(product, x, v []float64) {
	objective, bend, slopes, forces := l.Objective.HessianProducts(), l.c.HessianProducts(), l.c.Slopes(), lanes.Make(l.M)
	return func(product, x, v []float64) {
		l.reweigh(x)
		if objective(product, x, v); l.Weight == 0 {
			clear(product)
		}
		bend(l.extra, x, l.forces, v)
		lanes.AddTo(product, l.extra)
		slopes(forces, x, v)
		for row := range forces {
			if forces[row] *= l.penalties[row]; !l.isActive(row) || muted != nil && muted[row] {
				forces[row] = 0
			}
		}
		l.rowGradients(l.extra, x, forces)
		lanes.AddTo(product, l.extra)
	}
}

// RowErrors returns the rounding in each row at x, that of the point included.
func (l *Lagrangian) RowErrors(x []float64) []float64 {
	for i, x := range x[:l.n] {
		if l.near[i] = problem.Epsilon * math.Abs(x); l.space.OnBound(i, x) && math.Abs(x) < problem.Horizon {
			l.near[i] = 0
		}
	}
	l.errors(l.base[:l.M], x, l.near)
	for row, bound := range l.base[:l.M] {
		if !lanes.Finite(bound) {
			l.base[row] = problem.Epsilon * l.Sizes[row]
		}
	}
	return l.base[:l.M]
}

func (l *Lagrangian) ValueErrors(int) func(bound, x []float64) {
	objective := l.Objective.ValueErrors(1)
	return func(bound, x []float64) {
		l.reweigh(x)
		objective(bound, x)
		bound[0] = lanes.ChainOf(bound[0], l.Weight)
		for row, e := range l.RowErrors(x) {
			if multiplier := l.Multipliers[row]; l.isActive(row) {
				bound[0] += e*(math.Abs(l.forces[row])+l.penalties[row]*e) + problem.Epsilon*math.Abs(l.Rows[row]*(multiplier+l.forces[row]))
			} else {
				bound[0] += problem.Epsilon * multiplier / l.penalties[row] * multiplier
			}
		}
	}
}

// GradientErrors leaves out the error in the forces: it pushes against the stiff penalty, and so hardly moves the minimum.
func (l *Lagrangian) GradientErrors() func(bounds, x []float64) {
	objective, value := l.Objective.GradientErrors(), make([]float64, 1)
	return func(bounds, x []float64) {
		objective(bounds, x)
		l.objective(value, l.extra, x)
		for i, g := range l.extra {
			bounds[i] += 4 * problem.Epsilon * math.Abs(g)
		}
	}
}
