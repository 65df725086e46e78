package prove

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/roots"
)

// completed adds to a list of minima those that a census of the stationary points shows it to lack, and says whether it then has all.
func (p *prover) completed(found *descent.Result) *descent.Result {
	ctx := p.ctx
	if deadline, ok := ctx.Deadline(); ok { // half the time is left for the global bound
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	census, err := roots.Optima(ctx, p.f, roots.Options{Lower: p.options.Lower, Upper: p.options.Upper, Threads: p.options.Threads}, p.options.Maximize)
	if err != nil || found.Coverage != nil && found.Coverage.Endless && !census.Complete {
		return found
	}
	proved, options := census.Complete, p.options
	for _, point := range census.Points {
		isListed := func(m descent.Minimum) bool {
			const nearness = 1e-7
			return floats.Distance(m.At, point.At, math.Inf(1)) <= nearness*floats.Norm(point.At, math.Inf(1))+slices.Max(append([]float64{0}, m.AtError...))
		}
		if point.Curve || slices.ContainsFunc(found.Minima, isListed) {
			continue
		}
		options.Start, options.Restarts, options.All, options.Progress = point.At, 1, false, nil
		r, err := descent.Minimize(p.ctx, p.f, options)
		if err != nil || r.Status != descent.Optimal || !isListed(r.Minimum) {
			proved = false
			continue
		}
		r.Minimum.Hits, r.Minimum.Started = 0, false
		minima := append(found.Minima, r.Minimum)
		if r.Improves(found) {
			r.Coverage, r.Restarts, r.Evaluations = found.Coverage, found.Restarts, found.Evaluations
			found = r
		}
		found.Minima = minima
	}
	slices.SortStableFunc(found.Minima, func(a, b descent.Minimum) int { return cmp.Compare(p.sign*a.Value, p.sign*b.Value) })
	if proved {
		found.Coverage = &descent.Coverage{Complete: true, Proved: true}
	}
	return found
}
