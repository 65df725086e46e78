package descent

import (
	"math"
	"slices"
)

// maxMinima is the most minima that are listed.
const maxMinima = 10_000

// enumerate restarts in growing rounds until new minima stop appearing: until
// three quarters of all the descents have found nothing new, and each minimum
// has been reached a few times.
func (j *job) enumerate() *Coverage {
	j.survey()
	coverage := &Coverage{}
	for known, lastNew := 0, 0; !j.cancelled(); {
		j.settle(maxMinima)
		minima, once, rare := 0, 0, 0
		for _, e := range j.pool.entries {
			if e.verdict != nil && e.verdict.status == Optimal {
				minima++
				if e.hits+e.surplus < 4 {
					rare++
				}
				if e.hits+e.surplus == 1 {
					once++
				}
			}
		}
		if minima > known {
			known, lastNew = minima, j.descents
		}
		coverage.Unseen = float64(max(once, 1)) / float64(max(j.descents, 1)) // Good and Turing's estimate
		coverage.Endless = j.isEndless()
		coverage.Complete = rare == 0 && j.descents >= 4*lastNew && (j.effort() > ruggedBudget || j.descents > 30_000) && !coverage.Endless
		more := j.affordable(2*searchBudget, max(j.descents, 512))
		if coverage.Complete || coverage.Endless && j.descents > 1000 || minima >= maxMinima || more < j.descents/8+1 ||
			float64(j.polishWork.Load())*j.stepCost(1) > 10*searchBudget {
			break
		}
		j.restart(more, true)
	}
	return coverage
}

// isEndless reports whether minima turn up at every distance: many of them, spread over many powers of ten.
func (j *job) isEndless() bool {
	var decades []int
	for _, e := range j.pool.entries {
		if e.verdict == nil || e.verdict.status != Optimal || e.hits > 1 {
			continue
		}
		farthest := 0.0
		for i, x := range e.x {
			if j.space.isOpen(i) {
				farthest = max(farthest, math.Abs(x)/j.space.scale[i])
			}
		}
		if farthest > 10 {
			decades = append(decades, int(math.Log10(farthest)))
		}
	}
	slices.Sort(decades)
	return len(decades) >= 20 && len(slices.Compact(decades)) >= 4
}
