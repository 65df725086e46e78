package table

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode"
)

// This file decides what each record from the start of a table is, and where the table ends.

// A Reason says why a row was skipped.
type Reason string

const (
	Missing   Reason = "an empty cell"
	Summary   Reason = "a summary"
	Note      Reason = "a note"
	StruckOut Reason = "a comment mark"
	Repeated  Reason = "the headings again"
)

// A role is what a record is to a table.
type role uint8

const (
	blank role = iota
	comment
	row
	struckOut // a row behind a comment mark
	heading   // the table's own, again
	total     // a row with a label that may be a summary's
	stranger  // words where numbers belong: a note, a footer, or the start of another table
)

// A walker goes down a table.
type walker struct {
	cursor
	*shape
	keys        []int           // the columns that must hold values, in order
	left, right int             // the table's columns; notes may lie beyond
	categories  map[string]bool // labels that could be a summary's, but name groups
	last        record          // the last row
	count       int             // of those that were walked
	surveys     bool            // any header ends the table, so that the next can be found
	started     bool            // a row has been met
	afterGap    bool
	afterSum    bool
	rest        int // the first line of rows that were taken for another table's
	resumes     int // the line up to which the table is known to go on
	bridged     int // the same, across words that look like a header
}

func newWalker(start cursor, s *shape, keys []int) *walker {
	w := &walker{cursor: start, shape: s, keys: slices.Sorted(slices.Values(keys))}
	w.cursor.width, w.right = s.width, s.width
	if s.header != nil { // the table is as wide as its run of headings
		for w.right = w.keys[len(w.keys)-1] + 1; w.right < len(s.header) && len(s.header[w.right]) > 0; {
			w.right++
		}
		for w.left = w.keys[0]; w.left > 0 && w.left < len(s.header) && len(s.header[w.left]) > 0; { // and one more, for labels
			w.left--
		}
		if !slices.ContainsFunc(s.header[:min(w.left, len(s.header))], isProse) {
			w.left = 0
		}
	}
	return w
}

// labelOf returns the surest sign of a summary among the cells up to the first key.
func (w *walker) labelOf(r record) (sureness summary) {
	for column := w.left; column <= w.keys[0]; column++ {
		if cell := r.cell(column); !w.categories[string(cell)] {
			sureness = max(sureness, summaryOf(cell))
		}
	}
	return sureness
}

func (w *walker) own(r record) [][]byte {
	return r.cells[min(w.left, len(r.cells)):min(w.right, len(r.cells))]
}

func (w *walker) roleOf(r record, afterGap bool) role {
	own := w.own(r)
	filled, values, prose, slips := 0, 0, 0, 0
	for _, cell := range own {
		filled += min(len(cell), 1)
	}
	for _, key := range w.keys {
		if cell := r.cell(key); isValue(cell) {
			values++
		} else if isProse(cell) {
			prose++
		} else if values > 0 && !isMissing(cell) {
			slips++
		}
	}
	first := r.cell(w.left)
	switch mark := commentMark(first); {
	case filled == 0 || values == 0 && len(r.text) > len("--,--") && isRule(r) && !slices.ContainsFunc(own, isGap):
		return blank
	case values < len(w.keys) && slices.EqualFunc(r.cells, w.header, bytes.Equal):
		return heading
	case mark == 0 || isMissing(first):
	case w.sheet == nil && (len(r.cells) > w.width+1 || values == 0 && !isValue(bytes.TrimSpace(first[mark:]))):
		return comment
	case w.holdsValues(w.left) || bytes.HasPrefix(first[mark:], []byte(" ")) || summaryOf(first[mark:]) == surely: // and not an id such as #12
		return struckOut
	}
	isNote := filled == 1 && values == 0 && (afterGap || w.surveys && !w.holdsValues(0) || bytes.ContainsAny(bytes.Join(own, nil), ":=") || bytes.Count(bytes.Join(own, nil), []byte(" ")) > 1)
	switch {
	case values > 0 && (w.labelOf(r) != noSummary || w.afterSum && !isValue(r.cell(w.keys[0])) && !isMissing(r.cell(w.keys[0]))):
		return total
	case isProse(r.cell(w.keys[0])) || prose > 0 && values == 0 || isNote && w.right > 1:
		return stranger
	case afterGap && (values+slips < len(w.keys) || w.checkWidth(r) != nil), w.delimiter == spaces && prose > 0 && w.checkWidth(r) != nil:
		return stranger
	}
	return row
}

// checkWidth refuses a row whose cells may have slipped out of their columns.
func (w *walker) checkWidth(r record) error {
	count, isShort := len(r.cells), w.delimiter == spaces && len(r.cells) < w.width && w.width > 2
	if w.delimiter != spaces && count > w.width { // notes beside the table are words, or stand apart
		extra, last := r.cells[w.width], r.cells[w.width-1]
		if len(extra) == 0 || isProse(extra) && (w.holdsValues(w.width-1) || !isValue(last)) {
			return nil
		}
	}
	if w.sheet == nil && (count > w.width || isShort) {
		return fmt.Errorf("expected %d cells, and found %d; check for a stray or missing separator", w.width, count)
	}
	return nil
}

// A step is a row of the table, which is to be used unless it has a reason or a fault.
type step struct {
	record
	skip Reason
}

