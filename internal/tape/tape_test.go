package tape_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/lanes"
	. "github.com/nadir/nadir/internal/tape"
	"github.com/nadir/nadir/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m, 300) }

func valueOf(p *graph.Problem) Outputs { return Outputs{Values: []Value{{Node: p.Rows[0].Node}}} }

// The walker is the oracle: it has no registers, no fused kernels and no passes.
func TestProgramsAgreeWithTheWalker(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := "x + y + " + testkit.Formula(4).Draw(t, "formula")
		x := []float64{rapid.Float64Range(0.1, 3).Draw(t, "x"), rapid.Float64Range(-3, -0.1).Draw(t, "y")}
		looped, flat := testkit.Lower(t, text, graph.Mode{}), testkit.Lower(t, text, graph.Mode{Unroll: 9, Budget: 1e6})
		bound := flat.Rounding([]*graph.Node{flat.Rows[0].Node})[0]
		w := flat.NewWalker()
		w.Point = x
		want, noise := w.Value(flat.Rows[0].Node), w.Value(bound)
		one, many, block := lanes.Make(1), lanes.Make(8), lanes.Make(16)
		block[3], block[8+3] = x[0], x[1]
		Looped(looped, valueOf(looped)).Runner(1)(Vectors{Point: x, Values: one})
		Wide(flat, valueOf(flat)).Runner(8)(Vectors{Point: block, Values: many})
		for _, got := range []float64{one[0], many[3]} {
			if noise < 1e-9 && w.Fault == nil && !(math.Abs(got-want) <= 1e-7*(1+math.Abs(want))) {
				t.Fatalf("%s: got %v, want %v", text, got, want)
			}
		}
	})
}

func TestProductsFuseAndPowersAreShared(t *testing.T) {
	for text, want := range map[string]int{"x*y + z": 1, "x^8 + x^4": 3, "sin(x)/cos(x)": 2, "softplus(x)/sigmoid(x)": 2} {
		p := testkit.Lower(t, text, graph.Mode{})
		if got := Wide(p, valueOf(p)).Cost(); got != want {
			t.Errorf("%s takes %d instructions, want %d", text, got, want)
		}
	}
}

func TestAPowerComesFromTheOneAbove(t *testing.T) {
	p := testkit.Lower(t, "x^(-1 + y) + 0*ifelse(x^y < 1, 1, 0)", graph.Mode{})
	run, got, block := Wide(p, valueOf(p)).Runner(8), lanes.Make(8), lanes.Make(16)
	for path := range lanes.Paths() {
		for _, x := range []float64{0, 1e-200, 0.3, 7, -2, 1e200} {
			for _, y := range []float64{0, 0.4, 1, 1.7, 2, 3} {
				lanes.Fill(block[:8], x)
				lanes.Fill(block[8:], y)
				run(Vectors{Point: block, Values: got})
				if want := math.Pow(x, y-1); got[0] != want && !(math.Abs(got[0]/want-1) < 1e-13) && !(math.IsNaN(got[0]) && math.IsNaN(want)) {
					t.Errorf("%s: %v^(%v - 1) is %v, want %v", path, x, y, got[0], want)
				}
			}
		}
	}
}

func TestSoftplusAndItsSlopeComeTogether(t *testing.T) {
	p := testkit.Lower(t, "softplus(x) + 3sigmoid(x)", graph.Mode{})
	run, got, block := Wide(p, valueOf(p)).Runner(8), lanes.Make(8), lanes.Make(8)
	for path := range lanes.Paths() {
		copy(block, []float64{-700, -30, -1, 0, 0.2, 2, 40, 700})
		run(Vectors{Point: block, Values: got})
		for l, x := range block {
			if want := math.Log1p(math.Exp(x)) + 3/(1+math.Exp(-x)); !(math.Abs(got[l]/want-1) < 1e-14) {
				t.Errorf("%s: got %v at %v, want %v", path, got[l], x, want)
			}
		}
	}
}

func TestLongSumsKeepTheirDigits(t *testing.T) {
	p, got := testkit.Lower(t, "sum(i in 1..4000000, x + 0*i)", graph.Mode{}), lanes.Make(1)
	Looped(p, valueOf(p)).Runner(1)(Vectors{Point: []float64{0.1}, Values: got})
	if math.Abs(got[0]-400_000) > 1e-8 { // adding in turn is off by 2e-5
		t.Errorf("got %.17g", got[0])
	}
}

func ranges(p *graph.Problem) *Enclosure {
	return CompileRanges(p.Variables.Len(), p.NewWalker().Place, []*graph.Node{p.Rows[0].Node}).NewEnclosure()
}

func TestNarrowingLosesNoPoint(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := testkit.Lower(t, "x + y + "+testkit.Formula(3).Draw(t, "formula"), graph.Mode{Exact: true, Literal: true, Unroll: 9, Budget: 1e6})
		x, y := rapid.Float64Range(-3, 3).Draw(t, "x"), rapid.Float64Range(-3, 3).Draw(t, "y")
		walked := p.NewEncloser()
		walked.Move([]interval.Interval{interval.Point(x), interval.Point(y)})
		value := walked.Of(p.Rows[0].Node)
		e, box := ranges(p), []interval.Interval{interval.Of(-3, 3), interval.Of(-3, 3)}
		e.Start(box)
		if possible := e.Narrow(box, []interval.Interval{value}); value.Flaws == 0 && !(possible && box[0].Contains(x) && box[1].Contains(y)) {
			t.Fatalf("the value %v at %v, %v narrows the box to %v", value, x, y, box)
		}
	})
}

func TestNarrowingInvertsOperations(t *testing.T) {
	e, box := ranges(testkit.Lower(t, "exp(2*sqrt(x)) - 1", graph.Mode{Exact: true})), []interval.Interval{interval.All}
	e.Start(box)
	e.Narrow(box, []interval.Interval{interval.Of(math.Expm1(2), math.Expm1(6))})
	if math.Abs(box[0].Lo-1)+math.Abs(box[0].Hi-9) > 1e-12 {
		t.Errorf("got %v, want 1 to 9", box[0])
	}
}
