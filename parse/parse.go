package parse

import (
	"errors"
	"slices"
	"strings"

	"github.com/nadir/nadir/parse/internal/lex"
	"github.com/nadir/nadir/parse/internal/sentence"
)

// MaxLength is the size of the longest formula, in bytes.
const MaxLength = 4 << 20

// A Meaning says how a caller has defined a name. It decides whether a(x) is
// a call or a product, and ab a name or a product. A name that has a meaning is never split.
type Meaning uint8

const (
	Unknown Meaning = iota
	Constant
	Function
	Variable // in use outside the text, as in a start or a bound
	Family   // an indexed variable, so that x_1 is x[1]
	Matrix   // a vector or a matrix, so that Ax is a product
	Column   // of the data
)

// A Parser reads formulas. The zero value knows only the built-in names.
type Parser struct {
	Defined func(name string) Meaning // may be nil
}

func (p Parser) meaning(name string) Meaning {
	if p.Defined == nil {
		return Unknown
	}
	return p.Defined(name)
}

// With returns a parser that also knows some names, which p does not, to have a meaning.
func (p Parser) With(meaning Meaning, names ...string) Parser {
	known := make(map[string]bool, len(names))
	for _, name := range names {
		known[name] = true
	}
	return Parser{Defined: func(name string) Meaning {
		if own := p.meaning(name); own != Unknown || !known[name] {
			return own
		}
		return meaning
	}}
}

// Parse reads a formula, which may have a heading: "f(x, y) = x^2 + y^2".
// A fault in the text is reported as an [*Error].
func Parse(text string) (*Formula, error) { return Parser{}.Formula(Whole(text)) }

// Constraint reads a constraint; see [Parser.Constraint].
func Constraint(text string) (*Node, error) { return Parser{}.Constraint(Whole(text)) }

// Whole returns the span of all of text.
func Whole(text string) Span { return Span{&text, 0, len(text)} }

// Text returns the text that s covers.
func (s Span) Text() string { return (*s.Source)[s.From:s.To] }

// Trim returns s without the white space at its ends.
func (s Span) Trim() Span {
	s.From += len(s.Text()) - len(strings.TrimLeftFunc(s.Text(), lex.IsBlank))
	s.To = s.From + len(strings.TrimRightFunc(s.Text(), lex.IsBlank))
	return s
}

// Cut slices s around the first separator outside all brackets and double quotes.
func (s Span) Cut(separator string) (before, after Span, found bool) {
	text, depth, quoted := s.Text(), 0, false
	for i := range len(text) {
		if quoted = quoted != (text[i] == '"'); quoted {
			continue
		} else if depth == 0 && strings.HasPrefix(text[i:], separator) {
			return Span{s.Source, s.From, s.From + i}.Trim(), Span{s.Source, s.From + i + len(separator), s.To}.Trim(), true
		}
		switch text[i] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		}
	}
	return s.Trim(), Span{s.Source, s.To, s.To}, false
}

// Split slices s at each separator outside all brackets.
func (s Span) Split(separator string) (parts []Span) {
	for more := true; more; {
		var part Span
		part, s, more = s.Cut(separator)
		parts = append(parts, part)
	}
	return parts
}

// restate makes a fault of the earlier steps an [*Error].
func restate(err *error) {
	if fault, ok := errors.AsType[*lex.Error](*err); ok {
		*err = Span(fault.Span).Errorf("%s", fault.Message)
	}
}

func (p Parser) scan(s Span) (lex.Tokens, error) {
	return lex.Scan(lex.Span(s), func(name string) bool { return p.meaning(name) != Unknown })
}

// tokens returns those of a text, which must have some.
func (p Parser) tokens(s Span) (lex.Tokens, error) {
	if size := s.To - s.From; size > MaxLength {
		return nil, Span{}.Errorf("the formula has %d bytes, and the limit is %d; write repeated terms as a sum", size, MaxLength)
	}
	tokens, err := p.scan(s)
	if err == nil && len(tokens) == 0 {
		err = s.Errorf("the formula is empty; write one such as x^2 + 2y^2")
	}
	if n := len(tokens); n > 1 && tokens[n-1].Is(";") {
		tokens = tokens[:n-1]
	}
	if len(tokens) > 2 && tokens[0].Is("{") && tokens.IsBracketed() && tokens.Inside(0).Find(":") < 0 { // as Wikipedia wraps a formula
		tokens = tokens.Inside(0)
	} else if len(tokens) > 1 && tokens[0].Is("=") { // as a spreadsheet starts one
		tokens = tokens[1:]
	}
	return tokens, err
}

// formulaTokens returns the tokens of a text that must be a formula alone.
func (p Parser) formulaTokens(s Span) (lex.Tokens, error) {
	tokens, err := p.tokens(s)
	if end := sentence.FormulaEnd(tokens); err == nil && end < len(tokens) && (!tokens[end].Is(",", ";") || tokens[end:].Find("<", "<=", ">", ">=") > 0) {
		err = Span(tokens[end].Span).Lacks(Constraints, "only a formula belongs here; give what follows as a constraint")
	}
	return tokens, err
}

