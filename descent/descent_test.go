package descent_test

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m, 40) }

func TestThreadsDoNotChangeTheResult(t *testing.T) {
	for _, problem := range []struct {
		formula, options string
		restarts         int
	}{
		{"sin(3x)*cos(2y) + (x^2 + y^2)/20", "", 0},
		{"abs(x - 1) + abs(y) + sin(3y)", "", 0},
		{"sum(i in 1..6, x[i]^2 - 3cos(4x[i]))", "bounds=-4..5", 0},
		{"sum(i in 1..6, x[i]^2 - 3cos(4x[i]))", "bounds=-4..5", 5000},
		{"(x^2 + y^2 - 1)^2", "", 3000},
	} {
		f := testkit.Compile(t, problem.formula)
		options := readOptions(problem.options, f.Dim())
		options.Restarts, options.Threads = problem.restarts, 1
		one := minimize(t, f, options)
		for _, options.Threads = range []int{2, 5} {
			if many := minimize(t, f, options); !reflect.DeepEqual(one, many) {
				t.Errorf("%s: one thread gives\n%v\nand %d give\n%v", problem.formula, one, options.Threads, many)
			}
		}
	}
}

func TestUnitsDoNotChangeTheAnswer(t *testing.T) {
	problems := []struct {
		formula     string
		value, x, y float64
	}{
		{"(X - 3)^2 + 2(Y + 1)^2 + X*Y", -5, 4, -2},
		{"100(Y - X^2)^2 + (1 - X)^2 + 1", 1, 1, 1},
		{"X^4 - 5X^2 + X/2 + (Y - 1)^2", -7.046723595098915, -1.6055696766393133, 1},
		{"X - 3log(X) + Y*log(Y)", 3 - 3*math.Log(3) - 1/math.E, 3, 1 / math.E},
		{"abs(X - 2) + 3abs(Y - X^2) + 1", 1, 2, 4},
		{"(X - 7)^2/10 - cos(2(X - 7)) + (Y - 2)^2/10 - cos(3(Y - 2))", -2, 7, 2},
	}
	rapid.Check(t, func(t *rapid.T) {
		p := rapid.SampledFrom(problems).Draw(t, "problem")
		unit := func(name string) float64 {
			return math.Pow10(rapid.SampledFrom([]int{-12, -5, 0, 6, 12}).Draw(t, name))
		}
		uf, ux, uy := unit("f"), unit("x"), unit("y")
		text := fmt.Sprintf("let X = x/%g; let Y = y/%g; %g*(%s)", ux, uy, uf, p.formula)
		options := descent.Options{Seed: rapid.Uint64Range(0, 99).Draw(t, "seed")}
		if rapid.Bool().Draw(t, "bounded") {
			options.Lower, options.Upper = []float64{-9 * ux, -9 * uy}, []float64{11 * ux, 11 * uy}
		}
		got := minimize(t, testkit.Compile(t, text), options)
		if got.Status != descent.Optimal || math.Abs(got.Value/uf-p.value) > 1e-9 || math.Hypot(got.At[0]/ux-p.x, got.At[1]/uy-p.y) > 1e-6 {
			t.Fatalf("%s: got %s %g at %g", text, got.Status, got.Value, got.At)
		}
	})
}

func TestListsEveryMinimum(t *testing.T) {
	for _, problem := range []struct {
		formula, options string
		count            int
	}{
		{"(x^2 + y - 11)^2 + (x + y^2 - 7)^2", "", 4},
		{"(x^2 - 1)^2", "bounds=-1e6..1e6", 2},
		{"cos(x) + cos(y)", "bounds=-12..12", 16},
		{"abs(x^2 - 4) + abs(y^2 - 1)", "", 4},
		{"(x^2 + y^2 - 1)^2*((x^2 + y^2 - 4)^2 + 0.1)", "", 2},
		{"-exp(-(x - 4)^2) - 2exp(-(x + 9)^2)", "bounds=-60..60", 2},
	} {
		f := testkit.Compile(t, problem.formula)
		options := readOptions(problem.options, f.Dim())
		options.All = true
		got := minimize(t, f, options)
		if len(got.Minima) != problem.count || !got.Coverage.Complete {
			t.Errorf("%s: got %d minima, %+v, want all %d: %v", problem.formula, len(got.Minima), got.Coverage, problem.count, got.Minima)
		}
	}
}

