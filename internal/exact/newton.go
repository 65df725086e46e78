package exact

import (
	"context"
	"math/big"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/precise"
)

// A Root is a point that is being refined to a root of a system.
type Root struct {
	*System
	z        []number
	pinned   []bool // the unknowns that stay as they are
	ignored  []bool // the equations that need not hold
	accuracy int    // each unknown is within 2^-accuracy of the root
	top      int    // the exponent of the largest number that the equations compute, or 0

	in     *Arithmetic
	values *graph.Evaluator[number]
}

// Near returns a root that starts from z. It is for the nodes that the graph has now, and nil unless z is finite.
func (s *System) Near(z []float64) *Root {
	if !lanes.Finite(floats.Norm(z, 1)) {
		return nil
	}
	r := &Root{System: s, pinned: make([]bool, s.Unknowns), ignored: make([]bool, len(s.Equations)), in: &Arithmetic{Bits: guardBits}}
	for _, x := range z {
		r.z, r.top = append(r.z, precise.Of(x, guardBits)), max(r.top, precise.Exponent(big.NewFloat(x)))
	}
	r.values = graph.NewEvaluator(s.Graph, r.in)
	return r
}

// PinFree picks one root from a curve of them. It pins as many variables as are free, and reports whether any are.
func (r *Root) PinFree(at []float64) bool {
	r.evaluate(2 * guardBits)
	r.accuracy = guardBits + r.top
	pinned := Pivots(r.Free())
	r.Pin(pinned, at)
	r.accuracy = 0
	return pinned != nil
}

// Pin keeps some unknowns at the decimals that their entries in a list print as.
func (r *Root) Pin(unknowns []int, at []float64) {
	for _, i := range unknowns {
		r.z[i], _, _ = big.ParseFloat(strconv.FormatFloat(at[i], 'e', -1, 64), 10, mostBits, big.ToNearestEven)
		r.pinned[i] = true
	}
}

// Free returns the directions in the variables along which the equations do not change, to first order.
func (r *Root) Free() (directions [][]float64) {
	for _, v := range NullSpace(r.Slopes()) {
		if v = v[:r.Variables]; floats.Norm(v, 2) > negligible {
			directions = append(directions, v)
		}
	}
	return directions
}

// Displaced returns a root with some variables pinned a little way off, and without the equations of the same numbers.
// For Lagrange conditions, that is where the objective is stationary in the other variables.
func (r *Root) Displaced(variables []int, by []float64) *Root {
	moved := *r
	moved.z, moved.pinned, moved.ignored, moved.accuracy = slices.Clone(r.z), make([]bool, r.Unknowns), make([]bool, len(r.Equations)), 0
	for k, i := range variables {
		moved.z[i], moved.pinned[i], moved.ignored[i] = precise.Add(r.z[i], big.NewFloat(by[k])), true, true
	}
	moved.in = &Arithmetic{Bits: r.in.Bits}
	moved.values = graph.NewEvaluator(r.Graph, moved.in)
	return &moved
}

// Of returns the value of a node at the root, or nil if it has none.
func (r *Root) Of(n *graph.Node) number { return r.values.Of(n) }

// doubt is the exponent of the error in the values at the root.
func (r *Root) doubt() int { return r.top + guardBits/4 - r.accuracy }

// Clear returns x, or zero if it cannot be told from that.
func (r *Root) Clear(x number) number {
	if x != nil && precise.Exponent(x) <= r.doubt() {
		return r.in.Exact(0)
	}
	return x
}

// HasValues reports whether some nodes have them at the root itself, and not only beside it, as sin(x)/x does at 0.
func (r *Root) HasValues(nodes ...*graph.Node) bool {
	values, point := graph.NewEvaluator(r.Graph, clearing{r.in, r}), slices.Clone(r.z)
	for i, x := range point {
		point[i] = r.Clear(x)
	}
	values.Move(point)
	return !slices.ContainsFunc(nodes, func(n *graph.Node) bool { return values.Of(n) == nil })
}

// clearing is the arithmetic in which a sum or a sinusoid that a root cannot tell from zero is that.
type clearing struct {
	*Arithmetic
	root *Root
}

func (c clearing) Apply(o *op.Op, x, y number) number {
	if o == op.Tan && x != nil && c.Apply(op.Cos, x, x).Sign() == 0 {
		return nil
	} else if o == op.Add || o == op.Sub || o == op.Sin || o == op.Cos || o == op.Log {
		return c.root.Clear(c.Arithmetic.Apply(o, x, y))
	}
	return c.Arithmetic.Apply(o, x, y)
}

// Float returns the value of a node, as the nearest float64.
func (r *Root) Float(n *graph.Node) float64 { return precise.Float(r.Clear(r.Of(n))) + 0 }

// Point returns the unknowns likewise.
func (r *Root) Point() (z []float64) {
	for _, x := range r.z {
		z = append(z, precise.Float(r.Clear(x))+0)
	}
	return z
}

// Slopes returns the Jacobian at the root.
func (r *Root) Slopes() *mat.Dense {
	matrix := mat.NewDense(len(r.Equations), r.Unknowns, nil)
	matrix.Apply(func(i, k int, _ float64) float64 { return r.Float(r.Jacobian[i][k]) }, matrix)
	return matrix
}

const (
	guardBits = 64
	// highestMultiplicity is assumed of a root where the Jacobian shows nothing: the digits of such a root are that share of those of its residual.
	highestMultiplicity = 8
	// mostBits is past what a multiple root needs for a thousand digits, or a simple one for [MostDigits].
	mostBits = 1 << 16
)

