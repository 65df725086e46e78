package roots_test

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent/roots"
	"github.com/nadir/nadir/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m, 40) }

func ExampleSolve() {
	r, _ := roots.Solve(context.Background(), roots.Options{}, "x^2 + y^2 = 4", "y = x")
	fmt.Println(r)
	fmt.Println(r.Points[1].Exact.At)
	// Output:
	// x = -1.414213562, y = -1.414213562
	// x = 1.414213562, y = 1.414213562
	// proved: there are no others
	// [sqrt(2) sqrt(2)]
}

func ExampleCritical() {
	f, _ := autodiff.Scope{}.CompileText("x^3 + y^3 - 3x*y")
	r, _ := roots.Critical(context.Background(), f, roots.Options{})
	fmt.Println(r)
	// Output:
	// minimum: -1 at x = 1, y = 1
	// saddle: 0 at x = 0, y = 0
	// proved: there are no others
}

// The system is a product of factors in each of u = x + a*y and v = y + b*x, mixed by a matrix that is never singular.
func TestACompleteListHasExactlyTheRootsThatASystemWasBuiltFrom(t *testing.T) {
	complete, all := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		a, b := rapid.SampledFrom([]float64{0, 0.5, -2}).Draw(t, "a"), rapid.SampledFrom([]float64{0, 0.25, 3}).Draw(t, "b")
		factor := rapid.SampledFrom([]string{"(%s - %g)", "(%s - %g)", "atan(%s - %g)", "(exp(%s) - exp(%g))", "((%s)^3 - (%g)^3)"})
		var sides [2]string
		var values [2][]float64
		for k, variable := range []string{fmt.Sprintf("x + %g*y", a), fmt.Sprintf("y + %g*x", b)} {
			values[k] = rapid.SliceOfN(rapid.SampledFrom([]float64{0, 1, -1, 0.5, 2, 2.0001, -2.75, 0.1, 1e-5}), 1, 3).Draw(t, "roots")
			var factors []string
			for _, root := range values[k] {
				factors = append(factors, fmt.Sprintf(factor.Draw(t, "factor"), variable, root))
			}
			sides[k] = strings.Join(factors, "*")
			slices.Sort(values[k])
			values[k] = slices.Compact(values[k])
		}
		mix := rapid.SampledFrom([]string{"0", "1", "x", "sin(y)"}).Draw(t, "mix")
		equations := []string{sides[0] + " + " + mix + "*" + sides[1] + " = 0", sides[1] + " + 0*x*y = 0"}
		options, reach := roots.Options{}, math.Inf(1)
		if rapid.Bool().Draw(t, "bounded") {
			reach = rapid.SampledFrom([]float64{1, 2, 10}).Draw(t, "reach")
			options.Lower, options.Upper = []float64{-reach, -reach}, []float64{reach, reach}
		}
		r, err := roots.Solve(context.Background(), options, equations...)
		if err != nil {
			t.Fatal(err)
		}
		var want [][]float64
		for _, u := range values[0] {
			for _, v := range values[1] {
				if root := []float64{(u - a*v) / (1 - a*b), (v - b*u) / (1 - a*b)}; floats.Norm(root, math.Inf(1)) <= reach*(1+1e-15) {
					want = append(want, root)
				}
			}
		}
		for _, p := range r.Points {
			if !slices.ContainsFunc(want, func(root []float64) bool { return floats.Distance(root, p.At, 1) < 1e-13 }) || p.Curve {
				t.Fatalf("%q has no root %+v", equations, p)
			}
		}
		if all++; r.Complete {
			complete++
		}
		if r.Complete && len(r.Points) != len(want) {
			t.Fatalf("%q: got\n%v\nwant %v", equations, r, want)
		}
	})
	if t.Logf("%d of %d complete", complete, all); complete < all/3 {
		t.Error("too few lists were proved complete for the property to say much")
	}
}

// Wherever a formula changes sign without a jump or a gap, a complete list has a root.
func TestACompleteListMissesNoChangeOfSign(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := "let y = 0.7 - x; " + testkit.Formula(3).Draw(t, "formula") + " + x/8 - 0.4"
		f, isCritical := testkit.Compile(t, text), rapid.Bool().Draw(t, "critical")
		options, value := roots.Options{Lower: []float64{-4}, Upper: []float64{4}}, f.Value
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		r, err := roots.Solve(ctx, options, text+" = 0")
		if isCritical {
			r, err = roots.Critical(ctx, f, options)
			value = func(x []float64) float64 { slope := []float64{0}; return 0*f.Gradient(slope, x) + slope[0] }
		}
		if err != nil {
			t.Fatal(err)
		}
		const step, clear = 0.0123, 1e-9
		for x := -3.99; x+step < 4 && r.Complete; x += step {
			lo, hi := x, x+step
			if !(value([]float64{lo})*value([]float64{hi}) < -clear*clear) {
				continue
			}
			for range 45 {
				if middle := (lo + hi) / 2; value([]float64{middle})*value([]float64{lo}) > 0 {
					lo = middle
				} else {
					hi = middle
				}
			}
			isListed := slices.ContainsFunc(r.Points, func(p roots.Point) bool { return p.At[0] >= x && p.At[0] <= x+step })
			if least, most := f.Range([]float64{lo - clear}, []float64{hi + clear}); !isListed && most-least < 1e-3 && math.Abs(value([]float64{lo}))+math.Abs(value([]float64{hi})) < clear {
				t.Fatalf("%s (critical: %v) has a root at %v; got\n%v", text, isCritical, lo, r)
			}
		}
	})
}

