// Package flags reads the flags of a command line, from anywhere among its words.
package flags

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nadir/nadir/descent"
)

// Flags are those of every command. The tag "for" lists the commands that use
// one, where that is not all; "min" stands for "max" too. Lists have
// sep:"none", or kong would split a formula at its commas.
type Flags struct {
	Maximize bool     `short:"f" for:"min plot compare" help:"Find the maximum instead"`
	Start    []string `for:"min plot compare fit" sep:"none" placeholder:"x=1,y=2" help:"The first start; x=0 covers every x[i], and a bare 1,2 goes by variable order"`
	Bounds   []string `for:"min plot compare fit check critical solve" sep:"none" placeholder:"x=0..1,y=0.." help:"Hard bounds; a bare -5..5 covers every variable"`
	St       []string `for:"min plot fit critical solve" sep:"none" placeholder:"'x+y <= 1'" help:"A constraint, with <=, >= or =; repeat it for more"`
	Integer  []string `for:"min fit" sep:"none" placeholder:"x,y" help:"Variables that are whole numbers; x covers every x[i]"`
	Binary   []string `for:"min fit" sep:"none" placeholder:"z" help:"Variables that are 0 or 1"`
	Set      []string `sep:"none" placeholder:"a=3" help:"Give names a value; A=@a.csv reads a matrix"`
	Shape    []string `sep:"none" placeholder:"A=5x3,x=3" help:"The sizes of vectors and matrices, where they do not follow from the rest"`

	Restarts count  `for:"min plot fit" placeholder:"N" help:"Make exactly N descents; 1 is a purely local run"`
	All      bool   `for:"min plot fit" help:"Search for, and list, every local minimum"`
	Prove    bool   `for:"min" help:"Prove the global minimum over the bounds; with --all, that the list is complete"`
	Digits   count  `for:"min critical solve" placeholder:"N" help:"Work the answer out to N significant digits"`
	Sweep    string `for:"min" placeholder:"a=0..10" help:"Find the optimum for each value of a name, in a range or a list"`
	Steps    count  `for:"min" placeholder:"N" help:"The number of values in the range of a sweep (11)"`

	Method     []string `for:"min plot compare fit" sep:"none" placeholder:"NAME" help:"One of ${methods}"`
	Rate       []string `for:"min plot compare fit" sep:"none" placeholder:"0.1" help:"The learning rate; alone, it implies gd"`
	Momentum   []string `for:"min plot compare fit" sep:"none" placeholder:"0.9" help:"The share of the previous step that is kept"`
	Decay      []string `for:"min plot compare fit" sep:"none" placeholder:"0.99" help:"Multiply the rate by this after each step"`
	Iterations count    `for:"min plot compare fit" placeholder:"N" help:"The most steps of a named method (10000)"`
	Tolerance  []string `for:"min plot compare fit" sep:"none" placeholder:"1e-6" help:"Stop a named method at a step this short, or a proof at this gap"`

	Batch  count `for:"compare fit" placeholder:"N" help:"The rows that each step of a named method takes; alone, it implies sgd"`
	Epochs count `for:"compare fit" placeholder:"N" help:"The most passes over the rows (100 with batches)"`

	Trace   bool     `for:"min plot compare fit" help:"Show each iterate"`
	Plot    bool     `for:"min plot compare fit critical solve" help:"Draw a picture in the terminal"`
	Logx    bool     `for:"fit" help:"Make the horizontal axis logarithmic; =false keeps it plain"`
	Logy    bool     `for:"fit" help:"The same for the vertical one"`
	Surface bool     `for:"min plot critical" help:"Draw two variables as a surface"`
	Out     []string `for:"min plot compare fit critical solve" sep:"none" placeholder:"FILE" help:"Save the picture as .svg or .png, or the solution, trace or predictions as .csv; repeat it for more"`
	Size    size     `for:"min plot compare fit critical solve" default:"1000x800" placeholder:"1000x800" help:"The picture's size in pixels"`

	Data          string   `placeholder:"FILE" help:"A table for sum(body) and mean(body) to run over; its columns are names"`
	Column        []string `sep:"none" placeholder:"t='Time (s)'" help:"Give a column a name, by its heading or its number"`
	Decimal       string   `placeholder:",|." help:"The data's decimal mark, where the file leaves it open"`
	Dates         string   `placeholder:"dmy|mdy|ymd" help:"The order of day, month and year, where the file leaves it open"`
	Sheet         string   `placeholder:"NAME" help:"The sheet of a workbook to read"`
	Encoding      string   `placeholder:"windows-1252" help:"The encoding of a data file that is not UTF-8 or UTF-16"`
	Loss          string   `for:"fit compare" enum:"${losses}" default:"squares" placeholder:"NAME" help:"One of ${losses}"`
	Sigma         string   `for:"fit compare" placeholder:"FORMULA" help:"Divide each residual by a column, a number or a formula of columns"`
	AbsoluteSigma bool     `for:"fit" help:"Take the sigmas at face value, and not only as relative weights"`
	Trials        string   `for:"fit compare" placeholder:"FORMULA" help:"For the logistic loss: the response is a share of this many trials"`
	Where         []string `for:"fit compare" sep:"none" placeholder:"'dose > 0'" help:"Fit only the rows that meet a condition"`
	By            string   `for:"fit" placeholder:"COLUMN" help:"Fit each group of rows by itself"`
	Delta         []string `for:"fit compare" sep:"none" placeholder:"1.5" help:"The residual at which the Huber loss turns linear"`
	Normalize     string   `for:"fit compare" enum:",minmax,zscore" default:"" placeholder:"minmax|zscore" help:"Rescale the predictors first"`

	Errors  bool     `for:"min" help:"Give standard errors, taking the formula for a log-likelihood or minus one"`
	Derive  []string `for:"min fit" sep:"none" placeholder:"'half=ln(2)/k'" help:"A formula of the parameters, with its error"`
	Profile bool     `for:"min fit" help:"Take the intervals from the profile of the loss"`

	At      []string `for:"eval grad fit" sep:"none" placeholder:"x=1,y=2" help:"The point, in the forms of --start; for a fit, where to predict"`
	Wrt     []string `for:"grad min critical solve" placeholder:"w,b" help:"The variables; for grad, differentiate by these only"`
	Hessian bool     `for:"grad" help:"Give the second derivatives too"`
	Format  string   `for:"grad fit min critical solve" enum:"text,latex,go,python,numpy" default:"text" placeholder:"NAME" help:"The language of the formulas: text, latex, and for grad go, python or numpy"`

	Seed    seed    `placeholder:"N" help:"Another random sequence; a seed gives the same answer on any number of cores"`
	Threads count   `placeholder:"N" help:"Use at most N cores"`
	Timeout seconds `placeholder:"2s" help:"Stop after this long, and print the best so far"`
	JSON    bool    `name:"json" help:"Print one JSON object, with every digit"`
	Quiet   bool    `short:"q" help:"Print the value alone"`
	Echo    bool    `for:"run" help:"Show each line before its result"`
	Help    bool    `short:"h" help:"Show help"`
	Version bool    `help:"Show the version"`

	Words    []string `kong:"-"` // all that is not a flag
	Together int      `kong:"-"` // how many of those, at the end, have no flag between them
	Given    []Option `kong:"-"` // the flags that were typed
}

