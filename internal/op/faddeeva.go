package op

import (
	"math"
	"math/cmplx"

	"github.com/nadir/nadir/internal/interval"
)

// This file holds Faddeeva's function w(z) = exp(-z²)*erfc(-iz) in the upper half plane, of which the Voigt profile is the real part.

// The nodes of the rules in faddeeva, and their step.
const faddeevaNodes = 12

var faddeevaStep = math.Sqrt(math.Pi / faddeevaNodes)

// faddeevaWeights has exp(-t²) at each half step.
var faddeevaWeights = func() (weights [2 * faddeevaNodes]float64) {
	for k := range weights {
		weights[k] = math.Exp(-float64(k*k) * math.Pi / faddeevaNodes / 4)
	}
	return weights
}()

// faddeeva sums its integral by the midpoint or the trapezoid rule, whichever keeps its nodes further
// from z, with a term for the pole (Al Azah and Chandler-Wilde, 2021). That is right to 15 digits.
func faddeeva(x, y float64) complex128 {
	const far = 1e8 // beyond which one term of the asymptotic series is exact
	z, h := complex(math.Abs(x), y), faddeevaStep
	var w complex128
	switch _, share := math.Modf(real(z) / h); {
	case !(y >= 0) || math.IsNaN(x):
		return complex(math.NaN(), math.NaN())
	case max(real(z), y) > far:
		w = complex(0, 1/math.SqrtPi) / (z / 2) / 2
	default:
		first, sign := 1, complex(1, 0)
		if y < real(z) && share >= 0.25 && share <= 0.75 {
			first, sign, w = 2, -1, 0.5/(z*z)
		}
		for k := first; k < len(faddeevaWeights); k += 2 {
			t := float64(k) * h / 2
			a, b := (real(z)-t)*(real(z)+t)-y*y, 2*real(z)*y // z² - t²
			scale := faddeevaWeights[k] / (a*a + b*b)
			w += complex(a*scale, -b*scale)
		}
		if w *= complex(0, 2*h/math.Pi) * z; y < math.Pi/h && (real(z) < 8 || real(z) < 30 && y < 1e-10) { // further out, the term is below the rounding
			w += 2 * cmplx.Exp(-z*z) / (1 + sign*cmplx.Exp(complex(0, -2*math.Pi/h)*z))
		}
	}
	if x < 0 {
		return cmplx.Conj(w)
	}
	return w
}

func faddeevaReal(x, y float64) float64      { return real(faddeeva(x, y)) }
func faddeevaImaginary(x, y float64) float64 { return imag(faddeeva(x, y)) }

// faddeevaDoubt allows for a part that is small beside the whole, which is about 1/|z|.
func faddeevaDoubt(x, y, _ float64) float64 { return 1e-14 / (1 + math.Abs(x) + y) }

// faddeevaRange uses that |w| is at most 1, and |w'| at most 2/√π.
func faddeevaRange(o *Op, x, y span) span {
	const steepest = 1.13
	if y = y.Within(0, inf); y.IsEmpty() {
		return y
	}
	reach := steepest * (x.Width() + y.Width())
	if !(reach < 1) {
		return unit.With(y.Flaws)
	}
	return o.at(x.Lo, y.Lo).Add(interval.Of(-reach, reach)).Clip(-1, 1).With(y.Flaws)
}
