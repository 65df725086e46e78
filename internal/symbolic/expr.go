// Package symbolic writes derivatives as a person would. It has no rules of
// differentiation: it takes the graph that the dual numbers made, brings it to
// a normal form of sums of products of powers, and prints that as a tree.
//
// Simplifying may widen a formula's domain, as from x/x to 1, and never narrows it.
package symbolic

import (
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/op"
)

// Kinds are in the order in which factors are written.
type kind uint8

const (
	number   kind = iota // value
	constant             // pi
	index                // of a loop, or of a family's member
	entry                // a variable, or an entry of array, at the indices args
	sum                  // of args, among which no two are alike
	product              // value times args, of which no two have the same base
	power                // base, exponent
	call                 // the function name of args
	fold                 // name is sum or prod: index, first, last, body
	branch               // condition, then, otherwise
	relation             // name is <, <=, ==, and, or or not
)

// An expr is immutable and unique, so equal expressions are the same pointer.
type expr struct {
	kind  kind
	name  string
	value ratio
	args  []*expr
	array *graph.Array
	span  interval.Interval // of an index

	id, size int
	negative *expr   // of a sum, once it has been wanted
	free     []*expr // the indices it reads
	flat     bool    // may be constant on an open set
	branches bool    // has a branch with an arm of zero
	partial  bool    // may have no value on an open set
	fragile  bool    // may sit on a pole or an edge throughout such a set
}

// A ratio is an exact number. It is written as a decimal if it came from one.
type ratio struct {
	*big.Rat
	decimal bool
}

var unity = big.NewRat(1, 1) // shared, since it is most coefficients

func whole(n int64) ratio {
	if n == 1 {
		return ratio{Rat: unity}
	}
	return ratio{Rat: new(big.Rat).SetInt64(n)}
}

func (a ratio) plus(b ratio) ratio {
	return ratio{new(big.Rat).Add(a.Rat, b.Rat), a.decimal || b.decimal}
}
func (a ratio) times(b ratio) ratio {
	if a.Rat == unity {
		a, b = b, a
	}
	if b.Rat == unity {
		return ratio{a.Rat, a.decimal || b.decimal}
	}
	return ratio{new(big.Rat).Mul(a.Rat, b.Rat), a.decimal || b.decimal}
}
func (a ratio) inverse() ratio  { return ratio{new(big.Rat).Inv(a.Rat), false} }
func (a ratio) is(n int64) bool { return a.IsInt() && a.Num().IsInt64() && a.Num().Int64() == n }
func (a ratio) isUnit() bool    { return a.is(1) || a.is(-1) }

func (a ratio) float() float64 {
	x, _ := a.Float64()
	return x
}

// An algebra makes expressions.
type algebra struct {
	known               map[string]*expr
	count               int
	zero, one, minusOne *expr
}

func newAlgebra() *algebra {
	a := &algebra{known: map[string]*expr{}}
	a.zero, a.one, a.minusOne = a.number(whole(0)), a.number(whole(1)), a.number(whole(-1))
	return a
}

func (a *algebra) intern(e expr) *expr {
	key := append([]byte{byte(e.kind)}, e.name...)
	if e.value.Rat != nil {
		key = e.value.Denom().Append(append(e.value.Num().Append(key, 16), '/'), 16)
	}
	ids := make([]int, len(e.args))
	for k, arg := range e.args {
		ids[k] = arg.id
	}
	if e.kind == sum { // the first order met is kept
		slices.Sort(ids)
	}
	for _, id := range ids {
		key = strconv.AppendInt(append(key, ' '), int64(id), 36)
	}
	if known := a.known[string(key)]; known != nil {
		return known
	}
	a.count++
	e.id, e.size = a.count, 1
	e.measure()
	a.known[string(key)] = &e
	return &e
}

