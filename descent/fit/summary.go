package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/qr"
)

// A Result is a fitted model. Its Value is the loss, and At holds the parameters.
type Result struct {
	*descent.Result
	Model *Model
	Delta float64 // of the Huber loss
	// Original holds, under Problem.Normalize, the parameters that give the same curve in the data's own units. It is nil if none do.
	Original []float64

	// The statistics are nil or NaN where they have no meaning: for a parameter
	// that is on a bound or is not determined, and without an optimal fit.
	Errors       []float64    // standard errors
	Intervals    [][2]float64 // at 95%
	Correlations [][]float64
	Undetermined []int // parameters that can change together without changing any prediction

	Squares  float64 // the sum of squared residuals, each over its sigma
	R2       float64
	Accuracy float64 // under Logistic, the share of rows whose class is the likelier one
}

// summaryLimit is the most parameters that get standard errors.
const summaryLimit = 500

func (r *Result) summarize(final *regression, options descent.Options) (err error) {
	m := r.Model
	r.measure()
	if r.Status != descent.Optimal || m.Dim() > summaryLimit {
		return nil
	}
	loss := m.problem.Loss
	if robust := loss == Absolute || loss == Huber; robust || final == nil {
		plain := m
		if robust {
			if plain, err = m.variant(func(p *Problem) { p.Loss = Squares }); err != nil {
				return err
			}
		}
		final = plain.regression(false)
	}
	const nearEnough = 1e-6 // a relative move that leaves the errors their four digits
	const upper = 0.975     // the quantile that ends a 95% interval
	n := m.Dim()
	factor, at := make([]float64, (n+1)*(n+1)), r.At
	if last := final.all.last.x; floats.EqualFunc(last, at, func(a, b float64) bool { return math.Abs(a-b) <= nearEnough*math.Abs(b) }) {
		at = last // already worked out
	}
	final.Factors()(factor, at)
	covariance, rank := r.invert(factor, r.fixed(options))
	if covariance == nil {
		return nil
	}
	variance, quantile, freedom := 0.5, distuv.UnitNormal.Quantile(upper), float64(m.Rows-rank)
	if !loss.rule().likelihood {
		variance, quantile = math.NaN(), math.NaN()
		if freedom > 0 {
			variance, quantile = r.variance(freedom), distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(upper)
		}
	}
	for i := range n {
		e := math.Sqrt(variance * covariance.At(i, i))
		if slices.Contains(r.Undetermined, i) || covariance.At(i, i) == 0 {
			e = math.NaN()
		}
		r.Errors, r.Intervals = append(r.Errors, e), append(r.Intervals, [2]float64{r.At[i] - quantile*e, r.At[i] + quantile*e})
	}
	for i := range n {
		r.Correlations = append(r.Correlations, make([]float64, n))
		for k := range n {
			r.Correlations[i][k] = covariance.At(i, k)/math.Sqrt(covariance.At(i, i))/math.Sqrt(covariance.At(k, k)) + 0*(r.Errors[i]+r.Errors[k])
		}
	}
	return nil
}

// measure compares the predictions with the responses.
func (r *Result) measure() {
	m := r.Model
	var weights, mean, square float64 // of the responses, from the first
	for row, y := range m.Observed {
		w, offset := 1.0, y-m.Observed[0]
		if m.problem.Sigma != nil {
			w /= m.sigma(row) * m.sigma(row)
		}
		weights, mean, square = weights+w, mean+w*offset, square+w*offset*offset
	}
	sum, right := r.Value, 0.0
	if m.problem.Loss != Squares || r.Status == descent.NotAttained {
		sum = 0
		m.rows.each(m.rows.Rows[predictionRoot].Node, r.At, func(first int, predictions []float64) {
			for l, y := range m.Observed[first:][:len(predictions)] {
				residual := (y - predictions[l]) / m.sigma(first+l)
				sum += residual * residual
				if (y > 0.5) == (predictions[l] > 0.5) {
					right++
				}
			}
		})
	}
	r.Squares, r.R2 = sum, 1-sum/(square-mean*mean/weights)
	if m.problem.Loss == Logistic {
		r.Accuracy = right / float64(m.Rows)
	}
}

// variance returns the factor of the inverse of JᵀJ in the covariance.
func (r *Result) variance(freedom float64) float64 {
	m := r.Model
	if m.problem.Loss == Squares {
		return r.Value / freedom
	}
	residuals, rows := m.residuals(r.At), float64(m.Rows)
	if m.problem.Loss == Huber { // Huber's (1981) estimate, without its correction for small samples
		var squares, inside float64
		for _, residual := range residuals {
			squares += min(residual*residual, r.Delta*r.Delta)
			if math.Abs(residual) <= r.Delta {
				inside++
			}
		}
		return squares / freedom * (rows / inside) * (rows / inside)
	}
	// For a median it is set by the density of the residuals at zero, which a difference of quantiles estimates.
	slices.Sort(residuals)
	reach := min(math.Cbrt(1/rows), 0.45)
	sparsity := (stat.Quantile(0.5+reach, stat.LinInterp, residuals, nil) - stat.Quantile(0.5-reach, stat.LinInterp, residuals, nil)) / (2 * reach)
	return sparsity * sparsity / 4
}

// fixed returns the directions in which an active bound or constraint holds the parameters.
func (r *Result) fixed(options descent.Options) (directions [][]float64) {
	n := r.Model.Dim()
	for i, x := range r.At {
		if options.Lower != nil && x == options.Lower[i] || options.Upper != nil && x == options.Upper[i] {
			directions = append(directions, make([]float64, n))
			directions[len(directions)-1][i] = 1
		}
	}
	own := r.Model.Constraints()
	for k, row := range r.Rows {
		if !row.Active {
			continue
		}
		direction := make([]float64, n)
		if k < own.Len() {
			own.Gradient(k, direction, r.At)
		} else {
			options.Constraints.Gradient(k-own.Len(), direction, r.At)
		}
		directions = append(directions, direction)
	}
	return directions
}

// invert returns the pseudo-inverse of JᵀJ across the fixed directions, and its rank. It notes the parameters that are not determined.
func (r *Result) invert(factor []float64, fixed [][]float64) (inverse *mat.SymDense, rank int) {
	// All beside columns of length 1.
	const (
		firm     = 1e7   // the weight of a fixed direction
		held     = 1e3   // a singular value above this comes from one
		null     = 1e-12 // a singular value below this is rounding,
		rounding = 1e-14 // and so is one below this share of the largest
		involved = 1e-4  // the share in a null direction that leaves a parameter undetermined
		leak     = 1e-9  // a share that only the finite weight of a fixed direction lets through
	)
	n := len(r.At)
	units := make([]float64, n)
	for i := range n {
		units[i] = 1 / qr.Norm(factor, n+1, i)
		if !(units[i] > 0) {
			return nil, 0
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
		return nil, 0
	}
	inverse, loose := mat.NewSymDense(n, nil), make([]bool, n)
	for _, axis := range axes {
		direction := mat.NewVecDense(n, nil)
		for i, share := range axis.Shares {
			if axis.Singular < max(null, rounding*axes[0].Singular) {
				loose[i] = loose[i] || math.Abs(share) > involved
			} else if math.Abs(share) > leak || fixed == nil {
				direction.SetVec(i, share*units[i]/axis.Singular)
			}
		}
		if axis.Singular < held && direction.Norm(1) > 0 {
			inverse.SymRankOne(inverse, 1, direction)
			rank++
		}
	}
	for i := range n {
		if loose[i] {
			r.Undetermined = append(r.Undetermined, i)
		}
	}
	return inverse, rank
}
