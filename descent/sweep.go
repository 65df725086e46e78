package descent

import (
	"context"
	"slices"

	"github.com/nadir/nadir/internal/format"
)

// A Step is the result at one setting of a parameter.
type Step struct {
	Setting float64
	*Result
	Jumped bool // the optimum is in another valley than at the step before
}

// Sweep finds the optimum at each of some settings; pose states the problem at one. Each gets a whole search, and also descents
// from its neighbours' optima: so a valley that one search finds is lost to none, and among equal optima the sweep keeps to one.
// When ctx ends, it returns the steps so far.
func Sweep(ctx context.Context, settings []float64, pose func(setting float64) (Objective, Options, error)) (steps []Step, err error) {
	type posed struct {
		f       Objective
		options Options
	}
	var problems []posed
	// follow descends at one step from the optimum of another. It keeps a better end, or an equal one if asked to, and reports a worse.
	follow := func(from, to int, keepsEqual bool) (isWorse bool) {
		source, here, options := steps[from], &steps[to], problems[to].options
		if source.Status != Optimal || here.Convex || here.Integer != nil || here.Status == Unbounded || source.Dim() != here.Dim() || options.Restarts == 1 || ctx.Err() != nil {
			return false
		}
		options.Start, options.Restarts = slices.Clone(source.At), 1
		r, err := Minimize(ctx, problems[to].f, options)
		if err != nil || r.Status != Optimal {
			return false
		}
		isWorse = here.Improves(r)
		if r.Improves(here.Result) || keepsEqual && !isWorse && here.Status == Optimal {
			here.Result = r
		}
		return isWorse
	}
	for k, setting := range settings {
		var p posed
		if p.f, p.options, err = pose(setting); err != nil {
			return nil, err
		}
		r, err := Minimize(ctx, p.f, p.options)
		if err != nil {
			return nil, err
		}
		if steps, problems = append(steps, Step{Setting: setting, Result: r}), append(problems, p); ctx.Err() != nil {
			return steps, nil
		} else if k > 0 {
			follow(k-1, k, true)
		}
	}
	for k := len(steps) - 1; k > 0; k-- {
		steps[k].Jumped = follow(k, k-1, false) || follow(k-1, k, false)
	}
	return steps, nil
}

// Improves reports whether r is clearly better than another result for the same problem.
func (r *Result) Improves(other *Result) bool {
	useless := func(r *Result) bool {
		return r.At == nil || r.Status == Infeasible || r.Status == Undefined || r.Status == Stopped && r.Rows != nil
	}
	if useless(r) || useless(other) || r.Status == Unbounded || other.Status == Unbounded {
		return !useless(r) && other.Status != Unbounded
	}
	margin, gain := 4*(r.ValueError+other.ValueError), other.Value-r.Value
	if r.Status == Optimal && other.Status == Stopped {
		margin = -margin
	}
	if r.maximize {
		gain = -gain
	}
	return gain > margin
}

// String returns the setting and the verdict there.
func (s Step) String() string {
	return format.Digits(s.Setting, format.Shown) + ": " + s.Result.String()
}

// MarshalJSON writes the keys that the nadir command does.
func (s Step) MarshalJSON() ([]byte, error) {
	return format.JSON(struct {
		Setting format.Number `json:"setting"`
		Status  Status        `json:"status"`
		Value   format.Number `json:"value"`
		At      *format.Named `json:"at,omitempty"`
		Jumped  bool          `json:"jumped,omitempty"`
	}{format.Number(s.Setting), s.Status, format.Number(s.Answer()), format.Name(s.Variable, s.Point()), s.Jumped})
}

// Point returns At, or nil if that is no answer.
func (s Step) Point() []float64 {
	if s.Status == Optimal || s.Status == Stopped || s.Excluded {
		return s.At
	}
	return nil
}
