// Package qr keeps the triangular factor of a tall matrix that arrives a block
// of rows at a time. Blocks are stored by column, as tapes produce them, so the
// work runs in lanes; gonum's QR wants the whole matrix, by rows.
package qr

import (
	"math"

	"github.com/nadir/nadir/internal/lanes"
)

// Absorb updates r, an upper triangle stored by rows in a square, by Householder
// reflections, so that rᵀr gains blockᵀblock. It overwrites the block's columns.
func Absorb(r []float64, columns [][]float64) {
	n := len(columns)
	for j, v := range columns {
		row, below := r[j*n:][:n], lanes.Dot(v, v)
		if below == 0 {
			continue
		}
		// The reflection is along (head, v). It would negate the row, which is put right at once.
		norm := math.Sqrt(row[j]*row[j] + below)
		head := row[j] + norm
		for k := j + 1; k < n; k++ {
			share := (head*row[k] + lanes.Dot(v, columns[k])) / norm / head
			row[k] = share*head - row[k]
			lanes.AddScaled(columns[k], -share, v)
		}
		row[j] = norm
	}
}

// Columns returns the columns of a new block.
func Columns(count, rows int) [][]float64 {
	memory, columns := lanes.Make(count*lanes.Pad(rows)), make([][]float64, count)
	for k := range columns {
		columns[k] = memory[k*lanes.Pad(rows):][:rows]
	}
	return columns
}

// Merge absorbs another triangle into r. scratch is a square block.
func Merge(r, other []float64, scratch [][]float64) {
	for k, column := range scratch {
		for i := range column {
			column[i] = other[i*len(scratch)+k]
		}
	}
	Absorb(r, scratch)
}

// Norm returns the length of column k of a triangle of size n.
func Norm(r []float64, n, k int) float64 {
	sum := 0.0
	for i := range k + 1 {
		sum += r[i*n+k] * r[i*n+k]
	}
	return math.Sqrt(sum)
}
