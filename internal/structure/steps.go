package structure

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/op"
)

// A Step is a node that jumps, such as a floor or a comparison. Fixing its variable, and keeping
// its row to where the node has that value, picks a continuous piece of the source.
type Step struct {
	Variable, Row int
	op            *op.Op
	argument      Form // of the source
}

// step returns the variable that stands for node k.
func (l *lifter) step(k int) Form {
	n := &l.source.Nodes[k]
	argument := l.combine(1, n.Args[0], -1, n.Args[1])
	variable, form := l.addVariable(single(^Ref(k)), interval.All)
	row := l.addRow(l.rewrite(argument), interval.All, -1)
	l.Steps, l.Corners = append(l.Steps, Step{variable, row, n.Op, argument}), append(l.Corners, Corner{Rows: []int{row}, Need: 1})
	return form
}

// Pieces returns the range for each step's row at a point of the source. It includes the ends, which may belong to the next piece.
func (l *Lifted) Pieces(x []float64) (pieces []interval.Interval) {
	values := l.source.valuesAt(x)
	for _, s := range l.Steps {
		at := s.argument.value(values)
		value := s.op.Value(at, 0)
		switch above, below := s.op.Value(1, 0), s.op.Value(-1, 0); {
		case s.op.Name == "floor":
			pieces = append(pieces, interval.Of(value, value+1))
		case s.op.Name == "ceil":
			pieces = append(pieces, interval.Of(value-1, value))
		case at > 0 || at == 0 && value == above:
			pieces = append(pieces, interval.Of(0, math.Inf(1)))
		case at < 0 || value == below:
			pieces = append(pieces, interval.Of(math.Inf(-1), 0))
		default:
			pieces = append(pieces, zero)
		}
	}
	return pieces
}

// HasSteps reports whether the model jumps anywhere.
func (m *Model) HasSteps() bool {
	return slices.ContainsFunc(m.Nodes, func(n Node) bool { return n.isStep() && n.Op != op.Hold })
}
