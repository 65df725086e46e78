package symbolic

import (
	"cmp"
	"math/big"
	"slices"
)

// The constructors of the normal form.

// spliceLimit is the longest sum that is merged into another, which copies its terms.
const spliceLimit = 64

// scaled returns c times factors that are already in normal form.
func (a *algebra) scaled(c ratio, factors []*expr) *expr {
	switch {
	case c.Sign() == 0 || len(factors) == 0:
		return a.number(c)
	case c.is(1) && len(factors) == 1:
		return factors[0]
	}
	return a.intern(expr{kind: product, value: c, args: factors})
}

func (a *algebra) neg(e *expr) *expr    { return a.scaled(e.coefficient().times(whole(-1)), e.factors()) }
func (a *algebra) sub(x, y *expr) *expr { return a.add(x, a.neg(y)) }

// add collects like terms, and branches on the same condition.
func (a *algebra) add(terms ...*expr) *expr {
	var order []*expr
	weights, arms := map[*expr]ratio{}, map[*expr]*[2][]*expr{}
	var collect func(scale ratio, term *expr)
	collect = func(scale ratio, term *expr) {
		c, like := term.coefficient().times(scale), a.scaled(whole(1), term.factors())
		switch known, seen := weights[like]; {
		case like.kind == sum && c.isUnit() && len(like.args) <= spliceLimit:
			for _, inner := range like.args {
				collect(c, inner)
			}
		case like.kind == branch && like.size < 1000:
			condition := like.args[0]
			if arms[condition] == nil {
				arms[condition], order = new([2][]*expr), append(order, condition)
			}
			for k, arm := range like.args[1:] {
				arms[condition][k] = append(arms[condition][k], a.mul(a.number(c), arm))
			}
		case seen:
			weights[like] = known.plus(c)
		default:
			weights[like], order = c, append(order, like)
		}
	}
	for _, term := range terms {
		collect(whole(1), term)
	}
	var kept []*expr
	for _, like := range order {
		if both := arms[like]; both != nil {
			kept = append(kept, a.branch(like, a.add(both[0]...), a.add(both[1]...)))
		} else if like != a.one {
			kept = append(kept, a.scaled(weights[like], like.factors()))
		}
	}
	if c, ok := weights[a.one]; ok {
		kept = append(kept, a.number(c))
	}
	switch kept = slices.DeleteFunc(kept, func(e *expr) bool { return e == a.zero }); len(kept) {
	case 0:
		return a.zero
	case 1:
		return kept[0]
	}
	return a.intern(expr{kind: sum, args: kept})
}

// oriented returns e or minus e, whichever was met first, so that x - y and y - x are one base.
func (a *algebra) oriented(e *expr) (_ *expr, flipped bool) {
	if e.kind == product && e.value.Sign() < 0 {
		return a.neg(e), true
	}
	if e.kind == sum && len(e.args) <= 8 {
		if e.negative == nil {
			e.negative = a.add(a.neg(e))
		}
		if e.negative.id < e.id && e.negative.kind == sum {
			return e.negative, true
		}
	}
	return e, false
}

// mul collects powers of the same base.
func (a *algebra) mul(factors ...*expr) *expr {
	c, exponents := whole(1), map[*expr]*expr{}
	var bases []*expr
	for _, outer := range factors {
		c = c.times(outer.coefficient())
		for _, factor := range outer.factors() {
			base, exponent := a.baseAndExponent(factor)
			if other, flipped := a.oriented(base); flipped && exponent.isInteger() {
				if base = other; exponent.value.Num().Bit(0) == 1 {
					c = c.times(whole(-1))
				}
			}
			if known := exponents[base]; known != nil {
				exponents[base] = a.add(known, exponent)
			} else {
				exponents[base], bases = exponent, append(bases, base)
			}
		}
	}
	var kept []*expr
	again := false
	for _, base := range bases {
		if merged := a.absorb(base, exponents); merged != nil {
			kept, again = append(kept, merged), true
		}
	}
	for _, base := range bases {
		factor := a.pow(base, exponents[base])
		if now, _ := a.baseAndExponent(factor); factor != a.one {
			kept, again = append(kept, factor), again || now != base || factor.kind == number || factor.kind == product
		}
	}
	if again {
		return a.mul(append(kept, a.number(c))...)
	}
	slices.SortFunc(kept, func(x, y *expr) int {
		x, y = x.leader(), y.leader()
		if x.kind == entry && y.kind == entry && x.name != y.name {
			return cmp.Compare(x.name, y.name)
		}
		return cmp.Or(cmp.Compare(x.kind, y.kind), cmp.Compare(x.id, y.id))
	})
	return a.scaled(c, kept)
}

// leader returns what places a factor in a product: its base, unless the exponent varies.
func (e *expr) leader() *expr {
	if e.kind == power && e.args[1].kind == number {
		return e.args[0]
	}
	return e
}

