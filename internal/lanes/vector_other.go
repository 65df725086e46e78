//go:build !amd64 || purego

package lanes

var active = portable

func runVector(code []Instr, _ int) []Instr { return code }

func dotVector(_, _ []float64, _ int) (sum float64, done int) { return 0, 0 }
