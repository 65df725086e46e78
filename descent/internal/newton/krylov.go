package newton

import (
	"iter"
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/lanes"
)

// krylov is the curvature of a large problem, known only by its products with
// vectors. Systems are solved by conjugate gradients, unless the products show a band.
type krylov struct {
	last                             float64 // the longest part of the last step, relative to the scales
	s                                local.Evaluator
	unit                             []float64
	residual, search, image, stretch []float64
	at, estimated                    []float64 // the point of the curvature, and that of the units
	band                             *band     // may be nil
	guided                           []float64 // the residual after that has preconditioned it; made on first use
	sought                           int       // the width of the band that has been looked for
}

// A narrow band takes fewer products than any solve. A wide one is looked for once a solve has proved slow.
const narrowBand, wideBand = 4, 40

func newKrylov(n int) *krylov {
	return &krylov{unit: lanes.Make(n), residual: lanes.Make(n), image: lanes.Make(n), stretch: lanes.Make(n)}
}

func (k *krylov) forget() { k.estimated, k.sought, k.band = nil, 0, nil }

func (k *krylov) solveIndefinite([]float64, *local.Point) bool { return false }

func (k *krylov) IsOfSquares() bool { return false }
func (k *krylov) Units() []float64  { return k.unit }

func (k *krylov) Norm(gradient []float64) float64 { return scaledNorm(k.unit, gradient) }

// Update finds the band, or else estimates the diagonal from a few products, each with a comb of variables.
func (k *krylov) Update(s local.Evaluator, p *local.Point) {
	const combs = 3 // a variable and its two neighbours
	if k.s, k.at = s, p.X; k.holds(p) {
		return
	}
	if s.Costly {
		k.estimated = append(k.estimated[:0], p.X...)
	}
	if k.sought == 0 {
		k.band, k.sought = findBand(k, p.X, narrowBand), narrowBand
	} else if k.band != nil {
		k.band.update(k, p.X)
	}
	if k.band != nil {
		for i := range k.unit {
			k.unit[i] = unitOf(s, p, i, k.band.diagonal(i))
		}
		return
	}
	// Where a variable meets others of its comb, their random shares may cancel it; seldom in two rounds.
	clear(k.residual)
	for round := range combs * (2 - min(s.N/problem.Huge, 1)) {
		clear(k.stretch)
		for i := round % combs; i < s.N; i += combs {
			share := s.Random.Uniform(-0.5, 0.5)
			k.stretch[i] = s.Scale[i] * (share + math.Copysign(0.5, share))
		}
		s.Product(k.image, p.X, k.stretch)
		for i := round % combs; i < s.N; i += combs {
			k.residual[i] = max(k.residual[i], math.Abs(k.image[i]/k.stretch[i]))
		}
	}
	for i, size := range k.residual {
		k.unit[i] = unitOf(s, p, i, size)
	}
}

// holds reports whether the units still serve at p.
func (k *krylov) holds(p *local.Point) bool {
	if k.estimated == nil || !k.s.Agree(k.estimated, p.X, sameCurvature) {
		return false
	}
	for i, unit := range k.unit {
		if (unit == 0) != k.s.Held(p, i) {
			return false
		}
	}
	return true
}

// conjugate solves the scaled system whose right side is in k.residual, to a
// relative tolerance. It stops early at a direction of curvature below floor, which it leaves in k.stretch.
// It returns the relative length of what is left.
func (k *krylov) conjugate(solution []float64, damping, floor, tolerance float64, iterations int) (positive bool, left float64) {
	s := k.s
	clear(solution)
	if k.search == nil {
		k.search, k.guided = lanes.Make(s.N), lanes.Make(s.N)
	}
	guided := k.residual
	guide := func() float64 {
		if k.band != nil {
			copy(guided, k.residual)
			k.band.solve(guided)
		}
		return lanes.Dot(k.residual, guided)
	}
	for shift := damping; k.band != nil && shift < mostDamping; shift = max(10*shift, Softness) {
		if guided = k.guided; k.band.factorize(k.unit, shift) {
			break
		}
	}
	size := guide()
	copy(k.search, guided)
	lanes.Multiply(k.stretch, k.search, k.unit)
	first := size
	for goal := size * tolerance * tolerance; size > goal && iterations > 0 && !s.Exhausted(); iterations-- {
		s.Product(k.image, k.at, k.stretch)
		var length, bend float64
		for from, to := range stretches(s.N) {
			search, image := k.search[from:to], k.image[from:to]
			lanes.Multiply(image, image, k.unit[from:])
			length, bend = length+lanes.Dot(search, search), bend+lanes.Dot(search, image)
		}
		bend += damping * length
		if !(bend > floor*length) {
			return false, 1
		}
		t, before := size/bend, size
		size = 0
		for from, to := range stretches(s.N) {
			residual := k.residual[from:to]
			lanes.AddScaled(solution[from:to], t, k.stretch[from:])
			lanes.AddScaled(residual, -t, k.image[from:])
			if damping*length > Softness*bend { // or else it is not worth a pass
				lanes.AddScaled(residual, -t*damping, k.search[from:])
			}
			size += lanes.Dot(residual, residual)
		}
		if k.band != nil {
			size = guide()
		}
		for from, to := range stretches(s.N) {
			if search := k.search[from:to]; size > goal {
				lanes.Combine(search, 1, guided[from:], size/before, search)
				lanes.Multiply(k.stretch[from:to], search, k.unit[from:])
			}
		}
	}
	if !(size > 0) {
		return true, 0
	}
	return true, math.Sqrt(size / first)
}

