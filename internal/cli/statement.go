package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/nadir/nadir/parse"
)

// This file runs one statement of a session, and holds the commands that only a session has.

type sessionCommand struct {
	name, operands, summary string
	run                     func(s *session, rest []field) (code int, err error)
}

func sessionCommands() []sessionCommand {
	return []sessionCommand{
		{"set", "--bounds -5..5", "Keep flags for later commands", (*session).set},
		{"unset", "NAME...", "Forget definitions or kept flags", (*session).unset},
		{"list", "", "Show the definitions, the kept flags and the last result", (*session).list},
		{"save", "FILE [--force]", "Write the definitions and kept flags to a file", (*session).save},
		{"load", "FILE", "Run the lines of a file", (*session).loadFile},
		{"quit", "", "End the session; so does Ctrl-D", func(s *session, _ []field) (int, error) { s.quitting = true; return 0, nil }},
	}
}

func findSessionCommand(name string) *sessionCommand {
	if name == "exit" {
		name = "quit"
	} else if name == "run" {
		name = "load"
	}
	if k := slices.IndexFunc(sessionCommands(), func(c sessionCommand) bool { return c.name == name }); k >= 0 {
		return &sessionCommands()[k]
	}
	return nil
}

func isCommand(word string) bool { return findCommand(word) != nil || findSessionCommand(word) != nil }

var heading = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[\s\pZ\p{Cf}]*[\pL_][\pL\pN_]*[\s\pZ]*(\([\pL\pN_,\s\pZ]*\))?[\s\pZ]*=([^=]|$)`)
})

func isDefinition(text string) bool {
	return strings.Contains(text, "=") && heading().MatchString(text)
}

func (s *session) statement(text string) (code int, err error) {
	all, _ := fields(text)
	if len(all) > 1 && all[0].Text() == "nadir" { // pasted from a shell
		all = all[1:]
	}
	if len(all) == 0 {
		return exitAnswer, nil
	}
	word := all[0].Text()
	if isDefinition(text) {
		if k := slices.IndexFunc(all, func(f field) bool { return strings.HasPrefix(s.asFlag(f), "--") }); k >= 0 {
			return exitBadInput, all[k].Errorf("a definition takes no flags; give them to a command, as in min f %s", all[k].Text())
		}
		return failed(s.define(parse.Whole(text)))
	}
	if c := findSessionCommand(word); c != nil {
		return c.run(s, all[1:])
	}
	command := findCommand(word)
	if command != nil {
		all = all[1:]
	}
	words, err := s.commandWords(command, all)
	if err != nil {
		return exitBadInput, err
	}
	return s.execute(words)
}

func failed(err error) (int, error) {
	if err != nil {
		return exitBadInput, err
	}
	return exitAnswer, nil
}

func (s *session) set(rest []field) (int, error) {
	if len(rest) == 0 {
		return s.list(nil)
	}
	line := parse.Span{Source: rest[0].Source, From: rest[0].From, To: len(*rest[0].Source)}
	if name, _, _ := strings.Cut(rest[0].Text(), "="); s.flagParser.find(name) != nil && !isDefinition(line.Text()) { // set bounds -5..5
		rest, _ = fields("--" + line.Text())
	} else if s.flagParser.find(name) != nil {
		return exitBadInput, fmt.Errorf("write set --%s VALUE for the flag, or %[1]s = VALUE for a constant", name)
	} else if isDefinition(line.Text()) {
		return failed(s.define(line))
	}
	operands, words, err := s.words(rest)
	if err != nil {
		return exitBadInput, err
	}
	parsed, err := s.flagParser.parse(words)
	if err == nil && (operands != nil || parsed.Help || parsed.Version) {
		err = errors.New("set takes flags, as in set --bounds -5..5")
	}
	if err == nil {
		s.kept = append(slices.DeleteFunc(s.kept, func(o option) bool { return parsed.gave(o.name) && !o.addsUp() || slices.Contains(parsed.given, o) }), parsed.given...)
	}
	return failed(err)
}

func (s *session) unset(rest []field) (int, error) {
	if len(rest) == 0 {
		return exitBadInput, errors.New("unset takes the names of definitions or flags, as in unset a, or unset --bounds")
	}
	for _, f := range rest {
		for _, part := range f.Split(",") {
			name, count := part.Text(), len(s.kept)
			if slices.ContainsFunc(s.definitions, func(d definition) bool { return d.name == name }) {
				if err := s.undefine(name); err != nil {
					return exitBadInput, err
				}
			} else if s.kept = slices.DeleteFunc(s.kept, func(o option) bool { return o.name == strings.TrimLeft(name, "-") }); len(s.kept) == count && name != "" {
				return exitBadInput, part.Errorf("%s is not defined or set; list shows what is", name)
			}
		}
	}
	return exitAnswer, nil
}

// state returns the lines that would restore the session.
func (s *session) state() []string {
	lines := s.definitionLines()
	for _, o := range s.kept {
		line := "set --" + o.name
		switch parts, end := fields(o.value); {
		case o.value == "":
		case len(parts) == 1 && end == len(o.value) && !endsIn(o.value, operators) || o.name == "st" && end == len(o.value):
			line += " " + o.value
		case strings.Contains(o.value, "'"):
			line += ` "` + o.value + `"`
		default:
			line += " '" + o.value + "'"
		}
		lines = append(lines, strings.ReplaceAll(line, "\n", " "))
	}
	return lines
}

func (s *session) list([]field) (int, error) {
	lines := s.state()
	if s.best != nil {
		lines = append(lines, fmt.Sprintf("# best = %s at %s", valueText(s.best.Minimum), pointText(s.best.variables, s.best.At, s.best.AtError)))
	}
	if s.wantsJSON("") {
		printJSON(s, struct {
			Lines []string `json:"lines"`
		}{append([]string{}, lines...)})
	} else if lines == nil {
		s.printf("Nothing is defined yet; try f(x, y) = x^2 + 2y^2.\n")
	} else {
		s.printf("%s\n", strings.Join(lines, "\n"))
	}
	return exitAnswer, nil
}

// fileName returns the rest of a line as one name.
func fileName(command string, rest []field) (string, error) {
	if len(rest) == 0 {
		return "", fmt.Errorf("%s needs a file, as in %[1]s work.nadir", command)
	}
	return parse.Span{Source: rest[0].Source, From: rest[0].From, To: rest[len(rest)-1].To}.Text(), nil
}

// save replaces a file unasked only if it holds just what this session last saved there.
func (s *session) save(rest []field) (int, error) {
	count := len(rest)
	rest = slices.DeleteFunc(rest, func(f field) bool { return f.Text() == "--force" })
	name, err := fileName("save", rest)
	if err != nil {
		return exitBadInput, err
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
			return exitBadInput, fmt.Errorf("%s exists, and is unchanged; save under another name, or add --force to replace it", name)
		}
	}
	err = s.writeFile(name, func(w io.Writer) error { _, err := io.WriteString(w, text); return err })
	if err == nil {
		s.saved[s.path(name)] = text
	}
	return failed(err)
}

func (s *session) loadFile(rest []field) (int, error) {
	name, err := fileName("load", rest)
	if err != nil {
		return exitBadInput, err
	}
	return s.runFile(name)
}

func (s *session) keeps(name string) bool {
	return slices.ContainsFunc(slices.Concat(s.inherited, s.kept), func(o option) bool { return o.name == name && o.value != "false" })
}

func (s *session) wantsJSON(line string) bool {
	return s.keeps("json") || strings.Contains(line, "--json")
}
func (s *session) echoes() bool { return s.keeps("echo") && !s.keeps("json") }
