package descent_test

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/prove"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/testkit"
)

// drawSum draws a sum of terms in a, b, c and d, with coefficients that doubles hold exactly.
func drawSum(t *rapid.T, linear bool) string {
	terms := []string{"@", "@", "@*@", "@^2", "@^3/4", "abs(@ - @)", "max(@, 2*@)", "floor(@/2)", "ifelse(@ > 0, 3, 0)", "@*@*@/2", "2^@"}
	if linear {
		terms = terms[:1]
	}
	var sum []string
	for range rapid.IntRange(2, 5).Draw(t, "terms") {
		term := rapid.SampledFrom(terms).Draw(t, "term")
		for strings.Contains(term, "@") {
			term = strings.Replace(term, "@", rapid.SampledFrom([]string{"a", "b", "c", "d"}).Draw(t, "variable"), 1)
		}
		sum = append(sum, fmt.Sprintf("(%v)*%s", float64(rapid.IntRange(-14, 14).Draw(t, "halves"))/2, term))
	}
	return strings.Join(sum, " + ")
}

func TestWholeNumbersAgreeWithEnumeration(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const n, lowest, count = 4, -2, 6
		linear := rapid.Bool().Draw(t, "linear")
		var constraints []string
		for range rapid.IntRange(0, 3).Draw(t, "rows") {
			relation := rapid.SampledFrom([]string{"<=", ">=", "<=", "=", "<"}).Draw(t, "relation")
			constraints = append(constraints, fmt.Sprintf("a + %s %s %d", drawSum(t, linear), relation, rapid.IntRange(-9, 9).Draw(t, "limit")))
		}
		f := testkit.Compile(t, "0*a*b*c*d + "+drawSum(t, linear), constraints...)
		rows := compiled.Of(f).Rows()
		values, rowsAt := make([]float64, rows.Len()), rows.Values(1)
		valueAt := func(x []float64) float64 {
			rowsAt(values, x)
			for k, value := range values {
				if lower, upper := rows.Range(k); value < lower || value > upper || value == 0 && rows.IsStrict(k) {
					return math.Inf(1)
				}
			}
			return f.Value(x)
		}
		want, x := math.Inf(1), make([]float64, n)
		for k := range count * count * count * count {
			for i := range x {
				x[i], k = float64(lowest+k%count), k/count
			}
			want = min(want, valueAt(x))
		}

		o := descent.Options{Integer: []int{0, 1, 2, 3}, Lower: slices.Repeat([]float64{lowest}, n), Upper: slices.Repeat([]float64{lowest + count - 1}, n), Threads: 1}
		proved, err := prove.Minimize(t.Context(), f, prove.Options{Options: o})
		if err != nil || !proved.Proof.Proved || proved.Proof.Lower > want || proved.Proof.Upper < want {
			t.Fatalf("got %+v and %v, want a proof of %v", proved, err, want)
		}
		found := minimize(t, f, o)
		for _, r := range []*descent.Result{found, proved.Result} {
			if isRight := r.Status == descent.Optimal && r.Value == want && valueAt(r.At) == want || r.Status == descent.Infeasible && math.IsInf(want, 1); !isRight {
				t.Fatalf("got %v, want %v", r, want)
			}
		}
		o.Threads = 3
		if again := minimize(t, f, o); !reflect.DeepEqual(again.At, found.At) {
			t.Fatalf("%v on three threads, and %v on one", again, found)
		}
	})
}

func TestAGoFunctionTakesWholeNumbers(t *testing.T) {
	valley := descent.Func(2, func(gradient, x []float64) float64 {
		along, across := x[0]-10.4, x[0]-3*x[1]-0.3
		gradient[0], gradient[1] = 2*along+80*across, -240*across
		return along*along + 40*across*across
	})
	if r := minimize(t, valley, descent.Options{Integer: []int{0, 1}}); r.Status != descent.Optimal || !slices.Equal(r.At, []float64{9, 3}) {
		t.Errorf("got %v, want 9 and 3; rounding gives 10 and 3", r)
	}
}

func TestACancelledSearchKeepsItsBestPlan(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f := testkit.Compile(t, "sum(i in 1..40, j in 1..40, sin(i*j + i)*x[i]*x[j])", "sum(i in 1..40, x[i]) = 20")
	o := descent.Options{Narrowing: func(best, _ float64) {
		if !math.IsInf(best, 0) {
			cancel()
		}
	}}
	for i := range f.Dim() {
		o.Binary = append(o.Binary, i)
	}
	r, err := descent.Minimize(ctx, f, o)
	if err != nil {
		t.Fatal(err)
	}
	ones := slices.DeleteFunc(slices.Clone(r.At), func(x float64) bool { return x == 0 })
	if r.Cause != descent.Cancelled || !slices.Equal(ones, slices.Repeat([]float64{1}, 20)) || !(r.Bound < r.Value) {
		t.Errorf("got %v with the bound %v", r, r.Bound)
	}
}
