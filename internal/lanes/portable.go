package lanes

import (
	"math"
	"unsafe"
)

// This file is what the generated portable kernels stand on.

// groupAt returns the lanes at an offset in bytes. An array's bounds need no checks.
func groupAt(row *float64, offset int) *[Group]float64 {
	return (*[Group]float64)(unsafe.Add(unsafe.Pointer(row), offset))
}

// runPortable runs code up to the first instruction that it declines, and returns the rest.
func runPortable(code []Instr, n int) []Instr {
	for len(code) > 0 && code[0].Kernel != Scalar && portableKernels[code[0].Kernel](&code[0], 8*n) {
		code = code[1:]
	}
	return code
}

// dotPortable keeps several sums, to hide the latency of adding.
func dotPortable(a, b *float64, groups, step int) float64 {
	var s0, s1, s2, s3 float64
	for k := range groups {
		a, b := groupAt(a, k*Row), groupAt(b, k*step)
		s0, s1, s2, s3 = s0+a[0]*b[0], s1+a[1]*b[1], s2+a[2]*b[2], s3+a[3]*b[3]
		s0, s1, s2, s3 = s0+a[4]*b[4], s1+a[5]*b[5], s2+a[6]*b[6], s3+a[7]*b[7]
	}
	return (s0 + s1) + (s2 + s3)
}

// quickChain is [ChainOf] with one branch. Adding 0 turns -0 into 0.
func quickChain(a, b float64) float64 {
	product := float64(a*b) + 0
	if math.IsNaN(product) && (a == 0 || b == 0) {
		return 0
	}
	return product
}

// lesser and greater give b if either is NaN. The built-in min and max are several times slower.
func lesser(a, b float64) float64 {
	if a < b {
		return a
	}
	return b
}

func greater(a, b float64) float64 {
	if a > b {
		return a
	}
	return b
}
