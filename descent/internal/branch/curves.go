package branch

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nadir/nadir/internal/exact"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/sets"
)

// No box on a curve of roots can ever be dropped. So curves are found by Newton's method, and their boxes set aside while still large.

// slopesAt returns the equations and their Jacobian at a point, or nil if they are not finite. It reports whether all may be zero.
func (w *hunter) slopesAt(z []float64) (residuals *mat.VecDense, jacobian *mat.Dense, isRoot bool) {
	w.projecting += w.cost() / passesPerBox
	w.at.Start(pointBox(z))
	w.at.Continue(1)
	residuals, jacobian, isRoot = mat.NewVecDense(len(w.equations), nil), mat.NewDense(len(w.equations), w.Unknowns, nil), true
	for k := range w.equations {
		residuals.SetVec(k, w.at.Output(0, k).Middle())
		isRoot = isRoot && w.at.Output(0, k).Contains(0)
		for i := range z {
			jacobian.Set(k, i, w.at.Output(1, k*len(z)+i).Middle())
		}
	}
	if !lanes.Finite(mat.Sum(residuals) + mat.Sum(jacobian)) {
		return nil, nil, false
	}
	return residuals, jacobian, isRoot
}

// project goes from a start to a root near it, by the shortest steps that solve the linearized equations.
// It halves one that leaves a box or gains nothing, up to so many times. It returns nil if it stalls.
func (w *hunter) project(start []float64, box []interval.Interval, halvings int) []float64 {
	const mostSteps, rank, settled = 100, 1e-12, 1e-12 // a root of multiplicity 4 takes some 80 steps
	z := slices.Clone(start)
	residuals, jacobian, isRoot := w.slopesAt(z)
	for steps := 0; !isRoot; steps++ {
		var svd mat.SVD
		var step mat.VecDense
		if steps == mostSteps || jacobian == nil || !svd.Factorize(jacobian, mat.SVDThin) || svd.Rank(rank) == 0 {
			return nil
		}
		svd.SolveVecTo(&step, residuals, svd.Rank(rank))
		from, miss := slices.Clone(z), mat.Norm(residuals, 2)
		if size := settled * max(floats.Norm(z, 2), floats.Distance(z, start, 2)); mat.Norm(&step, 2) <= size {
			isRoot = miss <= 4*size*mat.Norm(jacobian, 2) // and not merely the least that the equations can be missed by
			break
		}
		for k := 0; ; k++ {
			if k > halvings {
				return nil
			}
			floats.AddScaledTo(z, from, -math.Ldexp(1, -k), step.RawVector().Data)
			if slices.EqualFunc(box, z, interval.Interval.Contains) {
				if residuals, jacobian, isRoot = w.slopesAt(z); isRoot || jacobian != nil && mat.Norm(residuals, 2) < miss {
					break
				}
			}
		}
	}
	if !isRoot {
		return nil
	}
	return z
}

// scale is the size against which a box at a point counts as small.
func (w *hunter) scale(z []float64) float64 {
	widest := 0.0
	for _, x := range w.Domain {
		widest = max(widest, x.Width())
	}
	return min(widest, max(1, floats.Norm(z[:w.Variables], math.Inf(1))))
}

// isOnCurve reports whether a step from a root, of at least some length, leads to another.
func (w *hunter) isOnCurve(z []float64, length float64) bool {
	const shortest = 1.0 / 64 // of the scale; rounding blurs a multiple root by less
	length = max(length, shortest*w.scale(z))
	_, jacobian, _ := w.slopesAt(z)
	if jacobian == nil {
		return false
	}
	everywhere := slices.Repeat([]interval.Interval{interval.All}, len(z))
	return slices.ContainsFunc(exact.NullSpace(jacobian), func(v []float64) bool {
		other := w.project(floats.AddScaledTo(make([]float64, len(z)), z, length, v), everywhere, 1)
		if other == nil {
			return false
		}
		distance := floats.Distance(other[:w.Variables], z[:w.Variables], 2)
		return distance > length/8 && distance < 2*length
	})
}

