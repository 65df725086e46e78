package descent

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime"

	"github.com/nadir/nadir/parse"

	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/search"
	"github.com/nadir/nadir/internal/compiled"
)

// Options steer [Minimize]. The zero value searches all of space for the global minimum.
type Options struct {
	Maximize bool

	// Start is where the first descent begins; a NaN entry is drawn at random.
	// Lower and Upper are bounds that no evaluation crosses; entries may be
	// infinite. Each is nil, or has an entry for each variable.
	Start, Lower, Upper []float64
	// Bounds has the formulas that some of those are rounded from, such as pi/2, for [Result.Refine]. It takes the others for decimals.
	Bounds map[float64]*parse.Node

	// Integer and Binary number the variables that are whole, besides any that the objective was compiled with. Binary ones are 0 or 1.
	// The search then runs until it has shown a plan to be the best: for some seconds at most, or if ctx has a deadline until then.
	Integer, Binary []int

	// Constraints hold as well as any that the objective was compiled with; see [Where]. It may be nil.
	Constraints Constraints
	Textbook

	// Restarts is the exact number of descents: the start, then independent
	// random ones. With 0 the search decides, and also hops between minima.
	Restarts int
	All      bool // search for, and list, every local minimum

	Seed    uint64 // the same seed gives the same result, on any number of threads
	Threads int    // 0 means every core

	// Progress, if not nil, is called between rounds of the search.
	Progress func(descents int, best float64)
	// Narrowing, if not nil, is called as a search among whole numbers closes the gap between its best value and what any plan could have.
	Narrowing func(best, bound float64)
}

func (o Options) threads() int {
	const most = 256 // more than a round has tasks for
	return min(cmp.Or(o.Threads, runtime.GOMAXPROCS(0)), most)
}

func (o Options) search() search.Settings {
	return search.Settings{Restarts: o.Restarts, All: o.All, Seed: o.Seed, Threads: o.threads(), Progress: o.Progress}
}

func (o Options) check(variables names) error {
	n := variables.Dim()
	switch {
	case n <= 0:
		return errors.New("there are no variables")
	case o.Restarts < 0 || o.Threads < 0:
		return errors.New("Options.Restarts and Options.Threads cannot be negative")
	}
	if err := cmp.Or(compiled.CheckLength("Options.Start", o.Start, n), problem.CheckBounds(o.Lower, o.Upper, n, variables.Variable)); err != nil {
		return err
	}
	for i := range n {
		if math.IsInf(problem.EntryOr(o.Start, i, 0), 0) {
			return fmt.Errorf("the start of %s is infinite", variables.Variable(i))
		}
	}
	return o.Textbook.check()
}
