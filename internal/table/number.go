package table

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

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
		if at++; at+8 <= len(text) {
			value, count := leadingDigits(binary.LittleEndian.Uint64(text[at:]))
			mantissa, at = mantissa*uint64(int64(powersOfTen[count]))+value, at+count
		}
		for ; at < len(text) && text[at]-'0' < 10; at++ {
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

// leadingDigits reads those that eight bytes start with, all at once. A loop would mispredict where they end.
func leadingDigits(word uint64) (value uint64, count int) {
	const each = 0x0101010101010101
	word ^= '0' * each
	count = bits.TrailingZeros64((word+(0x80-10)*each|word)&(0x80*each)) / 8
	word <<= 64 - 8*count
	word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
	word = (word*100 + word>>16) & 0x0000ffff0000ffff
	return (word*10000 + word>>32) & 0xffffffff, count
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

const longestNumber = 400 // bytes; the digits of the largest float fit

var typography = strings.NewReplacer("−", "-", "–", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "’", " ", "'", " ", "D+", "e+", "D-", "e-")

// parseNumber reads a whole cell, given the decimal mark. The other mark, a space or an apostrophe may part thousands.
func parseNumber(cell []byte, mark byte) (x float64, ok bool) {
	if x, length := scanPlain(cell, mark); length == len(cell) && length > 0 {
		return x, true
	}
	if len(cell) == 0 || len(cell) > longestNumber || unicode.IsLetter(rune(cell[0])) && cell[0] < 0x80 {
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

// An amount is a number as it is written, without what stands around it.
type amount struct {
	digits []byte
	unit   string // %, a currency, or nothing
}

// currencyCodes are those that are written in letters. The symbols are known to Unicode.
var currencyCodes = strings.Fields("USD EUR GBP CHF JPY CNY CAD AUD NZD INR SEK NOK DKK PLN CZK HUF BRL MXN ZAR R$ US$ CA$ C$ A$ NZ$ HK$ kr. kr zł Kč Fr.")

// amountOf takes the unit from a cell such as 45%, -$10, 1.234,50 € or an accountant's (12.50).
func amountOf(cell []byte) amount {
	if len(cell) == 0 || len(cell) > longestNumber || isDigit(cell[len(cell)-1]) && (isDigit(cell[0]) || len(cell) > 1 && cell[0] == '-' && isDigit(cell[1])) {
		return amount{digits: cell}
	}
	text, sign, unit := string(cell), "", ""
	for range 2 { // the unit may be inside the sign or the brackets, or outside
		if inner, opens := strings.CutPrefix(text, "("); opens && strings.HasSuffix(inner, ")") && sign == "" {
			text, sign = inner[:len(inner)-1], "-"
		} else if rest := strings.TrimLeft(text, "-−"); utf8.RuneCountInString(text[:len(text)-len(rest)]) == 1 && sign == "" {
			text, sign = rest, "-"
		}
		if text = strings.TrimFunc(text, isBlank); unit == "" {
			text, unit = cutUnit(text)
		}
	}
	return amount{[]byte(sign + text), unit}
}

func cutUnit(text string) (rest, unit string) {
	isUnit := func(unit string) bool {
		r, size := utf8.DecodeRuneInString(unit)
		return size == len(unit) && unicode.Is(unicode.Sc, r) || slices.Contains(currencyCodes, unit)
	}
	inNumber := func(r rune) bool { return unicode.IsDigit(r) || strings.ContainsRune("+-−()", r) || isBlank(r) }
	if start := strings.IndexFunc(text, inNumber); start > 0 && isUnit(text[:start]) {
		return strings.TrimFunc(text[start:], isBlank), text[:start]
	}
	rest = strings.TrimRightFunc(text, func(r rune) bool { return !inNumber(r) })
	if unit = text[len(rest):]; unit == "%" || isUnit(unit) {
		return strings.TrimFunc(rest, isBlank), unit
	}
	return text, ""
}

// value reads an amount, given the decimal mark.
func (a amount) value(mark byte) (x float64, ok bool) {
	if x, ok = parseNumber(a.digits, mark); ok && a.unit == "%" { // moving the point rounds once, and dividing twice
		if exact, ok := parseNumber(append(slices.Clip(a.digits), "e-2"...), mark); ok {
			return exact, true
		}
		return x / 100, true
	}
	return x, ok
}

// mark returns the decimal mark that an amount shows, or 0 if it reads under both or neither.
func (a amount) mark() byte {
	_, point := parseNumber(a.digits, '.')
	_, comma := parseNumber(a.digits, ',')
	switch {
	case point == comma:
		return 0
	case point:
		return '.'
	}
	return ','
}

func isNumber(cell []byte) bool {
	digits := amountOf(cell).digits
	_, ok := parseNumber(digits, '.')
	if !ok && bytes.ContainsAny(digits, ",.") {
		_, ok = parseNumber(digits, ',')
	}
	return ok
}

func isDigit(c byte) bool { return c-'0' < 10 }
