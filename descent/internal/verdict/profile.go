package verdict

import (
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/ipm"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/structured"
	"github.com/nadir/nadir/internal/lanes"
)

// This file probes what a certificate leaves open. It follows the profile of the problem: its least value with one variable pinned.

// probe looks both ways along a direction from a site. It returns a lower site, or else the verdict.
func (c *certifier) probe(s *site, direction []float64) (v *Verdict, lower *site) {
	// Shares of the variable's size. The first shows a quartic above the rounding; the second fits a narrow face.
	strides := []float64{1e-2, 1e-5}
	for _, i := range c.remote(s, farthest(direction, c.problem.Prior)) {
		if v, lower := c.recede(s, i); v != nil || lower != nil {
			return v, lower
		}
	}
	if !s.feasible {
		return c.stopped(s, Precision), nil
	}
	i := farthest(direction, s.Sizes)
	var free []int
	for _, sign := range []float64{1, -1} {
		for _, stride := range strides {
			guess := lanes.Make(len(direction))
			c.problem.Along(guess, s.Point.X, sign*stride*max(s.Sizes[i], math.Abs(s.Point.X[i]))/math.Abs(direction[i]), direction)
			if guess[i] == s.Point.X[i] || c.isSpent() {
				break
			}
			next := c.solve(structured.Task{Start: guess, Pinned: []int{i}, From: &s.Outcome, Near: true, Brief: true})
			if next.below(s) {
				return c.follow(s, next, i)
			}
			// Over the short stride a quartic would pass for level too. A kink or a row that the long one met is the only reason to try it.
			if next.feasible && !s.Below(&next.Point) && (next.Exact || c.problem.N <= problem.Dense) {
				free = moved(s, next, i)
			}
			if free != nil || next.feasible && !next.IsTighter(s.Outcome) {
				break
			}
		}
		if free != nil && c.problem.Convex {
			break
		}
	}
	if s.Status != ipm.Converged || c.isSpent() {
		return c.stopped(s, Precision), nil
	}
	return c.minimum(s, Inconclusive, free), nil
}

// moved returns the variables that differ between two sites, by a telling share of what variable i does.
func moved(a, b *site, i int) (variables []int) {
	const telling = 1e-4
	share := func(k int) float64 { return math.Abs(a.Point.X[k]-b.Point.X[k]) / a.Sizes[k] }
	for k := range a.Point.X {
		if share(k) > telling*share(i) {
			variables = append(variables, k)
		}
	}
	return variables
}

// fewVariables can each be looked into without that being felt.
const fewVariables = 4

// remote returns the variables that are so at a site, with a given one first. Among many it looks only at that.
func (c *certifier) remote(s *site, first int) (variables []int) {
	variables = []int{first}
	for i := 0; i < c.problem.N && c.problem.N <= fewVariables; i++ {
		if i != first {
			variables = append(variables, i)
		}
	}
	return slices.DeleteFunc(variables, func(i int) bool { return !c.isRemote(s, i) })
}

// isRemote reports whether a site is so far out in an open variable that it may be on its way to infinity.
func (c *certifier) isRemote(s *site, i int) bool {
	const far = 10 // times the first scale; exp(-x) has lost its digits by 40
	x, scale := s.Point.X[i], c.problem.Prior[i]
	if c.problem.N > fewVariables { // some start is small by chance
		scale = max(scale, min(1, slices.Max(c.problem.Prior)))
	}
	return math.Abs(x) > far*scale && math.Abs(c.problem.Clamp(i, math.Copysign(math.MaxFloat64, x))) > math.Abs(x)*decades
}

