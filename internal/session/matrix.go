package session

import (
	"context"
	"fmt"
	"strings"

	"github.com/nadir/nadir/internal/report"
	"github.com/nadir/nadir/internal/table"
	"github.com/nadir/nadir/parse"
)

// ReadDefinition reads a formula with its heading, or the likes of A = @a.csv, which is a matrix in a file.
func (s *Session) ReadDefinition(ctx context.Context, parser parse.Parser, text parse.Span, options table.Options) (*parse.Formula, error) {
	heading, value, _ := text.Cut("=")
	file, isFile := strings.CutPrefix(value.Text(), "@")
	if !isFile {
		return parser.Formula(text)
	}
	named, err := parser.Formula(parse.Whole(heading.Text() + " = 0"))
	if err != nil || named.Name == "" || named.Parameters != nil {
		return nil, heading.Errorf("a table from a file takes a name, as in A=@a.csv")
	}
	file = strings.Trim(file, `"'`)
	in, err := s.Open(file)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	t, err := table.Open(in, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, Cause(err))
	}
	m, err := t.Matrix(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	s.DataNotes(file, &report.Source{Account: m.Account})
	return parse.Table(named.Name, m.Rows, m.Columns, m.Values), nil
}
