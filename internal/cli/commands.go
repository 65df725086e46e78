package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nadir/nadir/internal/flags"
	"github.com/nadir/nadir/internal/session"
	"github.com/nadir/nadir/internal/spelling"
	"github.com/nadir/nadir/parse"
)

// This file is the table of commands.

type command struct {
	name, operands, summary string
	examples                string
	run                     func(*call) error
}

func commands() []command {
	return []command{
		{"min", "FORMULA", "Find the minimum; the default command", `nadir min 'x^4 - 5x^2 + x/2' --start x=1 --restarts 1
nadir min 'sum(i in 1..n, (x[i] - i)^2)' --set n=100 --bounds 0..50
nadir min 'x^2 - a*x' --sweep a=0..10 --plot`, (*call).minimize},
		{"max", "FORMULA", "Find the maximum", `nadir max 'x*(10 - x)'`, (*call).minimize},
		{"critical", "FORMULA", "Find and classify every critical point", `nadir critical 'x^3 - 3x + y^3 - 3y' --plot
nadir critical 'x*y' --st 'x^2/8 + y^2/2 = 1'`, (*call).findRoots},
		{"solve", "EQUATION...", "Find every real solution of an equation or a system", `nadir solve 'sin(2x) = cos(x)' --bounds 0..2pi
nadir solve 'x^2 + y^2 = 25' 'xy = 12'`, (*call).findRoots},
		{"grad", "FORMULA", "Show the derivatives, and their values at a point", `nadir grad 'x^2*sin(y)'
nadir grad 'x^2*sin(y)' --at x=1,y=pi/2 --hessian
nadir grad 'sum(i in 1..9, (x[i+1] - x[i])^2)' --format python
nadir grad '||A*x - b||^2' --shape A=5x3 --wrt x`, (*call).grad},
		{"eval", "FORMULA", "Work out the value at a point", `nadir eval 'x^2*sin(y)' --at x=3,y=pi/2`, (*call).eval},
		{"check", "FORMULA CLAIM...", "Judge derivatives worked out by hand", `nadir check 'x^2*sin(y)' '2x*sin(y)' 'x^2*cos(y)'
nadir check 'x^3*y' 'df/dy=x^3' 'df/dx=3x^2*y' 'd2f/dxdy=3x^2'
nadir check 'sum(i in 1..5, x[i]^2)' 'x[k]=2x[k]'
nadir check '||A*x - b||^2' "x = 2*A'*(A*x - b)" --shape A=5x3`, (*call).check},
		{"fit", "'y ~ MODEL'... FILE", "Fit a model's parameters to data, or rank several models", `nadir fit 'y ~ a*exp(-b*x) + c' decay.csv --plot
nadir fit 'y ~ a*exp(-k*t)' decay.csv --derive 'half = ln(2)/k' --at t=12 --by group
nadir fit 'passed ~ a + b*hours' exams.xlsx --loss logistic
nadir fit 'v ~ g*t' drop.csv --column t='Time (s)' --sigma dv`, (*call).fit},
		{"plot", "FORMULA", "Draw the curve or the contours, with the minima marked", `nadir plot 'sin(3x) + x^2/4'
nadir plot '(x^2 + y - 11)^2 + (x + y^2 - 7)^2' --out himmelblau.png
nadir plot 'x*exp(-x^2 - y^2)' --surface --out surface.svg`, (*call).plot},
		{"compare", "FORMULA", "Run several methods or rates from one start", `nadir compare 'x^2 + 10y^2' --start 4,3
nadir compare 'x^2 + 2y^2' --start 4,3 --rate 0.01,0.1,0.5 --out rates.svg
nadir compare 'y ~ a + b*x' data.csv --batch 8 --epochs 50`, (*call).compare},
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

// synonyms are words that would otherwise become a factor of the formula after them.
var synonyms = map[string]string{
	"min": "min", "minimize": "min", "minimise": "min", "minimum": "min", "argmin": "min", "optimize": "min", "find": "min",
	"max": "max", "maximize": "max", "maximise": "max", "maximum": "max", "argmax": "max",
	"roots": "solve", "zeros": "solve", "stationary": "critical",
	"gradient": "grad", "derivative": "grad", "differentiate": "grad", "diff": "grad", "evaluate": "eval", "print": "eval",
}

// isGoal reports whether a word may start a sentence that asks for an optimum.
func isGoal(word string) bool {
	word = strings.ToLower(word)
	return (synonyms[word] == "min" || synonyms[word] == "max") && (word[0] == 'm' || word[0] == 'a')
}

// checkMisspelt catches a slip in a command's name. A lone word is a formula too, but hardly one that anybody minimizes.
func (c *call) checkMisspelt(text string) error {
	word, rest, _ := strings.Cut(text, " ")
	switch {
	case strings.HasSuffix(text, ".nadir"):
		return fmt.Errorf("to run a file, write nadir run %s", text)
	case !flags.IsWord(word) || c.scope.Definitions[word] != nil || session.IsBest(word) || word == "let":
		return nil
	case (rest != "" || len(c.args) > 1) && (isGoal(word) || slices.Contains([]string{"find", "solve", "critical", "stationary", "roots", "zeros"}, strings.ToLower(word)) || slices.Contains(parse.Functions(), word)):
		return nil
	case rest != "" && synonyms[strings.ToLower(word)] != "" && !session.StartsWith(rest, "+*/^="):
		return fmt.Errorf("%s is no part of a formula; the command is %s, and the formula comes after it", word, synonyms[strings.ToLower(word)])
	case len(c.args) > 2 || rest != "" && (!c.IsOpen || session.StartsWith(rest, session.Operators)):
		return nil
	}
	if near := cmp.Or(synonyms[strings.ToLower(word)], spelling.Nearest(word, c.CommandNames())); near != "" {
		return fmt.Errorf("there is no command %s; did you mean %s?", word, near)
	}
	return nil
}
