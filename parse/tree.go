// Package parse reads formulas as people type and paste them, and prints them.
//
// Reading has five steps. A scanner turns plain text, Unicode and LaTeX into one
// kind of token. The words of a sentence are taken from around its formulas. Runs of
// letters are split where they are products. A rewriter supplies the signs and brackets
// that were left out, and refuses what could be read in two ways. The parser of
// github.com/expr-lang/expr then builds the tree, which is returned as plain [Node]
// values that remember where they came from.
package parse

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Kind says what a [Node] is, and what its Args are.
type Kind uint8

const (
	Number    Kind = iota // Value; Name is its spelling, if it was typed
	Name                  // Name
	Add                   // the terms; a subtracted one is a Neg
	Neg                   // the operand
	Mul                   // two factors; for this, Div and Pow, Name may be [Entrywise] or the like
	Div                   // numerator, denominator
	Pow                   // base, exponent
	Call                  // the arguments of function Name
	Index                 // the indexed name or list, then the indices
	List                  // the entries
	Let                   // the value of Name, then the body
	Loop                  // Name is sum, prod, mean, min, max or for: index, first, last, body; over data rows, the body alone
	If                    // condition, then, otherwise
	Compare               // the operands of a chain; Name has the relations between them, separated by spaces
	And                   // two conditions
	Or                    // two conditions
	Not                   // a condition
	Transpose             // the operand
	Label                 // the constraint that Name labels
)

// A Node is a formula or a part of one.
type Node struct {
	Kind   Kind
	Chosen bool // for the root of a tree: the parser chose between readings, so the user should see how it reads
	Name   string
	Value  float64
	Args   []*Node
	Span   Span // the token that stands for the node: its operator, name or number
}

// Walk calls visit for n and, where visit returns true, for the parts of n.
func (n *Node) Walk(visit func(*Node) bool) {
	if visit(n) {
		for _, arg := range n.Args {
			arg.Walk(visit)
		}
	}
}

// WalkFree visits the names and calls in n that neither it nor the given list binds, and its loops over rows.
func (n *Node) WalkFree(bound []string, visit func(*Node)) {
	if (n.Kind == Name || n.Kind == Call) && !slices.Contains(bound, n.Name) || n.Kind == Loop && len(n.Args) == 1 {
		visit(n)
	}
	for k, arg := range n.Args {
		switch last := k == len(n.Args)-1; {
		case n.Kind == Let && last:
			arg.WalkFree(append(bound, n.Name), visit)
		case n.Kind == Loop && len(n.Args) > 1 && (last || k == 0):
			arg.WalkFree(append(bound, n.Args[0].Name), visit)
		default:
			arg.WalkFree(bound, visit)
		}
	}
}

// OddRoot reports whether n is a power whose exponent is a literal fraction with an odd
// denominator, which gives a negative base a real value. It returns that in lowest terms.
func (n *Node) OddRoot() (numerator, denominator int64, ok bool) {
	if n.Kind != Pow {
		return 0, 0, false
	}
	sign := int64(1)
	unsigned := func(n *Node) *Node {
		for ; n.Kind == Neg; n = n.Args[0] {
			sign = -sign
		}
		return n
	}
	fraction := unsigned(n.Args[1])
	if fraction.Kind != Div {
		return 0, 0, false
	}
	var terms [2]int64
	for k, arg := range fraction.Args {
		arg = unsigned(arg)
		if terms[k] = int64(int32(arg.Value)); arg.Kind != Number || terms[k] == 0 || float64(terms[k]) != arg.Value {
			return 0, 0, false
		}
	}
	lowest := big.NewRat(sign*terms[0], terms[1])
	numerator, denominator = lowest.Num().Int64(), lowest.Denom().Int64()
	return numerator, denominator, denominator > 1 && denominator%2 == 1
}

// A Formula is a tree with the heading it was given, as in "f(x, y) = ...".
type Formula struct {
	Name       string   // empty without a heading
	Parameters []string // nil unless the heading lists them
	Body       *Node
	Numbers    *Numbers // for the definition of a table that is too large to be a tree; Body is then an empty list
}

// A Span is a range of bytes in a source text.
type Span struct {
	Source   *string // nil for a node that was not read from text
	From, To int
}

// Errorf returns an [*Error] that points at s.
func (s Span) Errorf(format string, args ...any) error { return s.Lacks("", format, args...) }

// Lacks is [Span.Errorf] for a fault that the caller could mend.
func (s Span) Lacks(what Lack, format string, args ...any) error {
	e := &Error{Message: fmt.Sprintf(format, args...), Lack: what}
	if s.Source != nil {
		source := *s.Source
		start := strings.LastIndexByte(source[:s.From], '\n') + 1
		text, _, _ := strings.Cut(source[start:], "\n")
		e.Text = strings.TrimRight(text, "\r")
		e.Line = 1 + strings.Count(source[:start], "\n")
		e.Column = 1 + utf8.RuneCountInString(source[start:s.From])
		e.Width = utf8.RuneCountInString(source[s.From:min(s.To, start+len(text))])
	}
	return e
}

// An Error is a fault in a formula, with its place.
type Error struct {
	Message      string // what is wrong, and how to mend it
	Text         string // the line at fault
	Line, Column int    // from 1, in characters; 0 if the place is unknown
	Width        int
	Lack         Lack // what the caller could supply to mend it, if anything; the message ends by naming that
}

// A Lack is something that a formula needs from outside its text.
type Lack string

const (
	Value       Lack = "value"       // a definition of a name
	Data        Lack = "data"        // columns to run over
	Shape       Lack = "shape"       // the size of a vector or a matrix
	Constraints Lack = "constraints" // a condition belongs among them
	Solver      Lack = "solver"      // the text is equations
)

// Error returns the message, above the line with carets under the fault.
func (e *Error) Error() string {
	if e.Column == 0 {
		return e.Message
	}
	const reach = 50 // characters shown on each side
	line := []rune(strings.ReplaceAll(e.Text, "\t", " "))
	at := min(e.Column-1, len(line))
	before, after := string(line[:at]), string(line[at:])
	if at > reach+3 {
		before = "..." + string(line[at-reach:at])
	}
	if len(line)-at > reach+3 {
		after = string(line[at:at+reach]) + "..."
	}
	return fmt.Sprintf("%s\n  %s%s\n  %s%s", e.Message, before, after,
		strings.Repeat(" ", utf8.RuneCountInString(before)), strings.Repeat("^", min(max(e.Width, 1), reach)))
}
