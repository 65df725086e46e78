package branch

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/algebra"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/tape"
	"gonum.org/v1/gonum/floats"
)

// This file judges whether a box holds roots.

// An outing is a dive for roots, with what it has met.
type outing struct {
	dive
	places     []Place
	beyond     []*box // they belong to a later shell
	onCurve    bool
	projecting int // work, besides that on boxes
}

// A hunter is one thread's memory for a hunt.
type hunter struct {
	*hunt
	*outing
	over, at            *tape.Enclosure
	climbers            []climber
	equations, unknowns []int // all of each
	wanted              []interval.Interval
	local               linearization // of the box; it has no slopes if the equations are not continuous there
}

func (h *hunt) newHunter() *hunter {
	w := &hunter{hunt: h, over: h.tape.NewEnclosure(), at: h.tape.NewEnclosure()}
	for k := range h.Jacobian {
		w.equations, w.wanted = append(w.equations, k), append(w.wanted, interval.Point(0))
	}
	for i := range h.Unknowns {
		w.unknowns = append(w.unknowns, i)
	}
	for range len(h.Rows) + len(h.findings) {
		w.wanted = append(w.wanted, interval.Of(0, math.Inf(1)))
	}
	for _, tapes := range h.ladders {
		w.climbers = append(w.climbers, newClimber(tapes))
	}
	return w
}

func (w *hunter) note(box []interval.Interval, at []float64, kind PlaceKind) {
	w.places = append(w.places, w.place(box, at, kind))
}

func (w *hunter) prune(b *box) bool {
	const passes = 12 // each must shrink some range by a third to earn the next
	isolated, rough := false, false
	for pass, shrunk := 0, true; shrunk && pass < passes; pass++ {
		before := slices.Clone(b.ranges)
		w.over.Start(b.ranges)
		w.local = linearization{}
		if rough = w.isRough(); rough {
			if !w.mayHaveMinimum() {
				return false
			}
			break
		}
		if !w.narrow(b.ranges) {
			return false
		} else if w.isLone(b.ranges) {
			if w.over.Start(b.ranges); w.narrow(b.ranges) {
				w.note(b.ranges, centreOf(b.ranges), AtMostOne)
			}
			return false
		}
		left, inside := w.contract(b.ranges)
		if !left {
			return false
		}
		isolated, shrunk = isolated || inside, false
		for i, x := range b.ranges {
			shrunk = shrunk || x.Width() < before[i].Width()*2/3 && !w.isTiny(before, i)
		}
	}
	if b.lower = w.remoteness(b); b.lower > w.radius {
		w.beyond = append(w.beyond, &box{ranges: slices.Clone(b.ranges), lower: b.lower, depth: b.depth})
		return false
	}
	variable, _, _ := w.split(b)
	if (isolated || variable < 0) && !rough && len(w.equations) >= w.Unknowns {
		if root := isolate(b.ranges, w.linearize); root != nil {
			w.note(root, centreOf(root), []PlaceKind{OneRoot, AtMostOne}[min(len(w.equations)-w.Unknowns, 1)])
			return false
		}
	}
	if z := w.curveThrough(b, variable < 0); z != nil {
		w.note(b.ranges, z, Curve)
		w.outing.onCurve = true
		return false
	} else if variable < 0 {
		w.note(b.ranges, centreOf(b.ranges), Unsettled)
	}
	return variable >= 0
}

// isRough reports whether minima are sought, and the objective may have some here that are not stationary.
func (w *hunter) isRough() bool {
	return w.Sign != 0 && (w.over.Output(0, len(w.wanted)).Flaws != 0 || slices.ContainsFunc(w.equations, func(k int) bool { return w.over.Output(0, k).Flaws != 0 }))
}

// mayHaveMinimum is for a rough box. The slopes on both sides of a kink are within the range of the gradient.
func (w *hunter) mayHaveMinimum() bool {
	value := w.over.Output(0, len(w.wanted))
	return !value.IsEmpty() && (!value.Continuous() || !slices.ContainsFunc(w.equations, func(k int) bool {
		slope := w.over.Output(0, k)
		return slope.Flaws&interval.Gap == 0 && !slope.Contains(0)
	}))
}

