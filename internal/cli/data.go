package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/nadir/nadir/internal/flags"
	"github.com/nadir/nadir/internal/report"
	"github.com/nadir/nadir/internal/session"
	"github.com/nadir/nadir/internal/spelling"
	"github.com/nadir/nadir/internal/table"
	"github.com/nadir/nadir/parse"
)

// This file reads a command's data. The header comes first, since a formula cannot be read without knowing the columns.

// A dataset is the columns of a file that a command uses.
type dataset struct {
	file    string
	in      io.Closer
	table   *table.Table
	err     error             // why it could not be opened, which matters only once it is read
	renamed map[string]string // the column that --column gives to a name
	header  []string

	*table.Data
	places  map[string]int // of each name's column
	columns map[string][]float64
	labels  map[string][]string
	origins map[string]string
}

// openData opens a file and finds the table in it, whose header has the names in response and probably some of those in texts.
func (c *call) openData(file string, response []parse.Span, texts ...parse.Span) *dataset {
	d := &dataset{file: file, renamed: map[string]string{}, places: map[string]int{}}
	if file == "-" {
		d.file = "standard input"
	}
	options, err := c.tableOptions(d, response, texts)
	if first := slices.IndexFunc(c.Given, flags.Option{Name: "data"}.SameFlag); first >= 0 && c.Given[first].Value != c.Data {
		err = errors.New("--data takes one file; read a second table with --set A=@a.csv")
	}
	if d.err = err; err != nil {
		return d
	}
	in, err := c.Open(file)
	if d.err = err; err != nil {
		return d
	}
	if file, ok := in.(*os.File); ok {
		if info, err := file.Stat(); err == nil {
			options.Size = info.Size()
		}
	}
	d.in = in
	if d.table, err = table.Open(in, options); err != nil {
		d.err = fmt.Errorf("%s: %w", d.file, session.Cause(err))
	} else {
		d.header = d.table.Names
	}
	return d
}

func (d *dataset) close() {
	if d.in != nil {
		d.in.Close()
	}
}

// fileOptions reads the flags that say how a file was saved.
func (c *call) fileOptions() (table.Options, error) {
	o := table.Options{Dates: table.Order(c.Dates), Encoding: c.Encoding, Sheet: c.Sheet}
	if !slices.Contains([]table.Order{"", table.DayFirst, table.MonthFirst, table.YearFirst}, o.Dates) {
		return o, fmt.Errorf("--dates is dmy, mdy or ymd, and not %q", c.Dates)
	} else if c.Decimal != "" && c.Decimal != "." && c.Decimal != "," {
		return o, fmt.Errorf("--decimal is . or , and not %q", c.Decimal)
	} else if c.Decimal != "" {
		o.Decimal = c.Decimal[0]
	}
	return o, nil
}

// tableOptions reads the flags about data, and notes in d the columns that they name.
func (c *call) tableOptions(d *dataset, response, texts []parse.Span) (table.Options, error) {
	o, err := c.fileOptions()
	if err != nil {
		return o, err
	}
	for _, value := range c.Column {
		parts := strings.Split(value, ",") // a list, unless the commas are a heading's
		if slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(part, "=") }) {
			parts = []string{value}
		}
		for _, part := range parts {
			name, column, found := strings.Cut(part, "=")
			if !found {
				return o, fmt.Errorf(badColumn, value)
			}
			d.renamed[strings.TrimSpace(name)] = strings.Trim(column, ` '"`)
		}
	}
	headings := func(texts []parse.Span, more ...string) (list []string) {
		var trees []*parse.Node
		for _, name := range append(c.parser().Names(texts...), more...) {
			trees = append(trees, &parse.Node{Kind: parse.Name, Name: name})
		}
		for _, name := range c.freeNames(trees...) {
			heading, isGiven := d.heading(name)
			if number, err := strconv.Atoi(heading); err == nil && isGiven && number < mostColumns {
				o.ByNumber = true
			} else {
				list = append(list, heading)
			}
		}
		return list
	}
	o.Response, o.Wanted = headings(response), headings(texts, slices.Sorted(maps.Keys(d.renamed))...)
	return o, nil
}

// mostColumns parts the number of a column from a heading such as 2024.
const mostColumns = 1000

