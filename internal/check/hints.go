package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/matrix"
	"github.com/nadir/nadir/parse"
)

// A hint names the slip behind a wrong claim. Each is a guess, which is offered
// only if it accounts for the claim at every point and for every member.

type hinter struct {
	*checker
	comparison
	subject subject
	points  [][]float64
	others  []series // the true partials by the first variables, if the subject is just one
}

// explain adds to the mistake in claim k a hint, and the true derivative if it lacks that.
func (c *checker) explain(k int, m *Mistake, fault misfit) {
	const costliest = 100_000 // operations; there are hundreds of guesses
	s := c.subjects[k]
	truth, indices := m.Derivative, []string(nil)
	if truth == nil {
		written, err := c.truths[s.after].f.Symbolic()
		if err != nil {
			return
		}
		if m.Derivative = written.Member(m.Variable); s.slot >= 0 {
			truth = m.Derivative
		} else if written.IsFamily(s.array) {
			truth, indices = written.Family(s.array)
		}
	}
	if m.Hint = string(fault); c.f.Cost(1) > costliest {
		return
	}
	h := c.newHinter(k, m)
	if fault != "" {
		m.Hint = strings.TrimSuffix(m.Hint+"; "+h.matrixSlip(), "; ")
		return
	}
	for _, guess := range []func() string{
		h.swapped,
		func() string { return cmp.Or(h.chainRule(m, h.truth, "yours"), h.scaled(h.truth, "yours")) },
		h.matrixSlip,
		h.region,
		func() string { return h.lacking(m, truth, indices) },
		h.surplus,
		func() string { return h.difference(m) },
		h.isNumber,
	} {
		if m.Hint = guess(); m.Hint != "" {
			return
		}
	}
}

func (c *checker) newHinter(k int, m *Mistake) *hinter {
	const entries, fewest, mostOthers = 2000, 4, 1000
	first, count := c.subjects[k].members()
	h := &hinter{checker: c, subject: c.subjects[k], points: slices.Clone(c.points[:min(len(c.points), max(entries/count, fewest))])}
	if m.At != nil {
		h.points = append(h.points, m.At)
	}
	h.claim, h.truth = h.blank(), h.blank()
	for i := 0; count == 1 && h.subject.after < 0 && i < min(c.f.Dim(), mostOthers); i++ {
		h.others = append(h.others, h.blank())
	}
	for p, x := range h.points {
		inside := c.compare(x, func(at place, got, want interval.Interval, _ float64) {
			if j := p*count + at.slot - first; at.subject == k {
				h.claim[j], h.truth[j] = got, want
			}
		})
		for i, want := range c.truths[h.subject.after].partials {
			if j := p*count + i - first; inside && m.At == nil && i >= first && i < first+count && want.Continuous() { // a misfit claims nothing
				h.claim[j], h.truth[j] = interval.Empty, want
			}
			if i < len(h.others) {
				h.others[i][p] = want
			}
		}
	}
	return h
}

func (h *hinter) blank() series {
	_, count := h.subject.members()
	return slices.Repeat(series{interval.All}, len(h.points)*count)
}

// values returns those of a formula in place of the claim, or nil if it cannot stand there. It has some indices, unless they are nil.
func (h *hinter) values(formula *parse.Node, indices []string) series {
	s := h.subject
	if s.Formula = formula; indices != nil {
		s.indices, s.isWhole = indices, false
	}
	claims, _, misfits, err := lowerClaims(h.f, []subject{s})
	if err != nil || misfits[0] != "" {
		return nil
	}
	values := h.blank()
	first, count := s.members()
	for p, x := range h.points {
		claims(x, h.enclose(x), func(at place, got interval.Interval) { values[p*count+at.slot-first] = got })
	}
	return values
}

// swapped finds another variable whose derivative the claim is.
func (h *hinter) swapped() string {
	for i, other := range h.others {
		if h.agree(other, h.claim) {
			return fmt.Sprintf("this is the derivative by %s; are the two swapped?", h.f.Variable(i))
		}
	}
	return ""
}

// chainRule looks for an inner derivative that a part of the truth has as a factor, and the claim lacks.
func (h *hinter) chainRule(m *Mistake, part series, what string) string {
	const most = 16
	if h.subject.slot < 0 || h.f.Matrix != nil {
		return ""
	}
	var inner []*parse.Node
	var visit func(n *parse.Node) bool
	visit = func(n *parse.Node) bool {
		if d := h.f.Source.Definitions[n.Name]; n.Kind == parse.Name && d != nil && len(inner) == 0 {
			d.Body.Walk(visit)
		}
		for k, arg := range n.Args {
			if (n.Kind == parse.Call || n.Kind == parse.Pow || n.Kind == parse.Div && k == 1) && arg.Kind != parse.Number && len(inner) < most {
				inner = append(inner, arg)
			}
		}
		return n.Kind != parse.Loop
	}
	h.f.Source.Roots[0].Walk(visit)
	for _, u := range inner {
		f, err := h.f.Sibling(parse.WithLets(h.f.Lets(), u))
		if err != nil {
			continue
		}
		factor := cmp.Or(derivative(f, m.Variable), u)
		if slope := h.values(factor, nil); slope != nil && h.agree(h.claim.minus(h.truth.minus(part)).with(interval.Interval.Mul, slope), part) {
			return fmt.Sprintf("%s lacks the chain-rule factor %s, the derivative of %s", what, factor, u)
		}
	}
	return ""
}

