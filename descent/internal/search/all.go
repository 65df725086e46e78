package search

import (
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/verdict"
)

// maxMinima is the most minima that are listed.
const maxMinima = 10_000

// Coverage is described where package descent makes it public.
type Coverage struct {
	Complete, Endless bool
	Unseen            float64
	Proved            bool
}

// enumerate restarts in growing rounds until new minima stop appearing.
func (s *Search) enumerate() *Coverage {
	const (
		quiet      = 4      // times the descents that it took to find the last new one
		thorough   = 30_000 // descents, which settle a formula so cheap that the least budget would take more
		shownAll   = 1000   // descents, after which an endless list has those nearest the origin
		leastRound = 512
		worthwhile = 8 // a round must add more than one descent in so many
	)
	s.survey()
	coverage := &Coverage{}
	for known, lastNew := 0, 0; !s.cancelled(); {
		s.settler.settle(maxMinima)
		minima, once, rare := s.pool.census()
		if minima > known {
			known, lastNew = minima, s.descents
		}
		coverage.Unseen = float64(max(once, 1)) / float64(max(s.descents, 1)) // Good and Turing's estimate
		coverage.Endless = s.isEndless()
		coverage.Complete = rare == 0 && s.descents >= quiet*lastNew && (s.effort() > ruggedBudget || s.descents > thorough) && !coverage.Endless
		more := s.affordable(2*s.longBudget(), max(s.descents, leastRound))
		if coverage.Complete || coverage.Endless && s.descents > shownAll || minima >= maxMinima || more <= s.descents/worthwhile || s.polishEffort() > 10*s.longBudget() {
			break
		}
		s.restarter.restart(more, true)
	}
	return coverage
}

// census counts the minima, those that were reached once, and those that were not reached often.
func (p *pool) census() (minima, once, rare int) {
	for _, e := range p.entries {
		if !e.verdict.Is(verdict.Optimal) {
			continue
		}
		minima++
		if e.reached() < often {
			rare++
		}
		if e.reached() == 1 {
			once++
		}
	}
	return minima, once, rare
}

// isEndless reports whether minima turn up at every distance: many of them, each once, spread over several powers of ten.
func (s *Search) isEndless() bool {
	const many, several = 20, 4
	var decades []int
	for _, e := range s.pool.entries {
		if !e.verdict.Is(verdict.Optimal) || e.hits > 1 {
			continue
		}
		farthest := 0.0
		for i, x := range e.X {
			if s.problem.IsOpen(i) {
				farthest = max(farthest, math.Abs(x)/s.problem.Scale[i])
			}
		}
		if farthest > 10 {
			decades = append(decades, int(math.Log10(farthest)))
		}
	}
	slices.Sort(decades)
	return len(decades) >= many && len(slices.Compact(decades)) >= several
}
