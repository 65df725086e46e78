package op_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/op"
)

// eachBox visits random ranges for the arguments of every primitive, with a way to draw points from them.
func eachBox(visit func(o *op.Op, x, y interval.Interval, draw func() (x, y float64))) {
	r := rand.New(rand.NewPCG(1, 2))
	span := func() interval.Interval {
		a, b := math.Round(16*r.NormFloat64())/8, math.Round(16*r.NormFloat64())/8
		if r.IntN(3) == 0 {
			b = a
		}
		return interval.Of(min(a, b), max(a, b))
	}
	for i := range op.Table {
		for range 400 {
			o, x, y := &op.Table[i], span(), span()
			if o.Arity() == 1 {
				y = x
			}
			visit(o, x, y, func() (a, b float64) {
				a, b = x.Lo+r.Float64()*(x.Hi-x.Lo), y.Lo+r.Float64()*(y.Hi-y.Lo)
				if o.Arity() == 1 {
					b = a
				}
				return a, b
			})
		}
	}
}

func TestEveryBendHolds(t *testing.T) {
	eachBox(func(o *op.Op, x, y interval.Interval, draw func() (float64, float64)) {
		domain := o.DomainAt(y)
		if x.Lo < domain.Lo || x.Hi > domain.Hi || o == op.Hold {
			return
		}
		bend := o.BendOver(x, y)
		for range 20 {
			x1, y1 := draw()
			x2, y2 := draw()
			a, b := o.Value(x1, y1), o.Value(x2, y2)
			above, rounding := (a+b)/2-o.Value((x1+x2)/2, (y1+y2)/2), 1e-12*(math.Abs(a)+math.Abs(b))
			if bend&op.Convex != 0 && above < -rounding || bend&op.Concave != 0 && above > rounding {
				t.Fatalf("%s over %v, %v has bend %d, but a chord lies %g above it", o.Name, x, y, bend, above)
			}
		}
	})
}

func TestNarrowingLosesNoPoint(t *testing.T) {
	eachBox(func(o *op.Op, x, y interval.Interval, draw func() (float64, float64)) {
		a, b := draw()
		value := o.Value(a, b)
		if !lanes.Finite(value) || o == op.Chain {
			return
		}
		if !o.DomainAt(y).Contains(a) {
			t.Fatalf("%s(%g, %g) is %g, outside the domain %v", o.Name, a, b, value, o.DomainAt(y))
		}
		margin := 1e-9 * (1 + math.Abs(value))
		if nx, ny := o.Narrow(interval.Of(value-margin, value+margin), x, y); !nx.Contains(a) || o.Arity() == 2 && !ny.Contains(b) {
			t.Fatalf("%s(%g, %g) is %g, but its arguments narrow to %v, %v", o.Name, a, b, value, nx, ny)
		}
	})
}
