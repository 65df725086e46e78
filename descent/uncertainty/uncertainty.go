// Package uncertainty says how well data settle the parameters at an optimum: standard errors and
// intervals, for the parameters and for any formula of them. Package fit gives these with each
// result, and [OfLikelihood] gives them for a log-likelihood of one's own.
package uncertainty

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/qr"
	"github.com/nadir/nadir/parse"
)

// MaxParameters is the most that get standard errors.
const MaxParameters = 500

// Estimates are nil or NaN where they have no meaning: for a parameter that is on a bound or is not determined, and without an optimum.
type Estimates struct {
	Errors       []float64    // standard errors
	Intervals    [][2]float64 // at 95%
	Covariance   [][]float64
	Correlations [][]float64
	Undetermined []int // parameters that can change together without changing any prediction
	IsProfile    bool  // the intervals follow the loss itself, and not its curvature

	f        *autodiff.Function
	at       []float64
	quantile float64
	// The covariance is the sum of the outer products of the axes. So kept, it has twice the range and the digits.
	axes, null [][]float64
	units      []float64
}

// A Curvature describes a loss near its minimum, as package fit knows it.
type Curvature struct {
	*autodiff.Function
	*descent.Result
	Options descent.Options
	Factor  []float64 // by rows, in a square with one more: a triangle R for which the loss rises by |R*step|²
	// Scale returns the rise that is one standard error, and the degrees of freedom of that: 0 if it is known exactly.
	Scale func(rank int) (variance, freedom float64)
}

// New returns the estimates, and the number of parameters that are free and determined.
func New(c Curvature) (e Estimates, rank int) {
	const upper = 0.975 // the quantile that ends a 95% interval
	e = Estimates{f: c.Function, at: c.At, quantile: distuv.UnitNormal.Quantile(upper)}
	if ok := e.invert(c.Factor, c.fixed()); !ok {
		return Estimates{}, len(c.At)
	}
	variance, freedom := c.Scale(len(e.axes))
	if freedom > 0 {
		e.quantile = distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(upper)
	}
	n := len(e.at)
	shares := make([][]float64, n) // of each parameter in each axis, over its error
	for i := range shares {
		for _, axis := range e.axes {
			axis[i] *= math.Sqrt(variance)
			shares[i] = append(shares[i], axis[i])
		}
		err := floats.Norm(shares[i], 2)
		if slices.Contains(e.Undetermined, i) || err == 0 && variance != 0 {
			err = math.NaN()
		}
		floats.Scale(1/err, shares[i])
		e.Errors, e.Intervals = append(e.Errors, err), append(e.Intervals, e.Around(e.at[i], err))
	}
	e.Correlations, e.Covariance = qr.Columns(n, n), qr.Columns(n, n)
	for i := range n {
		for k := range n {
			e.Correlations[i][k] = floats.Dot(shares[i], shares[k]) + 0*(e.Errors[i]+e.Errors[k])
			if e.Covariance[i][k] = e.Correlations[i][k] * e.Errors[i] * e.Errors[k]; variance == 0 {
				e.Covariance[i][k] = 0
			}
		}
	}
	return e, len(e.axes)
}

// OfLikelihood returns the estimates at the maximum of a log-likelihood, or the minimum of minus one, from its Hessian. The options are those of the search.
func OfLikelihood(f *autodiff.Function, r *descent.Result, options descent.Options) (Estimates, error) {
	n := f.Dim()
	if n > MaxParameters {
		return Estimates{}, errors.New("errors are for up to 500 variables")
	} else if r.Status != descent.Optimal || r.Kind == descent.Kink {
		return Estimates{}, nil
	}
	c := Curvature{f, r, options, make([]float64, (n+1)*(n+1)), func(int) (variance, freedom float64) { return 1, 0 }}
	hessian := mat.NewSymDense(n, slices.Concat(f.Hessian(r.At)...))
	if options.Maximize {
		hessian.ScaleSym(-1, hessian)
	}
	if ok := c.factorize(hessian); !ok {
		return Estimates{}, nil
	}
	e, _ := New(c)
	return e, nil
}

// factorize sets the factor from the Hessian of the loss, with the curvature of the active constraints, along the directions that those leave free.
func (c Curvature) factorize(hessian *mat.SymDense) (ok bool) {
	const rounding = 1e-13 // of an eigenvalue, beside a diagonal of ones
	n := len(c.At)
	if rows := compiled.Of(c.Function).Rows(); rows.Len() > 0 {
		weights, unit, product, products := make([]float64, rows.Len()), make([]float64, n), make([]float64, n), rows.HessianProducts()
		for k := range weights {
			if weights[k] = -c.Rows[k].Multiplier; c.Options.Maximize {
				weights[k] = -weights[k]
			}
		}
		for i := range n {
			unit[i] = 1
			products(product, c.At, weights, unit)
			for k := i; k < n; k++ {
				hessian.SetSym(i, k, hessian.At(i, k)+product[k])
			}
			unit[i] = 0
		}
	}
	sizes, free := make([]float64, n), mat.NewDense(n, n, nil)
	for i := range sizes {
		if sizes[i] = math.Sqrt(math.Abs(hessian.At(i, i))); sizes[i] == 0 {
			sizes[i] = 1
		}
		free.Set(i, i, 1/sizes[i])
	}
	for _, fixed := range c.fixed() { // project it out
		var normal, along mat.VecDense
		normal.MulVec(free.T(), mat.NewVecDense(n, fixed))
		along.MulVec(free, &normal)
		if length := mat.Dot(&normal, &normal); length > 0 {
			free.RankOne(free, -1/length, &along, &normal)
		}
	}
	var scaled mat.Dense
	var eigen mat.EigenSym
	scaled.Product(free.T(), hessian, free)
	if sum := mat.Sum(&scaled); math.IsNaN(sum) || math.IsInf(sum, 0) || !eigen.Factorize(mat.NewSymDense(n, scaled.RawMatrix().Data), true) {
		return false
	}
	columns := qr.Columns(n+1, n)
	for k, value := range eigen.RawValues() {
		for i := 0; i < n && value > rounding; i++ {
			columns[i][k] = math.Sqrt(value) * eigen.RawQ().At(i, k) * sizes[i]
		}
	}
	qr.Absorb(c.Factor, columns)
	return true
}