// stretches divides long vectors, so that several operations on a stretch find it in the cache.
func stretches(n int) iter.Seq2[int, int] {
	const length = 1024 // five vectors of it fill the first-level cache
	return func(yield func(from, to int) bool) {
		for from := 0; from < n && yield(from, min(from+length, n)); from += length {
		}
	}
}

// quickSolve is the number of plain iterations after which a preconditioner is worth looking for.
const quickSolve = 16

// patience is the iterations for each variable after which a solve gives up. Without rounding, one would do.
const patience = 3

func (k *krylov) Solve(step []float64, p *local.Point, damping, tolerance float64) bool {
	solve := func(iterations int) (positive, converged bool) {
		lanes.Multiply(k.residual, p.Gradient, k.unit)
		lanes.Scale(k.residual, -1)
		positive, left := k.conjugate(step, damping, 0, tolerance, iterations)
		return positive, left <= tolerance
	}
	positive, converged := true, false
	if k.band == nil && k.sought < wideBand {
		if positive, converged = solve(quickSolve); positive && !converged {
			k.band, k.sought = findBand(k, p.X, wideBand), wideBand
		}
	}
	if k.band != nil && k.band.isWhole {
		if tolerance > stepAccuracy && k.band.isPositive && k.band.shift < damping { // a rough step may come from the factor at hand, which only lengthens it
			damping = k.band.shift
		}
		if positive = k.band.factorize(k.unit, damping); positive {
			lanes.Multiply(step, p.Gradient, k.unit)
			k.band.solve(step)
			lanes.Multiply(step, step, k.unit)
			lanes.Scale(step, -1)
		}
	} else if positive && !converged {
		positive, _ = solve(patience * k.s.N)
	}
	k.last = 0
	for i := 0; i < len(step) && k.s.Costly; i++ {
		if d := math.Abs(step[i]); d > k.last*k.s.Scale[i] {
			k.last = d / k.s.Scale[i]
		}
	}
	return positive
}

// Soft asks the band, and failing that solves a system with a random right side. That has a
// share of every eigenvector, so the solution can converge only if none is soft.
func (k *krylov) Soft(p *local.Point) (directions [][]float64, sure bool) {
	s := k.s
	var unbent []float64
	for i, unit := range k.unit {
		if unit == 0 && !s.Held(p, i) {
			if unbent == nil {
				unbent = make([]float64, s.N)
			}
			unbent[i] = s.Length(i, p.X[i])
		}
	}
	if unbent == nil && k.band != nil && k.band.certifies(k, p.X) {
		return nil, true
	}
	for i, unit := range k.unit {
		if k.residual[i] = 0; unit != 0 {
			k.residual[i] = s.Random.Uniform(-1, 1)
		}
	}
	const fewest, budget = 50, 1_000_000_000 // iterations; and operations for more, a tenth of a second
	share := 1 / math.Sqrt(float64(s.N))     // that one eigenvector has of the right side
	// By chance that is smaller: by the first factor once in a thousand times, and by the second, which must do if the budget ends, once in ten.
	const wanted, enough = 1e-3, 0.1
	positive, left := k.conjugate(s.Probe, 0, Softness, wanted*share, min(patience*s.N, fewest+budget/(10*s.N+s.Objective.Cost(1))))
	if !positive {
		directions = append(directions, slices.Clone(k.stretch))
	}
	if unbent != nil {
		directions = append(directions, unbent)
	}
	return directions, left <= enough*share
}

// Spread is known only for a costly function, whose polish stops short: it is about as long as the last step that was solved for.
func (k *krylov) Spread(*local.Point) []float64 {
	if !k.s.Costly {
		return nil
	}
	spread := lanes.Make(k.s.N)
	lanes.AddScaled(spread, 2*k.last, k.s.Scale)
	return spread
}
