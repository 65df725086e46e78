package descent_test

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/testkit"
)

func solve(t *testing.T, formula string, options descent.Options, constraints ...string) *descent.Result {
	t.Helper()
	result, err := descent.Solve(t.Context(), formula, options, constraints...)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func bowl(gradient, x []float64) float64 {
	gradient[0], gradient[1] = 2*x[0], 2*x[1]
	return x[0]*x[0] + x[1]*x[1]
}

func second(gradient, x []float64) float64 {
	gradient[1] = 1
	return x[1]
}

// shifted embeds a formula, and changes its value.
type shifted struct{ *autodiff.Function }

func (s shifted) Gradient(gradient, x []float64) float64 {
	return s.Function.Gradient(gradient, x) + 10
}

func TestEveryConstraintApplies(t *testing.T) {
	f, other := testkit.Compile(t, "x^2 + y^2", "x + y >= 2"), testkit.Compile(t, "x + y", "y - x >= 1")
	for name, c := range map[string]struct {
		f     descent.Objective
		more  descent.Constraints
		value float64
		rows  int
	}{
		"compiled":                  {f, nil, 2, 1},
		"compiled, and given again": {f, f.Constraints(), 2, 1},
		"compiled, and another's":   {f, other.Constraints(), 2.5, 2},
		"compiled, and in Go":       {f, descent.Where(descent.AtMost(second, 0.5)), 2.5, 2},
		"embedded":                  {shifted{f}, nil, 12, 1},
		"in Go, on a Go function":   {descent.Func(2, bowl), descent.Where(descent.AtLeast(second, 3)), 9, 1},
		"an equation in Go":         {testkit.Compile(t, "x + y"), descent.Where(descent.EqualTo(bowl, 2)), -2, 1},
		"compiled, on a Go one":     {descent.Func(2, bowl), f.Constraints(), 2, 1},
	} {
		got := minimize(t, c.f, descent.Options{Constraints: c.more})
		if got.Status != descent.Optimal || math.Abs(got.Value-c.value) > 1e-9 || len(got.Rows) != c.rows {
			t.Errorf("%s: got %v with the rows %v, want %v", name, got, got.Rows, c.value)
		}
	}
}

func TestARateImpliesGradientDescent(t *testing.T) {
	got := solve(t, "x^2", descent.Options{Start: []float64{1}, Textbook: descent.Textbook{Rate: 5}})
	if got.Status != descent.Diverged || got.Run.Method != descent.GradientDescent {
		t.Errorf("got %v, %+v", got, got.Run)
	}
}

func TestVariablesGoByName(t *testing.T) {
	got := solve(t, "sum(i in 1..3, (x[i] - i)^2) + (u[2,5] + 1)^2 + (y - 7)^2", descent.Options{})
	if text := fmt.Sprint(got.Var("y"), got.Var("x[2]"), got.Var("u[2, 5]"), got.Vars("x"), got.Var("x"), got.Var("z"), got.Var("x[4]"), got.Minima[0].Var("y")); text != "7 2 -1 [1 2 3] NaN NaN NaN 7" {
		t.Errorf("got %s", text)
	}
}

func TestResultsPrintAndMarshal(t *testing.T) {
	for _, c := range []struct {
		formula, constraint string
		options             descent.Options
		text, json          string
	}{
		{"x^2 + y^2", "x + y >= 2", descent.Options{}, "optimal: 2 at x = 1, y = 1", `"at":{"x":1,"y":1}`},
		{"x", "x >= 1", descent.Options{Maximize: true}, "unbounded as x -> inf", `"value":null`},
		{"exp(-x)", "x >= 1", descent.Options{}, "not-attained: 0 as x -> inf", `"multiplier":null`},
		{"sqrt(-x)", "x >= 1", descent.Options{}, "undefined", `"value":null`},
		{"x^2", "x >= -9", descent.Options{Start: []float64{1}, Textbook: descent.Textbook{Method: descent.Newton}}, "optimal: 0 at x = 0", `"rate":null`},
	} {
		result := solve(t, c.formula, c.options, c.constraint)
		encoded, err := json.Marshal(result)
		if fmt.Sprint(result) != c.text || err != nil || !strings.Contains(string(encoded), c.json) {
			t.Errorf("%s: got %v and %s, %v", c.formula, result, encoded, err)
		}
		if _, err := json.Marshal([]any{result.Minimum, result.Rows, result.Run}); err != nil {
			t.Errorf("%s: %v", c.formula, err)
		}
	}
}

func TestAPanicReachesTheCaller(t *testing.T) {
	var calls atomic.Int64
	defer func() {
		if r := recover(); r != "boom" {
			t.Errorf("recovered %v", r)
		}
	}()
	minimize(t, descent.Func(2, func(gradient, x []float64) float64 {
		if calls.Add(1) > 2000 {
			panic("boom")
		}
		return bowl(gradient, x)
	}), descent.Options{Threads: 8, Restarts: 10_000})
}

func TestMessagesNameNoFlag(t *testing.T) {
	for _, formula := range []string{"sum(x^2)", "sum(i in 1..n, x[i])", "x[k]", "x^2 + 1 = 2y"} {
		if _, err := descent.Solve(t.Context(), formula, descent.Options{}); err == nil || strings.Contains(err.Error(), "--") {
			t.Errorf("%s: %v", formula, err)
		}
	}
}
