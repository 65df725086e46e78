package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"regexp"
	"strings"

	. "github.com/mmcloughlin/avo/build" //lint:ignore ST1001 avo programs read as assembly
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// An x86 is the back end for AVX2, or for AVX-512. avo gives it its registers.
type x86 struct {
	wide      bool // AVX-512
	constants *table
}

func writeX86() {
	ConstraintExpr("amd64,!purego")
	var constants table
	for _, x := range []x86{{false, &constants}, {true, &constants}} {
		x.interpreter()
		x.dot()
		for _, k := range blockKernels {
			x.block(k)
		}
	}
	GLOBL("constants", RODATA|NOPTR)
	for k, pattern := range constants {
		for lane := range 8 {
			DATA(64*k+8*lane, operand.U64(pattern))
		}
	}
	Generate()
	// avo would go on to the registers that only AVX-512 has, without a word.
	if text, err := os.ReadFile("../kernels_amd64.s"); err != nil || regexp.MustCompile(`\bY(1[6-9]|[23]\d)\b`).Match(text) {
		log.Fatal("a kernel needs more registers than AVX2 has, or was not written: ", err)
	}
}

func (x x86) suffix() string { return map[bool]string{false: "AVX2", true: "AVX512"}[x.wide] }

// offsets returns that of each register in a group of eight lanes.
func (x x86) offsets() []int { return map[bool][]int{false: {0, 32}, true: {0}}[x.wide] }

func (x x86) fresh() reg.VecVirtual {
	if x.wide {
		return ZMM()
	}
	return YMM()
}

func (x x86) copy(a operand.Op) operand.Op {
	r := x.fresh()
	VMOVUPD(a, r)
	return r
}

// A strand is one register's worth of lanes on its way through a program.
type strand struct {
	x86
	*program
	address func(name string) operand.Mem
	places  map[*step]operand.Op
}

// lower emits a program for some strands, step by step, so that each fills the latency of the others.
func (x x86) lower(p *program, loaded map[*step]operand.Op, addresses ...func(name string) operand.Mem) {
	var strands []strand
	for _, address := range addresses {
		strands = append(strands, strand{x, p, address, map[*step]operand.Op{}})
		maps.Copy(strands[len(strands)-1].places, loaded)
	}
	for _, s := range p.steps {
		for _, one := range strands {
			one.places[s] = one.lower(s)
		}
	}
}

// place returns a value's register, or its memory if it is not worth one.
func (x strand) place(s *step) operand.Op {
	switch {
	case s.op == constant:
		return operand.NewDataAddr(operand.NewStaticSymbol("constants"), 64*x.constants.place(s))
	case x.places[s] != nil:
	case x.uses[s] == 1:
		return x.address(s.operand)
	default:
		x.places[s] = x.copy(x.address(s.operand))
	}
	return x.places[s]
}

func (x strand) register(s *step) operand.Op {
	if place := x.place(s); !operand.IsMem(place) {
		return place
	}
	return x.copy(x.place(s))
}

// spoilable returns a register with a value, which may be overwritten.
func (x strand) spoilable(s *step) operand.Op {
	if !s.isLeaf() && x.uses[s] == 1 {
		return x.place(s)
	}
	return x.copy(x.place(s))
}

type instruction = func(...operand.Op)

var (
	x86Binary = map[opcode]instruction{add: VADDPD, sub: VSUBPD, mul: VMULPD, div: VDIVPD, lesser: VMINPD, greater: VMAXPD, scale: VSCALEFPD,
		and: VANDPD, or: VORPD, xor: VXORPD, addInt: VPADDQ, either: VORPD, both: VANDPD, shiftLeft: VPSLLQ, shiftRight: VPSRLQ, abs: VANDPD, neg: VXORPD}
	x86Fused = map[opcode][2]instruction{mulAdd: {VFMADD231PD, VFMADD213PD}, subMul: {VFNMADD231PD, VFNMADD213PD}, fusedSubMul: {VFNMADD231PD, VFNMADD213PD}}
	// The rounding modes suppress the inexact exception.
	x86Immediate = map[opcode]operand.U8{nearest: 8, down: 9, up: 10, equal: 0x00, less: 0x11, lessEqual: 0x12, unordered: 0x03, notLess: 0x15}
)

