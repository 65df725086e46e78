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

	abandoned  []*box // they can be neither split nor dropped
	lead       *lead  // one that the dive has stopped for
	seen       map[string]int
	tightening int // work
	following  int // work on leads
}

// A lead is a point that may be near a better one.
type lead struct {
	x     []float64 // by column
	isDue bool      // nothing but the want of it keeps its box open
}

func (p *part) newRelaxer(ctx context.Context, trusting bool) *relaxer {
	r := relax.New(ctx, relax.Problem{Graph: p.Graph, Slot: p.slot, Domain: p.domain, Whole: p.whole, Objective: p.root, Rows: p.rows, Limits: p.limits, Strict: p.strict})
	if r == nil {
		return nil
	}
	r.Trusting = trusting
	return &relaxer{Relaxation: r, region: r.Root(), seen: map[string]int{}}
}

// usesIntervals reports whether the bounds of a worker are worth their time too. They see the signs of slopes, the basin, and far out.
func (p *part) usesIntervals() bool {
	const few = 12
	return p.relaxer == nil || !p.relaxer.IsLinear() && len(p.variables) <= few && (p.limits == nil || !slices.Contains(p.whole, true))
}

func (w *relaxer) prune(b *box) bool {
	const rootRounds, rounds, rootPasses = 30, 4, 8
	w.IsSolved = false
	left := b.lower <= w.below
	if left && b.depth == 0 {
		left = w.Shrink(b.ranges, w.below)
		if w.centre != nil {
			w.Touch(w.centre, b.ranges)
		}
		for pass, gained := 0, !w.IsLinear(); left && gained && pass < rootPasses; pass++ {
			if left = w.Bound(b.ranges, rootRounds); left {
				if !w.Trusting {
					w.Enclose(b.ranges)
				}
				left, gained = w.tighten(b, patience*8)
			}
			if left && gained {
				w.Rescale(b.ranges)
			}
		}
		left = left && w.Bound(b.ranges, rootRounds)
	} else if left {
		isUpper := b.ranges[b.split.Column].Lo >= b.split.At
		left = w.Shrink(b.ranges, w.below, b.split.Column) && w.pruneByIntervals(b) && w.Bound(b.ranges, rounds)
		w.Learn(b.split, isUpper, left, w.below)
		// Splitting a real number gains little unless the ranges that it bears on follow.
		if left && w.IsWhole() && !w.IsLinear() && w.tightening < w.Work()/2 {
			if left, _ = w.tighten(b, w.Work()/8+patience); left {
				left = w.Bound(b.ranges, rounds)
			}
		}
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
	share, isDue := 0.1, w.IsSolved && w.next.Column < 0
	if w.IsWhole() {
		var key []byte
		for i, isWhole := range w.whole {
			if isWhole {
				key = binary.AppendVarint(key, int64(math.Round(w.X[i])))
			}
		}
		if share = 0.2; w.seen[string(key)] == 0 {
			share = 2
		}
		defer func() {
			if w.lead != nil {
				w.seen[string(key)]++
			}
		}()
	}
	if w.IsSolved && (isDue || float64(w.following) <= share*float64(w.Work())) {
		w.lead, w.budget = &lead{slices.Clone(w.X), isDue}, 0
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
