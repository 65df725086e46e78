package main

import (
	"slices"
	"strings"
)

// A blockKernel sweeps once over [variable][lane] blocks. The method of lanes.Shape
// of the same name says what it computes.
type blockKernel struct {
	name    string
	perLane string // operands with one number for each lane; their offset wraps at laneMask
	full    string // operands with a number for each variable and lane
	shared  string // operands that are either, as sharedMask says
	numbers string // operands that are one number for all
	body    func(m isa, at map[string]vec)
}

func (m isa) accumulate(sum, a, b vec) { m.store(sum, m.fma(a, b, sum)) }

// held marks the variables that the gradient presses against a bound.
func (m isa) held(x, g, lower, upper vec) mask {
	return m.either(
		m.both(m.compare(x, lessEqual, lower), m.compare(num(0), lessEqual, g)),
		m.both(m.compare(upper, lessEqual, x), m.compare(g, lessEqual, num(0))))
}

// secant returns the step and the change in the gradient of the variables that moved.
func (m isa) secant(at map[string]vec) (s, y vec) {
	s = m.sub(at["trial"], at["x"])
	return s, m.choose(m.compare(s, equal, num(0)), num(0), m.sub(at["trialGrad"], at["grad"]))
}

var blockKernels = []blockKernel{
	{"addTo", "", "sum a", "", "", func(m isa, at map[string]vec) {
		m.store(at["sum"], m.add(at["sum"], at["a"]))
	}},
	{"addScaled", "", "row x", "", "a", func(m isa, at map[string]vec) {
		m.accumulate(at["row"], at["a"], at["x"])
	}},
	{"combine", "", "row x y", "", "a b", func(m isa, at map[string]vec) {
		m.store(at["row"], m.add(m.mul(at["a"], at["x"]), m.chain(at["b"], at["y"])))
	}},
	{"eliminate", "sum weight", "q v next", "", "", func(m isa, at map[string]vec) {
		q := m.fnma(at["weight"], at["v"], at["q"])
		m.store(at["q"], q)
		m.accumulate(at["sum"], q, at["next"])
	}},
	{"precondition", "sum weight factor", "q v", "metric", "", func(m isa, at map[string]vec) {
		v := at["v"]
		q := m.mul(m.mul(m.fnma(v, at["weight"], at["q"]), at["metric"]), at["factor"])
		m.store(at["q"], q)
		m.accumulate(at["sum"], q, v)
	}},
	{"project", "sum", "q x grad next", "lower upper", "", func(m isa, at map[string]vec) {
		g := at["grad"]
		q := m.choose(m.held(at["x"], g, at["lower"], at["upper"]), num(0), g)
		m.store(at["q"], q)
		m.accumulate(at["sum"], q, at["next"])
	}},
	{"advance", "length weight", "trial x grad q v", "lower upper", "", func(m isa, at map[string]vec) {
		x, lower, upper := at["x"], at["lower"], at["upper"]
		moved := m.fma(m.fnma(at["weight"], at["v"], at["q"]), at["length"], x)
		m.store(at["trial"], m.choose(m.held(x, at["grad"], lower, upper), x, m.min(upper, m.max(lower, moved))))
	}},
	{"measure", "gs sy yy ss", "x grad trial trialGrad", "metric", "", func(m isa, at map[string]vec) {
		s, y := m.secant(at)
		m.store(at["gs"], m.add(m.chain(s, at["grad"]), at["gs"]))
		m.accumulate(at["sy"], s, y)
		m.accumulate(at["yy"], m.mul(y, at["metric"]), y)
		m.accumulate(at["ss"], m.div(s, at["metric"]), s)
	}},
	{"commit", "weight", "s y x grad trial trialGrad", "", "", func(m isa, at map[string]vec) {
		s, y := m.secant(at)
		weight := at["weight"]
		learn, stay := m.compare(num(0), less, weight), m.compare(weight, less, num(0))
		m.store(at["s"], m.choose(learn, m.mul(s, weight), num(0)))
		m.store(at["y"], m.choose(learn, m.mul(y, weight), num(0)))
		m.store(at["x"], m.choose(stay, at["x"], at["trial"]))
		m.store(at["grad"], m.choose(stay, at["grad"], at["trialGrad"]))
	}},
}

// A class is the operands whose offsets wrap at one mask, or at none.
type class struct {
	mask  string
	names []string
}

func (k blockKernel) classes() []class {
	all := []class{{"laneMask", strings.Fields(k.perLane)}, {"", strings.Fields(k.full)}, {"sharedMask", strings.Fields(k.shared)}}
	return slices.DeleteFunc(all, func(c class) bool { return len(c.names) == 0 })
}

// operands returns those that are in memory.
func (k blockKernel) operands() []string {
	return strings.Fields(k.perLane + " " + k.full + " " + k.shared)
}

// parameters declares the operands in memory with a type, and then the numbers.
func (k blockKernel) parameters(memory string) string {
	list := strings.Join(k.operands(), ", ") + " " + memory
	if k.numbers != "" {
		list += ", " + strings.Join(strings.Fields(k.numbers), ", ") + " float64"
	}
	return list
}

func (k blockKernel) signature() string {
	return "func(bytes, laneMask, sharedMask int, " + k.parameters("*float64") + ")"
}

// program returns the steps, with the leaf of each operand.
func (k blockKernel) program() (*program, map[string]vec) {
	m, at := newISA(false), map[string]vec{}
	for _, name := range append(k.operands(), strings.Fields(k.numbers)...) {
		at[name] = operandNamed(name)
	}
	k.body(m, at)
	return m.program, at
}
