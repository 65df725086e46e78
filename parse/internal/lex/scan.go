package lex

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// MaxNesting is how deep brackets may go.
const MaxNesting = 1000

// symbols maps spellings to symbols. The longer ones come first.
var symbols = [][2]string{
	{"**", "^"}, {"<=", "<="}, {">=", ">="}, {"=<", "<="}, {"=>", ">="}, {"==", "=="}, {"!=", "!="}, {"&&", "and"}, {"..", ".."},
	{"+", "+"}, {"-", "-"}, {"*", "*"}, {"/", "/"}, {"^", "^"}, {"(", "("}, {")", ")"}, {"[", "["}, {"]", "]"}, {"{", "{"}, {"}", "}"},
	{",", ","}, {";", ";"}, {"?", "?"}, {":", ":"}, {"<", "<"}, {">", ">"}, {"=", "="}, {"|", "|"}, {"~", "~"}, {"!", "!"}, {"&", "and"},
	{".*", ".*"}, {"./", "./"}, {".^", ".^"}, {"⊙", ".*"}, {"∘", ".*"}, {"⊘", "./"}, {"@", "@*"}, {".T", "'"}, {".'", "'"}, {"'", "'"}, {"’", "'"}, {"′", "'"}, {"ᵀ", "'"},
	{"−", "-"}, {"–", "-"}, {"—", "-"}, {"‐", "-"}, {"‑", "-"}, {"×", "*"}, {"·", "*"}, {"⋅", "*"}, {"∙", "*"}, {"∗", "*"},
	{"÷", "/"}, {"∕", "/"}, {"⁄", "/"}, {"ˆ", "^"}, {"≤", "<="}, {"⩽", "<="}, {"≦", "<="}, {"≥", ">="}, {"⩾", ">="}, {"≧", ">="}, {"≠", "!="},
	{"√", "√"}, {"∛", "∛"}, {"∈", "in"}, {"∀", "for"}, {"∣", "|"}, {"∼", "~"}, {"°", "°"}, {"∞", "∞"}, {"∧", "and"}, {"∨", "or"},
}

// refusals says how to write what a character usually means.
var refusals = map[rune]string{
	'%': "write mod(a, b) for a remainder, or /100 for a percentage",
	'.': "write a range as 1..n, and a product with *",
	'±': "write + or -, and solve each on its own",
	'∫': "there are no integrals; write the integral's value, or a sum",
}

const (
	superscripts = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺⁽⁾ᵃᵇᶜᵈᵉⁱʲᵏᵐⁿᵖʳˢᵗᵘᵛʷˣʸᶻ"
	subscripts   = "ᵢⱼₖₘₙₜ"
	fractions    = "½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"
)

// isLetter leaves out modifier letters, which are exponents (eˣ), and π, which stands alone (2πx).
func isLetter(r rune) bool {
	return r == '_' || unicode.IsLetter(r) && !unicode.Is(unicode.Lm, r) && !isPi(r)
}

func isPi(r rune) bool { return r == 'π' || r == '𝜋' }

// IsBlank reports whether r is white space, or a mark that takes no room.
func IsBlank(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

func among(set string) func(rune) bool {
	return func(r rune) bool { return strings.ContainsRune(set, r) }
}

// prefix returns the length of the longest start of s whose characters all pass.
func prefix(s string, pass func(rune) bool) int { return len(s) - len(strings.TrimLeftFunc(s, pass)) }

// A scanner records its first fault, and then finds itself at the end.
type scanner struct {
	Span            // what is left
	tokens          Tokens
	spaced, newLine bool // what has been passed since the last token
	isDefined       func(name string) bool
	depth           int  // of LaTeX arguments
	aligned         bool // inside a LaTeX environment, where & parts columns
	err             error
}

// Scan splits a span into tokens. A name with a dot in it must be defined.
func Scan(text Span, isDefined func(name string) bool) (Tokens, error) {
	s := &scanner{Span: text, tokens: make(Tokens, 0, (text.To-text.From)/2+1), isDefined: isDefined}
	for s.skipBlanks() {
		s.item()
	}
	return s.tokens.Match(), s.err
}

func (s *scanner) rest() string { return (*s.Source)[s.From:s.To] }

// take passes that many bytes, and returns their span.
func (s *scanner) take(length int) Span {
	s.From += length
	return Span{s.Source, s.From - length, s.From}
}

// accept passes a text, if it comes next.
func (s *scanner) accept(text string) bool {
	found := strings.HasPrefix(s.rest(), text)
	if found {
		s.From += len(text)
	}
	return found
}

func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err = err
	}
	s.From = s.To
}

func (s *scanner) emit(t Token) {
	t.Spaced, t.NewLine, s.spaced, s.newLine = s.spaced, s.newLine, false, false
	s.tokens = append(s.tokens, t)
}

