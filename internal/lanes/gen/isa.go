package main

import "math"

// This file is the small instruction set that kernels are written in. Each back end lowers its steps.

// A step is one operation on every lane. Constants and operands are leaves, which a back end loads when they are first used.
type step struct {
	op      opcode
	args    []*step
	bits    uint64 // of a constant; or the length of a shift
	operand string // that is read or stored
}

// A vec is a step that gives numbers, and a mask one that gives truths.
type (
	vec  = *step
	mask = *step
)

type opcode int

const (
	constant opcode = iota
	read
	store
	giveUp

	add
	sub
	mul
	div
	chain
	lesser
	greater
	sqrt
	abs
	neg
	mulAdd // the two may round once or twice
	subMul
	fusedSubMul
	nearest
	down
	up
	scale

	and
	or
	xor
	addInt
	shiftLeft
	shiftRight

	// Of the comparisons, only unordered and notLess hold for NaN.
	equal
	less
	lessEqual
	unordered
	notLess
	negative
	either
	both
	choose
)

func (s *step) isLeaf() bool { return s.op == constant || s.op == read }

func (s *step) isMask() bool { return s.op >= equal && s.op != choose }

// An isa collects the steps of one kernel.
type isa struct {
	*program
	hasScale bool // the machine multiplies by a power of two in one instruction
}

type program struct {
	steps []*step
	uses  map[*step]int
}

func newISA(hasScale bool) isa { return isa{&program{uses: map[*step]int{}}, hasScale} }

func (p *program) emit(op opcode, args ...*step) *step {
	for _, arg := range args {
		p.uses[arg]++
	}
	p.steps = append(p.steps, &step{op: op, args: args})
	return p.steps[len(p.steps)-1]
}

// peak returns the most values that are in registers at once, with the constants of the step at hand.
func (p *program) peak() (most int) {
	left := map[*step]int{}
	for _, s := range p.steps {
		for _, arg := range s.args {
			if _, isLive := left[arg]; !isLive {
				left[arg] = p.uses[arg]
			}
		}
		left[s] = p.uses[s]
		most = max(most, len(left))
		for _, v := range append(s.args[:len(s.args):len(s.args)], s) {
			if v != s {
				left[v]--
			}
			if left[v] <= 0 || v.op == constant {
				delete(left, v)
			}
		}
	}
	return most
}

// bits returns a constant with the given bit pattern in every lane.
func bits(pattern uint64) vec { return &step{op: constant, bits: pattern} }
func num(x float64) vec       { return bits(math.Float64bits(x)) }

// A table gives each constant a place in the data of an assembly file.
type table []uint64

func (t *table) place(c *step) int {
	for k, pattern := range *t {
		if pattern == c.bits {
			return k
		}
	}
	*t = append(*t, c.bits)
	return len(*t) - 1
}

func operandNamed(name string) vec { return &step{op: read, operand: name} }

// store writes to an operand, which must not be first read after that.
func (m isa) store(to, a vec) { m.emit(store, a).operand = to.operand }

// giveUp leaves the whole instruction to its scalar function if c holds in any lane.
func (m isa) giveUp(c mask) { m.emit(giveUp, c) }

func (m isa) add(a, b vec) vec    { return m.emit(add, a, b) }
func (m isa) sub(a, b vec) vec    { return m.emit(sub, a, b) }
func (m isa) mul(a, b vec) vec    { return m.emit(mul, a, b) }
func (m isa) div(a, b vec) vec    { return m.emit(div, a, b) }
func (m isa) sqrt(a vec) vec      { return m.emit(sqrt, a) }
func (m isa) abs(a vec) vec       { return m.emit(abs, a) }
func (m isa) neg(a vec) vec       { return m.emit(neg, a) }
func (m isa) and(a, b vec) vec    { return m.emit(and, a, b) }
func (m isa) or(a, b vec) vec     { return m.emit(or, a, b) }
func (m isa) xor(a, b vec) vec    { return m.emit(xor, a, b) }
func (m isa) addInt(a, b vec) vec { return m.emit(addInt, a, b) }
func (m isa) signBit(a vec) vec   { return m.and(a, bits(1<<63)) }

// chain is a*b, but 0 if either is.
func (m isa) chain(a, b vec) vec { return m.emit(chain, a, b) }

// min and max give NaN if b is. What they give if only a is depends on the machine.
func (m isa) min(a, b vec) vec { return m.emit(lesser, a, b) }
func (m isa) max(a, b vec) vec { return m.emit(greater, a, b) }

func (m isa) shift(op opcode, a vec, n uint64) vec {
	s := m.emit(op, a)
	s.bits = n
	return s
}

// fma is a*b + c, and fnma is c - a*b. They round once where that costs nothing.
func (m isa) fma(a, b, c vec) vec  { return m.emit(mulAdd, a, b, c) }
func (m isa) fnma(a, b, c vec) vec { return m.emit(subMul, a, b, c) }

// residual is c - a*b, rounded once on every machine.
func (m isa) residual(a, b, c vec) vec { return m.emit(fusedSubMul, a, b, c) }

// round takes the mode nearest, down or up.
func (m isa) round(a vec, mode opcode) vec { return m.emit(mode, a) }

func (m isa) compare(a vec, predicate opcode, b vec) mask { return m.emit(predicate, a, b) }
func (m isa) either(a, b mask) mask                       { return m.emit(either, a, b) }
func (m isa) both(a, b mask) mask                         { return m.emit(both, a, b) }

// negative holds where the sign bit is set.
func (m isa) negative(a vec) mask { return m.emit(negative, a) }

// choose is yes where c holds and no elsewhere.
func (m isa) choose(c mask, yes, no vec) vec { return m.emit(choose, c, yes, no) }

// wholeShift, added to a number, leaves the nearest whole number in the low bits.
const wholeShift = 0x1.8p52

// scale is a * 2^k, for whole k of size at most 2000.
func (m isa) scale(a, k vec) vec {
	if m.hasScale {
		return m.emit(scale, a, k)
	}
	const biased = wholeShift + 1023
	half := m.fma(k, num(0.5), num(biased))
	rest := m.add(m.sub(k, half), num(2*biased))
	return m.mul(m.mul(a, m.shift(shiftLeft, half, 52)), m.shift(shiftLeft, rest, 52))
}

// polynomial is the sum of coefficient(k) * x^k for k below terms. The even
// and odd halves run side by side, which halves the latency of Horner's rule.
func (m isa) polynomial(x vec, terms int, coefficient func(k int) float64) vec {
	square, halves := m.mul(x, x), [2]vec{}
	for k := terms - 1; k >= 0; k-- {
		if sum := &halves[k%2]; *sum == nil {
			*sum = num(coefficient(k))
		} else {
			*sum = m.fma(*sum, square, num(coefficient(k)))
		}
	}
	return m.fma(halves[1], x, halves[0])
}
