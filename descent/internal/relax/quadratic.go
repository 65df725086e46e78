package relax

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/sets"
)

// Product by product, a convex quadratic form has a poor relaxation. As a sum of squares it has one that tangents make exact.

// quadratic returns terms that equal a sum of pairs.
func (b *builder) quadratic(pairs []pair, useful op.Bend) (terms []term) {
	if len(pairs) == 0 {
		return nil
	}
	var columns []int
	for _, p := range pairs {
		columns = append(columns, p.a, p.b)
	}
	slices.Sort(columns)
	columns = slices.Compact(columns)
	place := func(j int) int { k, _ := slices.BinarySearch(columns, j); return k }
	linked := sets.New(len(columns))
	for _, p := range pairs {
		linked.Unite(place(p.a), place(p.b))
	}
	groups := make([][]pair, len(columns))
	for _, p := range pairs {
		k := linked.Find(place(p.a))
		groups[k] = append(groups[k], p)
	}
	for _, group := range groups {
		squares := b.squares(group, useful)
		terms = append(terms, squares...)
		for k := 0; squares == nil && k < len(group); k++ {
			terms = append(terms, term{b.product(group[k].a, group[k].b), group[k].factor})
		}
	}
	return terms
}

// squares returns terms for pairs that are linked, along the eigenvectors of their matrix; or nil unless that is semidefinite, with a bend that is of use.
func (b *builder) squares(pairs []pair, useful op.Bend) (terms []term) {
	const (
		largest = 150   // columns; the eigenvectors are dense
		slight  = 1e-13 // of the greatest eigenvalue, for each column: about their rounding
	)
	var columns []int
	for _, p := range pairs {
		if p.a == p.b {
			columns = append(columns, p.a)
		}
	}
	slices.Sort(columns)
	columns = slices.Compact(columns)
	n := len(columns)
	if n < 2 || n > largest || !slices.ContainsFunc(columns, func(j int) bool { return !b.isBinary(j) }) {
		return nil
	}
	rest, middle := make([]span, n*n), mat.NewSymDense(n, nil)
	for _, p := range pairs {
		i, k := slices.Index(columns, p.a), slices.Index(columns, p.b)
		if i < 0 || k < 0 || !(p.factor.Size() < math.Inf(1)) {
			return nil
		}
		half := p.factor.Mul(interval.Point(0.5))
		rest[i*n+k] = rest[i*n+k].Add(half)
		rest[k*n+i] = rest[k*n+i].Add(half)
		middle.SetSym(i, k, rest[i*n+k].Middle())
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(middle, true) {
		return nil
	}
	values, vectors := eigen.Values(nil), mat.Dense{}
	margin := slight * float64(n) * max(-values[0], values[n-1])
	if (values[0] < -margin || useful&op.Convex == 0) && (values[n-1] > margin || useful&op.Concave == 0) {
		return nil
	}
	eigen.VectorsTo(&vectors)
	for k, value := range values {
		if math.Abs(value) <= 2*margin {
			continue
		}
		// Taking a little less leaves a rest of one sign, which is then bounded on that side however wide the box.
		weight, axis := interval.Point(value-math.Copysign(margin, value)), form{}
		for i, j := range columns {
			entry := interval.Point(vectors.At(i, k))
			axis.terms = append(axis.terms, term{j, entry})
			for l := range n {
				rest[i*n+l] = rest[i*n+l].Sub(weight.Mul(entry).Mul(interval.Point(vectors.At(l, k))))
			}
		}
		terms = append(terms, term{b.curve(square, b.settle(axis)).terms[0].column, weight})
	}
	// Gershgorin's discs bound the rest.
	discs := make([]span, n)
	for i := range n {
		for k, entry := range rest[i*n:][:n] {
			if k != i {
				entry = interval.Of(-entry.Size(), entry.Size())
			}
			discs[i] = discs[i].Add(entry)
		}
	}
	a := atom{kind: opaque, result: b.define(false, "rest", len(b.ranges)).column, inputs: columns, enclose: func(box []span) (sum span) {
		for i, j := range columns {
			sum = sum.Add(discs[i].Mul(box[j].Square()))
		}
		return sum
	}}
	b.atoms, b.definitions = append(b.atoms, a), append(b.definitions, a.enclose)
	return append(terms, term{a.result, one})
}
