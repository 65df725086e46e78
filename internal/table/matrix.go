package table

import (
	"context"
	"fmt"
)

// A Matrix is all the numbers of a table, row by row.
type Matrix struct {
	Rows, Columns int
	Values        []float64
	Account
}

// Matrix reads every column but those at the left that name the rows. No row may be left out, since the others would move up.
func (t *Table) Matrix(ctx context.Context) (*Matrix, error) {
	first := t.columns()[0]
	isIndex := t.Names[0] == "" && t.Names[t.width-1] != "" || t.Names[0] == "Unnamed: 0" // as pandas and R write it
	if cell := t.sample[0].cell(0); first == 0 && t.width > 1 && (isIndex || looksDated(cell) && !isNumber(cell)) {
		first = 1
	}
	if t.header == nil && t.hasPreamble { // with no header to show where the rows start, the line above may be a broken one
		return nil, fmt.Errorf("what lies above line %d is no header, and no row of numbers; mend it, or put # in front", t.sample[0].line)
	}
	var requests []Request
	for place := first; place < t.width; place++ {
		requests = append(requests, Request{Place: place})
	}
	isCount, top := t.header == nil && first > 0 && len(requests) > 1 && len(t.sample) > 1, t.sample[0].line
	d, err := t.Read(ctx, requests)
	if err != nil {
		return nil, err
	}
	for _, skip := range d.Skips {
		if skip.Reason == Missing {
			return nil, fmt.Errorf("line %d has an empty cell, and a matrix needs a number in each", skip.Line)
		}
	}
	m := &Matrix{d.Rows, len(requests), make([]float64, d.Rows*len(requests)), d.Account}
	for j, column := range d.Columns {
		isCount = isCount && d.Rows > 0 && column.Values[0] == float64(j+1)
	}
	if isCount {
		return nil, fmt.Errorf("line %d may be a row, or a header that numbers the columns; if it is a header, empty its first cell, and if not, put one above it", top)
	}
	const block = 64 // rows; they stay in the cache while their columns are filled in
	for top := 0; top < d.Rows; top += block {
		for j, column := range d.Columns {
			for i, x := range column.Values[top:min(top+block, d.Rows)] {
				m.Values[(top+i)*m.Columns+j] = x
			}
		}
	}
	return m, nil
}
