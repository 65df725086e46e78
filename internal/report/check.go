package report

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/parse"
)

// This file words the verdicts on claimed derivatives.

// Check reports the verdicts on some claims about f. stopped says that time ran out.
func (p Printer) Check(f *autodiff.Function, verdicts []autodiff.Verdict, stopped bool) {
	if p.JSON {
		p.Object(format.JSON(p.checkJSON(f, verdicts)))
	} else {
		p.printVerdicts(f, verdicts, stopped)
	}
}

type partialJSON struct {
	Variable       string         `json:"variable"`
	Right          bool           `json:"right"`
	Checked        bool           `json:"checked"`
	Points         int            `json:"points"`
	Member         string         `json:"member,omitempty"`
	Counterexample *format.Named  `json:"counterexample"`
	Claimed        *format.Number `json:"claimed,omitempty"`
	True           *format.Number `json:"true,omitempty"`
	Derivative     *string        `json:"derivative"`
	Hint           *string        `json:"hint"`
}

func (p Printer) checkJSON(f *autodiff.Function, verdicts []autodiff.Verdict) (report struct {
	Partials []partialJSON `json:"partials"`
	format.Reading
}) {
	report.Reading = p.reading(f)
	for _, v := range verdicts {
		p := partialJSON{Variable: strings.Join(v.By, ","), Right: v.Right, Checked: v.Right || v.Mistake != nil, Points: v.Points}
		if m := v.Mistake; m != nil {
			if m.At != nil {
				p.Counterexample, p.Claimed, p.True = format.Name(f.Variable, m.At), new(format.Number(m.Claimed)), new(format.Number(m.True))
			}
			if m.Derivative != nil {
				p.Derivative = new(m.Derivative.String())
			}
			if m.Hint != "" {
				p.Hint = &m.Hint
			}
			if m.At != nil && len(v.By) == 1 && f.Variable(m.Variable) != v.By[0] {
				p.Member = f.Variable(m.Variable)
			}
		}
		report.Partials = append(report.Partials, p)
	}
	return report
}

func (p Printer) printVerdicts(f *autodiff.Function, verdicts []autodiff.Verdict, stopped bool) {
	width := 0
	for _, v := range verdicts {
		width = max(width, utf8.RuneCountInString(label(parse.Text, "f", v.By...)))
	}
	for _, v := range verdicts {
		p.Printf("%-*s  ", width, label(parse.Text, "f", v.By...))
		switch m := v.Mistake; {
		case v.Right:
			p.Printf("%s\n", p.paint(green, "right"))
		case m == nil && stopped:
			p.Printf("%s: stopped after %d points\n", p.paint(red, "could not check"), v.Points)
		case m == nil:
			p.Printf("%s: only %d points had sharp values; give --bounds inside the formula's domain\n", p.paint(red, "could not check"), v.Points)
		case p.Quiet:
			p.Printf("%s\n", p.paint(red, "WRONG"))
		default:
			indent := width + len("  WRONG   ")
			p.Printf("%s   %s\n", p.paint(red, "WRONG"), strings.Join(mistakeLines(f, v, indent), "\n"+strings.Repeat(" ", indent)))
		}
	}
}

// mistakeLines leads with the counterexample, unless the claim is for a whole vector or matrix: then the formula says more.
func mistakeLines(f *autodiff.Function, v autodiff.Verdict, indent int) (lines []string) {
	m := v.Mistake
	if m.Derivative != nil {
		lines = append(lines, "true derivative: "+m.Derivative.String())
	}
	if m.Hint != "" {
		lines = append(lines, "hint: "+m.Hint)
	}
	if m.At == nil {
		return lines
	}
	shown, member, point := 4, "", format.Point(f, m.At, nil)
	for shown < 17 && format.Digits(m.Claimed, shown-1) == format.Digits(m.True, shown-1) {
		shown++
	}
	if len(v.By) == 1 && f.Variable(m.Variable) != v.By[0] {
		member = "for " + f.Variable(m.Variable) + " "
	}
	const mostLines = 3
	if point = wrap(point, indent+len(member+"at ")); len(m.At) > format.Listed || strings.Count(point, "\n") >= mostLines {
		point = "a point that --json gives"
	}
	example := fmt.Sprintf("%sat %s: yours %s, true %s", member, point, format.Digits(m.Claimed, shown), format.Digits(m.True, shown))
	if member != "" && !strings.Contains(v.By[0], "[") {
		return append(lines, example)
	}
	return append([]string{example}, lines...)
}
