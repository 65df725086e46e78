package check

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/parse"
)

// A hint is a guess at the slip behind a wrong claim. Each guess predicts the
// claim's values, and is offered if it does so at nearly all the points.

// A series holds a formula's values at the points of a check.
type series []float64

type hinter struct {
	*checker
	claim, truth series
}

func (h hinter) sample(value func([]float64) float64) (s series) {
	for _, x := range h.points {
		s = append(s, value(x))
	}
	return s
}

// under compiles a part of a formula, under the formula's lets.
func (h hinter) under(lets []*parse.Node, part *parse.Node) (*compiled.Function, error) {
	for _, let := range slices.Backward(lets) {
		part = &parse.Node{Kind: parse.Let, Name: let.Name, Args: []*parse.Node{let.Args[0], part}}
	}
	return h.f.Sibling(part)
}

func (h hinter) values(part *parse.Node, lets []*parse.Node) series {
	f, err := h.under(lets, part)
	if err != nil {
		return h.sample(func([]float64) float64 { return math.NaN() })
	}
	return h.sample(f.Value)
}

// predicts reports whether a guess accounts for the gap between the claim and the truth.
func (h hinter) predicts(guess func(p int) float64) bool {
	hits, misses := 0, 0
	for p, got := range h.claim {
		want, noise := guess(p), 1e-11*(math.Abs(got)+math.Abs(h.truth[p]))
		switch gap := math.Abs(got - h.truth[p]); {
		case math.IsNaN(got) || !lanes.Finite(want) || !lanes.Finite(gap):
		case math.Abs(got-want) > 1e-6*gap+noise:
			misses++
		case gap > 10*noise:
			hits++
		}
	}
	return hits >= 3 && hits > 8*misses
}

// factor returns the constant c for which the claim is the truth with a part of it multiplied by c.
func (h hinter) factor(part series) (c float64, found bool) {
	var ratios []float64
	for p, got := range h.claim {
		if ratio := 1 + (got-h.truth[p])/part[p]; lanes.Finite(ratio) {
			ratios = append(ratios, ratio)
		}
	}
	if len(ratios) == 0 {
		return 0, false
	}
	slices.Sort(ratios)
	c = ratios[len(ratios)/2]
	return c, h.predicts(func(p int) float64 { return h.truth[p] + (c-1)*part[p] })
}

// nameFactor writes c as a small fraction, or a multiple of a well-known constant, if it is one.
func nameFactor(c float64) string {
	for k, unit := range []float64{1, math.Pi, math.Ln10, math.Ln2, 1 / math.Pi, 1 / math.Ln10, 1 / math.Ln2} {
		name := []string{"", "*pi", "*log(10)", "*log(2)", "/pi", "/log(10)", "/log(2)"}[k]
		for below := 1.0; below <= 12; below++ {
			if above := math.Round(c / unit * below); above != 0 && math.Abs(above) < 1e4 && math.Abs(above/below*unit/c-1) < 1e-12 {
				if name = fmt.Sprint(above) + name; above == 1 && unit != 1 && name[1] == '*' {
					name = name[2:]
				}
				if below > 1 {
					name += fmt.Sprint("/", below)
				}
				return name
			}
		}
	}
	if math.Abs(c-1) < 1e-4 {
		return fmt.Sprint(format.Round(c, 13))
	}
	return fmt.Sprint(format.Round(c, 6))
}

// termsOf splits a formula into its lets and its terms.
func termsOf(n *parse.Node) (lets, terms []*parse.Node) {
	for ; n.Kind == parse.Let; n = n.Args[1] {
		lets = append(lets, n)
	}
	if n.Kind == parse.Add {
		return lets, n.Args[:min(len(n.Args), 20)]
	}
	return lets, []*parse.Node{n}
}

func (c *checker) hint(s subject, m *Mistake, claim func([]float64) float64) string {
	if c.f.Cost(1) > 100_000 || m.Derivative == nil {
		return ""
	}
	h := hinter{checker: c}
	h.claim, h.truth = h.sample(claim), h.values(m.Derivative, nil)
	if h.predicts(func(p int) float64 { return -h.truth[p] }) {
		return "the sign is wrong"
	}
	if other := h.swapped(m); other != "" && s.after < 0 {
		return fmt.Sprintf("this is the derivative by %s; are the two swapped?", other)
	}
	if hint := h.missingFactor(m, h.truth, "yours"); hint != "" {
		return hint
	}
	if where := h.region(); where != "" {
		return "yours is right only where " + where
	}
	lets, terms := termsOf(m.Derivative)
	for _, term := range terms {
		part := h.values(term, lets)
		switch {
		case len(terms) == 1:
		case h.predicts(func(p int) float64 { return h.truth[p] - part[p] }):
			return fmt.Sprintf("the term %s is missing", term)
		case h.predicts(func(p int) float64 { return h.truth[p] - 2*part[p] }):
			return fmt.Sprintf("the term %s has the wrong sign in yours", term)
		default:
			if hint := h.missingFactor(m, part, fmt.Sprintf("your version of the term %s", term)); hint != "" {
				return hint
			}
		}
	}
	if s.Formula == nil {
		return ""
	}
	lets, terms = termsOf(s.formulaAt(m.Variable))
	for _, term := range terms {
		if part := h.values(term, lets); len(terms) > 1 && h.predicts(func(p int) float64 { return h.truth[p] + part[p] }) {
			return fmt.Sprintf("the term %s does not belong", term)
		}
	}
	return h.difference(s, m)
}

