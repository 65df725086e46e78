package exact

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/precise"
)

// This file proposes the closed forms that digits alone do not show, by following the formula: down from a part
// whose value is recognized, as from 2^x = 5 to x = log(5)/log(2); and up from the variables to the value.

type proposer struct {
	*Root
	recognizer
	variables []form
	known     map[*graph.Node]form
	paths     map[*graph.Node]int
}

// propose returns a form, or nil, for each of some nodes.
func (r *Root) propose(wanted []*graph.Node) (forms []form) {
	stated := graph.Reachable(r.Stated(), nil)
	p := &proposer{Root: r, recognizer: newRecognizer(stated), known: map[*graph.Node]form{}, paths: map[*graph.Node]int{}}
	for _, x := range r.z {
		p.variables = append(p.variables, p.recognize(x, r.doubt()))
	}
	const mostParts = 12 // that are tried
	tried := 0
	for _, n := range stated {
		if i := p.sought(n); i >= 0 && n.Kind != graph.Load && tried < mostParts && !isRationalMap(n) {
			p.learn(i, p.invert(n, p.recognize(r.Of(n), r.doubt())))
			tried++
		}
	}
	for _, n := range slices.Concat(r.Equations, r.Equations) { // one may need what a later one gives
		if i := p.sought(n); i >= 0 {
			p.learn(i, p.invert(n, form{}))
		}
	}
	for _, n := range wanted {
		f := form(nil)
		if n.Kind != graph.Load {
			f = p.recognize(r.Of(n), r.doubt())
		}
		if f == nil {
			f = p.substitute(n)
		}
		forms = append(forms, f)
	}
	return forms
}

// Stated returns the nodes that the user wrote.
func (s *System) Stated() []*graph.Node {
	if s.Objective == nil {
		return s.Equations
	}
	return append(slices.Clip(s.Equations[s.Variables:]), s.Objective)
}

// isRationalMap reports whether n only adds or multiplies by a fraction, and so is no easier to recognize than its argument.
func isRationalMap(n *graph.Node) bool {
	isFraction := func(n *graph.Node) bool { return n.Kind == graph.Const && n.Fraction() != nil }
	return n.Op == op.Neg || n.Op == op.Mul && isFraction(n.Args[0]) || n.Op == op.Div && isFraction(n.Args[1])
}

// These are the operations that can be undone.
var undone = []*op.Op{op.Add, op.Sub, op.Neg, op.Mul, op.Chain, op.Div, op.Pow, op.Sqrt}
var inverses = map[string]string{"exp": "log", "log": "exp", "asin": "sin", "acos": "cos", "atan": "tan", "sinh": "asinh", "tanh": "atanh"}

// What [proposer.sought] returns in place of a variable.
const none, tangled = -1, -2

// sought returns the variable without a form that n depends on, if it does so by one path that [proposer.invert] can undo.
func (p *proposer) sought(n *graph.Node) int {
	if i, isKnown := p.paths[n]; isKnown {
		return i
	}
	found := none
	if n.Kind == graph.Load && n.Active && p.variables[graph.Place(n)] == nil {
		found = graph.Place(n)
	}
	for _, arg := range n.Operands() {
		if i := p.sought(arg); i != none && found == none && n.Kind == graph.Apply && (inverses[n.Op.Name] != "" || slices.Contains(undone, n.Op)) {
			found = i
		} else if i != none {
			found = tangled
		}
	}
	p.paths[n] = found
	return found
}

func (p *proposer) learn(variable int, f form) {
	if f.isShort() {
		p.variables[variable] = f
		clear(p.paths)
		clear(p.known)
	}
}

