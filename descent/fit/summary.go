package fit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/regress"
	"github.com/nadir/nadir/descent/uncertainty"
)

// A Result is a fitted model. Its Value is the loss, and At holds the parameters.
type Result struct {
	*descent.Result
	uncertainty.Estimates
	Model *Model
	Delta float64 // of the Huber loss
	// Original holds, under Problem.Normalize, the parameters that give the same curve in the data's own units. It is nil if none do.
	Original []float64
	// Origins is nil unless floating point cannot hold the parameters for some columns as they are.
	// At and Model are then for those columns less these numbers, and the status is not Optimal.
	Origins map[string]float64

	Ties       int  // how many of the Minima after the first fit as well, exactly or within the noise
	HasAliases bool // some of those are other frequencies, which evenly spaced rows cannot tell apart

	// These are NaN where they have no meaning.
	Freedom     int     // the rows, less the parameters that they settle
	Squares     float64 // the sum of squared residuals, each over its sigma
	ReducedChi2 float64 // that over the degrees of freedom, if there are sigmas
	R2          float64
	AIC, BIC    float64
	Accuracy    float64 // under Logistic, the share of trials whose outcome is the likelier one

	options  descent.Options
	final    *regress.Regression // on all the rows; may be nil
	isLinear bool
	variance float64 // of a residual
}

func (m *Model) newResult(found *descent.Result) *Result {
	nan := math.NaN()
	return &Result{Result: found, Model: m, Delta: m.problem.Delta, Freedom: m.Rows - m.Dim(), Squares: nan, ReducedChi2: nan, R2: nan, AIC: nan, BIC: nan, Accuracy: nan}
}

// Rank sorts fits of several models to the same responses, the best AIC first.
func Rank(results []*Result) {
	key := func(r *Result) float64 {
		if math.IsNaN(r.AIC) {
			return inf
		}
		return r.AIC
	}
	slices.SortStableFunc(results, func(a, b *Result) int { return cmp.Compare(key(a), key(b)) })
}

func (r *Result) summarize() (err error) {
	m, final := r.Model, r.final
	r.measure()
	defer r.rate()
	if r.Status != descent.Optimal || m.Dim() > uncertainty.MaxParameters {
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
	var rank int
	r.Estimates, rank = uncertainty.New(uncertainty.Curvature{Function: m.Function, Result: r.Result, Options: r.options, Factor: final.Factor(r.At), Scale: func(rank int) (_, freedom float64) {
		if loss.rule().likelihood || m.problem.AbsoluteSigma {
			r.variance = r.noise()
		} else if freedom, r.variance = float64(m.Rows-rank), math.NaN(); freedom > 0 {
			r.variance = r.residualVariance(freedom)
		}
		return r.variance, freedom
	}})
	r.Freedom = m.Rows - rank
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
	sum, right, trials := r.Value, 0.0, 0.0
	if m.problem.Loss != Squares || r.Status == descent.NotAttained {
		sum = 0
		m.rows.Each(m.rows.Root(regress.PredictionRoot), r.At, func(first int, predictions []float64) {
			for l, y := range m.Observed[first:][:len(predictions)] {
				residual, count := (y-predictions[l])/m.sigma(first+l), problem.EntryOr(m.weights, first+l, 1)
				if sum, trials = sum+residual*residual, trials+count; predictions[l] > 0.5 {
					right += count * y
				} else {
					right += count * (1 - y)
				}
			}
		})
	}
	if r.Squares = sum; square > mean*mean/weights {
		r.R2 = 1 - sum/(square-mean*mean/weights)
	}
	if m.problem.Loss == Logistic {
		r.Accuracy = right / trials
	}
}

// rate works out the criteria for comparing models.
func (r *Result) rate() {
	m := r.Model
	n, k, deviance := float64(m.Rows), float64(m.Dim()), 2*r.Value // which is -2 times the log-likelihood, but for a constant
	logFactorial := func(x float64) float64 { value, _ := math.Lgamma(x + 1); return value }
	switch m.problem.Loss {
	case Squares:
		deviance = n * math.Log(r.Value/n)
	case Absolute, Huber: // as for errors with Laplace's distribution; Huber's delta differs between models
		deviance = 2 * n * math.Log(floats.Norm(m.residuals(r.At), 1)/n)
	case Poisson:
		for _, y := range m.Observed {
			deviance += 2 * (y - y*math.Log(max(y, math.SmallestNonzeroFloat64)) + logFactorial(y))
		}
	case Logistic:
		for row, trials := range m.weights {
			deviance -= 2 * (logFactorial(trials) - logFactorial(trials*m.Observed[row]) - logFactorial(trials*(1-m.Observed[row])))
		}
	}
	if r.AIC, r.BIC = deviance+2*k, deviance+k*math.Log(n); m.problem.Sigma != nil && r.Freedom > 0 {
		r.ReducedChi2 = r.Squares / float64(r.Freedom)
	}
}

// Profile replaces the intervals by those that follow the loss itself, which need not be symmetric. For squares that is the F test.
func (r *Result) Profile(ctx context.Context) error {
	rise := r.variance
	switch r.Model.problem.Loss {
	case Huber: // its curvature is half the share of the rows that are inside delta
		inside := slices.DeleteFunc(r.Model.residuals(r.At), func(residual float64) bool { return math.Abs(residual) > r.Delta })
		rise *= float64(len(inside)) / float64(r.Model.Rows) / 2
	case Absolute:
		rise = math.Sqrt(r.variance) / 2
	}
	return r.ProfileOf(ctx, uncertainty.Loss{Least: r.Value, Rise: rise, Options: r.options, Descend: func(options descent.Options) (float64, []float64, error) {
		held, err := r.Model.solve(ctx, options)
		if err != nil || !held.Feasible || held.Origins != nil {
			return math.NaN(), nil, err
		}
		return held.Value, held.At, nil
	}})
}

// residualVariance returns the factor of the inverse of JᵀJ in the covariance.
func (r *Result) residualVariance(freedom float64) float64 {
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
