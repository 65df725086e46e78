package problem

import (
	"math"

	"github.com/nadir/nadir/internal/lanes"
)

// An Objective is a function to minimize.
//
// Each method that returns an evaluator returns a new one, for the use of one
// goroutine. An evaluator with several lanes works on that many points at once:
// x and gradient are laid out as [variable][lane], and value has an entry for
// each lane. Where the function has no value, it gives NaN or an infinity.
type Objective interface {
	// Dim returns the number of variables.
	Dim() int
	// Wide reports whether lanes may be a multiple of 8, as well as 1.
	Wide() bool
	// Cost returns about how many arithmetic operations a gradient takes. It sets the search's budget.
	Cost(lanes int) int

	Values(lanes int) func(value, x []float64)
	Gradients(lanes int) func(value, gradient, x []float64)
	HessianProducts(lanes int) func(product, x, v []float64)

	// ValueErrors and GradientErrors bound the rounding error. They take the
	// place of tolerances, which would tie the answer to the problem's units.
	ValueErrors(lanes int) func(bound, x []float64)
	GradientErrors() func(bounds, x []float64)

	// Range bounds the values between two corners. Either end may be infinite.
	Range(lower, upper []float64) (least, most float64)
}

// Rows are functions of the variables that must each be at most zero, at least zero,
// or zero. The evaluators follow the conventions of [Objective], with blocks of [row][lane].
type Rows interface {
	Len() int
	// Range returns the values that row k may take. Each end is 0 or infinite.
	Range(k int) (lower, upper float64)
	// Bounds calls visit for each row that is a variable minus a limit (sign 1), or the reverse (sign -1).
	Bounds(visit func(row, variable int, limit, sign float64))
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

// A Regression is an objective that is near a sum of squared residuals, as the
// loss of a model over data is. The search then descends by Levenberg and
// Marquardt's method, from starts that the regression proposes.
type Regression interface {
	Objective
	// Factors returns an evaluator of the value, and of the triangular factor
	// (by rows, in a square) of [J r], such that f(x+d) - f(x) is near |r + Jd|² - |r|².
	Factors() func(factor, x []float64) (value float64)
	// Linear lists the variables that the residuals depend on linearly, and says whether
	// LinearFactors, which has columns for them alone, describes this objective exactly or only one like it.
	Linear() (variables []int, exact bool)
	LinearFactors() func(factor, x []float64) (value float64)
	// Guess replaces each NaN in x with a plausible random value, which suits one row above all, or AnyRow. It is called from several goroutines.
	Guess(x []float64, row int, uniform func() float64)
	// Hops returns a chooser, for one goroutine, of the variables that a hop from a minimum should guess anew, and of the row for that.
	Hops() func(from []float64, uniform func() float64) (open []int, row int)
	// Fold moves a point that only imitates a plainer one near to that, and reports whether it did.
	Fold(x []float64) bool
	// AreAlike reports whether two points of equal value are one fit, written in two ways.
	AreAlike(x, y []float64) bool
	// Smooth reports whether the factors are near the curvature, rather than only a guide downhill.
	Smooth() bool
}

// AnyRow leaves it to a Regression which row its guess should suit.
const AnyRow = -1

// Excess returns how far a row's value is outside its range: the value itself, or 0.
func Excess(value, lower, upper float64) float64 {
	if value > upper || value < lower || math.IsNaN(value) {
		return value
	}
	return 0
}

// negated is minus an objective.
type negated struct{ Objective }

func (n negated) Values(width int) func(value, x []float64) {
	f := n.Objective.Values(width)
	return func(value, x []float64) {
		f(value, x)
		lanes.Scale(value, -1)
	}
}

func (n negated) Gradients(width int) func(value, gradient, x []float64) {
	f := n.Objective.Gradients(width)
	return func(value, gradient, x []float64) {
		f(value, gradient, x)
		lanes.Scale(value, -1)
		lanes.Scale(gradient, -1)
	}
}

func (n negated) HessianProducts(width int) func(product, x, v []float64) {
	f := n.Objective.HessianProducts(width)
	return func(product, x, v []float64) {
		f(product, x, v)
		lanes.Scale(product, -1)
	}
}

func (n negated) Range(lower, upper []float64) (least, most float64) {
	least, most = n.Objective.Range(lower, upper)
	return -most, -least
}
