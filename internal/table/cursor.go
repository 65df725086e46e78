package table

import (
	"bytes"
	"fmt"
	"io"
	"unicode"
)

// A record is one row of a sheet, or one line of a text, or several if a quoted cell has line breaks.
type record struct {
	line, last int
	cells      [][]byte // trimmed, and without the empty ones at the end
	text       []byte   // its first line; nil in a sheet
	fault      error    // why it cannot be divided into cells
}

func (r record) cell(column int) []byte {
	if column < len(r.cells) {
		return r.cells[column]
	}
	return nil
}

// A cursor is a place in a file. A copy of one looks ahead, and leaves the original where it was.
type cursor struct {
	line int // the last that was read

	sheet  *sheet // or else:
	chunk  *chunk
	at     int
	passed []byte // the last line, if it went by the quick path
	dialect
}

func (c *cursor) next() (r record, ok bool) {
	r.line = c.line + 1
	if c.sheet != nil {
		if r.cells, ok = c.sheet.row(c.line); ok {
			c.line++
		}
	} else if r.text, ok = c.nextLine(); ok {
		r.cells, r.fault = c.divide(r.text)
	}
	r.last, r.cells = c.line, trim(r.cells)
	return r, ok
}

// failure returns why the file ended before its end, if it did.
func (c *cursor) failure() error {
	switch {
	case c.sheet != nil:
		return c.sheet.err
	case c.chunk.err == errLongLine:
		return fmt.Errorf("line %d is longer than the limit of %d bytes", c.line+1, maxLine)
	case c.chunk.err == io.EOF:
		return nil
	}
	return c.chunk.err
}

// isBlank counts the NULs that instruments pad with.
func isBlank(r rune) bool {
	return r <= ' ' || r > '~' && (unicode.IsSpace(r) || unicode.Is(unicode.Cf, r))
}

func trim(cells [][]byte) [][]byte {
	for k, cell := range cells {
		if n := len(cell); n > 0 && (cell[0]-'!' > '~'-'!' || cell[n-1]-'!' > '~'-'!') {
			cells[k] = bytes.TrimFunc(cell, isBlank)
		}
	}
	for len(cells) > 0 && len(cells[len(cells)-1]) == 0 {
		cells = cells[:len(cells)-1]
	}
	return cells
}
