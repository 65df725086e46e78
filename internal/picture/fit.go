package picture

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/plot"
	"github.com/nadir/nadir/internal/report"
)

// Fits is a picture of some: the data and the curves over the one predictor, or else over the prediction, with the residuals below.
type Fits struct {
	Fits       []*report.Fit
	Traces     []*report.Trace // of their named methods; may be nil
	LogX, LogY *bool           // nil leaves it to the data
}

// A part is the rows of a fit that get one curve.
type part struct {
	*report.Fit
	label          string
	rows           []int
	predictions    []float64 // for all the fit's rows
	along          []float64 // likewise: the horizontal axis
	repeatsItsData bool      // another model's part has drawn them
}

// Limits on what is drawn, beyond which it would only hide the rest.
const mostPoints, fewPoints, mostBands, mostParts = 4000, 150, 4, 24

// predictor returns the one column that all the models vary along, or "".
func (s Fits) predictor() string {
	var names []string
	for _, f := range s.Fits {
		names = append(names, slices.DeleteFunc(slices.Clone(f.Model.Predictors), func(name string) bool { return slices.Contains(f.Model.Groups, name) })...)
	}
	if slices.Sort(names); len(slices.Compact(names)) != 1 {
		return ""
	}
	return names[0]
}

func (s Fits) parts(predictor string) (parts []part) {
	for k, f := range s.Fits {
		whole := part{Fit: f, repeatsItsData: predictor != "" && k > 0 && s.Fits[k-1].Group == f.Group}
		whole.predictions, _ = f.Model.Predict(f.At, nil)
		if whole.along = f.Columns[predictor]; predictor == "" {
			whole.along = whole.predictions
		}
		first := len(parts)
		for row := 0; row < f.Model.Rows; row += 1 + f.Model.Rows/mostPoints {
			names := []string{f.Group}
			for _, name := range f.Model.Groups {
				names = append(names, f.Label(name, f.Columns[name][row]))
			}
			if slices.ContainsFunc(s.Fits, func(other *report.Fit) bool { return other.Formula != f.Formula }) {
				names = append(names, f.Formula.String())
			}
			whole.label = strings.TrimPrefix(strings.Join(names, ", "), ", ")
			at := first + slices.IndexFunc(parts[first:], func(p part) bool { return p.label == whole.label })
			if at < first {
				at, parts = len(parts), append(parts, whole)
			}
			parts[at].rows = append(parts[at].rows, row)
		}
	}
	return parts
}

// scaled is an axis, and the place of each value along it.
type scaled struct{ plot.Axis }

// scaledTo returns an axis for some values. Unasked, it is logarithmic if they span that many decades and crowd at the low end.
func scaledTo(label string, values []float64, isLog *bool, decades float64) (a scaled) {
	const crowded = 0.1 // the share of the range below the median
	values = slices.DeleteFunc(slices.Sorted(slices.Values(values)), func(x float64) bool { return !lanes.Finite(x) })
	positive := slices.DeleteFunc(slices.Clone(values), func(x float64) bool { return x <= 0 })
	if a.Label = label; len(values) == 0 {
		return a
	}
	low, high := values[0], values[len(values)-1]
	if len(positive) > 0 {
		a.Log = low >= 0 && high >= positive[0]*math.Pow(10, decades) && positive[len(positive)/2] < crowded*high && (low > 0 || decades < 3)
		a.Log = *cmp.Or(isLog, &a.Log)
	}
	if a.Log && low == 0 { // as a control is among doses
		a.Zero = new(math.Log10(positive[0]) - max(math.Log10(high/positive[0])/5, 0.3))
	} else if a.Log {
		low = positive[0]
	}
	a.Lo, a.Hi = a.place(low), a.place(high)
	return a
}

func (a scaled) place(x float64) float64 {
	switch {
	case !a.Log:
		return x
	case x == 0 && a.Zero != nil:
		return *a.Zero
	case x <= 0:
		return math.Inf(-1)
	}
	return math.Log10(x)
}

