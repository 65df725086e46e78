package cli

import (
	"cmp"
	"fmt"
	"io"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/flags"
	"github.com/nadir/nadir/internal/picture"
	"github.com/nadir/nadir/internal/plot"
	"github.com/nadir/nadir/internal/report"
	"github.com/nadir/nadir/internal/session"
	"github.com/nadir/nadir/internal/spelling"
	"github.com/nadir/nadir/parse"
)

// This file sends pictures and files where the flags ask.

// checkOut refuses, before any work is done, a file that cannot be made.
func (c *call) checkOut() error {
	for _, name := range c.Flags.Out {
		if kind := flags.Kind(name); kind != ".svg" && kind != ".png" && (kind != ".csv" || c.command.name == "plot") {
			return fmt.Errorf("--out %s: the name must end in .svg or .png for a picture, or in .csv for a solution, a trace or predictions", name)
		}
	}
	if c.Surface && !c.DrawsFile() {
		return fmt.Errorf("--surface needs a file to draw in, as in --out surface.png")
	}
	return nil
}

// checkOutputs refuses a file that would replace an input. It is for when all of those have been opened.
func (c *call) checkOutputs() (err error) {
	for _, name := range c.Flags.Out {
		err = cmp.Or(err, c.CheckOutput(name))
	}
	return err
}

// writeAll writes each file of --out that is of a kind.
func (c *call) writeAll(kind string, write func(io.Writer) error) (err error) {
	for _, name := range c.Flags.Out {
		if flags.Kind(name) == kind {
			err = cmp.Or(err, c.WriteFile(name, write))
		}
	}
	return err
}

// show draws a figure wherever the flags ask for one. figure gets whether it is for a terminal.
func (c *call) show(figure func(coarse bool) plot.Figure) error {
	if c.Plot && !c.Flags.JSON {
		f := figure(true)
		if c.ctx.Err() != nil {
			return c.ctx.Err()
		}
		columns, rows := c.Window()
		rows = min(max(rows-8, 14), 24+4*min(len(f.Charts)-1, 1))
		c.Printf("\n%s", f.Text(min(columns, 100), max(rows, 8*len(f.Charts)/max(f.Columns, 1)), c.Colour))
	}
	if !c.DrawsFile() {
		return nil
	}
	f := figure(false)
	if c.ctx.Err() != nil { // parts of it are missing
		return c.ctx.Err()
	}
	return cmp.Or(c.writeAll(".svg", func(w io.Writer) error { return f.SVG(w, c.Size.Width, c.Size.Height) }),
		c.writeAll(".png", func(w io.Writer) error { return f.PNG(w, c.Size.Width, c.Size.Height) }))
}

// plot is min, with the picture as its main result.
func (c *call) plot() error {
	c.Plot = c.Plot || c.Flags.Out == nil
	f, err := c.objective()
	if err == nil && len(c.problem.Others) > 0 {
		return c.plotCurves(f)
	} else if err == nil {
		err = c.search(f)
	}
	c.code = session.ExitAnswer // a formula without a minimum has a picture too
	return err
}

// plotCurves draws several formulas, of which f is the sum.
func (c *call) plotCurves(f *autodiff.Function) error {
	if f.Dim() > 1 {
		return fmt.Errorf("curves in one picture share one variable, and these have %s; give the others values with --set", spelling.List(f.Names()))
	}
	options, err := c.searchOptions(f)
	if err != nil {
		return err
	}
	formulas := append([]*parse.Formula{c.problem.Formula}, c.problem.Others...)
	figure, err := picture.Curves(c.ctx, f, options, formulas)
	if err != nil {
		return err
	}
	c.printer().Curves(f.Variable(0), formulas)
	return c.show(func(bool) plot.Figure { return figure })
}

// scene returns the picture of a formula, with what a search found and some paths, any of which may be nil.
func (c *call) scene(f *autodiff.Function, options descent.Options, result *descent.Result, paths ...*report.Trace) picture.Scene {
	scene := picture.NewScene(c.ctx, f, options, result, paths...)
	if scene.Surface = c.Surface; c.problem != nil {
		scene.Title = c.title(c.problem.Formula)
	}
	return scene
}
