package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build" //lint:ignore ST1001 avo programs read as assembly
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A vec is a vector of float64, in a register or in memory. A mask is the
// result of a comparison: a K register under AVX-512, a vector under AVX2.
type (
	vec  = operand.Op
	mask = operand.Op
)

// An isa emits vector operations for one instruction set. Operations never
// change their operands.
type isa struct {
	wide bool             // AVX-512
	bail operand.LabelRef // where to go when the portable twin must take over
}

func (m isa) suffix() string {
	if m.wide {
		return "AVX512"
	}
	return "AVX2"
}

// eachPart calls f with the byte offset of each register in a group of eight lanes.
func (m isa) eachPart(f func(offset int)) {
	f(0)
	if !m.wide {
		f(32)
	}
}

var constants []uint64

// bits returns a constant with the given bit pattern in every lane.
func bits(pattern uint64) vec {
	k := 0
	for k < len(constants) && constants[k] != pattern {
		k++
	}
	if k == len(constants) {
		constants = append(constants, pattern)
	}
	return operand.NewDataAddr(operand.NewStaticSymbol("constants"), 64*k)
}

func num(x float64) vec { return bits(math.Float64bits(x)) }

func emitConstants() {
	GLOBL("constants", RODATA|NOPTR)
	for k, pattern := range constants {
		for lane := range 8 {
			DATA(64*k+8*lane, operand.U64(pattern))
		}
	}
}

func (m isa) fresh() reg.VecVirtual {
	if m.wide {
		return ZMM()
	}
	return YMM()
}

func (m isa) copy(a vec) vec {
	r := m.fresh()
	VMOVUPD(a, r)
	return r
}

// load brings a into a register, unless it is in one.
func (m isa) load(a vec) vec {
	if operand.IsMem(a) {
		return m.copy(a)
	}
	return a
}

func (m isa) store(to operand.Mem, a vec) { VMOVUPD(m.load(a), to) }

func (m isa) binary(instruction func(...operand.Op), a, b vec) vec {
	r := m.fresh()
	instruction(b, m.load(a), r)
	return r
}

func (m isa) add(a, b vec) vec    { return m.binary(VADDPD, a, b) }
func (m isa) sub(a, b vec) vec    { return m.binary(VSUBPD, a, b) }
func (m isa) mul(a, b vec) vec    { return m.binary(VMULPD, a, b) }
func (m isa) div(a, b vec) vec    { return m.binary(VDIVPD, a, b) }
func (m isa) and(a, b vec) vec    { return m.binary(VANDPD, a, b) }
func (m isa) or(a, b vec) vec     { return m.binary(VORPD, a, b) }
func (m isa) xor(a, b vec) vec    { return m.binary(VXORPD, a, b) }
func (m isa) addInt(a, b vec) vec { return m.binary(VPADDQ, a, b) }
func (m isa) abs(a vec) vec       { return m.and(a, bits(1<<63-1)) }
func (m isa) signBit(a vec) vec   { return m.and(a, bits(1<<63)) }
func (m isa) neg(a vec) vec       { return m.xor(a, bits(1<<63)) }

// min and max give b when either operand is NaN.
func (m isa) min(a, b vec) vec { return m.binary(VMINPD, a, b) }
func (m isa) max(a, b vec) vec { return m.binary(VMAXPD, a, b) }

func (m isa) shiftLeft(a vec, n uint8) vec  { return m.binary(VPSLLQ, a, operand.U8(n)) }
func (m isa) shiftRight(a vec, n uint8) vec { return m.binary(VPSRLQ, a, operand.U8(n)) }

func (m isa) sqrt(a vec) vec {
	r := m.fresh()
	VSQRTPD(a, r)
	return r
}

// fma is a*b + c, rounded once.
func (m isa) fma(a, b, c vec) vec {
	r := m.copy(c)
	VFMADD231PD(b, m.load(a), r)
	return r
}

// fnma is c - a*b, rounded once.
func (m isa) fnma(a, b, c vec) vec {
	r := m.copy(c)
	VFNMADD231PD(b, m.load(a), r)
	return r
}

// Rounding modes, with the inexact exception suppressed.
const nearest, down, up = 8, 9, 10

func (m isa) round(a vec, mode uint8) vec {
	r := m.fresh()
	if m.wide {
		VRNDSCALEPD(operand.U8(mode), a, r)
	} else {
		VROUNDPD(operand.U8(mode), a, r)
	}
	return r
}

// Comparison predicates. Only unordered and notLess hold for NaN.
const equal, less, lessEqual, unordered, notLess = 0x00, 0x11, 0x12, 0x03, 0x15

func (m isa) compare(a vec, predicate uint8, b vec) mask {
	var r mask = YMM()
	if m.wide {
		r = K()
	}
	VCMPPD(operand.U8(predicate), b, m.load(a), r)
	return r
}

func (m isa) either(a, b mask) mask {
	if !m.wide {
		return m.or(a, b)
	}
	r := K()
	KORB(a, b, r)
	return r
}

func (m isa) both(a, b mask) mask {
	if !m.wide {
		return m.and(a, b)
	}
	r := K()
	KANDB(a, b, r)
	return r
}

// negative holds where the sign bit is set.
func (m isa) negative(a vec) mask {
	if !m.wide {
		return a // blends read only the sign bit
	}
	r := K()
	VPMOVQ2M(m.load(a), r)
	return r
}

// choose is yes where c holds and no elsewhere.
func (m isa) choose(c mask, yes, no vec) vec {
	if m.wide {
		r := m.copy(no)
		VMOVUPD(yes, c, r)
		return r
	}
	r := m.fresh()
	VBLENDVPD(c, yes, m.load(no), r)
	return r
}

// giveUp leaves the whole instruction to the portable twin if c holds in any lane.
func (m isa) giveUp(c mask) {
	if m.wide {
		KORTESTB(c, c)
	} else {
		VTESTPD(c, c)
	}
	JNE(m.bail)
}

// scale is a * 2^k, for whole k of size at most 2000.
func (m isa) scale(a, k vec) vec {
	if m.wide {
		return m.binary(VSCALEFPD, a, k)
	}
	power := func(k vec) vec { return m.shiftLeft(m.add(k, num(0x1.8p52+1023)), 52) }
	half := m.round(m.mul(k, num(0.5)), down)
	return m.mul(m.mul(a, power(half)), power(m.sub(k, half)))
}

// polynomial is the sum of coefficient(k) * x^k for k below terms. The even
// and odd halves run side by side, which halves the latency of Horner's rule.
func (m isa) polynomial(x vec, terms int, coefficient func(k int) float64) vec {
	square := m.mul(x, x)
	half := func(first int) vec {
		k := terms - 1 - (terms-1-first)%2
		sum := m.copy(num(coefficient(k)))
		for k -= 2; k >= 0; k -= 2 {
			VFMADD213PD(num(coefficient(k)), square, sum)
		}
		return sum
	}
	return m.fma(half(1), x, half(0))
}