// absorb takes the slope of a kink into a power of the kink: sign(u)*abs(u) is u,
// and (1 + sign(u))*max(u, 0) is 2*max(u, 0). It returns the factor that this leaves over, or nil.
func (a *algebra) absorb(base *expr, exponents map[*expr]*expr) *expr {
	exponent := exponents[base]
	switch {
	case exponent.kind != number:
	case base.isCall("abs") && exponent.isInteger() && exponent.value.Num().Bit(0) == 1:
		u, _ := a.oriented(base.args[0])
		if sign := a.call("sign", u); exponents[sign] == a.one {
			exponents[sign], exponents[base] = a.zero, a.zero
			return a.pow(u, exponent)
		}
	case base.isCall("max") && exponent.value.Sign() > 0 && slices.Contains(base.args, a.zero):
		step, flipped := a.oriented(a.add(a.one, a.call("sign", a.add(base.args...))))
		if exponents[step] == a.one && !flipped {
			exponents[step] = a.zero
			return a.integer(2)
		}
	}
	return nil
}

// pow takes only whole exponents inside a base, since (x^2)^(1/2) is not x.
func (a *algebra) pow(base, exponent *expr) *expr {
	switch {
	case exponent == a.zero || base == a.one:
		return a.one
	case exponent == a.one:
		return base
	case !exponent.isInteger() || exponent.value.Num().BitLen() > 10:
	case base.kind == number:
		c, n := base.value, new(big.Int).Abs(exponent.value.Num())
		if c.Sign() != 0 && int64(c.Num().BitLen()+c.Denom().BitLen())*n.Int64() < 900 {
			c.Rat = new(big.Rat).SetFrac(new(big.Int).Exp(c.Num(), n, nil), new(big.Int).Exp(c.Denom(), n, nil))
			if exponent.value.Sign() < 0 {
				c = ratio{c.inverse().Rat, c.decimal}
			}
			return a.number(c)
		}
	case base.kind == power:
		return a.pow(base.args[0], a.mul(base.args[1], exponent))
	case base.kind == product:
		powers := []*expr{a.pow(a.number(base.value), exponent)}
		for _, factor := range base.args {
			powers = append(powers, a.pow(factor, exponent))
		}
		return a.mul(powers...)
	case base.isCall("abs") && exponent.value.Num().Bit(0) == 0:
		return a.pow(base.args[0], exponent)
	}
	return a.intern(expr{kind: power, args: []*expr{base, exponent}})
}

func (a *algebra) call(name string, args ...*expr) *expr {
	x, y := args[0], args[len(args)-1]
	switch name {
	case "sqrt":
		return a.pow(x, a.number(whole(2).inverse()))
	case "sign":
		if other, flipped := a.oriented(x); flipped {
			return a.neg(a.call(name, other))
		}
	case "log":
		if x.isCall("exp") {
			return x.args[0]
		}
	case "min", "max":
		if gap := a.sub(x, y).bounds(); gap.Lo >= 0 && name == "max" || gap.Hi <= 0 && name == "min" {
			return x
		} else if gap.Lo >= 0 || gap.Hi <= 0 {
			return y
		}
	case "mod":
		if x.isInteger() && y.isInteger() && y.value.Sign() > 0 {
			return a.number(ratio{Rat: new(big.Rat).SetInt(new(big.Int).Mod(x.value.Num(), y.value.Num()))})
		}
	}
	return a.intern(expr{kind: call, name: name, args: args})
}

// chain multiplies as the chain rule does: where one factor is zero, the other need not have a value.
func (a *algebra) chain(x, y *expr) *expr {
	// The condition met first is the outermost, which guards the others.
	var outer *expr
	for _, factor := range slices.Concat(x.factors(), y.factors()) {
		if factor.kind == branch && slices.Contains(factor.args[1:], a.zero) && factor.size < 1000 && (outer == nil || factor.args[0].id < outer.args[0].id) {
			outer = factor
		}
	}
	if outer != nil {
		if !slices.Contains(x.factors(), outer) {
			x, y = y, x
		}
		arm := func(k int) *expr { return a.chain(a.mul(x, a.pow(outer, a.minusOne), outer.args[k]), y) }
		return a.branch(outer.args[0], arm(1), arm(2))
	}
	result := a.mul(x, y)
	for _, pair := range [][2]*expr{{x, y}, {y, x}} {
		other := pair[1]
		for _, factor := range pair[0].factors() {
			base, exponent := a.baseAndExponent(factor)
			vanishes := base.flat && exponent.coefficient().Sign() > 0 && !(base.isCall("sign") && !base.args[0].flat)
			// The slope of a power by its exponent has the logarithm of a base that may be negative.
			takesLog := slices.ContainsFunc(other.factors(), func(f *expr) bool { return f.isCall("log") }) && other.flat
			if vanishes && (other.fragile && result.fragile || takesLog || base.branches && other.partial) {
				result = a.branch(a.relate("==", base, a.zero), a.zero, result)
			}
		}
	}
	return result
}

