package structure

import (
	"slices"

	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/sparse"
	"github.com/nadir/nadir/internal/tape"
)

// An Evaluator is a program with the memory to run it. It is for one goroutine.
type Evaluator struct {
	*Program
	machines    map[*kind]*tape.Machine
	values      []float64 // by place
	arguments   [2][]float64
	derivatives [derivatives][]float64 // by slot
	adjoints    []float64
	gradients   []float64 // by supports
	dense       []float64 // all zero between uses
}

// chunk is the most lanes in one run of a tape, so that its registers stay in the first-level cache.
const chunk = 256

// NewEvaluator returns one.
func (p *Program) NewEvaluator() *Evaluator {
	e := &Evaluator{Program: p, machines: map[*kind]*tape.Machine{}, values: lanes.Make(p.n + p.slots), arguments: [2][]float64{lanes.Make(chunk), lanes.Make(chunk)},
		adjoints: make([]float64, p.n+p.slots), gradients: slices.Clone(p.linear), dense: lanes.Make(p.n)}
	for d := range e.derivatives {
		e.derivatives[d] = lanes.Make(p.slots)
	}
	for _, b := range p.batches {
		if e.machines[b.kind] != nil {
			continue
		}
		e.machines[b.kind] = b.tape.Machine(min(chunk, p.slots), nil)
		for k, input := range b.tape.Inputs {
			e.machines[b.kind].SetInput(k, e.arguments[input.ID-b.x.ID])
		}
	}
	return e
}

func (f *form) value(values []float64) float64 {
	if sum := f.constant; len(f.places) < lanes.Group {
		for k, place := range f.places {
			sum += f.factors[k] * values[place]
		}
		return sum
	}
	return f.constant + sparse.Dot(f.places[:f.nodes], f.factors, values) + sparse.Dot(f.places[f.nodes:], f.factors[f.nodes:], values)
}

// Values stores the rows at x, and returns the objective. The other methods are about that point.
func (e *Evaluator) Values(rows, x []float64) float64 {
	copy(e.values[:e.n], x)
	for _, b := range e.batches {
		machine := e.machines[b.kind]
		for first := b.first; first < b.first+b.count; first += chunk {
			count := min(chunk, b.first+b.count-first)
			for l := range count {
				e.arguments[0][l], e.arguments[1][l] = e.forms[2*(first+l)].value(e.values), e.forms[2*(first+l)+1].value(e.values)
			}
			machine.SetOutput(0, e.values[e.n+first:])
			for d, output := range e.derivatives {
				machine.SetOutput(1+d, output[first:])
			}
			machine.Run(lanes.Pad(count))
		}
	}
	for k := range rows {
		rows[k] = e.forms[2*e.slots+1+k].value(e.values)
	}
	return e.forms[2*e.slots].value(e.values)
}

// Slopes stores the objective's gradient and the rows' Jacobian.
func (e *Evaluator) Slopes(gradient, jacobian []float64) {
	for k := range e.forms {
		if f := &e.forms[k]; f.nodes < len(f.places) {
			e.chain(k, f)
		}
	}
	objective := 2 * e.slots
	clear(gradient)
	sparse.AddScaled(gradient, 1, e.supports.Line(objective), e.supports.Of(e.gradients, objective))
	copy(jacobian, e.gradients[e.supports.Start[objective+1]:])
}

// chain finds the gradient of form k from those of its nodes' arguments.
func (e *Evaluator) chain(k int, f *form) {
	start, index, dense := e.supports.Start, e.supports.Index, e.dense
	for t, place := range f.places[:f.nodes] {
		dense[place] = f.factors[t]
	}
	for t := f.nodes; t < len(f.places); t++ {
		slot := int(f.places[t]) - e.n
		for a := range 2 {
			from, to := start[2*slot+a], start[2*slot+a+1]
			if slope := f.factors[t] * e.derivatives[a][slot]; from < to && slope != 0 && f.factors[t] != 0 { // a zero absorbs what has no value
				e.scatter(slope, from, to)
			}
		}
	}
	for entry := start[k]; entry < start[k+1]; entry++ {
		e.gradients[entry], dense[index[entry]] = dense[index[entry]], 0
	}
}

// scatter adds a multiple of some entries of the gradients to e.dense. Most forms have one or two.
func (e *Evaluator) scatter(a float64, from, to int32) {
	if to-from >= lanes.Group {
		sparse.AddScaled(e.dense, a, e.supports.Index[from:to], e.gradients[from:to])
		return
	}
	for ; from < to; from++ {
		e.dense[e.supports.Index[from]] += a * e.gradients[from]
	}
}

// Curvature stores the Hessian of the objective times a weight, plus the rows times their multipliers. Slopes must have been called.
func (e *Evaluator) Curvature(hessian []float64, weight float64, multipliers []float64) {
	adjoints := e.adjoints[e.n:]
	spread := func(f *form, weight float64) {
		if weight != 0 && f.nodes < len(f.places) {
			sparse.AddScaled(e.adjoints, weight, f.places[f.nodes:], f.factors[f.nodes:])
		}
	}
	clear(adjoints)
	spread(&e.forms[2*e.slots], weight)
	for k, multiplier := range multipliers {
		spread(&e.forms[2*e.slots+1+k], multiplier)
	}
	for slot, adjoint := range slices.Backward(adjoints) {
		if adjoint != 0 {
			spread(&e.forms[2*slot], adjoint*e.derivatives[byX][slot])
			spread(&e.forms[2*slot+1], adjoint*e.derivatives[byY][slot])
		}
	}
	for j, products := range e.products {
		for _, one := range products {
			if weight := lanes.ChainOf(adjoints[one.slot]*e.gradients[one.entry], e.derivatives[one.derivative][one.slot]); weight != 0 && adjoints[one.slot] != 0 {
				e.scatter(weight, one.from, one.to)
			}
		}
		for entry := e.Hessian.Start[j]; entry < e.Hessian.Start[j+1]; entry++ {
			i := e.Hessian.Index[entry]
			hessian[entry], e.dense[i] = e.dense[i], 0
		}
	}
}
