package parse

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A rewriter turns tokens into the text that expr parses. Names and numbers
// appear there as placeholders, and every token is followed by a space, so that
// none of expr's own words, literals or comments can arise. It also checks that
// operands and operators alternate, and so knows the cause of most faults.
type rewriter struct {
	Parser
	in      []token
	text    []byte
	out     []token // what was written, and
	offsets []int   // where
	groups  []group // the open brackets, the whole formula first
	after   bool    // an operand has just ended
}

// A group is the state inside one pair of brackets.
type group struct {
	opener token
	role   role
	power  *token // the 2 of sin^2(...), to be written after the bracket

	// What the product being read has so far, for judging an implicit factor.
	divided, rooted bool
	base            *token // the token before a pending ^
}

type role uint8

const (
	grouping role = iota
	arguments
	indices
	entries
)

// MaxNesting is how deep brackets may go.
const MaxNesting = 1000

func (r *rewriter) write(text string, t token) {
	r.out, r.offsets = append(r.out, t), append(r.offsets, len(r.text))
	r.text = append(append(r.text, text...), ' ')
}

// tokenAt returns the token that was written at an offset of the text.
func (r *rewriter) tokenAt(offset int) token {
	i, found := slices.BinarySearch(r.offsets, offset)
	if !found {
		i--
	}
	return r.out[i]
}

func (r *rewriter) top() *group { return &r.groups[len(r.groups)-1] }

// peek returns token i, or an empty symbol beyond either end.
func (r *rewriter) peek(i int) token {
	if i < 0 || i >= len(r.in) {
		return token{}
	}
	return r.in[i]
}

func (r *rewriter) rewrite() error {
	r.groups = []group{{}}
	for i := 0; i < len(r.in); i++ {
		t, err := r.in[i], error(nil)
		inBars := r.top().opener.is("|")
		switch {
		case r.after && t.is("|") && !inBars && r.peek(i+1).is("|") && r.peek(i+1).span.From == t.span.To && t.spaced:
			t.text = "or"
			err = r.operator(i, t)
			i++
		case t.is(")") || t.is("]") || t.is("|") && r.after && inBars:
			err = r.close(t)
		case t.is("[") && r.after:
			err = r.open(t, indices)
		case t.kind == raisedToken && r.after:
			err = r.raise(t, i)
		case t.kind == numberToken || t.kind == nameToken || t.is("(") || t.is("[") || t.is("|") || t.is("√"):
			if r.after {
				err = r.multiply(i)
			}
			if err == nil {
				i, err = r.operand(i)
			}
		default:
			err = r.operator(i, t)
		}
		if err != nil {
			return err
		}
	}
	if last := r.in[len(r.in)-1]; !r.after {
		return last.span.Errorf("the formula ends after %s; add what comes next, or remove it", last.text)
	}
	if open := r.top().opener; len(r.groups) > 1 {
		return open.span.Errorf("this %s is never closed; add %s", open.text, closer(open))
	}
	return nil
}

func closer(opener token) string { return map[string]string{"(": ")", "[": "]", "|": "|"}[opener.text] }

func (r *rewriter) open(t token, as role) error {
	if len(r.groups) > MaxNesting {
		return t.span.Errorf("brackets nest more than %d deep; name the inner parts with let", MaxNesting)
	}
	r.groups, r.after = append(r.groups, group{opener: t, role: as}), false
	r.write(strings.Replace(t.text, "|", "(", 1), t)
	return nil
}

func (r *rewriter) close(t token) error {
	g := *r.top()
	switch {
	case len(r.groups) == 1:
		return t.span.Errorf("this %s closes nothing; remove it, or add the opening bracket", t.text)
	case closer(g.opener) != t.text:
		return t.span.Errorf("expected %s here, to close the %s", closer(g.opener), g.opener.text)
	case !r.after:
		return t.span.Errorf("expected a number, a name or ( before this %s", t.text)
	}
	r.groups = r.groups[:len(r.groups)-1]
	r.write(strings.Replace(t.text, "|", ")", 1), t)
	if g.power != nil {
		r.writePower(*g.power)
		r.write(")", t)
	}
	return nil
}

