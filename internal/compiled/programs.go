package compiled

import (
	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/tape"
)

// This file evaluates a Function for the solvers, as their interface Objective describes. Programs are compiled on first use.

// A quantity is something that a program computes.
type quantity uint8

const (
	values quantity = iota
	gradients
	products
	valueErrors
	gradientErrors
	rowValues // of the constraints, from here on
	rowGradients
	rowSlopes
	rowProducts
	rowErrors
	quantities // how many there are
)

type programKey struct {
	quantity
	wide bool
}

// wideProblem returns the formula written out without loops, or nil if that is too large.
func (f *Function) wideProblem() *graph.Problem {
	if f.unrolled == nil {
		if f.unrolled = f.looped; f.looped.Len() > unrollBudget/4 && 4*f.rolled.Len() < f.looped.Len() {
			f.unrolled = f.rolled
		} else if f.looped.HasLoops() {
			mode := graph.Mode{Unroll: unrollBudget, Budget: unrollBudget, Variables: f.Variables}
			if p, err := graph.Lower(f.Source, mode); err == nil {
				f.unrolled = p
			}
		}
	}
	if f.unrolled.HasLoops() {
		return nil
	}
	return f.unrolled
}

func (f *Function) program(q quantity, lanes int) tape.Program {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	key := programKey{q, lanes > 1}
	if f.programs[key] == nil {
		if key.wide {
			f.programs[key] = tape.Wide(f.wideProblem(), outputs(f.wideProblem(), q))
		} else {
			f.programs[key] = tape.Looped(f.rolled, outputs(f.rolled, q))
		}
	}
	return f.programs[key]
}

func outputs(p *graph.Problem, q quantity) tape.Outputs {
	if q >= rowValues {
		return rowOutputs(p, q)
	}
	root := p.Rows[0].Node
	switch q {
	case gradients:
		return tape.Outputs{Values: []tape.Value{{Node: root}}, Gradient: p.Gradient(root)}
	case products:
		return tape.Outputs{Gradient: mapSlopes(p.Gradient(root), p.Along)}
	case valueErrors:
		return tape.Outputs{Values: []tape.Value{{Node: p.Rounding([]*graph.Node{root})[0]}}}
	case gradientErrors:
		return tape.Outputs{Gradient: mapSlopes(p.Gradient(root), p.Rounding)}
	}
	return tape.Outputs{Values: []tape.Value{{Node: root}}}
}

func mapSlopes(terms []graph.Term, transform func([]*graph.Node) []*graph.Node) []graph.Term {
	slopes := make([]*graph.Node, len(terms))
	for k, term := range terms {
		slopes[k] = term.Slope
	}
	mapped := make([]graph.Term, len(terms))
	for k, slope := range transform(slopes) {
		mapped[k] = graph.Term{Variable: terms[k].Variable, Slope: slope}
	}
	return mapped
}

// Wide reports whether f can be evaluated with more than one lane.
func (f *Function) Wide() bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.wideProblem() != nil
}

// Cost returns about how many arithmetic operations a gradient takes.
func (f *Function) Cost(lanes int) int { return f.program(gradients, lanes).Cost() }

// Values returns an evaluator of f.
func (f *Function) Values(lanes int) func(value, x []float64) {
	run := f.program(values, lanes).Runner(lanes)
	return func(value, x []float64) { run(tape.Vectors{Point: x, Values: value}) }
}

// Gradients returns an evaluator of f and its gradient.
func (f *Function) Gradients(lanes int) func(value, gradient, x []float64) {
	run := f.program(gradients, lanes).Runner(lanes)
	return func(value, gradient, x []float64) { run(tape.Vectors{Point: x, Values: value, Gradient: gradient}) }
}

// HessianProducts returns an evaluator of the Hessian times v, at one point.
func (f *Function) HessianProducts(lanes int) func(product, x, v []float64) {
	run := f.program(products, lanes).Runner(lanes)
	return func(product, x, v []float64) { run(tape.Vectors{Point: x, Direction: v, Gradient: product}) }
}

// ValueErrors returns an evaluator of a bound on the rounding error in the value.
func (f *Function) ValueErrors(lanes int) func(bound, x []float64) {
	run := f.program(valueErrors, lanes).Runner(lanes)
	return func(bound, x []float64) { run(tape.Vectors{Point: x, Values: bound}) }
}

// GradientErrors returns an evaluator of a bound on the rounding error in each partial derivative, at one point.
func (f *Function) GradientErrors() func(bounds, x []float64) {
	run := f.program(gradientErrors, 1).Runner(1)
	return func(bounds, x []float64) { run(tape.Vectors{Point: x, Gradient: bounds}) }
}
