// Package bench times each command and library entry point, on small and large inputs:
//
//	go test ./internal/bench -bench . -benchtime 3x
//
// Commands run as whole processes. Add -tags purego for the portable path.
// The benchmarks named Peer race nadir against NLopt, MINPACK, HiGHS and IPOPT, and skip a peer that is not installed.
package bench

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/optimize"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/fit"
	"github.com/nadir/nadir/descent/prove"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/testkit"
	"github.com/nadir/nadir/parse"
)

const trefethen = "exp(sin(50x)) + sin(60exp(y)) + sin(70sin(x)) + sin(sin(80y)) - sin(10(x+y)) + (x^2 + y^2)/4"

func rosenbrock(n int) string {
	return fmt.Sprintf("sum(i in 1..%d, 100(x[i+1] - x[i]^2)^2 + (1 - x[i])^2)", n-1)
}

func chain(n int) string {
	return fmt.Sprintf("sum(i in 1..%d, (x[i]^2 + x[i+1]^2)^2 - 4x[i] + 3)", n-1)
}

func decay(rows int) (x, y []float64) {
	random := rand.New(rand.NewPCG(1, 2))
	for range rows {
		at := 10 * random.Float64()
		x, y = append(x, at), append(y, 5*math.Exp(-0.7*at)+1+0.1*random.NormFloat64())
	}
	return x, y
}

// lines joins the text for each row of some data.
func lines(rows int, separator string, line func(x, y float64) string) string {
	x, y := decay(rows)
	all := make([]string, rows)
	for k := range all {
		all[k] = line(x[k], y[k])
	}
	return strings.Join(all, separator)
}

// buildCommand builds nadir with the kernels that this benchmark itself runs on.
func buildCommand(b *testing.B) string {
	binary := filepath.Join(b.TempDir(), "nadir.exe")
	build := []string{"build", "-o", binary}
	if lanes.Path() == "portable" {
		build = append(build, "-tags", "purego")
	}
	if output, err := exec.Command("go", append(build, "../..")...).CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	return binary
}

