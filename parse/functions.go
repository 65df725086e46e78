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
	"ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan", "arctan2": "atan2",
	"arcsinh": "asinh", "arccosh": "acosh", "arctanh": "atanh", "fabs": "abs", "sgn": "sign",
	"power": "pow", "minimum": "min", "maximum": "max", "gammaln": "lgamma", "expit": "sigmoid",
	"if": "ifelse", "where": "ifelse",
}

// rewordings are functions that the table lacks, in terms of those it has.
var rewordings = map[string]string{
	"sec": "1/cos(x)", "csc": "1/sin(x)", "cot": "1/tan(x)", "sech": "1/cosh(x)", "coth": "1/tanh(x)",
	"relu": "max(x, 0)", "round": "floor(x + 1/2)", "square": "x^2", "factorial": "gamma(x + 1)", "lg": "log10(x)",
}

func isReduction(name string) bool { return name == "sum" || name == "prod" || name == "mean" }

// builtin returns the proper name of the function that a call to name means, or "".
func builtin(name string) string {
	name = strings.ToLower(name)
	if proper, ok := aliases[name]; ok {
		return proper
	}
	if op.Named(name) != nil || isReduction(name) || name == "ifelse" {
		return name
	}
	return ""
}

// Functions returns the names of the built-in functions, sorted.
func Functions() []string {
	names := []string{"sum", "prod", "mean", "ifelse", "ln"}
	for _, o := range op.Table {
		if o.Help != "" {
			names = append(names, o.Name)
		}
	}
	slices.Sort(names)
	return names
}

func unknownFunction(t token) error {
	if instead := rewordings[strings.ToLower(t.text)]; instead != "" {
		return t.span.Errorf("there is no function %s; write %s", t.text, instead)
	}
	if near := spelling.Nearest(t.text, append(Functions(), slices.Sorted(maps.Keys(aliases))...)); near != "" {
		return t.span.Errorf("there is no function %s; write %s(...), or %[1]s*(...) for a product", t.text, builtin(near))
	}
	return t.span.Errorf("there is no function %s; write %[1]s*(...) for a product, or %[1]s[...] for an index", t.text)
}
