package cli

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/prove"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/report"
	"github.com/nadir/nadir/internal/session"
	"github.com/nadir/nadir/parse"
)

// This file holds the commands min and max, and what every search shares.

// bare runs a formula that came without a command: it is minimized if it has variables, and otherwise evaluated.
// An equation is solved.
func (c *call) bare() error {
	if c.Sweep != "" {
		return c.sweep()
	}
	if kept := c.St; kept != nil && !c.Gave("st") { // their variables are no reason to minimize 2 + 2
		c.St = nil
		if f, err := c.compile(0); err == nil && f.Dim() == 0 {
			c.showReading(f)
			return c.printValue(f, nil)
		}
		c.St = kept
	}
	f, err := c.compile(0)
	if fault, ok := errors.AsType[*parse.Error](err); ok && fault.Lack == parse.Solver {
		return c.become("solve")
	} else if err != nil {
		return err
	} else if goal := c.problem.Goal; goal == parse.Solve || goal == parse.Critical {
		return c.become(string(goal))
	}
	if c.showReading(f); f.Dim() == 0 {
		return c.printValue(f, nil)
	}
	return c.search(f)
}

func (c *call) minimize() error {
	if c.Sweep != "" {
		return c.sweep()
	}
	f, err := c.objective()
	if err != nil {
		return err
	}
	return c.search(f)
}

// searchOptions gathers the flags that steer a search, other than those of named methods.
func (c *call) searchOptions(v session.Variables) (o descent.Options, err error) {
	o = descent.Options{Maximize: c.maximizes(), Restarts: int(c.Restarts), All: c.All, Seed: uint64(c.Seed), Threads: int(c.Threads)}
	if o.Start, err = c.point(v, "start", c.Start); err == nil {
		o.Lower, o.Upper, o.Bounds, err = c.bounds(v)
	}
	if err == nil {
		o.Integer, err = c.members(v, "integer", c.Integer)
	}
	if err == nil {
		o.Binary, err = c.members(v, "binary", c.Binary)
	}
	return o, err
}

// A run is a search that is about to be made.
type run struct {
	report.Search
	f        *autodiff.Function
	trace    *report.Trace // may be nil
	progress *report.Progress
}

// prepare reads the options of a search, which record its trace if one is wanted.
func (c *call) prepare(f *autodiff.Function, wantsTrace func(descent.Method) bool) (r run, err error) {
	r = run{Search: report.Search{Printer: c.printer(), Fault: f.Fault, OddRoots: compiled.Of(f).HasOddRoots(), IsLaTeX: c.Format == "latex"}, f: f, progress: c.Progress()}
	if r.Options, err = c.searchOptions(f); err != nil {
		return r, err
	}
	settings, err := c.settings(descent.Auto)
	if err != nil {
		return r, err
	}
	if len(settings) > 1 {
		return r, errors.New("several methods or rates are for the command compare")
	}
	r.Options.Textbook, r.Options.Progress, r.Options.Narrowing = settings[0], r.progress.Search, r.progress.Plan
	if c.Trace || wantsTrace(r.Options.Method) {
		r.trace = &report.Trace{Label: methodName(r.Options.Method)}
		r.Options.Observe = r.trace.Record
	}
	const brief = 2e8 // operations in an evaluation, up to which a search that is stopped can soon give its best point
	c.Hold(compiled.Of(f).Cost(1) < brief)
	return r, nil
}

// conclude takes the error of a search. Without one it prints the report, remembers the result and sets the exit code.
func (c *call) conclude(r run, err error) error {
	r.progress.Erase()
	if err := errors.Join(err, r.trace.Check()); err != nil {
		return err
	}
	c.Hold(true)
	defer c.Hold(false)
	if r.Status != descent.Optimal || r.Proof != nil && !r.Proof.Proved || r.IsListUnproved() {
		c.code = session.ExitNegative
	}
	if c.IsOpen && r.At != nil && (r.Status == descent.Optimal || r.Status == descent.Stopped) {
		c.Remember(r.f, r.Minimum)
	} else {
		c.Forget()
	}
	// Constraints appear as they were typed, where each makes one row.
	isPlain := func(n *parse.Node) bool {
		return n.Kind == parse.Compare && !n.Chosen && n.Span.Source != nil && slices.Contains(c.St, *n.Span.Source)
	}
	if stated := compiled.Of(r.f).Constraints; len(c.St) == len(r.Rows) && len(stated) == len(r.Rows) {
		for k, text := range c.St {
			if isPlain(stated[k]) {
				r.Rows[k].Text = text
			}
		}
	}
	c.describe(r).Print()
	return nil
}

// describe completes the report of a search that has ended.
func (c *call) describe(r run) report.Search {
	r.TimedOut = errors.Is(c.ctx.Err(), context.DeadlineExceeded)
	if c.Trace {
		r.Trace = r.trace
	}
	return r.Search
}

func (c *call) search(f *autodiff.Function) error {
	if c.Gave("steps") {
		return errors.New("--steps goes with --sweep; a named method takes --iterations")
	}
	r, err := c.prepare(f, func(m descent.Method) bool {
		return c.Writes(".csv") && m != descent.Auto || c.Draws() && f.Dim() <= 2 && (m != descent.Auto || c.Start != nil && c.Restarts == 1)
	})
	if err != nil {
		return err
	}
	if c.Prove {
		err = c.prove(&r)
	} else {
		r.Result, err = descent.Minimize(c.ctx, f, r.Options)
	}
	if err == nil {
		err = c.estimate(&r)
	}
	if err == nil && (!c.Flags.Quiet || c.Digits > 0) {
		err = r.Refine(c.ctx, int(c.Digits))
	}
	if err := c.conclude(r, err); err != nil {
		return err
	}
	write := r.WriteSolution
	if c.Trace || r.Run != nil {
		write = func(w io.Writer) error { return report.WriteTraces(w, f.Dim(), f.Variable, r.trace) }
	}
	if err := c.writeAll(".csv", write); err != nil || !c.Draws() {
		return err
	}
	if r.Run != nil && r.Status != descent.Optimal { // show where it should have gone
		options := r.Options
		options.Textbook = descent.Textbook{}
		if r.Result, err = descent.Minimize(c.ctx, f, options); err != nil {
			return err
		}
	}
	return c.show(c.scene(f, r.Options, r.Result, r.trace).Figure)
}

func (c *call) prove(r *run) error {
	if r.Options.Method != descent.Auto {
		return errors.New("--prove does its own search, and takes no --method or --rate")
	}
	gaps, err := c.numberList("tolerance", c.Tolerance, positive, "above 0")
	if err != nil {
		return err
	}
	result, err := prove.Minimize(c.ctx, r.f, prove.Options{Options: r.Options, Gap: last(gaps), Closing: r.progress.Proof})
	if err == nil {
		r.Result, r.Proof = result.Result, &result.Proof
	}
	return err
}
