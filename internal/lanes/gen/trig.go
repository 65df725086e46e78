package main

import "math"

// alternating returns the series term (-1)^k / divisor.
func alternating(k int, divisor float64) float64 { return float64(1-2*(k%2)) / divisor }

// sinCos reduces x by a three-part pi/2 (Cody and Waite, with fused products).
// The parts hold 159 bits, enough below 2^45; larger arguments go to the scalar function.
func (m isa) sinCos(x vec) (sin, cos vec) {
	size := m.abs(x)
	m.giveUp(m.both(m.compare(num(0x1p45), less, size), m.compare(size, less, num(math.Inf(1)))))
	quadrant := m.fma(size, num(2/math.Pi), num(wholeShift))
	k := m.sub(quadrant, num(wholeShift))
	r := m.residual(k, num(0x1.921fb54442d18p+0), size)
	r = m.residual(k, num(0x1.1a62633145c07p-54), r)
	r = m.fnma(k, num(-0x1.f1976b7ed8fbcp-110), r)

	z := m.mul(r, r)
	s := m.fnma(m.mul(z, r), m.polynomial(z, 8, func(k int) float64 { return alternating(k, factorial(2*k+3)) }), r)
	c := m.fma(z, m.polynomial(z, 7, func(k int) float64 { return alternating(k, factorial(2*k+4)) }), num(-0.5))
	c = m.fma(z, c, num(1))

	odd, upper := m.shift(shiftLeft, quadrant, 63), m.shift(shiftLeft, quadrant, 62)
	swap := m.negative(odd)
	sin = m.xor(m.choose(swap, c, s), m.signBit(m.xor(upper, x)))
	cos = m.xor(m.choose(swap, s, c), m.signBit(m.xor(upper, odd)))
	return sin, cos
}

// atan2 folds the angle into [-pi/8, pi/8] with a single division.
func (m isa) atan2(y, x vec) vec {
	ay, ax := m.abs(y), m.abs(x)
	m.giveUp(m.compare(num(1e300), less, m.add(ay, ax)))
	steep := m.compare(ax, less, ay)
	small, large := m.choose(steep, ax, ay), m.choose(steep, ay, ax)
	diagonal := m.compare(m.mul(large, num(math.Sqrt2-1)), less, small)
	above := m.choose(diagonal, m.sub(small, large), small)
	t := m.div(above, m.max(num(math.SmallestNonzeroFloat64), m.choose(diagonal, m.add(small, large), large)))
	z := m.mul(t, t)
	angle := m.fnma(m.mul(z, t), m.polynomial(z, 20, func(k int) float64 { return alternating(k, float64(2*k+3)) }), t)
	angle = m.add(angle, m.choose(diagonal, num(math.Pi/4), num(0)))
	angle = m.choose(steep, m.sub(num(math.Pi/2), angle), angle)
	angle = m.choose(m.negative(x), m.sub(num(math.Pi), angle), angle)
	return m.or(angle, m.signBit(y))
}

// otherLeg is sqrt(1 - x*x).
func (m isa) otherLeg(x vec) vec { return m.sqrt(m.residual(x, x, num(1))) }

// hypot leaves sides whose squares overflow or underflow to the scalar function.
func (m isa) hypot(a, b vec) vec {
	size := m.add(m.abs(a), m.abs(b))
	tiny := m.both(m.compare(num(0), less, size), m.compare(size, less, num(1e-140)))
	m.giveUp(m.either(tiny, m.compare(size, notLess, num(1e150))))
	return m.sqrt(m.fma(a, a, m.mul(b, b)))
}
