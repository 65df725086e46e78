package check

import (
	"iter"
	"slices"

	"github.com/nadir/nadir/internal/matrix"
	"github.com/nadir/nadir/parse"
)

// This file lists small changes to a formula.

// A site is a part of a formula. Its with returns the formula with another part there.
type site struct {
	*parse.Node
	with func(*parse.Node) *parse.Node
}

// arg returns the site of argument k.
func (s site) arg(k int) site {
	return site{s.Args[k], func(other *parse.Node) *parse.Node {
		changed := *s.Node
		changed.Args = slices.Replace(slices.Clone(s.Args), k, k+1, other)
		return s.with(&changed)
	}}
}

// sites returns the outermost parts of a formula, which may be nil, entering the arguments that a test allows.
func sites(formula *parse.Node, enters func(n *parse.Node, k int) bool) (all []site) {
	const most = 60 // more than a derivative on paper has
	if formula != nil {
		all = []site{{formula, func(other *parse.Node) *parse.Node { return other }}}
	}
	for next := 0; next < len(all); next++ {
		for k := range all[next].Args {
			if len(all) < most && enters(all[next].Node, k) {
				all = append(all, all[next].arg(k))
			}
		}
	}
	return all
}

// isLinear reports whether n is so in argument k.
func isLinear(n *parse.Node, k int) bool {
	switch last := k == len(n.Args)-1; n.Kind {
	case parse.Add, parse.Neg, parse.Mul, parse.Transpose:
		return true
	case parse.Div:
		return !last
	case parse.If:
		return k > 0
	default:
		return last && (n.Kind == parse.Let || n.Kind == parse.Loop && (n.Name == "sum" || n.Name == "mean"))
	}
}

// termsOf yields each term in which a formula is linear, inside brackets too, and the formula without it.
func termsOf(formula *parse.Node) iter.Seq2[*parse.Node, *parse.Node] {
	const most = 20 // of one sum
	return func(yield func(term, without *parse.Node) bool) {
		for _, s := range sites(formula, isLinear) {
			for k := 0; s.Kind == parse.Add && k < min(len(s.Args), most); k++ {
				if !yield(s.Args[k], s.with(node(parse.Add, "", slices.Delete(slices.Clone(s.Args), k, k+1)...))) {
					return
				}
			}
		}
	}
}

// factorsOf does the same for factors.
func factorsOf(formula *parse.Node) iter.Seq2[*parse.Node, *parse.Node] {
	return func(yield func(factor, without *parse.Node) bool) {
		for _, s := range sites(formula, isLinear) {
			if s.Kind == parse.Mul && !(yield(s.Args[1], s.with(s.Args[0])) && yield(s.Args[0], s.with(s.Args[1]))) {
				return
			}
		}
	}
}

// A repair is a claim with one slip mended.
type repair struct {
	slip  string
	claim *parse.Node
}

// repairs lists the slips of matrix calculus that a claim could have, in its smallest parts first.
func repairs(claim *parse.Node, shapeOf func(*parse.Node) matrix.Shape) (all []repair) {
	claim = withProducts(claim, shapeOf)
	last := []repair{{"yours is transposed", flipped(claim, shapeOf)}}
	for _, s := range slices.Backward(sites(claim, func(n *parse.Node, _ int) bool { return n.Kind != parse.Index })) {
		add := func(slip string, mended *parse.Node) { all = append(all, repair{slip, s.with(mended)}) }
		shape, transposed := shapeOf(s.Node), node(parse.Transpose, "", s.Node)
		if s.Kind == parse.Transpose {
			add("a transpose does not belong", s.Args[0])
		} else if shape != matrix.Scalar && s.Node != claim {
			add("a transpose is missing", transposed)
		}
		switch {
		case s.Kind == parse.Mul && s.Name == parse.Entrywise:
			add("a product should be that of matrices", node(parse.Mul, parse.MatrixProduct, s.Args...))
		case s.Kind == parse.Mul && s.Name != "":
			const disorder = "the factors are in the wrong order"
			if left := s.Args[0]; left.Kind == parse.Mul {
				add(disorder, node(parse.Mul, s.Name, node(parse.Mul, left.Name, left.Args[0], s.Args[1]), left.Args[1]))
			}
			add(disorder, node(parse.Mul, s.Name, s.Args[1], s.Args[0]))
			add("a product should be entry by entry", node(parse.Mul, parse.Entrywise, s.Args...))
		case (s.Kind == parse.Pow || s.Kind == parse.Div) && s.Name == "" && shape != matrix.Scalar:
			add("a power or a quotient should be entry by entry", node(s.Kind, parse.Entrywise, s.Args...))
		case (s.Kind == parse.Name || s.Kind == parse.Call) && shape.Rows > 1 && shape.Rows == shape.Columns:
			half := node(parse.Div, "", node(parse.Add, "", s.Node, transposed), parse.Literal(2))
			last = append(last, repair{"yours holds only if " + s.String() + " is symmetric", s.with(half)})
		}
	}
	return append(all, last...)
}

// withProducts returns a formula whose products of matrices are marked as such, so that they print with the brackets that readers need.
func withProducts(n *parse.Node, shapeOf func(*parse.Node) matrix.Shape) *parse.Node {
	marked := *n
	marked.Args = nil
	for _, arg := range n.Args {
		marked.Args = append(marked.Args, withProducts(arg, shapeOf))
	}
	if n.Kind == parse.Mul && n.Name == "" && shapeOf(n.Args[0]) != matrix.Scalar && shapeOf(n.Args[1]) != matrix.Scalar {
		marked.Name = parse.MatrixProduct
	}
	return &marked
}

// flipped returns the transpose of a formula, with the mark taken inside its products.
func flipped(n *parse.Node, shapeOf func(*parse.Node) matrix.Shape) *parse.Node {
	switch {
	case shapeOf(n) == matrix.Scalar:
		return n
	case n.Kind == parse.Transpose:
		return n.Args[0]
	case n.Kind == parse.Mul && n.Name == parse.MatrixProduct:
		left, right := flipped(n.Args[1], shapeOf), flipped(n.Args[0], shapeOf)
		if right.Kind == parse.Mul && shapeOf(right.Args[0]) == matrix.Scalar {
			left, right = node(parse.Mul, "", right.Args[0], left), right.Args[1]
		}
		return node(parse.Mul, n.Name, left, right)
	case n.Kind == parse.Neg:
		return node(parse.Neg, "", flipped(n.Args[0], shapeOf))
	case n.Kind == parse.Mul && n.Name == "":
		return node(parse.Mul, "", flipped(n.Args[0], shapeOf), flipped(n.Args[1], shapeOf))
	}
	return node(parse.Transpose, "", n)
}
