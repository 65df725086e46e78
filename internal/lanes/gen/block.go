package main

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/mmcloughlin/avo/build" //lint:ignore ST1001 avo programs read as assembly
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A blockKernel sweeps once over [variable][lane] blocks. Its portable twin, of
// the same name in package lanes, says what it computes.
type blockKernel struct {
	name    string
	perLane string // operands with one number for each lane; their offset wraps at laneMask
	full    string // operands with a number for each variable and lane
	shared  string // operands that are either, as sharedMask says
	body    func(m isa, at map[string]operand.Mem)
}

func (m isa) accumulate(sum operand.Mem, a, b vec) { m.store(sum, m.fma(a, b, sum)) }

// held marks the variables that the gradient presses against a bound.
func (m isa) held(x, g, lower, upper vec) mask {
	return m.either(
		m.both(m.compare(x, lessEqual, lower), m.compare(num(0), lessEqual, g)),
		m.both(m.compare(upper, lessEqual, x), m.compare(g, lessEqual, num(0))))
}

// secant returns the step and the change in the gradient of the variables that moved.
func (m isa) secant(at map[string]operand.Mem) (s, y vec) {
	s = m.sub(at["trial"], at["x"])
	return s, m.choose(m.compare(s, equal, num(0)), num(0), m.sub(at["trialGrad"], at["grad"]))
}

var blockKernels = []blockKernel{
	{"addTo", "", "sum a", "", func(m isa, at map[string]operand.Mem) {
		m.store(at["sum"], m.add(at["sum"], at["a"]))
	}},
	{"addScaled", "a", "row x", "", func(m isa, at map[string]operand.Mem) {
		m.accumulate(at["row"], at["a"], at["x"])
	}},
	{"combine", "a b", "row x y", "", func(m isa, at map[string]operand.Mem) {
		m.store(at["row"], m.add(m.mul(at["a"], at["x"]), m.chain(m.load(at["b"]), m.load(at["y"]))))
	}},
	{"eliminate", "sum weight", "q v next", "", func(m isa, at map[string]operand.Mem) {
		q := m.fnma(at["weight"], at["v"], at["q"])
		m.store(at["q"], q)
		m.accumulate(at["sum"], q, at["next"])
	}},
	{"precondition", "sum weight factor", "q v", "metric", func(m isa, at map[string]operand.Mem) {
		v := m.load(at["v"])
		q := m.mul(m.mul(m.fnma(v, at["weight"], at["q"]), at["metric"]), at["factor"])
		m.store(at["q"], q)
		m.accumulate(at["sum"], q, v)
	}},
	{"project", "sum", "q x grad next", "lower upper", func(m isa, at map[string]operand.Mem) {
		g := m.load(at["grad"])
		q := m.choose(m.held(m.load(at["x"]), g, at["lower"], at["upper"]), num(0), g)
		m.store(at["q"], q)
		m.accumulate(at["sum"], q, at["next"])
	}},
	{"advance", "length weight", "trial x grad q v", "lower upper", func(m isa, at map[string]operand.Mem) {
		x, lower, upper := m.load(at["x"]), m.load(at["lower"]), m.load(at["upper"])
		moved := m.fma(m.fnma(at["weight"], at["v"], at["q"]), at["length"], x)
		m.store(at["trial"], m.choose(m.held(x, m.load(at["grad"]), lower, upper), x, m.min(upper, m.max(lower, moved))))
	}},
	{"measure", "gs sy yy ss", "x grad trial trialGrad", "metric", func(m isa, at map[string]operand.Mem) {
		s, y := m.secant(at)
		m.store(at["gs"], m.add(m.chain(s, m.load(at["grad"])), at["gs"]))
		m.accumulate(at["sy"], s, y)
		m.accumulate(at["yy"], m.mul(y, at["metric"]), y)
		m.accumulate(at["ss"], m.div(s, at["metric"]), s)
	}},
	{"commit", "weight", "s y x grad trial trialGrad", "", func(m isa, at map[string]operand.Mem) {
		s, y := m.secant(at)
		weight := m.load(at["weight"])
		learn, stay := m.compare(num(0), less, weight), m.compare(weight, less, num(0))
		m.store(at["s"], m.choose(learn, m.mul(s, weight), num(0)))
		m.store(at["y"], m.choose(learn, m.mul(y, weight), num(0)))
		m.store(at["x"], m.choose(stay, at["x"], at["trial"]))
		m.store(at["grad"], m.choose(stay, at["grad"], at["trialGrad"]))
	}},
}

