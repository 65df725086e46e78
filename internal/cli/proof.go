package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/prove"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/spelling"
)

// This file runs and words a proof.

// proofTime is the default of --timeout under --prove.
const proofTime = 10 * time.Second

func (r *report) prove(f *autodiff.Function) error {
	if r.options.Method != descent.Auto {
		return errors.New("--prove does its own search, and takes no --method or --rate")
	}
	gaps, err := r.numberList("tolerance", r.Tolerance, positive, "above 0")
	if err != nil {
		return err
	}
	options := prove.Options{Options: r.options, Gap: last(gaps), Closing: func(p prove.Proof) {
		r.line.show(func() string {
			return fmt.Sprintf("%d boxes, gap %s: %s", p.Boxes, digits(p.Upper-p.Lower, 2), enclosure(p))
		})
	}}

	result, err := prove.Minimize(r.ctx, f, options)
	if err == nil {
		r.Result, r.proof = result.Result, &result.Proof
	}
	return err
}

type proofJSON struct {
	Proved   bool           `json:"proved"`
	Lower    number         `json:"lower"`
	Upper    number         `json:"upper"`
	Empty    bool           `json:"empty,omitempty"`
	Radius   float64        `json:"radius,omitempty"`
	Obstacle prove.Obstacle `json:"obstacle,omitempty"`
	Message  string         `json:"message,omitempty"`
	Boxes    int            `json:"boxes"`
}

func (r report) proofJSON() *proofJSON {
	if p := r.proof; p != nil {
		return &proofJSON{p.Proved, number(p.Lower), number(p.Upper), p.Empty, p.Radius, p.Obstacle, r.obstacle(), p.Boxes}
	}
	return nil
}

// outward formats x with that many digits, rounded down or up, so that the text is a bound too.
func outward(x float64, count int, up bool) string {
	for shifted := x; lanes.Finite(x); shifted += math.Copysign(math.Abs(x)*math.Pow10(-count), btoi(up)-0.5) {
		text := digits(shifted, count)
		if typed, ok := new(big.Rat).SetString(text); !ok || typed.Cmp(new(big.Rat).SetFloat64(x)) != order(up) {
			return text
		} else if math.Abs(x) < 1e-290 {
			return digits(math.Copysign(1e-290, btoi(up)-0.5), 1)
		}
	}
	return digits(x, count)
}

func enclosure(p prove.Proof) string {
	count := shownDigits
	if needed := 2 - math.Log10((p.Upper-p.Lower)/max(-p.Lower, p.Upper)); needed > shownDigits && p.Lower < p.Upper {
		count = min(int(needed), 15)
	}
	return outward(p.Lower, count, false) + " to " + outward(p.Upper, count, true)
}

// obstacle says why there is no proof, and what to change.
func (r report) obstacle() string {
	switch p := r.proof; p.Obstacle {
	case prove.Cancelled:
		if !errors.Is(r.ctx.Err(), context.DeadlineExceeded) {
			return "Interrupted."
		}
		for i := range r.variables.Dim() {
			if r.options.Lower == nil || math.IsInf(r.options.Upper[i]-r.options.Lower[i], 0) {
				return fmt.Sprintf("The time ran out; give %s --bounds, or raise --timeout or --tolerance.", r.variables.Variable(i))
			}
		}
		return "The time ran out; narrow --bounds, or raise --timeout or --tolerance."
	case prove.Memory:
		return "The boxes have filled their memory; narrow --bounds, or raise --tolerance."
	case prove.Unbounded:
		return fmt.Sprintf("Nothing could be shown for very large %s; give it bounds, as in --bounds %[1]s=-100..100.", r.variables.Variable(p.Variable))
	case prove.Precision:
		return fmt.Sprintf("A pole, a jump or rounding is in the way near %s; leave that out of --bounds, or raise --tolerance.", pointText(r.variables, p.Near, roughly(p.Near, 1e-7)))
	case prove.Falling:
		return "There seems to be no " + r.words("minimum.", "maximum.")
	}
	return ""
}

func (r report) printProof() {
	p, goal := r.proof, r.words("minimum", "maximum")
	if r.Status == descent.NotAttained {
		goal = r.words("infimum", "supremum")
	}
	switch {
	case p == nil:
	case p.Empty:
		r.printf("%s: no point%s has a value%s.\n", r.paint(green, "Proved"), map[bool]string{true: " within the bounds"}[r.options.Lower != nil],
			map[bool]string{true: " and meets the constraints"}[r.constraints.Len() > 0])
	case p.Proved:
		r.printf("%s: the global %s lies from %s (%s).\n", r.paint(green, "Proved"), goal, enclosure(*p), spelling.Count(p.Boxes, "box"))
		if p.Radius > 0 {
			r.printf("A point that meets the constraints exactly, with such a value, lies within %s of this one.\n", outward(p.Radius, 1, true))
		}
	default:
		r.printf("%s: after %s, all that is sure is that the %s lies from %s.\n%s\n", r.paint(red, "Not proved"), spelling.Count(p.Boxes, "box"), r.words("least value", "greatest value"), enclosure(*p), r.obstacle())
	}
}
