package regress

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nadir/nadir/descent/internal/periodogram"
	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/op"
)

// This file finds the frequencies of a model, and proposes values for them from the data's periodogram.

// A wave is the argument of a sine or a cosine that runs along the data at a rate which the parameters set.
type wave struct {
	argument    *graph.Node
	lag         float64 // of the function behind a sine
	rates       []int   // the parameters that change the rate,
	phases      []int   // and those that only shift it
	first, last int     // the rows at the ends of its run

	peaks   []periodogram.Peak
	lattice float64 // see [periodogram.Lattice]
}

// arguments returns those of a model's sines and cosines that depend on both the parameters and the row.
func (g *Graph) arguments() (waves []wave) {
	for _, n := range graph.Reachable([]*graph.Node{g.Root(ModelRoot)}, nil) {
		if (n.Op == op.Sin || n.Op == op.Cos) && n.Active && n.Loop != nil && !slices.ContainsFunc(waves, func(w wave) bool { return w.argument == n.Args[0] }) {
			waves = append(waves, wave{argument: n.Args[0], lag: map[*op.Op]float64{op.Cos: -math.Pi / 2}[n.Op]})
		}
	}
	return waves
}

// findWaves keeps the arguments that are linear in one function of the data whatever the parameters, and sorts those. It also returns a point where they all have values.
func (g *guesser) findWaves() (reference []float64) {
	const straight = 1e-6 // of the run
	g.waves = nil
	waves, random := g.arguments(), rand.New(rand.NewPCG(1, 2))
	if waves == nil {
		return nil
	}
	reference, other := g.guessed(random), g.guessed(random)
	for _, w := range waves {
		run, otherRun := g.Values(w.argument, reference), g.Values(w.argument, other)
		w.first, w.last = slices.Index(run, slices.Min(run)), slices.Index(run, slices.Max(run))
		if w.first == w.last || !lanes.Finite(lanes.Sum(run)+lanes.Sum(otherRun)) {
			continue
		}
		run, otherRun = w.times(run), w.times(otherRun)
		if !slices.EqualFunc(run, otherRun, func(a, b float64) bool { return math.Abs(a-b) < straight }) {
			continue
		}
		start, turn := g.ends(w, reference)
		for i, x := range reference {
			movedStart, movedTurn := g.ends(w, slices.Replace(slices.Clone(reference), i, i+1, 1.1*x))
			if math.Abs(movedTurn-turn) > straight*math.Abs(turn) {
				w.rates = append(w.rates, i)
			} else if movedStart != start {
				w.phases = append(w.phases, i)
			}
		}
		g.waves = append(g.waves, w)
	}
	return reference
}

// times rescales an argument's values, in place, to run from 0 to 1.
func (w wave) times(run []float64) []float64 {
	start, length := run[w.first], run[w.last]-run[w.first]
	for k, x := range run {
		run[k] = (x - start) / length
	}
	return run
}

// ends returns a wave's argument in its first row, and how much it grows to the last.
func (g *guesser) ends(w wave, x []float64) (start, turn float64) {
	values := g.probe(w.argument, x, w.first, w.last)
	return values[0], values[1] - values[0]
}

// cycles returns how many a wave makes over the data.
func (g *guesser) cycles(w wave, x []float64) float64 {
	_, turn := g.ends(w, x)
	return math.Abs(turn) / (2 * math.Pi)
}

// quickCycles is how far a quick scan looks; each doubling takes a few milliseconds.
const quickCycles = 1000

// HasWaves reports whether a model has a sine or a cosine that may be one.
func (g *Graph) HasWaves() bool { return g.arguments() != nil }

