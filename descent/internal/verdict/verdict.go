// Package verdict finds out what the end of a descent is. It takes the point to full accuracy, and the
// curvature there settles most. The others are probed, and a descent that never arrives gets a verdict that says why.
//
// The types in this file are described where package descent makes them public.
package verdict

import (
	"github.com/nadir/nadir/descent/internal/textbook"
	"github.com/nadir/nadir/internal/lanes"
)

type Status string

const (
	Optimal     Status = "optimal"
	Unbounded   Status = "unbounded"
	NotAttained Status = "not-attained"
	Infeasible  Status = "infeasible"
	Diverged    Status = "diverged"
	Undefined   Status = "undefined"
	Stopped     Status = "stopped"
)

type Kind string

const (
	Strict       Kind = "strict"
	Flat         Kind = "flat"
	Kink         Kind = "kink"
	Inconclusive Kind = "inconclusive"
)

type Cause string

const (
	Cancelled  Cause = "cancelled"
	Iterations Cause = "iterations"
	Underflow  Cause = "underflow"
	Precision  Cause = "precision"
	Unverified Cause = "unverified"
	Gap        Cause = "gap"
)

type Behaviour string

const (
	Converged   Behaviour = "converged"
	Diverging   Behaviour = "diverged"
	Oscillating Behaviour = "oscillating"
	Crawling    Behaviour = "crawling"
	Unfinished  Behaviour = "unfinished"
	Saddle      Behaviour = "saddle"
)

type Run struct {
	Behaviour                                              Behaviour
	Iterations                                             int
	Rate, Value, Distance, StableRate, BestRate, Condition float64
	Missed                                                 *textbook.Goal // nil unless other settings might reach it
}

type Escape struct {
	Variable int
	Limit    float64
}

type Row struct {
	Slack      float64
	Active     bool
	Multiplier float64
}

// A Verdict is what an endpoint turned out to be.
type Verdict struct {
	Status     Status
	Value      float64
	At         []float64
	ValueError float64
	AtError    []float64
	Kind       Kind
	Boundary   bool
	Free       []int
	Escape     *Escape
	Cause      Cause
	Gradient   float64
	Rows       []Row

	Broken  bool // the point breaks the rows
	Blank   bool // it has no curvature at all
	Plateau bool // a flat minimum that is level far in some direction
}

// IsFlat reports whether many points share the verdict, which may be nil.
func (v *Verdict) IsFlat() bool { return v != nil && (v.Kind == Flat || v.Status == NotAttained) }

// Is reports whether there is a verdict, and it has that status.
func (v *Verdict) Is(status Status) bool { return v != nil && v.Status == status }

// Slack returns how far the value may be from the true one.
func (v *Verdict) Slack() float64 { return safety * v.ValueError }

// safety multiplies a bound on rounding, which is of first order only.
const safety = 4

func finite(x float64) bool { return lanes.Finite(x) }
