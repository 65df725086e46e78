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
	// claims calls visit with each claimed partial derivative at a point.
	claims func(x []float64, box []interval.Interval, visit func(claimed, interval.Interval))
	box    []interval.Interval
	points [][]float64 // some that are in the domain
}

// A truth encloses a function's value and gradient.
type truth struct {
	f *compiled.Function
	*graph.Encloser
	root     *graph.Node
	terms    []graph.Term
	partials []interval.Interval
}

func newTruth(f *compiled.Function) (*truth, error) {
	p, err := graph.Lower(f.Source, graph.Mode{Exact: true, Variables: f.Variables})
	if err != nil {
		return nil, err
	}
	terms := p.Gradient(p.Rows[0].Node)
	return &truth{f, p.NewEncloser(), p.Rows[0].Node, terms, make([]interval.Interval, f.Dim())}, nil
}

// Claims judges hand-derived formulas, each on its own. Unless all are second
// derivatives, they must cover every variable. It stops early if ctx ends.
func Claims(ctx context.Context, f *compiled.Function, claims []parse.Claim, options Options) ([]Verdict, error) {
	subjects, err := findSubjects(f, claims)
	if err != nil {
		return nil, err
	}
	p, roots, err := lowerClaims(f, subjects)
	if err != nil {
		return nil, err
	}
	c, err := newChecker(f, subjects)
	if err != nil {
		return nil, err
	}
	e, own := p.NewEncloser(), map[int]bool{}
	for _, s := range subjects {
		own[s.slot] = own[s.slot] || s.after < 0
	}
	c.claims = func(_ []float64, box []interval.Interval, visit func(claimed, interval.Interval)) {
		e.Move(box)
		for _, row := range p.Rows {
			root := roots[row.Root]
			e.Each(row.Loop, func() bool {
				if slot := subjects[root.subject].array.Base + e.Position(row.Loop); row.Loop == nil {
					visit(root, e.Of(row.Node))
				} else if !own[slot] {
					visit(claimed{root.subject, slot}, e.Of(row.Node))
				}
				return true
			})
		}
	}
	verdicts := c.run(ctx, options, landmarks(p))
	for k, v := range verdicts {
		if m := v.Mistake; m != nil && ctx.Err() == nil {
			if claim, err := f.Sibling(subjects[k].formulaAt(m.Variable)); err == nil {
				m.Hint = c.hint(subjects[k], m, claim.Value)
			}
		}
	}
	return verdicts, nil
}

// Func judges a Go function that stores the gradient at x, with a verdict
// for each variable. Its rounding cannot be bounded from outside, so it is
// allowed a thousand times that of the formula, and the scatter that it shows between neighbouring points.
func Func(f *compiled.Function, gradient func(gradient, x []float64), options Options) ([]Verdict, error) {
	subjects := make([]subject, f.Dim())
	for i := range subjects {
		subjects[i] = subject{array: f.Variables.Holder(i), slot: i, after: -1}
	}
	c, err := newChecker(f, subjects)
	if err != nil {
		return nil, err
	}
	near, out, ranges := make([]float64, f.Dim()), make([]float64, f.Dim()), make([]interval.Interval, f.Dim())
	c.claims = func(x []float64, _ []interval.Interval, visit func(claimed, interval.Interval)) {
		for k := range 8 {
			for i := range x {
				near[i] = x[i] * (1 + float64(k*k*(1-2*((i+k)%2)))*0x1p-52)
			}
			clear(out)
			gradient(out, near)
			for i, g := range out {
				if k == 0 {
					ranges[i] = interval.Point(g)
				}
				ranges[i] = ranges[i].Hull(interval.Point(g))
			}
		}
		for i, r := range ranges {
			slack := 4*r.Width() + 1e3*c.truths[-1].partials[i].Width() + 1e-14*r.Size()
			if r = interval.Of(r.Lo-slack, r.Hi+slack); !(r.Width() < math.Inf(1)) && !isModest(x) {
				r = interval.All // probably an overflow
			}
			visit(claimed{i, i}, r)
		}
	}
	verdicts := c.run(context.Background(), options, nil)
	for k, v := range verdicts {
		if v.Mistake != nil {
			v.Mistake.Hint = c.hint(subjects[k], v.Mistake, func(x []float64) float64 {
				clear(out)
				gradient(out, slices.Clone(x))
				return out[k]
			})
		}
	}
	return verdicts, nil
}

func isModest(x []float64) bool {
	return !slices.ContainsFunc(x, func(x float64) bool { return math.Abs(x) > 5 || math.Abs(x) < 0.1 })
}

func newChecker(f *compiled.Function, subjects []subject) (c *checker, err error) {
	c = &checker{f: f, subjects: subjects, truths: map[int]*truth{}, box: make([]interval.Interval, f.Dim())}
	if c.truths[-1], err = newTruth(f); err != nil {
		return nil, err
	}
	for _, s := range subjects {
		if c.truths[s.after] != nil {
			continue
		}
		partial, err := f.Sibling(cmp.Or(derivative(f, s.after), parse.Literal(math.NaN())))
		if err == nil {
			c.truths[s.after], err = newTruth(partial)
		}
		if err != nil {
			return nil, err
		}
	}
	return c, nil
}

// compare calls visit with each claimed value at x, wherever the function is smooth there. It reports whether x is in the domain.
func (c *checker) compare(x []float64, visit func(at claimed, got, want interval.Interval, scale float64)) bool {
	// A box, though only an ulp wide, shows a kink or an edge that passes through the point.
	for i, x := range x {
		c.box[i] = interval.Around(x)
	}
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
	c.claims(x, c.box, func(at claimed, got interval.Interval) {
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
		inside := c.compare(x, func(at claimed, got, want interval.Interval, scale float64) {
			count := &counts[at.subject][(at.slot-c.subjects[at.subject].array.Base)%len(counts[at.subject])]
			if *count = max(*count, 0); got.Width()+want.Width() <= 1e-9*scale {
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
			v.Mistake.Derivative = derivative(c.truths[s.after].f, v.Mistake.Variable)
		}
	}
	return verdicts
}

func mistake(at claimed, x []float64, got, want interval.Interval) *Mistake {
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

// simplify moves a counterexample to rounder numbers, one variable at a time.
func (c *checker) simplify(subject int, m *Mistake, draw *sampler) {
	for i := range min(len(m.At), 12) {
		for _, round := range []float64{1, 2, -1, 3, -2, 0.5, -0.5, 10, -10, math.Round(m.At[i]), format.Round(m.At[i], 1)} {
			if round == m.At[i] || c.f.Cost(1) > 100_000 {
				break
			}
			x, found := slices.Clone(m.At), false
			if x[i] = round; draw.allows(i, round) {
				c.compare(x, func(at claimed, got, want interval.Interval, _ float64) {
					if other := mistake(at, x, got, want); at == (claimed{subject, m.Variable}) && !got.Meets(want) && (isPlain(other) || !isPlain(m)) {
						*m, found = *other, true
					}
				})
			}
			if found {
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
