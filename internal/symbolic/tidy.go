package symbolic

import "slices"

// The normal form never multiplies out or factors. This file tries both, and keeps what is clearly shorter.

// trialLimit is the largest sum, in terms, on which either is tried.
const trialLimit = 24

// expand multiplies out the sums in e, as far as the result stays small.
func (a *algebra) expand(e *expr) *expr {
	if e.size > 20*trialLimit {
		return e
	}
	var all []*expr
	for _, term := range e.terms() {
		parts := []*expr{a.number(term.coefficient())}
		for _, factor := range term.factors() {
			inner := []*expr{factor}
			if factor.kind == sum {
				inner = a.expand(factor).terms()
			}
			if len(parts)*len(inner) > trialLimit {
				inner = []*expr{factor}
			}
			var next []*expr
			for _, part := range parts {
				for _, other := range inner {
					next = append(next, a.mul(part, other))
				}
			}
			parts = next
		}
		all = append(all, parts...)
	}
	return a.add(all...)
}

// factor takes out of a sum the powers that all its terms share, and brings them over one denominator.
func (a *algebra) factor(e *expr) *expr {
	exponentIn := func(term, base *expr) *expr {
		for _, f := range term.factors() {
			if b, exponent := a.baseAndExponent(f); b == base {
				return exponent
			}
		}
		return a.zero
	}
	isBelow := func(exponent *expr) bool { return exponent.kind == number && exponent.value.Sign() < 0 }
	var bases, common []*expr
	for _, term := range e.args {
		for _, f := range term.factors() {
			base, least := a.baseAndExponent(f)
			if slices.Contains(bases, base) {
				continue
			}
			bases = append(bases, base)
			for _, other := range e.args {
				if gap := a.sub(exponentIn(other, base), least); !gap.isInteger() && !(isBelow(least) && exponentIn(other, base) == a.zero) {
					least = a.zero
					break
				} else if gap.value.Sign() < 0 {
					least = exponentIn(other, base)
				}
			}
			common = append(common, a.pow(base, least))
		}
	}
	shared := a.mul(common...)
	if shared == a.one {
		return e
	}
	shared = a.mul(shared, a.content(e))
	rest := a.rebuild(e, func(term *expr) *expr { return a.mul(term, a.pow(shared, a.minusOne)) })
	return a.mul(shared, shortest(rest, a.expand(rest), a.expand(a.expandPowers(rest))))
}

// content returns the size that the coefficients of a sum all have, or else 1.
func (a *algebra) content(e *expr) *expr {
	c := e.args[0].coefficient()
	if slices.ContainsFunc(e.args, func(t *expr) bool { return !t.coefficient().times(c.inverse()).isUnit() }) {
		return a.one
	}
	return a.number(c.times(whole(int64(c.Sign()))))
}

// within applies a change to the parts of e that are joined by arithmetic, from the inside out.
func (a *algebra) within(e *expr, change func(*expr) *expr) *expr {
	if e.kind == sum || e.kind == product || e.kind == power && e.args[1].isInteger() {
		e = a.rebuild(e, func(part *expr) *expr { return a.within(part, change) })
	}
	return change(e)
}

// expandPowers multiplies out the squares and cubes of short sums.
func (a *algebra) expandPowers(e *expr) *expr {
	return a.within(e, func(e *expr) *expr {
		base, exponent := a.baseAndExponent(e)
		if base.kind != sum || len(base.args) > 3 || !exponent.isInteger() || !exponent.value.is(2) && !exponent.value.is(3) {
			return e
		}
		var terms []*expr
		for _, term := range a.expandPowers(a.pow(base, a.sub(exponent, a.one))).terms() {
			for _, other := range base.args {
				terms = append(terms, a.mul(term, other))
			}
		}
		return a.add(terms...)
	})
}

// together brings e over one denominator, and so cancels what fractions inside fractions hide.
func (a *algebra) together(e *expr) *expr {
	return a.within(e, func(e *expr) *expr {
		if e.kind != sum || len(e.args) > trialLimit {
			return e
		}
		return a.factor(e)
	})
}

