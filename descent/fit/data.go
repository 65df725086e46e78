package fit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nadir/nadir/descent/internal/regress"
	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/internal/spelling"
	"github.com/nadir/nadir/parse"
)

// This file works with the rows of a problem, before it is compiled.

// Column works out a formula of the columns in each row.
func (p Problem) Column(formula *parse.Node) ([]float64, error) {
	g, err := regress.Lower(p.Scope, formula)
	if err != nil {
		return nil, err
	} else if arrays := g.Variables.Arrays; len(arrays) > 0 {
		return nil, arrays[0].Span.Errorf("%s is not a column", arrays[0].Name)
	}
	return g.Values(g.Root(0), nil), nil
}

// Row returns the place that a row had before any were left out.
func (p Problem) Row(row int) int {
	if p.origin == nil {
		return row
	}
	return p.origin[row]
}

func (p Problem) picked(rows []int) Problem {
	columns := map[string][]float64{}
	for name, column := range p.Columns {
		columns[name] = regress.Picked(column, rows)
	}
	if p.Columns, p.Sigma, p.Trials, p.origin = columns, regress.Picked(p.Sigma, rows), regress.Picked(p.Trials, rows), regress.Picked(p.origin, rows); p.origin == nil {
		p.origin = rows
	}
	return p
}

// Where returns the problem on the rows that meet a condition, as from [parse.Parser.Condition]. A column of text is compared with a label, as in group == ctl.
func (p Problem) Where(condition *parse.Node) (Problem, error) {
	condition, err := p.withCodes(condition)
	if err != nil {
		return p, err
	}
	truths, err := p.Column(&parse.Node{Kind: parse.If, Args: []*parse.Node{condition, parse.Literal(1), parse.Literal(0)}})
	var rows []int
	for row, truth := range truths {
		if truth == 1 {
			rows = append(rows, row)
		}
	}
	if err == nil && rows == nil {
		err = errors.New("no row meets the condition")
	}
	return p.picked(rows), err
}

// withCodes returns a condition with the numbers of its labels in their places.
func (p Problem) withCodes(n *parse.Node) (_ *parse.Node, err error) {
	coded := *n
	coded.Args = slices.Clone(n.Args)
	for k, arg := range n.Args {
		if labels := p.Labels[n.Args[0].Name]; n.Kind != parse.Compare || labels == nil || k == 0 {
			if coded.Args[k], err = p.withCodes(arg); err != nil {
				return nil, err
			}
		} else if code := slices.Index(labels, strings.Trim(arg.String(), `"`)); code >= 0 && (n.Name == "==" || n.Name == "!=") {
			coded.Args[k] = parse.Literal(float64(code + 1))
		} else {
			return nil, arg.Span.Errorf("%s is text, so compare it by == or != with one of %s", n.Args[0].Name, spelling.List(labels))
		}
	}
	return &coded, nil
}

// A Group is the part of a problem that has one label, or one number, in a column.
type Group struct {
	Label string
	Problem
}

// By splits the problem by a column, in the order in which its entries first appear.
func (p Problem) By(name string) (groups []Group, err error) {
	if p.Columns[name] == nil {
		return nil, fmt.Errorf("%s is not a column", name)
	}
	rows, order := map[float64][]int{}, []float64(nil)
	for row, x := range p.Columns[name] {
		if rows[x] = append(rows[x], row); len(rows[x]) == 1 {
			order = append(order, x)
		}
	}
	for _, x := range order {
		groups = append(groups, Group{p.Label(name, x), p.picked(rows[x])})
	}
	return groups, nil
}

// Label returns the text of a number in a column.
func (p Problem) Label(column string, x float64) string {
	if labels := p.Labels[column]; labels != nil {
		return labels[int(x)-1]
	}
	return format.Digits(x, format.Shown)
}
