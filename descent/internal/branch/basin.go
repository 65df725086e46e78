package branch

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
)

// Around a minimum, boxes cluster: none can be dropped until it is tiny. So the
// neighbourhood in which the function is convex is settled at one stroke.

// basinLimit is the most variables for which the Hessian is enclosed.
const basinLimit = 150

// findBasin looks for the largest box around the centre on which the Lagrangian is convex. It leaves an empty one if there is none.
func (p *part) findBasin(done <-chan struct{}) {
	const (
		narrowest = 1e-7 // of the domain; a basin this small saves hardly a box
		open      = 1e3  // times its size, or 1 at zero: the width that stands for a variable's infinite range
	)
	n := len(p.variables)
	p.basin = []interval.Interval{}
	if p.centre == nil || n > basinLimit || n*p.tape.Len() > MaxTerms {
		return
	}
	gradient := p.gradient(p.lagrangian)
	var hessian []*graph.Node
	for _, partial := range gradient {
		hessian = append(hessian, p.gradient(partial)...)
	}
	t := p.ranges([]*graph.Node{p.lagrangian}, gradient, hessian)
	at, over, box := t.NewEnclosure(), t.NewEnclosure(), make([]interval.Interval, n)
	for i, x := range p.centre {
		box[i] = interval.Point(x)
	}
	at.Start(box)
	at.Continue(1)
	for reach := math.Inf(1); reach > narrowest; reach = min(reach/2, 1) {
		select {
		case <-done:
			return
		default:
		}
		for i, x := range p.centre {
			radius := reach * min(p.domain[i].Width(), max(open*math.Abs(x), 1))
			box[i] = p.domain[i]
			if radius < math.Inf(1) {
				box[i] = box[i].Clip(x-radius, x+radius)
			}
		}
		over.Start(box)
		if over.Output(0, 0).Flaws != 0 {
			continue
		}
		over.Continue(1)
		over.Continue(2)
		// A variable that presses on its bound throughout is lowest there, and drops out.
		var free []int
		for i, x := range p.centre {
			if slope := over.Output(1, i); slope.Flaws != 0 || !(x == box[i].Lo && slope.Lo >= 0 || x == box[i].Hi && slope.Hi <= 0) {
				free = append(free, i)
			}
		}
		matrix := make([][]interval.Interval, len(free))
		for a, i := range free {
			for _, k := range free {
				matrix[a] = append(matrix[a], over.Output(2, i*n+k))
			}
			matrix[a] = append(matrix[a], at.Output(1, i))
		}
		if fall, convex := deepest(matrix); convex {
			if floor := at.Output(0, 0).Sub(fall); floor.Lo > p.cutoff {
				p.basin = box
				return
			}
		}
	}
}

// deepest takes a symmetric matrix H with a vector g as a last column. If every such H is positive
// definite, it encloses gᵀH⁻¹g/2, which is the most that a function of that slope and curvature can fall.
func deepest(m [][]interval.Interval) (fall interval.Interval, convex bool) {
	for a, row := range m {
		if !(row[a].Lo > 0) || slices.ContainsFunc(row[a:], func(x interval.Interval) bool { return x.Flaws != 0 }) {
			return fall, false
		}
		for b := a + 1; b < len(m); b++ {
			m[b][b] = m[b][b].Sub(row[b].Square().Div(row[a]))
			for k, share := b+1, row[b].Div(row[a]); k < len(row); k++ {
				m[b][k] = m[b][k].Sub(share.Mul(row[k]))
			}
		}
		fall = fall.Add(row[len(m)].Square().Div(row[a]))
	}
	return fall.Mul(interval.Point(0.5)), true
}

// trim cuts the basin out of a box, where what is left is a box. It reports whether anything is.
func (p *part) trim(b *box) bool {
	if len(p.basin) == 0 {
		return true
	}
	outside := -1
	for i, x := range b.ranges {
		if x.Lo < p.basin[i].Lo || x.Hi > p.basin[i].Hi {
			if outside >= 0 {
				return true
			}
			outside = i
		}
	}
	if outside < 0 {
		return false
	}
	if x, basin := &b.ranges[outside], p.basin[outside]; basin.Contains(x.Lo) {
		x.Lo = basin.Hi
	} else if basin.Contains(x.Hi) {
		x.Hi = basin.Lo
	}
	return true
}
