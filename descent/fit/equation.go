package fit

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/descent/internal/regress"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/parse"
)

// This file writes the model with its numbers in place.

// Equation returns that as text, in the data's own units. Its numbers have that many digits,
// or as many more as it takes to give the same curve. It is "" if no curve was found.
func (r Result) Equation(digits int) string { return r.EquationIn(parse.Text, digits) }

// EquationIn is Equation in some format.
func (r Result) EquationIn(language parse.Format, digits int) string {
	m, at := r.Model, r.At
	w := equationWriter{m, nil, m.scales}
	if r.Original != nil {
		at, w.scales = r.Original, nil
	}
	if at == nil {
		return ""
	}
	w.at = r.rounded(at, digits)
	return m.problem.Response.Print(language) + " = " + w.fill(m.written, nil).Print(language)
}

// rounded returns some parameters with at least that many digits, and enough that the curve moves by a small part of the residuals.
func (r Result) rounded(at []float64, digits int) []float64 {
	const allDigits, unseen = 17, 0.01
	m, picks := r.Model, make([]int, min(r.Model.Rows, searchRows))
	for k := range picks {
		picks[k] = k * m.Rows / len(picks)
	}
	unscaled := map[string][]float64{}
	for name := range m.scales {
		if r.Original != nil {
			unscaled[name] = regress.Picked(m.unscaled[name], picks)
		}
	}
	g := m.rows.On(picks, unscaled)
	curve, x := g.Values(g.Root(regress.PredictionRoot), at), slices.Clone(at)
	limit := unseen*floats.Distance(curve, regress.Picked(m.Observed, picks), 2) + math.Pow10(1-digits)*floats.Norm(minus(curve, curve[0]), 2)
	for ; digits <= allDigits; digits++ {
		for i := range x {
			x[i] = format.Round(at[i], digits)
		}
		if digits == allDigits || floats.Distance(curve, g.Values(g.Root(regress.PredictionRoot), x), 2) <= limit {
			break
		}
	}
	return x
}

type equationWriter struct {
	*Model
	at     []float64
	scales map[string]scale
}

// fill returns a part of the model, in which some indices of loops have values. Short sums are written out, and a parameter that a column picks is left.
func (w equationWriter) fill(n *parse.Node, indices map[string]float64) *parse.Node {
	const longest = 12 // terms
	constants := func(trees []*parse.Node) (values []float64, ok bool) {
		for _, tree := range trees {
			x, err := compiled.Scope{Definitions: w.problem.Definitions}.Constant(w.fill(tree, indices))
			if values = append(values, x); err != nil {
				return nil, false
			}
		}
		return values, true
	}
	switch s, isScaled := w.scales[n.Name]; n.Kind {
	case parse.Name:
		first, members := w.Find(n.Name)
		if index, isIndex := indices[n.Name]; isIndex {
			return parse.Literal(index)
		} else if members == 1 && w.Variable(first) == n.Name {
			return parse.Literal(w.at[first])
		} else if rows, columns := w.ShapeOf(n.Name); rows > 1 && columns == 1 {
			list := &parse.Node{Kind: parse.List}
			for _, x := range w.at[first:][:members] {
				list.Args = append(list.Args, parse.Literal(x))
			}
			return list
		} else if isScaled {
			shifted := &parse.Node{Kind: parse.Add, Args: []*parse.Node{n, parse.Literal(-s.offset)}}
			if s.unit == 1 {
				return shifted
			}
			return &parse.Node{Kind: parse.Div, Args: []*parse.Node{shifted, parse.Literal(s.unit)}}
		}
	case parse.Index:
		if at, ok := constants(n.Args[1:]); ok {
			if first, members := w.Find(n.Args[0].Name, at...); members == 1 {
				return parse.Literal(w.at[first])
			}
		}
	case parse.Loop:
		if len(n.Args) == 1 || n.Name != "sum" {
			break
		}
		if ends, ok := constants(n.Args[1:3]); ok && ends[0] < ends[1] && ends[1]-ends[0] < longest {
			sum, inner := &parse.Node{Kind: parse.Add}, maps.Collect(maps.All(indices))
			for i := ends[0]; i <= ends[1]; i++ {
				inner[n.Args[0].Name] = i
				sum.Args = append(sum.Args, w.fill(n.Args[3], inner))
			}
			return sum
		}
	}
	filled := *n
	filled.Args = nil
	for _, arg := range n.Args {
		if part := w.fill(arg, indices); n.Kind == parse.Add && arg.Kind == parse.Loop && part.Kind == parse.Add {
			filled.Args = append(filled.Args, part.Args...)
		} else {
			filled.Args = append(filled.Args, part)
		}
	}
	return filled.WithTidySigns()
}