// swapped returns the other variable whose derivative the claim is, or "".
func (h hinter) swapped(m *Mistake) string {
	gradients := make([][]float64, len(h.points))
	for p, x := range h.points {
		gradients[p] = make([]float64, len(x))
		h.f.Gradient(gradients[p], x)
	}
	for i := range min(h.f.Dim(), 1000) {
		if i != m.Variable && h.predicts(func(p int) float64 { return gradients[p][i] }) {
			return h.f.Variable(i)
		}
	}
	return ""
}

// missingFactor looks for a factor that a part of the truth has, and the claim lacks: an inner derivative, or a constant.
func (h hinter) missingFactor(m *Mistake, part series, what string) string {
	var inner []*parse.Node
	lets, _ := termsOf(h.f.Source.Roots[0])
	var visit func(n *parse.Node) bool
	visit = func(n *parse.Node) bool {
		if d := h.f.Source.Definitions[n.Name]; n.Kind == parse.Name && d != nil && len(inner) == 0 {
			d.Body.Walk(visit)
		}
		for k, arg := range n.Args {
			if (n.Kind == parse.Call || n.Kind == parse.Pow || n.Kind == parse.Div && k == 1) && arg.Kind != parse.Number && len(inner) < 16 {
				inner = append(inner, arg)
			}
		}
		return n.Kind != parse.Loop
	}
	h.f.Source.Roots[0].Walk(visit)
	for _, u := range inner {
		f, err := h.under(lets, u)
		if err != nil {
			continue
		}
		gradient := make([]float64, f.Dim())
		slope := h.sample(func(x []float64) float64 { f.Gradient(gradient, x); return gradient[m.Variable] })
		if h.predicts(func(p int) float64 { return h.truth[p] - part[p] + part[p]/slope[p] }) {
			return fmt.Sprintf("%s lacks the chain-rule factor %s, the derivative of %s", what, derivative(f, m.Variable), u)
		}
	}
	if c, found := h.factor(part); found && math.Abs(c) > 1e-9 && (what == "yours" || math.Abs(c-1) > 1e-3) {
		return fmt.Sprintf("%s is off by a constant factor: multiply it by %s", what, nameFactor(1/c))
	}
	return ""
}

// region returns the sign of a variable that separates the points where the claim holds from the others, or "".
func (h hinter) region() string {
	for i := range min(h.f.Dim(), 100) {
		var counts [2][2]int // by whether the variable is negative, and whether the claim fails
		for p, x := range h.points {
			side, fails := 0, 0
			if x[i] < 0 {
				side = 1
			}
			if !(math.Abs(h.claim[p]-h.truth[p]) <= 1e-9*math.Abs(h.truth[p])) {
				fails = 1
			}
			counts[side][fails]++
		}
		for side, relation := range []string{" > 0", " < 0"} {
			if here, there := counts[side], counts[1-side]; here[0] > 3+8*here[1] && there[1] > 2+4*there[0] {
				return h.f.Variable(i) + relation
			}
		}
	}
	return ""
}

// difference names what the claim lacks, if that simplifies to something short.
func (h hinter) difference(s subject, m *Mistake) string {
	gap, err := h.f.Sibling(&parse.Node{Kind: parse.Add, Args: []*parse.Node{m.Derivative, {Kind: parse.Neg, Args: []*parse.Node{s.formulaAt(m.Variable)}}}})
	if err != nil {
		return ""
	}
	written, err := gap.Symbolic()
	if err != nil {
		return ""
	}
	if text := written.Value().String(); len(text) < len(m.Derivative.String()) {
		if positive, ok := strings.CutPrefix(text, "-"); ok && !strings.Contains(text, " ") {
			return "yours is too large by " + positive
		}
		return "yours lacks " + text
	}
	return ""
}
