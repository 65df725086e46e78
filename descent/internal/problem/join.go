package problem

import "github.com/nadir/nadir/internal/lanes"

// Join returns the rows of a, which may be nil, and then those of b.
func Join(a, b Rows) Rows {
	if a == nil || a.Len() == 0 {
		return b
	}
	return joined{a, b}
}

// joined rows run in one lane.
type joined struct{ a, b Rows }

func (j joined) Len() int           { return j.a.Len() + j.b.Len() }
func (j joined) Wide() bool         { return false }
func (j joined) Cost(lanes int) int { return j.a.Cost(lanes) + j.b.Cost(lanes) }

func (j joined) Range(k int) (lower, upper float64) {
	if k < j.a.Len() {
		return j.a.Range(k)
	}
	return j.b.Range(k - j.a.Len())
}

func (j joined) Bounds(visit func(row, variable int, limit, sign float64)) {
	j.a.Bounds(visit)
	j.b.Bounds(func(row, variable int, limit, sign float64) { visit(j.a.Len()+row, variable, limit, sign) })
}

func (j joined) Values(int) func(rows, x []float64) {
	a, b, m := j.a.Values(1), j.b.Values(1), j.a.Len()
	return func(rows, x []float64) {
		a(rows[:m], x)
		b(rows[m:], x)
	}
}

func (j joined) Slopes() func(rows, x, v []float64) { return j.along(j.a.Slopes(), j.b.Slopes()) }
func (j joined) Errors() func(rows, x, v []float64) { return j.along(j.a.Errors(), j.b.Errors()) }

func (j joined) along(a, b func(rows, x, v []float64)) func(rows, x, v []float64) {
	return func(rows, x, v []float64) {
		a(rows[:j.a.Len()], x, v)
		b(rows[j.a.Len():], x, v)
	}
}

func (j joined) Gradients(int) func(gradient, x, weights []float64) {
	a, b, other := j.a.Gradients(1), j.b.Gradients(1), []float64(nil)
	return func(gradient, x, weights []float64) {
		other = append(other[:0], gradient...)
		a(gradient, x, weights)
		b(other, x, weights[j.a.Len():])
		lanes.AddTo(gradient, other)
	}
}

func (j joined) HessianProducts() func(product, x, weights, v []float64) {
	a, b, other := j.a.HessianProducts(), j.b.HessianProducts(), []float64(nil)
	return func(product, x, weights, v []float64) {
		other = append(other[:0], product...)
		a(product, x, weights, v)
		b(other, x, weights[j.a.Len():], v)
		lanes.AddTo(product, other)
	}
}
