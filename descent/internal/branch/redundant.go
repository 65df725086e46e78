package branch

import (
	"maps"
	"math/big"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/op"
)

// No interval shows that 0.1*z <= 0.1 holds at z = 1, or that an equation follows from others. Where those are linear, fractions do.

// An affine form has a fraction for each variable that it depends on, and one for the constant. Nil is any other function.
type affine map[int]*big.Rat

const constantTerm = -1

func (a affine) plus(factor *big.Rat, b affine) affine {
	if a == nil || b == nil {
		return nil
	}
	sum := maps.Clone(a)
	for i, x := range b {
		term := new(big.Rat).Mul(factor, x)
		if sum[i] != nil {
			term.Add(term, sum[i])
		}
		if sum[i] = term; term.Sign() == 0 {
			delete(sum, i)
		}
	}
	return sum
}

// constant returns the fraction that a form is, or nil.
func (a affine) constant() *big.Rat {
	switch {
	case a != nil && len(a) == 0:
		return new(big.Rat)
	case len(a) == 1:
		return a[constantTerm]
	}
	return nil
}

func affineOf(x *big.Rat) affine {
	if x == nil {
		return nil
	}
	return affine{}.plus(x, affine{constantTerm: big.NewRat(1, 1)})
}

// A deducer reduces rows by the linear ones that have been solved in a box, whose other ranges are points.
type deducer struct {
	*part
	box    []interval.Interval
	over   *graph.Encloser
	forms  map[*graph.Node]affine
	solved []affine
	pivots []int
}

func (p *part) newDeducer(box []interval.Interval) *deducer {
	d := &deducer{part: p, box: box, over: p.NewEncloser(), forms: map[*graph.Node]affine{}}
	d.over.Move(box) // a part with rows has all the variables
	return d
}

func (d *deducer) of(n *graph.Node) affine {
	if _, isKnown := d.forms[n]; !isKnown {
		d.forms[n] = d.form(n)
	}
	return d.forms[n]
}

func (d *deducer) form(n *graph.Node) affine {
	x, y := n.Args[0], n.Args[1]
	switch value := d.over.Of(n); {
	case value.Flaws&interval.Gap != 0:
		return nil
	case value.IsPoint():
		return affineOf(new(big.Rat).SetFloat64(value.Lo))
	case n.Kind == graph.Const:
		return affineOf(n.Fraction())
	case n.Kind == graph.Load && n.Active:
		return affine{d.slot(n): big.NewRat(1, 1)}
	case n.Op == op.Add:
		return d.of(x).plus(big.NewRat(1, 1), d.of(y))
	case n.Op == op.Sub:
		return d.of(x).plus(big.NewRat(-1, 1), d.of(y))
	case n.Op == op.Neg:
		return affine{}.plus(big.NewRat(-1, 1), d.of(x))
	case n.Op == op.Mul && d.reduced(x).constant() != nil:
		return affine{}.plus(d.reduced(x).constant(), d.of(y))
	case n.Op == op.Mul && d.reduced(y).constant() != nil:
		return affine{}.plus(d.reduced(y).constant(), d.of(x))
	case n.Op == op.Div && d.of(y).constant() != nil && len(d.of(y)) > 0:
		return affine{}.plus(new(big.Rat).Inv(d.of(y).constant()), d.of(x))
	case n.Op == op.Pow && y.Is(2) && d.of(x).constant() != nil:
		return affine{}.plus(d.of(x).constant(), d.of(x))
	}
	return nil
}

func (d *deducer) reduced(n *graph.Node) affine {
	a := d.of(n)
	for s, pivot := range d.pivots {
		if a[pivot] != nil {
			factor := new(big.Rat).Quo(a[pivot], d.solved[s][pivot])
			a = a.plus(factor.Neg(factor), d.solved[s])
		}
	}
	return a
}

// assume notes that row k is zero.
func (d *deducer) assume(k int) {
	a, pivot := d.reduced(d.rows[k]), constantTerm
	for i := range a {
		pivot = max(pivot, i)
	}
	if pivot != constantTerm {
		d.solved, d.pivots = append(d.solved, a), append(d.pivots, pivot)
	}
}

// shows reports whether row k then holds.
func (d *deducer) shows(k int) bool {
	value := d.reduced(d.rows[k]).constant()
	return value != nil && d.limits[k].Contains(float64(value.Sign())) && !(d.strict[k] && value.Sign() == 0)
}
