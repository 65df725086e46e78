package table

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"unicode/utf8"
)

// A Request asks for a column.
type Request struct {
	Place  int  // among the table's names
	Groups bool // its cells name groups, so they may be text
}

// A Column is one that has been read.
type Column struct {
	Values []float64
	Labels []string // if the cells are text, the values count through these from 1, in the order of first appearance
	Origin string   // for dates and times, what the values count, such as "days since 2024-02-20"

	kind     kind
	earliest float64
}

var typedMoment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b\d{4}-\d\d-\d\d([T ]\d\d?:\d\d(:[\d.]+)?)?|\b\d\d?:\d\d(:[\d.]+)?`)
})

// Counted returns a text with the column's values in place of any dates such as 2024-03-31, or times such as 9:15, that it has.
func (c Column) Counted(text string) string {
	if c.Origin == "" {
		return text
	}
	return typedMoment().ReplaceAllStringFunc(text, func(typed string) string {
		if seconds, ok := parseDate([]byte(typed), false); ok[0] && c.kind == date {
			return fmt.Sprintf("(%v)", (seconds[0]-c.earliest)/secondsPerDay)
		} else if seconds, ok := parseClock([]byte(typed)); ok && c.kind == clock {
			return fmt.Sprintf("(%v)", seconds-c.earliest)
		}
		return typed
	})
}

// A kind is what the cells of a column hold.
type kind uint8

const (
	unknown kind = iota
	number
	date
	clock
)

// A columnReader turns the cells of one column into numbers, and sees that they are all of one kind.
type columnReader struct {
	Request
	name  string
	sheet *sheet // nil for a text

	kind       kind
	mark       byte // the column's decimal mark, or 0 while it is not known
	fileMark   byte // the one that any column shows
	isGrouped  bool // a point may part thousands, though nothing shows that
	unit       string
	takesPlain bool // the cells so far are numbers without a unit, so a plain one needs no checks
	hasUnit    bool // unit is known

	order    Order // that was given
	short    shortYears
	excluded [2]bool    // the orders that some date does not fit
	earliest [2]float64 // in each order
	open     string     // the first date that the order changes

	codes  map[string]int
	labels []string
}

// read returns a cell's value. A date has one for each order, and other cells the same twice.
func (c *columnReader) read(cell []byte, line int) (x [2]float64, err error) {
	own, plain := unknown, 0
	if x[0], plain = scanPlain(cell, '.'); c.sheet != nil && plain == len(cell) { // a number, which no setting may change
		own, x[0] = c.sheet.convert(x[0], line, c.Place)
		x[1] = x[0]
	} else if c.kind == number || !looksDated(cell) || c.kind == unknown && isNumber(cell) {
		own = number
		x[0], err = c.number(cell)
	} else if seconds, ok := parseClock(cell); ok {
		own, x = clock, [2]float64{seconds, seconds}
	} else {
		own = date
		x, err = c.date(cell)
	}
	if c.kind == unknown {
		c.kind, c.earliest = own, [2]float64{math.Inf(1), math.Inf(1)}
	}
	switch {
	case err != nil:
		return x, err
	case own != c.kind:
		return x, fmt.Errorf("%s in column %s is not %s, as the cells above it are", cell, c.name, [...]string{number: "a number", date: "a date", clock: "a time"}[c.kind])
	}
	c.earliest = [2]float64{min(c.earliest[0], x[0]), min(c.earliest[1], x[1])}
	return x, nil
}

// number reads a cell. One such as 1,234 is settled by the rest of its column, or else by the rest of the file.
func (c *columnReader) number(cell []byte) (float64, error) {
	if x, ok := truthOf(cell); ok {
		return x, nil
	}
	a := amountOf(cell)
	if c.mark == 0 && bytes.ContainsAny(a.digits, ".,") {
		hasComma := bytes.IndexByte(a.digits, ',') >= 0
		switch c.mark = a.mark(); {
		case c.mark != 0 || !isNumber(cell):
		case a.unit == "$" || a.unit == "£" || a.unit == "" && !hasComma && c.fileMark != ',' && !c.isGrouped || a.unit == "%" && !hasComma:
			c.mark = '.'
		case c.fileMark != 0 && (hasComma || a.unit != ""):
			c.mark = c.fileMark
		default:
			return 0, fmt.Errorf("%s in column %s is ambiguous: it may have a decimal mark or a thousands separator; give --decimal . or --decimal ,", cell, c.name)
		}
	}
	x, ok := a.value(cmp.Or(c.mark, '.'))
	switch {
	case ok && x != 0 && c.hasUnit && a.unit != c.unit && (a.unit == "%" || c.unit == "%" || a.unit != "" && c.unit != ""):
		return 0, fmt.Errorf("%s in column %s is not in the unit of the cells above it; write them all alike", cell, c.name)
	case ok:
		c.unit, c.hasUnit = cmp.Or(a.unit, c.unit), c.hasUnit || x != 0
		c.takesPlain = c.hasUnit && c.unit == "" && c.kind == number
		return x, nil
	case a.unit != "" && string(a.digits) == "-": // an accountant's zero
		return 0, nil
	case isNumber(cell):
		return 0, fmt.Errorf("%s in column %s does not fit the decimal mark %q that the column has elsewhere", cell, c.name, c.mark)
	case !utf8.Valid(cell):
		return 0, fmt.Errorf("a cell in column %s is unreadable; %s", c.name, EncodingAdvice)
	}
	return 0, fmt.Errorf("%.40q in column %s is not a number; leave the cell empty, or write NA, to skip the row", cell, c.name)
}

func (c *columnReader) date(cell []byte) ([2]float64, error) {
	seconds, ok := parseDate(cell, c.order == YearFirst)
	c.short.note(cell)
	if ok[0] && ok[1] && seconds[0] != seconds[1] && c.open == "" {
		c.open = string(cell)
	}
	c.excluded = [2]bool{c.excluded[0] || !ok[0], c.excluded[1] || !ok[1]}
	switch {
	case !ok[0] && !ok[1]:
		return seconds, fmt.Errorf("%s in column %s is not a date that exists, or not in a known form such as 2024-03-31", cell, c.name)
	case c.excluded[0] && c.excluded[1]:
		return seconds, fmt.Errorf("%s in column %s does not fit the order of day and month that the other dates have, or that --dates gives", cell, c.name)
	}
	return seconds, nil
}

// code returns the number of a label.
func (c *columnReader) code(cell []byte) (float64, error) {
	if !utf8.Valid(cell) {
		return 0, fmt.Errorf("a label in column %s is unreadable; %s", c.name, EncodingAdvice)
	}
	code := c.codes[string(cell)]
	if code == 0 {
		c.labels = append(c.labels, string(cell))
		code, c.codes[string(cell)] = len(c.labels), len(c.labels)
	}
	return float64(code), nil
}

// finish returns the column of some values, which it may change. swapped are the same dates with the month first.
func (c *columnReader) finish(values, swapped []float64) (Column, error) {
	column, order, unit := Column{Values: values}, 0, 1.0
	switch {
	case c.Groups:
		return c.groups(values), nil
	case c.kind == clock && unwrapMidnight(values):
		c.earliest[0], column.Origin = values[0], "seconds since "+formatClock(values[0])+", past midnight"
	case c.kind == clock:
		column.Origin = "seconds since " + formatClock(c.earliest[0])
	case c.kind != date:
		return column, nil
	case c.open != "" && !c.excluded[0] && !c.excluded[1]:
		return column, fmt.Errorf("the dates in column %s, such as %s, do not show which is the day and which the month; give --dates dmy or --dates mdy", c.name, c.open)
	case c.order == "" && c.short.startsAlike && c.short.endsVary:
		return column, fmt.Errorf("the dates in column %s, such as %s, do not show which is the year; give --dates ymd, dmy or mdy", c.name, c.short.first)
	default:
		if c.excluded[0] {
			order, column.Values = 1, swapped
		}
		if c.short.first != "" && len(values) > 0 && slices.Max(column.Values)-c.earliest[order] > shortYearsSpan {
			return column, fmt.Errorf("the dates in column %s, such as %s, do not show their centuries; write the years in full", c.name, c.short.first)
		}
		unit, column.Origin = secondsPerDay, "days since "+formatDate(c.earliest[order])
	}
	column.kind, column.earliest = c.kind, c.earliest[order]
	for k, seconds := range column.Values {
		const resolution = 1e6 // a second's parts that a float64 holds of a date
		column.Values[k] = math.Round((seconds-c.earliest[order])*resolution) / resolution / unit
	}
	return column, nil
}

// groups returns a column of labels. If they are all whole numbers, they stand for themselves.
func (c *columnReader) groups(codes []float64) Column {
	numbers := make([]float64, len(c.labels))
	for k, label := range c.labels {
		x, err := strconv.ParseFloat(label, 64)
		if err != nil || x != math.Trunc(x) || math.IsInf(x, 0) {
			return Column{Values: codes, Labels: c.labels}
		}
		numbers[k] = x
	}
	for row, code := range codes {
		codes[row] = numbers[int(code)-1]
	}
	return Column{Values: codes}
}
