package verdict

import (
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/newton"
	"github.com/nadir/nadir/descent/internal/textbook"
	"github.com/nadir/nadir/internal/lanes"
)

// This file judges the run of a textbook method, by comparing its end with where a polish leads from there.

// Diagnose returns the verdict on the end of a path, which it leaves unpolished, and says how the run went.
func (j Judge) Diagnose(path textbook.Path, settings textbook.Settings) (*Verdict, *Run) {
	nan := math.NaN()
	run := &Run{Behaviour: Unfinished, Iterations: path.Iterations, Value: path.End.Value, Rate: nan, Distance: nan, StableRate: nan, BestRate: nan, Condition: nan}
	if settings.Rated {
		run.Rate = settings.Rate
	}
	j.MeasureNoise(&path.End)
	v := j.stopped(&path.End, Iterations)
	if j.Cancelled() {
		return v, run
	}
	from := &path.End
	if path.BlewUp || path.Peak {
		from = &path.Start
	}
	goal, bottom := j.Polish(from.X, local.Unlimited), from.X
	gaps := make([]float64, j.N)
	for i, x := range path.End.X {
		gaps[i] = math.Abs(x - goal.At[i])
	}
	if goal.Status == Optimal {
		bottom, run.Distance = goal.At, lanes.Norm(gaps)
	}
	j.advise(run, j.At(bottom), settings)
	if from == &path.Start && !(settings.Rate > run.StableRate) { // it failed on the way
		j.advise(run, &path.Start, settings)
	}

	const (
		barely = 1e-9 // above the stable rate, a run still oscillates rather than diverges
		enough = 100  // iterations, after which a run that has not arrived is crawling
	)
	resting := path.Iterations < settings.Iterations
	switch {
	case path.BlewUp && path.End.Value != math.Inf(-1) || path.Peak && (settings.Rate > run.StableRate*(1+barely) || settings.Undamped):
		v.Status, v.Cause, run.Behaviour = Diverged, "", Diverging
	case j.hasArrived(path, goal, gaps):
		v.Status, v.Cause, run.Behaviour = Optimal, "", Converged
		v.Kind, v.Free = goal.Kind, goal.Free
	case resting && j.isSaddle(path, goal, v.Gradient, run.Distance):
		run.Behaviour = Saddle
	case goal.Status == NotAttained:
		v, goal.At, goal.AtError = goal, path.End.X, nil
	case goal.Status == Unbounded:
		v.Status, v.Cause, v.Escape = Unbounded, "", goal.Escape
	case settings.Rated && isOscillating(path, goal, settings, run):
		run.Behaviour = Oscillating
	case settings.Rated && (path.Iterations >= enough || resting && settings.Decay < 1):
		run.Behaviour = Crawling
	}
	if settings.Rated && goal.Status == Optimal && (v.Status == Stopped && run.Behaviour != Saddle || v.Status == Diverged) {
		least, most := newton.Extremes(j.Evaluator, j.At(bottom))
		run.Missed = &textbook.Goal{Value: goal.Value, Enough: arrival(path, goal), Least: least, Most: most}
	}
	return v, run
}

// isOscillating reports whether a run is held up by going past the minimum, rather than by falling short of it.
func isOscillating(path textbook.Path, goal *Verdict, settings textbook.Settings, run *Run) bool {
	if settings.Momentous && settings.Momentum > 0 && 2*path.LastRise > path.Iterations { // it rings
		return true
	}
	// Below the best rate, steps that reverse die away before the others do.
	return path.Reversing && !(settings.Rate <= run.BestRate && goal.Kind != Kink)
}

// The share of each variable's length, and of the whole fall, that may be left of a
// run that has arrived. Near a minimum, the second is about the square of the first.
const nearPlace, nearValue = 1e-3, 1e-7

// arrival returns the value below which a path is as good as at its goal.
func arrival(path textbook.Path, goal *Verdict) float64 {
	return goal.Value + nearValue*max(path.Start.Value-goal.Value, nearPlace*math.Abs(goal.Value))
}

// hasArrived reports whether a path ends at its goal, as far as a plot or a table would show.
func (j Judge) hasArrived(path textbook.Path, goal *Verdict, gaps []float64) bool {
	for i, gap := range gaps {
		if !(gap <= nearPlace*j.Length(i, path.End.X[i])) {
			return false
		}
	}
	return goal.Status == Optimal && path.End.Value <= arrival(path, goal)+safety*path.End.Noise
}

// isSaddle reports whether a path that has come to rest did so where the slope vanishes, and no minimum is near.
func (j Judge) isSaddle(path textbook.Path, goal *Verdict, slope, distance float64) bool {
	const (
		level = 1e-5 // of the fall so far: what the slope would add over the variables' size
		near  = 0.1  // of that size
	)
	if !(slope*lanes.Norm(j.Scale) <= level*(path.Start.Value-path.End.Value)) {
		return false
	}
	least, _ := newton.Extremes(j.Evaluator, &path.End)
	return least < 0 || !(distance < near*slices.Max(j.Scale))
}

// advise fills in the rates that the curvature at p allows.
func (j Judge) advise(run *Run, p *local.Point, settings textbook.Settings) {
	least, most := newton.Extremes(j.Evaluator, p)
	if !(most > 0 && finite(most)) {
		return
	}
	run.Condition = math.NaN()
	if least > newton.LeastDamping*most {
		run.Condition = most / least
	}
	if settings.Stable != nil {
		limit := settings.Stable(settings.Momentum)
		run.StableRate, run.BestRate = limit/most, limit/(most+least)
		if math.IsNaN(run.Condition) {
			run.BestRate = run.StableRate / 2
		}
	}
}
