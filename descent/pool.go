package descent

import (
	"math"
	"slices"
	"sort"
)

// A pool clusters endpoints into distinct minima, in order of value. It keeps
// only the lowest, so that a million restarts need no more memory than a thousand.
type pool struct {
	space    *space
	entries  []*entry
	capacity int
	perLevel int      // most entries of one value; a valley would otherwise fill the pool
	overflow bool     // something was left out
	failure  endpoint // the least bad of the descents that found nothing
}

// An entry is a cluster of endpoints, and once polished, what the lowest of them turned out to be.
type entry struct {
	endpoint
	hits    int
	surplus int  // hits at this value that had no room; they count if the minimum is flat
	started bool // the user's start leads here
	verdict *verdict
	filed   bool // in its place for the polished value
}

// Pool sizes. Descents that stall on a kink all end apart, so the first thousands need room for each.
const roomy, snug = 2048, 128

func (j *job) newPool(capacity int) *pool {
	p := &pool{space: j.space, capacity: min(capacity, max(4, 4_000_000/j.space.n)), perLevel: listed + 2}
	if j.All {
		p.capacity, p.perLevel = max(p.capacity, min(4*maxMinima, 20_000_000/j.space.n)), math.MaxInt
	}
	return p
}

// level reports whether two endpoints could have the same value.
func (a *endpoint) level(b *endpoint) bool {
	return math.Abs(a.value-b.value) <= a.slack+b.slack+10*valueTolerance*math.Abs(a.value)
}

// near reports whether two endpoints could be the same point.
func (s *space) near(a, b *endpoint) bool {
	radius := min(a.radius+b.radius+stepTolerance, 1e-3)
	for i, x := range a.x {
		if math.Abs(x-b.x[i]) > radius*s.scale[i]+1e-7*math.Abs(x) {
			return false
		}
	}
	return true
}

// admits reports whether an endpoint of that value could enter.
func (p *pool) admits(value float64) bool {
	if len(p.entries) < p.capacity || value <= p.entries[len(p.entries)-1].value {
		return true
	}
	p.overflow = true
	return false
}

// levelOf returns the range of entries that could have the value of e, and the place for e among them.
func (p *pool) levelOf(e *endpoint) (from, to, at int) {
	at = sort.Search(len(p.entries), func(k int) bool { return p.entries[k].value >= e.value })
	from, to = at, at
	for from > 0 && e.level(&p.entries[from-1].endpoint) {
		from--
	}
	for to < len(p.entries) && e.level(&p.entries[to].endpoint) {
		to++
	}
	return from, to, at
}

// holds reports whether an endpoint belongs to a known cluster.
func (p *pool) holds(e *endpoint) bool {
	from, to, _ := p.levelOf(e)
	return slices.ContainsFunc(p.entries[from:to], func(known *entry) bool { return p.space.near(&known.endpoint, e) })
}

// add counts a cluster, copying it if it is new, and returns the entry that holds it, or nil.
func (p *pool) add(e entry) *entry {
	if !finite(e.value) {
		if f := &p.failure; f.x == nil || e.value > 0 && !(f.value > 0 && f.slack <= e.slack) {
			*f = endpoint{x: append(f.x[:0], e.x...), value: e.value, slack: e.slack}
		}
		return nil
	}
	if !p.admits(e.value) && !e.started {
		return nil
	}
	from, to, at := p.levelOf(&e.endpoint)
	level := p.entries[from:to]
	for _, known := range level {
		if known.verdict.isFlat() && known.verdict.status == Optimal || p.space.near(&known.endpoint, &e.endpoint) {
			known.absorb(&e)
			return known
		}
	}
	if len(level) >= p.perLevel && p.overflow && len(p.entries) > 4*listed && from >= listed {
		level[0].surplus += e.hits + e.surplus // it will not be listed, so it is not worth ranking
		return nil
	}
	if len(level) >= p.perLevel {
		p.overflow = true
		last := slices.MaxFunc(level, preference)
		if last.verdict != nil || preference(&e, last) >= 0 {
			slices.MinFunc(level, preference).surplus += e.hits + e.surplus
			return nil
		}
		k := from + slices.Index(level, last)
		e.surplus += last.hits + last.surplus
		if p.entries = slices.Delete(p.entries, k, k+1); k < at {
			at--
		}
	}
	kept := new(entry)
	*kept = e
	kept.x = slices.Clone(e.x)
	if p.entries = slices.Insert(p.entries, at, kept); len(p.entries) > p.capacity {
		last := len(p.entries) - 1
		for last > 0 && (p.entries[last].started || p.entries[last].verdict != nil) {
			last--
		}
		p.entries, p.overflow = slices.Delete(p.entries, last, last+1), true
	}
	return kept
}

func (e *entry) absorb(other *entry) {
	e.hits, e.surplus, e.started = e.hits+other.hits, e.surplus+other.surplus, e.started || other.started
}

// preference orders entries of equal value: the one reached from the user's start, then by distance from the origin.
func preference(a, b *entry) int {
	if a.started != b.started {
		return order(a.started)
	}
	if ra, rb := remoteness(a.x), remoteness(b.x); math.Abs(ra-rb) > 1e-6*ra {
		return order(ra < rb)
	}
	for i, x := range a.x { // mirror images: the positive one first
		if math.Abs(x-b.x[i]) > 1e-6*math.Abs(x) {
			return order(x > b.x[i])
		}
	}
	return 0
}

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
	if p.overflow = p.overflow || other.overflow; other.failure.x != nil {
		p.add(entry{endpoint: other.failure})
	}
	other.entries = other.entries[:0]
}
