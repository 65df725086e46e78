package precise

import (
	"math"
	"math/big"
)

// This file has the exponential, the logarithm, the circular functions and their kin.

// odd is x + sign*x^3/3 + x^5/5 ...: atan for -1, atanh for 1.
func odd(x Number, sign float64) Number {
	square := Mul(x, x)
	return series(x, func(term *big.Float, k float64) { term.Quo(Mul(Mul(term, square), of(sign*(2*k-1))), of(2*k+1)) })
}

// taylor returns (exp(u) - 1)/u if the order is 1. If it is 2, and u is -x^2, it returns 2*(1 - cos(x))/x^2. Both have
// one kind of series, and one rule for doubling x; so it sums the series at a small x. It works in fixed point, which allocates little.
func taylor(u Number, order uint) Number {
	halvings := uint(max(0, int(math.Sqrt(float64(u.Prec())))+Exponent(u))) / order
	point := u.Prec() + order*halvings + 16
	small, _ := Shift(u, int(point-order*halvings)).Int(nil)
	sum := new(big.Int).Lsh(big.NewInt(1), point)
	term, product, divisor, rest := new(big.Int).Set(sum), new(big.Int), new(big.Int), new(big.Int)
	for k := int64(1); term.BitLen() > 1; k++ {
		if divisor.SetInt64(k + 1); order == 2 {
			divisor.SetInt64((2*k + 1) * (2*k + 2))
		}
		term.QuoRem(product.Rsh(product.Mul(term, small), point), divisor, rest)
		sum.Add(sum, term)
	}
	for range halvings {
		term.Rsh(product.Mul(sum, sum), point)
		sum.Add(sum, term.Rsh(product.Mul(term, small), point+order))
		small.Lsh(small, order)
	}
	return Shift(new(big.Float).SetPrec(u.Prec()).SetInt(sum), -int(point))
}

func Expm1(x Number) Number {
	if Exponent(x) > 0 {
		return Sub(Exp(x), one)
	}
	return Mul(x, taylor(x, 1))
}

// Vast is the exponent at which [Exp] stops growing or shrinking. No precision in use could tell such a number from a vaster one.
const Vast = 1 << 22

func Exp(x Number) Number {
	k := math.Round(Float(x) / math.Ln2)
	if math.Abs(k) >= Vast {
		return Shift(like(x, 1), Vast*x.Sign())
	}
	rest := x
	if k != 0 {
		rest = In(Sub(x, Mul(of(k), ln2(x.Prec()+32))), x.Prec())
	}
	return Shift(Add(Expm1(rest), one), int(k))
}

// Log1p corrects the logarithm of a float64, so that each term of the series gains a hundred bits.
func Log1p(x Number) Number {
	if Exponent(x) >= 0 {
		return Log(Add(x, one))
	}
	rough := like(x, math.Log1p(Float(x)))
	near := Expm1(rough)
	return Add(rough, Shift(odd(Div(Sub(x, near), Add(Add(x, near), of(2))), 1), 1))
}

func Log(x Number) Number {
	need(x.Sign() > 0)
	k := Exponent(Mul(x, of(math.Sqrt2))) - 1
	return Add(Log1p(Sub(Shift(x, -k), one)), Mul(of(float64(k)), ln2(x.Prec())))
}

func Log2(x Number) Number  { return Div(Log(x), ln2(x.Prec())) }
func Log10(x Number) Number { return Div(Log(x), Log(like(x, 10))) }

// Pow gives a negative base a value only for a whole exponent.
func Pow(x, y Number) Number {
	const mostSquarings = 12 // a higher power could pass the range of exponents
	x = In(x, max(x.Prec(), y.Prec()))
	switch n, _ := y.Int64(); {
	case y.IsInt() && Exponent(y) <= mostSquarings && math.Abs(float64(n)*float64(Exponent(x))) < Vast || y.Sign() == 0:
		return Power(x, n)
	case x.Sign() == 0:
		need(y.Sign() > 0)
		return x
	case x.Sign() > 0:
		return Exp(Mul(y, Log(x)))
	}
	if need(y.IsInt()); isOdd(y) {
		return Neg(Pow(Neg(x), y))
	}
	return Pow(Neg(x), y)
}

func SignedPow(x, y Number) Number { return signed(Pow(Abs(x), y), x) }
func Cbrt(x Number) Number         { return SignedPow(x, Div(one, like(x, 3))) }
func Hypot(x, y Number) Number     { return Sqrt(Add(Mul(x, x), Mul(y, y))) }

// SinCos returns both, each to its own relative precision.
func SinCos(x Number) (sin, cos Number) {
	need(Exponent(x) < farthest)
	quarter := Shift(Pi(x.Prec()+uint(max(Exponent(x), 0))+64), -1)
	turns := Round(Div(x, quarter))
	rest := In(Sub(x, Mul(turns, quarter)), x.Prec())
	square := Mul(rest, rest)
	versine := Shift(Mul(square, taylor(Neg(square), 2)), -1)
	sin, cos = signed(Sqrt(Mul(versine, Sub(of(2), versine))), rest), Sub(one, versine)
	count, _ := turns.Int(nil)
	for range count.Bit(0) + 2*count.Bit(1) {
		sin, cos = cos, Neg(sin)
	}
	return sin, cos
}

func Sin(x Number) Number { sin, _ := SinCos(x); return sin }
func Cos(x Number) Number { _, cos := SinCos(x); return cos }
func Tan(x Number) Number { return Div(SinCos(x)) }
func Cot(x Number) Number { return Div(Cos(x), Sin(x)) }

// Atan2 turns the point back by its angle as a float64, and sums a series for the little that is left.
func Atan2(y, x Number) Number {
	top, bits := max(Exponent(x), Exponent(y)), max(x.Prec(), y.Prec())
	if top == Naught {
		return Of(0, bits)
	}
	rough := Of(math.Atan2(math.Abs(Float(Shift(y, -top))), Float(Shift(x, -top))+0), bits)
	if y.Sign() < 0 { // a zero has no sign here
		rough = Neg(rough)
	}
	sin, cos := SinCos(rough)
	return Add(rough, odd(Div(Sub(Mul(y, cos), Mul(x, sin)), Add(Mul(x, cos), Mul(y, sin))), -1))
}

func leg(x Number) Number  { return Sqrt(Mul(Sub(one, x), Add(one, x))) }
func Atan(x Number) Number { return Atan2(x, one) }
func Asin(x Number) Number { return Atan2(x, leg(x)) }
func Acos(x Number) Number { return Atan2(leg(x), x) }

func Sinh(x Number) Number  { return Shift(Sub(Expm1(x), Expm1(Neg(x))), -1) }
func Cosh(x Number) Number  { return Shift(Add(Exp(x), Exp(Neg(x))), -1) }
func Tanh(x Number) Number  { return Div(Sinh(x), Cosh(x)) }
func Atanh(x Number) Number { return Shift(Sub(Log1p(x), Log1p(Neg(x))), -1) }

func Asinh(x Number) Number {
	return signed(Log1p(Add(Abs(x), Div(Mul(x, x), Add(Hypot(x, one), one)))), x)
}

func Acosh(x Number) Number { return Log(Add(x, Sqrt(Mul(Sub(x, one), Add(x, one))))) }

func Sigmoid(x Number) Number  { return Div(one, Add(one, Exp(Neg(x)))) }
func Softplus(x Number) Number { return Add(Max(x, of(0)), Log1p(Exp(Neg(Abs(x))))) }
