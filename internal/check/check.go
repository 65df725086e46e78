// Package check judges claimed derivatives against a formula's own.
//
// A check has no tolerance. Both the true derivative and the claim are
// evaluated in interval arithmetic, which bounds all rounding, and a claim is
// wrong only where the two intervals are apart. So an alarm is never false.
package check

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/parse"
)

// Options, Verdict and Mistake are described where package autodiff makes them public.
type (
	Options struct {
		Lower, Upper []float64
		Seed         uint64
		Float32      bool
	}
	Verdict struct {
		By      []string
		Right   bool
		Points  int
		Mistake *Mistake
	}
	Mistake struct {
		Variable      int
		At            []float64
		Claimed, True float64
		Derivative    *parse.Node
		Hint          string
	}
)

// enough is the fewest sharp points at which a claim is called right.
const enough = 8

// A checker compares claims with the truth.
type checker struct {
	f        *compiled.Function
	subjects []subject
	truths   map[int]*truth // by subject.after
	claims   claimant
	sharp    float64 // the relative width below which a comparison counts
	box      []interval.Interval
	points   [][]float64 // some that are in the domain
}

// A truth encloses a function's value and gradient.
type truth struct {
	f *compiled.Function
	*graph.Encloser
	root     *graph.Node
	terms    []graph.Term
	partials []interval.Interval
}

func newTruth(f *compiled.Function, in graph.Arithmetic[interval.Interval]) (*truth, error) {
	p, err := graph.Lower(f.Source, graph.Mode{Exact: true, Variables: f.Variables})
	if err != nil {
		return nil, err
	}
	terms := p.Gradient(p.Rows[0].Node)
	return &truth{f, graph.NewEvaluator(p.Graph, in), p.Rows[0].Node, terms, make([]interval.Interval, f.Dim())}, nil
}

// Claims judges hand-derived formulas, each on its own. It stops early if ctx ends.
func Claims(ctx context.Context, f *compiled.Function, claims []parse.Claim, options Options) ([]Verdict, error) {
	subjects, err := findSubjects(f, claims)
	if err != nil {
		return nil, err
	}
	claimed, p, misfits, err := lowerClaims(f, subjects)
	if err != nil {
		return nil, err
	}
	c, err := newChecker(f, subjects)
	if err != nil {
		return nil, err
	}
	c.claims = claimed
	verdicts, inMatrixForm := c.run(ctx, options, landmarks(p)), sync.OnceValue(f.InMatrixForm)
	for k, s := range subjects {
		v := &verdicts[k]
		if misfits[k] != "" {
			first, _ := s.members()
			v.Mistake = &Mistake{Variable: first, Claimed: math.NaN(), True: math.NaN()}
		}
		if v.Mistake == nil || ctx.Err() != nil {
			continue
		}
		if s.isWhole || s.array.Dimensions() == 0 && s.after < 0 {
			v.Mistake.Derivative = inMatrixForm().By[s.array.Name]
		}
		c.explain(k, v.Mistake, misfits[k])
	}
	return verdicts, nil
}

func newChecker(f *compiled.Function, subjects []subject) (c *checker, err error) {
	c = &checker{f: f, sharp: double.sharp, subjects: subjects, truths: map[int]*truth{}, box: make([]interval.Interval, f.Dim())}
	if c.truths[-1], err = newTruth(f, graph.Intervals{}); err != nil {
		return nil, err
	}
	for _, s := range subjects {
		if c.truths[s.after] != nil {
			continue
		}
		partial, err := f.Sibling(cmp.Or(derivative(f, s.after), parse.Literal(math.NaN())))
		if err == nil {
			c.truths[s.after], err = newTruth(partial, graph.Intervals{})
		}
		if err != nil {
			return nil, err
		}
	}
	return c, nil
}

// enclose puts the box around x. Though only an ulp wide, it shows a kink or an edge that passes through the point.
func (c *checker) enclose(x []float64) []interval.Interval {
	for i, x := range x {
		c.box[i] = interval.Around(x)
	}
	return c.box
}

// compare calls visit with each claimed value at x, wherever the function is smooth there. It reports whether x is in the domain.
func (c *checker) compare(x []float64, visit func(at place, got, want interval.Interval, scale float64)) bool {
	c.enclose(x)
	sizes := map[int]float64{}
	for after, t := range c.truths {
		t.Move(c.box)
		value := t.Of(t.root)
		if sizes[after] = value.Size(); !value.Continuous() || math.IsInf(value.Size(), 0) {
			return false
		}
	}
	for _, t := range c.truths {
		t.Gradient(t.partials, t.terms)
	}
	size := sizes[-1]
	c.claims(x, c.box, func(at place, got interval.Interval) {
		after := c.subjects[at.subject].after
		if after >= 0 && !c.truths[-1].partials[after].Continuous() {
			return
		}
		if want := c.truths[after].partials[at.slot]; want.Continuous() && want.Size() < 1e300 {
			visit(at, got, want, max(want.Size(), min(size/math.Abs(x[at.slot]), 1e3), 1e-3))
		}
	})
	return true
}

