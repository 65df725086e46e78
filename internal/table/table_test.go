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

	"github.com/nadir/nadir/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m, 2000) }

// read returns the columns x and y, or the error, as text.
func read(r io.Reader) string {
	t, err := Open(r, Options{Wanted: []string{"x", "y"}})
	if err != nil {
		return err.Error()
	}
	places := []int{slices.Index(t.Names, "x"), slices.Index(t.Names, "y")}
	if slices.Min(places) < 0 {
		return fmt.Sprint("columns ", t.Names)
	}
	d, err := t.Read(context.Background(), places)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(d.Columns, " skipped ", d.Skipped)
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
		"total":            {"day,x,y\nMon,1,2\nTue,2,3\nTotal,3,5\n", "line 4 looks like a summary"},
		"total struck out": {"day,x,y\nMon,1,2\nTue,2,3\n#Total,3,5\n", "[[1 2] [2 3]] skipped 0"},
		"no rows":          {"x,y\n", "there are no rows of numbers"},
		"binary":           {"x\x00y", "this is not a text file"},
	} {
		if got := read(strings.NewReader(c[0])); !strings.HasPrefix(got, c[1]) {
			t.Errorf("%s: got %s, want %s", name, got, c[1])
		}
	}
}

func TestWorkbook(t *testing.T) {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, content := range map[string]string{
		"xl/workbook.xml":            `<workbook xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"><sheets><sheet name="A" sheetId="1" r:id="rId1"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="rId1" Target="worksheets/sheet1.xml"/></Relationships>`,
		"xl/styles.xml":              `<styleSheet/>`,
		"xl/sharedStrings.xml":       `<sst><si><t>x</t></si><si><t>y</t></si></sst>`,
		"xl/worksheets/sheet1.xml": `<worksheet><sheetData><row r="2"><c r="B2" t="s"><v>0</v></c><c r="C2" t="s"><v>1</v></c></row>
			<row r="3"><c r="B3"><v>1.234</v></c><c r="C3"><v>2E-3</v></c></row><row r="4"><c r="C4"><v>7</v></c></row>
			<row r="6"><c r="B6"><v>3</v></c><c r="C6"><v>4</v></c></row></sheetData></worksheet>`,
	} {
		part, _ := archive.Create(name)
		io.WriteString(part, content)
	}
	archive.Close()
	text, err := Workbook(&file)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := read(text), "[[1.234 3] [0.002 4]] skipped 1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNumbersAreReadExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-?[0-9]{1,12}(\.[0-9]{0,12})?(e-?[0-9]{1,2})?`).Draw(t, "number")
		want, _ := strconv.ParseFloat(text, 64)
		if got, ok := parse([]byte(text), '.'); !ok || got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, text := range []string{"x,y\n1,2\n3,4.5e3\n", "# t\nx;y;z\r\n1,5;\"a\nb\";NA\r\n", "1 2 3\n4 5 6 # c\n", "\"x\" \"y\"\n\"1\" 2 3\n", "x|y\n1.234,5|−2\n"} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		table, err := Open(bytes.NewReader(content), Options{Wanted: []string{"x", "y"}, Size: int64(len(content))})
		if err != nil {
			return
		}
		d, err := table.Read(context.Background(), slices.Compact([]int{0, len(table.Names) - 1}))
		for k := 0; err == nil && k < len(d.Columns); k++ {
			if len(d.Columns[k]) != d.Rows || slices.ContainsFunc(d.Columns[k], func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }) || d.Rows > 0 && d.Line(d.Rows-1) < d.Rows {
				t.Errorf("%d rows: %v", d.Rows, d.Columns[k])
			}
		}
	})
}
