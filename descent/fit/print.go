package fit

import (
	"fmt"
	"math"
	"strings"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/uncertainty"
	"github.com/nadir/nadir/internal/format"
)

// This file writes a fit, as text and as JSON.

// hasCurve reports whether there are parameters to show.
func (r Result) hasCurve() bool {
	return r.Status == descent.Optimal || r.Status == descent.Stopped
}

// StandardError returns the standard error of a parameter such as "k", or NaN if it has none.
func (r Result) StandardError(name string) float64 {
	errors := r.Minimum
	errors.At = r.Errors
	return errors.Var(name)
}

// String returns the verdict and the parameters in one line, such as "optimal: a = 10.07 ± 0.052, k = 0.5048 ± 0.0051".
func (r Result) String() string {
	if r.Status != descent.Optimal {
		return r.Result.String()
	}
	var parts []string
	for i, x := range r.At[:min(len(r.At), format.Listed)] {
		part := r.Variable(i) + " = " + format.Coordinate(r.At, r.AtError, i)
		if r.Errors != nil && r.Errors[i] > 0 {
			const errorDigits = 2
			part = fmt.Sprintf("%s = %s ± %s", r.Variable(i), format.Real(x, r.Errors[i]/math.Pow10(errorDigits)), format.Digits(r.Errors[i], errorDigits))
		}
		parts = append(parts, part)
	}
	if len(r.At) > format.Listed {
		parts = append(parts, "...")
	}
	return string(r.Status) + ": " + strings.Join(parts, ", ")
}

// A Correlation is that of two parameters' estimates.
type Correlation struct {
	Between     [2]string `json:"between"`
	Correlation float64   `json:"correlation"`
}

// Correlated returns the pairs of parameters whose estimates move together closely: by 0.95 or more.
func (r Result) Correlated() []Correlation {
	const strong = 0.95
	list := []Correlation{}
	for i, row := range r.Correlations {
		for k := i + 1; k < len(row); k++ {
			if math.Abs(row[k]) >= strong {
				list = append(list, Correlation{[2]string{r.Variable(i), r.Variable(k)}, row[k]})
			}
		}
	}
	return list
}

// MarshalJSON writes the keys that the nadir command does. A statistic that has no meaning is null.
func (r Result) MarshalJSON() ([]byte, error) {
	const allDigits = 17
	j := struct {
		uncertainty.Keys
		R2           format.Number  `json:"r2"`
		Rows         int            `json:"rows"`
		Freedom      int            `json:"dof"`
		AIC          format.Number  `json:"aic"`
		BIC          format.Number  `json:"bic"`
		ReducedChi2  *format.Number `json:"reduced_chi2,omitempty"`
		Ties         int            `json:"ties"`
		Loss         Loss           `json:"loss"`
		Delta        *format.Number `json:"delta,omitempty"`
		Accuracy     *format.Number `json:"accuracy,omitempty"`
		Correlations []Correlation  `json:"correlations"`
		Undetermined []string       `json:"undetermined"`
		Model        string         `json:"model,omitempty"`
		Original     *format.Named  `json:"original,omitempty"`
	}{Keys: r.Keys(r.Model.Dim(), r.Variable), Freedom: r.Freedom, AIC: format.Number(r.AIC), BIC: format.Number(r.BIC), Ties: r.Ties,
		R2: format.Number(r.R2), Rows: r.Model.Rows, Loss: r.Model.Loss(),
		Correlations: r.Correlated(), Undetermined: []string{}, Original: format.Name(r.Variable, r.Original)}
	for _, i := range r.Undetermined {
		j.Undetermined = append(j.Undetermined, r.Variable(i))
	}
	if r.Model.problem.Sigma != nil {
		j.ReducedChi2 = new(format.Number(r.ReducedChi2))
	}
	switch j.Loss {
	case Huber:
		j.Delta = new(format.Number(r.Delta))
	case Logistic:
		j.Accuracy = new(format.Number(r.Accuracy))
	}
	if r.hasCurve() {
		j.Model = r.Equation(allDigits)
	}
	return format.Extend(r.Result, j)
}

// MarshalJSON writes the keys of a quantity, and prediction_interval.
func (p Prediction) MarshalJSON() ([]byte, error) {
	return format.Extend(p.Quantity, struct {
		Scatter format.Pair `json:"prediction_interval"`
	}{p.Scatter})
}
