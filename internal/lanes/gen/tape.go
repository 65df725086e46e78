package main

import (
	"fmt"
	"math"
)

// A tapeKernel maps its operands, lane by lane, to one result or two.
type tapeKernel struct {
	name, doc string
	arity     int
	body      func(m isa, in []vec) []vec
}

func unary(name, doc string, f func(m isa, a vec) vec) tapeKernel {
	return tapeKernel{name, doc, 1, func(m isa, in []vec) []vec { return []vec{f(m, in[0])} }}
}

func binary(name, doc string, f func(m isa, a, b vec) vec) tapeKernel {
	return tapeKernel{name, doc, 2, func(m isa, in []vec) []vec { return []vec{f(m, in[0], in[1])} }}
}

func ternary(name, doc string, f func(m isa, a, b, c vec) vec) tapeKernel {
	return tapeKernel{name, doc, 3, func(m isa, in []vec) []vec { return []vec{f(m, in[0], in[1], in[2])} }}
}

func comparison(name, doc string, predicate opcode) tapeKernel {
	return binary(name, doc+", as 1 or 0; NaN if either is", func(m isa, a, b vec) vec {
		return m.keepNaN(a, b, m.choose(m.compare(a, predicate, b), num(1), num(0)))
	})
}

func (m isa) keepNaN(a, b, result vec) vec {
	return m.choose(m.compare(a, unordered, b), num(math.NaN()), result)
}

// The fused kernels save a trip to memory but round twice, as the formula
// does: with one rounding, x*x - y*y would not be zero at x = y.
var tapeKernels = []tapeKernel{
	binary("Add", "a + b", isa.add),
	binary("Sub", "a - b", isa.sub),
	binary("Mul", "a * b", isa.mul),
	binary("Div", "a / b", isa.div),
	ternary("MulAdd", "a*b + c", func(m isa, a, b, c vec) vec { return m.add(m.mul(a, b), c) }),
	ternary("MulSub", "a*b - c", func(m isa, a, b, c vec) vec { return m.sub(m.mul(a, b), c) }),
	ternary("SubMul", "c - a*b", func(m isa, a, b, c vec) vec { return m.sub(c, m.mul(a, b)) }),
	ternary("MulMul", "a*b * c", func(m isa, a, b, c vec) vec { return m.mul(m.mul(a, b), c) }),
	binary("Chain", "a * b, but 0 if either is 0, whatever the other", isa.chain),
	ternary("ChainAdd", "Chain(a, b) + c", func(m isa, a, b, c vec) vec { return m.add(m.chain(a, b), c) }),
	ternary("SubChain", "c - Chain(a, b)", func(m isa, a, b, c vec) vec { return m.sub(c, m.chain(a, b)) }),
	unary("Copy", "a", func(_ isa, a vec) vec { return a }),
	unary("Neg", "-a", isa.neg),
	unary("Abs", "|a|", isa.abs),
	unary("Sign", "-1, 0 or 1", func(m isa, a vec) vec {
		return m.choose(m.compare(num(0), less, m.abs(a)), m.or(m.signBit(a), num(1)), a)
	}),
	unary("Sqrt", "the square root", isa.sqrt),
	unary("Floor", "rounding down", func(m isa, a vec) vec { return m.round(a, down) }),
	unary("Ceil", "rounding up", func(m isa, a vec) vec { return m.round(a, up) }),
	binary("Min", "the smaller; NaN if either is", func(m isa, a, b vec) vec { return m.keepNaN(a, b, m.min(a, b)) }),
	binary("Max", "the larger; NaN if either is", func(m isa, a, b vec) vec { return m.keepNaN(a, b, m.max(a, b)) }),
	comparison("Less", "a < b", less),
	comparison("LessEqual", "a <= b", lessEqual),
	comparison("Equal", "a == b", equal),
	ternary("Select", "c if a is 0, NaN if a is, b otherwise", func(m isa, a, b, c vec) vec {
		return m.keepNaN(a, a, m.choose(m.compare(a, equal, num(0)), c, b))
	}),
	unary("Exp", "e^a", func(m isa, a vec) vec { return m.exp(a, nil, 0) }),
	unary("Log", "the natural logarithm", isa.log),
	{"SinCos", "the sine, and the cosine in Instr.Second", 1, func(m isa, in []vec) []vec {
		sin, cos := m.sinCos(in[0])
		return []vec{sin, cos}
	}},
	unary("Expm1", "e^a - 1", isa.expm1),
	unary("Log1p", "log(1 + a)", isa.log1p),
	unary("Log2", "the binary logarithm", isa.log2),
	unary("Log10", "the decimal logarithm", isa.log10),
	binary("Pow", "a^b", isa.pow),
	ternary("PowBelow", "a^b, given that c is a^(b+1)", isa.powBelow),
	unary("Cbrt", "the cube root", isa.cbrt),
	binary("Hypot", "sqrt(a*a + b*b)", isa.hypot),
	unary("Tan", "the tangent", func(m isa, a vec) vec { return m.div(m.sinCos(a)) }),
	binary("Atan2", "the angle of the point (b, a)", isa.atan2),
	unary("Atan", "the inverse tangent", func(m isa, a vec) vec { return m.atan2(a, num(1)) }),
	unary("Asin", "the inverse sine", func(m isa, a vec) vec { return m.atan2(a, m.otherLeg(a)) }),
	unary("Acos", "the inverse cosine", func(m isa, a vec) vec { return m.atan2(m.otherLeg(a), a) }),
	unary("Sinh", "the hyperbolic sine", isa.sinh),
	unary("Cosh", "the hyperbolic cosine", isa.cosh),
	unary("Tanh", "the hyperbolic tangent", isa.tanh),
	unary("Asinh", "the inverse hyperbolic sine", isa.asinh),
	unary("Acosh", "the inverse hyperbolic cosine", isa.acosh),
	unary("Atanh", "the inverse hyperbolic tangent", isa.atanh),
	unary("Sigmoid", "1/(1 + e^-a)", func(m isa, a vec) vec { return m.sigmoid(a, m.decay(a)) }),
	unary("Softplus", "log(1 + e^a)", func(m isa, a vec) vec { return m.softplus(a, m.decay(a)) }),
	{"SoftplusSigmoid", "Softplus, and its slope in Instr.Second", 1, func(m isa, in []vec) []vec {
		decay := m.decay(in[0])
		return []vec{m.softplus(in[0], decay), m.sigmoid(in[0], decay)}
	}},
	unary("Erf", "the error function", isa.erf),
	unary("Erfc", "1 - erf(a)", isa.erfc),
	unary("Cot", "the cotangent", func(m isa, a vec) vec {
		sin, cos := m.sinCos(a)
		return m.div(cos, sin)
	}),
	binary("SignedPow", "|a|^b, with the sign of a", func(m isa, a, b vec) vec { return m.or(m.positivePow(m.abs(a), b), m.signBit(a)) }),
	unary("Gamma", "the gamma function", isa.gamma),
	unary("Lgamma", "its logarithm", isa.lgamma),
	unary("Digamma", "the derivative of that", isa.digamma),
	binary("Polygamma", "derivative a of Digamma, at b", isa.polygamma),
}

