package relax

import (
	"math"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/op"
)

// This file says how far a function of one column can be from a straight line. That is all that a tangent or a secant is.

// A function is a primitive of scale*x + offset. Any other argument is constant.
type function struct {
	op                   *op.Op
	other, scale, offset span
	isSecond             bool // x is in the second argument
}

var square = function{op: op.Pow, other: interval.Point(2)}

// entropy is x*log(x), which is convex though neither factor shows it.
var entropy = &op.Op{Name: "entropy", Slopes: []string{"1 + log(x)"}, Domain: interval.Of(0, math.Inf(1)),
	Value: func(x, _ float64) float64 { return lanes.ChainOf(x, math.Log(x)) },
	Range: func(_ *op.Op, x, _ span) span { return op.EncloseEntropy(x.Clip(0, math.Inf(1)), op.Log.Enclose(x, x)) },
	Bend:  func(_, _ span) op.Bend { return op.Convex },
}

func (f *function) arguments(x span) (first, second span) {
	if f.scale != one {
		x = f.scale.Mul(x)
	}
	if f.offset != zero {
		x = x.Add(f.offset)
	}
	switch {
	case f.isSecond:
		return f.other, x
	case f.op.Arity() == 1:
		return x, x
	}
	return x, f.other
}

func (f *function) over(x span) span { return f.op.Enclose(f.arguments(x)) }

// at is the value in floating point.
func (f *function) at(x float64) float64 {
	first, second := f.arguments(interval.Point(x))
	return f.op.Value(first.Middle(), second.Middle())
}

// preimage returns a range that holds the x within another whose values are within a third.
func (f *function) preimage(values, x span) span {
	first, second := f.arguments(x)
	if domain := f.op.DomainAt(f.representative()); !f.isSecond {
		first = first.Clip(domain.Lo, domain.Hi)
	}
	u, v := f.op.Narrow(values, first, second)
	if f.isSecond {
		u, first = v, second
	}
	if !u.IsEmpty() { // else the inverse has no value, which shows nothing
		first = first.Clip(u.Lo, u.Hi)
	}
	if first.IsEmpty() {
		return first
	}
	if f.offset != zero {
		first = first.Sub(f.offset)
	}
	if f.scale != one && !f.scale.Contains(0) {
		first = first.Div(f.scale)
	} else if f.scale != one {
		return x
	}
	return x.Clip(first.Lo, first.Hi)
}

// representative returns the constant argument as a point, if no whole number could make a difference within it.
func (f *function) representative() span {
	if math.Ceil(f.other.Lo) > f.other.Hi {
		return interval.Point(f.other.Middle())
	}
	return f.other
}

func (f *function) bend(x span) op.Bend {
	first, second := f.arguments(x)
	if f.isSecond {
		first = f.representative()
	} else if f.op.Arity() == 2 {
		second = f.representative()
	}
	return f.op.BendOver(first, second)
}

// intervals is the algebra on which the table's slopes are enclosed.
type intervals struct{}

func (intervals) Number(x float64) span { return interval.Point(x) }
func (intervals) Pi() span              { return interval.Around(math.Pi) }

func (intervals) Apply(o *op.Op, args ...span) span { return o.Enclose(args[0], args[len(args)-1]) }

func (f *function) slope(x span) span {
	first, second := f.arguments(x)
	if f.op == op.Pow && f.other == square.other && !f.isSecond { // by far the commonest
		return f.other.Mul(first).Mul(f.scale)
	}
	argument := 0
	if f.isSecond {
		argument = 1
	}
	slope := graph.Slope(intervals{}, f.op, argument, first, second, f.op.Enclose(first, second)).Mul(f.scale)
	if slope.Flaws&interval.Gap != 0 {
		return interval.All
	}
	return slope
}

// A line has a slope, and a place at which it is nearest the function if that is convex or concave.
type line struct{ slope, at float64 }

