package simplex_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/nadir/nadir/internal/lanes"
	. "github.com/nadir/nadir/internal/simplex"
	"github.com/nadir/nadir/internal/sparse"
	"github.com/nadir/nadir/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m, 2000) }

var inf = math.Inf(1)

func program(cost []float64, rows [][]float64, lower, upper []float64) Program {
	p := Program{Rows: sparse.Empty(), Entries: slices.Concat(rows...), Cost: cost, Lower: lower, Upper: upper}
	all := make([]int32, len(cost))
	for j := range all {
		all[j] = int32(j)
	}
	for range rows {
		p.Rows.Add(all...)
	}
	return p
}

// Small whole numbers make ties and degenerate vertices common. Each program
// has a known feasible point, and each answer is checked by its own certificate.
func TestAnswersCarryTheirCertificates(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, m := rapid.IntRange(1, 12).Draw(t, "n"), rapid.IntRange(0, 12).Draw(t, "m")
		numbers := func(name string) []float64 {
			return rapid.SliceOfN(rapid.SampledFrom([]float64{0, 1, -1, 2, -3, 0, 0.1}), n, n).Draw(t, name)
		}
		cost, known, rows := numbers("cost"), numbers("point"), make([][]float64, m)
		for i := range rows {
			rows[i] = numbers("row")
			known = append(known, lanes.Dot(rows[i], known))
		}
		var lower, upper []float64
		for _, x := range known {
			room := rapid.SampledFrom([]float64{inf, 0, 1, 0, 2.5, inf})
			lower, upper = append(lower, x-room.Draw(t, "below")), append(upper, x+room.Draw(t, "above"))
		}
		s := New(program(cost, rows, lower, upper)).Solve(t.Context())
		if s.Status != Optimal && s.Status != Unbounded {
			t.Fatalf("the status is %v", s.Status)
		}
		balance := slices.Clone(cost)
		for j, x := range s.X {
			if j >= n {
				lanes.AddScaled(balance, -s.Prices[j], rows[j-n])
				x = lanes.Dot(rows[j-n], s.X)
			} else {
				balance[j] -= s.Prices[j]
			}
			switch {
			case x < lower[j]-1e-9 || x > upper[j]+1e-9:
				t.Fatalf("%d is %v, out of bounds", j, x)
			case s.Status == Unbounded && (s.Ray[j] < -1e-9 && lower[j] > -inf || s.Ray[j] > 1e-9 && upper[j] < inf):
				t.Fatalf("the ray %v is blocked at %d", s.Ray, j)
			case s.Status == Optimal && (s.Prices[j] > 1e-9 && x > lower[j]+1e-9 || s.Prices[j] < -1e-9 && x < upper[j]-1e-9):
				t.Fatalf("%d has the price %v away from its bound", j, s.Prices[j])
			}
		}
		if s.Status == Unbounded && lanes.Dot(cost, s.Ray) >= 0 || s.Status == Optimal && lanes.Norm(balance) > 1e-9 {
			t.Fatalf("got %+v", s)
		}
		// A row that asks for less than the optimum leaves no point.
		if s.Status == Optimal {
			cut := program(cost, append(rows, cost), append(lower, -inf), append(upper, lanes.Dot(cost, s.X)-1e-3))
			if status := New(cut).Solve(t.Context()).Status; status != Infeasible {
				t.Fatalf("with a cut, the status is %v", status)
			}
		}
	})
}

func TestMovableVariablesReallyMove(t *testing.T) {
	for _, c := range []struct {
		cost []float64
		rows [][]float64
		most []float64
		want []int
	}{
		{[]float64{-1, -1, 1}, [][]float64{{1, 1, 0}}, []float64{4}, []int{0, 1}},
		{[]float64{1, 0, 0}, [][]float64{{0, 1, 0}}, []float64{0}, []int{2}}, // the second is tied, and has no room
		{[]float64{-1, -2, 1}, [][]float64{{1, 1, 0}}, []float64{4}, nil},
	} {
		s := New(program(c.cost, c.rows, []float64{0, 0, 0, -inf}, append([]float64{inf, inf, inf}, c.most...)))
		s.Solve(t.Context())
		if got := s.Movable(t.Context()); !slices.Equal(got, c.want) {
			t.Errorf("%v: got %v, want %v", c.cost, got, c.want)
		}
	}
}
