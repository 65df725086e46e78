package descent

import (
	"math"

	"github.com/nadir/nadir/internal/format"
)

// This file writes results, as text and as JSON.

// String returns the value and the point, with the digits that are real.
func (m Minimum) String() string {
	return format.Value(m.Value, m.ValueError) + " at " + format.Point(m, m.At, m.AtError)
}

// String returns the verdict in one line, such as "optimal: 2 at x = 1, y = 1".
func (r Result) String() string {
	text := string(r.Status)
	switch {
	case r.Status == Optimal:
		text += ": " + r.Minimum.String()
	case r.Status == Stopped && r.At != nil:
		text += " (" + string(r.Cause) + "): " + r.Minimum.String()
	case r.Excluded:
		text += ": " + r.Minimum.String()
	case r.Status == NotAttained:
		text += ": " + format.Value(r.Value, r.ValueError)
	}
	if r.Escape != nil {
		text += " as " + r.Variable(r.Escape.Variable) + " -> " + format.Digits(r.Escape.Limit, format.Shown)
	}
	return text
}

// Answer returns what the verdict says of the least value, or with Options.Maximize the
// greatest: an infinity if the function is unbounded, NaN if no point qualifies, and otherwise Value.
func (r Result) Answer() float64 {
	switch {
	case r.Status == Infeasible:
		return math.NaN()
	case r.Status != Unbounded:
		return r.Value
	case r.maximize:
		return math.Inf(1)
	}
	return math.Inf(-1)
}

type minimumJSON struct {
	Value    format.Number       `json:"value"`
	At       *format.Named       `json:"at"`
	Kind     Kind                `json:"kind"`
	Boundary bool                `json:"boundary"`
	Free     []string            `json:"free,omitempty"`
	Hits     int                 `json:"hits"`
	Exact    *format.WrittenJSON `json:"exact,omitempty"`
}

func (m Minimum) json() minimumJSON {
	j := minimumJSON{format.Number(m.Value), format.Name(m.Variable, m.At), m.Kind, m.Boundary, nil, m.Hits, m.Exact.JSON(m.Variable)}
	for _, i := range m.Free {
		j.Free = append(j.Free, m.Variable(i))
	}
	return j
}

type rowJSON struct {
	Text       string        `json:"text"`
	Label      string        `json:"label,omitempty"`
	Slack      format.Number `json:"slack"`
	Active     bool          `json:"active"`
	Multiplier format.Number `json:"multiplier"`
	Exact      string        `json:"exact,omitempty"`
}

func (r Row) json() rowJSON {
	return rowJSON{r.Text, r.Label, format.Number(r.Slack), r.Active, format.Number(r.Multiplier), r.Exact}
}

type runJSON struct {
	Method     Method        `json:"method"`
	Behaviour  Behaviour     `json:"behaviour"`
	Iterations int           `json:"iterations"`
	Rate       format.Number `json:"rate"`
	Momentum   format.Number `json:"momentum"`
	Last       format.Number `json:"last_value"`
	StableRate format.Number `json:"stable_rate"`
	BestRate   format.Number `json:"best_rate"`
	Condition  format.Number `json:"condition"`
}

func (r Run) json() runJSON {
	return runJSON{r.Method, r.Behaviour, r.Iterations, format.Number(r.Rate), format.Number(r.Momentum), format.Number(r.Value),
		format.Number(r.StableRate), format.Number(r.BestRate), format.Number(r.Condition)}
}

// MarshalJSON writes the keys that the nadir command does.
func (m Minimum) MarshalJSON() ([]byte, error) { return format.JSON(m.json()) }

// MarshalJSON writes the keys that the nadir command does.
func (r Row) MarshalJSON() ([]byte, error) { return format.JSON(r.json()) }

// MarshalJSON writes the keys that the nadir command does.
func (r Run) MarshalJSON() ([]byte, error) { return format.JSON(r.json()) }

// MarshalJSON writes the keys that the nadir command does. Variables go by name, and a number that is not finite is null.
func (r Result) MarshalJSON() ([]byte, error) {
	j := struct {
		Status      Status              `json:"status"`
		Value       format.Number       `json:"value"`
		At          *format.Named       `json:"at,omitempty"`
		Exact       *format.WrittenJSON `json:"exact,omitempty"`
		Digits      *format.WrittenJSON `json:"digits,omitempty"`
		Feasible    *bool               `json:"feasible,omitempty"`
		Bound       *format.Number      `json:"bound,omitempty"`
		Convex      bool                `json:"convex,omitempty"`
		Minima      []minimumJSON       `json:"minima,omitzero"`
		Coverage    *Coverage           `json:"coverage,omitempty"`
		Constraints []rowJSON           `json:"constraints,omitempty"`
		*runJSON
		Restarts    int `json:"restarts"`
		Evaluations int `json:"evaluations"`
		format.Reading
	}{Status: r.Status, Value: format.Number(r.Answer()), At: format.Name(r.Variable, r.At), Exact: r.Exact.JSON(r.Variable), Digits: r.Digits.JSON(r.Variable),
		Convex: r.Convex, Coverage: r.Coverage, Restarts: r.Restarts, Evaluations: r.Evaluations}
	if r.Status == Stopped && !r.Feasible {
		j.Feasible = new(false)
	}
	if r.Integer != nil && (r.Status == Optimal || r.Status == Stopped) {
		j.Bound = new(format.Number(r.Bound))
	}
	if r.Minima != nil { // a result that has been cut down to its value has none
		j.Minima, j.Reading = []minimumJSON{}, format.NewReading(r.Dim(), r.Variable, r.ReadAs())
	}
	for _, m := range r.Minima {
		j.Minima = append(j.Minima, m.json())
	}
	for _, row := range r.Rows {
		j.Constraints = append(j.Constraints, row.json())
	}
	if r.Run != nil {
		j.runJSON = new(r.Run.json())
	}
	return format.JSON(j)
}
