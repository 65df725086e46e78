package fit

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nadir/nadir/descent/internal/regress"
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
	small.Rows, small.Observed, small.weights, small.problem, small.isSample = len(picks), regress.Picked(m.Observed, picks), regress.Picked(m.weights, picks), m.problem.picked(picks), true
	if err := small.compile(); err != nil || small.Dim() != m.Dim() {
		return m
	}
	return &small
}

// window is the number of rows that are added up, to show a feature above the noise.
const window = 4

func addWindows(sums []float64, first int, values []float64) {
	for l, value := range values {
		sums[(first+l)/window] += value
	}
}

// strikingResponses returns some rows in and around the narrow stretches where the responses leave the line between their neighbours.
func (m *Model) strikingResponses() []int {
	sums := make([]float64, m.Rows/window)
	addWindows(sums, 0, m.Observed[:len(sums)*window])
	reach, gaps := max(len(sums)/searchRows*4, window), make([]float64, len(sums))
	for k := reach; k < len(sums)-reach; k++ { // the lesser of two gaps, so that a feature casts no shadow
		if before, after := sums[k]-sums[k-reach], sums[k]-sums[k+reach]; before*after > 0 {
			gaps[k] = min(math.Abs(before), math.Abs(after))
		}
	}
	return m.striking(gaps, func(k int) float64 { return (sums[k] - sums[max(k-1, 0)]) / math.Sqrt2 })
}

// strikingResiduals does the same for those where a fit misses the data.
func (m *Model) strikingResiduals(x []float64) []int {
	sums := make([]float64, (m.Rows+window-1)/window)
	m.rows.Each(m.rows.Root(regress.ResidualRoot), x, func(first int, residuals []float64) { addWindows(sums, first, residuals) })
	return m.striking(sums, func(k int) float64 { return sums[k] })
}

// striking returns the rows around the windows whose gaps stand out from some noise. It is nil if none do, or so many that any sample has some.
func (m *Model) striking(gaps []float64, noise func(k int) float64) (rows []int) {
	const (
		far    = 6.5 // standard deviations, which noise does not reach in a hundred million rows
		narrow = 0.02
		median = 0.6745 // absolute value of a standard normal number
		margin = 3      // windows on each side
	)
	var sizes []float64
	for k := 0; k < len(gaps); k += 1 + len(gaps)/searchRows {
		sizes = append(sizes, math.Abs(noise(k)))
	}
	slices.Sort(sizes)
	limit, count, next := far*sizes[len(sizes)/2]/median, 0, 0
	for k, gap := range gaps {
		if math.Abs(gap) > limit {
			if count++; float64(count) > max(narrow*float64(len(gaps)), 2*window) {
				return nil
			}
			for next = max(next, (k-margin)*window); next < min((k+1+margin)*window, m.Rows); next++ {
				rows = append(rows, next)
			}
		}
	}
	var thinned []int
	for k := 0; k < len(rows); k += 1 + 2*len(rows)/searchRows {
		thinned = append(thinned, rows[k])
	}
	return thinned
}