// Listen finds the waves of a guesser on a sample, and their peaks in more rows of the same model.
func (g *guesser) Listen(whole *Graph, observed []float64, isQuick bool) {
	const (
		perRow, fewRows = 64, 16_000 // cycles that uneven rows are scanned for: many for each of a few, and otherwise a few for each
		most            = 1 << 19
	)
	reference := g.findWaves()
	var scanned []float64
	for k := range g.waves {
		w := &g.waves[k]
		run := whole.Values(whole.arguments()[slices.IndexFunc(g.arguments(), func(a wave) bool { return a.argument == w.argument })].argument, reference)
		if w.rates == nil || !lanes.Finite(lanes.Sum(run)) {
			continue
		}
		start, turn := g.ends(*w, reference)
		from, length := slices.Min(run), slices.Max(run)-slices.Min(run)
		times := wave{first: slices.Index(run, from), last: slices.Index(run, slices.Max(run))}.times(run)
		if slices.EqualFunc(times, scanned, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) {
			w.peaks, w.lattice = g.waves[k-1].peaks, g.waves[k-1].lattice
			continue
		}
		cycles := float64(min(max(min(perRow*whole.count, fewRows), 2*whole.count), most))
		if isQuick {
			cycles = quickCycles
		} else if w.lattice = periodogram.Lattice(times); w.lattice > 0 {
			cycles = min(cycles, w.lattice/2)
		}
		scanned, w.peaks = times, periodogram.Peaks(times, observed, cycles, len(g.waves)+2)
		for p, peak := range w.peaks { // from the whole run to the sample's
			w.peaks[p].Cycles, w.peaks[p].Phase = peak.Cycles*turn/length, peak.Phase+2*math.Pi*peak.Cycles*(start-from)/length
		}
		w.lattice *= turn / length
	}
}

// propose moves each wave to a peak, by the parameters that are open.
func (g *guesser) propose(x []float64, open []bool, uniform func() float64) {
	const (
		unseen = 0.2 // the share of proposals that no peak guides, such as part of one cycle
		halved = 0.1 // the share for the likes of sin(x)^2, whose peak is at twice its frequency
	)
	for k, offset := 0, int(uniform()*float64(len(g.waves))); k < len(g.waves); k++ {
		w := g.waves[(k+offset)%len(g.waves)]
		at := slices.IndexFunc(w.rates, func(i int) bool { return open[i] })
		if at < 0 || w.peaks == nil {
			continue
		}
		rank := uniform()
		peak, u := w.peaks[int(rank*rank*float64(len(w.peaks)))], uniform()
		if u < unseen {
			peak.Cycles = math.Pow(2*float64(min(g.count, quickCycles)), uniform()) / 8
		} else if u < unseen+halved {
			peak.Cycles, peak.Phase = peak.Cycles/2, 2*math.Pi*uniform()
		}
		g.tune(w, x, w.rates[at], peak.Cycles)
		for alias := 1.0; alias < mostAliases && w.lattice > 0 && !g.allows(w.rates[at], x[w.rates[at]]); alias++ {
			g.tune(w, x, w.rates[at], w.alias(peak.Cycles, alias))
		}
		if i := slices.IndexFunc(w.phases, func(i int) bool { return open[i] }); i >= 0 && g.allows(w.rates[at], x[w.rates[at]]) {
			g.align(w, x, w.phases[i], peak.Phase)
		}
		for _, i := range w.rates {
			open[i] = false
		}
	}
}

// mostAliases is how many are tried, for one that is within the bounds.
const mostAliases = 100

// alias returns one of a frequency that is below half the lattice's, counted upwards from 1.
func (w wave) alias(cycles, count float64) float64 {
	return math.Ceil(count/2)*w.lattice + cycles*(1-2*math.Mod(count, 2))
}

// tune sets parameter i so that a wave makes that many cycles, by secants on logarithms, which are exact for a power.
func (g *guesser) tune(w wave, x []float64, i int, cycles float64) {
	const steps, near = 8, 1e-9
	miss := func(value float64) float64 {
		x[i] = value
		return math.Log(g.cycles(w, x) / cycles)
	}
	first := math.Abs(x[i])
	a, b := first, 2*first
	missA, missB := miss(a), miss(b)
	for step := 0; step < steps && math.Abs(missB) > near; step++ {
		a, missA, b = b, missB, b*math.Pow(b/a, missB/(missA-missB))
		missB = miss(b)
	}
	if !lanes.Finite(missB) {
		x[i] = first
	}
}

// period returns the change in phase i that turns a wave once.
func (g *guesser) period(w wave, x []float64, i int) float64 {
	start, _ := g.ends(w, x)
	step := max(math.Abs(x[i]), 1)
	moved, _ := g.ends(w, slices.Replace(slices.Clone(x), i, i+1, x[i]+step))
	return 2 * math.Pi * step / (moved - start)
}

// align sets phase i so that a wave starts as a sine of that phase does, or as minus that.
func (g *guesser) align(w wave, x []float64, i int, phase float64) {
	start, turn := g.ends(w, x)
	if change := math.Remainder(math.Copysign(1, turn)*phase+w.lag-start, math.Pi) / (2 * math.Pi) * g.period(w, x, i); lanes.Finite(change) {
		x[i] += change
	}
}
