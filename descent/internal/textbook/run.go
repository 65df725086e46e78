// Package textbook runs named methods exactly as they are taught, for people who want to watch them.
package textbook

import (
	"cmp"
	"context"
	"iter"
	"math"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/newton"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/random"
	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/internal/lanes"
)

// Settings are those of the public Textbook, with the defaults filled in.
type Settings struct {
	*Rule
	Rate, Momentum, Decay float64
	Iterations            int
	Tolerance             float64
	Epochs                Epochs // if not nil, an iteration is one of these
}

// Epochs gives for each pass over some data the evaluators of its batches.
type Epochs = func(epoch int) iter.Seq[func(value, gradient, x []float64)]

// An Iterate is a point on the path of a descent.
type Iterate struct {
	Iteration    int
	Value        float64
	At, Gradient []float64
	Rate         float64
}

// A Path is a finished run from one start.
type Path struct {
	Start, End  local.Point
	Iterations  int
	Evaluations int
	Reversing   bool // its last two steps were opposed
	LastRise    int  // the last iteration whose value was above the one before
	Peak        bool // it ended higher than it had ever been
	BlewUp      bool
}

// FirstPoint returns the user's start, or a random one in the domain. It has no value if none was found.
func FirstPoint(ctx context.Context, p *problem.Problem, seed uint64) *local.Point {
	e, r := local.NewEvaluator(ctx, p.Objective, p.Space), random.New(seed, 0)
	start, style := e.NewPoint(), problem.Style{Size: 3} // a few units out, as an exercise would begin
	for range problem.Redraws {
		p.First(&r, style, start.X, e.Probe)
		e.Evaluate(&start)
		if lanes.Finite(start.Value) || p.HasStart() {
			break
		}
		style = p.Style(&r, true)
	}
	return &start
}

// Follow runs a method from a start. observe may be nil.
func Follow(ctx context.Context, p *problem.Problem, start *local.Point, settings Settings, observe func(Iterate)) Path {
	s, path := newStepper(p, 1, settings), Path{Start: *start}
	highest, previous, before := math.Inf(-1), start.Value, make([]float64, p.N)
	s.observe = func(it Iterate) {
		if it.Value > previous {
			path.LastRise = it.Iteration
		}
		previous = it.Value
		path.Iterations, path.Peak, highest = it.Iteration, it.Value > highest && it.Iteration > 0, max(highest, it.Value)
		path.Reversing = lanes.Dot(before, s.change) < 0
		copy(before, s.change)
		if !s.Rated {
			it.Rate = math.NaN()
		}
		if observe != nil {
			observe(it)
		}
	}
	s.Run(ctx, &local.Single{X: start.X, Size: p.Scale}, math.MaxInt)
	path.End, path.BlewUp, path.Evaluations = local.Point{X: s.x, Gradient: s.gradient, Value: s.value[0]}, s.blewUp(0), s.Spent()
	return path
}

// ChooseRate starts from half the largest rate that is stable at the start. The
// curvature may be greater further on, so it lowers the rate until a trial run behaves.
func ChooseRate(ctx context.Context, p *problem.Problem, start *local.Point, settings Settings) (rate float64, evaluations int) {
	const (
		adamSteps = 30   // in which Adam, whose steps are about as long as its rate, should cross the variables' size
		quadratic = 0.45 // of the first-order fall; a parabola gives a half at this rate
		usual     = 0.1  // where there is neither slope nor curvature to go by
		trial     = 2000 // iterations
		halvings  = 30
		ringing   = 1.3 // rate times curvature; up to 1 no step overshoots, and 2 diverges
	)
	size := lanes.Norm(p.Scale) / math.Sqrt(float64(p.N))
	if settings.Normalized {
		return format.Round(size/adamSteps, 1), 0
	}
	e := local.NewEvaluator(ctx, p.Objective, p.Space)
	least, most := newton.Extremes(e, start)
	rate, steepness := 1/max(most, -least), local.Dot(start.Gradient, start.Gradient)
	// A step longer than the variables' own size must show that the curvature holds that far.
	e.Along(e.Probe, start.X, -rate, start.Gradient)
	if !(e.Value(e.Probe) < start.Value-quadratic*rate*steepness) {
		rate = min(rate, size/math.Sqrt(steepness))
	}
	if !(rate > 0 && lanes.Finite(rate)) {
		rate = usual
	}
	settings.Iterations = min(settings.Iterations, trial)
	if settings.Epochs != nil {
		return chooseForBatches(ctx, p, start, settings, rate)
	}
	for range halvings {
		settings.Rate = format.Round(rate, 2)
		path := Follow(ctx, p, start, settings, nil)
		evaluations += path.Evaluations
		if ctx.Err() != nil || !path.BlewUp && path.End.Value <= start.Value {
			if _, most := newton.Extremes(e, &path.End); settings.undoes || !(rate*most > ringing) {
				break
			}
		}
		rate /= 2
	}
	return settings.Rate, evaluations
}

// chooseForBatches lowers a rate for as long as that ends lower, since the noise of the batches grows with it.
func chooseForBatches(ctx context.Context, p *problem.Problem, start *local.Point, settings Settings, rate float64) (best float64, evaluations int) {
	const factor, tries, last = 3, 12, 5 // the last is the epochs whose values are added up
	lowest := math.Inf(1)
	for range tries {
		var values []float64
		settings.Rate, rate = format.Round(rate, 2), rate/factor
		path := Follow(ctx, p, start, settings, func(it Iterate) { values = append(values, it.Value) })
		sum := lanes.Sum(values[max(len(values)-last, 0):])
		if evaluations += path.Evaluations; sum >= lowest && !path.BlewUp || ctx.Err() != nil {
			break
		} else if best = settings.Rate; !path.BlewUp {
			lowest = sum
		}
	}
	return cmp.Or(best, settings.Rate), evaluations
}
