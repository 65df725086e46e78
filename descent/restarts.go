package descent

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/parallel"
)

// firstStep is the length of a descent's first step, relative to the variables'
// sizes. It is short, so that a start tends to reach the basin it lies in.
const firstStep = 0.01

// lanesFor returns the number of lanes for a number of descents. Wider lanes
// spread the cost of stepping through the tape, until the history leaves the cache.
func (j *job) lanesFor(descents int) int {
	if descents < 4 || j.space.n > 2000 || !j.f.Wide() || j.Constraints != nil && !j.Constraints.Wide() || j.Method == Newton || j.space.guide != nil {
		return 1
	}
	width := 128
	for width > lanes.Group && (width*j.space.n > 1024 && width > 16 || 8*width > descents) {
		width /= 2
	}
	return width
}

// A descender runs a descent in each of its lanes. A lane that has finished takes the next start.
type descender interface {
	// reset makes it as good as new, so that a batch does not depend on the one before. It sets
	// the most iterations for one descent, and whether the sizes that come with starts may be far from right.
	reset(limit int, refitting bool)
	// run makes at most the given number of iterations, and reports whether any lane is still busy.
	run(from source, iterations int, done <-chan struct{}) bool
	// abandon ends every descent where it stands.
	abandon(from source)
	// spent returns the evaluations since it was last called.
	spent() int
}

// A source hands out starts and takes back endpoints.
type source interface {
	// start fills in a point and a size for each variable, and returns the
	// length of the first step in those sizes. It returns 0 to leave the lane idle.
	start(lane int, x, size []float64) (step float64)
	// finish receives the end of the lane's descent. It must copy what it keeps.
	finish(lane int, end endpoint)
}

// An endpoint is where a descent stopped. Its last step shows how sharp it is.
type endpoint struct {
	x      []float64
	value  float64 // NaN if the start had none; +Inf if the descent failed, and then slack says how badly
	slack  float64 // the value may be this far above the minimum's
	radius float64 // and the point this far from it, relative to the space's lengths

	unfinished bool // it ran out of iterations
}

// A worker is a descender, with the evaluators that go with it.
type worker struct {
	descender
	*job
	width   int
	sampler *sampler                 // nil unless the starts are chosen among several
	errors  func(bound, x []float64) // made on first use
	bound   [1]float64
}

func (j *job) newWorker(width int) *worker {
	w := &worker{job: j, width: width}
	switch {
	case j.Constraints != nil:
		w.descender = j.newPenalized(width)
	case j.space.guide != nil:
		w.descender, w.sampler = newMarquardt(j.space.guide, j.space), j.newSampler(1)
	case j.Method != Auto && j.Method != LBFGS:
		w.descender = j.newStepper(width, j.Textbook)
	case j.space.n > few && j.Method == Auto:
		w.descender = j.newAssisted(width)
	default:
		w.descender = newEngine(j.space, width, j.f.Gradients(width))
	}
	return w
}

// spend adds the worker's evaluations to the job's.
func (w *worker) spend() { w.evaluations.Add(int64(w.spent())) }

// doubt adds its rounding error to an endpoint's value, so that cancellation far
// out or near a singularity cannot pass for a low value.
func (w *worker) doubt(end *endpoint) {
	if !finite(end.value) || w.space.n > huge && w.cancelled() {
		return
	}
	if w.errors == nil {
		w.errors = w.f.ValueErrors(1)
	}
	w.errors(w.bound[:], end.x)
	if bound := w.bound[0]; bound > valueTolerance*math.Abs(end.value) {
		end.value, end.slack = min(end.value+bound, math.MaxFloat64), end.slack+min(bound, math.Abs(end.value))
	}
}

// A batch is a fixed range of independent starts. Descents in one engine
// affect each other through the history ring, so batches must not depend on the threads.
type batch struct {
	*worker
	pool      *pool
	next, end int
	zoom      bool
	lanes     []attempt
	ended     int
}

// An attempt is the start that a lane is working on.
type attempt struct {
	index, misses int
	again         bool // the last draw had no value
	random        stream
}

