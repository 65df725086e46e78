package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build" //lint:ignore ST1001 avo programs read as assembly
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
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

func comparison(name, doc string, predicate uint8) tapeKernel {
	return binary(name, doc+", as 1 or 0; NaN if either is", func(m isa, a, b vec) vec {
		return m.keepNaN(a, b, m.choose(m.compare(a, predicate, b), num(1), num(0)))
	})
}

func (m isa) keepNaN(a, b, result vec) vec {
	return m.choose(m.compare(a, unordered, b), num(math.NaN()), result)
}

func (m isa) chain(a, b vec) vec {
	return m.choose(m.either(m.compare(a, equal, num(0)), m.compare(b, equal, num(0))), num(0), m.mul(a, b))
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
	unary("Sigmoid", "1/(1 + e^-a)", isa.sigmoid),
	unary("Softplus", "log(1 + e^a)", isa.softplus),
	unary("Erf", "the error function", isa.erf),
	unary("Erfc", "1 - erf(a)", isa.erfc),
}

// The layout of lanes.Instr, which asserts it.
const (
	dstOffset, secondOffset = 0, 8
	argsOffset              = 16
	stepsOffset             = 48
	kernelOffset            = 51
	instrSize               = 56
)

// interpreter emits the loop that runs a tape. Staying in assembly between
// instructions matters: a call from Go costs as much as adding 64 lanes.
func interpreter(wide bool) {
	m := isa{wide: wide, bail: "done"}
	TEXT("run"+m.suffix(), NOSPLIT, "func(code *byte, count, bytes int) (left int)")
	Pragma("noescape")
	code := Load(Param("code"), GP64())
	count := Load(Param("count"), GP64())
	bytes := Load(Param("bytes"), GP64())
	field := func(offset int) operand.Mem { return operand.Mem{Base: code, Disp: offset} }
	kernel, dst, at := GP64(), GP64(), GP64()

	Label("next")
	MOVBQZX(field(kernelOffset), kernel)
	MOVQ(field(dstOffset), dst)
	XORQ(at, at)

	// A binary search on the kernel number. A tape repeats, so its branches predict well.
	var dispatch func(first, last int)
	dispatch = func(first, last int) {
		if first < last {
			// The cheap kernels come first, and get the shorter paths.
			middle := first + (last-first)/2
			if first == 0 && last > 11 {
				middle = 11
			}
			upper := fmt.Sprintf("from%d", middle+1)
			CMPQ(kernel, operand.U8(middle))
			JA(operand.LabelRef(upper))
			dispatch(first, middle)
			Label(upper)
			dispatch(middle+1, last)
			return
		}
		if first > 0 {
			tapeKernels[first-1].emit(m, field, dst, at, bytes)
			ADDQ(operand.U8(instrSize), code)
			DECQ(count)
			JNE(operand.LabelRef("next"))
		}
		JMP(m.bail)
	}
	dispatch(0, len(tapeKernels))

	Label("done")
	VZEROUPPER()
	Store(count, ReturnIndex(0))
	RET()
}

func (k tapeKernel) emit(m isa, field func(int) operand.Mem, dst, at, bytes reg.Register) {
	var args, steps []reg.Register
	for i := range k.arity {
		args, steps = append(args, GP64()), append(steps, GP64())
		MOVQ(field(argsOffset+8*i), args[i])
		MOVBQZX(field(stepsOffset+i), steps[i])
	}
	Label(k.name)
	m.eachPart(func(offset int) {
		var in []vec
		for _, arg := range args {
			in = append(in, m.load(operand.Mem{Base: arg, Disp: offset}))
		}
		for i, out := range k.body(m, in) {
			base := dst
			if i == 1 {
				base = GP64()
				MOVQ(field(secondOffset), base)
			}
			m.store(operand.Mem{Base: base, Index: at, Scale: 1, Disp: offset}, out)
		}
	})
	for i := range args {
		ADDQ(steps[i], args[i])
	}
	ADDQ(operand.U8(64), at)
	CMPQ(at, bytes)
	JB(operand.LabelRef(k.name))
}
