package descent

import (
	"testing"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/parse"
)

// endless is a source that never runs out of starts.
type endless struct {
	*space
	random stream
	ended  int
}

func (s *endless) start(_ int, x, size []float64) float64 {
	s.draw(&s.random, style{size: 1}, x, size)
	return firstStep
}

func (s *endless) finish(int, endpoint) { s.ended++ }

func TestIterationsDoNotAllocate(t *testing.T) {
	formula, _ := parse.Parse("sum(i in 1..20, (x[i+1] - sin(x[i]))^2 + exp(x[i] - mean(j in 1..21, x[j])) + x[i]^2)")
	f, err := autodiff.Compile(formula)
	if err != nil {
		t.Fatal(err)
	}
	for _, width := range []int{1, 16} {
		from := &endless{space: newSpace(f.Dim(), Options{})}
		e := newEngine(from.space, width, f.Gradients(width))
		e.limit = 1000
		if n := testing.AllocsPerRun(10, func() { e.run(from, 50, nil) }); n != 0 || from.ended == 0 {
			t.Errorf("%d lanes: %v allocations in 50 iterations, and %d descents ended", width, n, from.ended)
		}
	}
}
