//go:build !windows

package session

import (
	"os"

	"golang.org/x/term"
)

// TakesEscapes reports whether a file is a terminal that understands escape sequences.
func TakesEscapes(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}
