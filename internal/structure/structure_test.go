package structure_test

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/structure"
	"github.com/nadir/nadir/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m, 500) }

// flatten returns the model of "formula st constraint ...", with every variable at least lower.
func flatten(t rapid.TB, text string, lower float64) (*compiled.Function, *structure.Model) {
	parts := strings.Split(text, " st ")
	f := compiled.Of(testkit.Compile(t, parts[0], parts[1:]...))
	fill := func(x float64) []float64 { return slices.Repeat([]float64{x}, f.Dim()) }
	return f, structure.Flatten(context.Background(), f, 1, fill(lower), fill(math.Inf(1)), func(int) bool { return true })
}

func point(t *rapid.T, n int) []float64 {
	x := lanes.Make(n)
	for i := range x {
		x[i] = float64(rapid.IntRange(-300, 300).Draw(t, "x"))/100 + 0.00317*float64(i+1) // off the kinks
	}
	return x
}

func TestConvexity(t *testing.T) {
	free := math.Inf(-1)
	for _, c := range []struct {
		text   string
		lower  float64
		convex bool
	}{
		{"x^2 + x*y + y^2", free, true},
		{"x^2 + 2.001x*y + y^2", free, false},
		{"x^2 + 2x*y + y^2", free, true},
		{"abs(x - 1) + max(x, y, x^2) + hypot(x, y)", free, true},
		{"abs(x^2 - 1)", free, false},
		{"sqrt(x^2 + (y - 1)^2 + 3)", free, true},
		{"sqrt(x^2 - 1)", free, false},
		{"log(exp(x) + exp(2y))", free, true},
		{"x*log(x) - log(1 - y^2)", free, true},
		{"1/x", free, false},
		{"1/x + x^3 + y^2/x", 0, true},
		{"x^3", free, false},
		{"-sqrt(x)*sqrt(y)", 0, true},
		{"-(-x*log(x) - 2y*log(y))", free, true},
		{"-x^0.6*y^0.6", 0, false},
		{"x st x^2 + y^2 <= 1 st x + y = 1", free, true},
		{"x st x^2 + y^2 = 1", free, false},
		{"x st x^2 + y^2 >= 1", free, false},
		{"floor(x) + x^2", free, false},
	} {
		if _, m := flatten(t, c.text, c.lower); m.IsConvex(m.Bounds) != c.convex {
			t.Errorf("%s from %g: convex is %v", c.text, c.lower, !c.convex)
		}
	}
}

func TestWhatIsCalledConvexLiesBelowItsChords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, m := flatten(t, testkit.Formula(2).Draw(t, "formula"), math.Inf(-1))
		if m == nil || !m.IsConvex(m.Bounds) {
			return
		}
		for range 10 {
			a, b, middle := point(t, f.Dim()), point(t, f.Dim()), lanes.Make(f.Dim())
			lanes.Combine(middle, 0.5, a, 0.5, b)
			fa, fb := f.Value(a), f.Value(b)
			if lanes.Finite(fa+fb) && !(f.Value(middle) <= (fa+fb)/2+1e-9*(1+math.Abs(fa)+math.Abs(fb))) {
				t.Fatalf("%g at %v and %g at %v, but %g between", fa, a, fb, b, f.Value(middle))
			}
		}
	})
}

func TestImpliedBounds(t *testing.T) {
	_, m := flatten(t, "-log(1 - (x - 50)^2) + y st y + 2x <= 110", 0)
	for i, want := range [][2]float64{{49, 51}, {0, 12}} {
		if got := m.Implied()[i]; math.Abs(got.Lo-want[0])+math.Abs(got.Hi-want[1]) > 1e-9 {
			t.Errorf("variable %d is within %v, want %v", i, got, want)
		}
	}
	if _, m := flatten(t, "x st x^2 + y^2 <= 1 st x + y >= 3", 0); m.Implied() != nil {
		t.Errorf("an empty region is within %v", m.Implied())
	}
}

func TestSparseDerivativesAreThoseOfTheTapes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, m := flatten(t, testkit.Formula(3).Draw(t, "formula"), math.Inf(-1))
		if m == nil || f.Dim() == 0 {
			return
		}
		program, err := m.Compile()
		if err != nil {
			t.Fatal(err)
		}
		n, e := f.Dim(), program.NewEvaluator()
		x, v := point(t, n), point(t, n)
		want, got, hessian := lanes.Make(2*n+1), lanes.Make(2*n+1), make([]float64, len(program.Hessian.Index))
		want[2*n], got[2*n] = f.Gradient(want, x), e.Values(nil, x)
		f.HessianProduct(want[n:], x, v)
		e.Slopes(got[:n], nil)
		e.Curvature(hessian, 1, nil)
		program.Hessian.AddSymmetric(got[n:2*n], hessian, v)
		size := math.Sqrt(lanes.Dot(want, want) + lanes.Dot(got, got))
		for k := range want {
			if size < 1e6 && math.Abs(got[k]-want[k]) > 1e-7*(1+size) {
				t.Fatalf("the gradient, the product and the value at %v are %v, want %v", x, got, want)
			}
		}
	})
}

func TestALiftedStartKeepsTheValueAndMeetsTheRows(t *testing.T) {
	for _, text := range []string{"abs(x - y) + max(x, 2y, 1)", "sqrt(x^2 + y^2) - abs(x)", "sqrt(x + 5) - log(x + y + 9) + min(x, y)"} {
		f, m := flatten(t, text, math.Inf(-1))
		lifted, x := m.Lift(), []float64{0.7, -1.9}
		program, err := lifted.Compile()
		if err != nil || lifted.HasKinks() {
			t.Fatalf("%s: the lifted model has kinks, or the error %v", text, err)
		}
		rows := make([]float64, len(lifted.Rows))
		if got := program.NewEvaluator().Values(rows, lifted.Start(x)); math.Abs(got-f.Value(x)) > 1e-12 {
			t.Errorf("%s: the lifted value is %g, want %g", text, got, f.Value(x))
		}
		for k, row := range lifted.Rows {
			if rows[k] < row.Range.Lo-1e-12 || rows[k] > row.Range.Hi+1e-12 {
				t.Errorf("%s: row %d is %g, outside %v", text, k, rows[k], row.Range)
			}
		}
	}
}
