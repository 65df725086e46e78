package relax

import (
	"math"

	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/op"
)

// This file shrinks a box by what each row and atom implies alone.

// narrow cuts a column down to a range, and has its users looked at again if that gains much. It reports whether anything is left.
func (r *Relaxation) narrow(box []span, j int, to span) bool {
	const much = 0.05 // of the width
	x := box[j]
	if !(to.Lo > x.Lo || to.Hi < x.Hi) {
		return !to.IsEmpty()
	}
	if r.whole[j] {
		to.Lo, to.Hi = math.Ceil(to.Lo), math.Floor(to.Hi)
	}
	y := x.Clip(to.Lo+0, to.Hi+0)
	if box[j] = y; y.IsEmpty() {
		return false
	}
	width := x.Width()
	if math.IsInf(width, 0) {
		width = max(1, min(math.Abs(y.Lo), math.Abs(y.Hi)))
	}
	if y.Lo-x.Lo > much*width || x.Hi-y.Hi > much*width || r.whole[j] {
		r.wake(j)
	}
	return true
}

func (r *Relaxation) wake(j int) {
	for _, user := range r.users[j] {
		if !r.isAwake[user] {
			r.isAwake[user], r.awake = true, append(r.awake, user)
		}
	}
}

// propagate goes on until nothing that is awake gains much. It reports whether anything is left.
func (r *Relaxation) propagate(box []span) (left bool) {
	const mostVisits = 12 // of each, on average; some cycles creep for ever
	left = true
	for k := 0; k < len(r.awake); k++ {
		user := r.awake[k]
		switch r.isAwake[user] = false; {
		case !left || k > mostVisits*len(r.isAwake)+100:
		case user < len(r.rows):
			left = r.propagateRow(&r.rows[user], box)
		default:
			left = r.propagateAtom(&r.atoms[user-len(r.rows)], box)
		}
	}
	r.awake = r.awake[:0]
	return left
}

// A total is a sum of finite ends, with a count of the infinite ones.
type total struct {
	sum      span
	infinite int
}

func (t *total) add(x float64) {
	if math.IsInf(x, 0) {
		t.infinite++
	} else {
		t.sum = t.sum.Add(interval.Point(x))
	}
}

// without encloses the total less one of its ends, and reports whether that is finite.
func (t total) without(x float64) (span, bool) {
	if math.IsInf(x, 0) {
		return t.sum, t.infinite == 1
	}
	return t.sum.Sub(interval.Point(x)), t.infinite == 0
}

func (r *Relaxation) propagateRow(row *row, box []span) bool {
	var least, most total
	r.parts, r.work = r.parts[:0], r.work+3*len(row.terms)
	for _, t := range row.terms {
		part := t.factor.Mul(box[t.column])
		least.add(part.Lo)
		most.add(part.Hi)
		r.parts = append(r.parts, part)
	}
	below, above := math.Inf(1), math.Inf(1) // how far the least is below the upper limit, and the most above the lower
	if least.infinite == 0 {
		below = row.limits.Hi - least.sum.Lo
	}
	if most.infinite == 0 {
		above = most.sum.Hi - row.limits.Lo
	}
	if slack := min(below, above); slack < 0 || slack == 0 && row.isStrict {
		return false
	}
	for k, t := range row.terms {
		if r.parts[k].Width() < min(below, above) && least.infinite+most.infinite == 0 || t.factor.Contains(0) {
			continue
		}
		allowed := interval.All
		if others, isFinite := least.without(r.parts[k].Lo); isFinite && row.limits.Hi < math.Inf(1) {
			allowed.Hi = interval.Point(row.limits.Hi).Sub(others).Hi
		}
		if others, isFinite := most.without(r.parts[k].Hi); isFinite && row.limits.Lo > math.Inf(-1) {
			allowed.Lo = interval.Point(row.limits.Lo).Sub(others).Lo
		}
		if r.work += 4; !r.narrow(box, t.column, quotient(allowed, t.factor)) {
			return false
		}
	}
	return true
}

// quotient is x/factor, with the ends exact where they can be: whole numbers and the edges of steps depend on that.
func quotient(x, factor span) span {
	all := x.Div(factor)
	if x.Width() >= 0 && x.Lo > math.Inf(-1) && factor.IsPoint() {
		all = clipEnd(all, interval.Point(x.Lo).Div(factor), factor.Lo > 0)
	}
	if x.Width() >= 0 && x.Hi < math.Inf(1) && factor.IsPoint() {
		all = clipEnd(all, interval.Point(x.Hi).Div(factor), factor.Lo < 0)
	}
	return all
}

func clipEnd(x, end span, isLower bool) span {
	if isLower {
		x.Lo = max(x.Lo, end.Lo)
	} else {
		x.Hi = min(x.Hi, end.Hi)
	}
	return x
}

func (r *Relaxation) propagateAtom(a *atom, box []span) bool {
	switch r.work += 12; a.kind {
	case product:
		if !r.narrow(box, a.result, box[a.a].Mul(box[a.b])) {
			return false
		}
		u, v := op.Mul.Narrow(box[a.result], box[a.a], box[a.b])
		return r.narrow(box, a.a, u) && r.narrow(box, a.b, v)
	case curve:
		r.work += 20
		return r.narrow(box, a.result, a.over(box[a.a])) && r.narrow(box, a.a, a.preimage(box[a.result], box[a.a]))
	}
	return r.narrow(box, a.result, a.enclose(box))
}

// evaluate works out the other columns of a box from its variables.
func (r *Relaxation) evaluate(box []span) {
	for k, define := range r.definitions {
		box[r.variables+k] = define(box)
	}
}
