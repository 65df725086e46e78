package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// This file is the back end for plain Go, which takes one lane at a time.

// goForms has each step as an expression. A conversion to float64 forbids Go to fuse a product with a sum.
var goForms = map[opcode]string{
	add: "%s + %s", sub: "%s - %s", mul: "float64(%s * %s)", div: "%s / %s", chain: "quickChain(%s, %s)", lesser: "lesser(%s, %s)", greater: "greater(%s, %s)",
	sqrt: "math.Sqrt(%s)", abs: "math.Abs(%s)", neg: "-%s", mulAdd: "%s*%s + %s", subMul: "%[3]s - %[1]s*%[2]s", fusedSubMul: "math.FMA(-%s, %s, %s)",
	nearest: "math.RoundToEven(%s)", down: "math.Floor(%s)", up: "math.Ceil(%s)",
	and: "%s & %s", or: "%s | %s", xor: "%s ^ %s", addInt: "%s + %s", shiftLeft: "%s << %s", shiftRight: "%s >> %s",
	equal: "%s == %s", less: "%s < %s", lessEqual: "%s <= %s", unordered: "math.IsNaN(%s) || math.IsNaN(%s)", notLess: "!(%s < %s)",
	negative: "int64(%s) < 0", either: "(%s || %s)", both: "(%s) && (%s)",
}

// isBits reports whether a step's variable is a uint64. A choice by sign is, so that it needs no branch: a sign is hard to predict.
func (s *step) isBits() bool {
	return s.op >= and && s.op <= shiftRight || s.op == choose && s.args[0].op == negative
}

// A stage is some steps of a program, for the lane i of a group. Operands other than numbers are groups.
type stage struct {
	strings.Builder
	*program
	numbers []string
	names   map[*step]string
	carried map[*step]bool // it is read from an array that an earlier stage filled
}

func (g *stage) name(s *step) string { return fmt.Sprint("v", slices.Index(g.steps, s)) }

// value returns a value as a float64 or as its bits. A truth stays an expression, which becomes a branch.
func (g *stage) value(s *step, asBits bool) string {
	x := math.Float64frombits(s.bits)
	switch {
	case s.op == constant && asBits:
		return fmt.Sprintf("uint64(%#x)", s.bits)
	case s.op == constant && (math.IsNaN(x) || math.IsInf(x, 0)):
		return fmt.Sprintf("math.Float64frombits(%#x)", s.bits)
	case s.op == constant:
		return "float64(" + strconv.FormatFloat(x, 'g', -1, 64) + ")"
	case s.op == unordered && s.args[0] == s.args[1]:
		return "math.IsNaN(" + g.value(s.args[0], false) + ")"
	case s.isMask():
		return fmt.Sprintf(goForms[s.op], g.arguments(s)...)
	case g.names[s] != "":
	case s.op == read && slices.Contains(g.numbers, s.operand):
		g.names[s] = s.operand
	case s.op == read:
		g.names[s] = s.operand + "i"
		fmt.Fprintf(g, "%si := %[1]s[i]\n", s.operand)
	default:
		g.names[s], g.carried[s] = g.name(s)+"s[i]", true
	}
	if s.isBits() != asBits {
		return map[bool]string{false: "math.Float64frombits(", true: "math.Float64bits("}[asBits] + g.names[s] + ")"
	}
	return g.names[s]
}

func (g *stage) arguments(s *step) (args []any) {
	for _, arg := range s.args {
		args = append(args, g.value(arg, s.isBits() || s.op == negative))
	}
	if s.op == shiftLeft || s.op == shiftRight {
		return append(args, fmt.Sprint(s.bits))
	}
	return args
}

