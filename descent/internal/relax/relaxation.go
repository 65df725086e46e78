package relax

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/simplex"
)

// A Relaxation keeps its cuts and its basis from box to box. It is for one goroutine.
// A box has a range for each column: the variables, and then the others.
type Relaxation struct {
	*model
	// Trusting lets a reduced cost that is only rounding count as zero on an infinite range. A bound is then no proof.
	Trusting bool
	X        []float64 // the last solution, by column
	IsSolved bool      // it is one for the last box

	ctx    context.Context
	lp     *simplex.Warm
	scales []float64
	cuts   []cut // the rows of the program after the model's own
	work   int
	choice
	// The last bound was sealed, less leak times the largest of the infinite columns, on their scales.
	sealed float64
	leak   span

	awake          []int
	isAwake        []bool
	parts, reduced []span
	cost, prices   []float64
	ray            []float64
	shortlist      []cut
}

// New returns nil for a problem that is too large for a dense tableau.
func New(ctx context.Context, p Problem) *Relaxation {
	const mostNodes, mostEntries = 200_000, 8_000_000
	if p.Len() > mostNodes {
		return nil
	}
	m := newModel(p)
	if m == nil || len(m.ranges)*(len(m.rows)+2*len(m.atoms)) > mostEntries {
		return nil
	}
	n := len(m.ranges)
	return &Relaxation{model: m, ctx: ctx, X: make([]float64, n), isAwake: make([]bool, len(m.rows)+len(m.atoms)), reduced: make([]span, n), cost: make([]float64, n), choice: newChoice(n)}
}

// Work returns the operations so far, as interval ones that would take as long.
func (r *Relaxation) Work() int {
	if r.lp == nil {
		return r.work
	}
	return r.work + r.lp.Work()
}

// Root returns the box of the whole domain, or nil if that is seen to hold no feasible point.
func (r *Relaxation) Root() []span {
	box := slices.Clone(r.ranges)
	for j, x := range box {
		if box[j] = interval.All; !r.narrow(box, j, x) {
			return nil
		}
		r.wake(j)
	}
	if !r.propagate(box) {
		return nil
	}
	r.Rescale(box, nil)
	return box
}

// Rescale starts the program again, in units that suit a box and a good point of the variables, which may be nil.
func (r *Relaxation) Rescale(box []span, point []float64) {
	const smallest, modest, largest = 0x1p-30, 0x1p6, 0x1p30
	r.work, r.scales, r.root = r.Work(), r.scales[:0], slices.Clone(box)
	used := make([]float64, len(box))
	if point != nil {
		used = r.Lift(point)
	}
	for j, x := range box {
		size, least := x.Size(), 1.0
		for _, at := range []float64{used[j], min(max(0, x.Lo), x.Hi)} {
			if lanes.Finite(at) {
				least = max(least, math.Abs(at))
			}
		}
		if math.IsInf(size, 0) || size == 0 {
			size = least
		} else if size > modest*least { // a wide range is often far wider than what is used of it
			size = math.Sqrt(min(size, largest*least) * modest * least)
		}
		r.scales = append(r.scales, math.Ldexp(1, math.Ilogb(min(max(size, smallest), largest))))
	}
	cuts := r.cuts
	r.lp, r.cuts = simplex.NewWarm(r.scales), nil
	for _, row := range r.rows {
		r.addRow(row.terms)
	}
	for _, c := range cuts {
		r.addCut(c)
	}
}

func (r *Relaxation) addRow(terms []term) {
	index, entries := make([]int32, len(terms)), make([]float64, len(terms))
	for k, t := range terms {
		index[k], entries[k] = int32(t.column), t.factor.Middle()
	}
	r.lp.AddRow(index, entries)
}

func (r *Relaxation) addCut(c cut) {
	r.cuts = append(r.cuts, c)
	r.addRow(r.termsOf(&c))
}

// purge drops the cuts that have had no price for so many solves.
func (r *Relaxation) purge(patience int) {
	isIdle := func(c cut) bool { return c.idle > patience }
	if !slices.ContainsFunc(r.cuts, isIdle) {
		return
	}
	kept := r.lp.DropSlackRows(func(i int) bool { return i >= len(r.rows) && isIdle(r.cuts[i-len(r.rows)]) })[len(r.rows):]
	for k, i := range kept {
		r.cuts[k] = r.cuts[i-len(r.rows)]
	}
	r.cuts = r.cuts[:len(kept)]
}

