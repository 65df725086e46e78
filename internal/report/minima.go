package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/internal/spelling"
)

// This file lists the local minima.

func (r Search) printMinima() {
	count := len(r.Minima)
	if r.Fit != nil && !r.Options.All || count == 0 || count == 1 && r.Status == descent.Optimal && r.Coverage == nil && !r.IsListUnproved() {
		return
	}
	heading := spelling.Count(count, r.words("local minimum", "local maximum"))
	switch {
	case r.Coverage != nil && r.Coverage.Endless:
		heading = "The " + heading + " nearest the origin,"
	case r.More:
		heading = "The best " + heading
	}
	r.Printf("\n%s from %s\n", heading, spelling.Count(r.Restarts, "restart"))

	shown := len(r.At)
	if shown > 6 {
		shown = 4
	}
	rows := [][]string{{"", "value"}}
	for i := range shown {
		rows[0] = append(rows[0], r.Variable(i))
	}
	for k, m := range r.Minima {
		row := []string{strconv.Itoa(k + 1), valueText(m)}
		for i := range shown {
			row = append(row, format.Coordinate(m.At, m.AtError, i))
		}
		if shown < len(m.At) {
			row = append(row, "...")
		}
		kind := string(m.Kind)
		if m.Free != nil {
			kind += " in " + strings.Join(r.names(m.Free[:min(len(m.Free), 4)]), ", ") + strings.Repeat(", ...", min(max(len(m.Free)-4, 0), 1))
		}
		if m.Boundary {
			kind += ", boundary"
		}
		rows = append(rows, append(row, percent(float64(m.Hits)/float64(r.Restarts)), kind))
	}
	if shown < len(r.At) {
		rows[0] = append(rows[0], "")
	}
	rows[0] = append(rows[0], "reached", "kind")
	r.printTable(rows)

	switch c := r.Coverage; {
	case c == nil:
	case c.Proved:
		r.Printf("%s: there is no other in the interior.\n", r.paint(green, "Proved"))
	case c.Endless:
		r.Printf("They recur however far out the search looks, so there are probably infinitely many; use --bounds to list those in a range.\n")
	case c.Complete:
		r.Printf("Probably complete: under %s of starts would lead to another.\n", percent(3*c.Unseen))
	default:
		r.Printf("Probably incomplete: about %s of starts lead to one that is not listed; narrow --bounds, or raise --restarts.\n", percent(c.Unseen))
	}
	if r.IsListUnproved() {
		r.Printf("%s that the list is complete; that needs a smooth formula, isolated %s and, for most formulas, --bounds.\n", r.paint(red, "Not proved"), r.words("minima", "maxima"))
	}
}

// IsListUnproved reports whether a proof that the list is complete was asked for in vain.
func (r Search) IsListUnproved() bool {
	return r.Proof != nil && r.Options.All && (r.Coverage == nil || !r.Coverage.Proved)
}

func percent(share float64) string {
	if share < 0.0095 {
		return format.Digits(100*share, 1) + "%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}