func (a scaled) places(values []float64) (list []float64) {
	for _, x := range values {
		list = append(list, a.place(x))
	}
	return list
}

func (a scaled) widened(share float64) plot.Axis {
	margin := share * (a.Hi - a.Lo)
	a.Lo, a.Hi = a.Lo-margin, a.Hi+margin
	return a.Axis
}

// heading returns what the file calls a name, with what its dates count.
func heading(f *report.Fit, name string) string {
	if origin := f.Source.Origins[name]; origin != "" {
		return f.Headings[name] + " (" + origin + ")"
	}
	return cmp.Or(f.Headings[name], name)
}

// Figure draws it; coarse says that it is for a terminal.
func (s Fits) Figure(coarse bool) (figure plot.Figure) {
	first, predictor := s.Fits[0], s.predictor()
	parts := s.parts(predictor)
	var alongs, heights []float64
	for _, p := range parts {
		for _, row := range p.rows {
			alongs, heights = append(alongs, p.along[row]), append(heights, p.Model.Observed[row])
		}
	}
	x, y := scaledTo(heading(first, cmp.Or(predictor, "predicted")), alongs, s.LogX, 2), scaledTo(heading(first, first.Response.String()), heights, s.LogY, 3)
	if y.Zero != nil {
		y = scaledTo(y.Label, slices.DeleteFunc(heights, func(y float64) bool { return y <= 0 }), s.LogY, 3)
	}
	main, rest := plot.Chart{X: x.widened(0.04), Weight: 2.6}, plot.Chart{X: x.widened(0.04), Y: plot.Axis{Label: "residual"}}
	if first.Sigma != nil {
		rest.Y.Label = "residual / sigma"
	}
	rest.Series = []plot.Series{{X: []float64{x.Lo, x.Hi}, Y: []float64{0, 0}, Colour: grey}}
	var points []plot.Series
	for k, p := range parts {
		data := plot.Series{Style: plot.Dots, Colour: k}
		if len(heights) <= fewPoints {
			data.Style = plot.Discs
		}
		curve, residuals, bars := plot.Series{Label: p.label, Colour: k, Dash: k / (grey + 1)}, data, plot.Series{Style: plot.Bars, Colour: k}
		switch {
		case len(parts) == 1:
			data.Label, curve.Label, curve.Colour = "data", "model", 1
		case len(parts) > mostParts:
			curve.Label = ""
		case first.By == "" && len(s.Fits) > 1 && first.Model.Groups == nil && predictor != "":
			data.Colour, bars.Colour = black, black
		}
		for _, row := range p.rows {
			observed, sigma := p.Model.Observed[row], 1.0
			if p.Sigma != nil && len(heights) <= 2*fewPoints {
				bars.X, bars.Y, bars.Z = append(bars.X, x.place(p.along[row])), append(bars.Y, y.place(observed-p.Sigma[row])), append(bars.Z, y.place(observed+p.Sigma[row]))
			}
			if p.Sigma != nil {
				sigma = p.Sigma[row]
			}
			data.X, data.Y, residuals.Y = append(data.X, x.place(p.along[row])), append(data.Y, y.place(observed)), append(residuals.Y, (observed-p.predictions[row])/sigma)
		}
		if residuals.X = data.X; !p.repeatsItsData {
			points = append(points, bars, data)
		}
		for _, end := range slices.Concat(bars.Y, bars.Z) {
			if lanes.Finite(end) {
				y.Lo, y.Hi = min(y.Lo, end), max(y.Hi, end)
			}
		}
		if predictor == "" {
			curve.X, curve.Y = []float64{x.Lo, x.Hi}, y.places([]float64{slices.Min(alongs), slices.Max(alongs)})
			main.Series = append(main.Series, curve)
		} else if p.Status != descent.Diverged {
			main.Series = append(main.Series, p.curves(curve, predictor, x, y, len(parts), coarse)...)
		}
		rest.Series, rest.Y.Hi = append(rest.Series, residuals), max(rest.Y.Hi, 1.2*floats.Norm(residuals.Y, math.Inf(1)))
	}
	if len(heights) > fewPoints { // so that they do not bury the curves
		main.Series = append(points, main.Series...)
	} else {
		main.Series = append(main.Series, points...)
	}
	if main.Y, figure.Title = y.widened(0.08), first.Equation(4); lanes.Finite(rest.Y.Hi) {
		rest.Y.Lo = -rest.Y.Hi
	} else {
		rest.Y.Hi = 0
	}
	if figure.Charts = []plot.Chart{main, rest}; first.By != "" {
		figure.Title = first.Model.String() + ", by " + first.By
	}
	if s.Traces != nil {
		figure.Charts = append(figure.Charts, s.lossCurve())
	}
	return figure
}

