package autodiff

import (
	"cmp"
	"context"

	"github.com/nadir/nadir/internal/check"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/parse"
)

// CheckOptions limit and vary the points at which derivatives are compared. The zero value works.
type CheckOptions struct {
	Lower, Upper []float64 // each nil, or with an entry for each variable
	Seed         uint64
	Float32      bool // the Go code that is checked works in that precision
}

// A Verdict is the judgement of one claim.
type Verdict struct {
	By      []string // the variable or the family; two variables for a second derivative
	Right   bool     // it agreed everywhere, and at enough points
	Points  int      // at which both sides were sharp enough to compare
	Mistake *Mistake // nil if it is right, and if it could not be checked
}

// A Mistake is a counterexample to a claim.
type Mistake struct {
	Variable      int         // for a family, the member
	At            []float64   // nil if the claim has the wrong shape, which the hint then gives
	Claimed, True float64     // Claimed is NaN if the claim has no value there
	Derivative    *parse.Node // the true one: for a whole vector or matrix in its notation, where possible, and otherwise by Variable
	Hint          string      // what may have gone wrong, or ""
}

// Check judges hand-derived formulas, each on its own. Variables without a claim are sampled too.
// It has no tolerance: both sides are enclosed in intervals, so an alarm is never false. It stops early if ctx ends.
func (f *Function) Check(ctx context.Context, claims []parse.Claim, options CheckOptions) ([]Verdict, error) {
	if err := options.check(f.Dim()); err != nil {
		return nil, err
	}
	return verdicts(check.Claims(ctx, f.compiled, claims, check.Options(options)))
}

// CheckFunc judges a Go function that stores the gradient at x, with a verdict for each variable. Its rounding cannot be bounded
// from outside, so it is allowed a wide margin on that of the formula, and the scatter that it shows between neighbouring points.
func (f *Function) CheckFunc(gradient func(gradient, x []float64), options CheckOptions) ([]Verdict, error) {
	if err := options.check(f.Dim()); err != nil {
		return nil, err
	}
	return verdicts(check.Func(f.compiled, gradient, check.Options(options)))
}

// CheckGradient judges a Go function of n variables that stores its gradient and returns its value, with no formula.
// It compares each partial derivative with extrapolated differences of the values, so an alarm is very likely right, but not certain.
func CheckGradient(f func(gradient, x []float64) float64, n int, options CheckOptions) ([]Verdict, error) {
	if err := options.check(n); err != nil {
		return nil, err
	}
	return verdicts(check.Differences(f, n, check.Options(options)), nil)
}

func (o CheckOptions) check(n int) error {
	return cmp.Or(compiled.CheckLength("CheckOptions.Lower", o.Lower, n), compiled.CheckLength("CheckOptions.Upper", o.Upper, n))
}

func verdicts(found []check.Verdict, err error) (all []Verdict, _ error) {
	for _, v := range found {
		all = append(all, Verdict{v.By, v.Right, v.Points, (*Mistake)(v.Mistake)})
	}
	return all, err
}
