package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/flags"
	"github.com/nadir/nadir/internal/spelling"
)

// This file reads the flags of named methods.

// methods reads --method, which is a list.
func (c *call) methods() (list []descent.Method, err error) {
	for _, item := range items(c.Method) {
		name := strings.ToLower(item.Text())
		if !slices.Contains(flags.MethodNames(), name) {
			if near := spelling.Nearest(name, flags.MethodNames()); near != "" {
				return nil, fmt.Errorf("there is no method %s; did you mean %s?", name, near)
			}
			return nil, fmt.Errorf("there is no method %s; the methods are %s", name, spelling.List(flags.MethodNames()))
		}
		list = append(list, descent.Method(strings.TrimSuffix(name, "auto")))
	}
	return list, nil
}

// numberList reads a flag's numbers, each of which must pass a test that the text describes.
func (c *call) numberList(flag string, values []string, valid func(float64) bool, must string) (list []float64, err error) {
	defer nameFlag(flag, &err)
	for _, item := range items(values) {
		x, err := c.constant(item)
		if err != nil {
			return nil, err
		}
		if !valid(x) {
			return nil, item.Errorf("this must be %s", must)
		}
		list = append(list, x)
	}
	return list, nil
}

// last returns the value of a flag that was given more than once, or 0 if it was not given.
func last(list []float64) float64 {
	if list == nil {
		return 0
	}
	return list[len(list)-1]
}

func positive(x float64) bool { return x > 0 }

// settings returns every combination of the listed methods, rates and momenta. With no method listed it uses the defaults given.
func (c *call) settings(defaults ...descent.Method) (all []descent.Textbook, err error) {
	methods, err1 := c.methods()
	rates, err2 := c.numberList("rate", c.Rate, positive, "above 0")
	momenta, err3 := c.numberList("momentum", c.Momentum, func(x float64) bool { return x >= 0 && x < 1 }, "at least 0 and below 1")
	decays, err4 := c.numberList("decay", c.Decay, func(x float64) bool { return x > 0 && x <= 1 }, "above 0 and at most 1")
	tolerances, err5 := c.numberList("tolerance", c.Tolerance, func(x float64) bool { return x >= 0 }, "at least 0")
	if err := errors.Join(err1, err2, err3, err4, err5); err != nil {
		return nil, err
	}
	switch {
	case methods != nil:
	case momenta != nil && (len(defaults) == 1 || len(momenta) > 1):
		methods = []descent.Method{descent.Momentum}
	case c.Batch > 0 && (len(defaults) == 1 || len(rates) > 1):
		methods = []descent.Method{descent.SGD}
	case c.Batch > 0:
		methods = []descent.Method{descent.SGD, descent.Momentum, descent.Adam}
	case rates != nil && (len(defaults) == 1 || len(rates) > 1):
		methods = []descent.Method{descent.GradientDescent}
	default:
		methods = defaults
	}
	named := func(m descent.Method) bool { return m != descent.Auto }
	for _, use := range []struct {
		flag   string
		given  bool
		usedBy func(descent.Method) bool
	}{
		{"rate", rates != nil, descent.Method.UsesRate}, {"decay", decays != nil, descent.Method.UsesRate},
		{"momentum", momenta != nil, descent.Method.UsesMomentum}, {"iterations", c.Iterations > 0, named},
		{"epochs", c.Epochs > 0, named}, {"batch", c.Batch > 0, descent.Method.UsesBatches}, {"tolerance", tolerances != nil && !c.Prove, named},
	} {
		if use.given && !slices.ContainsFunc(methods, use.usedBy) && c.Gave(use.flag) {
			users := slices.DeleteFunc(flags.MethodNames()[1:], func(name string) bool { return !use.usedBy(descent.Method(name)) })
			return nil, fmt.Errorf("the method %s does not use --%s; it is for --method %s", methodName(methods[0]), use.flag, spelling.List(users))
		}
	}
	tolerance := last(tolerances)
	if tolerances != nil && tolerance == 0 {
		tolerance = -1
	}
	// A session's kept flags may be for other methods, so each gets only what it uses.
	for _, method := range methods {
		t, ownRates, ownMomenta := descent.Textbook{Method: method}, []float64{0}, []*float64{nil}
		if method != descent.Auto {
			t.Iterations, t.Tolerance = int(cmp.Or(c.Epochs, c.Iterations)), tolerance
		}
		if method.UsesBatches() {
			t.Batch = int(c.Batch)
		}
		if method.UsesRate() {
			t.Decay = last(decays)
		}
		if method.UsesRate() && rates != nil {
			ownRates = rates
		}
		if method.UsesMomentum() && momenta != nil {
			ownMomenta = nil
			for k := range momenta {
				ownMomenta = append(ownMomenta, &momenta[k])
			}
		}
		for _, t.Rate = range ownRates {
			for _, t.Momentum = range ownMomenta {
				all = append(all, t)
			}
		}
	}
	return all, nil
}

func methodName(m descent.Method) string {
	if m == descent.Auto {
		return "auto"
	}
	return string(m)
}
