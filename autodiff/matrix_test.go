package autodiff_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	. "github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/parse"
)

var shapes = map[string]Shape{"s": {Rows: 1, Columns: 1}, "x": {Rows: 2, Columns: 1}, "y": {Rows: 3, Columns: 1}, "z": {Rows: 3, Columns: 1},
	"A": {Rows: 3, Columns: 2}, "B": {Rows: 2, Columns: 2}, "C": {Rows: 3, Columns: 3}}

// valueOf gives each variable entries that are all different.
func valueOf(name string) *mat.Dense {
	m := mat.NewDense(shapes[name].Rows, shapes[name].Columns, nil)
	m.Apply(func(i, j int, _ float64) float64 { return math.Sin(float64(int(name[0]) + 3*i + 7*j*j + i*j)) }, m)
	return m
}

// A sample is a random formula, with its value by gonum.
type sample struct {
	text  string
	value *mat.Dense
}

func number(text string, x float64) sample { return sample{text, mat.NewDense(1, 1, []float64{x})} }

func (a sample) each(form string, f func(float64) float64) sample {
	var m mat.Dense
	m.Apply(func(_, _ int, x float64) float64 { return f(x) }, a.value)
	return sample{fmt.Sprintf(form, a.text), &m}
}

func (a sample) with(operator string, b sample, f func(m *mat.Dense, a, b mat.Matrix)) sample {
	var m mat.Dense
	f(&m, a.value, b.value)
	return sample{"(" + a.text + operator + b.text + ")", &m}
}

func drawSample(t *rapid.T, rows, columns, depth int) sample {
	pick := func(n int) int { return rapid.IntRange(0, n-1).Draw(t, "choice") }
	inner := func(rows, columns int) sample { return drawSample(t, rows, columns, depth-1) }
	for _, name := range []string{"s", "x", []string{"y", "z"}[pick(2)], "A", "B", "C"} {
		if depth <= 0 && shapes[name] == (Shape{Rows: rows, Columns: columns}) {
			return sample{name, valueOf(name)}
		}
	}
	switch choice, n := pick(10), 2+pick(2); {
	case depth <= 0 || choice == 0 && rows*columns > 1:
		a := inner(columns, rows)
		return sample{"(" + a.text + ")'", mat.DenseCopyOf(a.value.T())}
	case choice == 1:
		return inner(rows, columns).with(" - ", inner(rows, columns).each("%s/3", func(x float64) float64 { return x / 3 }), (*mat.Dense).Sub)
	case choice == 2:
		return inner(rows, columns).with(" .* ", inner(rows, columns), (*mat.Dense).MulElem)
	case choice == 3:
		scale := inner(1, 1)
		return inner(rows, columns).each("("+scale.text+"*%s + 2)", func(x float64) float64 { return scale.value.At(0, 0)*x + 2 })
	case choice == 4:
		k := pick(4)
		return inner(rows, columns).each([]string{"tanh(%s)", "sigmoid(%s)", "((%s).^2)", "(1 ./ (2 + sin(%s)))"}[k], []func(float64) float64{math.Tanh,
			func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }, func(x float64) float64 { return x * x }, func(x float64) float64 { return 1 / (2 + math.Sin(x)) }}[k])
	case choice <= 6 && rows*columns > 1:
		n = 1 + pick(3)
		return inner(rows, n).with("*", inner(n, columns), (*mat.Dense).Mul)
	case rows*columns == 1:
		return drawNumber(pick(9), inner, n)
	case columns == 1:
		a := inner(rows, 1)
		total := floats.LogSumExp(a.value.RawMatrix().Data)
		return a.each("softmax(%s)", func(x float64) float64 { return math.Exp(x - total) })
	case rows == columns && choice == 7:
		a, inverse := definite(inner(rows, rows)), new(mat.Dense)
		inverse.Inverse(a.value)
		return sample{"inv(" + a.text + ")", inverse}
	case rows == columns && choice == 8:
		a := inner(rows, 1)
		return sample{"diag(" + a.text + ")", mat.DenseCopyOf(mat.NewDiagDense(rows, a.value.RawMatrix().Data))}
	}
	return inner(rows, 1).with("*", inner(1, columns), (*mat.Dense).Mul)
}

// definite returns a square matrix that has an inverse and a positive determinant, and is not symmetric.
func definite(a sample) sample {
	a = a.each("(sin(%s) + 4*I)", math.Sin)
	for i := range a.value.RawMatrix().Rows {
		a.value.Set(i, i, a.value.At(i, i)+4)
	}
	return a
}

func drawNumber(choice int, inner func(rows, columns int) sample, n int) sample {
	switch a := inner(n, []int{n, 1, 2}[choice/3]); choice {
	case 0:
		return number("trace("+a.text+")", mat.Trace(a.value))
	case 1:
		return number("det("+definite(a).text+")", mat.Det(definite(a).value))
	case 2:
		return number("logdet("+definite(a).text+")", math.Log(mat.Det(definite(a).value)))
	case 3:
		return inner(1, n).with("*", a, (*mat.Dense).Mul)
	case 4:
		return number("logsumexp("+a.text+")", floats.LogSumExp(a.value.RawMatrix().Data))
	case 5:
		return number("mean("+a.text+")", mat.Sum(a.value)/float64(n))
	case 6:
		return number("sum("+a.text+")", mat.Sum(a.value))
	case 7:
		return number("(norm("+a.text+")^2)", math.Pow(mat.Norm(a.value, 2), 2))
	default:
		a = a.each("exp(sin(%s))", func(x float64) float64 { return math.Exp(math.Sin(x)) })
		return number("norm("+a.text+")", mat.Norm(a.value, 2))
	}
}

