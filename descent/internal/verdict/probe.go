package verdict

import (
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/nonsmooth"
	"github.com/nadir/nadir/descent/internal/problem"
)

// This file examines points that the curvature does not settle, by looking at values along rays.

// A ray is what lies in one direction from a point.
type ray struct {
	lower bool    // it held a lower point, which was taken
	rise  float64 // the multiple of the direction at which it first rose; +Inf if it never did
	order float64 // the power of the distance with which it rose; 0 at a jump or an edge
	edge  bool    // the function ends
	shut  bool    // a bound is in the way at once
}

const (
	kinkOrder = 1.6 // between the 1 of a corner and the 2 of a smooth minimum, and above x^1.5, which has no curvature
	clearly   = 16  // times the noise: a change that has a digit of its own
	growth    = 8   // of each step along a ray or a valley over the one before
)

func (r ray) isKink() bool  { return !r.shut && finite(r.rise) && r.order < kinkOrder }
func (r ray) isLevel() bool { return !r.shut && !finite(r.rise) }

// reach returns the multiples of direction that are barely resolved, and that cross the whole neighbourhood.
func (j Judge) reach(p *local.Point, direction []float64) (least, most float64) {
	const (
		lastDigits = 1e-13 // of a variable
		atZero     = 1e-30 // of its scale, where it has no digits
		within     = 1e-3  // of a variable that is smaller still, so that the ray starts on its side of zero
	)
	least, most = math.Inf(1), math.Inf(1)
	for i, d := range direction {
		if d != 0 {
			resolved := max(lastDigits*math.Abs(p.X[i]), atZero*j.Scale[i])
			if p.X[i] != 0 {
				resolved = min(resolved, max(within*math.Abs(p.X[i]), j.Scale[i]/problem.ExtremeScale))
			}
			least = min(least, resolved/math.Abs(d))
			most = min(most, j.Length(i, p.X[i])/math.Abs(d))
		}
	}
	return least, most
}

// cast follows a ray from p, with steps that grow from the rounding level. If it finds lower ground, p moves there.
func (j Judge) cast(p *local.Point, sign float64, direction []float64) ray {
	const (
		sheer = 1e-3 // stands for the order of a rise that does not grow
		hair  = 1e-7 // of the neighbourhood; a rise nearer than this may come from just leaving a kink
	)
	r, q := ray{rise: math.Inf(1), shut: true}, &j.Spare
	least, most := j.reach(p, direction)
	lowest, best, first := p.Value, 0.0, 0.0
	for t := least; t <= most && finite(t) && !j.Exhausted(); t *= growth {
		if moved := j.Along(q.X, p.X, sign*t, direction); !moved {
			continue
		}
		r.shut, q.Value = false, j.Value(q.X)
		if math.Abs(q.Value-p.Value) <= 2*p.Noise {
			continue
		}
		if best > 0 && q.Value >= lowest {
			break
		}
		if q.Value < lowest {
			j.Evaluate(q)
			if q.Below(p) {
				lowest, best = q.Value, t
			}
			continue
		}
		switch gain := q.Value - p.Value; {
		case first > 0 && r.order == 0 && finite(gain) && finite(first):
			r.order = max(math.Log(gain/first)/math.Log(t/r.rise), sheer)
		case first == 0 && gain > clearly*p.Noise:
			j.Evaluate(q)
			if gain > clearly*q.Noise {
				r.rise, r.edge, first = t, !finite(gain), gain
				most = max(most, growth*t)
			}
		}
		if (r.order > 0 || r.edge) && t > hair*most {
			break
		}
	}
	r.lower = best > 0
	if r.lower {
		j.Along(p.X, p.X, sign*best, direction)
		j.Evaluate(p)
	}
	return r
}

