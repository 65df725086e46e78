package interval_test

import (
	"math"
	"math/big"
	"testing"

	"pgregory.net/rapid"

	. "github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m, 3000) }

func exactly(x float64) *big.Rat { return new(big.Rat).SetFloat64(x) }

func holds(r Interval, x *big.Rat) bool {
	return !r.IsEmpty() && (math.IsInf(r.Lo, -1) || exactly(r.Lo).Cmp(x) <= 0) && (math.IsInf(r.Hi, 1) || exactly(r.Hi).Cmp(x) >= 0)
}

// Rational arithmetic is the oracle, at the ends, where rounding the wrong way shows.
func TestResultsHoldTheExactValue(t *testing.T) {
	number := rapid.Custom(func(t *rapid.T) float64 {
		return float64(rapid.IntRange(-999, 999).Draw(t, "digits")) / 7 * math.Pow10(rapid.SampledFrom([]int{0, 0, 1, -17, 160, -160, 305, -320}).Draw(t, "power"))
	})
	around := func(t *rapid.T, x float64) Interval {
		other := rapid.OneOf(rapid.Just(x), number, rapid.Just(math.Inf(1)), rapid.Just(math.Inf(-1))).Draw(t, "other end")
		return Of(min(x, other), max(x, other))
	}
	rapid.Check(t, func(t *rapid.T) {
		x, y := number.Draw(t, "x"), number.Draw(t, "y")
		a, b, p, q := around(t, x), around(t, y), exactly(x), exactly(y)
		check := func(name string, got Interval, want *big.Rat) {
			if !holds(got, want) {
				t.Fatalf("%s of %v and %v is %v, which leaves out that of %v and %v", name, a, b, got, x, y)
			}
		}
		square := new(big.Rat).Mul(p, p)
		check("the sum", a.Add(b), new(big.Rat).Add(p, q))
		check("the difference", a.Sub(b), new(big.Rat).Sub(p, q))
		check("the product", a.Mul(b), new(big.Rat).Mul(p, q))
		check("the square", a.Square(), square)
		check("the cube", a.Power(3), new(big.Rat).Mul(square, p))
		if y != 0 {
			check("the quotient", a.Div(b), new(big.Rat).Quo(p, q))
		}
	})
}

func TestSpecialCases(t *testing.T) {
	for name, c := range map[string][2]Interval{
		"whole numbers stay points": {Point(6).Div(Point(3)).Mul(Point(5)).Add(Point(1)), Point(11)},
		"zero times no limit":       {Point(0).Mul(All), Point(0)},
		"a square is not negative":  {Point(Of(-2, 1).Square().Lo), Point(0)},
		"a pole is a gap":           {Of(-1, 1).Inverse(), All.With(Gap)},
		"leaving a domain is a gap": {Of(-1, 4).Within(0, math.Inf(1)), Of(0, 4).With(Gap)},
		"its edge is a corner":      {Of(0, 4).Within(0, math.Inf(1)), Of(0, 4).With(Corner)},
		"an open choice is a jump":  {Select(Of(0, 1), Point(2), Point(5)), Of(2, 5).With(Jump)},
		"a zero slope hides a gap":  {Point(0).Chain(Empty), Point(0)},
		"an untaken branch is moot": {Select(Point(0), Empty, Point(5)), Point(5)},
	} {
		if c[0] != c[1] {
			t.Errorf("%s: got %v, want %v", name, c[0], c[1])
		}
	}
}
