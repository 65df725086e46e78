package symbolic

import (
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/parse"
)

// A writer turns an expression into a tree, with lets for what it repeats.
type writer struct {
	*Gradient
	names  map[*expr]string // of the indices and lets in scope; empty for the current row of the data
	lets   int
	needed []*graph.Array // tables
}

func node(kind parse.Kind, name string, args ...*parse.Node) *parse.Node {
	return &parse.Node{Kind: kind, Name: name, Args: args}
}

func (g *Gradient) write(e *expr, indices []*expr) *parse.Node {
	w := &writer{Gradient: g, names: map[*expr]string{}}
	for _, i := range indices {
		if i.kind == index {
			w.names[i] = i.name
		}
	}
	tree := w.block(e)
	for _, table := range slices.Backward(w.needed) {
		tree = node(parse.Let, g.tables[table], tableTree(table), tree)
	}
	return tree
}

func tableTree(a *graph.Array) *parse.Node {
	root := node(parse.List, "")
	for slot, x := range a.Values {
		list, at := root, a.Indices(slot)
		for _, i := range at[:len(at)-1] {
			if len(list.Args) < i {
				list.Args = append(list.Args, node(parse.List, ""))
			}
			list = list.Args[i-1]
		}
		list.Args = append(list.Args, parse.Literal(x))
	}
	return root
}

func (w *writer) inScope(name string) bool {
	return slices.Contains(slices.Collect(maps.Values(w.names)), name)
}

// block writes a whole formula, a branch or a loop body. A repeated part that
// only branches use is left to them, which may guard it, unless it is large.
func (w *writer) block(e *expr) *parse.Node {
	uses, always := map[*expr]int{}, map[*expr]bool{}
	var parts []*expr // arguments before their users
	var visit func(e *expr, certain bool)
	visit = func(e *expr, certain bool) {
		if _, named := w.names[e]; named || e.size < 5 {
			return
		}
		if uses[e]++; uses[e] == 1 {
			always[e] = certain
			for k, arg := range e.args {
				visit(arg, certain && (k == 0 || e.kind != branch && e.kind != relation))
			}
			parts = append(parts, e)
		}
		always[e] = always[e] || certain
	}
	visit(e, true)

	var lets []*parse.Node
	for _, part := range parts {
		available := !slices.ContainsFunc(part.free, func(i *expr) bool { _, bound := w.names[i]; return !bound })
		if size := w.length(part, 50); (uses[part]-1)*size > 7 && size > 4 && part.kind != relation && available && (always[part] || part.free == nil && size >= 50) {
			w.lets++
			name := w.unused(w.inScope, "u"+strconv.Itoa(w.lets))
			lets = append(lets, node(parse.Let, name, w.tree(part)))
			w.names[part] = name
			defer delete(w.names, part)
		}
	}
	tree := w.tree(e)
	for _, let := range slices.Backward(lets) {
		let.Args, tree = append(let.Args, tree), let
	}
	return tree
}

// length counts the parts of e as it would be written now, up to a limit.
func (w *writer) length(e *expr, limit int) int {
	total := 1
	if _, named := w.names[e]; named || e.kind == entry {
		return total
	}
	for _, arg := range e.args {
		if total < limit {
			total += w.length(arg, limit-total)
		}
	}
	return total
}

func (w *writer) trees(list []*expr) (trees []*parse.Node) {
	for _, e := range list {
		trees = append(trees, w.tree(e))
	}
	return trees
}

func (w *writer) tree(e *expr) *parse.Node {
	if name := w.names[e]; name != "" {
		return node(parse.Name, name)
	}
	switch e.kind {
	case constant:
		return node(parse.Name, e.name)
	case entry:
		return w.entry(e)
	case sum:
		terms := w.trees(e.args)
		if len(terms) == 2 && terms[0].Kind == parse.Neg && terms[1].Kind != parse.Neg {
			slices.Reverse(terms) // 1 - x, not -x + 1
		}
		return node(parse.Add, "", terms...)
	case call:
		if e.name == op.Hold.Name {
			return w.tree(e.args[0])
		}
		return node(parse.Call, e.name, w.trees(e.args)...)
	case fold:
		return w.loop(e)
	case branch:
		return node(parse.If, "", w.tree(e.args[0]), w.block(e.args[1]), w.block(e.args[2]))
	case relation:
		return w.relation(e)
	}
	return w.fraction(e)
}

