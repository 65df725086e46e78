package ipm

import (
	"math"

	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/sparse"
)

// A layout is the pattern of the KKT matrix [H Jᵀ; J 0]. Each variable's line has its part of H, and then of J.
type layout struct {
	sparse.Pattern
	n        int
	hessian  sparse.Pattern
	from     []int32 // in the Jacobian, of each entry of J in turn
	analysis *sparse.Analysis
}

func newLayout(p *Program) (*layout, error) {
	columns, from := p.Jacobian.Transpose(p.N)
	l := &layout{n: p.N, hessian: p.Hessian, from: from}
	l.Start, l.Index = make([]int32, 1, p.N+p.M+1), make([]int32, 0, len(p.Hessian.Index)+len(from)+p.M)
	for j := range p.N {
		l.Index = append(l.Index, p.Hessian.Line(j)...)
		for _, i := range columns.Line(j) {
			l.Index = append(l.Index, int32(p.N)+i)
		}
		l.Add()
	}
	for i := range p.M {
		l.Add(int32(p.N + i))
	}
	var err error
	l.analysis, err = sparse.Analyze(l.Pattern)
	return l, err
}

// A kkt is the matrix with its factors.
type kkt struct {
	*layout
	ldl       *sparse.LDL
	values    []float64
	diagonal  []float64 // before any shift
	masked    []bool
	shift     float64 // of the factors
	lastShift float64 // that the inertia needed
	residual  []float64
	krylov    [][2][]float64 // steps, each with its image under the matrix
}

func (l *layout) newKKT() *kkt {
	size := l.Lines()
	return &kkt{layout: l, ldl: l.analysis.NewLDL(), values: make([]float64, len(l.Index)), diagonal: make([]float64, size), residual: lanes.Make(size)}
}

// regularization is added to one block's diagonal and taken from the other's, which makes the matrix quasi-definite.
// Near the root of epsilon it costs a solve half its digits either way, and refinement gets them back.
const regularization = 1e-9

// rowRegularization is less, and less again for many rows: a recurrence of m of them has a singular value near 1/m.
func (l *layout) rowRegularization() float64 {
	const most, least, few = 1e-11, 1e-13, 300
	return max(least, most*math.Pow(few/max(few, float64(l.Lines()-l.n)), 2))
}

// assemble sets the matrix, with more on its diagonal. A masked unknown is cut off from the others, and its solution is 0.
func (k *kkt) assemble(hessian, jacobian, diagonal []float64, masked []bool) {
	from, anyMasked := k.from, false
	for j := range k.n {
		line, own := k.Of(k.values, j), k.hessian.Of(hessian, j)
		line[0] = own[0]
		if len(own) > 1 { // most are too short for a call
			copy(line, own)
		}
		line = line[len(own):]
		for at := range line {
			line[at] = jacobian[from[at]]
		}
		from = from[len(line):]
	}
	for j, more := range diagonal {
		k.diagonal[j], anyMasked = more, anyMasked || masked[j]
		if j < k.n {
			k.diagonal[j] += k.values[k.Start[j]]
		}
	}
	k.masked = masked
	for j := 0; j < len(diagonal) && anyMasked; j++ {
		line := k.Of(k.values, j)
		if masked[j] {
			clear(line)
			k.diagonal[j] = math.Copysign(1, float64(k.n-j)-0.5)
			continue
		}
		for at, i := range k.Line(j) {
			if masked[i] {
				line[at] = 0
			}
		}
	}
}

// factor factors the matrix with H shifted, and reports whether its inertia is that of a minimum.
func (k *kkt) factor(shift float64) bool {
	set := func(primal, dual float64) {
		for j, entry := range k.diagonal[:k.n] {
			k.values[k.Start[j]] = entry + primal
		}
		for i, entry := range k.diagonal[k.n:] {
			k.values[k.Start[k.n+i]] = entry - dual
		}
	}
	k.shift = shift
	set(shift+regularization, k.rowRegularization())
	negative, ok := k.ldl.Factor(k.values)
	set(shift, 0)
	return ok && negative == len(k.diagonal)-k.n
}

// convexify factors the matrix with as small a shift, from the least, as gives the right inertia (the paper's algorithm IC). It returns +Inf if none does.
func (k *kkt) convexify(least, first float64) (shift float64) {
	const most = 1e30
	if ok := k.factor(least); ok {
		return least
	}
	shift, growth := first, 100.0
	if k.lastShift > 0 {
		shift, growth = max(k.lastShift/3, regularization), 8
	}
	for shift = max(shift, 3*least); shift < most; shift *= growth {
		if ok := k.factor(shift); ok {
			k.lastShift = shift
			return shift
		}
	}
	return math.Inf(1)
}

// solve replaces x with the solution for that right side, to a relative accuracy in each block; an accuracy of 1 takes the factors' own.
// Those are of the regularized matrix, which differs from the true one in a few smooth modes. Plain refinement
// would crawl along them, so it uses generalized conjugate residuals (Eisenstat, Elman and Schultz, 1983).
func (k *kkt) solve(x []float64, accuracy float64) {
	const (
		mostRefinements = 10
		singular        = 1e-4 // of a residual: the least that the step for it may change
		mostEmphasis    = 1e6  // on the rows, whose residuals may be far the smaller
	)
	for j, masked := range k.masked {
		if masked {
			x[j] = 0
		}
	}
	copy(k.residual, x)
	k.ldl.Solve(x)
	if accuracy >= 1 {
		return
	}
	top, bottom := norm(k.residual[:k.n]), norm(k.residual[k.n:])
	emphasis := min(max(1, top/max(bottom, math.SmallestNonzeroFloat64)), mostEmphasis)
	lanes.Scale(k.residual, -1)
	k.AddSymmetric(k.residual, k.values, x)
	lanes.Scale(k.residual[k.n:], emphasis)
	goal, before := accuracy*max(top, emphasis*bottom), math.Inf(1)
	for round := 0; round < mostRefinements; round++ {
		size := norm(k.residual)
		if size <= goal || !(size < before/2) && round > 1 {
			return
		}
		before = size
		if round == len(k.krylov) {
			k.krylov = append(k.krylov, [2][]float64{lanes.Make(len(x)), lanes.Make(len(x))})
		}
		step, image := k.krylov[round][0], k.krylov[round][1]
		copy(step, k.residual)
		lanes.Scale(step[k.n:], 1/emphasis)
		k.ldl.Solve(step)
		clear(image)
		k.AddSymmetric(image, k.values, step)
		lanes.Scale(image[k.n:], emphasis)
		for _, earlier := range k.krylov[:round] {
			along := lanes.Dot(image, earlier[1])
			lanes.AddScaled(step, -along, earlier[0])
			lanes.AddScaled(image, -along, earlier[1])
		}
		length := math.Sqrt(lanes.Dot(image, image))
		if !(length > singular*size) { // the step is in the null space, and would grow without limit
			return
		}
		lanes.Scale(step, 1/length)
		lanes.Scale(image, 1/length)
		along := lanes.Dot(image, k.residual)
		lanes.AddScaled(x, -along, step)
		lanes.AddScaled(k.residual, -along, image)
	}
}
