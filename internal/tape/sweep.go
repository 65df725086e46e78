package tape

import (
	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/lanes"
)

// A sweep is a pass with the memory to run it.
type sweep struct {
	*pass
	machine *Machine
	width   int
	rows    [][]float64 // inputs, then outputs
	cursors []cursor    // likewise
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

func (l *looped) Runner(int) func(Vectors) {
	r := &runner{}
	for _, s := range l.stores {
		r.stores = append(r.stores, lanes.Make(s.size))
	}
	var sweeps []*sweep
	for _, p := range l.passes {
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
		sweeps = append(sweeps, s)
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

func (s *sweep) run(r *runner) {
	inputs, size := s.tape.Inputs, s.loop.Iterations()
	for k, source := range s.sources {
		if n := inputs[k]; n.Loop == nil {
			*(*[lanes.Group]float64)(s.rows[k]) = lanes.Broadcast(r.vector(source.vector, n)[source.runs[0].start])
		} else {
			s.cursors[k] = cursor{rest: source.runs}
		}
	}
	rows, cursors := s.rows[len(inputs):], s.cursors[len(inputs):]
	if s.loop == nil {
		s.machine.Run(lanes.Group)
		for k, sink := range s.sinks {
			r.vector(sink.vector, nil)[sink.runs[0].start] += rows[k][0]
		}
		return
	}
	for k, sink := range s.sinks {
		cursors[k], s.carries[k] = cursor{rest: sink.runs}, 0
	}
	for done := 0; done < size; done += s.width {
		length := min(s.width, size-done)
		for k, n := range inputs {
			if n.Loop != nil {
				s.machine.SetInput(k, s.cursors[k].gather(s.rows[k][:length], r.vector(s.sources[k].vector, n)))
			}
		}
		s.machine.Run(lanes.Pad(length))
		for k, sink := range s.sinks {
			vector := r.vector(sink.vector, nil)
			if only := sink.runs[0]; len(sink.runs) > 1 || only.stride != 0 || sink.kind != graph.Sum {
				cursors[k].scatter(sink.kind, vector, rows[k][:length])
			} else {
				vector[only.start], s.carries[k] = kahan(vector[only.start], lanes.Sum(rows[k][:length])+s.carries[k])
			}
		}
	}
	for _, scan := range s.scans {
		scan.run(r.stores)
	}
}

// kahan returns a + b and what rounding took from it, so that long sums keep their digits.
func kahan(a, b float64) (sum, carry float64) {
	sum = a + b
	if carry = b - (sum - a); carry-carry != 0 {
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
