// Package sparse holds patterns of sparse matrices, and factors symmetric quasi-definite ones.
package sparse

import "github.com/nadir/nadir/internal/lanes"

// A Pattern says where the entries of a matrix are, line by line. Its values are a separate list, in the same order.
// A symmetric matrix has, in line j, its entries (i, j) with i >= j.
type Pattern struct {
	Start []int32 // of each line in Index, and then the end
	Index []int32 // rising within a line
}

// Lines returns the number of lines.
func (p Pattern) Lines() int { return len(p.Start) - 1 }

// Line returns the indices of line k.
func (p Pattern) Line(k int) []int32 { return p.Index[p.Start[k]:p.Start[k+1]] }

// Of returns the part of some values that belongs to line k.
func (p Pattern) Of(values []float64, k int) []float64 { return values[p.Start[k]:p.Start[k+1]] }

// Add appends a line.
func (p *Pattern) Add(line ...int32) {
	if p.Start == nil {
		p.Start = []int32{0}
	}
	p.Index = append(p.Index, line...)
	p.Start = append(p.Start, int32(len(p.Index)))
}

// Empty returns a pattern with no lines.
func Empty() Pattern { return Pattern{Start: []int32{0}} }

// isRun reports whether a line is long, and has every index from its first to its last, so that vector kernels pay.
func isRun(line []int32) bool {
	return len(line) >= 2*lanes.Group && int(line[len(line)-1]-line[0]) == len(line)-1
}

// Dot returns the product of a line with a dense vector.
func Dot(line []int32, values, x []float64) (sum float64) {
	values = values[:len(line)]
	if isRun(line) {
		return lanes.Dot(values, x[line[0]:])
	}
	for k, i := range line {
		sum += values[k] * x[i]
	}
	return sum
}

// AddScaled adds a times a line to a dense vector.
func AddScaled(x []float64, a float64, line []int32, values []float64) {
	values = values[:len(line)]
	if isRun(line) {
		lanes.AddScaled(x[line[0]:][:len(line)], a, values)
		return
	}
	for k, i := range line {
		x[i] += a * values[k]
	}
}

// AddSymmetric adds to y the product of a symmetric matrix with x. Each line must begin with its diagonal entry.
func (p Pattern) AddSymmetric(y, values, x []float64) {
	for j := range p.Lines() {
		from, to := p.Start[j], p.Start[j+1]
		line, entries, sum := p.Index[from+1:to], values[from+1:to], values[from]*x[j]
		if isRun(line) {
			sum += Dot(line, entries, x)
			AddScaled(y, x[j], line, entries)
			line = nil
		}
		for k, i := range line {
			sum += entries[k] * x[i]
			y[i] += entries[k] * x[j]
		}
		y[j] += sum
	}
}

// Transpose returns the pattern with lines and indices swapped, for indices below n, and where each of its entries was.
func (p Pattern) Transpose(n int) (t Pattern, from []int32) {
	t, from = Pattern{make([]int32, n+2), make([]int32, len(p.Index))}, make([]int32, len(p.Index))
	for _, i := range p.Index {
		t.Start[i+2]++
	}
	for i := range n {
		t.Start[i+2] += t.Start[i+1]
	}
	for j := range p.Lines() {
		for k := p.Start[j]; k < p.Start[j+1]; k++ {
			at := &t.Start[p.Index[k]+1]
			t.Index[*at], from[*at] = int32(j), k
			*at++
		}
	}
	t.Start = t.Start[:n+1]
	return t, from
}
