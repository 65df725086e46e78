package roots

import (
	"strings"

	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/internal/lanes"
)

// String lists the points, a line for each, and then whether that is all.
func (r Result) String() string {
	var lines []string
	for _, p := range r.Points {
		line := format.Point(r.f, p.At, nil)
		if r.isCritical {
			line = string(p.Type) + ": " + format.Digits(p.Value, format.Shown) + " at " + line
		}
		lines = append(lines, line)
	}
	if r.Complete {
		return strings.Join(append(lines, "proved: there are no others"), "\n")
	}
	return strings.Join(append(lines, "not proved complete ("+string(r.Obstacle)+")"), "\n")
}

type pointJSON struct {
	At               *format.Named       `json:"at"`
	Value            *format.Number      `json:"value,omitempty"`
	Type             Type                `json:"type,omitempty"`
	Curve            bool                `json:"curve,omitempty"`
	Multipliers      []format.Number     `json:"multipliers,omitempty"`
	Exact            *format.WrittenJSON `json:"exact,omitempty"`
	ExactMultipliers []string            `json:"exact_multipliers,omitempty"`
	Digits           *format.WrittenJSON `json:"digits,omitempty"`
}

// MarshalJSON writes the keys that the nadir command does.
func (r Result) MarshalJSON() ([]byte, error) {
	j := struct {
		Points    []pointJSON     `json:"points,omitzero"`
		Solutions []pointJSON     `json:"solutions,omitzero"`
		Complete  bool            `json:"complete"`
		Obstacle  Obstacle        `json:"obstacle,omitempty"`
		Reach     *float64        `json:"reach,omitempty"`
		Near      []*format.Named `json:"near,omitempty"`
		Boxes     int             `json:"boxes"`
		format.Reading
	}{Solutions: []pointJSON{}, Complete: r.Complete, Obstacle: r.Obstacle, Boxes: r.Boxes}
	for _, p := range r.Points {
		entry := pointJSON{format.Name(r.Variable, p.At), nil, p.Type, p.Curve, format.Numbers(p.Multipliers), p.Exact.JSON(r.Variable), p.ExactMultipliers, p.Digits.JSON(r.Variable)}
		if r.isCritical {
			entry.Value = new(format.Number(p.Value))
		}
		j.Solutions = append(j.Solutions, entry)
	}
	for _, z := range r.Near {
		j.Near = append(j.Near, format.Name(r.Variable, z))
	}
	if lanes.Finite(r.Reach) {
		j.Reach = &r.Reach
	}
	j.Reading = format.NewReading(r.f.Dim(), r.Variable, strings.Join(r.f.Rows().Texts(), ", "))
	if r.isCritical {
		j.Points, j.Solutions, j.ReadAs = j.Solutions, nil, r.f.String()
	}
	return format.JSON(j)
}
