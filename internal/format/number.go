// Package format writes numbers and points, as text and as JSON, for the library and the command alike.
package format

import (
	"math"
	"math/big"
	"strconv"
	"strings"
)

// Shown is the most significant digits that text shows.
const Shown = 10

// Round returns x with that many significant digits.
func Round(x float64, digits int) float64 {
	var text [32]byte
	rounded, _ := strconv.ParseFloat(string(strconv.AppendFloat(text[:0], x, 'e', digits-1, 64)), 64)
	return rounded
}

var shortExponent = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-")

// Scientific writes every digit of x, as in 1.5e-7.
func Scientific(x float64) string { return shortExponent.Replace(strconv.FormatFloat(x, 'e', -1, 64)) }

// Digits writes x with at most that many significant digits.
func Digits(x float64, count int) string {
	switch {
	case x == 0:
		return "0"
	case math.IsNaN(x):
		return "undefined"
	case math.IsInf(x, 0):
		return strings.TrimPrefix(strings.ToLower(strconv.FormatFloat(x, 'g', -1, 64)), "+")
	}
	rounded := Round(x, count)
	if size := math.Abs(rounded); size >= 1e-4 && size < 1e10 && size < math.Pow10(count+3) {
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	if math.IsInf(rounded, 0) {
		rounded = x
	}
	return Scientific(rounded)
}

// Real writes only the digits of x that its error leaves.
func Real(x, err float64) string {
	if math.IsInf(x, 0) {
		return Digits(x, Shown)
	} else if math.Abs(x) <= err {
		return "0"
	}
	if sure := math.Log10(math.Abs(x) / err); sure < Shown {
		return Digits(x, max(1, int(sure)))
	}
	return Digits(x, Shown)
}

// Value writes a function's value. Its error bound is of first order only, so it gets a margin.
func Value(x, bound float64) string { return Real(x, 4*bound) }

// Outward writes x with that many digits, rounded down or up, so that the text is a bound too.
func Outward(x float64, count int, up bool) string {
	const tiny = 1e-290 // below this, a relative step may underflow
	direction := -1
	if up {
		direction = 1
	}
	for shifted := x; !math.IsNaN(x) && !math.IsInf(x, 0); shifted += float64(direction) * math.Abs(x) * math.Pow10(-count) {
		text := Digits(shifted, count)
		if typed, ok := new(big.Rat).SetString(text); !ok || typed.Cmp(new(big.Rat).SetFloat64(x)) != -direction {
			return text
		} else if math.Abs(x) < tiny {
			return Digits(float64(direction)*tiny, 1)
		}
	}
	return Digits(x, count)
}

// Enclosure writes "a to b", rounded outward, with enough digits to show the gap.
func Enclosure(lower, upper float64) string {
	const most = 15 // that a double has
	count := Shown
	if needed := 2 - math.Log10((upper-lower)/max(-lower, upper)); needed > Shown && lower < upper {
		count = min(int(needed), most)
	}
	return Outward(lower, count, false) + " to " + Outward(upper, count, true)
}
