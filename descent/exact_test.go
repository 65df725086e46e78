package descent_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/testkit"
)

func ExampleResult_Refine() {
	r, _ := descent.Solve(context.Background(), "x*ln(x)", descent.Options{})
	fmt.Println(r.Exact.Value, "at", r.Exact.At[0])
	r.Refine(context.Background(), 40)
	fmt.Println(r.Digits.At[0])
	// Output:
	// -1/e at 1/e
	// 0.3678794411714423215955237701614608674458
}

// closedForms returns those of the value, the variables and the multipliers, with ? for each that has none.
func closedForms(t rapid.TB, problem string) string {
	r, err := descent.Solve(context.Background(), problem, descent.Options{})
	if err != nil || r.Status != descent.Optimal {
		t.Fatalf("%s: %v, %v", problem, r, err)
	}
	forms := make([]string, 1+r.Dim())
	if r.Exact != nil {
		forms = append([]string{r.Exact.Value}, r.Exact.At...)
	}
	for _, row := range r.Rows {
		if row.Active {
			forms = append(forms, row.Exact)
		}
	}
	for k, form := range forms {
		if form == "" {
			forms[k] = "?"
		}
	}
	return strings.Join(forms, "; ")
}

func TestClosedForms(t *testing.T) {
	for problem, want := range map[string]string{
		"0.3x^2 - 1.7x":                                   "-289/120; 17/6",
		"x^3 - 4x^2 + x on [0, 9]":                        "(-92 - 26*sqrt(13))/27; (4 + sqrt(13))/3",
		"x^6 - 15x^4 + 3x^2 on [1, 9]":                    "-235 - 96*sqrt(6); sqrt(3) + sqrt(2)",
		"x^2 + 7/x on [0.1, 9]":                           "3*cbrt(49/4); cbrt(7/2)",
		"x^2/16 + (10 - x)^2/(4pi)":                       "25/(4 + pi); 40/(4 + pi)",
		"exp(x) + exp(-2x)":                               "3/cbrt(4); log(2)/3",
		"max 3cos(x) + sin(x) on [4, 9]":                  "sqrt(10); 2*pi + atan(1/3)",
		"(2^x - 5)^2":                                     "0; log(5)/log(2)",
		"max sin(x) + x on [0, 1]":                        "1 + sin(1); 1; 1 + cos(1)",
		"max x + y s.t. x^2 + 2y^2 = 1":                   "sqrt(6)/2; sqrt(6)/3; sqrt(6)/6; sqrt(6)/4",
		"abs(x - 1/3) + max(y^2, 2 - y) + sin(x - 1/3)/7": "1; 1/3; 1",
		"sqrt(x - 1/7) + (y - x)^2":                       "0; 1/7; 1/7",
		"ifelse(x < 1/3, 1 - x, x/2)":                     "1/6; 1/3",
		"(x^2 - 2)^4 + 1/3 on [0, 3]":                     "1/3; sqrt(2)",
		"(x - y)^2 + 1/7":                                 "1/7; ?; ?",
		"exp(x) + x^2":                                    "?; ?",
		"(x - 1)^2 + exp(-1000x)":                         "?; ?",
		"(x - tanh(1000))^2 + 1":                          "1; ?",
		"(x - 3.141592653589793)^2":                       "0; ?",
		"(x - 0.10000000000000000000000000000001)^2":      "0; ?",
		"(x - 1 - 1e-30)^2 + 1 s.t. x >= 1":               "1; ?; 0",
		"abs(x - 1) + (x - 1.5 - 1e-30)^2":                "?; ?",
	} {
		if got := closedForms(t, problem); got != want {
			t.Errorf("%s: got %s, want %s", problem, got, want)
		}
	}
}

func TestANearMissHasNoClosedForm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		problem := rapid.SampledFrom([]string{"(x - 2/3)^2 + 1", "x + 4/x", "x^3 - 6x", "cos(x)", "x*log(x)", "exp(x) - 2x"}).Draw(t, "problem")
		nudge := fmt.Sprintf("1e-%d*%s", rapid.IntRange(3, 300).Draw(t, "power"), rapid.SampledFrom([]string{"sin(x + 1/3)", "exp(x/7)", "atan(x + 5)"}).Draw(t, "nudge"))
		if got := closedForms(t, problem+" + "+nudge+" on [0.1, 5]"); got != "?; ?" {
			t.Fatalf("%s + %s: got %s", problem, nudge, got)
		}
	})
}

func TestDigitsAreRightAtAMultipleRoot(t *testing.T) {
	r, _ := descent.Solve(context.Background(), "x^4 - 4x^3/3 + 2x^2/3 - 4x/27", descent.Options{}) // (x - 1/3)^4 - 1/81
	if err := r.Refine(context.Background(), 1000); err != nil || r.Digits.At[0] != "0."+strings.Repeat("3", 1000) {
		t.Errorf("got %v, %v", r.Digits, err)
	}
}

func ExampleSweep() {
	var scope autodiff.Scope
	steps, _ := descent.Sweep(context.Background(), []float64{-0.5, -0.1, 0.1}, func(a float64) (descent.Objective, descent.Options, error) {
		scope.Set("a", a)
		f, err := scope.CompileText("(x^2 - 1)^2 + a*x")
		return f, descent.Options{}, err
	})
	for _, step := range steps {
		fmt.Printf("a = %g: x = %.3f, jumped: %v\n", step.Setting, step.Var("x"), step.Jumped)
	}
	// Output:
	// a = -0.5: x = 1.057, jumped: false
	// a = -0.1: x = 1.012, jumped: false
	// a = 0.1: x = -1.012, jumped: true
}

func TestASweepCarriesAValleyToItsNeighbours(t *testing.T) {
	f := testkit.Compile(t, "x^2/1000 - exp(-1e10*(x - 3)^2)")
	steps, _ := descent.Sweep(context.Background(), []float64{0, 1, 2}, func(k float64) (descent.Objective, descent.Options, error) {
		return f, descent.Options{Start: []float64{3 * float64(int(k)%2)}, Restarts: 2}, nil
	})
	for _, step := range steps {
		if step.Value > -0.9 || step.Jumped {
			t.Errorf("got %v", step)
		}
	}
}
