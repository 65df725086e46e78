package newton

import (
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/random"
	"github.com/nadir/nadir/internal/lanes"
)

// A Curvature is the Hessian at a point, restricted to the variables that can
// move, and scaled to a unit diagonal so that units drop out.
type Curvature interface {
	// Update takes it at p. The other methods then work in that evaluator's space.
	Update(e local.Evaluator, p *local.Point)
	// Units returns the size of each variable in the scaling, or 0 if it cannot move.
	Units() []float64
	// Solve stores the Newton step with damping added to the diagonal. It
	// reports false if that is not enough to make the curvature positive.
	// An iterative solver stops at the given relative tolerance.
	Solve(step []float64, p *local.Point, damping, tolerance float64) bool
	// Soft returns directions in which the curvature is negative or nearly
	// zero, most negative first, and whether it is sure that there are no others.
	Soft(p *local.Point) (directions [][]float64, sure bool)
	// IsOfSquares reports whether Soft found it to be that of the residuals' slopes alone, which is positive all around.
	IsOfSquares() bool
	// Norm returns the length of a gradient in the scaling.
	Norm(gradient []float64) float64
	// Spread returns how far from p the minimum may be in each variable, or nil.
	Spread(p *local.Point) []float64

	// solveIndefinite stores the undamped step, whatever the signs of the curvature, if it can.
	solveIndefinite(step []float64, p *local.Point) bool
	// forget drops what earlier points have shown.
	forget()
}

const (
	// Softness is the scaled curvature below which one may be zero: a point that is right to ten digits lends a flat valley about that much.
	Softness = 1e-9
	// sameCurvature is the relative move over which the curvature is taken not to change.
	sameCurvature = 3e-3
)

func scaledNorm(units, gradient []float64) float64 {
	sum := 0.0
	for i, unit := range units {
		if unit != 0 {
			sum += (unit * gradient[i]) * (unit * gradient[i])
		}
	}
	return math.Sqrt(sum)
}

// unitOf returns the size of a variable in the scaling: one over the root of its
// curvature. The slope counts too, so that a straight variable gets a size.
func unitOf(e local.Evaluator, p *local.Point, i int, diagonal float64) float64 {
	unit := 1 / math.Sqrt(math.Abs(diagonal)+math.Abs(p.Gradient[i])/e.Length(i, p.X[i]))
	if e.Held(p, i) || !finite(unit) {
		return 0
	}
	return unit
}

// softVectors visits the eigenvectors of a scaled Hessian whose values may not be positive, the least first. It reports whether it could find them.
func softVectors(shifted func(shift float64) blas64.Symmetric, visit func(shares []float64)) bool {
	if _, positive := lapack64.Potrf(shifted(-Softness)); positive {
		return true
	}
	var eigen mat.EigenSym
	var symmetric mat.SymDense
	symmetric.SetRawSymmetric(shifted(0))
	if ok := eigen.Factorize(&symmetric, true); !ok {
		return false
	}
	for k, value := range eigen.RawValues() {
		if value <= 2*Softness {
			visit(mat.Col(nil, k, eigen.RawQ()))
		}
	}
	return true
}

// Extremes returns the least and the greatest curvature at p, unscaled, among the
// variables that can move, by Lanczos's method. It is exact for a few dozen of them.
func Extremes(e local.Evaluator, p *local.Point) (least, most float64) {
	const (
		fewestSteps, mostSteps = 10, 60 // the extremes converge first, and advice needs three digits
		room                   = 1e7    // numbers in the basis
		spanned                = 1e-15  // of the largest product: what is left when the basis has all there is
	)
	r, v := random.Fixed(), lanes.Make(e.N)
	for i := range v {
		v[i] = r.Signed(0.5, 1)
	}
	var basis [][]float64
	steps := min(e.N, mostSteps, max(fewestSteps, room/e.N))
	projected := mat.NewSymDense(steps, nil)
	for scale := 0.0; len(basis) < steps && !e.Cancelled(); {
		for range 2 { // once leaves too much rounding
			for _, earlier := range basis {
				lanes.Combine(v, 1, v, -lanes.Dot(v, earlier), earlier)
			}
		}
		for i := range v {
			if e.Held(p, i) {
				v[i] = 0
			}
		}
		norm := lanes.Norm(v)
		if !(norm > spanned*scale) {
			break
		}
		lanes.Scale(v, 1/norm)
		basis, v = append(basis, v), lanes.Make(e.N)
		e.Product(v, p.X, basis[len(basis)-1])
		scale = max(scale, lanes.Norm(v))
		if !finite(scale) {
			return math.NaN(), math.NaN()
		}
		for k, earlier := range basis {
			projected.SetSym(k, len(basis)-1, lanes.Dot(v, earlier))
		}
	}
	var eigen mat.EigenSym
	if len(basis) == 0 {
		return math.NaN(), math.NaN()
	}
	if ok := eigen.Factorize(projected.SliceSym(0, len(basis)), false); !ok {
		return math.NaN(), math.NaN()
	}
	return eigen.RawValues()[0], eigen.RawValues()[len(basis)-1]
}
