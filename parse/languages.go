package parse

import (
	gotoken "go/token"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/nadir/nadir/parse/internal/lex"
)

// The parts of printing where the languages differ most: names, numbers, tables and loops.

var (
	// Names that the printed code itself needs, or that the language reserves.
	goTaken     = strings.Fields("math mathext float64 int max min total")
	pythonTaken = strings.Fields("math np scipy float sum abs min max range int round lambda as assert async await break class continue def del " +
		"elif else except finally from global if import is nonlocal pass raise return try while with yield True False None")
)

func (p *printer) name(name string) string {
	switch stem := strings.TrimRight(name, "_"); { // lambda_ gains an underscore too, so that it is not lambda's
	case p.format == Text:
		return name
	case name == "pi":
		return p.pick("", `\pi`, "math.Pi", p.module()+".pi")
	case p.format == LaTeX && strings.HasPrefix(name, `"`):
		return `\text{` + latexText.Replace(strings.Trim(name, `"`)) + "}"
	case p.format == LaTeX:
		return latexName(name)
	case strings.HasPrefix(name, `"`):
		return "column_" + strings.Join(strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "_")
	case p.format == Go && (gotoken.IsKeyword(stem) || slices.Contains(goTaken, stem) || stem == ""),
		p.format >= Python && slices.Contains(pythonTaken, stem):
		return name + "_"
	case p.format == NumPy && strings.HasPrefix(name, "["):
		return "np.array(" + name + ")"
	}
	return strings.ReplaceAll(name, ".", "_")
}

// LaTeXText returns a text as LaTeX must have it outside formulas.
func LaTeXText(text string) string { return latexText.Replace(text) }

