// Package interval is arithmetic on ranges of real numbers, rounded outward:
// a result holds the true value at every point of its arguments that has one.
package interval

import "math"

// An Interval is the real numbers from Lo to Hi. An infinite end is no limit
// at all. If Lo is NaN it is empty: no point had a value.
type Interval struct {
	Lo, Hi float64
	Flaws  Flaws
}

// Flaws record what a function may do over its arguments, besides being smooth.
type Flaws uint8

const (
	Gap    Flaws = 1 << iota // it has no value somewhere
	Jump                     // it is not continuous
	Corner                   // it has a kink, or a gap or a jump begins at the very edge
)

var (
	Empty = Interval{math.NaN(), math.NaN(), Gap}
	All   = Interval{Lo: math.Inf(-1), Hi: math.Inf(1)}
)

// Of returns the interval from lo to hi.
func Of(lo, hi float64) Interval { return Interval{Lo: lo, Hi: hi} }

// Point returns the interval that holds x alone.
func Point(x float64) Interval { return Interval{Lo: x, Hi: x} }

// Around returns an interval that holds every real number that rounds to x.
func Around(x float64) Interval { return Of(down(x)-Tiny, up(x)+Tiny) }

// Tiny covers an underflow. It is the least normal number, since subnormal ones are slow.
const Tiny = 0x1p-1022

// down returns a number below the one that was rounded to x, unless that underflowed.
func down(x float64) float64 {
	if x > math.MaxFloat64 {
		return math.MaxFloat64
	}
	return x - math.Abs(x)*0x1p-52
}

// up is the mirror image of down.
func up(x float64) float64 { return -down(-x) }

func (a Interval) IsEmpty() bool           { return a.Lo != a.Lo }
func (a Interval) IsPoint() bool           { return a.Lo == a.Hi }
func (a Interval) Contains(x float64) bool { return a.Lo <= x && x <= a.Hi }
func (a Interval) Meets(b Interval) bool   { return a.Lo <= b.Hi && b.Lo <= a.Hi }
func (a Interval) Width() float64          { return a.Hi - a.Lo }
func (a Interval) Middle() float64         { return a.Lo/2 + a.Hi/2 }

// Size returns the largest absolute value.
func (a Interval) Size() float64 { return max(-a.Lo, a.Hi) }

// Continuous reports whether the function has a value everywhere, and no jump.
func (a Interval) Continuous() bool { return a.Flaws&(Gap|Jump) == 0 }

// With returns a with more flaws.
func (a Interval) With(flaws Flaws) Interval { return Interval{a.Lo, a.Hi, a.Flaws | flaws} }

// Hull returns the least interval that holds both.
func (a Interval) Hull(b Interval) Interval {
	switch {
	case a.IsEmpty():
		return b.With(a.Flaws)
	case b.IsEmpty():
		return a.With(b.Flaws)
	}
	return Interval{min(a.Lo, b.Lo), max(a.Hi, b.Hi), a.Flaws | b.Flaws}
}

// Clip returns the part of a from lo to hi.
func (a Interval) Clip(lo, hi float64) Interval {
	if a.Lo < lo {
		a.Lo = lo
	}
	if a.Hi > hi {
		a.Hi = hi
	}
	if a.Lo <= a.Hi {
		return a
	}
	return Empty
}

// Within clips a to a function's domain, and notes what that cut off.
func (a Interval) Within(lo, hi float64) Interval {
	switch {
	case a.Lo < lo || a.Hi > hi:
		return a.Clip(lo, hi).With(Gap)
	case a.Lo == lo && lo >= -math.MaxFloat64 || a.Hi == hi && hi <= math.MaxFloat64:
		return a.With(Corner)
	}
	return a
}

func (a Interval) Neg() Interval { return Interval{-a.Hi, -a.Lo, a.Flaws} }

func (a Interval) Abs() Interval {
	switch {
	case a.Hi < 0:
		return a.Neg()
	case a.Lo <= 0:
		return Interval{0, a.Size(), a.Flaws}
	}
	return a
}

// Add returns a + b. Like the other operations, it keeps an exact result of two
// points a point, so that whole numbers stay whole.
func (a Interval) Add(b Interval) Interval {
	lo, flaws := a.Lo+b.Lo, a.Flaws|b.Flaws
	if a.Lo == a.Hi && b.Lo == b.Hi && lo-a.Lo == b.Lo && lo-b.Lo == a.Lo {
		return Interval{lo, lo, flaws}
	}
	return Interval{down(lo), up(a.Hi + b.Hi), flaws}
}

