package sentence

import (
	"slices"
	"strings"

	"github.com/nadir/nadir/parse/internal/lex"
)

// A Clause is one constraint. An interval is rewritten as a chain of comparisons,
// in which a name without any text stands for every variable.
type Clause struct {
	Label    string
	Relation lex.Tokens   // after any lets
	Kind     string       // "integer" or "binary", if Relation is only a variable that it says so of
	Ranges   []lex.Tokens // those of a family, each as "i in 1..n"
}

// Clauses reads a list of constraints.
func Clauses(tokens lex.Tokens) ([]Clause, error) {
	var r clauseReader
	err := r.read(tokens, false)
	return r.clauses, err
}

const needsRelation = "a constraint needs <=, >= or =, as in x + y <= 1"

type clauseReader struct {
	formula  lex.Tokens // may be nil
	equating bool       // a formula alone stands for an equation
	clauses  []Clause
	over     lex.Tokens

	label   string
	waiting []lex.Tokens // the names so far of a list such as "x, y >= 0"
	latest  int          // the first of the clauses that the last list gave
}

// A piece is what lies between two separators.
type piece struct {
	lex.Tokens
	after lex.Token // the first token of the separator before it
}

// read takes a list of clauses, which may end in the bare names of the variables if that is allowed.
func (r *clauseReader) read(tokens lex.Tokens, mayName bool) error {
	all := pieces(tokens)
	isBullet := func(p piece) bool { return p.At(0).Is("-") && p.At(0).NewLine && p.At(1).Spaced }
	if len(all) > 1 && !slices.ContainsFunc(all, func(p piece) bool { return !isBullet(p) }) {
		return all[0].At(0).Errorf("these dashes may be those of a list; remove them, or write a minus close to its term")
	}
	for _, p := range all {
		if len(p.Tokens) == 0 {
			return p.after.Errorf("expected a constraint after this, such as x >= 0")
		}
		if err := r.readPiece(p); err != nil {
			return err
		}
	}
	for _, name := range r.waiting {
		if !mayName || len(name) > 1 || r.label != "" {
			return name.Extent().Errorf(needsRelation)
		}
		r.over = append(r.over, name[0])
	}
	return nil
}

// pieces cuts tokens at the commas, phrases and line breaks that part constraints.
func pieces(tokens lex.Tokens) (all []piece) {
	var (
		start   int
		after   lex.Token
		pending int // lets that await their semicolon, and ranges their and
		related bool
	)
	cut := func(at, length int) {
		if at > start {
			all = append(all, piece{tokens[start:at], after})
		}
		start, after, related = at+length, tokens[at], false
		for length > 0 && start+1 < len(tokens) && tokens[start].Says(fillers...) && !tokens[start+1].IsRelation() && (tokens[start+1].Spaced || tokens[start+1].Is(":") || tokens[start].Is(":")) {
			start++
		}
	}
	hasBranch := tokens.Find("?") >= 0 // whose condition may have an and
	for i, t := range tokens.Outer() {
		mayCut := i == start || tokens.At(i-1).EndsOperand()
		switch {
		case i < start:
		case t.Is("let") || t.Says("between"):
			pending++
		case t.Is(";", "and") && pending > 0:
			pending--
		case pending > 0 || !mayCut:
		case t.Is(",", ";") || t.Is("and") && !hasBranch:
			cut(i, 1)
		case isRestriction(tokens, i):
			cut(i, tokens.After(i)-i)
			all = append(all, pieces(tokens.Inside(i))...)
		case phraseAt(tokens, i) > 0 && (i == start || related || !t.Is("in")):
			cut(i, phraseAt(tokens, i))
		case related && t.NewLine && (t.StartsOperand() || t.Is("-") && hasRelation(firstLine(tokens[i:]))):
			cut(i, 0)
		default:
			related = related || t.IsRelation() || t.Is("in")
		}
	}
	if start < len(tokens) || len(all) == 0 && len(tokens) > 0 {
		all = append(all, piece{tokens[start:], after})
	}
	return all
}

// fillers may follow a joining phrase, as in "on the closed interval [0, 2]".
var fillers = strings.Fields("the closed open interval constraint constraints condition conditions region domain circle sphere ellipse disk :")

func firstLine(tokens lex.Tokens) lex.Tokens {
	if end := slices.IndexFunc(tokens[1:], func(t lex.Token) bool { return t.NewLine && !t.IsRelation() }); end >= 0 {
		return tokens[:1+end]
	}
	return tokens
}

// isVariable reports whether tokens are one name, with any indices.
func isVariable(tokens lex.Tokens) bool {
	return tokens.At(0).Kind == lex.Name && (len(tokens) == 1 || tokens[1].Is("[") && tokens[1:].IsBracketed())
}

