//go:build !purego

package lanes

import "unsafe"

var available = []instructionSet{portable, neon} // every arm64 processor has it

func runKernels(code []Instr, n int) []Instr {
	if active == neon {
		return code[len(code)-runNEON((*byte)(unsafe.Pointer(&code[0])), len(code), 8*n):]
	}
	return runPortable(code, n)
}

func dotGroups(a, b *float64, groups, step int) float64 {
	if active == neon {
		return dotNEON(a, b, groups, step)
	}
	return dotPortable(a, b, groups, step)
}
