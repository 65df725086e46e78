package op

import (
	"cmp"
	"math"

	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/lanes"
)

// The enclosures of the primitives. Each works out where the extremes lie, and
// takes the values there from the row's own Value, widened by its stated error.

type span = interval.Interval

type enclosure = func(o *Op, x, y span) span

var (
	inf    = math.Inf(1)
	pi     = interval.Around(math.Pi)
	whole  = interval.All
	unit   = interval.Of(-1, 1)
	chance = interval.Of(0, 1)
)

func from(lo float64) span { return interval.Of(lo, inf) }

// Enclose returns an interval that holds o at every point of x and y. An Op of one argument takes it twice.
func (o *Op) Enclose(x, y span) span {
	switch {
	case o.Kernel == lanes.Chain:
		return x.Chain(y)
	case x.IsEmpty() || y.IsEmpty():
		return interval.Empty
	}
	return o.Range(o, x, y).With(x.Flaws | y.Flaws)
}

// at encloses the value at one point. An infinite one stands for the limit there, or for an overflow.
func (o *Op) at(x, y float64) span {
	f := o.Value(x, y)
	if math.IsNaN(f) {
		return whole
	}
	if f == 1 && y == 0 && (x == 0 || x == 1) { // as exp(0) and sqrt(1) are, exactly
		return interval.Point(1)
	}
	f = max(-math.MaxFloat64, min(f, math.MaxFloat64))
	slack := (o.Ulps + 1) * 0x1p-52 * math.Abs(f)
	if f != 0 || x != 0 && x != 1 { // those zeros are exact
		slack += interval.Tiny
	}
	if o.Doubt != nil {
		if slack += o.Doubt(x, y, f); math.IsNaN(slack) {
			return whole
		}
	}
	return interval.Of(f-slack, f+slack)
}

// ends returns the hull of the values at the ends of x.
func (o *Op) ends(x span) span {
	if x.IsEmpty() {
		return x
	}
	return o.at(x.Lo, 0).Hull(o.at(x.Hi, 0)).With(x.Flaws)
}

func arithmetic(f func(x, y span) span) enclosure {
	return func(_ *Op, x, y span) span { return f(x, y) }
}

func plain(f func(x span) span) enclosure { return func(_ *Op, x, _ span) span { return f(x) } }

// monotone is the enclosure of a function that only rises, or only falls.
func monotone(image span) enclosure {
	return func(o *Op, x, _ span) span {
		domain := cmp.Or(o.Domain, whole)
		x = x.Within(domain.Lo, domain.Hi)
		if x.Flaws&interval.Corner != 0 && (math.IsInf(o.Value(x.Lo, 0), 0) || math.IsInf(o.Value(x.Hi, 0), 0)) {
			x = x.With(interval.Gap) // the edge is a pole
		}
		if x.IsPoint() && x.Flaws&interval.Gap != 0 && math.IsInf(o.Value(x.Lo, 0), 0) && (x.Lo == domain.Lo || x.Lo == domain.Hi) {
			return interval.Empty
		}
		return o.ends(x).Clip(image.Lo, image.Hi)
	}
}

// steps is the enclosure of an exact staircase that only rises. It steps at whole numbers, or at zero alone.
func steps(atZeroOnly bool) enclosure {
	return func(o *Op, x, _ span) span {
		f := interval.Of(o.Value(x.Lo, 0), o.Value(x.Hi, 0))
		switch {
		case !f.IsPoint():
			return f.With(interval.Jump)
		case x.Contains(0) || !atZeroOnly && math.Ceil(x.Lo) <= x.Hi:
			return f.With(interval.Corner)
		}
		return f
	}
}

// kinkIf marks f if x and y may be equal.
func kinkIf(x, y, f span) span {
	if x.Meets(y) {
		return f.With(interval.Corner)
	}
	return f
}

// comparisonRange serves < and <=, which are truest where x is least and y is greatest.
func comparisonRange(o *Op, x, y span) span {
	return truthRange(x, y, o.Value(x.Hi, y.Lo), o.Value(x.Lo, y.Hi))
}

func equalRange(_ *Op, x, y span) span {
	return truthRange(x, y, truth(x.IsPoint() && y.IsPoint() && x.Lo == y.Lo, 0, 0), truth(x.Meets(y), 0, 0))
}

func truthRange(x, y span, surely, possibly float64) span {
	if surely != possibly {
		return chance.With(interval.Jump)
	}
	return kinkIf(x, y, interval.Point(surely))
}

func absRange(x span) span    { return kinkIf(x, span{}, x.Abs()) }
func minRange(x, y span) span { return kinkIf(x, y, interval.Of(min(x.Lo, y.Lo), min(x.Hi, y.Hi))) }
func maxRange(x, y span) span { return minRange(x.Neg(), y.Neg()).Neg() }

