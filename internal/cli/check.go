package cli

import (
	"errors"
	"math"
	"strings"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/internal/session"
	"github.com/nadir/nadir/parse"
)

func (c *call) check() error {
	if c.Last != nil && len(c.args) > 0 && session.StartsWith(c.args[0], "d∂") && strings.Contains(c.args[0], "=") && !session.IsDefinition(c.args[0]) {
		c.args = append([]string{c.Last.Text.Text()}, c.args...) // the first operand is a claim already
	}
	var parts []parse.Span
	for _, operand := range c.args[min(1, len(c.args)):] {
		text, err := c.text(operand)
		if err != nil {
			return err
		}
		parts = append(parts, tuple(text)...)
	}
	c.noteClaims(parts)
	f, err := c.function(math.MaxInt - 1)
	if err != nil {
		return err
	}
	if f.Dim() == 0 {
		return errors.New("the formula has no variables, so it has no gradient")
	}
	var claims []parse.Claim
	for _, part := range parts {
		claim, err := f.Parser().Claim(part, func(name string) bool { _, count := f.Find(name); return count > 0 })
		if err != nil {
			return err
		}
		if claims = append(claims, claim); claim.Formula.Chosen {
			c.printer().ReadAs(claim.String())
		}
	}
	options := autodiff.CheckOptions{Seed: uint64(c.Seed)}
	if options.Lower, options.Upper, _, err = c.bounds(f); err != nil {
		return err
	}
	verdicts, err := f.Check(c.ctx, claims, options)
	if err != nil {
		return err
	}
	for _, v := range verdicts {
		if !v.Right {
			c.code = session.ExitNegative
		}
	}
	c.printer().Check(f, verdicts, c.ctx.Err() != nil)
	return nil
}
