package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/parse"
)

// This file keeps a session's names: the user's definitions, and the last result.

// A definition is kept as text too, since f(x) reads as a call or a product by what f is at the time.
type definition struct{ name, text string }

func isBest(name string) bool { return name == "best" || strings.HasPrefix(name, "best.") }

// define adds or replaces a definition. If it fails, nothing has changed.
func (s *session) define(text parse.Span) error {
	formula, err := parserFor(s.scope).Formula(text)
	switch {
	case err != nil:
		return err
	case formula.Name == "":
		return text.Errorf("a definition has a new name on the left, as in a = 3 or f(x, y) = x*y")
	case isBest(formula.Name) || isCommand(formula.Name):
		return text.Errorf("%s is a word of the session; choose another name", formula.Name)
	}
	d := definition{formula.Name, text.Trim().Text()}
	// The last result changes with every search, so a definition takes its present value.
	formula.Body.Walk(func(n *parse.Node) bool {
		if n.Kind != parse.Name || !isBest(n.Name) || slices.Contains(formula.Parameters, n.Name) {
			return true
		}
		if known := s.scope.Definitions[n.Name]; known != nil {
			*n, d.text = *known.Body, ""
		} else {
			err = n.Span.Errorf(noResult)
		}
		return false
	})
	if d.text == "" {
		d.text = formula.String()
	}
	if err == nil {
		err = s.rebind(d.name, formula)
	}
	if err != nil {
		return err
	}
	if k := slices.IndexFunc(s.definitions, func(old definition) bool { return old.name == d.name }); k >= 0 {
		s.definitions[k] = d
	} else {
		s.definitions = append(s.definitions, d)
	}
	if formula.Parameters != nil {
		s.lastFormula = new(parse.Whole(d.name))
	}
	return nil
}

const noResult = "there is no result for best to stand for; it is the point that the last min, max or fit found"

func (s *session) undefine(name string) error {
	err := s.rebind(name, nil)
	if err == nil {
		s.definitions = slices.DeleteFunc(s.definitions, func(d definition) bool { return d.name == name })
	}
	return err
}

// rebind gives a name a new meaning, or none, and reads again the definitions that may use it.
func (s *session) rebind(name string, formula *parse.Formula) (err error) {
	all, before := s.scope.Definitions, map[string]*parse.Formula{}
	put := func(name string, formula *parse.Formula) {
		if before[name], all[name] = all[name], formula; formula == nil {
			delete(all, name)
		}
	}
	defer func() {
		for name, old := range maps.Clone(before) {
			if err != nil {
				put(name, old)
			}
		}
	}()
	parser := parserFor(s.scope)
	meaning := parser.Defined(name)
	put(name, formula)
	used := slices.Contains(s.uses(name), name)
	for _, d := range s.definitions {
		if d.name == name || !strings.Contains(d.text, name) {
			continue
		}
		if used = true; meaning == parser.Defined(name) {
			continue
		}
		if meaning == parse.Function && slices.Contains(s.uses(d.name), name) {
			return fmt.Errorf("%s uses the function %s; change or unset %[1]s first", d.name, name)
		}
		again, err := parser.Formula(parse.Whole(d.text))
		if err != nil {
			return fmt.Errorf("the definition of %s would no longer read: %w", d.name, err)
		}
		put(d.name, again)
	}
	if !used {
		return nil
	}
	if path := s.pathTo(name, name, map[string]bool{}); path != nil {
		return fmt.Errorf("%s would be defined in terms of itself: %s", name, strings.Join(path, " -> "))
	}
	return nil
}

// uses returns the defined names that a definition reads.
func (s *session) uses(name string) (names []string) {
	if d := s.scope.Definitions[name]; d != nil {
		eachFreeName(d.Body, d.Parameters, func(n *parse.Node) {
			if n.Kind == parse.Call && !slices.Contains(parse.Functions(), n.Name) || s.scope.Definitions[n.Name] != nil {
				names = append(names, n.Name)
			}
		})
	}
	return names
}

// pathTo returns a chain of definitions from one name to another, or nil.
func (s *session) pathTo(from, to string, seen map[string]bool) []string {
	for _, name := range s.uses(from) {
		if name == to {
			return []string{from, to}
		}
		if !seen[name] {
			seen[name] = true
			if rest := s.pathTo(name, to, seen); rest != nil {
				return append([]string{from}, rest...)
			}
		}
	}
	return nil
}

// definitionLines returns the definitions, each after those it uses.
func (s *session) definitionLines() (lines []string) {
	waiting := map[string]string{}
	for _, d := range s.definitions {
		waiting[d.name] = d.text
	}
	var write func(name string)
	write = func(name string) {
		if text, ok := waiting[name]; ok {
			delete(waiting, name)
			for _, used := range s.uses(name) {
				write(used)
			}
			lines = append(lines, strings.ReplaceAll(text, "\n", " \\\n"))
		}
	}
	for _, d := range s.definitions {
		write(d.name)
	}
	return lines
}

// A result is what best stands for.
type result struct {
	descent.Minimum
	variables variables
}

// remember makes a point the last result: best, best.x, and best.x[i] for a family that counts from 1.
func (s *session) remember(v variables, m descent.Minimum) {
	s.forget()
	s.best = &result{m, v}
	s.scope.Set("best", m.Value)
	for _, name := range v.Names() {
		first, count := v.Find(name)
		if v.Variable(first) == name {
			s.scope.Set("best."+name, m.At[first])
		} else if v.Variable(first) == name+"[1]" && v.Variable(first+count-1) == fmt.Sprintf("%s[%d]", name, count) && count <= 100_000 {
			list := &parse.Node{Kind: parse.List}
			for _, x := range m.At[first:][:count] {
				list.Args = append(list.Args, parse.Literal(x))
			}
			s.scope.Definitions["best."+name] = &parse.Formula{Name: "best." + name, Body: list}
		}
	}
}

// forget drops the last result, so that it cannot pass for that of a search that found none.
func (s *session) forget() {
	if s.best != nil {
		s.best = nil
		maps.DeleteFunc(s.scope.Definitions, func(name string, _ *parse.Formula) bool { return isBest(name) })
	}
}

// fill sets the variables of x that the result has too.
func (r *result) fill(v variables, x []float64) {
	for _, name := range v.Names() {
		first, count := v.Find(name)
		from, known := r.variables.Find(name)
		for k := 0; k < min(count, known) && v.Variable(first+k) == r.variables.Variable(from+k); k++ {
			x[first+k] = r.At[from+k]
		}
	}
}
