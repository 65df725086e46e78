package parse

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// MaxLength is the size of the longest formula, in bytes.
const MaxLength = 4 << 20

// A Meaning says how a caller has defined a name. It decides whether a(x) is a call or a product.
type Meaning uint8

const (
	Unknown Meaning = iota
	Constant
	Function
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
	s.From += prefix(s.Text(), isBlank)
	s.To = s.From + len(strings.TrimRightFunc(s.Text(), isBlank))
	return s
}

// Cut slices s around the first separator outside all brackets.
func (s Span) Cut(separator string) (before, after Span, found bool) {
	text, depth := s.Text(), 0
	for i := range len(text) {
		if depth == 0 && strings.HasPrefix(text[i:], separator) {
			return Span{s.Source, s.From, s.From + i}.Trim(), Span{s.Source, s.From + i + len(separator), s.To}.Trim(), true
		}
		switch text[i] {
		case '(', '[':
			depth++
		case ')', ']':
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

func (p Parser) tokens(s Span) ([]token, error) {
	if size := s.To - s.From; size > MaxLength {
		return nil, Span{}.Errorf("the formula has %d bytes, and the limit is %d; write repeated terms as a sum", size, MaxLength)
	}
	tokens, err := p.scan(s)
	if err == nil && len(tokens) == 0 {
		err = s.Errorf("the formula is empty; write one such as x^2 + 2y^2")
	}
	if n := len(tokens); n > 1 && tokens[n-1].is(";") {
		tokens = tokens[:n-1]
	}
	return tokens, err
}

// Formula reads a formula or a table, with or without a heading.
func (p Parser) Formula(s Span) (*Formula, error) {
	if f := p.plainTable(s); f != nil {
		return f, nil
	}
	tokens, err := p.tokens(s)
	if err != nil {
		return nil, err
	}
	f := &Formula{}
	if end := headingEnd(tokens); end > 0 {
		f.Name = tokens[0].text
		for i := 2; i < end; i += 2 {
			if slices.Contains(f.Parameters, tokens[i].text) {
				return nil, tokens[i].span.Errorf("%s is listed twice", tokens[i].text)
			}
			f.Parameters = append(f.Parameters, tokens[i].text)
		}
		if tokens = tokens[end+1:]; len(tokens) == 0 {
			return nil, Span{s.Source, s.To, s.To}.Errorf("expected a formula after =")
		}
	}
	if f.Body, err = p.tree(tokens, (*converter).table); err != nil {
		return nil, err
	}
	return f, nil
}

// headingEnd returns the place of the = in "name =" or "name(a, b) =", or 0.
func headingEnd(tokens []token) int {
	end := slices.IndexFunc(tokens, func(t token) bool { return t.is("=") })
	if end < 1 || tokens[0].kind != nameToken {
		return 0
	}
	if end == 1 {
		return end
	}
	if end%2 != 0 || !tokens[1].is("(") || !tokens[end-1].is(")") || builtin(tokens[0].text) != "" {
		return 0
	}
	for i := 2; i < end; i += 2 {
		if tokens[i].kind != nameToken || i < end-2 && !tokens[i+1].is(",") {
			return 0
		}
	}
	return end
}

// Expression reads a formula that has no heading.
func (p Parser) Expression(s Span) (*Node, error) {
	r := tableReader{rest: s, nodes: make([]Node, 0, 2)}
	if n := r.number(); n != nil && r.rest.From == s.To { // as each of a list of starts is
		return n, nil
	}
	tokens, err := p.tokens(s)
	if err != nil {
		return nil, err
	}
	return p.tree(tokens, (*converter).number)
}

// Constraint reads a chain of comparisons, such as "0 <= x + y <= 1". A family,
// "x[i] <= x[i+1] for i in 1..9", is returned inside a [Loop] named "for".
func (p Parser) Constraint(s Span) (*Node, error) {
	tokens, err := p.tokens(s)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(tokens, func(t token) bool { return t.is("for") })
	if at < 1 || at == len(tokens)-1 {
		return p.tree(tokens, (*converter).relation)
	}
	body, err := p.tree(tokens[:at], (*converter).relation)
	if err != nil {
		return nil, err
	}
	// The ranges parse as a list. Leading lets that do not use an index stay outside, where the ranges see them.
	span := tokens[at].span
	ranges := slices.Concat([]token{{text: "[", span: span}}, tokens[at+1:], []token{{text: "]", span: span}})
	for i, t := range ranges {
		if t.is("for") {
			ranges[i].text = ","
		}
	}
	inner := &body
	for (*inner).Kind == Let && !usesIndex((*inner).Args[0], ranges) {
		inner = &(*inner).Args[1]
	}
	*inner, err = p.tree(ranges, func(c *converter, n ast.Node) *Node {
		list, ok := n.(*ast.ArrayNode)
		if !ok {
			return c.fail(n, "expected ranges after for, as in for i in 1..9")
		}
		return c.loops("for", span, list.Nodes, *inner)
	})
	return body, err
}

// Constraints reads a list of constraints, parted by commas. A family's ranges have commas of their own, so it stands alone.
func (p Parser) Constraints(s Span) (list []*Node, err error) {
	parts := []Span{s}
	if !strings.Contains(s.Text(), "for ") {
		parts = s.Split(",")
	}
	for _, part := range parts {
		constraint, err := p.Constraint(part)
		if err != nil {
			return nil, err
		}
		list = append(list, constraint)
	}
	return list, nil
}

func usesIndex(value *Node, ranges []token) (uses bool) {
	value.Walk(func(n *Node) bool {
		for i := 1; i < len(ranges) && n.Kind == Name; i++ {
			uses = uses || (ranges[i].is("in") || ranges[i].is("=")) && ranges[i-1].text == n.Name
		}
		return !uses
	})
	return uses
}

// Model reads "response ~ model"; = works as ~. Lets in front apply to the model.
func (p Parser) Model(s Span) (response, model *Node, err error) {
	tokens, err := p.tokens(s)
	if err != nil {
		return nil, nil, err
	}
	start, depth := 0, 0
	for i, t := range tokens {
		switch {
		case t.is("(") || t.is("["):
			depth++
		case t.is(")") || t.is("]"):
			depth--
		case depth > 0:
		case t.is(";"):
			start = i + 1
		case (t.is("~") || t.is("=") && !tokens[start].is("let")) && i > start && i < len(tokens)-1:
			if response, err = p.tree(tokens[start:i], (*converter).number); err == nil {
				model, err = p.tree(slices.Concat(tokens[:start], tokens[i+1:]), (*converter).number)
			}
			return response, model, err
		}
	}
	return nil, nil, tokens[0].span.Errorf("a model has the data on the left of ~ and a formula on the right, as in y ~ a*x + b")
}
