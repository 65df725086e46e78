package graph_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	. "github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m, 300) }

func valueAt(p *Problem, n *Node, x ...float64) float64 {
	w := p.NewWalker()
	w.Point = x
	return w.Value(n)
}

func TestEqualExpressionsAreOneNode(t *testing.T) {
	root := testkit.Lower(t, "sin(x*y + 2) / sin(2 + y*x)", Mode{}).Rows[0].Node
	if root.Args[0] != root.Args[1] {
		t.Error("the two sines are different nodes")
	}
}

func TestHolesAreKept(t *testing.T) {
	for _, text := range []string{"x/x", "0*log(x)", "log(x - 1)^0"} {
		p := testkit.Lower(t, text, Mode{})
		if value := valueAt(p, p.Rows[0].Node, 0); !math.IsNaN(value) {
			t.Errorf("%s is %v at 0", text, value)
		}
	}
}

func TestLoopsStayLoops(t *testing.T) {
	p := testkit.Lower(t, "sum(i in 1..1000, j in 1..i, (x[i] - x[j])^2 + sum(k in 1..50, y[k]))", Mode{})
	sizes := map[string]int{}
	for _, n := range Reachable([]*Node{p.Rows[0].Node}, nil) {
		if n.Reduces() {
			sizes[n.Over.Name] = n.Over.Size
		}
	}
	// The sum over k reads no outer index, so it runs once.
	if got := fmt.Sprint(sizes); got != "map[i:1000 j:500500 k:50]" || p.Len() > 30 || p.Variables.Len() != 1050 {
		t.Errorf("got the loops %s in %d nodes, with %d variables", got, p.Len(), p.Variables.Len())
	}
}

func TestLikeTermsRollIntoALoop(t *testing.T) {
	var terms []string
	x := make([]float64, 200)
	for i := range x {
		terms, x[i] = append(terms, fmt.Sprintf("(v%d - %d*v%d)^2", i, i%7, i*i%200)), math.Cos(float64(i))
	}
	plain := testkit.Lower(t, strings.Join(terms, " + "), Mode{})
	rolled := testkit.Lower(t, strings.Join(terms, " + "), Mode{Roll: true, Variables: plain.Variables})
	got, want := valueAt(rolled, rolled.Rows[0].Node, x...), valueAt(plain, plain.Rows[0].Node, x...)
	if size := len(Reachable([]*Node{rolled.Rows[0].Node}, nil)); size > 20 || math.Abs(got-want) > 1e-12*want {
		t.Errorf("rolled, it has %d nodes and the value %v, for %v", size, got, want)
	}
}

func TestAnUntakenBranchMakesNoVariable(t *testing.T) {
	if v := testkit.Lower(t, "sum(i in 1..20, ifelse(i > 1, x[i-1], 0))", Mode{}).Variables; v.Len() != 19 || v.Name(0) != "x[1]" {
		t.Errorf("got %d variables from %s", v.Len(), v.Name(0))
	}
}

func TestExactModeEnclosesDecimals(t *testing.T) {
	p := testkit.Lower(t, "0.1 + 0.2 - 0.3", Mode{Exact: true})
	if r := p.NewEncloser().Of(p.Rows[0].Node); !r.Contains(0) || r.Width() > 1e-15 {
		t.Errorf("got %v", r)
	}
}

func TestRoundingBoundsTheError(t *testing.T) {
	p := testkit.Lower(t, "(1 + x) - 1", Mode{})
	root := p.Rows[0].Node
	bound := p.Rounding([]*Node{root})[0]
	if err, most := math.Abs(valueAt(p, root, 1e-10)-1e-10), valueAt(p, bound, 1e-10); err == 0 || err > most || most > 3e-16 {
		t.Errorf("the error is %v, and its bound %v", err, most)
	}
}

func TestEnclosuresHoldValuesAndPartials(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := testkit.Lower(t, "x + y + "+testkit.Formula(3).Draw(t, "formula"), Mode{Exact: true, Literal: true, Unroll: 9})
		root, w := p.Rows[0].Node, p.NewWalker()
		terms := p.Gradient(root)
		partial := p.Partials(terms, 2, w.Place)[0]
		x, y := rapid.Float64Range(-3, 3).Draw(t, "x"), rapid.Float64Range(-3, 3).Draw(t, "y")
		e, partials := p.NewEncloser(), make([]interval.Interval, 2)
		e.Move([]interval.Interval{interval.Of(x-0.01, x+0.02), interval.Of(y-0.02, y+0.01)})
		e.Gradient(partials, terms)
		for n, r := range map[*Node]interval.Interval{root: e.Of(root), partial: partials[0]} {
			if value := valueAt(p, n, x, y); e.Of(root).Flaws == 0 && math.Abs(value) < 1e100 && !r.Contains(value) {
				t.Fatalf("%v is outside %v", value, r)
			}
		}
	})
}
