package symbolic_test

import (
	"testing"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/symbolic"
	"github.com/nadir/nadir/internal/testkit"
)

// That derivatives are right is tested in package autodiff. These are about how they read.
func TestDerivativesReadAsOnPaper(t *testing.T) {
	for text, want := range map[string]string{
		"x^3 + 2x^2 - x + 7":                 "3*x^2 + 4*x - 1",
		"x*x*x":                              "3*x^2",
		"x^2/6":                              "x/3",
		"0.1x + 0.2x":                        "0.3",
		"x*log(x)":                           "log(x) + 1",
		"sqrt(x)":                            "1/(2*sqrt(x))",
		"1/x":                                "-1/x^2",
		"exp(-x^2/2)":                        "-x*exp(-x^2/2)",
		"sin(pi*x)":                          "pi*cos(pi*x)",
		"sin(x)^2 + cos(x)^2":                "0",
		"sum(i in 1..20, i*x[i]^2)":          "2*k*x[k]",
		"sum(i in 1..20, x[i])^2":            "2*sum(i in 1..20, x[i])",
		"sum(i in 1..20, j in 1..i, x[j]*i)": "sum(i in k..20, i)",
		"sum(i in 2..20, x[i]^2) + 0*x[1]":   "ifelse(k >= 2, 2*x[k], 0)",
	} {
		p := testkit.Lower(t, text, graph.Mode{Literal: true, Exact: true})
		g := symbolic.New(p)
		got := g.Member(0)
		if x := p.Variables.Arrays[0]; g.IsFamily(x) {
			got, _ = g.Family(x)
		}
		if got.String() != want {
			t.Errorf("%s has the derivative %s, want %s", text, got, want)
		}
	}
}
