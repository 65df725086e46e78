// Package sentence finds the parts of a problem that is stated in words, such as "maximize xy subject
// to x + y = 3, x, y >= 0". It works on tokens, and leaves the formulas in them unread.
package sentence

import (
	"slices"
	"strings"

	"github.com/nadir/nadir/parse/internal/lex"
)

// A Sentence is a formula, with what the words around it ask for.
type Sentence struct {
	Goal     Goal
	Every    bool       // it asks for the local optima
	Over     lex.Tokens // the variables, if it names them
	Formulas []lex.Tokens
	Clauses  []Clause
}

// A Goal is described where package parse makes it public.
type Goal string

const (
	Minimize Goal = "min"
	Maximize Goal = "max"
	Critical Goal = "critical"
	Solve    Goal = "solve" // the sentence then has clauses, and no formulas
)

// Read takes a sentence apart. A formula alone is one too. The tokens must not be empty.
func Read(tokens lex.Tokens) (s Sentence, err error) {
	lets, body := CutLets(tokens)
	rest, below, err := s.readGoal(body)
	if err != nil {
		return s, err
	} else if s.Goal == Solve {
		return Equations(slices.Concat(lets, rest))
	}
	end := FormulaEnd(rest)
	if end == 0 {
		return s, tokens.Extent().Errorf("the formula is missing; write one such as x^2 + 2y^2")
	}
	formula, rest := rest[:end], rest[end:]
	if len(rest) == 0 && len(formula) == len(body) {
		formula = tokens
	} else {
		formula = slices.Concat(lets, formula)
	}
	s.Formulas = []lex.Tokens{formula}
	for rest.At(0).Is(",") && isFurtherFormula(rest[1:], formula) {
		if end = 1 + FormulaEnd(rest[1:]); !rest[1].Spaced && rest[1].Kind == lex.Number && formula[len(formula)-1].Kind == lex.Number {
			return s, rest[0].Errorf("a comma separates formulas; write decimals with a point, as in 1.5")
		}
		s.Formulas, rest = append(s.Formulas, slices.Concat(lets, rest[1:end])), rest[end:]
	}
	for k, part := range []lex.Tokens{below, rest} {
		r := clauseReader{formula: formula}
		if err := r.read(part, k == 0 || rest.Find("over", "respect") >= 0); err != nil {
			return s, err
		}
		s.Clauses, s.Over = append(s.Clauses, r.clauses...), append(s.Over, r.over...)
	}
	return s, nil
}

// CutLets slices tokens after their leading lets.
func CutLets(tokens lex.Tokens) (lets, rest lex.Tokens) {
	end := 0
	for tokens.At(end).Is("let") && tokens[end:].Find(";") > 0 {
		end += tokens[end:].Find(";") + 1
	}
	return tokens[:end], tokens[end:]
}

var (
	minimizing = strings.Fields("min minimize minimise minimum minima argmin nminimize findminimum minvalue")
	maximizing = strings.Fields("max maximize maximise maximum maxima argmax nmaximize findmaximum maxvalue")
)

// readGoal reads the likes of "find the maximum value of". It returns what follows, and any subscript, as in \min_{x > 0}.
func (s *Sentence) readGoal(tokens lex.Tokens) (rest, below lex.Tokens, err error) {
	at := 0
	skip := func(words ...string) (skipped bool) {
		for ; tokens.At(at).Says(words...) && at+1 < len(tokens); at++ {
			skipped = true
		}
		return skipped
	}
	skip("find", "determine", "compute", "calculate", "what", "is", "are", "and", "classify", "list", "the", "all", "every", "global", "absolute", "arg")
	if s.Goal, rest = rootsGoal(tokens[at:]); s.Goal != "" {
		return rest, nil, nil
	}
	local := skip("local", "relative")
	word, next := tokens.At(at), tokens.At(at+1)
	minimize, maximize := word.Says(minimizing...), word.Says(maximizing...)
	if next.Says("value") {
		minimize, maximize = minimize || word.Says("least", "smallest", "lowest"), maximize || word.Says("greatest", "largest", "highest")
	}
	isFunction := word.Says("min", "max", "minimum", "maximum") && next.Opens() && !(next.Typeset && next.Is("[")) &&
		(!next.Spaced && !next.Typeset || tokens.Inside(at+1).Find(",") >= 0)
	isName := next.Is("-") && slices.ContainsFunc(tokens[at+1:], func(t lex.Token) bool { return t.Text == word.Text }) // max - 1/max
	if !minimize && !maximize || isFunction || isName || !next.StartsOperand() && !next.Is("-", ":", "let") {
		if at = 0; tokens.At(0).Says("of") && tokens.At(1).Spaced && tokens[1].StartsOperand() { // the goal was a command
			at++
		}
		return tokens[at:], nil, nil
	}
	s.Goal, s.Every = map[bool]Goal{true: Minimize, false: Maximize}[minimize], local || word.Says("minima", "maxima")
	switch at++; {
	case next.Is("[") && next.Typeset:
		below, at = tokens.Inside(at), tokens.After(at)
		below = slices.Concat(lex.Tokens{next.As("s.t.")}, below)
	case next.Opens() && !next.Spaced && tokens[at:].IsBracketed(): // Minimize[{f, constraints}, {x, y}]
		parts := tokens.Inside(at).Split(",")
		for k, part := range parts {
			if part.IsBracketed() && part[0].Is("{") {
				parts[k] = part.Inside(0)
			}
			if k > 0 {
				below = slices.Concat(below, lex.Tokens{next.As(",")}, parts[k])
			}
		}
		return parts[0], below, nil
	}
	skip("value", "values")
	if skip("of"); tokens.At(at).Says("the") {
		skip("the", "function")
	}
	if tokens.At(at).Kind == lex.Name && tokens.At(at+1).Is(":") { // a label
		at++
	}
	skip(":")
	return tokens[at:], below, nil
}

