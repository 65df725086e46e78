package op

import (
	"math"
	"math/bits"

	"github.com/nadir/nadir/internal/lanes"
)

// The values that package math lacks, or gets wrong by more than a few ulp.

func sin(x, _ float64) float64 {
	s, _ := lanes.SinCosOf(x)
	return s
}

func cos(x, _ float64) float64 {
	_, c := lanes.SinCosOf(x)
	return c
}

func tan(x, _ float64) float64 {
	s, c := lanes.SinCosOf(x)
	return s / c
}

func asin(x, _ float64) float64 { return math.Atan2(x, math.Sqrt((1-x)*(1+x))) }
func acos(x, _ float64) float64 { return math.Atan2(math.Sqrt((1-x)*(1+x)), x) }

// atan2 keeps the sign of y, which math.Atan2 loses when y/x underflows.
func atan2(y, x float64) float64 { return math.Copysign(math.Atan2(y, x), y) }

// hypot has no value if a side has none, even beside an infinite one.
func hypot(x, y float64) float64 {
	if math.IsNaN(x) || math.IsNaN(y) {
		return math.NaN()
	}
	return math.Hypot(x, y)
}

func cosh(x, _ float64) float64 {
	if x = math.Abs(x); x > 700 {
		return lanes.ExpOf(x-1) * (math.E / 2)
	}
	return math.Cosh(x)
}

func sinh(x, _ float64) float64 {
	if math.Abs(x) > 700 {
		return math.Copysign(cosh(x, 0), x)
	}
	return math.Sinh(x)
}

func log2(x, _ float64) float64 {
	if fraction, exponent := math.Frexp(x); fraction == 0.5 {
		return float64(exponent - 1)
	}
	return lanes.LogOf(x) * math.Log2E
}

func log10(x, _ float64) float64 {
	y := lanes.LogOf(x) * math.Log10E
	if whole := math.Round(y); math.Abs(whole) <= 22 && math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}

// pow has no value if an argument has none. math.Pow multiplies out the whole
// part of the exponent, losing an ulp each time, so large exponents go through
// a logarithm carried in two parts.
func pow(x, y float64) float64 {
	if math.IsNaN(x) || math.IsNaN(y) {
		return math.NaN()
	}
	if size := math.Abs(x); size < 0x1p-1022 && size > 0 && math.Abs(y) < 2 {
		return pow(x*0x1p64, y) * math.Exp2(-64*y)
	}
	sign := 1.0
	if isOrdinary := x > 0 && lanes.Finite(x) && y != math.Trunc(y); !isOrdinary {
		plain, digits := math.Pow(x, y), 53-min(52, bits.TrailingZeros64(math.Float64bits(x)))
		isExact := math.Abs(y) <= 3 || float64(digits-1)*math.Abs(y) <= 53 && math.Abs(y) < 2000 && (y > 0 || digits == 1) // nearly every product is
		if sign = plain; plain == 0 || !lanes.Finite(plain) || math.IsInf(y, 0) || isExact {
			return plain
		}
	}
	m, k := math.Frexp(math.Abs(x))
	if m < math.Sqrt2/2 {
		m, k = 2*m, k-1
	}
	const ln2High = 0x1.62e42feep-1
	s := (m - 1) / (m + 1) // log(m) is 2*atanh(s)
	rest := 0.0
	for _, term := range [...]float64{2. / 25, 2. / 23, 2. / 21, 2. / 19, 2. / 17, 2. / 15, 2. / 13, 2. / 11, 2. / 9, 2. / 7, 2. / 5, 2. / 3} {
		rest = (rest + term) * (s * s)
	}
	whole := float64(k) * ln2High
	high := whole + 2*s
	low := (whole - high) + 2*s + (2*math.FMA(-s, m-1, m-1-2*s)/(m+1) + s*rest + float64(k)*(math.Ln2-ln2High))
	log := high + low
	product := float64(y * log)
	result := lanes.ExpOf(product)
	if math.IsInf(result, 0) || result == 0 {
		return math.Pow(x, y)
	}
	return math.Copysign(math.FMA(result, math.FMA(y, log, -product)+y*((high-log)+low), result), sign)
}

func cot(x, _ float64) float64 { return 1 / tan(x, 0) }

// powDoubt allows for the roundings in the tail of the logarithm's series, which is a hundredth of it at most, and which the exponent magnifies.
func powDoubt(_, _, f float64) float64 {
	_, exponent := math.Frexp(f)
	return 0x1p-55 * math.Abs(float64(exponent)) * math.Abs(f)
}

func sigmoid(x, _ float64) float64 {
	e := math.Exp(-math.Abs(x))
	if x < 0 {
		return e / (1 + e)
	}
	return 1 / (1 + e)
}

func softplus(x, _ float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }

func sign(x, _ float64) float64 {
	if math.Abs(x) > 0 {
		return math.Copysign(1, x)
	}
	return x
}

func mod(x, y float64) float64 {
	// The fused product is exact whenever the quotient is right; math.Mod is slow.
	r := math.FMA(-math.Trunc(x/y), y, x)
	if !(math.Abs(x/y) < 0x1p52 && math.Abs(r) < math.Abs(y)) {
		r = math.Mod(x, y)
	}
	if r != 0 && (r < 0) != (y < 0) {
		return r + y
	}
	return r
}

func isPole(x float64) bool { return x <= 0 && x == math.Floor(x) }

func gamma(x, _ float64) float64 {
	if isPole(x) {
		return math.NaN()
	}
	return math.Gamma(x)
}

func lgamma(x, _ float64) float64 {
	if math.IsInf(x, -1) {
		return math.NaN()
	}
	if math.Abs(x) < 1e-20 {
		return -lanes.LogOf(math.Abs(x))
	}
	y, _ := math.Lgamma(x)
	return y
}

