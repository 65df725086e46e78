package check

import (
	"slices"
	"strings"

	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/spelling"
	"github.com/nadir/nadir/parse"
)

// This file matches claims with the partial derivatives that they are about.

// A subject is a claim whose variables have been found.
type subject struct {
	parse.Claim
	array   *graph.Array
	slot    int      // the variable, or -1 for a family
	indices []string // of a family
	after   int      // for a second derivative, the variable that comes first; otherwise -1
}

func (s subject) name(f *compiled.Function) string {
	if s.slot < 0 {
		return s.array.Name + "[" + strings.Join(s.indices, ",") + "]"
	}
	return f.Variable(s.slot)
}

// formulaAt returns the claim for one member of a family.
func (s subject) formulaAt(slot int) *parse.Node {
	formula := s.Formula
	for d, name := range s.indices {
		formula = &parse.Node{Kind: parse.Let, Name: name, Args: []*parse.Node{parse.Literal(float64(s.array.Indices(slot)[d])), formula}}
	}
	return formula
}

func findSubjects(f *compiled.Function, claims []parse.Claim) (subjects []subject, err error) {
	variables := f.Variables
	if claims, err = label(f, claims); err != nil {
		return nil, err
	}
	covered, firsts := make([]bool, f.Dim()), 0
	for _, claim := range claims {
		s := subject{Claim: claim, after: -1}
		for k, by := range claim.By {
			if k > 0 {
				s.after = s.slot
			}
			if err := locate(f, &s, by); err != nil {
				return nil, err
			}
			if s.slot < 0 && len(claim.By) > 1 {
				return nil, by.Span.Errorf("a second derivative is checked for one member at a time, as in %s", f.Variable(s.array.Base))
			}
		}
		if slices.ContainsFunc(subjects, func(t subject) bool { return t.array == s.array && t.slot == s.slot && t.after == s.after }) {
			return nil, claim.Span.Errorf("there are two claims for %s", claim.By[0])
		}
		if subjects = append(subjects, s); s.after < 0 {
			firsts++
			for i := range s.array.Len {
				covered[s.array.Base+i] = covered[s.array.Base+i] || s.slot < 0 || s.slot == s.array.Base+i
			}
		}
	}
	if slot := slices.Index(covered, false); slot >= 0 && (firsts > 0 || len(claims) == 0) {
		return nil, parse.Span{}.Lacks(parse.Value, "there is no claim for %s; give one for each of %s, as in '%[1]s=...', or define it", variables.Name(slot), spelling.List(f.Names()))
	}
	return subjects, nil
}

// label gives the claims that have no heading the variables in order, or the families.
func label(f *compiled.Function, claims []parse.Claim) ([]parse.Claim, error) {
	claims, variables := slices.Clone(claims), f.Variables
	firsts := 0
	for _, claim := range claims {
		if len(claim.By) < 2 {
			firsts++
		}
	}
	for k, claim := range claims {
		switch {
		case claim.By != nil:
			continue
		case k >= f.Dim():
			return nil, claim.Span.Errorf("this claim is one too many: the formula has %s (%s)", spelling.Count(f.Dim(), "variable"), spelling.List(f.Names()))
		}
		a := variables.Holder(k)
		by := []*parse.Node{{Kind: parse.Name, Name: a.Name}}
		if firsts == len(variables.Arrays) && firsts < f.Dim() && k < firsts {
			by[0].Name = variables.Arrays[k].Name
		} else {
			for _, i := range a.Indices(k) {
				by = append(by, parse.Literal(float64(i)))
			}
		}
		if claims[k].By = by[:1]; len(by) > 1 {
			claims[k].By = []*parse.Node{{Kind: parse.Index, Args: by}}
		}
	}
	return claims, nil
}

// locate finds the variable or the family that a heading names.
func locate(f *compiled.Function, s *subject, by *parse.Node) error {
	name, args := by.Name, []*parse.Node(nil)
	if by.Kind == parse.Index {
		name, args = by.Args[0].Name, by.Args[1:]
	}
	unknown := by.Span.Errorf("there is no variable %s; the formula has %s", by, spelling.List(f.Names()))
	if s.array = f.Variables.Array(name); s.array == nil || s.array.Len == 0 || args != nil && len(args) != s.array.Dimensions() {
		return unknown
	}
	if args == nil && s.array.Dimensions() > 0 {
		s.slot, s.indices = -1, []string{"k", "l", "m"}[:s.array.Dimensions()]
		return nil
	}
	var at []float64
	for _, arg := range args {
		if arg.Kind == parse.Name && f.Source.Definitions[arg.Name] == nil {
			s.indices = append(s.indices, arg.Name)
			continue
		}
		i, err := compiled.Scope{Definitions: f.Source.Definitions}.Constant(arg)
		if err != nil {
			return err
		}
		at = append(at, i)
	}
	count := 0
	switch s.slot, count = f.Find(name, at...); {
	case s.indices != nil && at != nil:
		return by.Span.Errorf("give a claim for one member, with numbers as indices, or for all, with names")
	case s.indices != nil:
		s.slot = -1
	case count == 0:
		return unknown
	}
	return nil
}

// A claimed value is a root of the claims' graph: for one variable, or for a range of them.
type claimed struct{ subject, slot int }

// lowerClaims compiles the claims. A member's own claim takes the place of its family's.
func lowerClaims(f *compiled.Function, subjects []subject) (*graph.Problem, []claimed, error) {
	source, roots := f.Source, []claimed(nil)
	source.Roots = nil
	add := func(formula *parse.Node, root claimed) {
		source.Roots, roots = append(source.Roots, formula), append(roots, root)
	}
	for k, s := range subjects {
		if s.slot >= 0 {
			add(s.Formula, claimed{k, s.slot})
			continue
		}
		var own []int
		for _, other := range subjects {
			if other.array == s.array && other.slot >= 0 && other.after < 0 {
				own = append(own, other.slot)
			}
		}
		if !s.array.Dense() || s.array.Len <= 1000 {
			for slot := s.array.Base; slot < s.array.Base+s.array.Len; slot++ {
				if !slices.Contains(own, slot) {
					add(s.formulaAt(slot), claimed{k, slot})
				}
			}
			continue
		}
		add(s.overFamily(own), claimed{k, -1})
	}
	p, err := graph.Lower(source, graph.Mode{Exact: true, Variables: f.Variables})
	return p, roots, err
}

// overFamily returns the claim as a loop over its family, in which the given members have 0.
func (s subject) overFamily(except []int) *parse.Node {
	node := func(kind parse.Kind, name string, args ...*parse.Node) *parse.Node {
		return &parse.Node{Kind: kind, Name: name, Args: args}
	}
	formula := s.Formula
	for _, slot := range except {
		here := node(parse.Compare, "==", parse.Literal(0), parse.Literal(0))
		for d, i := range s.array.Indices(slot) {
			here = node(parse.And, "", here, node(parse.Compare, "==", node(parse.Name, s.indices[d]), parse.Literal(float64(i))))
		}
		formula = node(parse.If, "", here, parse.Literal(0), formula)
	}
	for d, name := range slices.Backward(s.indices) {
		first, last := s.array.Range(d)
		formula = node(parse.Loop, "for", node(parse.Name, name), parse.Literal(float64(first)), parse.Literal(float64(last)), formula)
	}
	return formula
}
