package report

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/parse"
)

// This file prints closed forms and long decimals.

// saysMore reports whether a closed form is anything but a whole number.
func saysMore(form string) bool { return strings.Trim(form, "-0123456789") != "" }

// printPoint writes a label, a value and a point. Below them come any closed forms that say more than those do.
func (r Search) printPoint(label, colour string) {
	const exactly = "exactly"
	lines := [][3]string{{label, valueText(r.Minimum), format.Point(r, r.At, r.AtError)}}
	if e := r.Exact; e != nil && (saysMore(e.Value) || slices.ContainsFunc(e.At, saysMore)) {
		lines = append(lines, [3]string{exactly, e.Value, format.PointOf(r, len(e.At), func(i int) string { return e.At[i] })})
	}
	width := max(len(lines[0][1]), len(lines[len(lines)-1][1]))
	for _, line := range lines {
		head := padded(line[0], len(label)) + "  " + line[1]
		if line[2] == "" {
			r.Printf("%s\n", head)
			continue
		}
		gap := strings.Repeat(" ", width-len(line[1]))
		r.Printf("%s   at %s\n", r.paint(colour, head)+gap, wrap(line[2], len(head+gap)+6))
	}
}

func padded(text string, width int) string {
	return text + strings.Repeat(" ", max(width-utf8.RuneCountInString(text), 0))
}

// printDigits gives each number a line, unbroken so that it can be copied.
func (p Printer) printDigits(digits *format.Written, name func(i int) string) {
	labels, width := []string{"value"}, 0
	for i := range digits.At {
		labels = append(labels, name(i))
	}
	texts := append([]string{digits.Value}, digits.At...)
	for k, label := range labels {
		if texts[k] != "" {
			width = max(width, utf8.RuneCountInString(label))
		}
	}
	for k, text := range texts {
		if text != "" {
			p.Printf("%s  %s\n", p.paint(dim, padded(labels[k], width)), text)
		}
	}
}

// latex sets a name, a closed form or a number.
func latex(text string) string {
	n, err := parse.Parser{Defined: func(name string) parse.Meaning {
		if name == text && name != "e" && name != "pi" {
			return parse.Variable
		}
		return parse.Unknown
	}}.Expression(parse.Whole(text))
	if err != nil {
		return `\text{` + parse.LaTeXText(text) + `}`
	}
	if size, isNegative := strings.CutPrefix(text, "-"); isNegative && n.Kind == parse.Div {
		return "-" + latex(size)
	}
	return n.Print(parse.LaTeX)
}

// equated sets a name with its closed form, or else its long or its usual digits.
func equated(name, form, digits, usual string) string {
	if form != "" {
		return name + " = " + latex(form)
	}
	mantissa, exponent, isScientific := strings.Cut(cmp.Or(digits, usual), "e")
	if isScientific {
		mantissa += ` \times 10^{` + exponent + `}`
	}
	return name + ` \approx ` + mantissa
}

// entry returns the text of variable i, or with -1 of the value. w may be nil.
func entry(w *format.Written, i int) string {
	switch {
	case w == nil:
		return ""
	case i < 0:
		return w.Value
	}
	return w.At[i]
}

func latexPoint(name func(i int) string, at, errs []float64, exact, digits *format.Written) string {
	var parts []string
	for i := range at {
		parts = append(parts, equated(latex(name(i)), entry(exact, i), entry(digits, i), format.Coordinate(at, errs, i)))
	}
	return strings.Join(parts, `,\; `)
}

func (r Search) printPointInLaTeX() {
	r.Printf("%s \\quad\\text{at}\\quad %s\n", equated(r.words(`\min f`, `\max f`), entry(r.Exact, -1), entry(r.Digits, -1), valueText(r.Minimum)),
		latexPoint(r.Variable, r.At, r.AtError, r.Exact, r.Digits))
	for k, row := range r.Rows {
		if row.Active && !math.IsNaN(row.Multiplier) {
			r.Printf("%s\n", equated(`\lambda_{`+format.Digits(float64(k+1), format.Shown)+`}`, row.Exact, "", format.Digits(row.Multiplier, 7)))
		}
	}
}
