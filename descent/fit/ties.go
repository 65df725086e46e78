package fit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/internal/regress"
)

// This file deals with fits that are equally good: one curve that a symmetry of the model writes in several ways, and other curves that the data cannot tell from it.

// tiedSquares is the difference in χ² within which two fits are tied: that of two standard errors.
const tiedSquares = 4

func areLevel(a, b descent.Minimum) bool {
	const converged = 1e-9
	return math.Abs(a.Value-b.Value) <= 4*(a.ValueError+b.ValueError)+converged*math.Abs(a.Value)
}

// plainMinima returns a result's best point and its other minima, each curve once. Those that may be reported are in their plainest forms.
func (m *Model) plainMinima(ctx context.Context, r *regress.Regression, found *descent.Result, options descent.Options) (list []descent.Minimum) {
	const rival = 1.5 // times the best loss
	all := found.Minima
	if found.Status != descent.Optimal || len(all) == 0 {
		all = append([]descent.Minimum{found.Minimum}, all...)
	}
	options.Restarts, options.All, options.Observe, options.Progress = 1, false, nil, nil
	descend := func(from descent.Minimum, x []float64) (descent.Minimum, bool) {
		defer func(start []float64) { r.Start = start }(r.Start)
		options.Start, r.Start = x, x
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
		if found.Status != descent.Optimal || minimum.Value > rival*list[0].Value && k > 0 || minimum.Started && isWhole(r.Start) {
			continue
		}
		isLevel := func(value float64) bool {
			return areLevel(minimum, descent.Minimum{Value: value, ValueError: minimum.ValueError})
		}
		if x := r.Plainest(minimum.At, isLevel); !slices.Equal(x, minimum.At) {
			if plain, ok := descend(minimum, x); ok && areLevel(plain, minimum) {
				plain.Started, list[k] = minimum.Started, plain
			}
		}
	}
	if x := r.FirstAlias(list[0].At); x != nil && found.Status == descent.Optimal && found.Restarts > 1 { // so that the report can say that there are some
		if alias, ok := descend(descent.Minimum{}, x); ok && !slices.ContainsFunc(list, func(known descent.Minimum) bool { return areLevel(known, alias) && r.AreAlike(known.At, alias.At) }) {
			list = slices.Insert(list, 1, alias)
		}
	}
	return list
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
func (r *Result) breakTies(g *regress.Regression) {
	const sameFrequency = 0.1 // of the handicap: a twentieth in the frequency
	slices.SortStableFunc(r.Minima, func(a, b descent.Minimum) int {
		if areLevel(a, b) {
			return cmp.Compare(g.Negatives(a.At), g.Negatives(b.At))
		}
		return cmp.Compare(a.Value, b.Value)
	})
	handicap := func(m descent.Minimum) float64 { return g.Handicap(m.At) }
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
		if m.Started && g.Start != nil || !(tied[chosen].Started && g.Start != nil) && handicap(m) < handicap(tied[chosen])-sameFrequency {
			chosen = k
		}
	}
	if tied != nil {
		r.Minimum, r.Ties = tied[chosen], len(tied)-1
		r.Minima = slices.Concat(tied[chosen:chosen+1], tied[:chosen], tied[chosen+1:], others)
		r.HasAliases = slices.ContainsFunc(r.Minima[1:len(tied)], func(m descent.Minimum) bool {
			return g.HasAliases() && handicap(m) != handicap(r.Minimum)
		})
	}
}
