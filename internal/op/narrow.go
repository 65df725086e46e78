package op

import (
	"math"

	"github.com/nadir/nadir/internal/interval"
)

// Narrow returns ranges of the arguments that hold all those within x and y at which o has a value
// within f. It inverts the operations that bound variables in practice; for the others it returns x and y.
func (o *Op) Narrow(f, x, y span) (span, span) {
	switch {
	case o == Mul:
		x = meet(x, factor(f, y))
		return x, factor(f, x)
	case o == Div:
		x = meet(x, f.Mul(y))
		return x, factor(x, f)
	case o == Abs:
		return signed(f, x), y
	case o == Sqrt:
		return f.Square(), y
	case o == Exp:
		return Log.Enclose(f, f), y
	case o == Log:
		return Exp.Enclose(f, f), y
	case o == Tan:
		return periodic(Atan.Enclose(f, f), x), y
	case o == Cot:
		return periodic(pi.Mul(interval.Point(0.5)).Sub(Atan.Enclose(f, f)), x), y
	case o == Hypot:
		return interval.Of(-f.Hi, f.Hi), interval.Of(-f.Hi, f.Hi)
	case o == Pow && y.Lo == 2 && y.Hi == 2:
		return signed(Sqrt.Enclose(f, f), x), y
	case o == Pow && !y.Contains(0) && (x.Lo >= 0 || y.IsPoint() && math.Mod(y.Lo, 2) == 0):
		return signed(Pow.Enclose(f.Abs(), y.Inverse()), x), y
	case o == Max:
		return narrowMax(f, x, y), narrowMax(f, y, x)
	case o == Min:
		return narrowMax(f.Neg(), x.Neg(), y.Neg()).Neg(), narrowMax(f.Neg(), y.Neg(), x.Neg()).Neg()
	case (o == Less || o == LessEqual) && f.Lo > 0:
		return interval.Of(-inf, y.Hi), from(x.Lo)
	case (o == Less || o == LessEqual) && f.Hi < 1:
		return from(y.Lo), interval.Of(-inf, x.Hi)
	case o == Equal && f.Lo > 0:
		return y, x
	case o == Floor:
		return interval.Of(math.Ceil(f.Lo), math.Floor(f.Hi)).Add(chance), y
	case o == Ceil:
		return interval.Of(math.Ceil(f.Lo), math.Floor(f.Hi)).Sub(chance), y
	case o == Sign:
		if f.Lo > -1 {
			x.Lo = max(x.Lo, 0)
		}
		if f.Hi < 1 {
			x.Hi = min(x.Hi, 0)
		}
	}
	return x, y
}

// narrowMax returns the x that, with some y, have a maximum within f.
func narrowMax(f, x, y span) span {
	if f.Lo > y.Hi {
		return f
	}
	return interval.Of(x.Lo, f.Hi)
}

func meet(a, b span) span { return a.Clip(b.Lo, b.Hi) }

// factor returns the numbers that, times some of other, give some of product.
func factor(product, other span) span {
	if product.Contains(0) && other.Contains(0) {
		return whole
	}
	return product.Div(other)
}

// signed returns the numbers of x that have the given size.
func signed(size, x span) span {
	switch {
	case x.Lo > -size.Lo:
		return size
	case x.Hi < size.Lo:
		return size.Neg()
	}
	return interval.Of(-size.Hi, size.Hi)
}

// periodic returns the numbers of x that differ from some angle by a multiple of pi. That parts a root of the tangent from a pole.
func periodic(angles, x span) span {
	turns := x.Sub(angles).Div(pi)
	first, last := math.Ceil(turns.Lo), math.Floor(turns.Hi)
	if first > last {
		return interval.Of(inf, -inf)
	}
	return angles.Add(pi.Mul(interval.Of(first, last)))
}
