package report

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/nadir/nadir/internal/spelling"
	"github.com/nadir/nadir/internal/table"
)

// This file says how a data file was read.

// A Source is the part of a file that some columns came from.
type Source struct {
	table.Account
	Origins map[string]string // what each column of dates or times counts
}

type sourceJSON struct {
	Skipped int               `json:"skipped"`
	Sheet   string            `json:"sheet,omitempty"`
	Lines   [2]int            `json:"lines"`
	Unread  int               `json:"unread_from,omitempty"`
	Origins map[string]string `json:"origins,omitempty"`
}

func (s *Source) json() sourceJSON {
	return sourceJSON{s.Skipped(), s.Sheet, [2]int{s.First, s.Last}, s.Rest, s.Origins}
}

// unit is what the file's own program calls a line.
func (s *Source) unit() string {
	if s.Sheet != "" {
		return "row"
	}
	return "line"
}

// skips words the rows that were left out, as in "2 skipped for an empty cell".
func (s *Source) skips() (parts []string) {
	for _, skip := range s.Skips {
		part := fmt.Sprintf("%d skipped for %s", skip.Count, skip.Reason)
		if skip.Reason != table.Missing {
			part += fmt.Sprintf(" (%s%s %d)", strings.Repeat("first on ", min(skip.Count-1, 1)), s.unit(), skip.Line)
		}
		parts = append(parts, part)
	}
	return parts
}

// choices returns a sentence for each thing that was chosen in reading.
func (s *Source) choices() (sentences []string) {
	lines := fmt.Sprintf("%ss %d to %d", s.unit(), s.First, s.Last)
	switch {
	case s.Sheet != "":
		sentences = append(sentences, "Read from "+lines+" of the sheet "+strconv.Quote(s.Sheet)+".")
	case s.IsPart:
		sentences = append(sentences, "Read from "+lines+".")
	}
	if s.Rivals > 0 {
		sentences = append(sentences, "The same columns are in "+spelling.Count(s.Rivals, "other table")+", which was not read.")
	} else if s.Rest > 0 {
		sentences = append(sentences, fmt.Sprintf("The rows from %s %d on seem to be another table, and were not read.", s.unit(), s.Rest))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Origins)) {
		sentences = append(sentences, name+" is in "+s.Origins[name]+".")
	}
	return sentences
}

// DataNotes says on standard error what was skipped or chosen in a file, for a report that is not about the file.
func (p Printer) DataNotes(file string, s *Source) {
	for _, note := range append(s.skips(), s.choices()...) {
		p.Note("%s: %s", file, note)
	}
}

// headings makes those of a CSV file distinct, and keeps a spreadsheet from running one as a formula.
func headings(names []string) []string {
	taken := make(map[string]bool, len(names))
	for k, name := range names {
		if len(name) > 2 && name[0] == '"' && strings.Count(name, `"`) == 2 && strings.HasSuffix(name, `"`) {
			name = name[1 : len(name)-1]
		}
		for names[k] = plain(name); taken[names[k]]; {
			names[k] += "_"
		}
		taken[names[k]] = true
	}
	return names
}

// plain keeps a spreadsheet from running a text as a formula.
func plain(text string) string {
	if text != "" && strings.ContainsAny(text[:1], "=+-@\t\r") {
		return "'" + text
	}
	return text
}
