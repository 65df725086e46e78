package parse

import (
	"errors"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/spelling"
	"github.com/nadir/nadir/parse/internal/lex"
)

// A converter turns expr's tree into Nodes. It keeps numbers and conditions
// apart, which expr does not. It records the first fault and carries on.
type converter struct {
	*rewriter
	err   error
	depth int

	hasMatrices, isNumPy bool // in such code, operators work entry by entry
}

// maxChain bounds the depth of a tree, which every later step recurses through.
const maxChain = 20_000

// tree parses tokens, which must not be empty, and converts them with root.
func (u *usage) tree(tokens lex.Tokens, root func(*converter, ast.Node) *Node) (*Node, error) {
	c := &converter{rewriter: &rewriter{usage: u, in: u.spellOut(tokens)}}
	if err := c.rewrite(); err != nil {
		return nil, err
	}
	// The package-level function, since a parser.Parser keeps its offset between calls.
	tree, err := parser.ParseWithConfig(string(c.text), &conf.Config{})
	if fault := (*file.Error)(nil); errors.As(err, &fault) {
		at := Span(c.tokenAt(fault.From).Span)
		switch {
		case strings.Contains(fault.Message, "nesting"):
			return nil, at.Errorf("more than %d lets, powers or signs in a row; group them in a sum or a table", parser.MaxNesting)
		case strings.Contains(fault.Message, "EOF") && slices.ContainsFunc(tokens, func(t token) bool { return t.Is("let") }):
			return nil, at.Errorf("a let needs ; and then a formula, as in let r = x^2; r + sin(r)")
		}
		return nil, at.Errorf("the formula breaks off here; a branch is written c ? a : b, and a name let r = x^2; r + 1")
	} else if err != nil {
		return nil, err
	}
	for _, t := range c.in {
		c.hasMatrices, c.isNumPy = c.hasMatrices || t.Variant == '@' || t.Kind == lex.Name && c.meaning(t.Text) == Matrix, c.isNumPy || t.Variant == 'n'
	}
	n := root(c, tree.Node)
	n.Chosen = c.chosen
	return n, c.err
}

func (c *converter) token(n ast.Node) token { return c.tokenAt(n.Location().From) }

func (c *converter) fail(n ast.Node, format string, args ...any) *Node {
	return c.lack("", n, format, args...)
}

func (c *converter) lack(what Lack, n ast.Node, format string, args ...any) *Node {
	if c.err == nil {
		c.err = Span(c.token(n).Span).Lacks(what, format, args...)
	}
	return &Node{}
}

func (c *converter) node(kind Kind, at ast.Node, args ...*Node) *Node {
	return &Node{Kind: kind, Args: args, Span: Span(c.token(at).Span)}
}

func (c *converter) numbers(list []ast.Node) []*Node {
	nodes := make([]*Node, len(list))
	for i, n := range list {
		nodes[i] = c.number(n)
	}
	return nodes
}

func (c *converter) number(n ast.Node) *Node {
	if c.depth++; c.depth > maxChain {
		c.depth--
		return c.fail(n, "more than %d factors in a row; write them as a prod, or group them with let", maxChain)
	}
	defer func() { c.depth-- }()
	t := c.token(n)
	switch n := n.(type) {
	case *ast.IdentifierNode:
		if t.Kind == lex.Name {
			return &Node{Kind: Name, Name: t.Text, Span: Span(t.Span)}
		}
		if digits, negative := strings.CutPrefix(t.Text, "-"); negative { // a superscript
			return c.node(Neg, n, &Node{Kind: Number, Name: digits, Value: -t.Value, Span: Span(t.Span)})
		}
		return &Node{Kind: Number, Name: t.Text, Value: t.Value, Span: Span(t.Span)}
	case *ast.UnaryNode:
		switch t.Text {
		case "+":
			return c.number(n.Node)
		case "-":
			return c.node(Neg, n, c.number(n.Node))
		case "√", "∛":
			return &Node{Kind: Call, Name: roots[t.Text], Args: []*Node{c.number(n.Node)}, Span: Span(t.Span)}
		}
	case *ast.BinaryNode:
		switch n.Operator {
		case "+", "-":
			return c.sum(n)
		case "*", "/", "^":
			operation := c.node([]Kind{Mul, Div, Pow}[strings.Index("*/^", n.Operator)], n, c.number(n.Left), c.number(n.Right))
			if t.Variant == '.' || t.Variant == '@' {
				operation.Name = string(t.Variant)
			} else if c.hasMatrices && (c.isNumPy && operation.Args[0].Kind != Number && operation.Args[1].Kind != Number || Span(t.Span).Text() == "**") {
				operation.Name = Entrywise
			}
			return operation
		case "<=":
			if t.Is("==") {
				return c.lack(Solver, n, "an equation is not a formula; give it as a constraint, or solve it")
			}
		case "..", "in":
			return c.fail(n, "a range belongs in sum, prod, mean, min or max, as in sum(i in 1..n, x[i])")
		}
	case *ast.ConditionalNode:
		return c.node(If, n.Cond, c.condition(n.Cond), c.number(n.Exp1), c.number(n.Exp2))
	case *ast.CallNode:
		return c.call(n)
	case *ast.MemberNode:
		return c.index(n)
	case *ast.VariableDeclaratorNode:
		return c.let(n, (*converter).number)
	case *ast.SequenceNode:
		return c.fail(n.Nodes[1], "only a let may come before a semicolon, as in let r = x^2; r + 1")
	case *ast.ArrayNode:
		if len(n.Nodes) == 1 {
			return c.number(n.Nodes[0])
		}
		return c.table(n)
	default:
		return c.fail(n, "square brackets hold a whole number, as in x[i + 1]; a range is summed with sum(i in 1..n, x[i])")
	}
	return c.lack(Constraints, n, "a condition is not a number; write ifelse(condition, 1, 0), or give it as a constraint")
}

