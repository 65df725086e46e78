package prove

import "github.com/nadir/nadir/internal/format"

// String returns what is sure, such as "proved: from 1 to 1.000001".
func (p Proof) String() string {
	switch enclosure := "from " + format.Enclosure(p.Lower, p.Upper); {
	case p.Empty:
		return "proved: no point qualifies"
	case p.Proved:
		return "proved: " + enclosure
	default:
		return "not proved (" + string(p.Obstacle) + "): " + enclosure
	}
}

// MarshalJSON writes the keys that the nadir command does. An infinite bound is null.
func (p Proof) MarshalJSON() ([]byte, error) {
	return format.JSON(struct {
		Proved   bool          `json:"proved"`
		Lower    format.Number `json:"lower"`
		Upper    format.Number `json:"upper"`
		Empty    bool          `json:"empty,omitempty"`
		Radius   float64       `json:"radius,omitempty"`
		Obstacle Obstacle      `json:"obstacle,omitempty"`
		Boxes    int           `json:"boxes"`
	}{p.Proved, format.Number(p.Lower), format.Number(p.Upper), p.Empty, p.Radius, p.Obstacle, p.Boxes})
}

// String returns the verdict and the proof in one line.
func (r Result) String() string { return r.Result.String() + "; " + r.Proof.String() }

// MarshalJSON writes the search's result, with the key "proof".
func (r Result) MarshalJSON() ([]byte, error) {
	return format.Extend(r.Result, struct {
		Proof Proof `json:"proof"`
	}{r.Proof})
}
