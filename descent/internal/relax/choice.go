package relax

import (
	"cmp"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/simplex"
)

// This file chooses where to split a box.

// integrality is how far from a whole number a solution may be, and count as one.
const integrality = 1e-6

// A choice remembers what splits have gained, by column and by side, for each unit that the solution had to move (pseudo-costs; Bénichou et al., 1971).
type choice struct {
	gains  [2][]mean
	all    mean
	root   []span
	scores []float64
	last   float64 // the bound of the last solve
	turn   int
}

type mean struct{ sum, count float64 }

func (m *mean) add(x float64) { m.sum, m.count = m.sum+x, m.count+1 }

func (m mean) or(otherwise float64) float64 {
	if m.count == 0 {
		return otherwise
	}
	return m.sum / m.count
}

func newChoice(columns int) choice {
	return choice{gains: [2][]mean{make([]mean, columns), make([]mean, columns)}, scores: make([]float64, columns)}
}

// A Split is a place to cut a column, with the solution that it cuts off.
type Split struct {
	Column     int     // -1 if there is none
	At         float64 // NaN if the solution is no guide
	LowerFirst bool
	solution   float64
	bound      float64
	isWhole    bool
}

// Learn notes what a split has gained in one of its halves, which is now bounded, or else empty.
func (r *Relaxation) Learn(s Split, isUpper, left bool, cutoff float64) {
	gain, side, moved := r.last-s.bound, 0, s.solution-math.Floor(s.At)
	if !left {
		gain = cutoff - s.bound
	}
	if isUpper {
		side, moved = 1, 1-moved
	}
	if s.isWhole && gain < math.Inf(1) && moved > integrality {
		r.gains[side][s.Column].add(max(gain, 0) / moved)
		r.all.add(max(gain, 0) / moved)
	}
}

func fraction(x float64) float64 { return math.Abs(x - math.Round(x)) }

// isDecision reports whether a column is a whole number that does not follow from others: a variable, or the level of a step.
func (r *Relaxation) isDecision(j int) bool { return r.whole[j] && (j < r.variables || r.isStep[j]) }

// IsWhole reports whether the last solution has whole numbers wherever it must.
func (r *Relaxation) IsWhole() bool {
	for j, x := range r.X {
		if r.isDecision(j) && fraction(x) > integrality {
			return false
		}
	}
	return r.IsSolved
}

// Choose returns a split of the box that was just bounded: at a fraction if there is one, and else in the atom that is missed at most cost.
func (r *Relaxation) Choose(box []span) Split {
	s, most := Split{Column: -1, bound: r.last}, 0.0
	for j, x := range r.X {
		if !r.IsSolved || !r.isDecision(j) || fraction(x) <= integrality || !(box[j].Lo < x && x < box[j].Hi) {
			continue
		}
		usual, below := r.all.or(1), x-math.Floor(x)
		down, up := below*r.gains[0][j].or(usual), (1-below)*r.gains[1][j].or(usual)
		const least = 1e-6
		if score := max(down, least*usual, least*least) * max(up, least*usual, least*least); score > most {
			s.Column, s.At, s.solution, s.isWhole, s.LowerFirst, most = j, math.Floor(x)+0.5, x, true, below < 0.3, score
		}
	}
	if s.Column >= 0 || !r.IsSolved {
		return s
	}
	r.scoreAtoms(box)
	for j, score := range r.scores {
		if score > most {
			s.Column, most = j, score
		}
	}
	if s.Column < 0 {
		return s
	}
	const pull, margin = 0.5, 0.1 // towards the middle; of the width
	x, at := box[s.Column], r.X[s.Column]
	if s.At = at; x.Width() < math.Inf(1) {
		s.At = min(max(at+pull*(x.Middle()-at), x.Lo+margin*x.Width()), x.Hi-margin*x.Width())
	} else if size := max(math.Abs(at), r.scales[s.Column]); math.Abs(at) > simplex.Far/2*r.scales[s.Column] {
		s.At = math.NaN()
	} else if at-x.Lo < size {
		s.At = at + size
	} else if x.Hi-at < size {
		s.At = at - size
	}
	if r.whole[s.Column] {
		s.At = min(math.Floor(s.At), x.Hi-1) + 0.5
	}
	s.LowerFirst = at < s.At
	return s
}

