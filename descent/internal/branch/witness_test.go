package branch

import (
	"math"
	"testing"

	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/testkit"
)

func TestAWitnessNeedsARealSolution(t *testing.T) {
	for _, c := range []struct {
		equation string
		near     float64
		exists   bool
	}{
		{"x^2 = 2", math.Sqrt2, true},
		{"x^2 = 2", 1.41421, true},
		{"x^2 = -1e-30", 1e-15, false}, // Newton's step is tiny, and there is no root
		{"exp(x) = 0", -700, false},
	} {
		m, err := newModel(t.Context(), compiled.Of(testkit.Compile(t, "x", c.equation)), Settings{Sign: 1}, []interval.Interval{interval.All})
		if err != nil {
			t.Fatal(err)
		}
		value, radius := m.parts[0].witness([]float64{c.near})
		if value < math.Inf(1) != c.exists || c.exists && (value < math.Sqrt2 || radius < math.Sqrt2-c.near) {
			t.Errorf("%s near %v: got the value %v within %v", c.equation, c.near, value, radius)
		}
	}
}
