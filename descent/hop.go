package descent

import "math"

// An island runs a chain of monotone basin hopping (Leary, 2000) in each lane
// of an engine. A hop perturbs the chain's minimum and descends; the result is
// kept if it is lower. A chain that has failed for long starts afresh.
type island struct {
	*worker
	pool   *pool
	chains []chain
	ends   []endpoint // where finished chains got to, without their points
	random stream
	ended  int
}

type chain struct {
	endpoint // its value is +Inf before the first descent
	failures int
}

// newIslands returns a fixed number of islands, whatever the number of threads.
func (j *job) newIslands() []*island {
	count, width := 4, min(j.lanesFor(256), 16)
	if j.space.n <= 4 {
		width = j.lanesFor(256)
	} else if j.space.n > 100_000 {
		count = 1
	}
	j.workers, j.workerWidth = nil, 0
	islands := make([]*island, count)
	for k := range islands {
		s := &island{worker: j.newWorker(width), pool: j.newPool(snug), chains: make([]chain, width), random: newStream(j.Seed, -1-k)}
		s.sampler = j.newSampler(min(width, 16))
		s.reset(j.iterationLimit(), true)
		for c := range s.chains {
			s.chains[c].endpoint = endpoint{x: make([]float64, j.space.n), value: math.Inf(1)}
		}
		islands[k] = s
	}
	// One chain goes on from the best point so far.
	first := &islands[0].chains[0]
	first.value = j.pool.entries[0].value
	copy(first.x, j.pool.entries[0].x)
	return islands
}

// reached counts the chains, past and present, that have got to the level of best.
func (s *island) reached(best *endpoint) (count int) {
	for k := range s.chains {
		if finite(s.chains[k].value) && best.level(&s.chains[k].endpoint) {
			count++
		}
	}
	for k := range s.ends {
		if best.level(&s.ends[k]) {
			count++
		}
	}
	return count
}

// patience is how many hops may fail before a chain starts afresh. A regression's hops are each the best of many tries.
func (s *island) patience() int {
	if s.space.guide != nil {
		linear, _ := s.space.guide.Linear()
		return 6 * (s.space.n - len(linear))
	}
	return 20 + 20*s.space.n
}

func (s *island) start(lane int, x, size []float64) float64 {
	c, r, space := &s.chains[lane], &s.random, s.space
	if c.failures > s.patience() {
		s.ends = append(s.ends, endpoint{value: c.value, slack: c.slack})
		c.value, c.failures = math.Inf(1), 0
	}
	st := space.style(r, true)
	if !finite(c.value) {
		if r.below(2) == 0 {
			space.draw(r, st, x, size)
		} else {
			s.sampler.choose(x, func(y []float64) { space.draw(r, st, y, size) })
		}
		return firstStep
	}

	if space.guide != nil {
		s.redraw(x, c.x)
		return firstStep
	}
	copy(x, c.x)
	for i := range x {
		size[i] = space.length(i, x[i])
	}
	reach, i := r.magnitude(-3.3, -0.3), r.below(space.n)
	switch kind := r.below(10); {
	case kind < 4: // the best of several values of one variable, near or anywhere
		anywhere := r.below(2) == 0
		s.evaluations.Add(int64(s.sampler.width / 8)) // a value costs a fraction of an iteration
		s.sampler.chooseAlong(x, i, func() float64 {
			if anywhere {
				y, _ := space.coordinate(r, st, i)
				return y
			}
			return space.clamp(i, c.x[i]+reach*size[i]*math.Copysign(r.uniform(0.3, 3), r.uniform(-1, 1)))
		})
	case kind < 6: // two neighbours anew, which chains of terms need
		x[i], _ = space.coordinate(r, st, i)
		i = (i + 1) % space.n
		x[i], _ = space.coordinate(r, st, i)
	default: // all a little
		for i := range x {
			x[i] = space.clamp(i, x[i]+reach*size[i]*r.normal())
		}
	}
	return min(firstStep, reach/2)
}

func (s *island) finish(lane int, end endpoint) {
	c := &s.chains[lane]
	s.ended++
	if end.value < c.value || s.pool.admits(end.value) && s.space.open {
		s.doubt(&end)
	}
	s.pool.add(entry{endpoint: end, hits: 1})
	if c.failures++; end.value < c.value {
		if !finite(c.value) || c.value-end.value > 1e-6*math.Abs(end.value) && !end.level(&c.endpoint) {
			c.failures = 0
		}
		c.value, c.slack = end.value, end.slack
		copy(c.x, end.x)
	}
}
