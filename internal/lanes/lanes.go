// Package lanes runs arithmetic on many numbers at once. A lane is a restart,
// a data row, a loop index or a pixel; the kernels do not care which.
//
// There are two families. Tape kernels ([Run]) apply one primitive to rows of
// lanes. Block kernels ([Shape]) do the algebra of a descent on
// [variable][lane] blocks. Each has generated AVX2 and AVX-512 code, chosen at
// start-up, and a portable twin, which runs on other processors, under the
// purego tag, and on the rare arguments that the vector code declines.
package lanes

//go:generate go run -C gen . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg lanes

import (
	"iter"
	"math"
	"unsafe"
)

// Group is the number of lanes that kernels take at a time. Row lengths are multiples of it.
const Group = 8

// Pad rounds n up to whole groups.
func Pad(n int) int { return (n + Group - 1) &^ (Group - 1) }

// Make returns n zeros that start on a cache line, with capacity for whole groups.
func Make(n int) []float64 {
	room := make([]float64, Pad(n)+Group)
	skip := int(-uintptr(unsafe.Pointer(&room[0])) % (8 * Group) / 8)
	return room[skip : skip+n : skip+Pad(n)]
}

// An instructionSet names the code that runs the kernels.
type instructionSet int

const (
	portable instructionSet = iota
	avx2
	avx512
)

// Path names the instruction set in use.
func Path() string { return [...]string{"portable", "AVX2", "AVX-512"}[active] }

// Paths switches to each instruction set that this machine has in turn, the
// portable one first. It is for tests and benchmarks; no kernel may be running.
func Paths() iter.Seq[string] {
	return func(yield func(string) bool) {
		best := active
		defer func() { active = best }()
		for active = portable; active <= best && yield(Path()); active++ {
		}
	}
}

// A Kernel selects the vector code for an instruction.
type Kernel uint8

// Operand steps: a row has a number for each lane; a uniform operand is one
// group that stands for every group.
const (
	Uniform = 0
	Row     = 8 * Group
)

// An Instr is one step of a tape. Dst may be one of Args only for a kernel
// that is [Kernel.Simple].
type Instr struct {
	Dst, Second *float64
	Args        [3]*float64
	Func        func(a, b float64) float64 // the twin of any kernel that is not simple, SinCos apart
	Steps       [3]uint8
	Kernel      Kernel
}

// Simple reports whether k is plain arithmetic, which never declines an argument.
func (k Kernel) Simple() bool { return Add <= k && k <= Select }

// Run executes code on n lanes, a positive multiple of [Group].
func Run(code []Instr, n int) {
	for len(code) > 0 {
		if code = runVector(code, n); len(code) > 0 {
			code[0].runPortable(n)
			code = code[1:]
		}
	}
}

// operand returns argument k, and a mask that maps a lane to its place in it.
func (in *Instr) operand(k, n int) ([]float64, int) {
	if in.Args[k] == nil {
		k = 0
	}
	if in.Steps[k] == Uniform {
		return unsafe.Slice(in.Args[k], Group), 0
	}
	return unsafe.Slice(in.Args[k], n), -1
}

// The conversions to float64 forbid fused multiply-add, which would round differently.
func (in *Instr) runPortable(n int) {
	dst := unsafe.Slice(in.Dst, n)
	a, am := in.operand(0, n)
	b, bm := in.operand(1, n)
	c, cm := in.operand(2, n)
	each := func(f func(a, b, c float64) float64) { // inlined, with f, at each call
		for i := range dst {
			dst[i] = f(a[i&am], b[i&bm], c[i&cm])
		}
	}
	switch in.Kernel {
	case Add:
		each(func(a, b, _ float64) float64 { return a + b })
	case Sub:
		each(func(a, b, _ float64) float64 { return a - b })
	case Mul:
		each(func(a, b, _ float64) float64 { return a * b })
	case Div:
		each(func(a, b, _ float64) float64 { return a / b })
	case MulAdd:
		each(func(a, b, c float64) float64 { return float64(a*b) + c })
	case MulSub:
		each(func(a, b, c float64) float64 { return float64(a*b) - c })
	case SubMul:
		each(func(a, b, c float64) float64 { return c - float64(a*b) })
	case MulMul:
		each(func(a, b, c float64) float64 { return a * b * c })
	case Chain:
		each(func(a, b, _ float64) float64 { return ChainOf(a, b) })
	case ChainAdd:
		each(func(a, b, c float64) float64 { return ChainOf(a, b) + c })
	case SubChain:
		each(func(a, b, c float64) float64 { return c - ChainOf(a, b) })
	case Copy:
		each(func(a, _, _ float64) float64 { return a })
	case Neg:
		each(func(a, _, _ float64) float64 { return -a })
	case Select:
		each(SelectOf)
	case SinCos:
		cos := unsafe.Slice(in.Second, n)
		for i := range dst {
			dst[i], cos[i] = SinCosOf(a[i&am])
		}
	default:
		each(func(a, b, _ float64) float64 { return in.Func(a, b) })
	}
}

// ChainOf is the product in the chain rule: a zero factor absorbs NaN and infinity.
func ChainOf(a, b float64) float64 {
	if a == 0 || b == 0 {
		return 0
	}
	return float64(a * b)
}

// SelectOf picks yes or no by a truth value, which may be NaN.
func SelectOf(truth, yes, no float64) float64 {
	switch {
	case truth == 0:
		return no
	case math.IsNaN(truth):
		return truth
	}
	return yes
}
