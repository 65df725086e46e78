package compiled

import (
	"fmt"
	"math"
	"strings"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/op"
)

// Fault says why f has no finite value at x, naming the subexpression. It returns "" if it has one.
func (f *Function) Fault(x []float64) string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, row := range f.looped.Rows {
		w, finite := f.looped.NewWalker(), true
		w.Point = x
		w.Each(row.Loop, func() bool {
			value := w.Value(row.Node)
			finite = lanes.Finite(value)
			return finite
		})
		if !finite {
			return describe(w)
		}
	}
	return ""
}

// describe words the first operation that failed in a walk.
func describe(w *graph.Walker) string {
	n := w.Fault
	if n == nil || n.Source == nil {
		return "the value overflows"
	}
	text := n.Source.String()
	if runes := []rune(text); len(runes) > 80 {
		text = string(runes[:77]) + "..."
	}
	a, b := w.FaultArgs[0], w.FaultArgs[1]
	switch {
	case n.Op == op.Div && b == 0 || n.Op == op.Pow && a == 0:
		return text + " divides by zero"
	case math.IsInf(n.Op.Value(a, b), 0) && math.Abs(a) > 1 || n.Op == op.Div || n.Op == op.Mul:
		return text + " overflows"
	case n.Op == op.Pow && a < 0:
		return fmt.Sprintf("%s raises %.4g to a fractional power", text, a)
	case n.Op.Arity() == 1 && !strings.ContainsFunc(n.Source.Args[0].String(), func(r rune) bool { return r > '9' }):
		return text + " has no real value"
	case n.Op.Arity() == 1:
		return fmt.Sprintf("%s is %s(%.4g), which has no real value", text, n.Op.Name, a)
	}
	return fmt.Sprintf("%s is %s(%.4g, %.4g), which has no real value", text, n.Op.Name, a, b)
}
