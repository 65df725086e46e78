package verdict

import (
	"cmp"
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/internal/interval"
)

// This file judges descents that fall into a pole, or near a point where the function has no value.

// landmarks returns the places in variable i that a descent can near without end: zero and the bounds.
func (j Judge) landmarks(i int) []float64 {
	marks := slices.Compact([]float64{j.Lower[i], j.Anchor(i), j.Upper[i]})
	return slices.DeleteFunc(marks, func(x float64) bool { return math.Abs(x) >= problem.Horizon })
}

// suspects returns the variables to try one by one for a pole or a hole: all, if they are few. Among many, it takes
// the one whose slope has the most noise, and the one nearest to zero without being so. A singular place shows as one or the other.
func (j Judge) suspects(p *local.Point) (variables []int) {
	if j.N <= problem.Dense {
		for i := range j.N {
			variables = append(variables, i)
		}
		return variables
	}
	noise, noisiest, least := j.GradientNoise(p.X), 0, 0
	for i, x := range p.X {
		if noise[i] > noise[noisiest] || math.IsNaN(noise[i]) {
			noisiest = i
		}
		if x != 0 && (math.Abs(x) < math.Abs(p.X[least]) || p.X[least] == 0) {
			least = i
		}
	}
	return []int{noisiest, least}
}

// approach moves variables that are close to a landmark closer still, by powers of ten, while that is lower.
func (j Judge) approach(p *local.Point) {
	const boldest = 1e-24 // shrinking; it doubles its exponent, so a dozen steps reach the least number
	for _, i := range j.suspects(p) {
		for _, mark := range j.landmarks(i) {
			q := &j.Spare
			for shrink := 1 / decades; p.X[i] != mark && math.Abs(p.X[i]-mark) < j.Scale[i]/decades; shrink = max(shrink*shrink, boldest) {
				copy(q.X, p.X)
				q.X[i] = mark + (p.X[i]-mark)*shrink
				j.Evaluate(q)
				if !q.Below(p) {
					break
				}
				p.Set(q)
			}
		}
	}
}

// pole returns the verdict if p is next to one: if the function gains no less
// in the nearest factor of a thousand in distance than in the next.
func (j Judge) pole(p *local.Point) *Verdict {
	const (
		atZero    = 1e-12  // of its scale: a variable this small is taken to be heading for zero
		least     = 1e-300 // distance
		logarithm = 0.9    // of the far gain, for the near one; a logarithm gives 1, and any root less
		real      = 1e-9   // of the value: a gain that is no rounding
		onward    = 0.3    // of the near gain, for that from p itself
		steep     = 10     // times the near gain: what the slope at p must promise over the first distance
	)
	if j.continuous {
		return nil
	}
	x := slices.Clone(p.X)
	for _, i := range j.suspects(p) {
		distance, limit := decades*problem.Epsilon*math.Abs(p.X[i]), format.Round(p.X[i], format.Shown)
		if math.Abs(p.X[i]) < atZero*j.Scale[i] {
			distance, limit = decades*math.Abs(p.X[i])+least, 0
			if j.risesNearZero(p, i) {
				continue
			}
		}
		for _, sign := range []float64{1, -1} {
			var values [3]float64
			for k, t := range [...]float64{1, decades, decades * decades} {
				x[i] = j.Clamp(i, p.X[i]+sign*t*distance)
				values[k] = j.Value(x)
			}
			near, far := values[1]-values[0], values[2]-values[1]
			gentle := math.Abs(p.Gradient[i])*distance < steep*near && p.Gradient[i] != 0 || p.Gradient[i] == 0 && limit != 0
			if !j.OnBound(i, x[i]) && finite(far) && far >= 0 && near > logarithm*far && near > real*math.Abs(values[1]) && values[0]-p.Value > onward*near && !gentle {
				return cmp.Or(j.blurredHole(p, i, limit, true), j.escaping(p, Unbounded, i, limit)) // the gains may be only cancellation
			}
		}
		x[i] = p.X[i]
	}
	return nil
}

