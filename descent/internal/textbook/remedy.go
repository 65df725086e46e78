package textbook

import (
	"context"

	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/format"
)

// A Remedy is described where package descent makes it public.
type Remedy struct {
	Rate, Momentum, Decay float64
	Value                 float64
	Iterations            int // 0 unless it arrives
}

// A Goal is the minimum that a path was heading for.
type Goal struct {
	Value, Enough float64 // a run that is as low as the second has arrived
	Least, Most   float64 // the extreme curvatures there
}

// FindRemedy tries other settings from the start of a path that fell short. It returns those that did
// best, or nil if none did clearly better. Theory only proposes: it holds near a minimum, and for few of the rules.
func FindRemedy(ctx context.Context, p *problem.Problem, path Path, settings Settings, goal Goal) (best *Remedy) {
	const (
		factor     = 3    // by which to try the rate higher and lower
		clearly    = 0.5  // of the remaining gap
		safely     = 0.95 // of the best rate, which is near the stable one, so that rounding cannot pass that
		foldings   = 10   // by a factor of e, of a decaying rate over a whole run
		affordable = 1e8  // operations in a run; past that the trials would be felt
	)
	if float64(path.Evaluations)*float64(p.Objective.Cost(1)) > affordable {
		return nil
	}
	trials := []Settings{settings, settings}
	trials[0].Rate, trials[1].Rate = format.Round(settings.Rate*factor, 2), format.Round(settings.Rate/factor, 2)
	other := settings
	switch {
	case settings.Tuned != nil && goal.Least > 0:
		rate, momentum := settings.Tuned(goal.Least, goal.Most)
		other.Rate, other.Momentum, other.Decay = format.Round(safely*rate, 2), belowOne(1-momentum, 2), 1
	case settings.Decay < 1:
		other.Decay = 1
	default: // steps that do not shrink with the gradient must be made to
		other.Decay = belowOne(min(foldings/float64(settings.Iterations), 0.1), 1)
	}
	gap := clearly * (path.End.Value - goal.Value)
	if path.BlewUp || path.Peak {
		gap = clearly * (path.Start.Value - goal.Value)
	}
	for _, trial := range append(trials, other) {
		r, lastAbove := Remedy{Rate: trial.Rate, Momentum: trial.Momentum, Decay: trial.Decay}, 0
		run := Follow(ctx, p, &path.Start, trial, func(it Iterate) {
			if !(it.Value <= goal.Enough) {
				lastAbove = it.Iteration
			}
		})
		if r.Value = p.Sign * run.End.Value; run.End.Value <= goal.Enough {
			r.Iterations = lastAbove + 1
		}
		switch {
		case run.BlewUp || ctx.Err() != nil:
		case best != nil && best.Iterations > 0:
			if r.Iterations > 0 && r.Iterations < best.Iterations {
				best = &r
			}
		case r.Iterations > 0 || run.End.Value-goal.Value < gap:
			best, gap = &r, run.End.Value-goal.Value
		}
	}
	return best
}

// belowOne returns 1 less a gap of that many digits, as the number that a user would type.
func belowOne(gap float64, digits int) float64 {
	return format.Round(1-format.Round(gap, digits), format.Shown)
}
