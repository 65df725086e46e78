//go:build !purego

package lanes

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var available = func() []instructionSet {
	switch {
	case cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ:
		return []instructionSet{portable, avx2, avx512}
	case cpu.X86.HasAVX2 && cpu.X86.HasFMA:
		return []instructionSet{portable, avx2}
	}
	return []instructionSet{portable}
}()

func runKernels(code []Instr, n int) []Instr {
	switch first := (*byte)(unsafe.Pointer(&code[0])); active {
	case avx512:
		return code[len(code)-runAVX512(first, len(code), 8*n):]
	case avx2:
		return code[len(code)-runAVX2(first, len(code), 8*n):]
	}
	return runPortable(code, n)
}

func dotGroups(a, b *float64, groups, step int) float64 {
	switch active {
	case avx512:
		return dotAVX512(a, b, groups, step)
	case avx2:
		return dotAVX2(a, b, groups, step)
	}
	return dotPortable(a, b, groups, step)
}