// latexText keeps a heading from acting as markup.
var latexText = strings.NewReplacer(`\`, `\textbackslash{}`, "^", `\^{}`, "~", `\~{}`, "{", `\{`, "}", `\}`, "_", `\_`, "%", `\%`, "$", `\$`, "#", `\#`, "&", `\&`)

// latexName writes x1 and x_max with subscripts, Greek as Greek, and words upright.
func latexName(name string) string {
	stem, subscript, found := strings.Cut(name, "_")
	if !found {
		stem = strings.TrimRight(name, "0123456789")
		subscript = name[len(stem):]
	}
	if stem == "" || found && subscript == "" {
		stem, subscript = name, ""
	}
	word := func(s string) string {
		letters := []rune(s)
		switch {
		case len(letters) == 1 && letters[0] >= 'α' && letters[0] <= 'ω' && letters[0] != 'ο':
			return `\` + lex.Greek[letters[0]-'α']
		case slices.Contains(lex.Greek, s) && s != "omicron":
			return `\` + s
		case len(letters) == 1 && s != "_" || strings.Trim(s, "0123456789") == "":
			return s
		}
		return `\mathrm{` + strings.ReplaceAll(s, "_", `\_`) + "}"
	}
	if subscript == "" {
		return word(stem)
	}
	return word(stem) + "_{" + word(subscript) + "}"
}

func (p *printer) number(n *Node) {
	text := formatNumber(n)
	mantissa, exponent, scientific := strings.Cut(text, "e")
	switch {
	case math.IsNaN(n.Value):
		text = p.pick("(0/0)", `\mathrm{NaN}`, "math.NaN()", "math.nan")
	case math.IsInf(n.Value, 0):
		text = p.pick("(1/0)", `\infty`, "math.Inf(1)", "math.inf")
	case p.format == LaTeX && scientific:
		text = strings.TrimPrefix(mantissa+` \cdot 10^{`+exponent+"}", `1 \cdot `)
	case p.format == Go && !strings.ContainsAny(text, ".e"):
		text += ".0" // or 1/2 would be 0
	}
	p.WriteString(text)
}

func (p *printer) index(n *Node) {
	base, indices := n.Args[0], n.Args[1:]
	switch p.format {
	case Text:
		p.print(base, atomLevel)
		p.WriteString("[")
		p.join(indices, ",", orLevel)
		p.WriteString("]")
	case LaTeX:
		if text := base.Print(LaTeX); strings.Contains(text, "_") {
			p.WriteString("{" + text + "}_{")
		} else {
			p.WriteString(text + "_{")
		}
		p.join(indices, ",", orLevel)
		p.WriteString("}")
	default:
		p.print(base, atomLevel)
		for _, index := range indices {
			p.WriteString("[")
			p.integer(shifted(index, -1))
			p.WriteString("]")
		}
	}
}

// shifted returns n + by, with the constants merged.
func shifted(n *Node, by float64) *Node {
	terms := []*Node{n}
	if n.Kind == Add {
		terms = slices.Clone(n.Args)
	}
	switch last := terms[len(terms)-1]; {
	case last.Kind == Number:
		by, terms = by+last.Value, terms[:len(terms)-1]
	case last.Kind == Neg && last.Args[0].Kind == Number:
		by, terms = by-last.Args[0].Value, terms[:len(terms)-1]
	}
	if by != 0 || len(terms) == 0 {
		terms = append(terms, Literal(by))
	}
	if len(terms) == 1 {
		return terms[0]
	}
	return &Node{Kind: Add, Args: terms}
}

// integer writes a whole number in code. Go's indices are float64, like everything else.
func (p *printer) integer(n *Node) {
	exact := true
	n.Walk(func(n *Node) bool {
		exact = exact && n.Kind != Div && n.Kind != Pow && n.Kind != Index && n.Value == math.Trunc(n.Value)
		return exact
	})
	switch {
	case n.Kind == Number:
		p.WriteString(strconv.FormatFloat(n.Value, 'f', 0, 64))
	case exact:
		p.template(p.pick("", "", "int({x})", "{x}"), []*Node{n})
	default:
		p.template(p.pick("", "", "int(math.Round({x}))", "round({x})"), []*Node{n})
	}
}

func (p *printer) list(n *Node) {
	open := p.pick("[", `\left[`, "float64{", "[")
	for first := n; p.format == Go && first.Kind == List; first = first.Args[0] {
		open = "[]" + open
	}
	p.WriteString(open)
	p.join(n.Args, ", ", orLevel)
	p.WriteString(p.pick("]", `\right]`, "}", "]"))
}

func (p *printer) let(n *Node) {
	if p.format >= Python {
		p.template("(lambda "+p.name(n.Name)+": {y})({x})", n.Args)
		return
	}
	var lets []*Node
	for ; n.Kind == Let; n = n.Args[1] {
		lets = append(lets, n)
	}
	if p.format == LaTeX { // with the lets first, an equation before them would seem to go on
		p.print(n, orLevel)
		for k, let := range lets {
			p.template([]string{`, \quad \text{where } `, `, \; `}[min(k, 1)]+p.name(let.Name)+" = {x}", let.Args)
		}
		return
	}
	p.WriteString(p.pick("", "", "func() float64 { ", ""))
	for _, let := range lets {
		name := p.name(let.Name)
		p.template(p.pick("let "+name+" = {x}; ", "", name+" := {x}; ", ""), let.Args)
	}
	p.template(p.pick("{x}", "{x}", "return {x} }()", ""), []*Node{n})
}

func (p *printer) loop(n *Node) {
	body := n.Args[len(n.Args)-1:]
	if len(n.Args) == 1 {
		p.template(p.pick(n.Name, `\operatorname{`+n.Name+"}", n.Name, strings.TrimPrefix(p.module()+"."+n.Name, "math."))+"({x})", body)
		return
	}
	index, first, last := p.name(n.Args[0].Name), n.Args[1], n.Args[2]
	if n.Name == "mean" && p.format != Text {
		sum, count := *n, *n
		sum.Name, count.Name, count.Args = "sum", "sum", append(slices.Clone(n.Args[:3]), Literal(1))
		p.print(&Node{Kind: Div, Args: []*Node{&sum, &count}}, atomLevel)
		return
	}
	start, combine := "0.0", "+="
	if n.Name == "prod" {
		start, combine = "1.0", "*="
	}
	switch {
	case n.Name == "for":
		p.template("{z} for "+index+" in {x}..{y}", n.Args[1:])
	case p.format == Text:
		p.template(n.Name+"("+index+" in {x}..{y}, {z})", n.Args[1:])
	case p.format == Go && (n.Name == "min" || n.Name == "max"):
		p.template("func() float64 { total := math.Inf("+map[string]string{"min": "1", "max": "-1"}[n.Name]+"); for "+index+" := float64({x}); "+
			index+" <= {y}; "+index+"++ { total = "+n.Name+"(total, {z}) }; return total }()", n.Args[1:])
	case p.format == LaTeX:
		p.template(`\`+n.Name+"_{"+index+"={x}}^{{y}} ", n.Args[1:3])
		p.operand(body[0], productLevel)
	case p.format == Go:
		p.template("func() float64 { total := "+start+"; for "+index+" := float64({x}); "+index+" <= {y}; "+index+"++ { total "+
			combine+" {z} }; return total }()", n.Args[1:])
	default:
		p.template(strings.Replace(n.Name, "prod", "math.prod", 1)+"({x} for "+index+" in range(", body)
		p.integer(first)
		p.WriteString(", ")
		p.integer(shifted(last, 1))
		p.WriteString("))")
	}
}