// byIdentities writes sigmoid(-u), cos(u)^2 and cosh(u)^2 in terms of sigmoid(u), sin(u) and sinh(u), with which they may cancel.
func (a *algebra) byIdentities(e *expr) *expr {
	return a.within(e, func(e *expr) *expr {
		switch base, exponent := a.baseAndExponent(e); {
		case e.isCall("sigmoid"):
			if u, flipped := a.oriented(a.add(e.args[0])); flipped {
				return a.sub(a.one, a.call("sigmoid", u))
			}
		case !exponent.isInteger() || !exponent.value.is(2):
		case base.isCall("cos"):
			return a.sub(a.one, a.pow(a.call("sin", base.args[0]), exponent))
		case base.isCall("cosh"):
			return a.add(a.one, a.pow(a.call("sinh", base.args[0]), exponent))
		}
		return e
	})
}

// withSigmoids writes exp(u)/(1 + exp(u)), which overflows, as sigmoid(u).
func (a *algebra) withSigmoids(e *expr) *expr {
	return a.within(e, func(e *expr) *expr {
		for _, above := range e.factors() {
			if e.kind == product && above.isCall("exp") {
				if below := a.add(a.one, above); slices.Contains(e.args, a.pow(below, a.minusOne)) {
					return a.mul(e, below, a.pow(above, a.minusOne), a.call("sigmoid", above.args[0]))
				}
			}
		}
		return e
	})
}

// polish tidies e and, if it is small, tries what a textbook would as well.
func (g *Gradient) polish(e *expr) *expr {
	const small = 120 // parts; a longer derivative is not one that anybody simplifies by hand
	tidied := g.tidy(e, g.tidied)
	if tidied.size > small || tidied.kind != sum && tidied.kind != product || tidied.fragile {
		return tidied
	}
	var forms []*expr
	for _, form := range slices.Compact([]*expr{tidied, g.byIdentities(tidied)}) {
		forms = append(forms, g.tidy(g.together(form), g.tidied), g.tidy(g.together(g.expand(g.expandPowers(form))), g.tidied))
	}
	return shortest(g.withSigmoids(tidied), forms...)
}

// clearFractions moves the coefficient of a product into one of its sums, if that leaves whole numbers alone.
func (a *algebra) clearFractions(e *expr) *expr {
	isFraction := func(e *expr) bool { return !e.coefficient().IsInt() }
	for k, factor := range e.factors() {
		if factor.kind == sum && (isFraction(e) || slices.ContainsFunc(factor.args, isFraction)) {
			inner := a.rebuild(factor, func(term *expr) *expr { return a.mul(term, a.number(e.coefficient())) })
			if !slices.ContainsFunc(inner.terms(), isFraction) {
				return a.mul(slices.Replace(slices.Clone(e.factors()), k, k+1, inner)...)
			}
		}
	}
	return e
}

// shortest keeps the first form unless another is clearly shorter.
func shortest(first *expr, others ...*expr) *expr {
	best := first
	for _, other := range others {
		if 9*other.size < 8*first.size && other.size < best.size {
			best = other
		}
	}
	return best
}

// tidy shortens the outer layers of e, which differentiation made, and leaves the arguments of functions as they were typed.
func (a *algebra) tidy(e *expr, done map[*expr]*expr) *expr {
	if done[e] != nil {
		return done[e]
	}
	result := e
	if e.kind == sum || e.kind == product || e.kind == branch || e.kind == fold {
		result = a.add(a.rebuild(e, func(part *expr) *expr { return a.tidy(part, done) }))
	}
	if result.kind == sum && len(result.args) <= trialLimit && result.size < 20*trialLimit {
		result = a.clearFractions(shortest(result, a.expand(result), a.factor(result)))
	} else if result.kind == product && len(result.args) <= trialLimit {
		result = a.clearFractions(shortest(result, a.expand(result)))
	}
	done[e] = result
	return result
}
