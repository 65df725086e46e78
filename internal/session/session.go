// Package session is what lasts from one command to the next: definitions, kept flags and the
// last result. It reads statements from a terminal, a pipe or a file, and hands the commands among them on.
package session

import (
	"bufio"
	"io"
	"os"
	"slices"

	"golang.org/x/term"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/internal/flags"
	"github.com/nadir/nadir/internal/report"
	"github.com/nadir/nadir/parse"
)

// Exit codes.
const (
	ExitAnswer      = 0
	ExitNegative    = 1 // a negative verdict, or a wrong claim
	ExitBadInput    = 2
	ExitInterrupted = 130
)

// A Command is one that the command line has too.
type Command struct{ Name, Operands string }

// A Host has the commands.
type Host struct {
	Commands   []Command
	HelpTopics []string
	// Execute runs one command, given as words.
	Execute func(s *Session, words []string) (code int, err error)
}

// A Session serves a lone command too, which has no statements.
type Session struct {
	report.Printer
	FlagParser *flags.Parser
	Scope      autodiff.Scope
	Folder     string // of the file being run

	IsOpen  bool     // it reads statements
	Last    *Problem // for a command that has no formula; may be nil
	LastFit []string

	host            Host
	in              io.Reader
	gate            *gate
	quitting        bool
	definitions     []definition
	inherited, kept []flags.Option // flags that the session was started with, and that set has added
	best            *result
	running         []string                   // the files being run, outermost first
	saved           map[string]string          // what save last wrote to each path
	inputs, outputs []os.FileInfo              // the files that have been read, and written
	confirm         func(question string) bool // nil without a terminal
}

// A Problem is a formula or a sentence, with the flags that were part of its statement.
type Problem struct {
	Text  parse.Span
	Flags []flags.Option
}

// KeepProblem makes a text the last problem. If it was that already, it keeps the flags that the given ones do not replace.
func (s *Session) KeepProblem(text parse.Span, given []flags.Option, again bool) {
	p := &Problem{Text: text, Flags: slices.DeleteFunc(slices.Clone(given), func(o flags.Option) bool { return !o.StatesProblem() })}
	if again {
		p.Flags = append(s.Last.except(given), p.Flags...)
	}
	s.Last = p
}

func (p *Problem) except(given []flags.Option) []flags.Option {
	return slices.DeleteFunc(slices.Clone(p.Flags), func(o flags.Option) bool { return o.Name != "set" && slices.ContainsFunc(given, o.SameFlag) })
}

// Carried returns the flags of the last problem that apply to a command which has some of its own, and no formula.
func (s *Session) Carried(command string, own []flags.Option) []flags.Option {
	return slices.DeleteFunc(s.Last.except(own), func(o flags.Option) bool { return !flags.UsedBy(s.FlagParser.Find(o.Name), command) })
}

// New returns a session that is not yet open.
func New(host Host, in io.Reader, out, errOut io.Writer) *Session {
	return &Session{Printer: report.Printer{Out: bufio.NewWriter(out), Err: errOut}, FlagParser: flags.NewParser(), host: host, in: in, gate: &gate{}}
}

// Execute runs one command, given as words.
func (s *Session) Execute(words []string) (code int, err error) { return s.host.Execute(s, words) }

// Converse runs the statements of a file, or of standard input for "-". Every command gets the given flags.
func (s *Session) Converse(file string, given []flags.Option) (code int, err error) {
	s.IsOpen, s.inherited, s.saved = true, given, map[string]string{}
	s.Scope.Definitions = map[string]*parse.Formula{}
	if file != "-" {
		return s.runFile(file)
	}
	in := s.in
	s.in = nil
	if s.Terminal && term.IsTerminal(int(os.Stdin.Fd())) {
		return ExitAnswer, s.prompt()
	}
	return s.runScript(s.newScript("stdin", in, false))
}

// Kept returns, as words, the session's flags that apply to a command which has some of its own.
func (s *Session) Kept(command string, own flags.Flags) (words []string) {
	for _, o := range slices.Concat(s.kept, s.inherited) {
		overruled := own.Gave(o.Name) || !slices.Contains(s.inherited, o) && slices.ContainsFunc(s.inherited, o.SameFlag)
		if flags.UsedBy(s.FlagParser.Find(o.Name), command) && (o.AddsUp() || !overruled) {
			words = append(words, o.Word())
		}
	}
	return words
}

func (s *Session) findCommand(name string) *Command {
	if k := slices.IndexFunc(s.host.Commands, func(c Command) bool { return c.Name == name }); k >= 0 {
		return &s.host.Commands[k]
	}
	return nil
}

// CommandNames lists the commands that can be typed here.
func (s *Session) CommandNames() (names []string) {
	for _, c := range s.host.Commands {
		names = append(names, c.Name)
	}
	for _, c := range OwnCommands() {
		if s.IsOpen {
			names = append(names, c.Name)
		}
	}
	return names
}
