package exact

import (
	"math/big"
	"slices"

	"github.com/nadir/nadir/parse"
)

// This file is the little algebra that closed forms need: it collects like terms, and writes them as a textbook does.

// A form is a sum of terms. Nil is no form at all, and any operation on it gives nil.
type form []term

// A term is a fraction times some factors, over some others.
type term struct {
	coefficient  *big.Rat
	above, below []*parse.Node
}

func fraction(x *big.Rat) form {
	if x == nil {
		return nil
	} else if x.Sign() == 0 {
		return form{}
	}
	return form{{coefficient: x}}
}

func ratio(p, q int64) form { return fraction(big.NewRat(p, q)) }

func factor(n *parse.Node) form {
	return form{{coefficient: big.NewRat(1, 1), above: []*parse.Node{n}}}
}

func node(kind parse.Kind, name string, args ...*parse.Node) *parse.Node {
	return &parse.Node{Kind: kind, Name: name, Args: args}
}

func named(name string) form { return factor(node(parse.Name, name)) }

// call applies a function, or raises to a power if it has no name.
func call(name string, args ...form) form {
	n := node(parse.Call, name)
	for _, arg := range args {
		if !arg.isShort() {
			return nil
		}
		n.Args = append(n.Args, arg.tree())
	}
	if name == "exp" {
		return call("pow", named("e"), args[0])
	} else if name == "pow" {
		n.Kind, n.Name = parse.Pow, ""
	}
	return factor(n)
}

// rational returns the fraction that f is, or nil.
func (f form) rational() *big.Rat {
	switch {
	case f != nil && len(f) == 0:
		return new(big.Rat)
	case len(f) == 1 && len(f[0].above)+len(f[0].below) == 0:
		return f[0].coefficient
	}
	return nil
}

func sameTree(a, b *parse.Node) bool {
	return a.Kind == b.Kind && a.Name == b.Name && slices.EqualFunc(a.Args, b.Args, sameTree)
}

func (f form) plus(g form) form {
	if f == nil || g == nil {
		return nil
	}
	sum := append(form{}, f...)
	for _, t := range g {
		k := slices.IndexFunc(sum, func(u term) bool {
			return slices.EqualFunc(t.above, u.above, sameTree) && slices.EqualFunc(t.below, u.below, sameTree)
		})
		if k < 0 {
			sum = append(sum, t)
		} else {
			sum[k].coefficient = new(big.Rat).Add(sum[k].coefficient, t.coefficient)
		}
	}
	return slices.DeleteFunc(sum, func(t term) bool { return t.coefficient.Sign() == 0 })
}

func (f form) neg() form         { return f.times(ratio(-1, 1)) }
func (f form) minus(g form) form { return f.plus(g.neg()) }

// times multiplies a fraction into a sum, and leaves any other sum in brackets.
func (f form) times(g form) form {
	if f == nil || g == nil {
		return nil
	} else if f.rational() == nil && g.rational() == nil {
		f, g = f.whole(), g.whole()
	}
	product := form{}
	for _, t := range f {
		for _, u := range g {
			p := term{new(big.Rat).Mul(t.coefficient, u.coefficient), nil, slices.Concat(t.below, u.below)}
			for _, n := range slices.Concat(t.above, u.above) {
				if k := slices.IndexFunc(p.below, func(m *parse.Node) bool { return sameTree(n, m) }); k >= 0 {
					p.below = slices.Delete(p.below, k, k+1)
				} else {
					p.above = append(p.above, n)
				}
			}
			product = append(product, p)
		}
	}
	return product
}

func (f form) over(g form) form {
	if len(g) == 0 {
		return nil
	}
	t := g.whole()[0]
	return f.times(form{{new(big.Rat).Inv(t.coefficient), t.below, t.above}})
}

// whole returns f as a single term, whose sum has whole coefficients with no common factor.
func (f form) whole() form {
	if len(f) <= 1 {
		return f
	}
	above, below := new(big.Int), f.denominator()
	for _, t := range f {
		above.GCD(nil, nil, above, t.coefficient.Num())
	}
	content := new(big.Rat).SetFrac(above, below)
	if !slices.ContainsFunc(f, func(t term) bool { return t.coefficient.Sign() > 0 }) {
		content.Neg(content)
	}
	return form{{coefficient: content, above: []*parse.Node{f.over(fraction(content)).sum()}}}
}

func (f form) denominator() *big.Int {
	common := big.NewInt(1)
	for _, t := range f {
		common.Mul(common, new(big.Rat).Mul(t.coefficient, new(big.Rat).SetInt(common)).Denom())
	}
	return common
}

// tree writes f term by term, or over one denominator if that is shorter.
func (f form) tree() *parse.Node {
	plain := f.sum()
	if len(f) > 1 && f.denominator().BitLen() > 1 {
		common := fraction(new(big.Rat).SetInt(f.denominator()))
		if joined := node(parse.Div, "", f.times(common).sum(), common.sum()); len(joined.String()) <= len(plain.String()) {
			return joined
		}
	}
	return plain
}