func (s *scanner) last() Token { return s.tokens.At(len(s.tokens) - 1) }

// skipBlanks passes white space, comments and the dollar signs around LaTeX. It reports whether anything is left.
func (s *scanner) skipBlanks() bool {
	for s.From < s.To {
		r, size := utf8.DecodeRuneInString(s.rest())
		switch {
		case r == '#':
			size = prefix(s.rest(), func(r rune) bool { return r != '\n' })
		case r != '$' && (r > ' ' && r < 0x7f || !IsBlank(r)):
			return true
		}
		s.spaced, s.newLine = s.spaced || unicode.IsSpace(r), s.newLine || !s.aligned && (r == '\n' || r == '\r')
		s.From += size
	}
	return false
}

// item reads what comes next, which may give any number of tokens.
func (s *scanner) item() {
	rest := s.rest()
	r, size := utf8.DecodeRuneInString(rest)
	switch {
	case isDigit(rest, 0) || r == '.' && isDigit(rest, 1):
		s.number()
	case isPi(r):
		s.emit(Token{Kind: Name, Text: "pi", Span: s.take(size)})
	case r|0x20 == 's' && len(rest) > 2 && strings.EqualFold(rest[1:3], ".t") && prefix(rest[3:], isLetter) == 0:
		s.emit(Token{Text: "s.t.", Span: s.take(3)})
		s.accept(".")
	case r == 'ℝ':
		s.realLine(s.take(size))
	case r == '∑' || r == '∏' || strings.HasPrefix(rest, "Σ_"):
		s.bigOperator(strings.Replace(string(r), "Σ", "∑", 1), s.take(size))
	case r == '_' && !s.spaced && s.last().Is("|"):
		s.order()
	case r == '^' && s.transpose():
	case r == '[' && (s.spaced || !s.last().EndsOperand()) && s.spacedRows():
	case isLetter(r):
		s.name()
	case r == '\\':
		s.command()
	case r == '"' || r == '“':
		s.quoted(size)
	case r == '&' && s.aligned:
		s.emit(Token{Text: "&", Span: s.take(size)})
	case strings.HasPrefix(rest, "...") || r == '…':
		s.ellipsis(s.take(3))
	case (r == '.' || r == '?') && strings.Trim(strings.Replace(rest[1:], `\]`, "", 1), " \t\r\n$}") == "": // the end of a sentence
		s.From++
	case r < utf8.RuneSelf || !s.decoration(r, size):
		s.symbol(r, size)
	}
}

func (s *scanner) number() {
	t, err := LeadingNumber(s.Span)
	if after := (*s.Source)[t.To:s.To]; err == nil && (*s.Source)[t.To-1] == '.' && prefix(after, among("*/^")) == 1 { // A.^2.*B
		t.Text, t.To = strings.TrimSuffix(t.Text, "."), t.To-1
	}
	if s.From = t.To; err != nil {
		s.fail(err)
	} else if s.last().Is("^") && strings.Contains((*s.Source)[t.From:t.To], "_") {
		s.fail(t.Errorf("a subscript comes before the power, as in x_1^2"))
	}
	for _, separator := range []string{"{,}", `\,`} { // of thousands, in LaTeX
		for strings.HasPrefix(s.rest(), separator) && prefix(s.rest()[len(separator):], among("0123456789")) == 3 && !strings.ContainsAny(t.Text, ".eE") {
			t.Text += s.rest()[len(separator):][:3]
			t.Value, _ = strconv.ParseFloat(t.Text, 64)
			t.To, t.Chosen = s.take(len(separator)+3).To, true
		}
	}
	s.emit(t)
}

func (s *scanner) symbol(r rune, size int) {
	for _, spelling := range symbols {
		if strings.HasPrefix(s.rest(), spelling[0]) {
			t := Token{Text: spelling[1], Span: s.take(len(spelling[0]))}
			if len(t.Text) == 2 && (t.Text[0] == '@' || t.Text[0] == '.' && t.Text[1] != '.') {
				t.Variant, t.Text = t.Text[0], t.Text[1:]
			}
			s.emit(t)
			return
		}
	}
	switch at := s.take(size); {
	case refusals[r] != "":
		s.fail(at.Errorf("unexpected %c; %s", r, refusals[r]))
	case unicode.Is(unicode.Lm, r):
		s.fail(at.Errorf("unexpected %c; write an exponent with ^, as in e^x, and an index as x[i]", r))
	case r == utf8.RuneError:
		s.fail(at.Errorf("this is not UTF-8 text; save it as UTF-8"))
	default:
		s.fail(at.Errorf("unexpected %q; remove it, or write the operator in plain ASCII", r))
	}
}

