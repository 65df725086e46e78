package parse

import (
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

type tokenKind uint8

const (
	symbolToken tokenKind = iota // an operator, bracket or keyword, in its ASCII spelling
	numberToken
	nameToken
	raisedToken // a superscript number
)

type token struct {
	kind    tokenKind
	spaced  bool // white space comes before it
	newLine bool // and includes a line break
	text    string
	value   float64
	span    Span
}

func (t token) is(symbol string) bool { return t.kind == symbolToken && t.text == symbol }

// symbols maps spellings to symbols. The longer ones come first.
var symbols = [][2]string{
	{"**", "^"}, {"<=", "<="}, {">=", ">="}, {"=<", "<="}, {"=>", ">="}, {"==", "=="}, {"!=", "!="}, {"&&", "and"}, {"..", ".."},
	{"+", "+"}, {"-", "-"}, {"*", "*"}, {"/", "/"}, {"^", "^"}, {"(", "("}, {")", ")"}, {"[", "["}, {"]", "]"},
	{",", ","}, {";", ";"}, {"?", "?"}, {":", ":"}, {"<", "<"}, {">", ">"}, {"=", "="}, {"|", "|"}, {"~", "~"},
	{"−", "-"}, {"–", "-"}, {"—", "-"}, {"‐", "-"}, {"‑", "-"}, {"×", "*"}, {"·", "*"}, {"⋅", "*"}, {"∙", "*"}, {"∗", "*"},
	{"÷", "/"}, {"∕", "/"}, {"⁄", "/"}, {"ˆ", "^"}, {"≤", "<="}, {"⩽", "<="}, {"≥", ">="}, {"⩾", ">="}, {"≠", "!="},
	{"√", "√"}, {"∈", "in"}, {"∣", "|"}, {"∼", "~"},
}

// refusals says how to write what a character usually means.
var refusals = map[rune]string{
	'%':  "write mod(a, b) for a remainder, or /100 for a percentage",
	'!':  "write gamma(n + 1) for a factorial, or not(...) for a negation",
	'{':  "use round brackets: x^(2)",
	'\\': "write LaTeX without backslashes: sin(x), (a)/(b)",
	'.':  "write *, / and ^ without a dot, and a range as 1..n",
	'\'': "leave out quotes and primes",
	'"':  "leave out quotes",
	'$':  "leave out the dollar sign",
	'&':  "join conditions with and",
	'°':  "angles are in radians: multiply by pi/180",
	'∞':  "a formula takes finite numbers only",
}

const superscripts = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺"

func isDigit(s string, i int) bool { return i < len(s) && '0' <= s[i] && s[i] <= '9' }

// isLetter leaves out modifier letters, which are exponents (eˣ), and π, which stands alone (2πx).
func isLetter(r rune) bool {
	return r == '_' || unicode.IsLetter(r) && !unicode.Is(unicode.Lm, r) && !isPi(r)
}

func isPi(r rune) bool { return r == 'π' || r == '𝜋' }

func isBlank(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

// prefix returns the length of the longest start of s whose characters all pass.
func prefix(s string, pass func(rune) bool) int { return len(s) - len(strings.TrimLeftFunc(s, pass)) }

// scan splits the text of a span into tokens.
func (p Parser) scan(whole Span) ([]token, error) {
	source := (*whole.Source)[:whole.To]
	tokens := make([]token, 0, (whole.To-whole.From)/2+1)
	for at := whole.From; ; {
		blank := source[at : at+prefix(source[at:], isBlank)]
		if at += len(blank); at == len(source) {
			return tokens, nil
		}
		if source[at] == '#' {
			at += prefix(source[at:], func(r rune) bool { return r != '\n' })
			continue
		}
		t := token{spaced: strings.ContainsFunc(blank, unicode.IsSpace), newLine: strings.ContainsAny(blank, "\r\n")}
		t.span = Span{whole.Source, at, at}
		if err := p.scanToken(&t, source[at:]); err != nil {
			return nil, err
		}
		tokens, at = append(tokens, t), t.span.To
	}
}

func (p Parser) scanToken(t *token, rest string) error {
	r, size := utf8.DecodeRuneInString(rest)
	switch {
	case isDigit(rest, 0) || r == '.' && isDigit(rest, 1):
		return scanNumber(t, rest)
	case isPi(r):
		t.kind, t.text = nameToken, "pi"
		t.span.To += size
		return nil
	case isLetter(r):
		return p.scanName(t, rest)
	case strings.ContainsRune(superscripts, r):
		size = prefix(rest, func(r rune) bool { return strings.ContainsRune(superscripts, r) })
		t.kind, t.text = raisedToken, strings.ReplaceAll(norm.NFKC.String(rest[:size]), "−", "-")
		t.span.To += size
		var err error
		if t.value, err = strconv.ParseFloat(t.text, 64); err != nil {
			return t.span.Errorf("this exponent is not a whole number; write it with ^")
		}
		return nil
	case strings.HasPrefix(rest, "..."):
		t.span.To += 3
		return t.span.Errorf("a range has two dots, as in 1..5; before a fraction, write 1..0.5")
	}
	for _, s := range symbols {
		if strings.HasPrefix(rest, s[0]) {
			t.text = s[1]
			t.span.To += len(s[0])
			return nil
		}
	}
	t.span.To += size
	switch {
	case refusals[r] != "":
		return t.span.Errorf("unexpected %c; %s", r, refusals[r])
	case unicode.Is(unicode.Lm, r):
		return t.span.Errorf("unexpected %c; write an exponent with ^, as in e^x, and an index as x[i]", r)
	case r == utf8.RuneError:
		return t.span.Errorf("this is not UTF-8 text; save it as UTF-8")
	}
	return t.span.Errorf("unexpected %q; remove it, or write the operator in plain ASCII", r)
}

// scanNumber takes decimal numbers only. An e is an exponent only before digits, so 2exp(x) works.
func scanNumber(t *token, rest string) error {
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
	t.kind, t.text = numberToken, rest[:end]
	if strings.IndexByte(t.text, '_') >= 0 || end > len(mantissa) {
		t.text = strings.ReplaceAll(strings.ReplaceAll(t.text, "_", ""), "−", "-")
	}
	t.span.To += end
	t.value, _ = strconv.ParseFloat(t.text, 64)
	next := rest[end:]
	switch {
	case math.IsInf(t.value, 0):
		return t.span.Errorf("%s is too large; numbers reach about 1.8e308", t.text)
	case t.value == 0 && strings.ContainsAny(mantissa, "123456789"):
		return t.span.Errorf("%s is too small; numbers reach down to about 5e-324", t.text)
	case t.text == "0" && len(next) > 1 && strings.ContainsAny(next[:1], "xXbBoO") && strings.ContainsAny(next[1:2], "0123456789abcdefABCDEF"):
		return t.span.Errorf("write numbers in decimal, or 0*%s for a product", next[:2])
	case strings.HasPrefix(next, "_"):
		return t.span.Errorf("an underscore in a number goes between digits, as in 1_000")
	case strings.HasPrefix(next, ",0") && isDigit(next, 2) && isDigit(next, 3):
		return t.span.Errorf("a comma separates arguments; write thousands without one, as in 1000")
	}
	return nil
}

// modules are the qualifiers dropped from pasted code, as in np.exp(x).
var modules = []string{"np", "numpy", "math", "Math", "jnp", "torch", "sp", "sympy"}

func (p Parser) scanName(t *token, rest string) error {
	inName := func(r rune) bool {
		return isLetter(r) || '0' <= r && r <= '9' || '₀' <= r && r <= '₉' || unicode.Is(unicode.Mn, r)
	}
	start, end := 0, prefix(rest, inName)
	if after, dotted := strings.CutPrefix(rest[end:], "."); dotted && prefix(after, isLetter) > 0 {
		first := rest[:end]
		end += 1 + prefix(after, inName)
		for _, module := range modules {
			if first == module {
				start = len(module) + 1
			}
		}
		if start == 0 && p.meaning(rest[:end]) == Unknown {
			if t.span.To += end; first == "best" {
				return t.span.Errorf("%s is not a variable of the last result", rest[:end])
			}
			return t.span.Errorf("unknown name %s; for a product, write %s", rest[:end], strings.Replace(rest[:end], ".", "*", 1))
		}
	}
	t.kind, t.text = nameToken, norm.NFKC.String(rest[start:end]) // folds look-alikes: 𝑥, ℯ, µ, x₁
	t.span.To += end
	switch t.text {
	case "let", "in", "for", "and", "or", "not":
		t.kind = symbolToken
	case "Pi", "PI":
		t.text = "pi"
	case "inf", "Inf", "Infinity", "infinity", "nan", "NaN":
		return t.span.Errorf("a formula takes finite numbers only; for a variable, choose another name")
	}
	return nil
}
