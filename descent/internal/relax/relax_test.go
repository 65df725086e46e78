package relax

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m, 600) }

// Cuts are carried from box to box, so each relaxation is tried on a box, and then on several parts of that.
func TestEveryRelaxationLiesBelowItsFunction(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rest := rapid.SampledFrom([]string{" + 0*x*y", " + x*y", " + (x - y)^2 - x^2/3", " + x/(y + 7)"}).Draw(t, "rest")
		outer := rapid.SampledFrom([]string{"", "", "floor", "ceil"}).Draw(t, "outer")
		g, err := compiled.Of(testkit.Compile(t, outer+"("+testkit.Formula(3).Draw(t, "formula")+rest+")")).Exact(1e6)
		if err != nil {
			t.Fatal(err)
		}
		p := Problem{Graph: g.Graph, Slot: graph.Place, Whole: []bool{false, false}, Objective: g.Rows[0].Node}
		for range 2 {
			lower := rapid.SampledFrom([]float64{-5, -1, 0, 0.3, 1, 2.5}).Draw(t, "lower")
			p.Domain = append(p.Domain, interval.Of(lower, lower+rapid.SampledFrom([]float64{1, 3, 0.1, 10}).Draw(t, "width")))
		}
		r, at := New(t.Context(), p), g.NewEncloser()
		if r == nil {
			t.Skip("a constant has no value")
		}
		root := r.Root()
		for part := range 4 {
			box, ranges := slices.Clone(root), slices.Clone(p.Domain)
			for j := 0; j < len(ranges) && part > 0; j++ {
				quarter := ranges[j].Width() / 4
				from := ranges[j].Lo + quarter*float64(rapid.IntRange(0, 3).Draw(t, "quarter"))
				if ranges[j] = ranges[j].Clip(from, from+quarter); box != nil {
					box[j] = box[j].Clip(from, from+quarter)
				}
			}
			bound := math.Inf(1)
			if box != nil && r.Shrink(box, math.Inf(1), 0, 1) && r.Bound(box, 10) {
				bound = r.Lower(box)
			}
			const steps = 12
			for k := range steps * steps {
				along := func(x span, step int) span { return interval.Point(min(x.Lo+x.Width()*float64(step)/(steps-1), x.Hi)) }
				point := []span{along(ranges[0], k%steps), along(ranges[1], k/steps)}
				at.Move(point)
				if value := at.Of(p.Objective); !value.IsEmpty() && value.Flaws&interval.Gap == 0 && value.Hi < bound {
					t.Fatalf("the value %v at %v is below the bound %v on %v", value, point, bound, ranges)
				}
			}
		}
	})
}
