//go:build !(amd64 || arm64) || purego

package lanes

var available = []instructionSet{portable}

func runKernels(code []Instr, n int) []Instr { return runPortable(code, n) }

func dotGroups(a, b *float64, groups, step int) float64 { return dotPortable(a, b, groups, step) }
