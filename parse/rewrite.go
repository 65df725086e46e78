package parse

import (
	"math"
	"slices"

	"github.com/nadir/nadir/parse/internal/lex"
)

type token = lex.Token

// A rewriter turns tokens into the text that expr parses. Names and numbers
// appear there as placeholders, and every token is followed by a space, so that
// none of expr's own words, literals or comments can arise. It also checks that
// operands and operators alternate, and so knows the cause of most faults.
type rewriter struct {
	*usage
	in      lex.Tokens
	text    []byte
	out     []token // what was written, and
	offsets []int   // where
	groups  []group // the open brackets, the whole formula first
	after   bool    // an operand has just ended
	bars    int     // those still to come
	chosen  bool    // it has chosen between readings
}

// A group is the state inside one pair of brackets.
type group struct {
	opener token
	role   role
	power  lex.Tokens // the 2 of sin^2(...), to be written after the bracket
	start  int        // the first token inside

	compared bool // it has had a condition, so that || means or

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
	branches // {x < 0: a, b}
	limits   // of a summation sign

	// These have no brackets in the text, and end where their contents do.
	bareArgument // sin 2x
	summand      // the term after a summation sign
)

// MaxNesting is how deep brackets may go.
const MaxNesting = lex.MaxNesting

func (r *rewriter) write(text string, t token) {
	r.out, r.offsets = append(r.out, t), append(r.offsets, len(r.text))
	r.text = append(append(r.text, text...), ' ')
}

