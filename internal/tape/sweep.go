package tape

import (
	"runtime"
	"slices"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/parallel"
)

// A sweep is a pass with the memory to run it.
type sweep struct {
	*pass
	machine *Machine
	width   int
	rows    [][]float64 // inputs, then outputs
	cursors []cursor    // likewise
	totals  []float64   // by sink, for each share of the loop
	helpers []*sweep    // by thread, if the pass divides
	carries []float64   // the rounding left over from each sum of the whole loop
}

// A runner holds one goroutine's memory for a looped program.
type runner struct {
	Vectors
	stores [][]float64
}

func (r *runner) vector(number int, n *graph.Node) []float64 {
	switch {
	case number >= 0:
		return r.stores[number]
	case number == valuesVector:
		return r.Values
	case number == gradientVector:
		return r.Gradient
	case n.Kind == graph.Index:
		return nil
	case n.Vector == graph.Data:
		return n.Array.Values
	}
	return r.read(n.Vector)
}

// Width returns a number of lanes at which the tape's rows fit the first-level cache.
func (t *Tape) Width() int {
	const cache = 32 << 10
	width := 512
	for width > 64 && 8*width*(t.registers+len(t.Inputs)+t.outputs) > cache {
		width /= 2
	}
	return width
}

func (p *pass) newSweep() *sweep {
	s := &sweep{pass: p, width: min(p.tape.Width(), lanes.Pad(max(p.loop.Iterations(), 1))), carries: make([]float64, len(p.sinks))}
	s.machine = p.tape.Machine(s.width, func(n *graph.Node) bool { return n.Loop == nil })
	s.cursors = make([]cursor, len(p.sources)+len(p.sinks))
	memory := lanes.Make(len(s.cursors) * s.width)
	for k := range s.cursors {
		if s.rows = append(s.rows, memory[k*s.width:][:s.width]); k < len(p.sources) {
			s.machine.SetInput(k, s.rows[k])
		} else {
			s.machine.SetOutput(k-len(p.sources), s.rows[k])
		}
	}
	return s
}

func (l *looped) Runner(int) func(Vectors) {
	r := &runner{}
	for _, s := range l.stores {
		r.stores = append(r.stores, lanes.Make(s.size))
	}
	var sweeps []*sweep
	for _, p := range l.passes {
		sweeps = append(sweeps, p.newSweep())
	}
	return func(v Vectors) {
		r.Vectors = v
		clear(v.Values)
		clear(v.Gradient)
		for k, s := range l.stores {
			lanes.Fill(r.stores[k], s.identity)
		}
		for _, s := range sweeps {
			s.run(r)
		}
	}
}

// share is the number of iterations that a thread sums by itself. It is fixed, so that the result does not depend on the threads.
const share = 1 << 15

// isTotal reports whether a sink adds up the whole loop.
func (s sink) isTotal() bool { return len(s.runs) == 1 && s.runs[0].stride == 0 && s.kind == graph.Sum }

// divides reports whether a pass is long, and only adds up what it reads in order, as a loss over data does.
func (p *pass) divides() bool {
	return p.loop.Iterations() >= 4*share && !slices.ContainsFunc(p.sinks, func(s sink) bool { return !s.isTotal() }) &&
		!slices.ContainsFunc(p.sources, func(s source) bool { return len(s.runs) > 1 })
}

// span runs that many iterations, from the first. Unless the first is 0, the pass divides. It leaves the whole sums in totals.
func (s *sweep) span(r *runner, first, count int, totals []float64) {
	inputs := s.tape.Inputs
	for k, source := range s.sources {
		if n := inputs[k]; n.Loop == nil {
			*(*[lanes.Group]float64)(s.rows[k]) = lanes.Broadcast(r.vector(source.vector, n)[source.runs[0].start])
		} else if s.cursors[k] = (cursor{rest: source.runs}); first > 0 {
			s.cursors[k].take(first)
		}
	}
	rows, cursors := s.rows[len(inputs):], s.cursors[len(inputs):]
	if s.loop == nil {
		s.machine.Run(lanes.Group)
		for k := range s.sinks {
			totals[k] = rows[k][0]
		}
		return
	}
	for k, sink := range s.sinks {
		cursors[k], totals[k], s.carries[k] = cursor{rest: sink.runs}, 0, 0
	}
	for done := 0; done < count; done += s.width {
		length := min(s.width, count-done)
		for k, n := range inputs {
			if n.Loop != nil {
				s.machine.SetInput(k, s.cursors[k].gather(s.rows[k][:length], r.vector(s.sources[k].vector, n)))
			}
		}
		s.machine.Run(lanes.Pad(length))
		for k := range s.sinks {
			if sink := &s.sinks[k]; sink.isTotal() {
				totals[k], s.carries[k] = kahan(totals[k], lanes.Sum(rows[k][:length])+s.carries[k])
			} else {
				cursors[k].scatter(sink.kind, r.vector(sink.vector, nil), rows[k][:length])
			}
		}
	}
}

func (s *sweep) run(r *runner) {
	size, sinks := s.loop.Iterations(), len(s.sinks)
	if s.totals == nil {
		if s.totals = make([]float64, sinks); s.divides() {
			s.totals, s.helpers = make([]float64, sinks*((size+share-1)/share)), []*sweep{s}
			for range min(runtime.GOMAXPROCS(0), size/share) - 1 {
				s.helpers = append(s.helpers, s.newSweep())
			}
		}
	}
	if s.helpers == nil {
		s.span(r, 0, size, s.totals)
	} else {
		parallel.For(len(s.helpers), len(s.totals)/sinks, func(thread, k int) {
			s.helpers[thread].span(r, k*share, min(share, size-k*share), s.totals[k*sinks:])
		})
	}
	for k := range s.sinks {
		if sink := &s.sinks[k]; sink.isTotal() || s.loop == nil {
			total, carry := s.totals[k], 0.0
			for part := k + sinks; part < len(s.totals); part += sinks {
				total, carry = kahan(total, s.totals[part]+carry)
			}
			r.vector(sink.vector, nil)[sink.runs[0].start] += total
		}
	}
	for _, scan := range s.scans {
		scan.run(r.stores)
	}
}

// kahan returns a + b and what rounding took from it, so that long sums keep their digits.
func kahan(a, b float64) (sum, carry float64) {
	sum = a + b
	if carry = b - (sum - a); !lanes.Finite(carry) {
		return sum, 0
	}
	return sum, carry
}

// run multiplies the product of the factors before each one by that of those
// after it, so a zero factor needs no division. With slopes, it does so in dual numbers.
func (s scan) run(stores [][]float64) {
	result, factors := stores[s.result], stores[s.factors]
	start := 0
	for _, length := range s.lengths {
		end := start + length
		before, after := 1.0, 1.0
		if s.slopes < 0 {
			for i := start; i < end; i++ {
				result[i], before = before, before*factors[i]
			}
			for i := end - 1; i >= start; i-- {
				result[i], after = lanes.ChainOf(result[i], after), after*factors[i]
			}
		} else {
			slopes, prefix := stores[s.slopes], stores[s.prefix]
			beforeSlope, afterSlope := 0.0, 0.0
			for i := start; i < end; i++ {
				prefix[i], result[i] = before, beforeSlope
				before, beforeSlope = before*factors[i], beforeSlope*factors[i]+before*slopes[i]
			}
			for i := end - 1; i >= start; i-- {
				result[i] = result[i]*after + prefix[i]*afterSlope
				after, afterSlope = after*factors[i], afterSlope*factors[i]+after*slopes[i]
			}
		}
		start = end
	}
}
