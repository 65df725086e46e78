package relax

import (
	"math"

	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/lanes"
)

// A cut is a row for an atom: its result, less multiples of its inputs. Those never change, but its limits
// are worked out for each box. So a cut holds everywhere, and going from box to box changes only limits.
type cut struct {
	atom   int
	line           // in a
	slopeB float64 // of a product
	inputs [3]span // the ranges that the limits are for
	limits span
	idle   int // solves since it last had a price
}

func (r *Relaxation) termsOf(c *cut) []term {
	a := &r.atoms[c.atom]
	terms := []term{{a.result, one}, {a.a, interval.Point(-c.slope)}}
	if a.kind == product {
		terms = append(terms, term{a.b, interval.Point(-c.slopeB)})
	}
	return terms
}

// update works out the limits of a cut in a box.
func (r *Relaxation) update(c *cut, box []span) {
	const halvings = 4
	a := &r.atoms[c.atom]
	inputs := [3]span{box[a.a]}
	if a.kind == product {
		inputs[1] = box[a.b]
	} else if a.op.IsStep() {
		inputs[2] = box[a.result]
	}
	if inputs == c.inputs && !c.limits.IsEmpty() {
		return
	}
	c.inputs, c.limits, r.work = inputs, interval.Empty, r.work+6
	switch slopeA, slopeB := interval.Point(c.slope), interval.Point(c.slopeB); {
	case a.kind == product:
		c.limits = box[a.a].Sub(slopeB).Mul(box[a.b].Sub(slopeA)).Sub(slopeA.Mul(slopeB))
	case a.op.IsStep() && box[a.result].Width() < math.Inf(1):
		a.stairs(box[a.result], box[a.a], func(level float64, part span) { c.limits = c.limits.Hull(interval.Point(level).Sub(slopeA.Mul(part))) })
	case !a.op.IsStep():
		c.limits, r.work = a.offsets(c.line, box[a.a], r.whole[a.a], halvings), r.work+60
	}
	if c.limits.Flaws = 0; c.limits.IsEmpty() {
		c.limits = interval.All
	}
}

// miss returns by how much the result of an atom exceeds what its inputs give at a point. It may be NaN.
func (a *atom) miss(x []float64, box []span) float64 {
	switch {
	case a.kind == product:
		return x[a.result] - x[a.a]*x[a.b]
	case a.kind == curve:
		return x[a.result] - a.at(x[a.a])
	}
	for _, j := range a.inputs {
		defer func(own span) { box[j] = own }(box[j])
		box[j] = interval.Point(x[j])
	}
	return x[a.result] - a.enclose(box).Middle()
}

// steepest is the greatest slope of a cut, on the columns' scales. A steeper one would spoil the basis.
const steepest = 1e6

// candidates returns the cuts of an atom that may be the deepest at a point.
func (r *Relaxation) candidates(list []cut, k int, x []float64, box []span) []cut {
	a := &r.atoms[k]
	u, at := box[a.a], x[a.a]
	add := func(slope, at, slopeB float64) {
		if size := math.Abs(slope)*r.scales[a.a] + math.Abs(slopeB)*r.scales[a.b]; size < steepest*r.scales[a.result] {
			list = append(list, cut{atom: k, line: line{slope, at}, slopeB: slopeB, limits: interval.Empty})
		}
	}
	switch v := box[a.b]; {
	case a.kind == product && x[a.result] < at*x[a.b]:
		add(v.Lo, 0, u.Lo)
		add(v.Hi, 0, u.Hi)
	case a.kind == product:
		add(v.Lo, 0, u.Hi)
		add(v.Hi, 0, u.Lo)
	case a.op.IsStep():
		var corners [][2]float64
		a.stairs(box[a.result], u, func(level float64, part span) {
			corners = append(corners, [2]float64{part.Lo, level}, [2]float64{part.Hi, level})
		})
		for i, p := range corners {
			for _, q := range corners[:i-i%2] {
				add((p[1]-q[1])/(p[0]-q[0]), 0, 0)
			}
		}
		add(a.scale.Middle(), 0, 0)
	default:
		add((a.at(u.Hi)-a.at(u.Lo))/u.Width(), u.Middle(), 0)
		if step := min(math.Floor(at), u.Hi-1); r.whole[a.a] {
			add(a.at(step+1)-a.at(step), step, 0)
			break
		}
		// Far out, or at the edge of a domain, a tangent is too steep. One nearer the heart of the range serves.
		heart := min(max(0, u.Lo+min(r.scales[a.a], u.Width()/2)), u.Hi-min(r.scales[a.a], u.Width()/2))
		before := len(list)
		for _, share := range [...]float64{0, 1e-6, 1e-3, 0.1, 0.9, 1 - 1e-3, 1 - 1e-5} {
			inside := at + share*(heart-at)
			if slope := a.slope(interval.Point(inside)); lanes.Finite(slope.Width()) {
				add(slope.Middle(), inside, 0)
			}
			if len(list) > before {
				break
			}
		}
	}
	return list
}

// depth returns how far a point breaks a cut, and the size of its terms there.
func (r *Relaxation) depth(c *cut, x []float64) (depth, size float64) {
	a := &r.atoms[c.atom]
	value := x[a.result] - c.slope*x[a.a] - c.slopeB*x[a.b]
	return max(c.limits.Lo-value, value-c.limits.Hi), math.Abs(x[a.result]) + r.scales[a.result] + math.Abs(c.slope)*r.scales[a.a] + math.Abs(c.slopeB)*r.scales[a.b]
}

// separate adds for each atom the cut that the last solution breaks most. It returns how many it added.
func (r *Relaxation) separate(box []span) (added int) {
	const least = 1e-9 // of a cut's terms; the simplex method would hardly notice
	for k := range r.atoms {
		a, best, deepest := &r.atoms[k], -1, 0.0
		if r.work += 4; a.kind == opaque || math.Abs(a.miss(r.X, box)) <= least*r.scales[a.result] {
			continue
		}
		r.shortlist = r.candidates(r.shortlist[:0], k, r.X, box)
		for i := range r.shortlist {
			r.update(&r.shortlist[i], box)
			if depth, size := r.depth(&r.shortlist[i], r.X); depth > least*size && depth > deepest {
				best, deepest = i, depth
			}
		}
		if best >= 0 {
			r.addCut(r.shortlist[best])
			added++
		}
	}
	return added
}

// Touch adds the tangents at a point of the variables, such as a local minimum. If the problem is convex, those alone bound it.
func (r *Relaxation) Touch(point []float64, box []span) {
	at := r.Lift(point)
	for k := range r.atoms {
		if a := &r.atoms[k]; a.kind == curve && !a.op.IsStep() && !r.whole[a.a] && a.bend(box[a.a]) != 0 {
			x := at[a.a]
			if slope := a.slope(interval.Point(x)).Middle(); lanes.Finite(slope+x) && math.Abs(slope)*r.scales[a.a] < steepest*r.scales[a.result] {
				r.addCut(cut{atom: k, line: line{slope, x}, limits: interval.Empty})
			}
		}
	}
}
