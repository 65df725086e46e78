package exact

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/precise"
	"github.com/nadir/nadir/parse"
)

// This file decides which closed forms to believe, and writes out digits.

const (
	// sureBits, which is over 200 digits, is how far a form must hold beyond the scales of its formula.
	sureBits = 700
	// MostDigits is the most that can be asked for. Most formulas take a second there, and the gamma function a minute.
	MostDigits = 10_000
)

// Refine takes the root far enough for its float64 values to be right, and for [Root.Forms] to begin.
func (r *Root) Refine(ctx context.Context) bool { return r.Reach(ctx, recognitionBits+guardBits/4) }

// Resolve is Refine, and then goes on until each tiny unknown either stays as it is, or shrinks with the rounding and so is zero.
func (r *Root) Resolve(ctx context.Context) bool {
	if !r.Refine(ctx) {
		return false
	}
	before, tiny := slices.Clone(r.z), -recognitionBits/2
	if !slices.ContainsFunc(before, func(x number) bool { return x.Sign() != 0 && precise.Exponent(x) < tiny }) {
		return true
	}
	r.Reach(ctx, r.tellingBits()) // if that fails, it has still gone some of the way
	for i, x := range before {
		if precise.Exponent(x) < tiny && precise.Exponent(r.z[i]) < precise.Exponent(x)-guardBits/4 {
			r.z[i] = r.in.Exact(0)
		}
	}
	r.evaluate(r.in.Bits)
	return true
}

// Forms returns the text of a closed form for each of some nodes, or "". The root must be refined.
// What it spends to believe them is bounded by an effort, in products of machine words.
func (r *Root) Forms(ctx context.Context, wanted []*graph.Node, effort int) []string {
	texts := make([]string, len(wanted))
	var trees []*parse.Node
	var places []int
	for k, f := range r.propose(wanted) {
		if f.isShort() {
			trees, places = append(trees, f.tree()), append(places, k)
		}
	}
	if trees == nil {
		return texts
	}
	bits := r.tellingBits()
	if words := bits / 64; words*words > effort/r.Cost() || !r.Reach(ctx, bits) {
		return texts
	}
	// What is checked is the very tree that gets printed.
	p, err := graph.Lower(graph.Source{Roots: trees}, graph.Mode{Literal: true, Exact: true})
	if err != nil {
		return texts
	}
	values := graph.NewEvaluator(p.Graph, r.in)
	for k, row := range p.Rows {
		if claimed, found := values.Of(row.Node), r.Of(wanted[places[k]]); claimed != nil && found != nil && precise.Exponent(precise.Sub(claimed, found)) <= -bits {
			texts[places[k]] = trees[k].String()
		}
	}
	return texts
}

// tellingBits returns how many after the point tell a form from a near miss. A term as small as exp(-1000) can move a root by
// as little, or by its square or cube. So it finds the extreme scales that the formula has: those that do not change with the precision.
func (r *Root) tellingBits() int {
	const order = 3
	coarse := &Arithmetic{Bits: 2 * guardBits}
	rough, point, reach := graph.NewEvaluator(r.Graph, coarse), slices.Clone(r.z), 0
	for i, x := range point {
		point[i] = precise.In(r.Clear(x), coarse.Bits)
	}
	rough.Move(point)
	note := func(a, b number) {
		if a != nil && b != nil && a.Sign() != 0 && math.Abs(float64(precise.Exponent(a)-precise.Exponent(b))) <= 1 {
			reach = max(reach, precise.Exponent(a), -precise.Exponent(a))
		}
	}
	slope := func(in *Arithmetic, values *graph.Evaluator[number], n *graph.Node) number {
		return graph.Slope(slopes{in}, n.Op, 0, values.Of(n.Args[0]), values.Of(n.Args[0]), values.Of(n))
	}
	for _, n := range r.nodes {
		note(r.Of(n), rough.Of(n))
		if reach = max(reach, bitsOf(len(n.Spelling()))); n.Kind == graph.Apply && !n.Active && n.Op.Arity() == 1 { // tanh(1000) hides its scale
			note(slope(r.in, r.values, n), slope(coarse, rough, n))
		}
	}
	return sureBits + order*reach
}

func bitsOf(digits int) int { return int(math.Ceil(float64(digits) * math.Log2(10))) }

// Digits writes each of some nodes to that many significant digits, or as "" if they cannot be had. The root must be refined.
func (r *Root) Digits(ctx context.Context, wanted []*graph.Node, count int) []string {
	texts := make([]string, len(wanted))
	for k, n := range wanted {
		if r.Of(n) == nil {
			continue
		}
		if isZero := func() bool { return r.Clear(r.Of(n)).Sign() == 0 }; isZero() {
			if !r.Reach(ctx, r.tellingBits()) {
				return texts
			} else if isZero() {
				texts[k] = "0"
				continue
			}
		}
		if !r.Reach(ctx, bitsOf(count)+guardBits-precise.Exponent(r.Of(n))) {
			return texts
		}
		texts[k] = decimal(r.Of(n), count)
	}
	return texts
}

// decimal writes that many digits, with an exponent only where zeros would have to be added.
func decimal(x number, count int) string {
	const mostZeros = 4
	mantissa, exponent, _ := strings.Cut(precise.Abs(x).Text('e', count-1), "e")
	power, _ := strconv.Atoi(exponent)
	digits, sign := strings.Replace(mantissa, ".", "", 1), strings.Repeat("-", max(-x.Sign(), 0))
	switch {
	case power < -mostZeros || power >= count:
		return sign + mantissa + "e" + strconv.Itoa(power)
	case power < 0:
		return sign + "0." + strings.Repeat("0", -power-1) + digits
	}
	return sign + strings.TrimSuffix(digits[:power+1]+"."+digits[power+1:], ".")
}
