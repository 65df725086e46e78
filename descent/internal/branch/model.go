package branch

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/verdict"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/tape"
)

// MaxTerms is the size of the largest formula that a proof takes, in operations once its loops are written out.
const MaxTerms = 1_000_000

// A model is the objective as a sum of parts that share no variable, so that each can be proved alone.
type model struct {
	parts    []*part
	n        int
	source   *graph.Graph
	over     *graph.Encloser // of the source
	relaxes  func(*part) bool
	trusting bool
	loaded   int // parts
}

// mostLoaded parts have their code at a time, which takes some 20 kB each. The others wait their turn.
const mostLoaded = 1024

// A part is a problem of its own. With constraints there is only one.
type part struct {
	*code                                // nil while it waits, and when it is done
	term      *graph.Node                // in the model's source
	slot      func(load *graph.Node) int // among its variables
	variables []int
	domain    []interval.Interval
	whole     []bool
	limits    []interval.Interval // of each row
	strict    []bool              // a point on that limit proves nothing

	upper, cutoff float64             // the least value proved to be reached; boxes above the cutoff are dropped
	least         float64             // a bound on the whole domain
	best          []float64           // where upper is reached
	centre        []float64           // the minimum that descent found
	basin         []interval.Interval // a box around it that holds nothing below the cutoff; nil until it is wanted
	hope          float64             // the least value that seems to be reached
	queue         queue
	abandoned     []*box // they can be neither split nor dropped
	boxes         int
}

// The code of a part is what bounds its boxes.
type code struct {
	*graph.Graph
	root *graph.Node
	rows []*graph.Node

	// The Lagrangian is the objective plus each row times a multiplier, of the sign that
	// keeps it at or below the objective wherever the rows hold. Its slope vanishes at the minimum.
	lagrangian *graph.Node
	tape       *tape.Ranges
	ladders    []*tape.Ranges // by variable
	relaxer    *relaxer       // may be nil
	workers    []*worker      // by thread
}

// The stages of a part's tape.
const (
	values = iota // the objective, the rows, then the Lagrangian
	slopes        // of the objective
	lagrangianSlopes
)

func newModel(ctx context.Context, f *compiled.Function, s Settings, domain []interval.Interval) (*model, error) {
	g, err := f.Exact(MaxTerms)
	if errors.Is(err, graph.ErrBudget) || err == nil && g.HasLoops() {
		return nil, fmt.Errorf("a proof takes formulas of up to %d operations, with the loops written out", MaxTerms)
	} else if err != nil {
		return nil, err
	}
	m, walker, local := &model{n: len(domain), source: g.Graph, trusting: s.Trusting}, g.NewWalker(), make([]int, len(domain))
	m.relaxes = func(p *part) bool {
		const fewest = 5 // variables, below which intervals do as well, unless there are whole numbers or jumps among rows
		return s.Relaxed && (len(p.variables) >= fewest || p.limits != nil && (s.Whole != nil || f.HasJumps()) || len(p.variables) > 2 && s.Whole != nil)
	}
	roots, rows := make([]*graph.Node, len(g.Rows)), f.Rows()
	for k, row := range g.Rows {
		roots[k] = row.Node
	}
	objective := g.Apply(op.Mul, g.Const(s.Sign), roots[0])
	groups := []group{{root: objective}}
	for i := range domain {
		groups[0].variables = append(groups[0].variables, i)
	}
	if len(roots) == 1 {
		if split := separate(g.Graph, objective, walker, len(domain)); len(split) > 1 {
			groups = split
		}
	}
	slot := func(load *graph.Node) int { return local[walker.Place(load)] }
	m.over = g.NewEncloser()
	if m.over.Move(domain); len(groups) > 1 {
		g.Close()
	}
	for _, group := range groups {
		p := &part{term: group.root, slot: slot, variables: group.variables, upper: math.Inf(1), hope: math.Inf(1), least: math.Inf(-1), cutoff: math.Inf(1)}
		for k, i := range p.variables {
			local[i], p.domain, p.whole = k, append(p.domain, domain[i]), append(p.whole, s.Whole != nil && s.Whole[i])
		}
		for k := range roots[1:] {
			p.limits, p.strict = append(p.limits, interval.Of(rows.Range(k))), append(p.strict, rows.IsStrict(k))
		}
		if value := m.over.Of(p.term); !value.IsEmpty() {
			p.least = value.Lo
		}
		p.open()
		m.parts = append(m.parts, p)
	}
	m.load(ctx, m.parts[0], roots[1:])
	return m, nil
}

