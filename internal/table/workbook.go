package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"

	"github.com/thedatashed/xlsxreader"
)

// Workbook returns the first sheet of an .xlsx file that has any cells, as text for [Open]. Its lines are the sheet's rows.
func Workbook(r io.Reader) (io.Reader, error) {
	content, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	book, err := xlsxreader.NewReader(content)
	if err != nil {
		return nil, errors.New("this is not a whole .xlsx workbook; save it again, or as CSV")
	}
	var text bytes.Buffer
	out := csv.NewWriter(&text)
	out.Comma = '\t'
	for _, sheet := range book.Sheets {
		written := 0
		for row := range book.ReadRows(sheet) {
			if row.Error != nil && err == nil {
				err = fmt.Errorf("the sheet %s is damaged after row %d: %w", sheet, written, row.Error)
			}
			var record []string
			for _, cell := range row.Cells {
				if column := cell.ColumnIndex(); column >= len(record) && column < 1<<14 {
					record = append(append(record, make([]string, column-len(record))...), cell.Value)
				}
			}
			for ; written < min(row.Index, 1<<20)-1; written++ {
				out.Write(nil)
			}
			out.Write(record)
			written++
		}
		if out.Flush(); err != nil || len(bytes.TrimSpace(text.Bytes())) > 0 {
			break
		}
	}
	return &text, err
}
