package autodiff_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m, 150) }

func near(got, want, tolerance float64) bool {
	return got == want || math.Abs(got-want) <= tolerance*(1+math.Abs(want))
}

// loopy formulas cover each way that a loop can read, nest and reduce.
var loopy = []string{
	"sum(i in 1..30, 100*(x[i+1] - x[i]^2)^2 + (1 - x[i])^2)",
	"sum(i in 1..600, (x[i] - a*i/100)^2*b)",
	"sum(i in 1..20, (x[i] - mean(j in 1..20, x[j]^2))^2)",
	"log(sum(i in 1..20, exp(i*x[i]))) + exp(x[1])/sum(i in 1..20, exp(x[i]))",
	"prod(i in 1..15, x[i] + a)^2",
	"sum(i in 1..10, prod(j in 1..i, x[j] - i/9))",
	"sum(i in 1..11, sum(j in i+1..12, 1/(1 + (x[i] - x[j])^2 + (y[i] - y[j])^2)))",
	"sum(i in 1..12, (x[i] - sum(j in max(1, i-3)..min(12, i+1), sin(x[j]*a)))^2)",
	"sum(i in 1..9, j in 1..9, k in j..10, x[i,j]*y[k]*sin(y[i]))",
	"sum(i in 1..12, ifelse(i > 1, x[i]*x[i-1], x[i]^3))",
	"sum(i in 1..10, x[2i]*x[3i]^2 + x[mod(i*i, 7) + 1]^2)",
	"let p = [3,1,4,1,5,9,2,6,5,3]; let v = [a, b, 1, a*b, 2, 3, a, b, 4, 5]; sum(i in 1..10, x[p[i]]^2*v[i])",
	"let T = [[1],[2,3],[4,5,6],[1,1,1,1],[1,2,3,4,5],[6,5,4,3,2,1],[1,1,1,1,1,1,1],[1,2,1,2,1,2,1,2],[9,8,7,6,5,4,3,2,1]]; sum(i in 1..9, j in 1..i, T[i][j]*x[i]*x[j])",
	"sum(i in 1..10, a^2) + prod(i in 1..10, a) + sum(i in 3..2, a) + sum(i in 1..10, sum(j in 1..i, x[i]^2))",
	"sum(i in 1..10, abs(x[i])^y[i] + max(x[i], y[i])^2)",
}

// The walker and finite differences are the oracles: neither uses a tape or a slope.
func TestLoopsAgreeWithOracles(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, text := range loopy {
		f := testkit.Compile(t, text)
		n := f.Dim()
		x, v, gradient, product := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
		for i := range x {
			x[i], v[i] = 0.3+random.Float64(), random.NormFloat64()
		}
		g, _ := compiled.Of(f).Exact(1e6)
		walker := g.NewWalker()
		walker.Point = x
		if got, want := f.Gradient(gradient, x), walker.Value(g.Rows[0].Node); !near(got, want, 1e-12) || !near(f.Value(x), want, 1e-12) {
			t.Errorf("%s: value %v, want %v", text, got, want)
		}

		const h = 1e-6
		ahead, behind, gAhead, gBehind := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
		lanes.Combine(ahead, 1, x, h, v)
		lanes.Combine(behind, 1, x, -h, v)
		if want := (f.Gradient(gAhead, ahead) - f.Gradient(gBehind, behind)) / (2 * h); !near(lanes.Dot(gradient, v), want, 1e-6) {
			t.Errorf("%s: slope %v, want %v", text, lanes.Dot(gradient, v), want)
		}
		f.HessianProduct(product, x, v)
		for i := range product {
			if want := (gAhead[i] - gBehind[i]) / (2 * h); !near(product[i], want, 1e-5) {
				t.Errorf("%s: Hessian product %d is %v, want %v", text, i, product[i], want)
			}
		}

		if !compiled.Of(f).Wide() {
			t.Fatalf("%s is not wide", text)
		}
		block, values, gradients := make([]float64, 8*n), make([]float64, 8), make([]float64, 8*n)
		for i := range x {
			block[8*i+5] = x[i]
		}
		compiled.Of(f).Gradients(8)(values, gradients, block)
		for i := range x {
			if !near(gradients[8*i+5], gradient[i], 1e-11) || !near(values[5], f.Value(x), 1e-12) {
				t.Errorf("%s: partial %d is %v in lanes, and %v in loops", text, i, gradients[8*i+5], gradient[i])
			}
		}
		if allocations := testing.AllocsPerRun(5, func() { f.Gradient(gradient, x) }); allocations != 0 {
			t.Errorf("%s: Gradient allocates %v times", text, allocations)
		}
	}
}

