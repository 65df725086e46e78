package lbfgs

import (
	"testing"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/random"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/testkit"
)

// endless is a source that never runs out of starts.
type endless struct {
	*problem.Problem
	random random.Stream
	ended  int
}

func (s *endless) Start(_ int, x, size []float64) float64 {
	s.Draw(&s.random, problem.Style{Size: 1}, x, size)
	return local.FirstStep
}

func (s *endless) Finish(int, local.Endpoint) { s.ended++ }

func TestIterationsDoNotAllocate(t *testing.T) {
	f := compiled.Of(testkit.Compile(t, "sum(i in 1..20, (x[i+1] - sin(x[i]))^2 + exp(x[i] - mean(j in 1..21, x[j])) + x[i]^2)"))
	for _, width := range []int{1, 16} {
		from := &endless{Problem: problem.New(problem.Statement{Objective: f})}
		e := New(from.Space, width, f.Gradients(width))
		e.Reset(1000, false)
		if n := testing.AllocsPerRun(10, func() { e.Run(t.Context(), from, 50) }); n != 0 || from.ended == 0 {
			t.Errorf("%d lanes: %v allocations in 50 iterations, and %d descents ended", width, n, from.ended)
		}
	}
}