func summary(r *roots.Result) string {
	var parts []string
	for _, p := range r.Points {
		at := fmt.Sprintf("%.4g", p.At)
		if p.Curve {
			at = "..."
		}
		parts = append(parts, strings.TrimSpace(string(p.Type)+" "+at))
	}
	return strings.Join(append(parts, cmp.Or(string(r.Obstacle), "complete")), ", ")
}

func TestSolutions(t *testing.T) {
	for equations, want := range map[string]string{
		"x^3 - 3x + 2 = 0":                  "[-2], [1], complete",
		"x^2 - 2x + 1 = -1e-40":             "complete",
		"x^2 - 2x + 1 = 1e-40":              "precision",
		"(x^2 - 1)/(x - 1) = 2":             "complete",
		"sqrt(x + 2) = x":                   "[2], complete",
		"sqrt(x) = x":                       "[0], [1], complete",
		"exp(x) = x^3":                      "[1.857], [4.536], complete",
		"x*exp(-x^2) = 0":                   "[0], complete",
		"exp(-x) = x*exp(-2x)":              "bounds", // both sides underflow, which is no root
		"exp(x) = 1 + x":                    "[0], precision",
		"tan(x) = 1, 0 < x < 5":             "[0.7854], [3.927], complete",
		"sin(x) = 0, 0 < x <= 2pi":          "[3.142], [6.283], complete",
		"x + y = 1, x = y, xy = 1/4":        "[0.5 0.5], complete",
		"x + y = 1, x = y, xy = 1/4+1e-30":  "complete",
		"x^2 + y^2 = 1":                     "..., curve",
		"cot(x) = 0, 1 < x < 5":             "[1.571], [4.712], complete",
		"sin(x)/x = 1, -1 <= x <= 1":        "precision",
		"sin(x)/(x - pi) = -1, 3 <= x <= 4": "precision",
		"(1 - cos(x))/x = 0, -1 < x < 7":    "[6.283], precision",
		"ln(x) = -1000":                     "precision",
		"1/x = 1e100":                       "[1e-100], complete",
		"x*sqrt(5 - x^2) = 0":               "[-2.236], [0], [2.236], complete",
		"mod(x, pi) = 0, 1 < x < 7":         "[3.142], [6.283], precision",
		"floor(3x) = 6x - 1, 0 < x < 1":     "[0.1667], [0.3333], precision",
		"abs(x) = x":                        "..., curve",
	} {
		if r, err := roots.Solve(context.Background(), roots.Options{}, equations); err != nil || summary(r) != want {
			t.Errorf("%s: got %s, %v; want %s", equations, summary(r), err, want)
		}
	}
}

func TestALargeLinearSystemIsProvedWithoutBounds(t *testing.T) {
	r, err := roots.Solve(context.Background(), roots.Options{}, "x[i] - x[i-1] = 1/3 for i in 1..30", "x[0] = 1")
	if err != nil || !r.Complete || len(r.Points) != 1 || r.Points[0].At[30] != 11 {
		t.Errorf("got %v, %v", r, err)
	}
}

func TestCriticalPoints(t *testing.T) {
	for problem, want := range map[string]string{
		"x*ln(x)":                              "minimum [0.3679], complete",
		"sin(x)/x s.t. -5 <= x <= 5":           "minimum [-4.493], minimum [4.493], precision",
		"x^5":                                  "saddle [0], complete",
		"-x^4 - y^6":                           "maximum [0 0], complete",
		"(y - x^2)*(y - 2x^2)":                 "saddle [0 0], complete", // a minimum along every line
		"(y - x^2)^2 + x^6":                    "minimum [0 0], complete",
		"x^3 - 3x*y^2":                         "saddle [0 0], complete",
		"((y - 1.3x)^2 - 1e-6x^2)*(x^2 + y^2)": "degenerate [0 0], complete", // it falls only in a wedge between the probes
		"1e-20*x^2 + 1e20*y^2":                 "minimum [0 0], complete",
		"(x^2 + y^2 - 1)^2":                    "minimum ..., maximum [0 0], curve",
		"x^2*y":                                "saddle ..., curve",
		"abs(x) + x^2":                         "precision",
		"x*abs(x)":                             "saddle [0], precision",
		"sqrt(x^2 + y^2)^3":                    "minimum [0 0], bounds",
		"x*abs(x) + x^2/2":                     "saddle [0], precision",
		"y - x^4 s.t. y = 2x^4":                "minimum [0 0], complete",
		"x*y*z s.t. x + y + z = 3, x, y > 0":   "maximum [1 1 1], complete",
	} {
		r, err := roots.Critical(context.Background(), testkit.Compile(t, problem), roots.Options{})
		if err != nil || summary(r) != want {
			t.Errorf("%s: got %s, %v; want %s", problem, summary(r), err, want)
		}
	}
}

func TestThreadsDoNotChangeAList(t *testing.T) {
	find := func(threads int) []roots.Point {
		r, _ := roots.Critical(context.Background(), testkit.Compile(t, "sin(3x)*cos(2y) + x*y/9"), roots.Options{Threads: threads})
		return r.Points
	}
	if one := find(1); len(one) == 0 || !reflect.DeepEqual(one, find(5)) {
		t.Errorf("got %v, and on more threads %v", one, find(5))
	}
}
