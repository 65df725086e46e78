package algebra

import (
	"math/big"
	"slices"
)

// basis returns a Gröbner basis, by Buchberger's algorithm with the criteria of Gebauer and Möller (1988).
func (r *ring) basis(generators []polynomial) (basis []polynomial) {
	type pair struct {
		a, b polynomial // a generator has no b
		lcm  monomial
	}
	var pairs []pair
	for _, p := range generators {
		if len(p) > 0 {
			pairs = append(pairs, pair{p, nil, p[0].monomial})
		}
	}
	for len(pairs) > 0 {
		slices.SortStableFunc(pairs, func(a, b pair) int { return a.lcm.compare(b.lcm) })
		r.spend(4 * len(pairs))
		p := pairs[0].a
		if next := pairs[0]; next.b != nil {
			p = r.cancel(r.combine(one, nil, one, next.lcm.over(p[0].monomial), p), 0, next.b)
		}
		if pairs, p = pairs[1:], r.remainder(p, basis); len(p) == 0 {
			continue
		}
		lead := p[0].monomial
		pairs = slices.DeleteFunc(pairs, func(old pair) bool {
			return old.b != nil && lead.divides(old.lcm) && lead.lcm(old.a[0].monomial) != old.lcm && lead.lcm(old.b[0].monomial) != old.lcm
		})
		var fresh []pair
		isCoprime := func(n pair) bool { return n.lcm == lead.times(n.b[0].monomial) }
		for k, q := range basis {
			n := pair{p, q, lead.lcm(q[0].monomial)}
			isCovered := slices.ContainsFunc(fresh, func(other pair) bool { return other.lcm.divides(n.lcm) }) ||
				slices.ContainsFunc(basis[k+1:], func(other polynomial) bool { return other[0].divides(n.lcm) })
			if isCoprime(n) || !isCovered {
				fresh = append(fresh, n)
			}
		}
		pairs = append(pairs, slices.DeleteFunc(fresh, isCoprime)...)
		basis = append(slices.DeleteFunc(basis, func(q polynomial) bool { return lead.divides(q[0].monomial) }), p)
		// Reducing the others at once keeps their coefficients short.
		for k, q := range basis[:len(basis)-1] {
			if slices.ContainsFunc(q, func(t term) bool { return lead.divides(t.monomial) }) {
				basis[k] = r.remainder(q, slices.Concat(basis[:k], basis[k+1:]))
			}
		}
	}
	return basis
}

// eliminant returns the polynomial of least degree in variable i alone that a basis generates, or nil if it has none.
//
// It reduces the powers of the variable until they depend on each other. Each carries the polynomial that it
// came from as further terms, whose degrees are so low that they come last and nothing divides them.
func (r *ring) eliminant(basis []polynomial, i int) polynomial {
	if !slices.ContainsFunc(basis, func(p polynomial) bool { return int(p[0].powers[i]) == int(p[0].degree) }) {
		return nil
	}
	tag := monomial{degree: -2 * highestDegree}
	independent, p := map[monomial]polynomial{}, polynomial{{monomial{}, one}, {tag, one}}
	for range highestDegree {
		p = r.remainder(p, basis)
		for k := 0; k < len(p); {
			if earlier := independent[p[k].monomial]; earlier != nil {
				p = r.cancel(p, k, earlier)
			} else {
				k++
			}
		}
		if p = r.primitive(p); p[0].degree < 0 {
			for k := range p {
				p[k].monomial = p[k].over(tag)
			}
			return p
		}
		independent[p[0].monomial] = p
		p = r.combine(one, nil, one, variable(i), p)
	}
	return nil
}

// derivative returns that of a polynomial in variable i alone.
func derivative(p polynomial, i int) (slope polynomial) {
	for _, t := range p {
		if t.degree > 0 {
			slope = append(slope, term{t.over(variable(i)), new(big.Int).Mul(t.coefficient, big.NewInt(int64(t.degree)))})
		}
	}
	return slope
}
