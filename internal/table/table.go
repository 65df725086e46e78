// Package table reads columns of numbers from files as people save them.
//
// A file is a sequence of records: the lines of a text, or the rows of a sheet. [Open] surveys the
// first of them for the table that is wanted, and [Table.Read] streams that, keeping only some columns.
// Every row of the table is used, or counted as skipped, or is an error that names its line.
// What could be read in two ways is an error.
package table

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// MaxRows is the limit on a table.
const MaxRows = 100_000_000

// Options help to read a file. The zero value works.
type Options struct {
	Wanted   []string // names that the header probably has
	Response []string // those of them that it surely has
	ByNumber bool     // columns are picked by their places, so the header need have none

	Decimal  byte   // '.' or ','; 0 works it out
	Dates    Order  // of the day and the month; "" works it out
	Encoding string // of a text; "" is UTF-8, or UTF-16 after a byte order mark
	Sheet    string // of a workbook; "" is the first visible one that holds the columns
	Size     int64  // of the file in bytes, if known
}

// A Table has been found in a file, and its rows are still to be read.
type Table struct {
	Names []string // of the columns; x and y, or x1, x2, ... and y, without a header

	options Options
	block
}

// Open reads enough of a text or a workbook to find the table.
func Open(r io.Reader, options Options) (*Table, error) {
	in := bufio.NewReader(r)
	start, _ := in.Peek(4)
	found, err := block{}, error(nil)
	switch string(start) {
	case "PK\x03\x04":
		found, err = findInWorkbook(in, options)
	case "\xd0\xcf\x11\xe0":
		err = errors.New("this is an old .xls workbook, or has a password; save it as a plain .xlsx, or as CSV")
	default:
		found, err = findInText(in, options)
	}
	if err != nil {
		return nil, err
	}
	return &Table{found.names, options, found}, nil
}

// Decoded reads text as UTF-8, or as UTF-16 if a byte order mark says so.
func Decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// decodedAs is Decoded for text in a named encoding, unless that is "".
func decodedAs(r io.Reader, name string) (io.Reader, error) {
	if name == "" {
		return Decoded(r), nil
	}
	encoding, err := htmlindex.Get(name)
	if err != nil {
		return nil, fmt.Errorf("there is no encoding %s; common ones are windows-1252, macintosh, shift_jis and utf-16le", name)
	}
	return transform.NewReader(r, unicode.BOMOverride(encoding.NewDecoder())), nil
}

// Unreadable stands in a heading for bytes that are not text.
const Unreadable = "\uFFFD"

// EncodingAdvice ends a message about those.
const EncodingAdvice = "the file is not UTF-8, so name its encoding, as in --encoding windows-1252"

// Heading returns a column's name in the form that formulas have theirs: µ is μ, ² is 2, and spaces are single.
func Heading(text string) string {
	return strings.Join(strings.Fields(norm.NFKC.String(strings.ToValidUTF8(text, Unreadable))), " ")
}
