package bench

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir/internal/testkit"
)

// agreement is how near both sides' values must be, relatively, for their times to be comparable.
const agreement = 1e-5

// race runs nadir and a peer in turn, and reports the peer's CPU time over nadir's. A peer prints its value and its time.
func race(b *testing.B, ours, theirs []string) {
	var ourTime, theirTime float64
	for b.Loop() {
		var answer struct{ Value float64 }
		var value, seconds float64
		command := exec.Command(ours[0], slices.Concat(ours[1:], []string{"--json", "--quiet"})...)
		if output, err := command.Output(); err != nil || json.Unmarshal(output, &answer) != nil {
			b.Fatalf("nadir: %v: %.300s", err, output)
		}
		output, err := exec.Command(theirs[0], theirs[1:]...).Output()
		if _, unread := fmt.Sscan(string(output), &value, &seconds); err != nil || unread != nil {
			b.Fatalf("peer: %v: %.300s", err, output)
		}
		if !(math.Abs(answer.Value-value) <= agreement*max(1, math.Abs(value))) {
			b.Fatalf("nadir found %v, and the peer %v", answer.Value, value)
		}
		ourTime += (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds()
		theirTime += seconds
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*ourTime/float64(b.N), "ms-CPU")
	b.ReportMetric(theirTime/ourTime, "times-as-fast")
}

// compilePeer builds the driver of a C library around one function of testdata/problems.h, in n unknowns.
func compilePeer(b *testing.B, library, problem string, n int) string {
	flags, err := exec.Command("pkg-config", "--cflags", "--libs", library).Output()
	if err != nil {
		b.Skipf("needs gcc, pkg-config and lib%s-dev", library)
	}
	binary := filepath.Join(b.TempDir(), "peer")
	arguments := fmt.Sprintf("-O3 -march=native -fno-math-errno -DPROBLEM=%s -DN=%d testdata/%s.c %s -lm", problem, n, library, flags)
	if output, err := exec.Command("gcc", append(strings.Fields(arguments), "-o", binary)...).CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	return binary
}

func BenchmarkPeerRestarts(b *testing.B) {
	nadir := buildCommand(b)
	for _, c := range []struct {
		name                        string
		n                           int
		runs, lower, upper, formula string
	}{
		{"himmelblau", 2, "200000", "-5", "5", "(x^2 + y - 11)^2 + (x + y^2 - 7)^2"},
		{"ripples", 2, "150000", "-2", "2", "sin(9x + 4y) + cos(7x*y) - 3exp(-x^2 - y^2)"},
		{"styblinski", 8, "50000", "-5", "5", "sum(i in 1..8, x[i]^4 - 16x[i]^2 + 5x[i])/2"},
		{"morse", 24, "4000", "-2", "2", "sum(i in 1..7, j in i+1..8, (1 - exp(3(1 - sqrt((x[i]-x[j])^2 + (y[i]-y[j])^2 + (z[i]-z[j])^2))))^2)"},
	} {
		b.Run(c.name, func(b *testing.B) {
			race(b, []string{nadir, c.formula, "--bounds=" + c.lower + ".." + c.upper, "--restarts=" + c.runs},
				[]string{compilePeer(b, "nlopt", c.name, c.n), c.runs, c.lower, c.upper})
		})
	}
}

func BenchmarkPeerLarge(b *testing.B) {
	nadir := buildCommand(b)
	for _, c := range []struct {
		name           string
		n              int
		start, formula string
	}{
		{"beam", 500_000, "-1", "sum(i in 1..499998, (x[i] - 2x[i+1] + x[i+2])^2 + x[i+1]^4 + x[i+1]^2 - 3x[i+1])"},
		{"logcosh", 100_000, "4", "sum(i in 1..99999, log(cosh(x[i] - 0.9x[i+1] - 1)) + 0.01x[i+1]^2)"},
		{"wells", 200_000, "3", "sum(i in 1..199999, (x[i]^2 - 1)^2 + 50(x[i+1] - x[i])^2 - x[i])"},
	} {
		b.Run(c.name, func(b *testing.B) {
			race(b, []string{nadir, c.formula, "--start=" + c.start, "--restarts=1"},
				[]string{compilePeer(b, "nlopt", c.name, c.n), "1", c.start, c.start})
		})
	}
}

func BenchmarkPeerFit(b *testing.B) {
	const rows = 1_000_000
	nadir := buildCommand(b)
	for _, c := range []struct {
		name, model, start string
		truth              []float64
	}{
		{"growth", "a/(1 + exp(-b*(x - c)))", "5 1 3", []float64{8, 1.4, 4.5}},
		{"lorentzian", "a/(1 + ((x - b)/c)^2) + d", "3 5 1 0", []float64{4, 5.5, 0.6, 1}},
		{"stretched", "a*exp(-(x/b)^c)", "4 2 1", []float64{6, 3, 0.7}},
	} {
		b.Run(c.name, func(b *testing.B) {
			peer := compilePeer(b, "cminpack", c.name, len(c.truth))
			model, point := testkit.Compile(b, c.model), append(c.truth, 0)
			random, file := rand.New(rand.NewPCG(3, 4)), filepath.Join(b.TempDir(), "data.csv")
			var text []byte
			for range rows {
				x := 0.01 + 10*random.Float64()
				point[len(c.truth)] = x
				text = fmt.Appendf(text, "%.8g,%.8g\n", x, model.Value(point)+0.1*random.NormFloat64())
			}
			if err := os.WriteFile(file, text, 0o666); err != nil {
				b.Fatal(err)
			}
			race(b, []string{nadir, "fit", "y ~ " + c.model, file, "--start=" + strings.ReplaceAll(c.start, " ", ","), "--restarts=1"},
				append([]string{peer, file, fmt.Sprint(rows)}, strings.Fields(c.start)...))
		})
	}
}

// BenchmarkPeerConstrained sets nadir's whole process against only the solving call of HiGHS or IPOPT.
func BenchmarkPeerConstrained(b *testing.B) {
	if exec.Command("python3", "-c", "import casadi, scipy").Run() != nil {
		b.Skip("needs python3 with casadi and scipy")
	}
	nadir := buildCommand(b)
	for _, c := range [][]string{
		{"transport", "sum(i in 1..60, j in 1..60, (2 + sin(i*j + i))*x[i,j])", "--bounds=0..",
			"--st=sum(j in 1..60, x[i,j]) <= 3 + sin(i) for i in 1..60", "--st=sum(i in 1..60, x[i,j]) >= 2 + cos(j) for j in 1..60"},
		{"knapsack", "sum(i in 1..40, (-5 - 2cos(i))*x[i])", "--binary=x", "--st=sum(i in 1..40, (3 + 2sin(k*i^2))*x[i]) <= 40 for k in 1..3"},
		{"denoise", "sum(i in 1..3000, (x[i] - sin(i/200) - sin(i^2)/3)^2) + sum(i in 1..2999, |x[i+1] - x[i]|)"},
		{"pendulum", "0.005sum(i in 1..1000, a[i+1]^2 + u[i]^2)", "--start=0", "--restarts=1", "--st=a[1] = 1, w[1] = 0",
			"--st=a[i+1] - a[i] = 0.005w[i] for i in 1..1000", "--st=w[i+1] - w[i] = 0.005(u[i] - sin(a[i])) for i in 1..1000"},
	} {
		b.Run(c[0], func(b *testing.B) {
			race(b, append([]string{nadir}, c[1:]...), []string{"python3", "testdata/solvers.py", c[0]})
		})
	}
}
