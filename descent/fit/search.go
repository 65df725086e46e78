package fit

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nadir/nadir/descent"
)

// Fit searches for the best parameters. The options mean what they do for any
// formula, except that a named method descends the mean loss: one rate then suits any number of rows.
func (m *Model) Fit(ctx context.Context, options descent.Options) (*Result, error) {
	if options.Maximize {
		return nil, errors.New("a fit minimizes its loss")
	}
	m, err := m.withDelta(ctx, options)
	if err != nil {
		return nil, err
	}
	options.Method = options.Chosen()
	r := &Result{Model: m, Delta: m.problem.Delta, Squares: math.NaN(), R2: math.NaN(), Accuracy: math.NaN()}
	var final *regression
	if options.Method != descent.Auto {
		r.Result, err = m.train(ctx, options)
	} else {
		final = m.regression(m.Rows <= 2*searchRows)
		r.Result, err = m.search(ctx, final, options)
	}
	if err == nil && r.At != nil && r.Status != descent.Undefined && r.Status != descent.Diverged && r.Status != descent.Infeasible && ctx.Err() == nil {
		err = r.summarize(final, options)
	}
	if err == nil && m.scales != nil && r.Status == descent.Optimal {
		r.Original = m.restate(ctx, r.At, options.Threads)
	}
	return r, err
}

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
			absolute, err = absolute.sample(16*searchRows).withDelta(ctx, options)
		}
		if err != nil {
			return nil, err
		}
		options.Textbook, options.Constraints = descent.Textbook{}, nil
		result, err := absolute.search(ctx, absolute.regression(true), options)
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
	return m.rows.values(m.rows.Rows[plainResidualRoot].Node, x)
}

// train runs a named method, with its rate divided by the number of rows. Adam's steps do not grow with the gradient.
func (m *Model) train(ctx context.Context, options descent.Options) (*descent.Result, error) {
	scale := float64(m.Rows)
	if options.Method == descent.Adam {
		scale = 1
	}
	if observe := options.Observe; observe != nil {
		options.Observe = func(it descent.Iterate) {
			it.Rate *= scale
			observe(it)
		}
	}
	options.Rate /= scale
	result, err := descent.Minimize(ctx, m.Function, options)
	if err == nil && result.Run != nil {
		for _, rate := range []*float64{&result.Run.Rate, &result.Run.StableRate, &result.Run.BestRate} {
			*rate *= scale
		}
	}
	return result, err
}

// searchRows is the size of the sample on which a large data set is searched.
const searchRows = 800

// sample returns the model on about that many rows, one from each stretch of the data; or the model itself if it is small, or would lose a parameter.
func (m *Model) sample(rows int) *Model {
	const perParameter = 10
	rows = max(rows, perParameter*m.Dim())
	if m.Rows <= 2*rows {
		return m
	}
	random, picks := rand.New(rand.NewPCG(1, 1)), make([]int, rows)
	for k := range picks {
		picks[k] = int((float64(k) + random.Float64()) / float64(rows) * float64(m.Rows))
	}
	pick := func(column []float64) (picked []float64) {
		for k := 0; column != nil && k < rows; k++ {
			picked = append(picked, column[picks[k]])
		}
		return picked
	}
	small := *m
	small.Rows, small.Observed, small.problem.Sigma, small.problem.Columns = rows, pick(m.Observed), pick(m.problem.Sigma), map[string][]float64{}
	for name, column := range m.problem.Columns {
		small.problem.Columns[name] = pick(column)
	}
	if err := small.compile(); err != nil || small.Dim() != m.Dim() {
		return m
	}
	return &small
}

