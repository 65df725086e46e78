package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/flags"
	"github.com/nadir/nadir/internal/session"
	"github.com/nadir/nadir/parse"
)

// This file reads the problem that a command is about: its formula or sentence, and its constraints.

// problemText returns the command's first operand, or else the session's last formula. It allows that many more operands.
func (c *call) problemText(more int) (parse.Span, error) {
	switch {
	case len(c.args) == 0 && c.Last != nil:
		return c.Last.Text, nil
	case len(c.args) == 0:
		return parse.Span{}, fmt.Errorf("%s needs a formula, as in %s", c.command.name, strings.SplitN(c.command.examples, "\n", 2)[0])
	case len(c.args) <= 1+more:
		return c.text(c.args[0])
	case c.command.name == "solve":
		return c.equationsText()
	}
	if c.command.name == "plot" && c.Together >= len(c.args) && !slices.ContainsFunc(c.args[1:], func(word string) bool { return isSeam("", word) }) && !isSeam(c.args[0], "") {
		return parse.Whole(strings.Join(c.args, ", ")), nil // a curve each
	}
	for k, word := range c.args[1:] {
		_, err := os.Lstat(word) // the shell puts the names of files in place of a *
		isTerm := len(c.args) > 2 && strings.HasPrefix(word, "-")
		if !isSeam(c.args[k], word) && !isTerm || c.Together < len(c.args) || err == nil && len(word) > 1 {
			return parse.Span{}, fmt.Errorf("unexpected %q after the formula; put the whole formula in quotes, as in nadir 'x^2 + y^2'", word)
		}
	}
	return parse.Whole(strings.Join(c.args, " ")), nil
}

// isSeam reports whether two operands are parts of one sentence without quotes, and not two formulas.
func isSeam(left, right string) bool {
	isWord := func(text string) bool {
		return len(text) > 1 && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && r != '.' })
	}
	return session.EndsIn(left, session.Operators+"([") || isWord(left) || isWord(right) ||
		session.StartsWith(right, session.Operators+")]") && (right[0] != '-' || right == "-")
}

