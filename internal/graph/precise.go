package graph

import (
	"math"
	"math/big"

	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/precise"
)

// Precise is the arithmetic of package precise.
type Precise struct{}

func (Precise) Exact(x float64) *big.Float  { return precise.Of(x) }
func (Precise) Datum(x float64) *big.Float  { return precise.Of(x) }
func (Precise) Constant(n *Node) *big.Float { return precise.Of(n.Value()) }

func (Precise) Branches(truth *big.Float) (yes, no bool) {
	return truth != nil && truth.Sign() != 0, truth != nil && truth.Sign() == 0
}

func (Precise) Select(_, yes, no *big.Float) *big.Float {
	if yes != nil {
		return yes
	}
	return no
}

func (Precise) Apply(o *op.Op, x, y *big.Float) *big.Float {
	if x == nil || y == nil {
		return nil
	}
	switch order := x.Cmp(y); {
	case o == op.Max && order >= 0, o == op.Min && order <= 0, o == op.Abs && x.Sign() >= 0, o == op.Hold:
		return x
	case o == op.Max, o == op.Min:
		return y
	case o == op.Abs, o == op.Neg:
		return new(big.Float).Neg(x)
	case o == op.Chain:
		o = op.Mul
	case o == op.Equal, o == op.Less, o == op.LessEqual:
		return precise.Of(o.Value(float64(order), 0))
	}
	// The ordinary primitive knows the domain, and the values where a series has none.
	ordinary := o.Value(inRange(x), inRange(y))
	switch arithmetic := o == op.Add || o == op.Sub || o == op.Mul || o == op.Div; {
	case math.IsNaN(ordinary):
		return nil
	case arithmetic || x.Sign() != 0 && y.Sign() != 0 && precise.Knows(o.Name):
		return precise.Apply(o.Name, x, y)
	}
	return precise.Of(ordinary)
}

// inRange returns the nearest float64 that is finite, and zero only if x is.
func inRange(x *big.Float) float64 {
	size := min(max(math.Abs(precise.Float(x)), math.SmallestNonzeroFloat64), math.MaxFloat64)
	return size * float64(x.Sign())
}