func (r *rewriter) writePower(exponent token) {
	r.write("^", token{text: "^", span: exponent.span})
	r.write("0", exponent)
}

func (r *rewriter) raise(t token, i int) error {
	if next := r.peek(i + 1); next.is("^") || next.kind == raisedToken {
		return next.span.Errorf("a power of a power is ambiguous; write (x^2)^3 or x^(2^3)")
	}
	r.writePower(t)
	return nil
}

// operand writes the operand that starts at token i, or its opening, and returns the last token it used.
func (r *rewriter) operand(i int) (int, error) {
	t := r.in[i]
	call := func(name string) {
		r.write("v", token{kind: nameToken, text: name, span: t.span})
	}
	switch {
	case t.kind == numberToken:
		r.write("0", t)
	case t.is("("):
		return i, r.open(t, grouping)
	case t.is("["):
		return i, r.open(t, entries)
	case t.is("|"):
		call("abs")
		return i, r.open(t, grouping)
	case t.is("√") && r.peek(i+1).is("("):
		call("sqrt")
		return i + 1, r.open(r.in[i+1], grouping)
	case t.is("√"):
		r.write("+", t) // a unary operator of the right precedence
		r.top().rooted = true
		return i, nil
	default:
		return r.name(i)
	}
	r.after = true
	return i, nil
}

func (r *rewriter) name(i int) (int, error) {
	t, next := r.in[i], r.peek(i+1)
	meaning, function := r.meaning(t.text), builtin(t.text)
	if meaning == Function {
		function = t.text
	}
	// Where the bracket of a call would be: after the name, or after sin^2 or sin².
	bracket := i + 1
	if next.kind == raisedToken {
		bracket = i + 2
	} else if next.is("^") && r.peek(i+2).kind == numberToken {
		bracket = i + 3
	} else if next.is("^") && r.peek(i+2).is("-") && r.peek(i+3).kind == numberToken {
		bracket = i + 4
	}
	switch following := r.peek(bracket); {
	case function != "" && following.is("("):
		var power *token
		if bracket > i+1 {
			if power = &r.in[bracket-1]; power.value < 0 || bracket == i+4 {
				return 0, power.span.Errorf("a negative power of %s is ambiguous; write 1/%[1]s(x), or name the inverse, as in asin(x)", function)
			}
			r.write("(", t)
		}
		t.text = function
		r.write("v", t)
		err := r.open(following, arguments)
		r.top().power = power
		return bracket, err
	case function != "" && meaning == Unknown && (following.kind == nameToken || following.kind == numberToken):
		argument := following.span // as far as it is written without a space or an operator, as 2x is
		for k := bracket + 1; r.peek(k).kind == nameToken && !r.peek(k).spaced; k++ {
			argument.To = r.peek(k).span.To
		}
		head := Span{t.span.Source, t.span.To, r.peek(bracket - 1).span.To}.Text()
		return 0, t.span.Errorf("write %s%s(%s) to call the function, or %s%[2]s*%[3]s for a product", function, head, argument.Text(), t.text)
	case rewordings[t.text] != "" && meaning == Unknown && following.is("(") && bracket > i+1:
		return 0, unknownFunction(t)
	case function != "" && meaning == Unknown && next.is("[") && t.text != function && function != "gamma":
		return 0, next.span.Errorf("a function takes round brackets: %s(...)", function)
	case next.is("(") && t.text != "pi" && meaning == Unknown:
		// x(x+1) is a product, but nobody writes one as f(x), g(x, y) or sine(x+1).
		lone := r.peek(i+3).is(")") || r.peek(i+3).is(",")
		if lone || !next.spaced && (utf8.RuneCountInString(t.text) >= 3 || rewordings[t.text] != "") {
			return 0, unknownFunction(t)
		}
	}
	r.write("v", t)
	r.after = true
	return i, nil
}

