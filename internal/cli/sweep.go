package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/flags"
	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/internal/picture"
	"github.com/nadir/nadir/internal/plot"
	"github.com/nadir/nadir/internal/report"
	"github.com/nadir/nadir/internal/session"
	"github.com/nadir/nadir/parse"
)

// This file holds --sweep.

// sweepSettings reads "a=0..10" or "a=1,2,5".
func (c *call) sweepSettings() (name string, settings []float64, err error) {
	const usualSteps, mostSteps = 11, 100_000
	defer nameFlag("sweep", &err)
	target, values, isNamed := parse.Whole(c.Sweep).Cut("=")
	if name = target.Text(); !isNamed || !session.IsDefinition(name+" = 0") || strings.Contains(name, "(") {
		return "", nil, target.Errorf("expected a name with a range or a list, as in a=0..10 or a=1,2,5")
	}
	from, to, isRange := values.Cut("..")
	parts := []parse.Span{from, to}
	if entries, _ := listed(values); !isRange && entries != nil {
		parts = entries
	} else if !isRange {
		parts = tuple(values)
	}
	for _, part := range parts {
		x, err := c.constant(part)
		if err != nil {
			return "", nil, err
		}
		settings = append(settings, x)
	}
	switch count := cmp.Or(int(c.Steps), usualSteps); {
	case !isRange && c.Steps > 0:
		return "", nil, values.Errorf("--steps is for a range, such as 0..10")
	case isRange && (count < 2 || count > mostSteps):
		return "", nil, fmt.Errorf("--steps takes from 2 to %d", mostSteps)
	case isRange:
		settings = evenly(settings[0], settings[1], count)
	}
	return name, settings, nil
}

// evenly spaces some numbers. It works on the ends' decimals, so that one between is 0.3, and not a rounding off that.
func evenly(first, last float64, count int) (numbers []float64) {
	from, _ := new(big.Rat).SetString(format.Scientific(first))
	step, _ := new(big.Rat).SetString(format.Scientific(last))
	step.Quo(step.Sub(step, from), big.NewRat(int64(count-1), 1))
	for ; len(numbers) < count; from.Add(from, step) {
		x, _ := from.Float64()
		numbers = append(numbers, x)
	}
	return numbers
}

func (c *call) sweep() error {
	for _, flag := range []string{"all", "prove", "digits", "trace", "errors", "derive", "profile", "surface", "format"} {
		if c.Gave(flag) {
			return fmt.Errorf("--%s does not go with --sweep; --set the name to one value", flag)
		}
	}
	if first := slices.IndexFunc(c.Given, flags.Option{Name: "sweep"}.SameFlag); first >= 0 && c.Given[first].Value != c.Sweep {
		return errors.New("--sweep moves one name; --set the others")
	}
	name, settings, err := c.sweepSettings()
	if err != nil {
		return err
	}
	c.scope.Definitions = maps.Clone(c.scope.Definitions)
	c.scope.Set(name, settings[0])
	f, err := c.objective()
	if err != nil {
		return err
	} else if !c.mentions(name) {
		return fmt.Errorf("--sweep: neither the formula nor a constraint or a bound has %s", name)
	}
	base, err := c.prepare(f, func(descent.Method) bool { return false })
	if err != nil {
		return err
	}
	steps, err := descent.Sweep(c.ctx, settings, func(setting float64) (descent.Objective, descent.Options, error) {
		c.scope.Definitions = maps.Clone(c.scope.Definitions) // a function keeps those that it was compiled with
		c.scope.Set(name, setting)
		f, err := c.scope.CompileProblem(c.problem)
		var options descent.Options
		if err == nil {
			options, err = c.searchOptions(f)
		}
		if err != nil {
			return nil, options, fmt.Errorf("at %s = %s, %w", name, format.Digits(setting, format.Shown), err)
		}
		options.Textbook = base.Options.Textbook
		base.progress.Sweep(name, setting)
		return f, options, nil
	})
	if base.progress.Erase(); err != nil {
		return err
	}
	r := report.Sweep{Printer: c.printer(), Name: name, Steps: steps, Maximize: c.maximizes(), Seed: uint64(c.Seed)}
	r.Print()
	c.Forget()
	if c.ctx.Err() != nil || !slices.ContainsFunc(steps, func(s descent.Step) bool { return s.Status == descent.Optimal }) {
		c.code = session.ExitNegative
	}
	if len(steps) < len(settings) {
		r.Note("The sweep was cut short after %d of %d settings.", len(steps), len(settings))
	}
	if err := c.writeAll(".csv", r.WriteCSV); err != nil || !c.Draws() {
		return err
	}
	return c.show(func(bool) plot.Figure { return picture.Sweep(r, c.title(c.problem.Formula)) })
}

// mentions reports whether the problem, its bounds or a definition has a name.
func (c *call) mentions(name string) (found bool) {
	trees := append(c.bodies(), c.problem.Constraints...)
	for _, d := range c.scope.Definitions {
		trees = append(trees, d.Body)
	}
	for _, tree := range trees {
		tree.WalkFree(nil, func(n *parse.Node) { found = found || n.Name == name })
	}
	return found || slices.ContainsFunc(c.Bounds, func(bounds string) bool { return strings.Contains(bounds, name) })
}
