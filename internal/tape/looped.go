package tape

import (
	"cmp"
	"slices"

	"github.com/nadir/nadir/internal/graph"
)

// A looped program evaluates one point, with a lane for each iteration of a
// loop. It is a list of passes. A pass sweeps one loop, nested ranges laid end
// to end, and computes all that can be computed by then. Only reductions, and
// values that an inner loop reads, are kept between passes.
type looped struct {
	passes []*pass
	stores []store
}

// A store holds a node's value in each iteration of its loop.
type store struct {
	size     int
	identity float64
}

// Vectors that are not stores have these negative numbers.
const (
	valuesVector = -1 - iota
	gradientVector
	inputVector // that of the node
)

type pass struct {
	loop    *graph.Loop
	phase   int
	outputs []*graph.Node
	sinks   []sink
	scans   []scan
	tape    *Tape
	sources []source
}

// A source feeds an input of a pass; a sink takes an output.
type source struct {
	vector int
	runs   runs
}

type sink struct {
	source
	kind graph.Kind
}

// A scan computes an Others node from stores, after a pass.
type scan struct {
	result, factors int
	slopes, prefix  int // slopes is negative for the product itself; prefix is scratch
	lengths         []int
}

// A scheduler assigns nodes to passes.
type scheduler struct {
	looped
	walker  *graph.Walker
	phases  []int // by ID: the first phase in which the node can be read
	stored  map[*graph.Node]int
	byPhase map[passKey]*pass
}

type passKey struct {
	loop  *graph.Loop
	phase int
}

// isRead reports whether a pass over loop reads n from memory.
func isRead(n *graph.Node, loop *graph.Loop) bool {
	return n.Kind != graph.Const && (n.Loop != loop || n.Kind != graph.Apply && n.Kind != graph.Select)
}

func isAddressed(n *graph.Node) bool {
	return n.Kind == graph.Load || n.Kind == graph.Element || n.Kind == graph.Index
}

// Looped compiles any graph, for one point at a time.
func Looped(p *graph.Problem, out Outputs) Program {
	s := &scheduler{walker: p.NewWalker(), phases: make([]int, p.Len()), stored: map[*graph.Node]int{}, byPhase: map[passKey]*pass{}}
	var roots []*graph.Node
	for _, v := range out.Values {
		roots = append(roots, v.Node)
	}
	for _, term := range out.Gradient {
		roots = append(roots, term.Slope)
	}
	nodes := graph.Reachable(roots, isAddressed)
	for _, n := range nodes {
		if !isAddressed(n) {
			for _, arg := range n.Operands() {
				s.phases[n.ID] = max(s.phases[n.ID], s.phases[arg.ID])
			}
		}
		if n.Reduces() || n.Kind == graph.Others {
			s.phases[n.ID]++
		}
	}

	offset := 0
	for _, v := range out.Values {
		s.write(v.Node, v.Loop, graph.Sum, valuesVector, positionRuns(s.walker, v.Loop, v.Loop, offset))
		offset += v.Loop.Iterations()
	}
	for _, term := range out.Gradient {
		loop := term.Variable.Loop
		s.write(term.Slope, loop, graph.Sum, gradientVector, slotRuns(s.walker, term.Variable, loop))
	}
	for _, n := range nodes {
		switch {
		case n.Reduces() || n.Kind == graph.Others:
			s.store(n)
		case !isAddressed(n):
			for _, arg := range n.Operands() {
				s.prepare(arg, n.Loop)
			}
		}
	}

	slices.SortStableFunc(s.passes, func(a, b *pass) int {
		return cmp.Or(cmp.Compare(a.phase, b.phase), cmp.Compare(a.loop.Level(), b.loop.Level()))
	})
	for _, pass := range s.passes {
		pass.tape = Compile(pass.outputs, func(n *graph.Node) bool { return isRead(n, pass.loop) })
		for _, n := range pass.tape.Inputs {
			pass.sources = append(pass.sources, s.source(n, pass.loop))
		}
	}
	return &s.looped
}

// write has a pass over loop fold n into a vector.
func (s *scheduler) write(n *graph.Node, loop *graph.Loop, kind graph.Kind, vector int, places runs) {
	s.prepare(n, loop)
	p := s.pass(loop, s.phases[n.ID])
	p.outputs, p.sinks = append(p.outputs, n), append(p.sinks, sink{source{vector, places}, kind})
}

func (s *scheduler) pass(loop *graph.Loop, phase int) *pass {
	p := s.byPhase[passKey{loop, phase}]
	if p == nil {
		p = &pass{loop: loop, phase: phase}
		s.byPhase[passKey{loop, phase}], s.passes = p, append(s.passes, p)
	}
	return p
}

// prepare sees that n is in memory if a pass over loop must read it.
func (s *scheduler) prepare(n *graph.Node, loop *graph.Loop) {
	if isRead(n, loop) && !isAddressed(n) {
		s.store(n)
	}
}

func (s *scheduler) newStore(loop *graph.Loop, identity float64) int {
	s.stores = append(s.stores, store{loop.Iterations(), identity})
	return len(s.stores) - 1
}

// spread stores n once for each iteration of loop.
func (s *scheduler) spread(n *graph.Node, loop *graph.Loop) int {
	k := s.newStore(loop, 0)
	s.write(n, loop, graph.Sum, k, positionRuns(s.walker, loop, loop, 0))
	return k
}

// store returns the number of the store that holds n.
func (s *scheduler) store(n *graph.Node) int {
	k, ok := s.stored[n]
	switch {
	case ok:
	case n.Reduces():
		k = s.newStore(n.Loop, n.Kind.Identity())
		s.write(n.Args[0], n.Over, n.Kind, k, positionRuns(s.walker, n.Loop, n.Over, 0))
	case n.Kind == graph.Others:
		k = s.newStore(n.Loop, 0)
		scan := scan{result: k, factors: s.spread(n.Args[0], n.Loop), slopes: -1}
		if n.Args[1] != nil {
			scan.slopes, scan.prefix = s.spread(n.Args[1], n.Loop), s.newStore(n.Loop, 0)
		}
		s.walker.Segments(n.Loop, func(_, length int) bool {
			scan.lengths = append(scan.lengths, length)
			return true
		})
		p := s.pass(n.Loop, s.phases[n.ID]-1)
		p.scans = append(p.scans, scan)
	default:
		k = s.spread(n, n.Loop)
	}
	s.stored[n] = k
	return k
}

func (s *scheduler) source(n *graph.Node, loop *graph.Loop) source {
	reader := loop
	if n.Loop == nil {
		reader = nil // one number serves the whole pass
	}
	switch n.Kind {
	case graph.Load:
		return source{inputVector, slotRuns(s.walker, n, reader)}
	case graph.Element:
		return source{inputVector, positionRuns(s.walker, n.Loop, reader, int(n.Value()))}
	case graph.Index:
		return source{inputVector, indexRuns(s.walker, n, reader)}
	}
	return source{s.stored[n], positionRuns(s.walker, n.Loop, reader, 0)}
}

func (l *looped) Cost() (cost int) {
	for _, p := range l.passes {
		cost += p.loop.Iterations() * (p.tape.Cost() + len(p.sources) + len(p.sinks))
	}
	return cost
}