// multiply writes the * left out before token i, unless the product could be read in two ways.
func (r *rewriter) multiply(i int) error {
	t, last, g := r.in[i], r.in[i-1], r.top()
	factor := t.text
	if t.kind == symbolToken {
		factor = "(...)"
	}
	switch {
	case t.newLine:
		return t.span.Errorf("an operator is missing between this line and the one before")
	case t.kind == numberToken && last.kind == numberToken:
		return t.span.Errorf("an operator is missing between two numbers; write thousands without spaces")
	case t.kind == numberToken:
		return t.span.Errorf("an operator is missing before %s; write *%[1]s or ^%[1]s", t.text)
	case g.divided:
		return t.span.Errorf("a product after a division is ambiguous; write a/(b*%s) or (a/b)*%[1]s", factor)
	case g.rooted && !t.spaced:
		return t.span.Errorf("a product after √ is ambiguous; write √(a*%s) or √(a)*%[1]s", factor)
	case g.base != nil && !t.spaced && !last.is(")") && (last.kind != numberToken || g.base.kind == numberToken || g.base.text == "e"):
		base := g.base.text
		if g.base.kind == symbolToken {
			base = "a"
		}
		exponent := last.text
		if r.peek(i - 2).is("-") {
			exponent = "-" + exponent
		}
		return t.span.Errorf("a product after a power is ambiguous; write %s^(%s*%s) or %[1]s^%[2]s*%[3]s", base, exponent, factor)
	}
	return r.operator(i, token{text: "*", span: t.span})
}

func (r *rewriter) operator(i int, t token) error {
	g := r.top()
	prefix := t.is("-") || t.is("+") || t.is("not") || t.is("let")
	keyword := t.kind == symbolToken && isLetter(rune(t.text[0]))
	switch {
	case keyword && (!r.after && !prefix || r.peek(i+1).is("^") || r.peek(i+1).is("*") || r.peek(i+1).is("=")):
		return t.span.Errorf("%s is a reserved word; choose another name", t.text)
	case t.is("let") && !(r.peek(i+1).kind == nameToken && r.peek(i+2).is("=")):
		return t.span.Errorf("let takes a name and a value, as in let r = x^2 + y^2; r + sin(r)")
	case t.is("let") && i > 0 && !slices.ContainsFunc([]string{";", "(", ","}, r.in[i-1].is):
		return t.span.Errorf("let starts a formula; end what comes before with ; or put the let in brackets")
	case !r.after && t.is("/") && r.peek(i-1).is("/"):
		return t.span.Errorf("unexpected //; write floor(a/b) to divide and round down, or # for a comment")
	case !r.after && !prefix:
		return t.span.Errorf("expected a number, a name or ( before this %s", t.text)
	case r.after && t.is("not"):
		return t.span.Errorf("not goes before a condition, as in not(x > 0)")
	case t.is("~"):
		return t.span.Errorf("~ belongs in the model of a fit, once, as in y ~ a*x + b")
	case t.is("for"):
		return t.span.Errorf("for belongs after a constraint; a sum is written sum(i in 1..n, x[i])")
	case t.is(",") && g.role == grouping:
		return t.span.Errorf("a comma separates arguments; write decimals with a point, as in 1.5")
	}
	if r.after {
		if t.is("^") {
			g.base = &r.in[i-1]
		} else {
			g.base, g.rooted, g.divided = nil, false, t.is("/")
		}
	}
	r.after = false
	switch {
	case t.is(",") && g.role == indices:
		r.write("]", t)
		r.write("[", t)
	case t.is("=") && !r.peek(i-2).is("let"):
		t.text = "=="
		r.write("<=", t) // for expr's chaining, which == lacks; the token keeps the meaning
	case t.is("==") || t.is("!="):
		r.write("<=", t)
	default:
		r.write(t.text, t)
	}
	return nil
}
