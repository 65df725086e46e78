package table

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

func isBlank(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

var missing = []string{"", "na", "n/a", "#n/a", "nan", "null", "none", "nil", "<na>", "-", "--", "–", "—", "?", ".", "missing", `\n`}

func isMissing(cell []byte) bool {
	return len(cell) <= 7 && slices.ContainsFunc(missing, func(word string) bool { return strings.EqualFold(word, string(cell)) })
}

// scanPlain reads the number that text starts with, and returns its length: 0 unless it has only
// a sign, digits, the decimal mark and an exponent. Most have so few digits that one rounding is exact.
func scanPlain(text []byte, mark byte) (x float64, length int) {
	var mantissa uint64
	at, digits, exponent := 0, 0, 0
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		at++
	}
	for start := at; at < len(text) && text[at]-'0' < 10; at++ {
		mantissa, digits = 10*mantissa+uint64(text[at]-'0'), at+1-start
	}
	point := at
	if at < len(text) && text[at] == mark && mark != 0 {
		for at++; at < len(text) && text[at]-'0' < 10; at++ {
			mantissa = 10*mantissa + uint64(text[at]-'0')
		}
		exponent = point + 1 - at
	}
	if digits -= exponent; digits == 0 {
		return 0, 0
	}
	plain := at == len(text) || text[at]|0x20 != 'e'
	if plain && digits <= 15 {
		if x = float64(int64(mantissa)) / powersOfTen[-exponent]; text[0] == '-' {
			x = -x
		}
		return x, at
	}
	for ; !plain && at < len(text) && (text[at]|0x20 == 'e' || text[at] == '-' || text[at] == '+' || text[at]-'0' < 10); at++ {
	}
	var buffer [32]byte
	spelled := append(buffer[:0], text[:at]...)
	if point < at && spelled[point] == ',' {
		spelled[point] = '.'
	}
	if x, err := strconv.ParseFloat(string(spelled), 64); err == nil {
		return x, at
	}
	return 0, 0
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

var typography = strings.NewReplacer("−", "-", "–", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "’", " ", "'", " ", "D+", "e+", "D-", "e-")

// parse reads a whole cell, given the decimal mark. The other mark, a space or an apostrophe may part thousands.
func parse(cell []byte, mark byte) (x float64, ok bool) {
	if x, length := scanPlain(cell, mark); length == len(cell) && length > 0 {
		return x, true
	}
	if len(cell) == 0 || len(cell) > 400 || unicode.IsLetter(rune(cell[0])) && cell[0] < 0x80 {
		return 0, false
	}
	text := strings.TrimSpace(typography.Replace(string(cell)))
	whole, _, _ := strings.Cut(text, string(mark))
	groups := strings.FieldsFunc(whole, func(r rune) bool { return r == ' ' || r == '.' || r == ',' })
	if len(groups) > 1 {
		lead := strings.TrimLeft(groups[0], "+-")
		if lead == "" || len(lead) > 3 || lead[0] == '0' || len(whole) != len(groups[0])+4*(len(groups)-1) ||
			slices.ContainsFunc(groups[1:], func(g string) bool { return len(g) != 3 || strings.Trim(g, "0123456789") != "" }) {
			return 0, false
		}
		text = strings.Join(groups, "") + text[len(whole):]
	}
	x, length := scanPlain([]byte(text), mark)
	return x, length == len(text) && length > 0 && !math.IsInf(x, 0)
}

func looksNumeric(cell []byte) bool {
	_, ok := parse(cell, '.')
	if !ok && bytes.ContainsAny(cell, ",.") {
		_, ok = parse(cell, ',')
	}
	return ok
}

// markOf returns the decimal mark that a cell shows, or 0 if it reads under both or neither.
func markOf(cell []byte) byte {
	_, point := parse(cell, '.')
	_, comma := parse(cell, ',')
	switch {
	case point == comma:
		return 0
	case point:
		return '.'
	}
	return ','
}

// findMarks gives each column the first decimal mark that it shows.
func (t *Table) findMarks() {
	t.marks = bytes.Repeat([]byte{t.Decimal}, len(t.Names))
	for _, record := range t.head {
		for column, cell := range t.split(nil, record.text) {
			if column < len(t.marks) && t.marks[column] == 0 && !isComment(record.text) {
				t.marks[column] = markOf(cell)
				t.mark = cmp.Or(t.mark, t.marks[column])
			}
		}
	}
}

// number reads a cell. One such as 1,234 is settled by the rest of its column, or else by the rest of the file.
func (t *Table) number(cell []byte, column int) (float64, error) {
	if t.marks[column] == 0 && bytes.ContainsAny(cell, ".,") {
		hasComma := bytes.IndexByte(cell, ',') >= 0
		switch t.marks[column] = markOf(cell); {
		case t.marks[column] != 0 || !looksNumeric(cell):
		case !hasComma && t.mark != ',':
			t.marks[column] = '.'
		case hasComma && t.mark != 0:
			t.marks[column] = t.mark
		default:
			return 0, fmt.Errorf("%s in column %s is ambiguous: it may have a decimal mark or a thousands separator; give --decimal . or --decimal ,", cell, t.Names[column])
		}
	}
	if x, ok := parse(cell, cmp.Or(t.marks[column], '.')); ok {
		return x, nil
	}
	if looksNumeric(cell) {
		return 0, fmt.Errorf("%s in column %s does not fit the decimal mark %q that the column has elsewhere", cell, t.Names[column], t.marks[column])
	}
	return 0, fmt.Errorf("%.40q in column %s is not a number; leave the cell empty, or write NA, to skip the row", cell, t.Names[column])
}