// risesNearZero reports whether p is in a narrow well beside zero in variable i, as in x^2*y/(x^4 + y^2). A rise that the last digits
// of the other variables account for is none: log(s) + (m - 3)^2/s^2 has such a well in s wherever m misses 3 by a rounding.
func (j Judge) risesNearZero(p *local.Point, i int) bool {
	q := p.Clone()
	q.X[i] = j.Clamp(i, p.X[i]/decades)
	j.Evaluate(q)
	return finite(q.Value) && q.Value > p.Value+clearly*(p.Noise+q.Noise)
}

// hole returns the verdict if p nears a place where the function has no value,
// or jumps up, as sin(x)/x and x*log(x) do at 0.
func (j Judge) hole(p *local.Point) *Verdict {
	const (
		near    = 1e-5  // of the length: values alone bring a descent this close
		digits  = 4     // of a place that someone has typed
		blurred = 1e-13 // of the value: with more noise, a descent may stop anywhere on the way
	)
	if j.continuous {
		return nil
	}
	q := p.Clone()
	var boxes [][]interval.Interval
	if j.N <= fewVariables {
		boxes = j.singularities()
	}
	for _, i := range j.suspects(p) {
		x, marks := p.X[i], j.landmarks(i)
		landmarks := len(marks)
		for kept := 1; kept <= digits; kept++ {
			marks = append(marks, j.Clamp(i, format.Round(x, kept)))
		}
		for _, box := range boxes {
			if box[i].Width() < near*j.Length(i, x) {
				marks = append(marks, box[i].Middle())
			}
		}
		for k, mark := range slices.Compact(marks) {
			isNear := math.Abs(x-mark) <= near*j.Length(i, x)
			if x == mark || !isNear && p.Noise <= blurred*math.Abs(p.Value) {
				continue
			}
			if v := j.blurredHole(p, i, mark, isNear); v != nil {
				return v
			}
			if isNear && j.isHole(p, q, i, mark, k < landmarks) {
				return j.escaping(p, NotAttained, i, mark)
			}
		}
		q.X[i] = x
	}
	return nil
}

// jump is the least share of the value that counts as one.
const jump = 1e-6

// isHole reports whether the function stays as low as p while variable i nears a mark, and is higher or has no value there. q is a copy of p.
func (j Judge) isHole(p, q *local.Point, i int, mark float64, landmark bool) bool {
	const (
		sudden = 1e6  // times what the slope accounts for
		past   = 1e-9 // of the place: a step beyond it that rounding does not undo
	)
	x := p.X[i]
	q.X[i] = mark
	if j.Value(q.X) <= p.Value+jump*math.Abs(p.Value) {
		return false
	}
	j.Evaluate(q)
	if !p.Below(q) {
		return false
	}
	there := q.Value
	q.X[i] = mark + (x-mark)/decades
	if q.X[i] == mark {
		q.X[i] = x
	}
	j.Evaluate(q)
	if p.Below(q) || j.turnsBack(q, i, mark) {
		return false
	}
	if finite(there) {
		return there-p.Value > jump*math.Abs(p.Value)+sudden*math.Abs(p.Gradient[i]*(x-mark))
	}
	// The rim of a root is no hole, though rounding may put the mark outside it.
	q.X[i] = j.Clamp(i, mark-math.Copysign(max(math.Abs(x-mark), past*math.Abs(x)), x-mark))
	return landmark || finite(j.Value(q.X))
}

// turnsBack reports whether, nearer still to a mark, the slope points away from it. The
// minimum is then only very close, as for x*log(x) + 40x, and the values cannot show it.
func (j Judge) turnsBack(p *local.Point, i int, mark float64) bool {
	const much = 1e-60 // nearer; the slope of x*log(x) changes by 138
	q := p.Clone()
	if nearer := mark + (p.X[i]-mark)*much; nearer != mark {
		q.X[i] = nearer
	}
	j.Slope(q)
	return finite(q.Value) && -q.Gradient[i]*math.Copysign(1, q.X[i]-mark) > twoDigits*j.GradientNoise(q.X)[i]
}
