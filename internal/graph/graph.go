// Package graph holds a formula as a graph with shared subexpressions and with
// its loops intact, and differentiates it.
//
// Every node lives in one loop, the innermost whose index it depends on, or in
// none. Derivatives are graphs of the same kind, so they can be differentiated
// again, printed, or compiled by package tape.
package graph

import (
	"math"
	"math/bits"
	"unique"

	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/parse"
)

// A Kind says what a [Node] computes.
type Kind uint8

const (
	Const   Kind = iota // Value
	Index               // the index of Loop
	Load                // the entry of Array at the indices Args, in Vector
	Element             // Vector at Value plus the count of Loop's iterations so far
	Apply               // Op of Args
	Select              // Args are a truth value and the two branches
	Sum                 // of Args[0] over the loop Over
	Product             // likewise
	Largest             // likewise
	Others              // the product of Args[0] over Loop's other iterations; with Args[1], its slope along that
)

// A Vector names the numbers that a [Load] or an [Element] reads.
type Vector uint8

const (
	Data      Vector = iota // the values of the node's own Array
	Point                   // the variables
	Direction               // the v of a Hessian-vector product
	Weights                 // a multiplier for each constraint
)

// A Node is one subexpression. Nodes are immutable and unique: equal
// expressions are the same pointer. Arguments have lower IDs than their users.
type Node struct {
	key
	ID     int32
	Rank   int32 // the place in the formula where the node can first be computed
	Loop   *Loop
	Active bool        // depends on the variables
	Source *parse.Node // the text it first came from, if any

	affine      bool   // in the index of Loop
	tame        bool   // finite wherever the variables are, short of overflow
	exponential bool   // built from exp and positive constants; see logOf
	indices     uint32 // a bit for the depth of each loop whose index it reads
}

// A key is what makes a node itself.
type key struct {
	Kind     Kind
	Vector   Vector
	Rounded  bool // a constant that is only the nearest float64 to its number; see [Mode.Exact]
	Op       *op.Op
	Args     [3]*Node
	Array    *Array
	Over     *Loop
	bits     uint64
	spelling unique.Handle[string] // see [Node.Spelling]
}

// Value returns the number of a [Const], or the offset of an [Element].
func (n *Node) Value() float64 { return math.Float64frombits(n.bits) }

// Operands returns the arguments that n has.
func (n *Node) Operands() []*Node {
	count := 0
	for count < len(n.Args) && n.Args[count] != nil {
		count++
	}
	return n.Args[:count]
}

// Is reports whether n is exactly the constant x.
func (n *Node) Is(x float64) bool { return n.Kind == Const && n.Value() == x && !n.Rounded }

// Reduces reports whether n folds a loop into one number.
func (n *Node) Reduces() bool { return n.Kind == Sum || n.Kind == Product || n.Kind == Largest }

// A Loop runs an index from First to Last, once for each iteration of Parent.
// Parent is the innermost loop whose index the body or the range reads, so a
// sum that ignores the loop around it runs only once.
type Loop struct {
	Name        string // empty for the rows of the data
	First, Last *Node
	Parent      *Loop
	ID, Depth   int // both from 1
	Size        int // iterations in all, over every iteration of Parent
}

// Level returns the depth of l, where the nil loop, which runs once, has 0.
func (l *Loop) Level() int {
	if l == nil {
		return 0
	}
	return l.Depth
}

// Iterations returns the size of l, which is 1 for the nil loop.
func (l *Loop) Iterations() int {
	if l == nil {
		return 1
	}
	return l.Size
}

// A Graph makes nodes. It is not safe for concurrent use.
type Graph struct {
	nodes     map[key]*Node
	recent    [1 << recentBits]*Node
	slab      []Node
	loops     int
	exact     bool        // see [Mode.Exact]
	deriving  bool        // the formula is complete; new nodes belong to derivatives
	source    *parse.Node // what is being lowered
	gradients map[*Node][]Term
	unknowns  []*Node
}

// New returns an empty graph.
func New() *Graph { return &Graph{nodes: map[key]*Node{}, gradients: map[*Node][]Term{}} }

