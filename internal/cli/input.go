package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	"github.com/nadir/nadir/internal/session"
	"github.com/nadir/nadir/internal/table"
	"github.com/nadir/nadir/parse"
)

// This file reads operands, and the values of flags that hold formulas.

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
	content, err := io.ReadAll(io.LimitReader(table.Decoded(file), parse.MaxLength+1))
	if err != nil {
		return parse.Span{}, fmt.Errorf("cannot read %s: %w", name, session.Cause(err))
	}
	return parse.Whole(string(content)), nil
}

func (c *call) parser() parse.Parser { return c.scope.Parser() }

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
	options, err := c.fileOptions()
	if err != nil {
		return err
	}
	for _, item := range items(c.Set) {
		definition, err := c.ReadDefinition(c.ctx, c.parser(), item, options)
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
