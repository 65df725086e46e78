package report

import (
	"errors"
	"fmt"

	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/parse"
)

// A Placed error is a fault in a script.
type Placed struct {
	Name         string
	Line, Column int
	Err          error
}

func (e *Placed) Error() string { return fmt.Sprintf("%s:%d:%d: %v", e.Name, e.Line, e.Column, e.Err) }
func (e *Placed) Unwrap() error { return e.Err }

// remedies says how the command supplies what a formula lacks. Each follows the message, which ends by naming that.
var remedies = map[parse.Lack]string{parse.Value: " with --set", parse.Shape: " with --shape", parse.Data: ": --data FILE", parse.Constraints: ", with --st",
	parse.Solver: " with the command solve"}

// Error reports an error on standard error and, if JSON was asked for, as an object too.
func (p Printer) Error(prefix string, err error, asJSON bool) {
	fault, isFault := errors.AsType[*parse.Error](err)
	if isFault {
		fault.Message, fault.Lack = fault.Message+remedies[fault.Lack], ""
	}
	p.Note("%s%v", prefix, err)
	if !asJSON {
		return
	}
	object := struct {
		Error  string `json:"error"`
		Column *int   `json:"column"`
		Line   int    `json:"line,omitempty"`
	}{Error: err.Error()}
	if isFault && fault.Column > 0 {
		object.Error, object.Column = fault.Message, &fault.Column
	}
	if placed, ok := errors.AsType[*Placed](err); ok {
		object.Line = placed.Line
	}
	p.Object(format.JSON(object))
}
