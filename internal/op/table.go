package op

import (
	"math"

	"github.com/nadir/nadir/internal/lanes"
)

type by = []string

// Table lists every primitive. At a tie, abs, min and max take the mean of
// their one-sided slopes, so that kinks which cancel give the true derivative.
// Slopes are written to keep their digits where the textbook form cancels.
var Table = []Op{
	{Name: "+", Value: func(x, y float64) float64 { return x + y }, Slopes: by{"1", "1"}, Kernel: lanes.Add, Ulps: 0.5},
	{Name: "-", Value: func(x, y float64) float64 { return x - y }, Slopes: by{"1", "-1"}, Kernel: lanes.Sub, Ulps: 0.5},
	{Name: "*", Value: func(x, y float64) float64 { return x * y }, Slopes: by{"y", "x"}, Kernel: lanes.Mul, Ulps: 0.5},
	{Name: "/", Value: func(x, y float64) float64 { return x / y }, Slopes: by{"1/y", "-f/y"}, Kernel: lanes.Div, Ulps: 0.5},
	{Name: "unary -", Value: func(x, _ float64) float64 { return -x }, Slopes: by{"-1"}, Kernel: lanes.Neg},
	{Name: "chain *", Value: lanes.ChainOf, Slopes: by{"y", "x"}, Kernel: lanes.Chain, Ulps: 0.5},
	{Name: "hold ", Value: func(x, _ float64) float64 { return x }, Slopes: by{"0"}, Kernel: lanes.Copy}, // for shifts that cancel
	{Name: "<", Value: func(x, y float64) float64 { return truth(x < y, x, y) }, Slopes: by{"0", "0"}, Kernel: lanes.Less},
	{Name: "<=", Value: func(x, y float64) float64 { return truth(x <= y, x, y) }, Slopes: by{"0", "0"}, Kernel: lanes.LessEqual},
	{Name: "==", Value: func(x, y float64) float64 { return truth(x == y, x, y) }, Slopes: by{"0", "0"}, Kernel: lanes.Equal},

	{Name: "sin", Value: sin, Slopes: by{"cos(x)"}, Kernel: lanes.SinCos, Ulps: 2,
		Help: "sine, in radians", LaTeX: `\sin({x})`},
	{Name: "cos", Value: cos, Slopes: by{"-sin(x)"}, Kernel: lanes.SinCos, Ulps: 2,
		Help: "cosine", LaTeX: `\cos({x})`},
	{Name: "tan", Value: tan, Slopes: by{"1/cos(x)^2"}, Kernel: lanes.Tan, Ulps: 4,
		Help: "tangent", LaTeX: `\tan({x})`},
	{Name: "asin", Value: asin, Slopes: by{"1/sqrt(1 - x^2)"}, Kernel: lanes.Asin, Ulps: 4,
		Help: "inverse sine", LaTeX: `\arcsin({x})`},
	{Name: "acos", Value: acos, Slopes: by{"-1/sqrt(1 - x^2)"}, Kernel: lanes.Acos, Ulps: 4,
		Help: "inverse cosine", LaTeX: `\arccos({x})`},
	{Name: "atan", Value: one(math.Atan), Slopes: by{"1/(1 + x^2)"}, Kernel: lanes.Atan, Ulps: 4,
		Help: "inverse tangent", LaTeX: `\arctan({x})`},
	{Name: "atan2", Value: atan2, Slopes: by{"y/(x^2 + y^2)", "-x/(x^2 + y^2)"}, Kernel: lanes.Atan2, Ulps: 4,
		Help: "angle from -pi to pi of the point at height x and abscissa y"},

	{Name: "sinh", Value: sinh, Slopes: by{"cosh(x)"}, Kernel: lanes.Sinh, Ulps: 4,
		Help: "hyperbolic sine", LaTeX: `\sinh({x})`},
	{Name: "cosh", Value: cosh, Slopes: by{"sinh(x)"}, Kernel: lanes.Cosh, Ulps: 4,
		Help: "hyperbolic cosine", LaTeX: `\cosh({x})`},
	{Name: "tanh", Value: one(math.Tanh), Slopes: by{"1/cosh(x)^2"}, Kernel: lanes.Tanh, Ulps: 4,
		Help: "hyperbolic tangent", LaTeX: `\tanh({x})`},
	{Name: "asinh", Value: one(math.Asinh), Slopes: by{"1/hypot(x, 1)"}, Kernel: lanes.Asinh, Ulps: 4,
		Help: "inverse hyperbolic sine"},
	{Name: "acosh", Value: one(math.Acosh), Slopes: by{"1/sqrt(x^2 - 1)"}, Kernel: lanes.Acosh, Ulps: 4,
		Help: "inverse hyperbolic cosine"},
	{Name: "atanh", Value: one(math.Atanh), Slopes: by{"1/(1 - x^2)"}, Kernel: lanes.Atanh, Ulps: 4,
		Help: "inverse hyperbolic tangent"},

	{Name: "exp", Value: one(lanes.ExpOf), Slopes: by{"f"}, Kernel: lanes.Exp, Ulps: 2,
		Help: "e to the power x", LaTeX: `\exp({x})`},
	{Name: "expm1", Value: one(math.Expm1), Slopes: by{"exp(x)"}, Kernel: lanes.Expm1, Ulps: 4,
		Help: "exp(x) - 1, accurate near 0"},
	{Name: "log", Value: one(lanes.LogOf), Slopes: by{"1/x"}, Kernel: lanes.Log, Ulps: 2,
		Help: "natural logarithm; also ln", LaTeX: `\ln({x})`},
	{Name: "log1p", Value: one(math.Log1p), Slopes: by{"1/(1 + x)"}, Kernel: lanes.Log1p, Ulps: 4,
		Help: "log(1 + x), accurate near 0", LaTeX: `\ln(1 + {x})`},
	{Name: "log2", Value: log2, Slopes: by{"1/(x*log(2))"}, Kernel: lanes.Log2, Ulps: 4,
		Help: "logarithm to base 2", LaTeX: `\log_{2}({x})`},
	{Name: "log10", Value: log10, Slopes: by{"1/(x*log(10))"}, Kernel: lanes.Log10, Ulps: 4,
		Help: "logarithm to base 10", LaTeX: `\log_{10}({x})`},
	{Name: "sigmoid", Value: sigmoid, Slopes: by{"f*sigmoid(-x)"}, Kernel: lanes.Sigmoid, Ulps: 4,
		Help: "1/(1 + exp(-x))", Go: "(1 / (1 + math.Exp(-({x}))))", Python: "(1 / (1 + math.exp(min(-({x}), 709))))", LaTeX: `\sigma({x})`},
	{Name: "softplus", Value: softplus, Slopes: by{"sigmoid(x)"}, Kernel: lanes.Softplus, Ulps: 4,
		Help: "log(1 + exp(x))", Go: "func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }({x})",
		Python: "(lambda x: max(x, 0) + math.log1p(math.exp(-abs(x))))({x})"},

	// The slopes of pow hold at x = 0, where y = 0 or f = 0 absorbs the infinite factor.
	{Name: "pow", Value: pow, Slopes: by{"y*x^(y - 1)", "f*log(x)"}, Kernel: lanes.Pow, Ulps: 4,
		Help: "x^y; a negative x needs a whole y"},
	{Name: "sqrt", Value: one(math.Sqrt), Slopes: by{"1/(2*f)"}, Kernel: lanes.Sqrt, Ulps: 0.5,
		Help: "square root", LaTeX: `\sqrt{{x}}`},
	{Name: "cbrt", Value: one(math.Cbrt), Slopes: by{"1/(3*f^2)"}, Kernel: lanes.Cbrt, Ulps: 2,
		Help: "cube root, also of negative numbers", LaTeX: `\sqrt[3]{{x}}`},
	{Name: "hypot", Value: hypot, Slopes: by{"x/f", "y/f"}, Kernel: lanes.Hypot, Ulps: 2,
		Help: "sqrt(x^2 + y^2) without overflow; takes more arguments too"},

	{Name: "abs", Value: one(math.Abs), Slopes: by{"sign(x)"}, Kernel: lanes.Abs,
		Help: "absolute value; also |x|", Python: "abs({x})", LaTeX: `\left|{x}\right|`},
	{Name: "sign", Value: sign, Slopes: by{"0"}, Kernel: lanes.Sign,
		Help: "-1, 0 or 1", Go: "func(x float64) float64 { if x == 0 { return 0 }; return math.Copysign(1, x) }({x})",
		Python: "(lambda x: (x > 0) - (x < 0))({x})"},
	{Name: "floor", Value: one(math.Floor), Slopes: by{"0"}, Kernel: lanes.Floor,
		Help: "the whole number at or below x", LaTeX: `\lfloor {x}\rfloor`},
	{Name: "ceil", Value: one(math.Ceil), Slopes: by{"0"}, Kernel: lanes.Ceil,
		Help: "the whole number at or above x", LaTeX: `\lceil {x}\rceil`},
	{Name: "mod", Value: mod, Slopes: by{"1", "-floor(x/y)"}, Ulps: 0.5,
		Help: "remainder of x/y, with the sign of y", Go: "func(x, y float64) float64 { return x - y*math.Floor(x/y) }({x}, {y})",
		Python: "(({x}) % ({y}))"},
	{Name: "min", Value: func(x, y float64) float64 { return min(x, y) }, Slopes: by{"(1 - sign(x - y))/2", "(1 + sign(x - y))/2"}, Kernel: lanes.Min,
		Help: "the smallest argument; takes more than two", Python: "min({x}, {y})", LaTeX: `\min({x}, {y})`},
	{Name: "max", Value: func(x, y float64) float64 { return max(x, y) }, Slopes: by{"(1 + sign(x - y))/2", "(1 - sign(x - y))/2"}, Kernel: lanes.Max,
		Help: "the largest argument; takes more than two", Python: "max({x}, {y})", LaTeX: `\max({x}, {y})`},

	{Name: "erf", Value: one(math.Erf), Slopes: by{"2/sqrt(pi)*exp(-x^2)"}, Kernel: lanes.Erf, Ulps: 4,
		Help: "error function"},
	{Name: "erfc", Value: one(math.Erfc), Slopes: by{"-2/sqrt(pi)*exp(-x^2)"}, Kernel: lanes.Erfc, Ulps: 8,
		Help: "1 - erf(x), accurate for large x"},
	{Name: "gamma", Value: gamma, Slopes: by{"f*digamma(x)"}, Ulps: 64,
		Help: "gamma function: gamma(n + 1) is n factorial", LaTeX: `\Gamma({x})`},
	{Name: "lgamma", Value: lgamma, Slopes: by{"digamma(x)"}, Ulps: 64, Doubt: lgammaDoubt,
		Help: "log(abs(gamma(x)))", Go: "func(x float64) float64 { y, _ := math.Lgamma(x); return y }({x})", LaTeX: `\ln\left|\Gamma({x})\right|`},
	{Name: "digamma", Value: func(x, _ float64) float64 { return polygamma(0, x) }, Slopes: by{"polygamma(1, x)"}, Ulps: 64, Doubt: digammaDoubt,
		Help: "the derivative of lgamma", Go: "mathext.Digamma({x})", Python: "scipy.special.digamma({x})", LaTeX: `\psi({x})`},
	{Name: "polygamma", Value: polygamma, Slopes: by{"0", "polygamma(x + 1, y)"}, Ulps: 64,
		Help: "derivative number x of digamma, at y", Go: "func(n, x float64) float64 { return -math.Pow(-1, n) * math.Gamma(n+1) * mathext.Zeta(n+1, x) }({x}, {y})",
		Python: "scipy.special.polygamma({x}, {y})", LaTeX: `\psi^{({x})}({y})`},
}
