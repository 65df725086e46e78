// Package picture decides what pictures of formulas, runs and fits show. Package plot draws them.
package picture

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/roots"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/plot"
	"github.com/nadir/nadir/internal/report"
)

// A Scene is a formula with what was found out about it.
type Scene struct {
	Title   string
	Surface bool // draw two variables as one

	ctx      context.Context // a picture is left unfinished when it ends
	f        *compiled.Function
	options  descent.Options
	best     []float64 // the point that the picture is about
	minima   []descent.Minimum
	optimal  bool              // the first of them is the answer
	opposite []descent.Minimum // the humps of a curve whose dips were asked for, or the reverse
	paths    []*report.Trace
	roots    []roots.Point

	landmarks [][]float64 // the points that the window should hold
	bounded   bool        // they span the feasible region
}

// mostLandmarks is the number of optima that a window is stretched for.
const mostLandmarks = 6

// NewScene returns the scene of a result. Any path may be nil.
func NewScene(ctx context.Context, f *autodiff.Function, options descent.Options, result *descent.Result, paths ...*report.Trace) Scene {
	s := Scene{ctx: ctx, f: compiled.Of(f), options: options, minima: result.Minima, optimal: result.Status == descent.Optimal, best: make([]float64, f.Dim())}
	s.paths = slices.DeleteFunc(paths, func(t *report.Trace) bool { return t == nil || len(t.Steps) == 0 })
	if f.Dim() == 1 && len(s.minima) <= 2 && len(s.paths) == 0 {
		s.opposite = s.turns(s.f, !options.Maximize)
	}
	for _, m := range slices.Concat(s.minima, s.opposite) {
		if len(s.landmarks) == 0 || len(s.landmarks) < mostLandmarks && f.Dim() <= 2 {
			s.landmarks = append(s.landmarks, m.At)
		}
	}
	switch {
	case len(s.landmarks) > 0:
		s.best = s.landmarks[0]
	case len(s.paths) > 0:
		s.best = s.paths[0].Steps[0].At
	case result.Status == descent.Infeasible || result.Excluded || result.Status == descent.Stopped && result.At != nil:
		s.best = result.At
	}
	s.clampBest()
	if result.Status != descent.Infeasible {
		s.frameRegion()
	}
	return s
}

func (s *Scene) clampBest() {
	s.best = slices.Clone(s.best)
	for i, x := range s.best {
		lower, upper := s.limits(i)
		s.best[i] = min(max(x, lower), upper)
	}
}

// frameRegion adds the extremes of the feasible region to the landmarks.
func (s *Scene) frameRegion() {
	if s.f.Dim() > 2 || s.f.Rows().Len() == 0 {
		return
	}
	corners, bounded := s.corners()
	if len(s.landmarks) == 0 && len(corners) > 0 {
		s.best = corners[0]
	}
	s.landmarks, s.bounded = append(s.landmarks, corners...), bounded
}

// Figure returns the picture, for a terminal if it is to be coarse.
func (s Scene) Figure(coarse bool) plot.Figure {
	figure := plot.Figure{Title: s.Title, Surface: s.Surface && s.f.Dim() == 2}
	if s.f.Dim() == 2 {
		figure.Charts = []plot.Chart{s.contours(coarse)}
		return figure
	}
	for i := range min(s.f.Dim(), 9) {
		figure.Charts = append(figure.Charts, s.slice(i))
	}
	figure.Columns = min(int(math.Ceil(math.Sqrt(float64(len(figure.Charts))))), 3)
	if s.f.Dim() > 1 {
		figure.Title = "Slices of " + figure.Title
	}
	return figure
}

