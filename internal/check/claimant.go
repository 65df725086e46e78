package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/matrix"
	"github.com/nadir/nadir/parse"
)

// This file works out what formulas claim.

// A place is a partial derivative that a subject is about.
type place struct{ subject, slot int }

// A claimant calls visit with each partial derivative that is claimed at x, which box encloses.
type claimant func(x []float64, box []interval.Interval, visit func(place, interval.Interval))

// A misfit is the fault of a claim whose shape is not its variable's, or whose parts do not fit together.
type misfit string

func (m misfit) Error() string { return string(m) }

func node(kind parse.Kind, name string, args ...*parse.Node) *parse.Node {
	return &parse.Node{Kind: kind, Name: name, Args: args}
}

// read returns a claim as an expression, which is nil if it has no matrix notation. The tree has the lets that it needs.
func (s subject) read(f *compiled.Function, claim *parse.Node) (tree *parse.Node, p *matrix.Problem, e *matrix.Expr, err error) {
	tree = parse.WithLets(f.Lets(), claim)
	if p = f.Notation(tree); p == nil {
		return tree, nil, nil, nil
	}
	want := matrix.Scalar
	if s.isWhole {
		want = p.Shapes[s.array.Name]
	}
	e, err = p.Other(tree, want)
	if fault, ok := errors.AsType[*matrix.Mismatch](err); ok {
		cause, _, _ := strings.Cut(fault.Fault.Message, ";")
		err = misfit("the shapes in yours do not fit: " + cause)
	}
	if err == nil && e.Shape != want && e.Shape != matrix.Scalar {
		err = misfit(fmt.Sprintf("yours is %s, and the derivative by %s is %s", e.Shape, s.name(f), want))
	}
	return tree, p, e, err
}

// at returns the claim for one member of a family.
func (s subject) at(slot int) *parse.Node {
	formula := s.Formula
	for d, name := range s.indices {
		if !s.isWhole {
			formula = node(parse.Let, name, parse.Literal(float64(s.array.Indices(slot)[d])), formula)
		}
	}
	return formula
}

// roots calls add with the roots that give a subject's claims, each with the variable of its first row. Some members are left out.
func (s subject) roots(f *compiled.Function, except []int, add func(root *parse.Node, slot int)) error {
	const longest = 1000 // members that get a root each; a loop is slower to run
	first, count := s.members()
	for slot := first; slot < first+count; slot++ {
		if slices.Contains(except, slot) {
			continue
		}
		tree, p, e, err := s.read(f, s.at(slot))
		switch {
		case err != nil:
			return err
		case e != nil && e.Shape != matrix.Scalar:
			add(p.Entries(e), first)
			return nil
		case e != nil && (s.isWhole || count <= longest):
			tree = p.Tree(e)
		case e != nil:
			return s.Span.Errorf("a claim with indices takes up to %d members here; give it for all of %s at once", longest, s.array.Name)
		}
		if s.array.Dense() && count > longest {
			if !s.isWhole {
				tree = parse.WithLets(f.Lets(), s.Formula)
			}
			add(s.overFamily(tree, except), first)
			return nil
		}
		add(tree, slot)
	}
	return nil
}

// overFamily returns a claim as a loop over its family, in which some members have 0.
func (s subject) overFamily(formula *parse.Node, except []int) *parse.Node {
	indices := slices.Clone(s.indices)
	for d := 0; s.isWhole && d < len(indices); d++ {
		indices[d] = "the " + indices[d] // which no user can type
	}
	for _, slot := range except {
		here := node(parse.Compare, "==", parse.Literal(0), parse.Literal(0))
		for d, i := range s.array.Indices(slot) {
			here = node(parse.And, "", here, node(parse.Compare, "==", node(parse.Name, indices[d]), parse.Literal(float64(i))))
		}
		formula = node(parse.If, "", here, parse.Literal(0), formula)
	}
	for d, name := range slices.Backward(indices) {
		first, last := s.array.Range(d)
		formula = node(parse.Loop, "for", node(parse.Name, name), parse.Literal(float64(first)), parse.Literal(float64(last)), formula)
	}
	return formula
}

// lowerClaims compiles the claims, and returns the misfit of each that has one. A member's own claim takes the place of its family's.
func lowerClaims(f *compiled.Function, subjects []subject) (claims claimant, p *graph.Problem, misfits []misfit, err error) {
	source, places, own := f.Source, []place(nil), make([][]int, len(subjects))
	source.Roots, misfits = nil, make([]misfit, len(subjects))
	for k, s := range subjects {
		for _, other := range subjects {
			if s.slot < 0 && other.array == s.array && other.slot >= 0 && other.after < 0 {
				own[k] = append(own[k], other.slot)
			}
		}
		err := s.roots(f, own[k], func(root *parse.Node, slot int) {
			source.Roots, places = append(source.Roots, root), append(places, place{k, slot})
		})
		if err != nil && !errors.As(err, &misfits[k]) {
			return nil, nil, nil, err
		}
	}
	if p, err = graph.Lower(source, graph.Mode{Exact: true, Variables: f.Variables}); err != nil {
		return nil, nil, nil, err
	}
	e := p.NewEncloser()
	return func(_ []float64, box []interval.Interval, visit func(place, interval.Interval)) {
		e.Move(box)
		for _, row := range p.Rows {
			e.Each(row.Loop, func() bool {
				at := places[row.Root]
				if at.slot += row.Entry + e.Position(row.Loop); !slices.Contains(own[at.subject], at.slot) {
					visit(at, e.Of(row.Node))
				}
				return true
			})
		}
	}, p, misfits, nil
}
