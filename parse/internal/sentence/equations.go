package sentence

import (
	"slices"

	"github.com/nadir/nadir/parse/internal/lex"
)

// rootsGoal reads the likes of "critical points of", "real roots of" or "solve", and returns what follows. Without those the goal is empty.
func rootsGoal(tokens lex.Tokens) (goal Goal, rest lex.Tokens) {
	if tokens.At(0).Says("real") {
		tokens = tokens[1:]
	}
	switch first, second := tokens.At(0), tokens.At(1); {
	case first.Says("critical", "stationary") && second.Says("point", "points", "numbers", "values"):
		goal, rest = Critical, tokens[2:]
	case first.Says("points", "numbers") && second.Says("of"): // the first word was a command
		goal, rest = Critical, tokens[1:]
	case first.Says("roots", "zeros", "zeroes", "solutions") && second.Says("of", "to"):
		goal, rest = Solve, tokens[1:]
	case first.Says("solve", "nsolve") && (second.StartsOperand() || second.Is("-", ":")) && slices.ContainsFunc(tokens, lex.Token.IsRelation):
		goal, rest = Solve, tokens[1:]
	}
	for len(rest) > 1 && rest[0].Says("of", "to", "for", "the", "function", "equation", "equations", "system", ":") && !rest[1].IsRelation() && !(goal == Solve && rest[0].Says("for")) {
		rest = rest[1:]
	}
	if len(rest) == 0 {
		return "", nil
	} else if tokens[0].Says("roots", "zeros", "zeroes") {
		rest = withoutHeading(rest)
	}
	return goal, rest
}

// withoutHeading takes "y =" or "f(x) =" from a function whose zeros are wanted.
func withoutHeading(tokens lex.Tokens) lex.Tokens {
	sign, name := tokens.Find("="), tokens[0]
	isHeading := sign == 1 || sign == 4 && tokens[1].Opens() && tokens[2].Kind == lex.Name && name.Says("f", "g", "h", "p", "q", "y")
	if rest := tokens[sign+1:]; isHeading && name.Kind == lex.Name && rest.Find("=") < 0 &&
		slices.ContainsFunc(rest, func(t lex.Token) bool { return t.Text == "x" || t.Text == "t" || sign > 1 && t.Text == tokens[2].Text }) &&
		!slices.ContainsFunc(rest, func(t lex.Token) bool { return t.Text == name.Text }) {
		return rest
	}
	return tokens
}

// Equations reads a list of them, with any ranges, and perhaps "for x, y". A formula alone is equated to zero.
func Equations(tokens lex.Tokens) (Sentence, error) {
	if goal, rest := rootsGoal(tokens); goal == Solve {
		tokens = rest
	}
	if tokens.IsBracketed() && slices.ContainsFunc(tokens, lex.Token.IsRelation) { // {x + y = 3, x = y}, or Solve[{...}, {x, y}]
		comma, parts := tokens[0].As(","), tokens.Inside(0).Split(",")
		tokens = nil
		for _, part := range parts {
			if part.IsBracketed() && part[0].Is("{") {
				part = part.Inside(0)
			}
			tokens = slices.Concat(tokens, lex.Tokens{comma}, part)
		}
		tokens = tokens[1:]
	}
	r := clauseReader{equating: true}
	err := r.read(tokens, true)
	return Sentence{Goal: Solve, Over: r.over, Clauses: r.clauses}, err
}

// equated returns the tokens of "formula = 0".
func equated(formula lex.Tokens) lex.Tokens {
	last := formula[len(formula)-1]
	return append(slices.Clip(formula), last.As("="), lex.Token{Kind: lex.Number, Text: "0", Chosen: true, Span: last.Span})
}