// curveThrough returns a root on a curve that runs through a box or beside it, if the box is small, the equations are nearly linear there, or it is not to be split.
func (w *hunter) curveThrough(b *box, isFinal bool) []float64 {
	const small, seldom = 1.0 / 8, 7 // of the scale; until a curve is met, it is sought at one depth in so many
	if !w.outing.onCurve && !isFinal && b.depth%seldom != seldom-1 {
		return nil
	}
	centre, around, widest := centreOf(b.ranges), slices.Clone(b.ranges), 0.0
	for _, x := range b.ranges[:w.Variables] {
		widest = max(widest, x.Width())
	}
	if !(widest <= small*w.scale(centre)) && !isFinal && !w.isStraight(b.ranges) {
		return nil
	}
	for i, x := range around {
		if around[i] = x.Add(interval.Of(-widest/4, widest/4)).Clip(w.domain[i].Lo, w.domain[i].Hi); i >= w.Variables {
			around[i] = interval.All
		}
	}
	z := w.project(centre, around, 0)
	if z == nil || !w.isOnCurve(z, min(widest, small*w.scale(centre))/4) {
		return nil
	}
	for k := range w.Rows {
		if w.at.Start(pointBox(z)); !(w.at.Output(0, len(w.equations)+k).Lo > 0) {
			return nil
		}
	}
	return z
}

// isStraight reports whether the slopes of each equation vary little over a box.
func (w *hunter) isStraight(box []interval.Interval) bool {
	const little = 0.25
	w.over.Start(box)
	w.over.Continue(1)
	return !slices.ContainsFunc(w.equations, func(k int) bool {
		size, width := 0.0, 0.0
		for i := range box {
			slope := w.over.Output(1, k*len(box)+i)
			size, width = max(size, slope.Size()), max(width, slope.Width())
		}
		return !(width <= little*size && size < math.Inf(1) && w.over.Output(0, k).Flaws == 0)
	})
}

// join merges the places that touch and are unsettled or on a curve, also through open ones. Of a curve it keeps the point nearest the origin.
func join(places []Place) (joined []Place) {
	var vague []Place
	hasCurve := slices.ContainsFunc(places, func(p Place) bool { return p.Kind == Curve })
	for _, p := range places {
		if p.Kind <= AtMostOne || p.Kind == Open {
			joined = append(joined, p)
		}
		if p.Kind > AtMostOne && (p.Kind != Open || hasCurve) {
			vague = append(vague, p)
		}
	}
	slices.SortStableFunc(vague, func(a, b Place) int { return cmp.Compare(a.Box[0].Lo, b.Box[0].Lo) })
	touching := sets.New(len(vague))
	for a, p := range vague {
		for b := a + 1; b < len(vague) && vague[b].Box[0].Lo <= p.Box[0].Hi; b++ {
			if slices.EqualFunc(p.Box, vague[b].Box, interval.Interval.Meets) {
				touching.Unite(a, b)
			}
		}
	}
	groups := make([][]Place, len(vague))
	for a, p := range vague {
		if p.Kind != Open {
			groups[touching.Find(a)] = append(groups[touching.Find(a)], p)
		}
	}
	for _, group := range groups {
		if group != nil {
			joined = append(joined, merge(group))
		}
	}
	return joined
}

func merge(group []Place) Place {
	slices.SortStableFunc(group, func(a, b Place) int {
		return cmp.Or(cmp.Compare(b.Kind, a.Kind), cmp.Compare(floats.Norm(a.At, 2), floats.Norm(b.At, 2)))
	})
	all := group[0]
	for _, p := range group {
		all.Distance = min(all.Distance, p.Distance)
		for i, x := range p.Box {
			all.Box[i] = all.Box[i].Hull(x)
		}
	}
	if all.Kind == Unsettled && !isInfinite(all.Box) {
		all.At = centreOf(all.Box)
	}
	return all
}
