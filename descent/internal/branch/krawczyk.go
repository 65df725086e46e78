package branch

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/tape"
)

// A linearization is some equations at a centre, with their slopes over a box that holds it.
type linearization struct {
	centre    []float64
	residuals []interval.Interval
	slopes    [][]interval.Interval // by equation
}

// krawczyk returns a box that holds every root in the given one. If it lies strictly inside that, and there are as
// many equations as unknowns, then there is exactly one root; with more equations there is at most one (Krawczyk, 1969).
func (l linearization) krawczyk(box []interval.Interval) (image []interval.Interval, inside bool) {
	m, n := len(l.residuals), len(box)
	middle, inverse := mat.NewDense(m, n, nil), mat.NewDense(n, m, nil)
	middle.Apply(func(row, i int, _ float64) float64 { return l.slopes[row][i].Middle() }, middle)
	// Any matrix keeps the test sound; a poor one only fails it.
	if m == n {
		inverse.Inverse(middle)
	} else {
		identity := mat.NewDense(m, m, nil)
		for row := range m {
			identity.Set(row, row, 1)
		}
		inverse.Solve(middle, identity)
	}
	image, inside = make([]interval.Interval, n), true
	entries := make([]interval.Interval, n)
	for i := range n {
		clear(entries)
		entries[i] = interval.Point(1)
		for row, weight := range inverse.RawRowView(i) {
			if !lanes.Finite(weight) {
				return slices.Clone(box), false
			}
			image[i] = image[i].Sub(interval.Point(weight).Mul(l.residuals[row]))
			for k, slope := range l.slopes[row] {
				if slope != (interval.Interval{}) {
					entries[k] = entries[k].Sub(interval.Point(weight).Mul(slope))
				}
			}
		}
		for k, entry := range entries {
			image[i] = image[i].Add(entry.Mul(box[k].Sub(interval.Point(l.centre[k]))))
		}
		image[i] = image[i].Add(interval.Point(l.centre[i]))
		if !image[i].Continuous() {
			return slices.Clone(box), false
		}
		image[i].Flaws, inside = 0, inside && image[i].Lo > box[i].Lo && image[i].Hi < box[i].Hi
	}
	return image, inside
}

// isolate returns a box that holds every root in the given one, and passes Krawczyk's test; or nil.
// It lets the box grow a little, since a root may lie on its face. linearize reports false where that cannot be done.
func isolate(box []interval.Interval, linearize func(box []interval.Interval) (linearization, bool)) []interval.Interval {
	const inflations = 6 // Rump's (1998); if the test is to pass, it does within a few
	for range inflations {
		box = slices.Clone(box)
		for i, x := range box {
			pad := x.Width()/4 + 2*problem.Epsilon*x.Size() + 1/problem.Overflowing
			box[i] = x.Add(interval.Of(-pad, pad))
		}
		l, ok := linearize(box)
		if !ok {
			return nil
		}
		image, inside := l.krawczyk(box)
		if box = image; inside {
			return image
		}
	}
	return nil
}

// linearize reads equations that are the first outputs of a tape, whose next stage is their Jacobian
// by some unknowns. The tape has been started over a box, and at a point. It reports whether they are continuous.
func linearize(over, at *tape.Enclosure, equations, unknowns []int, width int) (l linearization, ok bool) {
	over.Continue(1)
	all := make([]interval.Interval, len(equations)*len(unknowns))
	for _, row := range equations {
		slopes := all[len(l.slopes)*len(unknowns):][:len(unknowns)]
		for k, i := range unknowns {
			slopes[k] = over.Output(1, row*width+i)
			if slopes[k].Flaws&interval.Gap != 0 || !(slopes[k].Size() < math.Inf(1)) {
				return l, false
			}
			slopes[k].Flaws = 0
		}
		if !over.Output(0, row).Continuous() {
			return l, false
		}
		l.residuals, l.slopes = append(l.residuals, at.Output(0, row)), append(l.slopes, slopes)
	}
	return l, true
}
