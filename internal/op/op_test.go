package op_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/testkit"
)

// kernel evaluates o by its kernel, with the arguments in every lane of a group.
func kernel(o *op.Op, x, y float64) float64 {
	a, b := lanes.Broadcast(x), lanes.Broadcast(y)
	var first, second [lanes.Group]float64
	lanes.Run([]lanes.Instr{{Kernel: o.Kernel, Func: o.Value, Dst: &first[0], Second: &second[0], Args: [3]*float64{&a[0], &b[0]}}}, lanes.Group)
	if o == op.Cos {
		return second[5]
	}
	return first[5]
}

// isSpecial reports whether o is slow to work out in high precision, and has no such value far out.
func isSpecial(o *op.Op) bool { return o.Kernel == lanes.Scalar || strings.Contains(o.Name, "gamma") }

// eachPath runs a subtest for every row of the table on every instruction set that this machine has.
func eachPath(t *testing.T, test func(t *testing.T, o *op.Op)) {
	for path := range lanes.Paths() {
		for i := range op.Table {
			t.Run(path+"/"+op.Table[i].Name, func(t *testing.T) { test(t, &op.Table[i]) })
		}
	}
}

func TestValuesAreWithinTheirStatedUlps(t *testing.T) {
	for i := range op.Table {
		o := &op.Table[i]
		arguments := testkit.Arguments(1500)
		if isSpecial(o) {
			arguments = arguments[:200]
			for x := 0.01; x < 171; x *= 1.07 { // through each piece of the kernels
				arguments = append(arguments, x)
			}
		}
		for k, x := range arguments {
			y := arguments[(k*31+7)%len(arguments)]
			if o == op.Pow && k%2 == 0 {
				y = math.Round(math.Mod(y, 60)) + 0.25*float64(k%4)
			}
			if o.Name == "polygamma" && k >= 200 {
				x, y = 1, x
			}
			if value := o.Value(x, y); math.IsNaN(value) || y == 0 || math.Abs(x) == 1 && (o.Name == "atanh" || o.Name == "log1p") || isSpecial(o) && (math.Abs(x) > 1e9 || math.IsInf(value, 0)) {
				continue
			}
			want := testkit.Exact(o.Name, x, y)
			if want == nil {
				t.Fatalf("%s(%v, %v) has no precise value", o.Name, x, y)
			}
			allowed := o.Ulps
			if rounded, _ := want.Float64(); o.Doubt != nil {
				allowed += o.Doubt(x, y, rounded) / (math.Nextafter(math.Abs(rounded), math.Inf(1)) - math.Abs(rounded))
			}
			for path := range lanes.Paths() {
				if got := kernel(o, x, y); testkit.Ulps(got, want) > allowed {
					t.Errorf("%s: %s(%v, %v) = %v, which is %.3g ulp from %.17g", path, o.Name, x, y, got, testkit.Ulps(got, want), want)
				}
			}
		}
	}
}

func TestKernelsMatchTheirTwinsAtTheEdges(t *testing.T) {
	edges := append(testkit.Arguments(0), 0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), math.NaN(), -3, 1e300, 800, -800)
	eachPath(t, func(t *testing.T, o *op.Op) {
		for _, x := range edges {
			for _, y := range edges[:1+(o.Arity()-1)*(len(edges)-1)] {
				got, want := kernel(o, x, y), o.Value(x, y)
				if got != want && !(math.IsNaN(got) && math.IsNaN(want)) && !(math.Abs(got-want) <= 1e-13*math.Abs(want)+2e-323 && !math.IsInf(want, 0)) {
					t.Errorf("at %v, %v the kernel gives %v, and its twin %v", x, y, got, want)
				}
			}
		}
	})
}

// Long kernels take two groups at a time, so the count of groups is odd.
func TestEachLaneHasItsOwnResult(t *testing.T) {
	const n = 3 * lanes.Group
	eachPath(t, func(t *testing.T, o *op.Op) {
		for _, firstStep := range []uint8{lanes.Row, lanes.Uniform} {
			a, b, first, second := lanes.Make(n), lanes.Make(n), lanes.Make(n+1), lanes.Make(n)
			for i := range a {
				a[i], b[i] = 1-float64(i*int(firstStep))/2000, 0.3+float64(i)/2
			}
			lanes.Run([]lanes.Instr{{Kernel: o.Kernel, Func: o.Value, Dst: &first[0], Second: &second[0], Args: [3]*float64{&a[0], &b[0]}, Steps: [3]uint8{firstStep, lanes.Row}}}, n)
			if first[n] != 0 {
				t.Fatal("it wrote past the row")
			} else if o == op.Cos {
				first = second
			}
			for i := range a {
				if want := kernel(o, a[i], b[i]); math.Abs(first[i]-want) > 1e-13*math.Abs(want) || math.IsNaN(first[i]) != math.IsNaN(want) {
					t.Fatalf("lane %d has %v, want %v", i, first[i], want)
				}
			}
		}
	})
}

