// Package periodogram finds the frequencies in samples that need not be evenly spaced.
//
// The samples are spread onto a grid for one fast Fourier transform (Press and Rybicki, 1989), and the
// highest peaks are then fitted exactly. Each round removes the best sinusoid, so that weaker ones show.
package periodogram

import (
	"cmp"
	"math"
	"math/bits"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/stat"
)

// A Peak is a sinusoid in the data: sin(2π*Cycles*t + Phase).
type Peak struct {
	Cycles, Phase float64

	size, squares float64 // its amplitude, and the sum of squares that it leaves
}

// Lattice returns the number of equal steps that some times from 0 to 1 all lie on, but for rounding; or 0 if there are none.
// Frequencies that differ by that many cycles, or add up to it, are aliases.
func Lattice(times []float64) (steps float64) {
	const slack = 0.05 // of a step
	sorted, shortest := slices.Compact(slices.Sorted(slices.Values(times))), 1.0
	for k := 1; k < len(sorted); k++ {
		shortest = min(shortest, sorted[k]-sorted[k-1])
	}
	for k := 1; k < len(sorted); k++ {
		steps += math.Round((sorted[k] - sorted[k-1]) / shortest)
	}
	if slices.ContainsFunc(sorted, func(t float64) bool { return math.Abs(math.Remainder(t*steps, 1)) > slack }) {
		return 0
	}
	return steps
}

// Peaks returns the likeliest sinusoids of up to some cycles, for times from 0 to 1, in that many rounds. The best of each round come first.
func Peaks(times, values []float64, cycles float64, rounds int) (peaks []Peak) {
	const kept = 4 // of each round
	rest := slices.Clone(values)
	offset, slope := stat.LinearRegression(times, rest, nil, false)
	for k, t := range times {
		rest[k] -= offset + slope*t
	}
	var lesser []Peak
	s := newScanner(times, cycles)
	for range rounds {
		found := s.best(rest)
		if len(found) == 0 {
			break
		}
		peaks, lesser = append(peaks, found[0]), append(lesser, found[1:min(len(found), kept)]...)
		for k, t := range times {
			rest[k] -= found[0].size * math.Sin(2*math.Pi*found[0].Cycles*t+found[0].Phase)
		}
	}
	return append(peaks, lesser...)
}

const (
	oversampling = 4 // frequencies to a cycle, so that none is far from a peak's top
	perCycle     = 4 // points of the grid, at the highest frequency; the spreading then damps it by a fifth
)

type scanner struct {
	times    []float64
	last     int // frequency
	fft      *fourier.FFT
	grid     []float64
	spectrum []complex128
}

func newScanner(times []float64, cycles float64) *scanner {
	last := int(oversampling*cycles) + 1
	size := 1 << bits.Len(uint(perCycle*last))
	return &scanner{times: times, last: last, fft: fourier.NewFFT(size), grid: make([]float64, size)}
}

// best returns the highest peaks in some values, best first, without those that are only aliases of lower ones.
func (s *scanner) best(values []float64) (peaks []Peak) {
	const tried, perOctave = 6, 2
	power := s.power(values)
	var tops []int
	for k := 1; k <= s.last; k++ {
		if power[k] > power[k-1] && power[k] >= power[k+1] {
			tops = append(tops, k)
		}
	}
	// Few uneven samples have many false peaks, and aliases are all as high. So each octave gets a place too.
	slices.SortFunc(tops, func(a, b int) int { return cmp.Compare(power[b], power[a]) })
	var taken [bits.UintSize]int
	for rank, k := range tops {
		if octave := bits.Len(uint(k)); rank < tried || taken[octave] < perOctave && 2*power[k] > power[tops[0]] {
			taken[octave]++
			between := (power[k+1] - power[k-1]) / (4*power[k] - 2*power[k-1] - 2*power[k+1]) // the top of a parabola
			peaks = append(peaks, s.sharpened((float64(k)+between)/oversampling, values))
		}
	}
	cost := func(p Peak) float64 { return float64(len(values))*math.Log(p.squares) + Occam(p.Cycles) }
	slices.SortStableFunc(peaks, func(a, b Peak) int { return cmp.Compare(cost(a), cost(b)) })
	var distinct []Peak
	for _, p := range peaks {
		if k := slices.IndexFunc(distinct, func(q Peak) bool { return s.areAliases(p.Cycles, q.Cycles) }); k < 0 {
			distinct = append(distinct, p)
		} else if p.Cycles < distinct[k].Cycles { // the model will judge between them
			distinct = slices.Insert(distinct, k, p)
		}
	}
	return distinct
}

