package cli

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/nadir/nadir/internal/lanes"
)

// This file formats numbers, points and tables, as text and as JSON.

// shownDigits is the most significant digits that text shows.
const shownDigits = 10

var shortExponent = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-")

// digits formats x with at most that many significant digits.
func digits(x float64, count int) string {
	switch {
	case x == 0:
		return "0"
	case math.IsNaN(x):
		return "undefined"
	case math.IsInf(x, 0):
		return strings.TrimPrefix(strings.ToLower(strconv.FormatFloat(x, 'g', -1, 64)), "+")
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', count-1, 64), 64)
	if size := math.Abs(rounded); size >= 1e-4 && size < 1e10 && size < math.Pow10(count+3) {
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	if math.IsInf(rounded, 0) {
		rounded = x
	}
	return shortExponent.Replace(strconv.FormatFloat(rounded, 'e', -1, 64))
}

// realDigits formats only the digits of x that its error leaves.
func realDigits(x, err float64) string {
	if math.Abs(x) <= err {
		return "0"
	}
	if sure := math.Log10(math.Abs(x) / err); sure < shownDigits {
		return digits(x, max(1, int(sure)))
	}
	return digits(x, shownDigits)
}

// shownVariables is the most variables that text lists in full.
const shownVariables = 40

// pointText formats "x = 1, y = 2". errs may be nil.
func pointText(v variables, x, errs []float64) string {
	var parts []string
	for i := 0; i < len(x); i++ {
		if len(x) > shownVariables && i == 5 {
			parts, i = append(parts, "..."), len(x)-2
		}
		parts = append(parts, v.Variable(i)+" = "+coordinate(x, errs, i))
	}
	return strings.Join(parts, ", ")
}

func coordinate(x, errs []float64, i int) string {
	if errs == nil {
		return realDigits(x[i], 0)
	}
	return realDigits(x[i], errs[i])
}

// wrap breaks a list at its commas, for lines that start at a column.
func wrap(list string, column int) string {
	var text strings.Builder
	at := column
	for k, part := range strings.SplitAfter(list, ", ") {
		size := utf8.RuneCountInString(part)
		if k > 0 && at+size > lineWidth {
			text.WriteString("\n" + strings.Repeat(" ", column))
			at = column
		}
		text.WriteString(part)
		at += size
	}
	return strings.ReplaceAll(text.String(), ", \n", ",\n")
}

// sentences starts a new line after each sentence or clause that the next would take past the width.
func sentences(text string) string {
	var lines []string
	for _, sentence := range strings.Split(strings.NewReplacer(". ", ". \n", "; ", "; \n").Replace(text), "\n") {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(sentence) <= lineWidth {
			lines[last] += sentence
		} else {
			lines = append(lines, sentence)
		}
	}
	return strings.ReplaceAll(strings.Join(lines, "\n"), " \n", "\n")
}

const lineWidth = 100

// printTable aligns rows in columns, indented. The first row is the heading.
func (s *session) printTable(rows [][]string) {
	var widths []int
	for _, row := range rows {
		for k, cell := range row {
			if k == len(widths) {
				widths = append(widths, 0)
			}
			widths[k] = max(widths[k], utf8.RuneCountInString(cell))
		}
	}
	for r, row := range rows {
		var line strings.Builder
		for k, cell := range row {
			line.WriteString("  " + cell + strings.Repeat(" ", widths[k]-utf8.RuneCountInString(cell)))
		}
		text := strings.TrimRight(line.String(), " ")
		if r == 0 {
			text = s.paint(dim, text)
		}
		s.printf("%s\n", text)
	}
}

// Terminal colours.
const bold, dim, red, green = "1", "2", "1;31", "1;32"

func (s *session) paint(colour, text string) string {
	if !s.colour {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

// A number is a float64 that JSON writes as null unless it is finite.
type number float64

func (x number) MarshalJSON() ([]byte, error) { return x.append(nil), nil }

func (x number) append(text []byte) []byte {
	if !lanes.Finite(float64(x)) {
		return append(text, "null"...)
	}
	return strconv.AppendFloat(text, float64(x)+0, 'g', -1, 64) // adding 0 drops the sign of a zero
}

func numbers(list []float64) []number {
	converted := make([]number, len(list))
	for i, x := range list {
		converted[i] = number(x)
	}
	return converted
}

// A text is a string for [byName].
type text string

func (t text) MarshalJSON() ([]byte, error) {
	var quoted bytes.Buffer
	err := encodeJSON(&quoted, string(t))
	return quoted.Bytes(), err
}

// byName is a JSON object with an entry for each variable, in order.
type byName[T json.Marshaler] struct {
	name   func(i int) string
	length int
	value  func(i int) T
}

func (o byName[T]) MarshalJSON() ([]byte, error) {
	text := []byte{'{'}
	for i := range o.length {
		if i > 0 {
			text = append(text, ',')
		}
		value, err := o.value(i).MarshalJSON()
		if err != nil {
			return nil, err
		}
		// Names are letters, digits and brackets, which need no escapes.
		text = append(append(append(append(text, '"'), o.name(i)...), `":`...), value...)
	}
	return append(text, '}'), nil
}

type jsonPoint = byName[number]

func pointJSON(v variables, x []float64) *jsonPoint {
	return &jsonPoint{v.Variable, len(x), func(i int) number { return number(x[i]) }}
}

func encodeJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printJSON writes one line. Only writing can fail, and that shows at the last flush.
func printJSON[T any](s *session, report T) { encodeJSON(s.out, report) }