// minimize returns a lower bound on sign times a column over a box, which is +Inf if no point of that is feasible.
// The bound need not be raised past a cutoff. The reduced costs are then those that it rests on.
func (r *Relaxation) minimize(box []span, column int, sign, cutoff float64) float64 {
	// A range that is infinite one way needs a reduced cost that is surely of one sign. So the solve gets a cost that leans the other.
	const lean = 2e-9
	n, unit := len(box), r.scales[column]
	for j, x := range box {
		r.lp.Limit(j, x.Lo, x.Hi)
		if r.cost[j] = 0; math.IsInf(x.Lo, 0) != math.IsInf(x.Hi, 0) && !r.Trusting {
			r.cost[j] = -math.Copysign(lean, x.Lo+x.Hi) / r.scales[j]
		}
	}
	r.cost[column] += sign / unit
	for i, row := range r.rows {
		r.lp.Limit(n+i, row.limits.Lo, row.limits.Hi)
	}
	for k := range r.cuts {
		r.update(&r.cuts[k], box)
		r.lp.Limit(n+len(r.rows)+k, r.cuts[k].limits.Lo, r.cuts[k].limits.Hi)
	}
	rows := len(r.rows) + len(r.cuts)
	r.prices, r.ray = slices.Grow(r.prices[:0], rows)[:rows], slices.Grow(r.ray[:0], rows)[:rows]
	bound := r.solve(box, column, sign, cutoff)
	if !r.IsSolved && bound <= cutoff && bound < math.Inf(1) && r.ctx.Err() == nil {
		r.lp.Forget()
		return r.solve(box, column, sign, cutoff)
	}
	return bound
}

// solve is minimize, once the program is loaded.
func (r *Relaxation) solve(box []span, column int, sign, cutoff float64) float64 {
	status, unit := r.lp.Solve(r.ctx, r.cost, r.X), r.scales[column]
	r.IsSolved = status == simplex.Optimal
	for j, x := range box {
		r.X[j] = min(max(r.X[j], x.Lo), x.Hi)
	}
	r.lp.Prices(r.prices)
	for k := range r.cuts {
		if r.cuts[k].idle++; r.prices[len(r.rows)+k] != 0 {
			r.cuts[k].idle = 0
		}
	}
	if status == simplex.Infeasible {
		if r.lp.Ray(r.ray); r.certify(r.ray, box, column, 0) > 0 || r.certify(tidied(r.ray), box, column, 0) > 0 {
			return math.Inf(1)
		}
		// Rounding has spoilt the ray. A long way along it the bound is high all the same.
		const long = 1e4
		for i, way := range r.ray {
			r.ray[i] = (r.prices[i] + long*way) * unit
		}
		if bound := r.certify(r.ray, box, column, sign); bound > cutoff {
			return bound
		}
	}
	for i := range r.prices {
		r.prices[i] *= unit
	}
	if bound := r.certify(r.prices, box, column, sign); bound > math.Inf(-1) {
		return bound
	}
	return r.certify(tidied(r.prices), box, column, sign)
}

// tidied returns prices with half their digits. Those that should cancel on an infinite range then often do so exactly.
func tidied(prices []float64) []float64 {
	const bits = 30
	unit, tidy := math.Ldexp(1, math.Ilogb(floats.Norm(prices, math.Inf(1)))-bits), make([]float64, len(prices))
	for i, price := range prices {
		tidy[i] = math.Round(price/unit) * unit
	}
	return tidy
}