// phrases join a formula to its constraints, and one constraint to the next. The longer ones come first.
var phrases = [][]string{
	{"with", "respect", "to"}, {"subject", "to"}, {"such", "that"}, {"so", "that"}, {"given", "that"}, {"provided", "that"}, {"for", "all"}, {"for", "each"},
	{"s.t."}, {"st"}, {"where"}, {"with"}, {"when"}, {"if"}, {"given"}, {"provided"}, {"for"}, {"on"}, {"over"}, {"in"}, {"within"}, {"under"},
}

// phraseAt returns the length of the joining phrase that starts at token i, or 0.
func phraseAt(tokens lex.Tokens, i int) int {
	if t := tokens[i]; t.Kind == lex.Number || len(t.Text) < 2 || t.Kind == lex.Name && !t.Spaced && i > 0 {
		return 0
	}
	for _, phrase := range phrases {
		end := i + len(phrase)
		if end >= len(tokens) || !slices.EqualFunc(tokens[i:end], phrase, func(t lex.Token, word string) bool { return t.Says(word) }) {
			continue
		}
		next := tokens[end]
		isCall := tokens[i].Says("if", "where") && next.Is("(") && !next.Spaced
		if !isCall && (next.StartsOperand() || next.Is("-", ":", "let")) {
			return len(phrase)
		}
	}
	return 0
}

// FormulaEnd returns where the formula at the start of some tokens ends.
func FormulaEnd(tokens lex.Tokens) int {
	lets := 0 // that await their semicolon
	for i, t := range tokens.Outer() {
		if t.Is("let") {
			lets++
		} else if t.Is(";") {
			lets--
		}
		if tokens.At(i-1).EndsOperand() && (t.Is(",") || t.Is(";") && lets == -1 && hasRelation(tokens[i:]) || phraseAt(tokens, i) > 0 || startsInterval(tokens, i) || isRestriction(tokens, i)) {
			return i
		}
	}
	return len(tokens)
}

func startsInterval(tokens lex.Tokens, i int) bool {
	return tokens[i].Spaced && (tokens[i].Says("from") && tokens[i:].Find("to") > 0 || tokens[i].Says("between"))
}

// isRestriction reports whether token i opens a graphing calculator's {0 <= x <= 2}.
func isRestriction(tokens lex.Tokens, i int) bool {
	return tokens[i].Is("{") && hasRelation(tokens.Inside(i)) && tokens.Inside(i).Find(":") < 0
}

func hasRelation(tokens lex.Tokens) bool {
	return tokens.Find("<", "<=", ">", ">=", "=", "==", "!=") >= 0
}

// isFurtherFormula reports whether what follows a comma starts with a formula like the first, and not with a constraint.
func isFurtherFormula(rest, first lex.Tokens) bool {
	tokens := rest[:FormulaEnd(rest)]
	switch {
	case len(tokens) == 0 || tokens.IsBracketed() && tokens.Inside(0).Find(",") >= 0:
		return false
	case tokens[0].Text == "y" && tokens.At(1).Is("=") && !slices.ContainsFunc(first, func(t lex.Token) bool { return strings.Contains(t.Text, "y") || t.Is("=") }):
		return true
	case hasRelation(tokens):
		heading := tokens.Find("=")
		return heading > 0 && first.At(heading).Is("=") && (heading == 1 && tokens[0].Text == first[0].Text || heading > 1 && tokens[1:heading].IsBracketed() && tokens[2].Text == first[2].Text)
	}
	if _, kind := wholeNumber(tokens); kind != "" {
		return false
	}
	after := rest[len(tokens):] // a name may start a list, as in x, y >= 0
	return !isVariable(tokens) || !after.At(0).Says("in", "from", "between") && !(after.At(0).Is(",") && (hasRelation(after) || after.Find("in") >= 0 || slices.ContainsFunc(after, func(t lex.Token) bool { return wholeKind(lex.Tokens{t}) != "" })))
}
