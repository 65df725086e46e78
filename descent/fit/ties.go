package fit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/internal/marquardt"
	"github.com/nadir/nadir/descent/internal/periodogram"
	"github.com/nadir/nadir/descent/internal/problem"
)

// This file deals with fits that are equally good: one curve that a symmetry of the model writes in several ways, and other curves that the data cannot tell from it.

// tiedSquares is the difference in χ² within which two fits are tied: that of two standard errors.
const tiedSquares = 4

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

func areLevel(a, b descent.Minimum) bool {
	const converged = 1e-9
	return math.Abs(a.Value-b.Value) <= 4*(a.ValueError+b.ValueError)+converged*math.Abs(a.Value)
}

// plainMinima returns a result's best point and its other minima, each curve once. Those that may be reported are in their plainest forms.
func (m *Model) plainMinima(ctx context.Context, r *regression, found *descent.Result, options descent.Options) (list []descent.Minimum) {
	const rival = 1.5 // times the best loss
	all := found.Minima
	if found.Status != descent.Optimal || len(all) == 0 {
		all = append([]descent.Minimum{found.Minimum}, all...)
	}
	options.Restarts, options.All, options.Observe, options.Progress = 1, false, nil, nil
	descend := func(from descent.Minimum, x []float64) (descent.Minimum, bool) {
		defer func(start []float64) { r.start = start }(r.start)
		options.Start, r.start = x, x
		result, err := descent.Minimize(ctx, r, options)
		if err != nil || result.Status != descent.Optimal {
			return from, false
		}
		result.Hits, result.Started = from.Hits, false
		return result.Minimum, true
	}
	for _, minimum := range all {
		k := slices.IndexFunc(list, func(known descent.Minimum) bool { return areLevel(known, minimum) && r.AreAlike(known.At, minimum.At) })
		switch {
		case k >= 0 && minimum.Started:
			minimum.Hits += list[k].Hits
			list[k] = minimum
		case k >= 0:
			list[k].Hits += minimum.Hits
		default:
			list = append(list, minimum)
		}
	}
	for k, minimum := range list {
		if found.Status != descent.Optimal || minimum.Value > rival*list[0].Value && k > 0 || minimum.Started && isWhole(r.start) {
			continue
		}
		if x := m.plainest(r, minimum); !slices.Equal(x, minimum.At) {
			if plain, ok := descend(minimum, x); ok && areLevel(plain, minimum) {
				plain.Started, list[k] = minimum.Started, plain
			}
		}
	}
	if x := r.firstAlias(list[0].At); x != nil && found.Status == descent.Optimal && found.Restarts > 1 { // so that the report can say that there are some
		if alias, ok := descend(descent.Minimum{}, x); ok && !slices.ContainsFunc(list, func(known descent.Minimum) bool { return areLevel(known, alias) && r.AreAlike(known.At, alias.At) }) {
			list = slices.Insert(list, 1, alias)
		}
	}
	return list
}

// firstAlias returns a point with the first wave at its next frequency that a lattice of rows cannot tell apart, or nil.
func (g *guesser) firstAlias(from []float64) []float64 {
	if g.waves == nil || 2*g.cycles(g.waves[0], from) >= g.waves[0].lattice {
		return nil
	}
	return g.aliased(g.waves[0], from, g.cycles(g.waves[0], from)-g.waves[0].lattice)
}

