package regress

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/op"
)

// A guesser proposes parameters by dimensional analysis, carried out on the numbers.
//
// It walks down the formula with an aim for the size of each part. The whole
// should be of the response's size; a function's argument should change by
// about 1 over the data; a factor takes what the other factor leaves; and a term
// either matches the other term in size, or cancels it in some row, which is how
// a peak or a step finds the data. No model is known by name.
type guesser struct {
	*Graph
	observed []float64
	Limits
	waves []wave
	walks sync.Pool
}

// A probe is a node's values in a few rows.
type probe [5]float64

// A walk is one proposal.
type walk struct {
	*guesser
	x       []float64
	uniform func() float64
	rows    [len(probe{})]int
	values  []probe
	known   []bool
}

func (g *guesser) newWalk(x []float64, uniform func() float64) *walk {
	w, _ := g.walks.Get().(*walk)
	if size := g.Root(ModelRoot).ID + 1; w == nil {
		w = &walk{guesser: g, values: make([]probe, size), known: make([]bool, size)}
	}
	w.x, w.uniform = x, uniform
	clear(w.known)
	return w
}

func (g *guesser) Guess(x []float64, row int, uniform func() float64) {
	const mostRivals = 100 // half the time, the first row is the most unusual of up to so many: a peak should be put there
	var open []bool
	for i := 0; i < len(x) && g.waves != nil; i++ {
		open = append(open, math.IsNaN(x[i]))
	}
	w := g.newWalk(x, uniform)
	var response probe
	for k := range w.rows {
		w.rows[k] = int(uniform() * float64(g.count))
		response[k] = g.observed[w.rows[k]]
	}
	if row != problem.AnyRow {
		w.rows[0], response[0] = row, g.observed[row]
	}
	for rivals := int(math.Pow(mostRivals, 2*uniform()-1)); rivals > 0 && row == problem.AnyRow; rivals-- {
		if row := int(uniform() * float64(g.count)); math.Abs(g.observed[row]-response[1]) > math.Abs(response[0]-response[1]) {
			w.rows[0], response[0] = row, g.observed[row]
		}
	}
	w.aim(g.Root(ModelRoot), response[0]+response.spread()*(uniform()-0.5))
	for i := range x {
		if math.IsNaN(x[i]) { // it is in a branch that no row takes
			x[i] = w.about(1, 1)
		}
	}
	g.walks.Put(w)
	if g.waves != nil {
		g.propose(x, open, uniform)
	}
}

// Guesses returns a source of whole proposals for a model.
func (g *Graph) Guesses(observed []float64, random *rand.Rand) func() []float64 {
	guesser := &guesser{Graph: g, observed: observed}
	return func() []float64 { return guesser.guessed(random) }
}

func (g *guesser) guessed(random *rand.Rand) []float64 {
	x := slices.Repeat([]float64{math.NaN()}, g.Variables.Len())
	g.Guess(x, problem.AnyRow, random.Float64)
	return x
}

// probe returns the values of a part of the model in some rows.
func (g *guesser) probe(n *graph.Node, x []float64, rows ...int) probe {
	w := g.newWalk(x, func() float64 { return 0.5 }) // nothing is left to choose
	defer g.walks.Put(w)
	copy(w.rows[:], rows)
	return *w.aim(n, 1)
}

func (p probe) size() float64   { return max(slices.Max(p[:]), -slices.Min(p[:])) }
func (p probe) spread() float64 { return slices.Max(p[:]) - slices.Min(p[:]) }

// about returns x times a factor within that many powers of ten. One time in four it changes the sign.
func (w *walk) about(x, decades float64) float64 {
	x *= math.Exp(math.Ln10 * decades * (w.uniform() + w.uniform() - 1))
	if w.uniform() < 0.25 {
		return -x
	}
	return x
}

// open reports whether n has a parameter that is still to be chosen.
func (w *walk) open(n *graph.Node) bool {
	switch {
	case !n.Active || w.known[n.ID]:
		return false
	case n.Kind == graph.Load:
		return n.Loop != nil || math.IsNaN(w.x[w.slots[n]])
	}
	if slices.ContainsFunc(n.Operands(), w.open) {
		return true
	}
	w.aim(n, 1)
	return false
}