func digamma(x, _ float64) float64 { return polygamma(0, x) }

// bernoulli holds B(2k)/(2k)!, from k = 1.
var bernoulli = [...]float64{
	1.0 / 12, -1.0 / 720, 1.0 / 30240, -1.0 / 1209600, 1.0 / 47900160, -691.0 / 1307674368000,
	1.0 / 74724249600, -3617.0 / 10670622842880000,
}

// polygamma is derivative n of digamma, for whole n from 0 to 20. It reflects a
// negative x, steps x upwards, and finishes with the asymptotic series.
func polygamma(n, x float64) float64 {
	if !(n >= 0 && n <= 20) || n != math.Floor(n) || isPole(x) || math.IsNaN(x) {
		return math.NaN()
	}
	parity := float64(1 - 2*(int(n)%2))
	if x < 0 && x > -1e-200 { // the reflection would overflow on the way
		return -parity * math.Gamma(n+1) * math.Pow(1/x, n+1)
	}
	if x < 0 {
		return parity*polygamma(n, 1-x) - math.Pow(math.Pi, n+1)*cotDerivative(int(n), math.Pi*(x-math.Round(x)))
	}
	inversePower := func(x float64) float64 { // x^-(n+1)
		p := 1 / x
		for range int(n) {
			p /= x
		}
		return p
	}
	factorial, sum := math.Gamma(n+1), 0.0
	for ; x < 10+2*n; x++ {
		sum += inversePower(x)
	}
	power := inversePower(x)
	sum += power / 2
	term := power * (n + 1) / x
	for k, b := range bernoulli {
		sum += b * term
		term *= (n + float64(2*k+2)) * (n + float64(2*k+3)) / (x * x)
	}
	if n == 0 {
		return math.Log(x) - sum
	}
	return -parity * factorial * (sum + math.Pow(x, -n)/n)
}

// cotPolynomial returns the coefficients of derivative n of cot(x), which is a polynomial in cot(x).
func cotPolynomial(n int) [24]float64 {
	p := [24]float64{1: 1}
	for range n {
		var next [24]float64
		for k := 1; k < len(p)-1; k++ {
			next[k-1] -= float64(k) * p[k]
			next[k+1] -= float64(k) * p[k]
		}
		p = next
	}
	return p
}

func cotDerivative(n int, x float64) float64 {
	p, cot, sum := cotPolynomial(n), 1/tan(x, 0), 0.0
	for k := n + 1; k >= 0; k-- {
		sum = sum*cot + p[k]
	}
	return sum
}

// The gamma family is a difference of terms of about these sizes, so near its zeros the error is not relative.

func lgammaDoubt(x, _, _ float64) float64 { return 0x1p-48 * (1 + max(0, -x)*math.Log(2+math.Abs(x))) }

func digammaDoubt(x, _, _ float64) float64 { return 0x1p-48 * math.Log(20+math.Abs(x)) }

func polygammaDoubt(n, x, f float64) float64 {
	if n == 0 {
		return digammaDoubt(x, 0, f)
	} else if x < 0 { // the reflection cancels halfway between the poles
		return 0x1p-46 * math.Gamma(n+2) * math.Exp2(n)
	}
	return 0x1p-1070 * math.Gamma(n+2) // a power of x may underflow before the factorial multiplies it
}

// signedPow is the odd function that is x^y for a positive x.
func signedPow(x, y float64) float64 { return math.Copysign(pow(math.Abs(x), y), x) }

// binomial is x!/(y!*(x - y)!). For a whole y it is the polynomial in x that agrees with that, so it has no poles there.
func binomial(x, y float64) float64 {
	if x == math.Trunc(x) && x >= 0 && y == math.Trunc(y) {
		y = min(y, x-y)
	}
	switch {
	case math.IsNaN(x + y):
		return math.NaN()
	case y == math.Trunc(y) && y >= 0 && y <= mostFactors:
		product := 1.0
		for k := range int(y) {
			product = product * (x - float64(k)) / float64(k+1)
		}
		return product
	case isPole(y+1) || isPole(x-y+1) && !isPole(x+1):
		return 0
	case isPole(x + 1):
		return math.NaN()
	}
	whole, wholeSign := math.Lgamma(x + 1)
	part, partSign := math.Lgamma(y + 1)
	rest, restSign := math.Lgamma(x - y + 1)
	return float64(wholeSign*partSign*restSign) * lanes.ExpOf(whole-part-rest)
}

// binomialDoubt allows for the logarithms that cancel, and for their arguments, which are rounded and may be near poles.
func binomialDoubt(x, y, f float64) (doubt float64) {
	if y == math.Trunc(y) && (y <= mostFactors || x == math.Trunc(x) && x-y <= mostFactors) {
		return 0x1p-46 * math.Abs(f)
	}
	rounding, logSize := 0x1p-50*(1+math.Abs(x)+math.Abs(y)), lgamma(x+1, 0)
	for k, z := range []float64{x + 1, y + 1, x - y + 1} {
		if isPole(z) { // the slope of 1/gamma there
			doubt, logSize = doubt+rounding, logSize+lgamma(1-z, 0)
			continue
		}
		doubt += 0x1p-50*(1+math.Abs(lgamma(z, 0))) + rounding*math.Abs(digamma(z, 0))
		logSize -= float64(min(k, 1)) * lgamma(z, 0)
	}
	return math.Expm1(doubt) * lanes.ExpOf(logSize)
}

// mostFactors is the longest product that binomial multiplies out; each factor may round twice.
const mostFactors = 64