// The layout of lanes.Instr, which asserts it.
const (
	dstOffset    = 0
	argsOffset   = 16
	stepsOffset  = 48
	kernelOffset = 51
	instrSize    = 56
)

// The functions that every assembly back end has, beside the block kernels.
const (
	runSignature = "func(code *byte, count, bytes int) (left int)"
	dotSignature = "func(a, b *float64, groups, step int) float64"
)

var argumentNames = []string{"a", "b", "c"}

func (k *tapeKernel) program(hasScale bool) *program {
	m, in := newISA(hasScale), []vec(nil)
	for _, name := range argumentNames[:k.arity] {
		in = append(in, operandNamed(name))
	}
	for i, out := range k.body(m, in) {
		m.store(operandNamed([]string{"dst", "second"}[i]), out)
	}
	return m.program
}

// results returns the operands that a kernel stores.
func (k *tapeKernel) results() (names []string) {
	for _, s := range k.program(false).steps {
		if s.op == store {
			names = append(names, s.operand)
		}
	}
	return names
}

// dispatch lays out a binary search on the kernel number, which is nil for a scalar one. A tape repeats, so its branches predict well.
func dispatch(label func(name string), jumpIfAbove func(number int, label string), emit func(*tapeKernel)) {
	const cheap = 11 // kernels, which come first, and get the shorter paths
	var search func(first, last int)
	search = func(first, last int) {
		switch middle := (first + last) / 2; {
		case last == 0:
			emit(nil)
		case first == last:
			emit(&tapeKernels[first-1])
		default:
			if first == 0 && last > cheap {
				middle = cheap
			}
			upper := fmt.Sprint("from", middle+1)
			jumpIfAbove(middle, upper)
			search(first, middle)
			label(upper)
			search(middle+1, last)
		}
	}
	search(0, len(tapeKernels))
}
