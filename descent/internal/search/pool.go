package search

import (
	"math"
	"slices"
	"sort"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/verdict"
	"github.com/nadir/nadir/internal/lanes"
)

// A pool clusters endpoints into distinct minima, in order of value. It keeps
// only the lowest, so that a million restarts need no more memory than a thousand.
type pool struct {
	space      *problem.Space
	regression problem.Regression // may be nil
	entries    []*entry
	capacity   int
	perLevel   int            // most entries of one value; a valley would otherwise fill the pool
	overflow   bool           // something was left out
	failure    local.Endpoint // the least bad of the descents that found nothing
}

// An entry is a cluster of endpoints, and once polished, what the lowest of them turned out to be.
type entry struct {
	local.Endpoint
	hits    int
	surplus int  // hits at this value that had no room; they count if the minimum is flat
	started bool // the user's start leads here
	marked  bool // the formula points here, so being seldom reached does not suggest that there are more
	verdict *verdict.Verdict
	pending *verdict.Verdict // until it is filed under its polished value
}

const (
	// Listed is how many minima are reported, unless all are wanted.
	Listed = 10
	// Pool sizes. Descents that stall on a kink all end apart, so the first thousands need room for each.
	roomy, snug = 2048, 128
)

func newPool(in *problem.Problem, capacity int, all bool) *pool {
	const room, roomForAll = 4_000_000, 20_000_000 // numbers: 32 MB and 160 MB
	p := &pool{space: in.Space, regression: in.Regression, capacity: min(capacity, max(4, room/in.N)), perLevel: Listed + 2}
	if all {
		p.capacity, p.perLevel = max(p.capacity, min(4*maxMinima, roomForAll/in.N)), math.MaxInt
	}
	return p
}

// lowest returns the first entry, or nil.
func (p *pool) lowest() *entry {
	if len(p.entries) == 0 {
		return nil
	}
	return p.entries[0]
}

// lowestIs reports whether the first entry has been polished, and has that status.
func (p *pool) lowestIs(status verdict.Status) bool {
	return len(p.entries) > 0 && p.entries[0].verdict.Is(status)
}

// admits reports whether an endpoint of that value could enter.
func (p *pool) admits(value float64) bool {
	return len(p.entries) < p.capacity || value <= p.entries[len(p.entries)-1].Value
}

// levelOf returns the range of entries that could have the value of e, and the place for e among them.
func (p *pool) levelOf(e *local.Endpoint) (from, to, at int) {
	at = sort.Search(len(p.entries), func(k int) bool { return p.entries[k].Value >= e.Value })
	from, to = at, at
	for from > 0 && e.Level(&p.entries[from-1].Endpoint) {
		from--
	}
	for to < len(p.entries) && e.Level(&p.entries[to].Endpoint) {
		to++
	}
	return from, to, at
}

// holds reports whether an endpoint belongs to a known cluster.
func (p *pool) holds(e *local.Endpoint) bool {
	from, to, _ := p.levelOf(e)
	return slices.ContainsFunc(p.entries[from:to], func(known *entry) bool { return known.Near(e, p.space) })
}

// add counts a cluster, copying it if it is new.
func (p *pool) add(e entry) {
	if !lanes.Finite(e.Value) {
		if f := &p.failure; f.X == nil || e.Value > 0 && !(f.Value > 0 && f.Slack <= e.Slack) {
			*f = local.Endpoint{X: append(f.X[:0], e.X...), Value: e.Value, Slack: e.Slack}
		}
		return
	}
	if !p.admits(e.Value) && !e.started {
		p.overflow = true
		return
	}
	from, to, at := p.levelOf(&e.Endpoint)
	level := p.entries[from:to]
	for _, known := range level {
		if known.verdict.IsFlat() && known.verdict.Status == verdict.Optimal || known.Near(&e.Endpoint, p.space) || p.areAlike(known, &e) {
			known.absorb(&e)
			return
		}
	}
	if len(level) >= p.perLevel && p.overflow && len(p.entries) > 4*Listed && from >= Listed {
		level[0].surplus += e.reached() // it will not be listed, so it is not worth ranking
		return
	}
	if len(level) >= p.perLevel {
		p.overflow = true
		last := slices.MaxFunc(level, preference)
		if last.verdict != nil || preference(&e, last) >= 0 {
			slices.MinFunc(level, preference).surplus += e.reached()
			return
		}
		k := from + slices.Index(level, last)
		e.surplus += last.reached()
		p.entries = slices.Delete(p.entries, k, k+1)
		if k < at {
			at--
		}
	}
	kept := new(entry)
	*kept = e
	kept.X = slices.Clone(e.X)
	p.entries = slices.Insert(p.entries, at, kept)
	if len(p.entries) > p.capacity {
		last := len(p.entries) - 1
		for last > 0 && (p.entries[last].started || p.entries[last].verdict != nil) {
			last--
		}
		p.entries, p.overflow = slices.Delete(p.entries, last, last+1), true
	}
}

// areAlike reports whether two entries of one value are the same fit. The one from the user's start keeps its own form.
func (p *pool) areAlike(a, b *entry) bool {
	return p.regression != nil && !a.started && !b.started && p.regression.AreAlike(a.X, b.X)
}

func (e *entry) absorb(other *entry) {
	e.hits, e.surplus, e.started = e.hits+other.hits, e.surplus+other.surplus, e.started || other.started
	e.marked = e.marked || other.marked
}

// reached returns how many descents have ended here or, if it is flat, at its level.
func (e *entry) reached() int { return e.hits + e.surplus }

// preference orders entries of equal Value: the one reached from the user's start, then by distance from the origin.
func preference(a, b *entry) int {
	const blur = 1e-6 // relatively, of an endpoint that is not yet polished
	if a.started != b.started {
		return order(a.started)
	}
	if ra, rb := remoteness(a.X), remoteness(b.X); math.Abs(ra-rb) > blur*ra {
		return order(ra < rb)
	}
	for i, x := range a.X { // mirror images: the positive one first
		if math.Abs(x-b.X[i]) > blur*math.Abs(x) {
			return order(x > b.X[i])
		}
	}
	return 0
}

// remoteness orders equal minima: those nearest the origin come first.
func remoteness(x []float64) float64 { return lanes.Dot(x, x) }

func order(first bool) int {
	if first {
		return -1
	}
	return 1
}

// merge moves another pool's entries into p.
func (p *pool) merge(other *pool) {
	for _, e := range other.entries {
		p.add(*e)
	}
	p.overflow = p.overflow || other.overflow
	if other.failure.X != nil {
		p.add(entry{Endpoint: other.failure})
	}
	other.entries = other.entries[:0]
}
