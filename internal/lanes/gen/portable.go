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

// goLane returns the statements of a program for the lane with some index. Operands other than numbers are groups.
func goLane(p *program, index string, numbers []string) string {
	var text strings.Builder
	names, count := map[*step]string{}, 0
	declare := func(s *step, expression string) {
		names[s], count = fmt.Sprint("v", count), count+1
		fmt.Fprintf(&text, "%s := %s\n", names[s], expression)
	}
	value := func(s *step, asBits bool) string {
		x := math.Float64frombits(s.bits)
		switch {
		case s.op == constant && asBits:
			return fmt.Sprintf("uint64(%#x)", s.bits)
		case s.op == constant && (math.IsNaN(x) || math.IsInf(x, 0)):
			return fmt.Sprintf("math.Float64frombits(%#x)", s.bits)
		case s.op == constant:
			return "float64(" + strconv.FormatFloat(x, 'g', -1, 64) + ")"
		case s.op == read && names[s] == "" && slices.Contains(numbers, s.operand):
			names[s] = s.operand
		case s.op == read && names[s] == "":
			declare(s, s.operand+"["+index+"]")
		}
		if s.isBits() != asBits {
			return map[bool]string{false: "math.Float64frombits(", true: "math.Float64bits("}[asBits] + names[s] + ")"
		}
		return names[s]
	}
	for _, s := range p.steps {
		var args []any
		for k, arg := range s.args {
			args = append(args, value(arg, (s.isBits() || s.op == negative) && !(s.op == choose && k == 0)))
		}
		switch {
		case s.op == store:
			fmt.Fprintf(&text, "%s[%s] = %s\n", s.operand, index, args[0])
		case s.op == giveUp:
			fmt.Fprintf(&text, "if %s {\nreturn false\n}\n", args...)
		case s.op == choose:
			declare(s, fmt.Sprint(args[2]))
			fmt.Fprintf(&text, "if %s {\n%s = %s\n}\n", args[0], names[s], args[1])
		case s.op == unordered && s.args[0] == s.args[1]:
			names[s] = fmt.Sprintf("math.IsNaN(%s)", args[0])
		case s.op >= equal: // a truth stays an expression, which becomes a branch
			names[s] = fmt.Sprintf(goForms[s.op], args...)
		case s.op == shiftLeft || s.op == shiftRight:
			declare(s, fmt.Sprintf(goForms[s.op], args[0], fmt.Sprint(s.bits)))
		default:
			declare(s, fmt.Sprintf(goForms[s.op], args...))
		}
	}
	return text.String()
}

// goGroup returns the statements for a group. Go unrolls no loop by itself.
func goGroup(p *program, numbers ...string) string {
	const short = 6 // steps, beside which a loop's own work counts
	if len(p.steps) > short {
		return "for i := range Group {\n" + goLane(p, "i", numbers) + "}\n"
	}
	text := "lane := func(i int) {\n" + goLane(p, "i", numbers) + "}\n"
	for lane := range 8 {
		text += fmt.Sprintf("lane(%d)\n", lane)
	}
	return text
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
		fmt.Fprintf(&text, "%sfor at := 0; at < bytes; at += Row {\n%s%s%s}\nreturn true\n}\n", start, groups, goGroup(k.program(false)), advance)
	}
	for _, k := range blockKernels {
		fmt.Fprintf(&text, "\nfunc %sPortable%s {\nfor at := 0; at < bytes; at += Row {\n", k.name, k.signature()[len("func"):])
		for _, class := range k.classes() {
			for _, name := range class.names {
				fmt.Fprintf(&text, "%s := groupAt(%[1]s, %s)\n", name, strings.TrimSuffix("at&"+class.mask, "&"))
			}
		}
		p, _ := k.program()
		fmt.Fprintf(&text, "%s}\n}\n", goGroup(p, strings.Fields(k.numbers)...))
	}
	writeGo("kernels_portable.go", "", "import \"math\"\n\n// Each reports false if it declines an argument.\nvar portableKernels = [...]func(in *Instr, bytes int) bool{\n"+list.String()+"}\n"+text.String())
}
