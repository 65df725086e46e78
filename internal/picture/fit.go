package picture

import (
	"slices"

	"github.com/nadir/nadir/internal/plot"
	"github.com/nadir/nadir/internal/report"
)

// Fit draws the data and the curve over the one predictor, or else over the prediction, with the residuals below.
func Fit(f *report.Fit, predictions []float64) plot.Figure {
	m := f.Model
	along, axis := predictions, plot.Axis{Label: "predicted"}
	if len(m.Predictors) == 1 {
		along, axis.Label = f.Columns[m.Predictors[0]], m.Predictors[0]
	}
	points, residuals := plot.Series{Label: "data", Style: plot.Dots}, plot.Series{Style: plot.Dots}
	for row := 0; row < m.Rows; row += 1 + m.Rows/4000 {
		points.X, points.Y = append(points.X, along[row]), append(points.Y, m.Observed[row])
		residuals.Y = append(residuals.Y, m.Observed[row]-predictions[row])
	}
	residuals.X = points.X
	ends := []float64{slices.Min(along), slices.Max(along)}
	curve := plot.Series{Label: "model", X: ends, Y: ends, Colour: 1}
	if len(m.Predictors) == 1 {
		curve.X = nil
		for k := range 1001 {
			curve.X = append(curve.X, between(plot.Axis{Lo: ends[0], Hi: ends[1]}, float64(k)/1000))
		}
		curve.Y, _ = m.Predict(f.At, map[string][]float64{axis.Label: curve.X})
		curve.X = curve.X[:len(curve.Y)]
	}
	margin := (slices.Max(points.Y) - slices.Min(points.Y)) / 12
	height := plot.Axis{Label: f.Response, Lo: slices.Min(points.Y) - margin, Hi: slices.Max(points.Y) + margin}
	return plot.Figure{Title: f.Equation(4), Charts: []plot.Chart{
		{X: axis, Y: height, Series: []plot.Series{points, curve}, Weight: 2},
		{X: axis, Y: plot.Axis{Label: "residual"}, Series: []plot.Series{{X: ends, Y: []float64{0, 0}, Colour: 7}, residuals}},
	}}
}
