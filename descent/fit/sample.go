package fit

import (
	"math"
	"math/rand/v2"
	"slices"
)

// This file picks the rows on which a large data set is searched.

// searchRows is the size of that sample.
const searchRows = 800

// sample returns the model on about that many rows, one from each stretch of the data, and on some that must be
// among them; or the model itself if it is small, or would lose a parameter.
func (m *Model) sample(rows int, striking []int) *Model {
	const perParameter = 10
	rows = max(rows, perParameter*m.Dim())
	if m.Rows <= 2*rows {
		return m
	}
	random, picks := rand.New(rand.NewPCG(1, 1)), make([]int, rows)
	for k := range picks {
		picks[k] = int((float64(k) + random.Float64()) / float64(rows) * float64(m.Rows))
	}
	if striking != nil {
		picks = slices.Compact(slices.Sorted(slices.Values(append(picks, striking...))))
	}
	small := *m
	small.Rows, small.Observed, small.weights, small.problem, small.isSample = len(picks), picked(m.Observed, picks), picked(m.weights, picks), m.problem.picked(picks), true
	if striking != nil { // each row stands for those that are nearest to it
		if small.weights == nil {
			small.weights = slices.Repeat([]float64{1}, len(picks))
		}
		for k := range picks {
			small.weights[k] *= float64(picks[min(k+1, len(picks)-1)]-picks[max(k-1, 0)]) / 2 * float64(len(picks)) / float64(m.Rows)
		}
	}
	if err := small.compile(); err != nil || small.Dim() != m.Dim() {
		return m
	}
	return &small
}

// strikingRows returns some rows in and around the narrow stretches where a fit misses the data, or nil if there are none.
func (m *Model) strikingRows(x []float64) (rows []int) {
	const (
		window = 8    // rows, whose residuals are added up
		far    = 6    // standard deviations, which noise does not reach in a hundred million rows
		narrow = 0.02 // the share of the rows past which the sample has seen enough of them
		median = 0.6745
	)
	sums := make([]float64, (m.Rows+window-1)/window)
	m.rows.each(m.rows.Rows[residualRoot].Node, x, func(first int, residuals []float64) {
		for l, r := range residuals {
			sums[(first+l)/window] += r
		}
	})
	var sizes []float64
	for k := 0; k < len(sums); k += 1 + len(sums)/searchRows {
		sizes = append(sizes, math.Abs(sums[k]))
	}
	slices.Sort(sizes)
	limit, count := far*sizes[len(sizes)/2]/median, 0
	for k, sum := range sums {
		if math.Abs(sum) > limit {
			if count++; float64(count) > max(narrow*float64(len(sums)), window) {
				return nil
			}
			for row := max((k-1)*window, 0); row < min((k+2)*window, m.Rows); row++ {
				if rows == nil || row > rows[len(rows)-1] {
					rows = append(rows, row)
				}
			}
		}
	}
	var thinned []int
	for k := 0; k < len(rows); k += 1 + len(rows)/searchRows {
		thinned = append(thinned, rows[k])
	}
	return thinned
}
