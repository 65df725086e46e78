package op

import (
	"cmp"
	"math"
)

// This file says where the primitives are convex.

// A Bend is a set of curvatures that a function is known to have. An affine one has both.
type Bend uint8

const (
	Convex Bend = 1 << iota
	Concave
	Affine = Convex | Concave
)

// Neg returns the bend of minus the function.
func (b Bend) Neg() Bend { return b&Convex<<1 | b&Concave>>1 }

// DomainAt returns the first arguments at which o has a value, or a pole at the very edge, given the range of its second.
func (o *Op) DomainAt(y span) span {
	if o == Pow && y.IsPoint() && y.Lo != math.Trunc(y.Lo) {
		return from(0)
	}
	return cmp.Or(o.Domain, whole)
}

// BendOver returns the curvature of o over ranges within its domain. An argument whose range is a point counts as a constant.
func (o *Op) BendOver(x, y span) Bend {
	if o.Bend == nil {
		return 0
	}
	return o.Bend(x, y)
}

func convex(_, _ span) Bend  { return Convex }
func concave(_, _ span) Bend { return Concave }

// inflects is for a function that has one bend above 0, and the other below.
func inflects(above Bend) func(x, y span) Bend {
	return func(x, _ span) Bend { return bySign(x, above, above.Neg()) }
}

func bySign(x span, above, below Bend) Bend {
	switch {
	case x.Lo >= 0:
		return above
	case x.Hi <= 0:
		return below
	}
	return 0
}

// positively is for a function whose bend is known only above 0.
func positively(above Bend) func(x, y span) Bend {
	return func(x, _ span) Bend { return bySign(x, above, 0) }
}

func divBend(x, y span) Bend {
	if !x.IsPoint() {
		return 0
	}
	return bySign(x, bySign(y, Convex, Concave), bySign(y, Concave, Convex))
}

func powBend(x, y span) Bend {
	switch p := y.Lo; {
	case x.IsPoint() && x.Lo > 0:
		return Convex
	case !y.IsPoint():
		return 0
	case p > 0 && p < 1:
		return Concave
	case math.Mod(p, 2) != 0:
		return bySign(x, Convex, Concave)
	case p < 0:
		return bySign(x, Convex, Convex)
	}
	return Convex
}

func signedPowBend(x, y span) Bend {
	switch {
	case !y.IsPoint():
		return 0
	case y.Lo > 0 && y.Lo < 1:
		return bySign(x, Concave, Convex)
	}
	return bySign(x, Convex, Concave)
}

// IsKink reports whether o is linear in pieces that meet at a corner.
func (o *Op) IsKink() bool { return o == Abs || o == Max || o == Min }

// IsStep reports whether o has only whole values, between which it jumps.
func (o *Op) IsStep() bool {
	return o == Less || o == LessEqual || o == Equal || o == Floor || o == Ceil || o == Sign
}
