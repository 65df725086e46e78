package format

import (
	"math"
	"strconv"
	"strings"
)

// Listed is the most variables that text lists in full.
const Listed = 40

// Variables name the entries of a point.
type Variables interface {
	Variable(i int) string
	ShapeOf(name string) (rows, columns int)
}

// Point writes "x = 1, v = [2, 3]". errs may be nil.
func Point(v Variables, x, errs []float64) string {
	return PointOf(v, len(x), func(i int) string { return Coordinate(x, errs, i) })
}

// PointOf is [Point] for n entries that are text already. It leaves out a variable, or a whole vector, that has an empty one.
func PointOf(v Variables, n int, entry func(i int) string) string {
	var starts []int
	for i := 0; i < n; {
		rows, columns := v.ShapeOf(family(v.Variable(i)))
		isKnown := true
		for k := 0; k < rows*columns && n <= Listed; k++ {
			isKnown = isKnown && entry(i+k) != ""
		}
		if isKnown {
			starts = append(starts, i)
		}
		i += rows * columns
	}
	return list(len(starts), len(starts) > Listed, func(k int) string {
		name, i := v.Variable(starts[k]), starts[k]
		rows, columns := v.ShapeOf(family(name))
		if rows*columns == 1 {
			return name + " = " + entry(i)
		}
		return family(name) + " = " + Matrix(rows, columns, n > Listed, func(k int) string { return entry(i + k) })
	})
}

func family(member string) string {
	name, _, _ := strings.Cut(member, "[")
	return name
}

// Matrix writes a list of rows, or of the entries if there is one column. If brief, it leaves out the middle of long lists.
func Matrix(rows, columns int, brief bool, entry func(k int) string) string {
	return "[" + list(rows, brief, func(i int) string {
		if columns == 1 {
			return entry(i)
		}
		return "[" + list(columns, brief, func(j int) string { return entry(i*columns + j) }) + "]"
	}) + "]"
}

func list(count int, brief bool, item func(k int) string) string {
	const head, tail = 5, 2
	var parts []string
	for k := 0; k < count; k++ {
		if brief && k == head && count > head+tail+1 {
			parts, k = append(parts, "..."), count-tail
		}
		parts = append(parts, item(k))
	}
	return strings.Join(parts, ", ")
}

// Coordinate writes the real digits of x[i]. errs may be nil.
func Coordinate(x, errs []float64, i int) string {
	if errs != nil && errs[i] != 0 {
		return Real(x[i], errs[i])
	}
	if whole := math.Trunc(x[i]); whole == x[i] && math.Abs(whole) < 1<<52 && Round(whole, Shown) != whole { // a whole number keeps every digit
		return strconv.FormatFloat(whole, 'f', 0, 64)
	}
	return Real(x[i], 0)
}

// Measured writes x to the second digit of a standard error, zeros included.
func Measured(x, err float64) string {
	const smallest, largest = 1e-4, 1e7 // that are written in full
	place := int(math.Floor(math.Log10(Round(err, 2)))) - 1
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return Digits(x, 1)
	}
	digits := min(int(math.Floor(math.Log10(max(math.Abs(x), err))))-place+1, 17)
	if size := max(math.Abs(x), err); size < smallest || size >= largest && place > 0 {
		return shortExponent.Replace(strconv.FormatFloat(x, 'e', digits-1, 64))
	}
	if place > 0 {
		x = math.Round(x/math.Pow10(place)) * math.Pow10(place)
	}
	text := strconv.FormatFloat(x, 'f', max(-place, 0), 64)
	if strings.Trim(text, "-0.") == "" {
		return strings.TrimPrefix(text, "-")
	}
	return text
}

// Written is a value and a point as text. An entry that is not known is "".
type Written struct {
	Value string
	At    []string
}

// Write returns that of a value followed by a point, or nil if no entry is known.
func Write(texts []string) *Written {
	if strings.Join(texts, "") == "" {
		return nil
	}
	return &Written{texts[0], texts[1:]}
}

// WrittenJSON has the entries that are known.
type WrittenJSON struct {
	Value string        `json:"value,omitempty"`
	At    *ByName[Text] `json:"at,omitempty"`
}

// JSON names the variables of w, which may be nil.
func (w *Written) JSON(name func(i int) string) *WrittenJSON {
	if w == nil {
		return nil
	}
	var known []int
	for i, text := range w.At {
		if text != "" {
			known = append(known, i)
		}
	}
	j := &WrittenJSON{Value: w.Value}
	if known != nil {
		j.At = &ByName[Text]{len(known), func(k int) string { return name(known[k]) }, func(k int) Text { return Text(w.At[known[k]]) }}
	}
	return j
}
