package parse

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/nadir/nadir/parse/internal/lex"
	"github.com/nadir/nadir/parse/internal/sentence"
)

// A Goal is what the words of a problem ask for.
type Goal string

const (
	Unstated Goal = ""
	Minimize Goal = "min"
	Maximize Goal = "max"
	Critical Goal = "critical" // every stationary point
	Solve    Goal = "solve"    // the constraints are the equations, and the formula is 0
)

// A Problem is a formula with its constraints, and whatever else a sentence says of it.
type Problem struct {
	Goal  Goal
	Every bool // it asks for the local optima, and not only the best

	Formula *Formula
	Others  []*Formula // those that follow it after commas, as the curves of a picture do

	// In a constraint, a [Name] that is empty stands for every variable, as after "on [0, 2]".
	Constraints     []*Node
	Stated          int     // how many of them are the sentence's own
	Integer, Binary []*Node // the variables that it calls so: names, or members of a family
	Over            []*Node // the variables, if the sentence names them
}

// Problem reads a formula, or a sentence such as "maximize xy subject to x + y = 3, x, y >= 0", with
// any further lists of constraints. They are read together, since a name in one can explain a run of letters in another.
func (p Parser) Problem(text Span, constraints ...Span) (_ *Problem, err error) {
	defer restate(&err)
	tokens, err := p.tokens(text)
	if err != nil {
		return nil, err
	}
	s, err := sentence.Read(tokens)
	if err != nil {
		return nil, err
	}
	problem, err := p.problem(s, constraints)
	if err == nil && len(s.Formulas) == 1 && len(s.Formulas[0]) < len(tokens) {
		problem.Formula.Body.Chosen = true
	}
	return problem, err
}

// Equations reads a list such as "x^2 + y^2 = 25, xy = 12", and any further lists, as a problem whose goal is [Solve].
func (p Parser) Equations(text Span, further ...Span) (_ *Problem, err error) {
	defer restate(&err)
	tokens, err := p.tokens(text)
	if err != nil {
		return nil, err
	}
	s, err := sentence.Equations(tokens)
	if err != nil {
		return nil, err
	}
	return p.problem(s, further)
}

func (p Parser) problem(s sentence.Sentence, constraints []Span) (*Problem, error) {
	problem := &Problem{Goal: Goal(s.Goal), Every: s.Every, Stated: len(s.Clauses)}
	u := p.newUsage()
	u.note(s.Over)
	for _, t := range s.Over {
		problem.Over, u.of(t.Text).bound = append(problem.Over, &Node{Kind: Name, Name: t.Text, Span: Span(t.Span)}), true
	}
	formulas, clauses, err := u.readAll(s.Formulas, s.Clauses, constraints)
	if err != nil {
		return nil, err
	}
	problem.Integer, problem.Binary = u.whole["integer"], u.whole["binary"]
	for _, c := range s.Clauses {
		if c.Kind != "" {
			problem.Stated--
		}
	}
	if formulas == nil {
		formulas = []*Formula{{Body: Literal(0)}}
	}
	problem.Formula, problem.Others, problem.Constraints = formulas[0], formulas[1:], clauses
	return problem, nil
}

// Constraint reads a chain of comparisons, such as "0 <= x + y <= 1". A family,
// "x[i] <= x[i+1] for i in 1..9", is returned inside a [Loop] named "for", and "labor: x <= 8" inside a [Label].
func (p Parser) Constraint(s Span) (*Node, error) {
	list, err := p.Constraints(s)
	if err != nil {
		return nil, err
	} else if len(list) != 1 {
		return nil, s.Lacks(Constraints, "expected one constraint, and this has %d; give each on its own", len(list))
	}
	return list[0], nil
}

// Constraints reads a list of constraints, parted by commas, by and, or by lines. "x, y >= 0" is two, and "x in [0, 1]" a chain.
func (p Parser) Constraints(s Span) (list []*Node, err error) {
	defer restate(&err)
	u := p.newUsage()
	if _, list, err = u.readAll(nil, nil, []Span{s}); err == nil && u.whole != nil {
		return nil, s.Errorf("whole numbers are no constraint here; name them in the option for that")
	}
	return list, err
}

// readAll reads formulas, clauses and further lists of constraints, with the names of all in view.
func (u *usage) readAll(formulas []lex.Tokens, clauses []sentence.Clause, lists []Span) (read []*Formula, constraints []*Node, err error) {
	for _, list := range lists {
		tokens, err := u.tokens(list)
		if err != nil {
			return nil, nil, err
		}
		more, err := sentence.Clauses(tokens)
		if err != nil {
			return nil, nil, err
		}
		clauses = append(clauses, more...)
	}
	bodies := slices.Clone(formulas)
	for k, tokens := range formulas {
		f := &Formula{}
		if bodies[k], err = u.heading(f, tokens); err != nil {
			return nil, nil, err
		}
		u.note(bodies[k])
		read = append(read, f)
	}
	for _, t := range u.names {
		u.of(t.Text).inFormula, u.hasFormula = true, true
	}
	for _, clause := range clauses {
		u.note(clause.Relation)
		for _, tokens := range clause.Ranges {
			u.note(tokens)
		}
	}
	if err := u.settle(); err != nil {
		return nil, nil, err
	}
	if err := u.checkSpellings(clauses); err != nil {
		return nil, nil, err
	}
	var lets []*Node // those that lead a formula or a constraint hold in the constraints after it
	for k, f := range read {
		if f.Body, err = u.tree(bodies[k], (*converter).table); err != nil {
			return nil, nil, err
		}
		lets = appendLets(lets, f.Body)
	}
	for _, clause := range clauses {
		if clause.Kind != "" {
			if err := u.noteWhole(clause); err != nil {
				return nil, nil, err
			}
			continue
		}
		n, err := u.clause(clause)
		if err != nil {
			return nil, nil, err
		}
		constraints = append(constraints, labelled(clause.Label, WithLets(lets, n)))
		lets = appendLets(lets, n)
	}
	return read, constraints, nil
}

