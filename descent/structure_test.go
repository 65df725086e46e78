package descent_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/testkit"
)

func table(r *rand.Rand, n int) string {
	entries := make([]string, n)
	for i := range entries {
		entries[i] = fmt.Sprintf("%.2f", 3*r.NormFloat64())
	}
	return "[" + strings.Join(entries, ",") + "]"
}

func TestKinkedProblemsAgreeWithTheirEpigraphs(t *testing.T) {
	// Each has its kinks, then the same by a variable, with the constraints on that. N is the size.
	kinks := [][]string{
		{"sum(i in 2..N, abs(x[i] - x[i-1]))", "sum(i in 2..N, s[i])", "-s[i] <= x[i] - x[i-1] <= s[i] for i in 2..N"},
		{"sum(i in 1..N, abs(x[i] - b[i]))", "sum(i in 1..N, t[i])", "-t[i] <= x[i] - b[i] <= t[i] for i in 1..N"},
		{"sum(i in 2..N, max(0, x[i] + x[i-1] - b[i]))", "sum(i in 2..N, u[i])", "u[i] >= 0 for i in 2..N", "u[i] >= x[i] + x[i-1] - b[i] for i in 2..N"},
		{"sum(i in 1..N, max(x[i]^2, b[i] - x[i]))", "sum(i in 1..N, v[i])", "v[i] >= x[i]^2 for i in 1..N", "v[i] >= b[i] - x[i] for i in 1..N"},
		{"max(x[1], x[N], -x[1] - x[N])", "w", "w >= x[1]", "w >= x[N]", "w >= -x[1] - x[N]"},
	}
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		n := int(2 * math.Pow(1000, r.Float64()*r.Float64()))
		if r.IntN(40) == 0 {
			n = 2000
		}
		lets := fmt.Sprintf("let N = %d; let a = %s; let b = %s; ", n, table(r, n), table(r, n))
		kinked := lets + []string{"sum(i in 1..N, (x[i] - a[i])^2)", "sum(i in 1..N, exp(x[i]/4) + (x[i] - a[i])^2/8)"}[r.IntN(2)]
		typed, rows := kinked, []string(nil)
		for _, k := range r.Perm(len(kinks))[:1+r.IntN(3)] {
			weight := fmt.Sprintf(" + %.2f*", 0.1+3*r.Float64())
			kinked, typed = kinked+weight+kinks[k][0], typed+weight+kinks[k][1]
			for _, row := range kinks[k][2:] {
				rows = append(rows, lets+row)
			}
		}
		got, want := minimize(t, testkit.Compile(t, kinked), descent.Options{}), minimize(t, testkit.Compile(t, typed, rows...), descent.Options{})
		for _, result := range []*descent.Result{got, want} {
			if result.Status != descent.Optimal || !result.Convex || len(result.Minima) != 1 || result.Restarts != 1 {
				t.Fatalf("in %d variables: %s, convex %v, with %d minima from %d descents", n, result.Status, result.Convex, len(result.Minima), result.Restarts)
			}
		}
		if math.Abs(got.Value-want.Value) > 1e-8*(1+math.Abs(want.Value)) {
			t.Fatalf("in %d variables: %.12g, but %.12g typed out", n, got.Value, want.Value)
		}
	})
}

func TestATiedLinearProgramEndsOnAVertex(t *testing.T) {
	got := minimize(t, testkit.Compile(t, "z + sum(i in 1..3, j in 1..4, (i + j)*x[i,j])", "z >= 0", "x[i,j] >= 0 for i in 1..3, j in 1..4",
		"sum(j in 1..4, x[i,j]) = 8i for i in 1..3", "sum(i in 1..3, x[i,j]) = 12 for j in 1..4"), descent.Options{})
	expect(t, got, "optimal 232 flat")
	if slices.ContainsFunc(got.At, func(x float64) bool { return x != math.Round(x) }) || len(got.Free) != 12 || len(got.Minima) != 1 {
		t.Errorf("got %v, with %d free variables and %d minima", got.At, len(got.Free), len(got.Minima))
	}
}

