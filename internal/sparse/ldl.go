package sparse

import (
	"errors"
	"slices"

	"github.com/nadir/nadir/internal/lanes"
)

// An Analysis is the order and the fill for all symmetric matrices of one pattern. It is immutable.
//
// L is sparse up to a tail, from which it is nearly full and is stored whole. Columns before the
// tail that reach most of its rows join it as a panel, so that the bulk of the work is in vector kernels.
type Analysis struct {
	order   []int32
	entries Pattern // of the ordered matrix, by rows of its lower triangle
	from    []int32 // where each is among the caller's values
	rows    Pattern // of L, in the columns before the tail
	columns Pattern // the same by columns, without the panel's part
	tail    int     // its first row
	panel   []int32 // the place of each column in the panel, or -1
	width   int     // of the panel
	work    float64
}

// ErrTooDense reports that a factor would pass [MaxEntries].
var ErrTooDense = errors.New("the factor has too many entries")

// MaxEntries limits a factor, to some 2 GB.
const MaxEntries = 150_000_000

// Analyze prepares to factor matrices of a pattern that has every diagonal entry.
func Analyze(p Pattern) (*Analysis, error) {
	a := &Analysis{order: order(p)}
	a.permute(p)
	parent, counts, err := a.count()
	if err != nil {
		return nil, err
	}
	a.findTail(counts)
	a.fill(parent, counts)
	return a, nil
}

// Work returns about how long a factorization takes, in scalar operations.
func (a *Analysis) Work() float64 { return a.work }

func (a *Analysis) permute(p Pattern) {
	n := p.Lines()
	place := make([]int32, n)
	for k, i := range a.order {
		place[i] = int32(k)
	}
	a.entries, a.from = Pattern{make([]int32, n+2), make([]int32, len(p.Index))}, make([]int32, len(p.Index))
	start := a.entries.Start
	for j := range n {
		for _, i := range p.Line(j) {
			start[max(place[i], place[j])+2]++
		}
	}
	for i := range n {
		start[i+2] += start[i+1]
	}
	for j := range n {
		for k := p.Start[j]; k < p.Start[j+1]; k++ {
			i := p.Index[k]
			at := &start[max(place[i], place[j])+1]
			a.entries.Index[*at], a.from[*at] = min(place[i], place[j]), k
			*at++
		}
	}
	a.entries.Start = start[:n+1]
}

// count returns the elimination tree, and the entries below the diagonal in each column of L (Liu, 1990).
func (a *Analysis) count() (parent, counts []int32, err error) {
	n, total := len(a.order), 0
	parent, counts = slices.Repeat([]int32{-1}, n), make([]int32, n)
	seen := make([]int32, n)
	for i := range int32(n) {
		seen[i] = i
		for _, k := range a.entries.Line(int(i)) {
			for ; seen[k] != i; k = parent[k] {
				if parent[k] < 0 {
					parent[k] = i
				}
				seen[k] = i
				counts[k]++
				total++
			}
		}
		if total > MaxEntries {
			return nil, nil, ErrTooDense
		}
	}
	return parent, counts, nil
}

// findTail starts the tail where the rest of L is two thirds full; vector kernels would gain even on less.
func (a *Analysis) findTail(counts []int32) {
	const shortest = 3 * lanes.Group
	n := len(counts)
	a.tail = n
	for k := n - 1; k >= 0 && 3*int(counts[k]) >= 2*(n-1-k); k-- {
		if n-k >= shortest {
			a.tail = k
		}
	}
}

// fill finds the patterns of L.
func (a *Analysis) fill(parent, counts []int32) {
	n, tail := len(a.order), int32(a.tail)
	size := 0
	for _, count := range counts[:tail] {
		size += int(count)
	}
	seen, inTail := make([]int32, n), make([]int32, tail)
	reached := Pattern{make([]int32, 1, n+1), make([]int32, 0, size)}
	for i := range int32(n) {
		seen[i] = i
		for _, k := range a.entries.Line(int(i)) {
			for ; k < tail && seen[k] != i; k = parent[k] {
				seen[k], reached.Index = i, append(reached.Index, k)
				if i >= tail {
					inTail[k]++
				}
			}
		}
		reached.Add()
	}
	whole, _ := reached.Transpose(a.tail)
	a.rows, _ = whole.Transpose(n)

	a.panel, a.columns = make([]int32, tail), Pattern{make([]int32, 1, tail+1), reached.Index[:0]}
	for k := range a.tail {
		column := whole.Line(k)
		a.panel[k] = -1
		if a.tail < n && 4*int(inTail[k]) > n-a.tail { // a vector kernel is over sixteen times as fast as a scattered product
			a.panel[k], column = int32(a.width), column[:len(column)-int(inTail[k])]
			a.width++
		}
		a.columns.Add(column...)
		a.work += float64(len(column)+2) * float64(len(column)+2)
	}
	const speed, call = 8, 10 // of a vector kernel; and the cost of calling one
	t := float64(n - a.tail)
	a.work += t * t / 2 * ((float64(a.width)+t/3)/speed + call)
}

