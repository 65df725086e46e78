// Package table reads columns of numbers from files as people save them.
//
// It works out the layout from the first lines, and then streams the rest,
// keeping only the columns that are wanted. What could be read in two ways is an error.
package table

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"

	"github.com/nadir/nadir/internal/lanes"
)

// Limits on a file.
const (
	MaxRows   = 100_000_000
	maxRecord = 16 << 20 // bytes
)

// Options help to read a file. The zero value works.
type Options struct {
	Wanted  []string // names that the header probably has
	Decimal byte     // '.' or ','; 0 works it out
	Size    int64    // of the file in bytes, if known
}

// A Table is a file whose layout is known, and whose rows are still to be read.
type Table struct {
	Names    []string // of the columns; x and y, or x1, x2, ... and y, without a header
	Headless bool

	Options
	layout
	scanner *bufio.Scanner
	line    int    // of the last record scanned
	head    []line // scanned for the layout, from the first row of data
	skipped int
}

// A line is a record: one line of the file, or several if a quoted cell has line breaks.
type line struct {
	number int
	text   []byte
}

// Open reads enough of some text to find its layout.
func Open(r io.Reader, options Options) (*Table, error) {
	t := &Table{Options: options, scanner: bufio.NewScanner(r)}
	t.scanner.Buffer(make([]byte, 64<<10), maxRecord)
	t.scanner.Split(SplitLines)
	for size := 0; len(t.head) < 300 && size < 1<<20; {
		next, ok := t.next()
		if !ok {
			break
		}
		if bytes.IndexByte(next.text, 0) >= 0 {
			return nil, errors.New("this is not a text file; save it as CSV in UTF-8, or as .xlsx")
		}
		if size += len(next.text) + 1; len(bytes.TrimSpace(next.text)) > 0 {
			t.head = append(t.head, line{next.number, bytes.Clone(next.text)})
		}
	}
	if err := t.failure(); err != nil {
		return nil, err
	}
	return t, t.sniff()
}

