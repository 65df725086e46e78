// Package cli is the nadir command: flags in, reports out. It is the only
// package that prints. The command line and the REPL both go through
// [session.execute].
package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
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
	out    output
	gate   *gate
	errOut io.Writer

	terminal, errTerminal bool // whether out and errOut are terminals
	colour                bool
	flagParser            *flagParser
	scope                 autodiff.Scope
	folder                string // of the file being run

	// The rest is for the REPL and its files.
	inSession, quitting bool
	definitions         []definition
	inherited, kept     []option // flags that the session was started with, and that set has added
	lastFormula         *parse.Span
	lastFit             []string
	best                *result
	running             []string                   // the files being run, outermost first
	saved               map[string]string          // what save last wrote to each path
	confirm             func(question string) bool // nil without a terminal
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
		{"run", "FILE", "Run a file of session lines; nadir alone opens a session", `nadir run examples/can.nadir --echo`, nil},
		{"completion", "SHELL", "Print the Tab completion script for bash, zsh or fish", `source <(nadir completion bash)
nadir completion fish > ~/.config/fish/completions/nadir.fish`, (*call).completion},
		{"help", "[TOPIC]", "Explain a command, formulas, functions or session", `nadir help formulas`, (*call).help},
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

func newSession(in io.Reader, out, errOut io.Writer) *session {
	return &session{in: in, out: bufio.NewWriter(out), errOut: errOut, gate: &gate{}, flagParser: newFlagParser()}
}

// Main runs the command line of this process, and returns its exit code.
func Main() int {
	// A small command ends before its first collection is due. After that one, memory counts again.
	usual := debug.SetGCPercent(400)
	runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, usual)
	signal.Ignore(syscall.SIGPIPE) // so that a closed pipe is an error to report
	s := newSession(os.Stdin, os.Stdout, os.Stderr)
	s.terminal, s.errTerminal = term.IsTerminal(int(os.Stdout.Fd())), term.IsTerminal(int(os.Stderr.Fd()))
	s.colour = s.terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	code, err := exitAnswer, error(nil)
	if line := os.Getenv("COMP_LINE"); line != "" {
		s.completeForShell(line)
	} else if code, err = s.execute(os.Args[1:]); err != nil {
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
	if err := c.readWords(words); err != nil {
		return exitBadInput, err
	}
	if !c.Help && !c.Version && !s.inSession && (c.command == nil || c.command.name == "run") {
		return c.openSession()
	}
	if c.Threads > 0 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(min(int(c.Threads), runtime.GOMAXPROCS(0))))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if c.Prove && c.Timeout == 0 {
		c.Timeout = seconds(proofTime)
	}
	if c.ctx = ctx; c.Timeout > 0 {
		var cancel context.CancelFunc
		c.ctx, cancel = context.WithTimeout(ctx, c.Timeout.duration())
		defer cancel()
	}
	switch code, err = c.watch(); {
	case errors.Is(err, context.Canceled):
		return exitInterrupted, errors.New("interrupted before this was done")
	case ctx.Err() != nil:
		return exitInterrupted, err
	case errors.Is(err, context.DeadlineExceeded):
		return exitNegative, errors.New("the time ran out before this was done; raise --timeout")
	case err != nil:
		return exitBadInput, err
	}
	return code, nil
}

// readWords finds the command, its operands and its flags, those that the session keeps included.
func (c *call) readWords(words []string) (err error) {
	if c.flags, err = c.flagParser.parse(words); err != nil {
		return err
	}
	if c.args = c.Words; len(c.args) > 0 {
		if c.command = findCommand(c.args[0]); c.command != nil {
			c.args = c.args[1:]
		} else if err := c.checkMisspelt(c.args[0]); err != nil && !c.Help {
			return err
		}
	}
	if c.Help || c.Version || c.command == nil && len(c.args) == 0 && !c.inSession || c.command != nil && c.command.name == "run" && !c.inSession {
		return nil
	}
	if c.command == nil {
		c.command = findCommand("min")
		c.command.run = (*call).bare
	} else if c.command.run == nil {
		return errors.New("in a session, write load FILE")
	}
	given, all := c.given, []string(nil)
	for _, o := range slices.Concat(c.kept, c.inherited) {
		overruled := c.gave(o.name) || !slices.Contains(c.inherited, o) && slices.ContainsFunc(c.inherited, o.sameFlag)
		if usedBy(c.flagParser.find(o.name), c.command.name) && (o.addsUp() || !overruled) {
			all = append(all, o.word())
		}
	}
	if all != nil {
		c.flags, err = c.flagParser.parse(append(all, words...))
		c.given = given
	}
	return errors.Join(err, c.flagParser.checkUse(given, c.command.name))
}

// synonyms are words that would otherwise become a factor of the formula after them.
var synonyms = map[string]string{
	"min": "min", "minimize": "min", "minimise": "min", "minimum": "min", "argmin": "min", "optimize": "min", "solve": "min", "find": "min",
	"max": "max", "maximize": "max", "maximise": "max", "maximum": "max", "argmax": "max",
	"gradient": "grad", "derivative": "grad", "differentiate": "grad", "diff": "grad", "evaluate": "eval", "print": "eval",
}

// checkMisspelt catches a slip in a command's name. A lone word is a formula too, but hardly one that anybody minimizes.
func (c *call) checkMisspelt(text string) error {
	word, rest, _ := strings.Cut(text, " ")
	switch {
	case strings.HasSuffix(text, ".nadir"):
		return fmt.Errorf("to run a file, write nadir run %s", text)
	case !isWord(word) || c.scope.Definitions[word] != nil || isBest(word) || word == "let":
		return nil
	case strings.HasPrefix(rest, "(") && slices.Contains(parse.Functions(), word):
		return nil
	case rest != "" && synonyms[strings.ToLower(word)] != "" && !startsWith(rest, "+*/^="):
		return fmt.Errorf("%s is no part of a formula; the command is %s, and the formula comes after it", word, synonyms[strings.ToLower(word)])
	case rest != "" && (!c.inSession || startsWith(rest, operators) || slices.Contains(parse.Functions(), word)):
		return nil
	}
	names := commandNames()
	for _, command := range sessionCommands() {
		if c.inSession {
			names = append(names, command.name)
		}
	}
	if near := cmp.Or(synonyms[strings.ToLower(word)], spelling.Nearest(word, names)); near != "" {
		return fmt.Errorf("there is no command %s; did you mean %s?", word, near)
	}
	return nil
}

func (c *call) dispatch() error {
	switch {
	case c.Version:
		c.printf("%s\n", version())
		return nil
	case c.Help:
		return c.help()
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
		Line   int    `json:"line,omitempty"`
	}{Error: err.Error()}
	if fault := (*parse.Error)(nil); errors.As(err, &fault) && fault.Column > 0 {
		report.Error, report.Column = fault.Message, &fault.Column
	}
	if placed := (*placedError)(nil); errors.As(err, &placed) {
		report.Line = placed.line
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
