package exact

import (
	"math"
	"math/big"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/precise"
)

// This file finds whole numbers that relate real ones.

// smallFraction returns the one that a positive x equals to that many bits, if a float64 is enough to find it by a continued fraction.
func smallFraction(x number, bits int) *big.Rat {
	const rounding, tallest = 0x1p-51, 0x1p46 // the second is of numerator times denominator
	rough := precise.Float(x)
	p, q, beforeP, beforeQ := 1.0, 0.0, 0.0, 1.0
	for rest := rough; p*q < tallest; {
		whole := math.Floor(rest)
		p, q, beforeP, beforeQ, rest = whole*p+beforeP, whole*q+beforeQ, p, q, 1/(rest-whole)
		if p*q < tallest && p > 0 && math.Abs(p/q-rough) <= rounding*rough {
			if precise.Exponent(precise.Sub(precise.Mul(x, big.NewFloat(q)), big.NewFloat(p))) > math.Ilogb(p)-bits {
				return nil
			}
			return big.NewRat(int64(p), int64(q))
		}
	}
	return nil
}

// relation returns whole numbers that weight some others to a sum of zero, to that many bits; or nil.
// It reduces a lattice, to which it feeds a few more bits each round, so that the reduction can work in float64.
func relation(xs []number, bits int) []int64 {
	const perRound, most = 24, 96 // bits, the second of all the weights together
	n, top := len(xs), precise.Naught
	basis := make([][]float64, n)
	for i, x := range xs {
		basis[i], top = make([]float64, n+1), max(top, precise.Exponent(x))
		basis[i][i] = 1
	}
	weight, term, sums := new(big.Float), new(big.Float), [2]*big.Float{new(big.Float), new(big.Float)}
	for fed := 0; ; fed += perRound {
		for k, row := range basis {
			sums[0].SetPrec(0).SetPrec(xs[0].Prec())
			for i, x := range xs {
				sums[0], sums[1] = sums[1].Add(sums[0], term.Mul(weight.SetFloat64(row[i]), x)), sums[0]
			}
			if k == 0 && fed > 0 && precise.Exponent(sums[0]) < top+math.Ilogb(floats.Norm(row[:n], 1))-bits {
				weights := make([]int64, n)
				for i := range n {
					weights[i] = int64(row[i])
				}
				return weights
			} else if fed >= min(most, bits-2*perRound) {
				return nil
			}
			row[n] = math.Ldexp(precise.Float(sums[0]), fed+perRound-top)
		}
		reduce(basis)
	}
}

// reduce makes the basis of a lattice short (Lenstra, Lenstra and Lovász, 1982).
func reduce(basis [][]float64) {
	const lovász, mostSwaps = 0.9, 500 // rounding could make them endless
	orthogonal, squares := make([][]float64, len(basis)), make([]float64, len(basis))
	for k, swaps := 0, 0; k < len(basis) && swaps < mostSwaps; {
		share := 0.0
		for j := k - 1; j >= 0; j-- {
			floats.AddScaled(basis[k], -math.Round(floats.Dot(basis[k], orthogonal[j])/squares[j]), basis[j])
		}
		orthogonal[k] = append(orthogonal[k][:0], basis[k]...)
		for j := range k {
			share = floats.Dot(orthogonal[k], orthogonal[j]) / squares[j]
			floats.AddScaled(orthogonal[k], -share, orthogonal[j])
		}
		squares[k] = floats.Dot(orthogonal[k], orthogonal[k])
		if k > 0 && squares[k] < (lovász-share*share)*squares[k-1] {
			basis[k], basis[k-1] = basis[k-1], basis[k]
			k, swaps = k-1, swaps+1
		} else {
			k++
		}
	}
}
