package fit

import (
	"maps"

	"github.com/nadir/nadir/parse"
)

// An Option changes the problem that [Fit] reads from text. See [Problem] for what each means.
type Option func(*Problem) error

// WithLoss picks the loss, in place of [Squares].
func WithLoss(loss Loss) Option {
	return func(p *Problem) error {
		p.Loss = loss
		return nil
	}
}

// WithDelta sets the residual at which [Huber] turns linear.
func WithDelta(delta float64) Option {
	return func(p *Problem) error {
		p.Delta = delta
		return nil
	}
}

// WithSigma gives the uncertainty of each row's response.
func WithSigma(sigma []float64) Option {
	return func(p *Problem) error {
		p.Sigma = sigma
		return nil
	}
}

// Normalized rescales the predictors first.
func Normalized(scaling Scaling) Option {
	return func(p *Problem) error {
		p.Normalize = scaling
		return nil
	}
}

// SubjectTo adds constraints on the parameters, such as "a + b <= 1, k >= 0".
func SubjectTo(constraints string) Option {
	return func(p *Problem) error {
		list, err := p.ConstraintParser().Constraints(parse.Whole(constraints))
		p.Constraints = append(p.Constraints, list...)
		return err
	}
}

// ConstraintParser returns a parser for constraints on the parameters of the problem's formula.
func (p Problem) ConstraintParser() parse.Parser {
	var names []string
	if p.Formula != nil {
		p.Formula.WalkFree(nil, func(n *parse.Node) {
			if n.Kind == parse.Name && n.Name != "e" {
				names = append(names, n.Name)
			}
		})
	}
	return p.Parser().With(parse.Variable, names...)
}

// WithGroups adds a column of text, so that a model can have a parameter for each group in it: a[name].
func WithGroups(name string, groups []string) Option {
	return func(p *Problem) error {
		var labels []string
		codes, column := map[string]int{}, make([]float64, len(groups))
		for row, group := range groups {
			if codes[group] == 0 {
				labels = append(labels, group)
				codes[group] = len(labels)
			}
			column[row] = float64(codes[group])
		}
		p.Columns, p.Labels = maps.Collect(maps.All(p.Columns)), maps.Collect(maps.All(p.Labels))
		p.Columns[name], p.Labels[name] = column, labels
		return nil
	}
}

// WithSigmaFormula gives the uncertainties as a column, a number or a formula of columns, such as "sqrt(y)".
func WithSigmaFormula(formula string) Option {
	return func(p *Problem) (err error) {
		p.SigmaFormula, err = p.Parser().Expression(parse.Whole(formula))
		return err
	}
}

// AbsoluteSigma has the errors take the sigmas at face value.
func AbsoluteSigma() Option {
	return func(p *Problem) error {
		p.AbsoluteSigma = true
		return nil
	}
}

// WithTrials gives, for the [Logistic] loss, the number of trials that each row's response is a share of.
func WithTrials(trials []float64) Option {
	return func(p *Problem) error {
		p.Trials = trials
		return nil
	}
}

// Where keeps only the rows that meet a condition, such as "dose > 0". It comes after any option that gives a list.
func Where(condition string) Option {
	return func(p *Problem) error {
		tree, err := p.Parser().Condition(parse.Whole(condition))
		if err == nil {
			*p, err = p.Where(tree)
		}
		return err
	}
}
