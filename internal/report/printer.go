// Package report words results, as text and as JSON. It only prints: whatever it shows has been worked out before.
package report

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/nadir/nadir/parse"
)

// A Printer writes reports.
type Printer struct {
	Out                   Output
	Err                   io.Writer
	Terminal, ErrTerminal bool // whether each stream is one
	Colour                bool
	JSON, Quiet           bool
	IsCode                bool // the report is to be pasted, so remarks go to standard error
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

// wrap breaks a list at its commas, for lines that start at a column. A matrix gets a line for each row, unless it fits on one.
func wrap(list string, column int) string {
	var text strings.Builder
	at := column
	for k, item := range parse.Whole(list).Split(",") {
		part, before := item.Text(), ", "
		size, open := utf8.RuneCountInString(part), strings.IndexByte(part, '[')
		isList := strings.HasSuffix(part, "]") && (open == 0 || strings.Contains(part, "= ["))
		isTall := isList && strings.Contains(part, "[[") && column+size > lineWidth
		if k == 0 {
			before = ""
		} else if at += len(before); at+size+len(before) > lineWidth || isTall {
			before, at = ",\n"+strings.Repeat(" ", column), column
		}
		if inner := at + utf8.RuneCountInString(part[:open+1]); isTall {
			var rows []string
			for _, row := range parse.Whole(part[open+1 : len(part)-1]).Split(",") {
				rows = append(rows, wrap(row.Text(), inner))
			}
			part, size = part[:open+1]+strings.Join(rows, ",\n"+strings.Repeat(" ", inner))+"]", lineWidth
		} else if isList && at+size > lineWidth {
			part = part[:open+1] + wrap(part[open+1:len(part)-1], inner) + "]"
		}
		text.WriteString(before + part)
		at += size
	}
	return text.String()
}
