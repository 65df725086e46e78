// Nadir finds the minimum of a typed formula. Run "nadir --help" for examples.
package main

import (
	"os"

	"github.com/nadir/nadir/internal/cli"
)

func main() { os.Exit(cli.Main()) }
