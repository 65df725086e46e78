package op_test

import (
	"math"
	"math/big"
	"testing"

	"pgregory.net/rapid"

	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/precise"
	"github.com/nadir/nadir/internal/testkit"
)

// Proofs rest on each row's stated error. This draws arguments of every size, and for powers those whose results span every size.
func TestEveryStatedErrorHoldsOverTheWholeRange(t *testing.T) {
	number := rapid.Custom(func(t *rapid.T) float64 {
		_, digits := math.Modf(float64(rapid.Uint32().Draw(t, "digits")) * math.Phi)
		reach := rapid.SampledFrom([]int{2, 6, 11, 60, 1023}).Draw(t, "reach")
		size := math.Ldexp(1+digits, rapid.IntRange(-reach, reach).Draw(t, "exponent"))
		return rapid.SampledFrom([]float64{0, 0, 0, 1, -1, 2}).Draw(t, "centre") + size*rapid.SampledFrom([]float64{1, -1}).Draw(t, "sign")
	})
	for i := range op.Table {
		o := &op.Table[i]
		t.Run(o.Name, rapid.MakeCheck(func(t *rapid.T) {
			x, y := number.Draw(t, "x"), number.Draw(t, "y")
			switch {
			case o.Arity() == 1:
				y = x
			case o.Name == "polygamma":
				x = float64(rapid.IntRange(0, 20).Draw(t, "order"))
			case o == op.Pow || o == op.SignedPow:
				x = math.Abs(x)
				y = (700 - rapid.Float64Range(0, 1400).Draw(t, "logarithm")) / math.Log(x)
				if rapid.Bool().Draw(t, "whole") {
					y = math.Round(y)
				}
			}
			if math.IsNaN(x+y) || math.IsInf(y, 0) || math.IsNaN(o.Value(x, y)) {
				return
			}
			want, got := testkit.Exact(o.Name, x, y), o.Enclose(interval.Point(x), interval.Point(y))
			if want != nil && (got.IsEmpty() || want.Cmp(big.NewFloat(got.Lo)) < 0 || want.Cmp(big.NewFloat(got.Hi)) > 0) && testkit.Ulps(o.Value(x, y), want) > 1e-9 {
				t.Fatalf("%s(%v, %v) is %v, outside %v by %.3g ulp", o.Name, x, y, precise.Float(want), got, testkit.Ulps(o.Value(x, y), want))
			}
		}))
	}
}

func TestMain(m *testing.M) { testkit.Main(m, 200) }
