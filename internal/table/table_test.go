package table

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xuri/excelize/v2"

	"github.com/nadir/nadir/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m, 2000) }

// load returns the columns x and y.
func load(r io.Reader, options Options) (*Data, error) {
	options.Wanted, options.Response = []string{"y", "a", "x"}, []string{"y"}
	t, err := Open(r, options)
	if err != nil {
		return nil, err
	}
	x, y := slices.Index(t.Names, "x"), slices.Index(t.Names, "y")
	if min(x, y) < 0 {
		return nil, fmt.Errorf("columns %q", t.Names)
	}
	return t.Read(context.Background(), []Request{{Place: x}, {Place: y}})
}

// read returns those, or the error, as text.
func read(r io.Reader, options Options) string {
	d, err := load(r, options)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint([][]float64{d.Columns[0].Values, d.Columns[1].Values}, " skipped ", d.Skipped(), " ", d.Columns[0].Origin)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "[[1 2.5 3] [-4 1500 0.25]] skipped 0"
	for name, c := range map[string][2]string{
		"commas":           {"x,y\n1,-4\n2.5,1500\n3,0.25\n", clean},
		"no header":        {"1,-4\n2.5,1.5e3\n3,.25", clean},
		"decimal commas":   {"x;y\r\n1;-4\r\n2,5;1500\r\n3;0,25\r\n", clean},
		"lone CR":          {"x\ty\r1\t-4\r2.5\t1500\r3\t0.25\r", clean},
		"spaces":           {"# a comment\n  x    y\n  1   −4\n2.5 1500\n\n  3 0.25\n", clean},
		"title and date":   {"Run 7, morning\n\nday,x,y\n2024-01-02,1,-4\n2024-01-03,2.5,1500\n2024-01-04,3,0.25\n", clean},
		"quotes":           {"\"note\",\"x\",\"y\"\n\"a, b\",\"1\",\"-4\"\n\"two\nlines\",2.5,\"1,500.0\"\nc,3,0.25\n", clean},
		"row of units":     {"x,y\ns,m\n1,-4\n2.5,1500\n3,0.25\n", clean},
		"missing":          {"x,y\n1,-4\n2,NA\n,3\n4,5\n", "[[1 4] [-4 5]] skipped 2"},
		"text":             {"x,y\n1,2\n2,3\n3,abc\n4,5\n", `line 4: "abc" in column y is not a number`},
		"ambiguous":        {"x;y\n1;1,234\n2;2,345\n", "line 2: 1,234 in column y is ambiguous"},
		"stray comma":      {"x,y\n1,2\n2,3,5\n3,4\n4,5\n", "line 3: expected 2 cells, and found 3"},
		"total":            {"day,x,y\nMon,1,2\nTue,2,3\nTotal,3,5\n", "[[1 2] [2 3]] skipped 1"},
		"total struck out": {"day,x,y\nMon,1,2\nTue,2,3\n#Total,3,5\n", "[[1 2] [2 3]] skipped 1"},
		"mean and SD":      {"id,x,y\na,1,2\nb,2,3\nSD,1,1\nMean,3,5\nc,3,4\n", "[[1 2 3] [2 3 4]] skipped 2"},
		"states":           {"id,x,y\nSC,1,2\nSD,2,3\nTN,3,5\n", "[[1 2 3] [2 3 5]] skipped 0"},
		"standards":        {"id,x,y\nStd 1,1,2\nStd 2,2,3\nStd 3,3,5\n", "[[1 2 3] [2 3 5]] skipped 0"},
		"doubtful total":   {"id,x,y\nAnn,1,2\nBo,2,3\nMax,2,3\n", "line 4: this may be a summary"},
		"garbage inside":   {"x,y\n1,2\n2,3\nabc,def\n3,4\n4,5\n5,6\n", `line 4: "abc"`},
		"mistyped last":    {"x,y\n1,2\n2,3\n3O,4\n", `line 4: "3O"`},
		"limit first":      {"x,y\n>5000,>9000\n1,2\n2,3\n", `line 2: ">5000"`},
		"note inside":      {"x,y\n1,2\nlamp changed\n2,3\n", "[[1 2] [2 3]] skipped 1"},
		"struck out":       {"x,y\n1,2\n#2,9\n#DIV/0!,1\n2,3\n", "[[1 2] [2 3]] skipped 2"},
		"joined files":     {"x,y\n1,2\nx,y\n2,3\n", "[[1 2] [2 3]] skipped 1"},
		"longer twin":      {"x,y\n9,9\n\nRun 2\nx,y\n1,2\n2,3\n", "[[1 2] [2 3]] skipped 0"},
		"dittos":           {"s,x,t,y\na,1,b,2\n\",2,\",3\n\",3,c,4\n\",4,d,5\n", "[[1 2 3 4] [2 3 4 5]] skipped 0"},
		"quotes over rows": {"x,y,s\n1,2,\"a\n2,3,b\n3,4,c\"\n", "line 2: a quote opens here and closes on line 4"},
		"R":                {"\"x\" \"y\"\n\"1\" 1 -4\n\"2\" 2.5 1500\n\"3\" 3 0.25\n", clean},
		"markdown":         {"| x | y |\n|---|---|\n| 1 | -4 |\n| 2.5 | 1500 |\n| 3 | 0.25 |\n", clean},
		"aligned tabs":     {"x\ty\n1\t\t-4\n2.5\t1500\n3\t\t0.25\n", clean},
		"amounts":          {"x;y\n100%;($4.00)\n250 %;$1,500\n300%;$0.25\n", clean},
		"mixed units":      {"x,y\n45%,1\n12,2\n", "line 3: 12 in column x is not in the unit"},
		"zones":            {"x,y\n2024-03-01T12:00:00+01:00,1\n2024-02-29T23:00Z,2\n", "[[0.5 0] [1 2]] skipped 0 days since 2024-02-29 23:00:00"},
		"month first":      {"x,y\n1/2/24 6:00 PM,1\n1/13/24,2\n1/1/24,\n", "[[1.75 12] [1 2]] skipped 1 days since 2024-01-01"},
		"open dates":       {"x,y\n1/2/2024,1\n1/3/2024,2\n", "the dates in column x, such as 1/2/2024, do not show"},
		"no such date":     {"x,y\n2023-02-28,1\n2023-02-29,2\n", "line 3: 2023-02-29 in column x is not a date"},
		"midnight":         {"x,y\n23:59:30,1\n0:00:15.5,2\n", "[[0 45.5] [1 2]] skipped 0 seconds since 23:59:30, past midnight"},
		"pages":            {"x,y\n5,2\n1,3\n\nx,y\n2,4\n", "[[5 1 2] [2 3 4]] skipped 1"},
		"runs on":          {"x,y\n1,2\n2,3\n3,1\n\nERROR,timeout\n4,4\n", "[[1 2 3 4] [2 3 1 4]] skipped 1"},
		"starts again":     {"x,y\n1,2\n2,3\n3,1\n\nPeaks\n1,500\n", "[[1 2 3] [2 3 1]] skipped 0"},
		"settings first":   {"Range\n400 800\n[Data]\n1 -4\n2.5 1500\n3 0.25\n", clean},
		"instrument":       {"XUNITS\tNM\nFIRSTX\t1\nLASTX\t3\nXYDATA\n1\t-4\n2.5\t1500\n3\t0.25\n", clean},
		"mistyped first":   {"x,y\n1;11\n2,3\n3,4\n4,5\n", `line 2: "1;11"`},
		"mistyped, apart":  {"x,y\n1,2\n2,3\n\n3,l9\n", `line 5: "l9"`},
		"mistyped, bare":   {"1,3\n2,5\n3,1O\n4,9\n", `line 3: "1O"`},
		"unlabelled sums":  {"x,y\n1,2\n2,3\n3,1\n4,1\n-----\n10,7\n", "[[1 2 3 4] [2 3 1 1]] skipped 2"},
		"box at the left":  {"Stats,,,x,y\nn,3,,1,-4\nMean,2,,2.5,1500\n,,,3,0.25\n", clean},
		"rating":           {"size,x,y\nAverage,1,-4\nAverage,2.5,1500\nAverage,3,0.25\n", clean},
		"printed frame":    {"     y    x\n0   -4    1\n1 1500  2.5\n2 0.25    3\n", clean},
		"header too wide":  {"x y Std Err\n1 3 0.1\n2 5 0.1\n", "line 2: expected 4 cells"},
		"years as header":  {"id,2019,2020\na,1,3\nb,2,5\n", `columns ["id" "2019" "2020"]`},
		"thousands":        {"x;y\n1;900\n2;1.100\n", "line 3: 1.100 in column y is ambiguous"},
		"year first":       {"x,y\n24-03-01,1\n24-03-02,2\n", "the dates in column x, such as 24-03-01, do not show which is the year"},
		"centuries":        {"x,y\n6/15/55,1\n7/16/90,2\n", "the dates in column x, such as 6/15/55, do not show their centuries"},
		"two series":       {"x,y\n6:00,1\n14:00,2\n22:00,3\n6:00,4\n", "[[0 28800 57600 0] [1 2 3 4]]"},
		"no rows":          {"x,y\n", "there are no rows of numbers"},
		"binary":           {"x\x00y", "this is not a text file"},
	} {
		if got := read(strings.NewReader(c[0]), Options{}); !strings.HasPrefix(got, c[1]) {
			t.Errorf("%s: got %s, want %s", name, got, c[1])
		}
	}
}

func TestNumbersAreReadExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-?[0-9]{1,12}(\.[0-9]{0,12})?(e-?[0-9]{1,2})?`).Draw(t, "number")
		want, _ := strconv.ParseFloat(text, 64)
		if got, ok := parseNumber([]byte(text), '.'); !ok || got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestANumberEndsAtItsLastDigit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-?[0-9]{1,6}\.[0-9]{0,14}`).Draw(t, "number")
		end := rapid.Byte().Filter(func(c byte) bool { return c-'0' > 9 && c|0x20 != 'e' }).Draw(t, "end")
		want, _ := strconv.ParseFloat(text, 64)
		if got, length := scanPlain(append(append([]byte(text), end), "12345678"...), '.'); got != want || length != len(text) {
			t.Fatalf("%s, then %q: got %v from %d bytes", text, end, got, length)
		}
	})
}

func TestWorkbook(t *testing.T) {
	book := excelize.NewFile()
	for _, name := range []string{"Cover", "Results", "Data"} {
		book.NewSheet(name)
	}
	book.SetActiveSheet(1)
	for name, rows := range map[string][][]any{
		"Sheet1":  {{"x", "y"}, {9, 9}, {8, 8}},
		"Cover":   {{"Revision", 3}},
		"Results": {{"a", "x"}, {1, 2}, {3, 4}, {5, 6}, {7, 8}},
		"Data":    {{}, {nil, "x", "y", nil, "slope", 2}, {nil, 45000, 1.125}, {nil, nil, 7}, {}, {nil, 45001.5, "2,5", nil, "ok"}, {nil, nil, nil, nil, "done"}},
	} {
		for k, row := range rows {
			book.SetSheetRow(name, "A"+strconv.Itoa(k+1), &row)
		}
	}
	book.SetSheetVisible("Sheet1", false)
	style, _ := book.NewStyle(&excelize.Style{CustomNumFmt: new("mmmm yyyy")})
	book.SetCellStyle("Data", "B3", "B6", style)
	file, _ := book.WriteToBuffer()
	for sheet, want := range map[string]string{
		"":       "[[0 1.5] [1.125 2.5]] skipped 1 days since 2023-03-15",
		"sheet1": "[[9 8] [9 8]] skipped 0",
		"Other":  "there is no sheet Other",
	} {
		if got := read(bytes.NewReader(file.Bytes()), Options{Sheet: sheet, Decimal: ','}); !strings.HasPrefix(got, want) {
			t.Errorf("sheet %q: got %s, want %s", sheet, got, want)
		}
	}

	// The same workbook, with one sheet cut short, or said to be enormous.
	whole, _ := zip.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	for _, want := range []string{"this is not a whole .xlsx workbook", "the workbook unpacks to more than"} {
		var damaged bytes.Buffer
		archive := zip.NewWriter(&damaged)
		for _, part := range whole.File {
			if part.Name != "xl/worksheets/sheet4.xml" {
				archive.Copy(part)
			} else if strings.Contains(want, "whole") {
				in, _ := part.Open()
				out, _ := archive.Create(part.Name)
				io.CopyN(out, in, int64(part.UncompressedSize64)-100)
			} else {
				archive.CreateRaw(&zip.FileHeader{Name: part.Name, Method: zip.Deflate, UncompressedSize64: 3 << 30})
			}
		}
		if archive.Close(); !strings.HasPrefix(read(bytes.NewReader(damaged.Bytes()), Options{}), want) {
			t.Errorf("got %s, want %s", read(&damaged, Options{}), want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range []string{"x,y\n1,2\n3,4.5e3\n", "# t\nx;y;z\r\n1,5;\"a\nb\";NA\r\n", "1 2 3\n4 5 6 # c\n", "\"x\" \"y\"\n\"1\" 2 3\n", "x|y\n1.234,5|−2\n",
		"Gain\t4\n\nx\ty\ns\tm\n1/2/24 9:00 PM\t($5)\n13/2/24\t45%\nMean\t3\n\nt\tu\n23:59\t\"\n0:01\t\"\n"} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		table, err := Open(bytes.NewReader(content), Options{Wanted: []string{"x", "y"}, Size: int64(len(content))})
		if err != nil {
			return
		}
		d, err := table.Read(context.Background(), slices.Compact([]Request{{Place: 0}, {Place: len(table.Names) - 1, Groups: len(table.Names) > 2}}))
		for k := 0; err == nil && k < len(d.Columns); k++ {
			values := d.Columns[k].Values
			if len(values) != d.Rows || slices.ContainsFunc(values, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }) || d.Rows > 0 && d.Line(d.Rows-1) < d.Rows {
				t.Errorf("%d rows: %v", d.Rows, values)
			}
		}
	})
}
