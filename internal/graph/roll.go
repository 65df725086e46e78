package graph

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/parse"
)

// A program that writes a formula spells out thousands of terms that differ only in their
// numbers and variables. Rolled back into a loop over tables, they compile as one and run in lanes.

// fewestRolled is the least number of like terms that make a loop.
const fewestRolled = 48

// A pattern is some terms of one shape.
type pattern struct {
	terms  []*parse.Node
	leaves []*parse.Node // of the first term
	values []*Node       // [term][leaf]
}

// roll lowers a long sum, with a loop for each common shape.
func (l *lowerer) roll(sum *parse.Node) *Node {
	var patterns []*pattern
	byShape := map[string]*pattern{}
	var s shape
	for _, term := range sum.Args {
		s = shape{s.key[:0], s.leaves[:0], s.values[:0]}
		l.describe(term, &s)
		p := byShape[string(s.key)]
		if p == nil {
			p = &pattern{leaves: slices.Clone(s.leaves)}
			byShape[string(s.key)], patterns = p, append(patterns, p)
		}
		p.terms, p.values = append(p.terms, term), append(p.values, s.values...)
	}
	total := l.Const(0)
	for _, p := range patterns {
		if len(p.terms) >= fewestRolled {
			total = l.Apply(op.Add, total, l.loopOver(p))
			continue
		}
		for _, term := range p.terms {
			total = l.Apply(op.Add, total, l.number(term))
		}
	}
	return total
}

// A shape is a term with its constants and variables taken out.
type shape struct {
	key    []byte
	leaves []*parse.Node
	values []*Node
}

func (l *lowerer) describe(n *parse.Node, s *shape) {
	switch {
	case n.Kind == parse.Number || n.Kind == parse.Index || n.Kind == parse.Name && n.Name != "e":
		value := l.number(n)
		if value.Kind == Const || value.Kind == Load && value.Active {
			s.key, s.leaves, s.values = append(s.key, 0, byte(value.Kind)), append(s.leaves, n), append(s.values, value)
		} else {
			s.key = fmt.Appendf(s.key, "#%d", value.ID)
		}
	case n.Kind == parse.Let || n.Kind == parse.Loop || n.Kind == parse.List || n.Kind == parse.If || l.Definitions[n.Name] != nil || len(n.Args) >= fewestRolled:
		s.key = fmt.Appendf(s.key, "%p", n) // like no other
	default:
		s.key = append(append(s.key, byte(n.Kind), byte(len(n.Args))), n.Name...)
		for k, arg := range n.Args {
			if numerator, denominator, ok := n.OddRoot(); ok && k == 1 {
				s.key = fmt.Appendf(s.key, "^%d/%d", numerator, denominator)
			} else if n.Kind == parse.Pow && k == 1 && arg.Kind == parse.Number { // constant powers have their own operation
				s.key = append(append(s.key, '^'), arg.Name...)
				s.key = strconv.AppendFloat(s.key, arg.Value, 'b', -1, 64)
			} else {
				l.describe(arg, s)
			}
		}
	}
}

func (l *lowerer) loopOver(p *pattern) *Node {
	index := l.enter("", l.Const(1), l.Const(float64(len(p.terms))), p.terms[0].Span)
	everything := &Array{Len: l.variables.Len(), dimensions: 1, width: [MaxIndices]int{l.variables.Len()}}
	l.walker.grow(l.Graph)
	l.rolled = map[*parse.Node]*Node{}
	for k, leaf := range p.leaves {
		column, varies := make([]float64, len(p.terms)), false
		for i := range column {
			value := p.values[i*len(p.leaves)+k]
			if column[i], varies = value.Value(), varies || value != p.values[k]; value.Kind == Load {
				column[i] = float64(l.walker.Slot(value))
			}
		}
		if varies {
			table := &Array{Values: column, dimensions: 1, low: [MaxIndices]int{1}, width: [MaxIndices]int{len(column)}}
			if l.rolled[leaf] = l.intern(key{Kind: Load, Array: table, Args: [3]*Node{index}}); p.values[k].Kind == Load {
				l.rolled[leaf] = l.intern(key{Kind: Load, Vector: Point, Array: everything, Args: [3]*Node{l.rolled[leaf]}})
			}
		}
	}
	body := l.number(p.terms[0])
	l.open, l.rolled = l.open[:0], nil
	return l.Reduce(Sum, index.Loop, body)
}
