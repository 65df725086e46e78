package fit_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/fit"
	"github.com/nadir/nadir/internal/testkit"
)

func ExampleFit() {
	columns := map[string][]float64{"t": {0, 1, 2, 3, 4, 5}, "y": {10.1, 6.0, 3.7, 2.2, 1.4, 0.8}}
	r, _ := fit.Fit(context.Background(), "y ~ a*exp(-k*t)", columns, descent.Options{})
	for i, x := range r.At {
		fmt.Printf("%s = %.3f ± %.3f\n", r.Model.Variable(i), x, r.Errors[i])
	}
	// Output:
	// a = 10.070 ± 0.052
	// k = 0.505 ± 0.005
}

func ExampleFit_options() {
	columns := map[string][]float64{"x": {1, 2, 3, 4, 5}, "y": {3, 5, 7, 90, 11}}
	r, _ := fit.Fit(context.Background(), "y ~ a + b*x", columns, descent.Options{}, fit.WithLoss(fit.Absolute), fit.SubjectTo("a >= 0"))
	fmt.Println(r.Equation(4))
	// Output: y = 1 + 2*x
}

func solve(t *testing.T, model string, loss fit.Loss, x, y []float64, with ...fit.Option) *fit.Result {
	t.Helper()
	r, err := fit.Fit(t.Context(), "y ~ "+model, map[string][]float64{"x": x, "y": y}, descent.Options{}, append(with, fit.WithLoss(loss))...)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestNormalizedFitsGiveTheOriginalUnitsToo(t *testing.T) {
	r := solve(t, "a + b*x", "", []float64{10, 20, 30}, []float64{21, 41, 61}, fit.Normalized(fit.MinMax))
	at40, _ := r.Model.Predict(r.At, map[string][]float64{"x": {40}})
	if got := fmt.Sprintf("%.6f %.6f %.6f %s", r.At, r.Original, at40, r.Equation(6)); got != "[21.000000 40.000000] [1.000000 2.000000] [81.000000] y = 1 + 2*x" {
		t.Errorf("got %s", got)
	}
}

func TestConstraintsHoldAndFixAnError(t *testing.T) {
	r := solve(t, "a + b*x", "", []float64{1, 2, 3, 4, 5}, []float64{2, 4, 5, 4, 5}, fit.SubjectTo("a + b = 2"))
	if math.Abs(r.Var("b")-26.0/30) > 1e-10 || math.Abs(r.StandardError("a")-r.StandardError("b")) > 1e-6 {
		t.Errorf("got %v", r)
	}
}

func TestResultsPrintAndMarshal(t *testing.T) {
	r := solve(t, "a + b*x", "", []float64{1, 2, 3, 4, 5}, []float64{2, 4, 5, 4, 5})
	exact := solve(t, "a + b*x", "", []float64{1, 2}, []float64{2, 4})
	encoded, err := json.Marshal(exact)
	if fmt.Sprint(r) != "optimal: a = 2.2 ± 0.94, b = 0.6 ± 0.28" || err != nil || !strings.Contains(string(encoded), `"errors":{"a":null,"b":null}`) {
		t.Errorf("got %v and %s, %v", r, encoded, err)
	}
}

func TestBadColumnsAreNamed(t *testing.T) {
	for want, x := range map[string][]float64{"x has 2 rows, and y has 3": {1, 2}, "column x has NaN in row 3": {1, 2, math.NaN()}} {
		if _, err := fit.Fit(t.Context(), "y ~ a*x", map[string][]float64{"x": x, "y": {1, 2, 3}}, descent.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// sample returns a curve with noise, and the sum of squares of that noise.
func sample(t *testing.T, curve string, from, to float64, rows int, noise float64) (x, y []float64, squares float64) {
	f, random := testkit.Compile(t, curve), rand.New(rand.NewPCG(1, 2))
	for k := range rows {
		at, e := from+(to-from)*float64(k)/float64(rows-1), noise*random.NormFloat64()
		x, y, squares = append(x, at), append(y, f.Value([]float64{at})+e), squares+e*e
	}
	return x, y, squares
}

func TestNoStartIsNeeded(t *testing.T) {
	for _, c := range []struct {
		model, truth    string
		from, to, noise float64
	}{
		{"a/(1 + exp(-k*(x - m)))", "8e9/(1 + exp(-0.03(x - 1985)))", 1900, 2024, 2e7},
		{"a*sin(w*x + p) + c", "7sin(2pi*x/86400 + 1) + 15", 1.7e9, 1.7006e9, 0.5},
		{"a*exp(-x/t) + b*exp(-x/u)", "3e-9*exp(-x/2e-6) + 1e-9*exp(-x/3e-5)", 0, 1e-4, 1e-11},
		{"a/(1 + ((x - m)/w)^2) + c", "3e-3/(1 + ((x - 2.45e9)/4e6)^2) + 1e-3", 2.3e9, 2.6e9, 3e-5},
		{"a*exp(b/(x + c))", "0.006*exp(6000/(x + 350))", 50, 125, 3},
		{"a + b*x + c*x^2 + g*x^3", "(x - 2000)^3/100 - x", 1980, 2020, 1},
	} {
		x, y, squares := sample(t, c.truth, c.from, c.to, 200, c.noise)
		if r := solve(t, c.model, "", x, y); r.Status != descent.Optimal || r.Value > squares {
			t.Errorf("%s: got %s %g at %g, and the truth has %g", c.model, r.Status, r.Value, r.At, squares)
		}
	}
}

func TestALineHasTheTextbookErrors(t *testing.T) {
	// Sxx is 10, Sxy is 6, and the residuals' squares add up to 2.4.
	r := solve(t, "a + b*x", "", []float64{1, 2, 3, 4, 5}, []float64{2, 4, 5, 4, 5})
	got := []float64{r.At[0], r.At[1], r.Value, r.R2, r.Errors[0], r.Errors[1], r.Intervals[1][1]}
	want := []float64{2.2, 0.6, 2.4, 0.6, math.Sqrt(0.88), math.Sqrt(0.08), 0.6 + 3.182446305284*math.Sqrt(0.08)}
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-10 }) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// With x as 0 or 1, each loss fits a known statistic to each group.
func TestLosses(t *testing.T) {
	x := []float64{0, 0, 0, 1, 1, 1}
	for _, c := range []struct {
		loss     fit.Loss
		model    string
		y        []float64
		at0, at1 float64
	}{
		{fit.Absolute, "a + b*x", []float64{1, 2, 90, 5, 7, 8}, 2, 7},
		{fit.Logistic, "a + b*x", []float64{0, 0, 1, 0, 1, 1}, -math.Ln2, math.Ln2},
		{fit.Logistic, "1/(1 + exp(-a - b*x))", []float64{0, 0, 1, 0, 1, 1}, -math.Ln2, math.Ln2},
		{fit.Poisson, "exp(a + b*x)", []float64{0, 1, 5, 4, 4, 16}, math.Ln2, 3 * math.Ln2},
		{fit.Huber, "a + b*x", []float64{1, 2, 3, 6, 7, 8}, 2, 7},
	} {
		if r := solve(t, c.model, c.loss, x, c.y); r.Status != descent.Optimal || math.Abs(r.At[0]-c.at0)+math.Abs(r.At[0]+r.At[1]-c.at1) > 1e-8 {
			t.Errorf("%s %s: got %s at %v", c.loss, c.model, r.Status, r.At)
		}
	}
}

func TestSeparableClassesAreNotAttained(t *testing.T) {
	for _, x := range [][]float64{{1, 2, 3, 4, 5, 6}, {1, 2, 3, 3, 4, 5}} {
		if r := solve(t, "a + b*x", fit.Logistic, x, []float64{0, 0, 0, 1, 1, 1}); r.Status != descent.NotAttained {
			t.Errorf("%v: got %s at %v", x, r.Status, r.At)
		}
	}
}

func TestManyRowsFitAlikeOnAnyCores(t *testing.T) {
	x, y, squares := sample(t, "5exp(-0.7x) + 1", 0, 10, 200_000, 0.1)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := solve(t, "a*exp(-b*x) + c", "", x, y)
	runtime.GOMAXPROCS(3)
	if three := solve(t, "a*exp(-b*x) + c", "", x, y); !slices.Equal(one.At, three.At) || one.Value > squares || one.Status != descent.Optimal {
		t.Errorf("got %s %v at %v, and at %v on three cores", one.Status, one.Value, one.At, three.At)
	}
}
