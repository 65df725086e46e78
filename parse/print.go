package parse

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/internal/op"
)

// A Format is a language that formulas can be printed in.
type Format uint8

const (
	Text   Format = iota // parses back to the same function
	LaTeX                // for math mode
	Go                   // a float64 expression; x[1] is x[0]
	Python               // an expression that needs "import math"; x[1] is x[0]
	NumPy                // the same for arrays, with "import numpy as np"; a vector has one dimension
)

// Literal returns the tree of a number.
func Literal(x float64) *Node {
	if math.Signbit(x) && x != 0 {
		return &Node{Kind: Neg, Args: []*Node{Literal(-x)}}
	}
	return &Node{Kind: Number, Value: math.Abs(x)}
}

// String returns n as [Text].
func (n *Node) String() string { return n.Print(Text) }

// String returns f as [Text], with its heading.
func (f *Formula) String() string {
	switch {
	case f.Parameters != nil:
		return f.Name + "(" + strings.Join(f.Parameters, ", ") + ") = " + f.Body.String()
	case f.Name != "":
		return f.Name + " = " + f.Body.String()
	}
	return f.Body.String()
}

// Print returns n in a format.
func (n *Node) Print(format Format) string {
	p := printer{format: format}
	p.print(n, loosest)
	return p.String()
}

// Precedence levels.
const (
	loosest = iota
	orLevel
	andLevel
	compareLevel
	sumLevel
	productLevel
	signLevel
	powerLevel
	atomLevel
)

type printer struct {
	strings.Builder
	format Format
}

// pick returns the spelling for the printer's format.
func (p *printer) pick(text, latex, golang, python string) string {
	return [...]string{text, latex, golang, python}[min(p.format, Python)]
}

// module returns the name of the one that has Python's functions.
func (p *printer) module() string {
	if p.format == NumPy {
		return "np"
	}
	return "math"
}

func (p *printer) level(n *Node) int {
	switch n.Kind {
	case Let:
		if p.format <= LaTeX {
			return loosest
		}
	case Or:
		return orLevel
	case And:
		return andLevel
	case Compare:
		if len(n.Args) > 2 && p.format == Go {
			return andLevel
		}
		return compareLevel
	case Add:
		return sumLevel
	case Loop:
		if p.format == LaTeX || n.Name == "for" {
			return sumLevel
		}
	case Mul, Div, Neg: // -a*b reads as (-a)*b, which is equal
		return productLevel
	case Pow:
		if p.format != Go {
			return powerLevel
		}
	case Number:
		if p.format == LaTeX && strings.Contains(formatNumber(n), "e") {
			return productLevel
		}
	}
	return atomLevel
}

// print writes n, in brackets if it binds more loosely than the given level.
func (p *printer) print(n *Node, level int) {
	if p.level(n) < level {
		p.WriteString(p.pick("(", `\left(`, "(", "("))
		defer p.WriteString(p.pick(")", `\right)`, ")", ")"))
	}
	switch n.Kind {
	case Number:
		p.number(n)
	case Name:
		p.WriteString(p.name(n.Name))
	case Add:
		p.sum(n.Args)
	case Neg:
		p.WriteString("-")
		p.operand(n.Args[0], productLevel)
	case Transpose:
		p.transpose(n)
	case Mul:
		p.product(n)
	case Div:
		if n.Name != "" {
			p.matrixOperator(n)
		} else if p.format == LaTeX {
			p.template(`\frac{{x}}{{y}}`, n.Args)
		} else {
			p.print(n.Args[0], productLevel)
			p.WriteString("/")
			p.operand(n.Args[1], signLevel)
		}
	case Pow:
		p.power(n)
	case Call:
		p.call(n)
	case Index:
		p.index(n)
	case List:
		p.list(n)
	case Let:
		p.let(n)
	case Loop:
		p.loop(n)
	case If:
		p.template(p.pick("ifelse({x}, {y}, {z})", `\begin{cases} {y} & \text{if } {x} \\ {z} & \text{otherwise} \end{cases}`,
			"func() float64 { if {x} { return {y} }; return {z} }()", "({y} if {x} else {z})"), n.Args)
	case Compare:
		p.compare(n)
	case And:
		p.join(n.Args, p.pick(" and ", ` \land `, " && ", " and "), andLevel)
	case Or:
		p.join(n.Args, p.pick(" or ", ` \lor `, " || ", " or "), orLevel)
	case Label:
		p.WriteString(p.pick(n.Name+": ", "", "", ""))
		p.print(n.Args[0], loosest)
	case Not:
		p.template(p.pick("not({x})", `\lnot({x})`, "!({x})", "(not ({x}))"), n.Args)
	}
}

// operand writes n after an operator, where a sign needs brackets.
func (p *printer) operand(n *Node, level int) {
	first := n
	for first.Kind == Mul || first.Kind == Div && p.format != LaTeX {
		first = first.Args[0]
	}
	if first.Kind == Neg {
		level = atomLevel
	}
	p.print(n, level)
}

func (p *printer) join(nodes []*Node, separator string, level int) {
	for k, n := range nodes {
		if k > 0 {
			p.WriteString(separator)
		}
		p.print(n, level)
	}
}

// template writes text, with {x}, {y} and {z} standing for the arguments.
func (p *printer) template(text string, args []*Node) {
	for len(text) > 0 {
		k := -1
		if len(text) >= 3 && text[0] == '{' && text[2] == '}' {
			k = strings.IndexByte("xyz", text[1])
		}
		if k < 0 || k >= len(args) {
			p.WriteByte(text[0])
			text = text[1:]
			continue
		}
		p.print(args[k], orLevel)
		text = text[3:]
	}
}