// isInequality reports whether a value of --bounds is written as a constraint.
func isInequality(value string) bool {
	return strings.ContainsAny(value, `<>≤≥∈\`) || strings.Contains(value, " in ")
}

// constraintTexts returns the values of --st, and those of --bounds that are written like them.
func (c *call) constraintTexts() (texts []parse.Span, err error) {
	for k, value := range slices.Concat(c.St, c.Bounds) {
		if k >= len(c.St) && !isInequality(value) {
			continue
		}
		text, err := c.text(value)
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return texts, nil
}

// givenNames returns the variables that the flags, and the functions in some texts, name.
func (c *call) givenNames(texts []parse.Span) (names []string) {
	given := slices.Concat(c.Start, c.Bounds)
	for _, item := range items(slices.Concat(c.Integer, c.Binary)) {
		given = append(given, item.Text()+"=")
	}
	if c.command.name != "fit" { // whose --at names columns
		given = append(given, c.At...)
	}
	for _, item := range items(given) {
		// A name with a subscript may turn out to be a member of a family.
		if target, _, named := item.Cut("="); named && !strings.Contains(target.Text(), "_") {
			names = append(names, c.parser().Names(target)...)
		}
	}
	for name, d := range c.scope.Definitions {
		isUsed := func(text parse.Span) bool { return text.Text() == name }
		if slices.ContainsFunc(texts, isUsed) {
			names = append(names, d.Parameters...)
		}
	}
	if c.command.name != "grad" {
		names = append(names, c.Wrt...)
	}
	return append(names, c.claimed...)
}

// readProblem reads the command's text. It allows that many more operands.
func (c *call) readProblem(more int) (text parse.Span, err error) {
	if text, err = c.problemText(more); err != nil {
		return text, err
	}
	lists, err := c.constraintTexts()
	if err != nil {
		return text, err
	}
	texts := append([]parse.Span{text}, lists...)
	parser, data := c.parser().With(parse.Variable, c.givenNames(texts)...), (*dataset)(nil)
	if c.Data != "" {
		data = c.openData(c.Data, nil, texts...)
		defer data.close()
		parser = data.parser(parser)
	}
	read := parser.Problem
	if c.command.name == "solve" {
		read = parser.Equations
	}
	if c.problem, err = read(text, lists...); err != nil {
		if fault, ok := errors.AsType[*parse.Error](err); ok && lists != nil && !strings.Contains(text.Text(), fault.Text) {
			nameFlag("st", &err)
		}
		return text, err
	}
	c.shapeFromLists(c.bodies()...)
	if err := c.heedSentence(); err != nil || data == nil {
		return text, err
	}
	return text, c.applyData(data, append(c.bodies(), c.problem.Constraints...)...)
}

// heedSentence makes the words of the problem count as flags do, and refuses those that the command has no use for.
func (c *call) heedSentence() error {
	p, name, isOwn := c.problem, c.command.name, len(c.args) > 0
	searches := flags.UsedBy(c.FlagParser.Find("maximize"), name)
	switch isRoots := p.Goal == parse.Solve || p.Goal == parse.Critical; {
	case isRoots && (c.isBare && c.Sweep == "" || name == string(p.Goal)), name == "critical" && (p.Goal == parse.Unstated || !isOwn):
	case isRoots && isOwn, name == "critical":
		return fmt.Errorf("the words ask for the command %s, and not %s", p.Goal, name)
	case p.Goal == parse.Critical:
		p.Goal = parse.Unstated
	case !isOwn && !searches:
		p.Goal, p.Constraints, p.Stated, p.Over, p.Integer, p.Binary = parse.Unstated, nil, 0, nil, nil, nil
	case !searches && (p.Goal != parse.Unstated || len(p.Constraints)+len(p.Integer)+len(p.Binary) > 0):
		return fmt.Errorf("%s takes a formula alone, with no goal and no constraints", name)
	case !isOwn && (name == "min" || name == "max"):
		p.Goal = parse.Unstated
	case p.Goal == parse.Minimize && (name == "max" || c.Gave("maximize")), p.Goal == parse.Maximize && name == "min" && !c.isBare:
		return errors.New("this asks for both the minimum and the maximum; leave one out")
	case p.Goal != parse.Unstated:
		c.Maximize, c.All = p.Goal == parse.Maximize, c.All || p.Every && name != "compare"
	}
	return nil
}

// compile reads and compiles the command's problem. It allows that many more operands.
func (c *call) compile(more int) (*autodiff.Function, error) {
	text, err := c.readProblem(more)
	if err != nil {
		return nil, err
	}
	problem := *c.problem
	if c.command.name == "plot" && len(problem.Others) > 0 { // the sum of the curves has the variables of all
		problem.Formula, problem.Others = &parse.Formula{Body: &parse.Node{Kind: parse.Add, Args: c.bodies()}}, nil
	}
	f, err := c.compileProblem(&problem)
	if err != nil {
		return nil, err
	}
	if _, count := f.Find("best"); count > 0 && c.IsOpen {
		return nil, session.ErrNoResult
	}
	if f.Dim() > 0 {
		c.KeepProblem(text, c.Given, len(c.args) == 0)
	}
	return f, cmp.Or(c.checkWrt(f), c.checkOutputs())
}

// compileProblem allows a formula that is no number where that can be worked out or differentiated. The function is then its sum.
func (c *call) compileProblem(p *parse.Problem) (*autodiff.Function, error) {
	if name := c.command.name; name != "eval" && name != "grad" && !c.isBare || len(p.Constraints)+len(p.Others)+len(p.Over)+len(p.Integer)+len(p.Binary) > 0 {
		return c.scope.CompileProblem(p)
	}
	array, err := c.scope.CompileArray(p.Formula)
	switch {
	case err != nil:
		return nil, err
	case array.Shape.Size() == 1:
	case c.isBare && array.Sum.Dim() > 0:
		return c.scope.CompileProblem(p) // for its fault
	default:
		c.array = array
	}
	return array.Sum, nil
}

// function is compile, and shows the reading if there was a choice.
func (c *call) function(more int) (*autodiff.Function, error) {
	f, err := c.compile(more)
	if err == nil {
		c.showReading(f)
	}
	return f, err
}

func (c *call) bodies() []*parse.Node {
	bodies := []*parse.Node{c.problem.Formula.Body}
	for _, other := range c.problem.Others {
		bodies = append(bodies, other.Body)
	}
	return bodies
}

func (c *call) showReading(f *autodiff.Function) {
	p, constraints := c.problem, compiled.Of(f).Constraints
	isChosen := func(n *parse.Node) bool { return n.Chosen }
	bodies := c.bodies()
	if len(c.carried) > 0 {
		var words []string
		for _, o := range c.carried {
			words = append(words, "--"+o.Name+" "+o.Value)
		}
		c.printer().Remark("as before", strings.Join(words, " "))
	}
	if !slices.ContainsFunc(slices.Concat(bodies, p.Constraints), isChosen) {
		return
	}
	text := bodies[0].String()
	for _, body := range bodies[1:] {
		text += ", " + body.String()
	}
	if c.maximizes() {
		text = "max " + text
	} else if p.Goal == parse.Minimize {
		text = "min " + text
	}
	if p.Goal == parse.Solve && len(constraints) > 0 {
		text = ""
	}
	c.printer().ReadAs(text, constraints...)
}

func (c *call) maximizes() bool { return c.Maximize || c.command.name == "max" }

// objective compiles a formula that must have variables.
func (c *call) objective() (*autodiff.Function, error) {
	f, err := c.function(0)
	if err == nil && f.Dim() == 0 {
		return nil, errors.New("the formula has no variables, so there is nothing to minimize")
	}
	return f, err
}

// title returns a formula of the command, for a picture.
func (c *call) title(formula *parse.Formula) string {
	if d := c.scope.Definitions[formula.Body.Name]; d != nil && formula.Body.Kind == parse.Name {
		return d.String()
	}
	return formula.String()
}

// noteClaims finds the letters that some claims use alone, which may explain a run in the formula.
func (c *call) noteClaims(parts []parse.Span) {
	isLetter := func(name string) bool { return utf8.RuneCountInString(name) == 1 && name != "e" }
	for _, part := range parts {
		if claim, err := c.parser().Claim(part, isLetter); err == nil {
			for _, tree := range append(claim.By, claim.Formula) {
				tree.WalkFree(nil, func(n *parse.Node) {
					if isLetter(n.Name) || slices.Contains(claim.By, n) && !strings.Contains(n.Name, "_") {
						c.claimed = append(c.claimed, n.Name)
					}
				})
			}
		}
	}
}
