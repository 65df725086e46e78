package fit

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nadir/nadir/descent/internal/regress"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/parse"
)

// A Loss measures how far a prediction is from the response. The fit minimizes its sum over the rows.
type Loss string

const (
	Squares  Loss = "squares"
	Absolute Loss = "absolute"
	Huber    Loss = "huber"
	Logistic Loss = "logistic" // minus the log-likelihood of responses from 0 to 1
	Poisson  Loss = "poisson"  // half the deviance of counts; the formula is their mean
)

// A rule gives a loss as formulas of the model m, the response y, the scaled residual r, sigma s and delta d.
type rule struct {
	name  Loss
	title string // of its sum
	loss  string
	// Near m, the loss changes as (residual + weight*change in m)² does.
	residual, weight string
	target           string // what m should be near, for a first fit by squares

	likelihood  bool
	shape       regress.Shape
	least, most float64
	needs       string
}

var (
	inf   = math.Inf(1)
	rules = []rule{
		{name: Squares, title: "sum of squares",
			loss: "r^2", residual: "r", weight: "1/s", target: "y", least: -inf, most: inf},
		// For these two, d keeps the weights of reweighted least squares finite.
		{name: Absolute, title: "sum of absolute residuals", shape: regress.Kinked,
			loss: "abs(r)", residual: "r/sqrt(2*max(abs(r), d))", weight: "1/(s*sqrt(2*max(abs(r), d)))", target: "y", least: -inf, most: inf},
		{name: Huber, title: "Huber loss", shape: regress.Smooth,
			loss: "ifelse(abs(r) <= d, r^2/2, d*(abs(r) - d/2))", residual: "r*sqrt(d/(2*max(abs(r), d)))", weight: "sqrt(d/(2*max(abs(r), d)))/s",
			target: "y", least: -inf, most: inf},
		{name: Logistic, title: "negative log-likelihood", shape: regress.Smooth,
			loss: "y*softplus(-m) + (1 - y)*softplus(m)", residual: "((1 - y)*exp(min(m, 600)/2) - y*exp(-max(m, -600)/2))/sqrt(2)",
			weight: "1/(sqrt(8)*cosh(min(abs(m), 600)/2))", target: "4*y - 2", likelihood: true, most: 1, needs: "responses from 0 to 1, such as a count over its trials"},
		{name: Poisson, title: "half the deviance", shape: regress.Smooth,
			loss: "ifelse(y > 0, m - y - y*log(m/y), ifelse(m >= 0, m, log(m)))", residual: "(m - y)/sqrt(2*max(m, 1e-300))", weight: "1/sqrt(2*max(m, 1e-300))",
			target: "y", likelihood: true, most: inf, needs: "counts, which cannot be negative"},
	}
)

// Losses lists them all.
func Losses() (all []Loss) {
	for _, r := range rules {
		all = append(all, r.name)
	}
	return all
}

// Title names the sum of a loss over the rows. The loss must be one of [Losses].
func (l Loss) Title() string { return l.rule().title }

func (l Loss) rule() *rule {
	if k := slices.IndexFunc(rules, func(r rule) bool { return r.name == l }); k >= 0 {
		return &rules[k]
	}
	return nil
}

// Columns that the loss adds to the data. No formula can spell their names.
const observedName, sigmaName, weightName = "the response", "the sigma", "the weight"

// lossTrees returns the roots. Each shares the model's own tree.
func (m *Model) lossTrees() (trees []*parse.Node) {
	p, r := m.problem, m.problem.Loss.rule()
	meanings := map[string]*parse.Node{"m": p.Formula, "y": {Kind: parse.Name, Name: observedName}, "s": parse.Literal(1), "d": parse.Literal(p.Delta),
		"w": {Kind: parse.Name, Name: weightName}}
	if p.Sigma != nil {
		meanings["s"] = &parse.Node{Kind: parse.Name, Name: sigmaName}
	}
	fill := func(text string) *parse.Node {
		formula, err := parse.Parse(text)
		if err != nil {
			panic(err)
		}
		formula.Body.Walk(func(n *parse.Node) bool {
			meaning := meanings[n.Name]
			n.Span = parse.Span{}
			if n.Kind != parse.Name || meaning == nil {
				return true
			}
			*n = *meaning
			return false
		})
		return formula.Body
	}
	prediction := "m"
	if p.Loss == Logistic {
		prediction = "sigmoid(m)"
		if m.Probability {
			meanings["m"] = fill("log(m/(1 - m))")
		}
	}
	meanings["r"] = fill("(m - y)/s")
	for root, text := range []string{"m", prediction, r.loss, r.residual, r.weight, "(m - (" + r.target + "))/s", "1/s"} {
		if m.weights != nil && root == regress.LossRoot {
			text = "w*(" + text + ")"
		} else if m.weights != nil && root > regress.LossRoot {
			text = "sqrt(w)*(" + text + ")"
		}
		trees = append(trees, fill(text))
	}
	return trees
}

// isProbability reports whether the formula lies from 0 to 1 in every row, wherever it has a value within some
// limits. Intervals cannot show that for x/(k + x), so it tries parameters of all sizes. Log-odds soon stray.
func (m *Model) isProbability(l regress.Limits) bool {
	const tries, enough, decades, rounding = 300, 10, 4, 1e-9
	random, picks := rand.New(rand.NewPCG(1, 3)), make([]int, lanes.Group*4)
	for k := range picks {
		picks[k] = k * (m.Rows - 1) / (len(picks) - 1)
	}
	g, err := regress.Lower(m.problem.Scope, m.problem.Formula)
	if err != nil {
		return false
	}
	guess, inside, strays := g.Guesses(m.Observed, random), 0, false
	pass := g.On(picks, nil).Pass(g.Root(regress.ModelRoot))
	for try := 0; try < tries && !strays; try++ {
		x := guess()
		for i := range x {
			if x[i] *= math.Pow(10, float64(try%2)*decades*(2*random.Float64()-1)); l.Clamp(i, x[i]) != x[i] {
				x[i] = l.Clamp(i, -x[i])
			}
		}
		pass.Run(x, 0, len(picks), func(_ int, outputs [][]float64) {
			if values := outputs[0]; lanes.Finite(lanes.Sum(values)) {
				inside, strays = inside+1, slices.Min(values) < -rounding || slices.Max(values) > 1+rounding
			}
		})
	}
	return !strays && inside >= enough
}
