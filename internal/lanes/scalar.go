package lanes

import (
	"math"
	"math/bits"
)

// These functions mend the places where package math is further than two ulp from
// the truth: Exp near overflow, Log on subnormals, Sin and Cos near their zeros.

// ExpOf returns e^x.
func ExpOf(x float64) float64 {
	if x > 709 && x < 710 {
		const ln2High = 0x1.62e42feep-1
		r := (x - 1024*ln2High) - 1024*(math.Ln2-ln2High)
		return math.Ldexp(math.Exp(r), 1024)
	}
	return math.Exp(x)
}

// LogOf returns the natural logarithm of x.
func LogOf(x float64) float64 {
	if x < 0x1p-1022 {
		return math.Log(x*0x1p54) - 54*math.Ln2
	}
	return math.Log(x)
}

// pi/2 in three parts.
const halfPi1, halfPi2, halfPi3 = 0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110

// SinCosOf returns the sine and cosine of x.
func SinCosOf(x float64) (sin, cos float64) {
	var quadrant uint64
	r := math.Abs(x)
	switch {
	case r <= math.Pi/4 || !(r <= math.MaxFloat64):
		return math.Sincos(x)
	case r <= 0x1p45:
		k := math.Floor(r*(2/math.Pi) + 0.5)
		quadrant, r = uint64(k), math.FMA(-k, halfPi3, math.FMA(-k, halfPi2, math.FMA(-k, halfPi1, r)))
	default:
		quadrant, r = reduceHuge(r)
	}
	sin, cos = math.Sincos(r)
	if quadrant&1 != 0 {
		sin, cos = cos, -sin
	}
	if quadrant&2 != 0 {
		sin, cos = -sin, -cos
	}
	if x < 0 {
		sin = -sin
	}
	return sin, cos
}

// twoOverPi is the binary expansion of 2/pi, after one word for its whole part.
var twoOverPi = [...]uint64{
	0, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
	0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
	0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
	0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
}

// reduceHuge writes x as quadrant*pi/2 + r, by Payne and Hanek's method: only
// the 192 bits of 2/pi that reach the last two whole bits and the fraction are multiplied.
func reduceHuge(x float64) (quadrant uint64, r float64) {
	pattern := math.Float64bits(x)
	mantissa, exponent := pattern&(1<<52-1)|1<<52, int(pattern>>52)-1075
	word, shift := (exponent+62)/64, (exponent+62)%64
	window := func(k int) uint64 { return twoOverPi[word+k]<<shift | twoOverPi[word+k+1]>>(64-shift) }

	carry, low := bits.Mul64(mantissa, window(2))
	high, middle := bits.Mul64(mantissa, window(1))
	middle, carry = bits.Add64(middle, carry, 0)
	high += mantissa*window(0) + carry

	// Read as signed, the fraction is measured from the nearest quadrant.
	quadrant = (high + 1<<61) >> 62
	high, middle = high<<2|middle>>62, middle<<2|low>>62
	a, b := float64(int64(high)>>11)*0x1p-53, float64(high&(1<<11-1)<<42|middle>>22)*0x1p-106
	sum := a + b
	rest := (a - sum) + b + float64(middle&(1<<22-1))*0x1p-128
	return quadrant, math.FMA(sum, halfPi1, sum*halfPi2+rest*halfPi1)
}

// Finite reports whether x is neither NaN nor infinite. The shorter x-x == 0 is
// wrong where the compiler fuses the subtraction with a product that made x.
func Finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
