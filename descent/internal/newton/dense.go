package newton

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/random"
	"github.com/nadir/nadir/internal/lanes"
)

// dense is the curvature as a matrix.
type dense struct {
	s                     local.Evaluator
	hessian, factor, work []float64
	unit                  []float64
	moving, subset        []int
	formed                []bool // the rows of the Hessian that have been worked out
	products              int    // since the solver began

	wide                func(product, x, v []float64) // with a lane for each of several rows; made on first use
	point, axes, images []float64
}

func newDense(n int) *dense {
	return &dense{hessian: make([]float64, n*n), factor: make([]float64, n*n), work: make([]float64, n), unit: make([]float64, n), formed: make([]bool, n)}
}

func (d *dense) IsOfSquares() bool { return false }
func (d *dense) Units() []float64  { return d.unit }

func (d *dense) Norm(gradient []float64) float64 { return scaledNorm(d.unit, gradient) }

func (d *dense) row(i int) []float64 { return d.hessian[i*d.s.N:][:d.s.N] }

func (d *dense) Update(s local.Evaluator, p *local.Point) {
	if d.s = s; !s.Costly || !d.stillHolds(p) {
		clear(d.formed)
	}
	const (
		worthCompiling = 200 // products; most polishes end sooner
		fewest         = 4   // variables, which half fill a vector
	)
	if d.products += s.N; d.products > worthCompiling && s.N >= fewest && !s.Costly && s.Objective.Wide() {
		d.formAll(p)
	}
	clear(d.work)
	for i := range s.N {
		if s.Held(p, i) {
			clear(d.row(i))
		} else if !d.formed[i] {
			d.work[i] = 1
			s.Product(d.row(i), p.X, d.work)
			d.work[i] = 0
		}
		d.formed[i] = !s.Held(p, i)
		d.unit[i] = unitOf(s, p, i, d.row(i)[i])
	}
	d.moving = d.moving[:0]
	for i := range s.N {
		if d.unit[i] == 0 && !s.Held(p, i) && d.row(i)[i] == 0 && p.Gradient[i] == 0 {
			// As in x*y at the origin, only the coupling shows that the variable matters.
			coupling := 0.0
			for k, h := range d.row(i) {
				if !s.Held(p, k) {
					coupling += math.Abs(h) * s.Length(k, p.X[k])
				}
			}
			d.unit[i] = unitOf(s, p, i, coupling/s.Length(i, p.X[i]))
		}
		if d.unit[i] != 0 && slices.ContainsFunc(d.moving, func(k int) bool { return !finite(d.scaled(i, k)) }) {
			d.unit[i] = 0
		}
		if d.unit[i] != 0 {
			d.moving = append(d.moving, i)
		}
	}
}

// formAll works out every row of the Hessian, each in a lane.
func (d *dense) formAll(p *local.Point) {
	const width = 2 * lanes.Group
	n := d.s.N
	if d.wide == nil {
		d.wide, d.point, d.axes, d.images = d.s.Objective.HessianProducts(width), lanes.Make(n*width), lanes.Make(n*width), lanes.Make(n*width)
	}
	for i, x := range p.X {
		lanes.Fill(d.point[i*width:][:width], x)
	}
	for first := 0; first < n; first += width {
		count := min(width, n-first)
		clear(d.axes)
		for l := range count {
			d.axes[(first+l)*width+l] = 1
		}
		d.wide(d.images, d.point, d.axes)
		for l := range count {
			for k := range n {
				d.row(first + l)[k] = d.images[k*width+l]
			}
			d.formed[first+l] = true
			d.s.Charge()
		}
	}
}

// stillHolds reports whether the rows that were formed are those at p too, as they are for a quadratic. One product in a random direction shows that.
func (d *dense) stillHolds(p *local.Point) bool {
	const rounding = 1e-12 // of a long sum; far below Softness
	if !slices.Contains(d.formed, true) {
		return false
	}
	r, product := random.Fixed(), make([]float64, d.s.N)
	for i, unit := range d.unit {
		if d.work[i] = r.Signed(0.5, 1) * unit; d.formed[i] && unit == 0 {
			return false
		}
	}
	d.s.Product(product, p.X, d.work)
	for i, formed := range d.formed {
		if formed && !(math.Abs(product[i]-lanes.Dot(d.row(i), d.work))*d.unit[i] <= rounding) {
			return false
		}
	}
	return true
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

func (d *dense) Solve(step []float64, p *local.Point, damping, _ float64) bool {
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
			d.work[a] = -p.Gradient[i] * d.unit[i]
		}
		lapack64.Potrs(cholesky, blas64.General{Rows: m, Cols: 1, Stride: 1, Data: d.work[:m]})
		for a, i := range d.subset {
			step[i] = d.work[a] * d.unit[i]
		}
		// A variable that the step would push through its bound stays there, and the rest try again.
		d.subset = slices.DeleteFunc(d.subset, func(i int) bool {
			return d.s.Blocks(i, p.X[i], step[i])
		})
		if len(d.subset) == m {
			return true
		}
	}
}

func (d *dense) Soft(p *local.Point) (directions [][]float64, sure bool) {
	const rounding = 1e-12 // in an eigenvector; it would lead a ray out of the valley
	s := d.s
	sure = softVectors(func(shift float64) blas64.Symmetric { return d.matrix(d.moving, shift) }, func(shares []float64) {
		direction := make([]float64, s.N)
		for a, i := range d.moving {
			if math.Abs(shares[a]) > rounding {
				direction[i] = shares[a] * d.unit[i]
			}
		}
		directions = append(directions, direction)
	})
	for i, unit := range d.unit {
		if unit == 0 && !s.Held(p, i) {
			directions = append(directions, s.Axis(i))
		}
	}
	return directions, sure
}

func (d *dense) Spread(p *local.Point) []float64 {
	gradientError := d.s.GradientNoise(p.X)
	for i, g := range p.Gradient {
		gradientError[i] += math.Abs(g)
	}
	spread, m := make([]float64, d.s.N), len(d.moving)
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

func (d *dense) solveIndefinite(step []float64, p *local.Point) bool {
	if len(d.moving) == 0 {
		return false
	}
	var hessian mat.SymDense
	var solution mat.VecDense
	hessian.SetRawSymmetric(d.matrix(d.moving, 0))
	slope := mat.NewVecDense(len(d.moving), nil)
	for a, i := range d.moving {
		slope.SetVec(a, -p.Gradient[i]*d.unit[i])
	}
	if err := solution.SolveVec(&hessian, slope); err != nil {
		return false
	}
	clear(step)
	for a, i := range d.moving {
		step[i] = solution.AtVec(a) * d.unit[i]
	}
	return true
}

func (d *dense) forget() {
	clear(d.formed)
	d.products = 0
}