// measure works out what e inherits from its parts.
func (e *expr) measure() {
	varying, kinked := 0, false
	for _, arg := range e.args {
		e.size, e.flat, e.fragile = min(e.size+arg.size, 1<<30), e.flat || arg.flat, e.fragile || arg.fragile
		e.branches, e.partial = e.branches || arg.branches, e.partial || arg.partial
		for _, i := range arg.free {
			if !e.reads(i) && (e.kind != fold || i != e.args[0]) {
				e.free = append(e.free, i)
			}
		}
		if arg.kind != number {
			varying++
			kinked = kinked || slices.ContainsFunc(arg.factors(), func(f *expr) bool { return f.isCall("abs") || f.isCall("mod") })
		}
	}
	switch e.kind {
	case sum:
		e.size, e.flat = e.size+len(e.args)-2, e.flat || kinked && varying > 1
	case product:
		if e.value.isUnit() {
			e.size--
		}
	case power:
		e.size, e.partial = e.size-1, e.partial || !e.args[1].isInteger()
		e.fragile = e.fragile || e.flat && !(e.args[1].kind == number && e.args[1].value.Sign() > 0)
	case call:
		e.fragile = e.fragile || e.name == "log" && e.flat
		if o := op.Named(e.name); o != nil && o.Arity() == 1 {
			e.partial = e.partial || math.IsNaN(o.Value(-2.5, 0))
		}
		e.flat = e.flat || slices.Contains([]string{"sign", "floor", "ceil", "min", "max"}, e.name)
	case branch:
		e.flat = true
		e.branches = e.branches || slices.ContainsFunc(e.args[1:], func(arm *expr) bool { return arm.coefficient().Sign() == 0 })
	}
}

func (e *expr) reads(i *expr) bool       { return slices.Contains(e.free, i) }
func (e *expr) isCall(name string) bool  { return e.kind == call && e.name == name }
func (e *expr) isInteger() bool          { return e.kind == number && e.value.IsInt() }
func (a *algebra) number(r ratio) *expr  { return a.intern(expr{kind: number, value: r}) }
func (a *algebra) integer(n int64) *expr { return a.number(whole(n)) }

// decimal returns the number that x was typed as. Halves, quarters and eighths may have been fractions.
func (a *algebra) decimal(x float64) *expr {
	r, ok := new(big.Rat).SetString(strconv.FormatFloat(x, 'g', -1, 64))
	if !ok {
		return a.pow(a.zero, a.minusOne)
	}
	return a.number(ratio{r, x*8 != math.Trunc(x*8)})
}

// newIndex returns an index unlike any other, which keeps within a span.
func (a *algebra) newIndex(name string, span interval.Interval) *expr {
	a.count++
	i := &expr{kind: index, name: name, span: span, id: a.count, size: 1}
	i.free = []*expr{i}
	return i
}

func (e *expr) terms() []*expr {
	if e.kind == sum {
		return e.args
	}
	return []*expr{e}
}

func (e *expr) factors() []*expr {
	switch e.kind {
	case product:
		return e.args
	case number:
		return nil
	}
	return []*expr{e}
}

func (e *expr) coefficient() ratio {
	if e.value.Rat != nil {
		return e.value
	}
	return whole(1)
}

func (a *algebra) baseAndExponent(e *expr) (base, exponent *expr) {
	if e.kind == power {
		return e.args[0], e.args[1]
	}
	return e, a.one
}

// bounds returns the range of an expression in indices; of any other, every number.
func (e *expr) bounds() interval.Interval {
	switch {
	case e.kind == number:
		return interval.Point(e.value.float())
	case e.kind == index:
		return e.span
	case e.kind == product && len(e.args) == 1 && e.value.IsInt() && e.free != nil:
		b, c := e.args[0].bounds(), e.value.float()
		return interval.Of(min(c*b.Lo, c*b.Hi), max(c*b.Lo, c*b.Hi))
	case e.kind == sum && e.size < 30:
		var total interval.Interval
		for _, term := range e.args {
			b := term.bounds()
			total.Lo, total.Hi = total.Lo+b.Lo, total.Hi+b.Hi
		}
		if !math.IsNaN(total.Width()) {
			return total
		}
	}
	return interval.All
}
