package main

import (
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"
)

// A neon is the back end for arm64. A register holds two lanes, so a value takes a slot of four
// neighbouring registers, which one instruction loads; or of two, if the program needs more than eight slots.
type neon struct {
	strings.Builder
	constants table

	// The rest is for the program at hand.
	parts int
	slots map[*step]int // the first register of each live value
	left  map[*step]int // uses
	move  func(name string, isStore bool, registers string)
}

const neonRegisters = 32

// The general registers that every kernel uses alike.
const constantsBase, scratch, scratch2 = "R26", "R25", "R24"

func writeNEON() {
	n := &neon{}
	n.interpreter()
	n.dot()
	stubs := fmt.Sprintf("//go:noescape\nfunc runNEON%s\n\n//go:noescape\nfunc dotNEON%s\n", runSignature[len("func"):], dotSignature[len("func"):])
	for _, k := range blockKernels {
		n.block(k)
		stubs += fmt.Sprintf("\n//go:noescape\nfunc %sNEON%s\n", k.name, k.signature()[len("func"):])
	}
	n.WriteString("\n")
	for k, pattern := range n.constants {
		fmt.Fprintf(n, "DATA constants<>+%d(SB)/8, $%#016x\nDATA constants<>+%d(SB)/8, $%#016[2]x\n", 16*k, pattern, 16*k+8)
	}
	fmt.Fprintf(n, "GLOBL constants<>(SB), RODATA|NOPTR, $%d\n", 16*len(n.constants))
	write("kernels_arm64.s", "!purego", "#include \"textflag.h\"\n"+n.String())
	writeGo("kernels_arm64.go", "!purego", stubs)
}

func (n *neon) line(format string, args ...any) { fmt.Fprintf(n, "\t"+format+"\n", args...) }
func (n *neon) label(name string)               { fmt.Fprintf(n, "%s:\n", name) }

func (n *neon) text(name string, argumentBytes int) {
	fmt.Fprintf(n, "\nTEXT ·%sNEON(SB), NOSPLIT, $0-%d\n", name, argumentBytes)
}

// Go's assembler lacks most vector instructions on floats, so they are encoded here, as Arm's manual gives them for two doubles.
var neonCodes = map[string]uint32{
	"fadd": 0x4e60d400, "fsub": 0x4ee0d400, "fmul": 0x6e60dc00, "fdiv": 0x6e60fc00, "fmla": 0x4e60cc00, "fmls": 0x4ee0cc00, "faddp": 0x6e60d400,
	"fmin": 0x4ee0f400, "fmax": 0x4e60f400, "fsqrt": 0x6ee1f800, "fabs": 0x4ee0f800, "fneg": 0x6ee0f800,
	"frintn": 0x4e618800, "frintm": 0x4e619800, "frintp": 0x4ee18800,
	"fcmeq": 0x4e60e400, "fcmge": 0x6e60e400, "fcmgt": 0x6ee0e400, "fcmeq0": 0x4ee0d800, "cmlt0": 0x4ee0a800,
	"and": 0x4e201c00, "bic": 0x4e601c00, "orr": 0x4ea01c00, "eor": 0x6e201c00, "not": 0x6e205800, "add": 0x4ee08400,
	"bsl": 0x6e601c00, "bit": 0x6ea01c00, "bif": 0x6ee01c00, "shl": 0x4f405400, "ushr": 0x6f000400,
}

// neonPlain has the steps that are one instruction on their arguments in order.
var neonPlain = map[opcode]string{add: "fadd", sub: "fsub", mul: "fmul", div: "fdiv", lesser: "fmin", greater: "fmax", sqrt: "fsqrt", abs: "fabs", neg: "fneg",
	nearest: "frintn", down: "frintm", up: "frintp", and: "and", or: "orr", xor: "eor", addInt: "add", equal: "fcmeq", negative: "cmlt0", either: "orr", both: "and"}

// A field of an instruction is the first register of a slot, or one number for every part: a constant's register, or the length of a shift.
type field struct{ first, stride int }

func slotAt(first int) field { return field{first, 1} }

// each emits an instruction for every part.
func (n *neon) each(name string, fields ...field) {
	for part := range n.parts {
		word, numbers := neonCodes[name], []string(nil)
		for k, f := range fields {
			number := f.first + part*f.stride
			word, numbers = word|uint32(number)<<[]int{0, 5, 16}[k], append(numbers, fmt.Sprint(number))
		}
		n.line("WORD $%#x // %s %s", word, name, strings.Join(numbers, ", "))
	}
}

func (n *neon) list(first int) string {
	var names []string
	for part := range n.parts {
		names = append(names, fmt.Sprintf("V%d.D2", first+part))
	}
	return "[" + strings.Join(names, ", ") + "]"
}

// claim gives a value a free slot.
func (n *neon) claim(s *step) field {
	for first := 0; first < neonRegisters; first += n.parts {
		if !slices.Contains(slices.Collect(maps.Values(n.slots)), first) {
			n.slots[s] = first
			return slotAt(first)
		}
	}
	log.Fatal("a kernel needs more registers than NEON has")
	return field{}
}

