package parse

import (
	"maps"
	"slices"
	"strings"

	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/spelling"
)

// aliases are the names that other languages and textbooks give to functions.
var aliases = map[string]string{
	"ln": "log", "lg": "log10", "arcsin": "asin", "arccos": "acos", "arctan": "atan", "arctan2": "atan2",
	"arcsinh": "asinh", "arccosh": "acosh", "arctanh": "atanh", "arsinh": "asinh", "arcosh": "acosh", "artanh": "atanh",
	"arcsec": "asec", "arccsc": "acsc", "cosec": "csc", "fabs": "abs", "sgn": "sign", "ceiling": "ceil",
	"voigt_profile": Voigt, "power": "pow", "minimum": "min", "maximum": "max", "gammaln": "lgamma", "expit": "sigmoid", "comb": "binomial", "ncr": "binomial",
	"if": "ifelse", "where": "ifelse", "tr": "trace", "identity": "eye",
}

// A Rewording is a function of x that is read as a formula in the primitives.
type Rewording struct{ Name, Formula string }

// Rewordings lists those functions. Each formula has x once, so that nesting them does not multiply a tree's size.
func Rewordings() []Rewording { return slices.Clone(rewordings) }

var rewordings = []Rewording{
	{"sec", "1/cos(x)"}, {"csc", "1/sin(x)"}, {"sech", "1/cosh(x)"}, {"csch", "1/sinh(x)"}, {"coth", "1/tanh(x)"},
	{"asec", "acos(1/x)"}, {"acsc", "asin(1/x)"}, {"relu", "max(x, 0)"}, {"round", "floor(x + 1/2)"}, {"square", "x^2"}, {"factorial", "gamma(x + 1)"},
}

func rewording(name string) string {
	for _, r := range rewordings {
		if r.Name == name {
			return r.Formula
		}
	}
	return ""
}

// reword returns a rewording's formula, of an argument.
func reword(name string, argument *Node, at Span) *Node {
	formula, _ := Parse(rewording(name))
	formula.Body.Walk(func(n *Node) bool {
		if n.Span = at; n.Kind == Name {
			*n = *argument
			return false
		}
		return true
	})
	return formula.Body
}

// Voigt is the one function that stays a call in a tree, though it is no primitive: its formula is not one to read.
const Voigt = "voigt"

// VoigtFormula returns a call of that in terms of the primitives. The tiny term lets sigma be 0, and changes nothing else.
func VoigtFormula(call *Node) *Node {
	formula, _ := Parse(strings.ReplaceAll("wofz_re(x/W, g/W)/(sqrt(pi)*W)", "W", "sqrt(2*s^2 + 1e-300)"))
	formula.Body.Walk(func(n *Node) bool {
		k := slices.Index([]string{"x", "s", "g"}, n.Name)
		if n.Span = call.Span; k >= 0 {
			*n = *call.Args[k]
		}
		return k < 0
	})
	return formula.Body
}

func isReduction(name string) bool { return name == "sum" || name == "prod" || name == "mean" }

// builtin returns the proper name of the function that a call to name means, or "".
func builtin(name string) string {
	if len(name) < len("ln") {
		return ""
	} else if name == "Γ" {
		return "gamma"
	}
	name = strings.ToLower(name)
	if proper, ok := aliases[name]; ok {
		return proper
	}
	base, hasBase := strings.CutPrefix(name, "log_")
	if op.Named(name) != nil || isReduction(name) || name == "ifelse" || rewording(name) != "" || IsMatrixFunction(name) || name == "transpose" || name == Voigt || hasBase && isDigits(base) {
		return name
	}
	return ""
}

// isPrimitive reports whether a name is the proper one of a function that the derivatives of others may need.
func isPrimitive(name string) bool {
	name = strings.ToLower(name)
	return op.Named(name) != nil && name != "binomial" && name != "cot" || isReduction(name) || name == "ifelse" || name == "ln"
}

// nouns are the functions whose names are also those of quantities, as in min + (max - min)/2.
var nouns = strings.Fields("min max minimum maximum mean sum prod sign floor ceil ceiling round square factorial binomial comb mod pow power " +
	"gamma Γ sec lg if ifelse where hypot " +
	"norm dot tr trace diag eye identity ones det logdet inv softmax logsumexp transpose voigt wofz_re wofz_im")

// isPure reports whether a name, as spelled, can only be that of a function. Such a one needs no brackets.
func isPure(name string) bool {
	return builtin(name) != "" && name == strings.ToLower(name) && !slices.Contains(nouns, name) && name != "atan2" && name != "polygamma"
}

// Functions returns the names of the built-in functions, sorted.
func Functions() []string {
	names := []string{Voigt, "sum", "prod", "mean", "ifelse", "ln"}
	for _, o := range op.Table {
		if o.Help != "" {
			names = append(names, o.Name)
		}
	}
	for _, r := range rewordings {
		names = append(names, r.Name)
	}
	for _, f := range matrixFunctions {
		names = append(names, f.Name)
	}
	slices.Sort(names)
	return names
}

// likelyMeant holds what to write for functions that people expect, and that no slip of spelling explains.
var likelyMeant = map[string]string{
	"piecewise": "ifelse(x < 0, a, b)", "cases": "ifelse(x < 0, a, b)", "heaviside": "ifelse(x < 0, 0, 1)", "step": "ifelse(x < 0, 0, 1)",
	"σ": "sigmoid(x)", "sigma": "sigmoid(x)", "logistic": "sigmoid(x)", "logit": "log(x/(1 - x))", "clip": "min(max(x, a), b)", "clamp": "min(max(x, a), b)",
	"φ": "(1 + erf(x/sqrt(2)))/2 for the normal distribution", "root": "x^(1/n)", "avg": "mean(...)", "average": "mean(...)",
	"outer": "u*v'", "solve": "inv(A)*b", "zeros": "0",
}

// unknownFunction is the fault of a name that is written as a call. Only a short or a known name is likely to be a factor.
func unknownFunction(t token, mayBeFactor bool) error {
	var ways []string
	if meant := likelyMeant[strings.ToLower(t.Text)]; meant != "" {
		ways = append(ways, "write "+meant)
	} else if t.Text[1:] != "" && isPure(t.Text[1:]) {
		ways = append(ways, "write "+t.Text[:1]+"*"+t.Text[1:]+"(...)")
	} else if near := spelling.Nearest(t.Text, append(Functions(), slices.Sorted(maps.Keys(aliases))...)); near != "" {
		ways = append(ways, "write "+builtin(near)+"(...)")
	} else {
		ways = append(ways, "see help functions for those that there are")
	}
	if mayBeFactor {
		ways = append(ways, "a product is "+t.Text+"*(...), and an index "+t.Text+"[...]")
	}
	return t.Errorf("there is no function %s; %s", t.Text, strings.Join(ways, "; "))
}