func TestGradientsAtTheEdges(t *testing.T) {
	for _, c := range []struct {
		text         string
		at, gradient []float64
		value        float64
	}{
		{"ifelse(x > 0, log(x), x^2)", []float64{-3}, []float64{-6}, 9},
		{"x > 0 and log(x) < 1 ? sqrt(x*y) : y", []float64{-3, 2}, []float64{0, 1}, 2},
		{"sum(i in 1..20, ifelse(x[i] > 0, sqrt(x[i]*a), 0)) + a", append([]float64{2}, make([]float64, 20)...), []float64{1, 0}, 2},
		{"x^y", []float64{0, 2}, []float64{0, 0}, 0},
		{"x^y", []float64{0, 1}, []float64{1, 0}, 0},
		{"sum(i in 0..20, x^i)", []float64{0}, []float64{1}, 1},
		{"prod(i in 1..10, x[i])", []float64{2, 0, 1, 1, 1, 1, 1, 1, 1, 3}, []float64{0, 6, 0}, 0},
		{"max(x, 0) + max(-x, 0) - abs(x) + min(x, x)", []float64{0}, []float64{1}, 0},
		{"log(1 + exp(x))", []float64{800}, []float64{1}, 800},
		{"log(2 + 3exp(x))", []float64{800}, []float64{1}, 800 + math.Log(3)},
		{"log(exp(x) + exp(y))", []float64{800, 800}, []float64{0.5, 0.5}, 800 + math.Ln2},
		{"log(e^x + e^y + e^z)", []float64{-900, -800, -2000}, []float64{math.Exp(-100), 1, 0}, -800},
		{"log(sum(i in 1..10, exp(x + i - i)))", []float64{800}, []float64{1}, 800 + math.Ln10},
		{"exp(x)/(1 + exp(x))", []float64{800}, []float64{0}, 1},
		{"1/(1 + exp(-x))", []float64{-800}, []float64{0}, 0},
		{"-log(1/(1 + exp(-x)))", []float64{-800}, []float64{-1}, 800},
		{"tanh(x)", []float64{30}, []float64{4 * math.Exp(-60)}, 1},
		{"hypot(x, y)", []float64{5e-200, 12e-200}, []float64{5.0 / 13, 12.0 / 13}, 13e-200},
		{"hypot(x, y, z)", []float64{2e300, 3e300, 6e300}, []float64{2.0 / 7, 3.0 / 7, 6.0 / 7}, 7e300},
		{"sqrt(x^2 + y^2)^3 + x", []float64{0, 0}, []float64{1, 0}, 0},
	} {
		f := testkit.Compile(t, c.text)
		gradient := make([]float64, f.Dim())
		if value := f.Gradient(gradient, c.at); math.Abs(value-c.value) > 1e-14*math.Abs(c.value) || math.IsNaN(value) {
			t.Errorf("%s = %v, want %v", c.text, value, c.value)
		}
		for i, want := range c.gradient {
			if !(math.Abs(gradient[i]-want) <= 1e-13*math.Abs(want)) {
				t.Errorf("%s: partial %d is %v, want %v", c.text, i, gradient[i], want)
			}
		}
	}
}

func TestRandomFormulasAgreeWithFiniteDifferences(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := testkit.Compile(t, "x + y + "+testkit.Formula(4).Draw(t, "formula"))
		x, y := 0.0137+float64(rapid.IntRange(-20, 20).Draw(t, "x"))/7.3, 0.0291+float64(rapid.IntRange(-20, 20).Draw(t, "y"))/6.1
		difference := func(h float64) float64 {
			return (f.Value([]float64{x + h, y}) - f.Value([]float64{x - h, y})) / (2 * h)
		}
		gradient := make([]float64, 2)
		// Where two step sizes disagree, the differences are no oracle.
		if value := f.Gradient(gradient, []float64{x, y}); math.Abs(value) < 1e4 && near(difference(1e-5), difference(3e-6), 1e-7) && !near(gradient[0], difference(1e-5), 1e-5) {
			t.Fatalf("slope %v, want %v", gradient[0], difference(1e-5))
		}
	})
}

