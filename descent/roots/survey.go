package roots

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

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
	const mostDescribed = 200 // points that get closed forms
	r := &Result{Points: []Point{}, Boxes: census.Boxes, Obstacle: Obstacle(census.Obstacle), Reach: math.Inf(1)}
	places := s.choose(census.Places, r)
	s.Unknown(s.Unknowns) // the graph must not grow while threads read it
	findings, edges := make([]finding, len(places)), make([]*exact.System, len(places))
	for k, p := range places {
		if s.Objective == nil && (p.Kind == branch.Unsettled || p.Kind == branch.AtMostOne) {
			edges[k] = s.OnEdge(p.Box)
		}
	}
	parallel.For(s.Equations.Threads, len(places), func(_, k int) { findings[k] = s.examine(places[k], edges[k]) })

	var listed []finding
	for k, f := range findings {
		if s.noteDoubt(r, places[k], f); f.isListed {
			listed = append(listed, f)
		}
	}
	slices.SortStableFunc(listed, func(a, b finding) int { return slices.Compare(a.At, b.At) })
	listed = slices.CompactFunc(listed, func(a, b finding) bool { return slices.Equal(a.At, b.At) })
	if s.Variables > 1 {
		slices.SortStableFunc(listed, func(a, b finding) int { return cmp.Compare(a.Value, b.Value) })
	}
	parallel.For(s.Equations.Threads, len(listed), func(_, k int) { s.describe(&listed[k], len(listed) <= mostDescribed) })
	for _, f := range listed {
		r.Points = append(r.Points, f.Point)
	}
	switch {
	case r.Reach < math.Inf(1) && (r.Obstacle == "" || r.Obstacle == Effort):
		if r.Obstacle = Unbounded; s.IsBounded() || r.Reach < 1 {
			r.Obstacle = Effort
		}
	case r.Obstacle == "" && r.Near != nil:
		r.Obstacle = Precision
	}
	r.Complete = r.Obstacle == ""
	return r
}

// choose returns the places that are worth high precision, nearest first. The others limit the reach of a result.
func (s survey) choose(all []branch.Place, r *Result) (places []branch.Place) {
	const nearest, mostVague = 20, 200            // that are kept: of an endless number; of those that the boxes could not settle
	if s.IsBounded() && r.Obstacle == Multitude { // the first that were met lie the farthest apart
		r.Reach, all = 0, all[:nearest]
	}
	slices.SortStableFunc(all, func(a, b branch.Place) int { return cmp.Compare(a.Distance, b.Distance) })
	vague, edge := 0, math.Inf(1)
	isEndless := r.Obstacle == Multitude || r.Obstacle == Effort && !s.IsBounded() && s.Variables == 1 && len(all) > mostVague // double roots are not counted as they are met
	for _, p := range all {
		if p.Kind == branch.Unsettled {
			vague++
		}
		if p.Kind == branch.Open || p.Kind == branch.Unsettled && vague > mostVague || p.Distance > edge {
			r.Reach = min(r.Reach, p.Distance)
		} else if places = append(places, p); len(places) == nearest && isEndless {
			edge = p.Distance * (1 + closeness)
		}
	}
	return places
}

// closeness is the relative distance within which an unsettled place counts as a point.
const closeness = 1e-3

// noteDoubt records what a place leaves unproved.
func (s survey) noteDoubt(r *Result, p branch.Place, f finding) {
	radius := closeness * max(1, floats.Norm(f.At, math.Inf(1)))
	isClose := func(other []float64) bool { return floats.Distance(other, f.At, math.Inf(1)) <= radius }
	switch {
	case f.root != nil && (p.Kind == branch.OneRoot || p.Kind == branch.AtMostOne && !f.isKink):
	case f.Curve:
		r.Obstacle = Curves
	case slices.ContainsFunc(p.Box[:s.Variables], func(x interval.Interval) bool { return !(x.Width() <= min(radius, math.MaxFloat64)) }):
		r.Reach = min(r.Reach, p.Distance)
	case !slices.ContainsFunc(r.Near, isClose):
		r.Near = append(r.Near, f.At)
	}
	if f.isKink && !slices.ContainsFunc(r.Kinks, isClose) {
		r.Kinks = append(r.Kinks, f.At)
	}
}

// patient is the context of what must be done for a point to be listed, so that what was found in time is.
func (s survey) patient() context.Context { return context.WithoutCancel(s.ctx) }

