package autodiff_test

import (
	"fmt"
	"log"
	"math"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/parse"
)

func ExampleDual() {
	x := autodiff.Dual{Value: 4, Slope: 1}
	root, _ := autodiff.Call("sqrt", x)
	fmt.Printf("%+v\n", x.Mul(x).Add(root))
	// Output: {Value:18 Slope:8.25}
}

func ExampleFunction_Gradient() {
	formula, err := parse.Parse("x*x + a*y*y")
	if err != nil {
		log.Fatal(err)
	}
	var scope autodiff.Scope
	scope.Set("a", 2)
	f, err := scope.Compile(formula)
	if err != nil {
		log.Fatal(err)
	}
	gradient := make([]float64, f.Dim())
	fmt.Println(f.Gradient(gradient, []float64{4, 3}), gradient)
	// Output: 34 [8 12]
}

// A test can check a gradient that was written by hand in Go.
func ExampleFunction_CheckFunc() {
	formula, _ := parse.Parse("x^2*sin(y)")
	f, _ := autodiff.Compile(formula)
	verdicts, _ := f.CheckFunc(func(gradient, x []float64) {
		gradient[0], gradient[1] = 2*x[0]*math.Sin(x[1]), -x[0]*x[0]*math.Cos(x[1])
	}, autodiff.CheckOptions{})
	for _, v := range verdicts {
		fmt.Println(v.By, v.Right)
	}
	// Output:
	// [x] true
	// [y] false
}

// One forward pass gives the value, and the derivative along the slopes: here by y.
func ExampleFunction_Dual() {
	f, _ := autodiff.Scope{}.CompileText("x^2*y^3")
	fmt.Printf("%+v\n", f.Dual([]autodiff.Dual{{Value: 3}, {Value: 2, Slope: 1}}))
	// Output: {Value:72 Slope:108}
}

// Without a formula, a function's own values are the judge.
func ExampleCheckGradient() {
	verdicts, _ := autodiff.CheckGradient(func(gradient, x []float64) float64 {
		gradient[0] = x[0] * x[0]
		return x[0] * x[0] * x[0]
	}, 1, autodiff.CheckOptions{})
	fmt.Println(verdicts[0].Mistake.Hint)
	// Output: yours is off by a constant factor: multiply it by 3
}

// The shapes of x and b follow from that of A.
func ExampleScope_SetMatrix() {
	var scope autodiff.Scope
	scope.SetMatrix("A", 3, 2, []float64{1, 2, 3, 4, 5, 6})
	f, _ := scope.CompileText("||A*x - b||^2")
	formulas, _ := f.Formulas(parse.Text)
	fmt.Println(f.Dim(), formulas.Gradient("x")[0].Formula)
	// Output: 5 2*A'*(A*x - b)
}
