package descent

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/qr"
)

// whitened is the curvature of a [Regression], in a basis where its
// Gauss-Newton part is the identity. The Hessian itself has the square of the
// Jacobian's condition number, which for a cubic in calendar years is past all
// precision; in this basis it stays near 1.
type whitened struct {
	s       *solver
	factors func(factor, x []float64) float64
	factor  []float64
	unit    []float64
	at      []float64 // where the factor was taken

	basis, null     [][]float64 // null holds the directions that change no residual
	singular, slope []float64   // by direction of the basis
	hessian, work   []float64
	exact           bool // hessian holds the second-order part too
}

// nullity is the share of the largest singular value below which one is taken for zero.
const nullity = 1e-13

func newWhitened(s *solver, f Regression) *whitened {
	return &whitened{s: s, factors: f.Factors(), factor: make([]float64, (s.n+1)*(s.n+1)), unit: make([]float64, s.n),
		hessian: make([]float64, s.n*s.n), work: make([]float64, s.n*s.n)}
}

func (w *whitened) units() []float64 { return w.unit }

func (w *whitened) norm(gradient []float64) (norm float64) {
	for _, direction := range w.basis {
		norm = math.Hypot(norm, dotFinite(direction, gradient))
	}
	return norm
}

func (w *whitened) update(p *point) {
	s, n := w.s, w.s.n
	if w.holds(p) {
		for a, direction := range w.basis {
			w.slope[a] = dotFinite(direction, p.gradient)
		}
		return
	}
	w.at = append(w.at[:0], p.x...)
	s.count()
	w.factors(w.factor, p.x)
	w.basis, w.null, w.singular, w.slope, w.exact = nil, nil, nil, nil, false
	var moving []int
	for i := range n {
		if w.unit[i] = 1 / (math.Sqrt2 * qr.Norm(w.factor, n+1, i)); s.held(p, i) {
			w.unit[i] = 0
		} else if !(w.unit[i] > 0 && finite(w.unit[i])) {
			w.unit[i], w.null = 0, append(w.null, s.axis(i))
		} else {
			moving = append(moving, i)
		}
	}
	if moving == nil {
		return
	}
	scaled := mat.NewDense(n, len(moving), nil)
	for a, i := range moving {
		for row := range i + 1 {
			scaled.Set(row, a, math.Sqrt2*w.factor[row*(n+1)+i]*w.unit[i])
		}
	}
	var svd mat.SVD
	var u, v mat.Dense
	if !svd.Factorize(scaled, mat.SVDThin) {
		return
	}
	svd.UTo(&u)
	svd.VTo(&v)
	for k, singular := range svd.Values(nil) {
		direction, slope := make([]float64, n), 0.0
		for a, i := range moving {
			direction[i] = v.At(a, k) * w.unit[i]
		}
		if singular < nullity {
			w.null = append(w.null, direction)
			continue
		}
		for row := range n {
			slope += math.Sqrt2 * u.At(row, k) * w.factor[row*(n+1)+n]
		}
		lanes.Scale(direction, 1/singular)
		w.basis, w.singular, w.slope = append(w.basis, direction), append(w.singular, singular), append(w.slope, slope)
	}
	// With many rows the second-order part is costly, and averages out.
	if s.f.Cost(1)*n < 2_000_000 {
		w.complete(p)
	}
}

// holds reports whether the factor at hand serves at p, to save a pass over very many rows.
// It must be well conditioned, since the slope then comes from the gradient.
func (w *whitened) holds(p *point) bool {
	return w.s.f.Cost(1) > 1e7 && w.s.pin < 0 && len(w.basis) == w.s.n && slices.Min(w.singular) > 1e-3 &&
		w.s.within(w.at, p.x, 1e-6) && !w.s.verdictAt(p, Stopped).Boundary
}

// complete finds the whole Hessian in the basis.
func (w *whitened) complete(p *point) {
	m := len(w.basis)
	for a, direction := range w.basis {
		w.s.count()
		w.s.products(w.s.probe, p.x, direction)
		for b := a; b < m; b++ {
			w.hessian[a*m+b] = dotFinite(w.basis[b], w.s.probe)
		}
	}
	w.exact = finite(lanes.Sum(w.hessian[:m*m]))
}

// negligible reports whether the second-order part does next to nothing along a random direction, and so very probably along all.
func (w *whitened) negligible(p *point) bool {
	s, shares := w.s, make([]float64, len(w.basis))
	for a := range shares {
		shares[a] = math.Copysign(s.random.uniform(0.5, 1), s.random.uniform(-1, 1))
	}
	w.combine(shares, s.step)
	s.count()
	s.products(s.probe, p.x, s.step)
	for a, direction := range w.basis {
		if !(math.Abs(dotFinite(direction, s.probe)-shares[a]) < 0.02) {
			return false
		}
	}
	return true
}

func (w *whitened) matrix(shift func(a int) float64) blas64.Symmetric {
	m := len(w.basis)
	if clear(w.work); w.exact {
		copy(w.work, w.hessian[:m*m])
	}
	for a := range m {
		if w.work[a*m+a] += shift(a); !w.exact {
			w.work[a*m+a]++
		}
	}
	return blas64.Symmetric{N: m, Stride: max(m, 1), Data: w.work[:m*m], Uplo: blas.Upper}
}

func (w *whitened) combine(shares []float64, to []float64) {
	clear(to)
	for a, direction := range w.basis {
		lanes.AddScaled(to, shares[a], direction)
	}
}

func (w *whitened) solve(step []float64, _ *point, damping, _ float64) bool {
	if damping < 10*leastDamping {
		damping = 0
	}
	cholesky, ok := lapack64.Potrf(w.matrix(func(a int) float64 { return damping / w.singular[a] / w.singular[a] }))
	shares := make([]float64, len(w.basis))
	if lanes.AddScaled(shares, -1, w.slope); ok && len(shares) > 0 {
		lapack64.Potrs(cholesky, blas64.General{Rows: len(shares), Cols: 1, Stride: 1, Data: shares})
	}
	w.combine(shares, step)
	return ok
}

func (w *whitened) soft(p *point) (directions [][]float64, sure bool) {
	if !w.exact && w.negligible(p) {
		return w.null, true
	} else if !w.exact {
		w.complete(p)
	}
	sure = softVectors(w.matrix, len(w.basis), func(shares []float64) {
		directions = append(directions, make([]float64, w.s.n))
		w.combine(shares, directions[len(directions)-1])
	})
	return append(directions, w.null...), sure && w.exact
}

// spread counts the slope that is left, and the rounding of the residuals, which the value's own shows.
func (w *whitened) spread(p *point) []float64 {
	spread, doubt := make([]float64, w.s.n), min(p.noise/math.Sqrt(math.Abs(p.value)), math.Sqrt(p.noise))
	for a, direction := range w.basis {
		for i, d := range direction {
			spread[i] += math.Abs(d) * (math.Abs(w.slope[a]) + doubt/8)
		}
	}
	return spread
}