func coshRange(o *Op, x, _ span) span { return o.ends(x.Abs()).Clip(1, inf) }

func hypotRange(o *Op, x, y span) span {
	x, y = x.Abs(), y.Abs()
	return kinkIf(interval.Of(max(x.Lo, y.Lo), inf), span{}, interval.Of(max(0, o.at(x.Lo, y.Lo).Lo), o.at(x.Hi, y.Hi).Hi))
}

// quarters returns the first and last multiples of pi/2 that x may hold, or false if it may hold a whole turn.
func quarters(x span) (first, last int64, ok bool) {
	lo, hi := x.Lo*(2/math.Pi), x.Hi*(2/math.Pi)
	if !(hi-lo < 4 && math.Abs(lo) < 1e14) {
		return 0, 0, false
	}
	return int64(math.Ceil(lo - math.Abs(lo)*0x1p-50)), int64(math.Floor(hi + math.Abs(hi)*0x1p-50)), true
}

// wave is the enclosure of a sinusoid whose crest is at the given quarter turn.
func wave(crest int64) enclosure {
	return func(o *Op, x, _ span) span {
		if x.IsPoint() {
			return o.at(x.Lo, 0).Clip(-1, 1)
		}
		first, last, ok := quarters(x)
		if !ok {
			return unit
		}
		f := o.ends(x)
		for quarter := first; quarter <= last; quarter++ {
			switch (quarter - crest) & 3 {
			case 0:
				f.Hi = 1
			case 2:
				f.Lo = -1
			}
		}
		return f.Clip(-1, 1)
	}
}

// tangent is the enclosure of a function that is monotone between poles, which are at the odd quarter turns or at the even ones.
func tangent(parity int64) enclosure {
	return func(o *Op, x, _ span) span {
		if first, last, ok := quarters(x); x.IsPoint() && x.Lo == 0 && parity == 0 {
			return interval.Empty
		} else if !x.IsPoint() && (!ok || first < last || first == last && first&1 == parity) {
			return whole.With(interval.Gap)
		}
		return o.ends(x)
	}
}

func atan2Range(o *Op, y, x span) span {
	if x.Lo <= 0 && y.Contains(0) { // on the cut, where even the sign of a zero counts
		return interval.Of(-pi.Hi, pi.Hi).With(interval.Jump)
	}
	return o.corners(y, x)
}

// corners serves a function that is monotone in each argument.
func (o *Op) corners(x, y span) span {
	return o.at(x.Lo, y.Lo).Hull(o.at(x.Lo, y.Hi)).Hull(o.at(x.Hi, y.Lo)).Hull(o.at(x.Hi, y.Hi))
}

func powRange(o *Op, x, y span) span {
	if y.IsPoint() && y.Lo == math.Trunc(y.Lo) && math.Abs(y.Lo) <= 1<<20 {
		return x.Power(int(y.Lo))
	}
	positive := func(x span) span {
		if x = x.Within(0, inf); x.IsEmpty() || x.Hi == 0 && y.Hi < 0 {
			return interval.Empty
		}
		if x.Lo == 0 && y.Lo <= 0 {
			x = x.With(interval.Gap | interval.Jump)
		}
		return o.corners(x.Abs(), y).Clip(0, inf).With(x.Flaws)
	}
	f := positive(x)
	if x.Lo < 0 && math.Ceil(y.Lo) <= y.Hi { // a whole exponent gives a negative base a value
		size := positive(x.Neg())
		f = f.Hull(size).Hull(size.Neg()).With(interval.Gap)
	}
	return f
}

func modRange(_ *Op, x, y span) span {
	quotient := x.Div(y)
	if quotient.IsEmpty() {
		return quotient
	}
	all := y.Hull(span{}).With(quotient.Flaws)
	if floor := math.Floor(quotient.Lo); floor == math.Floor(quotient.Hi) {
		return kinkIf(quotient, interval.Point(floor), x.Sub(y.Mul(interval.Point(floor))).Clip(all.Lo, all.Hi).With(all.Flaws))
	}
	return all.With(interval.Jump)
}

// Some primitives are enclosed with the help of these, which repeat rows since the table cannot refer to itself.
var (
	expRow     = &Op{Value: one(lanes.ExpOf), Ulps: 2}
	powRow     = &Op{Value: pow, Ulps: 4, Doubt: powDoubt}
	tanRow     = &Op{Value: tan, Ulps: 4}
	lgammaRow  = &Op{Value: lgamma, Ulps: 64, Doubt: lgammaDoubt}
	digammaRow = &Op{Value: digamma, Ulps: 64, Doubt: digammaDoubt}
)

// hasPole reports whether x holds one of the gamma function's.
func hasPole(x span) bool { return math.Ceil(x.Lo) <= min(x.Hi, 0) }

