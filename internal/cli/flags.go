package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/nadir/nadir/descent/fit"
	"github.com/nadir/nadir/internal/spelling"
)

// flags are those of every command. The tag "for" lists the commands that use
// one, where that is not all; "min" stands for "max" too. Lists have
// sep:"none", or kong would split a formula at its commas.
type flags struct {
	Maximize bool     `short:"f" for:"min plot compare" help:"Find the maximum instead"`
	Start    []string `for:"min plot compare fit" sep:"none" placeholder:"x=1,y=2" help:"The first start; x=0 covers every x[i], and a bare 1,2 goes by variable order"`
	Bounds   []string `for:"min plot compare fit check" sep:"none" placeholder:"x=0..1,y=0.." help:"Hard bounds; a bare -5..5 covers every variable"`
	St       []string `for:"min plot fit" sep:"none" placeholder:"'x+y <= 1'" help:"A constraint, with <=, >= or =; repeat it for more"`
	Set      []string `sep:"none" placeholder:"a=3" help:"Give names a value"`

	Restarts count `for:"min plot fit" placeholder:"N" help:"Make exactly N descents; 1 is a purely local run"`
	All      bool  `for:"min plot fit" help:"Search for, and list, every local minimum"`
	Prove    bool  `for:"min" help:"Prove the global minimum over the bounds"`

	Method     []string `for:"min plot compare fit" sep:"none" placeholder:"NAME" help:"One of ${methods}"`
	Rate       []string `for:"min plot compare fit" sep:"none" placeholder:"0.1" help:"The learning rate; alone, it implies gd"`
	Momentum   []string `for:"min plot compare fit" sep:"none" placeholder:"0.9" help:"The share of the previous step that is kept"`
	Decay      []string `for:"min plot compare fit" sep:"none" placeholder:"0.99" help:"Multiply the rate by this after each step"`
	Iterations count    `for:"min plot compare fit" placeholder:"N" help:"The most steps of a named method (10000)"`
	Tolerance  []string `for:"min plot compare fit" sep:"none" placeholder:"1e-6" help:"Stop a named method at a step this short, or a proof at this gap"`

	Trace   bool   `for:"min plot compare fit" help:"Show each iterate"`
	Plot    bool   `for:"min plot compare fit" help:"Draw a picture in the terminal"`
	Surface bool   `for:"min plot" help:"Draw two variables as a surface"`
	Out     string `for:"min plot compare fit" placeholder:"FILE" help:"Save the picture as .svg or .png, or the trace or predictions as .csv"`
	Size    size   `for:"min plot compare fit" default:"1000x800" placeholder:"1000x800" help:"The picture's size in pixels"`

	Data      string   `placeholder:"FILE" help:"A table for sum(body) and mean(body) to run over; its columns are names"`
	Column    []string `sep:"none" placeholder:"t='Time (s)'" help:"Give a column a name, by its heading or its number"`
	Decimal   string   `placeholder:",|." help:"The data's decimal mark, where the file leaves it open"`
	Loss      string   `for:"fit" enum:"${losses}" default:"squares" placeholder:"NAME" help:"One of ${losses}"`
	Sigma     string   `for:"fit" placeholder:"COLUMN" help:"Divide each residual by this column"`
	Delta     []string `for:"fit" sep:"none" placeholder:"1.5" help:"The residual at which the Huber loss turns linear"`
	Normalize string   `for:"fit" enum:",minmax,zscore" default:"" placeholder:"minmax|zscore" help:"Rescale the predictors first"`

	Point   []string `name:"at" for:"eval grad" sep:"none" placeholder:"x=1,y=2" help:"The point, in the forms of --start"`
	Hessian bool     `for:"grad" help:"Give the second derivatives too"`
	Format  string   `for:"grad" enum:"text,latex,go,python" default:"text" placeholder:"text|latex|go|python" help:"The language of the formulas"`

	Seed    uint64  `placeholder:"N" help:"Another random sequence; a seed gives the same answer on any number of cores"`
	Threads count   `placeholder:"N" help:"Use at most N cores"`
	Timeout seconds `placeholder:"2s" help:"Stop after this long, and print the best so far"`
	JSON    bool    `name:"json" help:"Print one JSON object, with every digit"`
	Quiet   bool    `short:"q" help:"Print the value alone"`
	Echo    bool    `for:"run" help:"Show each line before its result"`
	Help    bool    `short:"h" help:"Show help"`
	Version bool    `help:"Show the version"`

	Words []string `kong:"-"` // all that is not a flag
	given []option // the flags that were typed
}

// An option is one flag as it was typed.
type option struct{ name, value string }

func (o option) word() string { return strings.TrimSuffix("--"+o.name+"="+o.value, "=") }

func (o option) sameFlag(other option) bool { return o.name == other.name }

// addsUp reports whether the flag joins a kept one of its name, rather than replacing it.
func (o option) addsUp() bool { return o.name == "st" || o.name == "set" || o.name == "column" }

func (f *flags) gave(name string) bool {
	return slices.ContainsFunc(f.given, option{name: name}.sameFlag)
}

// A count is a positive whole number, which may be written 1e6.
type count int

func (c *count) UnmarshalText(text []byte) error {
	x, err := strconv.ParseFloat(string(text), 64)
	if err != nil || x < 1 || x != math.Floor(x) || x > 1e15 {
		return fmt.Errorf("expected a whole number from 1 up, not %q", text)
	}
	*c = count(x)
	return nil
}

