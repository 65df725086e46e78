package flags

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/nadir/nadir/descent/fit"
	"github.com/nadir/nadir/internal/spelling"
)

// A Parser wraps kong, which would read a formula with a leading minus as flags.
type Parser struct {
	kong   *kong.Kong
	target Flags
	recent map[string]Flags
}

// NewParser returns one, for the use of one goroutine at a time.
func NewParser() *Parser {
	p := &Parser{recent: map[string]Flags{}}
	var losses []string
	for _, loss := range fit.Losses() {
		losses = append(losses, string(loss))
	}
	p.kong = kong.Must(&p.target, kong.Name("nadir"), kong.NoDefaultHelp(),
		kong.Vars{"losses": strings.Join(losses, ", "), "methods": strings.Join(MethodNames(), ", ")})
	return p
}

func (p *Parser) All() []*kong.Flag { return p.kong.Model.Flags }

func (p *Parser) Find(name string) *kong.Flag {
	if k := slices.IndexFunc(p.All(), func(f *kong.Flag) bool { return f.Name == name }); k >= 0 {
		return p.All()[k]
	}
	return nil
}

// Shorts returns the flags that a word such as -f or -fq stands for, or nil if it is not purely short flags.
func (p *Parser) Shorts(word string) (found []*kong.Flag) {
	letters, dashed := strings.CutPrefix(word, "-")
	for _, letter := range letters {
		k := slices.IndexFunc(p.All(), func(f *kong.Flag) bool { return f.Short == letter })
		if k < 0 || !dashed {
			return nil
		}
		found = append(found, p.All()[k])
	}
	return found
}

// Parse reads flags from anywhere among words. It joins each to its value, so
// that a value may start with a minus, and puts all other words after "--".
func (p *Parser) Parse(words []string) (Flags, error) {
	var options, operands []string
	var given []Option
	together, flagsBefore := 0, 0
	for k := 0; k < len(words); k++ {
		word := words[k]
		name, _, joined := strings.Cut(strings.TrimPrefix(word, "--"), "=")
		switch flag := p.Find(name); {
		case word == "--":
			operands, k = append(operands, words[k+1:]...), len(words)
		case p.Shorts(word) != nil:
			for _, flag := range p.Shorts(word) {
				options, given = append(options, "--"+flag.Name), append(given, Option{Name: flag.Name})
			}
		case !strings.HasPrefix(word, "--") || flag == nil && !IsWord(strings.ReplaceAll(name, "-", "")) && len(name) != 2:
			if len(given) > flagsBefore {
				together, flagsBefore = 0, len(given)
			}
			operands, together = append(operands, word), together+1
		case flag == nil:
			return Flags{}, p.unknown(name)
		case !flag.IsBool() && !joined && (k+1 == len(words) || strings.HasPrefix(words[k+1], "--")):
			return Flags{}, fmt.Errorf("--%s needs a value, as in --%[1]s %s", name, flag.PlaceHolder)
		case !flag.IsBool() && !joined:
			k++
			word += "=" + words[k]
			fallthrough
		default:
			_, value, _ := strings.Cut(word, "=")
			options, given = append(options, word), append(given, Option{name, value})
		}
	}
	// Kong takes as long as a small search, and the lines of a session mostly repeat their flags.
	key := strings.Join(options, "\x00")
	parsed, known := p.recent[key]
	if !known {
		p.target = Flags{}
		if _, err := p.kong.Parse(options); err != nil {
			return Flags{}, errors.New(err.Error()) // without kong's parse state, which is large
		}
		parsed = p.target
		if len(p.recent) > 8 {
			clear(p.recent)
		}
		p.recent[key] = parsed
	}
	parsed.Words, parsed.Together, parsed.Given = operands, together, given
	return parsed, nil
}

// otherNames are what other tools call some flags.
var otherNames = map[string]string{"lr": "rate", "learning-rate": "rate", "step": "rate", "batch-size": "batch", "group": "by", "filter": "where", "predict": "at", "maxiter": "iterations",
	"guess": "start", "x0": "start", "constraint": "st", "subject-to": "st", "output": "out", "weights": "sigma"}

func (p *Parser) unknown(name string) error {
	var names []string
	for _, flag := range p.All() {
		names = append(names, flag.Name)
		if len(name) > 2 && strings.HasPrefix(flag.Name, name) {
			return fmt.Errorf("there is no flag --%s; did you mean --%s?", name, flag.Name)
		}
	}
	if near := cmp.Or(otherNames[name], spelling.Nearest(name, names)); near != "" {
		return fmt.Errorf("there is no flag --%s; did you mean --%s?", name, near)
	}
	return fmt.Errorf("there is no flag --%s; see nadir --help", name)
}

// UsedBy reports whether a command uses a flag.
func UsedBy(flag *kong.Flag, command string) bool {
	users := strings.Fields(flag.Tag.Get("for"))
	return len(users) == 0 || slices.Contains(users, strings.Replace(command, "max", "min", 1))
}

// CheckUse refuses a flag that a command does not use.
func (p *Parser) CheckUse(given []Option, command string) error {
	for _, o := range given {
		if !UsedBy(p.Find(o.Name), command) {
			return fmt.Errorf("%s does not use --%s; see nadir %[1]s --help", command, o.Name)
		}
	}
	return nil
}

// IsWord reports whether text could be a word of a command line, rather than a short formula.
func IsWord(text string) bool {
	return len(text) > 2 && !strings.ContainsFunc(text, func(r rune) bool { return r|0x20 < 'a' || r|0x20 > 'z' })
}