// Len returns the number of nodes, which exceeds every ID.
func (g *Graph) Len() int { return len(g.nodes) }

// HasLoops reports whether any loop was kept as a loop.
func (g *Graph) HasLoops() bool { return g.loops > 0 }

func (g *Graph) intern(k key) *Node {
	if n := g.nodes[k]; n != nil {
		return n
	}
	if len(g.slab) == 0 {
		g.slab = make([]Node, min(32+len(g.nodes)/2, 4096))
	}
	n := &g.slab[0]
	g.slab = g.slab[1:]
	*n = Node{key: k, ID: int32(len(g.nodes)), Source: g.source, tame: true}
	g.nodes[k] = n

	if !g.deriving {
		n.Rank = n.ID
	}
	for _, arg := range n.Operands() {
		if arg.Loop.Level() > n.Loop.Level() {
			n.Loop = arg.Loop
		}
		n.Rank, n.indices = max(n.Rank, arg.Rank), n.indices|arg.indices
		n.Active, n.tame = n.Active || arg.Active, n.tame && arg.tame
	}
	switch n.Kind {
	case Const:
		n.tame = math.Abs(n.Value()) <= math.MaxFloat64
	case Index, Element:
		if n.Loop, n.affine = n.Over, n.Kind == Index; n.Over != nil {
			n.indices = 1 << n.Over.Depth
		}
	case Load:
		n.Active = n.Vector == Point
	case Apply:
		n.affine, n.tame = isAffine(n), n.tame && isPolynomial(n)
	case Sum, Product, Largest:
		n.Loop = n.Over.Parent
		n.indices = n.indices&^(1<<n.Over.Depth) | n.Over.First.indices | n.Over.Last.indices
	}
	n.exponential = isExponential(n)
	return n
}

// AffineIn reports whether n is a*i + b in the index i of loop, which encloses no loop of n's.
func (n *Node) AffineIn(loop *Loop) bool { return n.Loop != loop || n.affine }

func isAffine(n *Node) bool {
	a, b := n.Args[0], n.Args[1]
	switch n.Op {
	case op.Neg:
		return a.affine
	case op.Add, op.Sub:
		return a.AffineIn(n.Loop) && b.AffineIn(n.Loop)
	case op.Mul:
		return a.Loop != n.Loop && b.affine || b.Loop != n.Loop && a.affine
	}
	return false
}

func isPolynomial(n *Node) bool {
	switch n.Op {
	case op.Add, op.Sub, op.Mul, op.Neg, op.Sin, op.Cos:
		return true
	case op.Pow:
		power := n.Args[1].Value()
		return n.Args[1].Kind == Const && power == math.Trunc(power) && power >= 0 && power <= 8
	}
	return false
}

// Const returns the constant x.
func (g *Graph) Const(x float64) *Node {
	bits := math.Float64bits(x)
	recent := &g.recent[bits*0x9e3779b97f4a7c15>>(64-recentBits)] // Fibonacci hashing
	if *recent == nil || (*recent).bits != bits {
		*recent = g.intern(key{Kind: Const, bits: bits})
	}
	return *recent
}

// recentBits sizes a cache of constants, which is far quicker than the map. Typed tables repeat a few hundred values.
const recentBits = 10

// Element returns the entry of a vector that belongs to the current iteration of loop.
func (g *Graph) Element(v Vector, offset int, loop *Loop) *Node {
	return g.intern(key{Kind: Element, Vector: v, Over: loop, bits: math.Float64bits(float64(offset))})
}

