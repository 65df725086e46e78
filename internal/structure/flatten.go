package structure

import (
	"cmp"
	"context"
	"slices"

	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/op"
)

// A flattener walks a graph from its roots, through every iteration of its loops, and collects the linear parts.
type flattener struct {
	builder
	*Model
	ctx      context.Context
	walker   *graph.Walker
	users    []uint8    // by ID, up to 2
	known    []known    // by ID
	constant float64    // of the form under way
	latest   table[Ref] // the last node that begins with each, or 0
	earlier  []Ref      // by node, the one before it that begins alike
	failed   bool       // time ran out, or a factor is not a number
}

// known is what a graph's node came to in one iteration of its loop.
type known struct {
	stamp int
	form  Form
}

// Flatten returns the model for minimizing sign times f within bounds, with those of its rows that keep accepts.
// It returns nil if ctx ends first, or a constant in the formula has no value.
func Flatten(ctx context.Context, f *compiled.Function, sign float64, lower, upper []float64, keep func(row int) bool) *Model {
	g := f.Graph()
	l := &flattener{Model: &Model{Bounds: make([]interval.Interval, len(lower))}, ctx: ctx, walker: f.Walker()}
	for i := range l.Bounds {
		l.Bounds[i] = interval.Of(lower[i], upper[i])
	}
	l.countUsers(g.Rows)
	l.Objective = l.form(g.Rows[0].Node, sign)
	rows, k := f.Rows(), 0
	for _, row := range g.Rows[1:] {
		l.walker.Each(row.Loop, func() bool {
			if keep(k) {
				l.Rows = append(l.Rows, Row{l.form(row.Node, 1), interval.Of(rows.Range(k)), k})
			}
			k++
			return !l.failed
		})
	}
	if l.failed {
		return nil
	}
	return l.Model
}

func (l *flattener) countUsers(rows []graph.Row) {
	var roots []*graph.Node
	for _, row := range rows {
		roots = append(roots, row.Node)
	}
	nodes := graph.Reachable(roots, func(n *graph.Node) bool { return !n.Active })
	size := nodes[len(nodes)-1].ID + 1
	l.users, l.known = make([]uint8, size), make([]known, size)
	use := func(n *graph.Node, from *graph.Loop) {
		l.users[n.ID] = min(l.users[n.ID]+1, 2)
		if n.Loop != from { // in each iteration of an inner loop
			l.users[n.ID] = 2
		}
	}
	for _, row := range rows {
		use(row.Node, row.Loop)
	}
	for _, n := range nodes {
		for _, arg := range n.Operands() {
			if n.Reduces() {
				use(arg, n.Over)
			} else {
				use(arg, n.Loop)
			}
		}
	}
}

// form returns a multiple of n.
func (l *flattener) form(n *graph.Node, factor float64) Form {
	return l.collect(func() { l.add(n, factor) })
}

func (l *flattener) collect(add func()) Form {
	height, outer := len(l.stack), l.constant
	l.constant = 0
	add()
	form := l.pop(height, l.constant)
	l.constant = outer
	return form
}

// add adds a multiple of n to the form under way.
func (l *flattener) add(n *graph.Node, factor float64) {
	switch {
	case !lanes.Finite(factor):
		l.failed = true
	case !n.Active:
		l.constant += factor * l.walker.Value(n)
	case n.Kind == graph.Load:
		l.push(Ref(l.walker.Place(n)), factor)
	case l.users[n.ID] < 2:
		l.expand(n, factor)
	default:
		form := l.shared(n)
		l.constant += factor * form.Constant
		for _, t := range form.Terms {
			l.push(t.Of, factor*t.Factor)
		}
	}
}

// shared returns the form of a node that has several users. A long one gets a name, or copies of it could fill the memory.
func (l *flattener) shared(n *graph.Node) Form {
	const longest = 8 // terms that are cheaper to copy
	if stamp := l.walker.Stamp(n.Loop); l.known[n.ID].stamp != stamp {
		form := l.collect(func() { l.expand(n, 1) })
		if len(form.Terms) > longest {
			form = single(l.emit(nil, form, Form{}))
		}
		l.known[n.ID] = known{stamp, form}
	}
	return l.known[n.ID].form
}