// marks returns the series for the paths and the minima. y gives a point's height on the chart.
func (s Scene) marks(i int, y func(at []float64, value float64) float64) (all []plot.Series) {
	add := func(series *plot.Series, at []float64, value float64) {
		series.X, series.Y, series.Z = append(series.X, at[i]), append(series.Y, y(at, value)), append(series.Z, value)
	}
	for k, path := range s.paths {
		series := plot.Series{Label: path.Label, Style: plot.Path, Colour: k + 1, Dash: k}
		for _, step := range path.Steps {
			add(&series, step.At, step.Value)
		}
		if s.f.Dim() <= 2 {
			all = append(all, series)
		}
	}
	goal, reverse := "minimum", "maximum"
	if s.options.Maximize {
		goal, reverse = reverse, goal
	}
	opposite := plot.Series{Label: "local " + reverse, Style: plot.Diamonds}
	for _, m := range s.opposite {
		add(&opposite, m.At, m.Value)
	}
	best, others := plot.Series{Label: goal, Style: plot.Star, Colour: 6}, plot.Series{Label: "local " + goal, Style: plot.Rings}
	for k, m := range s.minima {
		if tied := math.Abs(m.Value-s.minima[0].Value) <= 4*(m.ValueError+s.minima[0].ValueError); s.optimal && (k == 0 || tied && s.f.Dim() <= 2) {
			add(&best, m.At, m.Value)
		} else if s.f.Dim() <= 2 {
			add(&others, m.At, m.Value)
		}
	}
	return slices.DeleteFunc(append(append(all, s.rootMarks(i, y)...), opposite, others, best), func(series plot.Series) bool { return series.X == nil })
}

func (s Scene) slice(i int) plot.Chart {
	chart, marks := plot.Chart{X: s.axis(i)}, s.marks(i, func(_ []float64, value float64) float64 { return value })
	var places, heights []float64
	for _, series := range marks {
		if series.Style != plot.Path {
			places, heights = append(places, series.X...), append(heights, series.Y...)
		}
	}
	xs, ys := plot.Curve(s.along(i), chart.X.Lo, chart.X.Hi, places...)
	chart.Y, chart.Series = plot.Height("f", ys, heights...), append([]plot.Series{{X: xs, Y: ys}}, marks...)
	chart.Barred, chart.Edges = s.barred(grid{i, i, chart.X, chart.X, 300, 2})
	chart.Edges = s.equalities(chart.Edges)
	return chart
}

func (s Scene) contours(coarse bool) plot.Chart {
	chart := plot.Chart{X: s.axis(0), Y: s.axis(1), Series: s.marks(0, func(at []float64, _ float64) float64 { return at[1] })}
	// With equal scales, steps cross the contours at right angles, as they should.
	const aspect = 1.17
	for i, axes := range [][2]*plot.Axis{{&chart.X, &chart.Y}, {&chart.Y, &chart.X}} {
		a, other := axes[0], axes[1]
		lower, upper := s.limits(i)
		if lack := (other.Hi-other.Lo)*[]float64{aspect, 1 / aspect}[i] - (a.Hi - a.Lo); lack > 0 && lack < 4*(a.Hi-a.Lo) {
			a.Lo, a.Hi = min(a.Lo, max(a.Lo-lack/2, lower)), max(a.Hi, min(a.Hi+lack/2, upper))
		}
	}
	columns := max(40, min(360, int(math.Sqrt(2e9/float64(s.f.Cost(1)+1)))))
	if coarse {
		columns = min(columns, 160)
	} else if s.Surface {
		columns = min(columns, 64)
	}
	g := grid{0, 1, chart.X, chart.Y, columns, columns * 7 / 8}
	chart.Field = s.sample(g, 1, s.f.Values)[0]
	chart.Field.Upward, chart.Field.Defined = s.options.Maximize, func(x, y float64) bool {
		return !math.IsNaN(s.f.Value([]float64{between(g.x, x), between(g.y, y)}))
	}
	chart.Barred, chart.Edges = s.barred(g)
	if chart.Edges != nil && !s.Surface {
		s.labelEdges(&chart)
	}
	return chart
}

