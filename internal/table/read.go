package table

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sort"
	"strconv"

	"github.com/nadir/nadir/internal/lanes"
)

// Data is what was read.
type Data struct {
	Columns []Column // as they were requested
	Rows    int
	Account

	jumps []jump
}

// An Account says which part of a file was read, and what was left out of it.
type Account struct {
	Sheet       string // empty for a text
	First, Last int    // the lines of the table's rows
	IsPart      bool   // the file has more than the table and comments, so the lines were a choice
	Rivals      int    // other tables that hold the same columns
	Rest        int    // the line where rows go on that seem to be another table's, or 0
	Skips       []Skip
}

// A Skip counts the rows that were left out for one reason.
type Skip struct {
	Reason Reason
	Count  int
	Line   int // of the first
}

// Skipped returns the number of rows that were left out.
func (a Account) Skipped() (count int) {
	for _, skip := range a.Skips {
		count += skip.Count
	}
	return count
}

func (a *Account) skip(reason Reason, line int) {
	k := slices.IndexFunc(a.Skips, func(s Skip) bool { return s.Reason == reason })
	if k < 0 {
		k, a.Skips = len(a.Skips), append(a.Skips, Skip{Reason: reason, Line: line})
	}
	a.Skips[k].Count++
}

// A jump is a row that is not on the line after the row before.
type jump struct{ row, line int }

// Line returns the line of the file that a row came from.
func (d *Data) Line(row int) int {
	j := d.jumps[sort.Search(len(d.jumps), func(k int) bool { return d.jumps[k].row > row })-1]
	return j.line + row - j.row
}

// A reading is a table on its way into memory.
type reading struct {
	*walker
	Data
	readers   []*columnReader
	byColumn  []int // the reader of each column, or -1
	row       []float64
	stores    []store // one for each reader, and then one for each reader's dates with the month first
	hasGroups bool
	previous  int // the line of the last row used
}

// Read returns some columns. It can be called once.
func (t *Table) Read(ctx context.Context, requests []Request) (*Data, error) {
	r := t.newReading(requests)
	t.block = block{} // so that the text can be collected as it is passed
	for count := 0; ; count++ {
		const often = 1 << 14 // rows, which take a millisecond or two
		if count%often == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if count%(16*often) == 16*often-1 && r.sheet == nil {
			runtime.GC() // or the text that has been passed would pile up to the size of the columns, which cost nothing to mark
		}
		if r.Rows == MaxRows {
			return nil, fmt.Errorf("there are more than %d rows, which is the limit", MaxRows)
		}
		if isPlain, isWhole := r.readPlain(); isPlain {
			if r.Last = r.line; isWhole {
				r.keep(r.line)
			} else {
				r.skip(Missing, r.line)
			}
			continue
		}
		s, ok := r.step()
		if !ok {
			return r.finish()
		}
		if err := r.account(s); err != nil {
			return nil, fmt.Errorf("line %d: %w", s.line, err)
		}
	}
}

func (t *Table) newReading(requests []Request) *reading {
	r := &reading{byColumn: slices.Repeat([]int{-1}, t.width), row: make([]float64, 2*len(requests)), stores: make([]store, 2*len(requests))}
	r.IsPart = t.hasPreamble
	if t.matches >= named {
		r.Rivals = t.rivals
	}
	marks, fileMark := t.marks()
	var keys []int
	for k, request := range requests {
		reader := &columnReader{Request: request, name: cmp.Or(t.Names[request.Place], fmt.Sprint(request.Place+1)), sheet: t.start.sheet,
			mark: cmp.Or(t.options.Decimal, marks[request.Place]), fileMark: fileMark, codes: map[string]int{}}
		if reader.order = t.options.Dates; fileMark == 0 && t.mayHaveThousands(request.Place) {
			reader.isGrouped = true
		}
		reader.excluded = [2]bool{reader.order == MonthFirst, reader.order == DayFirst}
		if r.readers, r.byColumn[request.Place] = append(r.readers, reader), k; !request.Groups && !t.isWordy(request.Place) {
			keys = append(keys, request.Place)
		}
		r.stores[k].room, r.hasGroups = t.expectedRows(), r.hasGroups || request.Groups
	}
	if keys == nil {
		keys = t.keys()
	}
	r.walker = newWalker(t.start, t.shape, keys)
	r.resumes, r.categories = t.sample[0].line, t.categories(requests)
	return r
}

// categories returns the labels that recur in a column of groups, or three times running in any other.
func (b block) categories(requests []Request) map[string]bool {
	found := map[string]bool{}
	for column := range b.width {
		seen, isGroups := map[string]bool{}, slices.Contains(requests, Request{column, true})
		for k, r := range b.sample {
			if label := r.cell(column); !b.holdsValues(column) && summaryOf(label) != noSummary {
				isThird := k > 1 && bytes.Equal(label, b.sample[k-1].cell(column)) && bytes.Equal(label, b.sample[k-2].cell(column))
				found[string(label)] = found[string(label)] || isThird || isGroups && seen[string(label)]
				seen[string(label)] = true
			}
		}
	}
	return found
}

// mayHaveThousands reports whether a column between semicolons has numbers such as 700, so that its 1.100 may be a thousand and more.
func (b block) mayHaveThousands(column int) bool {
	return b.start.delimiter == ';' && slices.ContainsFunc(b.sample, func(r record) bool {
		n, err := strconv.Atoi(string(r.cell(column)))
		return err == nil && n >= 100
	})
}

