package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A layout is how a file's lines divide into numbers.
type layout struct {
	delimiter byte
	marks     []byte // the decimal mark of each column, or 0 while it is not known
	mark      byte   // the one that the file shows anywhere, or 0
}

const (
	spaces = ' '  // any run of spaces and tabs
	single = '\n' // the file has one column
)

func isComment(text []byte) bool {
	text = bytes.TrimLeft(text, " \t")
	return len(text) > 0 && (text[0] == '#' || text[0] == '%' || text[0] == '/' && len(text) > 1 && text[1] == '/')
}

// isSummary reports whether a record starts with the label that a spreadsheet's last row often has.
func isSummary(text []byte) bool {
	if len(text) == 0 || text[0]-'0' < 10 || text[0] == '-' {
		return false
	}
	text = bytes.TrimLeft(text, `" `)
	end := bytes.IndexFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc([]string{"total", "totals", "grand", "sum", "mean", "average", "avg", "median", "summe", "gesamt"},
		func(label string) bool { return len(label) == end && bytes.EqualFold(text[:end], []byte(label)) })
}

// opensQuote reports whether text ends inside a quoted cell. A quote in the middle of a cell, as in 5", opens none.
func opensQuote(text []byte) bool {
	inside := false
	for i, c := range text {
		if c == '"' && (inside || i == 0 || bytes.IndexByte([]byte(",;\t| \""), text[i-1]) >= 0) {
			inside = !inside
		}
	}
	return inside
}

