package check

import (
	"fmt"
	"math"

	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/internal/interval"
)

// This file tests guesses at the slip behind a wrong claim.

// A series encloses a formula's values at the points of a check, for each member in turn. It has all numbers where there is nothing to compare.
type series []interval.Interval

// with combines two series, entry by entry.
func (s series) with(combine func(a, b interval.Interval) interval.Interval, other series) series {
	result := make(series, len(s))
	for j := range s {
		result[j] = combine(s[j], other[j])
	}
	return result
}

func (s series) minus(other series) series { return s.with(interval.Interval.Sub, other) }

// A comparison holds a wrong claim and the truth.
type comparison struct{ claim, truth series }

// agree reports whether two series meet wherever the truth is known, and do so sharply at some places where the claim is wrong.
func (c comparison) agree(a, b series) bool {
	const needed, share = 3, 0.01 // places, and of the claim's error there
	sharp := 0
	for j, want := range c.truth {
		switch got := c.claim[j]; {
		case want == interval.All:
		case a == nil || !a[j].Meets(b[j]):
			return false
		case !got.Meets(want) && !(a[j].Width()+b[j].Width() > share*math.Abs(got.Middle()-want.Middle())):
			sharp++
		}
	}
	return sharp >= needed
}

// scaled words the constant that a part of the truth is multiplied by in the claim, or returns "".
func (c comparison) scaled(part series, what string) string {
	factor, rest := interval.All, c.truth.minus(part)
	if what == "yours" {
		rest = make(series, len(part))
	}
	for _, ratio := range c.claim.minus(rest).with(interval.Interval.Div, part) {
		if ratio.Width() < factor.Width() {
			factor = ratio
		}
	}
	guess := rest.with(func(rest, part interval.Interval) interval.Interval { return rest.Add(factor.Mul(part)) }, part)
	switch {
	case factor.Contains(0) || factor.Contains(1) || !c.agree(guess, c.claim):
		return ""
	case factor.Contains(-1) && what == "yours":
		return "the sign is wrong"
	case factor.Contains(-1):
		return what + " has the wrong sign"
	}
	return what + " is off by a constant factor: multiply it by " + nameFactor(factor.Inverse())
}

// nameFactor writes a number as a small fraction, or a multiple of a well-known constant, if it is one.
func nameFactor(enclosure interval.Interval) string {
	c := enclosure.Middle()
	tolerance := max(1e-12, enclosure.Width()/math.Abs(c))
	for k, unit := range []float64{1, math.Pi, math.Ln10, math.Ln2, 1 / math.Pi, 1 / math.Ln10, 1 / math.Ln2} {
		name := []string{"", "*pi", "*log(10)", "*log(2)", "/pi", "/log(10)", "/log(2)"}[k]
		for below := 1.0; below <= 12; below++ {
			if above := math.Round(c / unit * below); above != 0 && math.Abs(above) < 1e4 && math.Abs(above/below*unit/c-1) < tolerance {
				if name = fmt.Sprint(above) + name; above == 1 && unit != 1 && name[1] == '*' {
					name = name[2:]
				}
				if below > 1 {
					name += fmt.Sprint("/", below)
				}
				return name
			}
		}
	}
	if math.Abs(c-1) < 1e-4 {
		return fmt.Sprint(format.Round(c, 13))
	}
	return fmt.Sprint(format.Round(c, 6))
}