func (x strand) lower(s *step) operand.Op {
	const notEqual = operand.U8(0x04)
	a, last, r := s.args[0], s.args[len(s.args)-1], operand.Op(x.fresh())
	if x.wide && s.isMask() {
		r = K()
	}
	switch s.op {
	case store:
		VMOVUPD(x.register(a), x.address(s.operand))
	case giveUp:
		map[bool]func(_, _ operand.Op){false: VTESTPD, true: KORTESTB}[x.wide](x.place(a), x.place(a))
		JNE(operand.LabelRef("done"))
	case sqrt:
		VSQRTPD(x.place(a), r)
	case abs, neg:
		x86Binary[s.op](x.place(bits(map[opcode]uint64{abs: 1<<63 - 1, neg: 1 << 63}[s.op])), x.register(a), r)
	case shiftLeft, shiftRight:
		x86Binary[s.op](operand.U8(s.bits), x.register(a), r)
	case mulAdd, subMul, fusedSubMul:
		if last.op == constant {
			r = x.spoilable(a)
			x86Fused[s.op][1](x.place(last), x.register(s.args[1]), r)
		} else {
			r = x.spoilable(last)
			x86Fused[s.op][0](x.place(s.args[1]), x.register(a), r)
		}
	case nearest, down, up:
		if x.wide {
			VRNDSCALEPD(x86Immediate[s.op], x.place(a), r)
		} else {
			VROUNDPD(x86Immediate[s.op], x.place(a), r)
		}
	case equal, less, lessEqual, unordered, notLess:
		VCMPPD(x86Immediate[s.op], x.place(last), x.register(a), r)
	case chain:
		u, v, zero := x.register(a), x.register(last), x.place(num(0))
		if x.wide {
			k := K()
			VCMPPD(notEqual, zero, u, k)
			VCMPPD(notEqual, zero, v, k, k)
			VMULPD_Z(v, u, k, r)
			break
		}
		VMULPD(v, u, r)
		for _, factor := range []operand.Op{u, v} {
			k := YMM()
			VCMPPD(notEqual, zero, factor, k)
			VANDPD(k, r, r)
		}
	case negative:
		if x.wide {
			VPMOVQ2M(x.register(a), r)
		} else {
			r = x.register(a) // blends read only the sign bit
		}
	case choose:
		if x.wide {
			r = x.spoilable(last)
			VMOVUPD(x.place(s.args[1]), x.place(a), r)
		} else {
			VBLENDVPD(x.place(a), x.place(s.args[1]), x.register(last), r)
		}
	default:
		if x.wide && (s.op == either || s.op == both) {
			map[opcode]func(_, _, _ operand.Op){either: KORB, both: KANDB}[s.op](x.place(a), x.place(last), r)
		} else {
			x86Binary[s.op](x.place(last), x.register(a), r)
		}
	}
	return r
}

// interpreter emits the loop that runs a tape. Staying in assembly between
// instructions matters: a call from Go costs as much as adding 64 lanes.
func (x x86) interpreter() {
	TEXT("run"+x.suffix(), NOSPLIT, runSignature)
	Pragma("noescape")
	code, count, bytes := Load(Param("code"), GP64()), Load(Param("count"), GP64()), Load(Param("bytes"), GP64())
	field := func(offset int) operand.Mem { return operand.Mem{Base: code, Disp: offset} }
	kernel := GP64()
	Label("next")
	MOVBQZX(field(kernelOffset), kernel)
	dispatch(Label, func(above int, label string) {
		CMPQ(kernel, operand.U8(above))
		JA(operand.LabelRef(label))
	}, func(k *tapeKernel) {
		if k != nil {
			x.tape(k, field, bytes)
			ADDQ(operand.U8(instrSize), code)
			DECQ(count)
			JNE(operand.LabelRef("next"))
		}
		JMP(operand.LabelRef("done"))
	})
	Label("done")
	VZEROUPPER()
	Store(count, ReturnIndex(0))
	RET()
}