func (w *writer) entry(e *expr) *parse.Node {
	if w.tables[e.array] != "" && !slices.Contains(w.needed, e.array) {
		w.needed = append(w.needed, e.array)
	}
	name := node(parse.Name, e.name)
	if len(e.args) == 0 || e.args[0].kind == index && w.names[e.args[0]] == "" {
		return name
	}
	member := node(parse.Index, "", name)
	for d, index := range e.args {
		if first, _ := e.array.Range(d); w.ForCode && first < 1 {
			index = w.add(index, w.integer(int64(1-first)))
		}
		member.Args = append(member.Args, w.tree(index))
	}
	return member
}

func (w *writer) loop(e *expr) *parse.Node {
	i, name := e.args[0], ""
	outer, shadows := w.names[i]
	if i.name != "" || w.ForCode || e.free != nil || needsNumber(e.args[3], i, map[*expr]bool{}) {
		name = w.unused(w.inScope, i.name, "i", "j")
	}
	ends := w.trees(e.args[1:3])
	// Lets that read the index belong to an outer loop over the same one.
	hidden := maps.Clone(w.names)
	maps.DeleteFunc(w.names, func(part *expr, _ string) bool { return part.reads(i) })
	w.names[i] = name
	body := w.block(e.args[3])
	delete(w.names, i)
	if maps.Copy(w.names, hidden); shadows {
		w.names[i] = outer
	}
	if name == "" {
		return node(parse.Loop, e.name, body)
	}
	return node(parse.Loop, e.name, node(parse.Name, name), ends[0], ends[1], body)
}

// needsNumber reports whether e uses a row of the data other than to read its own columns.
func needsNumber(e, row *expr, seen map[*expr]bool) bool {
	if seen[e] || !e.reads(row) || e.kind == entry && e.args[0] == row {
		return false
	}
	seen[e] = true
	return e == row || e.kind == fold || slices.ContainsFunc(e.args, func(arg *expr) bool { return needsNumber(arg, row, seen) })
}

func (w *writer) relation(e *expr) *parse.Node {
	args := w.trees(e.args)
	switch e.name {
	case "and":
		return node(parse.And, "", args...)
	case "or":
		return node(parse.Or, "", args...)
	case "not":
		if args[0].Name == "==" {
			return node(parse.Compare, "!=", args[0].Args...)
		}
		return node(parse.Not, "", args...)
	}
	if e.args[0].kind == number { // x > 0, not 0 < x
		return node(parse.Compare, strings.Replace(e.name, "<", ">", 1), args[1], args[0])
	}
	return node(parse.Compare, e.name, args...)
}

// fraction writes a number, a power or a product, with the negative powers below the line.
func (w *writer) fraction(e *expr) *parse.Node {
	var lines [2]*parse.Node
	put := func(line int, factor *parse.Node) {
		if lines[line] != nil {
			factor = node(parse.Mul, "", lines[line], factor)
		}
		lines[line] = factor
	}
	c := e.coefficient()
	size := c.times(whole(int64(c.Sign())))
	digits, _ := size.FloatPrec()
	short := len(strings.TrimRight(strings.TrimLeft(size.FloatString(digits), "0."), "0")) <= 15
	if _, ends := size.FloatPrec(); ends && short && (c.decimal || size.Denom().BitLen() > 13) || max(size.Num().BitLen(), size.Denom().BitLen()) > 1000 {
		size = ratio{Rat: new(big.Rat).SetFloat64(min(size.float(), 1.7e308))}
		put(0, parse.Literal(size.float()))
	} else {
		for line, part := range []*big.Int{size.Num(), size.Denom()} {
			if x, _ := part.Float64(); x != 1 {
				put(line, parse.Literal(x))
			}
		}
	}
	if lines[0] != nil && lines[0].Value == 1 {
		lines[0] = nil
	}
	for _, factor := range e.factors() {
		base, exponent := w.baseAndExponent(factor)
		line := 0
		if w.names[factor] != "" {
			base, exponent = factor, w.one
		} else if exponent.kind == number && exponent.value.Sign() < 0 {
			line, exponent = 1, w.neg(exponent)
		}
		if exponent == w.one && base.kind == sum && w.names[base] == "" &&
			!slices.ContainsFunc(base.args, func(term *expr) bool { return term.coefficient().Sign() > 0 }) {
			base, c = w.add(w.neg(base)), c.times(whole(-1))
		}
		switch {
		case exponent == w.one:
			put(line, w.tree(base))
		case exponent.kind == number && exponent.value.inverse().is(2):
			put(line, node(parse.Call, "sqrt", w.tree(base)))
		default:
			put(line, node(parse.Pow, "", w.tree(base), w.tree(exponent)))
		}
	}
	tree := lines[0]
	if tree == nil {
		tree = parse.Literal(1)
	}
	if lines[1] != nil {
		tree = node(parse.Div, "", tree, lines[1])
	}
	if c.Sign() < 0 {
		return node(parse.Neg, "", tree)
	}
	return tree
}