// The oracle is Richardson's extrapolation of central differences, which knows no rule.
func TestSlopesMatchFiniteDifferences(t *testing.T) {
	points := []float64{-2.7, -1.3, -0.6, 0.2, 0.85, 1.45, 3.3}
	for _, o := range op.Table {
		checked := 0
		for _, x := range points {
			for _, y := range points {
				at := [2]float64{x, y + 0.013}
				if o.Name == "polygamma" {
					at[0] = math.Abs(math.Round(x))
				}
				for k := range o.Arity() {
					difference := func(h float64) float64 {
						ahead, behind := at, at
						ahead[k], behind[k] = at[k]+h, at[k]-h
						return (o.Value(ahead[0], ahead[1]) - o.Value(behind[0], behind[1])) / (2 * h)
					}
					want := (4*difference(1e-4) - difference(2e-4)) / 3
					args := []autodiff.Dual{{Value: at[0]}, {Value: at[1]}}[:o.Arity()]
					args[k].Slope = 1
					if got, _ := autodiff.Call(o.Name, args...); !math.IsNaN(want) && o.Name != "hold " {
						if checked++; !(math.Abs(got.Slope-want) <= 1e-7*(1+math.Abs(want))) {
							t.Errorf("%s at %v: slope %d is %v, want %v", o.Name, at, k, got.Slope, want)
						}
					}
				}
			}
		}
		if checked == 0 && o.Name != "hold " {
			t.Errorf("%s has no value at any test point", o.Name)
		}
	}
}

// Every sampled value must lie in the enclosure: the true one where the oracle knows it.
func TestEnclosuresHoldTheTrueValues(t *testing.T) {
	arguments := append(testkit.Arguments(120), 0, 0, 1, -1, -3, 4)
	widths := []float64{0, 1e-15, 1e-7, 0.01, 0.4, 1.7, 5, 1e3, math.Inf(1)}
	draw := func(random *rand.Rand) (interval.Interval, float64) {
		x := arguments[random.IntN(len(arguments))]
		return interval.Of(x-widths[random.IntN(len(widths))], x+widths[random.IntN(len(widths))]), x
	}
	for i := range op.Table {
		o, random := &op.Table[i], rand.New(rand.NewPCG(1, 2))
		for trial := range 20_000 {
			xs, x := draw(random)
			ys, y := draw(random)
			if o.Arity() == 1 {
				ys, y = xs, x
			} else if whole := float64(random.IntN(9) - 4); o == op.Pow && trial%3 == 0 {
				ys, y = interval.Point(whole), whole
			} else if o.Name == "polygamma" {
				xs, x = interval.Point(math.Abs(whole)), math.Abs(whole)
			}
			got, value := o.Enclose(xs, ys), o.Value(x, y)
			switch {
			case math.IsNaN(value):
				if got.Flaws&interval.Gap == 0 && o.Name != "polygamma" {
					t.Fatalf("%s(%v, %v) = %v shows no gap at %v, %v", o.Name, xs, ys, got, x, y)
				}
			case math.IsInf(value, 0):
			case !got.Contains(value) && (o.Doubt == nil || !got.Meets(interval.Of(value-o.Doubt(x, y, value), value+o.Doubt(x, y, value)))):
				t.Fatalf("%s(%v, %v) = %v lacks %v, at %v, %v", o.Name, xs, ys, got, value, x, y)
			case trial < 300 && x != 0 && y != 0 && (!isSpecial(o) || math.Abs(x) < 1e9 && trial < 60):
				if want := testkit.Exact(o.Name, x, y); want != nil && (want.Cmp(big.NewFloat(got.Lo)) < 0 || want.Cmp(big.NewFloat(got.Hi)) > 0) && testkit.Ulps(value, want) > 1e-9 {
					t.Fatalf("%s(%v, %v) = %v lacks the true %.20g, at %v, %v", o.Name, xs, ys, got, want, x, y)
				}
			}
		}
	}
}

func TestEnclosuresOfPointsAreSharp(t *testing.T) {
	for _, o := range op.Table {
		for _, x := range []float64{-2.3, -0.4, 0.3, 2, 7.7} {
			got, value := o.Enclose(interval.Point(x), interval.Point(1.7)), o.Value(x, 1.7)
			if !math.IsNaN(value) && !(got.Width() <= 1e-12*(1+math.Abs(value)) && got.Continuous()) {
				t.Errorf("%s at %v is %v, around %v", o.Name, x, got, value)
			}
		}
	}
}