// scoreAtoms shares out the cost of each atom's miss among its inputs.
func (r *Relaxation) scoreAtoms(box []span) {
	const (
		least    = 1e-9 // of a column's size: a miss, or a width, that is only rounding
		unpriced = 1e-3 // the weight of a miss that has no price, beside the gap
	)
	clear(r.scores)
	weights := make([]float64, len(r.atoms))
	for k, c := range r.cuts {
		if i := len(r.rows) + k; i < len(r.prices) {
			weights[c.atom] += math.Abs(r.prices[i])
		}
	}
	gap := min(box[r.objective].Width(), r.scales[r.objective])
	for k := range r.atoms {
		a := &r.atoms[k]
		miss, size := math.Abs(a.miss(r.X, box)), r.scales[a.result]+math.Abs(r.X[a.result])
		if !(miss < math.Inf(1)) {
			miss = size
		}
		if miss <= least*size {
			continue
		}
		score := miss*(weights[k]+r.reduced[a.result].Size()) + unpriced*gap*miss/size
		for _, j := range a.inputs {
			if width := box[j].Width(); width > least*max(box[j].Size(), least*r.scales[j]) || math.IsInf(width, 0) {
				share := 1.0
				if width < math.Inf(1) {
					share = width / min(r.root[j].Width(), max(box[j].Size(), r.scales[j])*4)
				}
				r.scores[j] += score * share
			}
		}
	}
}

// Round fixes the whole numbers of a box near those of a point, the surest first, and carries each through
// before the next. It moves the point into what is left, and reports whether anything is.
func (r *Relaxation) Round(box []span, x []float64) bool {
	var decisions []int
	for j := range x {
		if r.isDecision(j) {
			decisions = append(decisions, j)
		}
	}
	slices.SortStableFunc(decisions, func(i, j int) int { return cmp.Compare(fraction(x[i]), fraction(x[j])) })
	before := slices.Clone(box)
	for _, j := range decisions {
		if box[j].IsPoint() {
			continue
		}
		nearest := min(max(math.Round(x[j]), box[j].Lo), box[j].Hi)
		fix := func(at float64) bool { return r.finish(box, r.narrow(box, j, interval.Point(at))) }
		if copy(before, box); !fix(nearest) {
			other := nearest + math.Copysign(1, x[j]-nearest)
			if copy(box, before); !box[j].Contains(other) {
				other = 2*nearest - other
			}
			if !fix(other) {
				return false
			}
		}
		r.work += len(box) / 8
	}
	for j := range x {
		x[j] = min(max(x[j], box[j].Lo), box[j].Hi) + 0
	}
	return true
}

// IsLinear reports whether the problem has no atoms.
func (r *Relaxation) IsLinear() bool { return len(r.atoms) == 0 }

// Lift returns the columns at a point of the variables.
func (r *Relaxation) Lift(point []float64) (x []float64) {
	box := make([]span, len(r.X))
	for j, at := range point {
		box[j] = interval.Point(at)
	}
	r.evaluate(box)
	for _, at := range box {
		x = append(x, at.Middle())
	}
	return x
}

// IsWholeColumn reports whether column j has only whole values.
func (r *Relaxation) IsWholeColumn(j int) bool { return r.whole[j] }

// Neighbourhood fixes the whole numbers of a box at those of a point, but for a share that are linked through rows and atoms.
// pick returns a random number below its argument. It reports whether anything is left.
func (r *Relaxation) Neighbourhood(box []span, x []float64, share float64, pick func(n int) int) bool {
	var decisions []int
	for j := range x {
		if r.isDecision(j) && !box[j].IsPoint() {
			decisions = append(decisions, j)
		}
	}
	if len(decisions) == 0 {
		return false
	}
	isFree, free := make([]bool, len(x)), 0
	for reached, steps := []int{decisions[pick(len(decisions))]}, 0; float64(free) < share*float64(len(decisions)); steps++ {
		j := decisions[pick(len(decisions))]
		if users := r.users[reached[pick(len(reached))]]; len(users) > 0 && steps < 20*len(x) {
			if user := users[pick(len(users))]; user < len(r.rows) {
				j = r.rows[user].terms[pick(len(r.rows[user].terms))].column
			} else if a := &r.atoms[user-len(r.rows)]; len(a.inputs) > 0 {
				j = a.inputs[pick(len(a.inputs))]
			}
		}
		if !isFree[j] && (j != r.objective || r.isDecision(j)) {
			if isFree[j], reached = true, append(reached, j); r.isDecision(j) && !box[j].IsPoint() {
				free++
			}
		}
	}
	left := true
	for _, j := range decisions {
		left = left && (isFree[j] || r.narrow(box, j, interval.Point(math.Round(x[j]))))
	}
	return r.finish(box, left)
}

// HasWholeValues reports whether the objective has only those.
func (r *Relaxation) HasWholeValues() bool { return r.whole[r.objective] }
