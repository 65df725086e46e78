package cli

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/nadir/nadir/internal/spelling"
	"github.com/nadir/nadir/internal/table"
	"github.com/nadir/nadir/parse"
)

// This file matches the names in formulas with the columns of a file.

// freeNames returns the names in some trees that neither they nor the session define.
func (c *call) freeNames(trees ...*parse.Node) []string {
	names, _ := c.survey(trees...)
	return names
}

// survey also reports whether the trees run over the rows of data.
func (c *call) survey(trees ...*parse.Node) (names []string, overRows bool) {
	seen := map[string]bool{"pi": true}
	var visit func(n *parse.Node)
	visit = func(n *parse.Node) {
		switch d := c.scope.Definitions[n.Name]; {
		case n.Kind == parse.Loop:
			overRows = true
		case seen[n.Name]:
		case d == nil && n.Kind == parse.Name:
			seen[n.Name], names = true, append(names, n.Name)
		case d != nil && n.Kind == parse.Call:
			seen[n.Name] = true
			d.Body.WalkFree(d.Parameters, visit)
		case d != nil:
			seen[n.Name] = true
			d.Body.WalkFree(nil, visit)
		}
	}
	for _, tree := range trees {
		tree.WalkFree(nil, visit)
	}
	return names, overRows
}

// indexNames returns the names that some trees, and the definitions, use as a whole index and in no other way.
func (c *call) indexNames(trees ...*parse.Node) (names []string) {
	others := map[string]int{} // the uses of each name, less those as an index
	for _, d := range c.scope.Definitions {
		trees = append(slices.Clip(trees), d.Body)
	}
	for _, tree := range trees {
		tree.Walk(func(n *parse.Node) bool {
			for k, arg := range n.Args {
				if n.Kind == parse.Index && k > 0 && arg.Kind == parse.Name {
					others[arg.Name]--
				}
			}
			if n.Kind == parse.Name {
				others[n.Name]++
			}
			return n.Kind != parse.List
		})
	}
	for name, count := range others {
		if count == 0 {
			names = append(names, name)
		}
	}
	return names
}

// heading returns the one that a name stands for, and whether that was given: by --column, or in quotes.
func (d *dataset) heading(name string) (heading string, isGiven bool) {
	heading, isGiven = d.renamed[name]
	if !isGiven {
		heading = strings.Trim(name, `"`)
	}
	return table.Heading(heading), isGiven || heading != name
}

// match finds the column of each name that has one. Letter case is ignored only for a group that would otherwise have none.
func (d *dataset) match(groups [][]string) error {
	for _, name := range slices.Sorted(maps.Keys(d.renamed)) {
		if !slices.Contains(slices.Concat(groups...), name) {
			return fmt.Errorf(badColumn, name+"="+d.renamed[name])
		}
	}
	find := func(name, column string, equal func(a, b string) bool) error {
		for place, heading := range d.header {
			if _, taken := d.places[name]; taken && equal(heading, column) && d.places[name] != place {
				return fmt.Errorf("columns %d and %d are both called %s; pick one by its number, as in --column %s=%[2]d", d.places[name]+1, place+1, heading, name)
			} else if equal(heading, column) {
				d.places[name] = place
			}
		}
		return nil
	}
	used := func(name string) bool { _, found := d.places[name]; return found }
	for _, name := range slices.Concat(groups...) {
		column, given := d.heading(name)
		if err := find(name, column, func(a, b string) bool { return a == b }); err != nil {
			return err
		}
		number, _ := strconv.Atoi(column)
		if isPlace := given && name[0] != '"' && number >= 1 && number <= len(d.header); isPlace && used(name) && d.places[name] != number-1 {
			return fmt.Errorf("%s is the heading of column %d, and the number of another; to pick by heading, write \"%[1]s\" in the formula", column, d.places[name]+1)
		} else if isPlace {
			d.places[name] = number - 1
		} else if given && !used(name) {
			return fmt.Errorf("there is no column %q; %s", column, d.listing())
		}
	}
	// A name that could be an unreadable heading must not pass for a parameter.
	for _, name := range slices.Concat(groups...) {
		ascii := func(text string) string {
			return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }), "")
		}
		isLike := func(heading string) bool {
			return strings.Contains(heading, table.Unreadable) && ascii(heading) == ascii(name)
		}
		if !used(name) && ascii(name) != name && slices.ContainsFunc(d.header, isLike) {
			return fmt.Errorf("there is no column %s; %s", name, d.listing())
		}
	}
	for _, group := range groups {
		if slices.ContainsFunc(group, used) {
			continue
		}
		for _, name := range group {
			taken := slices.Collect(maps.Values(d.places))
			if err := find(name, name, strings.EqualFold); err != nil {
				return err
			}
			if used(name) && slices.Contains(taken, d.places[name]) {
				delete(d.places, name)
			}
		}
		if !slices.ContainsFunc(group, used) && len(group) > 0 {
			what := "none of " + spelling.List(group) + " is a column"
			if len(group) == 1 {
				what = group[0] + " is not a column"
			}
			return fmt.Errorf("%s; %s. %s", what, d.listing(), d.advice(group))
		}
	}
	return nil
}

// advice guesses how one of some names was meant to reach a column.
func (d *dataset) advice(names []string) string {
	for _, name := range slices.SortedStableFunc(slices.Values(names), func(a, b string) int { return len(b) - len(a) }) {
		for place, heading := range d.header {
			if strings.HasPrefix(strings.ToLower(heading), strings.ToLower(name)) && !slices.Contains(slices.Collect(maps.Values(d.places)), place) {
				return fmt.Sprintf("To name one, write --column %s='%s', or --column %[1]s=%[3]d", name, heading, place+1)
			}
		}
	}
	return `To use one, write its heading in double quotes, or give --column NAME=its number`
}

func (d *dataset) listing() string {
	listing := "the columns are " + spelling.List(slices.DeleteFunc(slices.Clone(d.header), func(name string) bool { return name == "" }))
	if strings.Contains(strings.Join(d.header, ""), table.Unreadable) {
		listing += "; " + table.EncodingAdvice
	}
	return listing
}
