package qr

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// An Axis is one singular direction of a Jacobian whose columns have been scaled, so that units drop out.
type Axis struct {
	Singular float64
	Shares   []float64 // of each scaled variable; a unit vector
	Residual float64   // the part of the residual that a move along it changes
}

// Axes decomposes the factor of [J r] for n variables, the largest singular value first. Column i is
// multiplied by units[i], and left out where that is 0. The extra rows, which are scaled already,
// go below it. The result is nil if there is no column, or an entry is not finite.
func Axes(factor []float64, units []float64, extra [][]float64) (axes []Axis) {
	n := len(units)
	var kept []int
	for i, unit := range units {
		if unit != 0 {
			kept = append(kept, i)
		}
	}
	if kept == nil {
		return nil
	}
	scaled := mat.NewDense(n+len(extra), len(kept), nil)
	for a, i := range kept {
		for row := range i + 1 {
			scaled.Set(row, a, factor[row*(n+1)+i]*units[i])
		}
		for k, row := range extra {
			scaled.Set(n+k, a, row[i])
		}
	}
	var svd mat.SVD
	if sum := mat.Sum(scaled); math.IsNaN(sum) || math.IsInf(sum, 0) { // on which gonum's SVD would hang
		return nil
	}
	if ok := svd.Factorize(scaled, mat.SVDThin); !ok {
		return nil
	}
	var u, v mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	for k, singular := range svd.Values(nil) {
		axis := Axis{Singular: singular, Shares: make([]float64, n)}
		for a, i := range kept {
			axis.Shares[i] = v.At(a, k)
		}
		for row := range n {
			axis.Residual += u.At(row, k) * factor[row*(n+1)+n]
		}
		axes = append(axes, axis)
	}
	return axes
}