func (g *stage) lower(s *step) {
	if s.isMask() {
		return
	}
	args, name := g.arguments(s), g.name(s)
	if g.names[s] = name; g.carried[s] {
		defer fmt.Fprintf(g, "%ss[i] = %[1]s\n", name)
	}
	switch s.op {
	case store:
		fmt.Fprintf(g, "%s[i] = %s\n", s.operand, args[0])
	case giveUp:
		fmt.Fprintf(g, "if %s {\nreturn false\n}\n", args...)
	case choose:
		fmt.Fprintf(g, "%s := %s\nif %s {\n%[1]s = %[4]s\n}\n", name, args[2], args[0], args[1])
	default:
		fmt.Fprintf(g, "%s := %s\n", name, fmt.Sprintf(goForms[s.op], args...))
	}
}

// goGroup returns the statements for a group, and the declarations that go before their loop. A short program is
// unrolled, which Go does not do by itself. A long one goes in stages, or the processor could not overlap its lanes.
func goGroup(p *program, numbers ...string) (declarations, statements string) {
	const short, long, perStage = 6, 24, 12 // steps
	size, carried := perStage, map[*step]bool{}
	if len(p.steps) < long {
		size = long
	}
	for range 2 { // the first time finds what is carried
		statements = ""
		for steps := range slices.Chunk(p.steps, size) {
			g := &stage{program: p, numbers: numbers, names: map[*step]string{}, carried: carried}
			for _, s := range steps {
				g.lower(s)
			}
			if len(p.steps) <= short && !slices.ContainsFunc(steps, func(s *step) bool { return s.op == giveUp }) {
				statements = "lane := func(i int) {\n" + g.String() + "}\n"
				for lane := range 8 {
					statements += fmt.Sprintf("lane(%d)\n", lane)
				}
			} else {
				statements += "for i := range Group {\n" + g.String() + "}\n"
			}
		}
	}
	for k, s := range p.steps {
		if carried[s] {
			declarations += fmt.Sprintf("var v%ds [Group]%s\n", k, map[bool]string{false: "float64", true: "uint64"}[s.isBits()])
		}
	}
	return declarations, statements
}

func writePortable() {
	var text, list strings.Builder
	for _, k := range tapeKernels {
		fmt.Fprintf(&list, "%s: portable%[1]s,\n", k.name)
		fmt.Fprintf(&text, "\nfunc portable%s(in *Instr, bytes int) bool {\n", k.name)
		var start, groups, advance string
		for i, name := range k.results() {
			start += fmt.Sprintf("%s := in.%s\n", name, []string{"Dst", "Second"}[i])
			groups += fmt.Sprintf("%s := groupAt(%[1]s, at)\n", name)
		}
		for i, name := range argumentNames[:k.arity] {
			start += fmt.Sprintf("%s, %[1]sAt, %[1]sStep := in.Args[%d], 0, int(in.Steps[%[2]d])\n", name, i)
			groups += fmt.Sprintf("%s := groupAt(%[1]s, %[1]sAt)\n", name)
			advance += fmt.Sprintf("%sAt += %[1]sStep\n", name)
		}
		declarations, statements := goGroup(k.program(false))
		fmt.Fprintf(&text, "%sfor at := 0; at < bytes; at += Row {\n%s}\nreturn true\n}\n", start+declarations, groups+statements+advance)
	}
	for _, k := range blockKernels {
		p, _ := k.program()
		declarations, statements := goGroup(p, strings.Fields(k.numbers)...)
		fmt.Fprintf(&text, "\nfunc %sPortable%s {\n%sfor at := 0; at < bytes; at += Row {\n", k.name, k.signature()[len("func"):], declarations)
		for _, class := range k.classes() {
			for _, name := range class.names {
				fmt.Fprintf(&text, "%s := groupAt(%[1]s, %s)\n", name, strings.TrimSuffix("at&"+class.mask, "&"))
			}
		}
		text.WriteString(statements + "}\n}\n")
	}
	writeGo("kernels_portable.go", "", "import \"math\"\n\n// Each reports false if it declines an argument.\nvar portableKernels = [...]func(in *Instr, bytes int) bool{\n"+list.String()+"}\n"+text.String())
}
