package compiled_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/testkit"
	"github.com/nadir/nadir/parse"
)

func TestDerivativesCostASmallMultiple(t *testing.T) {
	var factors, nested strings.Builder
	for i := range 2000 {
		factors.WriteString("*x[" + parse.Literal(float64(i)).String() + "]")
	}
	for i := range 60 {
		nested.WriteString("let u = u*sin(u + x[" + parse.Literal(float64(i)).String() + "]); ")
	}
	for _, text := range []string{
		"prod(i in 1..1e5, x[i])",
		"sum(i in 1..1e5, (x[i] - mean(j in 1..1e5, x[j]))^2)",
		"let z = sum(j in 1..1e5, exp(x[j])); sum(i in 1..1e5, (exp(x[i])/z - 1/i)^2)",
		"1" + factors.String(),
		"let u = 1; " + nested.String() + "u",
	} {
		f := compiled.Of(testkit.Compile(t, text))
		value, product := f.Costs()
		if gradient := f.Cost(1); gradient > 5*value || product > 12*value {
			t.Errorf("%.50s: the value costs %d, the gradient %d and a Hessian product %d", text, value, gradient, product)
		}
	}
}

func TestALongTypedSumCompilesAsALoop(t *testing.T) {
	text := "0"
	for i := range 1000 {
		text += fmt.Sprintf(" + (v%d - %d*v%d)^2", i, i, i*i%1000)
	}
	if f := compiled.Of(testkit.Compile(t, text)); !f.IsRolled() {
		t.Error("it was not rolled")
	}
}
