package prove_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/prove"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/testkit"
	"github.com/nadir/nadir/parse"
)

func TestMain(m *testing.M) { testkit.Main(m, 150) }

func Example() {
	formula, _ := parse.Parse("x^2 - 50*exp(-1e12*(x - 3.14159)^2)")
	f, _ := autodiff.Compile(formula)
	r, _ := prove.Minimize(context.Background(), f, prove.Options{Options: descent.Options{Lower: []float64{-10}, Upper: []float64{10}}})
	fmt.Printf("%.5f at %.5f, proved: %v\n", r.Value, r.At[0], r.Proof.Proved)
	// Output: -40.13041 at 3.14159, proved: true
}

// attempt gives a proof a number of rounds, so that no test depends on the clock.
func attempt(f *autodiff.Function, options descent.Options, rounds int) (*prove.Result, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	return prove.Minimize(ctx, f, prove.Options{Options: options, Closing: func(prove.Proof) {
		if rounds--; rounds < 0 {
			cancel()
		}
	}})
}

// One restart leaves the proof to find the minimum by itself, which is when a wrongly dropped box shows.
func TestNoValueLiesBelowALowerBound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := "f(x, y) = " + testkit.Formula(3).Draw(t, "formula") + rapid.SampledFrom([]string{" + 0*x*y", " + sin(3x)*y", " + x^2 + y^4", " - cos(5y) + x"}).Draw(t, "rest")
		var constraints []string
		if rapid.IntRange(0, 3).Draw(t, "constrained") == 0 {
			constraints = []string{testkit.Formula(2).Draw(t, "row") + " + x/2 <= y"}
		}
		f := testkit.Compile(t, text, constraints...)
		o := descent.Options{Restarts: 1, Maximize: rapid.Bool().Draw(t, "maximize")}
		for range 2 {
			lower := rapid.SampledFrom([]float64{-5, -1, 0, 0.3, 1, 2.5, math.Inf(-1)}).Draw(t, "lower")
			o.Lower, o.Upper = append(o.Lower, lower), append(o.Upper, max(lower, -6)+rapid.SampledFrom([]float64{1, 3, 0.1, 10, 0, math.Inf(1)}).Draw(t, "width"))
		}
		r, err := attempt(f, o, 12)
		if err != nil {
			t.Fatal(err)
		}
		sign, bound := 1.0, r.Proof.Lower
		if o.Maximize {
			sign, bound = -1, -r.Proof.Upper
		}
		random, x, noise, row := rand.New(rand.NewPCG(1, 2)), make([]float64, 2), []float64{0}, []float64{-1}
		errors, rows := compiled.Of(f).ValueErrors(1), compiled.Of(f).Rows().Values(1)
		for range 3000 {
			for i := range x {
				from, to := max(o.Lower[i], -40), min(o.Upper[i], 40)
				x[i] = min(max(from+(to-from)*(1.1*random.Float64()-0.05), from), to)
			}
			if constraints != nil {
				rows(row, x)
			}
			// An infinity inside a formula is no value to a proof, though floating point may go on from it.
			value := sign * f.Value(x)
			if errors(noise, x); row[0] < -1e-9 && value+1e-9*math.Abs(value)+10*noise[0]+1e-300 < bound && defined(f, x) {
				t.Fatalf("%v at %v is beyond the bound of %+v", sign*value, x, r.Proof)
			}
		}
		if r.Proof.Lower > r.Proof.Upper {
			t.Fatalf("the bounds cross: %+v", r.Proof)
		}
	})
}

// defined reports whether every operation has a finite result at x.
func defined(f *autodiff.Function, x []float64) bool {
	g, _ := compiled.Of(f).Exact(1e6)
	w := g.NewWalker()
	w.Point = x
	for _, row := range g.Rows {
		w.Value(row.Node)
	}
	return w.Fault == nil
}

func TestKnownOptimaAreEnclosed(t *testing.T) {
	inf := math.Inf(1)
	for _, c := range []struct {
		formula      string
		constraints  []string
		lower, upper float64
		optimum      float64
	}{
		{"exp(sin(50x)) + sin(60exp(y)) + sin(70sin(x)) + sin(sin(80y)) - sin(10(x+y)) + (x^2 + y^2)/4", nil, -2, 3, -3.306868647475237},
		{"x^4 - 8x^2 + (y - 1)^2", nil, -inf, inf, -16},
		{"x^2 + x*y + y^2 - 3x", nil, -inf, inf, -3},
		{"1e-9*(x^4 - 8x^2)", nil, -5, 5, -16e-9},
		{"x*log(x)", nil, -inf, inf, -1 / math.E},
		{"sum(i in 1..40, x[i]^2 - 10cos(2pi*x[i]))", nil, -4, 5, -400},
		{"abs(x - 0.1) + max(y, 1 - y)", nil, -3, 3, 0.5},
		{"x + y", []string{"x^2 + y^2 = 1"}, -inf, inf, -math.Sqrt2},
		{"x + y", []string{"x^2 + y^2 <= 1", "2x^2 + 2y^2 <= 2"}, -inf, inf, -math.Sqrt2},
		{"-x*y*z", []string{"x + 2y + 3z = 1"}, 0, 1, -1.0 / 162},
	} {
		f := testkit.Compile(t, c.formula, c.constraints...)
		o := descent.Options{Threads: 1}
		for range f.Dim() {
			o.Lower, o.Upper = append(o.Lower, c.lower), append(o.Upper, c.upper)
		}
		r, err := attempt(f, o, 1000)
		if err != nil {
			t.Fatal(err)
		}
		size := math.Abs(c.optimum)
		if p := r.Proof; !p.Proved || p.Lower > c.optimum+1e-15*size || p.Upper < c.optimum-1e-15*size || p.Upper-p.Lower > 1e-6*size {
			t.Errorf("%s: got %+v, want a proof of %v", c.formula, p, c.optimum)
		}
		o.Threads = 3
		if again, _ := attempt(f, o, 1000); !reflect.DeepEqual(again.Proof, r.Proof) {
			t.Errorf("%s: %+v on three threads, and %+v on one", c.formula, again.Proof, r.Proof)
		}
	}
}

func TestAProvedListOfMinimaHasThoseThatDescentsMiss(t *testing.T) {
	for formula, want := range map[string]string{
		"x^2 - 0.1*exp(-1e10*(x - 2)^2)":  "2 true",
		"x^2 + 1e-3*abs(x - 2)":           "1 true",
		"x^2 + 10*min(abs(x - 2), 1e-9)":  "1 false", // the second is at a kink
		"x^2 + 1e-9*ifelse(x > -2, 1, 0)": "1 false", // and here at a jump
	} {
		r, err := attempt(testkit.Compile(t, formula), descent.Options{All: true, Restarts: 8, Lower: []float64{-3}, Upper: []float64{3}}, 100)
		if err != nil {
			t.Fatal(err)
		} else if got := fmt.Sprint(len(r.Minima), r.Coverage != nil && r.Coverage.Proved); got != want {
			t.Errorf("%s: got %s, want %s", formula, got, want)
		}
	}
}
