// Package picture decides what pictures of formulas, runs and fits show. Package plot draws them.
package picture

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/plot"
	"github.com/nadir/nadir/internal/report"
)

// A Scene is a formula with what was found out about it.
type Scene struct {
	Title   string
	Surface bool // draw two variables as one

	ctx     context.Context // a picture is left unfinished when it ends
	f       *compiled.Function
	options descent.Options
	best    []float64 // the point that the picture is about
	minima  []descent.Minimum
	optimal bool // the first of them is the answer
	paths   []*report.Trace
}

// NewScene returns the scene of a result. Any path may be nil.
func NewScene(ctx context.Context, f *autodiff.Function, options descent.Options, result *descent.Result, paths ...*report.Trace) Scene {
	s := Scene{ctx: ctx, f: compiled.Of(f), options: options, minima: result.Minima, optimal: result.Status == descent.Optimal, best: make([]float64, f.Dim())}
	paths = slices.DeleteFunc(paths, func(t *report.Trace) bool { return t == nil || len(t.Steps) == 0 })
	switch {
	case len(s.minima) > 0:
		s.best = s.minima[0].At
	case len(paths) > 0:
		s.best = paths[0].Steps[0].At
	case result.Status == descent.Infeasible || result.Status == descent.Stopped && result.At != nil:
		s.best = result.At
	}
	s.best, s.paths = slices.Clone(s.best), paths
	for i, x := range s.best {
		lower, upper := s.limits(i)
		s.best[i] = min(max(x, lower), upper)
	}
	return s
}

func (s Scene) limits(i int) (lower, upper float64) {
	if s.options.Lower == nil {
		return math.Inf(-1), math.Inf(1)
	}
	return s.options.Lower[i], s.options.Upper[i]
}

// along returns the formula as a function of variable i, through the best point.
func (s Scene) along(i int) func(float64) float64 {
	x := slices.Clone(s.best)
	return func(at float64) float64 {
		x[i] = at
		return s.f.Value(x)
	}
}

// axis chooses the window for variable i: its bounds, or else one that holds the minima and the paths.
func (s Scene) axis(i int) plot.Axis {
	lower, upper := s.limits(i)
	if upper-lower > 0 && upper-lower < math.Inf(1) {
		return plot.Axis{Label: s.f.Variable(i), Lo: lower, Hi: upper}
	}
	centre := s.best[i]
	lo, hi := centre, centre
	for _, m := range s.minima[:min(len(s.minima), 6)] {
		if s.f.Dim() <= 2 && (hi == lo || math.Abs(m.At[i]-centre) < 20*(hi-lo)) {
			lo, hi = min(lo, m.At[i]), max(hi, m.At[i])
		}
	}
	for _, path := range s.paths {
		first := path.Steps[0]
		reach := 3 * max(math.Abs(first.At[i]-centre), math.Abs(first.At[i]))
		for _, step := range path.Steps {
			if x := step.At[i]; math.Abs(x-centre) <= reach {
				lo, hi = min(lo, x), max(hi, x)
			}
		}
	}
	margin := 0.3 * (hi - lo)
	if len(s.paths) > 0 { // show the far side of the minimum too
		lo, hi, margin = min(lo, centre-(hi-centre)/4), max(hi, centre+(centre-lo)/4), margin/2
	}
	if margin <= 1e-6*math.Abs(centre) {
		margin = s.reach(i)
	}
	return plot.Axis{Label: s.f.Variable(i), Lo: max(lo-margin, lower-margin*btoi(lower == upper)), Hi: min(hi+margin, upper+margin*btoi(lower == upper))}
}

func btoi(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// reach returns a half-width at which the formula shows its shape around a lone
// point: the point's own size, unless the function has levelled off long before.
func (s Scene) reach(i int) float64 {
	f, centre := s.along(i), s.best[i]
	if len(s.minima) == 0 {
		return max(5, 2*math.Abs(centre))
	}
	half := 1.5 * math.Abs(centre)
	if !(half > 1e-100) {
		half = 2
	}
	rise := func(h float64) float64 { return math.Abs(f(centre+h)-f(centre)) + math.Abs(f(centre-h)-f(centre)) }
	for k := 0; k < 60 && rise(half) < 1e-3*math.Abs(f(centre)) && rise(2*half) > 1.5*rise(half); k++ {
		half *= 2
	}
	for k := 0; k < 60 && rise(half/3) > 0.95*rise(half) && rise(half/9) > 0.6*rise(half); k++ {
		half /= 2
	}
	return half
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
		series := plot.Series{Label: path.Label, Style: plot.Path, Colour: k + 1}
		for _, step := range path.Steps {
			add(&series, step.At, step.Value)
		}
		if s.f.Dim() <= 2 {
			all = append(all, series)
		}
	}
	goal := "minimum"
	if s.options.Maximize {
		goal = "maximum"
	}
	best, others := plot.Series{Label: goal, Style: plot.Star, Colour: 6}, plot.Series{Label: "local " + goal, Style: plot.Rings}
	for k, m := range s.minima {
		if tied := math.Abs(m.Value-s.minima[0].Value) <= 4*(m.ValueError+s.minima[0].ValueError); s.optimal && (k == 0 || tied && s.f.Dim() <= 2) {
			add(&best, m.At, m.Value)
		} else if s.f.Dim() <= 2 {
			add(&others, m.At, m.Value)
		}
	}
	return slices.DeleteFunc(append(all, others, best), func(series plot.Series) bool { return series.X == nil })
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
	return chart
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

// barred returns a field that is positive where an inequality is broken, and one for each equality.
func (s Scene) barred(g grid) (barred *plot.Field, edges []*plot.Field) {
	constraints := s.f.Rows()
	if constraints.Len() == 0 || constraints.Len() > 200 {
		return nil, nil
	}
	for k, field := range s.sample(g, constraints.Len(), constraints.Values) {
		lower, upper := constraints.Range(k)
		if lower == upper {
			edges = append(edges, field)
			continue
		}
		if barred == nil {
			barred = &plot.Field{Columns: g.columns, Rows: g.rows, Values: slices.Repeat([]float64{math.Inf(-1)}, len(field.Values))}
		}
		for p, value := range field.Values {
			value *= 1 - 2*btoi(lower == 0)
			if math.IsNaN(value) {
				value = math.MaxFloat64
			}
			barred.Values[p] = max(barred.Values[p], value)
		}
	}
	return barred, edges
}