// Reach refines the root until values have that many bits after the point. It reports whether they do.
func (r *Root) Reach(ctx context.Context, bits int) bool {
	const (
		mostSteps = 80   // a multiple root takes three for each doubling of its digits
		patience  = 8    // steps, after which each must have gained half a bit on average
		cheap     = 1024 // bits
		overflow  = 1100 // the exponent of a number that no float64 can have led to
	)
	var previous []number
	least := cheap
	for boost, steps, first, last := 1, 0, 0, -precise.Naught; -r.doubt() < bits; steps++ {
		wanted := bits + r.top + guardBits/4
		working := max(boost*(wanted+r.top+guardBits), int(r.in.Bits))
		if steps == mostSteps || boost > 2*highestMultiplicity || working > mostBits || r.top > overflow || ctx.Err() != nil {
			return false
		}
		// A step at most doubles the digits, so early ones need few.
		isEarly := boost == 1 && max(-4*last, least) < working
		if isEarly {
			working = max(-4*last, least, int(r.in.Bits))
		}
		r.evaluate(uint(working))
		step, pivot, miss := r.newtonStep()
		if step == nil {
			return false
		}
		size := miss
		for _, x := range step {
			size = max(size, precise.Exponent(x))
		}
		// The error that rounding leaves in a residual is magnified by the inverse of the Jacobian.
		visible := max(working-r.top+min(pivot, 0), (working-r.top)/highestMultiplicity)
		if steps == 0 {
			first = size
		}
		switch wanted = bits + r.top + guardBits/4; {
		case steps >= patience && size > first-steps/2 && boost == 1:
			return false
		case min(-size, visible) >= wanted:
			r.accuracy = min(-size, visible)
		case isEarly && -size >= visible-guardBits/4:
			least, previous = 4*working, nil
		case -size >= visible-guardBits/4 || size > last+1: // the step is mere rounding
			boost, previous = 2*boost, nil
		default:
			previous, last = r.take(step, previous), size
		}
	}
	return true
}

func (r *Root) evaluate(bits uint) {
	point := make([]number, len(r.z))
	for i, x := range r.z {
		if point[i] = precise.In(x, bits); !r.pinned[i] {
			r.z[i] = point[i]
		}
	}
	r.in.Bits = bits
	r.values.Move(point)
	for _, n := range graph.Reachable(r.Equations, nil) {
		if x := r.Of(n); x != nil {
			r.top = max(r.top, precise.Exponent(x))
		}
	}
}

// take subtracts a step. Towards a root of multiplicity m each step is (m-1)/m of the one
// before, and m of them get there (Schröder, 1870). It returns the step unless it was so stretched.
func (r *Root) take(step, previous []number) (plain []number) {
	const fastest, slowest = 0.4, 0.97
	plain = step
	for i, x := range step {
		if previous != nil && previous[i].Sign() != 0 {
			if ratio := precise.Div(x, previous[i]); precise.Float(ratio) > fastest && precise.Float(ratio) < slowest {
				x, plain = precise.Div(x, precise.Sub(r.in.Exact(1), ratio)), nil
			}
		}
		r.z[i] = precise.Sub(r.z[i], x)
	}
	return plain
}

// newtonStep solves for one by Gaussian elimination with complete pivoting, or returns nil if an equation has no value.
// It also returns the exponents of the least pivot, and of the distance by which an equation that got no pivot is missed.
func (r *Root) newtonStep() (step []number, pivot, miss int) {
	n, zero := r.Unknowns, r.in.Exact(0)
	var rows [][]number
	var misses []int
	for k, equation := range r.Equations {
		if r.ignored[k] {
			continue
		}
		row, steepest := make([]number, n+1), r.top-int(r.in.Bits)/2
		if row[n] = r.Of(equation); row[n] == nil {
			return nil, 0, 0
		}
		for i, slope := range r.Jacobian[k] {
			if row[i] = r.Of(slope); row[i] == nil && row[n].Sign() != 0 {
				return nil, 0, 0
			} else if row[i] == nil { // an exact root may lie on the edge of a domain
				row[i] = zero
			}
			if i == 0 || precise.Exponent(row[i]) > steepest {
				steepest = precise.Exponent(row[i])
			}
			if r.pinned[i] {
				row[i] = zero
			}
		}
		if steepest == precise.Naught {
			steepest = 0
		}
		rows, misses = append(rows, row), append(misses, precise.Exponent(row[n])-steepest)
	}
	var columns []int
	for done := 0; done < len(rows); done++ {
		best, column, size := 0, 0, precise.Naught
		for k := done; k < len(rows); k++ {
			for i, x := range rows[k][:n] {
				if e := precise.Exponent(x); e > size {
					best, column, size = k, i, e
				}
			}
		}
		if size == precise.Naught {
			break
		}
		rows[done], rows[best], misses[done], misses[best] = rows[best], rows[done], misses[best], misses[done]
		columns, pivot = append(columns, column), min(pivot, size)
		for _, row := range rows[done+1:] {
			if row[column].Sign() == 0 {
				continue
			}
			share := precise.Div(row[column], rows[done][column])
			for i, x := range rows[done] {
				if x.Sign() != 0 {
					row[i] = precise.Sub(row[i], precise.Mul(share, x))
				}
			}
			row[column] = zero
		}
	}
	step = slices.Repeat([]number{zero}, n)
	for k, column := range slices.Backward(columns) {
		sum := rows[k][n]
		for _, later := range columns[k+1:] {
			sum = precise.Sub(sum, precise.Mul(rows[k][later], step[later]))
		}
		step[column] = precise.Div(sum, rows[k][column])
	}
	for i, isPinned := range r.pinned {
		if !isPinned && !slices.Contains(columns, i) {
			pivot = precise.Naught
		}
	}
	return step, pivot, slices.Max(append(misses[len(columns):], precise.Naught))
}
