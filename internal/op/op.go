// Package op is the table of primitives. A primitive is one row: the parser,
// the dual numbers, the tapes, the printers and the help all read it from here.
package op

import (
	"math"

	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/precise"
)

// An Op is a function of one argument, x, or two, x and y.
type Op struct {
	Name  string
	Value func(x, y float64) float64
	// Precise is the value to any number of digits. It is called through [precise.Apply].
	Precise func(x, y precise.Number) precise.Number

	// Slopes holds the partial derivative by each argument, as a formula in x,
	// y and the result f. In a slope, a zero factor absorbs NaN and infinity.
	Slopes []string

	Range  func(o *Op, x, y interval.Interval) interval.Interval // see [Op.Enclose]
	Domain interval.Interval                                     // of x, if it is not every number; see [Op.DomainAt]
	Bend   func(x, y interval.Interval) Bend                     // nil if nothing is known; see [Op.BendOver]

	Kernel lanes.Kernel // optional vector code
	Ulps   float64      // a bound on the rounding error of Value and Kernel, in units in the last place
	// Doubt, if not nil, bounds a further absolute error, for functions that cancel near their zeros or magnify an argument.
	Doubt func(x, y, f float64) float64

	Help string // empty for an operator

	// How other languages write it, with {x} and {y} for the arguments, where
	// that is not math.Name, math.name, np.name and \operatorname{name}. A bare name takes them in order.
	Go, Python, NumPy, LaTeX string
}

// Arity returns the number of arguments.
func (o *Op) Arity() int { return len(o.Slopes) }

// Named returns the primitive with the given name, or nil.
func Named(name string) *Op { return byName[name] }

var byName = func() map[string]*Op {
	index := make(map[string]*Op, len(Table))
	for i := range Table {
		index[Table[i].Name] = &Table[i]
	}
	return index
}()

// The primitives that the compiler refers to.
var (
	Add, Sub, Mul, Div, Neg = Named("+"), Named("-"), Named("*"), Named("/"), Named("unary -")
	Pow, Sqrt, Abs, Max     = Named("pow"), Named("sqrt"), Named("abs"), Named("max")
	Exp, Log, Sin, Cos      = Named("exp"), Named("log"), Named("sin"), Named("cos")
	Sigmoid, Softplus       = Named("sigmoid"), Named("softplus")
	Tan, Cot, Atan          = Named("tan"), Named("cot"), Named("atan")
	Floor, Ceil, Sign       = Named("floor"), Named("ceil"), Named("sign")
	Min, Hypot, Mod         = Named("min"), Named("hypot"), Named("mod")
	Cbrt, SignedPow         = Named("cbrt"), Named("signed pow")
	Less, LessEqual, Equal  = Named("<"), Named("<="), Named("==")
	FaddeevaReal            = Named("wofz_re")
	Chain, Hold             = Named("chain *"), Named("hold ")
)

func one[T any](f func(T) T) func(x, y T) T {
	return func(x, _ T) T { return f(x) }
}

// compared is the comparison that holds where the sign of x - y is in a range.
func compared(least, most int) func(x, y precise.Number) precise.Number {
	return func(x, y precise.Number) precise.Number {
		return precise.Of(truth(least <= x.Cmp(y) && x.Cmp(y) <= most, 0, 0), x.Prec())
	}
}

// truth is 1 or 0, but NaN for a comparison with NaN: a condition that has no
// value leaves the formula without one.
func truth(holds bool, x, y float64) float64 {
	switch {
	case holds:
		return 1
	case math.IsNaN(x) || math.IsNaN(y):
		return math.NaN()
	}
	return 0
}