// Apply returns o of its arguments. It simplifies only where no value changes,
// NaN included: x/x and 0*log(x) stay as they are.
func (g *Graph) Apply(o *op.Op, args ...*Node) *Node {
	a, b := args[0], args[len(args)-1]
	if a.Kind == Const && b.Kind == Const {
		if o == op.Neg && a.Rounded {
			return g.rounded(-a.Value(), a.Spelling())
		}
		if !g.exact {
			return g.Const(o.Value(a.Value(), b.Value()))
		}
		if value := o.Enclose(a.Enclosure(), b.Enclosure()); value.IsPoint() {
			return g.Const(value.Lo + 0)
		}
	}
	if (o == op.Add || o == op.Mul || o == op.Chain) && (b.Kind == Const || a.Kind != Const && b.ID < a.ID) {
		a, b = b, a // one order for both spellings, constant first
	}
	switch {
	case o == op.Add && a.Is(0), o == op.Mul && a.Is(1):
		return b
	case o == op.Sub && b.Is(0), o == op.Div && b.Is(1), o == op.Pow && b.Is(1):
		return a
	case o == op.Pow && b.Is(0) && (a.tame || g.deriving):
		return g.Const(1)
	case o == op.Pow && b.Is(0):
		return g.Apply(op.Add, g.Const(1), g.Apply(op.Mul, b, a))
	case o == op.Neg && a.Op == op.Neg:
		return a.Args[0]
	case o == op.Mul && a.Is(-1):
		return g.Apply(op.Neg, b)
	case o == op.Mul && a == b:
		return g.Apply(op.Pow, a, g.Const(2))
	case o == op.Add && b.Op == op.Neg:
		return g.Apply(op.Sub, a, b.Args[0])
	case o == op.Add && a.Op == op.Neg:
		return g.Apply(op.Sub, b, a.Args[0])
	case o.Arity() == 1:
		b = nil
	}
	return g.intern(key{Kind: Apply, Op: o, Args: [3]*Node{a, b}})
}

// Select returns yes where the truth value holds, and no elsewhere.
func (g *Graph) Select(truth, yes, no *Node) *Node {
	switch {
	case truth.Is(1):
		return yes
	case truth.Is(0):
		return no
	}
	return g.intern(key{Kind: Select, Args: [3]*Node{truth, yes, no}})
}

// Reduce folds body over loop; kind is [Sum], [Product] or [Largest].
func (g *Graph) Reduce(kind Kind, loop *Loop, body *Node) *Node {
	switch {
	case body.Loop == loop:
		return g.intern(key{Kind: kind, Over: loop, Args: [3]*Node{body}})
	case kind == Sum:
		return g.chain(g.Count(loop), body)
	case kind == Product:
		return g.Apply(op.Pow, body, g.Count(loop))
	}
	return body
}

// Count returns how often loop runs in one iteration of its parent.
func (g *Graph) Count(loop *Loop) *Node {
	return g.Apply(op.Max, g.Apply(op.Add, g.Apply(op.Sub, loop.Last, loop.First), g.Const(1)), g.Const(0))
}

// chain multiplies as the chain rule does: a zero absorbs NaN and infinity.
func (g *Graph) chain(a, b *Node) *Node {
	switch {
	case a.Is(0) || b.Is(0):
		return g.Const(0)
	case a.tame && (b.tame || a.Kind == Const) || b.tame && b.Kind == Const:
		return g.Apply(op.Mul, a, b)
	}
	return g.Apply(op.Chain, a, b)
}

// Reachable returns the nodes that roots depend on, in an order that puts
// arguments first. It does not look inside a node for which leaf holds; leaf may be nil.
func Reachable(roots []*Node, leaf func(*Node) bool) []*Node {
	var found []*Node
	var top int32
	for _, n := range roots {
		top = max(top, n.ID)
	}
	seen := make([]uint64, top/64+1)
	visit := func(nodes []*Node) {
		for _, n := range nodes {
			if word, bit := &seen[n.ID/64], uint64(1)<<(n.ID%64); *word&bit == 0 {
				*word |= bit
				found = append(found, n)
			}
		}
	}
	visit(roots)
	for i := 0; i < len(found); i++ {
		if leaf == nil || !leaf(found[i]) {
			visit(found[i].Operands())
		}
	}
	// The bits that are set give each node its place in the order.
	sorted, before := make([]*Node, len(found)), make([]int32, len(seen)+1)
	for k, word := range seen {
		before[k+1] = before[k] + int32(bits.OnesCount64(word))
	}
	for _, n := range found {
		sorted[int(before[n.ID/64])+bits.OnesCount64(seen[n.ID/64]&(1<<(n.ID%64)-1))] = n
	}
	return sorted
}
