package descent_test

import (
	"context"
	"flag"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/testkit"
)

var seed = flag.Uint64("seed", 0, "the seed of the searches in the tables of problems")

func minimize(t rapid.TB, f descent.Objective, options descent.Options) *descent.Result {
	t.Helper()
	result, err := descent.Minimize(context.Background(), f, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func number(text string, otherwise float64) float64 {
	if x, err := strconv.ParseFloat(text, 64); err == nil {
		return x
	}
	return otherwise
}

func readOptions(text string, n int) descent.Options {
	options := descent.Options{Seed: *seed}
	for _, word := range strings.Fields(text) {
		switch name, value, _ := strings.Cut(word, "="); name {
		case "max":
			options.Maximize = true
		case "whole":
			for i := range n {
				options.Integer = append(options.Integer, i)
			}
		case "local":
			options.Restarts = 1
		case "start":
			for _, x := range strings.Split(value, ",") {
				options.Start = append(options.Start, number(x, 0))
			}
		case "bounds":
			lower, upper, _ := strings.Cut(value, "..")
			options.Lower = slices.Repeat([]float64{number(lower, math.Inf(-1))}, n)
			options.Upper = slices.Repeat([]float64{number(upper, math.Inf(1))}, n)
		}
	}
	return options
}

// eachProblem runs a subtest for each line of a table, with its fields.
func eachProblem(t *testing.T, file string, test func(t *testing.T, fields []string)) {
	table, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(table)) {
		if fields := strings.Split(line, "|"); len(fields) > 1 && line[0] != '#' {
			t.Run(fields[0]+fields[1], func(t *testing.T) { test(t, fields) })
		}
	}
}

// expect compares a result with "status [value [kind]]".
func expect(t *testing.T, got *descent.Result, text string) {
	t.Helper()
	want := strings.Fields(text)
	right := string(got.Status) == want[0]
	if len(want) > 1 {
		value, floor := number(want[1], math.NaN()), 0.0
		if value == 0 {
			floor = 1e-9
		}
		right = right && math.Abs(got.Value-value) <= max(1e-8*math.Abs(value), floor)
	}
	if !right || len(want) > 2 && string(got.Kind) != want[2] {
		t.Errorf("got %s %.10g %s at %.10g, want %v", got.Status, got.Value, got.Kind, got.At[:min(len(got.At), 5)], want)
	}
}

func TestVerdicts(t *testing.T) {
	eachProblem(t, "testdata/verdicts.txt", func(t *testing.T, fields []string) {
		settings := strings.Split(fields[1], " st ")
		f := testkit.Compile(t, fields[0], settings[1:]...)
		options := readOptions(settings[0], f.Dim())
		expect(t, minimize(t, f, options), fields[2])
	})
}

func TestMultipliersAreTheSlopeOfTheOptimum(t *testing.T) {
	for _, c := range []struct {
		formula, constraint string
		want                float64
	}{
		{"x^2 + y^2", "x + 2y >= 5", 2},
		{"x^2 + y^2", "x + 2y <= 5", 0},
		{"(x - 3)^2", "x <= 1", -4},
		{"abs(x) + abs(y)", "x + 2y = 3", 0.5},
		{"x + y", "max(abs(x), abs(y)) <= 1", -2},
	} {
		f := testkit.Compile(t, c.formula, c.constraint)
		if got := minimize(t, f, descent.Options{}).Rows[0].Multiplier; !(math.Abs(got-c.want) < 1e-6) {
			t.Errorf("%s with %s: got %v, want %v", c.formula, c.constraint, got, c.want)
		}
	}
}
