package report

import (
	"fmt"
	"math"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/prove"
	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/internal/spelling"
)

// This file words a proof.

func (r Search) proofJSON() ([]byte, error) {
	return format.Extend(r.Proof, struct {
		Message string `json:"message,omitempty"`
	}{r.obstacle()})
}

// obstacle says why there is no proof, and what to change.
func (r Search) obstacle() string {
	switch p := r.Proof; p.Obstacle {
	case prove.Cancelled:
		if !r.TimedOut {
			return "Interrupted."
		}
		for i := range max(len(r.Options.Lower), 1) {
			if r.Options.Lower == nil || math.IsInf(r.Options.Upper[i]-r.Options.Lower[i], 0) {
				return fmt.Sprintf("The time ran out; give %s --bounds, or raise --timeout or --tolerance.", r.Variable(i))
			}
		}
		return "The time ran out; narrow --bounds, or raise --timeout or --tolerance."
	case prove.Memory:
		return "The boxes have filled their memory; narrow --bounds, or raise --tolerance."
	case prove.Unbounded:
		return fmt.Sprintf("Nothing could be shown for very large %s; give it bounds, as in --bounds %[1]s=-100..100.", r.Variable(p.Variable))
	case prove.Precision:
		return fmt.Sprintf("A pole, a jump or rounding is in the way near %s; leave that out of --bounds, or raise --tolerance.", format.Point(r, p.Near, roughly(p.Near, 1e-7)))
	case prove.Falling:
		return "There seems to be no " + r.words("minimum.", "maximum.")
	}
	return ""
}

func (r Search) printProof() {
	p, goal := r.Proof, r.words("minimum", "maximum")
	if r.Status == descent.NotAttained {
		goal = r.words("infimum", "supremum")
	}
	switch {
	case p == nil:
	case p.Empty:
		r.Printf("%s: no point%s has a value%s.\n", r.paint(green, "Proved"), map[bool]string{true: " within the bounds"}[r.Options.Lower != nil],
			map[bool]string{true: " and meets the constraints"}[r.Status == descent.Infeasible || r.Rows != nil])
	case p.Proved:
		r.Printf("%s: the global %s lies from %s (%s).\n", r.paint(green, "Proved"), goal, format.Enclosure(p.Lower, p.Upper), spelling.Count(p.Boxes, "box"))
		if p.Radius > 0 {
			r.Printf("A point that meets the constraints exactly, with such a value, lies within %s of this one.\n", format.Outward(p.Radius, 1, true))
		}
	default:
		r.Printf("%s: after %s, all that is sure is that the %s lies from %s.\n%s\n", r.paint(red, "Not proved"), spelling.Count(p.Boxes, "box"), r.words("least value", "greatest value"), format.Enclosure(p.Lower, p.Upper), r.obstacle())
	}
}