func (c *checker) run(ctx context.Context, options Options, marks []float64) []Verdict {
	f := c.f
	wanted := min(max(20_000_000/(f.Cost(1)+f.Dim()), 2*enough), 160)
	draw := newSampler(f.Dim(), options, append(landmarks(f.Graph()), marks...))
	verdicts := make([]Verdict, len(c.subjects))
	counts := make([][]int32, len(c.subjects)) // for each member
	for k, s := range c.subjects {
		counts[k] = []int32{0}
		if s.slot < 0 {
			counts[k] = slices.Repeat([]int32{-1}, s.array.Len)
		}
	}
	for try, valid := 0, 0; valid < wanted && try < 25*wanted && ctx.Err() == nil; try++ {
		x := draw.point(try, c.points)
		inside := c.compare(x, func(at place, got, want interval.Interval, scale float64) {
			count := &counts[at.subject][(at.slot-c.subjects[at.subject].array.Base)%len(counts[at.subject])]
			if *count = max(*count, 0); got.Width()+want.Width() <= c.sharp*scale {
				*count++
			}
			if v := &verdicts[at.subject]; !got.Meets(want) && (v.Mistake == nil || !isPlain(v.Mistake) && isPlain(mistake(at, nil, got, want))) {
				v.Mistake = mistake(at, x, got, want)
			}
		})
		if inside {
			if valid++; len(c.points) < max(enough, min(64, 100_000/f.Dim())) {
				c.points = append(c.points, x)
			}
		}
	}
	for k, s := range c.subjects {
		v := &verdicts[k]
		if tried := slices.DeleteFunc(counts[k], func(n int32) bool { return n < 0 }); len(tried) > 0 {
			v.Points = int(slices.Min(tried))
		}
		if v.Right = v.Mistake == nil && v.Points >= enough && ctx.Err() == nil; s.after >= 0 {
			v.By = append(v.By, f.Variable(s.after))
		}
		if v.By = append(v.By, s.name(f)); v.Mistake != nil && ctx.Err() == nil {
			c.simplify(k, v.Mistake, draw)
		}
	}
	return verdicts
}

func mistake(at place, x []float64, got, want interval.Interval) *Mistake {
	middle := func(r interval.Interval) float64 {
		if r.Contains(0) {
			return 0
		}
		return r.Middle()
	}
	return &Mistake{Variable: at.slot, At: x, Claimed: middle(got), True: middle(want)}
}

// isPlain reports whether a counterexample shows in a few digits.
func isPlain(m *Mistake) bool {
	return !(math.Abs(m.Claimed-m.True) < 0.01*math.Abs(m.True)) && math.Abs(m.True) < 1e9 && math.Abs(m.True)+math.Abs(m.Claimed) > 1e-9
}

// simplify moves a counterexample to rounder numbers: all at once, and then one variable at a time.
func (c *checker) simplify(subject int, m *Mistake, draw *sampler) {
	const few, tries, costliest = 12, 20, 100_000
	moveTo := func(x []float64) (moved bool) {
		c.compare(x, func(at place, got, want interval.Interval, _ float64) {
			if other := mistake(at, x, got, want); at == (place{subject, m.Variable}) && !got.Meets(want) && (isPlain(other) || !isPlain(m)) {
				*m, moved = *other, true
			}
		})
		return moved
	}
	if c.f.Cost(1) > costliest {
		return
	}
	for try := 0; len(m.At) > few && try < tries; try++ {
		if x := draw.wholePoint(try); x != nil && moveTo(x) {
			return
		}
	}
	for i := range min(len(m.At), few) {
		for _, round := range []float64{1, 2, -1, 3, -2, 0.5, -0.5, 10, -10, math.Round(m.At[i]), format.Round(m.At[i], 1)} {
			if round == m.At[i] || draw.allows(i, round) && moveTo(slices.Replace(slices.Clone(m.At), i, i+1, round)) {
				break
			}
		}
	}
}

// derivative returns the formula for one derivative, or nil if the formula is too large to write.
func derivative(f *compiled.Function, i int) *parse.Node {
	gradient, err := f.Symbolic()
	if err != nil {
		return nil
	}
	return gradient.Member(i)
}
