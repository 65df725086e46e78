package table

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func pick[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

// drawAround returns lines that may lie above or below a table. A comma in them stands for the delimiter.
func drawAround(t *rapid.T, label string) []string {
	return slices.Concat(rapid.SliceOfN(rapid.SampledFrom([][]string{
		{""}, {"# exported by hand"}, {"Bench run 7, morning"}, {"Operator: lab"}, {`"Quoted title"`}, {"_STEP=1.0"}, {"-------"},
		{"Exposure,40", "Scans averaged,8"}, {"Date,2024-01-02"}, {"", "WARMUP", "t,temp,lamp", "0,20.5,1", "1,21.5,1", "2,22.5,1", ""},
	}), 0, 4).Draw(t, label)...)
}

func TestEveryRowIsAccountedFor(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		delimiter := pick(t, "delimiter", ",", ";", "\t", "|")
		header := pick(t, "header", []string{"x", "y"}, []string{"id", "x", "y"}, []string{"y", "note", "x"}, []string{"id", "x", "other", "y", "note"})
		lines := append(drawAround(t, "above"), strings.Join(header, ","))
		var want [2][]float64
		skipped, count := 0, pick(t, "rows", 3, 4, 7, 30, 400)
		for k := range count {
			x, y := float64(k+1), float64(k*k%97)/4-5
			cells := map[string]string{"x": fmt.Sprint(x), "y": fmt.Sprint(y), "id": "s" + strconv.Itoa(k), "other": "0.5", "note": "ok"}
			if k > 0 && k < count-1 && (k < 8 || k%50 == 0) {
				switch pick(t, "trouble", "", "", "gap", "comment", "missing", "total", "note", "id", "empty", "quoted") {
				case "gap":
					lines = append(lines, pick(t, "gap", "", strings.Repeat(",", len(header)-1)))
				case "comment":
					lines = append(lines, "# lamp changed")
				case "missing":
					cells[pick(t, "column", "x", "y")], x = pick(t, "sign", "", "NA", "#DIV/0!"), 0
				case "total":
					cells[header[0]], x = []string{"Subtotal", "Mean", "TOTAL:"}[(k+count)%3], 0
				case "note":
					cells["note"] = pick(t, "note", `"`, `said "hi`, `"open`, `5" pipe`, `"a, b"`, "\"two\nlines\"", "")
				case "id":
					cells["id"] = pick(t, "id", "#12", `"`, `"s ""1"""`, "", "Sum1")
				case "empty":
					cells["other"] = ""
				case "quoted":
					cells["y"] = `"` + cells["y"] + `"`
				}
			}
			var row []string
			for _, name := range header {
				row = append(row, cells[name])
			}
			if lines = append(lines, strings.Join(row, ",")); x == 0 {
				skipped++
			} else {
				want = [2][]float64{append(want[0], x), append(want[1], y)}
			}
		}
		if below := drawAround(t, "below"); len(below) > 0 {
			lines = append(append(lines, ""), below...)
		}
		text := strings.NewReplacer(",", delimiter, "\n", pick(t, "line end", "\n", "\r\n", "\r")).Replace(strings.Join(lines, "\n") + pick(t, "end", "", "\n"))
		d, err := load(strings.NewReader(text), Options{Size: int64(len(text))})
		if err != nil && strings.Contains(err.Error(), "a quote opens here") && strings.Contains(text, `"open`) {
			return // two stray quotes make a well-formed cell, which is ambiguous
		}
		if err != nil {
			t.Fatalf("%v in\n%q", err, text)
		}
		if !slices.Equal(d.Columns[0].Values, want[0]) || !slices.Equal(d.Columns[1].Values, want[1]) || d.Skipped() != skipped {
			t.Fatalf("got %d rows and %v, want %d and %d skipped, in\n%q", d.Rows, d.Skips, len(want[0]), skipped, text)
		}
	})
}

// The quick path takes most of these lines, and encoding/csv is the oracle for all.
func TestRecordsAreThoseOfTheCSVLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var file strings.Builder
		out := csv.NewWriter(&file)
		out.Comma, out.UseCRLF = pick(t, "delimiter", ',', ';', '\t'), rapid.Bool().Draw(t, "CRLF")
		out.Write([]string{"id", "x", "note", "y"})
		number, text := rapid.StringMatching(`-?[1-9][0-9]{0,17}(\.[0-9]{4,6})?(e-?[0-9])?`), rapid.StringMatching("[jq \",;\t\n]{0,4}")
		for range rapid.IntRange(2, 12).Draw(t, "rows") {
			out.Write([]string{"k" + text.Draw(t, "id"), number.Draw(t, "x"), text.Draw(t, "note"), number.Draw(t, "y")})
		}
		out.Flush()
		in := csv.NewReader(strings.NewReader(file.String()))
		in.Comma = out.Comma
		records, _ := in.ReadAll()
		d, err := load(strings.NewReader(file.String()), Options{})
		if err != nil || d.Rows != len(records)-1 {
			t.Fatalf("got %v and %v from %q", d, err, file.String())
		}
		for row, record := range records[1:] {
			for k, column := range d.Columns {
				if want, _ := strconv.ParseFloat(record[2*k+1], 64); column.Values[row] != want {
					t.Fatalf("row %d has %v, want %v, in %q", row, column.Values[row], want, file.String())
				}
			}
		}
	})
}