// sum flattens a chain of terms, which may be a million deep.
func (c *converter) sum(last *ast.BinaryNode) *Node {
	var chain []*ast.BinaryNode
	for n, ok := last, true; ok && (n.Operator == "+" || n.Operator == "-"); n, ok = n.Left.(*ast.BinaryNode) {
		chain = append(chain, n)
	}
	sum := c.node(Add, last, c.number(chain[len(chain)-1].Left))
	for _, n := range slices.Backward(chain) {
		term := c.number(n.Right)
		if n.Operator == "-" {
			term = c.node(Neg, n, term)
		}
		sum.Args = append(sum.Args, term)
	}
	return sum
}

func (c *converter) let(n *ast.VariableDeclaratorNode, body func(*converter, ast.Node) *Node) *Node {
	let := c.node(Let, n, c.table(n.Value), body(c, n.Expr))
	let.Name = c.token(n).Text
	return let
}

// table converts a number or a list of tables.
func (c *converter) table(n ast.Node) *Node {
	array, ok := n.(*ast.ArrayNode)
	if !ok {
		return c.number(n)
	}
	list := c.node(List, n)
	for _, entry := range array.Nodes {
		list.Args = append(list.Args, c.table(entry))
	}
	return list
}

func (c *converter) index(n *ast.MemberNode) *Node {
	switch sign := c.token(n.Property); {
	case sign.Is("!"):
		return reword("factorial", c.number(n.Node), Span(sign.Span))
	case sign.Is("'", "_"):
		return c.matrixPostfix(sign, n)
	case sign.Is("°"):
		radians := c.node(Mul, n.Property, c.number(n.Node), &Node{Kind: Name, Name: "pi", Span: Span(sign.Span)})
		return c.node(Div, n.Property, radians, Literal(180))
	}
	base := c.table(n.Node)
	if base.Kind != Index {
		base = &Node{Kind: Index, Args: []*Node{base}, Span: base.Span}
	}
	base.Args = append(base.Args, c.number(n.Property))
	return base
}

func (c *converter) call(n *ast.CallNode) *Node {
	name, args := c.token(n.Callee).Text, n.Arguments
	call := c.node(Call, n.Callee)
	call.Name = name
	isExtreme := name == "min" || name == "max"
	switch primitive := op.Named(name); {
	case c.meaning(name) == Function:
	case c.insideDoubleBars(n) != nil:
		call.Name, args = "norm", []ast.Node{c.insideDoubleBars(n)}
	case name == "dot" && len(args) == 2 && c.token(n.Callee).Variant == 'n':
		call.Kind, call.Name = Mul, ArrayProduct
	case IsMatrixFunction(name):
		return c.matrixCall(call, n.Callee, args)
	case name == "transpose" && len(args) == 1:
		call.Kind, call.Name = Transpose, ""
	case name == Voigt && len(args) != 3:
		return c.fail(n.Callee, "voigt takes 3 arguments, as in voigt(x, sigma, gamma)")
	case name == Voigt:
	case name == casesName:
		return c.cases(n.Callee, args)
	case name == "ifelse" && len(args) == 3:
		return c.node(If, n.Callee, c.condition(args[0]), c.number(args[1]), c.number(args[2]))
	case name == "ifelse":
		return c.fail(n.Callee, "ifelse takes a condition and two values, as in ifelse(x > 0, x, 0)")
	case (isReduction(name) || isExtreme) && len(args) == 1:
		call.Kind = Loop
	case isReduction(name) || isExtreme && c.isRange(args[0]):
		return c.loops(name, call.Span, args[:len(args)-1], c.number(args[len(args)-1]))
	case name == "log" && len(args) == 2:
		if c.tokenAt(n.Callee.Location().From + len("v ")).Is("[") { // Mathematica's Log[2, 8]
			args = []ast.Node{args[1], args[0]}
		}
		return c.logarithm(call.Span, c.number(args[0]), c.number(args[1]))
	case primitive == nil && len(args) != 1:
		return c.fail(n.Callee, "%s takes 1 argument, not %d", name, len(args))
	case strings.HasPrefix(name, "log_"):
		base, _ := c.Expression(Whole(name[len("log_"):]))
		base.Span = call.Span
		return c.logarithm(call.Span, c.number(args[0]), base)
	case primitive == nil:
		return reword(name, c.number(args[0]), call.Span)
	case (isExtreme || name == "hypot") && len(args) > 2:
	case len(args) != primitive.Arity():
		return c.fail(n.Callee, "%s takes %s, not %d", name, spelling.Count(primitive.Arity(), "argument"), len(args))
	case name == "pow":
		call.Kind, call.Name = Pow, ""
	}
	call.Args = c.numbers(args)
	return call
}