// within returns the values that meet a range.
func within(values []algebra.Value, x interval.Interval) []algebra.Value {
	for len(values) > 0 && values[0].Hi < x.Lo {
		values = values[1:]
	}
	for len(values) > 0 && values[len(values)-1].Lo > x.Hi {
		values = values[:len(values)-1]
	}
	return values
}

// narrow runs the tape backwards from what each output must be. It reports whether anything is left.
func (w *hunter) narrow(box []interval.Interval) bool {
	first := len(w.wanted) - len(w.findings)
	for k, f := range w.findings {
		x := w.over.Output(0, first+k)
		if w.wanted[first+k] = interval.All; x.IsEmpty() {
			continue
		}
		values := within(f.Values, x)
		if len(values) == 0 {
			return false
		}
		w.wanted[first+k] = interval.Of(values[0].Lo, values[len(values)-1].Hi)
	}
	for k, limit := range w.wanted[:first] {
		if !w.over.Output(0, k).Meets(limit) {
			return false
		}
	}
	return (w.Objective == nil || !w.over.Output(0, len(w.wanted)).IsEmpty()) && w.over.Narrow(box, w.wanted)
}

// isLone reports whether algebra has left each variable a single value. That settles even a multiple root.
func (w *hunter) isLone(box []interval.Interval) bool {
	for i, all := range w.values {
		if values := within(all, box[i]); (all != nil || i < w.Variables) && (len(values) != 1 || values[0].Count > 1) {
			return false
		}
	}
	return true
}

func (w *hunter) linearize(box []interval.Interval) (linearization, bool) {
	centre := centreOf(box)
	w.over.Start(box)
	w.at.Start(pointBox(centre))
	l, ok := linearize(w.over, w.at, w.equations, w.unknowns, w.Unknowns)
	l.centre = centre
	return l, ok
}

// contract shrinks a box by its slopes. It reports whether anything is left, and whether Krawczyk's test passed.
func (w *hunter) contract(box []interval.Interval) (left, inside bool) {
	if isInfinite(box) && w.outgrows(box) {
		return false, false
	}
	l, ok := w.linearize(box)
	if !ok || !lanes.Finite(floats.Norm(l.centre, 1)) {
		return true, false
	}
	if isInfinite(box) { // if the slopes are bounded, as linear ones are, the test encloses the root of every linear system that they allow
		if len(w.equations) < w.Unknowns {
			return true, false
		}
		image := isolate(pointBox(l.centre), func([]interval.Interval) (linearization, bool) { return l, true })
		return image == nil || clip(box, image), false
	}
	w.local = l
	for k, slopes := range l.slopes {
		if w.Sign != 0 && w.Unknowns == w.Variables && slopes[k].Mul(interval.Point(w.Sign)).Hi < 0 { // it curves the wrong way
			return false, false
		} else if !l.residuals[k].Add(l.change(k, box)).Contains(0) {
			return false, false
		}
	}
	if len(w.equations) < w.Unknowns {
		return true, false
	}
	image, inside := l.krawczyk(box)
	return clip(box, image), inside
}

// clip cuts a box down to another, and reports whether anything is left.
func clip(box, to []interval.Interval) bool {
	for i, x := range to {
		if box[i] = box[i].Clip(x.Lo, x.Hi); box[i].IsEmpty() {
			return false
		}
	}
	return true
}

// change encloses that of equation k from the centre to any point of a box.
func (l linearization) change(k int, box []interval.Interval) (sum interval.Interval) {
	for i, slope := range l.slopes[k] {
		sum = sum.Add(slope.Mul(box[i].Sub(interval.Point(l.centre[i]))))
	}
	return sum
}

// outgrows reports whether some equation is off zero on a face of an infinite box, and only gets further off from there.
func (w *hunter) outgrows(box []interval.Interval) bool {
	for i, x := range box {
		if math.IsInf(x.Lo, 0) == math.IsInf(x.Hi, 0) {
			continue
		}
		direction := math.Copysign(1, x.Lo+x.Hi)
		w.at.Start(nearFace(box, i, direction))
		for k, c := range w.climbers {
			if face := w.at.Output(0, k); !face.IsEmpty() && !face.Contains(0) && c.climbs(box, i, direction, math.Copysign(1, face.Lo)) {
				return true
			}
		}
	}
	return false
}

