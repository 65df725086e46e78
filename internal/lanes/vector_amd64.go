//go:build !purego

package lanes

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// The assembly reads Instr at fixed offsets; these lines stop compiling if it changes.
var (
	_ = [1]struct{}{}[unsafe.Sizeof(Instr{})-56]
	_ = [1]struct{}{}[unsafe.Offsetof(Instr{}.Args)-16]
	_ = [1]struct{}{}[unsafe.Offsetof(Instr{}.Kernel)-51]
)

var active = func() instructionSet {
	switch {
	case cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ:
		return avx512
	case cpu.X86.HasAVX2 && cpu.X86.HasFMA:
		return avx2
	}
	return portable
}()

// runVector runs code up to the first instruction that it declines, and returns the rest.
func runVector(code []Instr, n int) []Instr {
	first, left := (*byte)(unsafe.Pointer(&code[0])), len(code)
	switch active {
	case avx512:
		left = runAVX512(first, left, 8*n)
	case avx2:
		left = runAVX2(first, left, 8*n)
	}
	return code[len(code)-left:]
}

// dotVector multiplies and adds as many whole groups as it can, and returns how many lanes that was.
func dotVector(a, b []float64, step int) (sum float64, done int) {
	groups := len(a) / Group
	switch {
	case groups == 0 || active == portable:
		return 0, 0
	case active == avx512:
		return dotAVX512(&a[0], &b[0], groups, step), groups * Group
	}
	return dotAVX2(&a[0], &b[0], groups, step), groups * Group
}
