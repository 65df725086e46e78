package branch

import (
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/relax"
	"github.com/nadir/nadir/internal/interval"
)

// This file judges boxes by a linear relaxation. That keeps its basis from one box to the next, so a part has only one, and one dive at a time.

// A relaxer's boxes have a range for each of the relaxation's columns, of which the variables come first.
type relaxer struct {
	*worker
	*relax.Relaxation
	region []interval.Interval // the box of the domain; nil if it is empty
	next   relax.Split

	lead       *lead // one that the dive has stopped for
	leads      int   // so far
	seen       map[string]bool
	tightening int     // work
	wandering  int     // work on neighbourhoods
	freed      float64 // the share of the whole numbers that the next neighbourhood frees
	following  int     // work on leads
}

// A lead is a point that may be near a better one.
type lead struct {
	x       []float64 // by column
	isWhole bool
}

func (p *part) newRelaxer(ctx context.Context, trusting bool) *relaxer {
	r := relax.New(ctx, relax.Problem{Graph: p.Graph, Slot: p.slot, Domain: p.domain, Whole: p.whole, Objective: p.root, Rows: p.rows, Limits: p.limits, Strict: p.strict})
	if r == nil {
		return nil
	}
	r.Trusting = trusting
	return &relaxer{Relaxation: r, region: r.Root(), seen: map[string]bool{}, freed: 0.3}
}

// usesIntervals reports whether the bounds of a worker are worth their time too. They see the signs of slopes, the basin, and far out.
func (p *part) usesIntervals() bool {
	const few = 12
	return p.relaxer == nil || !p.relaxer.IsLinear() && len(p.variables) <= few && (p.limits == nil || !slices.Contains(p.whole, true))
}

// Rounds of cuts, at most: at the root, and in any other box.
const rootRounds, rounds = 30, 3

func (w *relaxer) prune(b *box) bool {
	w.IsSolved = false
	left := b.lower <= w.below
	if left && b.depth == 0 {
		left = w.pruneRoot(b)
	} else if left {
		left = w.pruneHalf(b)
	}
	if !left {
		if w.below < math.Inf(1) { // the plunge is over, and the lowest box is next
			w.budget = 0
		}
		return false
	}
	b.lower, w.next = max(b.lower, w.Lower(b.ranges)), w.Choose(b.ranges)
	w.noteLead(b)
	return true
}

func (w *relaxer) pruneRoot(b *box) bool {
	const passes, work = 8, 8 * patience // of tightening; and that of each
	left := w.Shrink(b.ranges, w.below)
	if left && w.centre != nil {
		w.Rescale(b.ranges, w.centre)
		w.Touch(w.centre, b.ranges)
	}
	if left && !w.Trusting {
		w.Enclose(b.ranges)
	}
	for pass, gained := 0, !w.IsLinear(); left && gained && pass < passes && (pass == 0 || w.below < math.Inf(1)); pass++ {
		if left = w.Bound(b.ranges, rootRounds); left {
			left, gained = w.tighten(b, work)
		}
		if left && gained {
			w.Rescale(b.ranges, w.centre)
		}
	}
	return left && w.Bound(b.ranges, rootRounds)
}

func (w *relaxer) pruneHalf(b *box) bool {
	isUpper := b.ranges[b.split.Column].Lo >= b.split.At
	left := w.Shrink(b.ranges, w.below, b.split.Column) && w.pruneByIntervals(b) && w.Bound(b.ranges, rounds)
	w.Learn(b.split, isUpper, left, w.below)
	// Splitting a real number gains little unless the ranges that it bears on follow. Where plans matter more than a proof, that gets less of the work.
	share := map[bool]float64{false: 2.0 / 3, true: 1.0 / 4}[w.Trusting]
	if left && w.IsWhole() && !w.IsLinear() && float64(w.tightening) < share*float64(w.Work()) {
		left, _ = w.tighten(b, w.Work()/8+patience)
		return left && w.Bound(b.ranges, rounds)
	}
	return left
}

// runRelaxed runs the dive of a task whose part has a relaxer.
func (t *task) runRelaxed(done <-chan struct{}) {
	r := t.relaxer
	if r.worker == nil {
		r.worker = t.newWorker()
	}
	r.task, t.work = t, -r.Work()
	t.run(r, done)
	t.work += r.Work()
}

func (w *relaxer) tighten(b *box, work int) (left, gained bool) {
	before := w.Work()
	left, gained = w.Tighten(b.ranges, work)
	w.tightening += w.Work() - before
	return left, gained
}

func (w *relaxer) pruneByIntervals(b *box) bool {
	if !w.usesIntervals() {
		return true
	}
	own, all := box{ranges: b.ranges[:len(w.variables)], lower: b.lower}, make([]int, len(w.variables))
	for i := range all {
		all[i] = i
	}
	if !w.worker.prune(&own) {
		return false
	}
	b.lower = own.lower
	return w.Shrink(b.ranges, w.below, all...)
}

// noteLead ends the dive if its solution is worth a local solve. Those get a share of the work, which is greater for whole numbers that are new.
func (w *relaxer) noteLead(b *box) {
	const forFraction, forKnown, forNew = 0.1, 0.2, 2
	share, plan := forFraction, []byte(nil)
	if w.IsWhole() {
		for i, isWhole := range w.whole {
			if isWhole {
				plan = binary.AppendVarint(plan, int64(math.Round(w.X[i])))
			}
		}
		if share = forNew; w.seen[string(plan)] {
			share = forKnown
		}
	}
	// If there is nothing to split, only the want of its point keeps the box open.
	if w.IsSolved && (w.next.Column < 0 || float64(w.following) <= share*float64(w.Work())) {
		w.lead, w.budget, w.seen[string(plan)] = &lead{slices.Clone(w.X), w.IsWhole()}, 0, true
	}
}

// split takes the relaxation's choice, and failing that the widest variable.
func (w *relaxer) split(b *box) (variable int, at float64, lowerFirst bool) {
	s := w.next
	if s.Column < 0 {
		for i := range w.slopes {
			w.slopes[i] = interval.All
		}
		// Without a solution to go by, whole numbers come first: they run out.
		s.At = math.NaN()
		for i, isWhole := range w.whole {
			if width := b.ranges[i].Width(); isWhole && width > 0 && width < math.Inf(1) && s.Column < 0 {
				s.Column = i
			}
		}
		if s.Column < 0 {
			s.Column = w.widest(&box{ranges: b.ranges[:len(w.variables)]})
		}
	}
	if s.Column >= 0 && math.IsNaN(s.At) {
		if s.At = cutAt(b.ranges[s.Column], w.IsWholeColumn(s.Column)); !splittable(b.ranges[s.Column]) {
			return -1, 0, false
		}
		s.LowerFirst = s.At > 0
	}
	if s.Column >= 0 {
		b.split = s
	}
	return s.Column, s.At, s.LowerFirst
}
