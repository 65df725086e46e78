package structured

import (
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/lanes"
)

// products evaluates dense derivatives a column at a time, by products with unit vectors.
type products struct {
	origins []int

	value       func(value, x []float64)
	gradient    func(value, gradient, x []float64)
	product     func(product, x, v []float64)
	rowValues   func(rows, x []float64)
	rowSlopes   func(rows, x, v []float64)
	rowProducts func(product, x, weights, v []float64)

	x, unit, column, other, rows []float64
	out                          [1]float64
}

func newProducts(p *problem.Problem, origins []int) *products {
	return &products{origins: origins, value: p.Objective.Values(1), gradient: p.Objective.Gradients(1), product: p.Objective.HessianProducts(1),
		rowValues: p.Rows.Values(1), rowSlopes: p.Rows.Slopes(), rowProducts: p.Rows.HessianProducts(),
		x: lanes.Make(p.N), unit: lanes.Make(p.N), column: lanes.Make(p.N), other: lanes.Make(p.N), rows: lanes.Make(p.Rows.Len())}
}

func (e *products) Values(rows, x []float64) float64 {
	copy(e.x, x)
	e.rowValues(e.rows, e.x)
	for i, k := range e.origins {
		rows[i] = e.rows[k]
	}
	e.value(e.out[:], e.x)
	return e.out[0]
}

// eachUnit visits the variables, with e.unit along each.
func (e *products) eachUnit(visit func(j int)) {
	for j := range e.unit {
		e.unit[j] = 1
		visit(j)
		e.unit[j] = 0
	}
}

func (e *products) Slopes(gradient, jacobian []float64) {
	e.gradient(e.out[:], gradient, e.x)
	e.eachUnit(func(j int) {
		e.rowSlopes(e.rows, e.x, e.unit)
		for i, k := range e.origins {
			jacobian[i*len(e.x)+j] = e.rows[k]
		}
	})
}

func (e *products) Curvature(hessian []float64, weight float64, multipliers []float64) {
	clear(e.rows)
	for i, k := range e.origins {
		e.rows[k] = multipliers[i]
	}
	e.eachUnit(func(j int) {
		e.product(e.other, e.x, e.unit)
		e.rowProducts(e.column, e.x, e.rows, e.unit)
		lanes.Combine(e.column, 1, e.column, weight, e.other)
		hessian = hessian[copy(hessian, e.column[j:]):]
	})
}