// Names returns the names in some texts as they are written, before any run of letters is split.
func (p Parser) Names(texts ...Span) (names []string) {
	u := p.newUsage()
	for _, text := range texts {
		tokens, _ := p.tokens(text) // a fault shows when the text is read
		u.note(tokens)
	}
	for _, t := range u.names {
		names = append(names, t.Text)
	}
	return names
}

// Formula reads a formula or a table, with or without a heading.
func (p Parser) Formula(s Span) (_ *Formula, err error) {
	defer restate(&err)
	if f := p.plainTable(s); f != nil {
		return f, nil
	}
	tokens, err := p.formulaTokens(s)
	if err != nil {
		return nil, err
	}
	u := p.newUsage()
	u.defining = true
	read, _, err := u.readAll([]lex.Tokens{tokens}, nil, nil)
	if err != nil {
		return nil, err
	}
	return read[0], nil
}

// heading reads that of a formula, if it has one, and returns the tokens after it.
func (u *usage) heading(f *Formula, tokens lex.Tokens) (lex.Tokens, error) {
	// cot(x) = 1 is an equation, except as a definition, which may take the name of any function but a primitive.
	end, function := headingEnd(tokens), builtin(tokens[0].Text)
	if end == 0 || end > 1 && function != "" && (!u.defining || isPrimitive(tokens[0].Text)) {
		return tokens, nil
	}
	f.Name = tokens[0].Text
	for i := 2; i < end; i += 2 {
		name := tokens[i].Text
		if slices.Contains(f.Parameters, name) {
			return nil, tokens[i].Errorf("%s is listed twice", name)
		}
		f.Parameters, u.of(name).bound, u.of(name).found = append(f.Parameters, name), true, true
	}
	if end+1 == len(tokens) {
		return nil, tokens[end].Errorf("expected a formula after =")
	}
	return tokens[end+1:], nil
}

// headingEnd returns the place of the = in "name =" or "name(a, b) =", or 0.
func headingEnd(tokens lex.Tokens) int {
	end := tokens.Find("=")
	if end < 1 || tokens[0].Kind != lex.Name {
		return 0
	}
	if end == 1 {
		return end
	}
	if end%2 != 0 || !tokens[1].Is("(") || !tokens[end-1].Is(")") {
		return 0
	}
	for i := 2; i < end; i += 2 {
		if tokens[i].Kind != lex.Name || i < end-2 && !tokens[i+1].Is(",") {
			return 0
		}
	}
	return end
}

// Expression reads a formula that has no heading.
func (p Parser) Expression(s Span) (_ *Node, err error) {
	defer restate(&err)
	r := tableReader{rest: s, nodes: make([]Node, 0, 2)}
	if n := r.number(); n != nil && r.rest.From == s.To { // as each of a list of starts is
		return n, nil
	}
	tokens, err := p.formulaTokens(s)
	if err != nil {
		return nil, err
	}
	return p.expression(tokens)
}

// Condition reads one, such as "dose > 0 and day < 3".
func (p Parser) Condition(s Span) (_ *Node, err error) {
	defer restate(&err)
	tokens, err := p.tokens(s)
	if err != nil {
		return nil, err
	}
	u := p.newUsage()
	u.note(tokens)
	return u.tree(tokens, (*converter).condition)
}

func (p Parser) expression(tokens lex.Tokens) (*Node, error) {
	u := p.newUsage()
	u.note(tokens)
	if err := u.settle(); err != nil {
		return nil, err
	}
	return u.tree(tokens, (*converter).number)
}

// Model reads "response ~ model"; = works as ~. Lets in front apply to the model.
func (p Parser) Model(s Span) (response, model *Node, err error) {
	defer restate(&err)
	tokens, err := p.formulaTokens(s)
	if err != nil {
		return nil, nil, err
	}
	lets, rest := sentence.CutLets(tokens)
	at := rest.Find("~", "=")
	if at < 1 || at == len(rest)-1 {
		return nil, nil, tokens[0].Errorf("a model has the data on the left of ~ and a formula on the right, as in y ~ a*x + b")
	}
	u, right := p.newUsage(), slices.Concat(lets, rest[at+1:])
	u.model, u.onPaper = true, !slices.ContainsFunc(right, func(t token) bool { return t.Is("*") })
	u.note(right)
	u.lacksColumns = !slices.ContainsFunc(u.names, func(t token) bool { return p.meaning(t.Text) == Column })
	if err := u.settle(); err != nil {
		return nil, nil, err
	}
	left := rest[:at]
	if headingEnd(rest) == at && builtin(left[0].Text) == "" && p.meaning(left[0].Text) != Function { // y(t) = ...
		left = left[:1]
	}
	if response, err = p.expression(left); err == nil {
		model, err = u.tree(right, (*converter).number)
	}
	return response, model, err
}