// decoration reads a superscript, a vulgar fraction or a special bracket, and reports whether r begins one.
func (s *scanner) decoration(r rune, size int) bool {
	switch {
	case strings.ContainsRune(superscripts, r):
		at := s.take(prefix(s.rest(), among(superscripts)))
		text := strings.ReplaceAll(norm.NFKC.String((*s.Source)[at.From:at.To]), "−", "-")
		if value, err := strconv.Atoi(text); err == nil {
			s.emit(Token{Kind: Raised, Text: text, Value: float64(value), Span: at})
		} else {
			s.spell(at, "^("+text+")")
		}
	case strings.ContainsRune(fractions, r) && s.last().Kind == Number:
		s.fail(s.take(size).Errorf(mixedNumber))
	case strings.ContainsRune(fractions, r):
		s.spell(s.take(size), "("+norm.NFKC.String(string(r))+")")
	case (r == '₁' || r == '₂') && s.last().Is("|"):
		s.emit(Token{Text: "_", Value: float64(r - '₀'), Span: s.take(size)})
	case strings.ContainsRune("⌊⌋⌈⌉‖∥", r):
		s.spell(s.take(size), map[rune]string{'‖': "||", '∥': "||", '⌊': "floor(", '⌈': "ceil(", '⌋': ")", '⌉': ")"}[r])
	default:
		return false
	}
	return true
}

const mixedNumber = "a fraction after a number is ambiguous; write 2 + 1/2 or 2*(1/2)"

// spell emits the tokens of a text in place of a span.
func (s *scanner) spell(at Span, text string) {
	tokens, _ := Scan(Span{&text, 0, len(text)}, s.isDefined)
	for _, t := range tokens {
		t.Span, t.Chosen, t.Typeset = at, true, t.Kind != Name || tokens[0].Kind == Name
		s.emit(t)
	}
}

// ellipsis turns the commas and dots of "1, ..., n" into a range.
func (s *scanner) ellipsis(at Span) {
	if !s.last().Is(",") || !s.skipBlanks() || !s.accept(",") {
		s.fail(at.Errorf("a range has two dots, as in 1..5, and a long sum is written sum(i in 1..n, x[i])"))
		return
	}
	if n := len(s.tokens); s.tokens.At(n-3).Is(",") && s.tokens[n-2].Kind == Number && s.tokens.At(n-4).Kind == Number && s.tokens[n-2].Value == s.tokens[n-4].Value+1 {
		s.tokens = s.tokens[:n-2] // 1, 2, ..., n
	}
	last := &s.tokens[len(s.tokens)-1]
	last.Text, last.Typeset = "..", true
}

