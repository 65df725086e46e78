package table

import "bytes"

// This file is the quick way through the ordinary lines of a text. It leaves any other to the walker.

// readPlain reads a line that follows a row, and has every cell, no doubtful quote, and plain values or gaps in
// the wanted columns. It reports whether the line was one, and otherwise leaves it unread.
func (r *reading) readPlain() (isPlain, isWhole bool) {
	if r.sheet != nil || r.Rows == 0 || r.line != r.Last || r.afterSum || r.hasGroups {
		return false, false
	}
	text, at, delimiter, gaps := r.unread(), 0, r.delimiter, 0
	for column, k := range r.byColumn {
		for at < len(text) && (text[at] == ' ' || text[at] == '\t' && delimiter == spaces) {
			at++
		}
		length := 0
		if k >= 0 && r.readers[k].takesPlain {
			r.row[k], length = scanPlain(text[at:], r.readers[k].mark)
		}
		if length == 0 {
			var cell []byte
			cell, length = r.plainCell(text[at:])
			switch {
			case length < 0:
				return false, false
			case k < 0 && (column == 0 || delimiter == spaces) && commentMark(cell) > 0, k < 0 && column < r.keys[0] && summaryOf(cell) != noSummary:
				return false, false
			case k < 0:
			case isMissing(cell) && commentMark(cell) == 0:
				gaps++
			case !r.readPlainValue(k, cell):
				return false, false
			}
		}
		if at += length; at == len(text) {
			break
		}
		if c := text[at]; column == len(r.byColumn)-1 && (c == '\n' || c == '\r') && gaps < len(r.keys) {
			r.pass(at)
			r.passed = text[:at]
			return true, gaps == 0
		} else if c != delimiter && (delimiter != spaces || c != '\t') || delimiter == single {
			break
		}
		at++
	}
	return false, false
}

// readPlainValue reads a number in quotes, a date or a time, if its column has had the like.
func (r *reading) readPlainValue(k int, cell []byte) bool {
	reader, length := r.readers[k], 0
	switch {
	case reader.takesPlain:
		r.row[k], length = scanPlain(cell, reader.mark)
		return length == len(cell)
	case reader.kind != date && reader.kind != clock:
		return false
	}
	x, err := reader.read(cell, r.line+1)
	r.row[k], r.row[len(r.readers)+k] = x[0], x[1]
	return err == nil
}

// plainCell returns the cell that a text starts with, and its length with any quotes. That is -1 if it needs a closer look.
func (r *reading) plainCell(text []byte) (cell []byte, length int) {
	start := 0
	if len(text) > 0 && text[0] == '"' {
		start = 1
	}
	end := start
	for end < len(text) && text[end] != r.delimiter && text[end] != '"' && text[end] >= ' ' {
		end++
	}
	if isClosed := end < len(text) && text[end] == '"'; isClosed != (start == 1) || end == 0 && r.delimiter == spaces {
		return nil, -1
	}
	return bytes.TrimRight(text[start:end], " "), end + start
}
