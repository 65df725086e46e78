package table

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// This file finds the tables in a file, and picks one.

// A shape is how the rows of a table look.
type shape struct {
	width   int
	numeric []bool   // for each column, whether it holds values
	header  [][]byte // nil if there is none
	trend   trend
}

func (s *shape) holdsValues(column int) bool { return column < len(s.numeric) && s.numeric[column] }

func (s *shape) columns() (places []int) {
	for column, holds := range s.numeric {
		if holds {
			places = append(places, column)
		}
	}
	return places
}

// A block is a table in a file.
type block struct {
	*shape
	start  cursor
	names  []string
	sample []record // the first rows

	matches float64 // how well the names answer to the wanted ones
	fits    bool    // the header has a name for each column
	rows    int
	isOpen  bool // the survey stopped before it ended

	hasPreamble bool // something other than comments lies above it
	rivals      int  // other tables that match as well
}

// Lengths of a survey, in lines.
const (
	glance   = 300     // shows the layout of nearly any file
	thorough = 200_000 // takes a tenth of a second
)

// A surveyor looks for the table that some options ask for.
type surveyor struct{ Options }

func findInText(r io.Reader, options Options) (block, error) {
	if options.Sheet != "" {
		return block{}, errors.New("--sheet is for a workbook, and this is text")
	}
	in, err := decodedAs(r, options.Encoding)
	if err != nil {
		return block{}, err
	}
	s, start := surveyor{options}, cursor{chunk: &chunk{in: in}}
	opening := start.unread()
	delimiters := slices.DeleteFunc([]byte{'\t', ';', '|', ',', spaces, single}, func(d byte) bool {
		return start.chunk.err != nil && d != single && d != spaces && bytes.IndexByte(opening, d) < 0
	})
	best, isWhole := s.bestDialect(start, delimiters, glance)
	switch isNamed := best.matches >= named; {
	case isWhole || best.isOpen && isNamed:
	case best.isOpen && best.rows > glance/2 && (best.matches > 0 || s.ByNumber): // only a longer table could be better
		best, _ = s.bestDialect(start, []byte{best.start.delimiter}, thorough)
	default:
		best, _ = s.bestDialect(start, delimiters, thorough)
	}
	switch {
	case best.shape != nil:
		return best, nil
	case bytes.IndexByte(opening, 0) >= 0:
		return best, errors.New("this is not a text file in UTF-8; save it as CSV or .xlsx, or name its --encoding")
	}
	for ok := true; ok && start.line < thorough; {
		_, ok = start.nextLine()
	}
	return best, cmp.Or(start.failure(), errNoRows)
}

var errNoRows = errors.New("there are no rows of numbers")

// bestDialect surveys a text under each delimiter, and keeps the table that is most like one.
func (s surveyor) bestDialect(start cursor, delimiters []byte, lines int) (best block, isWhole bool) {
	var found []block
	longest := 0
	for _, start.delimiter = range delimiters {
		b, ended := s.survey(start, lines)
		if isWhole = isWhole || ended; b.shape != nil {
			found, longest = append(found, b), max(longest, min(b.rows, glance))
		}
	}
	score := func(b block) float64 {
		const headed = 0.4 // a header that fits is worth more than some columns of text cost
		const lone = 0.8   // a line such as 1,5 is one number too, so any slip in typing would make that the purer reading
		likeness := b.purity()
		if b.width == 1 {
			likeness *= lone
		}
		if b.fits {
			likeness += headed
		}
		return 4*b.matches + likeness*float64(min(b.rows, glance))/float64(longest+1)
	}
	for _, b := range found {
		if best.shape == nil || score(b) > score(best)+1e-9 {
			best = b
		}
	}
	return best, isWhole
}

// purity returns the share of the cells that are values, in rows of the right width.
func (b block) purity() float64 {
	values, cells := 0, 0
	for _, r := range b.sample {
		isRagged := len(r.cells) > b.width || b.start.delimiter == spaces && len(r.cells) < b.width
		for _, cell := range r.cells {
			if cells += min(len(cell), 1); !isRagged && isValue(cell) {
				values++
			}
		}
	}
	return float64(values) / float64(max(cells, 1))
}

// weight ranks tables by length. A list of settings, with one number to a line, is seldom what is wanted.
func (b block) weight() int {
	const likelier = 10
	if places := b.columns(); len(places) > 1 || places[0] == 0 {
		return likelier * b.rows
	}
	return b.rows
}

