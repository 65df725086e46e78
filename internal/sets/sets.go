// Package sets is a partition of some numbers, by union and find.
package sets

// A Partition has the parent of each number.
type Partition []int

// New returns one in which each number below n is alone.
func New(n int) Partition {
	p := make(Partition, n)
	for i := range p {
		p[i] = i
	}
	return p
}

// Find returns the number that stands for the set of i.
func (p Partition) Find(i int) int {
	for ; p[i] != i; i = p[i] {
		p[i] = p[p[i]]
	}
	return i
}

// Unite merges the sets of a and b.
func (p Partition) Unite(a, b int) { p[p.Find(a)] = p.Find(b) }
