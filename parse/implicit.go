package parse

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/nadir/nadir/parse/internal/lex"
)

// This file supplies what school notation leaves out: the sign of a product, and the
// brackets of a function. Where it could go in two places, that is a fault that shows both.

// powerAfter returns the exponent of a function's name, as in sin^2 x or sin^(-1)(x), and the place after it.
func powerAfter(tokens lex.Tokens, name int) (exponent lex.Tokens, end int) {
	switch next, first := tokens.At(name+1), tokens.At(name+2); {
	case next.Kind == lex.Raised:
		return tokens[name+1 : name+2], name + 2
	case !next.Is("^") || name+2 >= len(tokens):
		return nil, name + 1
	case first.Opens():
		return tokens.Inside(name + 2), tokens.After(name + 2)
	case first.Is("-") && name+3 < len(tokens):
		return tokens[name+2 : name+4], name + 4
	}
	return tokens[name+2 : name+3], name + 3
}

// function returns the function that token i applies, or "" if it is a plain name there.
func (r *rewriter) function(i int) string {
	t := r.in.At(i)
	if t.Kind != lex.Name {
		return ""
	}
	function := builtin(t.Text)
	if base, found := strings.CutPrefix(t.Text, "log_"); found && isOneLetter(base) {
		function = t.Text
	}
	meaning := r.meaning(t.Text)
	if meaning == Function {
		function = t.Text
	}
	if function == "" || t.Typeset && t.Text == "gamma" {
		return ""
	}
	_, end := powerAfter(r.in, i)
	switch following := r.in.At(end); {
	case following.Is("(") && (meaning == Unknown || meaning == Function || !following.Typeset && (meaning != Constant && meaning != Matrix || isPrimitive(t.Text))):
		return function
	case meaning != Unknown || r.seen(t.Text).bound && !t.Typeset:
		return ""
	case isPure(t.Text) || following.Is("[") && t.Text != strings.ToLower(t.Text) && function != "gamma":
		return function
	case following.Is("|") && r.isInBars(), following.Is("["), !following.StartsOperand():
		return ""
	}
	return function
}

// name writes token i: a variable, or a function and the start of its argument. It returns the last token it used.
func (r *rewriter) name(i int) (int, error) {
	if function := r.function(i); function != "" {
		return r.call(i, function)
	}
	t, next := r.in[i], r.in.At(i+1)
	if next.Is("(") && !next.Typeset && t.Text != "pi" && !t.Chosen && r.meaning(t.Text) != Constant && r.meaning(t.Text) != Matrix && !r.isTranspose(i) {
		// x(x+1) is a product, but nobody writes one as f(x), g(x, y) or sine(x+1).
		use, inside := r.seen(t.Text), r.in.Inside(i+1)
		isQuantity := use.count > use.called || use.found || use.bound || r.meaning(t.Text) != Unknown
		isLetter := utf8.RuneCountInString(t.Text) < 3 || isNumbered(t.Text)
		if len(inside) == 1 || inside.Find(",") >= 0 || !isQuantity && (!isLetter || slices.Contains(functionLetters, t.Text)) {
			return 0, unknownFunction(t, (isLetter || isQuantity || lex.IsGreek(t.Text)) && inside.Find(",") < 0)
		}
	} else if t.Typeset && t.Text == "sigma" && next.Is("(") && !next.Typeset && r.seen(t.Text).count == r.seen(t.Text).applied {
		return 0, unknownFunction(t, true)
	}
	r.write("v", t)
	if r.after = true; r.meaning(t.Text) == Matrix && next.Is("(") && !next.Spaced && r.areIndices(r.in.Inside(i+1)) { // x(1), as MATLAB has it
		r.chosen = true
		return i + 1, r.open(i+1, indices)
	}
	return i, nil
}

func (r *rewriter) areIndices(list lex.Tokens) bool {
	return list.Find(",") >= 0 || len(list) == 1 && (list[0].Kind == lex.Number || list[0].Kind == lex.Name && r.seen(list[0].Text).bound && r.meaning(list[0].Text) != Matrix && strings.Contains("ijk", list[0].Text))
}

// isTranspose reports whether token i may be the T of A^T.
func (r *rewriter) isTranspose(i int) bool {
	base := r.in.At(i - 2)
	return r.in[i].Text == "T" && r.in.At(i-1).Is("^") && (base.Kind != lex.Number || base.Value == 1) && base.Text != "e"
}

// functionLetters are those that stand for functions more often than for numbers.
var functionLetters = strings.Fields("f g σ φ ϕ Φ ψ ζ")

