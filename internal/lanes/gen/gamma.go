package main

import (
	"math"
	"math/big"
)

// The gamma family, for the positive arguments that likelihoods have. Others go to the scalar functions.

// stirlingFrom is where the asymptotic series reach full precision within the Bernoulli numbers below.
const stirlingFrom = 10

// bernoulli holds B(2k), from k = 1.
var bernoulli = []*big.Rat{big.NewRat(1, 6), big.NewRat(-1, 30), big.NewRat(1, 42), big.NewRat(-1, 30), big.NewRat(5, 66),
	big.NewRat(-691, 2730), big.NewRat(7, 6), big.NewRat(-3617, 510), big.NewRat(43867, 798)}

// bernoulliSeries is the sum of B(2k)/divisor(2k) * inverse^(2k-2).
func (m isa) bernoulliSeries(inverse vec, divisor func(n float64) float64) vec {
	return m.polynomial(m.mul(inverse, inverse), len(bernoulli), func(k int) float64 {
		b, _ := bernoulli[k].Float64()
		return b / divisor(float64(2*k+2))
	})
}

// zetaRest is the sum of n^-s from n = 2, with its tail by Euler and Maclaurin's formula.
func zetaRest(s int) float64 {
	const tail = 20
	power := func(n, s int) *big.Rat {
		return new(big.Rat).SetFrac(big.NewInt(1), new(big.Int).Exp(big.NewInt(int64(n)), big.NewInt(int64(s)), nil))
	}
	sum := new(big.Rat)
	addProduct := func(a, b *big.Rat) { sum.Add(sum, new(big.Rat).Mul(a, b)) }
	for n := 2; n < tail; n++ {
		sum.Add(sum, power(n, s))
	}
	addProduct(power(tail, s-1), big.NewRat(1, int64(s-1)))
	addProduct(power(tail, s), big.NewRat(1, 2))
	rising := big.NewRat(int64(s), 2)
	for k, b := range bernoulli {
		addProduct(new(big.Rat).Mul(b, rising), power(tail, s+2*k+1))
		rising.Mul(rising, big.NewRat(int64((s+2*k+1)*(s+2*k+2)), int64((2*k+3)*(2*k+4))))
	}
	rest, _ := sum.Float64()
	return rest
}

func (m isa) giveUpOutside(x vec, least, most float64) {
	m.giveUp(m.either(m.compare(x, less, num(least)), m.compare(num(most), less, x)))
}

// gammaParts writes gamma(x), below stirlingFrom, as e^series times a product; or where isBelow holds, over it.
// The series is that of lgamma about 2, so the zeros at 1 and 2 keep their relative precision.
func (m isa) gammaParts(x vec) (series, product vec, isBelow mask) {
	const eulerGamma, terms = 0.57721566490153286060651209008240243, 27
	t := m.sub(x, m.round(x, nearest))
	series = m.mul(t, m.polynomial(t, terms, func(k int) float64 {
		if k == 0 {
			return 1 - eulerGamma
		}
		return alternating(k+1, float64(k+1)) * zetaRest(k+1)
	}))
	whole := m.sub(x, t)
	isBelow = m.compare(whole, less, num(2))
	product = m.choose(isBelow, m.choose(m.compare(whole, less, num(1)), m.fma(x, x, x), x), num(1))
	for j := 2.0; j < stirlingFrom; j++ {
		product = m.choose(m.compare(num(j), less, whole), m.mul(product, m.add(t, num(j))), product)
	}
	return series, product, isBelow
}

// stirlingRest is lgamma(x) less (x - 1/2)*log(x) - x.
func (m isa) stirlingRest(x vec) vec {
	const logRootTwoPi = 0.91893853320467274178032973640561764
	inverse := m.div(num(1), x)
	return m.fma(inverse, m.bernoulliSeries(inverse, func(n float64) float64 { return n * (n - 1) }), num(logRootTwoPi))
}

func (m isa) lgamma(x vec) vec {
	m.giveUpOutside(x, 1e-300, 1e300)
	series, product, isBelow := m.gammaParts(x)
	isSmall := m.compare(x, less, num(stirlingFrom))
	log := m.log(m.choose(isSmall, product, x))
	small := m.add(series, m.choose(isBelow, m.neg(log), log))
	return m.choose(isSmall, small, m.add(m.fma(m.sub(x, num(0.5)), log, m.neg(x)), m.stirlingRest(x)))
}

// gamma takes its large power in two halves, which do not overflow before the result does.
func (m isa) gamma(x vec) vec {
	m.giveUpOutside(x, 1e-300, 171)
	half := m.positivePow(x, m.fma(x, num(0.5), num(-0.25)))
	large := m.mul(m.mul(half, m.exp(m.neg(x), nil, 0)), half)
	series, product, isBelow := m.gammaParts(x)
	isSmall := m.compare(x, less, num(stirlingFrom))
	factor := m.choose(isSmall, m.choose(isBelow, m.div(num(1), product), product), large)
	return m.mul(factor, m.exp(m.choose(isSmall, series, m.stirlingRest(x)), nil, 0))
}

// stepsUp is the sum of 1/(x+j), or of their squares, for j below stirlingFrom. One fraction gathers them, so it divides once.
func (m isa) stepsUp(x vec, areSquared bool) vec {
	var above, below vec
	for j := range stirlingFrom {
		term := m.add(x, num(float64(j)))
		if areSquared {
			term = m.mul(term, term)
		}
		if j == 0 {
			above, below = num(1), term
		} else {
			above, below = m.fma(above, term, below), m.mul(below, term)
		}
	}
	return m.div(above, below)
}

func (m isa) digamma(x vec) vec {
	m.giveUpOutside(x, 1e-300, math.Pow10(300/stirlingFrom))
	z := m.add(x, num(stirlingFrom))
	inverse := m.div(num(1), z)
	rest := m.mul(inverse, m.fma(inverse, m.bernoulliSeries(inverse, func(n float64) float64 { return n }), num(0.5)))
	return m.sub(m.sub(m.log(z), rest), m.stepsUp(x, false))
}

// polygamma has only the first derivative, which is the one in a Hessian of lgamma.
func (m isa) polygamma(n, x vec) vec {
	m.giveUp(m.compare(m.abs(m.sub(n, num(1))), notLess, num(math.SmallestNonzeroFloat64)))
	m.giveUpOutside(x, 1e-150, math.Pow10(150/stirlingFrom))
	inverse := m.div(num(1), m.add(x, num(stirlingFrom)))
	rest := m.fma(inverse, m.fma(inverse, m.bernoulliSeries(inverse, func(float64) float64 { return 1 }), num(0.5)), num(1))
	return m.fma(inverse, rest, m.stepsUp(x, true))
}
