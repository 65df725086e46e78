package sparse

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// build returns the matrix whose entries on and below the diagonal a function gives.
func build(n int, entry func(i, j int) float64) (p Pattern, values []float64) {
	for j := range n {
		var line []int32
		for i := j; i < n; i++ {
			if x := entry(i, j); x != 0 || i == j {
				line, values = append(line, int32(i)), append(values, x)
			}
		}
		p.Add(line...)
	}
	return p, values
}

func TestFactorsSolveAndShowTheInertia(t *testing.T) {
	random, panels := rand.New(rand.NewPCG(1, 2)), 0
	for trial := range 200 {
		n, density, hubs := 1+random.IntN(150), math.Pow(10, -2.5*random.Float64()), random.IntN(2)*random.IntN(40)
		dense := mat.NewSymDense(n, nil)
		p, values := build(n, func(i, j int) float64 {
			if i == j {
				dense.SetSym(i, j, math.Copysign(3+random.Float64(), random.NormFloat64()))
			} else if random.Float64() < density || j < hubs && random.IntN(3) > 0 {
				dense.SetSym(i, j, random.NormFloat64())
			}
			return dense.At(i, j)
		})
		a, _ := Analyze(p)
		f := a.NewLDL()
		f.Factor(values) // the second must not depend on the first
		negative, ok := f.Factor(values)
		var eigen mat.EigenSym
		eigen.Factorize(dense, false)
		for _, value := range eigen.RawValues() {
			if value < 0 {
				negative--
			}
		}
		want, x := make([]float64, n), make([]float64, n)
		for i := range want {
			want[i] = random.NormFloat64()
		}
		p.AddSymmetric(x, values, want)
		f.Solve(x)
		for i := range x {
			if !ok || negative != 0 || !(math.Abs(x[i]-want[i]) < 1e-6) {
				t.Fatalf("trial %d: the inertia is off by %d, and entry %d is %v for %v", trial, negative, i, x[i], want[i])
			}
		}
		panels += min(a.width, 1)
	}
	if panels < 20 {
		t.Errorf("only %d matrices had a panel", panels)
	}
}

func TestTheOrderMakesLittleFill(t *testing.T) {
	const side = 40
	for name, c := range map[string]struct {
		linked func(i, j int) bool
		most   int // entries for each row; the natural order gives 800 and 40
	}{
		"an arrow": {func(_, j int) bool { return j == 0 }, 1},
		"a grid":   {func(i, j int) bool { return i == j+side || i == j+1 && i%side != 0 }, 15},
	} {
		p, _ := build(side*side, func(i, j int) float64 {
			if c.linked(i, j) {
				return 1
			}
			return 0
		})
		a, _ := Analyze(p)
		if tail := side*side - a.tail; len(a.rows.Index)+tail*tail/2 > c.most*side*side {
			t.Errorf("%s has %d entries before a tail of %d", name, len(a.rows.Index), tail)
		}
	}
}