func (f form) sum() *parse.Node {
	if len(f) == 0 {
		return integer(new(big.Int))
	}
	if k := slices.IndexFunc(f, func(t term) bool { return t.coefficient.Sign() > 0 }); k > 0 {
		f = slices.Concat(f[k:k+1], f[:k], f[k+1:])
	}
	sum := node(parse.Add, "", f[0].tree(f[0].coefficient.Sign() < 0))
	for _, t := range f[1:] {
		if n := t.tree(false); t.coefficient.Sign() < 0 {
			sum.Args = append(sum.Args, node(parse.Neg, "", n))
		} else {
			sum.Args = append(sum.Args, n)
		}
	}
	if len(f) == 1 {
		return sum.Args[0]
	}
	return sum
}

// tree writes the size of a term, with a minus on its first factor if it is to be negative.
func (t term) tree(isNegative bool) *parse.Node {
	product := func(whole *big.Int, factors []*parse.Node, isNegative bool) *parse.Node {
		if whole.BitLen() > 1 || len(factors) == 0 {
			factors = append([]*parse.Node{integer(whole)}, factors...)
		}
		n := factors[0]
		if isNegative {
			n = node(parse.Neg, "", n)
		}
		for _, next := range factors[1:] {
			n = node(parse.Mul, "", n, next)
		}
		return n
	}
	above := product(new(big.Int).Abs(t.coefficient.Num()), t.above, isNegative)
	if t.coefficient.IsInt() && len(t.below) == 0 {
		return above
	}
	return node(parse.Div, "", above, product(t.coefficient.Denom(), t.below, false))
}

func integer(n *big.Int) *parse.Node {
	value, _ := n.Float64()
	return &parse.Node{Kind: parse.Number, Name: n.String(), Value: value}
}

// isShort reports whether f is a form that says more than its digits would.
func (f form) isShort() bool {
	const longest, mostDigits, largest = 56, 22, 1e15 // characters; digits in all; a whole number that prints in full
	if f == nil {
		return false
	}
	tree, digits := f.tree(), 0
	tree.Walk(func(n *parse.Node) bool {
		if n.Kind == parse.Number {
			digits += len(n.Name)
		}
		if n.Value >= largest {
			digits += mostDigits
		}
		return true
	})
	return digits <= mostDigits && len(tree.String()) <= longest
}

func shortest(forms ...form) (best form) {
	for _, f := range forms {
		if f != nil && (best == nil || len(f.tree().String()) < len(best.tree().String())) {
			best = f
		}
	}
	return best
}

// radical returns root k of a positive fraction times some factors, with what is a whole power taken out.
func radical(k int64, x *big.Rat, factors form) form {
	if k == 2 && factors.rational() != nil && !x.IsInt() { // no root in the denominator
		below := new(big.Rat).SetInt(x.Denom())
		return radical(k, new(big.Rat).Mul(x, new(big.Rat).Mul(below, below)), factors).over(fraction(below))
	}
	outAbove, above := splitPower(x.Num(), k)
	outBelow, below := splitPower(x.Denom(), k)
	outside, inside := fraction(new(big.Rat).SetFrac(outAbove, outBelow)), fraction(new(big.Rat).SetFrac(above, below)).times(factors)
	join := form.times
	if above.BitLen() == 1 && len(inside[0].above) == 0 {
		join, inside = form.over, ratio(1, 1).over(inside)
	}
	switch r := inside.rational(); {
	case k == 1 || r != nil && r.Cmp(big.NewRat(1, 1)) == 0:
		return join(outside, inside)
	case k <= 3:
		return join(outside, call([]string{"sqrt", "cbrt"}[k-2], inside))
	}
	return join(outside, call("pow", inside, ratio(1, k)))
}

// splitPower returns whole numbers such that n is root^k times rest. A large factor of root is found only if all the rest is small.
func splitPower(n *big.Int, k int64) (root, rest *big.Int) {
	const mostTried = 1000
	root, rest = big.NewInt(1), new(big.Int).Set(n)
	left, power, quotient, remainder := new(big.Int).Set(n), new(big.Int), new(big.Int), new(big.Int)
	for p := big.NewInt(2); p.Int64() < mostTried && left.Cmp(power.Mul(p, p)) >= 0; p.SetInt64(p.Int64() + 1 + p.Int64()%2) {
		for count := int64(1); ; count++ {
			if quotient.QuoRem(left, p, remainder); remainder.Sign() != 0 {
				break
			}
			if left.Set(quotient); count%k == 0 {
				root.Mul(root, p)
				rest.Quo(rest, power.Exp(p, big.NewInt(k), nil))
			}
		}
	}
	if side := new(big.Int).Sqrt(left); k == 2 && power.Mul(side, side).Cmp(left) == 0 {
		root.Mul(root, side)
		rest.Quo(rest, left)
	}
	return root, rest
}
