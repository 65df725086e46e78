package search

import (
	"math"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/random"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/parallel"
)

// hop runs chains of hops until the best value has been confirmed, and has stood for a while. It reports whether that was within a budget.
func (s *Search) hop(budget float64) (confirmed bool) {
	const (
		rounds, shortestRound = 8, 20 // in the least budget; and its iterations
		leastDescent          = 8000  // operations to begin and file one, which on a plateau is all that there is to it
		// Progress below this share of the pool's spread of values, as along a kink, does not earn more time.
		trifling = 1e-7
		stalled  = 1e-4 // of a fit's loss: its descents stop that short of a breakpoint
		// Many chains must agree on a value that has stood as long as it took to find; or a few, on one that has stood far longer.
		manyChains, fewChains, farLonger = 12, 3, 10
	)
	s.restarter.release()
	islands := s.newIslands()
	width := islands[0].width
	iterations := max(shortestRound, int(ruggedBudget/rounds/s.stepCost(width))/(width*len(islands)))
	best, foundAt := s.pool.lowest().Endpoint, s.effort()
	for !s.isOver() && s.effort() < budget {
		effortBefore, descentsBefore := s.effort(), s.descents
		parallel.For(s.Threads, len(islands), func(_, k int) {
			islands[k].descender.Run(s.ctx, islands[k], iterations)
			islands[k].book()
		})
		for _, island := range islands {
			s.descents, island.ended = s.descents+island.ended, 0
			s.pool.merge(island.found)
		}
		s.descending.Add(int64(max(0, leastDescent*float64(s.descents-descentsBefore)-(s.effort()-effortBefore))))
		if s.pool.lowest().verdict == nil && s.polishEffort() < s.effort()+ruggedBudget {
			s.settler.settle(1)
			s.calibrate()
		}
		lowest := s.pool.lowest().Endpoint
		if lowest.Slack += trifling * s.pool.spread(); s.problem.Regression != nil {
			lowest.Slack += stalled * lowest.Value
		}
		if !best.Level(&lowest) {
			foundAt = s.effort()
		}
		best = lowest
		s.progress()

		reached := 0
		for k, island := range islands {
			if reached += island.reached(&lowest); k > 0 && s.problem.Regression != nil {
				island.goal = &lowest
			}
		}
		if s.problem.Regression != nil { // its chains start from good guesses, and each hop is the best of many
			reached *= 2
		}
		effort := s.effort()
		if reached >= manyChains && effort > max(2*foundAt, ruggedBudget) || reached >= fewChains && effort > farLonger*max(foundAt, ruggedBudget) {
			return true
		}
	}
	return false
}

// spread returns how far the middle entry is above the lowest, as a measure of what differences matter.
func (p *pool) spread() float64 {
	if spread := p.entries[len(p.entries)/2].Value - p.entries[0].Value; lanes.Finite(spread) {
		return spread
	}
	return 0
}

// An island runs a chain of monotone basin hopping (Leary, 2000) in each lane
// of a descender. A hop perturbs the chain's minimum and descends; the result is
// kept if it is lower. A chain that has failed for long starts afresh.
type island struct {
	*worker
	found  *pool
	chains []chain
	ends   []local.Endpoint // where finished chains got to, without their points
	random random.Stream
	ended  int
	goal   *local.Endpoint // a chain that gets there has confirmed it, and soon starts afresh; may be nil

	chooseHop func(from []float64, uniform func() float64) (open []int, row int) // for a regression
}

type chain struct {
	local.Endpoint // its value is +Inf before the first descent
	failures       int
}

// newIslands returns a fixed number of islands, whatever the number of threads.
func (s *Search) newIslands() []*island {
	const (
		usualCount = 4
		narrow     = 16 // lanes; with more chains, each would get too few hops
		few        = 4  // variables, for which chains are short anyway
	)
	p, count, width := s.problem, usualCount, s.lanesFor(plenty)
	if p.N > few {
		width = min(width, narrow)
	}
	if p.N > problem.Huge/2 { // for the memory
		count = 1
	}
	islands := make([]*island, count)
	for k := range islands {
		one := &island{worker: s.newWorker(width), found: newPool(p, snug, s.All), chains: make([]chain, width), random: random.New(s.Seed, islandStreams-k)}
		one.sampler = newSampler(p, min(width, narrow))
		one.descender.Reset(s.iterationLimit(), true)
		for c := range one.chains {
			one.chains[c].Endpoint = local.Endpoint{X: make([]float64, p.N), Value: math.Inf(1)}
		}
		islands[k] = one
	}
	// One chain goes on from the best point so far.
	first := &islands[0].chains[0]
	first.Value = s.pool.lowest().Value
	copy(first.X, s.pool.lowest().X)
	return islands
}

