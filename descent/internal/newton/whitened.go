package newton

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/qr"
)

// whitened is the curvature of a regression, in a basis where its
// Gauss-Newton part is the identity. The Hessian itself has the square of the
// Jacobian's condition number, which for a cubic in calendar years is past all
// precision; in this basis it stays near 1.
type whitened struct {
	s       local.Evaluator
	factors func(factor, x []float64) float64
	factor  []float64
	unit    []float64
	at      []float64 // where the factor was taken

	basis, null     [][]float64 // null holds the directions that change no residual
	singular, slope []float64   // by direction of the basis
	hessian, work   []float64
	exact           bool // hessian holds the second-order part too
}

const (
	nullity      = 1e-13 // a singular value below this, beside columns of length 1, is taken for zero
	cheapHessian = 2e6   // operations; with more rows the second-order part is costly, and averages out
)

func newWhitened(f problem.Regression) *whitened {
	n := f.Dim()
	return &whitened{factors: f.Factors(), factor: make([]float64, (n+1)*(n+1)), unit: make([]float64, n), hessian: make([]float64, n*n), work: make([]float64, n*n)}
}

func (w *whitened) forget()                                      {}
func (w *whitened) solveIndefinite([]float64, *local.Point) bool { return false }

func (w *whitened) IsOfSquares() bool { return !w.exact }
func (w *whitened) Units() []float64  { return w.unit }

func (w *whitened) Norm(gradient []float64) (norm float64) {
	for _, direction := range w.basis {
		norm = math.Hypot(norm, local.Dot(direction, gradient))
	}
	return norm
}

func (w *whitened) Update(s local.Evaluator, p *local.Point) {
	w.s = s
	n := s.N
	if w.holds(p) {
		for a, direction := range w.basis {
			w.slope[a] = local.Dot(direction, p.Gradient)
		}
		return
	}
	w.at = append(w.at[:0], p.X...)
	s.Charge()
	w.factors(w.factor, p.X)
	w.basis, w.null, w.singular, w.slope, w.exact = nil, nil, nil, nil, false
	columnUnits := make([]float64, n)
	for i := range n {
		w.unit[i] = 1 / (math.Sqrt2 * qr.Norm(w.factor, n+1, i))
		if s.Held(p, i) {
			w.unit[i] = 0
		} else if !(w.unit[i] > 0 && finite(w.unit[i])) {
			w.unit[i], w.null = 0, append(w.null, s.Axis(i))
		}
		columnUnits[i] = math.Sqrt2 * w.unit[i]
	}
	for _, axis := range qr.Axes(w.factor, columnUnits, nil) {
		direction := axis.Shares
		lanes.Multiply(direction, direction, w.unit)
		if axis.Singular < nullity {
			w.null = append(w.null, direction)
			continue
		}
		lanes.Scale(direction, 1/axis.Singular)
		w.basis, w.singular, w.slope = append(w.basis, direction), append(w.singular, axis.Singular), append(w.slope, math.Sqrt2*axis.Residual)
	}
	if s.Objective.Cost(1)*n < cheapHessian {
		w.complete(p)
	}
}

// holds reports whether the factor at hand serves at p, to save a pass over very many rows.
// It must be well conditioned, since the slope then comes from the gradient.
func (w *whitened) holds(p *local.Point) bool {
	const (
		dear        = 1e7  // operations: a millisecond
		conditioned = 1e-3 // the least singular value; squared, it still leaves ten digits
		unchanged   = 1e-6 // a relative move that the factor, at that condition, hardly feels
	)
	for i, x := range p.X {
		if w.s.OnBound(i, x) {
			return false
		}
	}
	return w.s.Objective.Cost(1) > dear && len(w.basis) == w.s.N && slices.Min(w.singular) > conditioned && w.s.Agree(w.at, p.X, unchanged)
}

// complete finds the whole Hessian in the basis.
func (w *whitened) complete(p *local.Point) {
	m := len(w.basis)
	for a, direction := range w.basis {
		w.s.Product(w.s.Probe, p.X, direction)
		for b := a; b < m; b++ {
			w.hessian[a*m+b] = local.Dot(w.basis[b], w.s.Probe)
		}
	}
	w.exact = finite(lanes.Sum(w.hessian[:m*m]))
}

// negligible reports whether the second-order part does next to nothing along a random direction, and so very probably along all.
func (w *whitened) negligible(p *local.Point) bool {
	const slight = 0.02 // beside a Gauss-Newton part of 1
	s, shares := w.s, make([]float64, len(w.basis))
	for a := range shares {
		shares[a] = s.Random.Signed(0.5, 1)
	}
	w.combine(shares, s.Step)
	s.Product(s.Probe, p.X, s.Step)
	for a, direction := range w.basis {
		if !(math.Abs(local.Dot(direction, s.Probe)-shares[a]) < slight) {
			return false
		}
	}
	return true
}

func (w *whitened) matrix(shift func(a int) float64) blas64.Symmetric {
	m := len(w.basis)
	clear(w.work)
	if w.exact {
		copy(w.work, w.hessian[:m*m])
	}
	for a := range m {
		w.work[a*m+a] += shift(a)
		if !w.exact {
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

func (w *whitened) Solve(step []float64, _ *local.Point, damping, _ float64) bool {
	if damping < 10*LeastDamping {
		damping = 0
	}
	cholesky, ok := lapack64.Potrf(w.matrix(func(a int) float64 { return damping / w.singular[a] / w.singular[a] }))
	shares := make([]float64, len(w.basis))
	lanes.AddScaled(shares, -1, w.slope)
	if ok && len(shares) > 0 {
		lapack64.Potrs(cholesky, blas64.General{Rows: len(shares), Cols: 1, Stride: 1, Data: shares})
	}
	w.combine(shares, step)
	return ok
}

func (w *whitened) Soft(p *local.Point) (directions [][]float64, sure bool) {
	if !w.exact && w.negligible(p) {
		return w.null, true
	} else if !w.exact {
		w.complete(p)
	}
	sure = softVectors(func(shift float64) blas64.Symmetric { return w.matrix(func(int) float64 { return shift }) }, func(shares []float64) {
		directions = append(directions, make([]float64, w.s.N))
		w.combine(shares, directions[len(directions)-1])
	})
	return append(directions, w.null...), sure && w.exact
}

// Spread counts the slope that is left, and the rounding of the residuals, which the value's own shows.
func (w *whitened) Spread(p *local.Point) []float64 {
	const typical = 1.0 / 8 // of the bound on the rounding, which has every error at its worst
	spread, doubt := make([]float64, w.s.N), min(p.Noise/math.Sqrt(math.Abs(p.Value)), math.Sqrt(p.Noise))
	for a, direction := range w.basis {
		for i, d := range direction {
			spread[i] += math.Abs(d) * (math.Abs(w.slope[a]) + typical*doubt)
		}
	}
	return spread
}
