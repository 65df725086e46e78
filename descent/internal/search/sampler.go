package search

import (
	"github.com/nadir/nadir/descent/internal/marquardt"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/lanes"
)

// A sampler picks the lowest of as many random points as it has lanes.
type sampler struct {
	width          int
	evaluate       func(value, x []float64)
	points, values []float64
	choices        int
	cost           int // of one choice, in iterations of one lane
}

func newSampler(p *problem.Problem, width int) *sampler {
	if p.Regression == nil {
		const valuesPerIteration = 8
		return &sampler{width, p.Objective.Values(width), lanes.Make(p.N * width), lanes.Make(width), 0, width / valuesPerIteration}
	}
	// The linear variables are judged at their best. That takes one pass, where an iteration takes two.
	const tries = 12
	m, x := marquardt.New(p.Regression, p.Space), make([]float64, p.N)
	return &sampler{tries, func(values, points []float64) {
		for l := range values {
			for i := range x {
				x[i] = points[i*tries+l]
			}
			values[l] = m.Project(x)
		}
	}, lanes.Make(p.N * tries), lanes.Make(tries), 0, tries / 2}
}

// spent returns the cost of the choices since it was last called.
func (s *sampler) spent() (iterations int) {
	iterations, s.choices = s.choices*s.cost, 0
	return iterations
}

// choose sets x to the lowest point that draw gives, and returns its value.
func (s *sampler) choose(x []float64, draw func([]float64)) float64 {
	for l := range s.width {
		draw(x)
		for i, y := range x {
			s.points[i*s.width+l] = y
		}
	}
	best := s.lowest()
	for i := range x {
		x[i] = s.points[i*s.width+best]
	}
	return s.values[best]
}

// chooseAlong does the same, drawing variable i alone.
func (s *sampler) chooseAlong(x []float64, i int, draw func() float64) {
	for k, y := range x {
		lanes.Fill(s.points[k*s.width:][:s.width], y)
	}
	row := s.points[i*s.width:][:s.width]
	for l := range row {
		row[l] = draw()
	}
	x[i] = row[s.lowest()]
}

func (s *sampler) lowest() (best int) {
	s.choices++
	s.evaluate(s.values, s.points)
	for l, value := range s.values {
		if value < s.values[best] && lanes.Finite(value) || !lanes.Finite(s.values[best]) {
			best = l
		}
	}
	return best
}
