package table

import (
	"bytes"
	"math"
	"slices"
)

// A trend is how a sorted column goes on from row to row. It shows whether the rows after a break are the same table's.
type trend struct {
	column int
	step   float64 // the largest, with its sign; 0 if no column is sorted
}

func plainValue(cell []byte) float64 {
	if x, length := scanPlain(bytes.Replace(cell, []byte(","), []byte("."), 1), '.'); length == len(cell) && length > 0 {
		return x
	}
	return math.NaN()
}

// steps returns how far one row is past another, in the largest steps. It is NaN if that is not known.
func (t trend) steps(from, to record) float64 {
	if t.step == 0 {
		return math.NaN()
	}
	return (plainValue(to.cell(t.column)) - plainValue(from.cell(t.column))) / t.step
}

// trendOf returns that of the most evenly spaced among some columns that are sorted in the first rows.
func trendOf(rows []record, columns []int) (best trend) {
	const fewest, most = 2, 7 // steps
	bestEvenness := -1.0
	for _, column := range columns {
		var steps []float64
		for k := 1; k < len(rows) && k <= most && rows[k].line == rows[k-1].last+1; k++ {
			steps = append(steps, plainValue(rows[k].cell(column))-plainValue(rows[k-1].cell(column)))
		}
		if len(steps) < fewest {
			break
		}
		short, long := slices.Min(steps), slices.Max(steps)
		if long <= 0 {
			short, long = long, short
		}
		if evenness := short / long; evenness >= 0 && evenness > bestEvenness {
			best, bestEvenness = trend{column, long}, evenness
		}
	}
	return best
}
