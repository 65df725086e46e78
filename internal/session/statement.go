package session

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/nadir/nadir/internal/flags"
	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/parse"
)

// This file runs one statement of a session, and holds the commands that only a session has.

// An OwnCommand is one that only a session has.
type OwnCommand struct {
	Name, Operands, Summary string
	run                     func(s *Session, rest []field) (code int, err error)
}

func OwnCommands() []OwnCommand {
	return []OwnCommand{
		{"set", "--bounds -5..5", "Keep flags for later commands", (*Session).set},
		{"unset", "NAME...", "Forget definitions or kept flags", (*Session).unset},
		{"list", "", "Show the definitions, the kept flags and the last result", (*Session).list},
		{"save", "FILE [--force]", "Write the definitions and kept flags to a file", (*Session).save},
		{"load", "FILE", "Run the lines of a file", (*Session).loadFile},
		{"quit", "", "End the session; so does Ctrl-D", func(s *Session, _ []field) (int, error) { s.quitting = true; return 0, nil }},
	}
}

func FindOwnCommand(name string) *OwnCommand {
	if name == "exit" {
		name = "quit"
	} else if name == "run" {
		name = "load"
	}
	if k := slices.IndexFunc(OwnCommands(), func(c OwnCommand) bool { return c.Name == name }); k >= 0 {
		return &OwnCommands()[k]
	}
	return nil
}

func (s *Session) isCommand(word string) bool {
	return s.findCommand(word) != nil || FindOwnCommand(word) != nil
}