func (k blockKernel) emit(wide bool) {
	m := isa{wide: wide}
	groups := [][]string{strings.Fields(k.perLane), strings.Fields(k.full), strings.Fields(k.shared)}
	TEXT(k.name+m.suffix(), NOSPLIT, fmt.Sprintf("func(bytes, laneMask, sharedMask int, %s *float64)",
		strings.Join(slices.Concat(groups...), ", ")))
	Pragma("noescape")
	offsets := []reg.Register{GP64(), GP64(), GP64()}
	base := map[string]reg.Register{}
	for _, name := range slices.Concat(groups...) {
		base[name] = Load(Param(name), GP64())
	}
	argument := func(name string) operand.Mem {
		b, _ := Param(name).Resolve()
		return b.Addr
	}
	XORQ(offsets[1], offsets[1])
	Label("loop")
	for g, name := range []string{"laneMask", "", "sharedMask"} {
		if name != "" && len(groups[g]) > 0 {
			MOVQ(argument(name), offsets[g])
			ANDQ(offsets[1], offsets[g])
		}
	}
	m.eachPart(func(offset int) {
		at := map[string]operand.Mem{}
		for g, names := range groups {
			for _, name := range names {
				at[name] = operand.Mem{Base: base[name], Index: offsets[g], Scale: 1, Disp: offset}
			}
		}
		k.body(m, at)
	})
	ADDQ(operand.U8(64), offsets[1])
	CMPQ(offsets[1], argument("bytes"))
	JB(operand.LabelRef("loop"))
	VZEROUPPER()
	RET()
}

// emitDot emits the sum of a[i]*b[i] over whole groups, with its sums in
// registers. A step of 0 repeats the first group of b.
func emitDot(wide bool) {
	m := isa{wide: wide}
	TEXT("dot"+m.suffix(), NOSPLIT, "func(a, b *float64, groups, step int) float64")
	Pragma("noescape")
	a, b := Load(Param("a"), GP64()), Load(Param("b"), GP64())
	groups, step := Load(Param("groups"), GP64()), Load(Param("step"), GP64())
	var sums [4]vec
	for k := range sums {
		sums[k] = m.copy(num(0))
	}
	next := 0
	for _, unroll := range []uint8{4, 1} {
		loop, done := fmt.Sprint("by", unroll), fmt.Sprint("after", unroll)
		Label(loop)
		CMPQ(groups, operand.U8(unroll))
		JB(operand.LabelRef(done))
		for range unroll {
			m.eachPart(func(offset int) {
				VFMADD231PD(operand.Mem{Base: b, Disp: offset}, m.load(operand.Mem{Base: a, Disp: offset}), sums[next%4])
				next++
			})
			ADDQ(operand.U8(64), a)
			ADDQ(step, b)
		}
		SUBQ(operand.U8(unroll), groups)
		JMP(operand.LabelRef(loop))
		Label(done)
	}
	total := m.add(m.add(sums[0], sums[1]), m.add(sums[2], sums[3])).(reg.VecVirtual)
	quad, pair := YMM(), XMM()
	if wide {
		VEXTRACTF64X4(operand.U8(1), total, quad)
		VADDPD(total.AsY(), quad, quad)
	} else {
		VMOVUPD(total, quad)
	}
	VEXTRACTF128(operand.U8(1), quad, pair)
	VADDPD(quad.AsX(), pair, pair)
	VHADDPD(pair, pair, pair)
	VZEROUPPER()
	Store(pair, ReturnIndex(0))
	RET()
}
