// Package testkit holds what the tests of several packages share: seeded
// property tests, random formulas, and arithmetic in high precision.
package testkit

import (
	"flag"
	"fmt"
	"os"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/parse"
)

// Main runs a package's tests with a fixed seed and that many cases for each
// property. The flags -rapid.seed and -rapid.checks override both.
func Main(m *testing.M, cases int) {
	flag.Set("rapid.seed", "1")
	flag.Set("rapid.checks", strconv.Itoa(cases))
	flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// Formula generates formulas in x and y, from every function of the table.
func Formula(depth int) *rapid.Generator[string] {
	var functions []*op.Op
	for i, o := range op.Table {
		if o.Help != "" && o.Name != "polygamma" {
			functions = append(functions, &op.Table[i])
		}
	}
	var draw func(t *rapid.T, depth int) string
	draw = func(t *rapid.T, depth int) string {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
		if depth == 0 {
			return pick("x", "y", "x", "y", "x", "2", "0.3", "pi", "3", "1")
		}
		part := func() string { return draw(t, max(0, depth-rapid.IntRange(1, 2).Draw(t, "shallower"))) }
		switch pick("operator", "call", "operator", "power", "call", "operator", "rare") {
		case "operator":
			return "(" + part() + pick(" + ", "*", " - ", "/") + part() + ")"
		case "power":
			return "(" + part() + ")^" + pick("2", "3", "(-1)", "0.5", "1.5", "(-2)", "(1/3)")
		case "call":
			o := rapid.SampledFrom(functions).Draw(t, "function")
			if o.Arity() == 2 {
				return o.Name + "(" + part() + ", " + part() + ")"
			}
			return o.Name + "(" + part() + ")"
		}
		return fmt.Sprintf(pick("ifelse(%s > %s, %s, -x)", "(-%s*%s + e^%s)", "sum(i in 1..3, %s/i + %s*%s^i)", "(let u = %s; u*%s - u^2*%s)"),
			part(), part(), "("+part()+")")
	}
	return rapid.Custom(func(t *rapid.T) string { return draw(t, depth) })
}

// Compile compiles a formula and its constraints, or ends the test.
func Compile(t rapid.TB, text string, constraints ...string) *autodiff.Function {
	t.Helper()
	f, err := autodiff.Scope{}.CompileText(text, constraints...)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// Lower returns the graph of a formula, or ends the test.
func Lower(t rapid.TB, text string, mode graph.Mode) *graph.Problem {
	t.Helper()
	formula, err := parse.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	p, err := graph.Lower(graph.Source{Roots: []*parse.Node{formula.Body}}, mode)
	if err != nil {
		t.Fatal(err)
	}
	return p
}
