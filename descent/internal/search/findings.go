package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/random"
	"github.com/nadir/nadir/descent/internal/verdict"
)

// Findings are the outcome of a search, for the problem as it minimizes.
type Findings struct {
	Best                  Found
	Minima                []Found
	More, Convex          bool
	Coverage              *Coverage
	Descents, Evaluations int
}

// A Found is a verdict, with how the search came to it.
type Found struct {
	verdict.Verdict
	Hits    int
	Started bool
}

func (e *entry) found() Found {
	if e.verdict.IsFlat() {
		return Found{*e.verdict, e.reached(), e.started}
	}
	return Found{*e.verdict, e.hits, e.started}
}

// ranked returns the polished entries, best first. Among equal values a minimum comes before a limit.
func (p *pool) ranked() []*entry {
	entries := slices.DeleteFunc(slices.Clone(p.entries), func(e *entry) bool { return e.verdict == nil })
	tied := func(first, other *entry) bool {
		return other.verdict.Value-first.verdict.Value <= other.Slack+first.Slack && first.verdict.Status != verdict.Unbounded && !other.verdict.Broken
	}
	for rest := entries; len(rest) > 0; {
		size := 1
		for size < len(rest) && tied(rest[0], rest[size]) {
			size++
		}
		slices.SortStableFunc(rest[:size], func(a, b *entry) int {
			if a.verdict.Is(verdict.Optimal) != b.verdict.Is(verdict.Optimal) {
				return order(a.verdict.Is(verdict.Optimal))
			}
			return preference(a, b)
		})
		rest = rest[size:]
	}
	return entries
}

// Conclude gives the verdict on the whole problem, from the settled pool.
func (s *Search) Conclude() Findings {
	ranked := s.pool.ranked()
	f := Findings{Best: s.best(ranked), Coverage: s.coverage, Descents: s.descents, Evaluations: int(s.evaluations.Load()), Convex: s.problem.Convex}
	if f.Best.Cause != verdict.Underflow {
		f.Minima = s.minima(ranked, &f.Best.Verdict)
	}
	count := s.wanted()
	f.More = s.pool.overflow && len(f.Minima) >= count || len(f.Minima) > count || len(ranked) < len(s.pool.entries) && len(f.Minima) > 1
	if s.coverage != nil && s.coverage.Endless {
		slices.SortStableFunc(f.Minima, func(a, b Found) int { return cmp.Compare(remoteness(a.At), remoteness(b.At)) })
		count = 2 * Listed
	}
	f.Minima = f.Minima[:min(len(f.Minima), count)]
	if s.cancelled() && f.Best.Status != verdict.Unbounded {
		f.Best.Status, f.Best.Cause, f.Best.Escape = verdict.Stopped, verdict.Cancelled, nil
	}
	return f
}

// best returns the first of the ranked entries, unless a look at the whole overrules it.
func (s *Search) best(ranked []*entry) Found {
	p, lowest := s.problem, s.pool.lowest()
	switch {
	case lowest == nil && s.cancelled():
		return s.unpolished(s.firstStart())
	case lowest == nil:
		return Found{Verdict: verdict.Verdict{Status: verdict.Undefined, Value: math.NaN(), At: s.pool.failure.X}}
	case lowest.verdict == nil && (len(ranked) == 0 || problem.NewGauge(p).IsFeasible(lowest.X)): // time ran out before its polish
		return s.unpolished(lowest.X)
	}
	best := ranked[0].found()
	if s.cancelled() {
		return best
	}
	judge, r := s.settler.judge(), random.New(s.Seed, underflowStream)
	if p.Open && s.Restarts != 1 && best.Status != verdict.Unbounded && p.Rows == nil && p.Regression == nil {
		best.Verdict = *judge.Recedes(&best.Verdict)
	}
	if judge.Underflows(&best.Verdict, func(x []float64) { p.Draw(&r, problem.Style{Size: 10}, x, judge.Step) }) {
		best.Status, best.Cause, best.Escape = verdict.Stopped, verdict.Underflow, nil
	} else if p.Rows == nil && judge.HasUnderflowed(&best.Verdict) {
		best.Verdict = *judge.BeyondUnderflow(&best.Verdict)
		*ranked[0].verdict = best.Verdict
	}
	return best
}

func (s *Search) unpolished(x []float64) Found {
	value := []float64{0}
	s.problem.Objective.Values(1)(value, x)
	return Found{Verdict: verdict.Verdict{Status: verdict.Stopped, Cause: verdict.Cancelled, Value: value[0], At: x, Gradient: math.NaN(), Broken: !problem.NewGauge(s.problem).IsFeasible(x)}}
}

// minima returns the ranked entries that are local minima.
func (s *Search) minima(ranked []*entry, best *verdict.Verdict) (minima []Found) {
	for k, e := range ranked {
		// Above the best, a plateau is most often a tail that has underflowed.
		suspect := e.verdict.Plateau && (k > 0 || best.Status != verdict.Optimal) && s.problem.Rows == nil && !s.cancelled()
		if judge := s.settler.judge(); e.verdict.Status == verdict.Optimal && !judge.HasUnderflowed(e.verdict) && !(suspect && judge.Drains(e.verdict, best)) {
			minima = append(minima, e.found())
		}
	}
	return minima
}
