// Package local holds what the local methods share: the way that descents get
// their starts and hand back their ends, the evaluation of single points, and damping.
package local

import (
	"context"
	"math"

	"github.com/nadir/nadir/descent/internal/problem"
)

// FirstStep is the length of a descent's first step, relative to the variables'
// sizes. It is short, so that a start tends to reach the basin it lies in.
const FirstStep = 0.01

// A descent in bulk has converged at a change this small: relative to the value or, where that
// tends to zero, to the variables' sizes. That tells minima apart; the polish adds the other digits.
const (
	ValueTolerance = 1e-11
	StepTolerance  = 1e-10
)

// Margin is how many times its last step a descent may still be from its minimum, as when it converges linearly at 0.99.
const Margin = 100

// A Descender runs a descent in each of its lanes. A lane that has finished takes the next start.
type Descender interface {
	// Reset makes it as good as new, so that a batch does not depend on the one before. It sets
	// the most iterations for one descent, and whether the sizes that come with starts may be far from right.
	Reset(limit int, refitting bool)
	// Run makes at most the given number of iterations, and reports whether any lane is still busy.
	Run(ctx context.Context, from Source, iterations int) bool
	// Abandon ends every descent where it stands.
	Abandon(from Source)
	// Spent returns the evaluations since it was last called.
	Spent() int
}

// A Source hands out starts and takes back endpoints.
type Source interface {
	// Start fills in a point and a size for each variable, and returns the
	// length of the first step in those sizes. It returns 0 to leave the lane idle.
	Start(lane int, x, size []float64) (step float64)
	// Finish receives the end of the lane's descent. It must copy what it keeps.
	Finish(lane int, end Endpoint)
}

// A Race is a Source that has no use for a descent unless it ends below some value.
type Race interface {
	ToBeat(lane int) float64
}

// An Endpoint is where a descent stopped. Its last step shows how sharp it is.
type Endpoint struct {
	X      []float64
	Value  float64 // NaN if the start had none; +Inf if the descent failed, and then Slack says how badly
	Slack  float64 // the value may be this far above the minimum's
	Radius float64 // and the point this far from it, relative to the space's lengths

	Unfinished bool // it ran out of iterations
}

// Level reports whether two endpoints could have the same value.
func (a *Endpoint) Level(b *Endpoint) bool {
	return math.Abs(a.Value-b.Value) <= a.Slack+b.Slack+10*ValueTolerance*math.Abs(a.Value)
}

// Near reports whether two endpoints could be the same point.
func (a *Endpoint) Near(b *Endpoint, in *problem.Space) bool {
	const (
		widest   = 1e-3 // of the scale: however blurred, points further apart are polished apart
		resolved = 1e-7 // of a coordinate: values alone place a minimum to half the digits
	)
	radius := min(a.Radius+b.Radius+StepTolerance, widest)
	for i, x := range a.X {
		if math.Abs(x-b.X[i]) > radius*in.Scale[i]+resolved*math.Abs(x) {
			return false
		}
	}
	return true
}

// A Single is the source of one start. It keeps the end.
type Single struct {
	X, Size []float64
	End     Endpoint
	used    bool
}

func (s *Single) Start(_ int, x, size []float64) float64 {
	if s.used {
		return 0
	}
	s.used = true
	copy(x, s.X)
	copy(size, s.Size)
	return FirstStep
}

func (s *Single) Finish(_ int, end Endpoint) {
	s.End = end
	s.End.X = append([]float64(nil), end.X...)
}
