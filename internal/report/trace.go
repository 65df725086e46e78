package report

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/format"
)

// A Trace is the recorded path of a descent.
type Trace struct {
	Label string
	Steps []descent.Iterate
	full  bool // it ran out of room
}

// traceLimit is the most numbers in a trace.
const traceLimit = 20_000_000

// Record adds an iterate, if there is room.
func (t *Trace) Record(it descent.Iterate) {
	t.full = (len(t.Steps)+1)*(2*len(it.At)+10) > traceLimit
	if !t.full {
		it.At, it.Gradient = slices.Clone(it.At), slices.Clone(it.Gradient)
		t.Steps = append(t.Steps, it)
	}
}

// Check says if the trace, which may be nil, is not whole.
func (t *Trace) Check() error {
	if t != nil && t.full {
		return fmt.Errorf("the trace passes the limit of %d numbers after %d iterations; lower --iterations", traceLimit, len(t.Steps))
	}
	return nil
}

type iterateJSON struct {
	Iteration int           `json:"iteration"`
	Value     format.Number `json:"value"`
	At        *format.Named `json:"at"`
	Gradient  *format.Named `json:"gradient"`
	Rate      format.Number `json:"rate"`
}

func (t *Trace) json(name func(int) string) []iterateJSON {
	if t == nil {
		return nil
	}
	list := []iterateJSON{}
	for _, it := range t.Steps {
		list = append(list, iterateJSON{it.Iteration, format.Number(it.Value), format.Name(name, it.At), format.Name(name, it.Gradient), format.Number(it.Rate)})
	}
	return list
}

func csvNumber(x float64) string {
	if math.IsNaN(x) {
		return ""
	}
	return strconv.FormatFloat(x+0, 'g', -1, 64)
}

// WriteTraces writes CSV, for n variables. With several traces, a first column tells them apart.
func WriteTraces(w io.Writer, n int, name func(int) string, traces ...*Trace) error {
	out, skip := csv.NewWriter(w), 2-min(len(traces), 2)
	row := []string{"run", "iteration", "value"}
	for _, prefix := range []string{"", "df/d"} {
		for i := range n {
			row = append(row, prefix+name(i))
		}
	}
	out.Write(headings(append(row, "rate")[skip:]))
	for _, t := range traces {
		for _, it := range t.Steps {
			row = append(row[:0], t.Label, strconv.Itoa(it.Iteration))
			for _, x := range slices.Concat([]float64{it.Value}, it.At, it.Gradient, []float64{it.Rate}) {
				row = append(row, csvNumber(x))
			}
			out.Write(row[skip:])
		}
	}
	out.Flush()
	return out.Error()
}

// printTrace shows every iterate, except on a terminal, where later ones thin out.
func (r Search) printTrace() {
	t, name, n := r.Trace, r.Variable, len(r.At)
	shown, rated := min(n, 8), len(t.Steps) > 0 && !math.IsNaN(t.Steps[0].Rate)
	heading := []string{"iteration", "value"}
	for i := range shown {
		heading = append(heading, name(i))
	}
	heading = append(heading, "|gradient|")
	if rated {
		heading = append(heading, "rate")
	}
	rows := [][]string{heading}
	for k, it := range t.Steps {
		if round := int(math.Pow10(len(strconv.Itoa(k)) - 1)); r.Terminal && len(t.Steps) > 40 && k > 12 && k%round != 0 && k < len(t.Steps)-2 {
			continue
		}
		row, length := []string{strconv.Itoa(it.Iteration), format.Digits(it.Value, format.Shown)}, 0.0
		for i, x := range it.At {
			length = math.Hypot(length, it.Gradient[i])
			if i < shown {
				row = append(row, format.Digits(x, 8))
			}
		}
		row = append(row, format.Digits(length, 4))
		if rated {
			row = append(row, format.Digits(it.Rate, 6))
		}
		rows = append(rows, row)
	}
	r.printTable(rows)
	if len(rows) <= len(t.Steps) || shown < n {
		r.Printf("Shortened; --out trace.csv saves it all.\n")
	}
	r.Printf("\n")
}