func (n *neon) loadConstant(c *step, register int) {
	n.line("FMOVQ %d(%s), F%d", 16*n.constants.place(c), constantsBase, register)
}

// field returns where a value is, once it has been loaded.
func (n *neon) field(s *step) field {
	if _, isLoaded := n.slots[s]; !isLoaded && s.op == constant {
		n.loadConstant(s, n.claim(s).first)
	} else if !isLoaded {
		n.move(s.operand, false, n.list(n.claim(s).first))
	}
	if s.op == constant {
		return field{n.slots[s], 0}
	}
	return slotAt(n.slots[s])
}

// inherit gives a step a slot that starts with the value of one of its arguments.
func (n *neon) inherit(s, arg *step) field {
	if arg.op == constant {
		d := n.claim(s)
		for part := range n.parts {
			n.loadConstant(arg, d.first+part)
		}
		return d
	}
	from := n.field(arg)
	if n.left[arg] > 1 {
		n.each("orr", n.claim(s), from, from)
	} else {
		n.slots[s] = from.first
	}
	return slotAt(n.slots[s])
}

// begin sizes the slots for a program that keeps so many more values.
func (n *neon) begin(p *program, more int) {
	const spare = 1 // for the steps that take several instructions
	n.parts, n.slots, n.left = 4, map[*step]int{}, maps.Clone(p.uses)
	if n.parts*(p.peak()+more+spare) > neonRegisters {
		n.parts = 2
	}
}

func (n *neon) lower(p *program) {
	for _, s := range p.steps {
		n.lowerStep(s)
		for _, arg := range s.args {
			if n.left[arg]--; n.left[arg] == 0 || arg.op == constant {
				delete(n.slots, arg)
			}
		}
	}
}

func (n *neon) lowerStep(s *step) {
	a, b, spare := s.args[0], s.args[len(s.args)-1], &step{}
	defer delete(n.slots, spare)
	isSpent := func(arg *step) bool { return arg.op != constant && n.left[arg] == 1 }
	switch s.op {
	case store:
		n.move(s.operand, true, n.list(n.field(a).first))
	case giveUp:
		merged := n.inherit(spare, a).first
		for part := 1; part < n.parts; part++ {
			n.line("VORR V%d.B16, V%d.B16, V%[2]d.B16", merged+part, merged)
		}
		n.line("VMOV V%d.D[0], %s\n\tVMOV V%[1]d.D[1], %[3]s\n\tORR %[2]s, %[3]s\n\tCBNZ %[3]s, done", merged, scratch, scratch2)
	case mulAdd:
		n.each("fmla", n.inherit(s, b), n.field(a), n.field(s.args[1]))
	case subMul, fusedSubMul:
		n.each("fmls", n.inherit(s, b), n.field(a), n.field(s.args[1]))
	case shiftLeft:
		n.each("shl", n.claim(s), n.field(a), field{int(s.bits), 0})
	case shiftRight:
		n.each("ushr", n.claim(s), n.field(a), field{128 - int(s.bits), 0})
	case less:
		n.each("fcmgt", n.claim(s), n.field(b), n.field(a))
	case lessEqual:
		n.each("fcmge", n.claim(s), n.field(b), n.field(a))
	case notLess:
		d := n.claim(s)
		n.each("fcmgt", d, n.field(b), n.field(a))
		n.each("not", d, d)
	case unordered: // the greater of two is NaN if either is
		d := n.claim(s)
		n.each("fmax", d, n.field(a), n.field(b))
		n.each("fcmeq", d, d, d)
		n.each("not", d, d)
	case chain:
		d, isZero := n.claim(s), n.claim(spare)
		n.each("fmul", d, n.field(a), n.field(b))
		for _, factor := range s.args {
			n.each("fcmeq0", isZero, n.field(factor))
			n.each("bic", d, d, isZero)
		}
	case choose:
		switch yes := s.args[1]; {
		case isSpent(b):
			n.each("bit", n.inherit(s, b), n.field(yes), n.field(a))
		case isSpent(yes):
			n.each("bif", n.inherit(s, yes), n.field(b), n.field(a))
		default:
			n.each("bsl", n.inherit(s, a), n.field(yes), n.field(b))
		}
	default:
		fields := []field{n.claim(s)}
		for _, arg := range s.args {
			fields = append(fields, n.field(arg))
		}
		n.each(neonPlain[s.op], fields...)
	}
}