// A condition that is settled is the number 1 or 0.
func (a *algebra) branch(condition, yes, no *expr) *expr {
	switch {
	case condition == a.one || yes == no:
		return yes
	case condition == a.zero:
		return no
	}
	return a.intern(expr{kind: branch, args: []*expr{condition, yes, no}})
}

// relate compares two expressions. It settles what the ranges of indices settle, and solves for a lone index.
func (a *algebra) relate(name string, x, y *expr) *expr {
	gap := a.sub(x, y)
	switch b := gap.bounds(); {
	case b.Lo > 0 || b.Lo == 0 && name == "<" || b.Hi < 0 && name == "==":
		return a.zero
	case b.Hi < 0 || b.Hi == 0 && (name == "<=" || b.Lo == 0):
		return a.one
	}
	if len(gap.free) == 1 {
		if c, rest := a.linear(gap, gap.free[0]); c.Rat != nil && rest.kind == number {
			if x, y = gap.free[0], a.number(rest.value.times(c.inverse()).times(whole(-1))); c.Sign() < 0 {
				x, y = y, x
			}
			if !c.isUnit() {
				return a.relate(name, x, y)
			}
		}
	}
	return a.intern(expr{kind: relation, name: name, args: []*expr{x, y}})
}

// join combines two conditions with and or or.
func (a *algebra) join(name string, x, y *expr) *expr {
	neutral := a.one
	if name == "or" {
		neutral = a.zero
	}
	switch {
	case x == neutral || x == y:
		return y
	case y == neutral || x.kind == number:
		return x
	case y.kind == number:
		return y
	}
	return a.intern(expr{kind: relation, name: name, args: []*expr{x, y}})
}

func (a *algebra) not(x *expr) *expr {
	if x.kind == number {
		return a.sub(a.one, x)
	}
	return a.intern(expr{kind: relation, name: "not", args: []*expr{x}})
}

// linear writes e as c*i + rest. If it cannot, c.Rat is nil.
func (a *algebra) linear(e, i *expr) (c ratio, rest *expr) {
	e = a.expand(e)
	for _, term := range e.terms() {
		if factors := term.factors(); len(factors) == 1 && factors[0] == i {
			if rest = a.sub(e, term); !rest.reads(i) {
				return term.coefficient(), rest
			}
		}
	}
	return ratio{}, nil
}

// fold sums or multiplies body over i, or takes its maximum. What does not read i goes in front of a sum.
func (a *algebra) fold(name string, i, first, last, body *expr) *expr {
	count := a.call("max", a.add(last, a.neg(first), a.one), a.zero)
	switch {
	case name == "max" && !body.reads(i):
		return body
	case name == "prod" && (!body.reads(i) || count == a.zero):
		return a.pow(body, count)
	case !body.reads(i) || count == a.zero:
		return a.mul(count, body)
	case name != "sum":
		return a.intern(expr{kind: fold, name: name, args: []*expr{i, first, last, body}})
	}
	outside := slices.DeleteFunc(slices.Clone(body.factors()), func(f *expr) bool { return f.reads(i) })
	inside := slices.DeleteFunc(slices.Clone(body.factors()), func(f *expr) bool { return !f.reads(i) })
	return a.mul(a.scaled(body.coefficient(), outside), a.intern(expr{kind: fold, name: name, args: []*expr{i, first, last, a.scaled(whole(1), inside)}}))
}

// rebuild returns e with each part replaced.
func (a *algebra) rebuild(e *expr, replace func(*expr) *expr) *expr {
	args := make([]*expr, len(e.args))
	for k, arg := range e.args {
		args[k] = replace(arg)
	}
	switch {
	case slices.Equal(args, e.args):
		return e
	case e.kind == sum:
		return a.add(args...)
	case e.kind == product:
		return a.mul(append(args, a.number(e.value))...)
	case e.kind == power:
		return a.pow(args[0], args[1])
	case e.kind == call:
		return a.call(e.name, args...)
	case e.kind == fold:
		return a.fold(e.name, e.args[0], args[1], args[2], args[3])
	case e.kind == branch:
		return a.branch(args[0], args[1], args[2])
	case e.kind == entry:
		return a.entry(e.name, e.array, args)
	case e.name == "not":
		return a.not(args[0])
	case e.name == "and" || e.name == "or":
		return a.join(e.name, args[0], args[1])
	}
	return a.relate(e.name, args[0], args[1])
}

// substitute returns e with a value for the index i.
func (a *algebra) substitute(e, i, value *expr) *expr {
	done := map[*expr]*expr{i: value}
	var replace func(e *expr) *expr
	replace = func(e *expr) *expr {
		if !e.reads(i) {
			return e
		}
		if done[e] == nil {
			done[e] = a.rebuild(e, replace)
		}
		return done[e]
	}
	return replace(e)
}
