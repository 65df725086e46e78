package structured

import (
	"context"
	"math"
	"math/bits"

	"github.com/nadir/nadir/descent/internal/ipm"
	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/lanes"
)

// descender makes each descent of a search a brief solve. It has one lane.
type descender struct {
	*Solver
	x, size []float64
}

// NewDescender returns the search's descender for a problem whose rows leave little room, where penalties crawl.
func (p *Program) NewDescender(ctx context.Context, scaled *problem.Problem) local.Descender {
	return &descender{p.NewSolver(ctx, scaled), make([]float64, scaled.N), make([]float64, scaled.N)}
}

func (d *descender) Reset(int, bool)      {}
func (d *descender) Abandon(local.Source) {}

func (d *descender) Run(ctx context.Context, from local.Source, iterations int) bool {
	const (
		nearlyFeasible = 1e-7 // the rest is left to the polish
		blur           = 1e-5 // of the value and of the point, where the solve is not exact
	)
	for before := d.spent; d.spent-before < iterations && ctx.Err() == nil; {
		step := from.Start(0, d.x, d.size)
		if step == 0 {
			return false
		}
		// A high barrier smooths the problem, and finds its broad wells; a low one keeps to the start's own. Half of all starts take each.
		o := d.Solve(Task{Start: d.x, Brief: true, Near: bits.OnesCount64(math.Float64bits(lanes.Sum(d.x)))%2 == 0})
		end := local.Endpoint{X: o.X, Value: o.Value, Radius: local.StepTolerance}
		switch {
		case o.Status == ipm.Undefined:
			end.Value = math.NaN()
		case !(o.inner.Violation < nearlyFeasible) && o.Status != ipm.Diverging:
			end.Value, end.Slack = math.Inf(1), o.inner.Violation
		case !o.Exact:
			end.Slack, end.Radius, end.Unfinished = blur*math.Abs(o.Value), blur, o.Status != ipm.Converged
		}
		from.Finish(0, end)
	}
	return true
}
