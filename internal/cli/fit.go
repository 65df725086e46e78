package cli

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/fit"
	"github.com/nadir/nadir/internal/plot"
	"github.com/nadir/nadir/parse"
)

// A fitting is one run of the command fit.
type fitting struct {
	report
	data    *dataset
	problem fit.Problem // with the columns as the model sees them
	result  *fit.Result
	scales  map[string][2]float64 // under --normalize, each predictor's offset and unit

	original *fit.Result // the same curve, in the data's own units
}

func (c *call) fit() error {
	if len(c.args) == 1 && c.Data != "" {
		c.args = append(c.args, c.Data)
	} else if len(c.args) < len(c.lastFit) {
		c.args = append(c.args, c.lastFit[len(c.args):]...)
	}
	if len(c.args) != 2 {
		return errors.New("fit takes a model and a data file, as in nadir fit 'y ~ a*x + b' data.csv")
	}
	f := &fitting{report: report{call: c}}
	model, err := f.compile()
	if rowError := (*fit.RowError)(nil); errors.As(err, &rowError) {
		return fmt.Errorf("%s: line %d: %s", f.data.file, f.data.Line(rowError.Row), rowError.Message)
	} else if err != nil {
		return err
	}
	c.lastFit = c.args
	if f.report, err = c.prepare(model, func(descent.Method) bool { return false }); err != nil {
		return err
	}
	f.fault, f.constraints = model.Fault, model.Constraints()
	c.gate.hold(model.Cost(1) < briefEvaluation)
	f.result, err = model.Fit(c.ctx, f.options)
	f.line.erase()
	if err = errors.Join(err, f.trace.check()); err != nil {
		return err
	}
	f.Result, f.extend = f.result.Result, f
	if f.scales != nil && f.Status == descent.Optimal {
		f.original = f.restate()
	}
	if f.conclude(); f.At == nil || f.Status == descent.Undefined || f.Status == descent.Diverged {
		return nil
	}
	if c.outKind() == ".csv" {
		if err := c.writeFile(c.Out, f.writePredictions); err != nil {
			return err
		}
	}
	return c.show(f.figure)
}

func (f *fitting) compile() (*fit.Model, error) {
	text, err := f.text(f.args[0])
	if err != nil {
		return nil, err
	}
	p := &f.problem
	if p.Response, p.Formula, err = f.parser().Model(text); err != nil {
		return nil, err
	}
	if p.Constraints, err = f.call.constraints(); err != nil {
		return nil, err
	}
	deltas, err := f.numberList("delta", f.Delta, positive, "above 0")
	if p.Loss = fit.Loss(f.Loss); deltas != nil && p.Loss != fit.Huber {
		return nil, errors.New("--delta is for --loss huber")
	} else if err != nil {
		return nil, err
	}
	p.Delta = last(deltas)
	groups := [][]string{f.freeNames(p.Response), f.freeNames(p.Formula)}
	if f.Sigma != "" {
		groups, f.Column = append(groups, []string{sigmaName}), append(slices.Clip(f.Column), sigmaName+"="+f.Sigma)
	}
	if f.data, err = f.readData(f.args[1], groups...); err != nil {
		return nil, err
	}
	p.Scope, p.Sigma = autodiff.Scope{Definitions: f.scope.Definitions, Columns: maps.Clone(f.data.columns)}, f.data.columns[sigmaName]
	if f.Normalize != "" {
		f.scales = map[string][2]float64{}
		for _, name := range groups[1] {
			if column := p.Columns[name]; column != nil && !slices.Contains(groups[0], name) {
				offset, unit := slices.Min(column), slices.Max(column)-slices.Min(column)
				if f.Normalize == "zscore" {
					offset, unit = stat.PopMeanStdDev(column, nil)
				}
				f.scales[name] = [2]float64{offset, cmp.Or(unit, 1)}
			}
		}
		p.Columns = f.normalized(p.Columns)
	}
	return fit.Compile(*p)
}

// sigmaName stands for the column of --sigma.
const sigmaName = "the sigma"

func (f *fitting) normalized(columns map[string][]float64) map[string][]float64 {
	columns = maps.Clone(columns)
	for name, scale := range f.scales {
		columns[name] = slices.Clone(columns[name])
		for row, x := range columns[name] {
			columns[name][row] = (x - scale[0]) / scale[1]
		}
	}
	return columns
}