func TestEndlessMinimaStartAtTheOrigin(t *testing.T) {
	got := minimize(t, testkit.Compile(t, "cos(x - 1)"), descent.Options{All: true})
	if !got.Coverage.Endless {
		t.Fatalf("coverage %+v, want endless", got.Coverage)
	}
	for k, want := range []float64{1 - math.Pi, 1 + math.Pi, 1 - 3*math.Pi, 1 + 3*math.Pi} {
		if x := got.Minima[k].At[0]; math.Abs(x-want) > 1e-12 {
			t.Errorf("minimum %d is at %v, want %v", k, x, want)
		}
	}
}

func TestRestartsAreCountedExactly(t *testing.T) {
	f := testkit.Compile(t, "(x^2 - 1)^2 + x/10")
	for _, restarts := range []int{1, 3, 7, 100, 4321} {
		got, hits := minimize(t, f, descent.Options{Restarts: restarts, Lower: []float64{-2}, Upper: []float64{2}}), 0
		for _, m := range got.Minima {
			hits += m.Hits
		}
		if got.Restarts != restarts || hits != restarts {
			t.Errorf("asked for %d descents: got %d, with %d hits", restarts, got.Restarts, hits)
		}
	}
}

func TestTheStartBreaksTies(t *testing.T) {
	f := testkit.Compile(t, "(x^2 - 4)^2")
	for _, start := range []float64{-3, 3} {
		if got := minimize(t, f, descent.Options{Start: []float64{start}}); got.At[0] != start*2/3 {
			t.Errorf("from %v: got %v", start, got.At)
		}
	}
}

func TestBoundsAreNeverCrossed(t *testing.T) {
	var crossed atomic.Bool
	f := descent.Func(2, func(gradient, x []float64) float64 {
		if x[0] < 2 || x[1] < -1 || x[1] > 1 {
			crossed.Store(true)
		}
		gradient[0], gradient[1] = 2*x[0], 2*(x[1]-5)
		return x[0]*x[0] + (x[1]-5)*(x[1]-5)
	})
	got := minimize(t, f, descent.Options{Start: []float64{-7, 9}, Lower: []float64{2, -1}, Upper: []float64{math.Inf(1), 1}})
	if crossed.Load() || got.Value != 20 || !got.Boundary {
		t.Errorf("crossed a bound: %v; got %+v", crossed.Load(), got.Minimum)
	}
}

func TestCancellingKeepsTheBestSoFar(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	f := testkit.Compile(t, "sum(i in 1..8, x[i]^2 - 10cos(7x[i]))")
	got, err := descent.Minimize(ctx, f, descent.Options{Restarts: 1e12, Progress: func(int, float64) { cancel() }})
	if err != nil || got.Status != descent.Stopped || got.Cause != descent.Cancelled || math.Abs(f.Value(got.At)-got.Value) > 1e-9 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestBadOptions(t *testing.T) {
	for want, options := range map[string]descent.Options{
		"no number lies between":     {Lower: []float64{1}, Upper: []float64{0}},
		"Options.Start has length 2": {Start: []float64{1, 2}},
		"infinite":                   {Start: []float64{math.Inf(1)}},
		"negative":                   {Restarts: -1},
		"for a named method":         {Textbook: descent.Textbook{Iterations: 5}},
		"has no rate":                {Textbook: descent.Textbook{Method: descent.Newton, Rate: 1}},
		"other variables":            {Constraints: testkit.Compile(t, "y", "y^2 <= 1").Constraints()},
	} {
		if _, err := descent.Minimize(context.Background(), testkit.Compile(t, "x^2"), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", options, err, want)
		}
	}
}
