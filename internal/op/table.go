package op

import (
	"math"

	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/precise"
)

type by = []string

// Table lists every primitive. At a tie, abs, min and max take the mean of
// their one-sided slopes, so that kinks which cancel give the true derivative.
// Slopes are written to keep their digits where the textbook form cancels.
var Table = []Op{
	{Name: "+", Value: func(x, y float64) float64 { return x + y }, Precise: precise.Add, Slopes: by{"1", "1"}, Range: arithmetic(span.Add), Kernel: lanes.Add, Ulps: 0.5},
	{Name: "-", Value: func(x, y float64) float64 { return x - y }, Precise: precise.Sub, Slopes: by{"1", "-1"}, Range: arithmetic(span.Sub), Kernel: lanes.Sub, Ulps: 0.5},
	{Name: "*", Value: func(x, y float64) float64 { return x * y }, Precise: precise.Mul, Slopes: by{"y", "x"}, Range: arithmetic(span.Mul), Kernel: lanes.Mul, Ulps: 0.5},
	{Name: "/", Value: func(x, y float64) float64 { return x / y }, Precise: precise.Div, Slopes: by{"1/y", "-f/y"}, Range: arithmetic(span.Div), Bend: divBend, Kernel: lanes.Div, Ulps: 0.5},
	{Name: "unary -", Value: func(x, _ float64) float64 { return -x }, Precise: one(precise.Neg), Slopes: by{"-1"}, Range: plain(span.Neg), Kernel: lanes.Neg},
	{Name: "chain *", Value: lanes.ChainOf, Precise: precise.Mul, Slopes: by{"y", "x"}, Range: arithmetic(span.Chain), Kernel: lanes.Chain, Ulps: 0.5},
	{Name: "hold ", Value: func(x, _ float64) float64 { return x }, Precise: one(func(x precise.Number) precise.Number { return x }), Slopes: by{"0"}, Range: plain(func(x span) span { return x }), Kernel: lanes.Copy}, // for shifts that cancel
	{Name: "<", Value: func(x, y float64) float64 { return truth(x < y, x, y) }, Precise: compared(-1, -1), Slopes: by{"0", "0"}, Range: comparisonRange, Kernel: lanes.Less},
	{Name: "<=", Value: func(x, y float64) float64 { return truth(x <= y, x, y) }, Precise: compared(-1, 0), Slopes: by{"0", "0"}, Range: comparisonRange, Kernel: lanes.LessEqual},
	{Name: "==", Value: func(x, y float64) float64 { return truth(x == y, x, y) }, Precise: compared(0, 0), Slopes: by{"0", "0"}, Range: equalRange, Kernel: lanes.Equal},

	{Name: "sin", Value: sin, Precise: one(precise.Sin), Slopes: by{"cos(x)"}, Range: wave(1), Kernel: lanes.SinCos, Ulps: 2,
		Help: "sine, in radians", LaTeX: `\sin({x})`},
	{Name: "cos", Value: cos, Precise: one(precise.Cos), Slopes: by{"-sin(x)"}, Range: wave(0), Kernel: lanes.SinCos, Ulps: 2,
		Help: "cosine", LaTeX: `\cos({x})`},
	{Name: "tan", Value: tan, Precise: one(precise.Tan), Slopes: by{"1/cos(x)^2"}, Range: tangent(1), Kernel: lanes.Tan, Ulps: 4,
		Help: "tangent", LaTeX: `\tan({x})`},
	{Name: "cot", Value: cot, Precise: one(precise.Cot), Slopes: by{"-1/sin(x)^2"}, Range: tangent(0), Kernel: lanes.Cot, Ulps: 5, // 1/tan(x) would have no zeros
		Help: "cotangent", Go: "(1 / math.Tan({x}))", Python: "(1 / math.tan({x}))", NumPy: "(1 / np.tan({x}))", LaTeX: `\cot({x})`},
	{Name: "asin", Value: asin, Precise: one(precise.Asin), Slopes: by{"1/sqrt(1 - x^2)"}, Domain: unit, Range: monotone(whole), Bend: inflects(Convex), Kernel: lanes.Asin, Ulps: 4,
		Help: "inverse sine", NumPy: "np.arcsin", LaTeX: `\arcsin({x})`},
	{Name: "acos", Value: acos, Precise: one(precise.Acos), Slopes: by{"-1/sqrt(1 - x^2)"}, Domain: unit, Range: monotone(from(0)), Bend: inflects(Concave), Kernel: lanes.Acos, Ulps: 4,
		Help: "inverse cosine", NumPy: "np.arccos", LaTeX: `\arccos({x})`},
	{Name: "atan", Value: one(math.Atan), Precise: one(precise.Atan), Slopes: by{"1/(1 + x^2)"}, Range: monotone(whole), Bend: inflects(Concave), Kernel: lanes.Atan, Ulps: 4,
		Help: "inverse tangent", NumPy: "np.arctan", LaTeX: `\arctan({x})`},
	{Name: "atan2", Value: atan2, Precise: precise.Atan2, Slopes: by{"y/(x^2 + y^2)", "-x/(x^2 + y^2)"}, Range: atan2Range, Kernel: lanes.Atan2, Ulps: 4,
		Help: "angle from -pi to pi of the point at height x and abscissa y", NumPy: "np.arctan2"},

	{Name: "sinh", Value: sinh, Precise: one(precise.Sinh), Slopes: by{"cosh(x)"}, Range: monotone(whole), Bend: inflects(Convex), Kernel: lanes.Sinh, Ulps: 4,
		Help: "hyperbolic sine", LaTeX: `\sinh({x})`},
	{Name: "cosh", Value: cosh, Precise: one(precise.Cosh), Slopes: by{"sinh(x)"}, Range: coshRange, Bend: convex, Kernel: lanes.Cosh, Ulps: 4,
		Help: "hyperbolic cosine", LaTeX: `\cosh({x})`},
	{Name: "tanh", Value: one(math.Tanh), Precise: one(precise.Tanh), Slopes: by{"1/cosh(x)^2"}, Range: monotone(unit), Bend: inflects(Concave), Kernel: lanes.Tanh, Ulps: 4,
		Help: "hyperbolic tangent", LaTeX: `\tanh({x})`},
	{Name: "asinh", Value: one(math.Asinh), Precise: one(precise.Asinh), Slopes: by{"1/hypot(x, 1)"}, Range: monotone(whole), Bend: inflects(Concave), Kernel: lanes.Asinh, Ulps: 4,
		Help: "inverse hyperbolic sine", NumPy: "np.arcsinh"},
	{Name: "acosh", Value: one(math.Acosh), Precise: one(precise.Acosh), Slopes: by{"1/sqrt(x^2 - 1)"}, Domain: from(1), Range: monotone(from(0)), Bend: concave, Kernel: lanes.Acosh, Ulps: 4,
		Help: "inverse hyperbolic cosine", NumPy: "np.arccosh"},
	{Name: "atanh", Value: one(math.Atanh), Precise: one(precise.Atanh), Slopes: by{"1/(1 - x^2)"}, Domain: unit, Range: monotone(whole), Bend: inflects(Convex), Kernel: lanes.Atanh, Ulps: 4,
		Help: "inverse hyperbolic tangent", NumPy: "np.arctanh"},

	{Name: "exp", Value: one(lanes.ExpOf), Precise: one(precise.Exp), Slopes: by{"f"}, Range: monotone(from(0)), Bend: convex, Kernel: lanes.Exp, Ulps: 2,
		Help: "e to the power x", LaTeX: `\exp({x})`},
	{Name: "expm1", Value: one(math.Expm1), Precise: one(precise.Expm1), Slopes: by{"exp(x)"}, Range: monotone(from(-1)), Bend: convex, Kernel: lanes.Expm1, Ulps: 4,
		Help: "exp(x) - 1, accurate near 0"},
	{Name: "log", Value: one(lanes.LogOf), Precise: one(precise.Log), Slopes: by{"1/x"}, Domain: from(0), Range: monotone(whole), Bend: concave, Kernel: lanes.Log, Ulps: 2,
		Help: "natural logarithm; also ln", LaTeX: `\ln({x})`},
	{Name: "log1p", Value: one(math.Log1p), Precise: one(precise.Log1p), Slopes: by{"1/(1 + x)"}, Domain: from(-1), Range: monotone(whole), Bend: concave, Kernel: lanes.Log1p, Ulps: 4,
		Help: "log(1 + x), accurate near 0", LaTeX: `\ln(1 + {x})`},
	{Name: "log2", Value: log2, Precise: one(precise.Log2), Slopes: by{"1/(x*log(2))"}, Domain: from(0), Range: monotone(whole), Bend: concave, Kernel: lanes.Log2, Ulps: 4,
		Help: "logarithm to base 2", LaTeX: `\log_{2}({x})`},
	{Name: "log10", Value: log10, Precise: one(precise.Log10), Slopes: by{"1/(x*log(10))"}, Domain: from(0), Range: monotone(whole), Bend: concave, Kernel: lanes.Log10, Ulps: 4,
		Help: "logarithm to base 10", LaTeX: `\log_{10}({x})`},
	{Name: "sigmoid", Value: sigmoid, Precise: one(precise.Sigmoid), Slopes: by{"f*sigmoid(-x)"}, Range: monotone(chance), Bend: inflects(Concave), Kernel: lanes.Sigmoid, Ulps: 4,
		Help: "1/(1 + exp(-x))", NumPy: "scipy.special.expit", Go: "(1 / (1 + math.Exp(-({x}))))", Python: "(1 / (1 + math.exp(min(-({x}), 709))))", LaTeX: `\sigma({x})`},
	{Name: "softplus", Value: softplus, Precise: one(precise.Softplus), Slopes: by{"sigmoid(x)"}, Range: monotone(from(0)), Bend: convex, Kernel: lanes.Softplus, Ulps: 4,
		Help: "log(1 + exp(x))", NumPy: "np.logaddexp(0, {x})", Go: "func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }({x})",
		Python: "(lambda x: max(x, 0) + math.log1p(math.exp(-abs(x))))({x})"},

	// The slopes of pow hold at x = 0, where y = 0 or f = 0 absorbs the infinite factor.
	{Name: "pow", Value: pow, Precise: precise.Pow, Slopes: by{"y*x^(y - 1)", "f*log(x)"}, Range: powRange, Bend: powBend, Kernel: lanes.Pow, Ulps: 4, Doubt: powDoubt,
		Help: "x^y; a negative x needs a whole y, or one like 1/3 or 2/5"},
	{Name: "signed pow", Value: signedPow, Precise: precise.SignedPow, Slopes: by{"y*abs(x)^(y - 1)", "f*log(abs(x))"}, Range: signedPowRange, Bend: signedPowBend, Kernel: lanes.SignedPow, Ulps: 4, Doubt: powDoubt}, // for odd roots
	{Name: "sqrt", Value: one(math.Sqrt), Precise: one(precise.Sqrt), Slopes: by{"1/(2*f)"}, Domain: from(0), Range: monotone(from(0)), Bend: concave, Kernel: lanes.Sqrt, Ulps: 0.5,
		Help: "square root", LaTeX: `\sqrt{{x}}`},
	{Name: "cbrt", Value: one(math.Cbrt), Precise: one(precise.Cbrt), Slopes: by{"1/(3*f^2)"}, Range: monotone(whole), Bend: inflects(Concave), Kernel: lanes.Cbrt, Ulps: 2,
		Help: "cube root, also of negative numbers", LaTeX: `\sqrt[3]{{x}}`},
	{Name: "hypot", Value: hypot, Precise: precise.Hypot, Slopes: by{"x/f", "y/f"}, Range: hypotRange, Bend: convex, Kernel: lanes.Hypot, Ulps: 2,
		Help: "sqrt(x^2 + y^2) without overflow; takes more arguments too"},

	{Name: "abs", Value: one(math.Abs), Precise: one(precise.Abs), Slopes: by{"sign(x)"}, Range: plain(absRange), Bend: convex, Kernel: lanes.Abs,
		Help: "absolute value; also |x|", Python: "abs({x})", LaTeX: `\left|{x}\right|`},
	{Name: "sign", Value: sign, Precise: one(precise.Sign), Slopes: by{"0"}, Range: steps(true), Kernel: lanes.Sign,
		Help: "-1, 0 or 1", Go: "func(x float64) float64 { if x == 0 { return 0 }; return math.Copysign(1, x) }({x})",
		Python: "(lambda x: float(x > 0) - float(x < 0))({x})"},
	{Name: "floor", Value: one(math.Floor), Precise: one(precise.Floor), Slopes: by{"0"}, Range: steps(false), Kernel: lanes.Floor,
		Help: "the whole number at or below x", LaTeX: `\lfloor {x}\rfloor`},
	{Name: "ceil", Value: one(math.Ceil), Precise: one(precise.Ceil), Slopes: by{"0"}, Range: steps(false), Kernel: lanes.Ceil,
		Help: "the whole number at or above x", LaTeX: `\lceil {x}\rceil`},
	{Name: "mod", Value: mod, Precise: precise.Mod, Slopes: by{"1", "-floor(x/y)"}, Range: modRange, Ulps: 0.5,
		Help: "remainder of x/y, with the sign of y", Go: "func(x, y float64) float64 { return x - y*math.Floor(x/y) }({x}, {y})",
		Python: "(({x}) % ({y}))"},
	{Name: "min", Value: func(x, y float64) float64 { return min(x, y) }, Precise: precise.Min, Slopes: by{"(1 - sign(x - y))/2", "(1 + sign(x - y))/2"}, Range: arithmetic(minRange), Bend: concave, Kernel: lanes.Min,
		Help: "the smallest argument; takes more than two, or a range", NumPy: "np.minimum", Python: "min({x}, {y})", LaTeX: `\min({x}, {y})`},
	{Name: "max", Value: func(x, y float64) float64 { return max(x, y) }, Precise: precise.Max, Slopes: by{"(1 + sign(x - y))/2", "(1 - sign(x - y))/2"}, Range: arithmetic(maxRange), Bend: convex, Kernel: lanes.Max,
		Help: "the largest argument; takes more than two, or a range", NumPy: "np.maximum", Python: "max({x}, {y})", LaTeX: `\max({x}, {y})`},

	{Name: "erf", Value: one(math.Erf), Precise: one(precise.Erf), Slopes: by{"2/sqrt(pi)*exp(-x^2)"}, Range: monotone(unit), Bend: inflects(Concave), Kernel: lanes.Erf, Ulps: 4,
		Help: "error function", NumPy: "scipy.special.erf"},
	{Name: "erfc", Value: one(math.Erfc), Precise: one(precise.Erfc), Slopes: by{"-2/sqrt(pi)*exp(-x^2)"}, Range: monotone(from(0)), Bend: inflects(Convex), Kernel: lanes.Erfc, Ulps: 8,
		Help: "1 - erf(x), accurate for large x", NumPy: "scipy.special.erfc"},
	{Name: "wofz_re", Value: faddeevaReal, Precise: precise.FaddeevaReal, Slopes: by{"2*(y*wofz_im(x, y) - x*f)", "2*(x*wofz_im(x, y) + y*f - 1/sqrt(pi))"}, Range: faddeevaRange, Ulps: 16, Doubt: faddeevaDoubt,
		Help: "real part of Faddeeva's function at x + iy, for y >= 0", Go: "real(wofz(complex({x}, {y})))", Python: "scipy.special.wofz({x} + 1j*({y})).real", NumPy: "scipy.special.wofz({x} + 1j*({y})).real", LaTeX: `\operatorname{Re}w({x}, {y})`},
	{Name: "wofz_im", Value: faddeevaImaginary, Precise: precise.FaddeevaImaginary, Slopes: by{"2*(1/sqrt(pi) - x*f - y*wofz_re(x, y))", "2*(y*f - x*wofz_re(x, y))"}, Range: faddeevaRange, Ulps: 16, Doubt: faddeevaDoubt,
		Help: "its imaginary part", Go: "imag(wofz(complex({x}, {y})))", Python: "scipy.special.wofz({x} + 1j*({y})).imag", NumPy: "scipy.special.wofz({x} + 1j*({y})).imag", LaTeX: `\operatorname{Im}w({x}, {y})`},
	{Name: "gamma", Value: gamma, Precise: one(precise.Gamma), Slopes: by{"f*digamma(x)"}, Range: gammaRange, Bend: positively(Convex), Kernel: lanes.Gamma, Ulps: 64,
		Help: "gamma function: gamma(n + 1) is n factorial", NumPy: "scipy.special.gamma", LaTeX: `\Gamma({x})`},
	{Name: "binomial", Value: binomial, Precise: precise.Binomial, Slopes: by{"f*(digamma(x + 1) - digamma(x - y + 1))", "f*(digamma(x - y + 1) - digamma(y + 1))"}, Range: binomialRange, Ulps: 64, Doubt: binomialDoubt,
		Help: "x choose y", NumPy: "scipy.special.binom", Go: "func(n, k float64) float64 { return math.Gamma(n+1) / (math.Gamma(k+1) * math.Gamma(n-k+1)) }({x}, {y})",
		Python: "scipy.special.binom({x}, {y})", LaTeX: `\binom{{x}}{{y}}`},
	{Name: "lgamma", Value: lgamma, Precise: one(precise.Lgamma), Slopes: by{"digamma(x)"}, Range: lgammaRange, Bend: positively(Convex), Kernel: lanes.Lgamma, Ulps: 64, Doubt: lgammaDoubt,
		Help: "log(abs(gamma(x)))", NumPy: "scipy.special.gammaln", Go: "func(x float64) float64 { y, _ := math.Lgamma(x); return y }({x})", LaTeX: `\ln\left|\Gamma({x})\right|`},
	{Name: "digamma", Value: digamma, Precise: one(precise.Digamma), Slopes: by{"polygamma(1, x)"}, Range: digammaRange, Bend: positively(Concave), Kernel: lanes.Digamma, Ulps: 64, Doubt: digammaDoubt,
		Help: "the derivative of lgamma", NumPy: "scipy.special.digamma", Go: "mathext.Digamma({x})", Python: "scipy.special.digamma({x})", LaTeX: `\psi({x})`},
	{Name: "polygamma", Value: polygamma, Precise: precise.Polygamma, Slopes: by{"0", "polygamma(x + 1, y)"}, Range: polygammaRange, Kernel: lanes.Polygamma, Ulps: 64, Doubt: polygammaDoubt,
		Help: "derivative number x of digamma, at y", NumPy: "scipy.special.polygamma", Go: "func(n, x float64) float64 { if n == 0 { return mathext.Digamma(x) }; return -math.Pow(-1, n) * math.Gamma(n+1) * mathext.Zeta(n+1, x) }({x}, {y})",
		Python: "scipy.special.polygamma({x}, {y})", LaTeX: `\psi^{({x})}({y})`},
}
