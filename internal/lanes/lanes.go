// Package lanes runs arithmetic on many numbers at once. A lane is a restart,
// a data row, a loop index or a pixel; the kernels do not care which.
//
// There are two families. Tape kernels ([Run]) apply one primitive to rows of
// lanes. Block kernels ([Shape]) do the algebra of a descent on
// [variable][lane] blocks. Each is generated for AVX2, AVX-512 and NEON, and as a portable twin in
// plain Go, which runs on other processors and under the purego tag.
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
	wantHugePages(room)
	skip := int(-uintptr(unsafe.Pointer(&room[0])) % (8 * Group) / 8)
	return room[skip : skip+n : skip+Pad(n)]
}

// An instructionSet names the code that runs the kernels.
type instructionSet int

const (
	portable instructionSet = iota
	avx2
	avx512
	neon
)

// active is the best of those that the machine has.
var active = available[len(available)-1]

// Path names the instruction set in use.
func Path() string { return [...]string{"portable", "AVX2", "AVX-512", "NEON"}[active] }

// Paths switches to each instruction set that this machine has in turn, the
// portable one first. It is for tests and benchmarks; no kernel may be running.
func Paths() iter.Seq[string] {
	return func(yield func(string) bool) {
		defer func(best instructionSet) { active = best }(active)
		for _, active = range available {
			if !yield(Path()) {
				return
			}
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
	Func        func(a, b float64) float64 // for the arguments that a kernel declines; those with two results need none
	Steps       [3]uint8
	Kernel      Kernel
}

// The assembly reads Instr at fixed offsets; these lines stop compiling if it changes.
const word = unsafe.Sizeof(uintptr(0))

var (
	_ = [1]struct{}{}[unsafe.Offsetof(Instr{}.Args)-2*word]
	_ = [1]struct{}{}[unsafe.Offsetof(Instr{}.Kernel)-6*word-3]
	_ = [1]struct{}{}[unsafe.Sizeof(Instr{})-7*word]
)

// Simple reports whether k is plain arithmetic, which never declines an argument.
func (k Kernel) Simple() bool { return Add <= k && k <= Select }

// Run executes code on n lanes, a positive multiple of [Group].
func Run(code []Instr, n int) {
	for len(code) > 0 {
		if code = runKernels(code, n); len(code) > 0 {
			code[0].runScalar(n)
			code = code[1:]
		}
	}
}

// runScalar runs an instruction that has no kernel, or whose kernel has declined an argument.
func (in *Instr) runScalar(n int) {
	if in.Kernel == PowBelow {
		whole := *in
		whole.Kernel = Pow
		Run([]Instr{whole}, n)
		return
	}
	argument := func(k, lane int) float64 {
		if in.Args[k] == nil {
			k = 0
		}
		return groupAt(in.Args[k], lane/Group*int(in.Steps[k]))[lane%Group]
	}
	for lane, dst := 0, unsafe.Slice(in.Dst, n); lane < n; lane++ {
		if in.Kernel == SinCos {
			dst[lane], unsafe.Slice(in.Second, n)[lane] = SinCosOf(argument(0, lane))
		} else {
			dst[lane] = in.Func(argument(0, lane), argument(1, lane))
		}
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
