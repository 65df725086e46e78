package fit

import (
	"context"
	"iter"
	"math/rand/v2"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/internal/regress"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/internal/lanes"
)

// This file runs the textbook methods on a model.

// train runs a named method, with its rate divided by the number of rows. Adam's steps do not grow with the gradient.
func (m *Model) train(ctx context.Context, options descent.Options) (*Result, error) {
	scale := float64(m.Rows)
	if options.Method == descent.Adam {
		scale = 1
	}
	if observe := options.Observe; observe != nil {
		options.Observe = func(it descent.Iterate) {
			it.Rate *= scale
			observe(it)
		}
	}
	options.Rate /= scale
	result, err := descent.Minimize(ctx, batched{compiled.Of(m), compiled.Of(m).Handle(), m, options.Seed}, options)
	if err == nil && result.Run != nil {
		for _, rate := range []*float64{&result.Run.Rate, &result.Run.StableRate, &result.Run.BestRate} {
			*rate *= scale
		}
		if remedy := result.Run.Remedy; remedy != nil {
			remedy.Rate = format.Round(remedy.Rate*scale, format.Shown)
		}
	}
	return m.newResult(result), err
}

// batched is a model's loss, as a method that takes a few rows at a time needs it.
type batched struct {
	*compiled.Function
	compiled.Handle
	model *Model
	seed  uint64
}

func (b batched) String() string { return b.model.String() }

// Batches returns the epochs. Each yields the rows in an order of its own, as evaluators of what their batches estimate the whole gradient to be.
func (b batched) Batches(size int) func(epoch int) iter.Seq[func(value, gradient, x []float64)] {
	slopes, count := b.model.rows.Jacobian(b.model.rows.Root(regress.LossRoot)), b.model.rows.Count()
	order := make([]int, count)
	pass := b.model.rows.On(order, nil).Pass(slopes...)
	return func(epoch int) iter.Seq[func(value, gradient, x []float64)] {
		copy(order, rand.New(rand.NewPCG(b.seed, uint64(epoch))).Perm(count))
		return func(yield func(func(value, gradient, x []float64)) bool) {
			first, end := 0, 0
			evaluate := func(_, gradient, x []float64) {
				clear(gradient)
				pass.Run(x, first, end, func(_ int, outputs [][]float64) {
					for i, slopes := range outputs {
						gradient[i] += lanes.Sum(slopes) * float64(count) / float64(end-first)
					}
				})
			}
			for end = min(size, count); first < count && yield(evaluate); first, end = end, min(end+size, count) {
			}
		}
	}
}
