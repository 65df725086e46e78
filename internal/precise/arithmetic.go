package precise

import (
	"math"
	"math/big"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/op"
)

// Arithmetic evaluates a graph on these numbers.
type Arithmetic struct{}

func (Arithmetic) Exact(x float64) *big.Float        { return Of(x) }
func (Arithmetic) Datum(x float64) *big.Float        { return Of(x) }
func (Arithmetic) Constant(n *graph.Node) *big.Float { return Of(n.Value()) }

func (Arithmetic) Branches(truth *big.Float) (yes, no bool) {
	return truth != nil && truth.Sign() != 0, truth != nil && truth.Sign() == 0
}

func (Arithmetic) Select(_, yes, no *big.Float) *big.Float {
	if yes != nil {
		return yes
	}
	return no
}

func (Arithmetic) Apply(o *op.Op, x, y *big.Float) *big.Float {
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
		return Of(o.Value(float64(order), 0))
	}
	// The ordinary primitive knows the domain, and the values where a series has none.
	ordinary := o.Value(inRange(x), inRange(y))
	switch arithmetic := o == op.Add || o == op.Sub || o == op.Mul || o == op.Div; {
	case math.IsNaN(ordinary):
		return nil
	case arithmetic || x.Sign() != 0 && y.Sign() != 0 && Knows(o.Name):
		return Apply(o.Name, x, y)
	}
	return Of(ordinary)
}

// inRange returns the nearest float64 that is finite, and zero only if x is.
func inRange(x *big.Float) float64 {
	size := min(max(math.Abs(Float(x)), math.SmallestNonzeroFloat64), math.MaxFloat64)
	return size * float64(x.Sign())
}