// Places in the palette.
const black, grey = 6, 7

// curves returns a part's, with its band and its peaks if there are few enough parts for those.
func (p part) curves(curve plot.Series, predictor string, x, y scaled, parts int, coarse bool) (all []plot.Series) {
	const points = 2000
	columns := map[string][]float64{}
	for k := range points + 1 {
		at := between(x.Axis, float64(k)/points)
		if curve.X = append(curve.X, at); x.Log {
			at = math.Pow(10, at)
		}
		columns[predictor] = append(columns[predictor], at)
	}
	for _, name := range p.Model.Groups {
		columns[name] = slices.Repeat(p.Columns[name][p.rows[0]:][:1], points+1)
	}
	predictions, _ := p.Predict(columns)
	band, heights := plot.Series{Style: plot.Band, Colour: curve.Colour, X: curve.X}, []float64(nil)
	for _, prediction := range predictions {
		heights, band.Y, band.Z = append(heights, prediction.Value), append(band.Y, y.place(prediction.Interval[0])), append(band.Z, y.place(prediction.Interval[1]))
	}
	if curve.Y = y.places(heights); predictions == nil {
		return nil
	} else if parts <= mostBands && p.Errors != nil && !coarse {
		all = append(all, band)
		if parts == 1 {
			all[0].Label = "95% band"
		}
	}
	if terms, _ := p.Model.Terms(p.At, columns); parts == 1 && !coarse {
		peaks, baseline := slices.DeleteFunc(slices.Clone(terms), func(term []float64) bool { return !isPeak(term) }), slices.Clone(heights)
		for _, peak := range peaks {
			floats.Sub(baseline, peak)
		}
		for k := 0; k < len(peaks) && len(peaks) > 1; k++ {
			floats.Add(peaks[k], baseline)
			all = append(all, plot.Series{X: curve.X, Y: y.places(peaks[k]), Colour: 2 + k%4, Dash: 2})
		}
	}
	return append(all, curve)
}

// isPeak reports whether a curve keeps its sign, and rises once and falls once.
func isPeak(heights []float64) bool {
	sizes := make([]float64, len(heights))
	for k, height := range heights {
		sizes[k] = math.Abs(height)
	}
	top := slices.Index(sizes, slices.Max(sizes))
	if top <= 0 || top == len(sizes)-1 || !slices.IsSorted(sizes[:top+1]) {
		return false
	}
	slices.Reverse(sizes[top:])
	return slices.IsSorted(sizes[top:])
}

// lossCurve charts the mean loss along each named method's run.
func (s Fits) lossCurve() plot.Chart {
	var losses []float64
	chart := plot.Chart{X: plot.Axis{Label: "epoch"}, Weight: 1.4}
	for k, t := range s.Traces {
		series := plot.Series{Colour: k}
		for _, it := range t.Steps {
			series.X, series.Y = append(series.X, float64(it.Iteration)), append(series.Y, it.Value/float64(s.Fits[k].Model.Rows))
		}
		chart.Series, losses = append(chart.Series, series), append(losses, series.Y...)
	}
	y := scaledTo("mean loss", losses, nil, 1)
	for k := range chart.Series {
		chart.Series[k].Y = y.places(chart.Series[k].Y)
	}
	chart.Y = y.widened(0.05)
	return chart
}
