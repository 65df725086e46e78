package precise

import (
	"math"
	"math/big"
	"sync"
)

// This file has the functions, as series. They share no code with the primitives, so tests use them as the oracle.

const precision = 320

type exact = *big.Float

func of(x float64) exact             { return new(big.Float).SetPrec(precision).SetFloat64(x) }
func add(a, b exact) exact           { return new(big.Float).Add(a, b) }
func sub(a, b exact) exact           { return new(big.Float).Sub(a, b) }
func mul(a, b exact) exact           { return new(big.Float).Mul(a, b) }
func quo(a, b exact) exact           { return new(big.Float).Quo(a, b) }
func neg(a exact) exact              { return new(big.Float).Neg(a) }
func abs(a exact) exact              { return new(big.Float).Abs(a) }
func sqrt(a exact) exact             { return new(big.Float).Sqrt(a) }
func shift(a exact, k int) exact     { return new(big.Float).SetMantExp(a, k) }
func finer(a exact, bits uint) exact { return new(big.Float).SetPrec(bits).Set(a) }

// series adds first and the terms that next makes from the one before, until they no longer count.
func series(first exact, next func(term exact, k float64) exact) exact {
	sum, term := first, first
	for k := 1.0; term.Sign() != 0 && term.MantExp(nil) > sum.MantExp(nil)-int(first.Prec()); k++ {
		term = next(term, k)
		sum = add(sum, term)
	}
	return sum
}

// odd is x + sign*x^3/3 + x^5/5 ...: atan for -1, atanh for 1.
func odd(x exact, sign float64) exact {
	return series(x, func(term exact, k float64) exact { return quo(mul(mul(term, mul(x, x)), of(sign*(2*k-1))), of(2*k+1)) })
}

var (
	pi = sync.OnceValue(func() exact {
		one := finer(of(1), 1600)
		return sub(shift(odd(quo(one, of(5)), -1), 4), shift(odd(quo(one, of(239)), -1), 2))
	})
	ln2 = sync.OnceValue(func() exact { return shift(odd(quo(of(1), of(3)), 1), 1) })
)

func expm1(x exact) exact {
	if abs(x).Cmp(of(1)) > 0 {
		return sub(exp(x), of(1))
	}
	return series(x, func(term exact, k float64) exact { return quo(mul(term, x), of(k+1)) })
}

func exp(x exact) exact {
	rounded, _ := x.Float64()
	if math.Abs(rounded) > 5000 { // far beyond float64 either way
		return shift(of(1), int(math.Copysign(7000, rounded)))
	}
	k := math.Round(rounded / math.Ln2)
	return shift(add(expm1(sub(x, mul(of(k), ln2()))), of(1)), int(k))
}

func log1p(x exact) exact {
	if abs(x).Cmp(of(0.5)) > 0 {
		return log(add(x, of(1)))
	}
	return shift(odd(quo(x, add(x, of(2))), 1), 1)
}

func log(x exact) exact {
	k := mul(x, of(1.4)).MantExp(nil) - 1
	return add(log1p(sub(shift(x, -k), of(1))), mul(of(float64(k)), ln2()))
}

func sin(x exact) exact {
	turns, _ := quo(finer(x, 1600), shift(pi(), 1)).Int(nil)
	r := finer(sub(x, mul(new(big.Float).SetInt(turns), shift(pi(), 1))), precision)
	return series(r, func(term exact, k float64) exact { return quo(mul(term, mul(r, r)), of(-2*k*(2*k+1))) })
}

func cos(x exact) exact { return sin(add(x, shift(pi(), -1))) }

func atan2(y, x exact) exact {
	if x.Sign() < 0 {
		return sub(mul(finer(pi(), precision), of(float64(y.Sign()|1))), atan2(y, neg(x)))
	}
	for range 3 { // halves the angle
		x = add(x, hypot(x, y))
	}
	return shift(odd(quo(y, x), -1), 3)
}

func hypot(x, y exact) exact { return sqrt(add(mul(x, x), mul(y, y))) }
func leg(x exact) exact      { return sqrt(sub(of(1), mul(x, x))) }
func sinh(x exact) exact     { return shift(sub(expm1(x), expm1(neg(x))), -1) }
func cosh(x exact) exact     { return shift(add(exp(x), exp(neg(x))), -1) }

func signed(size, x exact) exact { return mul(size, of(float64(x.Sign()))) }

func erfc(x exact) exact {
	if x.Cmp(of(3)) < 0 {
		return sub(of(1), erf(x))
	}
	fraction := x // Laplace's continued fraction
	for k := 300.0; k > 0; k-- {
		fraction = add(x, quo(of(k/2), fraction))
	}
	return quo(exp(neg(mul(x, x))), mul(fraction, sqrt(finer(pi(), precision))))
}

func erf(x exact) exact {
	if abs(x).Cmp(of(3)) > 0 {
		return signed(sub(of(1), erfc(abs(x))), x)
	}
	sum := series(x, func(term exact, k float64) exact { return quo(mul(term, mul(x, x)), of(k+0.5)) })
	return quo(shift(mul(sum, exp(neg(mul(x, x)))), 1), sqrt(finer(pi(), precision)))
}

// lgamma is Stirling's series, far enough out that four terms give 30 digits.
func lgamma(x exact) exact {
	if x.Sign() < 0 {
		return sub(log(finer(abs(quo(pi(), sin(mul(pi(), x)))), precision)), lgamma(sub(of(1), x)))
	}
	product := of(1)
	for range 1000 { // always as many, so that the error is smooth in x
		product, x = mul(product, x), add(x, of(1))
	}
	sum, power := add(sub(mul(sub(x, of(0.5)), log(x)), x), shift(log(finer(shift(pi(), 1), precision)), -1)), x
	for _, divisor := range []float64{12, -360, 1260, -1680} {
		sum, power = add(sum, quo(of(1), mul(power, of(divisor)))), mul(power, mul(x, x))
	}
	return sub(sum, log(product))
}