// step returns the next row, and false at the end of the table, where it stays.
func (w *walker) step() (step, bool) {
	if w.passed != nil {
		w.last, w.passed, w.count = record{cells: trim(w.split(w.passed))}, nil, w.count+2
	}
	for {
		before := w.cursor
		r, ok := w.next()
		if !ok {
			return step{}, false
		}
		s, role := step{record: r}, w.roleOf(r, w.afterGap)
		switch {
		case role == blank:
			w.afterGap = true
			continue
		case role == comment:
			continue
		case role == struckOut:
			s.skip = StruckOut
		case role == total:
			s.skip, s.fault = w.judgeTotal(r)
		case role != row && r.line > w.resumes && !w.goesOn(r, role):
			if w.surveys || w.afterGap || role == heading || !w.isFull(r, 1) || len(w.keys) == 1 {
				w.cursor = before
				return step{}, false
			}
			s.skip = Note // it is hard against the table, and has values; what follows may too
		case role == heading:
			s.skip = Repeated
		case role == stranger && w.isAside(r), r.line < w.bridged && bytes.IndexFunc(r.cell(w.left), unicode.IsLetter) == 0:
			s.skip = Note
		case role == row:
			w.last, w.count = r, w.count+1
		}
		if s.skip == "" && s.fault == nil {
			s.fault = w.checkWidth(r)
		}
		w.started, w.afterGap, w.afterSum = true, false, s.skip == Summary
		return s, true
	}
}

// isFull reports whether a record has a value in all but that many keys.
func (w *walker) isFull(r record, but int) bool {
	for _, key := range w.keys {
		if !isValue(r.cell(key)) {
			but--
		}
	}
	return but >= 0
}

// isAside reports whether a stranger inside the table is a remark, which has no cell that was meant as a number.
func (w *walker) isAside(r record) bool {
	if w.delimiter == spaces {
		return len(r.cells) != w.width && isProse(r.cells[0])
	}
	own := slices.DeleteFunc(slices.Clone(w.own(r)), func(cell []byte) bool { return len(cell) == 0 })
	return len(own) == 1 && isProse(own[0]) && w.right > 1
}

// isHeaderLike reports whether a record could name columns: it has words, all different, and no values in the keys.
func (w *walker) isHeaderLike(r record) bool {
	words := slices.DeleteFunc(slices.Clone(r.cells), func(cell []byte) bool { return !isProse(cell) })
	isSentence := w.delimiter == spaces && len(words) != w.width
	return len(words) >= min(2, w.width) && !isSentence && !(len(words) > 1 && bytes.Equal(words[0], words[1])) &&
		!slices.ContainsFunc(w.keys, func(key int) bool { return isValue(r.cell(key)) })
}

// goesOn looks past a record that is no row, and reports whether more rows of this table follow.
// After a gap or a title, a sorted column decides that. Without one, they are another's if a header comes first.
func (w *walker) goesOn(first record, firstRole role) bool {
	const farthest = 100 // records; a longer interruption ends any table
	const near = 3       // steps of the sorted column
	ahead, r, role := w.cursor, first, firstRole
	isSetOff, hasTitle, hasHeader, isOther, isRepeated := w.afterGap, false, false, false, false
	for range farthest {
		switch steps := w.trend.steps(w.last, r); {
		case role == heading:
			hasHeader, isRepeated = hasHeader || hasTitle, true
		case role == stranger && w.isHeaderLike(r):
			isSure := len(r.cells) == w.width && w.width > 2 || len(w.header) > 0 && bytes.Equal(r.cells[0], w.header[0])
			hasHeader, isOther = hasHeader || isSetOff || w.surveys, isOther || isSure && isSetOff
			isSetOff, hasTitle = true, true
		case role == row && w.surveys && (isValue(r.cell(0)) && !w.holdsValues(0) || w.header == nil && w.count < 2): // settings, and then data
			return false
		case role == row && w.checkWidth(r) == nil && w.isFull(r, 0) && steps > 0 && steps <= near && !isOther:
			w.resumes, w.bridged = r.line, r.line
			return true
		case role == row && (hasHeader || w.afterGap && hasTitle && !isRepeated && steps < 0):
			w.rest = r.line
			return false
		case role == row && w.checkWidth(r) == nil && w.isFull(r, 0):
			w.resumes = r.line
			return true
		case role == blank || role == stranger && w.isAside(r):
			isSetOff, hasTitle = true, hasTitle || role == stranger && !isRule(r)
		}
		var ok bool
		if r, ok = ahead.next(); !ok {
			break
		}
		role = w.roleOf(r, false)
	}
	return false
}

// isRule reports whether a record is a line drawn with dashes or the like.
func isRule(r record) bool {
	return !bytes.ContainsFunc(bytes.Join(r.cells, nil), func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

var errMaybeSummary = errors.New("this may be a summary of the other rows, and not data; delete it or put # in front, or else change its label")

// judgeTotal decides on a row by its label and its neighbours. It is data if it returns neither a reason nor a fault.
func (w *walker) judgeTotal(r record) (Reason, error) {
	sureness := w.labelOf(r)
	if sureness == surely || w.afterSum || isProse(r.cell(w.keys[0])) {
		return Summary, nil
	}
	// Only the company of other such rows, or a place at an end, makes a doubtful label suspect.
	const most = 10 // statistics in a row
	ahead, isLast, others := w.cursor, true, 0
	for others < most {
		next, ok := ahead.next()
		if role := w.roleOf(next, false); ok && (role == blank || role == comment) {
			continue
		} else if !ok || role != total {
			isLast = !ok || role != row
			break
		} else if w.labelOf(next) == surely {
			return Summary, nil
		}
		others++
	}
	switch {
	case isLast && w.started && (others > 0 && others < most || w.afterGap || sureness == likely):
		return Summary, nil
	case isLast && w.started && others == 0 || !w.started && sureness == likely && others == 0:
		return "", errMaybeSummary
	}
	return "", nil
}