const badColumn = "--column %s: expected one of the formula's names and a column, as in --column t='Time (s)'"

// parser returns one that also knows the columns.
func (d *dataset) parser(p parse.Parser) parse.Parser {
	return p.With(parse.Column, slices.AppendSeq(slices.Clone(d.header), maps.Keys(d.renamed))...)
}

// read reads the columns that some groups of names use. Those in indices are used only as an index, so they may be text.
func (d *dataset) read(ctx context.Context, indices []string, groups ...[]string) (err error) {
	if d.err != nil {
		return d.err
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", d.file, err)
		}
	}()
	if err := d.match(groups); err != nil {
		return err
	}
	places := slices.Compact(slices.Sorted(maps.Values(d.places)))
	requests := make([]table.Request, len(places))
	for k, place := range places {
		requests[k] = table.Request{Place: place, Groups: true}
	}
	for name, place := range d.places {
		if !slices.Contains(indices, name) {
			requests[slices.Index(places, place)].Groups = false
		}
	}
	if d.Data, err = d.table.Read(ctx, requests); err != nil {
		return err
	}
	if d.Rows == 0 {
		return fmt.Errorf("no row has a number in each of %s", spelling.List(slices.Sorted(maps.Keys(d.places))))
	}
	d.columns, d.labels, d.origins = map[string][]float64{}, map[string][]string{}, map[string]string{}
	for name, place := range d.places {
		column := d.Columns[slices.Index(places, place)]
		if d.columns[name] = column.Values; column.Labels != nil {
			d.labels[name] = column.Labels
		} else if column.Origin != "" {
			d.origins[name] = column.Origin
		}
	}
	return nil
}

func (d *dataset) source() *report.Source {
	return &report.Source{Account: d.Account, Origins: d.origins}
}

// applyData gives the call's scope the columns of --data that some trees use.
func (c *call) applyData(d *dataset, trees ...*parse.Node) error {
	names, overRows := c.survey(trees...)
	if !overRows && !c.Gave("data") {
		return nil
	}
	if err := d.read(c.ctx, c.indexNames(trees...), names); err != nil {
		return err
	}
	if err := c.checkIndexed(d, trees); err != nil {
		return err
	}
	if len(d.columns) == 0 { // sum(1) needs only their number
		d.columns["the rows"] = make([]float64, d.Rows)
	}
	c.scope.Columns, c.scope.Labels = d.columns, d.labels
	c.printer().DataNotes(d.file, d.source())
	return nil
}

// checkIndexed refuses to number the rows of a column once some have been left out, and points out an indexed name that is nearly a column's.
func (c *call) checkIndexed(d *dataset, trees []*parse.Node) (err error) {
	const shortest = 4 // letters; shorter names are all near each other
	gap, noted := slices.IndexFunc(d.Skips, func(s table.Skip) bool { return s.Reason == table.Missing }), map[string]bool{}
	for _, tree := range trees {
		tree.Walk(func(n *parse.Node) bool {
			if n.Kind != parse.Index || n.Args[0].Kind != parse.Name {
				return true
			}
			switch name := n.Args[0].Name; {
			case d.columns[name] != nil && gap >= 0:
				err = fmt.Errorf("%s: line %d has an empty cell, so %s[i] would not be row i; fill it in, or delete the line", d.file, d.Skips[gap].Line, name)
			case d.columns[name] == nil && c.scope.Definitions[name] == nil && len(name) >= shortest && !noted[name]:
				if column := spelling.Nearest(name, d.header); column != "" {
					c.printer().Note("%s is taken for a variable; did you mean the column %s?", name, column)
				}
				noted[name] = true
			}
			return true
		})
	}
	return err
}

// has reports whether a name stands for a column.
func (d *dataset) has(name string) bool {
	heading, _ := d.heading(name)
	return d.renamed[name] != "" || slices.Contains(d.header, heading)
}

// counted returns a text with numbers in place of its dates and times, as the columns of some names count them.
func (d *dataset) counted(text string, names ...string) string {
	places := slices.Compact(slices.Sorted(maps.Values(d.places)))
	for _, name := range names {
		if place, found := d.places[name]; found {
			text = d.Columns[slices.Index(places, place)].Counted(text)
		}
	}
	return text
}