// isTiny reports whether a range is too narrow to be worth splitting, for its own size or for those of the variables.
func (w *hunter) isTiny(box []interval.Interval, i int) bool {
	const resolution, leastSize = 1e-9, 1e-15
	size := leastSize
	for _, x := range box[:w.Variables] {
		size = max(size, min(x.Size(), 1))
	}
	return box[i].Width() <= resolution*max(size, min(box[i].Size(), math.MaxFloat64))
}

// isBlurred reports whether rounding at the centre of a box is as great as the change across it, in every equation.
func (w *hunter) isBlurred(box []interval.Interval) bool {
	const underflow = 1e-290
	return w.overflows(box) || !slices.ContainsFunc(w.equations, func(k int) bool {
		return !(w.over.Output(0, k).Size() < underflow) && (w.local.slopes == nil || w.local.change(k, box).Width() > w.local.residuals[k].Width())
	})
}

// overflows reports whether some equation is ∞ - ∞ at the centre of a box, and at the point of it that is nearest the origin.
func (w *hunter) overflows(box []interval.Interval) bool {
	return slices.ContainsFunc(w.equations, func(k int) bool {
		isLost := func(place func(x interval.Interval) float64) bool {
			point := make([]interval.Interval, len(box))
			for i, x := range box {
				point[i] = interval.Point(place(x))
			}
			w.at.Start(point)
			return w.at.Output(0, k).Contains(0) && math.IsInf(w.at.Output(0, k).Width(), 0)
		}
		return math.IsInf(w.over.Output(0, k).Width(), 0) && isLost(cut) && isLost(func(x interval.Interval) float64 { return min(max(0, x.Lo), x.Hi) })
	})
}

// split parts the values that algebra has found; else it cuts an infinite range, or the one that changes the equations most.
func (w *hunter) split(b *box) (variable int, at float64, lowerFirst bool) {
	for i, all := range w.values {
		if values := within(all, b.ranges[i]); len(values) > 1 {
			if at := values[len(values)/2-1].Hi/2 + values[len(values)/2].Lo/2; values[len(values)/2-1].Hi < at && at < values[len(values)/2].Lo {
				return i, at, true
			}
		}
	}
	if w.isBlurred(b.ranges) {
		return -1, 0, false
	}
	changes := make([]float64, len(w.local.slopes))
	for k := range changes {
		changes[k] = w.local.change(k, b.ranges).Width()
	}
	variable, most := -1, -1.0
	for i, x := range b.ranges {
		// A multiplier follows from the variables, so its infinite range is left for last.
		size := x.Width() / min(w.domain[i].Width(), max(1, x.Size()))
		if isOpen := math.IsInf(x.Width(), 0); isOpen && i < w.Variables {
			size = math.MaxFloat64 / (1 + math.Abs(cut(x)))
		} else if isOpen {
			size = 0x1p-6 / (1 + math.Abs(cut(x)))
		} else if w.local.slopes != nil && b.depth%4 != 3 {
			size = 0
			for k, slopes := range w.local.slopes {
				if changes[k] > 0 {
					size += x.Width() * slopes[i].Size() / changes[k]
				}
			}
		}
		if size > most && splittable(x) && !w.isTiny(b.ranges, i) {
			variable, most = i, size
		} else if math.IsInf(x.Width(), 0) && !splittable(x) {
			return -1, 0, false
		}
	}
	if variable < 0 {
		return -1, 0, false
	}
	// Roots are often at round numbers, and one on a face would be met twice.
	const offCentre = 0.4921875
	if x := b.ranges[variable]; x.Width() < math.Inf(1) {
		return variable, x.Lo + offCentre*x.Width(), x.Middle() > 0
	}
	return variable, cut(b.ranges[variable]), cut(b.ranges[variable]) > 0
}
