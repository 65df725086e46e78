package regress

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/parallel"
	"github.com/nadir/nadir/internal/qr"
	"github.com/nadir/nadir/internal/tape"
)

// A Regression is a model as package descent takes it.
type Regression struct {
	*compiled.Function
	compiled.Handle
	*guesser
	Model       fmt.Stringer // as it was read
	Start       []float64    // the user's, or nil
	shape       Shape
	linear      []int
	terms       [][]int // the other parameters that each of those multiplies, if any
	all, partly *factoring
}

// A factoring is a tape whose outputs are the columns of [J r], and then the loss.
type factoring struct {
	rows *Graph
	tape *tape.Tape
	size int // of the factor

	last struct { // a pass over many rows is worth remembering
		sync.Mutex
		x, factor []float64
		value     float64
	}
}

// A Shape says how near a loss is to a sum of squares.
type Shape int

const (
	Squares Shape = iota
	Smooth
	Kinked
)

// New compiles the Jacobian of a model whose whole loss is f. Near a solution, projecting out the linear parameters only costs time.
func New(f *compiled.Function, shape Shape, g *Graph, observed []float64, project bool) *Regression {
	r, jacobian := &Regression{Function: f, Handle: f.Handle(), shape: shape}, g.Jacobian(g.Root(ModelRoot))
	factoring := func(columns []*graph.Node, weight, residual, loss *graph.Node) *factoring {
		var outputs []*graph.Node
		for _, column := range columns {
			if !weight.Is(1) {
				column = g.Apply(op.Chain, weight, column)
			}
			outputs = append(outputs, column)
		}
		return &factoring{rows: g, tape: tape.Compile(append(outputs, residual, loss), isInput), size: len(columns) + 1}
	}
	var basis []*graph.Node
	if project {
		r.linear, r.terms = g.linear(jacobian)
	}
	for _, i := range r.linear {
		basis = append(basis, jacobian[i])
	}
	r.all = factoring(jacobian, g.Root(WeightRoot), g.Root(ResidualRoot), g.Root(LossRoot))
	r.partly = factoring(basis, g.Root(PlainWeightRoot), g.Root(PlainResidualRoot), g.Root(PlainResidualRoot))
	r.guesser = &guesser{Graph: g, observed: observed}
	return r
}

// linear returns a set of parameters, each of whose slopes depends on none of them, and what those slopes do depend on.
func (g *Graph) linear(jacobian []*graph.Node) (set []int, terms [][]int) {
	reads := make([][]int, len(jacobian))
	for i, column := range jacobian {
		for _, n := range graph.Reachable([]*graph.Node{column}, func(n *graph.Node) bool { return !n.Active }) {
			if slot, fixed := g.slots[n]; n.Kind == graph.Load && n.Active && fixed {
				reads[i] = append(reads[i], slot)
			} else if n.Kind == graph.Load && n.Active {
				for slot := range n.Array.Len {
					reads[i] = append(reads[i], n.Array.Base+slot)
				}
			}
		}
	}
	for i, column := range jacobian {
		if !column.Is(0) && !slices.ContainsFunc(append(set, i), func(k int) bool { return slices.Contains(reads[i], k) || slices.Contains(reads[k], i) }) {
			if set = append(set, i); reads[i] != nil {
				terms = append(terms, reads[i])
			}
		}
	}
	return set, terms
}

// Range says, without a pass over the rows, that no loss is negative.
func (r *Regression) Range(_, _ []float64) (least, most float64) { return 0, math.Inf(1) }

func (r *Regression) Linear() ([]int, bool) { return r.linear, r.shape == Squares }
func (r *Regression) Smooth() bool          { return r.shape != Kinked }

func (r *Regression) Factors() func(factor, x []float64) float64       { return r.all.evaluator() }
func (r *Regression) LinearFactors() func(factor, x []float64) float64 { return r.partly.evaluator() }