var heading = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[\s\pZ\p{Cf}]*[\pL_][\pL\pN_]*[\s\pZ]*(\([\pL\pN_,\s\pZ]*\))?[\s\pZ]*=([^=]|$)`)
})

func IsDefinition(text string) bool {
	return strings.Contains(text, "=") && heading().MatchString(text)
}

func (s *Session) statement(text string) (code int, err error) {
	all, _ := fields(text)
	if len(all) > 1 && all[0].Text() == "nadir" { // pasted from a shell
		all = all[1:]
	}
	if len(all) == 0 {
		return ExitAnswer, nil
	}
	word := all[0].Text()
	if IsDefinition(text) {
		if k := slices.IndexFunc(all, func(f field) bool { return strings.HasPrefix(s.asFlag(f), "--") }); k >= 0 {
			return ExitBadInput, all[k].Errorf("a definition takes no flags; give them to a command, as in min f %s", all[k].Text())
		}
		return failed(s.define(parse.Whole(text)))
	}
	if c := FindOwnCommand(word); c != nil {
		return c.run(s, all[1:])
	}
	command := s.findCommand(word)
	if s.Scope.Definitions[word] != nil && len(all) > 1 && StartsWith(all[1].Text(), "+*/^") { // a name of the user's
		command = nil
	}
	if command != nil {
		all = all[1:]
	}
	words, err := s.commandWords(command, all)
	if err != nil {
		return ExitBadInput, err
	}
	return s.Execute(words)
}

func failed(err error) (int, error) {
	if err != nil {
		return ExitBadInput, err
	}
	return ExitAnswer, nil
}

func (s *Session) set(rest []field) (int, error) {
	if len(rest) == 0 {
		return s.list(nil)
	}
	line := parse.Span{Source: rest[0].Source, From: rest[0].From, To: len(*rest[0].Source)}
	if name, _, _ := strings.Cut(rest[0].Text(), "="); s.FlagParser.Find(name) != nil && !IsDefinition(line.Text()) { // set bounds -5..5
		rest, _ = fields("--" + line.Text())
	} else if s.FlagParser.Find(name) != nil {
		return ExitBadInput, fmt.Errorf("write set --%s VALUE for the flag, or %[1]s = VALUE for a constant", name)
	} else if IsDefinition(line.Text()) {
		return failed(s.define(line))
	}
	operands, words, err := s.words(rest)
	if err != nil {
		return ExitBadInput, err
	}
	parsed, err := s.FlagParser.Parse(words)
	if err == nil && (operands != nil || parsed.Help || parsed.Version) {
		err = errors.New("set takes flags, as in set --bounds -5..5")
	}
	if err == nil {
		s.kept = append(slices.DeleteFunc(s.kept, func(o flags.Option) bool {
			return parsed.Gave(o.Name) && !o.AddsUp() || slices.Contains(parsed.Given, o)
		}), parsed.Given...)
	}
	return failed(err)
}

func (s *Session) unset(rest []field) (int, error) {
	if len(rest) == 0 {
		return ExitBadInput, errors.New("unset takes the names of definitions or flags, as in unset a, or unset --bounds")
	}
	for _, f := range rest {
		for _, part := range f.Split(",") {
			name, count := part.Text(), len(s.kept)
			if slices.ContainsFunc(s.definitions, func(d definition) bool { return d.name == name }) {
				if err := s.undefine(name); err != nil {
					return ExitBadInput, err
				}
			} else if s.kept = slices.DeleteFunc(s.kept, func(o flags.Option) bool { return o.Name == strings.TrimLeft(name, "-") }); len(s.kept) == count && name != "" {
				return ExitBadInput, part.Errorf("%s is not defined or set; list shows what is", name)
			}
		}
	}
	return ExitAnswer, nil
}

// state returns the lines that would restore the session.
func (s *Session) state() []string {
	lines := s.definitionLines()
	for _, o := range s.kept {
		line := "set --" + o.Name
		switch parts, end := fields(o.Value); {
		case o.Value == "":
		case len(parts) == 1 && end == len(o.Value) && !EndsIn(o.Value, Operators) || o.Name == "st" && end == len(o.Value):
			line += " " + o.Value
		case strings.Contains(o.Value, "'"):
			line += ` "` + o.Value + `"`
		default:
			line += " '" + o.Value + "'"
		}
		lines = append(lines, strings.ReplaceAll(line, "\n", " "))
	}
	return lines
}

func (s *Session) list([]field) (int, error) {
	lines := s.state()
	if s.best != nil {
		lines = append(lines, fmt.Sprintf("# best = %s at %s", format.Value(s.best.Value, s.best.ValueError), format.Point(s.best, s.best.At, s.best.AtError)))
	}
	if s.wantsJSON("") {
		s.Object(format.JSON(struct {
			Lines []string `json:"lines"`
		}{append([]string{}, lines...)}))
	} else if lines == nil {
		s.Printf("Nothing is defined yet; try f(x, y) = x^2 + 2y^2.\n")
	} else {
		s.Printf("%s\n", strings.Join(lines, "\n"))
	}
	return ExitAnswer, nil
}

// fileName returns the rest of a line as one name.
func fileName(command string, rest []field) (string, error) {
	if len(rest) == 0 {
		return "", fmt.Errorf("%s needs a file, as in %[1]s work.nadir", command)
	}
	return parse.Span{Source: rest[0].Source, From: rest[0].From, To: rest[len(rest)-1].To}.Text(), nil
}

// save replaces a file unasked only if it holds just what this session last saved there.
func (s *Session) save(rest []field) (int, error) {
	count := len(rest)
	rest = slices.DeleteFunc(rest, func(f field) bool { return f.Text() == "--force" })
	name, err := fileName("save", rest)
	if err != nil {
		return ExitBadInput, err
	}
	text := "# A nadir session. Open it with load, or with nadir run.\n"
	for _, line := range s.state() {
		text += line + "\n"
	}
	if info, err := os.Stat(s.path(name)); err == nil && info.Mode().IsRegular() && len(rest) == count {
		old, known := s.saved[s.path(name)], false
		if old == "" {
			old = text
		}
		if info.Size() == int64(len(old)) {
			content, _ := os.ReadFile(s.path(name))
			known = string(content) == old
		}
		if !known && (s.confirm == nil || !s.confirm(name+" exists. Replace it? [y/N] ")) {
			return ExitBadInput, fmt.Errorf("%s exists, and is unchanged; save under another name, or add --force to replace it", name)
		}
	}
	err = s.WriteFile(name, func(w io.Writer) error { _, err := io.WriteString(w, text); return err })
	if err == nil {
		s.saved[s.path(name)] = text
	}
	return failed(err)
}

func (s *Session) loadFile(rest []field) (int, error) {
	name, err := fileName("load", rest)
	if err != nil {
		return ExitBadInput, err
	}
	return s.runFile(name)
}

func (s *Session) keeps(name string) bool {
	return slices.ContainsFunc(slices.Concat(s.inherited, s.kept), func(o flags.Option) bool { return o.Name == name && o.Value != "false" })
}

func (s *Session) wantsJSON(line string) bool {
	return s.keeps("json") || strings.Contains(line, "--json")
}
func (s *Session) echoes() bool { return s.keeps("echo") && !s.keeps("json") }