// certify returns the lower bound that some prices of the rows give on a multiple of a column. Any prices give a true one.
func (r *Relaxation) certify(prices []float64, box []span, column int, multiple float64) float64 {
	clear(r.reduced)
	r.reduced[column] = interval.Point(multiple)
	sum := zero
	r.leak = zero
	for i, price := range prices {
		var limits span
		if i < len(r.rows) {
			limits = r.rows[i].limits
		} else {
			limits = r.cuts[i-len(r.rows)].limits
		}
		if !(price > 0 && limits.Lo > math.Inf(-1) || price < 0 && limits.Hi < math.Inf(1)) || math.IsInf(price, 0) {
			continue
		}
		y := interval.Point(price)
		subtract := func(j int, factor span) { r.reduced[j] = r.reduced[j].Sub(y.Mul(factor)) }
		if sum = sum.Add(y.Mul(limits)); i < len(r.rows) {
			for _, t := range r.rows[i].terms {
				subtract(t.column, t.factor)
			}
			r.work += 2 * len(r.rows[i].terms)
		} else {
			c := &r.cuts[i-len(r.rows)]
			a := &r.atoms[c.atom]
			subtract(a.result, one)
			subtract(a.a, interval.Point(-c.slope))
			subtract(a.b, interval.Point(-c.slopeB))
			r.work += 8
		}
	}
	for j, d := range r.reduced {
		const rounding = 1e-9
		if r.Trusting && math.IsInf(box[j].Width(), 0) && d.Size()*r.scales[j] < rounding*max(math.Abs(multiple)*r.scales[column], 1-math.Abs(multiple)) {
			sum, r.reduced[j] = sum.Add(d.Mul(interval.Point(r.X[j]))), zero
		} else if part := d.Mul(box[j]); math.IsInf(part.Lo, -1) {
			r.leak = r.leak.Add(interval.Point(d.Size()).Mul(interval.Point(r.scales[j])))
		} else {
			sum = sum.Add(part)
		}
	}
	if r.work, r.sealed = r.work+2*len(box), sum.Lo; sum.IsEmpty() || r.leak != zero {
		return math.Inf(-1)
	}
	return sum.Lo
}

// Enclose makes every infinite range finite, if the program bounds them all. Rounding lets each such range leak into the
// bounds on the others. But if each is at most b + e*(the largest of them), with e below 1/2, then the largest is at most 2b.
func (r *Relaxation) Enclose(box []span) {
	const rounds, slight = 8, 0.4
	wider, largest := slices.Clone(box), 0.0
	wider[r.objective].Hi += r.scales[r.objective] // under the cutoff itself there may be no solution to go by
	for j, x := range box {
		for side, end := range []float64{x.Lo, x.Hi} {
			if sign := float64(1 - 2*side); math.IsInf(end, 0) {
				isSealed := func() bool { return r.IsSolved && r.leak.Hi < slight*r.scales[j] && !math.IsNaN(r.sealed) }
				r.minimize(wider, j, sign, math.Inf(1))
				for round := 0; round < rounds && !isSealed() && r.separate(wider) > 0; round++ {
					r.minimize(wider, j, sign, math.Inf(1))
				}
				if end = r.sealed; !isSealed() {
					return
				}
			}
			if math.IsInf(x.Width(), 0) {
				largest = max(largest, math.Abs(end)/r.scales[j])
			}
		}
	}
	for j, x := range box {
		if math.IsInf(x.Width(), 0) {
			box[j] = x.Clip(-2*largest*r.scales[j], 2*largest*r.scales[j])
		}
	}
}

// fixByCost shrinks each range by how much room its reduced cost has, between the last bound and a limit.
func (r *Relaxation) fixByCost(box []span, bound, limit float64) bool {
	room := interval.Point(limit).Sub(interval.Point(bound)).Hi
	for j := 0; j < len(box) && room < math.Inf(1); j++ {
		if d := r.reduced[j]; !d.Contains(0) && d.Size()*box[j].Width() > room {
			allowed := interval.Of(math.Inf(-1), interval.Point(d.Mul(box[j]).Lo).Add(interval.Point(room)).Hi)
			if !r.narrow(box, j, allowed.Div(d)) {
				return false
			}
		}
	}
	return true
}

// Lower returns the bound that a box has on the objective.
func (r *Relaxation) Lower(box []span) float64 { return box[r.objective].Lo }

// Shrink carries through a box the changes in some columns, and a cutoff on the objective. It reports whether anything is left.
func (r *Relaxation) Shrink(box []span, cutoff float64, changed ...int) bool {
	left := true
	for _, j := range changed {
		x := box[j]
		box[j] = interval.All
		left = left && r.narrow(box, j, x)
		r.wake(j)
	}
	left = left && r.narrow(box, r.objective, interval.Of(math.Inf(-1), cutoff))
	return r.finish(box, left)
}

// finish propagates, unless nothing is left already.
func (r *Relaxation) finish(box []span, left bool) bool {
	if !left {
		for _, user := range r.awake {
			r.isAwake[user] = false
		}
		r.awake = r.awake[:0]
	}
	return left && r.propagate(box)
}

