package graph

import (
	"math"

	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/op"
)

// Intervals is the [Arithmetic] whose results hold every true value.
type Intervals struct{}

// An Encloser evaluates a graph on intervals.
type Encloser = Evaluator[interval.Interval]

// NewEncloser returns an encloser for the nodes that g has now.
func (g *Graph) NewEncloser() *Encloser { return NewEvaluator[interval.Interval](g, Intervals{}) }

func (Intervals) Exact(x float64) interval.Interval  { return interval.Point(x) }
func (Intervals) Constant(n *Node) interval.Interval { return n.Enclosure() }

func (Intervals) Datum(x float64) interval.Interval {
	const doubt = 0x1p-49 // an entry may have been a decimal, or a formula of a few roundings
	switch {
	case math.IsNaN(x):
		return interval.Empty
	case isWhole(x):
		return interval.Point(x)
	}
	return interval.Point(x).Mul(interval.Of(1-doubt, 1+doubt))
}

func (Intervals) Apply(o *op.Op, x, y interval.Interval) interval.Interval { return o.Enclose(x, y) }

func (Intervals) Branches(truth interval.Interval) (yes, no bool) { return truth.Hi > 0, truth.Lo <= 0 }

func (Intervals) Select(truth, yes, no interval.Interval) interval.Interval {
	return interval.Select(truth, yes, no)
}

// isWhole reports whether x is a whole number that no rounding has made so.
func isWhole(x float64) bool { return x == math.Trunc(x) && math.Abs(x) < 1<<53 }
