package graph

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
	"unique"

	"github.com/nadir/nadir/internal/interval"
)

// This file keeps track of the numbers that constants stand for, in a graph that is [Mode.Exact].

// rounded returns the constant whose nearest float64 is x.
func (g *Graph) rounded(x float64, spelling string) *Node {
	k := key{Kind: Const, Rounded: g.exact, bits: math.Float64bits(x)}
	if g.exact && spelling != "" {
		k.spelling = unique.Make(spelling)
	}
	return g.intern(k)
}

func shortestDecimal(x float64) string { return strconv.FormatFloat(math.Abs(x), 'e', -1, 64) }

// Decimal returns the constant that x prints as.
func (g *Graph) Decimal(x float64) *Node { return g.typed(x, "") }

// typed returns the constant whose size was typed as some text, or else is what x prints as.
func (g *Graph) typed(x float64, text string) *Node {
	if !g.exact || text == "" && isWhole(x) || !(math.Abs(x) <= math.MaxFloat64) {
		return g.Const(x)
	}
	printed, _ := new(big.Rat).SetString(shortestDecimal(x))
	switch size, ok := new(big.Rat).SetString(cmp.Or(text, shortestDecimal(x))); {
	case ok && size.Cmp(new(big.Rat).SetFloat64(math.Abs(x))) == 0:
		return g.Const(x)
	case ok && size.Cmp(printed) != 0:
		return g.rounded(x, text)
	}
	return g.rounded(x, "")
}

// Spelling returns the size of a rounded constant as "pi", "e" or a decimal. It is "" if that is what its value prints as.
func (n *Node) Spelling() string {
	if n.spelling == (unique.Handle[string]{}) {
		return ""
	}
	return n.spelling.Value()
}

// Fraction returns the number of a [Const], or nil if that is none.
func (n *Node) Fraction() *big.Rat {
	if !n.Rounded {
		return new(big.Rat).SetFloat64(n.Value())
	}
	size, ok := new(big.Rat).SetString(cmp.Or(n.Spelling(), shortestDecimal(n.Value())))
	if ok && math.Signbit(n.Value()) {
		size.Neg(size)
	}
	return size
}

// Enclosure returns an interval that holds a [Const].
func (n *Node) Enclosure() interval.Interval {
	switch {
	case !n.tame:
		return interval.Empty
	case n.Rounded:
		return interval.Around(n.Value())
	}
	return interval.Point(n.Value())
}
