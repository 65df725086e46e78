package branch

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/random"
	"github.com/nadir/nadir/internal/algebra"
	"github.com/nadir/nadir/internal/exact"
	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/parallel"
	"github.com/nadir/nadir/internal/tape"
)

// This file searches the tree for every root of a system. Where the domain is infinite it works outwards, in shells.

// Equations are a system, with the region in which its roots are wanted.
type Equations struct {
	*exact.System
	Domain []interval.Interval // of the variables
	Rows   []*graph.Node       // each must be at least zero
	// Sign, unless it is 0, asks only for the minima of that times the objective. Those at its kinks count too.
	Sign    float64
	Threads int
}

// A Place is a box that could not be dropped.
type Place struct {
	Box  []interval.Interval
	At   []float64 // the unknowns at its likeliest root
	Kind PlaceKind
	// Distance is that of its nearest part from the origin, or from the bounds if they leave that out, in the variable that is farthest.
	Distance float64
}

// A PlaceKind says what is proved of a [Place].
type PlaceKind uint8

const (
	OneRoot   PlaceKind = iota
	AtMostOne           // root
	Unsettled           // it is too small to split, or rounding hides the equations there
	Curve               // roots seem to fill a curve or a region through it
	Open                // the search ended before it was done
)

// A Census has places that between them hold every root.
type Census struct {
	Places   []Place // no two that are unsettled, or on a curve, touch
	Boxes    int
	Obstacle Obstacle // why some are open
}

const (
	Effort    Obstacle = "effort"
	Multitude Obstacle = "multitude"
)

// MostRoots is the most that a search lists.
const MostRoots = 10_000

// A hunt is the state of the search.
type hunt struct {
	Equations
	Census
	domain   []interval.Interval // with the multipliers
	tape     *tape.Ranges        // the equations, the rows, the findings and any objective; then the Jacobian
	findings []algebra.Finding
	values   [][]algebra.Value // those of each unknown; nil if there is no finding
	ladders  [][]*tape.Ranges  // by equation
	workers  []*hunter
	queue    queue
	radius   float64 // of the shell
	work     int
	onCurve  bool
	roots    int
}

// Work is counted in interval operations.
const (
	glanceWork    = 100_000    // before algebra is worth its time
	hopelessWork  = 20_000_000 // on a search that may have no end
	algebraBudget = 150_000_000
)

// FindRoots takes a census. Within finite bounds it may run until ctx ends.
func FindRoots(ctx context.Context, e Equations) Census {
	h := &hunt{Equations: e, domain: append(slices.Clone(e.Domain), slices.Repeat([]interval.Interval{interval.All}, e.Unknowns-e.Variables)...)}
	if !isInfinite(h.domain) {
		if h.search(ctx, glanceWork); !slices.ContainsFunc(h.Places, func(p Place) bool { return p.Kind > AtMostOne }) {
			return h.Census
		}
	}
	h.findings = algebra.Eliminate(e.Graph, e.Unknowns, e.Equations, e.Stated(), algebraBudget)
	if numerator := e.Numerator(); numerator == nil || e.Sign != 0 {
		h.search(ctx, math.MaxInt)
	} else if h.search(ctx, 10*glanceWork); h.Obstacle == Effort {
		h.System = numerator
		h.search(ctx, math.MaxInt)
	}
	h.sample()
	h.Places = join(h.Places)
	return h.Census
}

func isInfinite(box []interval.Interval) bool {
	return slices.ContainsFunc(box, func(x interval.Interval) bool { return math.IsInf(x.Width(), 0) })
}

// IsBounded reports whether every variable is.
func (e Equations) IsBounded() bool { return !isInfinite(e.Domain) }

func (e Equations) place(box []interval.Interval, at []float64, kind PlaceKind) Place {
	return Place{slices.Clone(box), at, kind, e.distance(box)}
}

func (e Equations) distance(box []interval.Interval) (distance float64) {
	for i, d := range e.Domain {
		origin := min(max(0, d.Lo), d.Hi)
		distance = max(distance, box[i].Lo-origin, origin-box[i].Hi)
	}
	return distance
}

// remoteness orders the shells. Within finite bounds they are of depth, so that roots which pile up somewhere do not hide the others.
func (h *hunt) remoteness(b *box) float64 {
	const perDoubling = 4 // cuts of each variable
	if !h.IsBounded() {
		return h.distance(b.ranges)
	}
	return math.Exp2(float64(b.depth / (perDoubling * h.Variables)))
}

