package table

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// This file reads dates and clock times.

// An Order says how a date such as 01/02/2024 is to be read.
type Order string

const (
	DayFirst   Order = "dmy"
	MonthFirst Order = "mdy"
	YearFirst  Order = "ymd"
)

const secondsPerDay = 24 * 60 * 60

// datedForms are those of dates and times: 9 stands for digits, M for a month, and - for any separator.
var datedForms = []string{"9-9-9", "9-M-9", "M-9", "9:9"}

// looksDated reports whether a cell starts with the form of a date or a time.
func looksDated(cell []byte) bool {
	const shortest, longest = 4, 40
	if len(cell) < shortest || len(cell) > longest {
		return false
	}
	form, separator := make([]byte, 0, 8), byte(0)
	for at := 0; at < len(cell) && len(form) < 5; {
		start, c := at, cell[at]
		switch at++; {
		case isDigit(c):
			for at < len(cell) && isDigit(cell[at]) {
				at++
			}
			form = append(form, '9')
			if len(form) == 3 && at == len("2024-03") && at == len(cell) && separator == '-' && start == len("2024-") {
				return true
			} else if at-start > len("2024") || len(form) == 3 && form[0] == '9' && at-start > 2 {
				return false
			}
		case c == ':':
			form = append(form, c)
		case bytes.IndexByte([]byte("-/. "), c) >= 0 && (separator == 0 || c == separator || bytes.IndexByte(form, 'M') >= 0):
			form, separator = append(form, '-'), c
		case start+3 <= len(cell) && isMonth(cell[start:start+3]):
			for at < len(cell) && cell[at]|0x20 >= 'a' {
				at++
			}
			form = append(form, 'M')
		default:
			at = len(cell)
		}
	}
	return slices.ContainsFunc(datedForms, func(start string) bool { return strings.HasPrefix(string(form), start) }) && (separator != ' ' || form[0] == 'M' || form[2] != '9' || form[1] == ':')
}

func isMonth(start []byte) bool {
	at := strings.Index("janfebmaraprmayjunjulaugsepoctnovdec", string([]byte{start[0] | 0x20, start[1] | 0x20, start[2] | 0x20}))
	return at >= 0 && at%3 == 0
}

// parseClock reads h:mm or h:mm:ss.s, with any AM or PM, as seconds. The hours may pass 24; mm:ss.s has none.
func parseClock(text []byte) (seconds float64, ok bool) {
	var parts [3]float64
	count, half := 0, byte(0)
	if n := len(text); n > 2 && text[n-1]|0x20 == 'm' {
		text, half = bytes.TrimSpace(text[:n-2]), text[n-2]|0x20
	}
	hasFraction := false
	for part := range bytes.SplitSeq(text, []byte(":")) {
		mark := byte('.')
		if bytes.IndexByte(part, ',') >= 0 {
			mark = ','
		}
		x, length := scanPlain(part, mark)
		if count == len(parts) || hasFraction || length == 0 || length < len(part) || !isDigit(part[0]) || count > 0 && x >= 60 {
			return 0, false
		}
		parts[count], count, hasFraction = x, count+1, bytes.IndexByte(part, mark) >= 0
	}
	if count == 2 && hasFraction {
		parts = [3]float64{0, parts[0], parts[1]}
	}
	if half != 0 && parts[0] == 12 { // 12:30 AM is half past midnight
		parts[0] = 0
	}
	if half == 'p' {
		parts[0] += 12
	}
	return 3600*parts[0] + 60*parts[1] + parts[2], count > 1 && (half == 0 || half == 'a' || half == 'p')
}

// The layouts of a date: those that leave no doubt, and those of each order. All separators have become dashes.
var (
	clearLayouts = []string{"2006-1-2", "2006-Jan-2", "2-Jan-2006", "2-January-2006", "Jan-2-2006", "January-2-2006", "2-Jan-06", "2006-01", "Jan-2006", "January-2006"}
	orderLayouts = [2][]string{{"2-1-2006", "2-1-06"}, {"1-2-2006", "1-2-06"}}
	dashes       = strings.NewReplacer(", ", "-", ". ", "-", "/", "-", ".", "-", " ", "-", "Sept ", "Sep-")
)