// load gives a part its code, and opens it. The first part keeps that throughout.
func (m *model) load(ctx context.Context, p *part, rows []*graph.Node) {
	if p.code = (&code{Graph: m.source, root: p.term, rows: rows}); len(m.parts) > 1 { // differentiating in a shared graph would take quadratic time
		p.Graph, p.root = m.source.Extract(p.term)
	}
	p.lagrangian = p.root
	if p.compile(); m.relaxes(p) {
		p.relaxer = p.newRelaxer(ctx, m.trusting)
	}
	p.open()
	m.loaded++
}

// open starts the part's proof, or starts it again.
func (p *part) open() {
	p.queue, p.cutoff, p.basin = queue{{ranges: slices.Clone(p.domain), lower: p.least}}, math.Inf(1), nil
	switch {
	case p.code == nil || p.relaxer == nil:
	case p.relaxer.region == nil:
		p.queue = nil
	default:
		p.queue[0].ranges = slices.Clone(p.relaxer.region)
	}
}

// gradient returns the partial derivative by each of the part's variables.
func (p *part) gradient(root *graph.Node) []*graph.Node {
	return p.Partials(p.Gradient(root), len(p.variables), p.slot)
}

func (p *part) ranges(stages ...[]*graph.Node) *tape.Ranges {
	return tape.CompileRanges(len(p.variables), p.slot, stages...)
}

func (p *part) compile() {
	p.tape = p.ranges(slices.Concat([]*graph.Node{p.root}, p.rows, []*graph.Node{p.lagrangian}), p.gradient(p.root), p.gradient(p.lagrangian))
	if p.ladders == nil {
		p.ladders = ladders(p.Graph, p.root, p.domain, p.slot)
	}
}

// setMultipliers sets those of the Lagrangian.
func (p *part) setMultipliers(rows []verdict.Row) {
	p.lagrangian = p.root
	for k, row := range rows {
		if multiplier := -row.Multiplier; multiplier > 0 && p.limits[k].Hi == 0 || multiplier < 0 && p.limits[k].Lo == 0 {
			p.lagrangian = p.Apply(op.Add, p.lagrangian, p.Apply(op.Mul, p.Const(multiplier), p.rows[k]))
		}
	}
	p.compile()
}

// pick returns the part's own variables from a whole point.
func (p *part) pick(x []float64) (own []float64) {
	for _, i := range p.variables {
		own = append(own, x[i])
	}
	return own
}

// total adds up a bound from each part. It is infinite if any is.
func (m *model) total(bound func(*part) float64) interval.Interval {
	var sum interval.Interval
	falls := false
	for _, p := range m.parts {
		x := bound(p)
		if math.IsInf(x, 1) {
			return interval.Point(x)
		}
		falls = falls || math.IsInf(x, -1)
		if !falls {
			sum = sum.Add(interval.Point(x))
		}
	}
	if falls {
		return interval.Point(math.Inf(-1))
	}
	return sum
}

func (m *model) upper() float64 { return m.total(func(p *part) float64 { return p.upper }).Hi }

// goal is the least value that is known or seems to be reached.
func (m *model) goal() float64 {
	return m.total((*part).goal).Hi
}

func (p *part) goal() float64 { return min(p.upper, p.hope) }

func (m *model) lower() float64 {
	return m.total(func(p *part) float64 {
		least := p.cutoff
		if len(p.queue) > 0 {
			least = min(least, p.queue[0].lower)
		}
		for _, b := range p.abandoned {
			least = min(least, b.lower)
		}
		return max(p.least, least)
	}).Lo
}

// assemble returns a whole point from one of each part.
func (m *model) assemble(own func(*part) []float64) []float64 {
	x := slices.Repeat([]float64{math.NaN()}, m.n)
	for _, p := range m.parts {
		for k, y := range own(p) {
			x[p.variables[k]] = y
		}
	}
	return x
}

func (m *model) incumbent() []float64 { return m.assemble(func(p *part) []float64 { return p.best }) }

// promising returns the best point if it is new, and otherwise the centre of the lowest box.
func (m *model) promising(isNew bool) []float64 {
	return m.assemble(func(p *part) []float64 {
		if len(p.queue) == 0 || isNew && p.best != nil {
			return p.best
		}
		return centreOf(p.queue[0].ranges[:len(p.variables)])
	})
}

// waiting returns the memory that the boxes take, in intervals.
func (m *model) waiting() (size int) {
	for _, p := range m.parts {
		if len(p.queue) > 0 {
			size += len(p.queue) * (len(p.queue[0].ranges) + 4)
		}
	}
	return size
}
