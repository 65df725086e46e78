package format

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
	"strings"
)

// A Number is a float64 that JSON writes as null unless it is finite.
type Number float64

func (x Number) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) {
		return []byte("null"), nil
	}
	return strconv.AppendFloat(nil, float64(x)+0, 'g', -1, 64), nil // adding 0 drops the sign of a zero
}

// Numbers converts a list.
func Numbers(list []float64) []Number {
	converted := make([]Number, len(list))
	for i, x := range list {
		converted[i] = Number(x)
	}
	return converted
}

// A Pair is the two ends of an interval.
type Pair [2]float64

func (p Pair) MarshalJSON() ([]byte, error) { return json.Marshal(Numbers(p[:])) }

// A Text is a string for [ByName].
type Text string

func (t Text) MarshalJSON() ([]byte, error) { return JSON(string(t)) }

// ByName is a JSON object with an entry for each variable, in order.
type ByName[T json.Marshaler] struct {
	Len   int
	Name  func(i int) string
	Value func(i int) T
}

func (o ByName[T]) MarshalJSON() ([]byte, error) {
	text := []byte{'{'}
	for i := range o.Len {
		if i > 0 {
			text = append(text, ',')
		}
		value, err := o.Value(i).MarshalJSON()
		if err != nil {
			return nil, err
		}
		if name := o.Name(i); strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }) { // a label from a file
			key, _ := JSON(name)
			text = append(text, key...)
		} else {
			text = append(append(append(text, '"'), name...), '"')
		}
		text = append(append(text, ':'), value...)
	}
	return append(text, '}'), nil
}

// Named is a number for each variable.
type Named = ByName[Number]

// Name returns x by the names of its variables, or nil if x is.
func Name(name func(i int) string, x []float64) *Named {
	if x == nil {
		return nil
	}
	return &Named{len(x), name, func(i int) Number { return Number(x[i]) }}
}

// JSON is json.Marshal, but leaves the < and > of formulas as they are.
func JSON[T any](value T) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(text.Bytes(), []byte{'\n'}), err
}

// Extend returns an object, which must have some keys, with those of another after its own.
func Extend[T any](object json.Marshaler, more T) ([]byte, error) {
	first, err := object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	second, err := JSON(more)
	if err != nil || string(second) == "{}" {
		return first, err
	}
	return append(append(first[:len(first)-1], ','), second[1:]...), nil
}

// A Reading holds the keys that say how a formula was read.
type Reading struct {
	Variables []string `json:"variables,omitzero"`
	ReadAs    string   `json:"read_as,omitempty"`
}

// NewReading returns that of a formula in n variables.
func NewReading(n int, name func(i int) string, formula string) Reading {
	r := Reading{make([]string, n), formula}
	for i := range n {
		r.Variables[i] = name(i)
	}
	return r
}