func (r *clauseReader) readPiece(p piece) error {
	tokens := p.Tokens
	if colon := tokens.Find(":"); colon > 0 && colon+1 < len(tokens) && tokens[0].Kind == lex.Name && tokens[:colon].Find("?", "=", "in") < 0 {
		label := tokens[:colon].Extent()
		r.label, tokens = (*label.Source)[label.From:label.To], tokens[colon+1:]
		if tokens[0].Typeset || p.Tokens[0].Typeset {
			r.label = p.Tokens[0].Text
		}
	}
	if name, kind := wholeNumber(tokens); kind != "" {
		r.latest = len(r.clauses)
		for _, name := range append(r.waiting, name) {
			r.clauses = append(r.clauses, Clause{Relation: name, Kind: kind})
		}
		r.label, r.waiting = "", nil
		return nil
	} else if kind := wholeKind(tokens); kind != "" && len(r.clauses) > 0 { // x, y >= 0 and integer
		latest := r.clauses[r.latest:]
		for _, c := range latest {
			if at := c.Relation.Find("<", "<=", ">", ">="); at > 0 {
				for _, side := range c.Relation.Split(c.Relation[at].Text) {
					if isVariable(side) {
						r.clauses = append(r.clauses, Clause{Relation: side, Kind: kind})
					}
				}
			}
		}
		if len(r.clauses) == r.latest+len(latest) {
			return tokens[0].Errorf("say which variables are, as in x, y %s", kind)
		}
		return nil
	}
	if r.isRange(tokens, p.after) {
		for k := r.latest; k < len(r.clauses); k++ {
			r.clauses[k].Ranges = append(slices.Clip(r.clauses[k].Ranges), tokens)
		}
		return nil
	}
	if len(tokens) == 1 && p.after.Is("for") && len(r.clauses) > 0 && isIndex(tokens[0].Text, r.clauses[len(r.clauses)-1].Relation) { // for all i
		return nil
	}
	if _, subject, _, _ := interval(tokens); r.equating && !hasRelation(tokens) && subject == nil && (!isVariable(tokens) || len(r.clauses) == 0) {
		tokens = equated(tokens)
	}
	if isVariable(tokens) {
		r.waiting = append(r.waiting, tokens)
		return nil
	}
	before, subject, after, err := interval(tokens)
	if err != nil {
		return err
	}
	if subject == nil {
		if before, subject, after, err = r.listEnd(tokens); err != nil {
			return err
		}
	}
	r.latest = len(r.clauses)
	for _, name := range append(r.waiting, subject) {
		if len(before)+len(after) > 0 || len(subject) > 1 && !isVariable(subject) {
			r.clauses = append(r.clauses, Clause{Label: r.label, Relation: slices.Concat(before, name, after)})
		} else if name[0].Text != "" { // any number will do
			r.over = append(r.over, name[0])
		}
	}
	r.label, r.waiting = "", nil
	return nil
}

// wholeKind returns "integer" or "binary" if tokens are words for that, such as "are whole numbers" or "in {0, 1}".
func wholeKind(tokens lex.Tokens) string {
	var words []string
	for _, t := range tokens {
		if !t.Says("is", "are", "an", "a", "in", "all") {
			words = append(words, strings.ToLower(t.Text))
		}
	}
	switch strings.Join(words, " ") {
	case "integer", "integers", "whole", "whole number", "whole numbers":
		return "integer"
	case "binary", "{ 0 , 1 }":
		return "binary"
	case "z", "ℤ":
		return map[bool]string{true: "integer"}[tokens[0].Is("in") && tokens[1].Text != "z"]
	}
	return ""
}

// wholeNumber reads the likes of "x integer".
func wholeNumber(tokens lex.Tokens) (name lex.Tokens, kind string) {
	end := 1
	if tokens.At(1).Is("[") {
		end = tokens.After(1)
	}
	if tokens[0].Kind != lex.Name || end == len(tokens) {
		return nil, ""
	}
	return tokens[:end], wholeKind(tokens[end:])
}

// isRange reports whether tokens such as "i in 1..n" make a family of the constraint before them, rather than bound a variable.
func (r *clauseReader) isRange(tokens lex.Tokens, after lex.Token) bool {
	if len(r.clauses) == 0 || r.waiting != nil || tokens[0].Kind != lex.Name || !tokens.At(1).Is("in", "=") || tokens.Find("..") < 0 {
		return false
	}
	name, previous := tokens[0].Text, r.clauses[len(r.clauses)-1]
	if isIndex(name, previous.Relation) || isIndex(name, r.formula) {
		return true
	}
	isUsed := slices.ContainsFunc(r.formula, func(t lex.Token) bool { return t.Text == name })
	return !isUsed && (after.Is("for") || previous.Ranges != nil)
}

// isIndex reports whether a name is within an index or a subscript in some tokens, or runs over a range there.
func isIndex(name string, tokens lex.Tokens) bool {
	inside := 0 // the end of the index that token i is in
	for i, t := range tokens {
		if t.Is("[") && tokens.At(i-1).Kind == lex.Name {
			inside = max(inside, tokens.After(i))
		}
		_, subscript, _ := strings.Cut(t.Text, "_")
		if t.Kind == lex.Name && (t.Text == name && (i < inside || tokens.At(i+1).Is("in")) || len(subscript) <= 3 && strings.Contains(subscript, name)) {
			return true
		}
	}
	return false
}

