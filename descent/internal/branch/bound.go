package branch

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/tape"
)

// This file bounds the objective on one box, and shrinks the box.

// A worker is one thread's memory for a part.
type worker struct {
	*task
	over, at                      *tape.Enclosure // the box, and a point in it
	before, point, slopes, wanted []interval.Interval
	climber                       climber
}

func (p *part) newWorker() *worker {
	n := len(p.variables)
	return &worker{over: p.tape.NewEnclosure(), at: p.tape.NewEnclosure(), before: make([]interval.Interval, n), point: make([]interval.Interval, n),
		slopes: make([]interval.Interval, n), wanted: append([]interval.Interval{{}}, p.limits...), climber: newClimber(p.ladders)}
}

// prune raises a box's lower bound and cuts away what it can. It reports whether anything is left.
func (w *worker) prune(b *box) bool {
	const passes = 8 // each must halve some range to earn the next
	for range passes {
		copy(w.before, b.ranges)
		if left := b.lower <= w.below && w.pass(b); !left || b.lower > w.below {
			return false
		}
		shrunk := false
		for i, x := range b.ranges {
			shrunk = shrunk || x.Width() < 0.5*w.before[i].Width()
		}
		if !shrunk {
			break
		}
	}
	return w.round(b)
}

func (w *worker) pass(b *box) bool {
	if left := w.trim(b); !left {
		return false
	}
	if left := w.round(b); !left {
		return false
	}
	w.over.Start(b.ranges)
	value, inside := w.over.Output(values, 0), true
	for k, limit := range w.limits {
		row := w.over.Output(values, 1+k)
		if !row.Meets(limit) {
			return false
		}
		inside = inside && row.Flaws == 0 && !row.Contains(0)
	}
	b.lower = max(b.lower, value.Lo)
	if value.IsEmpty() || b.lower > w.below {
		return false
	}
	w.wanted[0] = interval.Of(math.Inf(-1), w.below)
	if possible := w.over.Narrow(b.ranges, w.wanted) && w.round(b); !possible {
		return false
	}
	w.over.Continue(slopes)
	w.readSlopes(slopes, value)
	if inside {
		return w.descend(b, value) && w.centred(b, 0)
	}
	last := 1 + len(w.limits)
	w.over.Continue(lagrangianSlopes)
	w.readSlopes(lagrangianSlopes, w.over.Output(values, last))
	return w.centred(b, last)
}

// round takes the ranges of whole numbers inwards, and reports whether anything is left.
func (w *worker) round(b *box) bool {
	for i, x := range b.ranges {
		if w.whole[i] {
			if b.ranges[i] = x.Clip(math.Ceil(x.Lo)+0, math.Floor(x.Hi)+0); b.ranges[i].IsEmpty() {
				return false
			}
		}
	}
	return true
}

// readSlopes takes a gradient from the tape. It says nothing where the function jumps or has gaps.
func (w *worker) readSlopes(stage int, value interval.Interval) {
	for i := range w.slopes {
		w.slopes[i] = w.over.Output(stage, i)
		if !value.Continuous() || w.slopes[i].Flaws&interval.Gap != 0 {
			w.slopes[i] = interval.All
		}
	}
}

// descend shrinks a box without active constraints to its lowest face, in each variable whose slope keeps its sign.
// If the function is smooth there and the face is not a bound, then lower points lie beyond it, and the box can go.
func (w *worker) descend(b *box, value interval.Interval) bool {
	smooth := value.Flaws == 0 && !slices.ContainsFunc(w.before, func(x interval.Interval) bool { return math.IsInf(x.Width(), 0) })
	for i, slope := range w.slopes {
		x := &b.ranges[i]
		switch {
		case smooth && !w.whole[i] && (slope.Lo > 0 && x.Lo > w.domain[i].Lo || slope.Hi < 0 && x.Hi < w.domain[i].Hi):
			return false
		case x.Lo > math.Inf(-1) && (slope.Lo >= 0 || math.IsInf(x.Hi, 0) && w.climber.climbs(b.ranges, i, 1, 1)):
			x.Hi = x.Lo
		case x.Hi < math.Inf(1) && (slope.Hi <= 0 || math.IsInf(x.Lo, 0) && w.climber.climbs(b.ranges, i, -1, 1)):
			x.Lo = x.Hi
		case slope.Lo == 0 && slope.Hi == 0:
			*x = interval.Point(min(max(0, x.Lo), x.Hi))
		}
	}
	return true
}

// centred applies the mean value theorem to an output of the first stage, whose gradient is in
// w.slopes. Its centre is the one that gives the best bound (Baumann, 1988), and is tried as a better point.
func (w *worker) centred(b *box, output int) bool {
	for i, x := range b.ranges {
		at, slope := cut(x), w.slopes[i]
		if best := (slope.Hi*x.Lo - slope.Lo*x.Hi) / slope.Width(); lanes.Finite(best) && output == 0 {
			at = min(max(best, x.Lo), x.Hi)
		}
		if w.whole[i] {
			at = math.Round(at)
		}
		w.point[i] = interval.Point(at)
	}
	w.at.Start(w.point)
	if value := w.reached(w.at); value < w.upper {
		w.upper, w.best = value, w.best[:0:0]
		for _, x := range w.point {
			w.best = append(w.best, x.Lo)
		}
		w.below = min(w.below, value)
	}
	sum := w.at.Output(values, output)
	change := func(i int) interval.Interval { return w.slopes[i].Mul(b.ranges[i].Sub(w.point[i])) }
	for i := range b.ranges {
		sum = sum.Add(change(i))
	}
	if !(sum.Lo > math.Inf(-1)) {
		return true
	}
	b.lower = max(b.lower, sum.Lo)
	if b.lower > w.below {
		return false
	}
	// What one variable may add is limited by what the others must.
	for i, slope := range w.slopes {
		if x := &b.ranges[i]; !slope.Contains(0) && !x.IsPoint() && w.below < math.Inf(1) {
			room := interval.Point(w.below).Sub(interval.Point(sum.Lo)).Add(interval.Point(change(i).Lo))
			limit := w.point[i].Add(interval.Of(math.Inf(-1), room.Hi).Div(slope))
			*x = x.Clip(limit.Lo, limit.Hi)
			if x.IsEmpty() {
				return false
			}
		}
	}
	return true
}

// reached returns a value that is proved to be reached, or bettered, at a feasible point that a tape has run on; or else +Inf.
func (p *part) reached(e *tape.Enclosure) float64 {
	for k := range p.limits {
		if !p.holds(e, k) {
			return math.Inf(1)
		}
	}
	if value := e.Output(values, 0); value.Flaws&interval.Gap == 0 && !value.IsEmpty() {
		return value.Hi
	}
	return math.Inf(1)
}

func (p *part) holds(e *tape.Enclosure, k int) bool {
	row := e.Output(values, 1+k)
	return row.Flaws&interval.Gap == 0 && row.Lo >= p.limits[k].Lo && row.Hi <= p.limits[k].Hi && !(p.strict[k] && row.Contains(0))
}