// examine probes around p. It returns nil if it moved p lower, and otherwise
// the verdict. If the descent is crawling, it does not stop at the first gain.
func (j Judge) examine(p *local.Point, soft [][]float64, crawling bool) *Verdict {
	start := p.Clone()
	var kink, edge, level bool
	lower := false
	directions := j.directions(p, soft)
	rises := make([]float64, len(directions))
	for k, direction := range directions {
		for _, sign := range []float64{1, -1} {
			r := j.cast(p, sign, direction)
			lower, kink, edge, level = lower || r.lower, kink || r.isKink(), edge || r.edge, level || r.isLevel()
			if !r.shut {
				rises[k] = max(rises[k], r.rise)
			}
		}
	}
	// Rays along every axis and every soft direction show all that there is to a smooth point, if the curvature is known whole.
	thorough := j.N <= problem.Dense
	if kink {
		thorough = nonsmooth.Descend(j.Evaluator, p) && thorough
	}
	j.approach(p)
	lower = lower || p.Below(start)
	if lower && !crawling {
		return nil
	}
	if v := j.pole(p); v != nil && !lower {
		return v
	}

	// A valley may bend away from every ray, so follow its floor.
	free := make([]bool, j.N)
	for _, walk := range j.walks(p, soft, rises, kink) {
		for _, sign := range []float64{1, -1} {
			v, moved := j.walk(p, walk.variable, sign*walk.step, kink, free)
			if v != nil || moved {
				return v
			}
		}
	}
	if lower {
		j.round(p, true) // it may be creeping towards zero
		return nil
	}
	if v, moved := j.outward(p, kink); v != nil || moved {
		return v
	}
	if v := j.hole(p); v != nil {
		return v
	}
	if p.Value < -problem.Overflowing || j.isOnHorizon(p) {
		return j.stopped(p, Precision)
	}

	j.round(p, kink)
	if v := j.hole(p); v != nil { // one that takes several variables shows once all but the last are there
		return v
	}
	if !thorough && !(j.convex && !kink) {
		return j.stopped(p, Unverified)
	}
	v := j.verdictAt(p, Optimal)
	for i, moves := range free {
		if moves {
			v.Free = append(v.Free, i)
		}
	}
	v.Boundary, v.Plateau, v.Blank = v.Boundary || edge, level, len(soft) >= min(j.N, problem.Dense)
	switch {
	case v.Free != nil:
		v.Kind = Flat
	case kink:
		v.Kind = Kink
	default:
		v.Kind = Inconclusive
	}
	return v
}

// directions lists the rays to cast: the soft directions, the axes, and some blends of them.
func (j Judge) directions(p *local.Point, soft [][]float64) [][]float64 {
	directions := slices.Clone(soft)
	var axes [][]float64
	if j.N <= problem.Dense {
		for i := range j.N {
			axes = append(axes, j.Axis(i))
		}
	} else if !j.attains || len(soft) == 0 { // too many to try singly
		downhill, outward := make([]float64, j.N), make([]float64, j.N)
		for i, g := range p.Gradient {
			outward[i] = p.X[i] - j.Anchor(i)
			if g != 0 && !j.Held(p, i) {
				downhill[i] = -math.Copysign(j.Length(i, p.X[i]), g)
			}
		}
		axes = [][]float64{downhill, outward, j.Axis(j.Random.Below(j.N))}
	}
	directions = append(directions, axes...)
	// Blends find what no single direction shows, as for x*y*z at the origin.
	const blends = 16 // each is tried both ways, so a cubic form cannot hide, and a quartic one seldom
	for k := 0; k < blends && len(soft) > 1; k++ {
		blend := make([]float64, j.N)
		for _, direction := range soft {
			_, most := j.reach(p, direction)
			weight := most * j.Random.Uniform(-1, 1)
			for i, d := range direction {
				blend[i] += weight * d
			}
		}
		for i, x := range p.X {
			if j.OnBound(i, x) { // point inwards
				blend[i] = math.Copysign(blend[i], j.Lower[i]/2+j.Upper[i]/2-x)
			}
		}
		directions = append(directions, blend)
	}
	return directions
}