func BenchmarkCommand(b *testing.B) {
	folder, binary := b.TempDir(), buildCommand(b)
	row := func(x, y float64) string { return fmt.Sprintf("%.8g,%.8g", x, y) }
	term := func(x, y float64) string { return fmt.Sprintf("(a*exp(-b*%.4f) + c - %.4f)^2", x, y) }
	for name, text := range map[string]string{
		"30.csv": lines(30, "\n", row), "1e5.csv": lines(1e5, "\n", row), "1e6.csv": lines(1e6, "\n", row),
		"3000.txt": lines(3000, " + ", term), "30000.txt": lines(30000, " + ", term),
		"many.nadir": lines(10000, "\n", func(x, _ float64) string { return fmt.Sprintf("min (x - %.3f)^2 + sin(x)", x) }),
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o666); err != nil {
			b.Fatal(err)
		}
	}
	const model = "y ~ a*exp(-b*x) + c"
	for _, c := range [][]string{
		{"version", "--version"},
		{"min/bowl", "(x-1)^2 + 2y^2"},
		{"min/two-wells", "x^4 - 5x^2 + x/2 + (y-1)^2"},
		{"min/rosenbrock", "(1-x)^2 + 100(y-x^2)^2"},
		{"min/rugged", trefethen, "--bounds=-1..1"},
		{"min/all", "x*sin(x)*cos(y)", "--bounds=-10..10", "--all"},
		{"min/restarts-1e4", trefethen, "--bounds=-1..1", "--restarts=1e4"},
		{"min/restarts-1e5", trefethen, "--bounds=-1..1", "--restarts=1e5"},
		{"min/variables-1e5", chain(1e5), "--start=2", "--restarts=1"},
		{"min/variables-1e6", chain(1e6), "--start=2", "--restarts=1"},
		{"min/terms-3000", "@3000.txt"},
		{"min/terms-30000", "@30000.txt"},
		{"min/data-1e6", "sum(log(s) + (y - m)^2/(2s^2))", "--data=1e6.csv"},
		{"constrained/can", "2pi*r^2 + 2pi*r*h", "--st=pi*r^2*h = 355", "--bounds=0.."},
		{"constrained/rows-1000", "sum(i in 1..1001, (x[i] - sin(i/9) - i/50)^2)", "--st=x[i] <= x[i+1] for i in 1..1000"},
		{"prove/trefethen", trefethen, "--bounds=x=-2..3,y=-3..2", "--prove"},
		{"prove/variables-1000", "sum(i in 1..1000, (x[i] - 1)^4 - x[i]^2)", "--bounds=-5..5", "--prove"},
		{"whole/plan", "max", "8x + 5y", "--st=x + y <= 6, 9x + 5y <= 45", "--bounds=0..", "--integer=x,y"},
		{"whole/knapsack-40", "max", "sum(i in 1..40, (5 + 2cos(i))*x[i])", "--binary=x", "--st=sum(i in 1..40, (3 + 2sin(k*i^2))*x[i]) <= 40 for k in 1..3"},
		{"exact/forms", "x - 2sin(x)", "--bounds=0..pi"},
		{"exact/digits-1000", "x - 2sin(x)", "--bounds=0..pi", "--digits=1000"},
		{"solve/small", "solve", "cos(x) = x"},
		{"solve/circle-and-waves", "solve", "sin(x) = cos(y), x^2 + y^2 = 6000", "--bounds=-100..100"},
		{"critical/small", "critical", "x^3 - 3x + y^3 - 3y"},
		{"critical/points-729", "critical", "sum(i in 1..6, x[i]^4 - i*x[i]^2)"},
		{"sweep", "x^4 - 2x^2 + a*x", "--sweep=a=-1..1"},
		{"grad/matrix", "grad", "norm(A*x - b)^2", "--shape=A=5x3", "--wrt=x"},
		{"eval", "eval", "x^2*sin(y)", "--at=1,2"},
		{"grad/small", "grad", "x^2*sin(y)"},
		{"grad/terms-3000", "grad", "@3000.txt"},
		{"check/small", "check", "x^2*sin(y)", "2x*sin(y)", "x^2*cos(y)"},
		{"check/variables-1e4", "check", "sum(i in 1..1e4, x[i]^3)", "x[k]=3x[k]^2"},
		{"compare", "compare", "x^2 + 10y^2", "--start=4,3"},
		{"plot/terminal", "plot", "(1-x)^2 + 100(y-x^2)^2"},
		{"plot/png", "plot", "(1-x)^2 + 100(y-x^2)^2", "--out=contours.png"},
		{"fit/rows-30", "fit", model, "30.csv"},
		{"fit/rows-1e5", "fit", model, "1e5.csv"},
		{"fit/rows-1e6", "fit", model, "1e6.csv"},
		{"fit/parameters-20", "fit", "y ~ sum(k in 0..19, a[k]*cos(k*x/3))", "30.csv"},
		{"run/lines-1e4", "run", "many.nadir"},
	} {
		b.Run(c[0], func(b *testing.B) {
			for b.Loop() {
				command := exec.Command(binary, c[1:]...)
				if command.Dir = folder; command.Run() != nil {
					b.Fatalf("%v failed", c)
				}
			}
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	for b.Loop() {
		formula, _ := parse.Parse(trefethen)
		f, _ := autodiff.Compile(formula)
		f.Gradient([]float64{0, 0}, []float64{1, 2})
	}
}

// BenchmarkPrimitive gives the time of one term's value and slope in a hot loop.
func BenchmarkPrimitive(b *testing.B) {
	const n = 4096
	bodies := map[string]string{"ifelse": "ifelse(x[i] > 1, x[i], -x[i])", "polygamma": "polygamma(2, x[i])", "acosh": "acosh(1 + x[i])"}
	for _, o := range append(slices.Clone(op.Table), op.Op{Name: "ifelse", Help: "a branch"}) {
		if o.Help == "" {
			continue
		}
		if bodies[o.Name] == "" {
			bodies[o.Name] = o.Name + []string{"(x[i])", "(x[i], x[i] + 0.1)"}[o.Arity()-1]
		}
		b.Run(o.Name, func(b *testing.B) {
			f := testkit.Compile(b, fmt.Sprintf("sum(i in 1..%d, %s)", n, bodies[o.Name]))
			x, gradient := slices.Repeat([]float64{0.7}, n), make([]float64, n)
			f.Gradient(gradient, x)
			for b.Loop() {
				f.Gradient(gradient, x)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/term")
		})
	}
}

// rosenbrockByHand is what a user of gonum would write. The gradient may be nil.
func rosenbrockByHand(gradient, x []float64) (value float64) {
	clear(gradient)
	for i := range len(x) - 1 {
		gap := x[i+1] - x[i]*x[i]
		if value += 100*gap*gap + (1-x[i])*(1-x[i]); gradient != nil {
			gradient[i] -= 400*x[i]*gap + 2*(1-x[i])
			gradient[i+1] += 200 * gap
		}
	}
	return value
}

// BenchmarkMinimize runs the same descents, on one core, from a formula, from a Go function, and in gonum.
func BenchmarkMinimize(b *testing.B) {
	for _, c := range []struct{ n, restarts int }{{2, 1}, {10, 1}, {1000, 1}, {10, 1000}} {
		options := descent.Options{Start: slices.Repeat([]float64{0.2}, c.n), Restarts: c.restarts, Threads: 1}
		if c.restarts > 1 { // so that the starts come from the same box
			options.Lower, options.Upper = slices.Repeat([]float64{-2}, c.n), slices.Repeat([]float64{2}, c.n)
		}
		name := fmt.Sprintf("variables-%d/restarts-%d/", c.n, c.restarts)
		for _, kind := range []string{"formula", "func"} {
			b.Run(name+kind, func(b *testing.B) {
				f := descent.Func(c.n, rosenbrockByHand)
				if kind == "formula" {
					f = testkit.Compile(b, rosenbrock(c.n))
				}
				for b.Loop() {
					if r, err := descent.Minimize(context.Background(), f, options); err != nil || r.Value > 1e-10 {
						b.Fatal(r, err)
					}
				}
			})
		}
		b.Run(name+"gonum", func(b *testing.B) {
			problem := optimize.Problem{Func: func(x []float64) float64 { return rosenbrockByHand(nil, x) }, Grad: func(g, x []float64) { rosenbrockByHand(g, x) }}
			for b.Loop() {
				start, random, best := slices.Clone(options.Start), rand.New(rand.NewPCG(1, 2)), math.Inf(1)
				for range c.restarts {
					if r, _ := optimize.Minimize(problem, start, nil, &optimize.LBFGS{}); r != nil {
						best = min(best, r.F)
					}
					for i := range start {
						start[i] = 4*random.Float64() - 2
					}
				}
				if best > 1e-10 {
					b.Fatal(best)
				}
			}
		})
	}
}

func BenchmarkFit(b *testing.B) {
	for _, rows := range []int{30, 1e5, 1e6, 4e6} {
		b.Run(fmt.Sprint("rows-", rows), func(b *testing.B) {
			x, y := decay(rows)
			for b.Loop() {
				r, err := fit.Fit(context.Background(), "y ~ a*exp(-b*x) + c", map[string][]float64{"x": x, "y": y}, descent.Options{Start: []float64{1, 1, 0}, Restarts: 1})
				if err != nil || r.Status != descent.Optimal {
					b.Fatal(r, err)
				}
			}
		})
	}
}

func BenchmarkProve(b *testing.B) {
	f := testkit.Compile(b, "-sum(i in 1..4, (x[i+1] + 47)*sin(sqrt(|x[i]/2 + x[i+1] + 47|)) + x[i]*sin(sqrt(|x[i] - x[i+1] - 47|)))")
	for b.Loop() {
		r, err := prove.Minimize(context.Background(), f, prove.Options{Options: descent.Options{Lower: slices.Repeat([]float64{-512}, 5), Upper: slices.Repeat([]float64{512}, 5)}})
		if err != nil || !r.Proof.Proved {
			b.Fatal(r, err)
		}
	}
}

func BenchmarkCheckFunc(b *testing.B) {
	f := testkit.Compile(b, rosenbrock(10))
	for b.Loop() {
		if verdicts, err := f.CheckFunc(func(g, x []float64) { rosenbrockByHand(g, x) }, autodiff.CheckOptions{}); err != nil || !verdicts[0].Right {
			b.Fatal(verdicts, err)
		}
	}
}
