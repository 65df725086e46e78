package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent"
)

// bare runs a formula that came without a command: it is minimized if it has variables, and otherwise evaluated.
func (c *call) bare() error {
	f, err := c.function(0)
	if err != nil {
		return err
	}
	if f.Dim() == 0 {
		return c.printValue(f, nil)
	}
	return c.search(f)
}

func (c *call) minimize() error {
	f, err := c.function(0)
	if err != nil {
		return err
	}
	if f.Dim() == 0 {
		return errors.New("the formula has no variables, so there is nothing to minimize")
	}
	return c.search(f)
}

// options gathers the flags that steer a search.
func (c *call) options(v variables) (o descent.Options, err error) {
	o = descent.Options{Maximize: c.Maximize || c.command.name == "max", Restarts: int(c.Restarts), All: c.All, Seed: c.Seed, Threads: int(c.Threads)}
	if o.Start, err = c.point(v, "start", c.Start); err == nil {
		o.Lower, o.Upper, err = c.bounds(v)
	}
	return o, err
}

func (c *call) search(f *autodiff.Function) error {
	options, err := c.options(f)
	if err != nil {
		return err
	}
	line := c.progressLine()
	options.Progress = func(descents int, best float64) {
		line.show(func() string { return fmt.Sprintf("%d descents, best %s", descents, digits(best, shownDigits)) })
	}
	result, err := descent.Minimize(c.ctx, f, options)
	line.erase()
	if err != nil {
		return err
	}
	r := report{call: c, Result: result, variables: f, options: options, fault: f.Fault}
	if result.Status != descent.Optimal {
		c.code = exitNegative
	}
	if c.JSON {
		printJSON(c.session, r.json())
	} else {
		r.print()
	}
	return nil
}

// A progressLine rewrites one line on a terminal, once a command has run for half a second.
type progressLine struct {
	*session
	due   time.Time
	shown bool
}

func (s *session) progressLine() *progressLine {
	return &progressLine{session: s, due: time.Now().Add(500 * time.Millisecond)}
}

func (p *progressLine) show(text func() string) {
	if p.errTerminal && time.Now().After(p.due) {
		p.due, p.shown = time.Now().Add(100*time.Millisecond), true
		fmt.Fprintf(p.errOut, "\r%s (Ctrl-C stops)\x1b[K", text())
	}
}

func (p *progressLine) erase() {
	if p.shown {
		fmt.Fprint(p.errOut, "\r\x1b[K")
	}
}