func formatNumber(n *Node) string {
	isInFull := n.Name != "" && strings.Trim(n.Name, "0123456789") == ""
	if n.Value != 0 && (n.Value < 1e-4 || n.Value >= 1e15 || n.Value >= 1e6 && !isInFull && len(strconv.FormatFloat(n.Value, 'e', -1, 64)) <= 7) {
		return format.Scientific(n.Value)
	}
	return strconv.FormatFloat(n.Value, 'f', -1, 64)
}

func (p *printer) sum(terms []*Node) {
	p.print(terms[0], sumLevel)
	for _, term := range terms[1:] {
		sign := " + "
		if term.Kind == Neg {
			sign, term = " - ", term.Args[0]
		}
		p.WriteString(sign)
		if term.Kind == Loop {
			p.print(term, sumLevel)
		} else {
			p.operand(term, productLevel)
		}
	}
}

func (p *printer) product(n *Node) {
	if n.Name != "" {
		p.matrixOperator(n)
		return
	}
	p.print(n.Args[0], productLevel)
	first, last := n.Args[1], n.Args[0]
	for first.Kind == Pow || first.Kind == Index {
		first = first.Args[0]
	}
	for last.Kind == Mul || last.Kind == Neg {
		last = last.Args[len(last.Args)-1]
	}
	// LaTeX would run two numbers together, or a word and its neighbour.
	isWord := func(n *Node) bool {
		return p.format == LaTeX && n.Kind == Name && strings.HasPrefix(latexName(n.Name), `\mathrm`)
	}
	if first.Kind == Number || isWord(last) || isWord(first) && last.Kind != Number {
		p.WriteString(p.pick("*", ` \cdot `, "*", "*"))
	} else {
		p.WriteString(p.pick("*", " ", "*", "*"))
	}
	p.operand(n.Args[1], signLevel)
}

func (p *printer) power(n *Node) {
	if numerator, _, ok := n.OddRoot(); ok && p.format >= Go { // their powers have no real roots
		size := p.pick("", "", "math.Pow(math.Abs({x}), {y})", "abs({x})**({y})")
		if numerator%2 != 0 {
			size = p.pick("", "", "math.Copysign(", p.module()+".copysign(") + size + ", {x})"
		}
		p.template(size, n.Args)
		return
	}
	if p.format == Go {
		p.template("math.Pow({x}, {y})", n.Args)
		return
	}
	if base := n.Args[0]; p.format == LaTeX && base.Kind == Transpose {
		p.template(`\left({x}\right)`, n.Args)
	} else {
		p.print(base, atomLevel)
	}
	if p.format == LaTeX {
		p.template("^{"+strings.Repeat(`\odot `, len(n.Name))+"{y}}", n.Args)
		return
	}
	p.WriteString(p.pick(n.Name+"^", "", "", "**"))
	p.print(n.Args[1], atomLevel)
}

func (p *printer) call(n *Node) {
	o := op.Named(n.Name)
	if f := matrixFunction(n.Name); f != nil && (p.format == LaTeX || p.format == NumPy) {
		p.matrixCall(n, f)
		return
	} else if n.Name == "norm" && len(n.Args) == 2 && math.IsInf(n.Args[1].Value, 1) {
		p.template("norm({x}, inf)", n.Args)
		return
	}
	if o == nil || p.format == Text {
		p.WriteString(p.name(n.Name) + "(")
		p.join(n.Args, ", ", orLevel)
		p.WriteString(")")
		return
	}
	args := n.Args
	if last := len(args) - 1; last >= o.Arity() {
		args = []*Node{{Kind: Call, Name: n.Name, Args: args[:last]}, args[last]}
	}
	spelled := p.pick("", o.LaTeX, o.Go, o.Python)
	if p.format == NumPy {
		spelled = o.NumPy
	}
	if !strings.Contains(spelled, "{x}") {
		spelled = cmp.Or(spelled, p.pick("", `\operatorname{`+o.Name+"}", "math."+strings.ToUpper(o.Name[:1])+o.Name[1:], p.module()+"."+o.Name))
		spelled += [...]string{"({x})", "({x}, {y})"}[o.Arity()-1]
	}
	if p.format == LaTeX && strings.HasSuffix(spelled, ")") {
		open := strings.LastIndexByte(spelled, '(')
		spelled = spelled[:open] + `\left` + spelled[open:len(spelled)-1] + `\right)`
	}
	p.template(spelled, args)
}

func (p *printer) compare(n *Node) {
	p.print(n.Args[0], sumLevel)
	for k, relation := range strings.Fields(n.Name) {
		if p.format == Go && k > 0 {
			p.WriteString(" && ")
			p.print(n.Args[k], sumLevel)
		}
		if p.format == LaTeX {
			relation = strings.NewReplacer("<=", `\le`, ">=", `\ge`, "==", "=", "!=", `\ne`).Replace(relation)
		}
		p.WriteString(" " + relation + " ")
		p.print(n.Args[k+1], sumLevel)
	}
}

// WithTidySigns returns n with the signs of its own operands merged: a + (-2)*x becomes a - 2*x.
func (n *Node) WithTidySigns() *Node {
	negated := func(n *Node) *Node {
		if n.Kind == Neg {
			return n.Args[0]
		}
		return &Node{Kind: Neg, Args: []*Node{n}}
	}
	if n.Kind == Neg {
		return negated(n.Args[0])
	}
	for k, arg := range n.Args {
		if (n.Kind == Mul || n.Kind == Div) && arg.Kind == Neg {
			positive := *n
			positive.Args = slices.Replace(slices.Clone(n.Args), k, k+1, arg.Args[0])
			return negated(positive.WithTidySigns())
		}
	}
	return n
}
