package graph

import (
	"math"

	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/op"
)

// An Encloser evaluates a graph, loops and all, on intervals.
type Encloser struct {
	*Walker
	box    []interval.Interval
	values []interval.Interval
	stamps []int
	others map[*Node]*cofactors
}

// cofactors holds an Others node for each iteration of its loop.
type cofactors struct {
	stamp    int // of the loop's parent
	first    float64
	products []interval.Interval
}

// NewEncloser returns an encloser for the nodes that g has now.
func (g *Graph) NewEncloser() *Encloser {
	return &Encloser{Walker: g.NewWalker(), values: make([]interval.Interval, g.Len()), stamps: make([]int, g.Len()), others: map[*Node]*cofactors{}}
}

// Move gives the variables new ranges.
func (e *Encloser) Move(box []interval.Interval) {
	e.box = box
	e.expire(nil)
}

// Enclose returns the range of n in the current iteration of its loop.
func (e *Encloser) Enclose(n *Node) interval.Interval {
	if n.Kind == Const {
		return n.Enclosure()
	}
	stamp := e.state(n.Loop).stamp
	if e.stamps[n.ID] == stamp {
		return e.values[n.ID]
	}
	value := interval.Empty
	switch n.Kind {
	case Index:
		value = interval.Point(e.Value(n))
	case Load:
		if slot := e.Slot(n); slot >= 0 && n.Vector == Point {
			value = e.box[slot]
		} else if slot >= 0 {
			// An entry of a table may have been a decimal, or a short formula.
			x := n.Array.Values[slot]
			if value = interval.Point(x); x != math.Trunc(x) || math.Abs(x) >= 1<<53 {
				value = value.Mul(interval.Of(1-0x1p-49, 1+0x1p-49))
			}
		}
	case Apply:
		args := n.Operands()
		value = n.Op.Enclose(e.Enclose(args[0]), e.Enclose(args[len(args)-1]))
	case Select:
		truth, branches := e.Enclose(n.Args[0]), [2]interval.Interval{}
		if !n.Args[0].Active && !truth.IsEmpty() { // decided as when the formula is run
			truth = interval.Point(e.Value(n.Args[0]))
		}
		for k, taken := range [2]bool{truth.Hi > 0, truth.Lo <= 0} {
			if taken {
				branches[k] = e.Enclose(n.Args[k+1])
			}
		}
		value = interval.Select(truth, branches[0], branches[1])
	case Sum, Product, Largest:
		o := op.Add
		if value = interval.Point(n.Kind.Identity()); n.Kind == Product {
			o = op.Mul
		} else if n.Kind == Largest {
			o = op.Max
		}
		e.sweep(n.Over, func() { value = o.Enclose(value, e.Enclose(n.Args[0])) })
	case Others:
		value = e.cofactor(n)
	}
	e.values[n.ID], e.stamps[n.ID] = value, stamp
	return value
}

func (e *Encloser) cofactor(n *Node) interval.Interval {
	c := e.others[n]
	if stamp := e.state(n.Loop.Parent).stamp; c == nil || c.stamp != stamp {
		c = &cofactors{stamp: stamp, first: math.Round(e.Value(n.Loop.First))}
		var factors []interval.Interval
		before, after := interval.Point(1), interval.Point(1)
		e.sweep(n.Loop, func() {
			factors, c.products = append(factors, e.Enclose(n.Args[0])), append(c.products, before)
			before = before.Mul(factors[len(factors)-1])
		})
		for i := len(factors) - 1; i >= 0; i-- {
			c.products[i], after = c.products[i].Mul(after), after.Mul(factors[i])
		}
		e.others[n] = c
	}
	return c.products[int(e.state(n.Loop).index-c.first)]
}

// Gradient adds up terms into a partial derivative for each variable.
func (e *Encloser) Gradient(partials []interval.Interval, terms []Term) {
	clear(partials)
	for len(terms) > 0 {
		loop, count := terms[0].Variable.Loop, 1
		for count < len(terms) && terms[count].Variable.Loop == loop {
			count++
		}
		e.Each(loop, func() bool {
			for _, term := range terms[:count] {
				if slot := e.Slot(term.Variable); slot >= 0 {
					partials[slot] = partials[slot].Add(e.Enclose(term.Slope))
				}
			}
			return true
		})
		terms = terms[count:]
	}
}