// Factor returns that of [J r] at x, or at the last point evaluated if that is as good for estimating errors.
func (r *Regression) Factor(x []float64) []float64 {
	const nearEnough = 1e-6 // a relative move that leaves the errors their four digits
	if last := r.all.last.x; floats.EqualFunc(last, x, func(a, b float64) bool { return math.Abs(a-b) <= nearEnough*math.Abs(b) }) {
		x = last
	}
	factor := make([]float64, r.all.size*r.all.size)
	r.Factors()(factor, x)
	return factor
}

func (r *Regression) String() string { return r.Model.String() }

// IsLinear reports whether every parameter is.
func (r *Regression) IsLinear() bool { return len(r.linear) == r.Dim() }

// Hops changes, half the time, a few of the parameters that are not linear. Otherwise it moves a whole term, such as a
// peak, to a row that the fit misses by much: one step of matching pursuit.
func (r *Regression) Hops() func(from []float64, uniform func() float64) (open []int, row int) {
	pass, others := r.Pass(r.Root(ResidualRoot)), []int{}
	for i := range r.Dim() {
		if !slices.Contains(r.linear, i) {
			others = append(others, i)
		}
	}
	return func(from []float64, uniform func() float64) (open []int, row int) {
		below := func(n int) int { return int(uniform() * float64(n)) }
		if r.terms == nil || uniform() < 0.5 {
			for count := 1 + below(2)*below(3); len(open) < min(count, len(others)); {
				if i := others[below(len(others))]; !slices.Contains(open, i) {
					open = append(open, i)
				}
			}
			return open, problem.AnyRow
		}
		worst := 0.0
		pass.Run(from, 0, r.count, func(first int, outputs [][]float64) {
			for l, residual := range outputs[0] {
				if size := residual * residual * uniform(); size > worst { // so that an outlier does not always win
					worst, row = size, first+l
				}
			}
		})
		return r.terms[below(len(r.terms))], row
	}
}

// chunk is the number of rows that a thread factors by itself. It is fixed, so that the result does not depend on the threads.
const chunk = 1 << 15

func (f *factoring) evaluator() func(factor, x []float64) float64 {
	area, chunks := f.size*f.size, (f.rows.count+chunk-1)/chunk
	passes := make([]*Pass, min(runtime.GOMAXPROCS(0), chunks))
	part := func(thread, k int, factor, x []float64) (value float64) {
		if passes[thread] == nil {
			passes[thread] = f.rows.newPass(f.tape, f.size+1)
		}
		clear(factor[:area])
		passes[thread].Run(x, k*chunk, min((k+1)*chunk, f.rows.count), func(_ int, outputs [][]float64) {
			value += lanes.Sum(outputs[f.size])
			qr.Absorb(factor, outputs[:f.size])
		})
		return value
	}
	if chunks == 1 {
		return func(factor, x []float64) float64 { return part(0, 0, factor, x) }
	}
	factors, values, scratch := make([]float64, chunks*area), make([]float64, chunks), qr.Columns(f.size, f.size)
	return func(factor, x []float64) float64 {
		last := &f.last
		last.Lock()
		defer last.Unlock()
		if !slices.Equal(last.x, x) {
			parallel.For(len(passes), chunks, func(thread, k int) { values[k] = part(thread, k, factors[k*area:], x) })
			for k := 1; k < chunks; k++ {
				qr.Merge(factors, factors[k*area:], scratch)
			}
			last.x, last.factor, last.value = append(last.x[:0], x...), append(last.factor[:0], factors[:area]...), lanes.Sum(values)
		}
		copy(factor, last.factor)
		return last.value
	}
}

// Limits are the bounds on the parameters. The zero value has none.
type Limits struct{ Lower, Upper []float64 }

// Clamp returns the nearest value of parameter i that they allow.
func (l Limits) Clamp(i int, x float64) float64 {
	return min(max(x, problem.EntryOr(l.Lower, i, math.Inf(-1))), problem.EntryOr(l.Upper, i, math.Inf(1)))
}

func (l Limits) allows(i int, x float64) bool { return l.Clamp(i, x) == x }

// Hold reports whether a point is within them.
func (l Limits) Hold(x []float64) bool {
	for i := range x {
		if !l.allows(i, x[i]) {
			return false
		}
	}
	return true
}
