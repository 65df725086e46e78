package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/nadir/nadir/internal/session"
	"github.com/nadir/nadir/internal/spelling"
	"github.com/nadir/nadir/internal/table"
	"github.com/nadir/nadir/parse"
)

// This file matches the names in formulas with the columns of a file.

// A dataset is the columns of a file that a command uses.
type dataset struct {
	*table.Data
	file    string
	in      io.Closer
	table   *table.Table
	err     error             // why it could not be opened, which matters only once it is read
	renamed map[string]string // the column that --column gives to a name
	header  []string
	places  map[string]int // of each name's column
	columns map[string][]float64
}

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

// openData opens a file and finds its header, in which some texts' names probably are. Those are needed before the texts can be read.
func (c *call) openData(file string, texts ...parse.Span) *dataset {
	d := &dataset{file: file, renamed: map[string]string{}, places: map[string]int{}, columns: map[string][]float64{}}
	if file == "-" {
		d.file = "standard input"
	}
	in, err := c.Open(file)
	if d.err = err; err != nil {
		return d
	}
	d.in = in
	var trees []*parse.Node
	for _, name := range c.parser().Names(texts...) {
		trees = append(trees, &parse.Node{Kind: parse.Name, Name: name})
	}
	if err := c.findHeader(d, in, c.freeNames(trees...)); err != nil {
		d.err = fmt.Errorf("%s: %w", d.file, err)
	}
	return d
}

func (d *dataset) close() {
	if d.in != nil {
		d.in.Close()
	}
}

// parser returns one that also knows the columns.
func (d *dataset) parser(p parse.Parser) parse.Parser {
	return p.With(parse.Column, slices.AppendSeq(slices.Clone(d.header), maps.Keys(d.renamed))...)
}

func (c *call) findHeader(d *dataset, in io.Reader, wanted []string) (err error) {
	options := table.Options{Wanted: wanted}
	for _, value := range c.Column {
		name, column, found := strings.Cut(value, "=")
		if !found {
			return fmt.Errorf(badColumn, value)
		}
		name, column = strings.TrimSpace(name), strings.Trim(column, ` '"`)
		d.renamed[name], options.Wanted = column, append(options.Wanted, column)
	}
	if c.Decimal != "" && c.Decimal != "." && c.Decimal != "," {
		return fmt.Errorf("--decimal is . or , and not %q", c.Decimal)
	} else if c.Decimal != "" {
		options.Decimal = c.Decimal[0]
	}
	if file, ok := in.(*os.File); ok {
		if info, err := file.Stat(); err == nil {
			options.Size = info.Size()
		}
	}
	if strings.EqualFold(filepath.Ext(d.file), ".xlsx") {
		if in, err = table.Workbook(in); err != nil {
			return err
		}
	}
	if d.table, err = table.Open(session.Decoded(in), options); err != nil {
		return session.Cause(err)
	}
	d.header = d.table.Names
	return nil
}

const badColumn = "--column %s: expected one of the formula's names and a column, as in --column t='Time (s)'"

// read reads the columns that some groups of names use. Letter case is ignored only for a group that would otherwise have none.
func (d *dataset) read(ctx context.Context, groups ...[]string) (err error) {
	if d.err != nil {
		return d.err
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", d.file, err)
		}
	}()
	for _, name := range slices.Sorted(maps.Keys(d.renamed)) {
		if !slices.Contains(slices.Concat(groups...), name) {
			return fmt.Errorf(badColumn, name+"="+d.renamed[name])
		}
	}
	if err := d.match(groups); err != nil {
		return err
	}
	places := slices.Compact(slices.Sorted(maps.Values(d.places)))
	if d.Data, err = d.table.Read(ctx, places); err != nil {
		return err
	}
	if d.Rows == 0 {
		return fmt.Errorf("no row has a number in each of %s", spelling.List(slices.Sorted(maps.Keys(d.places))))
	}
	for name, place := range d.places {
		d.columns[name] = d.Columns[slices.Index(places, place)]
	}
	return nil
}

func (d *dataset) match(groups [][]string) error {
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
		column, given := d.renamed[name]
		if !given {
			column = name
		}
		if err := find(name, column, func(a, b string) bool { return a == b }); err != nil {
			return err
		}
		if number, _ := strconv.Atoi(column); given && !used(name) && number >= 1 && number <= len(d.header) {
			d.places[name] = number - 1
		} else if given && !used(name) {
			return fmt.Errorf("there is no column %q; %s", column, d.listing())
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
	return "To name one, write --column NAME='its heading', or --column NAME=its number"
}

func (d *dataset) listing() string {
	return "the columns are " + spelling.List(slices.DeleteFunc(slices.Clone(d.header), func(name string) bool { return name == "" }))
}

// applyData gives the call's scope the columns of --data that some trees use.
func (c *call) applyData(d *dataset, trees ...*parse.Node) error {
	names, overRows := c.survey(trees...)
	if !overRows && !c.Gave("data") {
		return nil
	}
	if err := d.read(c.ctx, names); err != nil {
		return err
	}
	if len(d.columns) == 0 { // sum(1) needs only their number
		d.columns["the rows"] = make([]float64, d.Rows)
	}
	c.scope.Columns = d.columns
	if d.Skipped > 0 {
		c.Note("%s: skipped %s with an empty cell", d.file, spelling.Count(d.Skipped, "row"))
	}
	return nil
}