// survey returns the best table that starts within some lines, and whether the file ends within them too.
func (s surveyor) survey(c cursor, lines int) (best block, ended bool) {
	var above []placed // since the last table
	var rows *shape
	var sample []record
	hasPreamble := false
	for c.line < lines {
		before := c
		r, ok := c.next()
		if !ok {
			return best, true
		}
		isRow := commentMark(r.cell(0)) == 0 || len(r.cells) > 2
		if isRow = isRow && slices.ContainsFunc(r.cells, isValue); isRow && (sample == nil || r.line > sample[len(sample)-1].line) {
			rows, sample = shapeFrom(before)
		}
		if !isRow || !rows.admits(r, c.delimiter) || s.isNumberedHeader(r, c) {
			if len(r.cells) > 0 {
				const farthest = 40 // lines from a header to its rows
				above = append(above[max(len(above)-farthest, 0):], placed{r, c})
			}
			continue
		}
		sample = slices.DeleteFunc(sample, func(other record) bool { return other.line < r.line })
		b := s.headed(block{shape: rows, start: before, sample: sample, hasPreamble: hasPreamble}, above)
		b.trend = trendOf(sample, b.keys())
		end := b.measure(lines, r.line)
		switch {
		case best.shape == nil || b.matches > best.matches:
			best = b
		case b.matches == best.matches && b.weight() > best.weight():
			b.rivals, best = best.rivals+1, b
		case b.matches == best.matches:
			best.rivals++
		}
		if b.isOpen {
			break
		}
		if end.line > c.line {
			c, c.width = end, 0
		}
		above, sample, hasPreamble = nil, nil, true
	}
	return best, false
}

// keys returns the columns of values, without those that have no heading and so may be notes.
func (b block) keys() []int {
	if headed := slices.DeleteFunc(b.columns(), func(column int) bool { return column >= len(b.names) || b.names[column] == "" }); len(headed) > 0 {
		return headed
	}
	return b.columns()
}

// measure counts the rows of a block, up to a line, and returns where it ends.
func (b *block) measure(lines, firstRow int) cursor {
	w := newWalker(b.start, b.shape, b.keys())
	w.surveys, w.resumes = true, firstRow
	if b.matches >= named {
		lines = min(lines, firstRow+glance)
	}
	for b.isOpen = true; w.line < lines; b.rows++ {
		if w.started && !w.afterGap && w.holdsValues(0) && w.skipPlain() {
			continue
		}
		if s, ok := w.step(); !ok {
			b.isOpen = false
			break
		} else if s.skip == Note {
			b.rows--
		}
	}
	return w.cursor
}

// skipPlain passes a line that has only the characters of numbers.
func (c *cursor) skipPlain() bool {
	if c.sheet != nil {
		return false
	}
	rest, length := c.unread(), 0
	for length < len(rest) && (rest[length]-'+' <= '9'-'+' || rest[length]|0x20 == 'e' || rest[length] == ' ' || rest[length] == c.delimiter && c.delimiter != single) {
		length++
	}
	isPlain := length > 0 && length < len(rest) && (rest[length] == '\n' || rest[length] == '\r') && isDigit(rest[length-1])
	if isPlain {
		c.pass(length)
		c.passed = rest[:length]
	}
	return isPlain
}

// shapeFrom returns the commonest shape among the records with values that come next, and those records.
func shapeFrom(c cursor) (*shape, []record) {
	var sample []record
	weights, commonest := map[string]int{}, ""
	for end := c.line + glance; c.line < end; {
		r, ok := c.next()
		pattern, values := make([]byte, len(r.cells)), 0
		for k, cell := range r.cells {
			if isValue(cell) {
				pattern[k], values = 1, values+1
			}
		}
		if !ok || values == 0 && slices.ContainsFunc(r.cells, isProse) && commentMark(r.cell(0)) == 0 {
			break
		} else if values == 0 {
			continue
		}
		const likelier = 10 // than a setting, which is a name and one number
		if weights[string(pattern)] += values; values > 1 || pattern[0] == 1 {
			weights[string(pattern)] += likelier
		}
		if sample = append(sample, r); weights[string(pattern)] > weights[commonest] {
			commonest = string(pattern)
		}
	}
	s := &shape{width: len(commonest), numeric: make([]bool, len(commonest))}
	for column := range s.numeric {
		s.numeric[column] = commonest[column] == 1
	}
	return s, sample
}

