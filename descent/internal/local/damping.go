package local

// An Outcome is what came of a damped step.
type Outcome uint8

const (
	Accepted   Outcome = iota
	Rejected           // the model promised a fall that did not come, or had no minimum
	Negligible         // it promised no more than rounding
	Hopeless           // no damping will do, or time has run out
)

// Damping is what Levenberg and Marquardt's rule adds to the diagonal of a curvature that has been scaled to a unit diagonal.
type Damping struct {
	Value       float64
	Least, Most float64
	// Leap is a further factor by which slight damping grows after a rejection. A method
	// that usually needs none sets it, so as to cross the many powers of ten below 1 quickly.
	Leap       float64
	Rejections int // in the last call of Step
}

const (
	slight     = 1e-3 // damping below this hardly changes a well-conditioned step
	relaxation = 1e4  // by which damping falls when it may be what has shortened the step
)

// Step calls try, with more or less damping, until a step is accepted or none can be.
// With Accepted, try returns the fall as a share of what the model promised.
func (d *Damping) Step(try func(damping float64) (_ Outcome, share float64)) Outcome {
	d.Rejections = 0
	for growth := 4.0; d.Value <= d.Most; { // it doubles, as in Nielsen's rule (1999)
		switch outcome, share := try(d.Value); {
		case outcome == Accepted:
			d.Value = max(d.Value*adjustment(share), d.Least)
			return Accepted
		case outcome == Rejected:
			d.Value = max(d.Value, min(slight, d.Leap*d.Value)) * growth
			d.Rejections, growth = d.Rejections+1, 2*growth
		case outcome == Negligible && d.Rejections == 0 && d.Value > d.Least:
			d.Value = max(d.Value/relaxation, d.Least)
		default:
			return outcome
		}
	}
	return Hopeless
}

// adjustment trusts the model more, the nearer it came to the fall.
func adjustment(share float64) float64 {
	switch {
	case share > 0.95 && share < 1.1:
		return 1.0 / 30
	case share > 0.5:
		return 1.0 / 4
	case share < 0.2:
		return 2
	}
	return 1
}
