package fit

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/regress"
	"github.com/nadir/nadir/internal/compiled"
)

// Fit searches for the best parameters. The options mean what they do for any
// formula, except that a named method descends the mean loss: one rate then suits any number of rows.
func (m *Model) Fit(ctx context.Context, options descent.Options) (r *Result, err error) {
	if options.Maximize {
		return nil, errors.New("a fit minimizes its loss")
	}
	n := m.Dim()
	if err := cmp.Or(compiled.CheckLength("Options.Start", options.Start, n), compiled.CheckLength("Options.Lower", options.Lower, n), compiled.CheckLength("Options.Upper", options.Upper, n)); err != nil {
		return nil, err
	}
	if options, err = options.Whole(m); err != nil {
		return nil, err
	} else if options.Integer != nil {
		return m.fitWhole(ctx, options)
	}
	for _, i := range m.rows.LorentzianWidths() { // the edge of the domain is a common answer, and far easier to reach as a bound
		if options.Lower = slices.Clone(options.Lower); options.Lower == nil {
			options.Lower = slices.Repeat([]float64{-inf}, n)
		}
		options.Lower[i] = max(options.Lower[i], 0)
	}
	if m.problem.Loss == Logistic && !m.Probability && m.isProbability(m.limits(options)) {
		other := *m
		other.Probability = true
		if m, err = &other, other.compile(); err != nil {
			return nil, err
		}
	}
	if m, err = m.withDelta(ctx, options); err != nil {
		return nil, err
	}
	if options.Method = options.Chosen(); options.Method != descent.Auto {
		r, err = m.train(ctx, options)
	} else {
		r, err = m.solve(ctx, options)
	}
	if err != nil {
		return nil, err
	}
	r.options = options
	if r.At != nil && r.Status != descent.Undefined && r.Status != descent.Diverged && r.Status != descent.Infeasible && ctx.Err() == nil {
		err = r.summarize()
	}
	if err == nil && m.scales != nil && r.Status == descent.Optimal {
		r.Original = m.restate(ctx, r.At, options.Threads)
	}
	return r, err
}

// limits returns the bounds of some options, with the constraints that are bounds too.
func (m *Model) limits(options descent.Options) (l regress.Limits) {
	l.Lower, l.Upper = problem.Statement{Rows: compiled.Of(m).Rows(), Lower: options.Lower, Upper: options.Upper}.Bounds(m.Dim())
	return l
}

// regression returns the model as package descent takes it, with its linear parameters projected out or not.
func (m *Model) regression(project bool) *regress.Regression {
	r := regress.New(compiled.Of(m), m.problem.Loss.rule().shape, m.rows, m.Observed, project)
	r.Model = m
	return r
}

func (m *Model) isConstrained(options descent.Options) bool {
	return m.Constraints().Len() > 0 || options.Constraints != nil && options.Constraints.Len() > 0
}

// manyRows is how many are too many to scan for every frequency unless that is needed.
const manyRows = 1 << 15

// search finds the best fit. Many rows are searched on a sample, so it looks again if that may have hidden something, or misled.
func (m *Model) search(ctx context.Context, options descent.Options) (*Result, error) {
	const unexplained = 0.1 // the share of the variance that may be a tone which the quick scan did not reach
	final := m.regression(m.Rows <= 2*searchRows)
	if m.Rows <= 2*searchRows || options.Restarts > 0 || m.problem.Loss == Absolute || m.problem.Loss == Huber { // those two discount what strikes
		return m.searchSample(ctx, final, nil, false, options)
	}
	striking := m.strikingResponses()
	best, err := m.searchSample(ctx, final, striking, false, options)
	if err != nil || best.At == nil || best.isLinear {
		return best, err
	}
	look := func(rows []int, isThorough bool) {
		if ctx.Err() != nil {
			return
		} else if again, err := m.searchSample(ctx, final, rows, isThorough, options); err == nil && again.Value < best.Value-best.noise() {
			best = again
		}
	}
	if m.Rows > manyRows && m.rows.HasWaves() {
		if best.measure(); !(1-best.R2 < unexplained) {
			look(nil, true)
		}
	}
	if missed := m.strikingResiduals(best.At); missed != nil {
		if look(slices.Concat(striking, missed), false); striking != nil && m.strikingResiduals(best.At) != nil { // they may be outliers
			look(nil, false)
		}
	}
	return best, nil
}

// searchSample explores on a sample, without constraints, and then refines what it found on all the rows.
func (m *Model) searchSample(ctx context.Context, final *regress.Regression, striking []int, isThorough bool, options descent.Options) (r *Result, err error) {
	r = m.newResult(nil)
	small, explored, explore, constrained := m.sample(searchRows, striking), final, options, m.isConstrained(options)
	if r.final = final; constrained && options.Restarts == 1 && options.Start != nil {
		r.Result, err = descent.Minimize(ctx, final, options)
		return r, err
	} else if constrained {
		if small, err = small.variant(func(p *Problem) { p.Constraints = nil }); err != nil {
			return nil, err
		}
		explore.Constraints, explore.Observe = nil, nil
	}
	if constrained || m.Rows > 2*searchRows {
		explored = small.regression(true)
	}
	if r.isLinear = explored.IsLinear(); r.isLinear && explore.Restarts == 0 && !explore.All { // every loss is convex in linear parameters
		explore.Restarts = 1
	}
	if explored.Limits, explored.Start = m.limits(options), options.Start; explore.Restarts != 1 || !isWhole(options.Start) {
		heard := m
		if !isThorough && m.Rows > manyRows && m.rows.HasWaves() {
			heard = m.sample(manyRows/8, nil)
		}
		explored.Listen(heard.rows, heard.Observed, heard.isSample)
	}
	if r.Result, err = descent.Minimize(ctx, explored, explore); err != nil || r.At == nil {
		return r, err
	}
	starts := small.plainMinima(ctx, explored, r.Result, explore)
	switch {
	case constrained:
		if options.Start = starts[0].At; explore.Restarts == 1 || small.isSample {
			options.Restarts = 1
		}
		r.Result, err = descent.Minimize(ctx, final, options)
		return r, err
	case small.isSample:
		r.Result, err = m.refine(ctx, final, r.Result, starts, striking, options)
	case r.Status == descent.Optimal:
		r.Minimum, r.Minima = starts[0], starts
	}
	if err == nil && r.Status == descent.Optimal {
		r.breakTies(explored)
	}
	return r, err
}

