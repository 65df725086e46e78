package session

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/parse"
)

// This file keeps the last result, which statements call best.

// Variables are the named unknowns of a formula or a model.
type Variables interface {
	Dim() int
	Variable(i int) string
	Names() []string
	ShapeOf(name string) (rows, columns int)
	Parser() parse.Parser
	Find(name string, indices ...float64) (first, count int)
}

// IsBest reports whether a name stands for the last result, or a part of it.
func IsBest(name string) bool { return name == "best" || strings.HasPrefix(name, "best.") }

// ErrNoResult is the fault of using best too soon.
var ErrNoResult = errors.New("there is no result for best to stand for; it is the point that the last min, max or fit found")

// A result is what best stands for.
type result struct {
	descent.Minimum
	variables Variables
}

// Remember makes a point the last result: best, best.x, and best.x[i] for a family that counts from 1.
func (s *Session) Remember(v Variables, m descent.Minimum) {
	s.Forget()
	s.best = &result{m, v}
	s.Scope.Set("best", m.Value)
	for _, name := range v.Names() {
		first, count := v.Find(name)
		_, columns := v.ShapeOf(name)
		isVector := v.Variable(first) == name+"[1]" && v.Variable(first+count-1) == fmt.Sprintf("%s[%d]", name, count)
		if v.Variable(first) == name {
			s.Scope.Set("best."+name, m.At[first])
		} else if (isVector || columns > 1) && count <= 100_000 {
			list := &parse.Node{Kind: parse.List}
			for row := range slices.Chunk(m.At[first:][:count], columns) {
				entries := &parse.Node{Kind: parse.List}
				for _, x := range row {
					entries.Args = append(entries.Args, parse.Literal(x))
				}
				if columns == 1 {
					entries = entries.Args[0]
				}
				list.Args = append(list.Args, entries)
			}
			s.Scope.Definitions["best."+name] = &parse.Formula{Name: "best." + name, Body: list}
		}
	}
}

// Forget drops the last result, so that it cannot pass for that of a search that found none.
func (s *Session) Forget() {
	if s.best != nil {
		s.best = nil
		maps.DeleteFunc(s.Scope.Definitions, func(name string, _ *parse.Formula) bool { return IsBest(name) })
	}
}

// FillBest sets the variables of x that the last result has too.
func (s *Session) FillBest(v Variables, x []float64) error {
	r := s.best
	if r == nil {
		return ErrNoResult
	}
	for _, name := range v.Names() {
		first, count := v.Find(name)
		from, known := r.variables.Find(name)
		for k := 0; k < min(count, known) && v.Variable(first+k) == r.Variable(from+k); k++ {
			x[first+k] = r.At[from+k]
		}
	}
	return nil
}
