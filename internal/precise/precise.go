// Package precise computes the primitives to any number of digits, and far beyond the range of a float64.
// A result has the precision of its finest argument. Outside its domain a function panics, and [Apply] turns that into nil.
//
// It shares no code with the ordinary primitives, so tests use it as their oracle.
package precise

import (
	"math"
	"math/big"
	"sync"
)

// A Number is never changed once it is made. Nil is the number that has no value.
type Number = *big.Float

// Of returns x in that many bits, or nil if it is not finite.
func Of(x float64, bits uint) Number {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return nil
	}
	return new(big.Float).SetPrec(bits).SetFloat64(x)
}

// List does that for each of some numbers.
func List(xs []float64, bits uint) []Number {
	list := make([]Number, len(xs))
	for i, x := range xs {
		list[i] = Of(x, bits)
	}
	return list
}

// Float returns the nearest float64, or NaN for nil.
func Float(x Number) float64 {
	if x == nil {
		return math.NaN()
	}
	rounded, _ := x.Float64()
	return rounded
}

// In returns x in that many bits.
func In(x Number, bits uint) Number { return new(big.Float).SetPrec(bits).Set(x) }

// Naught is the [Exponent] of zero. It is below any other, and sums of a few do not overflow.
const Naught = -1 << 28

// Exponent returns the least power of two that is above the size of x.
func Exponent(x Number) int {
	if x.Sign() == 0 {
		return Naught
	}
	return x.MantExp(nil)
}

// Apply returns f of two numbers, or nil if it has no finite value there.
func Apply(f func(x, y Number) Number, x, y Number) (result Number) {
	defer func() {
		switch r := recover(); r.(type) {
		case nil:
		case big.ErrNaN:
			result = nil
		default:
			panic(r)
		}
	}()
	if result = f(x, y); result.IsInf() {
		return nil
	}
	return result
}

// need panics unless an argument is within its domain.
func need(holds bool) {
	if !holds {
		panic(big.ErrNaN{})
	}
}

// Add returns x + y. It drops a term that cannot count, which package big would first write out in full.
func Add(x, y Number) Number {
	bits := max(x.Prec(), y.Prec())
	switch gap := Exponent(x) - Exponent(y); {
	case gap > 2*int(bits):
		return In(x, bits)
	case -gap > 2*int(bits):
		return In(y, bits)
	}
	return new(big.Float).Add(x, y)
}

func Sub(x, y Number) Number { return Add(x, Neg(y)) }
func Mul(x, y Number) Number { return new(big.Float).Mul(x, y) }
func Neg(x Number) Number    { return new(big.Float).Neg(x) }
func Abs(x Number) Number    { return new(big.Float).Abs(x) }
func Sqrt(x Number) Number   { return new(big.Float).Sqrt(x) }
func Sign(x Number) Number   { return like(x, float64(x.Sign())) }
func Ceil(x Number) Number   { return Neg(Floor(Neg(x))) }
func Max(x, y Number) Number { return Neg(Min(Neg(x), Neg(y))) }

func Div(x, y Number) Number {
	need(y.Sign() != 0)
	return new(big.Float).Quo(x, y)
}

func Min(x, y Number) Number {
	if x.Cmp(y) <= 0 {
		return x
	}
	return y
}

func Floor(x Number) Number {
	if x.IsInt() {
		return x
	}
	whole, accuracy := x.Int(nil)
	if accuracy == big.Above {
		whole.Sub(whole, big.NewInt(1))
	}
	return new(big.Float).SetPrec(x.Prec()).SetInt(whole)
}

// Mod takes all the digits of the quotient, since the remainder is what they leave.
func Mod(x, y Number) Number {
	need(y.Sign() != 0 && Exponent(x)-Exponent(y) < farthest)
	fine := In(x, x.Prec()+y.Prec()+uint(max(Exponent(x)-Exponent(y), 0)))
	return In(Sub(fine, Mul(y, Floor(Div(fine, y)))), max(x.Prec(), y.Prec()))
}

// farthest is the exponent of the most periods that are counted off. The digits for more would take seconds.
const farthest = 1 << 16

// Round returns the nearest whole number.
func Round(x Number) Number { return Floor(Add(x, of(0.5))) }

// Shift returns x times 2^k.
func Shift(x Number, k int) Number { return new(big.Float).SetMantExp(x, k) }

// Power returns x^n, by squaring.
func Power(x Number, n int64) Number {
	if n < 0 {
		return Div(one, Power(x, -n))
	}
	result := like(x, 1)
	for ; n > 0; n /= 2 {
		if n%2 == 1 {
			result = Mul(result, x)
		}
		if n > 1 {
			x = Mul(x, x)
		}
	}
	return result
}

// of returns a constant, which takes the precision of whatever it is combined with.
func of(x float64) Number { return big.NewFloat(x) }

var one = of(1)

func like(x Number, value float64) Number { return Of(value, x.Prec()) }
func finer(x Number, bits int) Number     { return In(x, x.Prec()+uint(max(bits, 0))) }
func signed(size, x Number) Number        { return Mul(size, Sign(x)) }
func isOdd(whole Number) bool             { return !Shift(whole, -1).IsInt() }

// series adds first and the terms that next makes, each in place of the one before, until they no longer count.
func series(first Number, next func(term *big.Float, k float64)) Number {
	sum, term, spare := new(big.Float).Copy(first), new(big.Float).Copy(first), like(first, 0)
	for k := 1.0; term.Sign() != 0; k++ {
		if next(term, k); Exponent(term) < Exponent(sum)-int(first.Prec()) {
			break
		}
		sum, spare = spare.Add(sum, term), sum
	}
	return sum
}

// A constant keeps the most digits that it has been asked for.
type constant struct {
	sync.Mutex
	known Number
}

func (c *constant) in(bits uint, compute func(one Number) Number) Number {
	const guard = 64
	c.Lock()
	defer c.Unlock()
	if c.known == nil || c.known.Prec() < bits+guard/2 {
		c.known = compute(Of(1, bits+guard))
	}
	return In(c.known, bits)
}

var pi, logOfTwo constant

// Pi returns that many bits of it, by Machin's formula.
func Pi(bits uint) Number {
	return pi.in(bits, func(one Number) Number {
		return Sub(Shift(reciprocalSeries(one, 5, -1), 4), Shift(reciprocalSeries(one, 239, -1), 2))
	})
}

func ln2(bits uint) Number {
	return logOfTwo.in(bits, func(one Number) Number { return Shift(reciprocalSeries(one, 3, 1), 1) })
}

// reciprocalSeries is [odd] at 1/n. In fixed point it needs no long products.
func reciprocalSeries(one Number, n, sign int64) Number {
	power, sum, term, divisor := new(big.Int).Lsh(big.NewInt(n), one.Prec()), new(big.Int), new(big.Int), new(big.Int)
	for k := int64(1); power.Sign() != 0; k += 2 {
		power.Quo(power, divisor.SetInt64(sign*n*n))
		sum.Add(sum, term.Quo(power, divisor.SetInt64(sign*k)))
	}
	return Shift(Mul(one, new(big.Float).SetPrec(one.Prec()).SetInt(sum)), -int(one.Prec()))
}
