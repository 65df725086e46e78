package fit

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/internal/branch"
	"github.com/nadir/nadir/descent/internal/verdict"
)

// fitWhole fits with some parameters as whole numbers. It branches on fits that let them be any, and then takes them as known: they have no errors.
func (m *Model) fitWhole(ctx context.Context, options descent.Options) (r *Result, err error) {
	settings, integer := branch.Settings{Lower: options.Lower, Upper: options.Upper, Whole: make([]bool, m.Dim()), Work: 1}, options.Integer
	for _, i := range integer {
		settings.Whole[i] = true
	}
	options.Integer = nil
	within := func(lower, upper, start []float64) descent.Options {
		o := options
		if o.Lower, o.Upper = lower, upper; start != nil {
			o.Start, o.Restarts = start, 1
		}
		return o
	}
	best, proof := branch.Enumerate(ctx, settings, func(lower, upper, start []float64) *verdict.Verdict {
		relaxed, fault := m.Fit(ctx, within(lower, upper, start))
		if err = errors.Join(err, fault); fault != nil {
			return &verdict.Verdict{Broken: true}
		}
		return &verdict.Verdict{Status: verdict.Status(relaxed.Status), Value: relaxed.Value, At: relaxed.At, Broken: !relaxed.Feasible || math.IsNaN(relaxed.Value)}
	})
	if err != nil {
		return nil, err
	} else if best == nil {
		return nil, errors.Join(ctx.Err(), errors.New("no fit was found with whole numbers for those parameters; check the constraints, or give --bounds"))
	}
	lower, upper := slices.Clone(options.Lower), slices.Clone(options.Upper)
	for _, i := range integer {
		lower[i], upper[i] = best[i], best[i]
	}
	if r, err = m.Fit(context.WithoutCancel(ctx), within(lower, upper, best)); err == nil && !proof.Proved && r.Status == descent.Optimal {
		r.Status, r.Cause, r.Integer, r.Bound = descent.Stopped, descent.Gap, integer, proof.Lower
	}
	return r, err
}
