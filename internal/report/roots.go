package report

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/nadir/nadir/descent/roots"
	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/internal/spelling"
)

// Roots are the solutions of some equations, or the critical points of a formula.
type Roots struct {
	Printer
	*roots.Result
	Variables           format.Variables
	Dim                 int
	IsCritical, IsLaTeX bool
	IsBounded, TimedOut bool
}

// Print writes the report.
func (r Roots) Print() {
	switch {
	case r.JSON:
		r.Object(format.Extend(r.Result, struct {
			Message string `json:"message,omitempty"`
		}{r.doubt()}))
		return
	case r.Quiet || r.IsLaTeX:
		for _, p := range r.Points {
			r.Printf("%s\n", r.line(p))
		}
		if !r.Complete {
			r.Note("%s", r.doubt())
		} else if len(r.Points) == 0 {
			r.Note("Proved: there are none.")
		}
		return
	}
	noun := map[bool]string{true: "critical point", false: "solution"}[r.IsCritical]
	heading, scope := spelling.Count(len(r.Points), noun), map[bool]string{true: " within the bounds"}[r.IsBounded]
	switch {
	case len(r.Points) == 0 && r.Complete:
		r.Printf("%s; %s: there are none%s\n", r.paint(red, "no "+noun), r.paint(green, "proved"), scope)
	case len(r.Points) == 0:
		r.Printf("%s\n", r.paint(red, "no "+noun+" found"))
	case r.Complete:
		r.Printf("%s; %s: there are no others%s\n", r.paint(bold, heading), r.paint(green, "proved"), scope)
	case r.Obstacle == roots.Curves:
		r.Printf("%s\n", r.paint(bold, "infinitely many "+noun+"s"))
	default:
		r.Printf("%s\n", r.paint(bold, heading))
	}
	r.printPoints()
	for k, p := range r.Points {
		if p.Digits != nil {
			r.Printf("\n%s\n", r.paint(dim, noun+" "+strconv.Itoa(k+1)))
			r.printDigits(p.Digits, r.Variable)
		}
	}
	if !r.Complete {
		r.Printf("%s\n", sentences(r.doubt()))
	}
}

// line writes a point alone: its coordinates, or LaTeX.
func (r Roots) line(p roots.Point) string {
	if !r.IsLaTeX {
		var texts []string
		for i, x := range p.At {
			texts = append(texts, cmp.Or(entry(p.Digits, i), format.Digits(x, format.Shown)))
		}
		return strings.Join(texts, " ")
	}
	text := latexPoint(r.Variable, p.At, nil, p.Exact, p.Digits)
	if r.IsCritical {
		text = `\text{` + string(p.Type) + `}\quad ` + equated("f", entry(p.Exact, -1), entry(p.Digits, -1), format.Digits(p.Value, format.Shown)) + ` \quad\text{at}\quad ` + text
	}
	return text
}

// numberWriter returns a function that writes a number, and its closed form if that says more. It has the digits to tell the points apart.
func (r Roots) numberWriter() func(x float64, form string) string {
	const all = 17
	digits, seen := format.Shown, map[string]bool{}
	for _, p := range r.Points {
		if text := format.Point(r.Variables, p.At, nil); seen[text] {
			digits = all
		} else {
			seen[text] = true
		}
	}
	return func(x float64, form string) string {
		if saysMore(form) {
			return form + " = " + format.Digits(x, digits)
		}
		return format.Digits(x, digits)
	}
}

func (r Roots) printPoints() {
	const mostColumns = 6
	if len(r.Points) == 0 {
		return
	}
	heading := []string{""}
	if r.IsCritical {
		heading = append(heading, "type", "value")
	}
	for i := 0; i < r.Dim && r.Dim <= mostColumns; i++ {
		heading = append(heading, r.Variable(i))
	}
	if r.Dim > mostColumns {
		heading = append(heading, "at")
	}
	for k := range r.Points[0].Multipliers {
		heading = append(heading, "multiplier"+strings.Repeat(" "+strconv.Itoa(k+1), min(len(r.Points[0].Multipliers)-1, 1)))
	}
	rows, withForm := [][]string{heading}, r.numberWriter()
	for k, p := range r.Points {
		row := []string{strconv.Itoa(k + 1)}
		if r.IsCritical {
			row = append(row, string(p.Type), withForm(p.Value, entry(p.Exact, -1)))
		}
		for i := 0; i < r.Dim && r.Dim <= mostColumns; i++ {
			row = append(row, withForm(p.At[i], entry(p.Exact, i)))
		}
		if r.Dim > mostColumns {
			row = append(row, format.Point(r.Variables, p.At, nil))
		}
		for j, multiplier := range p.Multipliers {
			row = append(row, withForm(multiplier, slices.Concat(p.ExactMultipliers, make([]string, len(p.Multipliers)))[j]))
		}
		if p.Curve {
			row = append(row, "one of a continuum")
		}
		rows = append(rows, row)
	}
	r.printTable(rows)
}

// doubt says why the list is not proved complete, and what to change.
func (r Roots) doubt() string {
	place := func(points [][]float64) string {
		const most = 3
		var places []string
		for _, x := range points[:min(len(points), most)] {
			places = append(places, format.Point(r.Variables, x, roughly(x, 1e-7)))
		}
		if len(points) > most {
			places = append(places, strconv.Itoa(len(points)-most)+" more")
		}
		return strings.Join(places, " or ")
	}
	text := ""
	switch r.Obstacle {
	case roots.Cancelled:
		text = map[bool]string{true: "The time ran out, so there may be others; narrow --bounds, or raise --timeout.", false: "Interrupted, so there may be others."}[r.TimedOut]
	case roots.Memory, roots.Effort:
		text = "The search could not cover the region, so there may be others; give narrower --bounds."
	case roots.Multitude:
		text = "These are a few of very many; use --bounds to list those in a range."
	case roots.Unbounded:
		text = fmt.Sprintf("The search covers each variable up to a distance of %s, and there may be others beyond; give --bounds for a proof.", format.Outward(r.Reach, 2, false))
	case roots.Curves:
		text = "A curve or a region of them has one row, and could hide others close to it."
	case roots.Precision:
		text = "There are " + map[bool]string{true: "none", false: "no others"}[len(r.Points) == 0] + ", unless very close to " + place(r.Near) + "."
	}
	if r.Kinks != nil {
		text += " The formula has no derivative at " + place(r.Kinks) + ", which a textbook may count as critical too."
	}
	return text
}

// WriteCSV writes a row for each point.
func (r Roots) WriteCSV(w io.Writer) error {
	out, skip := csv.NewWriter(w), map[bool]int{false: 2}[r.IsCritical]
	row := []string{"type", "value"}
	for i := range r.Dim {
		row = append(row, r.Variable(i))
	}
	out.Write(headings(row[skip:]))
	for _, p := range r.Points {
		row = []string{string(p.Type), csvNumber(p.Value)}
		for _, x := range p.At {
			row = append(row, csvNumber(x))
		}
		out.Write(row[skip:])
	}
	out.Flush()
	return out.Error()
}
