package session

import (
	"os"

	"golang.org/x/sys/windows"
)

// TakesEscapes reports whether a file is a terminal that understands escape sequences. A console does only once it is told to.
func TakesEscapes(file *os.File) bool {
	var mode uint32
	console := windows.Handle(file.Fd())
	return windows.GetConsoleMode(console, &mode) == nil && windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
