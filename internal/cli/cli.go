// Package cli is the nadir command. Each command turns its flags into a call of the
// library, and hands the result to package report. The command line and a session both go through [execute].
package cli

import (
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
	"time"

	"golang.org/x/term"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/internal/flags"
	"github.com/nadir/nadir/internal/report"
	"github.com/nadir/nadir/internal/session"
	"github.com/nadir/nadir/parse"
)

// A call is one command being run.
type call struct {
	*session.Session
	flags.Flags
	ctx     context.Context
	command *command
	args    []string
	scope   autodiff.Scope  // the session's, with --set applied
	isBare  bool            // no command was named
	carried []flags.Option  // the flags of the session's last problem, if the command takes that up
	claimed []string        // the letters that the claims of check use alone
	problem *parse.Problem  // once it has been read
	array   *autodiff.Array // its formula, if that is a vector or a matrix
	fits    []*report.Fit   // its models
	data    *dataset        // of its models, once that has been read
	code    int
}

func newSession(in io.Reader, out, errOut io.Writer) *session.Session {
	host := session.Host{HelpTopics: helpTopics(), Execute: execute}
	for _, c := range commands() {
		host.Commands = append(host.Commands, session.Command{Name: c.name, Operands: c.operands})
	}
	return session.New(host, in, out, errOut)
}

// Main runs the command line of this process, and returns its exit code.
func Main() int {
	// A small command ends before its first collection is due. After that one, memory counts again.
	usual := debug.SetGCPercent(400)
	runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, usual)
	signal.Ignore(syscall.SIGPIPE) // so that a closed pipe is an error to report
	s := newSession(os.Stdin, os.Stdout, os.Stderr)
	s.Terminal, s.ErrTerminal = term.IsTerminal(int(os.Stdout.Fd())), session.TakesEscapes(os.Stderr)
	s.Colour = session.TakesEscapes(os.Stdout) && os.Getenv("NO_COLOR") == ""
	code, err := session.ExitAnswer, error(nil)
	if line := os.Getenv("COMP_LINE"); line != "" {
		s.CompleteForShell(line)
	} else {
		code, err = s.Execute(os.Args[1:])
	}
	if err != nil {
		s.Error("nadir: ", err, slices.Contains(os.Args, "--json"))
	}
	if err := s.Out.Flush(); err != nil {
		s.Note("nadir: cannot write the output: %v", session.Cause(err))
		return session.ExitBadInput
	}
	return code
}

// proofTime is the default of --timeout under --prove, and for critical and solve.
const proofTime = 10 * time.Second

// execute runs one command, given as words.
func execute(s *session.Session, words []string) (code int, err error) {
	c := &call{Session: s, scope: s.Scope}
	if err := c.readWords(words); err != nil {
		return session.ExitBadInput, err
	}
	if !c.Help && !c.Version && !s.IsOpen && (c.command == nil || c.command.name == "run") {
		return c.openSession()
	}
	if c.Threads > 0 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(min(int(c.Threads), runtime.GOMAXPROCS(0))))
	}
	interruptible, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if c.Prove {
		c.LimitTime(proofTime)
	}
	c.ctx = interruptible
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		c.ctx, cancel = context.WithTimeout(interruptible, c.Timeout.Duration())
		defer cancel()
	}
	err = s.Aside(c.ctx, func(aside *session.Session) error {
		c.Session, c.scope = aside, aside.Scope
		return c.dispatch()
	})
	switch {
	case errors.Is(err, context.Canceled):
		return session.ExitInterrupted, errors.New("interrupted before this was done")
	case interruptible.Err() != nil:
		return session.ExitInterrupted, err
	case errors.Is(err, context.DeadlineExceeded):
		return session.ExitNegative, errors.New("the time ran out before this was done; raise --timeout")
	case err != nil:
		return session.ExitBadInput, err
	}
	return c.code, nil
}

func (c *call) openSession() (code int, err error) {
	switch {
	case c.command == nil:
		return c.Converse("-", c.Given)
	case len(c.args) != 1:
		return session.ExitBadInput, errors.New("run takes one file, as in nadir run work.nadir")
	}
	return c.Converse(c.args[0], c.Given)
}

// printer returns the session's, as the flags set it.
func (c *call) printer() report.Printer {
	p := c.Printer
	p.JSON, p.Quiet, p.IsCode = c.Flags.JSON, c.Flags.Quiet, c.Format != "text"
	return p
}

// readWords finds the command, its operands and its flags, those that the session keeps included.
func (c *call) readWords(words []string) (err error) {
	if c.Flags, err = c.FlagParser.Parse(words); err != nil {
		return err
	}
	c.args = c.Words
	if len(c.args) > 0 {
		if c.command = findCommand(c.args[0]); len(c.args) == 2 && isGoal(c.args[0]) {
			c.command = findCommand(synonyms[strings.ToLower(c.args[0])])
		}
		if c.command != nil {
			c.args = c.args[1:]
		} else if err := c.checkMisspelt(c.args[0]); err != nil && !c.Help {
			return err
		}
	}
	if c.Help || c.Version || c.command == nil && len(c.args) == 0 && !c.IsOpen || c.command != nil && c.command.name == "run" && !c.IsOpen {
		return nil
	}
	if c.command == nil {
		c.command, c.isBare = findCommand("min"), true
		c.command.run = (*call).bare
	} else if c.command.run == nil {
		return errors.New("in a session, write load FILE")
	}
	given := c.Given
	stated := given
	if len(c.args) == 0 && c.Last != nil && strings.HasPrefix(c.command.operands, "FORMULA") {
		c.carried = c.Carried(c.command.name, given)
		stated = slices.Concat(c.carried, given)
	}
	if kept := c.Kept(c.command.name, flags.Flags{Given: stated}); kept != nil || len(c.carried) > 0 {
		for _, o := range c.carried {
			kept = append(kept, o.Word())
		}
		c.Flags, err = c.FlagParser.Parse(append(kept, words...))
		c.Given = given
	}
	return errors.Join(err, c.FlagParser.CheckUse(given, c.command.name))
}

func (c *call) dispatch() error {
	switch {
	case c.Version:
		c.Printf("%s\n", version())
		return nil
	case c.Help:
		return c.help()
	case c.command.name != "grad" && c.Format != "text" && c.Format != "latex":
		return fmt.Errorf("the --format of %s is text or latex", c.command.name)
	}
	if err := errors.Join(c.checkOut(), c.applySet()); err != nil {
		return err
	} else if err := c.applyShapes(); err != nil {
		return err
	}
	return c.command.run(c)
}