// writeName writes a placeholder for a name, which stands where a token does.
func (r *rewriter) writeName(name string, at token) {
	r.write("v", token{Kind: lex.Name, Text: name, Variant: at.Variant, Span: at.Span})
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

func (r *rewriter) rewrite() (err error) {
	r.groups = []group{{}}
	for _, t := range r.in {
		if r.chosen = r.chosen || t.Chosen; t.Is("|") {
			r.bars++
		}
	}
	for i := 0; i < len(r.in); i++ {
		if err = r.endBareGroups(i); err == nil {
			i, err = r.step(i)
		}
		if err != nil {
			return err
		}
	}
	if last := r.in[len(r.in)-1]; !r.after {
		return last.Errorf("the formula ends after %s; add what comes next, or remove it", last.Text)
	}
	if err := r.endBareGroups(len(r.in)); err != nil || len(r.groups) == 1 {
		return err
	}
	open := r.top().opener
	return open.Errorf("this %s is never closed; add %s", open.Text, closer(open))
}

// step writes what starts at token i, and returns the last token it used.
func (r *rewriter) step(i int) (int, error) {
	t, next := r.in[i], r.in.At(i+1)
	inBars := r.top().opener.Is("|")
	if t.Is("|") {
		r.bars--
	}
	switch {
	case r.after && t.Is("|") && !inBars && next.Is("|") && next.From == t.To && t.Spaced && r.top().compared:
		r.bars--
		return i + 1, r.operator(i, t.As("or"))
	case t.Closes() || t.Is("|") && r.after && inBars && !r.opensInnerBars(i):
		return i, r.close(t)
	case t.Is("[") && r.after && (r.in[i-1].Kind == lex.Name || r.in[i-1].Is("]") && r.out[len(r.out)-1].Is("]") || r.isIndex(i)):
		return i, r.open(i, indices)
	case r.after && (t.Kind == lex.Raised || t.Is("!", "°", "'", "_")):
		return i, r.postfix(i)
	case t.Is("∞") && next.Is(")") && r.in.At(i-1).Is(",") && r.in.At(r.top().start-2).Text == "norm":
		r.write("v", token{Kind: lex.Number, Value: math.Inf(1), Span: t.Span})
		r.after = true
		return i, nil
	case t.StartsOperand():
		if r.after {
			if err := r.multiply(i); err != nil {
				return i, err
			}
		}
		return r.operand(i)
	}
	return i, r.operator(i, t)
}

// isIndex reports whether the square bracket at i, after a round one, holds indices and is not a factor: (A*x)[i].
func (r *rewriter) isIndex(i int) bool {
	inside := r.in.Inside(i)
	return r.in[i-1].Is(")") && !r.in[i].Spaced && (len(inside) == 1 || inside.Find(",") >= 0)
}

func closer(opener token) string {
	return map[string]string{"(": ")", "[": "]", "{": "}", "|": "|"}[opener.Text]
}

// open begins a group at token i.
func (r *rewriter) open(i int, as role) error {
	t := r.in[i]
	if len(r.groups) > MaxNesting {
		return t.Errorf("brackets nest more than %d deep; name the inner parts with let", MaxNesting)
	}
	r.groups, r.after = append(r.groups, group{opener: t, role: as, start: i + 1}), false
	switch as {
	case indices, entries:
		r.write("[", t)
	case limits:
	default:
		r.write("(", t)
	}
	return nil
}

func (r *rewriter) close(t token) error {
	switch g := r.top(); {
	case len(r.groups) == 1:
		return t.Errorf("this %s closes nothing; remove it, or add the opening bracket", t.Text)
	case !r.after:
		return t.Errorf("expected a number, a name or ( before this %s", t.Text)
	case closer(g.opener) != t.Text:
		return t.Errorf("expected %s here, to close the %s", closer(g.opener), g.opener.Text)
	}
	r.endGroup(t)
	return nil
}

func (r *rewriter) endGroup(at token) {
	g := *r.top()
	r.groups = r.groups[:len(r.groups)-1]
	r.top().compared = r.top().compared || g.compared && g.role == grouping
	switch g.role {
	case indices, entries:
		r.write("]", at)
	case limits:
		r.write(",", at)
		r.after = false
	default:
		r.write(")", at.As(")"))
	}
	if g.power != nil {
		r.writePower(g.power[0])
		r.write(")", at.As(")"))
	}
}

// writePower writes an exponent of one token.
func (r *rewriter) writePower(exponent token) {
	r.write("^", exponent.As("^"))
	r.write("v", exponent)
}

// postfix writes a superscript, or a sign such as ! or '. For expr, which has no such operators, those are indices.
func (r *rewriter) postfix(i int) error {
	t, last, next := r.in[i], r.in[i-1], r.in.At(i+1)
	switch {
	case t.Kind == lex.Raised && (next.Is("^") || next.Kind == lex.Raised):
		return next.Errorf("a power of a power is ambiguous; write (x^2)^3 or x^(2^3)")
	case t.Kind == lex.Raised:
		r.writePower(t)
	case t.Is("'") && (r.top().base != nil || last.Kind == lex.Number && last.Value != 1) || last.Is("!") || last.Kind == lex.Raised:
		return t.Errorf("this %s is ambiguous; put what it applies to in brackets", t.Text)
	default:
		r.write("[", t)
		r.write("v", t)
		r.write("]", t)
	}
	return nil
}

// operand writes the operand that starts at token i, or its opening, and returns the last token it used.
func (r *rewriter) operand(i int) (int, error) {
	t, next := r.in[i], r.in.At(i+1)
	switch {
	case t.Kind == lex.Number:
		r.write("v", t)
		r.after = true
		return i, nil
	case t.Is("{") && r.in.Inside(i).Find(":") >= 0 && r.in.Inside(i).Find("?") < 0:
		r.chosen = true
		r.writeName(casesName, t)
		return i, r.open(i, branches)
	case t.Is("(", "{"):
		return i, r.open(i, grouping)
	case t.Is("["):
		return i, r.open(i, entries)
	case t.Is("|"):
		r.write("v", token{Kind: lex.Name, Text: "abs", Variant: '|', Span: t.Span})
		return i, r.open(i, grouping)
	case t.Is("∑", "∏"):
		r.writeName(map[string]string{"∑": "sum", "∏": "prod"}[t.Text], t)
		if err := r.open(i, summand); err != nil || !next.Is("[") || !next.Typeset {
			return i, err
		}
		return i + 1, r.open(i+1, limits)
	case t.Is("√", "∛") && next.Is("("):
		r.writeName(roots[t.Text], t)
		return i + 1, r.open(i+1, grouping)
	case t.Is("√", "∛"):
		r.write("+", t) // a unary operator of the right precedence
		r.top().rooted = true
		return i, nil
	}
	return r.name(i)
}

var roots = map[string]string{"√": "sqrt", "∛": "cbrt"}

// casesName stands for the braces of {x < 0: a, b}, as if they were a call.
const casesName = "{}"

func (r *rewriter) operator(i int, t token) error {
	g, next := r.top(), r.in.At(i+1)
	prefix := t.Is("-", "+", "not", "let")
	keyword := t.Is("let", "in", "for", "and", "or", "not") && t.To-t.From == len(t.Text)
	switch {
	case t.Is("∞"):
		return t.Errorf("a formula takes finite numbers only; for a variable, choose another name")
	case keyword && (!r.after && !prefix || next.Is("^", "*", "=")):
		return t.Errorf("%s is a reserved word; choose another name", t.Text)
	case t.Is("let") && !(next.Kind == lex.Name && r.in.At(i+2).Is("=")):
		return t.Errorf("let takes a name and a value, as in let r = x^2 + y^2; r + sin(r)")
	case t.Is("let") && i > 0 && !r.in[i-1].Is(";", "(", ","):
		return t.Errorf("let starts a formula; end what comes before with ; or put the let in brackets")
	case !r.after && t.Is("/") && r.in.At(i-1).Is("/"):
		return t.Errorf("unexpected //; write floor(a/b) to divide and round down, or # for a comment")
	case !r.after && t.Is("'"):
		return t.Errorf("leave out quotes; a prime follows a matrix, as its transpose")
	case !r.after && t.Is("!"):
		return t.Errorf("! follows a number, as a factorial; a negation is written not(...)")
	case !r.after && !prefix:
		return t.Errorf("expected a number, a name or ( before this %s", t.Text)
	case r.after && t.Is("not"):
		return t.Errorf("not goes before a condition, as in not(x > 0)")
	case t.Is("~"):
		return t.Errorf("~ belongs in the model of a fit, once, as in y ~ a*x + b")
	case t.Is("for", "s.t.", "&"):
		return t.Errorf("%s belongs after the whole formula or constraint; a sum is written sum(i in 1..n, x[i])", t.Text)
	case t.Is(",") && g.role == grouping && (next.Spaced || next.Kind != lex.Number):
		return t.Errorf("a comma separates the arguments of a function, and there is no function here")
	case t.Is(",") && g.role == grouping:
		return t.Errorf("a comma separates arguments; write decimals with a point, as in 1.5")
	}
	if r.after && t.Is("^") {
		g.base = &r.in[i-1]
	} else if r.after {
		g.base, g.rooted, g.divided = nil, false, t.Is("/")
	}
	r.after, g.compared = false, g.compared || t.Is("not") || t.IsRelation() && !r.in.At(i-2).Is("let")
	switch {
	case t.Is(",") && g.role == indices:
		r.write("]", t)
		r.write("[", t)
	case t.Is(":") && g.role == branches:
		r.write(",", t)
	case t.Is("=") && !r.in.At(i-2).Is("let"):
		r.write("<=", t.As("==")) // for expr's chaining, which == lacks; the token keeps the meaning
	case t.Is("==", "!="):
		r.write("<=", t)
	default:
		r.write(t.Text, t)
	}
	return nil
}
