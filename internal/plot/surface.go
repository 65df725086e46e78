package plot

import (
	"math"
	"sort"
)

// drawSurface draws the field in an orthographic view, from the back to the front.
func (ch Chart) drawSurface(c canvas, area frame) {
	m, field := c.metrics(), ch.Field
	z, sorted := Height("", field.Values), field.sorted()
	sin, cos := math.Sincos(0.55)
	const tilt, tall = 0.42, 0.62
	size := min((area.right-area.left-14*m.letter)/(sin+cos), (area.bottom-area.top-3*m.line)/(tilt*(sin+cos)+tall))
	project := func(x, y, z float64) point { // each from 0 to 1
		x, y = x-0.5, y-0.5
		return point{(area.left+area.right)/2 + size*(x*cos-y*sin), (area.top+area.bottom)/2 - m.line - size*(tilt*(x*sin+y*cos)+tall*(z-0.5))}
	}

	var grid [][]point
	for _, t := range ch.X.ticks(7) {
		x := ch.X.place(t.at)
		grid = append(grid, []point{project(x, 0, 0), project(x, 1, 0), project(x, 1, 1)})
		c.text(project(x, -0.06, 0), t.label, centred)
	}
	for _, t := range ch.Y.ticks(7) {
		y := ch.Y.place(t.at)
		grid = append(grid, []point{project(0, y, 0), project(1, y, 0), project(1, y, 1)})
		c.text(project(-0.05, y, 0), t.label, centred)
	}
	for _, t := range z.ticks(6) {
		h := z.place(t.at)
		grid = append(grid, []point{project(0, 1, h), project(1, 1, h), project(1, 0, h)})
		c.text(point{project(0, 1, h).x - m.letter, project(0, 1, h).y}, t.label, rightOf)
	}
	c.stroke(grid, faint, 1)
	c.stroke([][]point{{project(0, 1, 1), project(0, 1, 0), project(0, 0, 0), project(1, 0, 0)}}, ink, 1)
	c.text(project(0.5, -0.17, 0), ch.X.Label, centred)
	c.text(project(-0.14, 0.5, 0), ch.Y.Label, centred)

	for j := field.Rows - 2; j >= 0; j-- {
		for i := field.Columns - 2; i >= 0; i-- {
			var quad []point
			var heights [4]float64
			mean := 0.0
			for k, corner := range [][2]int{{i, j}, {i + 1, j}, {i + 1, j + 1}, {i, j + 1}} {
				value := field.Values[corner[1]*field.Columns+corner[0]]
				heights[k], mean = max(0, min(z.place(value), 1)), mean+value/4
				quad = append(quad, project(float64(corner[0])/float64(field.Columns-1), float64(corner[1])/float64(field.Rows-1), heights[k]))
			}
			if !(mean >= z.Lo && mean <= z.Hi) {
				continue
			}
			// Lambert's law, with the light above and to the left.
			dx := (heights[1] + heights[2] - heights[0] - heights[3]) / 2 * tall * float64(field.Columns)
			dy := (heights[2] + heights[3] - heights[0] - heights[1]) / 2 * tall * float64(field.Rows)
			light := (0.5*dx + 0.2*dy + 0.84) / math.Sqrt(dx*dx+dy*dy+1)
			rank := float64(sort.SearchFloat64s(sorted, mean)) / float64(len(sorted))
			if rank = (rank + z.place(mean)) / 2; field.Upward {
				rank = 1 - rank
			}
			colour := blend(shade(rank), ink, 0.22*(1-light))
			c.fill([][]point{quad}, colour, 0)
			c.stroke([][]point{append(quad, quad[0])}, blend(colour, ink, 0.18), 0.7)
		}
	}
	for _, s := range ch.Series {
		points := make([]point, len(s.X))
		for k := range points {
			x, y, h := ch.X.place(s.X[k]), ch.Y.place(s.Y[k]), z.place(s.Z[k])
			if points[k] = project(x, y, h); min(x, y, h) < -0.01 || max(x, y, h) > 1.01 {
				points[k].x = math.NaN()
			}
		}
		s.draw(c, area, points)
	}
}
