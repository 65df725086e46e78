// Package cli is the nadir command: flags in, reports out. It is the only
// package that prints. The command line and the REPL both go through
// [session.execute].
package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/term"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/internal/spelling"
	"github.com/nadir/nadir/parse"
)

// Exit codes.
const (
	exitAnswer      = 0
	exitNegative    = 1 // a negative verdict, or a wrong claim
	exitBadInput    = 2
	exitInterrupted = 130
)

// A session is what lasts from one command to the next.
type session struct {
	in     io.Reader
	out    *bufio.Writer
	errOut io.Writer

	terminal, errTerminal bool // whether out and errOut are terminals
	colour                bool
	flagParser            *flagParser
	scope                 autodiff.Scope
	folder                string // of the file being run
}

// A call is one command being run.
type call struct {
	*session
	flags
	ctx     context.Context
	command *command
	args    []string
	scope   autodiff.Scope // the session's, with --set applied
	read    *parse.Formula // once it has been
	code    int
}

type command struct {
	name, operands, summary string
	examples                string
	run                     func(*call) error
}

func commands() []command {
	return []command{
		{"min", "FORMULA", "Find the minimum; the default command", `nadir min 'x^4 - 5x^2 + x/2' --start x=1 --restarts 1
nadir min 'sum(i in 1..n, (x[i] - i)^2)' --set n=100 --bounds 0..50`, (*call).minimize},
		{"max", "FORMULA", "Find the maximum", `nadir max 'x*(10 - x)'`, (*call).minimize},
		{"grad", "FORMULA", "Show the derivatives, and their values at a point", `nadir grad 'x^2*sin(y)'
nadir grad 'x^2*sin(y)' --at x=1,y=pi/2 --hessian
nadir grad 'sum(i in 1..9, (x[i+1] - x[i])^2)' --format python`, (*call).grad},
		{"eval", "FORMULA", "Work out the value at a point", `nadir eval 'x^2*sin(y)' --at x=3,y=pi/2`, (*call).eval},
		{"check", "FORMULA CLAIM...", "Judge derivatives worked out by hand", `nadir check 'x^2*sin(y)' '2x*sin(y)' 'x^2*cos(y)'
nadir check 'x^3*y' 'df/dy=x^3' 'df/dx=3x^2*y' 'd2f/dxdy=3x^2'
nadir check 'sum(i in 1..5, x[i]^2)' 'x[k]=2x[k]'`, (*call).check},
		{"fit", "'y ~ MODEL' FILE", "Fit a model's parameters to data", `nadir fit 'y ~ a*exp(-b*x) + c' decay.csv --plot
nadir fit 'passed ~ a + b*hours' exams.xlsx --loss logistic
nadir fit 'v ~ g*t' drop.csv --column t='Time (s)' --sigma dv`, (*call).fit},
		{"plot", "FORMULA", "Draw the curve or the contours, with the minima marked", `nadir plot 'sin(3x) + x^2/4'
nadir plot '(x^2 + y - 11)^2 + (x + y^2 - 7)^2' --out himmelblau.png
nadir plot 'x*exp(-x^2 - y^2)' --surface --out surface.svg`, (*call).plot},
		{"compare", "FORMULA", "Run several methods or rates from one start", `nadir compare 'x^2 + 10y^2' --start 4,3
nadir compare 'x^2 + 2y^2' --start 4,3 --rate 0.01,0.1,0.5 --out rates.svg`, (*call).compare},
	}
}

func findCommand(name string) *command {
	for _, c := range commands() {
		if c.name == name {
			return &c
		}
	}
	return nil
}

func commandNames() (names []string) {
	for _, c := range commands() {
		names = append(names, c.name)
	}
	return names
}

