package cli

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/matrix"
	"github.com/nadir/nadir/internal/spelling"
	"github.com/nadir/nadir/parse"
)

// This file reads the sizes of vectors and matrices.

// applyShapes adds those of --shape to this call's scope. A size may be a constant, as in A=mxn.
func (c *call) applyShapes() (err error) {
	defer nameFlag("shape", &err)
	c.scope.Shapes = map[string]autodiff.Shape{}
	for _, item := range items(c.Shape) {
		name, value, _ := item.Cut("=")
		sizes := parse.Whole(strings.NewReplacer("×", ",", "x", ",", "X", ",", "*", ",").Replace(strings.Trim(value.Text(), "()"))).Split(",")
		names := c.parser().Names(name)
		if len(names) != 1 || names[0] != name.Text() || len(sizes) > 2 {
			return item.Errorf("expected a name and a size, as in x=3 or A=5x3")
		}
		lengths := [2]float64{1, 1}
		for k, size := range sizes {
			if lengths[k], err = c.constant(size); err != nil || lengths[k] < 1 || lengths[k] != math.Trunc(lengths[k]) {
				return item.Errorf("a size is a whole number from 1 up, as in x=3 or A=5x3")
			}
		}
		if c.scope.Definitions[names[0]] != nil {
			if _, shape, err := c.constants(name); err == nil && (float64(shape.Rows) != lengths[0] || float64(shape.Columns) != lengths[1]) {
				return item.Errorf("%s has a value, which is %s", names[0], shape)
			}
		}
		if lengths[0]*lengths[1] > graph.MaxVariables {
			return item.Errorf("this has more than %d entries, which is the limit", graph.MaxVariables)
		}
		c.scope.Shapes[names[0]] = autodiff.Shape{Rows: int(lengths[0]), Columns: int(lengths[1])}
	}
	return nil
}

// listed returns the entries of a list, or of a list of rows, and its shape. They are nil if text is neither.
func listed(text parse.Span) (entries []parse.Span, shape autodiff.Shape) {
	if !strings.HasPrefix(text.Text(), "[") || !strings.HasSuffix(text.Text(), "]") || len(text.Split("..")) > 1 {
		return nil, shape
	}
	for _, row := range (parse.Span{Source: text.Source, From: text.From + 1, To: text.To - 1}).Split(",") {
		inner, _ := listed(row)
		if inner == nil || strings.Contains(row.Text(), "..") {
			inner = []parse.Span{row}
		}
		entries, shape = append(entries, inner...), autodiff.Shape{Rows: shape.Rows + 1, Columns: len(inner)}
	}
	return entries, shape
}

// shapeFromLists gives the shape of its list in --at or --start to each variable that some trees use whole.
func (c *call) shapeFromLists(trees ...*parse.Node) {
	lists := map[string]autodiff.Shape{}
	for _, item := range items(slices.Concat(c.At, c.Start)) {
		name, value, _ := item.Cut("=")
		if _, shape := listed(value); shape.Size() > 1 {
			lists[name.Text()] = shape
		}
	}
	maps.Copy(lists, c.scope.Shapes)
	visit := func(n *parse.Node) bool {
		if shape, isListed := lists[n.Name]; isListed && n.Kind == parse.Name {
			c.scope.Shapes[n.Name] = shape
		}
		return n.Kind != parse.Index
	}
	for _, tree := range trees {
		if d := c.scope.Definitions[tree.Name]; d != nil && tree.Kind == parse.Name {
			tree = d.Body
		}
		tree.Walk(visit)
	}
}

// constants returns the entries of a formula that has no variables, and may be a vector or a matrix.
func (c *call) constants(text parse.Span) (values []float64, shape autodiff.Shape, err error) {
	n, err := c.parser().Expression(text)
	if err != nil || !compiled.Scope(c.scope).Context().IsNeeded(n) {
		x, err := c.constant(text)
		return []float64{x}, matrix.Scalar, err
	}
	array, err := c.scope.CompileArray(&parse.Formula{Body: n})
	if err != nil {
		return nil, shape, err
	} else if array.Sum.Dim() > 0 {
		return nil, shape, text.Errorf("%s has no value; numbers are needed here", array.Sum.Names()[0])
	}
	values, err = array.Values(nil)
	return values, array.Shape, err
}

// fill gives some variables the value of a text: one number for all, or one each.
func (c *call) fill(x []float64, text parse.Span) error {
	values, _, err := c.constants(text)
	switch {
	case err != nil:
		return err
	case len(values) == 1:
		lanes.Fill(x, values[0])
	case len(values) != len(x):
		return text.Errorf("this has %d entries, for %s", len(values), spelling.Count(len(x), "variable"))
	}
	copy(x, values)
	return nil
}
