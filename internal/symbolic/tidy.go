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
	var bases, common []*expr
	for _, term := range e.args {
		for _, f := range term.factors() {
			base, least := a.baseAndExponent(f)
			if slices.Contains(bases, base) {
				continue
			}
			bases = append(bases, base)
			for _, other := range e.args {
				if gap := a.sub(exponentIn(other, base), least); !gap.isInteger() {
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
	if c := e.args[0].coefficient(); !slices.ContainsFunc(e.args, func(t *expr) bool { return !t.coefficient().times(c.inverse()).isUnit() }) {
		shared = a.mul(shared, a.number(c.times(whole(int64(c.Sign())))))
	}
	rest := a.rebuild(e, func(term *expr) *expr { return a.mul(term, a.pow(shared, a.minusOne)) })
	return a.mul(shared, shortest(rest, a.expand(rest)))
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