// Main runs the command line of this process, and returns its exit code.
func Main() int {
	signal.Ignore(syscall.SIGPIPE) // so that a closed pipe is an error to report
	s := &session{in: os.Stdin, out: bufio.NewWriter(os.Stdout), errOut: os.Stderr, flagParser: newFlagParser(),
		terminal: term.IsTerminal(int(os.Stdout.Fd())), errTerminal: term.IsTerminal(int(os.Stderr.Fd()))}
	s.colour = s.terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	code, err := s.execute(os.Args[1:])
	if err != nil {
		s.complain("nadir: ", err, slices.Contains(os.Args, "--json"))
	}
	if err := s.out.Flush(); err != nil {
		fmt.Fprintf(s.errOut, "nadir: cannot write the output: %v\n", cause(err))
		return exitBadInput
	}
	return code
}

// execute runs one command, given as words.
func (s *session) execute(words []string) (code int, err error) {
	c := &call{session: s, scope: s.scope}
	if c.flags, err = s.flagParser.parse(words); err != nil {
		return exitBadInput, err
	}
	if c.Threads > 0 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(min(int(c.Threads), runtime.GOMAXPROCS(0))))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if c.ctx = ctx; c.Timeout > 0 {
		var cancel context.CancelFunc
		c.ctx, cancel = context.WithTimeout(ctx, c.Timeout.duration())
		defer cancel()
	}
	switch err = c.dispatch(); {
	case ctx.Err() != nil:
		return exitInterrupted, err
	case err != nil:
		return exitBadInput, err
	}
	return c.code, nil
}

func (c *call) dispatch() error {
	c.args = c.Words
	if len(c.args) > 0 && c.args[0] == "help" {
		c.Help, c.args = true, c.args[1:]
	}
	if len(c.args) > 0 {
		if c.command = findCommand(c.args[0]); c.command != nil {
			c.args = c.args[1:]
		}
	}
	switch {
	case c.Version:
		c.printf("%s\n", version())
		return nil
	case c.Help:
		return c.help()
	case c.command == nil && len(c.args) == 0:
		return c.help()
	case c.command == nil:
		// A lone word is a formula too, but hardly one that anybody minimizes.
		if near := spelling.Nearest(c.args[0], append(commandNames(), "help")); near != "" && isWord(c.args[0]) {
			return fmt.Errorf("there is no command %s; did you mean %s?", c.args[0], near)
		}
		c.command = findCommand("min")
		c.command.run = (*call).bare
	}
	if err := c.flagParser.checkUse(c.given, c.command.name); err != nil {
		return err
	}
	if err := errors.Join(c.checkOut(), c.applySet()); err != nil {
		return err
	}
	return c.command.run(c)
}

func isWord(text string) bool {
	return len(text) > 2 && !strings.ContainsFunc(text, func(r rune) bool { return r|0x20 < 'a' || r|0x20 > 'z' })
}

func (s *session) printf(format string, args ...any) { fmt.Fprintf(s.out, format, args...) }

// note writes a line on standard error that is not a fault.
func (s *session) note(format string, args ...any) { fmt.Fprintf(s.errOut, format+"\n", args...) }

// complain reports an error on standard error and, if JSON was asked for, as an object too.
func (s *session) complain(prefix string, err error, asJSON bool) {
	s.out.Flush() // keeps the two streams in order; a failure shows again at the last flush
	fmt.Fprintf(s.errOut, "%s%v\n", prefix, err)
	if !asJSON {
		return
	}
	report := struct {
		Error  string `json:"error"`
		Column *int   `json:"column"`
	}{Error: err.Error()}
	if fault := (*parse.Error)(nil); errors.As(err, &fault) && fault.Column > 0 {
		report.Error, report.Column = fault.Message, &fault.Column
	}
	printJSON(s, report)
}

// window returns the size of the terminal in characters.
func (s *session) window() (columns, rows int) {
	if columns, rows, err := term.GetSize(int(os.Stdout.Fd())); err == nil && s.terminal {
		return max(columns, 40), rows
	}
	return 80, 30
}
