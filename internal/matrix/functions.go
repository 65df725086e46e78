package matrix

import (
	"math"
	"math/bits"
	"slices"

	"github.com/nadir/nadir/parse"
)

// This file writes out the functions of whole vectors and matrices.

func (w *writer) call(e *Expr, i, j *parse.Node) *parse.Node {
	of := func(name string) func(*parse.Node) *parse.Node {
		return func(x *parse.Node) *parse.Node {
			return &parse.Node{Kind: parse.Call, Name: name, Args: []*parse.Node{x}, Span: e.Source.Span}
		}
	}
	onDiagonal := func(x *parse.Node) *parse.Node {
		return node(parse.If, "", node(parse.Compare, "==", i, j), x, integer(0))
	}
	switch e.Name {
	case "ones":
		return one
	case "eye":
		return onDiagonal(one)
	}
	switch arg := e.Args[0]; e.Name {
	case "diag":
		if arg.Columns == 1 {
			return onDiagonal(w.entry(arg, i, one))
		} else if arg.Rows == 1 {
			return onDiagonal(w.entry(arg, one, i))
		}
		return w.entry(arg, i, i)
	case "trace":
		return w.fold("sum", arg.Rows, func(k *parse.Node) *parse.Node { return w.entry(arg, k, k) })
	case "dot":
		return w.over("sum", &Expr{Op: Entrywise, Args: e.Args, Shape: arg.Shape, Source: node(parse.Mul, "", one, one)}, func(x *parse.Node) *parse.Node { return x })
	case "norm":
		switch p := e.Order(); {
		case p == 1:
			return w.over("sum", arg, of("abs"))
		case math.IsInf(p, 1):
			return w.over("max", arg, of("abs"))
		case p != 2:
			powers := w.over("sum", arg, func(x *parse.Node) *parse.Node { return node(parse.Pow, "", of("abs")(x), e.Args[1].Source) })
			return node(parse.Pow, "", powers, node(parse.Div, "", one, e.Args[1].Source))
		}
		return of("sqrt")(w.over("sum", arg, square))
	case "logsumexp":
		return of("log")(w.over("sum", arg, of("exp")))
	case "softmax":
		total := w.shared(part{e, normalizer}, func() *parse.Node { return of("log")(w.over("sum", arg, of("exp"))) }) // which is lowered so as not to overflow
		return of("exp")(node(parse.Add, "", w.entry(arg, i, j), node(parse.Neg, "", total)))
	case "det":
		return w.minors(arg, -1)(1<<arg.Rows - 1)
	case "logdet":
		return of("log")(w.minors(arg, -1)(1<<arg.Rows - 1))
	case "inv":
		return node(parse.Div, "", one, w.entry(arg, one, one))
	}
	if arg := e.Args[0]; arg.Shape != Scalar || !arg.readsData(map[*Expr]bool{}) {
		return w.over(e.Name, arg, func(x *parse.Node) *parse.Node { return x })
	}
	rows := *e.Source
	rows.Args = []*parse.Node{w.inner().scalar(e.Args[0])}
	return &rows
}

// readsData reports whether e uses a column outside any loop over the rows.
func (e *Expr) readsData(seen map[*Expr]bool) bool {
	if seen[e] || e.Op == Call && e.Source.Kind == parse.Loop && e.Args[0].Shape == Scalar {
		return false
	}
	seen[e] = true
	return e.Op == Leaf && e.Source.Kind == parse.Name && e.Name != "pi" && e.Name != "e" || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.readsData(seen) })
}

// minors returns a function that gives the determinant of the columns in a set, and of as many of the
// first rows, without one. Laplace's expansion needs no division and no pivots, so it holds wherever the matrix does.
func (w *writer) minors(matrix *Expr, without int) func(columns uint) *parse.Node {
	entries := w.tableOf(matrix)
	known := map[uint]*parse.Node{0: one}
	var minor func(columns uint) *parse.Node
	minor = func(columns uint) *parse.Node {
		if known[columns] != nil {
			return known[columns]
		}
		row, sum := bits.OnesCount(columns)-1, node(parse.Add, "")
		if without >= 0 && row >= without {
			row++
		}
		for column := matrix.Columns - 1; column >= 0; column-- {
			if columns&(1<<column) != 0 {
				term := node(parse.Mul, "", member(entries, min(matrix.Columns, 2), integer(row+1), integer(column+1)), minor(columns&^(1<<column)))
				if len(sum.Args)%2 == 1 {
					term = node(parse.Neg, "", term)
				}
				sum.Args = append(sum.Args, term)
			}
		}
		known[columns] = w.let(sum)
		return known[columns]
	}
	return minor
}

// inverse returns the table of a matrix's, by Cramer's rule.
func (w *writer) inverse(matrix *Expr) *parse.Node {
	all := uint(1)<<matrix.Rows - 1
	determinant, withoutRow := w.minors(matrix, -1)(all), []func(uint) *parse.Node(nil)
	for row := range matrix.Rows {
		withoutRow = append(withoutRow, w.minors(matrix, row))
	}
	return table(matrix.Shape, func(i, j int) *parse.Node {
		cofactor := withoutRow[j-1](all &^ (1 << (i - 1)))
		if (i+j)%2 == 1 {
			cofactor = node(parse.Neg, "", cofactor)
		}
		return node(parse.Div, "", cofactor, determinant)
	})
}
