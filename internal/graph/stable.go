package graph

import "github.com/nadir/nadir/internal/op"

// Formulas such as log(1 + exp(x)), log-sum-exp and softmax have modest values
// where their parts overflow. They are all made of exponentials and positive
// constants, so their logarithm can be taken part by part instead.

var log1p = op.Named("log1p")

func isPositive(n *Node) bool { return n.exponential || n.Kind == Const && n.Value() > 0 && n.tame }

func isExponential(n *Node) bool {
	a, b := n.Args[0], n.Args[1]
	switch {
	case n.Kind == Sum:
		return a.exponential
	case n.Op == op.Add, n.Op == op.Mul, n.Op == op.Div:
		return isPositive(a) && isPositive(b)
	case n.Op == op.Pow:
		return isPositive(a)
	}
	return n.Op == op.Exp || n.Op == op.Sigmoid
}

// stable applies o, in a form that does not overflow where there is one.
func (l *lowerer) stable(o *op.Op, a, b *Node) *Node {
	switch {
	case l.mode.Literal:
	case o == op.Div && a.Is(1) && b.Op == op.Add && b.Args[0].Is(1) && b.Args[1].Op == op.Exp:
		return l.Apply(op.Sigmoid, l.Apply(op.Neg, b.Args[1].Args[0]))
	case o == op.Sub && a.Is(1) && b.Op == op.Sigmoid:
		return l.Apply(op.Sigmoid, l.Apply(op.Neg, b.Args[0]))
	case o == op.Div && a.Op == op.Sigmoid && b.Op == op.Sigmoid && b.Args[0] == l.Apply(op.Neg, a.Args[0]): // the odds
		return l.Apply(op.Exp, a.Args[0])
	case !a.exponential:
	case o == op.Log:
		return l.logOf(a)
	case o == log1p:
		return l.logOf(l.Apply(op.Add, l.Const(1), a))
	case o == op.Div && b.exponential:
		for k := range 2 {
			if b.Op == op.Add && b.Args[k] == a {
				return l.Apply(op.Sigmoid, l.Apply(op.Sub, l.logOf(a), l.logOf(b.Args[1-k])))
			}
		}
		return l.Apply(op.Exp, l.Apply(op.Sub, l.logOf(a), l.logOf(b)))
	}
	return l.Apply(o, a, b)
}

// logOf returns the logarithm of a positive node.
func (l *lowerer) logOf(n *Node) (log *Node) {
	if log = l.logs[n]; log != nil {
		return log
	}
	a, b := n.Args[0], n.Args[1]
	shifted := func(term, shift *Node) *Node { return l.Apply(op.Exp, l.Apply(op.Sub, l.logOf(term), shift)) }
	switch {
	case n.Kind == Const:
		log = l.Apply(op.Log, n)
	case n.Kind == Sum:
		shift := l.Apply(op.Hold, l.Reduce(Largest, n.Over, l.logOf(a)))
		log = l.Apply(op.Add, shift, l.Apply(op.Log, l.Reduce(Sum, n.Over, shifted(a, shift))))
	case n.Op == op.Exp:
		log = a
	case n.Op == op.Sigmoid:
		log = l.Apply(op.Neg, l.Apply(op.Softplus, l.Apply(op.Neg, a)))
	case n.Op == op.Mul:
		log = l.Apply(op.Add, l.logOf(a), l.logOf(b))
	case n.Op == op.Div:
		log = l.Apply(op.Sub, l.logOf(a), l.logOf(b))
	case n.Op == op.Pow:
		log = l.Apply(op.Mul, b, l.logOf(a))
	case a.Is(1):
		log = l.Apply(op.Softplus, l.logOf(b))
	default:
		// A sum: shift by its largest term. The slope of the shift cancels.
		var terms []*Node
		for rest := []*Node{n}; len(rest) > 0; {
			term := rest[len(rest)-1]
			if rest = rest[:len(rest)-1]; term.Op == op.Add && len(terms)+len(rest) < 4096 {
				rest = append(rest, term.Args[1], term.Args[0])
			} else {
				terms = append(terms, term)
			}
		}
		shift, sum := l.logOf(terms[0]), l.Const(0)
		for _, term := range terms[1:] {
			shift = l.Apply(op.Max, shift, l.logOf(term))
		}
		shift = l.Apply(op.Hold, shift)
		for _, term := range terms {
			sum = l.Apply(op.Add, sum, shifted(term, shift))
		}
		log = l.Apply(op.Add, shift, l.Apply(op.Log, sum))
	}
	l.logs[n] = log
	return log
}
