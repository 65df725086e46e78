package table

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"

	"github.com/nadir/nadir/internal/spelling"
)

// Limits on a workbook, all of which is held in memory.
const (
	maxUnpacked = 512 << 20 // bytes; a full sheet of ten columns has some 400 MB
	maxCells    = 30_000_000
)

func findInWorkbook(r io.Reader, options Options) (best block, err error) {
	book, err := openWorkbook(r)
	if err != nil {
		return best, err
	}
	names, s := book.GetSheetList(), surveyor{options}
	visible := slices.DeleteFunc(slices.Clone(names), func(name string) bool { shown, _ := book.GetSheetVisible(name); return !shown })
	if options.Sheet != "" {
		k := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(Heading(name), Heading(options.Sheet)) })
		if k < 0 {
			return best, fmt.Errorf("there is no sheet %s; the sheets are %s", options.Sheet, spelling.List(names))
		}
		visible = names[k : k+1]
	}
	var sheets []*sheet
	for _, name := range visible {
		if sheet, err := openSheet(book, name); err == nil { // a chart has no rows
			sheets = append(sheets, sheet)
		}
	}
	for _, lines := range []int{glance, thorough} {
		for _, sheet := range sheets {
			b, _ := s.survey(cursor{sheet: sheet}, lines)
			if sheet.err != nil {
				return best, sheet.err
			}
			if b.shape != nil && (best.shape == nil || b.matches > best.matches || b.matches == best.matches && b.matches < named && (b.weight() > best.weight() || b.start.sheet == best.start.sheet)) {
				best = b
			}
		}
		if best.matches >= named {
			break
		}
	}
	if best.shape == nil {
		return best, errNoRows
	}
	return best, nil
}

func openWorkbook(r io.Reader) (book *excelize.File, err error) {
	const damaged = "this is not a whole .xlsx workbook; save it again as one, or as CSV"
	book, err = excelize.OpenReader(r, excelize.Options{UnzipSizeLimit: maxUnpacked, UnzipXMLSizeLimit: maxUnpacked}) // so no part goes to a file
	if err != nil && strings.Contains(err.Error(), "unzip size") {
		return nil, fmt.Errorf("the workbook unpacks to more than %d MB, which is the limit; save the sheet as CSV", maxUnpacked>>20)
	} else if err != nil || len(book.GetSheetList()) == 0 {
		return nil, errors.New(damaged)
	}
	for name, part := range book.Pkg.Range { // the rows of a sheet that was cut short would end without an error
		text, _ := part.([]byte)
		if text = bytes.TrimSpace(text); strings.HasPrefix(name.(string), "xl/worksheets/sheet") && !bytes.HasSuffix(text, []byte("worksheet>")) {
			return nil, errors.New(damaged)
		}
	}
	markFormats(book)
	return book, nil
}

// Built-in number formats that show the kind of a cell: 0, 1-Jan-00 and 0:00:00.
var markers = map[kind]int{number: 1, date: 15, clock: 21}

// markFormats replaces each number format by the marker of its kind. A sheet's stream gives a cell's text, and not its style.
func markFormats(book *excelize.File) {
	if book.Styles == nil || book.Styles.CellXfs == nil {
		return
	}
	codes := map[int]string{14: "d", 15: "d", 16: "d", 17: "d", 22: "d", 18: "h", 19: "h", 20: "h", 21: "h", 45: "h", 46: "h", 47: "h"}
	for _, id := range []int{27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58} { // the dates of East Asia
		codes[id] = "d"
	}
	if custom := book.Styles.NumFmts; custom != nil {
		for _, format := range custom.NumFmt {
			codes[format.NumFmtID] = format.FormatCode
		}
		custom.NumFmt = nil
	}
	for k, style := range book.Styles.CellXfs.Xf {
		if style.NumFmtID != nil {
			book.Styles.CellXfs.Xf[k].NumFmtID = new(markers[kindOfFormat(codes[*style.NumFmtID])])
		}
	}
}

