package fit

import (
	"runtime"
	"slices"
	"sync"

	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/parallel"
	"github.com/nadir/nadir/internal/qr"
	"github.com/nadir/nadir/internal/tape"
)

// A regression is a model as package descent takes it.
type regression struct {
	*compiled.Function
	compiled.Handle
	*guesser
	loss        Loss
	start       []float64 // the user's, or nil
	linear      []int
	all, partly *factoring
}

// A factoring is a tape whose outputs are the columns of [J r], and then the loss.
type factoring struct {
	rows *rowGraph
	tape *tape.Tape
	size int // of the factor

	last struct { // a pass over many rows is worth remembering
		sync.Mutex
		x, factor []float64
		value     float64
	}
}

// regression compiles the model's Jacobian. Near a solution, projecting out the linear parameters only costs time.
func (m *Model) regression(project bool) *regression {
	g := m.rows
	root := func(k int) *graph.Node { return g.Rows[k].Node }
	r, jacobian := &regression{Function: compiled.Of(m), Handle: compiled.Of(m).Handle(), loss: m.problem.Loss}, g.jacobian(root(modelRoot))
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
		r.linear = g.linear(jacobian)
	}
	for _, i := range r.linear {
		basis = append(basis, jacobian[i])
	}
	r.all = factoring(jacobian, root(weightRoot), root(residualRoot), root(lossRoot))
	r.partly = factoring(basis, root(plainWeightRoot), root(plainResidualRoot), root(plainResidualRoot))
	r.guesser = &guesser{rowGraph: g, observed: m.Observed}
	return r
}

// linear returns a set of parameters, each of whose slopes depends on none of them.
func (g *rowGraph) linear(jacobian []*graph.Node) (set []int) {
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
			set = append(set, i)
		}
	}
	return set
}

// Range says, without a pass over the rows, that no loss is negative.
func (r *regression) Range(_, _ []float64) (least, most float64) { return 0, inf }

func (r *regression) Linear() ([]int, bool) { return r.linear, r.loss == Squares }
func (r *regression) Smooth() bool          { return r.loss != Absolute }

func (r *regression) Factors() func(factor, x []float64) float64       { return r.all.evaluator() }
func (r *regression) LinearFactors() func(factor, x []float64) float64 { return r.partly.evaluator() }

// chunk is the number of rows that a thread factors by itself. It is fixed, so that the result does not depend on the threads.
const chunk = 1 << 15

func (f *factoring) evaluator() func(factor, x []float64) float64 {
	area, chunks := f.size*f.size, (f.rows.count+chunk-1)/chunk
	passes := make([]*pass, min(runtime.GOMAXPROCS(0), chunks))
	part := func(thread, k int, factor, x []float64) (value float64) {
		if passes[thread] == nil {
			passes[thread] = f.rows.newPass(f.tape, f.size+1)
		}
		clear(factor[:area])
		passes[thread].run(x, k*chunk, min((k+1)*chunk, f.rows.count), func(_ int, outputs [][]float64) {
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