// An Option is one flag as it was typed.
type Option struct{ Name, Value string }

func (o Option) Word() string { return strings.TrimSuffix("--"+o.Name+"="+o.Value, "=") }

func (o Option) SameFlag(other Option) bool { return o.Name == other.Name }

// AddsUp reports whether the flag joins a kept one of its name, rather than replacing it.
func (o Option) AddsUp() bool {
	return slices.Contains([]string{"st", "set", "shape", "column", "where", "derive", "integer", "binary"}, o.Name)
}

// StatesProblem reports whether the flag is part of the question, rather than of how it is answered.
func (o Option) StatesProblem() bool {
	return slices.Contains([]string{"st", "bounds", "integer", "binary", "set", "shape", "data", "column", "decimal", "dates", "sheet", "encoding"}, o.Name)
}

func (f *Flags) Gave(name string) bool {
	return slices.ContainsFunc(f.Given, Option{Name: name}.SameFlag)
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

// A seed is a whole number in decimal; kong would read 010 as eight.
type seed uint64

func (s *seed) UnmarshalText(text []byte) error {
	x, err := strconv.ParseUint(string(text), 10, 64)
	if err != nil {
		return fmt.Errorf("expected a whole number from 0 up, not %q", text)
	}
	*s = seed(x)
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

func (s seconds) Duration() time.Duration { return time.Duration(s) }

// A size is that of a picture in pixels.
type size struct{ Width, Height int }

func (s *size) UnmarshalText(text []byte) error {
	width, height, _ := strings.Cut(strings.ReplaceAll(string(text), "×", "x"), "x")
	s.Width, _ = strconv.Atoi(width)
	s.Height, _ = strconv.Atoi(height)
	if min(s.Width, s.Height) < 300 || max(s.Width, s.Height) > 5000 {
		return fmt.Errorf("expected a size such as 1000x800, from 300 to 5000 each way, not %q", text)
	}
	return nil
}

// MethodNames lists the values of --method.
func MethodNames() []string {
	names := []string{"auto"}
	for _, m := range descent.Methods() {
		names = append(names, string(m))
	}
	return append(names, string(descent.SGD))
}

// Kind returns the extension of a file's name, in lower case.
func Kind(name string) string { return strings.ToLower(filepath.Ext(name)) }

// Writes reports whether --out names a file of that kind.
func (f *Flags) Writes(kind string) bool {
	return slices.ContainsFunc(f.Out, func(name string) bool { return Kind(name) == kind })
}

// DrawsFile reports whether a picture is to be saved, and Draws whether one is wanted at all.
func (f *Flags) DrawsFile() bool { return f.Writes(".svg") || f.Writes(".png") }
func (f *Flags) Draws() bool     { return f.Plot || f.DrawsFile() }

// LimitTime sets --timeout, unless it was given.
func (f *Flags) LimitTime(limit time.Duration) { f.Timeout = cmp.Or(f.Timeout, seconds(limit)) }