func kindOfFormat(code string) kind {
	parser, letters := nfp.NumberFormatParser(), ""
	for _, section := range parser.Parse(code) {
		for _, token := range section.Items {
			if token.TType == nfp.TokenTypeDateTimes || token.TType == nfp.TokenTypeElapsedDateTimes {
				letters += strings.ToLower(token.TValue)
			}
		}
	}
	switch {
	case letters == "":
		return number
	case strings.ContainsAny(letters, "hs") && !strings.ContainsAny(letters, "dy"):
		return clock
	}
	return date
}

// A sheet reads its rows as they are wanted, and keeps them. Its numbers are exact, whatever their format shows.
type sheet struct {
	name                 string
	values, shown        *excelize.Rows
	rows                 [][][]byte
	cells                int
	kinds                map[int]kind // of the latest number in each column, among the formatted rows
	formatted, lastAsked int
	epoch                float64 // day 0, in seconds since 1970
	ended                bool
	err                  error
}

func openSheet(book *excelize.File, name string) (s *sheet, err error) {
	s = &sheet{name: name, kinds: map[int]kind{}}
	props, _ := book.GetWorkbookProps()
	day, _ := excelize.ExcelDateToTime(100, props.Date1904 != nil && *props.Date1904) // past the leap day that 1900 never had
	s.epoch = float64(day.AddDate(0, 0, -100).Unix())
	if s.values, err = book.Rows(name); err == nil {
		s.shown, err = book.Rows(name)
	}
	return s, err
}

// row returns the cells of row k, counted from 0.
func (s *sheet) row(k int) ([][]byte, bool) {
	for k >= len(s.rows) && !s.ended {
		if s.ended = !s.values.Next(); s.ended {
			s.err = s.values.Error()
			break
		}
		texts, err := s.values.Columns(excelize.Options{RawCellValue: true})
		if s.cells += len(texts); err != nil {
			s.ended, s.err = true, fmt.Errorf("the sheet %s is damaged in row %d: %w", s.name, len(s.rows)+1, err)
		} else if s.cells > maxCells {
			s.ended, s.err = true, fmt.Errorf("the sheet %s has more than %d cells, which is the limit; save it as CSV", s.name, maxCells)
		}
		cells := make([][]byte, len(texts))
		for column, text := range texts {
			cells[column] = []byte(text)
		}
		s.rows = append(s.rows, trim(cells))
	}
	if k >= len(s.rows) {
		return nil, false
	}
	return s.rows[k], true
}

// kindAt returns the kind of the number in a line and a column. Formatting is slow,
// so it is done only for the first lines that are asked about; after those a column keeps its kind.
func (s *sheet) kindAt(line, column int) kind {
	for s.lastAsked = cmp.Or(s.lastAsked, line+glance); s.formatted < min(line, s.lastAsked) && s.shown.Next(); s.formatted++ {
		texts, _ := s.shown.Columns(excelize.Options{})
		for k, text := range texts[:min(len(texts), len(s.rows[s.formatted]))] {
			_, err := strconv.ParseFloat(text, 64)
			switch isFormatted := strings.TrimSpace(text) != string(s.rows[s.formatted][k]); {
			case err == nil:
				s.kinds[k] = number
			case isFormatted && strings.Contains(text, ":"):
				s.kinds[k] = clock
			case isFormatted && strings.Contains(text, "-"):
				s.kinds[k] = date
			}
		}
	}
	return cmp.Or(s.kinds[column], number)
}

// convert returns the kind of a number in a line and a column, and its value: for a date or a time, in seconds.
func (s *sheet) convert(x float64, line, column int) (kind, float64) {
	switch own, seconds := s.kindAt(line, column), math.Round(x*secondsPerDay*1000)/1000; own { // a sheet keeps milliseconds
	case date:
		return date, s.epoch + seconds
	case clock:
		return clock, seconds
	}
	return number, x
}
