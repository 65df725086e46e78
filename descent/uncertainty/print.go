package uncertainty

import (
	"math"

	"github.com/nadir/nadir/internal/format"
)

// This file writes estimates as JSON.

// Keys are those of some estimates, for a struct to embed. A number that has no meaning is null.
type Keys struct {
	Errors     *format.Named                 `json:"errors"`
	Intervals  format.ByName[format.Pair]    `json:"intervals"`
	Covariance *format.ByName[*format.Named] `json:"covariance"`
}

// Keys returns them for n parameters that have some names.
func (e Estimates) Keys(n int, name func(i int) string) (k Keys) {
	errors, intervals, nan := e.Errors, e.Intervals, math.NaN()
	for len(errors) < n {
		errors, intervals = append(errors, nan), append(intervals, [2]float64{nan, nan})
	}
	k.Errors, k.Intervals = format.Name(name, errors), format.ByName[format.Pair]{Len: n, Name: name, Value: func(i int) format.Pair { return intervals[i] }}
	if e.Covariance != nil {
		k.Covariance = &format.ByName[*format.Named]{Len: n, Name: name, Value: func(i int) *format.Named { return format.Name(name, e.Covariance[i]) }}
	}
	return k
}

// MarshalJSON writes the value, the error and the interval.
func (q Quantity) MarshalJSON() ([]byte, error) {
	return format.JSON(struct {
		Value    format.Number `json:"value"`
		Error    format.Number `json:"error"`
		Interval format.Pair   `json:"interval"`
	}{format.Number(q.Value), format.Number(q.Error), q.Interval})
}
