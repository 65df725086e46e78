package roots

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/descent/internal/branch"
	"github.com/nadir/nadir/internal/exact"
	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/parallel"
)

// This file turns the places that the boxes leave into points.

type survey struct {
	Options
	branch.Equations
	strict []bool // of each row
	ctx    context.Context
}

// A finding is what high precision makes of a place.
type finding struct {
	Point
	root             *exact.Root // nil if there seems to be none
	isListed, isKink bool
}

func (s survey) report(census branch.Census) *Result {
	const nearest, mostDescribed = 10, 200 // points: listed of an endless number; given closed forms
	r := &Result{Points: []Point{}, Boxes: census.Boxes, Obstacle: Obstacle(census.Obstacle), Reach: math.Inf(1)}
	var places []branch.Place
	for _, p := range census.Places {
		if p.Kind == branch.Open {
			r.Reach = min(r.Reach, s.Distance(p.Box))
		} else {
			places = append(places, p)
		}
	}
	slices.SortStableFunc(places, func(a, b branch.Place) int { return cmp.Compare(s.Distance(a.Box), s.Distance(b.Box)) })
	if r.Obstacle == Multitude {
		count := 2 * nearest // some are met twice
		for count < len(places) && s.Distance(places[count].Box) <= s.Distance(places[count-1].Box)*(1+1e-9) {
			count++
		}
		r.Reach, places = min(r.Reach, s.Distance(places[count-1].Box)), places[:count]
	}
	s.Unknown(s.Unknowns) // the graph must not grow while threads read it
	findings := make([]finding, len(places))
	parallel.For(s.Equations.Threads, len(places), func(_, k int) { findings[k] = s.examine(places[k]) })

	var listed []finding
	for k, f := range findings {
		switch p := places[k]; {
		case p.Kind <= branch.AtMostOne && f.root != nil && !f.isKink || p.Kind == branch.OneRoot:
		case f.Curve:
			r.Obstacle = Curves
		case f.root == nil && s.isRemote(p.Box):
			r.Reach = min(r.Reach, s.Distance(p.Box))
		default:
			if r.Near = append(r.Near, f.At); f.isKink {
				r.Kinks = append(r.Kinks, f.At)
			}
		}
		if f.isListed {
			listed = append(listed, f)
		}
	}
	slices.SortStableFunc(listed, func(a, b finding) int { return slices.Compare(a.At, b.At) })
	listed = slices.CompactFunc(listed, func(a, b finding) bool { return slices.Equal(a.At, b.At) })
	parallel.For(s.Equations.Threads, len(listed), func(_, k int) { s.describe(&listed[k], len(listed) <= mostDescribed) })
	for _, f := range listed {
		r.Points = append(r.Points, f.Point)
	}
	switch {
	case r.Reach < math.Inf(1) && (r.Obstacle == "" || r.Obstacle == Effort && r.Reach > 0):
		r.Obstacle = Unbounded
	case r.Obstacle == "" && r.Near != nil:
		r.Obstacle = Precision
	}
	r.Complete = r.Obstacle == ""
	return r
}

// isRemote reports whether a place is a whole outlying region, where the equations underflow or overflow.
func (s survey) isRemote(box []interval.Interval) bool {
	return s.Distance(box) > 0 && slices.ContainsFunc(box[:s.Variables], func(x interval.Interval) bool { return x.Size() > 2*s.Distance(box) && x.Width() > x.Size()/2 })
}

// refine returns the root near some unknowns, or nil. For a curve it tries a round one first.
func (s survey) refine(z []float64, isCurve bool) *exact.Root {
	ctx := context.WithoutCancel(s.ctx) // what was found in time is listed
	if isCurve {
		for _, digits := range []int{1, 3, 17} {
			rounded := slices.Clone(z)
			for i, x := range z {
				rounded[i] = format.Round(x, digits)
			}
			if root := s.Near(z); root.PinFree(rounded) && root.Refine(ctx) && (digits == 17 || s.isAllowed(root)) {
				return root
			}
		}
	} else if root := s.Near(z); root.Refine(ctx) {
		return root
	}
	return nil
}

