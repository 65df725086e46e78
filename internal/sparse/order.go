package sparse

import (
	"cmp"
	"math"
	"slices"
)

// An eliminator finds an order by approximate minimum degree (Amestoy, Davis and Duff, 1996). An eliminated
// node becomes an element, which stands for the clique of its neighbours, so the graph never grows.
type eliminator struct {
	nodes, elements [][]int32 // next to each node; an element's nodes are its members
	degree          []int32
	state           []nodeState
	mark, outside   []int32 // for an element: the step that last saw it, and its members outside that step's pivot
	buckets         [][]int32
	least           int32
}

type nodeState uint8

const (
	waiting nodeState = iota
	element
	absorbed
	postponed
)

// order returns the nodes of a symmetric pattern in an order of elimination that makes little fill.
func order(p Pattern) []int32 {
	n := p.Lines()
	e, hubs := newEliminator(p)
	sequence := make([]int32, 0, n)
	for left := int32(n - len(hubs)); left > 0; left-- {
		pivot := e.next()
		if 2*e.degree[pivot] > left { // what is left will fill in whatever the order
			e.buckets[e.least] = append(e.buckets[e.least], pivot)
			for ; left > 0; left-- {
				sequence = append(sequence, e.next())
				e.state[sequence[len(sequence)-1]] = absorbed
			}
			break
		}
		sequence = append(sequence, pivot)
		e.eliminate(pivot, int32(len(sequence)), left-1)
	}
	return append(sequence, hubs...)
}

// newEliminator leaves out the hubs, which have so many neighbours that they would make each step slow. They go last.
func newEliminator(p Pattern) (e *eliminator, hubs []int32) {
	n := p.Lines()
	e = &eliminator{nodes: make([][]int32, n), elements: make([][]int32, n), degree: make([]int32, n), state: make([]nodeState, n),
		mark: make([]int32, n), outside: make([]int32, n)}
	each := func(visit func(i, j int32)) {
		for j := range int32(n) {
			for _, i := range p.Line(int(j)) {
				if i != j && e.state[i] == waiting && e.state[j] == waiting {
					visit(i, j)
				}
			}
		}
	}
	each(func(i, j int32) { e.degree[i]++; e.degree[j]++ })
	many, room := int32(max(16, min(10*math.Sqrt(float64(n)), float64(n)/4))), 0 // AMD's own threshold, and lower for small matrices
	for i, degree := range e.degree {
		if degree > many {
			hubs, e.state[i] = append(hubs, int32(i)), postponed
		} else {
			room += int(degree)
		}
	}
	slices.SortStableFunc(hubs, func(a, b int32) int { return cmp.Compare(e.degree[a], e.degree[b]) })
	memory := make([]int32, room+2*n)
	for i, degree := range e.degree {
		if e.state[i] == waiting {
			e.nodes[i], e.elements[i], memory = memory[:0:degree], memory[degree:degree:degree+2], memory[degree+2:]
		}
	}
	each(func(i, j int32) { e.nodes[i], e.nodes[j] = append(e.nodes[i], j), append(e.nodes[j], i) })
	for i := n - 1; i >= 0; i-- {
		if e.state[i] == waiting {
			e.file(int32(i), int32(len(e.nodes[i])))
		}
	}
	return e, hubs
}

// file puts a node in the bucket of its degree. Its entry in another goes stale.
func (e *eliminator) file(i, degree int32) {
	for int(degree) >= len(e.buckets) {
		e.buckets = append(e.buckets, nil)
	}
	e.degree[i], e.buckets[degree], e.least = degree, append(e.buckets[degree], i), min(e.least, degree)
}

// next takes a waiting node of the least degree.
func (e *eliminator) next() int32 {
	for ; ; e.least++ {
		for bucket := &e.buckets[e.least]; len(*bucket) > 0; {
			i := (*bucket)[len(*bucket)-1]
			*bucket = (*bucket)[:len(*bucket)-1]
			if e.state[i] == waiting && e.degree[i] == e.least {
				return i
			}
		}
	}
}

func (e *eliminator) eliminate(pivot, step, left int32) {
	members := e.nodes[pivot]
	e.state[pivot], e.mark[pivot] = element, step
	for _, i := range members {
		e.mark[i] = step
	}
	for _, other := range e.elements[pivot] {
		for _, i := range e.nodes[other] {
			if e.mark[i] != step {
				e.mark[i], members = step, append(members, i)
			}
		}
		e.state[other], e.nodes[other] = absorbed, nil
	}
	e.nodes[pivot] = members
	for _, i := range members {
		for _, other := range e.elements[i] {
			if e.mark[other] != step {
				e.mark[other], e.outside[other] = step, int32(len(e.nodes[other]))
			}
			e.outside[other]--
		}
	}
	for _, i := range members {
		degree, elements, nodes := int32(len(members)-1), e.elements[i][:0], e.nodes[i][:0]
		for _, other := range e.elements[i] {
			if e.state[other] == element && e.outside[other] > 0 {
				degree, elements = degree+e.outside[other], append(elements, other)
			}
		}
		for _, j := range e.nodes[i] {
			if e.mark[j] != step {
				degree, nodes = degree+1, append(nodes, j)
			}
		}
		e.elements[i], e.nodes[i] = append(elements, pivot), nodes
		degree = min(degree, left-1)
		if degree != e.degree[i] {
			e.file(i, degree)
		}
	}
}
