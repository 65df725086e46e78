// Package exact takes a root or a minimum from sixteen digits to any number, and finds closed forms for its numbers.
//
// A minimum is first restated as a root: of the Lagrange conditions, on the bounds, rows and kinks that are active there.
// Newton's method refines that in high precision, with decimals read as fractions. Continued fractions and integer relations
// then propose a form for each number, and a form is kept only if it holds to hundreds of digits more than it could have been fitted to.
package exact

import (
	"math/big"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/precise"
)

type number = precise.Number

// An Arithmetic evaluates a graph in that many bits. Nil is the number that has no value.
type Arithmetic struct{ Bits uint }

func (a *Arithmetic) Exact(x float64) number  { return precise.Of(x, a.Bits) }
func (a *Arithmetic) Datum(x float64) number  { return a.Exact(x) }
func (a *Arithmetic) Number(x float64) number { return a.Exact(x) }
func (a *Arithmetic) Pi() number              { return precise.Pi(a.Bits) }

func (a *Arithmetic) Constant(n *graph.Node) number {
	if !n.Rounded {
		return a.Exact(n.Value())
	} else if fraction := n.Fraction(); fraction != nil {
		return new(big.Float).SetPrec(a.Bits).SetRat(fraction)
	}
	sign := a.Exact(float64(big.NewFloat(n.Value()).Sign()))
	if n.Spelling() == "pi" {
		return precise.Mul(sign, a.Pi())
	}
	return precise.Mul(sign, precise.Exp(a.Exact(1)))
}

func (*Arithmetic) Branches(truth number) (yes, no bool) {
	return truth != nil && truth.Sign() != 0, truth != nil && truth.Sign() == 0
}

func (*Arithmetic) Select(_, yes, no number) number {
	if yes != nil {
		return yes
	}
	return no
}

func (a *Arithmetic) Apply(o *op.Op, x, y number) number {
	switch {
	case o == op.Chain && (x != nil && x.Sign() == 0 || y != nil && y.Sign() == 0):
		return a.Exact(0)
	case x == nil || y == nil:
		return nil
	}
	return precise.Apply(o.Precise, x, y)
}

// slopes is the same arithmetic, as [graph.Slope] takes it.
type slopes struct{ *Arithmetic }

func (s slopes) Apply(o *op.Op, args ...number) number {
	return s.Arithmetic.Apply(o, args[0], args[len(args)-1])
}