// Occam returns the handicap of a frequency, in χ²: there are that many more like it for noise to favour.
func Occam(cycles float64) float64 { return 2 * math.Log1p(cycles) }

func (s *scanner) power(values []float64) []float64 {
	clear(s.grid)
	size := float64(len(s.grid))
	for k, t := range s.times {
		cell, share := math.Modf(t * size / oversampling)
		s.grid[int(cell)] += values[k] * (1 - share)
		s.grid[int(cell)+1] += values[k] * share
	}
	s.spectrum = s.fft.Coefficients(s.spectrum, s.grid)
	power := make([]float64, s.last+2)
	for k := 1; k < len(power); k++ {
		angle := math.Pi * float64(k) / size
		damping := math.Sin(angle) / angle
		power[k] = cmplx.Abs(s.spectrum[k]) / (damping * damping)
	}
	return power
}

// sharpened returns the best sinusoid near a frequency. With few samples the top of the transform is not quite there.
func (s *scanner) sharpened(cycles float64, values []float64) Peak {
	const few, steps = 300, 6
	best := s.fitted(cycles, values)
	for step := 0; step < steps && len(values) <= few; step++ {
		from, reach := best.Cycles, math.Ldexp(0.5/oversampling, -step)
		for _, other := range []float64{from - reach, from + reach} {
			if p := s.fitted(other, values); other > 0 && p.squares < best.squares {
				best = p
			}
		}
	}
	return best
}

// fitted returns the sinusoid of a frequency that, with a constant, fits some values best.
func (s *scanner) fitted(cycles float64, values []float64) Peak {
	const ridge = 1e-9 // keeps a column that vanishes, at the highest frequency of a grid, from dividing by zero
	var sum, squares, sins, coss, ss, cc, sc, sy, cy float64
	for k, t := range s.times {
		sin, cos := math.Sincos(2 * math.Pi * cycles * t)
		y := values[k]
		sum, squares, sins, coss = sum+y, squares+y*y, sins+sin, coss+cos
		ss, cc, sc, sy, cy = ss+sin*sin, cc+cos*cos, sc+sin*cos, sy+sin*y, cy+cos*y
	}
	n := float64(len(values))
	ss, cc, sc, sy, cy = ss-sins*sins/n+ridge*n, cc-coss*coss/n+ridge*n, sc-sins*coss/n, sy-sins*sum/n, cy-coss*sum/n
	a, b := (sy*cc-cy*sc)/(ss*cc-sc*sc), (cy*ss-sy*sc)/(ss*cc-sc*sc)
	return Peak{cycles, math.Atan2(b, a), math.Hypot(a, b), max(squares-sum*sum/n-a*sy-b*cy, ridge*squares)}
}

// areAliases reports whether the samples can hardly tell two frequencies apart.
func (s *scanner) areAliases(a, b float64) bool {
	const alike, most = 0.9, 100 // their correlation; the samples that show it
	var sum, difference complex128
	count := 0.0
	for k := 0; k < len(s.times); k += 1 + len(s.times)/most {
		turn := 2 * math.Pi * s.times[k]
		sum, difference, count = sum+cmplx.Rect(1, turn*(a+b)), difference+cmplx.Rect(1, turn*(a-b)), count+1
	}
	return max(cmplx.Abs(sum), cmplx.Abs(difference)) > alike*count
}