func digamma(x exact) exact {
	h := shift(abs(x), -100)
	return quo(sub(lgamma(add(x, h)), lgamma(sub(x, h))), shift(h, 1))
}

var functions = map[string]func(x, y exact) exact{
	"+": add, "-": sub, "*": mul, "/": quo, "hypot": hypot, "atan2": atan2,
	"pow": func(x, y exact) exact {
		power := exp(mul(y, log(abs(x))))
		if half := shift(y, -1); x.Sign() < 0 && !half.IsInt() {
			return neg(power)
		}
		return power
	},
	"signed pow": func(x, y exact) exact { return signed(exp(mul(y, log(abs(x)))), x) },
	"binomial":   binomial,
	"wofz_re":    func(x, y exact) exact { return faddeeva(x, y)[0] },
	"wofz_im":    func(x, y exact) exact { return faddeeva(x, y)[1] },
}

func gamma(x exact) exact {
	if x.Sign() < 0 {
		return signed(exp(lgamma(x)), sin(mul(pi(), x)))
	}
	return exp(lgamma(x))
}

func binomial(x, y exact) exact {
	isPole := func(z exact) bool { return z.IsInt() && z.Sign() <= 0 }
	product, top, left, right := of(1), add(x, of(1)), add(y, of(1)), add(sub(x, y), of(1))
	if k, _ := y.Float64(); y.IsInt() && k >= 0 && k <= 1000 {
		for i := range int(k) {
			product = quo(mul(product, sub(x, of(float64(i)))), of(float64(i+1)))
		}
		return product
	} else if isPole(left) || isPole(right) || isPole(top) {
		return of(0)
	}
	for _, z := range []exact{top, left, right} {
		if z.Sign() < 0 {
			product = signed(product, sin(mul(pi(), z)))
		}
	}
	return mul(product, exp(sub(sub(lgamma(top), lgamma(left)), lgamma(right))))
}

// faddeeva returns the real and imaginary parts of w(x + iy): by the sum of (iz)^n/Γ(n/2 + 1), or far out by Laplace's continued fraction.
func faddeeva(x, y exact) (w [2]exact) {
	const far, terms, levels = 9, 900, 200
	times := func(a, b [2]exact) [2]exact {
		return [2]exact{sub(mul(a[0], b[0]), mul(a[1], b[1])), add(mul(a[0], b[1]), mul(a[1], b[0]))}
	}
	over := func(a exact, b [2]exact) [2]exact {
		scale := quo(a, add(mul(b[0], b[0]), mul(b[1], b[1])))
		return [2]exact{mul(scale, b[0]), neg(mul(scale, b[1]))}
	}
	if w = [2]exact{of(0), of(0)}; hypot(x, y).Cmp(of(far)) > 0 {
		for k := levels; k > 0; k-- {
			w = over(of(float64(k)/2), [2]exact{sub(x, w[0]), sub(y, w[1])})
		}
		return times([2]exact{of(0), of(1)}, over(quo(of(1), sqrt(pi())), [2]exact{sub(x, w[0]), sub(y, w[1])}))
	}
	power, factors := [2]exact{of(1), of(0)}, [2]exact{of(1), quo(of(2), sqrt(pi()))}
	for n := range terms {
		w = [2]exact{add(w[0], mul(power[0], factors[n%2])), add(w[1], mul(power[1], factors[n%2]))}
		power, factors[n%2] = times(power, [2]exact{neg(y), x}), quo(factors[n%2], of(float64(n)/2+1))
	}
	return w
}

func init() {
	for name, f := range map[string]func(exact) exact{
		"exp": exp, "expm1": expm1, "log": log, "log1p": log1p, "sqrt": sqrt, "sin": sin, "cos": cos,
		"sinh": sinh, "cosh": cosh, "erf": erf, "erfc": erfc, "lgamma": lgamma, "digamma": digamma,
		"log2":     func(x exact) exact { return quo(log(x), ln2()) },
		"log10":    func(x exact) exact { return quo(log(x), log(of(10))) },
		"cbrt":     func(x exact) exact { return signed(exp(quo(log(abs(x)), of(3))), x) },
		"tan":      func(x exact) exact { return quo(sin(x), cos(x)) },
		"atan":     func(x exact) exact { return atan2(x, of(1)) },
		"asin":     func(x exact) exact { return atan2(x, leg(x)) },
		"acos":     func(x exact) exact { return atan2(leg(x), x) },
		"tanh":     func(x exact) exact { return quo(sinh(x), cosh(x)) },
		"asinh":    func(x exact) exact { return signed(log1p(add(abs(x), quo(mul(x, x), add(hypot(x, of(1)), of(1))))), x) },
		"acosh":    func(x exact) exact { return log(add(x, sqrt(sub(mul(x, x), of(1))))) },
		"atanh":    func(x exact) exact { return shift(sub(log1p(x), log1p(neg(x))), -1) },
		"sigmoid":  func(x exact) exact { return quo(of(1), add(of(1), exp(neg(x)))) },
		"softplus": func(x exact) exact { return add(shift(add(x, abs(x)), -1), log1p(exp(neg(abs(x))))) },
		"gamma":    gamma,
	} {
		functions[name] = func(x, _ exact) exact { return f(x) }
	}
}
