package descent

import "github.com/nadir/nadir/internal/lanes"

// A sampler picks the lowest of as many random points as it has lanes.
type sampler struct {
	width          int
	evaluate       func(value, x []float64)
	points, values []float64
}

func (j *job) newSampler(width int) *sampler {
	if j.space.guide != nil { // the linear variables are judged at their best
		const tries = 12
		m := newMarquardt(j.space.guide, j.space)
		return &sampler{tries, func(values, points []float64) {
			for l := range values {
				for i := range m.x {
					m.x[i] = points[i*tries+l]
				}
				values[l] = m.project(m.x)
			}
			j.evaluations.Add(tries / 2)
		}, lanes.Make(j.space.n * tries), lanes.Make(tries)}
	}
	return &sampler{width, j.f.Values(width), lanes.Make(j.space.n * width), lanes.Make(width)}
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
	s.evaluate(s.values, s.points)
	for l, value := range s.values {
		if value < s.values[best] && finite(value) || !finite(s.values[best]) {
			best = l
		}
	}
	return best
}
