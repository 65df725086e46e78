package precise

import (
	"math"
	"math/big"
	"sync"
)

// This file has the error function and the gamma function, with their kin.

func Erf(x Number) Number {
	if Exponent(x) > 0 {
		return signed(Sub(one, Erfc(Abs(x))), x)
	}
	square := Mul(x, x)
	sum := series(x, func(term *big.Float, k float64) { term.Quo(Mul(term, square), of(k+0.5)) })
	return Div(Shift(Mul(sum, Exp(Neg(square))), 1), Sqrt(Pi(x.Prec())))
}

func Erfc(x Number) Number {
	if x.Cmp(one) < 0 {
		return Sub(one, Erf(x))
	}
	return Mul(Exp(Neg(Mul(x, x))), FaddeevaReal(like(x, 0), x))
}

func FaddeevaReal(x, y Number) Number      { return faddeeva(x, y)[0] }
func FaddeevaImaginary(x, y Number) Number { return faddeeva(x, y)[1] }

type complexNumber [2]Number

func (a complexNumber) plus(b complexNumber) complexNumber {
	return complexNumber{Add(a[0], b[0]), Add(a[1], b[1])}
}

func (a complexNumber) times(b complexNumber) complexNumber {
	return complexNumber{Sub(Mul(a[0], b[0]), Mul(a[1], b[1])), Add(Mul(a[0], b[1]), Mul(a[1], b[0]))}
}

func (a complexNumber) scaled(by Number) complexNumber {
	return complexNumber{Mul(a[0], by), Mul(a[1], by)}
}

func (a complexNumber) exponent() int { return max(Exponent(a[0]), Exponent(a[1])) }

// faddeeva returns w(x + iy) for y >= 0: by the sum of (iz)^n/Γ(n/2 + 1), or
// by its asymptotic series where that has terms as small as the precision needs.
func faddeeva(x, y Number) complexNumber {
	need(y.Sign() >= 0)
	bits, norm := max(x.Prec(), y.Prec()), Add(Mul(x, x), Mul(y, y))
	lost := Float(norm) * math.Log2E // the exponent of the greatest term of the one, and minus that of the least of the other
	if lost > float64(bits)+8 {
		inverse := complexNumber{x, Neg(y)}.scaled(Div(like(norm, 1), norm))
		term := inverse.times(complexNumber{of(0), Div(one, Sqrt(Pi(bits)))})
		sum, square := term, inverse.times(inverse)
		for k := 0.5; term.exponent() > sum.exponent()-int(bits); k++ {
			term = term.times(square).scaled(of(k))
			sum = sum.plus(term)
		}
		if y.Sign() == 0 {
			sum[0] = Exp(Neg(norm))
		}
		return sum
	}
	fine := bits + 2*uint(lost) + 32
	iz := complexNumber{In(Neg(y), fine), In(x, fine)}
	terms := [2]complexNumber{{Of(1, fine), of(0)}, iz.scaled(Div(of(2), Sqrt(Pi(fine))))}
	sum, square := terms[0].plus(terms[1]), iz.times(iz)
	for k := 1.0; k < lost || terms[0].exponent() > -int(fine); k++ {
		for parity, term := range terms {
			term = term.times(square)
			terms[parity] = complexNumber{Div(term[0], of(k+float64(parity)/2)), Div(term[1], of(k+float64(parity)/2))}
			sum = sum.plus(terms[parity])
		}
	}
	return complexNumber{In(sum[0], bits), In(sum[1], bits)}
}

var tangents struct {
	sync.Mutex
	numbers []*big.Int
}

// bernoulli returns B(2k), from the tangent numbers (Brent and Harvey, 2011).
func bernoulli(k int, bits uint) Number {
	tangents.Lock()
	defer tangents.Unlock()
	if k > len(tangents.numbers) {
		t, scratch := []*big.Int{big.NewInt(1)}, new(big.Int)
		for i := 1; i < max(k*3/2, 32); i++ {
			t = append(t, new(big.Int).Mul(t[i-1], big.NewInt(int64(i))))
		}
		for i := 1; i < len(t); i++ {
			for j := i; j < len(t); j++ {
				t[j].Add(t[j].Mul(t[j], big.NewInt(int64(j-i+2))), scratch.Mul(t[j-1], big.NewInt(int64(j-i))))
			}
		}
		tangents.numbers = t
	}
	power, sign := Shift(Of(1, bits), 2*k), float64(2*(k%2)-1)
	return Div(Mul(new(big.Float).SetPrec(bits).SetInt(tangents.numbers[k-1]), of(sign*float64(2*k))), Mul(power, Sub(power, one)))
}

func isPole(x Number) bool { return x.IsInt() && x.Sign() <= 0 }

// stirlingFrom is how far out Stirling's series is used. Steps to there are cheap, and Bernoulli numbers dear.
func stirlingFrom(x Number) Number { return of(float64(x.Prec())) }