// offsetAt encloses the function less a line through the origin, at one place.
func (f *function) offsetAt(l line, x float64) span {
	if value := f.over(interval.Point(x)); lanes.Finite(x) && !value.IsEmpty() {
		return value.Sub(interval.Point(l.slope).Mul(interval.Point(x)))
	}
	return interval.All
}

// offsets encloses the same over a range, which it may halve so many times. If x is whole, only whole numbers count.
func (f *function) offsets(l line, x span, isWhole bool, halvings int) span {
	values, slope := f.over(x), interval.Point(l.slope)
	all := values.Sub(slope.Mul(x))
	if values.IsEmpty() || x.IsPoint() {
		return all
	}
	ends := f.offsetAt(l, x.Lo).Hull(f.offsetAt(l, x.Hi))
	switch bend := f.bend(x); {
	case bend&op.Convex != 0:
		return all.Clip(f.tangent(l, x, isWhole, 1).Lo, ends.Hi)
	case bend&op.Concave != 0:
		return all.Clip(ends.Lo, f.tangent(l, x, isWhole, -1).Hi)
	case !(x.Width() < math.Inf(1)):
		return all
	}
	middle := x.Middle()
	if x.Lo < 0 && x.Hi > 0 && f.offset == zero { // where most functions turn
		middle = 0
	}
	slopes := interval.All
	if values.Continuous() {
		slopes = f.slope(x).Sub(slope)
	}
	switch {
	case !slopes.Contains(0):
		return all.Clip(ends.Lo, ends.Hi)
	case halvings > 0:
		return f.offsets(l, interval.Of(x.Lo, middle), false, halvings-1).Hull(f.offsets(l, interval.Of(middle, x.Hi), false, halvings-1))
	}
	meanValue := f.offsetAt(l, middle).Add(slopes.Mul(x.Sub(interval.Point(middle))))
	return all.Clip(meanValue.Lo, meanValue.Hi)
}

// tangent encloses a line that lies below the offsets of a convex function, or with a sign of -1 above those of a concave one.
// Among whole numbers a secant through two neighbours does so.
func (f *function) tangent(l line, x span, isWhole bool, sign float64) span {
	const beside = 1e-6 // relatively: the slope there differs by more than rounding
	slope, at := interval.Point(l.slope), min(max(l.at, x.Lo), x.Hi)
	step, rise := beside*max(math.Abs(at), beside), span{}
	if isWhole {
		at, step = min(math.Floor(at), x.Hi-1), 2
		rise = f.offsetAt(l, at+1).Sub(f.offsetAt(l, at))
	} else {
		rise = f.slope(interval.Point(at)).Sub(slope)
	}
	// The rounding of the slope, over an infinite range, would leave nothing. But where the offsets already head away they do not return.
	if math.IsInf(x.Lo, 0) && f.slope(interval.Point(at-step)).Sub(slope).Mul(interval.Point(sign)).Hi <= 0 {
		x.Lo = at - step
	}
	if math.IsInf(x.Hi, 0) && f.slope(interval.Point(at+step)).Sub(slope).Mul(interval.Point(sign)).Lo >= 0 {
		x.Hi = at + step
	}
	return f.offsetAt(l, at).Add(rise.Mul(x.Sub(interval.Point(at))))
}

// stairs visits the levels of a step function that can be the farthest from a line, each with its part of a range.
func (f *function) stairs(levels, x span, visit func(level float64, part span)) {
	if levels = f.over(x).Clip(math.Ceil(levels.Lo), math.Floor(levels.Hi)); levels.IsEmpty() { // the inner two must be full steps, to stand for those between
		return
	}
	for k, level := range [...]float64{levels.Lo, levels.Lo + 1, levels.Hi - 1, levels.Hi} {
		isRepeat := k == 1 && level > levels.Hi || k == 2 && level <= levels.Lo+1 || k == 3 && level <= levels.Lo+1
		if part := f.preimage(interval.Point(level), x); !isRepeat && !part.IsEmpty() {
			visit(level, part)
		}
	}
}
