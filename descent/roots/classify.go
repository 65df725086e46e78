package roots

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/nadir/nadir/internal/exact"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/precise"
)

// This file tells minima, maxima and saddles apart.

// signs says which ways the objective moves away from a point.
type signs struct{ rises, falls bool }

func (s signs) or(sign float64) signs { return signs{s.rises || sign > 0, s.falls || sign < 0} }

func (s signs) asType() Type {
	switch {
	case s.rises && s.falls:
		return Saddle
	case s.rises:
		return Minimum
	case s.falls:
		return Maximum
	}
	return Degenerate
}

// classify reads the Hessian of the Lagrangian along the constraints, and looks closer in the directions where that is level.
func (s survey) classify(root *exact.Root, isCurve, isRough bool) Type {
	const level = 1e-11 // of an eigenvalue, once the variables are scaled to a unit diagonal; entries have all their digits
	n, kkt := s.Variables, root.Slopes()
	if isRough { // the Hessian there is only a convention
		kkt.Slice(0, n, 0, n).(*mat.Dense).Zero()
	}
	if !lanes.Finite(mat.Sum(kkt)) {
		return Degenerate
	}
	scales := mat.NewDiagDense(n, nil)
	for i := range n {
		scales.SetDiag(i, 1/math.Sqrt(cmp.Or(math.Abs(kkt.At(i, i)), mat.Norm(kkt.Slice(0, n, 0, n), 1), 1)))
	}
	tangents := mat.DenseCopyOf(scales)
	if s.Unknowns > n {
		var normals mat.Dense
		normals.Mul(kkt.Slice(n, s.Unknowns, 0, n), scales)
		free := exact.NullSpace(&normals)
		if len(free) == 0 { // the constraints leave this point alone
			return Degenerate
		}
		tangents = &mat.Dense{}
		tangents.Mul(scales, mat.NewDense(len(free), n, slices.Concat(free...)).T())
	}
	var reduced, vectors, directions mat.Dense
	reduced.Product(tangents.T(), kkt.Slice(0, n, 0, n), tangents)
	var eigen mat.EigenSym
	if size, _ := reduced.Dims(); !lanes.Finite(mat.Sum(&reduced)) || !eigen.Factorize(mat.NewSymDense(size, mat.DenseCopyOf(&reduced).RawMatrix().Data), true) {
		return Degenerate
	}
	eigen.VectorsTo(&vectors)
	directions.Mul(tangents, &vectors)
	var seen signs
	var flat [][]float64
	for k, curvature := range eigen.Values(nil) {
		if math.Abs(curvature) > level*max(1, mat.Norm(&reduced, 1)) {
			seen = seen.or(curvature)
		} else {
			flat = append(flat, mat.Col(nil, k, &directions))
		}
	}
	if flat == nil || seen.asType() == Saddle {
		return seen.asType()
	}
	return s.lookCloser(root, exact.Pivots(flat), seen, isCurve)
}

// lookCloser moves some variables that span the level directions, and keeps the objective stationary in the others. By the splitting lemma
// that function decides the type. Two signs show a saddle. One sign shows an optimum if it holds, with a margin, all round a tiny box.
func (s survey) lookCloser(root *exact.Root, variables []int, seen signs, isCurve bool) Type {
	const (
		step, bits = 0x1p-24, 512 // enough for a first term of degree 20
		mostProbes = 400
		margin     = 0.01 // the least change, as a share of the greatest: a smooth one cannot then change sign between probes
	)
	ctx := s.patient()
	if !root.Reach(ctx, bits) {
		return Degenerate
	}
	change := func(by []float64) float64 {
		moved := root.Displaced(variables, by)
		if !moved.Reach(ctx, bits) || moved.Of(s.Objective) == nil {
			return math.NaN()
		}
		return precise.Float(moved.Clear(precise.Sub(moved.Of(s.Objective), root.Of(s.Objective))))
	}
	// Each side of the box gives the same change along its axis, so that x^4 + y^6 looks round.
	sides := slices.Repeat([]float64{step}, len(variables))
	sizes, orders, least := make([]float64, len(sides)), make([]float64, len(sides)), math.Inf(1)
	for k := range sides {
		by := make([]float64, len(sides))
		by[k] = step
		sizes[k] = math.Abs(change(by))
		by[k] = 2 * step
		if orders[k] = math.Log2(math.Abs(change(by)) / sizes[k]); sizes[k] > 0 {
			least = min(least, sizes[k])
		}
	}
	for k := range sides {
		if orders[k] >= 1 && sizes[k] > 0 {
			sides[k] *= math.Pow(least/sizes[k], 1/orders[k])
		}
	}
	least, most := math.Inf(1), 0.0
	probes := boxSurface(len(sides), mostProbes/(1+s.Cost()/200))
	for _, by := range probes {
		floats.Mul(by, sides)
		rise := change(by)
		if seen, least, most = seen.or(rise), min(least, math.Abs(rise)), max(most, math.Abs(rise)); seen.asType() == Saddle {
			return Saddle
		}
	}
	if probes != nil && (least > margin*most || isCurve && !math.IsNaN(least)) {
		return seen.asType()
	}
	return Degenerate
}

// boxSurface returns the finest grid on that of a cube, from -1 to 1, that has the axes and about some points; or nil.
func boxSurface(dimensions, most int) (points [][]float64) {
	const finest = 8 // steps from the middle of a face to its edge
	count := func(steps int) float64 {
		return math.Pow(float64(2*steps+1), float64(dimensions)) - math.Pow(float64(2*steps-1), float64(dimensions))
	}
	steps := finest
	for ; count(steps) > float64(most); steps-- {
		if steps == 1 {
			return nil
		}
	}
	for grid := combin.NewCartesianGenerator(slices.Repeat([]int{2*steps + 1}, dimensions)); grid.Next(); {
		var point []float64
		for _, k := range grid.Product(nil) {
			point = append(point, float64(k-steps)/float64(steps))
		}
		if floats.Norm(point, math.Inf(1)) == 1 {
			points = append(points, point)
		}
	}
	return points
}