// emit returns a node, which is a new one unless a neighbouring iteration or another row has just made the same.
func (l *flattener) emit(o *op.Op, x, y Form) Ref {
	const searched = 4 // of the latest nodes that begin with the same term
	var latest *Ref
	if first := cmp.Or(x.first(), y.first()); first != nil {
		latest = l.latest.grown(first.Of)
		for r, count := *latest, 0; r != 0 && count < searched; r, count = l.earlier[^r], count+1 {
			if n := l.node(r); n.Op == o && n.Args[0].equals(x) && n.Args[1].equals(y) {
				return r
			}
		}
	} else {
		latest = new(Ref)
	}
	l.earlier, *latest = append(l.earlier, *latest), ^Ref(len(l.Nodes))
	if len(l.Nodes) == cap(l.Nodes) { // append would grow a long list by only a quarter
		l.Nodes = slices.Grow(l.Nodes, len(l.Nodes))
	}
	l.Nodes = append(l.Nodes, Node{o, [2]Form{x, y}})
	return ^Ref(len(l.Nodes) - 1)
}

func (l *flattener) expand(n *graph.Node, factor float64) {
	switch a, b := n.Args[0], n.Args[1]; {
	case n.Reduces():
		l.reduce(n, factor)
	case n.Kind == graph.Select && !a.Active:
		l.add(n.Args[int(lanes.SelectOf(min(l.walker.Value(a), 1), 1, 2))%3], factor)
	case n.Kind == graph.Select:
		truth := l.form(a, 1)
		l.push(l.emit(op.Chain, truth, l.form(b, 1)), factor)
		l.push(l.emit(op.Chain, l.combine(-1, truth, 1, Form{Constant: 1}), l.form(n.Args[2], 1)), factor)
	case n.Op == op.Add:
		l.add(a, factor)
		l.add(b, factor)
	case n.Op == op.Sub:
		l.add(a, factor)
		l.add(b, -factor)
	case n.Op == op.Neg:
		l.add(a, -factor)
	case (n.Op == op.Mul || n.Op == op.Chain) && !a.Active:
		l.add(b, factor*l.walker.Value(a))
	case (n.Op == op.Mul || n.Op == op.Chain) && !b.Active:
		l.add(a, factor*l.walker.Value(b))
	case n.Op == op.Div && !b.Active:
		l.add(a, factor/l.walker.Value(b))
	case n.Op == op.Div && !a.Active: // with its sign outside, where the rules of curvature see it
		l.push(l.emit(op.Div, Form{Constant: 1}, l.form(b, 1)), factor*l.walker.Value(a))
	case n.Op == op.Mul:
		x, y := l.form(a, 1), l.form(b, 1)
		outside := takeSign(&x) * takeSign(&y)
		l.push(l.emit(op.Mul, x, y), factor*outside)
	case b == nil:
		l.push(l.emit(n.Op, l.form(a, 1), Form{}), factor)
	default:
		l.push(l.emit(n.Op, l.form(a, 1), l.form(b, 1)), factor)
	}
}

// takeSign takes the sign out of a form of one term, and returns it.
func takeSign(f *Form) (sign float64) {
	if len(f.Terms) != 1 || f.Constant != 0 || f.Terms[0].Factor >= 0 {
		return 1
	}
	f.Terms = []Term{{f.Terms[0].Of, -f.Terms[0].Factor}}
	return -1
}

func (l *flattener) reduce(n *graph.Node, factor float64) {
	var operands []Form
	l.walker.Sweep(n.Over, func() {
		switch {
		case l.failed:
		case n.Kind == graph.Sum:
			l.add(n.Args[0], factor)
		default:
			operands = append(operands, l.form(n.Args[0], 1))
		}
	})
	l.failed = l.failed || l.ctx.Err() != nil
	if len(operands) == 0 {
		l.constant += factor * n.Kind.Identity()
		return
	}
	for len(operands) > 1 { // in pairs, so that no chain of nodes is long
		pairs := operands[:0]
		for pair := range slices.Chunk(operands, 2) {
			if len(pair) == 2 {
				pair[0] = single(l.emit(n.Kind.Op(), pair[0], pair[1]))
			}
			pairs = append(pairs, pair[0])
		}
		operands = pairs
	}
	l.push(l.emit(nil, operands[0], Form{}), factor)
}
