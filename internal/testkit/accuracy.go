package testkit

import (
	"math"
	"math/big"

	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/precise"
)

// Exact returns a primitive's true value to some 90 digits, or nil outside its domain.
func Exact(name string, x, y float64) *big.Float {
	const bits = 320
	return precise.Apply(op.Named(name).Precise, precise.Of(x, bits), precise.Of(y, bits))
}

// Ulps returns the distance of got from want, in units in the last place.
func Ulps(got float64, want *big.Float) float64 {
	rounded, _ := want.Float64()
	if math.IsInf(rounded, 0) || math.IsInf(got, 0) || math.IsNaN(got) {
		if rounded == got {
			return 0
		}
		return math.Inf(1)
	}
	difference := new(big.Float).Sub(want, big.NewFloat(got))
	gap, _ := difference.SetMantExp(difference, -max(want.MantExp(nil)-53, -1074)).Float64()
	return math.Abs(gap)
}

// Arguments returns numbers that cover the cases where functions go wrong: edges, both signs and all magnitudes.
func Arguments(count int) []float64 {
	list := []float64{1, -1, 2, -2, 3, 0.5, -0.5, 10, 1e22, 5e-324, 1e-310, -1e-310, 0x1p-1022, math.MaxFloat64, -math.MaxFloat64,
		1 - 0x1p-53, 1 + 0x1p-52, math.Pi, -math.Pi / 2, 355, 103993, 709.5, 709.78, 710, 710.4, -708.5, -745, -745.2, 26.5, 27.2,
		0x1p45, 0x1.0000000000001p45, 6381956970095103 * 0x1p797, 0x1.b951f1572eba5p+23, 29 * math.Pi / 2}
	for k := len(list); k < count; k++ {
		_, u := math.Modf(float64(k) * math.Phi)
		_, v := math.Modf(float64(k) * math.Sqrt2)
		x := []float64{2*u - 1, 40*u - 20, 1 + (u-0.5)/8, 1500*u - 750, math.Pow(10, 30*u-15), math.Pow(10, 600*u-300), 6 * u}[k%7]
		list = append(list, math.Copysign(x, (0.7-v)*x))
	}
	return list
}