// poles encloses a function of the gamma family over an x that holds a pole.
func poles(x span) span {
	if x.IsPoint() {
		return interval.Empty
	}
	return whole.With(interval.Gap)
}

// lgammaRange uses that lgamma is convex between its poles: it lies below the
// higher end, and above the tangent at either.
func lgammaRange(_ *Op, x, _ span) span {
	const least = -0.12148629053585 // for positive arguments
	o := lgammaRow
	if x.Lo == 0 && x.Hi > 0 {
		return from(lgammaRange(o, interval.Of(min(x.Hi, 1), x.Hi), x).Lo).With(interval.Gap)
	} else if hasPole(x) {
		return poles(x)
	}
	f, left, right := o.ends(x), digammaRow.at(x.Lo, 0), digammaRow.at(x.Hi, 0)
	if left.Lo < 0 && right.Hi > 0 {
		f.Lo = o.at(x.Lo, 0).Add(left.Mul(x.Sub(interval.Point(x.Lo)))).Lo
	}
	if x.Lo > 0 {
		f.Lo = max(f.Lo, least)
	}
	return f
}

func gammaRange(o *Op, x, _ span) span {
	size := expRow.ends(lgammaRange(o, x, x)).Clip(0, inf)
	switch {
	case x.Lo >= 0:
		return size
	case hasPole(x):
		return poles(x)
	case math.Mod(math.Floor(x.Lo), 2) != 0:
		return size.Neg()
	}
	return size
}

func digammaRange(o *Op, x, _ span) span {
	if hasPole(x) {
		return poles(x)
	}
	return o.ends(x)
}

// polygammaRange uses that every order is monotone for positive arguments, and reflects the others.
func polygammaRange(o *Op, n, x span) span {
	order := n.Lo
	switch {
	case !n.IsPoint():
		return whole.With(interval.Gap)
	case math.IsNaN(polygamma(order, 1)):
		return interval.Empty
	case hasPole(x):
		return poles(x)
	case x.Lo > 0:
		return o.at(order, x.Lo).Hull(o.at(order, x.Hi))
	}
	angle, sum := pi.Mul(interval.Point(math.Floor(x.Lo)).Sub(x).Add(interval.Point(0.5))), span{} // the complement
	cot, p := tangent(1)(tanRow, angle, angle), cotPolynomial(int(order))
	for k := range int(order) + 2 {
		sum = sum.Add(interval.Of(p[k]-math.Abs(p[k])*0x1p-46, p[k]+math.Abs(p[k])*0x1p-46).Mul(cot.Power(k)))
	}
	mirrored := polygammaRange(o, n, interval.Point(1).Sub(x)).Mul(interval.Point(1 - 2*math.Mod(order, 2)))
	return mirrored.Sub(pi.Power(int(order) + 1).Mul(sum))
}

func signedPowRange(_ *Op, x, y span) span {
	size := func(x span) span { return powRange(powRow, x.Clip(0, inf), y) }
	switch {
	case x.Lo > 0:
		return size(x)
	case x.Hi < 0:
		return size(x.Neg()).Neg()
	case y.Lo <= 0:
		return whole.With(interval.Gap | interval.Jump)
	}
	return size(x).Hull(size(x.Neg()).Neg()).With(interval.Corner)
}

func binomialRange(o *Op, x, y span) span {
	unity := interval.Point(1)
	if k := y.Lo; y.IsPoint() && k == math.Trunc(k) && k >= 0 && k <= mostFactors {
		product := unity
		for i := range int(k) {
			product = product.Mul(x.Sub(interval.Point(float64(i)))).Div(interval.Point(float64(i + 1)))
		}
		return product
	}
	top, left, right := x.Add(unity), y.Add(unity), x.Sub(y).Add(unity)
	switch {
	case x.IsPoint() && y.IsPoint() && !math.IsNaN(binomial(x.Lo, y.Lo)):
		return o.at(x.Lo, y.Lo)
	case top.Lo <= 0 || left.Lo <= 0 || right.Lo <= 0 || math.IsInf(lgamma(top.Hi, 0), 0):
		return whole.With(interval.Gap)
	}
	return expRow.ends(lgammaRange(o, top, top).Sub(lgammaRange(o, left, left)).Sub(lgammaRange(o, right, right))).Clip(0, inf)
}

// EncloseEntropy encloses x*log(x), which as a product is unbounded near 0. It falls until x is 1/e.
func EncloseEntropy(x, log span) span {
	end := interval.Point(x.Hi)
	if x.Hi > 0.367 {
		return x.Mul(log).Clip(-0.36787944118, inf)
	}
	return x.Mul(log).Clip(end.Mul(Log.Enclose(end, end)).Lo, inf)
}
