package lex

import (
	"math"
	"strconv"
	"strings"
)

func isDigit(s string, i int) bool { return i < len(s) && '0' <= s[i] && s[i] <= '9' }

// LeadingNumber reads the number at the start of a span. It takes decimal numbers only. An e is an exponent only before digits, so 2exp(x) works.
func LeadingNumber(s Span) (t Token, err error) {
	rest := (*s.Source)[s.From:s.To]
	end := 0
	digits := func() {
		for isDigit(rest, end) || end > 0 && strings.HasPrefix(rest[end:], "_") && isDigit(rest, end+1) {
			end++
		}
	}
	digits()
	if strings.HasPrefix(rest[end:], ".") && !strings.HasPrefix(rest[end:], "..") {
		end++
		digits()
	}
	mantissa := rest[:end]
	if end < len(rest) && rest[end]|0x20 == 'e' {
		for _, sign := range []string{"", "+", "-", "−"} {
			if strings.HasPrefix(rest[end+1:], sign) && isDigit(rest, end+1+len(sign)) {
				end += 1 + len(sign)
				digits()
				break
			}
		}
	}
	t = Token{Kind: Number, Text: rest[:end], Span: Span{s.Source, s.From, s.From + end}}
	if strings.IndexByte(t.Text, '_') >= 0 || end > len(mantissa) {
		t.Text = strings.ReplaceAll(strings.ReplaceAll(t.Text, "_", ""), "−", "-")
	}
	t.Value, _ = strconv.ParseFloat(t.Text, 64)
	next := rest[end:]
	switch {
	case math.IsInf(t.Value, 0):
		return t, t.Errorf("%s is too large; numbers reach about 1.8e308", t.Text)
	case t.Value == 0 && strings.ContainsAny(mantissa, "123456789"):
		return t, t.Errorf("%s is too small; numbers reach down to about 5e-324", t.Text)
	case t.Text == "0" && len(next) > 1 && strings.ContainsAny(next[:1], "xXbBoO") && strings.ContainsAny(next[1:2], "0123456789abcdefABCDEF"):
		return t, t.Errorf("write numbers in decimal, or 0*%s for a product", next[:2])
	case strings.HasPrefix(next, "_"):
		return t, t.Errorf("an underscore in a number goes between digits, as in 1_000")
	case strings.HasPrefix(next, ",0") && isDigit(next, 2) && isDigit(next, 3):
		return t, t.Errorf("a comma separates arguments; write thousands without one, as in 1000")
	}
	return t, nil
}
