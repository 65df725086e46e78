package fit_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/fit"
)

func ExampleResult_Predict() {
	columns := map[string][]float64{"t": {0, 1, 2, 3, 4, 5}, "y": {10.1, 6.0, 3.7, 2.2, 1.4, 0.8}}
	r, _ := fit.Fit(context.Background(), "y ~ a*exp(-k*t)", columns, descent.Options{})
	half, _ := r.Derive("ln(2)/k")
	later, _ := r.Predict(map[string][]float64{"t": {6}})
	fmt.Printf("half-life %.3f ± %.3f; at 6, %.2f\n", half.Value, half.Error, later[0].Interval)
	// Output: half-life 1.372 ± 0.013; at 6, [0.45 0.52]
}

func TestTrialsCountAsThatManyRows(t *testing.T) {
	grouped := solve(t, "a + b*x", fit.Logistic, []float64{0, 1}, []float64{0.25, 0.75}, fit.WithTrials([]float64{4, 4}))
	single := solve(t, "a + b*x", fit.Logistic, []float64{0, 0, 0, 0, 1, 1, 1, 1}, []float64{0, 0, 0, 1, 0, 1, 1, 1})
	if !slices.EqualFunc(grouped.Errors, single.Errors, func(a, b float64) bool { return math.Abs(a-b) < 1e-6 }) {
		t.Errorf("got %v, and %v row by row", grouped, single)
	}
}

func TestIntervalsCover95Percent(t *testing.T) {
	const runs, place = 3000, 2.5
	random, curve := rand.New(rand.NewPCG(1, 2)), func(x float64) float64 { return 5*math.Exp(-0.7*x) + 1 }
	covered := map[string]int{}
	for range runs {
		columns := map[string][]float64{"x": {0, 0.5, 1, 1.5, 2, 3, 4, 5, 6, 8}}
		for _, x := range columns["x"] {
			columns["y"] = append(columns["y"], curve(x)+random.NormFloat64()/10)
		}
		r, err := fit.Fit(t.Context(), "y ~ a*exp(-k*x) + c", columns, descent.Options{Start: []float64{5, 1, 0.7}, Restarts: 1})
		if err != nil {
			t.Fatal(err)
		}
		count := func(name string, interval [2]float64, truth float64) {
			if covered[name] += 0; interval[0] < truth && truth < interval[1] {
				covered[name]++
			}
		}
		half, _ := r.Derive("ln(2)/k")
		at, _ := r.Predict(map[string][]float64{"x": {place}})
		count("a", r.Intervals[0], 5)
		count("k", r.Intervals[2], 0.7)
		count("the half-life", half.Interval, math.Ln2/0.7)
		count("the mean", at[0].Interval, curve(place))
		count("a new response", at[0].Scatter, curve(place)+random.NormFloat64()/10)
	}
	for name, count := range covered {
		if t.Logf("%s: %d of %d", name, count, runs); count < 0.93*runs || count > 0.97*runs {
			t.Errorf("%s is covered too often or too seldom", name)
		}
	}
}

func TestAProfileFollowsAChangeOfParameter(t *testing.T) {
	x, y, _ := sample(t, "5exp(-0.7x)", 0, 4, 8, 0.5)
	rate, time := solve(t, "a*exp(-k*x)", "", x, y), solve(t, "a*exp(-x/t)", "", x, y)
	if err1, err2 := rate.Profile(t.Context()), time.Profile(t.Context()); err1 != nil || err2 != nil {
		t.Fatal(err1, err2)
	}
	if k, tau := rate.Intervals[1], time.Intervals[1]; math.Abs(k[0]*tau[1]-1)+math.Abs(k[1]*tau[0]-1) > 1e-3 {
		t.Errorf("got %v for the rate, and %v for the time", k, tau)
	}
}

// Each option changes a mean of three numbers in a way that can be worked out on paper.
func TestOptionsWeighRows(t *testing.T) {
	mean := func(loss fit.Loss, with ...fit.Option) *fit.Result {
		return solve(t, "b*x", loss, []float64{1, 1, 1}, []float64{1, 2, 10}, with...)
	}
	sigma := fit.WithSigma([]float64{1, 1, 2})
	for name, c := range map[string]struct{ got, want float64 }{
		"WithSigma":        {mean(fit.Squares, sigma).Var("b"), 22.0 / 9},
		"AbsoluteSigma":    {mean(fit.Squares, sigma, fit.AbsoluteSigma()).Errors[0], 2.0 / 3},
		"WithSigmaFormula": {mean(fit.Squares, fit.WithSigmaFormula("sqrt(y)")).Var("b"), 15.0 / 8},
		"Where":            {mean(fit.Squares, fit.Where("y < 5")).Var("b"), 1.5},
		"WithDelta":        {mean(fit.Huber, fit.WithDelta(2)).Var("b"), 2.5},
	} {
		if !(math.Abs(c.got-c.want) < 1e-6) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}