// call writes the function at token i, and opens its argument.
func (r *rewriter) call(i int, function string) (int, error) {
	t := r.in[i]
	if r.onPaper && (t.Text == "asin" || t.Text == "acos") && r.seen("a").count == 0 && r.seen("b").found {
		return 0, t.Errorf("%s could be the inverse or a product; write arc%s or a*%[2]s", t.Text, t.Text[1:])
	}
	exponent, first := powerAfter(r.in, i)
	isInverse := len(exponent) == 1 && exponent[0].Value == -1 || len(exponent) == 2 && exponent[0].Is("-") && exponent[1].Value == 1
	switch {
	case isInverse && builtin("a"+function) != "":
		function, exponent, r.chosen = "a"+function, nil, true
	case len(exponent) > 1 || len(exponent) == 1 && (exponent[0].Value < 0 || exponent[0].Kind == lex.Symbol):
		return 0, exponent[0].Errorf("this power of %s is ambiguous; put it after the argument, as in %[1]s(x)^n", t.Text)
	case len(exponent) == 1:
		r.write("(", t)
	default:
		exponent = nil
	}
	following, err := r.in.At(first), error(nil)
	switch {
	case following.Opens() && !(following.Typeset && following.Is("(") && following.Span != t.Span):
		r.writeName(function, t)
		err = r.open(first, arguments)
	case !following.StartsOperand() && !following.Is("-") || following.Is("|") && r.isInBars() && !r.in.At(first+1).StartsOperand():
		return 0, t.Errorf("%s is a function, and needs an argument, as in %[1]s(x); for a variable, choose another name", t.Text)
	case !isPure(strings.ToLower(t.Text)) && !slices.Contains([]string{"sec", "lg", "sign", "floor", "ceil", "round", "det", "logdet", "tr", "trace"}, t.Text) && !strings.HasPrefix(function, "log_"):
		return 0, t.Errorf("write %s(...) to call the function, or %[1]s*... for a product", t.Text)
	default:
		r.writeName(function, t)
		first, r.chosen = first-1, true
		err = r.open(first, bareArgument)
		r.top().opener = token{Kind: lex.Name, Text: function, Span: t.Span}
	}
	r.top().power = exponent
	return first, err
}

// isInBars reports whether the innermost group that has brackets has bars for them.
func (r *rewriter) isInBars() bool {
	k := len(r.groups) - 1
	for r.groups[k].role >= bareArgument {
		k--
	}
	return r.groups[k].opener.Is("|")
}

// opensInnerBars reports whether the bar at i, which could close those around it, opens as the second does in |x - 2|y||.
func (r *rewriter) opensInnerBars(i int) bool {
	open := 0
	for _, g := range r.groups {
		if g.opener.Is("|") {
			open++
		}
	}
	next := i + 1 + r.in[i+1:].Find("|", ")", "]", "}", ",")
	opens := r.bars > open && r.in.At(next).Is("|") && next > i+1 && r.in[i+1].StartsOperand() && !r.in[i+1].Spaced &&
		r.in[next-1].EndsOperand() && (!r.in.At(next+1).StartsOperand() || r.in[next+1].Is("|"))
	r.chosen = r.chosen || opens
	return opens
}

// endBareGroups ends the groups without brackets that token i is no part of.
func (r *rewriter) endBareGroups(i int) error {
	for r.after && r.top().role >= bareArgument {
		t := r.in.At(i)
		goesOn, err := t.Is("^", "!", "°", "'") || t.Kind == lex.Raised || t.Is("[") && r.in[i-1].Kind == lex.Name, error(nil)
		switch {
		case goesOn:
		case t.Is("|") && r.isInBars():
		case r.top().role == summand:
			goesOn = t.Is("*", "/") || t.StartsOperand()
		default:
			goesOn, err = r.argumentGoesOn(i)
		}
		if goesOn || err != nil {
			return err
		}
		r.endGroup(r.in[i-1])
	}
	return nil
}

