package regress

import (
	"cmp"
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/marquardt"
	"github.com/nadir/nadir/descent/internal/periodogram"
	"github.com/nadir/nadir/descent/internal/problem"
)

// This file deals with the symmetries of a model, which write one curve in several ways.

// AreAlike reports whether two points of equal loss differ only by signs, turns, or the order of like terms.
func (g *guesser) AreAlike(x, y []float64) bool {
	const blurred = 1e-2 // relatively; they need not be polished
	sizes := func(x []float64) (list []float64) {
		for i, value := range x {
			if !g.isPhase(i) {
				list = append(list, math.Abs(value))
			}
		}
		slices.Sort(list)
		return list
	}
	return slices.EqualFunc(sizes(x), sizes(y), func(a, b float64) bool { return math.Abs(a-b) <= blurred*a })
}

func (g *guesser) isPhase(i int) bool {
	return slices.ContainsFunc(g.waves, func(w wave) bool { return slices.Contains(w.phases, i) })
}

// FirstAlias returns a point with the first wave at its next frequency that a lattice of rows cannot tell apart, or nil.
func (g *guesser) FirstAlias(from []float64) []float64 {
	if g.waves == nil || 2*g.cycles(g.waves[0], from) >= g.waves[0].lattice {
		return nil
	}
	return g.aliased(g.waves[0], from, g.cycles(g.waves[0], from)-g.waves[0].lattice)
}

// Fold moves each wave that is too fast for a lattice of rows to its lowest alias, unless the start or the bounds ask for such a one. It reports whether any moved.
func (r *Regression) Fold(x []float64) (moved bool) {
	for _, w := range r.waves {
		if w.lattice == 0 || !(2*r.cycles(w, x) > w.lattice) {
			continue
		}
		asked := slices.Clone(x)
		if r.Start != nil {
			asked[w.rates[0]] = r.Start[w.rates[0]]
		}
		if y := r.aliased(w, x, math.Remainder(r.cycles(w, x), w.lattice)); y != nil && (r.Start == nil || math.IsNaN(asked[w.rates[0]]) || 2*r.cycles(w, asked) <= w.lattice) {
			moved = copy(x, y) > 0
		}
	}
	return moved
}

// aliased returns a point with a wave at some cycles, which run backwards if negative, from the same phase. It is nil if that is out of bounds.
func (g *guesser) aliased(w wave, from []float64, cycles float64) []float64 {
	x := slices.Clone(from)
	start, turn := g.ends(w, x)
	if g.tune(w, x, w.rates[0], math.Abs(cycles)); w.phases != nil {
		g.align(w, x, w.phases[0], math.Copysign(1, turn*cycles)*(start-w.lag))
	}
	if !g.Hold(x) {
		return nil
	}
	return x
}

// Plainest returns the parameters of the same curve that have the fewest minus signs, each phase within a turn, and like terms in order.
func (r *Regression) Plainest(from []float64, isLevel func(value float64) bool) []float64 {
	const mostParameters = 40 // beyond which the pairs are too many to try
	x := slices.Clone(from)
	if len(x) > mostParameters || len(r.linear) == len(x) {
		return x
	}
	projector := marquardt.New(r, problem.NewSpace(len(x), nil, r.Lower, r.Upper))
	accept := func(y []float64, isBetter func() bool) bool {
		for try := range 2 {
			if try == 1 {
				projector.Project(y)
			}
			if isBetter() && r.Hold(y) && isLevel(r.Value(y)) {
				x = y
				return true
			}
		}
		return false
	}
	for changed := true; changed; {
		changed = slices.ContainsFunc(r.reflections(x), func(y []float64) bool {
			return accept(y, func() bool { return r.Negatives(y) < r.Negatives(x) })
		})
	}
	always := func() bool { return true }
	for _, w := range r.waves {
		for _, i := range w.phases {
			turned := math.Remainder(x[i], r.period(w, x, i))
			for _, to := range []float64{turned, turned + math.Abs(r.period(w, x, i))} {
				if to == x[i] || accept(slices.Replace(slices.Clone(x), i, i+1, to), always) {
					break
				}
			}
		}
	}
	if y := r.inOrder(x); !slices.Equal(x, y) {
		accept(y, always)
	}
	return x
}

// Negatives counts the minus signs of a point. Those of widths and rates count for more than those of amplitudes.
func (r *Regression) Negatives(x []float64) (count int) {
	for i := range x {
		if x[i] < 0 && slices.Contains(r.linear, i) {
			count++
		} else if x[i] < 0 && !r.isPhase(i) {
			count += len(x)
		}
	}
	return count
}

// reflections returns x with a negative parameter made positive: alone, with the sign of another changed, or with a phase turned or reflected; or with all those that are not linear.
func (r *Regression) reflections(x []float64) (list [][]float64) {
	with := func(x []float64, i int, value float64) []float64 {
		return slices.Replace(slices.Clone(x), i, i+1, value)
	}
	all := slices.Clone(x)
	for i := range x {
		if x[i] >= 0 || r.isPhase(i) {
			continue
		} else if !slices.Contains(r.linear, i) {
			all[i] = -x[i]
		}
		flipped := with(x, i, -x[i])
		list = append(list, flipped)
		for _, w := range r.waves {
			for _, p := range w.phases {
				half := r.period(w, x, p) / 2
				list = append(list, with(flipped, p, x[p]+half), with(flipped, p, half-x[p]))
			}
		}
		for other := range x {
			if other != i && (x[other] < 0 || r.isPhase(other) || r.shape != Squares) {
				list = append(list, with(flipped, other, -x[other]))
			}
		}
	}
	return append(list, all)
}

// inOrder returns x with the members of its families sorted alike, by the nonlinear one that spreads most: the places of peaks, mostly.
func (r *Regression) inOrder(x []float64) []float64 {
	var key []float64
	spread := func(list []float64) float64 { return slices.Max(list) - slices.Min(list) }
	for _, a := range r.guesser.Variables.Arrays {
		if members := x[a.Base:][:a.Len]; a.Len > 1 && !slices.Contains(r.linear, a.Base) && !r.isPhase(a.Base) && (key == nil || spread(members) > spread(key)) {
			key = members
		}
	}
	order, y := make([]int, len(key)), slices.Clone(x)
	for k := range order {
		order[k] = k
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(key[a], key[b]) })
	for _, a := range r.guesser.Variables.Arrays {
		if a.Len == len(key) {
			copy(y[a.Base:], Picked(x[a.Base:], order))
		}
	}
	return y
}

// Handicap returns how much χ² a point must gain to make up for its frequencies.
func (g *guesser) Handicap(x []float64) (sum float64) {
	for _, w := range g.waves {
		sum += periodogram.Occam(g.cycles(w, x))
	}
	return sum
}

// HasAliases reports whether the rows lie on a lattice, which cannot tell some frequencies apart.
func (g *guesser) HasAliases() bool { return g.waves != nil && g.waves[0].lattice > 0 }
