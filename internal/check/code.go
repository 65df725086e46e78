package check

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/op"
)

// This file judges Go code, whose rounding cannot be bounded from outside.

// A precision is that of some code. As an arithmetic, it encloses what honest code could make of a formula.
type precision struct {
	graph.Intervals
	epsilon, largest float64
	margin           float64 // times that enclosure's width, for code that takes a less stable way
	sharp            float64 // the relative width below which a comparison counts
}

var (
	double = precision{epsilon: 0x1p-52, largest: math.MaxFloat64, margin: 1e3, sharp: 1e-9}
	single = precision{epsilon: 0x1p-23, largest: math.MaxFloat32, margin: 10, sharp: 1e-3}
)

func (o Options) precision() precision {
	if o.Float32 {
		return single
	}
	return double
}

func widened(r interval.Interval, by float64) interval.Interval { return interval.Of(r.Lo-by, r.Hi+by) }

// Apply rounds each result. A small value of a function may also have come from a subtraction, as tanh's slope does in 1 - t*t.
func (p precision) Apply(o *op.Op, x, y interval.Interval) interval.Interval {
	r := p.Intervals.Apply(o, x, y)
	switch size := r.Size(); {
	case size > p.largest:
		return interval.All
	case o == op.Add || o == op.Neg || o == op.Mul || o == op.Chain:
		return widened(r, p.epsilon*size+1/p.largest)
	default:
		return widened(r, p.epsilon*max(size, 1))
	}
}

// Func judges a Go function that stores the gradient at x, with a verdict for each variable.
// It is allowed the rounding of its precision, and the scatter that it shows between neighbouring points.
func Func(f *compiled.Function, gradient func(gradient, x []float64), options Options) ([]Verdict, error) {
	subjects, p := make([]subject, f.Dim()), options.precision()
	for i := range subjects {
		subjects[i] = subject{array: f.Variables.Holder(i), slot: i, after: -1}
	}
	c, err := newChecker(f, subjects)
	if err != nil {
		return nil, err
	}
	honest, err := newTruth(f, p)
	if err != nil {
		return nil, err
	}
	near, out, box, ranges := make([]float64, f.Dim()), make([]float64, f.Dim()), make([]interval.Interval, f.Dim()), make([]interval.Interval, f.Dim())
	c.sharp, c.claims = p.sharp, func(x []float64, _ []interval.Interval, visit func(place, interval.Interval)) {
		const neighbours = 8
		for i := range x {
			box[i], ranges[i] = widened(interval.Point(x[i]), p.epsilon*math.Abs(x[i])), interval.Empty
		}
		honest.Move(box)
		honest.Gradient(honest.partials, honest.terms)
		for k := range neighbours {
			for i := range x {
				near[i] = x[i] * (1 + float64(k*k*(1-2*((i+k)%2)))*p.epsilon)
			}
			clear(out)
			gradient(out, near)
			for i, g := range out {
				ranges[i] = ranges[i].Hull(interval.Point(g))
			}
		}
		for i, r := range ranges {
			if r = widened(r, 4*r.Width()+p.margin*honest.partials[i].Width()); !(r.Width() < math.Inf(1)) && !isModest(x) {
				r = interval.All // probably an overflow
			}
			visit(place{i, i}, r)
		}
	}
	verdicts := c.run(context.Background(), options, nil)
	for k, v := range verdicts {
		if v.Mistake != nil {
			c.explain(k, v.Mistake, "")
		}
	}
	return verdicts, nil
}

func isModest(x []float64) bool {
	return !slices.ContainsFunc(x, func(x float64) bool { return math.Abs(x) > 5 || math.Abs(x) < 0.1 })
}

// Differences judges the gradient of a Go function of n variables by its own values.
func Differences(f func(gradient, x []float64) float64, n int, options Options) []Verdict {
	const (
		points = 48
		alarm  = 3 // points that disagree; at one, a kink may lie within the steps
	)
	p, draw := options.precision(), newSampler(n, options, nil)
	verdicts, found, misses := make([]Verdict, n), make([]comparison, n), make([]int, n)
	gradient, unused := make([]float64, n), make([]float64, n)
	for try, valid := 0, 0; valid < points && try < 25*points; try++ {
		x := draw.point(try%4, nil) // of modest size, where differences keep their digits
		for i := 0; options.Float32 && i < n; i++ {
			x[i] = float64(float32(x[i]))
		}
		clear(gradient)
		value := f(gradient, slices.Clone(x))
		if !lanes.Finite(value) {
			continue
		}
		valid++
		for i, g := range gradient {
			want := p.slope(x[i], value, func(moved float64) float64 {
				if !draw.allows(i, moved) {
					return math.NaN()
				}
				return f(unused, slices.Replace(slices.Clone(x), i, i+1, moved))
			})
			got := widened(interval.Point(g), p.margin*p.epsilon*math.Abs(g))
			found[i].claim, found[i].truth = append(found[i].claim, got), append(found[i].truth, want)
			if v := &verdicts[i]; !got.Meets(want) {
				if misses[i]++; v.Mistake == nil || !isPlain(v.Mistake) {
					v.Mistake = mistake(place{i, i}, x, got, want)
				}
			} else if want.Width() <= math.Sqrt(p.sharp)*max(want.Size(), math.Abs(value)) {
				v.Points++
			}
		}
	}
	for i := range verdicts {
		v := &verdicts[i]
		if v.By = []string{"x[" + strconv.Itoa(i) + "]"}; misses[i] < alarm {
			v.Mistake, v.Right = nil, v.Points >= enough
		} else {
			v.Mistake.Hint = found[i].scaled(found[i].truth, "yours")
		}
	}
	return verdicts
}

// slope estimates that of f at x, where it has some value, by extrapolating central differences (Ridders, 1982).
func (p precision) slope(x, value float64, f func(float64) float64) interval.Interval {
	const halvings, safety = 20, 10
	best, previous := interval.All, []float64(nil)
	h := math.Ldexp(1, math.Ilogb(max(math.Abs(x), 0.1))-3) // a power of two, so that the steps are exact
	for range halvings {
		above, below := f(x+h), f(x-h)
		row, estimate, doubt := []float64{(above - below) / (2 * h)}, 0.0, math.Inf(1)
		rounding := p.epsilon * (max(math.Abs(above), math.Abs(below), math.Abs(value)) + math.Abs(x*row[0])) / h
		for k, coarse := range previous {
			if row = append(row, row[k]+(row[k]-coarse)/(math.Ldexp(1, 2*k+2)-1)); math.Abs(row[k+1]-coarse) < doubt {
				estimate, doubt = row[k+1], math.Abs(row[k+1]-coarse)
			}
		}
		// Long steps can agree by chance on a function that varies within them, so shorter ones overrule them.
		finer := widened(interval.Point(estimate), safety*doubt+p.margin*rounding+math.Sqrt(p.epsilon)*math.Abs(estimate))
		if finer.Width() < best.Width() || !finer.Meets(best) || doubt > best.Width()+p.margin*rounding {
			best = finer
		}
		if previous, h = row, h/2; !lanes.Finite(row[0]) {
			best, previous = interval.All, nil
		} else if doubt < rounding && len(row) > 3 {
			break
		}
	}
	return best
}
