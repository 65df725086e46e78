package lex

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// This file reads LaTeX. Commands become the tokens of plain text: \frac{a}{b} is ((a)/(b)).

// Greek lists the letters by name, in the order of Unicode.
var Greek = strings.Fields("alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho varsigma " +
	"sigma tau upsilon phi chi psi omega")

// IsGreek reports whether a name spells out a Greek letter.
func IsGreek(name string) bool {
	return slices.Contains(Greek, strings.TrimPrefix(strings.ToLower(name), "var"))
}

// spellings holds the commands that stand for a fixed text. Those that only make space stand for none.
var spellings = sync.OnceValue(func() map[string]string {
	all := map[string]string{}
	for text, commands := range map[string]string{
		"*": "cdot times ast", "/": "div", "<=": "le leq leqslant leqq", ">=": "ge geq geqslant geqq", "<": "lt", ">": "gt", "!=": "ne neq",
		"in": "in", "for": "forall", "and": "land wedge", "or": "lor vee", "not": "lnot neg", "~": "sim", "∞": "infty", ":": "colon",
		"{": "{ lbrace", "}": "} rbrace", "[": "lbrack", "]": "rbrack", "|": "vert", "||": "| Vert lVert rVert", ".*": "odot", "./": "oslash", "l": "ell", "hbar": "hbar",
		"abs(": "lvert", "floor(": "lfloor", "ceil(": "lceil", ")": "rvert rfloor rceil",
		"": `, ; : ! > quad qquad displaystyle textstyle limits nolimits nonumber notag arg boxed ( ) [ ] ` +
			`big Big bigg Bigg bigl Bigl biggl Biggl bigr Bigr biggr Biggr`,
	} {
		for command := range strings.FieldsSeq(commands) {
			all[command] = text
		}
	}
	for name := range strings.FieldsSeq("sin cos tan sec csc cot sinh cosh tanh coth arcsin arccos arctan exp ln log lg min max det") {
		all[name] = name
	}
	all[" "], all["\n"] = "", ""
	return all
})

func isLatin(r rune) bool { return 'a' <= r|0x20 && r|0x20 <= 'z' }

// command reads one, from its backslash.
func (s *scanner) command() {
	length := prefix(s.rest()[1:], isLatin)
	if length == 0 {
		_, length = utf8.DecodeRuneInString(s.rest()[1:])
	}
	at := s.take(1 + length)
	name := (*s.Source)[at.From+1 : at.To]
	if s.depth++; s.depth > MaxNesting {
		s.fail(at.Errorf("commands nest more than %d deep; name the inner parts with let", MaxNesting))
	}
	defer func() { s.depth-- }()

	text, fixed := spellings()[name]
	switch {
	case fixed && text == "":
		s.spaced = true
	case fixed:
		s.spell(at, text)
	case IsGreek(name):
		s.spell(at, strings.TrimPrefix(name, "var"))
	default:
		s.structure(name, at)
	}
	if s.last().Kind == Name {
		s.subscript()
	}
}