// compileSample returns a random function, and the point of its sample.
func compileSample(t *rapid.T) (f *Function, x []float64) {
	a := drawSample(t, 1, 1, 3)
	f, err := Scope{Shapes: shapes}.CompileText(a.text)
	if err != nil {
		t.Fatalf("%v", err)
	}
	for _, name := range f.Names() {
		x = append(x, valueOf(name).RawMatrix().Data...)
	}
	if got, want := f.Value(x), a.value.At(0, 0); !(math.Abs(got-want) <= 1e-11*(1+math.Abs(want))) {
		t.Fatalf("%s is %v, and by gonum %v", a.text, got, want)
	}
	return f, x
}

// The slips are written around a right derivative.
var slips = []string{"2*(%s)", "-(%s)", "(%s)'", "(%s) + 1/1000", "(%s) .* (%[1]s)", "tanh(%s)"}

func TestMatrixDerivativesReadBackAndSlipsAreCaught(t *testing.T) {
	indexed, count := 0, 0 // where the likes of softmax(x - x) lose their shapes
	defer func() {
		if indexed > count/40 {
			t.Errorf("%d derivatives have no matrix form", indexed)
		}
	}()
	rapid.Check(t, func(t *rapid.T) {
		f, x := compileSample(t)
		all := formulas(t, f, parse.Text)
		d := rapid.SampledFrom(all).Draw(t, "derivative")
		name, _, hasIndices := strings.Cut(d.By, "[")
		if count++; hasIndices {
			indexed++
		}
		judge := func(text string) Verdict {
			claim, err := f.Parser().Claim(parse.Whole(d.By+" = "+text), nil)
			if err != nil {
				t.Fatalf("%v", err)
			}
			verdicts, err := f.Check(context.Background(), []parse.Claim{claim}, CheckOptions{})
			if err != nil {
				t.Fatalf("%s: %v", f, err)
			}
			return verdicts[0]
		}
		if v := judge(d.Formula.String()); !v.Right {
			t.Fatalf("%s by %s is %s: %+v, %+v", f, d.By, d.Formula, v, v.Mistake)
		}

		gradient, slip := make([]float64, f.Dim()), rapid.SampledFrom(slips).Draw(t, "slip")
		f.Gradient(gradient, x)
		first, count := f.Find(name)
		own := mat.NewDense(shapes[name].Rows, shapes[name].Columns, gradient[first:][:count])
		if !slices.ContainsFunc(own.RawMatrix().Data, func(g float64) bool { return math.Abs(g) > 0.01 && math.Abs(g-1) > 0.01 }) || slip == "(%s)'" && (hasIndices || mat.EqualApprox(own, own.T(), 1e-6)) {
			slip = slips[3] // the others may change nothing
		}
		if v := judge(fmt.Sprintf(slip, d.Formula)); v.Mistake == nil {
			t.Fatalf("%s by %s: %q went unnoticed in %s", f, d.By, slip, d.Formula)
		} else if _, mended, found := strings.Cut(v.Mistake.Hint, ": write "); found && !judge(mended).Right {
			t.Fatalf("%s by %s: the hint does not help: %s", f, d.By, v.Mistake.Hint)
		}
	})
}

func TestNumPyComputesTheGradient(t *testing.T) {
	const imports = "import math, numpy as np, scipy.special\n"
	if exec.Command("python3", "-c", imports).Run() != nil {
		t.Skip("python3 lacks NumPy or SciPy")
	}
	script := imports
	for name, shape := range shapes {
		script += fmt.Sprintf("%s = np.squeeze(np.reshape(%s, (%d, %d)))\n", name, list(valueOf(name).RawMatrix().Data), shape.Rows, shape.Columns)
	}
	compare := func(t rapid.TB, f *Function, x []float64) {
		gradient := make([]float64, f.Dim())
		f.Gradient(gradient, x)
		w, err := f.Formulas(parse.NumPy)
		if err != nil {
			t.Fatalf("%v", err)
		}
		for _, let := range w.Lets(w.Gradient()) {
			script += (&parse.Node{Kind: parse.Name, Name: let.Name}).Print(parse.NumPy) + " = " + let.Body.Print(parse.NumPy) + "\n"
		}
		for _, d := range w.Gradient() {
			first, count := f.Find(d.By)
			if count == 0 {
				continue // it has indices
			}
			code := d.Formula.Print(parse.NumPy)
			script += fmt.Sprintf("got = %s\nassert np.shape(got) in [(), %s.shape] and np.allclose(np.ravel(got), %s, 1e-9, 1e-9), %q\n", code, d.By, list(gradient[first:][:count]), f.String()+": "+code)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		f, x := compileSample(t)
		compare(t, f, x)
	})
	f, _ := Scope{Shapes: shapes}.CompileText("let h = abs(A*x); let lambda = h'*y; lambda*sum(softplus(h)) + norm(x, 1)")
	compare(t, f, slices.Concat(valueOf("A").RawMatrix().Data, valueOf("x").RawMatrix().Data, valueOf("y").RawMatrix().Data))
	file := filepath.Join(t.TempDir(), "gradients.py")
	if err := os.WriteFile(file, []byte(script), 0o644); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command("python3", file).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func list(values []float64) string { return strings.ReplaceAll(fmt.Sprint(values), " ", ", ") }
