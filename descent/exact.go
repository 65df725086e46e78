package descent

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/exact"
	"github.com/nadir/nadir/internal/format"
)

// This file takes a result beyond the digits of a float64.

// Written is a value and a point as text. An entry that is not known is "".
type Written = format.Written

// MostDigits is the most that [Result.Refine] gives.
const MostDigits = exact.MostDigits

// Refine looks for closed forms of the minima of a compiled formula, and of the multipliers at the best one. [Solve] has done so already.
// With a positive count it also works out that many digits of the best, or says why it cannot.
//
// A form is given only if it agrees with the refined minimum to over 200 digits more than the scales of the formula could hide.
func (r *Result) Refine(ctx context.Context, digits int) error {
	const (
		quick   = 1500 // operations in a step of Newton's method, for all the minima together: a few milliseconds in all
		patient = exact.MostOperations
	)
	if digits < 0 || digits > MostDigits {
		return fmt.Errorf("nadir works out from 1 to %d digits", MostDigits)
	} else if r.Run != nil && digits > 0 {
		return errors.New("a named method ends where it ends; leave it out to get more digits")
	} else if r.Status != Optimal || r.Run != nil {
		return nil
	} else if r.stated.Formula == nil && digits > 0 {
		return errors.New("digits beyond those of a float64 need a formula")
	} else if r.stated.Formula == nil {
		return nil
	}
	describe := func(m *Minimum, digits, operations int) exact.Description {
		at := r.stated
		at.At, at.IsFlat = m.At, m.Kind == Flat
		if at.Formula.Size()+len(m.At)*len(m.At) > operations {
			return exact.Description{}
		}
		d, ok := at.Describe(ctx, digits, operations)
		if !ok {
			return exact.Description{}
		}
		m.Exact, m.Digits = format.Write(d.Forms[:1+len(m.At)]), format.Write(d.Digits)
		return d
	}
	best := describe(&r.Minimum, digits, []int{quick, patient}[min(digits, 1)])
	for k, multiplier := range best.Multipliers[:min(len(best.Multipliers), len(r.Rows))] {
		const agreement = 1e-6
		if row := &r.Rows[k]; math.Abs(multiplier-row.Multiplier) <= agreement*math.Abs(multiplier) {
			row.Exact = best.Forms[1+len(r.At)+k]
		}
	}
	left := quick - best.Cost
	if r.Coverage != nil {
		left = patient / 10
	}
	for k := range r.Minima {
		if m := &r.Minima[k]; slices.Equal(m.At, r.At) {
			m.Exact = r.Exact
		} else if best.Cost > 0 && best.Cost < left && (r.Coverage != nil || r.Minima[max(k-1, 0)].Exact != nil) { // one without a form seldom has neighbours with one
			left -= max(describe(m, 0, quick).Cost, best.Cost)
		}
	}
	if digits > 0 && (r.Digits == nil || r.Digits.Value == "" || slices.Contains(r.Digits.At, "")) {
		r.Digits = nil
		return fmt.Errorf("the point could not be refined to %d digits: the formula is too large, too flat or not smooth enough there", digits)
	}
	return nil
}
