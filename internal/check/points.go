package check

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/internal/graph"
)

// A sampler draws the points of a check.
type sampler struct {
	Options
	n      int
	marks  []float64
	random *rand.Rand
}

// landmarks returns the numbers in a problem's formulas, near which their domains end and their branches change.
func landmarks(p *graph.Problem) (marks []float64) {
	var roots []*graph.Node
	for _, row := range p.Rows {
		roots = append(roots, row.Node)
	}
	for _, n := range graph.Reachable(roots, nil) {
		if size := math.Abs(n.Value()); n.Kind == graph.Const && size > 0 && size < 1e100 && (size > 5 || size < 0.1) {
			marks = append(marks, size)
		}
	}
	return marks
}

func newSampler(n int, options Options, marks []float64) *sampler {
	return &sampler{options, n, append(marks, 1), rand.New(rand.NewPCG(options.Seed, 0))}
}

func (s *sampler) bounds(i int) (lower, upper float64) {
	if lower, upper = math.Inf(-1), math.Inf(1); s.Lower != nil {
		lower = s.Lower[i]
	}
	if s.Upper != nil {
		upper = s.Upper[i]
	}
	return lower, upper
}

func (s *sampler) allows(i int, x float64) bool {
	lower, upper := s.bounds(i)
	return lower < x && x < upper || lower == upper && x == lower
}

// point draws in turn in each of several styles, with and without negative
// numbers. Some stay near known points, since a domain may be small.
func (s *sampler) point(try int, known [][]float64) []float64 {
	r, x := s.random, make([]float64, s.n)
	magnitude := func(decades float64) float64 { return math.Pow(10, decades*(2*r.Float64()-1)) }
	shared, style, positive := magnitude(4), try/2%8, try%2 == 0
	var base []float64
	if len(known) > 0 && try > 3*len(known) && r.IntN(2) == 0 {
		base = known[r.IntN(len(known))]
	}
	for i := range x {
		mark := s.marks[r.IntN(len(s.marks))]
		switch x[i] = 0.05 + 3*r.Float64(); style {
		case 1:
			x[i] = r.Float64() / float64(1+r.IntN(2)*s.n) // shares
		case 2:
			x[i] *= magnitude(2)
		case 3:
			x[i] *= shared
		case 4:
			x[i] = mark + r.NormFloat64()*min(mark/2, 1)
		case 5:
			x[i] *= []float64{mark, 1 / mark, 1}[r.IntN(3)]
		case 6:
			x[i] *= magnitude(float64(r.IntN(10)))
		case 7:
			x[i] += float64(i) // in order
		}
		if !positive && r.IntN(3) > 0 {
			x[i] = -x[i]
		}
		if base != nil && r.IntN(s.n+1) > 0 {
			x[i] = base[i] * (1 + 0.1*r.NormFloat64()*r.Float64())
		}
		if !s.allows(i, x[i]) {
			x[i] = s.inside(i, math.Abs(x[i]))
		}
		if s.n <= 100 {
			if short := format.Round(x[i], 3+2*(try/16%2)); s.allows(i, short) && !slices.Contains(x[:i], short) {
				x[i] = short
			}
		}
	}
	return x
}

// inside returns a value within the bounds of variable i, about that far from a lone bound.
func (s *sampler) inside(i int, distance float64) float64 {
	switch lower, upper := s.bounds(i); {
	case math.IsInf(upper, 1):
		return lower + distance*max(1, 1e-6*math.Abs(lower))
	case math.IsInf(lower, -1):
		return upper - distance*max(1, 1e-6*math.Abs(upper))
	default:
		t := s.random.Float64()
		return min(max(lower*(1-t)+upper*t, lower), upper)
	}
}

// wholePoint draws small whole numbers, positive ones on every other try. It returns nil if the bounds allow none.
func (s *sampler) wholePoint(try int) []float64 {
	x := make([]float64, s.n)
	for i := range x {
		if x[i] = []float64{1, 2, -1, 0}[s.random.IntN(2+2*(1-try%2))]; !s.allows(i, x[i]) {
			return nil
		}
	}
	return x
}