// aim chooses the open parameters in n so that it is about the target: in
// value if it is the same in every row, and otherwise in how much it varies. It returns n's values.
func (w *walk) aim(n *graph.Node, target float64) *probe {
	values := &w.values[n.ID]
	if w.known[n.ID] {
		return values
	}
	if target == 0 || !lanes.Finite(target) {
		target = w.about(1, 2)
	}
	args := n.Operands()
	switch n.Kind {
	case graph.Apply:
		if len(args) == 2 {
			w.aimPair(n, target)
		} else if n.Active {
			w.aim(args[0], w.argument(n, target))
		}
		a, b := w.aim(args[0], 1), w.aim(args[len(args)-1], 1)
		for k := range values {
			values[k] = n.Op.Value(a[k], b[k])
		}
	case graph.Select:
		truth, yes, no := w.aim(args[0], 1), w.aim(args[1], target), w.aim(args[2], target)
		for k := range values {
			values[k] = lanes.SelectOf(truth[k], yes[k], no[k])
		}
	default:
		for k, row := range w.rows {
			values[k] = w.leaf(n, row, target)
		}
	}
	w.known[n.ID] = true
	return values
}

func (w *walk) leaf(n *graph.Node, row int, target float64) float64 {
	slot := row
	switch {
	case n.Kind == graph.Const:
		return n.Value()
	case n.Kind == graph.Index:
		return float64(row + 1)
	case n.Loop == nil:
		slot = w.slots[n]
	case !w.ReadsColumn(n):
		slot = int(w.gathers[n][row])
	}
	if !n.Active {
		return n.Array.Values[slot]
	}
	if math.IsNaN(w.x[slot]) {
		w.x[slot] = target
	}
	return w.x[slot]
}

// argument returns the aim for the argument of a function, whose own aim is the target.
func (w *walk) argument(n *graph.Node, target float64) float64 {
	switch {
	case n.Op == op.Neg:
		return -target
	case n.Op == op.Abs:
		return target
	case n.Op == op.Sqrt:
		return target * target
	case n.Loop == nil && n.Op == op.Exp && w.uniform() < 0.7:
		return math.Log(math.Abs(target))
	case n.Loop != nil && (n.Op == op.Sin || n.Op == op.Cos):
		// From part of a turn to the most that so many rows can show: by turns, and by ratios.
		if most := 2 * float64(min(w.count, 1000)); w.uniform() < 0.3 {
			return most * w.uniform()
		} else {
			return math.Pow(2*most, w.uniform())
		}
	case n.Loop != nil && w.uniform() < 0.3:
		return w.about(100, 3) // a feature much narrower than the data
	}
	return w.about(3, 1.5)
}

// aimPair chooses the open parameters of an operation on two arguments. The one that is settled, or has the data, goes first.
func (w *walk) aimPair(n *graph.Node, target float64) {
	first, openA, openB := 0, w.open(n.Args[0]), w.open(n.Args[1])
	switch {
	case !openA && !openB:
		return
	case !openB || openA && n.Args[1].Loop != nil && (n.Args[0].Loop == nil || n.Op == op.Div):
		first = 1
	}
	lead, other := n.Args[first], n.Args[1-first]
	switch n.Op {
	case op.Mul, op.Chain, op.Div:
		values := w.aim(lead, w.about(1, 1))
		size := values.size()
		if lead.Loop == nil {
			size = values[0]
		} else if n.Op == op.Div && first == 1 {
			size = math.Abs(values[0])
		} else if spread := values.spread(); spread > 0 && w.uniform() < 0.8 {
			size = spread
		}
		switch {
		case n.Op != op.Div:
			w.aim(other, target/size)
		case first == 0:
			w.aim(other, size/target)
		default:
			w.aim(other, target*size)
		}
	case op.Pow:
		if first == 1 && lead.Loop == nil {
			w.aim(other, math.Pow(math.Abs(target), 1/w.aim(lead, w.about(1, 1))[0]))
		} else if first == 1 { // as for exp
			w.aim(other, math.Exp(w.about(3, 1.5)/w.aim(lead, 1).size()))
		} else {
			w.aim(lead, w.about(1, 1))
			w.aim(other, w.about(1, 1))
		}
	case op.FaddeevaReal: // a peak in its first argument, with a width for its second
		w.aim(n.Args[0], w.about(10, 1))
		w.aim(n.Args[1], math.Abs(w.about(1, 1)))
	default: // a sum, a comparison, or the like
		values, sign := w.aim(lead, target), 1.0
		if n.Op == op.Add {
			sign = -1
		}
		switch u := w.uniform(); {
		case !lead.Active && values.size() < 1e-12*math.Abs(target): // only a guard against dividing by zero
			w.aim(other, target)
		case lead.Loop != nil && other.Loop == nil && u < 0.6:
			w.aim(other, sign*(values[0]+values.spread()*0.2*(w.uniform()-0.5)))
		case lead.Loop != nil && other.Loop == nil && u < 0.8: // just outside the data
			w.aim(other, sign*(slices.Min(values[:])-w.about(values.spread(), 1)))
		case other.Loop != nil && lead.Active && u < 0.7:
			w.aim(other, w.about(target, 0.5))
		default:
			w.aim(other, w.about(values.size(), 1.5))
		}
	}
}
