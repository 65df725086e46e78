package report

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/format"
)

// This file reports a plan: a point with whole numbers, and often with many indexed variables.

// gapText says how far a plan may be from the best.
func gapText(best, bound float64) string {
	if gap := math.Abs(best - bound); gap < math.Abs(best) {
		return format.Digits(100*gap/math.Abs(best), 2) + "%"
	}
	return format.Digits(math.Abs(best-bound), 2)
}

// whyOpen explains a search among whole numbers that has not closed its gap.
func (r Search) whyOpen() string {
	how, remedy := "The search gave up", "give every variable --bounds, and a --timeout to search until then"
	switch {
	case r.Options.Restarts > 0 && r.Proof == nil:
		return "With --restarts nadir only rounds a minimum to whole numbers; leave that out to search among them."
	case r.TimedOut:
		how, remedy = "The time ran out", "give a longer --timeout, or narrower --bounds"
	case r.Cause == descent.Cancelled:
		how = "Interrupted"
	}
	switch {
	case !r.Feasible:
		return how + " before any plan met the constraints, which does not show that none can; " + remedy + "."
	case math.IsInf(r.Bound, 0):
		return how + ", so this is only the best plan so far; " + remedy + "."
	}
	return fmt.Sprintf("%s, so this is only the best plan so far. None is %s than %s, a gap of %s; %s.",
		how, r.words("lower", "higher"), format.Outward(r.Bound, 7, r.Options.Maximize), gapText(r.Value, r.Bound), remedy)
}

// A member is one variable of a family.
type member struct {
	indices []string
	value   string
}

// families returns the members of each indexed variable of a plan, and their names in order; and the other variables.
func (r Search) families() (names []string, members map[string][]member, others []string) {
	members = map[string][]member{}
	for i := range r.At {
		value := format.Coordinate(r.At, r.AtError, i)
		name, indices, isIndexed := strings.Cut(strings.TrimSuffix(r.Variable(i), "]"), "[")
		if !isIndexed {
			others = append(others, name+" = "+value)
			continue
		} else if members[name] == nil {
			names = append(names, name)
		}
		members[name] = append(members[name], member{strings.Split(indices, ","), value})
	}
	return names, members, others
}

// isPlan reports whether the point reads better as tables than on a line.
func (r Search) isPlan() bool {
	const few = 6
	names, _, _ := r.families()
	return len(r.At) > few && len(names) > 0
}

func (r Search) printPlan(label, colour string) {
	const long, widest, mostRows = 20, 12, 60 // members, from which zeros are left out; columns of a grid; and rows
	names, members, others := r.families()
	head := label + "  " + valueText(r.Minimum)
	if r.Printf("%s", r.paint(colour, head)); others != nil {
		r.Printf("   at %s", wrap(strings.Join(others, ", "), len(head)+6))
	}
	r.Printf("\n")
	var isAbridged bool
	show := func(rows [][]string) {
		r.Printf("\n")
		isAbridged = isAbridged || len(rows) > mostRows
		r.printTable(rows[:min(len(rows), mostRows)])
	}
	for len(names) > 0 {
		first := members[names[0]]
		if grid := gridOf(names[0], first); len(first[0].indices) == 2 && len(grid[0]) <= widest+1 && len(grid) <= long {
			show(grid)
			names = names[1:]
			continue
		}
		// Families with the same indices share a table.
		rows, others := [][]string{{"index"}}, []string(nil)
		for _, m := range first {
			rows = append(rows, []string{strings.Join(m.indices, ",")})
		}
		for _, name := range names {
			if !slices.EqualFunc(first, members[name], func(a, b member) bool { return slices.Equal(a.indices, b.indices) }) {
				others = append(others, name)
				continue
			}
			rows[0] = append(rows[0], name)
			for k, m := range members[name] {
				rows[k+1] = append(rows[k+1], m.value)
			}
		}
		if names = others; len(first) >= long {
			rows = slices.DeleteFunc(rows, func(row []string) bool { return strings.Join(row[1:], "") == strings.Repeat("0", len(row)-1) })
		}
		if show(rows); len(rows) <= len(first) {
			r.Printf("  The other %d are 0.\n", len(first)+1-len(rows))
		}
	}
	if isAbridged {
		r.Printf("--out plan.csv, or --json, has all %d variables.\n", len(r.At))
	}
	r.Printf("\n")
}

// gridOf sets a family with a row for each first index, and a column for each last. A dot is a zero.
func gridOf(name string, members []member) [][]string {
	grid := [][]string{{name}}
	for _, m := range members {
		if last := m.indices[len(m.indices)-1]; !slices.Contains(grid[0][1:], last) && len(grid[0]) < 100 {
			grid[0] = append(grid[0], last)
		}
	}
	for _, m := range members {
		if len(grid) == 1 || grid[len(grid)-1][0] != m.indices[0] {
			grid = append(grid, append([]string{m.indices[0]}, make([]string, len(grid[0])-1)...))
		}
		if column := slices.Index(grid[0][1:], m.indices[len(m.indices)-1]); column >= 0 {
			grid[len(grid)-1][1+column] = map[bool]string{true: ".", false: m.value}[m.value == "0"]
		}
	}
	return grid
}

// WriteSolution writes CSV, with a row for each variable.
func (r Search) WriteSolution(w io.Writer) error {
	out := csv.NewWriter(w)
	out.Write([]string{"variable", "value"})
	for i, x := range r.At {
		out.Write([]string{plain(r.Variable(i)), csvNumber(x)})
	}
	out.Flush()
	return out.Error()
}