// labelEdges draws the edge of each constraint as a named line, if there are few, and the level curve through the optimum.
func (s Scene) labelEdges(chart *plot.Chart) {
	const mostNamed = 10 // a longer legend is no help
	rows, lines := s.f.Rows(), []plot.Series(nil)
	if rows.Len() <= mostNamed {
		colours := []int{1, 3, 2, 4, 0} // the ones that show best over the contours
		for k, text := range rows.Texts() {
			if label := rows.Label(k); label != "" {
				text = label + ": " + text
			}
			line := plot.Series{Label: text, Style: plot.Outlined, Colour: colours[k%len(colours)], Dash: k / len(colours)}
			line.X, line.Y = chart.Edges[k].Contour(0, chart.X, chart.Y)
			lines = append(lines, line)
		}
		chart.Edges = nil
	}
	if chart.Edges = s.equalities(chart.Edges); s.optimal {
		level := plot.Series{Label: "f = " + format.Value(s.minima[0].Value, max(s.minima[0].ValueError, 1e-7*math.Abs(s.minima[0].Value))), Style: plot.Outlined, Colour: 6, Dash: 2}
		level.X, level.Y = chart.Field.Contour(s.minima[0].Value, chart.X, chart.Y)
		lines = append(lines, level)
	}
	chart.Series = append(slices.DeleteFunc(lines, func(line plot.Series) bool { return line.X == nil }), chart.Series...)
}

// equalities keeps those among the fields of all the rows.
func (s Scene) equalities(edges []*plot.Field) (kept []*plot.Field) {
	for k, edge := range edges {
		if lower, upper := s.f.Rows().Range(k); lower == upper {
			kept = append(kept, edge)
		}
	}
	return kept
}

// A grid varies two variables, or one twice, over a chart.
type grid struct {
	i, j          int
	x, y          plot.Axis
	columns, rows int
}

func between(a plot.Axis, share float64) float64 { return a.Lo*(1-share) + a.Hi*share }

// sample evaluates that many quantities on a grid, with a lane for each point of a row.
func (s Scene) sample(g grid, count int, evaluator func(lanes int) func(values, x []float64)) (fields []*plot.Field) {
	width := 1
	if s.f.Dim() <= 100 && s.f.Wide() {
		width = lanes.Pad(g.columns)
	}
	evaluate, x, values := evaluator(width), lanes.Make(s.f.Dim()*width), lanes.Make(count*width)
	for i, at := range s.best {
		lanes.Fill(x[i*width:][:width], at)
	}
	for range count {
		fields = append(fields, &plot.Field{Columns: g.columns, Rows: g.rows, Values: make([]float64, g.columns*g.rows)})
	}
	for row := 0; row < g.rows && s.ctx.Err() == nil; row++ {
		for first := 0; first < g.columns; first += width {
			for l := range width {
				x[g.j*width+l], x[g.i*width+l] = between(g.y, float64(row)/float64(g.rows-1)), between(g.x, float64(first+l)/float64(g.columns-1))
			}
			evaluate(values, x)
			for k, field := range fields {
				copy(field.Values[row*g.columns+first:(row+1)*g.columns], values[k*width:][:width])
			}
		}
	}
	return fields
}

// barred returns a field that is positive where an inequality is broken, and the field of each row.
func (s Scene) barred(g grid) (barred *plot.Field, edges []*plot.Field) {
	const mostRows = 200 // each takes a grid
	constraints := s.f.Rows()
	if constraints.Len() == 0 || constraints.Len() > mostRows {
		return nil, nil
	}
	edges = s.sample(g, constraints.Len(), constraints.Values)
	for k, field := range edges {
		lower, upper := constraints.Range(k)
		if lower == upper {
			continue
		}
		if barred == nil {
			barred = &plot.Field{Columns: g.columns, Rows: g.rows, Values: slices.Repeat([]float64{math.Inf(-1)}, len(field.Values))}
		}
		for p, value := range field.Values {
			if math.IsNaN(value) {
				value = math.MaxFloat64
			} else if lower == 0 {
				value = -value
			}
			barred.Values[p] = max(barred.Values[p], value)
		}
	}
	return barred, edges
}