// split appends the trimmed cells of a record, without the empty ones at its end or a comment after them.
func (l layout) split(cells [][]byte, text []byte) [][]byte {
	switch {
	case bytes.IndexByte(text, '"') >= 0 && l.delimiter != single:
		if l.delimiter == spaces {
			text = bytes.ReplaceAll(bytes.TrimSpace(text), []byte("\t"), []byte(" "))
		}
		reader := csv.NewReader(bytes.NewReader(text))
		reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = rune(l.delimiter), true, l.delimiter != '\t'
		record, _ := reader.Read() // with lazy quotes, only an empty record fails
		for _, cell := range record {
			cells = append(cells, []byte(cell))
		}
	case l.delimiter == spaces:
		for cell := range bytes.FieldsSeq(text) {
			if cell[0] == '#' && len(cells) > 0 && !isMissing(cell) {
				break
			}
			cells = append(cells, cell)
		}
	case l.delimiter == single:
		cells = append(cells, bytes.Trim(bytes.TrimSpace(text), `"`))
	default:
		cells = slices.AppendSeq(cells, bytes.SplitSeq(text, []byte{l.delimiter}))
	}
	for k := range cells {
		cells[k] = bytes.TrimFunc(cells[k], isBlank)
	}
	for len(cells) > 0 && len(cells[len(cells)-1]) == 0 {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// A reading is the first lines under one delimiter.
type reading struct {
	layout
	names     []string
	first     int  // the first line of data
	commented bool // the names come from a comment
	score     float64
}

// sniff tries each delimiter, and keeps the one under which the lines are most like a table of numbers.
func (t *Table) sniff() error {
	best := reading{score: -1}
	for _, delimiter := range []byte{'\t', ';', '|', ',', spaces, single} {
		if r := t.read(layout{delimiter: delimiter}); r.score > best.score+1e-9 {
			best = r
		}
	}
	if best.score <= 0 {
		return errors.New("there are no rows of numbers")
	}
	t.layout, t.Names, t.head = best.layout, best.names, t.head[best.first:]
	if t.Headless = best.commented && !slices.ContainsFunc(t.Names, t.wants) || t.Names[0] == unnamed; t.Headless {
		for k := range t.Names {
			t.Names[k] = "x" + strconv.Itoa(k+1)
		}
		if t.Names[len(t.Names)-1] = "y"; len(t.Names) <= 2 {
			t.Names[0] = "x"
		}
	}
	t.findMarks()
	return nil
}

const unnamed = "\x00"

func (t *Table) wants(name string) bool {
	return slices.ContainsFunc(t.Wanted, func(wanted string) bool { return strings.EqualFold(wanted, name) })
}

func (t *Table) read(l layout) reading {
	r, records, widths := reading{layout: l}, make([][][]byte, len(t.head)), map[int]int{}
	width, numbers, cells := 0, 0, 0
	for k, record := range t.head {
		if records[k] = l.split(nil, record.text); !isComment(record.text) && slices.ContainsFunc(records[k], looksNumeric) {
			n := len(records[k])
			if widths[n]++; widths[n] >= widths[width] {
				width = n
			}
		}
	}
	if width == 0 || width == 1 && l.delimiter != single {
		return r
	}
	// A row of data has a number, or nothing, in each column that mostly holds numbers.
	numeric := make([]int, width)
	for k, record := range records {
		for column := 0; column < width && len(record) == width && !isComment(t.head[k].text); column++ {
			if looksNumeric(record[column]) {
				numeric[column]++
			}
		}
	}
	r.first = slices.IndexFunc(t.head, func(record line) bool {
		cells := l.split(nil, record.text)
		for column, cell := range cells {
			if column < width && 2*numeric[column] > widths[width] && !looksNumeric(cell) && !isMissing(cell) {
				return false
			}
		}
		return len(cells) >= width && !isComment(record.text) && slices.ContainsFunc(cells, looksNumeric)
	})
	if r.first < 0 {
		r.first = len(records)
	}
	header, matches := t.header(l, r.first, width)
	if r.names = slices.Repeat([]string{unnamed}, width); header >= 0 {
		r.names, r.commented = l.names(t.head[header].text), isComment(t.head[header].text)
		if len(r.names) < width { // as R writes it, with no name for the names of the rows
			r.names = slices.Insert(r.names, 0, "")
		}
		// Only a row of units may come between the header and the data.
		if next := header + 1; !r.commented && next < r.first {
			if r.first = next; !slices.ContainsFunc(records[next], looksNumeric) && slices.ContainsFunc(records[next], func(cell []byte) bool { return !isMissing(cell) }) {
				r.first++
			}
		}
	} else if r.first < len(records) { // a faulty first row must be reported, not passed over as a title
		for r.first > 0 && len(records[r.first-1]) == width && slices.ContainsFunc(records[r.first-1], looksNumeric) && l.delimiter != spaces {
			r.first--
		}
	}
	for k := r.first; k < len(records); k++ {
		for _, cell := range records[k] {
			if cells++; looksNumeric(cell) && len(records[k]) <= len(r.names) {
				numbers++
			}
		}
	}
	if r.score = (float64(numbers) + 1e-3) / float64(cells+1); header >= 0 {
		r.score += 0.4 + float64(matches)
	}
	return r
}

// header picks, among the lines before the data, the last of those that have the most wanted names. It returns -1 if none has a name for each column.
func (t *Table) header(l layout, end, width int) (best, matches int) {
	best = -1
	for k, record := range t.head[:end] {
		names, wanted, words := l.names(record.text), 0, 0
		for _, name := range names {
			if t.wants(name) {
				wanted++
			}
			if !looksNumeric([]byte(name)) && !isMissing([]byte(name)) {
				words++
			}
		}
		fits := len(names) == width || len(names) > width && l.delimiter != spaces && (wanted > 0 || k == end-1) ||
			len(names) == width-1 && l.delimiter == spaces && record.text[0] == '"' && wanted > 0
		if l.delimiter == single && wanted == 0 && bytes.ContainsAny(record.text, ",;\t ") {
			fits = false
		}
		if fits && (wanted > 0 || 2*words > len(names) || words > 0 && k == 0 && !slices.ContainsFunc(names, func(s string) bool { return looksNumeric([]byte(s)) })) &&
			(wanted > matches || wanted == matches && (best != k-1 || best < 0 || isComment(t.head[best].text))) {
			best, matches = k, wanted
		}
	}
	return best, matches
}

// names reads a line as a header, in the form that formulas have their names.
func (l layout) names(text []byte) (names []string) {
	if isComment(text) && (len(text) < 2 || text[1] != l.delimiter || l.delimiter == spaces) {
		text = bytes.TrimLeft(text, "#%/ \t")
	}
	for _, cell := range l.split(nil, text) {
		names = append(names, strings.Join(strings.Fields(norm.NFKC.String(strings.ToValidUTF8(string(cell), "?"))), " "))
	}
	return names
}