// stirlingTail adds up B(2k) * factor(k), where next makes each factor from the one before.
func stirlingTail(factor Number, next func(factor Number, k float64) Number) Number {
	sum := like(factor, 0)
	for k := 1; ; k++ {
		term := Mul(bernoulli(k, factor.Prec()), factor)
		if Exponent(term) < Exponent(sum)-int(factor.Prec()) {
			return sum
		}
		sum, factor = Add(sum, term), next(factor, float64(k))
	}
}

// Lgamma returns the logarithm of the size of Γ(x).
func Lgamma(x Number) Number {
	need(!isPole(x))
	if x.Sign() < 0 {
		return Sub(Log(Abs(Div(Pi(x.Prec()), sinPi(x)))), Lgamma(Sub(one, x)))
	}
	z, product := finer(x, 32), Of(1, x.Prec()+32)
	for far := stirlingFrom(x); z.Cmp(far) < 0; z = Add(z, one) {
		product = Mul(product, z)
	}
	square := Mul(z, z)
	tail := stirlingTail(Div(of(0.5), z), func(factor Number, k float64) Number {
		return Div(Mul(factor, of(2*k*(2*k-1))), Mul(square, of((2*k+2)*(2*k+1))))
	})
	head := Add(Sub(Mul(Sub(z, of(0.5)), Log(z)), z), Log(Div(Sqrt(Shift(Pi(z.Prec()), 1)), product)))
	if x.IsInt() && x.Cmp(of(2)) <= 0 {
		return like(x, 0)
	}
	return In(Add(head, tail), x.Prec())
}

// sinPi returns sin(pi*x), with all its digits near a whole x.
func sinPi(x Number) Number {
	whole := Round(x)
	sin := Sin(Mul(Pi(x.Prec()), Sub(x, whole)))
	if isOdd(whole) {
		return Neg(sin)
	}
	return sin
}

func gammaSign(x Number) Number {
	if x.Sign() < 0 {
		return Sign(sinPi(x))
	}
	return one
}

func Gamma(x Number) Number   { return Mul(Exp(Lgamma(x)), gammaSign(x)) }
func Digamma(x Number) Number { return Polygamma(of(0), x) }

// Polygamma returns derivative n of [Digamma].
func Polygamma(order, x Number) Number {
	const highest = 20
	n, _ := order.Int64()
	need(order.IsInt() && n >= 0 && n <= highest && !isPole(x))
	parity, z, sum := of(float64(1-2*(n%2))), finer(x, 32), of(0)
	if x.Sign() < 0 {
		return In(Sub(Mul(parity, Polygamma(order, Sub(one, z))), cotDerivative(int(n), z)), x.Prec())
	}
	for far := stirlingFrom(x); z.Cmp(far) < 0; z = Add(z, one) {
		sum = Add(sum, Power(z, -n-1))
	}
	m, square := float64(n), Mul(z, z)
	sum = Add(Add(sum, Shift(Power(z, -n-1), -1)), stirlingTail(Mul(Power(z, -n-2), of((m+1)/2)), func(factor Number, k float64) Number {
		return Div(Mul(factor, of((m+2*k)*(m+2*k+1))), Mul(square, of((2*k+1)*(2*k+2))))
	}))
	if n == 0 {
		return In(Sub(Log(z), sum), x.Prec())
	}
	factorial := new(big.Float).SetInt(new(big.Int).MulRange(1, n))
	return In(Neg(Mul(Mul(Add(sum, Div(Power(z, -n), of(m))), factorial), parity)), x.Prec())
}

// cotDerivative returns derivative n of pi*cot(pi*x), which is a polynomial in the cotangent.
func cotDerivative(n int, x Number) Number {
	coefficients := []Number{of(0), like(x, 1)}
	for range n {
		next := make([]Number, len(coefficients)+1)
		for k := range next {
			next[k] = of(0)
			for _, from := range []int{k - 1, k + 1} {
				if from >= 0 && from < len(coefficients) {
					next[k] = Sub(next[k], Mul(coefficients[from], of(float64(from))))
				}
			}
		}
		coefficients = next
	}
	sum, cot := of(0), Div(sinPi(Add(x, of(0.5))), sinPi(x))
	for k := len(coefficients) - 1; k >= 0; k-- {
		sum = Add(Mul(sum, cot), coefficients[k])
	}
	return Mul(sum, Power(Pi(x.Prec()), int64(n+1)))
}

// Binomial is x!/(y!*(x - y)!). For a whole y it is the polynomial in x that agrees with that.
func Binomial(x, y Number) Number {
	const mostFactors = 1000
	top, left, right := Add(x, one), Add(y, one), Add(Sub(x, y), one)
	if k := Float(y); y.IsInt() && k >= 0 && k <= mostFactors {
		product := like(top, 1)
		for i := range int(k) {
			product = Div(Mul(product, Sub(x, of(float64(i)))), of(float64(i+1)))
		}
		return product
	} else if isPole(left) || isPole(right) && !isPole(top) {
		return like(top, 0)
	}
	return Mul(Exp(Sub(Sub(Lgamma(top), Lgamma(left)), Lgamma(right))), Mul(Mul(gammaSign(top), gammaSign(left)), gammaSign(right)))
}
