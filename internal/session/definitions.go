package session

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nadir/nadir/internal/table"
	"github.com/nadir/nadir/parse"
)

// This file keeps a session's names: the user's definitions.

// A definition is kept as text too, since f(x) reads as a call or a product by what f is at the time.
type definition struct{ name, text string }

// define adds or replaces a definition. If it fails, nothing has changed.
func (s *Session) define(text parse.Span) error {
	formula, err := s.ReadDefinition(context.Background(), s.Scope.Parser(), text, table.Options{})
	switch {
	case err != nil:
		return err
	case formula.Name == "":
		return text.Errorf("a definition has a new name on the left, as in a = 3 or f(x, y) = x*y")
	case IsBest(formula.Name) || s.isCommand(formula.Name):
		return text.Errorf("%s is a word of the session; choose another name", formula.Name)
	}
	d := definition{formula.Name, text.Trim().Text()}
	// The last result changes with every search, so a definition takes its present value.
	formula.Body.Walk(func(n *parse.Node) bool {
		if n.Kind != parse.Name || !IsBest(n.Name) || slices.Contains(formula.Parameters, n.Name) {
			return true
		}
		if known := s.Scope.Definitions[n.Name]; known != nil {
			*n, d.text = *known.Body, ""
		} else {
			err = n.Span.Errorf("%s", ErrNoResult)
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
		s.Last = &Problem{Text: parse.Whole(d.name)}
	}
	if formula.Body.Chosen && !s.keeps("json") && !s.keeps("quiet") {
		s.ReadAs(formula.String())
	}
	return nil
}

func (s *Session) undefine(name string) error {
	err := s.rebind(name, nil)
	if err == nil {
		s.definitions = slices.DeleteFunc(s.definitions, func(d definition) bool { return d.name == name })
	}
	return err
}

// rebind gives a name a new meaning, or none, and reads again the definitions that may use it.
func (s *Session) rebind(name string, formula *parse.Formula) (err error) {
	all, before := s.Scope.Definitions, map[string]*parse.Formula{}
	put := func(name string, formula *parse.Formula) {
		before[name], all[name] = all[name], formula
		if formula == nil {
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
	parser := s.Scope.Parser()
	meaning := parser.Defined(name)
	put(name, formula)
	used := slices.Contains(s.uses(name), name)
	for _, d := range s.definitions {
		if d.name == name || !strings.Contains(d.text, name) || all[d.name].Numbers != nil {
			continue
		}
		used = true
		if meaning == parser.Defined(name) {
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
func (s *Session) uses(name string) (names []string) {
	if d := s.Scope.Definitions[name]; d != nil {
		d.Body.WalkFree(d.Parameters, func(n *parse.Node) {
			if n.Kind == parse.Call && !slices.Contains(parse.Functions(), n.Name) || s.Scope.Definitions[n.Name] != nil {
				names = append(names, n.Name)
			}
		})
	}
	return names
}

// pathTo returns a chain of definitions from one name to another, or nil.
func (s *Session) pathTo(from, to string, seen map[string]bool) []string {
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
func (s *Session) definitionLines() (lines []string) {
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