// invert returns the form of the variable that is sought in n, given that of n.
func (p *proposer) invert(n *graph.Node, f form) form {
	if n.Kind == graph.Load || f == nil {
		return f
	}
	arg, isFirst, other := n.Args[0], p.sought(n.Args[0]) >= 0, form(nil)
	if !isFirst {
		arg, other = n.Args[1], p.substitute(n.Args[0])
	} else if n.Args[1] != nil {
		other = p.substitute(n.Args[1])
	}
	switch {
	case n.Op == op.Add:
		f = f.minus(other)
	case n.Op == op.Sub && isFirst:
		f = f.plus(other)
	case n.Op == op.Sub:
		f = other.minus(f)
	case n.Op == op.Neg:
		f = f.neg()
	case n.Op == op.Mul || n.Op == op.Chain:
		f = f.over(other)
	case n.Op == op.Div && isFirst:
		f = f.times(other)
	case n.Op == op.Div:
		f = other.over(f)
	case n.Op == op.Sqrt:
		f = call("pow", f, ratio(2, 1))
	case n.Op == op.Pow && isFirst:
		sign := ratio(int64(p.Of(n).Sign()), 1)
		f = call("pow", f.times(sign), ratio(1, 1).over(other)).times(ratio(int64(p.Of(arg).Sign()), 1))
	case n.Op == op.Pow:
		f = p.log(n, f).over(p.log(n.Args[0], other))
	case n.Op == op.Exp:
		f = p.log(n, f)
	default:
		f = call(inverses[n.Op.Name], f)
	}
	return p.invert(arg, f)
}

// log returns that of a node, given its form.
func (p *proposer) log(n *graph.Node, f form) form {
	if x := p.Of(n); f != nil && x.Sign() > 0 {
		if simple := logOfRoot(x, min(precise.Exponent(x)-p.doubt(), recognitionBits)); simple != nil {
			return simple
		}
	}
	return call("log", f)
}

// substitute returns the form of a node from those of the variables.
func (p *proposer) substitute(n *graph.Node) form {
	f, isKnown := p.known[n]
	if !isKnown {
		if f = p.substituted(n); !f.isShort() {
			f = nil
		}
		p.known[n] = f
	}
	return f
}

func (p *proposer) substituted(n *graph.Node) form {
	switch {
	case n.Kind == graph.Load && n.Active:
		return p.variables[graph.Place(n)]
	case p.Of(n) == nil:
		return nil
	case n.Kind == graph.Const && n.Fraction() == nil:
		return named(n.Spelling()).times(ratio(int64(p.Of(n).Sign()), 1))
	case n.Kind == graph.Const:
		return fraction(n.Fraction())
	case n.Kind == graph.Select:
		return p.substitute(n.Args[2-p.Of(n.Args[0]).Sign()])
	case n.Kind != graph.Apply:
		return nil
	}
	var args []form
	for _, arg := range n.Operands() {
		if args = append(args, p.substitute(arg)); args[len(args)-1] == nil {
			return nil
		}
	}
	a, b := args[0], args[len(args)-1]
	switch {
	case n.Op == op.Add:
		return a.plus(b)
	case n.Op == op.Sub:
		return a.minus(b)
	case n.Op == op.Neg || n.Op == op.Abs:
		return a.times(ratio(int64(p.Of(n).Sign()*p.Of(n.Args[0]).Sign()), 1))
	case n.Op == op.Max || n.Op == op.Min:
		return args[min(precise.Sub(p.Of(n), p.Of(n.Args[0])).Sign()&1, 1)]
	case (n.Op == op.Mul || n.Op == op.Chain) && (a.rational() != nil || b.rational() != nil):
		return a.times(b)
	case n.Op == op.Div && b.rational() != nil:
		return a.over(b)
	}
	if f := p.recognize(p.Of(n), p.doubt()); f != nil {
		return f
	}
	switch {
	case n.Op == op.Mul || n.Op == op.Chain:
		return a.times(b)
	case n.Op == op.Div:
		return a.over(b)
	case n.Op == op.Log:
		return p.log(n.Args[0], a)
	case n.Op.Help == "": // it cannot be typed
		return nil
	case len(args) == 1 && p.Of(n.Args[0]).Sign() < 0 && math.Abs(n.Op.Value(-0.5, 0)) == n.Op.Value(0.5, 0): // it is odd or even
		return call(n.Op.Name, a.neg()).times(ratio(int64(n.Op.Value(-0.5, 0)/n.Op.Value(0.5, 0)), 1))
	}
	return call(n.Op.Name, args...)
}
