package exact

import (
	"math"
	"math/big"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/precise"
)

// This file proposes a closed form for a number, from its digits alone.

// A recognizer tries only the families of numbers that a formula's primitives can give.
type recognizer struct {
	bases        []base
	logs, angles bool
}

// A base is a transcendental constant.
type base struct {
	form  form
	value number
}

// recognitionBits leaves some fifty beyond those that the longest relation can fit.
const recognitionBits = 144

func newRecognizer(nodes []*graph.Node) (r recognizer) {
	hasPi, hasE := false, false
	for _, n := range nodes {
		name := n.Spelling()
		if n.Kind == graph.Apply {
			name = n.Op.Name
		}
		switch name {
		case "sin", "cos", "tan", "cot":
			hasPi, r.angles = true, true
		case "pi", "asin", "acos", "atan", "atan2", "gamma":
			hasPi = true
		case "e", "exp", "log", "expm1", "log1p", "log2", "log10", "sigmoid", "softplus", "sinh", "cosh", "tanh":
			hasE = true
		}
		hasE = hasE || n.Op == op.Pow && n.Args[1].Active
	}
	if hasPi {
		r.bases = append(r.bases, base{named("pi"), precise.Pi(recognitionBits + guardBits/2)})
	}
	if r.logs = hasE; hasE {
		r.bases = append(r.bases, base{named("e"), precise.Exp(precise.Of(1, recognitionBits+guardBits/2))})
	}
	return r
}

// recognize returns a form for a number whose error has the given exponent, or nil.
func (r recognizer) recognize(x number, doubt int) form {
	const fewestBits, mostExponent = 72, 64 // a short form for a number outside those is unlikely
	if x == nil {
		return nil
	}
	bits := min(precise.Exponent(x)-doubt, recognitionBits)
	switch x = precise.In(x, recognitionBits+guardBits/2); {
	case bits <= 0:
		return form{}
	case bits < fewestBits || precise.Exponent(x) > mostExponent:
		return nil
	case x.Sign() < 0:
		return r.recognize(precise.Neg(x), doubt).neg()
	}
	for _, family := range []func(number, int) form{algebraic, r.withBase, r.logarithmic, r.angle} {
		if f := family(x, bits); f.isShort() {
			return f
		}
	}
	return nil
}

// highestRoot is the highest that is looked for.
const highestRoot = 6

// algebraic recognizes a positive fraction, a root of one, a quadratic surd, or the square root of that.
func algebraic(x number, bits int) form {
	if k, power := rationalPower(x, bits); power != nil {
		return radical(k, power, ratio(1, 1))
	}
	if f := surd(x, bits); f != nil {
		return f
	}
	square := surd(precise.Mul(x, x), bits)
	if len(square) < 2 || square[0].above != nil {
		return call("sqrt", square)
	}
	// The root of a + b is a sum of two roots if a² - b² is a square.
	a, b := square[0].coefficient, square[1]
	radicand, _ := new(big.Rat).SetString(b.above[0].Args[0].Name)
	norm := new(big.Rat).Sub(new(big.Rat).Mul(a, a), radicand.Mul(radicand, new(big.Rat).Mul(b.coefficient, b.coefficient)))
	if norm.Sign() > 0 && a.Sign() > 0 {
		if side := radical(2, norm, ratio(1, 1)); side.rational() != nil {
			half := func(sum form) form { return radical(2, sum.over(ratio(2, 1)).rational(), ratio(1, 1)) }
			return half(fraction(a).plus(side)).plus(half(fraction(a).minus(side)).times(ratio(int64(b.coefficient.Sign()), 1)))
		}
	}
	below := fraction(new(big.Rat).SetInt(square.denominator()))
	if side := radical(2, below.rational(), ratio(1, 1)); side.rational() != nil {
		return call("sqrt", square.times(below)).over(side)
	}
	return call("sqrt", square)
}

// rationalPower returns the lowest power of x that is a small fraction, and that fraction; or nil.
func rationalPower(x number, bits int) (k int64, power *big.Rat) {
	for k, y := int64(1), x; k <= highestRoot; k, y = k+1, precise.Mul(y, x) {
		if power := smallFraction(y, bits-int(k)); power != nil {
			return k, power
		}
	}
	return 0, nil
}