// onward solves with variable i pinned at a place, from a guess that carries on the way from one site to another.
func (c *certifier) onward(before, from *site, i int, to float64) *site {
	line, power := slices.Clone(from.Point.X), slices.Clone(from.Point.X)
	ahead, exponent := to/line[i]-1, 1.0
	if before != nil {
		ahead, exponent = (to-line[i])/(line[i]-before.Point.X[i]), math.Log(to/line[i])/math.Log(line[i]/before.Point.X[i])
	}
	for k, x := range from.Point.X {
		if before == nil { // what is large probably grows along with it
			if math.Abs(x) > c.problem.Prior[k] {
				line[k] = c.problem.Clamp(k, x+ahead*x)
			}
			continue
		}
		line[k] = c.problem.Clamp(k, x+ahead*(x-before.Point.X[k]))
		if y := x * math.Pow(x/before.Point.X[k], exponent); finite(y) {
			power[k] = c.problem.Clamp(k, y)
		}
	}
	line[i], power[i] = c.problem.Clamp(i, to), c.problem.Clamp(i, to)
	if c.gauge.Measure(power, nil) < c.gauge.Measure(line, nil) {
		line = power
	}
	task := structured.Task{Start: line, Pinned: []int{i}, Near: true, Brief: true, Fine: true}
	next := c.solve(task)
	if next.Status == ipm.Converged && next.feasible {
		return next
	}
	// A small variable may have had to grow by many powers of ten.
	rough := c.solve(structured.Task{Start: line, Pinned: []int{i}, Brief: true})
	if rough.Status != ipm.Converged {
		return next
	}
	task.Start = rough.Outcome.X
	next = c.solve(task)
	if next.Status == ipm.Converged && next.feasible {
		return next
	}
	return rough
}

// follow goes on down the profile in growing strides. It returns the lowest site, or the verdict if the fall has no end.
func (c *certifier) follow(before, s *site, i int) (v *Verdict, lowest *site) {
	for !c.isSpent() {
		if c.isRemote(s, i) && math.Abs(s.Point.X[i]) > math.Abs(before.Point.X[i]) {
			if v, lower := c.recede(s, i); v != nil || lower != nil {
				return v, lower
			}
			break
		}
		next := c.onward(before, s, i, s.Point.X[i]+growth*(s.Point.X[i]-before.Point.X[i]))
		if !next.below(s) {
			break
		}
		before, s = s, next
	}
	return nil, s
}

// recede judges a site that is far out in variable i, by the profile at steady factors in and out from it. It returns the
// verdict if that only falls, a lower site if it turns, and neither if the site is as low as any.
func (c *certifier) recede(s *site, i int) (v *Verdict, lower *site) {
	const beyond = 1e10 // times its first scale: only from there on is a solve that fails put down to rounding
	ladder := c.inwards(s, i)
	if !slices.ContainsFunc(ladder, func(s *site) bool { return c.gauge.IsModest(s.Point.X) }) { // only rounding lets it pass, as on x = y with x^2 - y^2 = 1
		return c.leastViolation(s), nil
	}
	s = ladder[len(ladder)-1]
	for _, inner := range slices.Backward(ladder) {
		if inner.below(s) { // it is on a tail that rises to its limit
			return nil, inner
		} else if s.below(inner) {
			break
		}
	}
	var falls []float64 // that stand clear of the noise, in a row; they end at top
	top, penultimate := s, s
	for k, factor := 1, float64(rung); !c.isSpent(); k++ {
		if k == len(ladder) {
			var before *site
			if k > 1 {
				before = ladder[k-2]
			}
			if n := len(falls); n >= 2 && falls[n-1] >= steady*falls[n-2] { // only the end of the way is left to see
				factor *= factor
			}
			to := ladder[k-1].Point.X[i] * factor
			if math.Abs(to) > math.Abs(c.problem.Clamp(i, to)) {
				break
			}
			ladder = append(ladder, c.onward(before, ladder[k-1], i, to))
		}
		last, next := ladder[k-1], ladder[k]
		fall := last.Point.Value - next.Point.Value
		outside := math.Abs(next.Point.X[i]) > math.Abs(s.Point.X[i])
		if next.feasible && fall > clearly*(last.Noise+next.Noise) {
			falls, penultimate, top = append(falls, fall), last, next
			continue
		}
		n, rises := len(falls), next.Status == ipm.Infeasible || next.feasible && last.Below(&next.Point)
		switch {
		case outside && (rises || !next.feasible && math.Abs(last.Point.X[i]) < beyond*c.problem.Prior[i]):
			if last.below(s) || !s.feasible && last.feasible {
				return nil, last
			}
			return nil, nil
		case rises:
			falls = nil
		case next.feasible && n > 0 && next.Exact && next.HasLeft(penultimate.Outcome): // the fall has met a floor
			return nil, nil
		case next.feasible && n > 1 && falls[n-1] < steady*falls[n-2] && falls[n-1] > decades*next.Noise: // it has ended at once, as an exponential's does
			return c.faded(next, i), nil
		case n > 0 && next.feasible || outside:
			return c.limit(top, i, falls), nil
		default: // a solve has failed on the way, or the fall has not begun
			falls = nil
		}
	}
	return c.limit(top, i, falls), nil
}