// admits reports whether a record could be the first row of a table of this shape.
func (s *shape) admits(r record, delimiter byte) bool {
	return (len(r.cells) == s.width || delimiter != spaces) && slices.ContainsFunc(s.columns(), func(column int) bool { return isValue(r.cell(column)) }) &&
		!slices.ContainsFunc(s.columns(), func(column int) bool { return isProse(r.cell(column)) })
}

// A placed record has the place after it.
type placed struct {
	record
	after cursor
}

// named is the least match of a header that is surely the one wanted: two names, or the response.
const named = 2

// matchesOf rates some names by the wanted ones among them. Another letter case counts for half.
func (s surveyor) matchesOf(names []string) (matches float64) {
	const response = 10 // outweighs any parameters that share their names with a table of results
	for k, wanted := range slices.Concat(s.Wanted, s.Response) {
		worth := 1.0
		if k >= len(s.Wanted) {
			worth = response
		}
		if slices.Contains(names, wanted) {
			matches += worth
		} else if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, wanted) }) {
			matches += worth / 2
		}
	}
	return matches
}

// headed gives a block its header: of the records just above its rows, the one with the most wanted names, or else the first that fits.
func (s surveyor) headed(b block, above []placed) block {
	const mostUnits = 3 // rows between the header and the data
	rows, chosen, between := *b.shape, len(above), 0
	b.shape = &rows
	for k := len(above) - 1; k >= 0 && between <= mostUnits; k-- {
		r := above[k]
		cells, isComment := b.headings(r.record, s.Wanted)
		names := make([]string, len(cells))
		for column, cell := range cells {
			names[column] = Heading(string(cell))
		}
		isNumbered := s.isNumberedHeader(r.record, r.after)
		words := len(slices.DeleteFunc(slices.Clone(cells), func(cell []byte) bool { return isMissing(cell) || isValue(cell) && !isNumbered }))
		matches, fits := s.matchesOf(names), len(cells) == rows.width || len(cells) > rows.width && b.start.delimiter != spaces && b.start.delimiter != single
		isAdjacent := chosen == k+1 && (chosen == len(above) || above[chosen].line == r.last+1 && b.fits && b.matches == 0)
		isTitle := rows.width == 1 && bytes.ContainsAny(r.text, ",;\t ")
		isMisfit := b.start.delimiter == spaces && !fits && (rows.width <= 2 || matches < named || isComment || k < len(above)-1) // any other is an error later
		if matches > b.matches && !isMisfit || matches == b.matches && isAdjacent && fits && !isComment && !isTitle && 2*words > len(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" })) {
			chosen, b.matches, b.fits, b.names, rows.header = k, matches, fits, names, cells
		}
		if !isComment && (!slices.ContainsFunc(cells, isValue) || summaryOf(cells[0]) == noSummary) {
			between++
		}
	}
	b.hasPreamble = b.hasPreamble || slices.ContainsFunc(above[:chosen], func(r placed) bool { return commentMark(r.cell(0)) == 0 })
	if chosen == len(above) {
		b.names = defaultNames(&rows)
		b.matches = min(s.matchesOf(b.names), 1) / 4 // less than any header's
		return b
	}
	rows.width, b.start = len(rows.header), above[chosen].after
	for _, r := range above[chosen+1:] {
		if !isUnits(r.record, &rows) {
			break
		}
		b.start = r.after
	}
	return b
}

// isUnits reports whether a record under the header is part of it: it has text, and nothing that was meant as a number.
func isUnits(r record, s *shape) bool {
	return slices.ContainsFunc(r.cells, func(cell []byte) bool { return !isMissing(cell) || bytes.HasPrefix(cell, []byte("--")) }) &&
		!slices.ContainsFunc(s.columns(), func(column int) bool {
			cell := bytes.TrimLeft(r.cell(column), "<>=≤≥~ ")
			isFactor := string(cell) == "1" || bytes.HasPrefix(cell, []byte("1/")) || bytes.HasPrefix(cell, []byte("10^"))
			return len(cell) < len(r.cell(column)) && r.cell(column)[0] != '=' && !bytes.HasSuffix(cell, []byte(">")) || bytes.EqualFold(cell, []byte("nd")) ||
				!isFactor && (isValue(cell) || len(cell) > 0 && isDigit(cell[0]) && !isProse(cell))
		}) &&
		(s.width > 1 || isProse(r.cell(0)))
}

