package cli

import (
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/session"
	"github.com/nadir/nadir/internal/spelling"
	"github.com/nadir/nadir/parse"
)

// This file reads the flags that give values to variables: --start, --at and --bounds.

// target returns the variables that a name such as x or x[3] covers, and how specific the name is.
func (c *call) target(v session.Variables, text parse.Span) (first, count, rank int, err error) {
	if i := compiled.FindLabelled(v, text.Text()); i >= 0 {
		return i, 1, 2, nil
	}
	n, err := v.Parser().Expression(text)
	if err != nil {
		return 0, 0, 0, err
	}
	name, indices := n, []float64(nil)
	if n.Kind == parse.Index {
		name = n.Args[0]
		for _, arg := range n.Args[1:] {
			index, err := c.scope.Constant(arg)
			if err != nil {
				return 0, 0, 0, err
			}
			indices = append(indices, index)
		}
	}
	first, count = v.Find(name.Name, indices...)
	if count > 0 && name.Kind == parse.Name {
		return first, count, 1 + len(indices), nil
	}
	first, count = v.Find(name.Name)
	if count > 0 && name.Kind == parse.Name {
		return 0, 0, 0, text.Errorf("there is no variable %s; the formula has %s", n, strings.Join(slices.Compact([]string{v.Variable(first), v.Variable(first + count - 1)}), " to "))
	}
	return 0, 0, 0, text.Errorf("there is no variable %s; the formula has %s", n, spelling.List(v.Names()))
}

// An assignment gives a value, as text, to a range of variables.
type assignment struct {
	first, count, rank int
	value              parse.Span
}

// assignments reads "x=1,y[2]=3", or bare values: one for all, or one for each
// variable or family. The more specific come later, so that they override.
func (c *call) assignments(v session.Variables, flag string, values []string) ([]assignment, error) {
	var all []assignment
	var bare []parse.Span
	for _, item := range items(values) {
		name, value, named := item.Cut("=")
		if !named {
			bare = append(bare, item)
			continue
		}
		a := assignment{value: value}
		var err error
		if a.first, a.count, a.rank, err = c.target(v, name); err != nil && (!c.Gave(flag) || c.isOthers(name)) {
			continue // a kept flag may be about other formulas
		} else if err != nil {
			return nil, err
		}
		// A list gives each member of a family its own value.
		if entries, shape := listed(value); entries != nil && (flag != "bounds" || strings.Contains(value.Text(), "..")) {
			if rows, columns := v.ShapeOf(name.Text()); !shape.IsVector() && rows*columns > 1 && (shape.Rows != rows || shape.Size() != len(entries)) {
				return nil, value.Errorf("%s is %dx%d, and this list is not", name.Text(), rows, columns)
			} else if len(entries) != a.count {
				return nil, value.Errorf("%s has %s, and this list has %d", name.Text(), spelling.Count(a.count, "member"), len(entries))
			}
			for k, entry := range entries {
				all = append(all, assignment{a.first + k, 1, a.rank, entry})
			}
			continue
		}
		all = append(all, a)
	}
	for k, value := range bare {
		switch len(bare) {
		case 1:
			all = append(all, assignment{0, v.Dim(), 0, value})
		case v.Dim():
			all = append(all, assignment{k, 1, 0, value})
		case len(v.Names()):
			first, count := v.Find(v.Names()[k])
			all = append(all, assignment{first, count, 0, value})
		default:
			return nil, value.Errorf("there are %d values for %s (%s); name them, as in %s=%s",
				len(bare), spelling.Count(v.Dim(), "variable"), spelling.List(v.Names()), v.Names()[0], value.Text())
		}
	}
	slices.SortStableFunc(all, func(a, b assignment) int { return a.rank - b.rank })
	return all, nil
}

func filled(n int, x float64) []float64 {
	list := lanes.Make(n)
	lanes.Fill(list, x)
	return list
}

// point reads the value of --start or --at. Variables that it leaves out are NaN; with no value, it is nil.
func (c *call) point(v session.Variables, flag string, values []string) (x []float64, err error) {
	defer nameFlag(flag, &err)
	var others []string
	for _, item := range items(values) {
		if item.Text() != "best" || !c.IsOpen {
			others = append(others, item.Text())
		}
	}
	fromBest := len(others) < len(items(values))
	if fromBest {
		values = others
	}
	all, err := c.assignments(v, flag, values)
	if err != nil || len(all) == 0 && !fromBest {
		return nil, err
	}
	x = filled(v.Dim(), math.NaN())
	if fromBest {
		if err := c.FillBest(v, x); err != nil {
			return nil, err
		}
	}
	for _, a := range all {
		if err := c.fill(x[a.first:][:a.count], a.value); err != nil {
			return nil, err
		}
	}
	return x, nil
}

// bounds reads the value of --bounds. With none, every result is nil. The last has the formula of each end.
func (c *call) bounds(v session.Variables) (lower, upper []float64, typed map[float64]*parse.Node, err error) {
	defer nameFlag("bounds", &err)
	all, err := c.assignments(v, "bounds", slices.DeleteFunc(slices.Clone(c.Bounds), isInequality))
	if err != nil || len(all) == 0 {
		return nil, nil, nil, err
	}
	lower, upper, typed = filled(v.Dim(), math.Inf(-1)), filled(v.Dim(), math.Inf(1)), map[float64]*parse.Node{}
	for _, a := range all {
		from, to, found := a.value.Cut("..")
		if text := a.value.Text(); !found && strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
			from, to, found = parse.Span{Source: a.value.Source, From: a.value.From + 1, To: a.value.To - 1}.Cut(",")
		}
		if !found || strings.HasPrefix(to.Text(), ".") {
			return nil, nil, nil, a.value.Errorf("expected a range such as 0..1, [0, 1], 0.. or ..1")
		}
		ends := [2][]float64{lower[a.first:][:a.count], upper[a.first:][:a.count]}
		for k, end := range []parse.Span{from, to} {
			if slices.Contains([]string{"", "inf", "infinity", "∞"}, strings.TrimLeft(strings.ToLower(end.Text()), []string{"-−", "+"}[k])) {
				lanes.Fill(ends[k], math.Inf(2*k-1))
			} else if err := c.fill(ends[k], end); err != nil {
				return nil, nil, nil, err
			} else if n, err := c.parser().Expression(end); err == nil && !compiled.Scope(c.scope).Context().IsNeeded(n) {
				typed[ends[k][0]] = n
			}
		}
		if !slices.EqualFunc(ends[0], ends[1], func(lower, upper float64) bool { return lower <= upper }) {
			return nil, nil, nil, a.value.Errorf("the lower bound is above the upper; write %s..%s", to.Text(), from.Text())
		}
	}
	return lower, upper, typed, nil
}

// members reads the value of --integer or --binary.
func (c *call) members(v session.Variables, flag string, values []string) (variables []int, err error) {
	defer nameFlag(flag, &err)
	for _, item := range items(values) {
		first, count, _, err := c.target(v, item)
		if err != nil && c.Gave(flag) { // a kept flag may be about other formulas
			return nil, err
		}
		for i := range count {
			variables = append(variables, first+i)
		}
	}
	return variables, nil
}