// SplitLines ends a line at LF, CRLF or a lone CR.
func SplitLines(data []byte, atEOF bool) (advance int, token []byte, err error) {
	if end := bytes.IndexByte(data[:min(len(data), 4096)], '\n'); end > 0 && bytes.IndexByte(data[:end], '\r') < 0 {
		return end + 1, data[:end], nil
	}
	if !atEOF && bytes.IndexByte(data, '\r') < 0 && bytes.IndexByte(data, '\n') < 0 { // a long line is offered again with each piece that is read
		return 0, nil, nil
	}
	for i, c := range data {
		switch {
		case c > '\r':
		case c == '\n':
			return i + 1, data[:i], nil
		case c == '\r' && i+1 < len(data) && data[i+1] == '\n':
			return i + 2, data[:i], nil
		case c == '\r' && (i+1 < len(data) || atEOF):
			return i + 1, data[:i], nil
		}
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// next returns the next record, which is valid until the one after.
func (t *Table) next() (line, bool) {
	if !t.scanner.Scan() {
		return line{}, false
	}
	t.line++
	record := line{t.line, t.scanner.Bytes()}
	for joined := 0; bytes.IndexByte(record.text, '"') >= 0 && !isComment(record.text) && opensQuote(record.text) && joined < 1000; joined++ {
		if record.text = append(bytes.Clone(record.text), '\n'); !t.scanner.Scan() {
			break
		}
		t.line++
		record.text = append(record.text, t.scanner.Bytes()...)
	}
	return record, true
}

func (t *Table) failure() error {
	if errors.Is(t.scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than the limit of %d bytes", t.line+1, maxRecord)
	}
	return t.scanner.Err()
}

// Data is what was read.
type Data struct {
	Columns [][]float64
	Rows    int
	Skipped int // rows with an empty or NA cell in a column that was read

	jumps []jump
}

// A jump is a row that is not on the line after the row before.
type jump struct{ row, line int }

// Line returns the line of the file that a row came from.
func (d *Data) Line(row int) int {
	j := d.jumps[sort.Search(len(d.jumps), func(k int) bool { return d.jumps[k].row > row })-1]
	return j.line + row - j.row
}

// Read returns the columns at the given places among Names.
func (t *Table) Read(ctx context.Context, places []int) (*Data, error) {
	d, room := &Data{Columns: make([][]float64, len(places)), Skipped: t.skipped}, 1<<16
	if size := 0; t.Size > 0 && len(t.head) > 0 {
		for _, l := range t.head {
			size += len(l.text) + 1
		}
		room = min(int(1.1*float64(t.Size)*float64(len(t.head))/float64(size))+64, MaxRows)
	}
	var full [][][]float64 // blocks that have run out of room; growing by copies would take more memory
	var cells [][]byte
	row, previous, summary := make([]float64, len(places)), -1, 0
	for k := 0; ; k++ {
		var record line
		if k < len(t.head) {
			record = t.head[k]
		} else if next, ok := t.next(); ok {
			record = next
		} else {
			break
		}
		if k%(1<<14) == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if !t.readPlain(record.text, places, row) {
			cells = t.split(cells[:0], record.text)
			// A full row whose unused first cell starts with # is data, unless what follows is a label that was struck out.
			if len(cells) == 0 || isComment(record.text) && !isMissing(cells[0]) &&
				(len(cells) != len(t.Names) || slices.Contains(places, 0) || isSummary(bytes.TrimLeft(record.text, "#%/ "))) {
				continue
			}
			if missing, err := t.readCells(cells, places, row); err != nil {
				return nil, fmt.Errorf("line %d: %w", record.number, err)
			} else if missing {
				d.Skipped++
				continue
			}
		}
		if !isSummary(record.text) {
			summary = 0
		} else if summary == 0 {
			summary = d.Rows
		}
		if d.Rows == MaxRows {
			return nil, fmt.Errorf("there are more than %d rows, which is the limit", MaxRows)
		}
		if len(places) > 0 && len(d.Columns[0]) == cap(d.Columns[0]) {
			if d.Rows > 0 {
				full, room = append(full, slices.Clone(d.Columns)), max(1<<16, d.Rows/8)
			}
			for c := range d.Columns {
				d.Columns[c] = lanes.Make(room)[:0]
			}
		}
		for c, x := range row {
			d.Columns[c] = append(d.Columns[c], x)
		}
		if record.number != previous+1 {
			d.jumps = append(d.jumps, jump{d.Rows, record.number})
		}
		d.Rows, previous = d.Rows+1, record.number
	}
	if summary > 0 && d.Rows-summary <= 3 {
		return nil, fmt.Errorf("line %d looks like a summary of the rows above it, and not data; delete it, or put # in front", d.Line(summary))
	}
	for c := 0; full != nil && c < len(places); c++ {
		whole := lanes.Make(d.Rows)[:0]
		for _, block := range full {
			whole, block[c] = append(whole, block[c]...), nil
		}
		d.Columns[c] = append(whole, d.Columns[c]...)
	}
	return d, t.failure()
}

// readPlain is the fast way through a line with the usual number of cells, no quotes and plain numbers. It reports whether the line was one.
func (t *Table) readPlain(text []byte, places []int, row []float64) bool {
	if t.delimiter == spaces || len(text) == 0 || text[0]-'0' > 9 && isComment(text) {
		return false
	}
	for column, at := 0, 0; column < len(t.Names); column++ {
		if c := slices.Index(places, column); c >= 0 {
			length := 0
			if row[c], length = scanPlain(text[at:], t.marks[column]); length == 0 {
				return false
			}
			at += length
		} else {
			for ; at < len(text) && text[at] != t.delimiter; at++ {
				if text[at] == '"' {
					return false
				}
			}
		}
		if at == len(text) || text[at] != t.delimiter {
			return at == len(text) && column == len(t.Names)-1
		}
		at++
	}
	return false
}

func (t *Table) readCells(cells [][]byte, places []int, row []float64) (missing bool, err error) {
	if len(cells) > len(t.Names) || t.delimiter == spaces && len(cells) < len(t.Names) && len(t.Names) > 2 {
		return false, fmt.Errorf("expected %d cells, and found %d; check for a stray or missing separator", len(t.Names), len(cells))
	}
	for c, column := range places {
		if column >= len(cells) || isMissing(cells[column]) {
			missing = true
		} else if row[c], err = t.number(cells[column], column); err != nil {
			return false, err
		}
	}
	return missing, nil
}
