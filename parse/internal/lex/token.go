// Package lex splits a formula into tokens. Unicode and LaTeX come out in the
// spellings of plain text, so that the later steps know only one notation.
package lex

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// A Span is a range of bytes in a source text.
type Span struct {
	Source   *string
	From, To int
}

// An Error is a fault in the text.
type Error struct {
	Span
	Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an [*Error] that points at s.
func (s Span) Errorf(format string, args ...any) error {
	return &Error{s, fmt.Sprintf(format, args...)}
}

// A Kind says what a [Token] is.
type Kind uint8

const (
	Symbol Kind = iota // an operator, bracket or keyword
	Number
	Name
	Raised // a superscript number
)

// A Token is a number, a name or a symbol.
type Token struct {
	Kind    Kind
	Spaced  bool // white space comes before it
	NewLine bool // and includes a line break
	// Typeset tokens come from a LaTeX command or the like, which leaves no doubt about where they
	// begin and end. Such a name is never split, and such a bracket was not typed as one.
	Typeset bool
	Chosen  bool  // it rests on a choice between readings, which the user should see
	Variant byte  // of an operator: . for entry by entry, @ for the matrix product, | for the abs of bars
	Reach   int32 // for an opening bracket, how many tokens on it closes; see [Match]
	Text    string
	Value   float64
	Span
}

// Is reports whether t is one of some symbols.
func (t Token) Is(symbols ...string) bool {
	return t.Kind == Symbol && slices.Contains(symbols, t.Text)
}

// Says reports whether t is one of some words, which are in lower case.
func (t Token) Says(words ...string) bool {
	return t.Kind != Number && slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, t.Text) })
}

func (t Token) Opens() bool      { return t.Is("(", "[", "{") }
func (t Token) Closes() bool     { return t.Is(")", "]", "}") }
func (t Token) IsRelation() bool { return t.Is("<", "<=", ">", ">=", "=", "==", "!=") }

// StartsOperand and EndsOperand count a bar, which may do either.
func (t Token) StartsOperand() bool {
	return t.Kind == Number || t.Kind == Name || t.Opens() || t.Is("|", "√", "∛", "∑", "∏")
}

func (t Token) EndsOperand() bool {
	return t.Kind != Symbol || t.Closes() || t.Is("|", "!", "°", "∞", "'", "_")
}

// As returns a symbol that takes the place of t in messages.
func (t Token) As(symbol string) Token { return Token{Text: symbol, Span: t.Span} }

// Tokens are a stretch of a formula.
type Tokens []Token

// At returns token i, or an empty symbol beyond either end.
func (list Tokens) At(i int) Token {
	if i < 0 || i >= len(list) {
		return Token{}
	}
	return list[i]
}

// Match sets the reach of each opening bracket. Any kind closes any other, as in [0, 1).
func (list Tokens) Match() Tokens {
	var open []int
	for i := range list {
		if t := &list[i]; t.Opens() {
			open, t.Reach = append(open, i), int32(len(list)-i)
		} else if last := len(open) - 1; t.Closes() && last >= 0 {
			list[open[last]].Reach, open = int32(i-open[last]), open[:last]
		}
	}
	return list
}

// Inside returns what the bracket at i holds.
func (list Tokens) Inside(i int) Tokens {
	if list.At(i).Reach == 0 {
		return nil
	}
	return list[i+1 : min(i+int(list[i].Reach), len(list))]
}

// After returns the place that follows token i and, if that is a bracket, its contents.
func (list Tokens) After(i int) int { return min(i+int(list.At(i).Reach)+1, len(list)) }

// IsBracketed reports whether one pair of brackets holds all of the list.
func (list Tokens) IsBracketed() bool { return len(list) > 1 && int(list[0].Reach) == len(list)-1 }

// Outer yields the tokens that are outside all brackets, and the opening ones.
func (list Tokens) Outer() iter.Seq2[int, Token] {
	return func(yield func(int, Token) bool) {
		for i := 0; i < len(list) && yield(i, list[i]); i += int(list[i].Reach) + 1 {
		}
	}
}

// Find returns the place of the first outer token that is one of some symbols or words, or -1.
func (list Tokens) Find(texts ...string) int {
	for i, t := range list.Outer() {
		if t.Says(texts...) {
			return i
		}
	}
	return -1
}

// Split slices the list at each outer separator.
func (list Tokens) Split(separator string) (parts []Tokens) {
	for at := list.Find(separator); at >= 0; at = list.Find(separator) {
		parts, list = append(parts, list[:at]), list[at+1:]
	}
	return append(parts, list)
}

// Extent returns the span from the first token to the last. The list must not be empty.
func (list Tokens) Extent() Span {
	return Span{list[0].Source, list[0].From, max(list[len(list)-1].To, list[0].To)}
}