func (s survey) examine(p branch.Place) (f finding) {
	if f.root = s.refine(p.At, p.Kind == branch.Curve); f.root != nil {
		f.Curve = p.Kind == branch.Curve
	} else if p.Kind == branch.Curve { // a very flat root can pass for one
		f.root = s.refine(p.At, false)
	}
	if f.root == nil && p.Kind != branch.OneRoot { // on a step or at the edge of a domain, a root is likely to be round
		f.root = s.refine(roundest(p.Box), false)
	}
	z := p.At
	if f.root != nil && (f.Curve || isBeside(f.root.Point()[:s.Variables], p.Box)) {
		z = f.root.Point()
	} else if f.root = nil; p.Kind != branch.OneRoot {
		z = roundest(p.Box)
	}
	f.At, f.Multipliers = z[:s.Variables:s.Variables], z[s.Variables:]
	f.isListed = f.root != nil && s.isAllowed(f.root)
	if s.Objective == nil {
		f.Multipliers = nil
		return f
	}
	if f.isKink = s.isKink(z); f.isKink {
		f.isListed, f.Curve = false, false
	}
	if f.isListed {
		f.Value, f.Type = f.root.Float(s.Objective), s.classify(f.root, f.Curve)
		for _, z := range p.Others {
			if other := s.refine(z, true); other != nil && f.Curve {
				f.Type = alongCurve(f.Type, s.classify(other, true))
			}
		}
	}
	return f
}

// roundest returns the point of a box that has the fewest digits.
func roundest(box []interval.Interval) (z []float64) {
	for _, x := range box {
		at := 0.0
		for digits := 1; !x.Contains(at) && digits <= 17; digits++ {
			at = format.Round(min(max(x.Middle(), -math.MaxFloat64), math.MaxFloat64), digits)
		}
		z = append(z, at)
	}
	return z
}

func isBeside(z []float64, box []interval.Interval) bool {
	const roundings = 1e-12
	for i, x := range z {
		if margin := box[i].Width() + roundings*floats.Norm(z, math.Inf(1)); x < box[i].Lo-margin || x > box[i].Hi+margin {
			return false
		}
	}
	return true
}

// isAllowed reports whether a root is within the bounds and the inequalities, and the formula has a value there.
func (s survey) isAllowed(root *exact.Root) bool {
	for k, row := range s.Rows {
		if value := root.Float(row); !(value > 0 || value == 0 && !s.strict[k] && s.Sign == 0) {
			return false
		}
	}
	return slices.EqualFunc(s.Domain, root.Point()[:s.Variables], interval.Interval.Contains) && (s.Objective == nil || root.Of(s.Objective) != nil)
}

// isKink reports whether the gradient jumps at a point: its range is then as wide over a box that is far smaller.
func (s survey) isKink(z []float64) bool {
	const radius, smaller = 1e-7, 1e-5
	spread := func(radius float64) (width float64, isRough bool) {
		e, box := s.NewEncloser(), make([]interval.Interval, len(z))
		for i, x := range z {
			box[i] = interval.Point(x).Add(interval.Of(-radius, radius).Mul(interval.Point(max(math.Abs(x), radius))))
		}
		e.Move(box)
		for _, slope := range s.System.Equations {
			width, isRough = max(width, e.Of(slope).Width()), isRough || e.Of(slope).Flaws != 0
		}
		return width, (isRough || math.IsInf(width, 0)) && e.Of(s.Objective).Size() < math.Inf(1)
	}
	narrow, isRough := spread(radius * smaller)
	if !isRough {
		return false
	}
	wide, _ := spread(radius)
	return narrow > wide/2 || math.IsInf(narrow, 0)
}

func (s survey) describe(f *finding, wantsForms bool) {
	const effort = 4_000_000 // some milliseconds
	wanted := []*graph.Node{cmp.Or(s.Objective, s.Unknown(0))}
	for i := range s.Unknowns {
		wanted = append(wanted, s.Unknown(i))
	}
	written := func(texts []string) *format.Written {
		if s.Objective == nil {
			texts[0] = ""
		}
		return format.Write(texts[:1+s.Variables])
	}
	if wantsForms {
		forms := f.root.Forms(s.ctx, wanted, effort)
		f.Exact, f.ExactMultipliers = written(forms), forms[1+s.Variables:]
	}
	if s.Digits > 0 {
		f.Digits = written(f.root.Digits(s.ctx, wanted[:1+s.Variables], s.Digits))
	}
}
