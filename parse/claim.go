package parse

import (
	"regexp"
	"strings"
	"sync"
)

// A Claim is a formula that is said to be a derivative.
type Claim struct {
	// By holds the variable, as x, x[3] or, for a whole family, x[k]. It has
	// two for a second derivative, and none if the claim goes by its place in a list.
	By      []*Node
	Formula *Node
	Span    Span
}

// String returns the claim as [Text].
func (c Claim) String() string {
	heading := []string{"", "df/", "d2f/"}[len(c.By)]
	for _, by := range c.By {
		heading += "d" + by.String()
	}
	if heading != "" {
		heading += " = "
	}
	return heading + c.Formula.String()
}

// claimHeading matches the forms of "df/dx" and "d2f/dxdy". Its groups are the order, and the part below the line.
var claimHeading = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[d∂](\^?2|²)?\s*[\pL\w]*(?:\([^()]*\))?\s*/\s*\(?\s*[d∂](.*?)\)?$`)
})

// typesetHeading is the same for LaTeX's \frac{\partial f}{\partial x}.
var typesetHeading = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\$?\s*\\[dt]?frac\s*\{\s*(?:d|\\partial)\s*(\^\{?2\}?)?[^{}]*\}\s*\{\s*(?:d|\\partial)\s*(.*?)\s*\}$`)
})

// shortHeading matches the likes of f_x, dW, grad_w and ∇_x f. Its group is the variable.
var shortHeading = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:df_d|f|d|grad|∇|\\nabla)_?\{?([\pL\w]+)\}?(?:\s+\pL+)?$`)
})

// Claim reads "2x", "x = 2x", "df/dx = 2x", "x[k] = 2x[k]", "d2f/dxdy = 0" or "d2f/dx2 = 2".
// isVariable settles where the names below the line begin and end.
func (p Parser) Claim(s Span, isVariable func(name string) bool) (claim Claim, err error) {
	claim.Span = s
	heading, body, found := s.Cut("=")
	text := heading.Text()
	if !found || strings.HasPrefix(body.Text(), "=") || strings.ContainsAny(text, "<>!;") || strings.HasPrefix(text, "let ") {
		claim.Formula, err = p.Expression(s)
		return claim, err
	}
	names := []Span{heading}
	match := claimHeading().FindStringSubmatchIndex(text)
	if match == nil {
		match = typesetHeading().FindStringSubmatchIndex(text)
	}
	if match != nil {
		names[0] = Span{s.Source, heading.From + match[4], heading.From + match[5]}
		if match[2] >= 0 {
			if names = splitSecond(names[0], isVariable); names == nil {
				return claim, heading.Errorf("a second derivative names two of the formula's variables, as in d2f/dxdy or d2f/dx2")
			}
		}
	} else if primes := strings.Count(text, "'") + strings.Count(text, "′") + 2*strings.Count(text, "″"); primes == 1 {
		names = nil // f', or f'(x)
		if open := strings.IndexByte(text, '('); open >= 0 && isVariable != nil && isVariable(strings.Trim(text[open:], "()")) {
			names = []Span{{s.Source, heading.From + open + 1, heading.To - 1}}
		}
	} else if primes > 1 {
		open := strings.IndexByte(text, '(')
		if primes > 2 || open < 0 || !strings.HasSuffix(text, ")") {
			return claim, heading.Errorf("a claim is for a first or a second derivative, and the second names its variable, as in f''(x) or d2f/dx2")
		}
		by := Span{s.Source, heading.From + open + 1, heading.To - 1}
		names = []Span{by, by}
	} else if short := shortHeading().FindStringSubmatchIndex(text); short != nil && isVariable != nil && !isVariable(text) && isVariable(text[short[2]:short[3]]) {
		names[0] = Span{s.Source, heading.From + short[2], heading.From + short[3]}
	}
	for _, name := range names {
		by, err := p.Expression(name)
		if err != nil || by.Kind != Name && (by.Kind != Index || by.Args[0].Kind != Name) {
			return claim, heading.Errorf("a claim starts with a variable or a derivative, as in x=2*x or df/dx=2*x")
		}
		claim.By = append(claim.By, by)
	}
	claim.Formula, err = p.Expression(body)
	return claim, err
}

// splitSecond reads "xdy", "x2" or "x^2".
func splitSecond(s Span, isVariable func(string) bool) []Span {
	known := func(s Span) bool {
		name, _, _ := strings.Cut(strings.Trim(s.Text(), `\,{} `), "[")
		return isVariable(name)
	}
	for i, r := range s.Text() {
		first, second := Span{s.Source, s.From, s.From + i}.Trim(), Span{s.Source, s.From + i + len(string(r)), s.To}.Trim()
		switch rest := s.Text()[i:]; {
		case !known(first):
		case rest == "2" || rest == "^2" || rest == "²" || rest == "^{2}":
			return []Span{first, first}
		case (r == 'd' || r == '∂') && known(second):
			return []Span{first, second}
		case strings.HasPrefix(rest, `\partial`):
			return []Span{first, {s.Source, s.From + i + len(`\partial`), s.To}}
		}
	}
	return nil
}