// interpreter keeps the code in R0, the count in R1 and the bytes in R2.
func (n *neon) interpreter() {
	n.text("run", 32)
	n.line("MOVD code+0(FP), R0\n\tMOVD count+8(FP), R1\n\tMOVD bytes+16(FP), R2\n\tMOVD $constants<>(SB), %s", constantsBase)
	n.label("next")
	n.line("MOVBU %d(R0), R3", kernelOffset)
	dispatch(n.label, func(above int, label string) { n.line("CMP $%d, R3\n\tBHI %s", above, label) }, func(k *tapeKernel) {
		if k != nil {
			n.tape(k)
			n.line("ADD $%d, R0\n\tSUBS $1, R1\n\tBNE next", instrSize)
		}
		n.line("JMP done")
	})
	n.label("done")
	n.line("MOVD R1, left+24(FP)\n\tRET")
}

// tape keeps the results' addresses from R4, the arguments' from R6, and their steps from R9.
func (n *neon) tape(k *tapeKernel) {
	p := k.program(false)
	n.begin(p, 0)
	for i := range k.results() {
		n.line("MOVD %d(R0), R%d", dstOffset+8*i, 4+i)
	}
	for i := range k.arity {
		if n.line("MOVD %d(R0), R%d\n\tMOVBU %d(R0), R%d", argsOffset+8*i, 6+i, stepsOffset+i, 9+i); n.parts == 2 {
			n.line("LSR $1, R%d", 9+i)
		}
	}
	n.move = func(name string, isStore bool, registers string) {
		if isStore {
			n.line("VST1.P %s, %d(R%d)", registers, 16*n.parts, 4+slices.Index(k.results(), name))
		} else {
			i := slices.Index(argumentNames, name)
			n.line("VLD1.P (R%d)(R%d), %s", 6+i, 9+i, registers)
		}
	}
	n.line("MOVD R2, R3")
	n.label(k.name)
	n.lower(p)
	n.line("SUBS $%d, R3\n\tBNE %s", 16*n.parts, k.name)
}

// block keeps the bytes that are left in R0, the masks in R1 and R2, the offset in R3, and the operands' addresses from R4.
// Those that wrap stay as they are, and the others move on at their last use.
func (n *neon) block(k blockKernel) {
	p, leaves := k.program()
	operands, numbers := k.operands(), strings.Fields(k.numbers)
	n.text(k.name, 8*(3+len(operands)+len(numbers)))
	n.begin(p, len(numbers))
	for i, name := range slices.Concat([]string{"bytes", "laneMask", "sharedMask"}, operands) {
		n.line("MOVD %s+%d(FP), R%d", name, 8*i, i+min(i/3, 1))
	}
	n.line("MOVD $0, R3\n\tMOVD $constants<>(SB), %s", constantsBase)
	for i, name := range numbers {
		number := leaves[name]
		n.left[number]++ // for ever
		n.line("MOVD %s+%d(FP), %s", name, 8*(3+len(operands)+i), scratch)
		for part, first := 0, n.claim(number).first; part < n.parts; part++ {
			n.line("VDUP %s, V%d.D2", scratch, first+part)
		}
	}
	n.label("loop")
	offsets := map[string]string{}
	for _, class := range k.classes() {
		for i, name := range class.names {
			if offsets[name] = map[string]string{"laneMask": scratch, "sharedMask": scratch2}[class.mask]; i == 0 && class.mask != "" {
				n.line("AND R3, %s, %s", map[string]string{"laneMask": "R1", "sharedMask": "R2"}[class.mask], offsets[name])
			}
		}
	}
	n.move = func(name string, isStore bool, registers string) {
		base, suffix := fmt.Sprint("R", 4+slices.Index(operands, name)), ""
		address := "(" + base + ")"
		if offsets[name] != "" {
			n.line("ADD %s, %s, R23", offsets[name], base)
			address = "(R23)"
		} else if isStore || !slices.ContainsFunc(p.steps, func(s *step) bool { return s.operand == name }) {
			address, suffix = fmt.Sprint(16*n.parts, address), ".P"
		}
		if isStore {
			n.line("VST1%s %s, %s", suffix, registers, address)
		} else {
			n.line("VLD1%s %s, %s", suffix, address, registers)
		}
	}
	n.lower(p)
	n.line("ADD $%d, R3\n\tCMP R0, R3\n\tBLO loop\n\tRET", 16*n.parts)
}

func (n *neon) dot() {
	n.text("dot", 40)
	n.line("MOVD a+0(FP), R0\n\tMOVD b+8(FP), R1\n\tMOVD groups+16(FP), R2\n\tMOVD step+24(FP), R3")
	n.parts = 4
	n.each("eor", slotAt(0), slotAt(0), slotAt(0))
	n.label("loop")
	n.line("VLD1.P 64(R0), %s\n\tVLD1.P (R1)(R3), %s", n.list(4), n.list(8))
	n.each("fmla", slotAt(0), slotAt(4), slotAt(8))
	n.line("SUBS $1, R2\n\tBNE loop")
	for n.parts = 2; n.parts > 0; n.parts /= 2 {
		if n.each("fadd", slotAt(0), slotAt(0), slotAt(n.parts)); n.parts == 1 {
			n.each("faddp", slotAt(0), slotAt(0), slotAt(0))
		}
	}
	n.line("FMOVD F0, ret+32(FP)\n\tRET")
}