func (c *converter) logarithm(at Span, x, base *Node) *Node {
	call := func(name string, x *Node) *Node { return &Node{Kind: Call, Name: name, Args: []*Node{x}, Span: at} }
	c.chosen = true
	if base.Kind == Number && (base.Value == 2 || base.Value == 10) {
		return call("log"+base.String(), x)
	}
	return &Node{Kind: Div, Args: []*Node{call("log", x), call("log", base)}, Span: at}
}

// cases converts conditions and values in turn. Where none holds and no value is left, there is none.
func (c *converter) cases(at ast.Node, args []ast.Node) *Node {
	otherwise := c.node(Div, at, Literal(0), Literal(0))
	if last := len(args) - 1; last%2 == 0 {
		otherwise, args = c.number(args[last]), args[:last]
	}
	if len(args) > maxChain {
		return c.fail(at, "there are more than %d cases, which is the limit", maxChain/2)
	}
	for k := len(args) - 2; k >= 0; k -= 2 {
		otherwise = c.node(If, at, c.condition(args[k]), c.number(args[k+1]), otherwise)
	}
	return otherwise
}

func (c *converter) isRange(n ast.Node) bool {
	_, isBinary := n.(*ast.BinaryNode)
	return isBinary && c.token(n).Is("in", "==")
}

// family returns the conversion of a range to a family of a constraint.
func family(constraint *Node) func(*converter, ast.Node) *Node {
	return func(c *converter, n ast.Node) *Node {
		return c.loops("for", Span(c.token(n).Span), []ast.Node{n}, constraint)
	}
}

// loops nests body in one loop for each range.
func (c *converter) loops(name string, at Span, ranges []ast.Node, body *Node) *Node {
	for _, n := range slices.Backward(ranges) {
		if !c.isRange(n) {
			return c.fail(n, "expected a range such as i in 1..n, as in sum(i in 1..n, x[i])")
		}
		in := n.(*ast.BinaryNode)
		index := c.number(in.Left)
		span, _ := in.Right.(*ast.BinaryNode)
		if index.Kind != Name || span == nil || span.Operator != ".." {
			return c.fail(n, "a range is a name, in, and two ends, as in i in 1..n")
		}
		body = &Node{Kind: Loop, Name: name, Args: []*Node{index, c.number(span.Left), c.number(span.Right), body}, Span: at}
	}
	return body
}

func (c *converter) condition(n ast.Node) *Node {
	switch n := n.(type) {
	case *ast.UnaryNode:
		if n.Operator == "not" {
			return c.node(Not, n, c.condition(n.Node))
		}
	case *ast.BinaryNode:
		switch n.Operator {
		case "and":
			return c.node(And, n, c.condition(n.Left), c.condition(n.Right))
		case "or":
			return c.node(Or, n, c.condition(n.Left), c.condition(n.Right))
		case "<", "<=", ">", ">=":
			if not, ok := n.Left.(*ast.UnaryNode); ok && not.Operator == "not" {
				return c.fail(not, "put the condition in brackets, as in not(x > 0)")
			}
			compare := c.node(Compare, n, c.number(n.Left), c.number(n.Right))
			compare.Name = c.token(n).Text
			return compare
		case "&&": // expr's form of a < b < c, which shares the node of b
			chain, last := c.condition(n.Left), n.Right.(*ast.BinaryNode)
			chain.Name += " " + c.token(last).Text
			chain.Args = append(chain.Args, c.number(last.Right))
			return chain
		}
	}
	return c.fail(n, "expected a comparison here, such as x > 0")
}

// relation converts a constraint: a chain of comparisons, after any lets.
func (c *converter) relation(n ast.Node) *Node {
	if let, ok := n.(*ast.VariableDeclaratorNode); ok {
		return c.let(let, (*converter).relation)
	}
	if binary, ok := n.(*ast.BinaryNode); ok && (binary.Operator == "and" || binary.Operator == "or") {
		return c.fail(n, "a constraint is one comparison or chain, and all of them must hold; solve each alternative on its own")
	}
	if binary, ok := n.(*ast.BinaryNode); !ok || !strings.ContainsAny(binary.Operator, "<>&") {
		return c.fail(n, "a constraint needs <=, >= or =, as in x + y <= 1")
	}
	chain := c.condition(n)
	if strings.Contains(chain.Name, "!=") {
		return c.fail(n, "!= cannot be a constraint, since a minimum may lie as near as it likes; keep a distance, as in abs(x - y) >= 0.1")
	}
	return chain
}