func TestAnUnboundedFormulaListsItsMinima(t *testing.T) {
	for formula, want := range map[string]float64{"x^3 + y^3 - 3x*y": -1, "x + 1/x": 2, "x^3 - 3x + y^3 - 3y": -4} {
		got := minimize(t, testkit.Compile(t, formula), descent.Options{})
		if got.Status != descent.Unbounded || len(got.Minima) != 1 || math.Abs(got.Minima[0].Value-want) > 1e-9 {
			t.Errorf("%s: %v", formula, got)
		}
	}
}

func TestUnderflowIsNoMinimum(t *testing.T) {
	if got := minimize(t, testkit.Compile(t, "x^x"), descent.Options{}); slices.ContainsFunc(got.Minima, func(m descent.Minimum) bool { return m.Value == 0 }) {
		t.Errorf("x^x has the minima %v", got.Minima)
	}
	if got := minimize(t, testkit.Compile(t, "exp(-x)", "0 <= x <= 1000"), descent.Options{}); got.Status != descent.Optimal || got.At[0] != 1000 {
		t.Errorf("exp(-x) up to 1000: %v", got)
	}
}

func TestEveryListedMinimumIsPolished(t *testing.T) {
	got := minimize(t, testkit.Compile(t, "x*y*z", "x^2 + y^2 + z^2 = 1"), descent.Options{All: true})
	if len(got.Minima) != 4 || slices.ContainsFunc(got.Minima, func(m descent.Minimum) bool { return math.Abs(m.Value+math.Pow(3, -1.5)) > 1e-15 }) {
		t.Errorf("got %v", got.Minima)
	}
}

// Each of these rules keeps a search from chasing descents that have only not arrived.
func TestStrayDescentsEarnNoLongSearch(t *testing.T) {
	for _, c := range []struct {
		rule, formula string
		constraints   []string
		most          int // evaluations: over twice what it takes, and under half of what it does without the rule
	}{
		{"isAstray", "(x*y - 1)^2 + (x - 1)^2", nil, 90_000},
		{"slide", "x^8 - x^9/100 + x^10 + y^4", nil, 110_000},
		{"isDeceptive and isFarBeyond", "y", []string{"cosh(x) + y^2 = 3"}, 1_000_000},
	} {
		if got := minimize(t, testkit.Compile(t, c.formula, c.constraints...), descent.Options{}); got.Status != descent.Optimal || got.Evaluations > c.most {
			t.Errorf("%s: %s after %d evaluations; see %s", c.formula, got.Status, got.Evaluations, c.rule)
		}
	}
}

// A fuse is a context that ends once it has been asked so many times.
type fuse struct {
	context.Context
	left atomic.Int64
}

func (f *fuse) Err() error {
	if f.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestASearchCutShortAtAnyStageOffersOnlyFeasiblePoints(t *testing.T) {
	for _, texts := range [][]string{
		{"sum(i in 1..12, sin(x[i]))", "x[i]*x[i+1] = 2 + sin(i) for i in 1..11"},
		{"x + 2y", "x + y >= 1", "x - y <= 3"},
		{"x*y", "x^2 + y^2 = 1"},
		{"y", "y >= exp(x)"},
		{"sum(i in 1..30, abs(x[i] - i) + x[i]^2)"},
	} {
		f := testkit.Compile(t, texts[0], texts[1:]...)
		for asked := int64(0); asked < 600; asked += 1 + asked/8 {
			ctx := &fuse{Context: context.Background()}
			ctx.left.Store(asked)
			got, err := descent.Minimize(ctx, f, descent.Options{Threads: 1})
			switch {
			case err != nil || ctx.left.Load() < -1 && got.Cause != descent.Cancelled:
				t.Fatalf("%s, cut at %d: %v, and the error %v", texts, asked, got, err)
			case got.Feasible != (got.At != nil) || got.Feasible && got.Status == descent.Stopped && math.Abs(got.Value-f.Value(got.At)) > 1e-9*math.Abs(got.Value):
				t.Fatalf("%s, cut at %d: feasible is %v, with the value %g at %v", texts, asked, got.Feasible, got.Value, got.At)
			case slices.ContainsFunc(got.Rows, func(r descent.Row) bool { return r.Slack < -1e-6 }), len(texts) == 1 && !got.Feasible:
				t.Fatalf("%s, cut at %d: %v, with the rows %v", texts, asked, got, got.Rows)
			}
		}
	}
}
