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
	run := &Run{Behaviour: Unfinished, Iterations: path.Iterations, Rate: nan, Distance: nan, StableRate: nan, BestRate: nan, Condition: nan}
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
		barely   = 1e-9 // above the stable rate, a run still oscillates rather than diverges
		unstable = 0.95 // of the stable rate; below that, steps that reverse die away
		enough   = 100  // iterations, after which a run that has not arrived is crawling
	)
	resting := path.Iterations < settings.Iterations
	switch {
	case path.BlewUp && path.End.Value != math.Inf(-1) || path.Peak && (settings.Rate > run.StableRate*(1+barely) || settings.Undamped):
		v.Status, v.Cause, run.Behaviour = Diverged, "", Diverging
	case j.hasArrived(path, goal, gaps):
		v.Status, v.Cause, run.Behaviour = Optimal, "", Converged
		lanes.Scale(gaps, 2)
		v.Kind, v.Free, v.AtError, v.ValueError = goal.Kind, goal.Free, gaps, max(v.ValueError, path.End.Value-goal.Value)
	case resting && j.isSaddle(path, goal, v.Gradient, run.Distance):
		run.Behaviour = Saddle
	case goal.Status == NotAttained:
		v = goal
	case goal.Status == Unbounded:
		v.Status, v.Cause, v.Escape = Unbounded, "", goal.Escape
	case path.Reversing && settings.Rated && !(settings.Rate < unstable*run.StableRate && goal.Kind != Kink):
		run.Behaviour = Oscillating
	case settings.Rated && (path.Iterations >= enough || resting && settings.Decay < 1):
		run.Behaviour = Crawling
	}
	return v, run
}

// hasArrived reports whether a path ends at its goal, as far as a plot or a table would show.
func (j Judge) hasArrived(path textbook.Path, goal *Verdict, gaps []float64) bool {
	const (
		place = 1e-3 // of each variable's length
		fall  = 1e-7 // of the whole fall may be left; near a minimum that is about the square of the above
	)
	for i, gap := range gaps {
		if !(gap <= place*j.Length(i, path.End.X[i])) {
			return false
		}
	}
	whole := max(path.Start.Value-goal.Value, place*math.Abs(goal.Value))
	return goal.Status == Optimal && path.End.Value-goal.Value <= fall*whole+safety*path.End.Noise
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
