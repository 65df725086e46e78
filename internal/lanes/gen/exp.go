package main

import "math"

// The exponential family. Arguments are reduced until a Taylor series is short.

// ln2High has 32 significant bits, so its product with an exponent is exact.
const (
	ln2High = 0x1.62e42feep-1
	ln2Low  = math.Ln2 - ln2High
)

func factorial(n int) float64 {
	product := 1.0
	for k := 2; k <= n; k++ {
		product *= float64(k)
	}
	return product
}

// expParts returns k and q such that e^(x+low) = 2^k * (1+q). low may be nil.
func (m isa) expParts(x, low vec) (k, q vec) {
	k = m.sub(m.fma(x, num(math.Log2E), num(wholeShift)), num(wholeShift))
	r := m.fnma(k, num(ln2Low), m.fnma(k, num(ln2High), x))
	if low != nil {
		r = m.add(r, low)
	}
	rest := m.polynomial(r, 12, func(k int) float64 { return 1 / factorial(k+2) })
	return k, m.fma(m.mul(r, r), rest, r)
}

// exp is e^(x+low) * 2^shift. The clamp is just past underflow and overflow.
func (m isa) exp(x, low vec, shift float64) vec {
	k, q := m.expParts(m.min(num(712), m.max(num(-746), x)), low)
	if shift != 0 {
		k = m.add(k, num(shift))
	}
	return m.scale(m.add(q, num(1)), k)
}

func (m isa) expm1(x vec) vec {
	k, q := m.expParts(m.min(num(712), m.max(num(-40), x)), nil)
	half := m.scale(num(0.5), m.min(num(1024), k)) // 2^k itself may overflow before the result does
	result := m.fma(half, q, m.sub(half, num(0.5)))
	return m.choose(m.compare(num(1024), less, k), num(math.Inf(1)), m.add(result, result))
}

// logParts returns k and f such that x = 2^k * (1+f), with 1+f between the
// square roots of 1/2 and 2, for positive finite x.
func (m isa) logParts(x vec) (k, f vec) {
	const rootHalf, one = 0x3fe6a09e << 32, 0x3ff << 52
	subnormal := m.compare(x, less, num(0x1p-1022))
	shifted := m.addInt(m.choose(subnormal, m.mul(x, num(0x1p54)), x), bits(one-rootHalf))
	bias := m.choose(subnormal, num(0x1p52+1023+54), num(0x1p52+1023))
	k = m.sub(m.or(m.shift(shiftRight, shifted, 52), num(0x1p52)), bias)
	return k, m.sub(m.addInt(m.and(shifted, bits(1<<52-1)), bits(rootHalf)), num(1))
}

// reducedTerms of that series suffice after logParts.
const reducedTerms = 11

// atanhRest is 2*atanh(s)/s - 2. With s = f/(2+f), log(1+f) is 2*atanh(s).
func (m isa) atanhRest(s vec, terms int) vec {
	z := m.mul(s, s)
	return m.mul(z, m.polynomial(z, terms, func(k int) float64 { return 2 / float64(2*k+3) }))
}

// logWith reduces x, lets finish combine k with log(1+f), and handles the edges.
func (m isa) logWith(x vec, finish func(k, log vec) vec) vec {
	k, f := m.logParts(x)
	s := m.div(f, m.add(f, num(2)))
	halfSquare := m.mul(m.mul(f, f), num(0.5))
	result := finish(k, m.sub(f, m.fnma(s, m.add(halfSquare, m.atanhRest(s, reducedTerms)), halfSquare)))
	result = m.choose(m.compare(x, notLess, num(math.Inf(1))), x, result)
	result = m.choose(m.compare(x, equal, num(0)), num(math.Inf(-1)), result)
	return m.choose(m.compare(x, less, num(0)), num(math.NaN()), result)
}

func (m isa) log(x vec) vec {
	return m.logWith(x, func(k, log vec) vec { return m.fma(k, num(ln2High), m.fma(k, num(ln2Low), log)) })
}

func (m isa) log2(x vec) vec {
	return m.logWith(x, func(k, log vec) vec { return m.fma(log, num(math.Log2E), k) })
}

func (m isa) log10(x vec) vec {
	const high = 0x1.34413508p-2
	return m.logWith(x, func(k, log vec) vec {
		return m.fma(k, num(high), m.fma(log, num(math.Log10E), m.mul(k, num(math.Ln2/math.Ln10-high))))
	})
}

// log1p corrects log(1+x) for the rounding of 1+x.
func (m isa) log1p(x vec) vec {
	u := m.add(x, num(1))
	correction := m.div(m.sub(x, m.sub(u, num(1))), u)
	return m.add(m.log(u), m.choose(m.compare(correction, unordered, correction), num(0), correction))
}

