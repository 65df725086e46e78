package cli

import (
	"errors"

	"github.com/nadir/nadir/internal/session"
)

func (c *call) completion() error {
	if len(c.args) != 1 || session.CompletionScripts[c.args[0]] == "" {
		return errors.New("completion takes bash, zsh or fish")
	}
	c.Printf("%s", session.CompletionScripts[c.args[0]])
	return nil
}