func (a Interval) Sub(b Interval) Interval { return a.Add(b.Neg()) }

// below returns a lower bound on x*y, where zero times an infinite end is zero.
func below(x, y float64) float64 {
	product := float64(x * y)
	switch {
	case math.Abs(product) >= Tiny:
		return down(product)
	case x == 0 || y == 0 || !math.Signbit(product):
		return 0
	}
	return -Tiny
}

func above(x, y float64) float64 { return -below(-x, y) }

func (a Interval) Mul(b Interval) Interval {
	flaws := a.Flaws | b.Flaws
	if a.Lo == a.Hi && b.Lo == b.Hi {
		if p := float64(a.Lo * b.Lo); math.Abs(p) > 1e-250 && math.FMA(a.Lo, b.Lo, -p) == 0 {
			return Interval{p, p, flaws}
		}
	}
	if a.Hi <= 0 {
		a, b = a.Neg(), b.Neg()
	}
	switch {
	case a.IsEmpty() || b.IsEmpty():
		return Empty
	case a.Lo >= 0 && b.Lo >= 0:
		return Interval{below(a.Lo, b.Lo), above(a.Hi, b.Hi), flaws}
	case a.Lo >= 0 && b.Hi <= 0:
		return Interval{below(a.Hi, b.Lo), above(a.Lo, b.Hi), flaws}
	case a.Lo >= 0:
		return Interval{below(a.Hi, b.Lo), above(a.Hi, b.Hi), flaws}
	}
	return Interval{min(below(a.Lo, b.Hi), below(a.Hi, b.Lo)), max(above(a.Lo, b.Lo), above(a.Hi, b.Hi)), flaws}
}

// Chain is the product in the chain rule: a zero factor absorbs one that has no value.
func (a Interval) Chain(b Interval) Interval {
	if a.Flaws|b.Flaws == 0 {
		return a.Mul(b)
	}
	if b.Lo == 0 && b.Hi == 0 || a.IsEmpty() {
		a, b = b, a
	}
	switch {
	case a.Lo == 0 && a.Hi == 0:
		return a
	case b.IsEmpty() && a.Contains(0):
		return Point(0).With(Gap)
	}
	return a.Mul(b)
}

// Inverse returns 1/a.
func (a Interval) Inverse() Interval {
	switch {
	case a.Lo == 0 && a.Hi == 0 || a.IsEmpty():
		return Empty
	case a.Hi <= 0:
		return a.Neg().Inverse().Neg()
	case a.Lo < 0:
		return All.With(a.Flaws | Gap)
	case a.Lo == 0:
		return Interval{max(0, down(1/a.Hi)-Tiny), math.Inf(1), a.Flaws | Gap}
	}
	return Interval{max(0, down(1/a.Hi)-Tiny), up(1/a.Lo) + Tiny, a.Flaws}
}

func (a Interval) Div(b Interval) Interval {
	if a.Lo == a.Hi && b.Lo == b.Hi {
		if q := a.Lo / b.Lo; math.Abs(a.Lo) > 1e-250 && math.FMA(q, b.Lo, -a.Lo) == 0 {
			return Interval{q, q, a.Flaws | b.Flaws}
		}
	}
	return a.Mul(b.Inverse())
}

// Square returns a^2, which unlike a*a is never negative.
func (a Interval) Square() Interval {
	a = a.Abs()
	return a.Mul(a)
}

// Power returns a^n.
func (a Interval) Power(n int) Interval {
	switch {
	case n < 0 && a.IsPoint():
		return Point(1).Div(a.Power(-n))
	case n < 0:
		return a.Power(-n).Inverse()
	case n == 0 && !a.IsEmpty():
		return Interval{1, 1, a.Flaws}
	case n <= 1:
		return a
	case n%2 == 0:
		return a.Square().Power(n / 2)
	}
	return a.Mul(a.Power(n-1)).Clip(oddPower(a.Lo, n).Lo, oddPower(a.Hi, n).Hi)
}

func oddPower(x float64, n int) Interval {
	if math.IsInf(x, 0) {
		return All
	}
	return Point(x).Mul(Point(x).Power(n - 1))
}

// Select returns yes where a truth value is 1, and no where it is 0.
func Select(truth, yes, no Interval) Interval {
	switch {
	case truth.IsEmpty():
		return Empty
	case truth.Hi <= 0:
		return no.With(truth.Flaws)
	case truth.Lo > 0:
		return yes.With(truth.Flaws)
	}
	return yes.Hull(no).With(truth.Flaws | Jump)
}
