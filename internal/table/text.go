package table

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
)

// This file divides a text into lines, and those into cells.

const (
	maxLine   = 16 << 20 // bytes
	chunkSize = 64 << 10 // small enough to stay in a cache
)

var errLongLine = errors.New("a line is too long")

// A chunk is some whole lines of a text. The next is read when it is first wanted, and those that no cursor is at are collected.
type chunk struct {
	lines, rest []byte // rest is the start of the line after
	hasReturn   bool
	in          io.Reader
	err         error // why no chunk follows
	following   *chunk
}

func (c *chunk) next() *chunk {
	if c.following != nil || c.err != nil {
		return c.following
	}
	next, text := &chunk{in: c.in}, c.rest
	for next.err == nil && len(next.lines) == 0 {
		text = slices.Grow(slices.Clip(text), max(chunkSize, len(text)))
		n, err := io.ReadFull(c.in, text[len(text):cap(text)])
		text = text[:len(text)+n]
		end := bytes.LastIndexAny(bytes.TrimSuffix(text, []byte("\r")), "\r\n") + 1 // a last CR may have its LF to come
		switch {
		case err == io.EOF || err == io.ErrUnexpectedEOF:
			next.err, end = io.EOF, len(text)
		case err != nil:
			next.err = err
		case len(text)-end > maxLine:
			next.err = errLongLine
		}
		next.lines, next.rest = text[:end], text[end:]
	}
	next.hasReturn, c.following = bytes.IndexByte(next.lines, '\r') >= 0, next
	return next
}

// unread returns the lines that are left in the cursor's chunk. It is empty only at the end of the text.
func (c *cursor) unread() []byte {
	for c.at == len(c.chunk.lines) && c.chunk.next() != nil {
		c.chunk, c.at = c.chunk.next(), 0
	}
	return c.chunk.lines[c.at:]
}

// pass moves past a line of that length and its end, which is LF, CRLF or a lone CR.
func (c *cursor) pass(length int) {
	rest := c.chunk.lines[c.at+length:]
	if len(rest) > 1 && rest[0] == '\r' && rest[1] == '\n' {
		length++
	}
	c.at, c.line = c.at+length+min(len(rest), 1), c.line+1
}

func (c *cursor) nextLine() (line []byte, ok bool) {
	rest := c.unread()
	if len(rest) == 0 {
		return nil, false
	}
	end := 0
	if c.chunk.hasReturn {
		end = bytes.IndexAny(rest, "\r\n")
	} else {
		end = bytes.IndexByte(rest, '\n')
	}
	if end < 0 {
		end = len(rest)
	}
	c.pass(end)
	return rest[:end:end], true
}

// A dialect is how lines divide into cells.
type dialect struct {
	delimiter byte
	width     int // the cells of a full row, or 0 while that is not known
}

const (
	spaces = ' '  // any run of spaces and tabs
	single = '\n' // the file has one column
)

// split divides a line as if quotes were letters like any other.
func (d dialect) split(line []byte) [][]byte {
	switch d.delimiter {
	case single:
		return [][]byte{bytes.Trim(bytes.TrimSpace(line), `"`)}
	case spaces:
		cells := bytes.Fields(line)
		for k, cell := range cells {
			if k > 0 && cell[0] == '#' && !isMissing(cell) { // a comment
				return cells[:k]
			}
		}
		return cells
	}
	return bytes.Split(line, []byte{d.delimiter})
}

var readers = sync.Pool{New: func() any { return bufio.NewReader(nil) }} // csv would allocate one for each record

// parse is encoding/csv's reading of one record.
func (d dialect) parse(text []byte, lazy bool) (cells [][]byte, err error) {
	if d.delimiter == spaces {
		text = bytes.ReplaceAll(bytes.TrimSpace(text), []byte("\t"), []byte(" "))
	}
	in := readers.Get().(*bufio.Reader)
	defer readers.Put(in)
	in.Reset(bytes.NewReader(text))
	reader := csv.NewReader(in)
	reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = rune(d.delimiter), lazy, d.delimiter != '\t'
	fields, err := reader.Read()
	for _, field := range fields {
		cells = append(cells, []byte(field))
	}
	return cells, err
}

// divide returns the cells of the record that starts with a line just read. It reads on if a quoted cell does.
// But a quote that is never closed, or is a ditto mark, must not swallow the rows after it.
func (c *cursor) divide(line []byte) ([][]byte, error) {
	if c.delimiter == single || bytes.IndexByte(line, '"') < 0 {
		return c.split(line), nil
	}
	cells, err := c.parse(line, false)
	plain := c.split(line)
	hasDitto := slices.ContainsFunc(plain, func(cell []byte) bool { return string(bytes.TrimSpace(cell)) == `"` })
	switch {
	case err == nil && hasDitto && len(cells) < c.width && len(plain) == c.width:
		return plain, nil
	case err == nil:
		return cells, nil
	}
	if whole, after, found := c.quotedRecord(line); found {
		swallowsRow := false
		for ahead := *c; ahead.line < after.line && !swallowsRow; {
			more, _ := ahead.nextLine()
			swallowsRow = areAlike(plain, c.split(more))
		}
		switch {
		case len(plain) < min(len(whole), cmp.Or(c.width, len(whole))) || !swallowsRow:
			*c = after
			return whole, nil
		case !hasDitto:
			return plain, fmt.Errorf("a quote opens here and closes on line %d, around what look like rows; remove both, or double them", after.line)
		}
	}
	if lazy, _ := c.parse(line, true); len(lazy) == c.width || len(plain) != c.width && len(lazy) >= len(plain) {
		return lazy, nil
	}
	return plain, nil
}

// quotedRecord returns the well-formed record of several lines that starts with a line just read, if there is one, and the place after it.
func (c *cursor) quotedRecord(line []byte) (cells [][]byte, after cursor, found bool) {
	const mostLines = 1000 // in a cell; a search for the end of a stray quote must stop somewhere
	text, after := bytes.Clone(line), *c
	for quotes := bytes.Count(line, []byte(`"`)); quotes%2 == 1 && after.line-c.line < mostLines; {
		more, ok := after.nextLine()
		if !ok {
			break
		}
		text, quotes = append(append(text, '\n'), more...), quotes+bytes.Count(more, []byte(`"`))
		if quotes%2 == 0 {
			cells, err := c.parse(text, false)
			return cells, after, err == nil
		}
	}
	return nil, after, false
}

// areAlike reports whether two lines have numbers in the same places, as two rows do and two halves of a record do not.
func areAlike(first, second [][]byte) bool {
	shared := 0
	for k := range min(len(first), len(second)) {
		if isNumber(bytes.Trim(first[k], `" `)) && isNumber(bytes.Trim(second[k], `" `)) {
			shared++
		}
	}
	return shared > 1 || shared == 1 && len(second) >= len(first)
}

// SplitLines is a bufio.SplitFunc that ends a line at LF, CRLF or a lone CR.
func SplitLines(data []byte, atEOF bool) (advance int, token []byte, err error) {
	switch end := bytes.IndexAny(data, "\r\n"); {
	case end < 0 && atEOF && len(data) > 0:
		return len(data), data, nil
	case end < 0 || data[end] == '\r' && end+1 == len(data) && !atEOF:
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	default:
		return end + 1, data[:end], nil
	}
}