// isWordy reports whether a column starts with words, such as yes and no. Its cells then say nothing of where the table ends.
func (b block) isWordy(column int) bool {
	return !b.holdsValues(column) && isProse(b.sample[0].cell(column))
}

// marks returns the first decimal mark that each column's sample shows, and the first of all.
func (b block) marks() (marks []byte, first byte) {
	marks = make([]byte, b.width)
	for _, r := range b.sample {
		for column, cell := range r.cells[:min(len(r.cells), b.width)] {
			if _, plain := scanPlain(cell, '.'); marks[column] == 0 && (r.text != nil || plain < len(cell)) && commentMark(r.cells[0]) == 0 {
				marks[column] = amountOf(cell).mark()
				first = cmp.Or(first, marks[column])
			}
		}
	}
	return marks, first
}

// expectedRows estimates the length of the table from the size of the file.
func (t *Table) expectedRows() int {
	const spare = 1.1
	size := 0
	for _, r := range t.sample {
		size += len(r.text) + 1
	}
	if t.options.Size == 0 || t.start.sheet != nil || !t.isOpen {
		return t.rows + 1
	}
	return min(int(spare*float64(t.options.Size)*float64(len(t.sample))/float64(size))+glance, MaxRows)
}

// account uses a row, or counts it as skipped, or returns its fault. Only a plain line goes another way.
func (r *reading) account(s step) error {
	r.First, r.Last = cmp.Or(r.First, s.line), s.last
	if s.fault != nil {
		return s.fault
	}
	isGiven := s.skip == ""
	for k, reader := range r.readers {
		if cell := s.cell(reader.Place); isGiven && (len(cell) == 0 || isMissing(cell) && !(reader.Groups && isWord(cell))) {
			s.skip = Missing
		} else if isGiven && !reader.Groups {
			x, err := reader.read(cell, s.line)
			if err != nil {
				return err
			}
			r.row[k], r.row[len(r.readers)+k] = x[0], x[1]
		}
	}
	if s.skip != "" {
		r.skip(s.skip, s.line)
		return nil
	}
	for k, reader := range r.readers {
		if reader.Groups {
			code, err := reader.code(s.cell(reader.Place))
			if err != nil {
				return err
			}
			r.row[k] = code
		}
	}
	r.keep(s.line)
	return nil
}

// isWord reports whether a sign of a missing value could also be a group, as none is of a treatment, ND of states and - of a test.
func isWord(cell []byte) bool {
	return slices.Contains([]string{"none", "None", "nil", "ND", "-"}, string(cell))
}

func (r *reading) keep(line int) {
	for k, reader := range r.readers {
		if r.stores[k].add(r.row[k]); reader.kind == date {
			r.stores[len(r.readers)+k].add(r.row[len(r.readers)+k])
		}
	}
	if line != r.previous+1 || r.Rows == 0 {
		r.jumps = append(r.jumps, jump{r.Rows, line})
	}
	r.Rows, r.previous = r.Rows+1, line
}

func (r *reading) finish() (*Data, error) {
	for rest, count := r.cursor, 0; count < glance && !r.IsPart; count++ {
		after, ok := rest.next()
		if !ok {
			break
		}
		r.IsPart = len(after.cells) > 0 && commentMark(after.cells[0]) == 0
	}
	if err := r.failure(); err != nil {
		return nil, err
	}
	if r.sheet != nil {
		r.Sheet = r.sheet.name
	}
	var columns [][]float64
	for k := range r.readers {
		columns = append(columns, r.stores[k].all())
	}
	if r.Rest = r.rest; r.endsWithSums(columns) {
		r.Rows--
		r.skip(Summary, r.previous)
	}
	for k, reader := range r.readers {
		column, err := reader.finish(columns[k][:r.Rows], r.stores[len(r.readers)+k].all())
		if err != nil {
			return nil, err
		}
		r.Columns = append(r.Columns, column)
	}
	return &r.Data, nil
}

// endsWithSums reports whether the last row has the sum of each column, whatever its label.
func (r *reading) endsWithSums(columns [][]float64) bool {
	const fewest, rounding = 5, 1e-9 // rows, since 1 + 2 is 3
	for k, column := range columns {
		last := len(column) - 1
		if last+1 < fewest || r.readers[k].kind != number || !(math.Abs(lanes.Sum(column[:last])-column[last]) < rounding*math.Abs(column[last])) {
			return false
		}
	}
	return len(columns) > 1
}

// A store holds a column in blocks, since growing by copies would take more memory.
type store struct {
	full   [][]float64
	block  []float64
	room   int
	length int
}

func (s *store) add(x float64) {
	if len(s.block) == cap(s.block) {
		const least, share = 1 << 10, 4
		if s.block != nil {
			s.full, s.length, s.room = append(s.full, s.block), s.length+len(s.block), 0
		}
		s.block = lanes.Make(cmp.Or(s.room, max(least, s.length/share)))[:0]
	}
	s.block = append(s.block, x)
}

func (s *store) all() []float64 {
	if s.full == nil {
		return s.block
	}
	whole := lanes.Make(s.length + len(s.block))[:0]
	for k, block := range s.full {
		whole, s.full[k] = append(whole, block...), nil
	}
	return append(whole, s.block...)
}
