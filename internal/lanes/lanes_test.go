package lanes

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// agree runs f on every instruction set, from the same random numbers, and compares what it returns.
func agree(t *testing.T, name string, tolerance float64, f func(random func(n int) []float64) [][]float64) {
	t.Helper()
	var want []float64
	for path := range Paths() {
		source := rand.New(rand.NewPCG(1, 2))
		got := slices.Concat(f(func(n int) []float64 {
			row := Make(n)
			for i := range row {
				row[i] = []float64{source.NormFloat64(), source.NormFloat64(), 0, 1, -1}[source.IntN(5)]
			}
			return row
		})...)
		if want == nil {
			want = got
		}
		for i := range got {
			if got[i] != want[i] && !(math.Abs(got[i]-want[i]) <= tolerance) && !(math.IsNaN(got[i]) && math.IsNaN(want[i])) {
				t.Fatalf("%s: result %d is %v on %s, and %v in portable code", name, i, got[i], path, want[i])
			}
		}
	}
}

func TestArithmeticKernelsAreExact(t *testing.T) {
	for _, kernel := range []Kernel{Add, Sub, Mul, Div, MulAdd, MulSub, SubMul, MulMul, Chain, ChainAdd, SubChain, Copy, Neg, Select} {
		agree(t, "a tape kernel", 0, func(random func(int) []float64) [][]float64 {
			a, b, c, first, second := random(64), random(64), random(64), Make(64), Make(64)
			a[3], b[5], a[7], b[7], a[9], b[9] = math.NaN(), math.Inf(1), 0, math.NaN(), math.Inf(-1), 0
			Fill(c[:Group], 0.7)
			Run([]Instr{
				{Kernel: kernel, Dst: &first[0], Args: [3]*float64{&a[0], &b[0], &c[0]}, Steps: [3]uint8{Row, Row, Row}},
				{Kernel: kernel, Dst: &second[0], Args: [3]*float64{&first[0], &c[0], &b[0]}, Steps: [3]uint8{Row, Uniform, Row}},
			}, 64)
			return [][]float64{first, second}
		})
	}
}

func TestBlockKernelsMatchTheirTwins(t *testing.T) {
	for _, size := range [][2]int{{3, 16}, {1, 8}, {5, 1}, {700, 1}} {
		n, width := size[0], size[1]
		agree(t, "a block kernel", 1e-9, func(random func(int) []float64) [][]float64 {
			s := NewShape(n, width)
			block := func() []float64 { return random(n * width)[:Pad(n*width)] }
			x, grad, trial, trialGrad, q, v, step, change := block(), block(), block(), block(), block(), block(), block(), block()
			sum, weight, gs, sy, yy, ss := random(width), random(width), Make(width), Make(width), Make(width), Make(width)
			lower, upper, metric := s.Constant(-1), s.Constant(1), s.Constant(3)
			s.Project(sum, q, x, grad, v, lower, upper)
			s.Eliminate(sum, weight, q, v, x)
			s.Precondition(weight, sum, q, v, metric)
			s.Measure(gs, sy, yy, ss, x, grad, trial, trialGrad, metric)
			s.Commit(random(width), step, change, x, grad, trial, trialGrad)
			s.Advance(random(width), random(width), trial, x, grad, trialGrad, v, lower, upper)
			Scale(weight, 1e-6)
			return [][]float64{sum, weight, gs, sy, yy, ss, q, step, change, x, grad, trial}
		})
	}
}

func TestRowOperations(t *testing.T) {
	for path := range Paths() {
		for _, n := range []int{0, 3, 8, 45, 1000} {
			count, row := make([]float64, n), make([]float64, n)
			for i := range count {
				count[i] = float64(i + 1)
			}
			Fill(row, 2)
			AddTo(row, count)               // i + 2
			Combine(row, 3, row, -2, count) // i + 6
			Multiply(row, row, count)       // i*i + 6i
			squares, total := float64(n*(n+1)*(2*n+1)/6), float64(n*(n+1)/2)
			if Dot(count, count) != squares || Sum(row) != squares+6*total {
				t.Errorf("%s, %d lanes: got %v and %v", path, n, Dot(count, count), Sum(row))
			}
		}
	}
}
