package search

import (
	"math"
	"runtime"
	"slices"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/random"
	"github.com/nadir/nadir/internal/parallel"
)

// A restarter makes independent descents.
type restarter struct {
	*state
	drawn   int       // starts so far
	workers []*worker // by thread, for the problem and the width below
	builtOn *problem.Problem
	width   int
}

// restart makes more descents. With zoom, some allow for generous bounds.
func (r *restarter) restart(count int, zoom bool) {
	const (
		shares            = 8     // batches, at least, for threads to share
		shortest, longest = 8, 64 // starts for each lane of a batch; it ends with idle lanes, so it should be long
		round             = 32    // batches between merges
	)
	width := r.lanesFor(count)
	size := min(max(count/shares, shortest*width), longest*width)
	if width == 1 {
		size = max(1, min(count/shares, longest))
	}
	if width != r.width || r.problem != r.builtOn {
		r.workers, r.width, r.builtOn = make([]*worker, r.Threads), width, r.problem
	}
	capacity := roomy
	if count > roomy {
		capacity = snug
	}
	first, last := r.drawn, r.drawn+count
	for ; first < last && !r.cancelled(); first += round * size {
		batches := make([]batch, min(round, (last-first+size-1)/size))
		parallel.For(r.Threads, len(batches), func(thread, k int) {
			if r.cancelled() && first+k > 0 {
				return
			}
			if r.workers[thread] == nil {
				r.workers[thread] = r.newWorker(width)
			}
			batches[k] = batch{worker: r.workers[thread], found: newPool(r.problem, capacity, r.All),
				next: first + k*size, end: min(first+(k+1)*size, last), zoom: zoom, lanes: make([]attempt, width)}
			batches[k].run()
		})
		r.merge(batches)
	}
	r.drawn = last
}

func (r *restarter) merge(batches []batch) {
	for _, b := range batches {
		if b.found == nil {
			continue
		}
		if r.cancelled() { // there is time only for the best
			b.found.entries = b.found.entries[:min(len(b.found.entries), Listed)]
		}
		r.pool.merge(b.found)
		r.descents += b.ended
	}
	r.progress()
}

// descendFrom makes one descent from x.
func (r *restarter) descendFrom(x []float64) {
	w, from := r.newWorker(1), &local.Single{X: x, Size: r.problem.Scale}
	w.descender.Reset(r.iterationLimit(), false)
	w.descender.Run(r.ctx, from, math.MaxInt)
	w.book()
	if from.End.X != nil {
		r.descents++
		r.pool.add(entry{Endpoint: from.End, hits: 1})
	}
}

// release frees the workers. The polish of a huge problem can then reuse their memory, which is cheaper than faulting in more.
func (r *restarter) release() {
	r.workers, r.builtOn = nil, nil
	if r.problem.N > problem.Huge && !r.cancelled() {
		runtime.GC()
	}
}

// A batch is the source of a fixed range of starts. Descents in one engine affect
// each other through the history ring, so batches must not depend on the threads.
type batch struct {
	*worker
	found     *pool
	next, end int
	zoom      bool
	lanes     []attempt
	ended     int
}

// An attempt is the start that a lane is working on.
type attempt struct {
	index, misses int
	again         bool // the last draw had no value
	random        random.Stream
}

func (b *batch) run() {
	b.descender.Reset(b.iterationLimit(), b.Restarts != 1 && (b.zoom || b.problem.Open))
	b.descender.Run(b.ctx, b, math.MaxInt)
	b.descender.Abandon(b)
	b.book()
}

func (b *batch) Start(lane int, x, size []float64) float64 {
	const (
		unchosen = 4 // one of a regression's starts in so many is taken as it comes, for variety
		ordered  = 4 // one redraw in so many is sorted: a domain with the variables in order is too small to hit by chance
	)
	a, p := &b.lanes[lane], b.problem
	if !a.again {
		if b.next == b.end {
			return 0
		}
		*a = attempt{index: b.next, random: random.New(b.Seed, b.next)}
		b.next++
	}
	switch {
	case p.Regression != nil && a.index%unchosen != 0:
		b.sampler.choose(x, func(y []float64) { p.Draw(&a.random, problem.Style{}, y, size) })
	case a.index > 0:
		p.Draw(&a.random, p.Style(&a.random, b.zoom), x, size)
	case a.misses == 0:
		p.First(&a.random, problem.Style{Size: 1}, x, size)
	default:
		p.First(&a.random, p.Style(&a.random, true), x, size)
	}
	if draws := a.misses + 1; draws%ordered == 0 && a.index > 0 {
		slices.Sort(x)
		if draws%(2*ordered) == 0 {
			slices.Reverse(x)
		}
		for i := range x {
			x[i] = p.Clamp(i, x[i])
		}
	}
	return local.FirstStep
}

func (b *batch) Finish(lane int, end local.Endpoint) {
	a, p := &b.lanes[lane], b.problem
	given := a.index == 0 && p.HasStart()
	a.again = math.IsNaN(end.Value) && !given && a.misses < problem.Redraws
	if a.again {
		a.misses++
	} else {
		b.ended++
	}
	if (p.Open || b.Restarts == 0) && b.Restarts != 1 && b.found.admits(end.Value) && !b.found.holds(&end) {
		b.addRounding(&end)
	}
	b.found.add(entry{Endpoint: end, hits: 1, started: a.index == 0 && p.Start != nil})
}
