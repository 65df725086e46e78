package autodiff_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	. "github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/internal/testkit"
	"github.com/nadir/nadir/parse"
)

func formulas(t rapid.TB, f *Function, format parse.Format) []Derivative {
	w, err := f.Formulas(format)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return w.Gradient()
}

// checkPrinted checks each printed derivative of f, as changed by edit.
func checkPrinted(t rapid.TB, f *Function, edit func(string) string) []Verdict {
	t.Helper()
	var claims []parse.Claim
	for _, d := range formulas(t, f, parse.Text) {
		claim, err := parse.Parser{}.Claim(parse.Whole(d.By+"="+edit(d.Formula.String())), nil)
		if err != nil {
			t.Fatalf("%v", err)
		}
		claims = append(claims, claim)
	}
	verdicts, err := f.Check(context.Background(), claims, CheckOptions{})
	if err != nil {
		t.Fatalf("%v", err)
	}
	return verdicts
}

func unchanged(text string) string { return text }

func TestPrintedDerivativesPassAndChangedOnesFail(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := testkit.Formula(4).Draw(t, "formula")
		f := testkit.Compile(t, text)
		if f.Dim() == 0 {
			return
		}
		changed := checkPrinted(t, f, func(d string) string { return "let d = (" + d + "); d + (abs(d) + 1)/100" })
		for k, v := range checkPrinted(t, f, unchanged) {
			if v.Mistake != nil {
				t.Fatalf("%s by %s: a false alarm, %+v", text, v.By, *v.Mistake)
			}
			if v.Right && changed[k].Mistake == nil {
				t.Fatalf("%s by %s: a change went unnoticed", text, v.By)
			}
		}
	})
}

var families = []string{
	"sum(i in 1..9, 100*(x[i+1] - x[i]^2)^2 + (1 - x[i])^2)",
	"prod(i in 1..5, x[i] + i) + x[2]^3",
	"let m = mean(i in 1..6, x[i]); sum(i in 1..6, (x[i] - m)^2)^2",
	"sum(i in 1..4, sum(j in i+1..5, 1/hypot(x[i] - x[j], y[i] - y[j])))",
	"sum(k in 0..3, x[3k+1]^2 + k*x[3k+2]*x[3k+3])",
	"let t = [1, 2.5, 1/3]; let p = [3, 1, 2]; sum(i in 1..3, t[i]*x[p[i]]^2*x[i])",
	"sum(i in 1..3, sum(j in 1..3, sin(x[i+j])*x[i]/j))",
	"log(sum(i in 1..5, exp(x[i]))) + sum(i in 1..5, ifelse(i > 1, x[i-1]*x[6-i], 0))",
	"sum(i in 1..3, prod(j in 1..i, x[j])*cos(a*i))",
	"sum(i in 1..3, sum(j in 1..3, (A[i,j] - 2A[j,i] + i)^2))",
	"sum(i in 1..3, x[2i]^2) + sum(i in 1..1200, (z[i+1] - z[i])^2)",
}

func TestFamiliesHaveOneRightFormula(t *testing.T) {
	for _, text := range families {
		f := testkit.Compile(t, text)
		verdicts := checkPrinted(t, f, unchanged)
		for _, v := range verdicts {
			if !v.Right || len(verdicts) != len(f.Names()) {
				t.Errorf("%s by %s: %+v, %+v", text, v.By, v, v.Mistake)
			}
		}
	}
}

func TestLongProductsStayShort(t *testing.T) {
	text := "1"
	for k := range 200 {
		text += fmt.Sprintf("*(1 + x/%d)", k+50)
	}
	f := testkit.Compile(t, text)
	if size := len(formulas(t, f, parse.Text)[0].Formula.String()); size > 30*len(text) {
		t.Errorf("the derivative has %d characters, and the formula %d", size, len(text))
	}
	if v := checkPrinted(t, f, unchanged)[0]; !v.Right {
		t.Errorf("%+v", v)
	}
}

func TestSharedTermsStayShared(t *testing.T) {
	text := "let a0 = x*y; "
	for k := range 60 {
		text += fmt.Sprintf("let a%d = sin(a%d) + a%[2]d*cos(x); ", k+1, k)
	}
	f := testkit.Compile(t, text+"a60")
	if size := len(formulas(t, f, parse.Text)[0].Formula.String()); size > 20*len(text) {
		t.Errorf("the derivative has %d characters, and the formula %d", size, len(text))
	}
	if v := checkPrinted(t, f, unchanged)[0]; v.Mistake != nil {
		t.Errorf("%+v", v.Mistake)
	}
}

