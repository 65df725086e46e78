package uncertainty

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/descent"
)

// A Loss can be minimized again, with one parameter held.
type Loss struct {
	Least   float64 // at the optimum
	Rise    float64 // that is one standard error
	Options descent.Options
	// Descend returns the least loss near the start of some options, and where it is.
	Descend func(descent.Options) (value float64, at []float64, err error)
}

// ProfileLikelihood is [Estimates.ProfileOf] for those of [OfLikelihood].
func (e *Estimates) ProfileLikelihood(ctx context.Context, options descent.Options) error {
	if e.f == nil {
		return ErrNoOptimum
	}
	sign := 1.0
	if options.Maximize {
		sign = -1
	}
	return e.ProfileOf(ctx, Loss{sign * e.f.Value(e.at), 0.5, options, func(options descent.Options) (float64, []float64, error) {
		r, err := descent.Minimize(ctx, e.f, options)
		if err != nil || !r.Feasible {
			return math.NaN(), nil, err
		}
		return sign * r.Value, r.At, nil
	}})
}

// ProfileOf replaces each interval by the values of its parameter at which the others can keep the loss
// within a test at 95% (Bates and Watts, 1988). An end is a bound, or infinite, if the loss never rises that far.
func (e *Estimates) ProfileOf(ctx context.Context, loss Loss) (err error) {
	if e.f == nil {
		return ErrNoOptimum
	}
	intervals := slices.Clone(e.Intervals)
	for i := range intervals {
		for side := 0; side < 2 && e.Errors[i] > 0; side++ {
			if intervals[i][side], err = e.end(loss, i, float64(2*side-1)); err != nil {
				return err
			} else if ctx.Err() != nil {
				return ctx.Err()
			}
		}
	}
	e.Intervals, e.IsProfile = intervals, true
	return nil
}

// end finds one by secants on the root of the rise, which is nearly straight, within a bracket once there is one.
func (e *Estimates) end(loss Loss, i int, direction float64) (float64, error) {
	const steps, near, farthest, growth = 60, 1e-6, 1e9, 4 // the last two in standard errors, and for each step
	n, options := len(e.at), loss.Options
	options.Textbook, options.Restarts, options.All, options.Progress = descent.Textbook{}, 1, false, nil
	filled := func(list []float64, x float64) []float64 {
		if list == nil {
			return slices.Repeat([]float64{x}, n)
		}
		return slices.Clone(list)
	}
	options.Lower, options.Upper = filled(options.Lower, math.Inf(-1)), filled(options.Upper, math.Inf(1))
	limit := max(direction*(options.Lower[i]-e.at[i]), direction*(options.Upper[i]-e.at[i])) / e.Errors[i]
	place := func(distance float64) float64 { return e.at[i] + direction*distance*e.Errors[i] }
	inside, outside, distance, from := 0.0, math.Inf(1), e.quantile, e.at
	before, rootBefore := 0.0, 0.0
	for range steps {
		distance = min(distance, limit)
		options.Lower[i], options.Upper[i], options.Start = place(distance), place(distance), slices.Replace(slices.Clone(from), i, i+1, place(distance))
		value, at, err := loss.Descend(options)
		if err != nil {
			return 0, err
		}
		root := math.Sqrt(max(value-loss.Least, 0) / loss.Rise)
		switch {
		case math.Abs(root-e.quantile) < near, root < e.quantile && distance == limit:
			return place(distance), nil
		case root < e.quantile && distance > farthest:
			return direction * math.Inf(1), nil
		case root < e.quantile:
			inside, from = distance, at
		default:
			outside = distance
		}
		next := distance + (e.quantile-root)*(distance-before)/(root-rootBefore)
		if !(next > inside && next < min(outside, growth*distance)) {
			next = min((inside+outside)/2, growth*distance)
		}
		if before, rootBefore, distance = distance, root, next; outside-inside < near*inside {
			break
		}
	}
	return place(distance), nil
}
