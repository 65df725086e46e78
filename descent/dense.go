package descent

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// denseLimit is the most variables for which the whole Hessian is formed.
const denseLimit = 200

// dense is the curvature as a matrix.
type dense struct {
	s                     *solver
	hessian, factor, work []float64
	unit                  []float64
	moving, subset        []int
}

func newDense(s *solver) *dense {
	n := min(s.n, denseLimit)
	return &dense{s: s, hessian: make([]float64, n*n), factor: make([]float64, n*n), work: make([]float64, n), unit: make([]float64, n)}
}

func (d *dense) units() []float64 { return d.unit }

func (d *dense) norm(gradient []float64) float64 { return scaledNorm(d.unit, gradient) }

func (d *dense) row(i int) []float64 { return d.hessian[i*d.s.n:][:d.s.n] }

func (d *dense) update(p *point) {
	s := d.s
	clear(d.work)
	for i := range s.n {
		if clear(d.row(i)); !s.held(p, i) {
			d.work[i] = 1
			s.count()
			s.products(d.row(i), p.x, d.work)
			d.work[i] = 0
		}
		d.unit[i] = s.unit(p, i, d.row(i)[i])
	}
	d.moving = d.moving[:0]
	for i := range s.n {
		if d.unit[i] == 0 && !s.held(p, i) && d.row(i)[i] == 0 && p.gradient[i] == 0 {
			// As in x*y at the origin, only the coupling shows that the variable matters.
			coupling := 0.0
			for k, h := range d.row(i) {
				if !s.held(p, k) {
					coupling += math.Abs(h) * s.length(k, p.x[k])
				}
			}
			d.unit[i] = s.unit(p, i, coupling/s.length(i, p.x[i]))
		}
		if d.unit[i] != 0 && slices.ContainsFunc(d.moving, func(k int) bool { return !finite(d.scaled(i, k)) }) {
			d.unit[i] = 0
		}
		if d.unit[i] != 0 {
			d.moving = append(d.moving, i)
		}
	}
}

func (d *dense) scaled(i, k int) float64 {
	return (d.row(i)[k] + d.row(k)[i]) / 2 * d.unit[i] * d.unit[k]
}

// matrix returns the scaled Hessian of some variables, plus shift on the diagonal. It is valid until the next call.
func (d *dense) matrix(variables []int, shift float64) blas64.Symmetric {
	m := len(variables)
	for a, i := range variables {
		for b := a; b < m; b++ {
			d.factor[a*m+b] = d.scaled(i, variables[b])
		}
		d.factor[a*m+a] += shift
	}
	return blas64.Symmetric{N: m, Stride: max(m, 1), Data: d.factor[:m*m], Uplo: blas.Upper}
}

func (d *dense) solve(step []float64, p *point, damping, _ float64) bool {
	d.subset = append(d.subset[:0], d.moving...)
	for {
		clear(step)
		m := len(d.subset)
		if m == 0 {
			return true
		}
		cholesky, ok := lapack64.Potrf(d.matrix(d.subset, damping))
		if !ok {
			return false
		}
		for a, i := range d.subset {
			d.work[a] = -p.gradient[i] * d.unit[i]
		}
		lapack64.Potrs(cholesky, blas64.General{Rows: m, Cols: 1, Stride: 1, Data: d.work[:m]})
		for a, i := range d.subset {
			step[i] = d.work[a] * d.unit[i]
		}
		// A variable that the step would push through its bound stays there, and the rest try again.
		d.subset = slices.DeleteFunc(d.subset, func(i int) bool {
			return p.x[i] <= d.s.lower[i] && step[i] < 0 || p.x[i] >= d.s.upper[i] && step[i] > 0
		})
		if len(d.subset) == m {
			return true
		}
	}
}

// softVectors visits the eigenvectors of a scaled Hessian of size m whose values may not be positive, the least first. It reports whether it could find them.
func softVectors(shifted func(shift func(a int) float64) blas64.Symmetric, m int, visit func(shares []float64)) bool {
	if _, positive := lapack64.Potrf(shifted(func(int) float64 { return -softness })); positive {
		return true
	}
	var eigen mat.EigenSym
	var symmetric mat.SymDense
	symmetric.SetRawSymmetric(shifted(func(int) float64 { return 0 }))
	if !eigen.Factorize(&symmetric, true) {
		return false
	}
	for k := 0; k < m && eigen.RawValues()[k] <= 2*softness; k++ {
		visit(mat.Col(nil, k, eigen.RawQ()))
	}
	return true
}

func (d *dense) soft(p *point) (directions [][]float64, sure bool) {
	s := d.s
	sure = softVectors(func(shift func(int) float64) blas64.Symmetric { return d.matrix(d.moving, shift(0)) }, len(d.moving), func(shares []float64) {
		direction := make([]float64, s.n)
		for a, i := range d.moving {
			if math.Abs(shares[a]) > 1e-12 {
				direction[i] = shares[a] * d.unit[i]
			}
		}
		directions = append(directions, direction)
	})
	for i, unit := range d.unit {
		if unit == 0 && !s.held(p, i) {
			directions = append(directions, s.axis(i))
		}
	}
	return directions, sure
}

func (d *dense) spread(p *point) []float64 {
	gradientError := d.s.gradientNoise(p.x)
	for i, g := range p.gradient {
		gradientError[i] += math.Abs(g)
	}
	spread, m := make([]float64, d.s.n), len(d.moving)
	cholesky, ok := lapack64.Potrf(d.matrix(d.moving, 0))
	if !ok {
		return nil
	}
	inverse, _ := lapack64.Potri(cholesky)
	for a, i := range d.moving {
		for b, k := range d.moving {
			spread[i] += math.Abs(inverse.Data[min(a, b)*m+max(a, b)]) * d.unit[i] * d.unit[k] * gradientError[k]
		}
	}
	return spread
}