// transpose reads the ways in which LaTeX raises one, and reports whether one comes next.
func (s *scanner) transpose() bool {
	if next := s.rest()[:min(len(s.rest()), len(`^{-\`))]; !strings.ContainsAny(next, `\⊤`) {
		return false
	}
	for _, mark := range []string{`\top`, `\intercal`, `\mathsf{T}`, `\mathrm{T}`, `\mathsf T`, `\mathrm T`, `\prime`, "⊤"} {
		for power, form := range map[float64]string{0: "^" + mark, 1: "^{" + mark + "}", -1: "^{-" + mark + "}"} {
			if strings.HasPrefix(s.rest(), form) {
				s.emit(Token{Text: "'", Value: power, Chosen: true, Span: s.take(len(form))})
				return true
			}
		}
	}
	return false
}

var spacedRow = sync.OnceValue(func() *regexp.Regexp {
	const number = `[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`
	return regexp.MustCompile(`^\[\s*` + number + `((\s*[,;]\s*|\s+)` + number + `)+\s*\]$`)
})

// spacedRows reads a table of numbers as MATLAB writes it, [1 -2; 3 4], and reports whether one comes next.
func (s *scanner) spacedRows() bool {
	rest := s.rest()
	text := rest[:min(1+prefix(rest[1:], among("0123456789.eE+-,; \t"))+1, len(rest))]
	if strings.Contains(text, ",") && !strings.Contains(text, ";") || !spacedRow().MatchString(text) {
		return false
	}
	var rows []string
	for row := range strings.SplitSeq(strings.Trim(text, "[]"), ";") {
		rows = append(rows, strings.Join(strings.FieldsFunc(row, among(", \t")), ","))
	}
	spelled, at := "["+rows[0]+"]", s.take(len(text))
	if len(rows) > 1 && strings.Contains(rows[0], ",") {
		spelled = "[[" + strings.Join(rows, "],[") + "]]"
	} else if len(rows) > 1 {
		spelled = "[" + strings.Join(rows, ",") + "]"
	}
	s.spell(at, spelled)
	return true
}

// order reads the subscript of a norm, as the value of an underscore; 0 for Frobenius's.
func (s *scanner) order() {
	t := Token{Text: "_", Value: math.Inf(1), Span: s.take(1)}
	if !s.accept("inf") {
		switch sub := s.script(t.Span); {
		case len(sub) == 1 && sub[0].Kind == Number:
			t.Value = sub[0].Value
		case len(sub) == 1 && sub[0].Text == "F":
			t.Value = 0
		case len(sub) != 1 || !sub[0].Is("∞"):
			s.fail(t.Errorf("the subscript of a norm is a number, inf or F"))
		}
	}
	s.emit(t)
}

// quoted reads a column's heading. It keeps its quotes, so that it is like no other name.
func (s *scanner) quoted(opening int) {
	rest := s.rest()[opening:]
	length := strings.IndexAny(rest, "\"”\n")
	if length < 1 || rest[length] == '\n' {
		s.fail(s.take(opening).Errorf(`double quotes go in a pair around a column's heading, as in "Time (s)"`))
		return
	}
	_, closing := utf8.DecodeRuneInString(rest[length:])
	s.emit(Token{Kind: Name, Typeset: true, Text: `"` + rest[:length] + `"`, Span: s.take(opening + length + closing)})
}

// modules are the qualifiers dropped from pasted code, as in np.exp(x).
var modules = []string{"np", "numpy", "math", "Math", "jnp", "torch", "sp", "sympy"}

func inName(r rune) bool {
	return isLetter(r) || '0' <= r && r <= '9' || '₀' <= r && r <= '₉' || unicode.Is(unicode.Mn, r)
}

func (s *scanner) name() {
	rest := s.rest()
	start, end := 0, prefix(rest, inName)
	if after, dotted := strings.CutPrefix(rest[end:], "."); dotted && prefix(after, isLetter) > 0 && (after[:prefix(after, inName)] != "T" || rest[:end] == "best") {
		first := rest[:end]
		if inner, found := strings.CutPrefix(after, "linalg."); found {
			after, end = inner, end+len("linalg.")
			first, start = "np", end+1
		}
		switch end += 1 + prefix(after, inName); {
		case slices.Contains(modules, first):
			start = max(start, len(first)+1)
		case s.isDefined(rest[:end]):
		case first == "best":
			s.fail(s.take(end).Errorf("%s is not a variable of the last result", rest[:end]))
			return
		default:
			s.fail(s.take(end).Errorf("unknown name %s; for a product, write %s", rest[:end], strings.Replace(rest[:end], ".", "*", 1)))
			return
		}
	}
	if end > start+1 && rest[end-1] == '_' && end < len(rest) && strings.ContainsRune(`{(\`, rune(rest[end])) {
		end--
	} else if len(s.tokens) == 0 && end == len("min_x") && (rest[:4] == "min_" || rest[:4] == "max_") && strings.HasPrefix(rest[end:], " ") && prefix(rest[end+1:], among("+-*/^=")) == 0 {
		end = len("min")
	}
	t := Token{Kind: Name, Text: norm.NFKC.String(rest[start:end]), Span: s.take(end)} // folds look-alikes: 𝑥, ℯ, µ, x₁
	if start > 0 && strings.ContainsRune("njt", rune(rest[0])) {                       // NumPy, or a library like it
		t.Variant = 'n'
	}
	if lowered := prefix(s.rest(), among(subscripts)); lowered > 0 {
		t.Text += "_" + norm.NFKC.String(s.rest()[:lowered])
		t.To = s.take(lowered).To
	}
	switch t.Text {
	case "let", "in", "for", "and", "or", "not":
		t.Kind = Symbol
	case "Pi", "PI":
		t.Text, t.Chosen = "pi", true
	case "inf", "Inf", "Infinity", "infinity":
		t.Kind, t.Text = Symbol, "∞"
	case "nan", "NaN":
		s.fail(t.Errorf("a formula takes finite numbers only; for a variable, choose another name"))
	case "sum", "prod":
		if strings.HasPrefix(s.rest(), "_") {
			s.bigOperator(map[string]string{"sum": "∑", "prod": "∏"}[t.Text], t.Span)
			return
		}
	}
	if rest[0] == '_' && !s.spaced && s.last().EndsOperand() {
		s.fail(t.Errorf("a subscript comes straight after its name, as in x_1^2"))
	}
	if last := s.last(); last.Typeset && last.Text == "Delta" && t.Kind == Name { // \Delta x
		s.tokens, s.spaced = s.tokens[:len(s.tokens)-1], last.Spaced
		t.Text, t.From, t.Typeset, t.Chosen = "Δ"+t.Text, last.From, true, true
	}
	s.emit(t)
	s.subscript()
}