// surd recognizes a root of a linear or a quadratic equation.
func surd(x number, bits int) form {
	one := precise.Of(1, x.Prec())
	if w := relation([]number{x, one}, bits); w != nil && w[0] != 0 {
		return ratio(-w[1], w[0])
	}
	w := relation([]number{precise.Mul(x, x), x, one}, bits)
	if w == nil || w[0] == 0 {
		return nil
	}
	centre := big.NewRat(-w[1], 2*w[0])
	square := new(big.Rat).Sub(new(big.Rat).Mul(centre, centre), big.NewRat(w[2], w[0]))
	if square.Sign() <= 0 {
		return nil
	}
	side := x.Cmp(new(big.Float).SetPrec(x.Prec()).SetRat(centre))
	return fraction(centre).plus(radical(2, square, ratio(1, 1)).times(ratio(int64(side), 1)))
}

// withBase recognizes a root of a fraction times a power of a base, and a ratio of linear functions of one.
func (r recognizer) withBase(x number, bits int) form {
	const highest = 4 // of the root, and of the power
	for _, b := range r.bases {
		up := []number{precise.Of(1, x.Prec())}
		for j := range highest {
			up = append(up, precise.Mul(up[j], b.value))
		}
		power := func(j int64) form {
			return []form{ratio(1, 1), b.form, call("pow", b.form, ratio(j, 1))}[min(j, 2)]
		}
		for k, y := int64(1), x; k <= highest; k, y = k+1, precise.Mul(y, x) {
			for j := int64(1); j <= highest; j++ {
				if c := smallFraction(precise.Div(y, up[j]), bits-2*highest); c != nil {
					return power(j / k).times(radical(k, c, power(j%k)))
				} else if c := smallFraction(precise.Mul(y, up[j]), bits-2*highest); c != nil {
					return radical(k, c, ratio(1, 1).over(power(j%k))).over(power(j / k))
				}
			}
		}
		if w := relation([]number{up[0], b.value, x, precise.Mul(x, b.value)}, bits); w != nil {
			linear := func(w []int64) form { return ratio(w[0], 1).plus(b.form.times(ratio(w[1], 1))) }
			if w[2] == 0 {
				return ratio(-w[1], w[3]).plus(ratio(-w[0], w[3]).over(b.form))
			}
			return linear(w).neg().over(linear(w[2:]))
		}
	}
	return nil
}

// logarithmic recognizes the logarithm of an algebraic number, and e to a fraction.
func (r recognizer) logarithmic(x number, bits int) form {
	const largest = 5 // the exponent of a logarithm past which its argument is too long
	if !r.logs {
		return nil
	}
	if precise.Exponent(x) <= largest {
		y, left := precise.Exp(x), bits-2*largest
		if f := logOfRoot(y, left); f != nil {
			return f
		} else if f := surd(y, left); f != nil {
			return call("log", f)
		}
	}
	log := precise.Log(x)
	return call("exp", fraction(smallFraction(precise.Abs(log), bits-4*largest)).times(ratio(int64(log.Sign()), 1)))
}

// logOfRoot returns the logarithm of a positive x, if that is a root of a fraction.
func logOfRoot(x number, bits int) form {
	k, power := rationalPower(x, bits)
	switch {
	case power == nil:
		return nil
	case power.Num().Cmp(power.Denom()) < 0:
		k = -k
		power.Inv(power)
	}
	for j := int64(power.Num().BitLen()); j > 1; j-- { // log(8) is 3*log(2)
		root := func(n *big.Int) int64 { return int64(math.Round(math.Pow(float64(n.Int64()), 1/float64(j)))) }
		isRoot := func(n *big.Int) bool { return new(big.Int).Exp(big.NewInt(root(n)), big.NewInt(j), nil).Cmp(n) == 0 }
		if isRoot(power.Num()) && isRoot(power.Denom()) {
			return call("log", ratio(root(power.Num()), root(power.Denom()))).times(ratio(j, k))
		}
	}
	return call("log", fraction(power)).over(ratio(k, 1))
}

// angle recognizes one whose tangent, sine or cosine is algebraic.
func (r recognizer) angle(x number, bits int) form {
	if !r.angles {
		return nil
	}
	pi := r.bases[0]
	turns := precise.Round(precise.Div(x, pi.value))
	rest := precise.Sub(x, precise.Mul(turns, pi.value))
	sin, cos := precise.SinCos(precise.Abs(rest))
	if bits += min(precise.Exponent(sin), precise.Exponent(cos)) - max(precise.Exponent(x), 0) - 4; bits < recognitionBits/2 {
		return nil
	}
	acute := shortest(call("atan", algebraic(precise.Div(sin, cos), bits)), call("acos", algebraic(cos, bits)), call("asin", algebraic(sin, bits)))
	count, _ := turns.Int64()
	return pi.form.times(ratio(count, 1)).plus(acute.times(ratio(int64(rest.Sign()), 1)))
}
