// Package simplex solves linear programs by the bounded dual simplex method (Koberstein, 2005).
//
// It keeps the whole tableau, so that a pivot is a few vector sweeps and steepest edges are exact. That is
// the fastest way up to some thousand rows, and the caller should give larger programs to an interior-point method.
package simplex

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/sparse"
)

// A Program minimizes Cost·x. Lower and Upper bound each variable, and then each row's value; entries may be infinite.
type Program struct {
	Rows         sparse.Pattern
	Entries      []float64
	Cost         []float64
	Lower, Upper []float64
}

// A Status is how a solve ended.
type Status uint8

const (
	Failed Status = iota // out of time, of iterations or of precision
	Optimal
	Infeasible
	Unbounded
)

// A Solution is a vertex, if the program has one. Its lists have the variables, and then the rows.
type Solution struct {
	Status Status
	X      []float64
	Prices []float64 // the change in the optimum for each unit by which a bound that holds is raised
	Ray    []float64 // if Unbounded, a way to go from X for ever
}

// A Solver keeps its basis from one solve to the next. It is for one goroutine.
type Solver struct {
	tableau
	scales []float64 // each variable and row is this times the tableau's
	unit   float64   // likewise for the cost
	Pivots int

	shortlist []candidate
	blocked   int     // the row that has shown a program infeasible,
	shortfall float64 // and the way that its variable cannot go
}

// New returns a solver for a program.
func New(p Program) *Solver {
	s := &Solver{}
	s.scale(p)
	s.reset()
	s.crash()
	return s
}

// scale brings the entries near 1, by geometric means. Powers of two change no digits.
func (s *Solver) scale(p Program) {
	const passes = 2
	n, m := len(p.Cost), p.Rows.Lines()
	s.n, s.m, s.rows, s.scales = n, m, p.Rows, slices.Repeat([]float64{1}, n+m)
	least, most := make([]float64, n), make([]float64, n)
	middle := func(least, most float64) float64 {
		if most == 0 {
			return 1
		}
		return math.Ldexp(1, math.Ilogb(math.Sqrt(least)*math.Sqrt(most)))
	}
	for range passes {
		lanes.Fill(least, math.Inf(1))
		clear(most)
		for i := range m {
			line, entries, low, high := p.Rows.Line(i), p.Rows.Of(p.Entries, i), math.Inf(1), 0.0
			for k, j := range line {
				if size := math.Abs(entries[k]) * s.scales[j]; size > 0 {
					low, high = lesser(low, size), greater(high, size)
				}
			}
			s.scales[n+i] = middle(low, high)
			for k, inverse := 0, 1/s.scales[n+i]; k < len(line); k++ {
				if size, j := math.Abs(entries[k])*inverse, line[k]; size > 0 {
					least[j], most[j] = lesser(least[j], size), greater(most[j], size)
				}
			}
		}
		for j := range n {
			s.scales[j] = 1 / middle(least[j], most[j])
		}
	}
	s.entries = make([]float64, len(p.Entries))
	for i := range m {
		for k, inverse := p.Rows.Start[i], 1/s.scales[n+i]; k < p.Rows.Start[i+1]; k++ {
			s.entries[k] = p.Entries[k] * s.scales[p.Rows.Index[k]] * inverse
		}
	}
	s.cost, s.lower, s.upper = make([]float64, n+m), make([]float64, n+m), make([]float64, n+m)
	lanes.Multiply(s.cost[:n], p.Cost, s.scales)
	s.unit = costUnit(s.cost)
	lanes.Scale(s.cost, 1/s.unit)
	for j, scale := range s.scales {
		s.lower[j], s.upper[j] = p.Lower[j]/scale, p.Upper[j]/scale
	}
}

// costUnit returns a typical cost, or less if some would then pass for zero; but not so much less that the rounding of the largest shows.
func costUnit(costs []float64) float64 {
	const slight, large = 0x1p-20, 0x1p12
	least, most := math.Inf(1), 0.0
	for _, cost := range costs {
		if cost != 0 {
			least, most = lesser(least, math.Abs(cost)), greater(most, math.Abs(cost))
		}
	}
	return min(typical(costs), typical([]float64{max(least/slight, most/large)}))
}

// lesser and greater are min and max without the cost of their care for NaN.
func lesser(a, b float64) float64 {
	if b < a {
		return b
	}
	return a
}

func greater(a, b float64) float64 {
	if b > a {
		return b
	}
	return a
}

// typical returns a power of two near the median size of the entries that are finite and not 0, or else 1.
func typical(lists ...[]float64) float64 {
	var exponents []int
	for _, x := range slices.Concat(lists...) {
		if x != 0 && lanes.Finite(x) {
			exponents = append(exponents, math.Ilogb(x))
		}
	}
	if exponents == nil {
		return 1
	}
	slices.Sort(exponents)
	return math.Ldexp(1, exponents[len(exponents)/2])
}

// Solve solves the program.
func (s *Solver) Solve(ctx context.Context) Solution {
	status, ray := s.optimize(ctx, limits{s.lower, s.upper}, s.cost)
	solution := Solution{Status: status, X: s.unscaled(s.x), Ray: s.unscaled(ray), Prices: make([]float64, s.n+s.m)}
	for q, j := range s.nonbasic {
		if math.Abs(s.reduced[q]) > tight {
			solution.Prices[j] = s.reduced[q] * s.unit / s.scales[j]
		}
	}
	return solution
}

func (s *Solver) unscaled(x []float64) []float64 {
	x = slices.Clone(x)
	lanes.Multiply(x, x, s.scales)
	return x
}

// Movable returns the variables that have been seen to change among the optimal points. Solve must have found one.
func (s *Solver) Movable(ctx context.Context) (variables []int) {
	const rounds = 4 // each moves all that it can, so only what is tied up with others is left for the next
	first, moved := slices.Clone(s.x), make([]bool, s.n+s.m)
	face, push := limits{slices.Clone(s.lower), slices.Clone(s.upper)}, make([]float64, s.n+s.m)
	for q, j := range s.nonbasic {
		switch {
		case math.Abs(s.reduced[q]) > loose || s.lower[j] == s.upper[j]:
			face.lower[j], face.upper[j] = s.x[j], s.x[j]
		case s.x[j] == s.upper[j]:
			push[j] = 1 + jitter(j)
		default:
			push[j] = -1 - jitter(j)
		}
	}
	size := typical(first)
	for round, more := 0, true; round < rounds && more && slices.ContainsFunc(push, func(p float64) bool { return p != 0 }); round++ {
		status, ray := s.optimize(ctx, face, push)
		more = false
		for j := 0; j < len(first) && (status == Optimal || status == Unbounded); j++ {
			if !moved[j] && (math.Abs(s.x[j]-first[j]) > loose*(size+math.Abs(first[j])) || ray != nil && math.Abs(ray[j]) > loose) {
				moved[j], push[j], more = true, 0, true
			}
		}
	}
	for j, moves := range moved[:s.n] {
		if moves {
			variables = append(variables, j)
		}
	}
	return variables
}

// jitter returns a number from 0 to 1 that looks random, and is always the same.
func jitter(j int) float64 {
	_, fraction := math.Modf(float64(j+1) * math.Phi)
	return fraction
}
