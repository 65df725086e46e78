package cli

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/prove"
)

// bare runs a formula that came without a command: it is minimized if it has variables, and otherwise evaluated.
func (c *call) bare() error {
	if kept := c.St; kept != nil && !c.gave("st") { // their variables are no reason to minimize 2 + 2
		c.St = nil
		if f, err := c.function(0); err == nil && f.Dim() == 0 {
			return c.printValue(f, nil)
		}
		c.St = kept
	}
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
	f, err := c.objective()
	if err != nil {
		return err
	}
	return c.search(f)
}

// searchOptions gathers the flags that steer a search, other than those of named methods.
func (c *call) searchOptions(v variables) (o descent.Options, err error) {
	o = descent.Options{Maximize: c.Maximize || c.command.name == "max", Restarts: int(c.Restarts), All: c.All, Seed: c.Seed, Threads: int(c.Threads)}
	if o.Start, err = c.point(v, "start", c.Start); err == nil {
		o.Lower, o.Upper, err = c.bounds(v)
	}
	return o, err
}

// prepare returns a report that lacks only its result, and whose options record the trace if one is wanted.
func (c *call) prepare(v variables, wantsTrace func(descent.Method) bool) (r report, err error) {
	r = report{call: c, variables: v, line: c.progressLine()}
	if r.options, err = c.searchOptions(v); err != nil {
		return r, err
	}
	settings, err := c.settings(descent.Auto)
	if err != nil {
		return r, err
	}
	if len(settings) > 1 {
		return r, errors.New("several methods or rates are for the command compare")
	}
	if r.options.Textbook = settings[0]; c.Trace || wantsTrace(r.options.Method) {
		r.trace = &trace{label: methodName(r.options.Method)}
		r.options.Observe = r.trace.record
	}
	r.options.Progress = func(descents int, best float64) {
		r.line.show(func() string { return fmt.Sprintf("%d descents, best %s", descents, digits(best, shownDigits)) })
	}
	return r, nil
}

// briefEvaluation is the cost, in operations, up to which a search that is stopped can soon give its best point.
const briefEvaluation = 2e8

func (c *call) search(f *autodiff.Function) error {
	r, err := c.prepare(f, func(m descent.Method) bool {
		return c.outKind() == ".csv" || c.draws() && f.Dim() <= 2 && (m != descent.Auto || c.Start != nil && c.Restarts == 1)
	})
	if err != nil {
		return err
	}
	r.fault, r.constraints, r.options.Constraints = f.Fault, f.Constraints(), f.Constraints()
	c.gate.hold(f.Cost(1) < briefEvaluation)
	if c.Prove {
		err = r.prove(f)
	} else if r.Result, err = descent.Minimize(c.ctx, f, r.options); err == nil && c.Restarts == 0 && r.options.Method == descent.Auto {
		r.Result = prove.Improve(c.ctx, f, r.options, r.Result)
	}
	r.line.erase()
	if err = errors.Join(err, r.trace.check()); err != nil {
		return err
	}
	r.conclude()
	if c.outKind() == ".csv" {
		if err := c.writeFile(c.Out, func(w io.Writer) error { return writeTraces(w, f, r.trace) }); err != nil {
			return err
		}
	}
	if !c.draws() {
		return nil
	}
	if r.Run != nil && r.Status != descent.Optimal { // show where it should have gone
		options := r.options
		options.Textbook = descent.Textbook{}
		if r.Result, err = descent.Minimize(c.ctx, f, options); err != nil {
			return err
		}
	}
	return c.show(c.newScene(f, r.options, r.Result, r.trace).figure)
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