// reached counts the chains, past and present, that have got to the level of best.
func (s *island) reached(best *local.Endpoint) (count int) {
	for k := range s.chains {
		if lanes.Finite(s.chains[k].Value) && best.Level(&s.chains[k].Endpoint) {
			count++
		}
	}
	for k := range s.ends {
		if best.Level(&s.ends[k]) {
			count++
		}
	}
	return count
}

// patience is how many hops may fail before a chain starts afresh: enough to try each variable several times in each way.
func (s *island) patience() int {
	const perVariable, perParameter = 20, 6 // a regression's hops are each the best of many tries
	const solves = 12                       // each moves every variable
	if s.interior {
		return solves
	}
	if regression := s.problem.Regression; regression != nil {
		linear, _ := regression.Linear()
		return perParameter * (s.problem.N - len(linear))
	}
	return perVariable * (s.problem.N + 1)
}

func (s *island) Start(lane int, x, size []float64) float64 {
	c, r, p := &s.chains[lane], &s.random, s.problem
	if c.failures > s.patience() || c.failures > s.patience()/8 && s.goal != nil && s.goal.Level(&c.Endpoint) {
		s.ends = append(s.ends, local.Endpoint{Value: c.Value, Slack: c.Slack})
		c.Value, c.failures = math.Inf(1), 0
	}
	switch style := p.Style(r, true); {
	case !lanes.Finite(c.Value) && r.OneIn(2):
		p.Draw(r, style, x, size)
	case !lanes.Finite(c.Value):
		s.sampler.choose(x, func(y []float64) { p.Draw(r, style, y, size) })
	case p.Regression != nil:
		s.reguess(x, c.X)
	default:
		return s.perturb(x, size, c.X, style)
	}
	return local.FirstStep
}

// perturb sets x to a hop from a point, and returns the first step for its descent.
func (s *island) perturb(x, size, from []float64, style problem.Style) (step float64) {
	r, p := &s.random, s.problem
	copy(x, from)
	for i := range x {
		size[i] = p.Length(i, x[i])
	}
	// Nothing says how far apart the wells are, so the reach runs from a two-thousandth of the length to a half.
	reach, i := r.Magnitude(-3.3, -0.3), r.Below(p.N)
	switch kind := r.Below(10); {
	case kind < 4: // the best of several values of one variable, near or anywhere
		anywhere := r.OneIn(2)
		s.sampler.chooseAlong(x, i, func() float64 {
			if anywhere {
				y, _ := p.Starts().Coordinate(r, style, i)
				return y
			}
			return p.Clamp(i, from[i]+reach*size[i]*r.Signed(0.3, 3))
		})
	case kind < 6: // two neighbours anew, which chains of terms need
		x[i], _ = p.Starts().Coordinate(r, style, i)
		i = (i + 1) % p.N
		x[i], _ = p.Starts().Coordinate(r, style, i)
	default: // all a little
		for i := range x {
			x[i] = p.Clamp(i, x[i]+reach*size[i]*r.Normal())
		}
	}
	return min(local.FirstStep, reach/2)
}

// reguess sets x to a regression's point with some of its variables, chosen once, proposed anew: the best of many tries.
func (s *island) reguess(x, from []float64) {
	if s.chooseHop == nil {
		s.chooseHop = s.problem.Regression.Hops()
	}
	chosen, row := s.chooseHop(from, func() float64 { return s.random.Uniform(0, 1) })
	s.sampler.choose(x, func(y []float64) {
		copy(y, from)
		for _, i := range chosen {
			y[i] = math.NaN()
		}
		s.problem.Guess(&s.random, y, row)
	})
}

func (s *island) ToBeat(lane int) float64 {
	c := &s.chains[lane]
	return c.Value + c.Slack
}

func (s *island) Finish(lane int, end local.Endpoint) {
	c := &s.chains[lane]
	s.ended++
	if end.Value < c.Value || s.found.admits(end.Value) && s.problem.Open {
		s.addRounding(&end)
	}
	s.found.add(entry{Endpoint: end, hits: 1})
	c.failures++
	if end.Value < c.Value {
		if !lanes.Finite(c.Value) || c.Value-end.Value > distinct*math.Abs(end.Value) && !end.Level(&c.Endpoint) {
			c.failures = 0
		}
		c.Value, c.Slack = end.Value, end.Slack
		copy(c.X, end.X)
	}
}