// refine returns the root of a system that a start leads to, if that is beside a place; or nil.
func (s survey) refine(system *exact.System, start []float64, p branch.Place) *exact.Root {
	if root := system.Near(start); root != nil && root.Resolve(s.patient()) && isBeside(root.Point()[:s.Variables], p.Box) {
		return root
	}
	return nil
}

// refineOnCurve returns a root on the curve through some unknowns, with its free variables rounded to so many decimals; or nil.
func (s survey) refineOnCurve(z []float64, decimals int) *exact.Root {
	rounded := slices.Clone(z)
	for i, x := range z {
		rounded[i], _ = strconv.ParseFloat(strconv.FormatFloat(x, 'f', decimals, 64), 64)
	}
	if root := s.Near(z); root != nil && root.PinFree(rounded) && root.Refine(s.patient()) && s.isAllowed(root) {
		return root
	}
	return nil
}

// examine takes the system of the roots on an edge in the place, or nil.
func (s survey) examine(p branch.Place, edge *exact.System) (f finding) {
	const all = -1
	for _, decimals := range []int{0, 1, 3, all} {
		if p.Kind == branch.Curve && !f.Curve {
			f.root = s.refineOnCurve(p.At, decimals)
			f.Curve = f.root != nil && isBeside(f.root.Point()[:s.Variables], p.Box) && s.isOnCurve(f.root)
		}
	}
	if !f.Curve { // a very flat root can pass for one
		f.root = s.refine(s.System, p.At, p)
	}
	if f.root == nil && edge != nil {
		f.root = s.refine(edge, p.At, p)
	}
	z := p.At
	if f.root == nil && p.Kind != branch.OneRoot { // at a kink, a root is likely to be round
		z = roundest(p.Box)
		f.root = s.refine(s.System, z, p)
	}
	if f.root != nil {
		z = f.root.Point()
	}
	f.At, f.Multipliers = z[:s.Variables:s.Variables], z[s.Variables:]
	f.isListed = f.root != nil && s.isAllowed(f.root)
	if s.Objective == nil {
		f.Multipliers = nil
		return f
	}
	isRough := s.isRough(z)
	if f.isKink = isRough && s.isKink(z); f.isKink {
		f.isListed, f.Curve = false, false
	}
	if f.isListed {
		f.Value, f.Type = f.root.Float(s.Objective), s.classify(f.root, f.Curve, isRough)
	}
	return f
}

// isOnCurve reports whether a root has others a little way off. Rounding a free variable may have hit a flat root that has none.
func (s survey) isOnCurve(root *exact.Root) bool {
	z := root.Point()
	return slices.ContainsFunc(root.Free(), func(direction []float64) bool {
		return slices.ContainsFunc([]float64{closeness, -closeness}, func(step float64) bool {
			beside := slices.Clone(z)
			floats.AddScaled(beside[:s.Variables], step*max(1, floats.Norm(z, 2)), direction)
			other := s.Near(beside)
			other.Pin(exact.Pivots([][]float64{direction}), beside)
			return other.Refine(s.patient())
		})
	})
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
	formulas := s.System.Equations
	if s.Objective != nil {
		formulas = append(slices.Clone(formulas[s.Variables:]), s.Objective)
	}
	return slices.EqualFunc(s.Domain, root.Point()[:s.Variables], interval.Interval.Contains) && root.HasValues(formulas...)
}

// These are relative distances from a point.
const far, near = 1e-7, 1e-12

// isRough reports whether the formula has a finite value at a point, and may lack a first or a second derivative there.
func (s survey) isRough(z []float64) bool {
	around, box := s.NewEncloser(), make([]interval.Interval, len(z))
	for i, x := range z {
		box[i] = interval.Point(x).Add(interval.Of(-near, near).Mul(interval.Point(max(math.Abs(x), far))))
	}
	around.Move(box)
	return around.Of(s.Objective).Size() < math.Inf(1) &&
		slices.ContainsFunc(slices.Concat(append(slices.Clip(s.Jacobian), s.System.Equations)...), func(n *graph.Node) bool { return around.Of(n).Flaws != 0 })
}

// isKink reports whether the gradient fails to shrink on the way to a point.
func (s survey) isKink(z []float64) bool {
	steepest := func(distance float64) (slope float64) {
		for k := range 2 * s.Variables {
			w := s.NewWalker()
			w.Point = slices.Clone(z)
			w.Point[k/2] += float64(1-2*(k%2)) * distance * max(math.Abs(z[k/2]), far)
			for _, n := range s.System.Equations {
				if size := math.Abs(w.Value(n)); size > slope {
					slope = size
				}
			}
		}
		return slope
	}
	return steepest(near) > steepest(far)/2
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
