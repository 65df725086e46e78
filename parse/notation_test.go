package parse_test

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/nadir/nadir/autodiff"
)

// The notations, as places in a spelling.
const (
	school = iota
	latex
	desmos
	wolfram
	notations
)

// How tightly a written formula binds.
const (
	sumLevel  = iota
	termLevel // a quotient, or a function without brackets: no factor may follow
	productLevel
	powerLevel
	atomLevel
)

// A written formula has a text in each notation, and a value that is worked out without the parser.
type written struct {
	text  [notations]string
	level int
	value float64
}

// spell fills a template in each notation with the texts of some parts, in place of A and B.
func spell(templates [notations]string, level int, value float64, parts ...written) written {
	w := written{level: level, value: value}
	for k, template := range templates {
		w.text[k] = strings.NewReplacer("A", parts[0].text[k], "B", parts[len(parts)-1].text[k], "α", "A").Replace(template)
	}
	return w
}

func everywhere(template string) [notations]string {
	return [notations]string{template, template, template, template}
}

func (w written) within(level int) written {
	if w.level >= level {
		return w
	}
	return spell([notations]string{"(A)", `\left( A \right)`, `\left(A\right)`, "(A)"}, atomLevel, w.value, w)
}

func drawAtom(t *rapid.T, x, y float64) written {
	return rapid.SampledFrom([]written{
		{everywhere("x"), atomLevel, x}, {everywhere("y"), atomLevel, y}, {everywhere("2"), atomLevel, 2}, {everywhere("0.5"), atomLevel, 0.5},
		{[notations]string{"π", `\pi `, `\pi `, "Pi"}, atomLevel, math.Pi},
		{[notations]string{"xy", "xy", "xy", "x y"}, productLevel, x * y},
		{[notations]string{"3xy²", "3xy^2", "3xy^{2}", "3 x y^2"}, productLevel, 3 * x * y * y},
		{[notations]string{"2πx", `2\pi x`, `2\pi x`, "2pix"}, productLevel, 2 * math.Pi * x},
		{[notations]string{"xe^(−y)", `x\mathrm{e}^{-y}`, "xe^{-y}", "x Exp[-y]"}, productLevel, x * math.Exp(-y)},
		{[notations]string{"sin 2x", `\sin 2x`, `\sin2x`, "sin2x"}, termLevel, math.Sin(2 * x)},
		{[notations]string{"x ln y", `x \ln y`, `x\ln y`, "xlny"}, termLevel, x * math.Log(y)},
		{[notations]string{"sin²x cos y", `\sin^2 x \cos y`, `\sin^{2}x\cos y`, "sin^2 x cos y"}, termLevel, math.Pow(math.Sin(x), 2) * math.Cos(y)},
		{[notations]string{"sin⁻¹ x", `\sin^{-1} x`, `\arcsin x`, "ArcSin[x]"}, termLevel, math.Asin(x)},
		{[notations]string{"log_3 y", `\log_3 y`, `\log_{3}\left(y\right)`, "Log[3, y]"}, termLevel, math.Log(y) / math.Log(3)},
		{[notations]string{"4!", "4!", `\binom{4}{3}\cdot6`, "Factorial[4]"}, productLevel, 24},
	}).Draw(t, "atom")
}

func drawWritten(t *rapid.T, depth int, x, y float64) written {
	if depth == 0 {
		return drawAtom(t, x, y)
	}
	a, b := drawWritten(t, depth-1, x, y), drawWritten(t, rapid.IntRange(0, depth-1).Draw(t, "depth"), x, y)
	u, v := a.value, b.value
	return rapid.SampledFrom([]written{
		spell(everywhere("A + B"), sumLevel, u+v, a, b),
		spell([notations]string{"A − B", "A - B", "A-B", "A - B"}, sumLevel, u-v, a, b.within(termLevel)),
		spell([notations]string{"A · B", `A \cdot B`, `A\cdot B`, "A * B"}, termLevel, u*v, a.within(termLevel), b.within(productLevel)),
		spell([notations]string{"(A)(B)", `(A)\left(B\right)`, `\left(A\right)\left(B\right)`, "(A) (B)"}, productLevel, u*v, a, b),
		spell([notations]string{"A / B", `\frac{A}{B}`, `\frac{A}{B}`, "A / B"}, termLevel, u/v, a.within(termLevel), b.within(powerLevel)),
		spell([notations]string{"A²", "A^2", "A^{2}", "A^2"}, powerLevel, u*u, a.within(atomLevel)),
		spell([notations]string{"A^(2/3)", `A^{2/3}`, `A^{\frac{2}{3}}`, "A^(2/3)"}, powerLevel, math.Cbrt(u*u), a.within(atomLevel)),
		spell([notations]string{"∛(A)", `\sqrt[3]{A}`, `\sqrt[3]{A}`, "(A)^(1/3)"}, powerLevel, math.Cbrt(u), a),
		spell([notations]string{"√(A)", `\sqrt{A}`, `\sqrt{A}`, "Sqrt[A]"}, powerLevel, math.Sqrt(u), a),
		spell([notations]string{"|A|", `\lvert A \rvert`, `\left|A\right|`, "αbs[A]"}, atomLevel, math.Abs(u), a),
		spell([notations]string{"ln|A|", `\ln\left|A\right|`, `\ln\left|A\right|`, "Log[αbs[A]]"}, termLevel, math.Log(math.Abs(u)), a),
		spell([notations]string{"sec(A)", `\sec(A)`, `\sec\left(A\right)`, "Sec[A]"}, atomLevel, 1/math.Cos(u), a),
		spell([notations]string{"e^(−(A)²)", `e^{-(A)^2}`, `\exp\left(-\left(A\right)^{2}\right)`, "Exp[-(A)^2]"}, powerLevel, math.Exp(-u*u), a),
		spell([notations]string{"sum(k = 1..3, (A)k)", `\sum_{k=1}^3 (A) k`, `\sum_{k=1}^{3}\left(A\right)k`, "sum_(k=1)^3 (A) k"}, sumLevel, 6*u, a),
		spell([notations]string{"{x < y: A, B}", `\begin{cases} A & \text{if } x < y \\ B & \text{otherwise} \end{cases}`, `\left\{x<y:A,B\right\}`, "If[x < y, A, B]"}, atomLevel, u, a, b),
	}).Draw(t, "form")
}

func TestEachNotationAndItsReadingGiveTheSameFunction(t *testing.T) {
	const x, y = 0.713, 1.37
	rapid.Check(t, func(t *rapid.T) {
		w := drawWritten(t, rapid.IntRange(0, 3).Draw(t, "depth"), x, y)
		if !(math.Abs(w.value) < 1e4) {
			return
		}
		for _, text := range w.text {
			text = "f(x, y) = x + y + " + text
			for range 2 {
				f, err := autodiff.Scope{}.CompileText(text)
				if err != nil {
					t.Fatal(err)
				}
				if got := f.Value([]float64{x, y}) - x - y; !(math.Abs(got-w.value) <= 1e-5*(1+math.Abs(w.value))) {
					t.Fatalf("%s, read as %s, is %v; want %v", text, f, got, w.value)
				}
				text = f.String()
			}
		}
	})
}
