package report

import (
	"encoding/csv"
	"io"
	"math"
	"slices"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/format"
)

// A Sweep is the optima at each setting of a name.
type Sweep struct {
	Printer
	Name     string
	Steps    []descent.Step
	Maximize bool
	Seed     uint64
}

// Widest returns the step with the most variables. They differ only if the setting is a count of them.
func (s Sweep) Widest() descent.Step {
	return slices.MaxFunc(s.Steps, func(a, b descent.Step) int { return a.Dim() - b.Dim() })
}

// Coordinate returns a variable at a step, or NaN.
func (s Sweep) Coordinate(step descent.Step, name string) float64 {
	if step.Point() == nil {
		return math.NaN()
	}
	return step.Var(name)
}

// Print writes the report.
func (s Sweep) Print() {
	const mostColumns = 6
	widest := s.Widest()
	if s.JSON {
		s.Object(format.JSON(struct {
			Name  string         `json:"name"`
			Sweep []descent.Step `json:"sweep"`
			format.Reading
			Seed uint64 `json:"seed"`
		}{s.Name, s.Steps, format.NewReading(widest.Dim(), widest.Variable, widest.ReadAs()), s.Seed}))
		return
	}
	rows := [][]string{{s.Name, map[bool]string{true: "maximum", false: "minimum"}[s.Maximize]}}
	for i := range min(widest.Dim(), mostColumns) {
		rows[0] = append(rows[0], widest.Variable(i))
	}
	for _, step := range s.Steps {
		row := []string{format.Digits(step.Setting, format.Shown), ""}
		if value := step.Answer(); !math.IsNaN(value) || s.Quiet {
			row[1] = format.Value(value, step.ValueError)
		}
		if s.Quiet {
			s.Printf("%s\n", row[1])
		}
		for i := range min(widest.Dim(), mostColumns) {
			if row = append(row, ""); i < len(step.Point()) && step.Variable(i) == widest.Variable(i) {
				row[len(row)-1] = format.Coordinate(step.At, step.AtError, i)
			}
		}
		if step.Status != descent.Optimal {
			row = append(row, string(step.Status))
		} else if step.Jumped {
			row = append(row, "after a jump")
		}
		rows = append(rows, row)
	}
	if s.Quiet {
		return
	}
	if s.printTable(rows); widest.Dim() > mostColumns {
		s.Printf("--json, or --out sweep.csv, lists all %d variables.\n", widest.Dim())
	}
}

// WriteCSV writes a row for each setting.
func (s Sweep) WriteCSV(w io.Writer) error {
	out, widest := csv.NewWriter(w), s.Widest()
	row := []string{s.Name, "status", "value"}
	for i := range widest.Dim() {
		row = append(row, widest.Variable(i))
	}
	out.Write(headings(row))
	for _, step := range s.Steps {
		row = []string{csvNumber(step.Setting), string(step.Status), csvNumber(step.Answer())}
		for i := range widest.Dim() {
			row = append(row, csvNumber(s.Coordinate(step, widest.Variable(i))))
		}
		out.Write(row)
	}
	out.Flush()
	return out.Error()
}
