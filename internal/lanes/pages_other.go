//go:build !linux

package lanes

func wantHugePages([]float64) {}