// Bound raises that of a box by rounds of cuts, for as long as they pay and up to so many. It reports whether anything is left.
func (r *Relaxation) Bound(box []span, rounds int) bool {
	const (
		patience = 6    // solves
		paying   = 0.05 // of the gap
	)
	r.purge(patience)
	for round, before := 0, math.Inf(-1); r.ctx.Err() == nil; round++ {
		objective := box[r.objective]
		box[r.objective] = interval.All // its limits would only hide the prices
		if r.objective < r.variables || len(r.users[r.objective]) > 1 {
			box[r.objective].Lo = objective.Lo
		} else if objective.Lo > math.Inf(-1) {
			box[r.objective].Lo = objective.Lo - max(r.scales[r.objective], math.Abs(objective.Lo))
		}
		if objective.Hi < math.Inf(1) {
			box[r.objective].Hi = objective.Hi + r.scales[r.objective]
		}
		bound := r.minimize(box, r.objective, 1, objective.Hi)
		left := bound <= objective.Hi && bound < math.Inf(1) && (math.IsInf(bound, 0) || r.fixByCost(box, bound, objective.Hi))
		if r.last = bound; left {
			box[r.objective] = box[r.objective].Clip(objective.Lo, objective.Hi)
			left = !box[r.objective].IsEmpty() && r.narrow(box, r.objective, interval.Of(bound, math.Inf(1)))
		}
		if !r.finish(box, left) {
			return false
		}
		value := r.X[r.objective]
		gap := min(objective.Hi-value, max(math.Abs(value), r.scales[r.objective]))
		if r.IsSolved && !r.holdsSolution(box) && round < rounds {
			r.separate(box)
		} else if !r.IsSolved || round >= rounds || round > 1 && value-before < paying*gap || r.separate(box) == 0 {
			break
		}
		before = value
	}
	return true
}

// holdsSolution reports whether the whole numbers of the last solution are still within a box.
func (r *Relaxation) holdsSolution(box []span) bool {
	for j, x := range r.X {
		if r.whole[j] && j != r.objective && (x < box[j].Lo-integrality || x > box[j].Hi+integrality) {
			return false
		}
	}
	return true
}

// Tighten shrinks the ranges that the cuts depend on, by minimizing and maximizing each, for some work. It reports whether
// anything is left, and whether much was gained. A range that some solution has been at the end of is spared that solve.
func (r *Relaxation) Tighten(box []span, work int) (left, gained bool) {
	const much, touching = 0.1, 0.02 // of a width
	var wanted [2][]bool
	for side := range wanted {
		wanted[side] = make([]bool, len(box))
		for _, a := range r.atoms {
			for _, j := range a.inputs {
				wanted[side][j] = wanted[side][j] || a.kind != opaque && !(r.whole[j] && box[j].Width() <= 1)
			}
		}
		for j, x := range box {
			wanted[side][j] = wanted[side][j] || !r.Trusting && math.IsInf([]float64{x.Lo, x.Hi}[side], 0)
		}
	}
	limit := r.Work() + work
	for k := 0; k < 2*len(box) && r.Work() < limit && r.ctx.Err() == nil; k++ {
		r.turn = (r.turn + 1) % (2 * len(box)) // if the work runs out, the next call goes on from here
		j, side := r.turn%len(box), r.turn/len(box)
		if !wanted[side][j] || box[j].IsPoint() {
			continue
		}
		sign, before := float64(1-2*side), box[j]
		bound := r.minimize(box, j, sign, math.Inf(1))
		for round := 0; round < 1 && r.IsSolved && r.separate(box) > 0; round++ {
			bound = r.minimize(box, j, sign, math.Inf(1))
		}
		if !r.finish(box, bound < math.Inf(1) && r.narrow(box, j, interval.Of(bound, math.Inf(1)).Mul(interval.Point(sign)))) {
			return false, true
		}
		gained = gained || box[j].Width() < (1-much)*before.Width()
		for i, x := range r.X {
			if near := touching * box[i].Width(); r.IsSolved && near < math.Inf(1) {
				wanted[0][i], wanted[1][i] = wanted[0][i] && x > box[i].Lo+near, wanted[1][i] && x < box[i].Hi-near
			}
		}
		r.purge(8)
	}
	r.IsSolved = false
	return true, gained
}
