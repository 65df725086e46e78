package autodiff

import (
	"math"

	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/op"
)

// A Dual is Value + Slope·ε, where ε² = 0. Evaluating a function at {x, 1}
// gives its value and its derivative at x. A constant has a zero slope.
type Dual struct{ Value, Slope float64 }

// Add returns a + b.
func (a Dual) Add(b Dual) Dual { return apply(op.Add, a, b) }

// Sub returns a - b.
func (a Dual) Sub(b Dual) Dual { return apply(op.Sub, a, b) }

// Mul returns a * b.
func (a Dual) Mul(b Dual) Dual { return apply(op.Mul, a, b) }

// Div returns a / b.
func (a Dual) Div(b Dual) Dual { return apply(op.Div, a, b) }

// Pow returns a^b.
func (a Dual) Pow(b Dual) Dual { return apply(op.Pow, a, b) }

// Call applies a function of the formula language, such as "sin" or "atan2".
// It reports false if no function has that name and that many arguments.
func Call(name string, args ...Dual) (Dual, bool) {
	o := op.Named(name)
	if o == nil || o.Arity() != len(args) {
		return Dual{math.NaN(), math.NaN()}, false
	}
	return apply(o, args...), true
}

// Dual evaluates f on dual numbers, in one forward pass: with the slopes of x
// as a direction, it returns the value and the derivative along that.
func (f *Function) Dual(x []Dual) Dual {
	mustFit("x", x, f.Dim())
	return compiled.Evaluate(f.compiled, duals{}, x)
}

// duals is the arithmetic of dual numbers.
type duals struct{}

func (duals) Exact(x float64) Dual               { return Dual{Value: x} }
func (duals) Datum(x float64) Dual               { return Dual{Value: x} }
func (duals) Constant(n *graph.Node) Dual        { return Dual{Value: n.Value()} }
func (duals) Apply(o *op.Op, x, y Dual) Dual     { return apply(o, []Dual{x, y}[:o.Arity()]...) }
func (duals) Branches(truth Dual) (yes, no bool) { return truth.Value > 0, truth.Value == 0 }

func (duals) Select(truth, yes, no Dual) Dual {
	return Dual{lanes.SelectOf(truth.Value, yes.Value, no.Value), lanes.SelectOf(truth.Value, yes.Slope, no.Slope)}
}

func apply(o *op.Op, args ...Dual) Dual {
	x, y := args[0].Value, args[len(args)-1].Value
	result := Dual{Value: o.Value(x, y)}
	for k, arg := range args {
		if arg.Slope != 0 {
			result.Slope += lanes.ChainOf(graph.Slope(floats{}, o, k, x, y, result.Value), arg.Slope)
		}
	}
	return result
}

// floats is the algebra on which slopes are plain numbers.
type floats struct{}

func (floats) Number(x float64) float64 { return x }
func (floats) Pi() float64              { return math.Pi }

func (floats) Apply(o *op.Op, args ...float64) float64 { return o.Value(args[0], args[len(args)-1]) }