// redraws is how often a random start is drawn again for lying outside the domain.
const redraws = 30

func (b *batch) start(lane int, x, size []float64) float64 {
	a := &b.lanes[lane]
	if !a.again {
		if b.next == b.end {
			return 0
		}
		*a = attempt{index: b.next, random: newStream(b.Seed, b.next)}
		b.next++
	}
	switch {
	case a.index > 0 && b.space.guide != nil && a.index%4 != 0:
		b.sampler.choose(x, func(y []float64) { b.space.draw(&a.random, style{}, y, size) })
	case a.index > 0:
		b.space.draw(&a.random, b.space.style(&a.random, b.zoom), x, size)
	case a.misses == 0:
		b.space.first(&a.random, style{size: 1}, x, size)
	default:
		b.space.first(&a.random, b.space.style(&a.random, true), x, size)
	}
	if a.misses%4 == 3 && a.index > 0 { // a domain in which the variables are in order is too small to hit by chance
		if slices.Sort(x); a.misses%8 == 7 {
			slices.Reverse(x)
		}
		for i := range x {
			x[i] = b.space.clamp(i, x[i])
		}
	}
	return firstStep
}

func (b *batch) finish(lane int, end endpoint) {
	a := &b.lanes[lane]
	given := a.index == 0 && b.space.hasStart()
	if a.again = math.IsNaN(end.value) && !given && a.misses < redraws; a.again {
		a.misses++
	} else {
		b.ended++
	}
	if (b.space.open || b.Restarts == 0) && b.Restarts != 1 && b.pool.admits(end.value) && !b.pool.holds(&end) {
		b.doubt(&end)
	}
	b.pool.add(entry{endpoint: end, hits: 1, started: a.index == 0 && b.space.start != nil})
}

// restart makes more independent descents. With zoom, some allow for generous bounds.
func (j *job) restart(count int, zoom bool) {
	width := j.lanesFor(count)
	// A batch ends with idle lanes, so it is long; there are several, so that threads can share them.
	size := min(max(count/8, 8*width), 64*width)
	if width == 1 {
		size = max(1, min(count/8, 64))
	}
	if width != j.workerWidth {
		j.workers, j.workerWidth = make([]*worker, j.Threads), width
	}
	capacity := roomy
	if count > roomy {
		capacity = snug
	}
	const round = 32 // batches between merges
	first, last := j.drawn, j.drawn+count
	for ; first < last && !j.cancelled(); first += round * size {
		batches := make([]batch, min(round, (last-first+size-1)/size))
		parallel.For(j.Threads, len(batches), func(thread, k int) {
			if j.cancelled() && first+k > 0 {
				return
			}
			if j.workers[thread] == nil {
				j.workers[thread] = j.newWorker(width)
			}
			w, b := j.workers[thread], &batches[k]
			*b = batch{worker: w, pool: j.newPool(capacity), next: first + k*size, end: min(first+(k+1)*size, last), zoom: zoom, lanes: make([]attempt, width)}
			w.reset(j.iterationLimit(), j.Restarts != 1 && (zoom || j.space.open))
			w.descender.run(b, math.MaxInt, j.done)
			w.abandon(b)
			w.spend()
		})
		for _, b := range batches {
			if b.pool == nil {
				continue
			}
			if j.cancelled() { // there is time only for the best
				b.pool.entries = b.pool.entries[:min(len(b.pool.entries), listed)]
			}
			j.pool.merge(b.pool)
			j.descents += b.ended
		}
		j.progress()
	}
	j.drawn = last
}

// iterationLimit bounds one descent. A search gives up on slow ones early, and leaves the best to the polish.
func (j *job) iterationLimit() int {
	if j.Method != Auto {
		return j.Iterations
	}
	if j.space.guide != nil && j.Restarts != 1 {
		return 30 + 5*j.space.n
	}
	if j.Restarts > 0 {
		return 2000 + 50*j.space.n
	}
	return 100 + 30*j.space.n
}