// argumentGoesOn reports whether token i belongs to an argument without brackets.
// That is a product written closely, and stops before another function: sin 2x cos x.
func (r *rewriter) argumentGoesOn(i int) (bool, error) {
	t, next, g := r.in.At(i), r.in.At(i+1), r.top()
	argument, function := r.in[g.start:i], g.opener.Text
	isCoefficient := len(argument) <= 3 && !slices.ContainsFunc(argument, func(t token) bool {
		return t.Kind != lex.Number && !t.Is("-") && !t.Says("pi", "omega", "ω")
	})
	isAngle := slices.Contains([]string{"sin", "cos", "tan", "sec", "csc", "cot"}, function)
	isRoot := function == "sqrt" || function == "cbrt"
	var goesOn, isClear bool
	switch last := argument[len(argument)-1]; {
	case t.Is("/"):
		isClear = t.Spaced || !isCoefficient && (next.Opens() || next.Kind == lex.Name && next.Text == last.Text) || r.function(i+1) != "" || last.Is("|") || isRoot
	case t.Is("*"):
		isClear = t.Spaced || !isCoefficient || t.Typeset || r.function(i+1) != ""
	case !t.StartsOperand() || r.function(i) != "" || t.Is("√", "∑", "∏") || last.Is("|") || r.function(g.start) != "":
		isClear = true
	case t.Kind == lex.Number:
		return true, nil // for the fault of a missing operator
	case isRoot:
		isClear = t.Spaced
	case isCoefficient:
		goesOn, isClear = true, isAngle || !t.Spaced || t.Text == "pi"
	case t.Text == "e" && next.Is("^"):
		isClear = true
	case t.Kind == lex.Name:
		goesOn, isClear = true, !t.Spaced && !last.Closes() || !t.Spaced && last.Is("]")
	default:
		isClear = isAngle || t.Spaced
	}
	if isClear {
		return goesOn, nil
	}
	text, rest := "a", "*b"
	if extent := Span(argument.Extent()); len(argument) < 4 && !strings.Contains(extent.Text(), `\`) {
		text = extent.Text()
	}
	if t.Is("/") {
		rest = "/b"
	}
	return false, t.Errorf("it is ambiguous where the argument ends; write %s(%s%s) or %[1]s(%[2]s)%[3]s", Span(g.opener.Span).Text(), text, rest)
}

// multiply writes the * left out before token i, unless the product could be read in two ways.
func (r *rewriter) multiply(i int) error {
	t, last, g := r.in[i], r.in[i-1], r.top()
	factor := t.Text
	if t.Kind == lex.Symbol {
		factor = "(...)"
	} else if r.function(i) != "" {
		factor += "(...)"
	}
	isAfterNumber := last.Kind == lex.Number && t.Spaced
	isFraction := last.Kind == lex.Number && r.in.At(i-2).Is("/") && r.in.At(i-3).Kind == lex.Number && !r.in.At(i-4).Is("^", "/")
	switch {
	case t.NewLine:
		return t.Errorf("an operator is missing between this line and the one before")
	case isAfterNumber && (strings.HasSuffix(last.Text, ".") || t.Is("(") && !t.Typeset && len(r.in.Inside(i)) == 1):
		return last.Errorf("this looks like a number or a note of a list; remove that, or write * for a product")
	case isAfterNumber && len(r.groups) == 1 && r.in.At(i-2).IsRelation() && hasName(r.in[:i-2]) && r.in[i:].Find("<", "<=", ">", ">=") > 0:
		return t.Errorf("a comma may be missing before this; write one between constraints, or * for a product")
	case r.isProse(i-1, i):
		return last.Errorf(prose, last.Text)
	case r.isProse(i, i-1):
		return t.Errorf(prose, t.Text)
	case t.Kind == lex.Number && last.Kind == lex.Number:
		return t.Errorf("an operator is missing between two numbers; write thousands without spaces")
	case t.Kind == lex.Number && !(last.Is("]") && last.Typeset):
		return t.Errorf("an operator is missing before %s; write *%[1]s or ^%[1]s", t.Text)
	case g.divided && isFraction && t.Spaced: // 1/2 x
		r.chosen = true
	case g.divided:
		return t.Errorf("a product after a division is ambiguous; write a/(b*%s) or (a/b)*%[1]s", factor)
	case g.rooted && !t.Spaced:
		return t.Errorf("a product after √ is ambiguous; write √(a*%s) or √(a)*%[1]s", factor)
	case g.base != nil && !r.isTranspose(i-1) && !t.Spaced && !t.Typeset && !last.Typeset && !last.Is(")", "}") && (last.Kind != lex.Number || g.base.Kind == lex.Number || g.base.Text == "e"):
		base := g.base.Text
		if g.base.Kind == lex.Symbol {
			base = "a"
		}
		exponent := last.Text
		if r.in.At(i - 2).Is("-") {
			exponent = "-" + exponent
		}
		return t.Errorf("a product after a power is ambiguous; write %s^(%s*%s) or %[1]s^%[2]s*%[3]s", base, exponent, factor)
	}
	return r.operator(i, t.As("*"))
}

const prose = "the word %s is no part of a formula; if it is a name, write * for the product"

// isProse reports whether token i is a word of a sentence, rather than a factor of its neighbour.
func (r *rewriter) isProse(i, neighbour int) bool {
	isWord := func(t token) bool {
		return t.Kind == lex.Name && len(t.Text) > 1 && !t.Chosen && !lex.IsGreek(t.Text) && builtin(t.Text) == "" && r.meaning(t.Text) != Function &&
			!strings.ContainsFunc(t.Text, func(r rune) bool { return r|0x20 < 'a' || r|0x20 > 'z' })
	}
	t, other := r.in[i], r.in[neighbour]
	if !r.in[max(i, neighbour)].Spaced || !isWord(t) {
		return false
	}
	isKnown := func(t token) bool { return r.meaning(t.Text) != Unknown || r.seen(t.Text).bound }
	isCoefficient := neighbour < i && other.Kind == lex.Number && !r.in.At(neighbour-1).Is("^")
	isLong := len(t.Text) > 2 || t.Says("an", "as", "at", "by", "dx", "if", "is", "of", "on", "to")
	switch {
	case !isLong:
		return false
	case isWord(other):
		return !isKnown(t) || !isKnown(other)
	case isKnown(t) || r.meaning(other.Text) == Column:
		return false
	case isCoefficient: // unless it is a unit, as in x <= 5 hours
		return t.Says("else") || r.hasFormula && !r.seen(t.Text).inFormula && r.in.At(neighbour-1).IsRelation() && i == len(r.in)-1
	}
	return r.seen(t.Text).count == 1
}
