package local

import "context"

// A Course is a descent in several legs, with other work between them.
type Course interface {
	// Plan turns the settings for a whole descent into those for a leg; see [Descender].
	Plan(limit int, refitting bool) (int, bool)
	// Depart prepares a lane for a leg from x. It may change the sizes.
	Depart(lane int, leg *Leg, x, size []float64)
	// Arrive judges the end of a leg. It either sets leg.From and leg.Step for
	// another, or returns the end of the whole descent, as it must if leg.Last is set.
	Arrive(lane int, leg *Leg, end Endpoint) (_ Endpoint, again bool)
	// Spent returns the evaluations that it has made itself since it was last called.
	Spent() int
}

// A Leg is one stretch of a [Course].
type Leg struct {
	Number int // from 1
	From   []float64
	Step   float64
	Last   bool
}

// A Relay is the [Descender] that follows a course. It stands between the descender of the legs and the source.
type Relay struct {
	inner  Descender
	course Course
	from   Source
	legs   []Leg // by lane
}

// NewRelay returns a relay with that many lanes.
func NewRelay(inner Descender, course Course, lanes int) *Relay {
	return &Relay{inner: inner, course: course, legs: make([]Leg, lanes)}
}

func (r *Relay) Reset(limit int, refitting bool) {
	r.inner.Reset(r.course.Plan(limit, refitting))
	for lane := range r.legs {
		r.legs[lane].Number = 0
	}
}

func (r *Relay) Run(ctx context.Context, from Source, iterations int) bool {
	r.from = from
	return r.inner.Run(ctx, r, iterations)
}

func (r *Relay) Abandon(from Source) {
	r.from = from
	for lane := range r.legs {
		r.legs[lane].Last = true
	}
	r.inner.Abandon(r)
}

func (r *Relay) Spent() int { return r.inner.Spent() + r.course.Spent() }

func (r *Relay) Start(lane int, x, size []float64) float64 {
	leg := &r.legs[lane]
	if leg.Number == 0 {
		leg.Step, leg.Last = r.from.Start(lane, x, size), false
	} else {
		copy(x, leg.From)
	}
	if leg.Step == 0 {
		return 0
	}
	leg.Number++
	r.course.Depart(lane, leg, x, size)
	return leg.Step
}

func (r *Relay) Finish(lane int, end Endpoint) {
	if end, again := r.course.Arrive(lane, &r.legs[lane], end); !again {
		r.legs[lane].Number = 0
		r.from.Finish(lane, end)
	}
}
