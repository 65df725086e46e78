package search

import (
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/verdict"
	"github.com/nadir/nadir/internal/parallel"
)

// A settler polishes the entries of the pool that matter, and merges those that prove to be one.
type settler struct {
	*state
	builtOn   *problem.Problem
	polishers []*verdict.Polisher // by thread
	strays    int                 // lesser endpoints that proved to be no minimum
}

// distinct is the relative difference at which two values are plainly not the same minimum's.
const distinct = 1e-6

// refresh drops the tools that were made for other scales.
func (s *settler) refresh() {
	if s.builtOn != s.problem {
		s.builtOn, s.polishers = s.problem, make([]*verdict.Polisher, s.Threads)
	}
}

func (s *settler) polisher(thread int) *verdict.Polisher {
	if s.polishers[thread] == nil {
		s.polishers[thread] = verdict.NewPolisher(s.ctx, s.problem, s.program)
	}
	return s.polishers[thread]
}

// solve makes one solve of the lifted form from a start, and files its verdict.
func (s *settler) solve(start []float64) {
	s.refresh()
	v := s.polisher(0).Solve(start)
	s.spendPolishing(s.polisher(0).Spent())
	if v != nil {
		s.descents++
		s.file(&entry{verdict: v, hits: 1, started: s.problem.Start != nil})
	}
}

// judge returns one for the objective alone, on the caller's thread.
func (s *settler) judge() verdict.Judge {
	s.refresh()
	return s.polisher(0).Judge
}

// settle polishes from the bottom of the pool until the lowest count minima are known.
func (s *settler) settle(count int) {
	const atOnce = 4 // entries; a fixed number, so that the threads do not matter
	if closest := s.pool.failure; s.pool.lowest() == nil && s.problem.Rows != nil && closest.Value > 0 {
		s.pool.add(entry{Endpoint: local.Endpoint{X: closest.X, Value: math.MaxFloat64 / 4}, hits: 1}) // the polish may yet find a feasible point
	}
	for before := s.polishing.Load(); !s.cancelled(); {
		due := s.pool.due(count)
		if !s.All {
			due = s.worthwhile(due, s.polishing.Load()-before)
			due = due[:min(len(due), atOnce)]
		}
		if len(due) == 0 {
			return
		}
		s.polish(s.slide(due))
	}
}

// worthwhile returns the entries that are still worth polishing, after that many operations.
// Lesser minima get a bounded share of the time; a tie with a mere limit gets more.
func (s *settler) worthwhile(due []*entry, spent int64) []*entry {
	const disappointments = 4 // after which only what looks like a minimum is tried
	best := s.pool.lowest()
	if len(due) == 0 || best.verdict == nil || due[0].started {
		return due
	}
	budget := settleBudget
	if best.verdict.Status != verdict.Optimal && due[0].Level(&best.Endpoint) {
		budget *= 4
	}
	if float64(spent) > budget {
		return nil
	}
	return slices.DeleteFunc(due, func(e *entry) bool {
		return e.Value > s.poor() && e.reached() < 2 && !e.started && (s.strays >= disappointments || s.problem.Rows != nil && s.isAstray(e))
	})
}

// due returns the entries to polish next. Of several at one level it takes only
// one at first, which stands for the rest if it is flat.
func (p *pool) due(count int) (due []*entry) {
	for rest := p.entries; len(rest) > 0 && count > 0; {
		size := 1
		for size < len(rest) && rest[size].Level(&rest[0].Endpoint) {
			size++
		}
		waiting := slices.DeleteFunc(slices.Clone(rest[:size]), func(e *entry) bool { return e.verdict != nil })
		slices.SortStableFunc(waiting, preference)
		if len(waiting) == size {
			waiting = waiting[:1]
		} else if len(rest) == len(p.entries) && count == 1 {
			return nil
		}
		due = append(due, waiting...)
		for _, e := range rest[:size] {
			if e.verdict == nil || e.verdict.Status == verdict.Optimal || count == 1 {
				count--
			}
		}
		rest = rest[size:]
	}
	return due
}

// polish gives verdicts to entries of the pool, and files them again.
func (s *settler) polish(entries []*entry) {
	s.refresh()
	poor := s.poor()
	parallel.For(s.Threads, len(entries), func(thread, k int) {
		polisher, e := s.polisher(thread), entries[k]
		polisher.Spent() // what else it has done depends on the threads
		limit := s.limitFor(e, poor)
		v := polisher.Polish(e.X, limit)
		if limit != local.Unlimited && v.Status == verdict.Stopped && v.Value < poor {
			v = polisher.Polish(v.At, local.Unlimited)
		}
		e.pending = v
		s.spendPolishing(polisher.Spent())
	})
	s.pool.entries = slices.DeleteFunc(s.pool.entries, func(e *entry) bool { return e.pending != nil })
	for _, e := range entries {
		e.verdict, e.pending = e.pending, nil
		if e.verdict.Status != verdict.Optimal && e.verdict.Value > poor {
			s.strays++
		}
		s.file(e)
	}
}

// poor returns the value above which an endpoint can only ever be listed, and so is not worth following far.
func (s *settler) poor() float64 {
	switch best := s.pool.lowest(); {
	case best.verdict == nil || s.All && s.problem.Regression == nil: // a model has many limits where it degenerates, and each takes long to follow
		return math.Inf(1)
	default:
		return best.Value + best.Slack + distinct*math.Abs(best.Value)
	}
}

// limitFor returns the evaluations that an entry's polish may take.
func (s *settler) limitFor(e *entry, poor float64) int {
	switch n := s.problem.N; {
	case e.Value <= poor || e.started || s.problem.Rows != nil:
		return local.Unlimited
	case s.problem.Regression != nil || s.isAstray(e):
		return 100 + 20*n // enough for Newton's method
	default:
		return 2000 * n * n // and for probes around a kink
	}
}
