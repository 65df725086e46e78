package graph

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/nadir/nadir/parse"
)

// MaxIndices is the most indices that a name may have.
const MaxIndices = 3

// An Array is a variable, a family of indexed variables, a table or a data column.
type Array struct {
	Name   string
	Values []float64 // nil for variables
	Base   int       // the slot of the first variable
	Len    int
	Span   parse.Span // where it first appears

	dimensions int
	low, width [MaxIndices]int      // the box that holds every index
	labels     [MaxIndices][]string // what an index of 1, 2, ... is called; nil if it is just a number
	cells      []int32              // the cells of the box that exist, in order; nil if all do
}

// Dense reports whether slots are affine in the indices.
func (a *Array) Dense() bool { return a.cells == nil }

// Dimensions returns the number of indices.
func (a *Array) Dimensions() int { return a.dimensions }

// Range returns the least and greatest value of index d.
func (a *Array) Range(d int) (first, last int) { return a.low[d], a.low[d] + a.width[d] - 1 }

// whole returns x as an integer. Indices such as 10*0.3 may miss one by a rounding.
func whole(x float64) (int, bool) {
	if i := int(int32(x)); float64(i) == x {
		return i, true
	}
	rounded := math.Round(x)
	return int(rounded), math.Abs(x-rounded) <= 1e-14*math.Abs(x) && math.Abs(x) < 1<<53
}

func (a *Array) cell(at [MaxIndices]float64) int {
	cell := 0
	for k := range a.dimensions {
		i, ok := whole(at[k])
		if i -= a.low[k]; !ok || i < 0 || i >= a.width[k] {
			return -1
		}
		cell = cell*a.width[k] + i
	}
	return cell
}

func (a *Array) slot(at [MaxIndices]float64) int {
	cell, found := a.cell(at), true
	if cell >= 0 && a.cells != nil {
		cell, found = slices.BinarySearch(a.cells, int32(cell))
	}
	if cell < 0 || !found {
		return -1
	}
	return a.Base + cell
}

// fixedSlot returns the slot at some indices if they are constants, and otherwise -1.
func (a *Array) fixedSlot(indices []*Node) int {
	var at [MaxIndices]float64
	for k, index := range indices {
		if at[k] = index.Value(); index.Kind != Const {
			return -1
		}
	}
	return a.slot(at)
}

// declare gives a family every member from 1 to some lengths.
func (a *Array) declare(lengths []int) {
	a.dimensions, a.Len = len(lengths), 1
	for k, length := range lengths {
		a.low[k], a.width[k], a.Len = 1, length, a.Len*length
	}
}

// Indices returns those of the entry at a slot.
func (a *Array) Indices(slot int) []int {
	cell := slot - a.Base
	if a.cells != nil {
		cell = int(a.cells[cell])
	}
	at := make([]int, a.dimensions)
	for k := a.dimensions - 1; k >= 0; k-- {
		at[k], cell = a.low[k]+cell%a.width[k], cell/a.width[k]
	}
	return at
}

// Variables lists the variables of a problem without spelling out their names, of which there may be millions.
type Variables struct {
	Arrays []*Array // in order of their slots
	byName map[string]*Array
}

// Len returns the number of variables.
func (v *Variables) Len() int {
	if len(v.Arrays) == 0 {
		return 0
	}
	last := v.Arrays[len(v.Arrays)-1]
	return last.Base + last.Len
}

// Array returns the variable or the family of that name, or nil.
func (v *Variables) Array(name string) *Array { return v.byName[name] }

// Holder returns the array that has a slot.
func (v *Variables) Holder(slot int) *Array {
	return v.Arrays[sort.Search(len(v.Arrays), func(k int) bool { return v.Arrays[k].Base+v.Arrays[k].Len > slot })]
}

// Name returns that of the variable at a slot: x, x[3], x[1,2] or a[drug].
func (v *Variables) Name(slot int) string {
	a := v.Holder(slot)
	name, separator := []byte(a.Name), byte('[')
	for d, i := range a.Indices(slot) {
		if name, separator = append(name, separator), ','; i >= 1 && i <= len(a.labels[d]) {
			name = append(name, a.labels[d][i-1]...)
		} else {
			name = strconv.AppendInt(name, int64(i), 10)
		}
	}
	if a.dimensions > 0 {
		name = append(name, ']')
	}
	return string(name)
}

// Find returns the slots that a name covers: one for x or x[3], all of a family for x.
func (v *Variables) Find(name string, indices ...float64) (first, count int) {
	a := v.byName[name]
	switch {
	case a == nil:
		return 0, 0
	case len(indices) == 0:
		return a.Base, a.Len
	case len(indices) == a.dimensions:
		var at [MaxIndices]float64
		copy(at[:], indices)
		if slot := a.slot(at); slot >= 0 {
			return slot, 1
		}
	}
	return 0, 0
}

// arrange gives out the slots: to the listed names first, then in natural order.
func (v *Variables) arrange(listed []string) {
	place := func(a *Array) int { return int(uint32(slices.Index(listed, a.Name))) }
	v.Arrays = slices.DeleteFunc(v.Arrays, func(a *Array) bool { return a.Len == 0 })
	slices.SortFunc(v.Arrays, func(a, b *Array) int {
		return cmp.Or(cmp.Compare(place(a), place(b)), naturally(a.Name, b.Name), strings.Compare(a.Name, b.Name))
	})
	base := 0
	for _, a := range v.Arrays {
		a.Base, base = base, base+a.Len
	}
}

// naturally orders names as people do: x2 before x10, and without regard to case.
func naturally(a, b string) int {
	digits := func(s string) int { return len(s) - len(strings.TrimLeft(s, "0123456789")) }
	for a, b = strings.ToLower(a), strings.ToLower(b); a != "" && b != ""; {
		m, n := max(digits(a), 1), max(digits(b), 1)
		if digits(a) == 0 || digits(b) == 0 {
			m, n = 1, 1
		}
		if order := cmp.Or(cmp.Compare(m, n), strings.Compare(a[:m], b[:n])); order != 0 {
			return order
		}
		a, b = a[m:], b[n:]
	}
	return cmp.Compare(len(a), len(b))
}
