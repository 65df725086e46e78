package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/nadir/nadir/internal/flags"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/session"
	"github.com/nadir/nadir/internal/spelling"
	"github.com/nadir/nadir/parse"
)

const overview = `nadir finds the minimum of a formula.

Examples:
  nadir '(x-1)^2 + 2y^2'
  nadir -f 'x*exp(-x)' --bounds x=0..
  nadir 'x*sin(x)' --bounds -10..10 --all
  nadir 'sum(i in 1..9, 100*(x[i+1] - x[i]^2)^2 + (1 - x[i])^2)'
`

const formulaHelp = `Formulas:
  Arithmetic    + - * / ^     -x^2 is -(x^2)
  Shorthand     2xy  2(x+1)(x-1)  2pir  x²  √x  |x-1|  sin^2 x  ln x  n!  f(x, y) = ...
  LaTeX         \frac{1}{x}  \sqrt[3]{x}  e^{-x^2}  \sum_{i=1}^{n} x_i^2
  Sentences     maximize xy subject to x + y = 3, x, y >= 0     x^3 - 3x on [0, 2]
  Constants     pi  e         more by --set a=3
  Branches      ifelse(x > 0, a, b)   x > 0 ? a : b   and  or  not(...)
  Names         let r = x^2 + y^2; r + sin(r)
  Tables        let A = [[1, 2], [3, 4]]; A[1,2]*x
  Matrices      A*x  A'  x .* y  ||A x - b||  trace(A)     --shape A=5x3  --set b=@b.csv
  Loops         sum(i in 1..n, x[i]^2)   prod(...)   mean(...)   min(...)   max(...)
Every other name is a variable. @FILE reads a formula from a file, and - from standard input.
`

const sessionHelp = `A session runs the commands and flags of the command line, with no need for quotes:
  a = 100                               define a constant
  f(x, y) = (1-x)^2 + a*(y-x^2)^2       and a function, which follows later changes to a
  min f --start -1.2,1 --plot           any command; without a formula it takes the last one
  check f, -2(1-x), 2a*(y-x^2)          commas part the claims
  f(0, 0) + best                        a formula without variables is worked out
  min f --start best                    best, best.x: the last result
`

func helpTopics() []string {
	return append([]string{"formulas", "functions", "session"}, commandNames()...)
}

func (c *call) help() error {
	if c.command != nil && c.command.name == "help" {
		c.command = nil
		if len(c.args) == 0 && c.IsOpen {
			return c.helpTopic("session")
		} else if len(c.args) > 0 {
			c.command = findCommand(c.args[0])
			if c.command == nil {
				return c.helpTopic(c.args[0])
			}
		}
	}
	table := tabwriter.NewWriter(c.Printer.Out, 0, 0, 2, ' ', 0)
	name, footer := "min", ""
	if c.command == nil {
		c.Printf("%s\nCommands:\n", overview)
		for _, command := range commands() {
			fmt.Fprintf(table, "  %s %s\t%s\n", command.name, command.operands, command.summary)
		}
		table.Flush()
		footer = "\nMore: nadir COMMAND --help, nadir help formulas, nadir help functions, nadir help session\n"
	} else {
		name = c.command.name
		c.Printf("nadir %s %s\n%s.\n\nExamples:\n  %s\n", name, c.command.operands, c.command.summary, strings.ReplaceAll(c.command.examples, "\n", "\n  "))
	}
	c.Printf("\nFlags:\n")
	for _, flag := range c.FlagParser.All() {
		if flags.UsedBy(flag, name) {
			short := "   "
			if flag.Short != 0 {
				short = fmt.Sprintf("-%c,", flag.Short)
			}
			fmt.Fprintf(table, "  %s --%s %s\t%s\n", short, flag.Name, flag.PlaceHolder, flag.Help)
		}
	}
	table.Flush()
	c.Printf("%s", footer)
	return nil
}

func (c *call) helpTopic(topic string) error {
	switch {
	case topic == "formulas":
		c.Printf("%s", formulaHelp)
	case topic == "session" || topic == "best" || session.FindOwnCommand(topic) != nil:
		c.Printf("%s\n", sessionHelp)
		table := tabwriter.NewWriter(c.Printer.Out, 0, 0, 2, ' ', 0)
		for _, command := range session.OwnCommands() {
			fmt.Fprintf(table, "  %s %s\t%s\n", command.Name, command.Operands, command.Summary)
		}
		table.Flush()
		c.Printf("\nMore: help TOPIC, for %s.\n", spelling.List(slices.DeleteFunc(helpTopics(), func(t string) bool { return t == "session" || t == "help" })))
	case topic == "functions" || slices.Contains(parse.Functions(), topic) && !slices.Contains([]string{"sum", "prod", "mean", "ifelse", "ln"}, topic):
		table := tabwriter.NewWriter(c.Printer.Out, 0, 0, 2, ' ', 0)
		for _, o := range op.Table {
			if o.Help != "" && (topic == "functions" || topic == o.Name) {
				fmt.Fprintf(table, "%s(%s)\t%s\n", o.Name, "x, y"[:3*o.Arity()-2], o.Help)
			}
		}
		for _, r := range parse.Rewordings() {
			if topic == "functions" || topic == r.Name {
				fmt.Fprintf(table, "%s(x)\t%s\n", r.Name, r.Formula)
			}
		}
		if topic == "functions" || topic == parse.Voigt {
			fmt.Fprintf(table, "voigt(x, s, g)\tthe Voigt profile of unit area, for a Gaussian's sigma s and a Lorentzian's half width g\n")
		}
		for _, f := range parse.MatrixFunctions() {
			if topic == "functions" || topic == f.Name {
				fmt.Fprintf(table, "%s(%s)\t%s\n", f.Name, f.Arguments, f.Help)
			}
		}
		table.Flush()
	default:
		return fmt.Errorf("there is no help on %s; the topics are %s", topic, spelling.List(helpTopics()))
	}
	return nil
}

// release is set by the linker in release builds.
var release string

func version() string {
	name := release
	if info, ok := debug.ReadBuildInfo(); ok && name == "" {
		name = info.Main.Version
	}
	return fmt.Sprintf("nadir %s (%s/%s, %s kernels)", strings.Trim(name, "()"), runtime.GOOS, runtime.GOARCH, lanes.Path())
}
