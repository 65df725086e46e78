package picture

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/plot"
	"github.com/nadir/nadir/parse"
)

// Curves draws several formulas in the one variable of f, in a window that holds their turning points and crossings.
func Curves(ctx context.Context, f *autodiff.Function, options descent.Options, formulas []*parse.Formula) (plot.Figure, error) {
	const mostCrossed = 6 // curves; the pairs of more would take long to search
	s := Scene{ctx: ctx, f: compiled.Of(f), options: options, best: []float64{0}}
	var curves []*compiled.Function
	for k, formula := range formulas {
		curve, err := s.f.Sibling(formula.Body)
		if err != nil {
			return plot.Figure{}, err
		}
		curves = append(curves, curve)
		found := slices.Concat(s.turns(curve, false), s.turns(curve, true))
		for _, other := range formulas[:min(k, mostCrossed)] {
			gap := &parse.Node{Kind: parse.Add, Args: []*parse.Node{formula.Body, {Kind: parse.Neg, Args: []*parse.Node{other.Body}}}}
			if distance, err := s.f.Sibling(&parse.Node{Kind: parse.Pow, Args: []*parse.Node{gap, parse.Literal(2)}}); err == nil {
				found = append(found, s.turns(distance, false)...)
			}
		}
		for _, m := range found {
			s.landmarks = append(s.landmarks, m.At)
		}
	}
	// Of features that recur, those nearest the origin are the ones that people mean.
	slices.SortFunc(s.landmarks, func(a, b []float64) int { return cmp.Compare(math.Abs(a[0]), math.Abs(b[0])) })
	s.landmarks = s.landmarks[:min(len(s.landmarks), 2*mostLandmarks)]
	if len(s.landmarks) > 0 {
		s.best = s.landmarks[0]
	}
	s.clampBest()
	s.frameRegion()
	chart := plot.Chart{X: s.axis(0)}
	var heights, marked []float64
	for k, curve := range curves {
		xs, ys := plot.Curve(func(x float64) float64 { return curve.Value([]float64{x}) }, chart.X.Lo, chart.X.Hi)
		chart.Series, heights = append(chart.Series, plot.Series{Label: formulas[k].String(), X: xs, Y: ys, Colour: k + 1}), append(heights, ys...)
		marked = append(marked, curve.Value(s.best))
	}
	chart.Y = plot.Height("", heights, marked...)
	chart.Barred, _ = s.barred(grid{0, 0, chart.X, chart.X, 300, 2})
	return plot.Figure{Charts: []plot.Chart{chart}}, nil
}
