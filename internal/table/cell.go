package table

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file says what a cell seems to be, before it is known which column it is in.

var missing = []string{"", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none", "nil", "<na>", "nd", "n.d.", "missing", `\n`, "-", "--", "---", "–", "—", "?", ".", "..", "***", "****",
	"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}

func isMissing(cell []byte) bool {
	const longest = 7
	return len(cell) == 0 || len(cell) <= longest && !isDigit(cell[len(cell)-1]) &&
		slices.ContainsFunc(missing, func(word string) bool { return strings.EqualFold(word, string(cell)) })
}

// truthOf reads the likes of TRUE and no, as 1 and 0.
func truthOf(cell []byte) (x float64, ok bool) {
	k := slices.IndexFunc([]string{"false", "true", "no", "yes"}, func(word string) bool { return strings.EqualFold(word, string(cell)) })
	return float64(k % 2), k >= 0
}

// isValue reports whether a cell has the form of a number, a date or a time.
func isValue(cell []byte) bool {
	if _, length := scanPlain(cell, '.'); length == len(cell) {
		return length > 0
	}
	if !slices.ContainsFunc(cell, isDigit) {
		_, isTruth := truthOf(cell)
		return isTruth && len(cell) > len("yes") // No is a heading too
	}
	return looksDated(cell) || isNumber(cell)
}

// isProse reports whether a cell is words, and not a value, a gap, or a slip in typing a number such as 1O or >5000.
func isProse(cell []byte) bool {
	if isMissing(cell) || isValue(cell) {
		return false
	}
	digits, letters := 0, 0
	for _, r := range string(cell) {
		if unicode.IsDigit(r) {
			digits++
		} else if unicode.IsLetter(r) {
			letters++
		}
	}
	isName := cell[0] >= 'A' && cell[0] <= 'Z' && cell[0] != 'I' && cell[0] != 'O' // as the well A1 is; those two look like digits
	return digits == 0 || letters > 2 || letters > digits || isName
}

// commentMark returns the length of the mark that a text starts with, or 0.
func commentMark(text []byte) int {
	if len(text) == 0 || text[0] > '/' {
		return 0
	} else if bytes.HasPrefix(text, []byte("//")) {
		return 2
	}
	return len(text) - len(bytes.TrimLeft(text, "#%"))
}

// A summary is how sure a label makes it that its row sums up the others.
type summary uint8

const (
	noSummary summary = iota
	maybe             // Max and SD are also a person and a state
	likely            // Total sales
	surely
)

var summaries = func() map[string]summary {
	all := map[string]summary{}
	for sureness, labels := range map[summary]string{
		surely: "total totals subtotal subtotals sum mean means average averages avg median stdev stddev variance " +
			"summe gesamt insgesamt zwischensumme mittelwert durchschnitt moyenne somme promedio suma totale totaal gemiddelde " +
			"ergebnis gesamtergebnis итого всего среднее 合計 合计 总计 平均",
		maybe: "sd std se sem cv rsd min max minimum maximum count n range var mode overall all slope intercept standard",
	} {
		for label := range strings.FieldsSeq(labels) {
			all[label] = sureness
		}
	}
	return all
}()

func summaryOf(label []byte) summary {
	const longest = 40
	if len(label) > longest || len(label) == 0 || len(label) > 1 && isDigit(label[1]) || isDigit(label[len(label)-1]) && bytes.IndexByte(label, ' ') < 0 { // as most ids are
		return noSummary
	}
	text, _, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(string(label), ".", "")), "(") // S.D., Mean (n = 6)
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
	if len(words) == 0 {
		return noSummary
	}
	first, last := summaries[words[0]], words[len(words)-1]
	r, _ := utf8.DecodeLastRuneInString(strings.TrimSpace(text))
	switch {
	case unicode.IsDigit(r): // Std 1, Total 2023
		if first == surely {
			return likely
		}
	case len(words) == 1:
		return first
	case summaries[last] == surely, last == "dev" || last == "deviation" || last == "error" && first == maybe:
		return surely
	case first == surely:
		return likely
	}
	return noSummary
}

// isGap reports whether a cell is a sign of a missing value, and not just empty.
func isGap(cell []byte) bool { return len(cell) > 0 && isMissing(cell) }