func (x x86) tape(k *tapeKernel, field func(int) operand.Mem, bytes reg.Register) {
	// A cursor has the address of each argument, and the offset of the results.
	type cursor map[string]reg.Register
	p, first, steps, results := k.program(x.wide), cursor{"at": GP64()}, cursor{}, cursor{}
	for i, name := range argumentNames[:k.arity] {
		first[name], steps[name] = GP64(), GP64()
		MOVQ(field(argsOffset+8*i), first[name])
		MOVBQZX(field(stepsOffset+i), steps[name])
	}
	for i, name := range k.results() {
		results[name] = GP64()
		MOVQ(field(dstOffset+8*i), results[name])
	}
	address := func(c cursor, offset int) func(string) operand.Mem {
		return func(name string) operand.Mem {
			if base := results[name]; base != nil {
				return operand.Mem{Base: base, Index: c["at"], Scale: 1, Disp: offset}
			}
			return operand.Mem{Base: c[name], Disp: offset}
		}
	}
	names := append([]string{"at"}, argumentNames[:k.arity]...)
	advance := func(from, to cursor) {
		LEAQ(operand.Mem{Base: from["at"], Disp: 64}, to["at"])
		for _, name := range names[1:] {
			LEAQ(operand.Mem{Base: from[name], Index: steps[name], Scale: 1}, to[name])
		}
		CMPQ(to["at"], bytes)
	}
	XORQ(first["at"], first["at"])
	Label(k.name)
	const long = 20 // steps, from which a processor cannot see far enough ahead to overlap two groups by itself
	last := first
	switch {
	case x.wide && len(p.steps) >= long: // two groups at a time; an odd one out is done twice
		last = cursor{}
		for _, name := range names {
			last[name] = GP64()
		}
		advance(first, last)
		for _, name := range names {
			CMOVQCC(first[name], last[name])
		}
		x.lower(p, nil, address(first, 0), address(last, 0))
	case !x.wide && 2*p.peak() <= 16:
		x.lower(p, nil, address(first, 0), address(first, 32))
	default:
		for _, offset := range x.offsets() {
			x.lower(p, nil, address(first, offset))
		}
	}
	advance(last, first)
	JB(operand.LabelRef(k.name))
}

func (x x86) block(k blockKernel) {
	TEXT(k.name+x.suffix(), NOSPLIT, k.signature())
	Pragma("noescape")
	argument := func(name string) operand.Mem {
		b, _ := Param(name).Resolve()
		return b.Addr
	}
	p, leaves := k.program()
	at, mems, numbers := GP64(), map[string]operand.Mem{}, map[*step]operand.Op{}
	for _, name := range strings.Fields(k.numbers) {
		numbers[leaves[name]] = x.fresh()
		VBROADCASTSD(argument(name), numbers[leaves[name]])
	}
	var wrap []func()
	for _, class := range k.classes() {
		offset := at
		if class.mask != "" {
			offset = GP64()
			wrap = append(wrap, func() {
				MOVQ(argument(class.mask), offset)
				ANDQ(at, offset)
			})
		}
		for _, name := range class.names {
			mems[name] = operand.Mem{Base: Load(Param(name), GP64()), Index: offset, Scale: 1}
		}
	}
	XORQ(at, at)
	Label("loop")
	for _, emit := range wrap {
		emit()
	}
	for _, offset := range x.offsets() {
		x.lower(p, numbers, func(name string) operand.Mem { return mems[name].Offset(offset) })
	}
	ADDQ(operand.U8(64), at)
	CMPQ(at, argument("bytes"))
	JB(operand.LabelRef("loop"))
	VZEROUPPER()
	RET()
}

// dot emits the sum of a[i]*b[i] over whole groups, with its sums in registers. A step of 0 repeats the first group of b.
func (x x86) dot() {
	TEXT("dot"+x.suffix(), NOSPLIT, dotSignature)
	Pragma("noescape")
	a, b := Load(Param("a"), GP64()), Load(Param("b"), GP64())
	groups, step := Load(Param("groups"), GP64()), Load(Param("step"), GP64())
	var sums [4]reg.VecVirtual
	for k := range sums {
		sums[k] = x.fresh()
		VXORPD(sums[k], sums[k], sums[k])
	}
	next := 0
	for _, unroll := range []uint8{4, 1} {
		loop, done := fmt.Sprint("by", unroll), fmt.Sprint("after", unroll)
		Label(loop)
		CMPQ(groups, operand.U8(unroll))
		JB(operand.LabelRef(done))
		for range unroll {
			for _, offset := range x.offsets() {
				VFMADD231PD(operand.Mem{Base: b, Disp: offset}, x.copy(operand.Mem{Base: a, Disp: offset}), sums[next%4])
				next++
			}
			ADDQ(operand.U8(64), a)
			ADDQ(step, b)
		}
		SUBQ(operand.U8(unroll), groups)
		JMP(operand.LabelRef(loop))
		Label(done)
	}
	VADDPD(sums[1], sums[0], sums[0])
	VADDPD(sums[3], sums[2], sums[2])
	VADDPD(sums[2], sums[0], sums[0])
	quad, pair := YMM(), XMM()
	if x.wide {
		VEXTRACTF64X4(operand.U8(1), sums[0], quad)
		VADDPD(sums[0].AsY(), quad, quad)
	} else {
		VMOVUPD(sums[0], quad)
	}
	VEXTRACTF128(operand.U8(1), quad, pair)
	VADDPD(quad.AsX(), pair, pair)
	VHADDPD(pair, pair, pair)
	VZEROUPPER()
	Store(pair, ReturnIndex(0))
	RET()
}
