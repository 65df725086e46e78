package graph

import (
	"math"
	"math/bits"
	"slices"

	"github.com/nadir/nadir/parse"
)

// Limits on a problem. Past them it is refused before anything large is allocated.
const (
	MaxVariables  = 10_000_000
	MaxIterations = 200_000_000 // of all loops together, in one evaluation
	MaxLoopDepth  = 24
	maxOuter      = 10_000_000  // iterations of a loop that has another inside
	maxBox        = 100_000_000 // cells between a family's lowest and highest indices
	maxNodes      = 5_000_000
	longestFold   = 2000
	maxCalls      = 100_000 // of definitions, with different arguments
)

// A reference is one indexed use of an array, with the conditions on indices under which it is read.
type reference struct {
	load   *Node
	guards []*Node
	span   parse.Span
}

// measure checks a loop's range and finds its size. Its parent has been measured.
func (l *lowerer) measure(loop *Loop, at parse.Span) {
	if loop.Parent.Iterations() > maxOuter {
		l.fail(at, "the loops around this one run more than %d times, which is the limit", maxOuter)
	}
	l.walker.Segments(loop, func(_, length int) bool {
		l.integer(l.walker.Value(loop.First), at, "a range")
		l.integer(l.walker.Value(loop.Last), at, "a range")
		loop.Size += length
		if l.iterations += length; l.iterations > MaxIterations {
			l.fail(at, "the loops run more than %d times in all, which is the limit", MaxIterations)
		}
		return true
	})
}

func (l *lowerer) integer(x float64, at parse.Span, what string) int {
	i, ok := whole(x)
	if !ok && math.Abs(x) >= 1<<53 {
		l.fail(at, "%s reaches %g, which is too large", what, x)
	} else if !ok {
		l.fail(at, "%s needs whole numbers, and here it gets %g; use floor(...)", what, x)
	}
	return i
}

func (l *Loop) within(outer *Loop) bool {
	for l.Level() > outer.Level() {
		l = l.Parent
	}
	return l == outer
}

// visit calls each with the indices that r reads, as evenly spaced runs from first to last.
func (l *lowerer) visit(r reference, each func(first, last [MaxIndices]float64, length int)) {
	loop, w := r.load.Loop, l.walker
	guards := slices.DeleteFunc(slices.Clone(r.guards), func(guard *Node) bool {
		if guard.Loop.within(loop) {
			loop = guard.Loop
		}
		return !loop.within(guard.Loop)
	})
	affine := r.load.Array.Dense() &&
		!slices.ContainsFunc(guards, func(guard *Node) bool { return guard.Loop == loop }) &&
		!slices.ContainsFunc(r.load.Operands(), func(index *Node) bool { return !index.AffineIn(loop) })
	read := func(i int) (at [MaxIndices]float64) {
		w.Seek(loop, i)
		for k, index := range r.load.Operands() {
			at[k] = float64(l.integer(w.Value(index), r.span, "an index"))
		}
		return at
	}
	taken := func() bool {
		return !slices.ContainsFunc(guards, func(guard *Node) bool { return w.Value(guard) == 0 })
	}
	w.Segments(loop, func(first, length int) bool {
		if affine && length > 2 {
			if taken() {
				read(first + 1) // the step must be whole too
				each(read(first), read(first+length-1), length)
			}
			return true
		}
		for i := first; i < first+length; i++ {
			if w.Seek(loop, i); taken() {
				at := read(i)
				each(at, at, 1)
			}
		}
		return true
	})
}

// resolve measures the loops, checks every index, and finds which variables exist.
func (l *lowerer) resolve(listed []string) {
	l.settle()
	if l.mode.Variables != nil {
		return
	}
	uses := map[*Array][]reference{}
	for _, r := range l.references {
		uses[r.load.Array] = append(uses[r.load.Array], r)
	}
	total := 0
	for _, a := range l.variables.Arrays {
		if a.dimensions == 0 {
			a.Len = 1
		} else if l.Sizes[a.Name] == nil {
			l.gather(a, uses[a])
		}
		if total += a.Len; total > MaxVariables {
			l.fail(a.Span, "there are more than %d variables, which is the limit", MaxVariables)
		}
	}
	l.variables.arrange(listed)
	l.checkEuler()
}

// settle measures the loops closed so far, and checks their reads of arrays that are already known.
func (l *lowerer) settle() {
	l.walker.grow(l.Graph)
	for _, loop := range l.unmeasured {
		l.measure(loop.Loop, loop.span)
	}
	for _, r := range l.unchecked {
		l.visit(r, func(first, last [MaxIndices]float64, _ int) {
			for _, at := range [][MaxIndices]float64{first, last} {
				if a := r.load.Array; a.slot(at) < 0 {
					l.missing(a, at[:a.dimensions], r.span)
				}
			}
		})
	}
	l.unmeasured, l.unchecked = nil, nil
}

func (l *lowerer) missing(a *Array, at []float64, span parse.Span) {
	entry := &parse.Node{Kind: parse.Index, Args: []*parse.Node{{Kind: parse.Name, Name: a.Name}}}
	for _, i := range at {
		entry.Args = append(entry.Args, parse.Literal(i))
	}
	if a.Values == nil {
		l.fail(span, "%s is not a variable of the formula", entry)
	}
	l.fail(span, "there is no entry %s; tables count from 1, and this one has %d", entry, a.width[0])
}

// gather finds the members of a family of variables.
func (l *lowerer) gather(a *Array, uses []reference) {
	var high [MaxIndices]int
	a.Len = 0
	for _, r := range uses {
		l.visit(r, func(first, last [MaxIndices]float64, _ int) {
			for k := range a.dimensions {
				from, to := int(min(first[k], last[k])), int(max(first[k], last[k]))
				if a.Len == 0 {
					a.low[k], high[k] = from, to
				}
				a.low[k], high[k] = min(a.low[k], from), max(high[k], to)
			}
			a.Len = 1
		})
	}
	if a.Len == 0 {
		return
	}
	box := 1.0
	for k := range a.dimensions {
		a.width[k] = high[k] - a.low[k] + 1
		box *= float64(a.width[k])
	}
	if box > maxBox {
		l.fail(a.Span, "the indices of %s spread over more than %d places, which is the limit", a.Name, maxBox)
	}
	used := make([]uint64, int(box)/64+1)
	for _, r := range uses {
		l.visit(r, func(first, last [MaxIndices]float64, length int) {
			from, to := min(a.cell(first), a.cell(last)), max(a.cell(first), a.cell(last))
			step := max((to-from)/max(length-1, 1), 1)
			for cell := from; cell <= to; cell += step {
				if used[cell/64] |= 1 << (cell % 64); step == 1 && cell%64 == 0 && cell+63 <= to {
					used[cell/64] = math.MaxUint64
					cell += 63
				}
			}
		})
	}
	a.Len = 0
	for _, word := range used {
		a.Len += bits.OnesCount64(word)
	}
	for k := 0; a.Len < int(box) && a.Len <= MaxVariables && k < len(used); k++ {
		for word := used[k]; word != 0; word &= word - 1 {
			a.cells = append(a.cells, int32(64*k+bits.TrailingZeros64(word)))
		}
	}
}

// checkEuler refuses an e that is more likely the fifth coefficient.
func (l *lowerer) checkEuler() {
	if l.euler.Source != nil && l.variables.byName["c"] != nil && l.variables.byName["d"] != nil {
		l.fail(l.euler, "e beside c and d is ambiguous; write exp(1) for Euler's number, or choose another name")
	}
}
