package descent

import "math"

// An Objective is a function to minimize. A compiled autodiff.Function is one, and
// the fastest; [Func] makes one from a Go function, whose curvature then comes from differences.
// Unless Options.Threads is 1, it is called from several goroutines at once.
type Objective interface {
	// Dim returns the number of variables.
	Dim() int
	// Gradient stores the gradient at x, and returns the value: NaN or an infinity where there is none. It must not change x.
	Gradient(gradient, x []float64) float64
}

// Func returns the objective of a Go function of n variables, which stores its
// gradient and returns its value. Results call the variables x[0], x[1] and so on.
func Func(n int, f func(gradient, x []float64) float64) Objective { return function{n, f} }

type function struct {
	n int
	f func(gradient, x []float64) float64
}

func (f function) Dim() int                               { return f.n }
func (f function) Gradient(gradient, x []float64) float64 { return f.f(gradient, x) }

// Constraints are functions of the variables, called rows, that must each be at most zero, at least
// zero, or zero. Those of an autodiff.Function are one kind; [Where] makes them from Go functions.
type Constraints interface {
	Len() int
	// Range returns the values that row k may take. Each end is 0 or infinite.
	Range(k int) (lower, upper float64)
	// Gradient evaluates row k, as that of an [Objective] does.
	Gradient(k int, gradient, x []float64) float64
}

// A Condition compares a Go function, which stores its gradient and returns its value, with a limit.
type Condition struct {
	f                   func(gradient, x []float64) float64
	limit, lower, upper float64
}

// AtMost returns the condition f(x) <= limit.
func AtMost(f func(gradient, x []float64) float64, limit float64) Condition {
	return Condition{f, limit, math.Inf(-1), 0}
}

// AtLeast returns the condition f(x) >= limit.
func AtLeast(f func(gradient, x []float64) float64, limit float64) Condition {
	return Condition{f, limit, 0, math.Inf(1)}
}

// EqualTo returns the condition f(x) = limit.
func EqualTo(f func(gradient, x []float64) float64, limit float64) Condition {
	return Condition{f, limit, 0, 0}
}

// Where returns the constraints that every condition holds, for Options.Constraints.
func Where(all ...Condition) Constraints { return conditions(all) }

type conditions []Condition

func (c conditions) Len() int                           { return len(c) }
func (c conditions) Range(k int) (lower, upper float64) { return c[k].lower, c[k].upper }

func (c conditions) Gradient(k int, gradient, x []float64) float64 {
	return c[k].f(gradient, x) - c[k].limit
}
