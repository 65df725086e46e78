package fit_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/fit"
	"github.com/nadir/nadir/internal/testkit"
)

func TestThePeriodIsTheTrueOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, time := range map[string]func(row int) float64{
		"even":    func(row int) float64 { return float64(row) / 10 },
		"rounded": func(row int) float64 { return math.Round(float64(row)*1e4/9.9) / 1e4 },
		"uneven":  func(row int) float64 { return float64(row) * random.Float64() },
	} {
		for _, rows := range []int{40, 3000} {
			var x, y []float64
			for row := range rows {
				x = append(x, time(row))
				y = append(y, 2*math.Sin(3*x[row]+1)+random.NormFloat64()/5)
			}
			if r := solve(t, "a*sin(w*x + p)", "", x, y); r.Status != descent.Optimal || math.Abs(r.Var("w")-3) > 0.1 || r.Var("a") < 0 || math.Abs(r.Var("p")) > 2*math.Pi {
				t.Errorf("%d %s rows: got %v", rows, name, r)
			}
		}
	}
}

func TestAShiftedColumnGivesTheSameCurveAndAUsableEquation(t *testing.T) {
	for model, truth := range map[string]string{
		"a + b*x":                 "3x",
		"a + b*x + c*x^2":         "x^2/1e6",
		"a*exp(-(x - m)/t)":       "5exp(-x/3e6)",
		"a/(1 + exp(-k*(x - m)))": "9/(1 + exp(5 - x/1e6))",
		"a*r^(x/1e8) + c":         "1.3^(x/1e6)",
	} {
		x, y, _ := sample(t, truth, 0, 1e7, 41, 0.05)
		plain, later := solve(t, model, "", x, y), slices.Clone(x)
		for row := range later {
			later[row] += 1.7e9
		}
		r := solve(t, model, "", later, y)
		if math.Abs(r.Value/plain.Value-1) > 1e-3 {
			t.Errorf("%s: got %s %g, and %g without the shift", model, r.Status, r.Value, plain.Value)
		}
		printed, squares := testkit.Compile(t, strings.TrimPrefix(r.Equation(6), "y = ")), 0.0
		for row := range later {
			squares += math.Pow(printed.Value(later[row:row+1])-y[row], 2)
		}
		if !(squares < 1.1*r.Value+1e-8*y[40]*y[40]) {
			t.Errorf("%s leaves %g, and the fit %g", r.Equation(6), squares, r.Value)
		}
	}
}

func TestAnEquallyGoodSolutionIsListed(t *testing.T) {
	x, y, _ := sample(t, "20(exp(-0.2x) - exp(-1.5x))", 0.25, 12, 20, 0.1)
	r := solve(t, "a*ka/(ka - ke)*(exp(-ke*x) - exp(-ka*x))", "", x, y)
	if r.Ties != 1 || math.Abs(r.Minima[1].At[1]/r.At[2]-1) > 1e-4 {
		t.Errorf("got %d ties, in %v", r.Ties, r.Minima)
	}
}

func TestThePlainestFormIsReported(t *testing.T) {
	x, y, _ := sample(t, "1 + 9/(1 + (3/x)^2)", 0.5, 10, 30, 0.05)
	groups := slices.Repeat([]string{"a", "b", "c"}, 10)
	for seed := range uint64(6) {
		r, err := fit.Fit(t.Context(), "y ~ lo + (hi - lo)/(1 + (k/x)^h[g])", map[string][]float64{"x": x, "y": y}, descent.Options{Seed: seed}, fit.WithGroups("g", groups))
		if err != nil || slices.Min(r.At) < 0 {
			t.Errorf("seed %d: got %v, %v", seed, r, err)
		}
	}
}

func TestNarrowPeaksAreFound(t *testing.T) {
	for _, c := range []struct {
		model, truth string
		rows         int
	}{
		{"c + a*exp(-(x - m)^2/s^2)", "1 + 3exp(-(x - 61.3)^2/0.005^2)", 100_000},
		{"sum(i in 1..3, a[i]*exp(-(x - m[i])^2/s[i]^2))", "9exp(-(x - 21)^2/0.02) + 5exp(-(x - 34)^2/0.03) + 2exp(-(x - 62)^2/0.03)", 1500},
	} {
		x, y, squares := sample(t, c.truth, 0, 100, c.rows, 0.1)
		if r := solve(t, c.model, "", x, y); r.Status != descent.Optimal || r.Value > squares {
			t.Errorf("%s: got %s %g, and the truth has %g", c.model, r.Status, r.Value, squares)
		}
	}
}

func TestABoundedFormulaIsAProbability(t *testing.T) {
	columns := map[string][]float64{"x": {1, 2, 4}, "y": {0.2, 0.5, 0.8}}
	r, err := fit.Fit(t.Context(), "y ~ 1/(1 + (k/x)^b)", columns, descent.Options{Lower: []float64{0, 0}}, fit.WithLoss(fit.Logistic))
	if err != nil || math.Abs(r.Var("k")-2)+math.Abs(r.Var("b")-2) > 1e-6 {
		t.Errorf("got %v, %v", r, err)
	}
}
