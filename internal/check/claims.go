package check

import (
	"fmt"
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
	isWhole bool     // the claim is for a vector or a matrix at once, without indices
}

func (s subject) name(f *compiled.Function) string {
	switch {
	case s.isWhole:
		return s.array.Name
	case s.slot < 0:
		return s.array.Name + "[" + strings.Join(s.indices, ",") + "]"
	}
	return f.Variable(s.slot)
}

// members returns the variables that the claim is about.
func (s subject) members() (first, count int) {
	if s.slot < 0 {
		return s.array.Base, s.array.Len
	}
	return s.slot, 1
}

func findSubjects(f *compiled.Function, claims []parse.Claim) (subjects []subject, err error) {
	if claims, err = label(f, claims); err != nil {
		return nil, err
	}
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
		s.isWhole = s.slot < 0 && claim.By[0].Kind == parse.Name && f.Notation(claim.Formula) != nil
		claim.Formula.WalkFree(nil, func(n *parse.Node) {
			s.isWhole = s.isWhole && !(slices.Contains(s.indices, n.Name) && f.Variables.Array(n.Name) == nil && f.Source.Definitions[n.Name] == nil &&
				!slices.ContainsFunc(f.Lets(), func(let *parse.Node) bool { return let.Name == n.Name }))
		})
		subjects = append(subjects, s)
	}
	return subjects, nil
}

// label gives the claims that have no heading the variables in order, or the families. That takes a claim for each.
func label(f *compiled.Function, claims []parse.Claim) ([]parse.Claim, error) {
	claims, variables := slices.Clone(claims), f.Variables
	firsts := 0
	for _, claim := range claims {
		if len(claim.By) < 2 {
			firsts++
		}
	}
	if len(claims) == 0 {
		return nil, fmt.Errorf("there is no claim; give one for any of %s, as in '%s=...'", spelling.List(f.Names()), f.Names()[0])
	}
	for k, claim := range claims {
		switch {
		case claim.By != nil:
			continue
		case k >= f.Dim():
			return nil, claim.Span.Errorf("this claim is one too many: the formula has %s (%s)", spelling.Count(f.Dim(), "variable"), spelling.List(f.Names()))
		case firsts < f.Dim() && firsts != len(variables.Arrays):
			return nil, claim.Span.Errorf("say which of %s this claim is for, as in '%s=...'", spelling.List(f.Names()), f.Names()[len(f.Names())-1])
		}
		a := variables.Holder(k)
		by := []*parse.Node{{Kind: parse.Name, Name: a.Name}}
		if firsts < f.Dim() && k < firsts {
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