// region finds the sign of a variable that separates the points where the claim holds from the others.
func (h *hinter) region() string {
	const mostVariables = 100
	for i := range min(h.f.Dim(), mostVariables) {
		var holds, fails [2]int // where the variable is positive, and negative
		for j, want := range h.truth {
			side := 0
			if h.points[j*len(h.points)/len(h.truth)][i] < 0 {
				side = 1
			}
			if !h.claim[j].Meets(want) {
				fails[side]++
			} else if want != interval.All {
				holds[side]++
			}
		}
		for side, relation := range []string{" > 0", " < 0"} {
			if holds[side] > 3 && fails[side] == 0 && fails[1-side] > 2+4*holds[1-side] {
				return "yours is right only where " + h.f.Variable(i) + relation
			}
		}
	}
	return ""
}

// lacking looks for a factor of the true derivative that the claim lacks, or a term that it has wrong.
func (h *hinter) lacking(m *Mistake, truth *parse.Node, indices []string) string {
	if truth == nil {
		return ""
	}
	for factor, without := range factorsOf(truth) {
		if h.subject.slot < 0 && factor.Kind != parse.Number && h.agree(h.values(without, indices), h.claim) { // otherwise what follows says more
			return fmt.Sprintf("the factor %s is missing", factor)
		}
	}
	for term, without := range termsOf(truth) {
		rest := h.values(without, indices)
		if rest == nil {
			continue
		} else if h.agree(rest, h.claim) {
			return fmt.Sprintf("the term %s is missing", term)
		}
		part, what := h.truth.minus(rest), fmt.Sprintf("your version of the term %s", term)
		if hint := cmp.Or(h.chainRule(m, part, what), h.scaled(part, what)); hint != "" {
			return hint
		}
	}
	return ""
}

// surplus looks for a term that the claim is right without.
func (h *hinter) surplus() string {
	for term, without := range termsOf(h.subject.Formula) {
		if h.agree(h.values(without, nil), h.truth) {
			return fmt.Sprintf("the term %s does not belong", term)
		}
	}
	return ""
}

// matrixSlip tries on the claim the repairs for the slips of matrix calculus.
func (h *hinter) matrixSlip() string {
	claim := h.subject.Formula
	if claim == nil || h.f.Notation(claim) == nil {
		return ""
	}
	shapeOf := func(part *parse.Node) matrix.Shape { // unknown for a part that does not fit together, or uses the claim's own lets
		if e, err := h.f.Notation(claim).Other(parse.WithLets(h.f.Lets(), part), matrix.Shape{}); err == nil {
			return e.Shape
		}
		return matrix.Shape{}
	}
	for _, r := range repairs(claim, shapeOf) {
		if h.agree(h.values(r.claim, nil), h.truth) {
			return fmt.Sprintf("%s: write %s", r.slip, r.claim)
		}
	}
	return ""
}

// isNumber points out a claim that is one number, for a variable that is not.
func (h *hinter) isNumber() string {
	if s := h.subject; s.isWhole {
		if _, p, e, err := s.read(h.f, s.Formula); err == nil && e.Shape == matrix.Scalar {
			return fmt.Sprintf("yours is 1x1, and the derivative by %s is %s", s.array.Name, p.Shapes[s.array.Name])
		}
	}
	return ""
}

// difference names what the claim lacks, if that simplifies to something short.
func (h *hinter) difference(m *Mistake) string {
	if h.subject.slot < 0 || h.subject.Formula == nil || h.f.Notation(h.subject.Formula) != nil {
		return ""
	}
	gap, err := h.f.Sibling(node(parse.Add, "", m.Derivative, node(parse.Neg, "", parse.WithLets(h.f.Lets(), h.subject.Formula))))
	if err != nil {
		return ""
	}
	written, err := gap.Symbolic()
	if err != nil {
		return ""
	}
	lack := written.Value()
	text, values := lack.String(), h.values(lack, nil)
	if len(text) >= len(m.Derivative.String()) || values == nil || !h.agree(h.claim.with(interval.Interval.Add, values), h.truth) {
		return ""
	} else if positive, ok := strings.CutPrefix(text, "-"); ok && !strings.Contains(text, " ") {
		return "yours is too large by " + positive
	}
	return "yours lacks " + text
}