// Fold moves each wave that is too fast for a lattice of rows to its lowest alias, unless the start or the bounds ask for such a one. It reports whether any moved.
func (r *regression) Fold(x []float64) (moved bool) {
	for _, w := range r.waves {
		if w.lattice == 0 || !(2*r.cycles(w, x) > w.lattice) {
			continue
		}
		asked := slices.Clone(x)
		if r.start != nil {
			asked[w.rates[0]] = r.start[w.rates[0]]
		}
		if y := r.aliased(w, x, math.Remainder(r.cycles(w, x), w.lattice)); y != nil && (r.start == nil || math.IsNaN(asked[w.rates[0]]) || 2*r.cycles(w, asked) <= w.lattice) {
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
	if !g.hold(x) {
		return nil
	}
	return x
}

// plainest returns the parameters of the same curve that have the fewest minus signs, each phase within a turn, and like terms in order.
func (m *Model) plainest(r *regression, minimum descent.Minimum) []float64 {
	const mostParameters = 40 // beyond which the pairs are too many to try
	x := slices.Clone(minimum.At)
	if len(x) > mostParameters || len(r.linear) == len(x) {
		return x
	}
	projector := marquardt.New(r, problem.NewSpace(len(x), nil, r.lower, r.upper))
	accept := func(y []float64, isBetter func() bool) bool {
		for try := range 2 {
			if try == 1 {
				projector.Project(y)
			}
			if isBetter() && r.hold(y) && areLevel(minimum, descent.Minimum{Value: r.Value(y), ValueError: minimum.ValueError}) {
				x = y
				return true
			}
		}
		return false
	}
	for changed := true; changed; {
		changed = slices.ContainsFunc(r.reflections(x), func(y []float64) bool {
			return accept(y, func() bool { return r.negatives(y) < r.negatives(x) })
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

// negatives counts the minus signs of a point. Those of widths and rates count for more than those of amplitudes.
func (r *regression) negatives(x []float64) (count int) {
	for i := range x {
		if x[i] < 0 && slices.Contains(r.linear, i) {
			count++
		} else if x[i] < 0 && !r.isPhase(i) {
			count += len(x)
		}
	}
	return count
}

// reflections returns x with a negative parameter made positive: alone, with the sign of another changed, or with a phase turned or reflected.
func (r *regression) reflections(x []float64) (list [][]float64) {
	with := func(x []float64, i int, value float64) []float64 {
		return slices.Replace(slices.Clone(x), i, i+1, value)
	}
	for i := range x {
		if x[i] >= 0 || r.isPhase(i) {
			continue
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
			if other != i && (x[other] < 0 || r.isPhase(other) || r.loss != Squares) {
				list = append(list, with(flipped, other, -x[other]))
			}
		}
	}
	return list
}

// inOrder returns x with the members of its families sorted alike, by the nonlinear one that spreads most: the places of peaks, mostly.
func (r *regression) inOrder(x []float64) []float64 {
	var key []float64
	spread := func(list []float64) float64 { return slices.Max(list) - slices.Min(list) }
	for _, a := range r.rowGraph.Variables.Arrays {
		if members := x[a.Base:][:a.Len]; a.Len > 1 && !slices.Contains(r.linear, a.Base) && !r.isPhase(a.Base) && (key == nil || spread(members) > spread(key)) {
			key = members
		}
	}
	order, y := make([]int, len(key)), slices.Clone(x)
	for k := range order {
		order[k] = k
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(key[a], key[b]) })
	for _, a := range r.rowGraph.Variables.Arrays {
		if a.Len == len(key) {
			copy(y[a.Base:], picked(x[a.Base:], order))
		}
	}
	return y
}

// noise returns the change in the loss that is a change of 1 in χ². It is 0 if the fit leaves no residuals to show that.
func (r *Result) noise() float64 {
	m := r.Model
	switch freedom := float64(m.Rows - m.Dim()); {
	case m.problem.Loss.rule().likelihood:
		return 0.5
	case m.problem.AbsoluteSigma:
		return 1
	case freedom <= 0:
		return 0
	case m.problem.Loss == Absolute:
		return r.Value / freedom / 2
	default:
		return r.Value / freedom
	}
}

// breakTies puts first, of the minima that are tied with the best, the one that the start leads to, or else that of the lowest frequencies and the fewest minus signs.
func (r *Result) breakTies(g *regression) {
	const sameFrequency = 0.1 // of the handicap: a twentieth in the frequency
	slices.SortStableFunc(r.Minima, func(a, b descent.Minimum) int {
		if areLevel(a, b) {
			return cmp.Compare(g.negatives(a.At), g.negatives(b.At))
		}
		return cmp.Compare(a.Value, b.Value)
	})
	handicap := func(m descent.Minimum) (sum float64) {
		for _, w := range g.waves {
			sum += periodogram.Occam(g.cycles(w, m.At))
		}
		return sum
	}
	var tied, others []descent.Minimum
	for _, m := range r.Minima {
		if best := r.Minima[0]; areLevel(best, m) || m.Value-best.Value <= r.noise()*(tiedSquares+max(handicap(best)-handicap(m), 0)) {
			tied = append(tied, m)
		} else {
			others = append(others, m)
		}
	}
	chosen := 0
	for k, m := range tied {
		if m.Started && g.start != nil || !(tied[chosen].Started && g.start != nil) && handicap(m) < handicap(tied[chosen])-sameFrequency {
			chosen = k
		}
	}
	if tied != nil {
		r.Minimum, r.Ties = tied[chosen], len(tied)-1
		r.Minima = slices.Concat(tied[chosen:chosen+1], tied[:chosen], tied[chosen+1:], others)
		r.HasAliases = slices.ContainsFunc(r.Minima[1:len(tied)], func(m descent.Minimum) bool {
			return g.waves != nil && g.waves[0].lattice > 0 && math.Abs(handicap(m)-handicap(r.Minimum)) > 0
		})
	}
}
