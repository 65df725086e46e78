package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/internal/session"
	"github.com/nadir/nadir/parse"
)

// This file reads formulas, and the values of flags that hold formulas.

// text returns an operand, or the text that it names as @FILE or -.
func (c *call) text(operand string) (parse.Span, error) {
	name, isFile := strings.CutPrefix(operand, "@")
	if !isFile && operand != "-" {
		return parse.Whole(operand), nil
	}
	file, err := c.Open(name)
	if err != nil {
		return parse.Span{}, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(session.Decoded(file), parse.MaxLength+1))
	if err != nil {
		return parse.Span{}, fmt.Errorf("cannot read %s: %w", name, session.Cause(err))
	}
	return parse.Whole(string(content)), nil
}

func (c *call) parser() parse.Parser { return c.scope.Parser() }

// formulaText returns the command's first operand, or else the session's last formula. It allows that many more operands.
func (c *call) formulaText(more int) (parse.Span, error) {
	switch {
	case len(c.args) == 0 && c.LastFormula != nil:
		return *c.LastFormula, nil
	case len(c.args) == 0:
		return parse.Span{}, fmt.Errorf("%s needs a formula, as in %s", c.command.name, strings.SplitN(c.command.examples, "\n", 2)[0])
	case len(c.args) > 1+more:
		return parse.Span{}, fmt.Errorf("unexpected %q after the formula; put the whole formula in quotes, as in nadir 'x^2 + y^2'", c.args[1+more])
	}
	return c.text(c.args[0])
}

// items returns the comma-separated parts of a repeatable flag.
func items(values []string) (parts []parse.Span) {
	for _, value := range values {
		parts = append(parts, tuple(parse.Whole(value))...)
	}
	return parts
}

// tuple splits a list at its commas. It may be in round brackets, as a point is.
func tuple(list parse.Span) []parse.Span {
	parts := list.Split(",")
	if text := parts[0].Text(); len(parts) == 1 && strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")") {
		if inner := (parse.Span{Source: list.Source, From: parts[0].From + 1, To: parts[0].To - 1}).Split(","); len(inner) > 1 {
			return inner
		}
	}
	return parts
}

// applySet adds the definitions of --set to this call's scope.
func (c *call) applySet() error {
	if len(c.Set) > 0 {
		c.scope.Definitions = maps.Collect(maps.All(c.scope.Definitions))
	}
	for _, item := range items(c.Set) {
		definition, err := c.parser().Formula(item)
		if err != nil {
			nameFlag("set", &err)
			return err
		}
		if definition.Name == "" {
			return item.Errorf("--set takes a name and a value, as in --set a=3")
		}
		c.scope.Definitions[definition.Name] = definition
	}
	return nil
}

func (c *call) constant(text parse.Span) (float64, error) {
	if text.From == text.To {
		return 0, text.Errorf("expected a number here")
	}
	n, err := c.parser().Expression(text)
	if err != nil {
		return 0, err
	}
	return c.scope.Constant(n)
}

// nameFlag says in a formula's error which flag it came from.
func nameFlag(flag string, err *error) {
	if fault := (*parse.Error)(nil); errors.As(*err, &fault) {
		fault.Message = "--" + flag + ": " + fault.Message
	}
}

// constraints reads --st.
func (c *call) constraints() (list []*parse.Node, err error) {
	defer nameFlag("st", &err)
	for _, value := range c.St {
		text, err := c.text(value)
		if err != nil {
			return nil, err
		}
		more, err := c.parser().Constraints(text)
		if err != nil {
			return nil, err
		}
		list = append(list, more...)
	}
	return list, nil
}

// function compiles the command's formula, with its constraints. It allows that many more operands.
func (c *call) function(more int) (*autodiff.Function, error) {
	text, err := c.formulaText(more)
	if err != nil {
		return nil, err
	}
	formula, err := c.parser().Formula(text)
	if err != nil {
		return nil, err
	}
	constraints, err := c.constraints()
	if err != nil {
		return nil, err
	}
	if err := c.applyData(append(constraints, formula.Body)...); err != nil {
		return nil, err
	}
	c.read = formula
	f, err := c.scope.Compile(formula, constraints...)
	if err != nil {
		return nil, err
	}
	if _, count := f.Find("best"); count > 0 && c.IsOpen {
		return nil, session.ErrNoResult
	}
	if f.Dim() > 0 {
		c.LastFormula = &text
	}
	return f, nil
}

// objective compiles a formula that must have variables.
func (c *call) objective() (*autodiff.Function, error) {
	f, err := c.function(0)
	if err == nil && f.Dim() == 0 {
		return nil, errors.New("the formula has no variables, so there is nothing to minimize")
	}
	return f, err
}

// title returns the command's formula, for a picture.
func (c *call) title() string {
	if d := c.scope.Definitions[c.read.Body.Name]; d != nil && c.read.Body.Kind == parse.Name {
		return d.String()
	}
	return c.read.String()
}
