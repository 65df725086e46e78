package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent/roots"
	"github.com/nadir/nadir/internal/flags"
	"github.com/nadir/nadir/internal/picture"
	"github.com/nadir/nadir/internal/plot"
	"github.com/nadir/nadir/internal/report"
	"github.com/nadir/nadir/internal/session"
	"github.com/nadir/nadir/internal/spelling"
	"github.com/nadir/nadir/parse"
)

// This file holds the commands critical and solve.

// become goes on as another command, which a formula without one has turned out to ask for.
func (c *call) become(name string) error {
	c.command, c.isBare = findCommand(name), false
	if err := c.FlagParser.CheckUse(c.Given, name); err != nil {
		return err
	}
	return c.command.run(c)
}

// equationsText joins the operands of solve into one list.
func (c *call) equationsText() (parse.Span, error) {
	var list strings.Builder
	for k, operand := range c.args {
		text, err := c.text(operand)
		if err != nil {
			return text, err
		}
		if k > 0 && !isSeam(c.args[k-1], operand) {
			list.WriteString(",")
		}
		list.WriteString(" " + strings.TrimSpace(text.Text()))
	}
	return parse.Whole(list.String()[1:]), nil
}

func (c *call) findRoots() error {
	f, err := c.function(0)
	if err != nil {
		return err
	}
	isCritical, find := c.command.name == "critical", roots.Solutions
	if isCritical {
		find = roots.Critical
	} else if c.Draws() && f.Dim() > 2 {
		return errors.New("equations are drawn in one or two variables")
	}
	options, err := c.searchOptions(f)
	if err != nil {
		return err
	}
	ctx := c.ctx
	if c.Timeout == 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, proofTime)
		defer cancel()
	}
	c.Hold(true)
	result, err := find(ctx, f, roots.Options{Lower: options.Lower, Upper: options.Upper, Digits: int(c.Digits), Threads: int(c.Threads)})
	if err != nil {
		return err
	}
	r := report.Roots{Printer: c.printer(), Result: result, Variables: f, Dim: f.Dim(), IsCritical: isCritical, IsLaTeX: c.Format == "latex",
		IsBounded: options.Lower != nil || hasInequalities(f), TimedOut: errors.Is(ctx.Err(), context.DeadlineExceeded)}
	if r.Print(); len(result.Points) == 0 || result.Obstacle == roots.Cancelled {
		c.code = session.ExitNegative
	}
	c.Hold(false)
	if err := c.writeAll(".csv", r.WriteCSV); err != nil || !c.Draws() {
		return err
	}
	scene := picture.WithRoots(c.ctx, f, options, result.Points)
	if scene.Title, scene.Surface = c.title(c.problem.Formula), c.Surface; isCritical {
		return c.show(scene.Figure)
	}
	figure, err := scene.Equations()
	if err != nil {
		return err
	}
	return c.show(func(bool) plot.Figure { return figure })
}

func hasInequalities(f *autodiff.Function) bool {
	for k := range f.Constraints().Len() {
		if lower, upper := f.Constraints().Range(k); lower < upper {
			return true
		}
	}
	return false
}

// checkWrt refuses a formula that has other variables than those of --wrt.
func (c *call) checkWrt(f *autodiff.Function) error {
	if c.Wrt == nil || c.command.name == "grad" {
		return nil
	}
	for _, name := range c.Wrt {
		if !slices.Contains(f.Names(), name) {
			return fmt.Errorf("--wrt: there is no variable %s; the formula has %s", name, spelling.List(f.Names()))
		}
	}
	others := slices.DeleteFunc(f.Names(), func(name string) bool { return slices.Contains(c.Wrt, name) })
	if len(others) == 0 {
		return nil
	}
	advice := fmt.Sprintf("--set %s=1", strings.Join(others, "=1,"))
	if flags.UsedBy(c.FlagParser.Find("sweep"), c.command.name) && c.Sweep == "" {
		advice += fmt.Sprintf(", or see how the answer moves with --sweep %s=0..10", others[0])
	}
	return fmt.Errorf("nadir works with numbers, and has none for %s; write %s", spelling.List(others), advice)
}