// isWhole reports whether a start gives every parameter.
func isWhole(start []float64) bool { return start != nil && !slices.ContainsFunc(start, math.IsNaN) }

// withDelta gives a robust loss its scale: for Huber, a multiple of the standard deviation as the residuals of an absolute fit show them.
func (m *Model) withDelta(ctx context.Context, options descent.Options) (*Model, error) {
	const (
		exact     = 1e-9   // of the responses' spread: an absolute residual that counts as none
		efficient = 1.345  // standard deviations, at which Huber's loss has 95% of the efficiency of squares on normal errors
		median    = 0.6745 // absolute value of a standard normal number
	)
	switch p := m.problem; {
	case p.Loss == Absolute && p.Delta == 0:
		spread := 0.0
		for row, y := range m.Observed {
			spread += math.Abs(y-m.Observed[0]) / m.sigma(row) / float64(m.Rows)
		}
		return m.variant(func(p *Problem) { p.Delta = exact * cmp.Or(spread, 1) })
	case p.Loss == Huber && p.Delta == 0:
		absolute, err := m.variant(func(p *Problem) { p.Loss, p.Constraints = Absolute, nil })
		if err == nil {
			absolute, err = absolute.sample(16*searchRows, nil).withDelta(ctx, options)
		}
		if err != nil {
			return nil, err
		}
		options.Textbook, options.Constraints = descent.Textbook{}, nil
		result, err := absolute.solve(ctx, options)
		if err != nil || result.At == nil {
			return m, err
		}
		sizes := absolute.residuals(result.At)
		for row, r := range sizes {
			sizes[row] = math.Abs(r)
		}
		slices.Sort(sizes)
		middle := sizes[min((len(sizes)+m.Dim())/2, len(sizes)-1)] // an absolute fit passes through as many rows as it has parameters
		return m.variant(func(p *Problem) { p.Delta = max(efficient*middle/median, absolute.problem.Delta) })
	}
	return m, nil
}

func (m *Model) sigma(row int) float64 {
	if m.problem.Sigma == nil {
		return 1
	}
	return m.problem.Sigma[row]
}

func (m *Model) residuals(x []float64) []float64 {
	return m.rows.Values(m.rows.Root(regress.PlainResidualRoot), x)
}

// refine descends on all the rows from each start that may prove the best there.
func (m *Model) refine(ctx context.Context, final *regress.Regression, found *descent.Result, starts []descent.Minimum, striking []int, options descent.Options) (best *descent.Result, err error) {
	// A sample's loss is uncertain by a few times one over the root of its size, so a start within that may yet win.
	const rival, closeRival, mostRivals = 1.3, 1.05, 3
	options.Restarts, options.Observe, options.Progress = 1, nil, nil
	all, middle := options.All, m.sample(32*searchRows, striking)
	options.All = false
	minima := []descent.Minimum{}
	var between *regress.Regression
	if middle != m {
		between = middle.regression(false)
	}
	lowest := math.Inf(1)
	for k, start := range starts {
		if k > 0 && !all && (k > mostRivals && !start.Started || start.Value > rival*starts[0].Value) {
			continue
		}
		options.Start = start.At
		if between != nil {
			result, err := descent.Minimize(ctx, between, options)
			if err != nil {
				return nil, err
			}
			found.Evaluations += result.Evaluations
			if result.Value > closeRival*lowest && !all {
				continue
			} else if result.Status == descent.Optimal {
				options.Start, lowest = result.At, min(lowest, result.Value)
			}
		}
		result, err := descent.Minimize(ctx, final, options)
		if err != nil {
			return nil, err
		}
		result.Hits, result.Started, found.Evaluations = start.Hits, start.Started, found.Evaluations+result.Evaluations
		if result.Status == descent.Optimal {
			minima = append(minima, result.Minimum)
		}
		if best == nil || result.Value < best.Value-4*best.ValueError || math.IsNaN(best.Value) {
			best = result
		}
	}
	slices.SortStableFunc(minima, func(a, b descent.Minimum) int { return cmp.Compare(a.Value+4*a.ValueError, b.Value-4*b.ValueError) })
	best.Minima, best.Restarts, best.Evaluations, best.Coverage = minima, found.Restarts, found.Evaluations, found.Coverage
	if best.At == nil { // it was stopped before it began
		best.At, best.Value = starts[0].At, m.Value(starts[0].At)
	}
	return best, nil
}
