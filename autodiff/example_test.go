package autodiff_test

import (
	"fmt"
	"log"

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
