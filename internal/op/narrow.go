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
	case o == Hypot:
		return interval.Of(-f.Hi, f.Hi), interval.Of(-f.Hi, f.Hi)
	case o == Pow && y.Lo == 2 && y.Hi == 2:
		return signed(Sqrt.Enclose(f, f), x), y
	case o == Pow && y.IsPoint() && y.Lo > 0 && (x.Lo >= 0 || math.Mod(y.Lo, 2) == 0):
		return signed(Pow.Enclose(f.Abs(), y.Inverse()), x), y
	}
	return x, y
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