// noteWhole reads the variable of a clause such as "x integer". With an index that is a name, that is the whole family.
func (u *usage) noteWhole(clause sentence.Clause) error {
	n, err := u.tree(clause.Relation, (*converter).number)
	if err != nil {
		return err
	} else if n.Kind == Index && slices.ContainsFunc(n.Args[1:], func(index *Node) bool { return index.Kind != Number }) {
		n = n.Args[0]
	}
	if u.whole == nil {
		u.whole = map[string][]*Node{}
	}
	u.whole[clause.Kind] = append(u.whole[clause.Kind], n)
	return nil
}

func appendLets(lets []*Node, n *Node) []*Node {
	for ; n.Kind == Let; n = n.Args[1] {
		lets = append(lets, n)
	}
	return lets
}

// WithLets puts in front of a tree those of some lets that it needs.
func WithLets(lets []*Node, n *Node) *Node {
	if len(lets) == 0 {
		return n
	}
	needed, chosen := map[string]bool{}, n.Chosen
	need := func(n *Node) { needed[n.Name] = true }
	n.WalkFree(nil, need)
	for _, let := range slices.Backward(lets) {
		if needed[let.Name] {
			delete(needed, let.Name)
			let.Args[0].WalkFree(nil, need)
			n = &Node{Kind: Let, Chosen: chosen, Name: let.Name, Args: []*Node{let.Args[0], n}, Span: let.Span}
		}
	}
	return n
}

func labelled(label string, n *Node) *Node {
	if label == "" {
		return n
	}
	return &Node{Kind: Label, Chosen: n.Chosen, Name: label, Args: []*Node{n}, Span: n.Span}
}

// clause reads a constraint, inside a loop for each of its ranges.
func (u *usage) clause(clause sentence.Clause) (*Node, error) {
	body, err := u.tree(clause.Relation, (*converter).relation)
	if err != nil {
		return nil, err
	}
	if clause.Ranges == nil && body.Kind == Compare {
		u.dropFreeIndex(body)
	}
	// Leading lets that do not use an index stay outside, where the ranges see them.
	inner, chosen := &body, body.Chosen
	for (*inner).Kind == Let && !usesIndex((*inner).Args[0], clause.Ranges) {
		inner = &(*inner).Args[1]
	}
	for _, tokens := range slices.Backward(clause.Ranges) {
		if *inner, err = u.tree(tokens, family(*inner)); err != nil {
			return nil, err
		}
	}
	body.Chosen = chosen
	return body, nil
}

// dropFreeIndex makes the likes of x[i] >= 0, where no range is given for the formula's index i, a constraint on all of x.
func (u *usage) dropFreeIndex(chain *Node) {
	isIndex := func(n *Node) bool { return n.Kind == Name && u.seen(n.Name).index && u.meaning(n.Name) == Unknown }
	uses := 0
	chain.WalkFree(nil, func(n *Node) {
		if isIndex(n) {
			uses++
		}
	})
	for k, n := range chain.Args {
		if n.Kind == Index && len(n.Args)-1 == uses && !slices.ContainsFunc(n.Args[1:], func(n *Node) bool { return !isIndex(n) }) {
			chain.Args[k], chain.Chosen = n.Args[0], true
		}
	}
}

// checkSpellings refuses a name that only constraints have, where it is surely meant for one of the formula's: θ for theta, or X for x.
func (u *usage) checkSpellings(clauses []sentence.Clause) error {
	skeleton := func(name string) string {
		if r, size := utf8.DecodeRuneInString(name); r >= 'α' && r <= 'ω' {
			name = lex.Greek[r-'α'] + name[size:]
		}
		return strings.ReplaceAll(name, "_", "")
	}
	stem := func(name string) string { return strings.ToLower(strings.TrimRight(skeleton(name), "0123456789")) }
	isVariable := func(name string) bool { return u.parts[name] == nil && u.indicesOf(name) == nil && !u.families[name] }
	alike, stems := map[string]string{}, map[string]string{}
	for _, own := range slices.Backward(u.names) {
		if len(clauses) > 0 && u.seen(own.Text).inFormula && isVariable(own.Text) {
			alike[skeleton(own.Text)], stems[stem(own.Text)] = own.Text, own.Text
		}
	}
	for _, clause := range clauses {
		for _, t := range clause.Relation {
			use := u.seen(t.Text)
			if t.Kind != lex.Name || use.count == 0 || use.inFormula || use.found || use.bound || !isVariable(t.Text) || u.meaning(t.Text) != Unknown {
				continue
			}
			meant := alike[skeleton(t.Text)]
			if isLoneBound := use.count == 1 && len(clause.Relation) == 3 && clause.Relation[2].Kind == lex.Number && !isNumbered(t.Text); isLoneBound {
				meant = cmp.Or(meant, stems[stem(t.Text)], stems[strings.TrimRight(stem(t.Text), "ijk")])
			}
			if meant != "" {
				return t.Errorf("the formula has %s and no %s; spell each variable as it does", meant, t.Text)
			}
		}
	}
	return nil
}

func usesIndex(value *Node, ranges []lex.Tokens) (uses bool) {
	value.WalkFree(nil, func(n *Node) {
		uses = uses || slices.ContainsFunc(ranges, func(tokens lex.Tokens) bool { return tokens[0].Text == n.Name })
	})
	return uses
}
