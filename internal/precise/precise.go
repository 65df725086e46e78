// Package precise computes the primitives to nearly a hundred digits, and far beyond the range of a float64.
// It is slow. It is for the few points where cancellation or underflow would otherwise decide a verdict.
package precise

import (
	"math"
	"math/big"
)

// Of returns x, or nil if it is not finite. Throughout, nil is the number that has no value.
func Of(x float64) *big.Float {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return nil
	}
	return of(x)
}

// Float returns the nearest float64, or NaN for nil.
func Float(x *big.Float) float64 {
	if x == nil {
		return math.NaN()
	}
	rounded, _ := x.Float64()
	return rounded
}

// Apply returns the named primitive, at arguments that are inside its domain. It returns nil if it has no series for that, or they are not.
func Apply(name string, x, y *big.Float) (result *big.Float) {
	defer func() {
		switch r := recover(); r.(type) {
		case nil, big.ErrNaN: // as for a root of a negative number that had rounded to zero
		default:
			panic(r)
		}
	}()
	if f := functions[name]; f != nil {
		if result = f(x, y); !result.IsInf() {
			return result
		}
	}
	return nil
}

// Knows reports whether there is a series for the named primitive.
func Knows(name string) bool { return functions[name] != nil }
