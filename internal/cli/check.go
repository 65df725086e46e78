package cli

import (
	"errors"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/parse"
)

type partialJSON struct {
	Variable       string     `json:"variable"`
	Right          bool       `json:"right"`
	Checked        bool       `json:"checked"`
	Points         int        `json:"points"`
	Member         string     `json:"member,omitempty"`
	Counterexample *jsonPoint `json:"counterexample"`
	Claimed        *number    `json:"claimed,omitempty"`
	True           *number    `json:"true,omitempty"`
	Derivative     *string    `json:"derivative"`
	Hint           *string    `json:"hint"`
}

func (c *call) check() error {
	if c.lastFormula != nil && len(c.args) > 0 && startsWith(c.args[0], "d∂") && strings.Contains(c.args[0], "=") && !isDefinition(c.args[0]) {
		c.args = append([]string{c.lastFormula.Text()}, c.args...) // the first operand is a claim already
	}
	f, err := c.function(math.MaxInt - 1)
	if err != nil {
		return err
	}
	if f.Dim() == 0 {
		return errors.New("the formula has no variables, so it has no gradient")
	}
	var claims []parse.Claim
	for _, operand := range c.args[min(1, len(c.args)):] {
		text, err := c.text(operand)
		if err != nil {
			return err
		}
		for _, part := range tuple(text) {
			claim, err := c.parser().Claim(part, func(name string) bool { _, count := f.Find(name); return count > 0 })
			if err != nil {
				return err
			}
			claims = append(claims, claim)
		}
	}
	options := autodiff.CheckOptions{Seed: c.Seed}
	if options.Lower, options.Upper, err = c.bounds(f); err != nil {
		return err
	}
	verdicts, err := f.Check(c.ctx, claims, options)
	if err != nil {
		return err
	}
	for _, v := range verdicts {
		if !v.Right {
			c.code = exitNegative
		}
	}
	if c.JSON {
		printJSON(c.session, checkJSON(f, verdicts))
	} else {
		c.printVerdicts(f, verdicts)
	}
	return nil
}

func checkJSON(f *autodiff.Function, verdicts []autodiff.Verdict) (report struct {
	Partials []partialJSON `json:"partials"`
}) {
	for _, v := range verdicts {
		p := partialJSON{Variable: strings.Join(v.By, ","), Right: v.Right, Checked: v.Right || v.Mistake != nil, Points: v.Points}
		if m := v.Mistake; m != nil {
			p.Counterexample, p.Claimed, p.True = pointJSON(f, m.At), new(number(m.Claimed)), new(number(m.True))
			if m.Derivative != nil {
				p.Derivative = new(m.Derivative.String())
			}
			if m.Hint != "" {
				p.Hint = &m.Hint
			}
			if len(v.By) == 1 && f.Variable(m.Variable) != v.By[0] {
				p.Member = f.Variable(m.Variable)
			}
		}
		report.Partials = append(report.Partials, p)
	}
	return report
}

func (c *call) printVerdicts(f *autodiff.Function, verdicts []autodiff.Verdict) {
	width := 0
	for _, v := range verdicts {
		width = max(width, utf8.RuneCountInString(label(parse.Text, v.By...)))
	}
	for _, v := range verdicts {
		c.printf("%-*s  ", width, label(parse.Text, v.By...))
		switch m := v.Mistake; {
		case v.Right:
			c.printf("%s\n", c.paint(green, "right"))
		case m == nil && c.ctx.Err() != nil:
			c.printf("%s: stopped after %d points\n", c.paint(red, "could not check"), v.Points)
		case m == nil:
			c.printf("%s: only %d points had sharp values; give --bounds inside the formula's domain\n", c.paint(red, "could not check"), v.Points)
		case c.Quiet:
			c.printf("%s\n", c.paint(red, "WRONG"))
		default:
			shown, member, indent := 4, "", strings.Repeat(" ", width+10)
			for shown < 17 && digits(m.Claimed, shown-1) == digits(m.True, shown-1) {
				shown++
			}
			if len(v.By) == 1 && f.Variable(m.Variable) != v.By[0] {
				member = "for " + f.Variable(m.Variable) + " "
			}
			c.printf("%s   %sat %s: yours %s, true %s\n", c.paint(red, "WRONG"), member, wrap(pointText(f, m.At, nil), len(indent)), digits(m.Claimed, shown), digits(m.True, shown))
			if m.Derivative != nil {
				c.printf("%strue derivative: %s\n", indent, m.Derivative)
			}
			if m.Hint != "" {
				c.printf("%shint: %s\n", indent, m.Hint)
			}
		}
	}
}
