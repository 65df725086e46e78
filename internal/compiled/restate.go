package compiled

import (
	"slices"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/parse"
)

// This file rewrites constraints.

// spread replaces each constraint on every variable, or on a whole family, by those on the members.
func (s Scope) spread(formula *parse.Formula, constraints []*parse.Node, hasMatrices bool) (all []*parse.Node, err error) {
	if len(constraints) == 0 {
		return nil, nil
	}
	indexed := map[string]bool{}
	for _, tree := range append(slices.Clip(constraints), formula.Body) {
		tree.Walk(func(n *parse.Node) bool {
			if n.Kind == parse.Index && n.Args[0].Kind == parse.Name {
				indexed[n.Args[0].Name] = !hasMatrices // which have a meaning of their own for that
			}
			return true
		})
	}
	subject := func(constraint *parse.Node) int {
		return slices.IndexFunc(comparison(constraint).Args, func(n *parse.Node) bool {
			return n.Kind == parse.Name && (n.Name == "" || indexed[n.Name])
		})
	}
	plain := slices.DeleteFunc(slices.Clone(constraints), func(n *parse.Node) bool { return subject(n) >= 0 })
	if len(plain) == len(constraints) {
		return constraints, nil
	}
	f, err := s.Compile(formula, plain...)
	if err != nil {
		return nil, err
	}
	for _, constraint := range constraints {
		at, before := subject(constraint), len(all)
		for _, a := range f.Variables.Arrays {
			if at >= 0 && slices.Contains([]string{"", a.Name}, comparison(constraint).Args[at].Name) {
				all = append(all, onMembers(constraint, at, a)...)
			}
		}
		if len(all) == before && (at < 0 || comparison(constraint).Args[at].Name != "") {
			all = append(all, constraint)
		}
	}
	return all, nil
}

// onMembers returns a constraint with the variables of an array in place of one operand.
func onMembers(constraint *parse.Node, operand int, a *graph.Array) (all []*parse.Node) {
	with := func(indices []*parse.Node, around func(*parse.Node) *parse.Node) *parse.Node {
		return withComparison(constraint, func(chain parse.Node) *parse.Node {
			member := &parse.Node{Kind: parse.Name, Name: a.Name, Span: chain.Args[operand].Span}
			if indices != nil {
				member = &parse.Node{Kind: parse.Index, Args: append([]*parse.Node{member}, indices...), Span: member.Span}
			}
			chain.Args = slices.Replace(slices.Clone(chain.Args), operand, operand+1, member)
			return around(&chain)
		})
	}
	var indices []*parse.Node
	if !a.Dense() {
		for slot := a.Base; slot < a.Base+a.Len; slot++ {
			indices = nil
			for _, i := range a.Indices(slot) {
				indices = append(indices, parse.Literal(float64(i)))
			}
			all = append(all, with(indices, func(n *parse.Node) *parse.Node { return n }))
		}
		return all
	}
	used := map[string]bool{a.Name: true}
	constraint.WalkFree(nil, func(n *parse.Node) { used[n.Name] = true })
	for _, name := range []string{"i", "j", "k"}[:a.Dimensions()] {
		for used[name] {
			name += "_"
		}
		indices = append(indices, &parse.Node{Kind: parse.Name, Name: name})
	}
	return append(all, with(indices, func(n *parse.Node) *parse.Node {
		for d, index := range slices.Backward(indices) {
			first, last := a.Range(d)
			n = &parse.Node{Kind: parse.Loop, Name: "for", Args: []*parse.Node{index, parse.Literal(float64(first)), parse.Literal(float64(last)), n}, Span: n.Span}
		}
		return n
	}))
}

// withComparison returns a constraint with a change to the comparison inside its label, lets and ranges.
func withComparison(n *parse.Node, change func(parse.Node) *parse.Node) *parse.Node {
	if n.Kind == parse.Compare {
		return change(*n)
	}
	outer, last := *n, len(n.Args)-1
	outer.Args = append(slices.Clone(n.Args[:last]), withComparison(n.Args[last], change))
	return &outer
}

// Tightened returns f with each strict inequality as the other kind, moved inwards by a margin.
// A family takes the least of its members' margins.
func (f *Function) Tightened(margin func(row int) float64) (*Function, error) {
	rows, margins := f.Rows(), map[int]float64{}
	for k := range rows.Len() {
		if root := rows.row(k).Root; rows.IsStrict(k) && (margins[root] == 0 || margin(k) < margins[root]) {
			margins[root] = margin(k)
		}
	}
	source := f.Source
	source.Roots = slices.Clone(source.Roots)
	for root, margin := range margins {
		source.Roots[root] = withComparison(source.Roots[root], func(link parse.Node) *parse.Node {
			if link.Name == "<" {
				margin = -margin
			}
			// The margin goes to a side that is not a lone variable, so that a bound remains one.
			side := 1
			if link.Args[0].Kind != parse.Name && link.Args[0].Kind != parse.Index {
				side, margin = 0, -margin
			}
			moved := &parse.Node{Kind: parse.Add, Args: []*parse.Node{link.Args[side], parse.Literal(margin)}, Span: link.Span}
			link.Name, link.Args = link.Name+"=", slices.Replace(slices.Clone(link.Args), side, side+1, moved)
			return &link
		})
	}
	return newFunction(source, f.Variables)
}