func (h *hunt) compile() {
	outputs := slices.Concat(h.System.Equations, h.Rows)
	h.values = make([][]algebra.Value, h.Unknowns)
	for _, f := range h.findings {
		if outputs = append(outputs, f.Node); f.Node.Kind == graph.Load {
			h.values[graph.Place(f.Node)] = append([]algebra.Value{}, f.Values...)
		}
	}
	if h.Objective != nil {
		outputs = append(outputs, h.Objective)
	}
	h.tape = tape.CompileRanges(h.Unknowns, graph.Place, outputs, slices.Concat(h.Jacobian...))
	const mostClimbed = 3 // unknowns; with more, one seldom outgrows the others
	isOpen := slices.ContainsFunc(h.values, func(v []algebra.Value) bool { return v == nil })
	for k := 0; k < len(h.System.Equations) && h.Unknowns <= mostClimbed && isOpen; k++ {
		h.ladders = append(h.ladders[:k], ladders(h.Graph, h.System.Equations[k], h.domain, graph.Place))
	}
}

const passesPerBox = 3 // as a rule

// cost returns the operations in one box.
func (h *hunt) cost() int {
	return passesPerBox * (h.tape.Len() + h.Unknowns*h.Unknowns*(len(h.Jacobian)+2) + 60)
}

func (h *hunt) search(ctx context.Context, limit int) {
	h.compile()
	h.Census, h.queue, h.radius, h.work, h.roots, h.onCurve = Census{}, queue{{ranges: slices.Clone(h.domain)}}, 0, 0, 0, len(h.Jacobian) < h.Unknowns
	h.workers = make([]*hunter, min(h.Threads, divesPerRound))
	for len(h.queue) > 0 && h.Obstacle == "" {
		h.round(ctx)
		h.Obstacle = h.obstacle(ctx, limit)
	}
	for _, b := range h.queue {
		h.Places = append(h.Places, h.place(b.ranges, nil, Open))
	}
}

func (h *hunt) round(ctx context.Context) {
	const widening = 8
	if h.radius < h.queue[0].lower {
		h.radius = widening * h.queue[0].lower
	}
	count := min(len(h.queue), divesPerRound)
	var outings []outing
	for _, d := range h.queue.deal(count, h.work, h.cost()*count, false) {
		outings = append(outings, outing{dive: d, onCurve: h.onCurve})
	}
	parallel.For(len(h.workers), len(outings), func(thread, k int) {
		if h.workers[thread] == nil {
			h.workers[thread] = h.newHunter()
		}
		h.workers[thread].outing = &outings[k]
		outings[k].run(h.workers[thread], ctx.Done())
	})
	for _, o := range outings {
		h.queue.take(append(o.stack, o.beyond...))
		for _, p := range o.places {
			if p.Kind <= AtMostOne {
				h.roots++
			}
		}
		h.Places, h.onCurve = append(h.Places, o.places...), h.onCurve || o.onCurve
		h.Boxes, h.work = h.Boxes+o.done, h.work+o.done*h.cost()+o.projecting
	}
}

func (h *hunt) obstacle(ctx context.Context, limit int) Obstacle {
	const (
		recurring = 100     // roots, with infinity still open, that show the search to have no end
		mostVague = 100_000 // places that are unsettled
	)
	isEndless := !h.IsBounded() && slices.ContainsFunc(h.queue, func(b *box) bool { return isInfinite(b.ranges[:h.Variables]) })
	switch {
	case len(h.queue) == 0:
		return ""
	case ctx.Err() != nil:
		return Cancelled
	case h.roots > MostRoots || isEndless && h.roots > recurring:
		return Multitude
	case h.work > limit || h.work > hopelessWork && (isEndless || len(h.Places) > h.roots) || len(h.Places) > mostVague:
		return Effort
	case len(h.queue)*(h.Unknowns+2) > roomForBoxes:
		return Memory
	}
	return ""
}

// sample looks for roots in what the search has left open, by Newton's method from plain and from random starts.
func (h *hunt) sample() {
	const mostStarts, halvings = 400, 10
	if h.Obstacle == "" || h.Obstacle == Multitude || slices.ContainsFunc(h.Places, func(p Place) bool { return p.Kind == Curve }) {
		return
	}
	w, r, plain := h.newHunter(), random.Fixed(), []float64{0, 1, -1}
	w.outing = &outing{}
	for k := 0; k < mostStarts && w.projecting < hopelessWork/2; k++ {
		start, reach := make([]float64, h.Unknowns), math.Pow(4, float64(k%4))
		for i, d := range h.domain {
			if origin := min(max(0, d.Lo), d.Hi); math.IsInf(d.Width(), 0) {
				d = d.Clip(origin-reach, origin+reach)
			}
			if start[i] = r.Uniform(d.Lo, d.Hi); k < len(plain) {
				start[i] = min(max(plain[k], d.Lo), d.Hi)
			}
		}
		if z := w.project(start, h.domain, halvings); z != nil {
			if box := isolate(pointBox(z), w.linearize); box != nil && len(h.Jacobian) >= h.Unknowns {
				h.Places = append(h.Places, h.place(box, z, AtMostOne))
			} else if w.isOnCurve(z, 0) {
				h.Places = append(h.Places, h.place(pointBox(z), z, Curve))
				return
			}
		}
	}
}

func pointBox(z []float64) (box []interval.Interval) {
	for _, x := range z {
		box = append(box, interval.Point(x))
	}
	return box
}
