package problem

import (
	"math"
	"math/big"
	"slices"

	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/exact"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/precise"
)

// A Gauge measures a problem's rows at a point, against their own rounding.
type Gauge struct {
	problem        *Problem
	rowsAt         func(rows, x []float64)
	errorsAt       func(rows, x, uncertainty []float64)
	Values, Errors []float64 // of each row, as last measured
	uncertainty    []float64
	precisely      func(rows, x []*big.Float) // nil if no row may underflow
}

// SlackFactor times its rounding is how far a row may be broken: the point comes from a solve whose own errors are many roundings.
const SlackFactor = 1e3

// provenSlack is the most rounding that a row is granted, beside its value, once the presolve has shown that no point is feasible.
const provenSlack = 1e-10

const (
	// MostPrecise is the most operations, of up to 50 µs each, that are worth evaluating in high precision.
	MostPrecise = 2000
	// Tiny is a value so near underflow that its gradient is lost.
	Tiny = 1e-280

	signBits = 64 // it is the range of the exponent that counts
)

// Underflows reports whether a precise value, which may be nil, is not 0 but is too small for a float64 to show that.
func Underflows(value *big.Float) bool {
	return value != nil && value.Sign() != 0 && math.Abs(precise.Float(value)) < Tiny
}

// NewGauge returns nil for a problem without rows.
func NewGauge(p *Problem) *Gauge {
	if p.Stated == nil {
		return nil
	}
	m := p.Stated.Len()
	g := &Gauge{p, p.Stated.Values(1), p.Stated.Errors(), lanes.Make(m), lanes.Make(m), lanes.Make(p.N), nil}
	if p.Formula != nil && p.Formula.Size() <= MostPrecise {
		g.precisely = compiled.FadingRows(p.Formula, &exact.Arithmetic{Bits: signBits})
	}
	return g
}

// Measure evaluates the rows, and returns by what multiple of its rounding the worst is broken. Each variable counts as rounded
// at its size, if that is larger than it, or a row whose terms all vanish could never hold. sizes may be nil, and so may g.
func (g *Gauge) Measure(x, sizes []float64) (worst float64) {
	if g == nil {
		return 0
	}
	const (
		most  = 1e6    // times the first scale. A solve that has been far out has sizes that would excuse exp(-x*y) = 0 anywhere.
		least = 1e-200 // so that a variable at 0 can stand for one that has underflowed, as in y = exp(x)
	)
	for i, value := range x {
		g.uncertainty[i] = Epsilon * max(least, math.Abs(value), min(EntryOr(sizes, i, 0), most*g.problem.Prior[i]))
	}
	g.rowsAt(g.Values, x)
	g.errorsAt(g.Errors, x, g.uncertainty)
	g.undoUnderflow(x)
	for k, value := range g.Values {
		if !lanes.Finite(g.Errors[k]) { // as under a root that is exactly zero
			g.Errors[k] = Epsilon
		}
		if g.problem.Empty { // far out, rounding would excuse even sin(x) >= 2
			g.Errors[k] = min(g.Errors[k], provenSlack*max(1, math.Abs(value)))
		}
		if excess := g.Excess(k); math.IsNaN(value) {
			return math.Inf(1)
		} else if excess != 0 {
			worst = max(worst, math.Abs(excess)/g.Errors[k])
		}
	}
	return worst
}

// undoUnderflow gives a row that is 0 only for want of range, as exp(x) is far out, its true sign and no rounding.
func (g *Gauge) undoUnderflow(x []float64) {
	var rows []*big.Float
	for k := 0; g.precisely != nil && k < len(g.Values); k++ {
		if !(math.Abs(g.Values[k]) < Tiny) || g.Errors[k] > Tiny || g.problem.IsBound[k] {
			continue
		}
		if rows == nil {
			rows = make([]*big.Float, len(g.Values))
			g.precisely(rows, precise.List(x, signBits))
		}
		if row := rows[k]; Underflows(row) {
			g.Values[k], g.Errors[k] = float64(row.Sign())*max(math.Abs(g.Values[k]), math.SmallestNonzeroFloat64), 0
		}
	}
}

// IsInside reports whether a point meets every row with room to spare, but for those that have become bounds.
func (g *Gauge) IsInside(x []float64) bool {
	const room = 1e-5 // of a row's terms; a descent on a penalty ends nearer than that
	if g.Measure(x, nil) > SlackFactor {
		return false
	}
	for k, value := range g.Values {
		if !g.problem.IsBound[k] && (g.Excess(k) != 0 || math.Abs(value) <= room/Epsilon*g.Errors[k]) {
			return false
		}
	}
	return true
}

// IsModest reports whether a point breaks no row by much, beside the row's terms at the problem's
// first scales. Far out, rounding would excuse anything. It spoils what was last measured.
func (g *Gauge) IsModest(x []float64) bool {
	const much = 1e-7
	if g == nil {
		return true
	}
	near := slices.Clone(x)
	for i, prior := range g.problem.Prior {
		near[i] = math.Copysign(min(math.Abs(x[i]), prior), x[i])
	}
	g.Measure(near, g.problem.Prior)
	g.rowsAt(g.Values, x)
	for k, rounding := range g.Errors {
		if !(math.Abs(g.Excess(k)) <= much*max(1, rounding/Epsilon)) {
			return false
		}
	}
	return true
}

// Excess returns how far row k was outside its range.
func (g *Gauge) Excess(k int) float64 {
	lower, upper := g.problem.Stated.Range(k)
	return Excess(g.Values[k], lower, upper)
}

// IsFeasible reports whether a point that has not been polished meets the rows.
func (g *Gauge) IsFeasible(x []float64) bool {
	return g.Measure(x, nil) <= SlackFactor && g.IsModest(x)
}
