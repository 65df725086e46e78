package picture

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/roots"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/plot"
)

// This file is the pictures of critical points and of solutions.

// WithRoots returns the scene of some critical points or solutions.
func WithRoots(ctx context.Context, f *autodiff.Function, options descent.Options, points []roots.Point) Scene {
	s := Scene{ctx: ctx, f: compiled.Of(f), options: options, roots: points, best: make([]float64, f.Dim())}
	for _, p := range points {
		s.landmarks = append(s.landmarks, p.At)
	}
	if len(points) > 0 {
		s.best = points[len(points)/2].At
	}
	s.clampBest()
	s.frameRegion()
	return s
}

// rootMarks returns a series for each type of point.
func (s Scene) rootMarks(i int, y func(at []float64, value float64) float64) (all []plot.Series) {
	for _, kind := range []struct {
		roots.Type
		plot.Series
	}{
		{"", plot.Series{Label: "solution", Style: plot.Rings}},
		{roots.Minimum, plot.Series{Style: plot.Rings}}, {roots.Maximum, plot.Series{Style: plot.Diamonds}},
		{roots.Saddle, plot.Series{Style: plot.Crosses, Colour: 1}}, {roots.Degenerate, plot.Series{Style: plot.Discs, Colour: 6}},
	} {
		series := kind.Series
		series.Label += string(kind.Type)
		for _, p := range s.roots {
			if p.Type == kind.Type && (s.f.Dim() <= 2 || slices.Equal(p.At, s.best)) {
				series.X, series.Y, series.Z = append(series.X, p.At[i]), append(series.Y, y(p.At, p.Value)), append(series.Z, p.Value)
			}
		}
		all = append(all, series)
	}
	return all
}

// Equations draws the curve on which each holds, in two variables; or in one, both its sides.
func (s Scene) Equations() (plot.Figure, error) {
	if s.f.Dim() == 2 {
		chart := s.contours(false)
		chart.Field = nil
		return plot.Figure{Charts: []plot.Chart{chart}}, nil
	}
	sides, err := s.f.Rows().Sides()
	if err != nil {
		return plot.Figure{}, err
	}
	chart := plot.Chart{X: s.axis(0)}
	marks := s.marks(0, func(at []float64, _ float64) float64 { return sides[0].Value(at) })
	var heights, marked []float64
	for k, side := range sides {
		xs, ys := plot.Curve(func(x float64) float64 { return side.Value([]float64{x}) }, chart.X.Lo, chart.X.Hi)
		chart.Series, heights = append(chart.Series, plot.Series{Label: side.String(), X: xs, Y: ys, Colour: k}), append(heights, ys...)
	}
	for _, series := range marks {
		marked = append(marked, slices.DeleteFunc(slices.Clone(series.Y), math.IsNaN)...)
	}
	chart.Y, chart.Series = plot.Height("", heights, marked...), append(chart.Series, marks...)
	return plot.Figure{Charts: []plot.Chart{chart}}, nil
}
