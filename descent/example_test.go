package descent_test

import (
	"context"
	"fmt"
	"log"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/parse"
)

func ExampleSolve() {
	result, err := descent.Solve(context.Background(), "x^2 + y^2", descent.Options{}, "x + 2y >= 5")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result)
	fmt.Printf("%.6f\n", result.Var("y"))
	// Output:
	// optimal: 5 at x = 1, y = 2
	// 2.000000
}

func ExampleWhere() {
	sum := func(gradient, x []float64) float64 {
		gradient[0], gradient[1] = 1, 1
		return x[0] + x[1]
	}
	disc := func(gradient, x []float64) float64 {
		gradient[0], gradient[1] = 2*x[0], 2*x[1]
		return x[0]*x[0] + x[1]*x[1]
	}
	result, err := descent.Minimize(context.Background(), descent.Func(2, sum), descent.Options{Constraints: descent.Where(descent.AtMost(disc, 2))})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result)
	// Output: optimal: -2 at x[0] = -1, x[1] = -1
}

// Three calls take a string to a minimum.
func ExampleMinimize() {
	formula, err := parse.Parse("x^4 - 5x^2 + x/2 + (y-1)^2")
	if err != nil {
		log.Fatal(err)
	}
	f, err := autodiff.Compile(formula)
	if err != nil {
		log.Fatal(err)
	}
	result, err := descent.Minimize(context.Background(), f, descent.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Status)
	for _, m := range result.Minima {
		fmt.Printf("%.6f at %.6f\n", m.Value, m.At)
	}
	// Output:
	// optimal
	// -7.046724 at [-1.605570 1.000000]
	// -5.465783 at [1.555520 1.000000]
}

func ExampleFunc() {
	rosenbrock := descent.Func(2, func(gradient, x []float64) float64 {
		gap := x[1] - x[0]*x[0]
		gradient[0], gradient[1] = -400*x[0]*gap-2*(1-x[0]), 200*gap
		return 100*gap*gap + (1-x[0])*(1-x[0])
	})
	result, err := descent.Minimize(context.Background(), rosenbrock, descent.Options{Start: []float64{-1.2, 1}, Restarts: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s, %s, at %.8f\n", result.Status, result.Kind, result.At)
	// Output: optimal, strict, at [1.00000000 1.00000000]
}

func ExampleMinimize_constrained() {
	area, _ := parse.Parse("w*h")
	fence, _ := parse.Constraint("2w + 2h = 40")
	f, _ := autodiff.Compile(area, fence)
	result, _ := descent.Minimize(context.Background(), f, descent.Options{Maximize: true})
	fmt.Printf("%.6f at %.6f, multiplier %.6f\n", result.Value, result.At, result.Rows[0].Multiplier)
	// Output: 100.000000 at [10.000000 10.000000], multiplier 5.000000
}