// seconds is a time limit; a bare number is in seconds.
type seconds time.Duration

func (s *seconds) UnmarshalText(text []byte) error {
	d, err := time.ParseDuration(string(text))
	if err != nil {
		d, err = time.ParseDuration(string(text) + "s")
	}
	if err != nil || d <= 0 {
		return fmt.Errorf("expected a time such as 500ms, 2s or 1m, not %q", text)
	}
	*s = seconds(d)
	return nil
}

func (s seconds) duration() time.Duration { return time.Duration(s) }

// A flagParser wraps kong, which would read a formula with a leading minus as flags.
type flagParser struct {
	kong   *kong.Kong
	target flags
	recent map[string]flags
}

func newFlagParser() *flagParser {
	p := &flagParser{recent: map[string]flags{}}
	var losses []string
	for _, loss := range fit.Losses() {
		losses = append(losses, string(loss))
	}
	p.kong = kong.Must(&p.target, kong.Name("nadir"), kong.NoDefaultHelp(),
		kong.Vars{"losses": strings.Join(losses, ", "), "methods": strings.Join(methodNames(), ", ")})
	return p
}

func (p *flagParser) all() []*kong.Flag { return p.kong.Model.Flags }

func (p *flagParser) find(name string) *kong.Flag {
	if k := slices.IndexFunc(p.all(), func(f *kong.Flag) bool { return f.Name == name }); k >= 0 {
		return p.all()[k]
	}
	return nil
}

// shorts returns the flags that a word such as -f or -fq stands for, or nil if it is not purely short flags.
func (p *flagParser) shorts(word string) (found []*kong.Flag) {
	letters, dashed := strings.CutPrefix(word, "-")
	for _, letter := range letters {
		k := slices.IndexFunc(p.all(), func(f *kong.Flag) bool { return f.Short == letter })
		if k < 0 || !dashed {
			return nil
		}
		found = append(found, p.all()[k])
	}
	return found
}

// parse reads flags from anywhere among words. It joins each to its value, so
// that a value may start with a minus, and puts all other words after "--".
func (p *flagParser) parse(words []string) (flags, error) {
	var options, operands []string
	var given []option
	for k := 0; k < len(words); k++ {
		word := words[k]
		name, _, joined := strings.Cut(strings.TrimPrefix(word, "--"), "=")
		switch flag := p.find(name); {
		case word == "--":
			operands, k = append(operands, words[k+1:]...), len(words)
		case p.shorts(word) != nil:
			for _, flag := range p.shorts(word) {
				options, given = append(options, "--"+flag.Name), append(given, option{name: flag.Name})
			}
		case !strings.HasPrefix(word, "--") || flag == nil && !isWord(strings.ReplaceAll(name, "-", "")) && len(name) != 2:
			operands = append(operands, word)
		case flag == nil:
			return flags{}, p.unknown(name)
		case !flag.IsBool() && !joined && (k+1 == len(words) || strings.HasPrefix(words[k+1], "--")):
			return flags{}, fmt.Errorf("--%s needs a value, as in --%[1]s %s", name, flag.PlaceHolder)
		case !flag.IsBool() && !joined:
			k++
			word += "=" + words[k]
			fallthrough
		default:
			_, value, _ := strings.Cut(word, "=")
			options, given = append(options, word), append(given, option{name, value})
		}
	}
	// Kong takes as long as a small search, and the lines of a session mostly repeat their flags.
	key := strings.Join(options, "\x00")
	parsed, known := p.recent[key]
	if !known {
		p.target = flags{}
		if _, err := p.kong.Parse(options); err != nil {
			return flags{}, errors.New(err.Error()) // without kong's parse state, which is large
		}
		if parsed = p.target; len(p.recent) > 8 {
			clear(p.recent)
		}
		p.recent[key] = parsed
	}
	parsed.Words, parsed.given = operands, given
	return parsed, nil
}

// otherNames are what other tools call some flags.
var otherNames = map[string]string{"lr": "rate", "learning-rate": "rate", "step": "rate", "epochs": "iterations", "maxiter": "iterations",
	"guess": "start", "x0": "start", "constraint": "st", "subject-to": "st", "output": "out", "weights": "sigma"}

func (p *flagParser) unknown(name string) error {
	var names []string
	for _, flag := range p.all() {
		if names = append(names, flag.Name); len(name) > 2 && strings.HasPrefix(flag.Name, name) {
			return fmt.Errorf("there is no flag --%s; did you mean --%s?", name, flag.Name)
		}
	}
	if near := cmp.Or(otherNames[name], spelling.Nearest(name, names)); near != "" {
		return fmt.Errorf("there is no flag --%s; did you mean --%s?", name, near)
	}
	return fmt.Errorf("there is no flag --%s; see nadir --help", name)
}

// usedBy reports whether a command uses a flag.
func usedBy(flag *kong.Flag, command string) bool {
	users := strings.Fields(flag.Tag.Get("for"))
	return len(users) == 0 || slices.Contains(users, strings.Replace(command, "max", "min", 1))
}

func (p *flagParser) checkUse(given []option, command string) error {
	for _, o := range given {
		if !usedBy(p.find(o.name), command) {
			return fmt.Errorf("%s does not use --%s; see nadir %[1]s --help", command, o.name)
		}
	}
	return nil
}