// faded returns the verdict at a site where the profile in variable i has fallen ever more slowly, until it was level.
func (c *certifier) faded(s *site, i int) *Verdict {
	v := c.describe(s, NotAttained)
	v.Escape = &Escape{i, math.Copysign(math.Inf(1), s.Point.X[i])}
	if math.Abs(v.Value) <= v.Slack() {
		v.Value = 0
	}
	return v
}

// rung is the factor between the places of a ladder. A fall like 1/x then shows for several rungs before rounding hides it.
const rung = 4

// inwards returns a site with the profile at each rung below it, the innermost first. It crosses a level stretch in long strides.
func (c *certifier) inwards(s *site, i int) []*site {
	const most, stride = 24, 1e6 // rungs, which span fourteen powers of ten; and a factor
	ladder := []*site{s}
	if sharper := c.onward(nil, s, i, s.Point.X[i]); sharper.feasible && sharper.Noise < s.Noise { // which would hide the falls
		ladder[0] = sharper
	}
	for !c.isSpent() && math.Abs(ladder[0].Point.X[i]) > stride*c.problem.Prior[i] {
		next := c.onward(nil, ladder[0], i, ladder[0].Point.X[i]/stride)
		if !next.feasible || next.Below(&ladder[0].Point) || ladder[0].Below(&next.Point) {
			break
		}
		ladder[0] = next
	}
	var before *site
	for len(ladder) <= most && math.Abs(ladder[0].Point.X[i]) > c.problem.Prior[i] && !c.isSpent() {
		to := ladder[0].Point.X[i] / rung
		if to != c.problem.Clamp(i, to) {
			break
		}
		next := c.onward(before, ladder[0], i, to)
		if !next.feasible && ladder[0].feasible {
			break
		}
		before, ladder = ladder[0], slices.Insert(ladder, 0, next)
	}
	return ladder
}

// limit judges the falls of a profile that end at a site, after which it was level or lost in rounding. It returns nil if they are too few to tell.
func (c *certifier) limit(s *site, i int, falls []float64) *Verdict {
	n := len(falls)
	if n < 2 || c.isSpent() {
		return nil
	}
	v := c.faded(s, i)
	if falls[n-1] >= steady*falls[n-2] {
		if c.problem.Floored() {
			return c.stopped(s, Precision)
		}
		v.Status = Unbounded
		return v
	}
	if last := falls[n-1] / falls[n-2]; n > 2 && last < falls[n-2]/falls[n-3]/rung { // faster than any power, so nothing is left to extrapolate
		v.ValueError += falls[n-1] * last * last
		if math.Abs(v.Value) <= v.Slack() {
			v.Value = 0
		}
		return v
	}
	// Aitken's extrapolation from each pair of falls. Rounding spoils the last, and the first are not yet steady, so it takes the one that agrees best with its predecessor.
	estimate := func(k int) float64 {
		return s.Point.Value + lanes.Sum(falls[k+1:]) - falls[k]*falls[k]/(falls[k-1]-falls[k])
	}
	doubt := math.Inf(1)
	v.Value = estimate(n - 1)
	for k := 2; k < n; k++ {
		if gap := math.Abs(estimate(k) - estimate(k-1)); gap < doubt && falls[k] < steady*falls[k-1] {
			v.Value, doubt = estimate(k), gap+problem.Epsilon*math.Abs(estimate(k)+falls[k-1])
		}
	}
	v.ValueError = min(doubt, falls[n-1])
	if math.Abs(v.Value) <= v.Slack() {
		v.Value = 0
	}
	return v
}
