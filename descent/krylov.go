package descent

import (
	"iter"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lanes"
)

// krylov is the curvature of a large problem, known only by its products with
// vectors. Systems are solved by conjugate gradients.
type krylov struct {
	last                             float64 // the longest part of the last step, relative to the scales
	s                                *solver
	unit                             []float64
	residual, search, image, stretch []float64
	at, estimated                    []float64 // the point of the curvature, and that of the units
	band                             *band     // a preconditioner, or nil
	guided                           []float64 // the residual after it
	unbanded                         bool      // none was found
}

func newKrylov(s *solver) *krylov {
	k := &krylov{s: s, unit: lanes.Make(s.n), residual: lanes.Make(s.n), search: lanes.Make(s.n), image: lanes.Make(s.n), stretch: lanes.Make(s.n)}
	k.guided = k.residual
	if l, ok := s.f.(*lagrangian); ok {
		k.use(newBand(l))
	}
	return k
}

func (k *krylov) units() []float64 { return k.unit }

func (k *krylov) norm(gradient []float64) float64 { return scaledNorm(k.unit, gradient) }

// update estimates the diagonal from a few products, each with a comb of
// variables. That is exact for the narrow bands that sums of neighbours give.
func (k *krylov) update(p *point) {
	const combs = 3
	s := k.s
	if k.at = p.x; k.band != nil {
		k.band.update(k, p.x, k.residual)
		for i, diagonal := range k.residual {
			k.unit[i] = s.unit(p, i, diagonal)
		}
		return
	}
	if k.holds(p) {
		return
	}
	if s.costly {
		k.estimated = append(k.estimated[:0], p.x...)
	}
	// Where a variable meets others of its comb, their random shares may cancel it; seldom in two rounds.
	clear(k.residual)
	for round := range combs * (2 - min(s.n/huge, 1)) {
		clear(k.stretch)
		for i := round % combs; i < s.n; i += combs {
			share := s.random.uniform(-0.5, 0.5)
			k.stretch[i] = s.scale[i] * (share + math.Copysign(0.5, share))
		}
		s.count()
		s.products(k.image, p.x, k.stretch)
		for i := round % combs; i < s.n; i += combs {
			k.residual[i] = max(k.residual[i], math.Abs(k.image[i]/k.stretch[i]))
		}
	}
	for i, size := range k.residual {
		k.unit[i] = s.unit(p, i, size)
	}
}

// holds reports whether the units still serve at p.
func (k *krylov) holds(p *point) bool {
	if k.estimated == nil || !k.s.within(k.estimated, p.x, 3e-3) {
		return false
	}
	for i, unit := range k.unit {
		if (unit == 0) != k.s.held(p, i) {
			return false
		}
	}
	return true
}

// conjugate solves the scaled system whose right side is in k.residual, to a
// relative tolerance. It stops early at a direction of curvature below floor, which it leaves in k.stretch.
func (k *krylov) conjugate(solution []float64, damping, floor, tolerance float64, iterations int) (positive, converged bool) {
	s := k.s
	clear(solution)
	guide := func() float64 {
		if k.band != nil {
			k.band.solve(k.guided, k.residual)
		}
		return lanes.Dot(k.residual, k.guided)
	}
	if k.band != nil {
		k.band.prepare(k.unit, damping)
	}
	size := guide()
	copy(k.search, k.guided)
	lanes.Multiply(k.stretch, k.search, k.unit)
	for goal := size * tolerance * tolerance; size > goal; iterations-- {
		if iterations == 0 || s.exhausted() {
			return true, false
		}
		s.count()
		s.products(k.image, k.at, k.stretch)
		var length, bend float64
		for from, to := range stretches(s.n) {
			search, image := k.search[from:to], k.image[from:to]
			lanes.Multiply(image, image, k.unit[from:])
			length, bend = length+lanes.Dot(search, search), bend+lanes.Dot(search, image)
		}
		if bend += damping * length; !(bend > floor*length) {
			return false, false
		}
		t, before := size/bend, size
		size = 0
		for from, to := range stretches(s.n) {
			residual := k.residual[from:to]
			lanes.AddScaled(solution[from:to], t, k.stretch[from:])
			if lanes.AddScaled(residual, -t, k.image[from:]); damping*length > 1e-9*bend {
				lanes.AddScaled(residual, -t*damping, k.search[from:])
			}
			size += lanes.Dot(residual, residual)
		}
		if k.band != nil {
			size = guide()
		}
		for from, to := range stretches(s.n) {
			if search := k.search[from:to]; size > goal {
				lanes.Combine(search, 1, k.guided[from:], size/before, search)
				lanes.Multiply(k.stretch[from:to], search, k.unit[from:])
			}
		}
	}
	return true, true
}

// stretches divides long vectors, so that several operations on a stretch find it in the cache.
func stretches(n int) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for from := 0; from < n && yield(from, min(from+1024, n)); from += 1024 {
		}
	}
}

// quickSolve is the number of plain iterations after which a preconditioner is worth looking for.
const quickSolve = 16

func (k *krylov) solve(step []float64, p *point, damping, tolerance float64) bool {
	defer func() {
		k.last = 0
		for i, d := range step {
			if d = math.Abs(d); d > k.last*k.s.scale[i] {
				k.last = d / k.s.scale[i]
			}
		}
	}()
	for {
		lanes.Multiply(k.residual, p.gradient, k.unit)
		lanes.Scale(k.residual, -1)
		if k.band != nil || k.unbanded {
			positive, _ := k.conjugate(step, damping, 0, tolerance, 3*k.s.n)
			return positive
		}
		if positive, converged := k.conjugate(step, damping, 0, tolerance, quickSolve); converged || !positive {
			return positive
		}
		k.use(naturalBand(k, p.x))
	}
}

// use sets the preconditioner, which may be nil.
func (k *krylov) use(b *band) {
	if k.band, k.guided, k.unbanded = b, k.residual, b == nil; b != nil {
		k.guided = lanes.Make(k.s.n)
	}
}

// reset forgets what earlier points have shown.
func (k *krylov) reset() {
	if k.estimated = nil; k.band == nil || k.band.l == nil {
		k.band, k.guided, k.unbanded = nil, k.residual, false
	}
}

// soft solves a system with a random right side. That has a share of every
// eigenvector, so the solution can converge only if none is soft.
func (k *krylov) soft(p *point) (directions [][]float64, sure bool) {
	s := k.s
	var unbent []float64
	for i, unit := range k.unit {
		if k.residual[i] = 0; unit != 0 {
			k.residual[i] = s.random.uniform(-1, 1)
		} else if !s.held(p, i) {
			if unbent == nil {
				unbent = make([]float64, s.n)
			}
			unbent[i] = s.length(i, p.x[i])
		}
	}
	positive, converged := k.conjugate(s.probe, 0, softness, 0.1/math.Sqrt(float64(s.n)), min(3*s.n, 50+1_000_000_000/(10*s.n+s.f.Cost(1))))
	if !positive {
		directions = append(directions, slices.Clone(k.stretch))
	}
	if unbent != nil {
		directions = append(directions, unbent)
	}
	return directions, converged
}

// spread is known only for a costly function, whose polish stops short: it is about as long as the last step that was solved for.
func (k *krylov) spread(*point) []float64 {
	if !k.s.costly {
		return nil
	}
	spread := slices.Clone(k.s.scale)
	lanes.Scale(spread, 2*k.last)
	return spread
}
