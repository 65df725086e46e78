package local

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/random"
	"github.com/nadir/nadir/internal/lanes"
)

// A Point is a place with its value and gradient.
type Point struct {
	X, Gradient []float64
	Value       float64 // +Inf where there is none
	Noise       float64 // differences in value smaller than this mean nothing
}

// Set copies q.
func (p *Point) Set(q *Point) {
	copy(p.X, q.X)
	copy(p.Gradient, q.Gradient)
	p.Value, p.Noise = q.Value, q.Noise
}

func (p *Point) Clone() *Point {
	return &Point{slices.Clone(p.X), slices.Clone(p.Gradient), p.Value, p.Noise}
}

// Below reports whether p is lower than q by more than rounding can explain.
func (p *Point) Below(q *Point) bool { return p.Value < q.Value-2*(p.Noise+q.Noise) }

// An Evaluator works on one point of a space at a time, on a budget. It is for one goroutine.
type Evaluator struct {
	*problem.Space
	*workspace
}

// A workspace is what the evaluators that come from one another share.
type workspace struct {
	Objective problem.Objective
	Costly    bool // an evaluation takes tens of microseconds or more, so that each is worth saving
	Random    random.Stream

	// Scratch, which any call of a method may overwrite.
	Step, Probe  []float64
	Trial, Spare Point

	ctx            context.Context
	values         func(value, x []float64)
	gradients      func(value, gradient, x []float64)
	products       func(product, x, v []float64)
	valueErrors    func(bound, x []float64)
	gradientErrors func(bounds, x []float64) // made on first use
	out            [1]float64
	spent, left    int // evaluations
}

// costly is the number of operations that take some ten microseconds.
const costly = 1e5

// NewEvaluator returns one for f in a space. It has no budget until [Evaluator.Begin].
func NewEvaluator(ctx context.Context, f problem.Objective, in *problem.Space) Evaluator {
	e := Evaluator{in, &workspace{Objective: f, Costly: f.Cost(1) > costly, Step: lanes.Make(in.N), Probe: lanes.Make(in.N), ctx: ctx,
		values: f.Values(1), gradients: f.Gradients(1), valueErrors: f.ValueErrors(1)}}
	e.Trial, e.Spare = e.NewPoint(), e.NewPoint()
	return e
}

// In returns an evaluator for another space. The two share their budget and their scratch.
func (e Evaluator) In(space *problem.Space) Evaluator { return Evaluator{space, e.workspace} }

func (e Evaluator) NewPoint() Point { return Point{X: lanes.Make(e.N), Gradient: lanes.Make(e.N)} }

// At returns the evaluated point at x.
func (e Evaluator) At(x []float64) *Point {
	p := e.NewPoint()
	copy(p.X, x)
	e.Evaluate(&p)
	return &p
}

// Unlimited is a budget that does not run out.
const Unlimited = math.MaxInt

// Begin allows that many more evaluations, and makes what follows independent of what came before.
func (w *workspace) Begin(budget int) { w.Random, w.left = random.Fixed(), budget }

// Charge counts an evaluation.
func (w *workspace) Charge() {
	w.spent++
	w.left--
}

// Spent returns the evaluations since it was last called.
func (w *workspace) Spent() (evaluations int) {
	evaluations, w.spent = w.spent, 0
	return evaluations
}

func (w *workspace) Cancelled() bool { return w.ctx.Err() != nil }
func (w *workspace) Exhausted() bool { return w.left <= 0 || w.Cancelled() }

// Value returns f(x), or +Inf where there is none. Minus infinity counts as
// none too: it is as often an overflow inside the formula as a true pole.
func (w *workspace) Value(x []float64) float64 {
	w.Charge()
	w.values(w.out[:], x)
	return w.result()
}

func (w *workspace) result() float64 {
	if !lanes.Finite(w.out[0]) {
		return math.Inf(1)
	}
	return w.out[0]
}

// Slope evaluates p, all but its noise.
func (w *workspace) Slope(p *Point) {
	w.Charge()
	w.gradients(w.out[:], p.Gradient, p.X)
	p.Value = w.result()
}

// Product stores the Hessian at x times v.
func (w *workspace) Product(product, x, v []float64) {
	w.Charge()
	if w.products == nil { // a certificate never wants them
		w.products = w.Objective.HessianProducts(1)
	}
	w.products(product, x, v)
}

// MeasureNoise finds the noise at p: the rounding in the formula, and that of the point itself.
func (e Evaluator) MeasureNoise(p *Point) {
	const (
		typical   = 16 * problem.Epsilon // relatively, where the bound fails, as under a root that is exactly zero
		underflow = 0x1p-1070            // a few of the least steps between numbers
	)
	p.Noise = 0
	if !lanes.Finite(p.Value) {
		return
	}
	e.valueErrors(e.out[:], p.X)
	p.Noise = e.out[0]
	if !lanes.Finite(p.Noise) {
		p.Noise = typical * math.Abs(p.Value)
	}
	sum := 0.0
	for i, g := range p.Gradient {
		if change := math.Abs(g * p.X[i]); lanes.Finite(change) && !e.OnBound(i, p.X[i]) {
			sum += problem.Epsilon / 2 * change
		}
	}
	p.Noise += sum + underflow
}

// Evaluate fills in p from its place.
func (e Evaluator) Evaluate(p *Point) {
	e.Slope(p)
	e.MeasureNoise(p)
}

// GradientNoise returns a bound on the rounding error of each partial derivative at x.
func (w *workspace) GradientNoise(x []float64) []float64 {
	if w.gradientErrors == nil {
		w.gradientErrors = w.Objective.GradientErrors()
	}
	bounds := make([]float64, len(x))
	w.gradientErrors(bounds, x)
	return bounds
}

// Held reports whether variable i cannot move downhill from p.
func (e Evaluator) Held(p *Point, i int) bool {
	x, g := p.X[i], p.Gradient[i]
	return x <= e.Lower[i] && (g > 0 || x >= e.Upper[i]) || x >= e.Upper[i] && g < 0
}

// Dot is a dot product in which a zero of a hides whatever b has there.
func Dot(a, b []float64) float64 {
	sum := lanes.Dot(a, b)
	if !lanes.Finite(sum) {
		sum = 0
		for i, x := range a {
			sum += lanes.ChainOf(x, b[i])
		}
	}
	return sum
}

// Armijo is the share of the promised fall that a line search asks for (Nocedal and Wright, 2006).
const Armijo = 1e-4
