// Package report words results, as text and as JSON. It only prints: whatever it shows has been worked out before.
package report

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
)

// A Printer writes reports.
type Printer struct {
	Out                   Output
	Err                   io.Writer
	Terminal, ErrTerminal bool // whether each stream is one
	Colour                bool
	JSON, Quiet           bool
}

// An Output is a stream that may be buffered. A failure to write shows at its last Flush.
type Output interface {
	io.Writer
	Flush() error
}

// Printf writes to standard output.
func (p Printer) Printf(format string, args ...any) { fmt.Fprintf(p.Out, format, args...) }

// Note writes a line on standard error, after what has gone to standard output.
func (p Printer) Note(format string, args ...any) {
	p.Out.Flush()
	fmt.Fprintf(p.Err, format+"\n", args...)
}

// Echo shows a line of input.
func (p Printer) Echo(text string) {
	p.Printf("%s\n", p.paint(dim, "> "+strings.ReplaceAll(text, "\n", "\n  ")))
}

// Object writes one line of JSON. It takes the results of an encoder, which fails only on a bug of ours.
func (p Printer) Object(text []byte, err error) {
	if err != nil {
		panic(err)
	}
	p.Out.Write(append(text, '\n'))
}

// Window returns the size of the terminal in characters.
func (p Printer) Window() (columns, rows int) {
	if columns, rows, err := term.GetSize(int(os.Stdout.Fd())); err == nil && p.Terminal {
		return max(columns, 40), rows
	}
	return 80, 30
}

// wrap breaks a list at its commas, for lines that start at a column.
func wrap(list string, column int) string {
	var text strings.Builder
	at := column
	for k, part := range strings.SplitAfter(list, ", ") {
		size := utf8.RuneCountInString(part)
		if k > 0 && at+size > lineWidth {
			text.WriteString("\n" + strings.Repeat(" ", column))
			at = column
		}
		text.WriteString(part)
		at += size
	}
	return strings.ReplaceAll(text.String(), ", \n", ",\n")
}

// sentences starts a new line after each sentence or clause that the next would take past the width.
func sentences(text string) string {
	var lines []string
	for _, sentence := range strings.Split(strings.NewReplacer(". ", ". \n", "; ", "; \n").Replace(text), "\n") {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(sentence) <= lineWidth {
			lines[last] += sentence
		} else {
			lines = append(lines, sentence)
		}
	}
	return strings.ReplaceAll(strings.Join(lines, "\n"), " \n", "\n")
}

const lineWidth = 100

// printTable aligns rows in columns, indented. The first row is the heading.
func (p Printer) printTable(rows [][]string) {
	var widths []int
	for _, row := range rows {
		for k, cell := range row {
			if k == len(widths) {
				widths = append(widths, 0)
			}
			widths[k] = max(widths[k], utf8.RuneCountInString(cell))
		}
	}
	for r, row := range rows {
		var line strings.Builder
		for k, cell := range row {
			line.WriteString("  " + cell + strings.Repeat(" ", widths[k]-utf8.RuneCountInString(cell)))
		}
		text := strings.TrimRight(line.String(), " ")
		if r == 0 {
			text = p.paint(dim, text)
		}
		p.Printf("%s\n", text)
	}
}

// Terminal colours.
const bold, dim, red, green = "1", "2", "1;31", "1;32"

func (p Printer) paint(colour, text string) string {
	if !p.Colour {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}
