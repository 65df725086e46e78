package parse

import (
	"strings"

	"github.com/nadir/nadir/parse/internal/lex"
)

// plainTable reads "name = [[1, -2.5], [3, 4]]": a table of nothing but numbers. Such tables run to
// megabytes, and this takes a tenth of the time of the general way. It returns nil for any other text, which is left to that.
func (p Parser) plainTable(s Span) *Formula {
	open := strings.IndexByte(s.Text(), '[')
	if open < 0 || s.To-s.From > MaxLength {
		return nil
	}
	heading, err := p.scan(Span{s.Source, s.From, s.From + open})
	if err != nil || len(heading) != 2 || headingEnd(heading) != 1 || strings.Contains(s.Text()[:open], "#") {
		return nil
	}
	r := tableReader{rest: Span{s.Source, s.From + open, s.To}}
	r.nodes = make([]Node, 0, strings.Count(s.Text(), ",")+strings.Count(s.Text(), "-")+strings.Count(s.Text(), "[")+1)
	if body := r.entry(0); body != nil && r.rest.Trim().Text() == "" {
		return &Formula{Name: heading[0].Text, Body: body}
	}
	return nil
}

type tableReader struct {
	rest  Span
	nodes []Node // one allocation for all
}

// take passes any spaces, and then a symbol if that comes next.
func (r *tableReader) take(symbol byte) bool {
	source := *r.rest.Source
	for r.rest.From < r.rest.To && source[r.rest.From] == ' ' {
		r.rest.From++
	}
	found := r.rest.From < r.rest.To && source[r.rest.From] == symbol
	if found {
		r.rest.From++
	}
	return found
}

func (r *tableReader) keep(n Node) *Node {
	r.nodes = append(r.nodes, n)
	return &r.nodes[len(r.nodes)-1]
}

// entry reads a number or a list, or else returns nil.
func (r *tableReader) entry(depth int) *Node {
	const deepest = 8 // more than any table has indices
	if !r.take('[') {
		return r.number()
	}
	list := r.keep(Node{Kind: List, Span: Span{r.rest.Source, r.rest.From - 1, r.rest.From}})
	for more := true; more; more = r.take(',') {
		if depth == deepest {
			return nil
		}
		entry := r.entry(depth + 1)
		if entry == nil {
			return nil
		}
		list.Args = append(list.Args, entry)
	}
	if !r.take(']') {
		return nil
	}
	return list
}

func (r *tableReader) number() *Node {
	negative := r.take('-')
	if text := r.rest.Text(); text == "" || text[0] < '0' || text[0] > '9' {
		return nil
	}
	t, err := lex.LeadingNumber(lex.Span(r.rest))
	if err != nil {
		return nil
	}
	r.rest.From = t.To
	n := r.keep(Node{Kind: Number, Name: t.Text, Value: t.Value, Span: Span(t.Span)})
	if negative {
		return r.keep(Node{Kind: Neg, Args: []*Node{n}, Span: Span{t.Source, t.From - 1, t.From}})
	}
	return n
}