// restate fits the model, on the data's own units, to the fitted curve. It returns nil if no parameters give that curve.
func (f *fitting) restate() *fit.Result {
	p := f.problem
	p.Response, p.Columns, p.Constraints, p.Sigma = &parse.Node{Kind: parse.Name, Name: sigmaName}, maps.Clone(f.data.columns), nil, nil
	if p.Columns[sigmaName], _ = f.result.Model.Predict(f.At, nil); p.Loss != fit.Logistic {
		p.Loss = fit.Squares
	}
	model, err := fit.Compile(p)
	if err != nil {
		return nil
	}
	if result, err := model.Fit(f.ctx, descent.Options{Threads: f.options.Threads}); err == nil && result.Status == descent.Optimal && result.R2 > 1-1e-12 {
		return result
	}
	return nil
}

// fitted returns the model with its numbers in place, in the data's own units.
func (f *fitting) fitted(count int) string {
	at, scales := f.At, f.scales
	if f.original != nil {
		at, scales = f.original.At, nil
	}
	literal := func(x float64) *parse.Node {
		x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', count-1, 64), 64)
		return parse.Literal(x)
	}
	var fill func(n *parse.Node) *parse.Node
	fill = func(n *parse.Node) *parse.Node {
		if first, members := f.result.Model.Find(n.Name); n.Kind == parse.Name && members == 1 && f.variables.Variable(first) == n.Name {
			return literal(at[first])
		} else if scale, ok := scales[n.Name]; ok && n.Kind == parse.Name {
			return &parse.Node{Kind: parse.Div, Args: []*parse.Node{{Kind: parse.Add, Args: []*parse.Node{n, literal(-scale[0])}}, literal(scale[1])}}
		}
		filled := *n
		filled.Args = nil
		for _, arg := range n.Args {
			filled.Args = append(filled.Args, fill(arg))
		}
		return filled.WithTidySigns()
	}
	return f.problem.Response.String() + " = " + fill(f.problem.Formula).String()
}

// plain keeps a spreadsheet from running a heading as a formula.
func plain(heading string) string {
	if heading != "" && slices.Contains([]byte("=+-@"), heading[0]) {
		return "'" + heading
	}
	return heading
}

func (f *fitting) writePredictions(w io.Writer) error {
	m, out := f.result.Model, csv.NewWriter(w)
	predictions, _ := m.Predict(f.At, nil)
	out.Write(append(slices.Clone(m.Predictors), plain(f.problem.Response.String()), "predicted", "residual"))
	var record []string
	for row, y := range m.Observed {
		record = record[:0]
		for _, name := range m.Predictors {
			record = append(record, csvNumber(f.data.columns[name][row]))
		}
		if out.Write(append(record, csvNumber(y), csvNumber(predictions[row]), csvNumber(y-predictions[row]))); row%(1<<14) == 0 && f.ctx.Err() != nil {
			return f.ctx.Err()
		}
	}
	out.Flush()
	return out.Error()
}

// figure draws the data and the curve over the one predictor, or else over the prediction, with the residuals below.
func (f *fitting) figure(bool) plot.Figure {
	m := f.result.Model
	predictions, _ := m.Predict(f.At, nil)
	along, axis := predictions, plot.Axis{Label: "predicted"}
	if len(m.Predictors) == 1 {
		along, axis.Label = f.data.columns[m.Predictors[0]], m.Predictors[0]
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
		curve.Y, _ = m.Predict(f.At, f.normalized(map[string][]float64{axis.Label: curve.X}))
		curve.X = curve.X[:len(curve.Y)]
	}
	margin := (slices.Max(points.Y) - slices.Min(points.Y)) / 12
	height := plot.Axis{Label: f.problem.Response.String(), Lo: slices.Min(points.Y) - margin, Hi: slices.Max(points.Y) + margin}
	return plot.Figure{Title: f.fitted(4), Charts: []plot.Chart{
		{X: axis, Y: height, Series: []plot.Series{points, curve}, Weight: 2},
		{X: axis, Y: plot.Axis{Label: "residual"}, Series: []plot.Series{{X: ends, Y: []float64{0, 0}, Colour: 7}, residuals}},
	}}
}