// positivePow is x^y for an x that is not negative. It carries the logarithm in two parts, since the exponent magnifies its error.
func (m isa) positivePow(x, y vec) vec {
	m.giveUp(m.compare(m.add(x, m.abs(y)), notLess, num(1e300)))
	k, f := m.logParts(x)
	inverse := m.div(num(1), m.add(f, num(2)))
	s := m.mul(f, inverse)
	twice := m.add(s, s)
	sLow := m.mul(m.residual(s, f, m.sub(f, twice)), inverse)
	whole := m.mul(k, num(ln2High))
	high := m.add(whole, twice)
	low := m.add(m.add(m.sub(whole, high), twice), m.fma(k, num(ln2Low), m.fma(s, m.atanhRest(s, reducedTerms), m.add(sLow, sLow))))
	log := m.add(high, low)
	low = m.add(m.sub(high, log), low)
	product := m.mul(y, log)
	product = m.choose(m.compare(x, equal, num(0)), m.chain(y, num(math.Inf(-1))), product)
	low = m.sub(m.mul(y, low), m.residual(y, log, product))
	return m.exp(product, m.choose(m.compare(m.abs(low), less, num(1e-9)), low, num(0)), 0)
}

// pow needs a whole exponent for a negative base, and an odd one keeps the sign.
func (m isa) pow(x, y vec) vec {
	result, half := m.positivePow(m.abs(x), y), m.mul(y, num(0.5))
	signed := m.choose(m.compare(m.round(half, down), equal, half), result, m.xor(result, m.signBit(x)))
	fractional := m.choose(m.compare(x, less, num(0)), num(math.NaN()), result)
	return m.choose(m.compare(m.round(y, down), equal, y), signed, fractional)
}

// powBelow is x^y from the power above it, unless that has left the range of full precision.
func (m isa) powBelow(x, y, above vec) vec {
	size := m.abs(above)
	m.giveUp(m.both(m.compare(num(0), less, m.abs(x)), m.either(m.compare(size, less, num(1e-300)), m.compare(num(1e300), less, size))))
	atZero := m.choose(m.compare(y, equal, num(0)), num(1), m.choose(m.compare(num(0), less, y), num(0), m.mul(y, num(math.Inf(-1)))))
	return m.choose(m.compare(x, equal, num(0)), atZero, m.div(above, x))
}

// cbrt sharpens exp(log(x)/3) by one Newton step.
func (m isa) cbrt(x vec) vec {
	size := m.abs(x)
	r := m.exp(m.mul(m.log(size), num(1.0/3)), nil, 0)
	r = m.fma(m.sub(m.div(size, m.mul(r, r)), r), num(1.0/3), r)
	return m.choose(m.compare(r, unordered, r), x, m.or(r, m.signBit(x)))
}

func (m isa) cosh(x vec) vec {
	half := m.exp(m.abs(x), nil, -1)
	return m.add(half, m.div(num(0.25), half))
}

func (m isa) sinh(x vec) vec {
	size := m.abs(x)
	t := m.expm1(size)
	small := m.mul(m.add(t, m.div(t, m.add(t, num(1)))), num(0.5))
	return m.or(m.choose(m.compare(size, less, num(20)), small, m.exp(size, nil, -1)), m.signBit(x))
}

func (m isa) tanh(x vec) vec {
	t := m.expm1(m.min(num(40), m.abs(m.add(x, x))))
	return m.or(m.div(t, m.add(t, num(2))), m.signBit(x))
}

// doubledLog is log1p(small), or log(2x) where x is too large to square.
func (m isa) doubledLog(x, small vec) vec {
	large := m.compare(num(0x1p60), less, x)
	return m.add(m.log1p(m.choose(large, x, small)), m.choose(large, num(math.Ln2), num(0)))
}

func (m isa) asinh(x vec) vec {
	size, square := m.abs(x), m.mul(x, x)
	small := m.add(size, m.div(square, m.add(m.sqrt(m.add(square, num(1))), num(1))))
	return m.or(m.doubledLog(size, small), m.signBit(x))
}

func (m isa) acosh(x vec) vec {
	t := m.sub(x, num(1))
	result := m.doubledLog(x, m.add(t, m.sqrt(m.fma(t, t, m.add(t, t)))))
	return m.choose(m.compare(t, less, num(0)), num(math.NaN()), result)
}

func (m isa) atanh(x vec) vec {
	size := m.abs(x)
	result := m.mul(m.log1p(m.div(m.add(size, size), m.sub(num(1), size))), num(0.5))
	return m.or(result, m.signBit(x))
}

// decay is e^-|x|, from which the next two follow without overflow.
func (m isa) decay(x vec) vec { return m.exp(m.neg(m.abs(x)), nil, 0) }

func (m isa) sigmoid(x, decay vec) vec {
	return m.div(m.choose(m.negative(x), decay, num(1)), m.add(decay, num(1)))
}

// softplus takes log(1+e) as 2*atanh(e/(2+e)), whose series needs no reduction for an e up to 1.
func (m isa) softplus(x, decay vec) vec {
	s := m.div(decay, m.add(decay, num(2)))
	return m.add(m.fnma(s, m.sub(decay, m.atanhRest(s, 17)), decay), m.max(num(0), x))
}
