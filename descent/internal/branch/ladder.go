package branch

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/tape"
)

// Towards infinity x^4 - x^2 is ∞ - ∞. But it rises if one derivative does throughout, and those below it do on the near face of the box.

// ladders returns for each unbounded variable a tape of a node and its derivatives by that, a stage for each.
func ladders(g *graph.Graph, root *graph.Node, domain []interval.Interval, slot func(*graph.Node) int) []*tape.Ranges {
	const height, mostVariables, mostNodes = 8, 20, 3000 // derivatives can grow exponentially, and each variable has its own
	tapes := make([]*tape.Ranges, len(domain))
	for i, x := range domain {
		if x.Width() < math.Inf(1) || len(domain) > mostVariables {
			continue
		}
		stages := [][]*graph.Node{{root}}
		for last, limit := root, g.Len()+mostNodes; len(stages) <= height && last.Active && g.Len() < limit; {
			last = g.Partials(g.Gradient(last), len(domain), slot)[i]
			stages = append(stages, []*graph.Node{last})
		}
		tapes[i] = tape.CompileRanges(len(domain), slot, stages...)
	}
	return tapes
}

// A climber runs ladders on one thread.
type climber struct {
	ladders []*tape.Ranges
	rungs   []*tape.Enclosure
}

func newClimber(ladders []*tape.Ranges) climber {
	return climber{ladders, make([]*tape.Enclosure, len(ladders))}
}

// climbs reports whether sign times the node only rises as variable i goes out to infinity in a direction, 1 or -1.
func (c climber) climbs(box []interval.Interval, i int, direction, sign float64) bool {
	if c.ladders[i] == nil {
		return false
	}
	if c.rungs[i] == nil {
		c.rungs[i] = c.ladders[i].NewEnclosure()
	}
	e, top := c.rungs[i], 0
	outward := func(order int) bool {
		d := e.Output(order, 0)
		if sign*math.Pow(direction, float64(order)) < 0 {
			d = d.Neg()
		}
		return d.Flaws == 0 && d.Lo >= 0
	}
	e.Start(box)
	for top = 1; ; top++ {
		if top == e.Stages() || e.Output(top-1, 0).Flaws != 0 {
			return false
		}
		e.Continue(top)
		if outward(top) {
			break
		}
	}
	e.Start(nearFace(box, i, direction))
	for order := 1; order < top; order++ {
		e.Continue(order)
		if !outward(order) {
			return false
		}
	}
	return true
}

func nearFace(box []interval.Interval, i int, direction float64) []interval.Interval {
	face := slices.Clone(box)
	if face[i] = interval.Point(box[i].Lo); direction < 0 {
		face[i] = interval.Point(box[i].Hi)
	}
	return face
}