func TestPrintedCodeComputesTheGradient(t *testing.T) {
	texts := append([]string{"x^y*abs(x - y)/2 + max(x, y)^2", "ifelse(x > 1 and y < 9, sqrt(x), x^2)*erf(y) + mod(x, y)",
		"let u = exp(-(x^2 + y^2)/2)*cos(x^2 + y^2); u*x + softplus(x)*atan2(y, x)",
		"w[0]^2 + 3*w[1]*w[0]", "sum(i in -1..2, (i + 3)*w[i]^2*w[1 - i])", "lambda*lambda_^2 + sigmoid(lambda)"}, families[:9]...)
	var want []float64
	var golang, python strings.Builder
	for _, text := range texts {
		f := testkit.Compile(t, text)
		x, gradient := make([]float64, f.Dim()), make([]float64, f.Dim())
		golang.WriteString("{\n")
		for _, name := range f.Names() {
			first, count := f.Find(name)
			var list []string
			for i := first; i < first+count; i++ {
				x[i] = 1.1 + 0.37*float64(i) + 0.01*float64(i*i)
				list = append(list, fmt.Sprint(x[i]))
			}
			if joined := strings.Join(list, ", "); f.Variable(first) == name {
				fmt.Fprintf(&golang, "%s := %s; _ = %[1]s\n", name, joined)
				fmt.Fprintf(&python, "%s = %s\n", strings.Replace(name, "lambda", "lambda_", 1), joined)
			} else {
				fmt.Fprintf(&golang, "%s := []float64{%s}; _ = %[1]s\n", name, joined)
				fmt.Fprintf(&python, "%s = [%s]\n", name, joined)
			}
		}
		f.Gradient(gradient, x)
		want = append(want, gradient...)
		for _, d := range formulas(t, f, parse.Go) {
			lowest, count := 1, 1
			if name, isFamily := strings.CutSuffix(d.By, "[k]"); isFamily {
				first, members := f.Find(name)
				fmt.Sscanf(f.Variable(first), name+"[%d]", &lowest)
				count = members
			}
			fmt.Fprintf(&golang, "for k := %d.0; k < %d; k++ { println(%s) }\n", lowest, lowest+count, d.Formula.Print(parse.Go))
			fmt.Fprintf(&python, "for k in range(%d, %d): print(%s)\n", lowest, lowest+count, d.Formula.Print(parse.Python))
		}
		golang.WriteString("}\n")
	}
	for file, run := range map[string][]string{
		"main.go": {"package main\nimport (\"fmt\"; \"math\")\nfunc println(x float64) { fmt.Println(x) }\nfunc main() {\n" + golang.String() + "}\n", "go", "run"},
		"main.py": {"import math\n" + python.String(), "python3"},
	} {
		if _, err := exec.LookPath(run[1]); err != nil {
			t.Logf("%s is not installed", run[1])
			continue
		}
		path := filepath.Join(t.TempDir(), file)
		if err := os.WriteFile(path, []byte(run[0]), 0o644); err != nil {
			t.Fatalf("%v", err)
		}
		out, err := exec.Command(run[1], append(run[2:], path)...).CombinedOutput()
		got := strings.Fields(string(out))
		if err != nil || len(got) != len(want) {
			t.Fatalf("%s: %v\n%s", file, err, out)
		}
		for k, text := range got {
			if value, _ := strconv.ParseFloat(text, 64); !(math.Abs(value-want[k]) <= 1e-11*(1+math.Abs(want[k]))) {
				t.Errorf("%s: partial %d is %s, want %v", file, k, text, want[k])
			}
		}
	}
}

func TestCheckFuncAllowsForRounding(t *testing.T) {
	verdicts, err := testkit.Compile(t, "(x - 1)^7 + exp(x*y)").CheckFunc(func(g, v []float64) {
		x, y := v[0], v[1]
		g[0] = ((((((7*x-42)*x+105)*x-140)*x+105)*x-42)*x + 7) + y*math.Exp(x*y)
		g[1] = math.Exp(x * y)
	}, CheckOptions{})
	if err != nil || !verdicts[0].Right || verdicts[1].Mistake == nil || !strings.Contains(verdicts[1].Mistake.Hint, "chain-rule factor x") {
		t.Errorf("got %+v and %+v", verdicts[0].Mistake, verdicts[1].Mistake)
	}
}

// neuron stores the gradient of the formula in TestCodeIsJudgedInItsPrecision, as people write it, and returns the value.
func neuron[T float32 | float64](slip T) func(g, v []float64) float64 {
	return func(g, v []float64) float64 {
		w, x := T(v[0]), T(v[1])
		t, s := T(math.Tanh(float64(w*x))), 1/(1+T(math.Exp(float64(-x))))
		g[0], g[1] = float64(x*(1-t*t)), float64(w*(1-t*t)+slip*s*(1-s))
		return float64(t + s)
	}
}

func TestCodeIsJudgedInItsPrecision(t *testing.T) {
	f := testkit.Compile(t, "tanh(w*x) + sigmoid(x)")
	for _, c := range []struct {
		code           func(g, x []float64) float64
		float32, right bool
	}{{neuron[float64](1), false, true}, {neuron[float64](1.001), false, false}, {neuron[float32](1), true, true}, {neuron[float32](1.2), true, false}} {
		for seed := range uint64(20) {
			options := CheckOptions{Float32: c.float32, Seed: seed}
			byFormula, _ := f.CheckFunc(func(g, x []float64) { c.code(g, x) }, options)
			byValues, _ := CheckGradient(c.code, 2, options)
			for _, v := range [][]Verdict{byFormula, byValues} {
				if !v[0].Right || v[1].Right != c.right || (v[1].Mistake == nil) != c.right {
					t.Fatalf("%+v, seed %d: got %+v, %+v, %+v", c, seed, v, v[0].Mistake, v[1].Mistake)
				}
			}
		}
	}
}

func TestDifferencesRaiseNoFalseAlarm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := testkit.Compile(t, testkit.Formula(3).Draw(t, "formula"))
		if regexp.MustCompile("mod|floor|ceil").MatchString(f.String()) { // a fine staircase has the values of a slope
			return
		}
		verdicts, _ := CheckGradient(f.Gradient, f.Dim(), CheckOptions{})
		for _, v := range verdicts {
			if v.Mistake != nil {
				t.Fatalf("%s by %s: %+v", f, v.By, *v.Mistake)
			}
		}
	})
}