// parseDate reads a date with any time of day, as seconds since 1970, in each of the two orders. ok says in which it is valid.
func parseDate(cell []byte, isYearFirst bool) (seconds [2]float64, ok [2]bool) {
	text, clock := string(cell), 0.0
	if colon := strings.IndexByte(text, ':'); colon >= 0 {
		start := strings.LastIndexAny(text[:colon], " T") + 1
		end := colon + len(text[colon:]) - len(strings.TrimLeft(text[colon:], "0123456789:., APMapm"))
		var isClock bool
		if clock, isClock = parseClock(bytes.TrimSpace(cell[start:end])); !isClock || start == 0 {
			return seconds, ok
		}
		if zone := text[end:]; zone != "" && zone != "Z" && zone != "UTC" {
			offset, err := time.Parse("-0700", (strings.Replace(zone, ":", "", 1) + "00")[:min(len(zone)+1, 5)])
			if err != nil {
				return seconds, ok
			}
			_, east := offset.Zone()
			clock -= float64(east)
		}
		text = strings.TrimRight(text[:start-1], ", ")
	}
	if strings.ContainsAny(text, "/. ") {
		text = dashes.Replace(text)
	}
	read := func(layouts []string) (float64, bool) {
		for _, layout := range layouts {
			if day, err := time.Parse(layout, text); err == nil {
				return float64(day.Unix()) + clock, true
			}
		}
		return 0, false
	}
	if isYearFirst {
		seconds[0], ok[0] = read(append([]string{"06-1-2"}, clearLayouts...))
		return [2]float64{seconds[0], seconds[0]}, [2]bool{ok[0], ok[0]}
	} else if len(text) > 2 && !strings.Contains(text[:3], "-") || strings.Trim(text, "0123456789-") != "" {
		seconds[0], ok[0] = read(clearLayouts)
		return [2]float64{seconds[0], seconds[0]}, [2]bool{ok[0], ok[0]}
	}
	for k, layouts := range orderLayouts {
		seconds[k], ok[k] = read(layouts)
	}
	return seconds, ok
}

// shortYears follows the dates of a column that have three short numbers, such as 24-03-01.
type shortYears struct {
	first                 string
	startsAlike, endsVary bool // if both, the year is probably the one at the start
}

// shortYearsSpan is the most seconds between such dates. Their years run from 1969 to 2068, so more means that some have the wrong century.
const shortYearsSpan = 60 * 365 * secondsPerDay

func (s *shortYears) note(cell []byte) {
	day, _, _ := bytes.Cut(cell, []byte(" "))
	if n := len(day); n < len("1-1-24") || n > len("24-03-01") || isDigit(day[n-3]) || isDigit(day[1]) && isDigit(day[2]) {
		return
	} else if s.first == "" {
		s.first, s.startsAlike = string(day), isDigit(day[1])
	}
	s.startsAlike = s.startsAlike && s.first[:2] == string(day[:2])
	s.endsVary = s.endsVary || !strings.HasSuffix(s.first, string(day[len(day)-2:]))
}

func formatDate(seconds float64) string {
	return strings.TrimSuffix(time.UnixMilli(int64(1000*seconds)).UTC().Format("2006-01-02 15:04:05.999"), " 00:00:00")
}

func formatClock(seconds float64) string {
	hours := int(seconds / 3600)
	return fmt.Sprintf("%02d:%s", hours, time.UnixMilli(int64(1000*seconds)).UTC().Format("04:05.999"))
}

// unwrapMidnight adds a day to the clock times after midnight, if that makes them a log that runs forwards. Times that come round again may be another series.
func unwrapMidnight(seconds []float64) (unwrapped bool) {
	for k, span := 1, 0.0; k < len(seconds); k++ {
		step := math.Mod(seconds[k]-seconds[k-1]+secondsPerDay, secondsPerDay)
		if span += step; step > secondsPerDay/2 || span >= secondsPerDay || seconds[k] > secondsPerDay {
			return false
		}
	}
	for k, days := 1, 0.0; k < len(seconds); k++ {
		if seconds[k]+days < seconds[k-1] {
			days, unwrapped = days+secondsPerDay, true
		}
		seconds[k] += days
	}
	return unwrapped
}