// The slope of a maximum over a long range must go to the very term that won.
func TestSlopeOfAnExtremeIsThatOfItsTerm(t *testing.T) {
	const term = "(x*i/7 + y)*sin(x*i) + x*y/i"
	looped := testkit.Compile(t, "max(i in 1..4000, "+term+") - min(i in 1..4000, "+term+")")
	rapid.Check(t, func(t *rapid.T) {
		x, y := rapid.Float64Range(0.1, 3).Draw(t, "x"), rapid.Float64Range(0.1, 3).Draw(t, "y")
		gradient, unit := make([]float64, 2), []autodiff.Dual{{Value: x}, {Value: y, Slope: 1}}
		looped.Gradient(gradient, []float64{x, y})
		if want := looped.Dual(unit).Slope; !near(gradient[1], want, 1e-9) {
			t.Fatalf("slope %v, want %v", gradient[1], want)
		}
	})
}

func TestVariableOrder(t *testing.T) {
	for text, want := range map[string]string{
		"x10 + x2 + b + A + x1":              "A b x1 x2 x10",
		"f(y, x) = x + y + a":                "y x a",
		"x[10] + x[2] + w[1,2] + w[1,1]":     "w[1,1] w[1,2] x[2] x[10]",
		"gamma + e^x + sum(i in 1..0, y[i])": "gamma x",
	} {
		f := testkit.Compile(t, text)
		var names []string
		for i := range f.Dim() {
			names = append(names, f.Variable(i))
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s has variables %s, want %s", text, got, want)
		}
	}
}

func TestLikeTermsRunAsALoop(t *testing.T) {
	text, x, want, slopes := "0", make([]float64, 40), 0.0, make([]float64, 40)
	for i := range x {
		x[i] = math.Sin(float64(i))
	}
	for k := range 3000 {
		i, j, c := k%40, k*k%37, float64(k%11)/4
		if k%3 == 0 {
			text += fmt.Sprintf(" - %g*e^v%d", c, i)
			want, slopes[i] = want-c*math.Exp(x[i]), slopes[i]-c*math.Exp(x[i])
		} else {
			text += fmt.Sprintf(" + (v%d - %g*v%d + %d/1000)^2", i, c, j, k)
			r := x[i] - c*x[j] + float64(k)/1000
			want, slopes[i] = want+r*r, slopes[i]+2*r
			slopes[j] -= 2 * r * c
		}
	}
	f, gradient := testkit.Compile(t, text), make([]float64, 40)
	if got := f.Gradient(gradient, x); !near(got, want, 1e-12) || !slices.EqualFunc(gradient, slopes, func(a, b float64) bool { return near(a, b, 1e-11) }) {
		t.Errorf("got %v %v, want %v %v", got, gradient, want, slopes)
	}
}

// Duals walk the graph with the table's slopes on floats. They share no stage, tape or kernel with the gradient.
func TestGradientsAgreeWithDuals(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := testkit.Compile(t, rapid.OneOf(rapid.SampledFrom(loopy), testkit.Formula(4)).Draw(t, "formula"))
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		x, duals, gradient, noise := make([]float64, f.Dim()), make([]autodiff.Dual, f.Dim()), make([]float64, f.Dim()), make([]float64, f.Dim())
		for i := range x {
			x[i] = 0.3 + random.Float64()
			duals[i] = autodiff.Dual{Value: x[i], Slope: random.NormFloat64()}
		}
		if f.Dim() == 0 || f.Fault(x) != "" {
			return
		}
		want, doubt := autodiff.Dual{Value: f.Gradient(gradient, x)}, 0.0
		compiled.Of(f).GradientErrors()(noise, x)
		for i, g := range gradient {
			want.Slope, doubt = want.Slope+g*duals[i].Slope, doubt+noise[i]
		}
		if got := f.Dual(duals); doubt < 1e-10 && lanes.Finite(want.Slope) && !(near(got.Value, want.Value, 1e-8) && near(got.Slope, want.Slope, 1e-8)) {
			t.Fatalf("duals give %+v, and the gradient %+v", got, want)
		}
	})
}

func TestBadColumnsAreNamed(t *testing.T) {
	for want, columns := range map[string]map[string][]float64{
		"t has 2 rows, and y has 3": {"t": {1, 2}, "y": {1, 2, 3}},
		"column t has NaN in row 2": {"t": {1, math.NaN()}, "y": {1, 2}},
	} {
		if _, err := (autodiff.Scope{Columns: columns}).CompileText("sum((a*t - y)^2)"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