// search explores on a sample, without constraints, and then refines what it found on all the rows.
func (m *Model) search(ctx context.Context, final *regression, options descent.Options) (*descent.Result, error) {
	small, explored, explore := m.sample(searchRows), final, options
	constrained := m.Constraints().Len() > 0 || options.Constraints != nil && options.Constraints.Len() > 0
	if constrained {
		if options.Restarts == 1 && options.Start != nil {
			return descent.Minimize(ctx, final, options)
		}
		free, err := small.variant(func(p *Problem) { p.Constraints = nil })
		if err != nil {
			return nil, err
		}
		explored, explore.Constraints, explore.Observe = free.regression(true), nil, nil
	} else if m.Rows > 2*searchRows {
		explored = small.regression(true)
	}
	if len(explored.linear) == m.Dim() && explore.Restarts == 0 && !explore.All { // every loss is convex in linear parameters
		explore.Restarts = 1
	}
	found, err := descent.Minimize(ctx, explored, explore)
	if err != nil || found.At == nil {
		return found, err
	}
	starts := m.distinct(found)
	if small == m && !constrained && slices.Equal(starts[0].At, found.At) {
		if len(found.Minima) > 0 && !options.All && found.Status == descent.Optimal {
			found.Minima = starts
		}
		return found, nil
	}
	if constrained {
		options.Start = starts[0].At
		if explore.Restarts == 1 || small != m {
			options.Restarts = 1
		}
		return descent.Minimize(ctx, final, options)
	}
	return m.refine(ctx, final, found, starts, options)
}

// distinct returns a result's best point, and its minima of other values. Equal
// ones differ only by a symmetry of the model, so it keeps the plainest, and makes that plainer if it can.
func (m *Model) distinct(found *descent.Result) (list []descent.Minimum) {
	negatives := func(x []float64) int {
		return len(slices.DeleteFunc(slices.Clone(x), func(x float64) bool { return x >= 0 }))
	}
	list = []descent.Minimum{found.Minimum}
	for k, other := range found.Minima {
		switch last := &list[len(list)-1]; {
		case k == 0 && found.Status == descent.Optimal:
		case math.Abs(other.Value-last.Value) > 4*(other.ValueError+last.ValueError):
			list = append(list, other)
		case negatives(other.At) < negatives(last.At) && found.Restarts > 1 && !last.Started:
			other.Hits += last.Hits
			*last = other
		default:
			last.Hits += other.Hits
		}
	}
	return list
}

// refine descends on all the rows from each start that may prove the best there.
func (m *Model) refine(ctx context.Context, final *regression, found *descent.Result, starts []descent.Minimum, options descent.Options) (best *descent.Result, err error) {
	// A sample's loss is uncertain by a few times one over the root of its size, so a start within that may yet win.
	const rival, closeRival, mostRivals = 1.3, 1.05, 3
	options.Restarts, options.Observe, options.Progress = 1, nil, nil
	all, middle := options.All, m.sample(32*searchRows)
	options.All = false
	minima := []descent.Minimum{}
	var between *regression
	if middle != m {
		between = middle.regression(false)
	}
	lowest := math.Inf(1)
	for k, start := range starts {
		if k > 0 && !all && (k > mostRivals || start.Value > rival*starts[0].Value) {
			break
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
		result.Hits, found.Evaluations = start.Hits, found.Evaluations+result.Evaluations
		if result.Status == descent.Optimal {
			minima = append(minima, result.Minimum)
		}
		if best == nil || result.Value < best.Value-4*best.ValueError || math.IsNaN(best.Value) {
			best = result
		}
	}
	slices.SortStableFunc(minima, func(a, b descent.Minimum) int { return cmp.Compare(a.Value+4*a.ValueError, b.Value-4*b.ValueError) })
	best.Minima, best.Restarts, best.Evaluations, best.Coverage = minima, found.Restarts, found.Evaluations, found.Coverage
	if best.Status == descent.Optimal && !all {
		best.Minima = m.distinct(best)
	}
	if best.At == nil { // it was stopped before it began
		best.At, best.Value = starts[0].At, m.Value(starts[0].At)
	}
	return best, nil
}