// An LDL is a factorization L·D·Lᵀ without pivoting. A quasi-definite matrix has one in any order (Vanderbei, 1995).
type LDL struct {
	*Analysis
	values, inverse []float64   // of the sparse columns; of D
	dense           [][]float64 // the tail's rows: the panel, then the tail's own columns
	next            []int32
	row, scaled     []float64
}

// NewLDL returns the memory for one.
func (a *Analysis) NewLDL() *LDL {
	n := len(a.order)
	f := &LDL{Analysis: a, values: make([]float64, len(a.columns.Index)), inverse: make([]float64, n), next: make([]int32, a.tail),
		row: lanes.Make(n), scaled: lanes.Make(a.width + n - a.tail)}
	for t := range n - a.tail {
		f.dense = append(f.dense, lanes.Make(a.width+t))
	}
	return f
}

// Factor factors a matrix, and returns how many pivots are negative, which is
// how many of its eigenvalues are. It reports false if one is zero or not finite.
func (f *LDL) Factor(values []float64) (negative int, ok bool) {
	copy(f.next, f.columns.Start)
	clear(f.row)
	for i := range f.order {
		for k := f.entries.Start[i]; k < f.entries.Start[i+1]; k++ {
			f.row[f.entries.Index[k]] = values[f.from[k]]
		}
		pivot := f.row[i] - f.sparseRow(i)
		if i >= f.tail {
			pivot -= f.denseRow(i)
		}
		f.row[i], f.inverse[i] = 0, 1/pivot
		if !lanes.Finite(pivot) || !lanes.Finite(f.inverse[i]) {
			return 0, false
		}
		if pivot < 0 {
			negative++
		}
	}
	return negative, true
}

// sparseRow solves for row i of L in the columns before the tail, and returns what they take from its pivot.
func (f *LDL) sparseRow(i int) (taken float64) {
	row, start, index, values := f.row, f.columns.Start, f.columns.Index, f.values
	if i >= f.tail {
		clear(f.scaled[:f.width])
	}
	for _, k := range f.rows.Line(i) {
		y, from, end := row[k], start[k], f.next[k]
		column := values[from:end]
		for p, j := range index[from:end] {
			row[j] -= column[p] * y
		}
		l := y * f.inverse[k]
		row[k], taken = 0, taken+l*y
		if i >= f.tail && f.panel[k] >= 0 {
			f.dense[i-f.tail][f.panel[k]], f.scaled[f.panel[k]] = l, y
		} else {
			values[end], f.next[k] = l, end+1
		}
	}
	return taken
}

// denseRow does the same in the tail's columns.
func (f *LDL) denseRow(i int) (taken float64) {
	own := f.dense[i-f.tail]
	for t, earlier := range f.dense[:i-f.tail] {
		y := f.row[f.tail+t] - lanes.Dot(earlier, f.scaled)
		l := y * f.inverse[f.tail+t]
		f.row[f.tail+t], f.scaled[f.width+t], own[f.width+t], taken = 0, y, l, taken+l*y
	}
	return taken
}

// Solve replaces x with the solution for that right side.
func (f *LDL) Solve(x []float64) {
	y, whole, start, index, values := f.row, f.scaled, f.columns.Start, f.columns.Index, f.values
	for k, i := range f.order {
		y[k] = x[i]
	}
	for k, place := range f.panel {
		yk, column := y[k], values[start[k]:start[k+1]]
		for p, j := range index[start[k]:][:len(column)] {
			y[j] -= column[p] * yk
		}
		if place >= 0 {
			whole[place] = yk
		}
	}
	for t, row := range f.dense {
		whole[f.width+t] = y[f.tail+t] - lanes.Dot(row, whole)
	}
	clear(whole[:f.width])
	lanes.Multiply(whole[f.width:], whole[f.width:], f.inverse[f.tail:])
	for t, row := range slices.Backward(f.dense) {
		y[f.tail+t] = whole[f.width+t]
		lanes.AddScaled(whole[:len(row)], -y[f.tail+t], row)
	}
	for k := f.tail - 1; k >= 0; k-- {
		sum, place := y[k]*f.inverse[k], f.panel[k]
		column := values[start[k]:start[k+1]]
		for p, j := range index[start[k]:][:len(column)] {
			sum -= column[p] * y[j]
		}
		if place >= 0 {
			sum += whole[place]
		}
		y[k] = sum
	}
	for k, i := range f.order {
		x[i] = y[k]
	}
}
