package main

import (
	"math"
	"math/big"
	"sync"
)

// erf is its Taylor series below 1, and 1 - erfc beyond.
func (m isa) erf(x vec) vec {
	series := m.mul(x, m.polynomial(m.mul(x, x), 19, func(k int) float64 {
		return 2 / math.SqrtPi * alternating(k, factorial(k)*float64(2*k+1))
	}))
	size := m.abs(x)
	return m.choose(m.compare(size, less, num(1)), series, m.or(m.sub(num(1), m.erfcTail(size)), m.signBit(x)))
}

func (m isa) erfc(x vec) vec {
	tail := m.erfcTail(m.abs(x))
	return m.choose(m.negative(x), m.sub(num(2), tail), tail)
}

const (
	erfcCentre = 4
	erfcTerms  = 25
)

// erfcTail is erfc for x >= 0. (1+2x) * exp(x^2) * erfc(x) is nearly constant,
// and a short polynomial in (x-4)/(x+4) (after Shepherd and Laframboise, 1981).
func (m isa) erfcTail(x vec) vec {
	x = m.min(num(28), x)
	t := m.div(m.sub(x, num(erfcCentre)), m.add(x, num(erfcCentre)))
	scaled := m.polynomial(t, erfcTerms, func(k int) float64 { return erfcCoefficients()[k] })
	scaled = m.div(scaled, m.fma(x, num(2), num(1)))
	square := m.mul(x, x)
	return m.mul(scaled, m.exp(m.neg(square), m.residual(x, x, square), 0))
}

// erfcCoefficients interpolates that polynomial in high precision, at points
// that crowd towards both ends as Chebyshev's do.
var erfcCoefficients = sync.OnceValue(func() []float64 {
	number := func(x float64) *big.Float { return new(big.Float).SetPrec(2000).SetFloat64(x) }
	z := func() *big.Float { return number(0) }

	// Gauss and Legendre's iteration for pi.
	a, b, c := number(1), z().Sqrt(number(0.5)), number(0.25)
	for k := range 12 {
		mean := z().Mul(z().Add(a, b), number(0.5))
		gap := z().Sub(a, mean)
		c.Sub(c, z().SetMantExp(z().Mul(gap, gap), k))
		a, b = mean, z().Sqrt(z().Mul(a, b))
	}
	rootPi := z().Quo(a, z().Sqrt(c))

	var nodes, table []*big.Float
	for k := range erfcTerms {
		const last = (28.0 - erfcCentre) / (28 + erfcCentre)
		t := (last-1)/2 + (last+1)/2*math.Cos(math.Pi*(float64(k)+0.5)/erfcTerms)
		t = math.Round(t*0x1p20) / 0x1p20 // the same on every machine
		x := z().Quo(number(erfcCentre*(1+t)), number(1-t))
		// exp(x^2) * erfc(x) is the sum of (-x)^n / gamma(n/2 + 1).
		terms, sum := [2]*big.Float{number(1), z().Quo(z().Mul(x, number(-2)), rootPi)}, z()
		for n := range 6000 {
			term := terms[n%2]
			sum.Add(sum, term)
			term.Quo(term.Mul(term.Mul(term, x), x), number(float64(n)/2+1))
		}
		nodes = append(nodes, number(t))
		table = append(table, sum.Mul(sum, z().Add(z().Add(x, x), number(1))))
	}

	// Newton's divided differences, then multiplied out into powers.
	for order := 1; order < erfcTerms; order++ {
		for k := erfcTerms - 1; k >= order; k-- {
			table[k].Quo(table[k].Sub(table[k], table[k-1]), z().Sub(nodes[k], nodes[k-order]))
		}
	}
	for order := erfcTerms - 2; order >= 0; order-- {
		for k := order; k < erfcTerms-1; k++ {
			table[k].Sub(table[k], z().Mul(nodes[order], table[k+1]))
		}
	}
	coefficients := make([]float64, erfcTerms)
	for k, exact := range table {
		coefficients[k], _ = exact.Float64()
	}
	return coefficients
})