// Around returns the 95% interval of a value that has some standard error.
func (e Estimates) Around(value, err float64) [2]float64 {
	return [2]float64{value - e.quantile*err, value + e.quantile*err}
}

// ErrorAlong returns the standard error of a quantity that has some gradient (the delta method). It is NaN if the data do not determine that.
func (e Estimates) ErrorAlong(gradient []float64) float64 {
	if e.Errors == nil {
		return math.NaN()
	}
	scaled := floats.MulTo(make([]float64, len(gradient)), gradient, e.units)
	for _, direction := range e.null {
		if math.Abs(floats.Dot(direction, scaled)) > involved*floats.Norm(scaled, 2) {
			return math.NaN()
		}
	}
	err := 0.0
	for _, axis := range e.axes {
		err = math.Hypot(err, floats.Dot(axis, gradient))
	}
	return err
}

// A Quantity is a number that follows from the parameters.
type Quantity struct {
	Value, Error float64
	Interval     [2]float64 // at 95%
}

// ErrNoOptimum is the fault of asking more of a search that found none.
var ErrNoOptimum = errors.New("there is no optimum with errors to work from")

// Derive works out a formula of the parameters, such as "ln(2)/k".
func (e Estimates) Derive(formula string) (Quantity, error) {
	if e.f == nil {
		return Quantity{}, ErrNoOptimum
	}
	tree, err := e.f.Parser().Expression(parse.Whole(formula))
	if err != nil {
		return Quantity{}, err
	}
	return e.DeriveTree(tree)
}

// DeriveTree is Derive for a formula that has been read.
func (e Estimates) DeriveTree(formula *parse.Node) (Quantity, error) {
	if e.f == nil {
		return Quantity{}, ErrNoOptimum
	}
	f, err := compiled.Of(e.f).Related(formula)
	if err != nil {
		return Quantity{}, err
	}
	gradient := make([]float64, len(e.at))
	value := f.Gradient(gradient, e.at)
	return Quantity{value, e.ErrorAlong(gradient), e.Around(value, e.ErrorAlong(gradient))}, nil
}

// involved is the share in a null direction that leaves something undetermined.
const involved = 1e-4

// fixed returns the directions in which an active bound or constraint holds the parameters.
func (c Curvature) fixed() (directions [][]float64) {
	n, options := len(c.At), c.Options
	for i, x := range c.At {
		if options.Lower != nil && x == options.Lower[i] || options.Upper != nil && x == options.Upper[i] {
			directions = append(directions, make([]float64, n))
			directions[len(directions)-1][i] = 1
		}
	}
	own := c.Constraints()
	for k, row := range c.Rows {
		if !row.Active {
			continue
		}
		direction := make([]float64, n)
		if k < own.Len() {
			own.Gradient(k, direction, c.At)
		} else {
			options.Constraints.Gradient(k-own.Len(), direction, c.At)
		}
		directions = append(directions, direction)
	}
	return directions
}

// invert finds the axes of the pseudo-inverse of RᵀR across the fixed directions. It notes the parameters that are not determined.
func (e *Estimates) invert(factor []float64, fixed [][]float64) (ok bool) {
	// All beside columns of length 1.
	const (
		firm     = 1e7   // the weight of a fixed direction
		held     = 1e3   // a singular value above this comes from one
		null     = 1e-12 // a singular value below this is rounding,
		rounding = 1e-14 // and so is one below this share of the largest
		leak     = 1e-9  // a share that only the finite weight of a fixed direction lets through
	)
	n := len(e.at)
	units := make([]float64, n)
	for i := range n {
		units[i] = 1 / qr.Norm(factor, n+1, i)
		if !(units[i] > 0) {
			return false
		} else if math.IsInf(units[i], 0) {
			units[i] = 1
		}
	}
	for _, row := range fixed {
		floats.Mul(row, units)
		if length := floats.Norm(row, 2); length > 0 && length < math.Inf(1) {
			floats.Scale(firm/length, row)
		} else {
			clear(row)
		}
	}
	axes := qr.Axes(factor, units, fixed)
	if axes == nil {
		return false
	}
	e.units = units
	for _, axis := range axes {
		if axis.Singular < max(null, rounding*axes[0].Singular) {
			e.null = append(e.null, axis.Shares)
			continue
		}
		direction := make([]float64, n)
		for i, share := range axis.Shares {
			if math.Abs(share) > leak || fixed == nil {
				direction[i] = share * units[i] / axis.Singular
			}
		}
		if axis.Singular < held && floats.Norm(direction, 1) > 0 {
			e.axes = append(e.axes, direction)
		}
	}
	for i := range n {
		if slices.ContainsFunc(e.null, func(direction []float64) bool { return math.Abs(direction[i]) > involved }) {
			e.Undetermined = append(e.Undetermined, i)
		}
	}
	return true
}