// structure reads a command that takes arguments.
func (s *scanner) structure(name string, at Span) {
	switch name {
	case "frac", "dfrac", "tfrac", "cfrac":
		s.fraction(at)
	case "binom", "dbinom", "tbinom":
		s.template(at, "binomial(#,#)", s.argument(at), s.argument(at))
	case "sqrt":
		s.root(at)
	case "sum", "prod":
		s.bigOperator(map[string]string{"sum": "∑", "prod": "∏"}[name], at)
	case "left", "right":
		s.delimiter(name, at)
	case "text", "textrm", "textit", "textbf", "mbox", "mathrm", "mathit", "mathbf", "mathcal", "boldsymbol", "bm", "operatorname", "mathop":
		s.accept("*")
		s.words(at)
	case "hat", "bar", "tilde", "widehat", "overline":
		if base := s.argument(at); len(base) == 1 && base[0].Kind == Name {
			s.spell(at, base[0].Text+strings.NewReplacer("wide", "", "overline", "bar").Replace(name))
		} else {
			s.fail(at.Errorf(`\%s goes over one letter`, name))
		}
	case "underset":
		below := s.argument(at)
		s.template(at, "#[#]", s.argument(at), below)
	case "mathbb":
		if set := s.argument(at); len(set) != 1 || set[0].Text != "R" {
			s.fail(at.Errorf(`the only set that a variable can range over is \mathbb{R}`))
		}
		s.realLine(at)
	case "dots", "ldots", "cdots":
		s.ellipsis(at)
	case "circ":
		if s.last().Is("^") {
			s.tokens = s.tokens[:len(s.tokens)-1]
			s.spell(at, "°")
		} else {
			s.spell(at, ".*")
		}
	case "begin":
		s.environment(at)
	case `\`:
		s.spaced, s.newLine = true, true
	default:
		s.fail(at.Errorf(`the LaTeX command \%s is not one that a formula can have; write this part plainly`, name))
	}
}

// capture returns the tokens that read finds, and leaves them out.
func (s *scanner) capture(read func()) Tokens {
	outer, spaced, newLine := s.tokens, s.spaced, s.newLine
	s.tokens, s.spaced, s.newLine = nil, false, false
	read()
	found := s.tokens
	s.tokens, s.spaced, s.newLine = outer, spaced, newLine
	return found
}

// until reads the tokens up to a text that closes what was opened at a span.
func (s *scanner) until(closer string, opened Span) Tokens {
	return s.capture(func() {
		for depth := 0; s.skipBlanks(); {
			if depth <= 0 && s.accept(closer) {
				return
			}
			before := len(s.tokens)
			s.item()
			for _, t := range s.tokens[min(before, len(s.tokens)):] {
				if t.Opens() {
					depth++
				} else if t.Closes() {
					depth--
				}
			}
		}
		s.fail(opened.Errorf("this is never closed; add %s", closer))
	})
}

// argument reads what braces hold, or else one character or command.
func (s *scanner) argument(command Span) (tokens Tokens) {
	spaced := s.spaced
	switch more := s.skipBlanks(); {
	case !more:
	case s.accept("{"):
		tokens = s.until("}", command)
	case s.accept("("):
		tokens = s.until(")", command)
	case s.rest()[0] == '\\':
		tokens = s.capture(s.item)
	default:
		_, size := utf8.DecodeRuneInString(s.rest())
		end := s.To
		s.To = s.From + size
		tokens, s.To = s.capture(s.item), end
	}
	if s.spaced = spaced; len(tokens) == 0 || s.err != nil {
		s.fail(command.Errorf("this lacks an argument in braces"))
	}
	return tokens
}

// script reads a subscript or a limit, which takes all the digits of a number.
func (s *scanner) script(of Span) Tokens {
	if digits := prefix(s.rest(), unicode.IsDigit); digits > 0 {
		at := s.take(digits)
		return s.capture(func() { s.spell(at, (*s.Source)[at.From:at.To]) })
	}
	return s.argument(of)
}

// template emits a text, with the next of some lists in place of each #.
func (s *scanner) template(at Span, text string, lists ...Tokens) {
	for k, part := range strings.Split(text, "#") {
		if k > 0 && len(lists[k-1]) > 0 {
			s.emit(lists[k-1][0])
			s.tokens = append(s.tokens, lists[k-1][1:]...)
		}
		s.spell(at, part)
	}
}

func (s *scanner) fraction(at Span) {
	above, below := s.argument(at), s.argument(at)
	isNumber := func(list Tokens) bool { return len(list) == 1 && list[0].Kind == Number }
	switch {
	case isNumber(above) && isNumber(below) && s.last().Kind == Number && !s.tokens.At(len(s.tokens)-2).Is("^"):
		s.fail(at.Errorf(mixedNumber))
	case len(above) == 1 && above[0].Text == "d" && strings.HasPrefix(below.At(0).Text, "d") && len(below[0].Text) == 2:
		s.fail(at.Errorf("a formula cannot hold a derivative; the command grad works one out"))
	}
	s.template(at, "((#)/(#))", above, below)
}

func (s *scanner) root(at Span) {
	if s.accept("[") {
		degree := s.until("]", at)
		s.template(at, "((#)^(1/(#)))", s.argument(at), degree)
	} else {
		s.template(at, "sqrt(#)", s.argument(at))
	}
}

// delimiter reads what follows \left or \right. Only a bar needs to know its side.
func (s *scanner) delimiter(side string, at Span) {
	spaced := s.spaced
	s.skipBlanks()
	if s.spaced = spaced; s.accept("|") || s.accept(`\vert`) {
		s.spell(at, map[string]string{"left": "abs(", "right": ")"}[side])
	} else {
		s.accept(".")
	}
}

// words reads the argument of a command that only picks a font. A name there is whole.
func (s *scanner) words(at Span) {
	for _, t := range s.argument(at) {
		s.spaced, t.Typeset, t.Chosen = true, true, true
		s.emit(t)
	}
	s.spaced = s.last().Kind != Name
}

// acceptScript passes the sign of a subscript or a limit, if that comes next. Before braces it may follow a space.
func (s *scanner) acceptScript(sign string) bool {
	s.accept(`\limits`)
	if rest := strings.TrimLeft(s.rest(), " "); strings.HasPrefix(rest, sign+"{") {
		s.From = s.To - len(rest)
	}
	return s.accept(sign)
}

// subscript reads one, if it follows the name just read. A plain one joins the name; any other is an index.
func (s *scanner) subscript() {
	if !s.acceptScript("_") {
		return
	}
	name := s.last()
	if s.depth++; s.depth > MaxNesting {
		s.fail(name.Errorf("subscripts nest more than %d deep", MaxNesting))
	}
	defer func() { s.depth-- }()
	sub := s.script(name.Span)
	if len(sub) == 1 && sub[0].Kind != Symbol && !strings.ContainsAny(sub[0].Text, "._") && !name.Says("min", "max", "minimize", "maximize") {
		last := &s.tokens[len(s.tokens)-1]
		last.Text, last.To, last.Chosen = name.Text+"_"+sub[0].Text, s.From, true
	} else {
		s.template(name.Span, "[#]", sub)
	}
}

// bigOperator reads the limits of a sum or a product. They follow its sign as [i = 1..n].
func (s *scanner) bigOperator(sign string, at Span) {
	var below, above Tokens
	for range 2 {
		if s.acceptScript("_") {
			below = s.script(at)
		} else if s.acceptScript("^") {
			above = s.script(at)
		}
	}
	s.emit(Token{Text: sign, Chosen: true, Span: at})
	switch {
	case below.At(1).Is("=") && above != nil:
		s.template(at, "[#..(#)]", below, above)
	case below != nil || above != nil:
		s.fail(at.Errorf(`this needs both of its limits, as in \sum_{i=1}^{n}`))
	}
}

// realLine emits the interval that holds every number, and passes a dimension such as ^n.
func (s *scanner) realLine(at Span) {
	if s.accept("^") {
		s.script(at)
	}
	s.From += prefix(s.rest(), among(superscripts))
	s.spell(at, "(-∞,∞)")
}

// environment reads from \begin to its \end. All but cases only arrange their contents.
func (s *scanner) environment(at Span) {
	name, _, _ := strings.Cut(strings.TrimPrefix(s.rest(), "{"), "}")
	arranges := slices.Contains(strings.Fields("aligned align equation array split gather gathered"), strings.TrimSuffix(name, "*"))
	if !s.accept("{"+name+"}") || !arranges && name != "cases" {
		s.fail(at.Errorf("this environment is not one that a formula can have; those are cases, aligned and the like"))
	}
	if name == "array" {
		s.argument(at)
	}
	outer := s.aligned
	s.aligned = true
	body := s.until(`\end{`+name+"}", at)
	s.aligned = outer

	var rows []Tokens
	for i, t := range body {
		if i == 0 || t.NewLine {
			rows = append(rows, nil)
		}
		t.NewLine = false
		rows[len(rows)-1] = append(rows[len(rows)-1], t)
	}
	if name == "cases" && body.Find("&") >= 0 {
		s.cases(rows, at)
		return
	}
	for k, row := range rows {
		s.newLine = k > 0
		for _, t := range row {
			if s.spaced = s.spaced || t.Spaced || s.newLine || t.Is("&"); !t.Is("&") {
				t.Chosen = true
				s.emit(t)
			}
		}
	}
}

// cases emits rows such as "a & if x < 0" in the form of a graphing calculator: {x < 0: a, b}.
func (s *scanner) cases(rows []Tokens, at Span) {
	trim := func(list Tokens) Tokens {
		for list.At(0).Says("if", "for", "when") {
			list = list[1:]
		}
		for list.At(len(list)-1).Is(",", ";") {
			list = list[:len(list)-1]
		}
		return list
	}
	for k, row := range rows {
		s.spell(at, []string{"{", ","}[min(k, 1)])
		switch columns := row.Match().Split("&"); {
		case len(columns) != 2:
			s.fail(row.Extent().Errorf("each of the cases is a value, &, and a condition"))
		case columns[1].At(0).Says("otherwise", "else"):
			s.template(at, "#", trim(columns[0]))
		default:
			s.template(at, "#:#", trim(columns[1]), trim(columns[0]))
		}
	}
	s.spell(at, "}")
}