// listEnd takes apart a comparison that may end a list of names. Where it does not, it is the subject as a whole.
func (r *clauseReader) listEnd(tokens lex.Tokens) (before, subject, after lex.Tokens, err error) {
	at := tokens.Find("<", "<=", ">", ">=", "=", "==")
	endsList := at > 0 && isVariable(tokens[:at])
	if r.waiting != nil && !endsList {
		return nil, nil, nil, r.waiting[0].Extent().Errorf(needsRelation)
	} else if !endsList {
		if len(tokens) == 1 {
			err = tokens[0].Errorf(needsRelation)
		}
		return nil, tokens, nil, err
	}
	subject, after = tokens[:at], tokens[at:]
	// The list may have begun in the last clause: 0 <= x, y, z <= 1.
	if len(r.clauses) == 0 || !after[0].Is("<", "<=") || r.label != "" {
		return nil, subject, after, nil
	}
	last := r.clauses[len(r.clauses)-1]
	start := last.Relation.Find("<", "<=")
	hasName := func(list lex.Tokens) bool {
		return slices.ContainsFunc(list, func(t lex.Token) bool { return t.Kind == lex.Name && t.Text != "pi" })
	}
	if start < 1 || hasName(last.Relation[:start]) || !isVariable(last.Relation[start+1:]) || last.Ranges != nil || tokens[0].NewLine || last.Relation[start+1].Text == subject[0].Text {
		return nil, subject, after, nil
	}
	if r.waiting == nil {
		return nil, nil, nil, tokens[0].Errorf("the likes of 0 <= x, y <= 1 are ambiguous; write x, y in [0, 1] to bound both, or else x >= 0, y <= 1")
	}
	r.clauses, r.label, r.waiting = r.clauses[:len(r.clauses)-1], last.Label, slices.Insert(r.waiting, 0, last.Relation[start+1:])
	return last.Relation[:start+1], subject, after, nil
}

// interval reads "x in [0, 2)", "0..2", "x from 0 to 2" and the like. It returns the
// comparisons that go before and after the subject, which is nil if the tokens are no interval.
func interval(tokens lex.Tokens) (before, subject, after lex.Tokens, err error) {
	subject, rest := lex.Tokens{{Kind: lex.Name, Span: tokens[0].Span}}, tokens
	if at := tokens.Find("in", "=", "from", "between"); at > 0 && isVariable(tokens[:at]) {
		subject, rest = tokens[:at], tokens[at:]
	} else if at > 0 && tokens[at].Is("in") && !hasRelation(tokens) {
		subject, rest = tokens[:at], tokens[at:]
	}
	word := rest[0]
	if word.Says("in", "=", "from", "between") {
		rest = rest[1:]
	}
	if word.Says("from") && rest.At(1).Is("=") { // from x = 0 to 2
		subject, rest = rest[:1], rest[2:]
	}
	if end := rest.After(0); rest.At(0).Is("[") && (rest.At(end).Is("^") || rest.At(end).Kind == lex.Raised) && len(rest) <= end+2 && !word.Is("=") { // [0, 1]^2
		rest = rest[:end]
	}
	var ends []lex.Tokens
	relations := [2]string{"<=", "<="}
	switch {
	case word.Says("from"):
		ends = rest.Split("to")
	case word.Says("between"):
		ends = rest.Split("and")
	case rest.IsBracketed() && !rest[0].Is("{") && !word.Is("="):
		ends = rest.Inside(0).Split(",")
		for k, bracket := range []lex.Token{rest[0], rest[len(rest)-1]} {
			if bracket.Is("(", ")") {
				relations[k] = "<"
			}
		}
	default:
		if ends = rest.Split(".."); len(ends) == 2 && rest[len(ends[0])].Typeset {
			return nil, nil, nil, rest[len(ends[0])].Errorf("a variable takes every number in a range, and not only whole ones; write an interval such as [1, 5]")
		}
	}
	if len(ends) != 2 && word.Is("in") {
		return nil, nil, nil, word.Errorf("expected an interval after this, such as [0, 2]")
	} else if len(ends) != 2 || hasRelation(rest) {
		return nil, nil, nil, nil
	}
	if lower := ends[0]; len(lower) > 0 && !(len(lower) == 2 && lower[0].Is("-") && lower[1].Is("∞")) {
		before = append(slices.Clone(lower), word.As(relations[0]))
	}
	if upper := ends[1]; len(upper) > 0 && !(upper[len(upper)-1].Is("∞") && (len(upper) == 1 || len(upper) == 2 && upper[0].Is("+"))) {
		after = append(lex.Tokens{word.As(relations[1])}, upper...)
	}
	return before, subject, after, nil
}