var wideGap = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\s\s+|\t`) })

// headings reads a record as the header of a block.
func (b block) headings(r record, wanted []string) (cells [][]byte, isComment bool) {
	cells, d := r.cells, b.start.dialect
	if mark := commentMark(r.cell(0)); mark > 0 && r.text != nil && !slices.Contains(wanted, string(cells[0])) && (len(cells[0]) > mark || d.delimiter == spaces && len(cells) != b.width) {
		r.text, isComment = bytes.TrimLeft(r.text, "#%/ \t"), true
		cells = trim(d.split(r.text))
	}
	if len(cells) == 0 {
		return [][]byte{nil}, isComment
	}
	if d.delimiter == spaces && len(cells) > b.width {
		if apart := wideGap().Split(string(bytes.TrimSpace(r.text)), -1); len(apart) == b.width { // Time (s)   Mass (g)
			cells = nil
			for _, name := range apart {
				cells = append(cells, []byte(name))
			}
		} else if len(cells) == b.width+1 && bytes.HasSuffix(cells[0], []byte(":")) { // Data: x y
			cells = cells[1:]
		}
	}
	if len(cells) == b.width-1 && len(b.columns()) > 0 && r.text != nil && (b.countsRows() || (r.text[0] == '"' || !b.holdsValues(0)) && b.startsWithLabel()) {
		cells = slices.Insert(slices.Clone(cells), 0, nil) // as R and pandas write it, with no name for the names of the rows
	}
	return cells, isComment
}

// countsRows reports whether the first column numbers the rows, beside at least two others.
func (b block) countsRows() bool {
	first, _ := strconv.Atoi(string(b.sample[0].cell(0)))
	for k, r := range b.sample[:min(len(b.sample), 5)] {
		if string(r.cell(0)) != strconv.Itoa(first+k) {
			return false
		}
	}
	return first <= 1 && b.width > 2
}

// isNumberedHeader reports whether a record, which has a place after it, names columns by numbers: those that are wanted, years, pandas's 0, 1, 2, or 1, 2, 3 beside named rows.
func (s surveyor) isNumberedHeader(r record, after cursor) bool {
	const firstYear, lastYear = 1800, 2200
	counted := func(r record) (first, count int) { // the run of whole numbers that ends it
		for _, cell := range slices.Backward(r.cells) {
			n, err := strconv.Atoi(string(cell))
			if err != nil || count > 0 && n != first-1 {
				break
			}
			first, count = n, count+1
		}
		return first, count
	}
	first, count := counted(r)
	if count < 2 || slices.ContainsFunc(r.cells[:len(r.cells)-count], isValue) {
		return false
	}
	next, ok := after.next()
	if _, following := counted(next); !ok || following == count {
		return false
	}
	hasWhole := slices.ContainsFunc(next.cells, func(cell []byte) bool { return !bytes.ContainsAny(cell, ".,") })
	return first >= firstYear && first <= lastYear || first == 0 && (len(r.cells[0]) == 0 || count > 2 && !hasWhole) ||
		first == 1 && len(r.cells[0]) == 0 && isProse(next.cell(0)) ||
		slices.ContainsFunc(r.cells, func(cell []byte) bool {
			return slices.Contains(s.Response, string(cell)) || len(cell) > 3 && slices.Contains(s.Wanted, string(cell))
		})
}

// startsWithLabel reports whether the block's first row starts with text or a quote.
func (b block) startsWithLabel() bool {
	r, _ := b.start.next()
	return bytes.HasPrefix(r.text, []byte(`"`)) || isProse(r.cell(0))
}

// defaultNames names the columns of a table that has no header. Those to the left of its first value may be empty, and get none.
func defaultNames(s *shape) []string {
	names, first := make([]string, s.width), 0
	if len(s.columns()) == 2 && s.columns()[0] == s.width-2 {
		first = s.width - 2
	}
	for k := range names[first:] {
		names[first+k] = "x" + strconv.Itoa(k+1)
	}
	if names[s.width-1] = "y"; s.width-first <= 2 {
		names[first] = "x"
	}
	return names
}
