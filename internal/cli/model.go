package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent/fit"
	"github.com/nadir/nadir/internal/report"
	"github.com/nadir/nadir/internal/table"
	"github.com/nadir/nadir/parse"
)

// This file reads the models of a command, and their data.

// Names for the columns that flags pick by their headings.
const sigmaName, trialsName, byName = "the sigma", "the trials", "the group"

// modelTexts returns the operands before the file. In a session, what is missing is taken from the last fit.
func (c *call) modelTexts() (texts []parse.Span, file string, err error) {
	switch last := len(c.args) - 1; {
	case c.Data != "" && last >= 0 && (last == 0 || strings.Contains(c.args[last], "~")):
		c.args = append(c.args, c.Data)
	case last < 0:
		c.args = c.LastFit
	case c.LastFit != nil && (last == 0 || strings.Contains(c.args[last], "~")):
		c.args = append(c.args, c.LastFit[len(c.LastFit)-1])
	}
	if len(c.args) < 2 {
		return nil, "", errors.New("fit takes a model and a data file, as in nadir fit 'y ~ a*x + b' data.csv")
	}
	for _, operand := range c.args[:len(c.args)-1] {
		text, err := c.text(operand)
		if err != nil {
			return nil, "", err
		} else if !strings.ContainsAny(text.Text(), `~=∼\`) && len(texts) > 0 {
			return nil, "", fmt.Errorf("%s is no model; the models come first, each in quotes, and then one file", operand)
		}
		if parts := text.Split(","); !slices.ContainsFunc(parts, func(part parse.Span) bool { return !strings.Contains(part.Text(), "~") }) {
			texts = append(texts, parts...)
		} else {
			texts = append(texts, text)
		}
	}
	return texts, c.args[len(c.args)-1], nil
}

// models reads the data, and compiles each model for each group. The reports that it returns lack only their results.
func (c *call) models() (fits []*report.Fit, err error) {
	texts, file, err := c.modelTexts()
	if err != nil {
		return nil, err
	}
	response, _, found := texts[0].Cut("~")
	if !found {
		response, _, _ = texts[0].Cut("=")
	}
	if strings.Contains(response.Text(), "let ") {
		response.To = response.From
	}
	wanted := slices.Clone(texts)
	for _, text := range append([]string{c.Sigma, c.Trials, c.By}, c.Where...) {
		wanted = append(wanted, parse.Whole(text))
	}
	data := c.openData(file, []parse.Span{response}, wanted...)
	defer data.close()
	problems, trials, err := c.fitProblems(texts, data)
	if err != nil {
		return nil, cmp.Or(data.err, err)
	}
	if err := cmp.Or(c.readColumns(data, problems, trials), c.checkOutputs()); err != nil {
		return nil, err
	}
	c.data = data
	for _, p := range problems {
		groups, err := c.groups(p, trials)
		if err != nil {
			return nil, err
		}
		for k, group := range groups {
			r, err := c.compileModel(group)
			if err != nil {
				return nil, err
			}
			if fits = append(fits, r); k == 0 && slices.ContainsFunc(append(p.Constraints, p.Response, p.Formula), func(n *parse.Node) bool { return n.Chosen }) {
				c.printer().ReadAs(r.Model.String(), p.Constraints...)
			}
		}
	}
	c.LastFit = c.args
	return fits, nil
}

// rowFormula reads the value of a flag that is a heading, or else a formula of the columns. It is nil if the flag was not given.
func (c *call) rowFormula(data *dataset, flag, text, name string) (n *parse.Node, err error) {
	defer nameFlag(flag, &err)
	if text == "" {
		return nil, nil
	} else if heading := table.Heading(strings.Trim(text, ` '"`)); slices.Contains(data.header, heading) && !slices.Equal(c.parser().Names(parse.Whole(text)), []string{text}) {
		data.renamed[name] = heading
		return &parse.Node{Kind: parse.Name, Name: name}, nil
	}
	return data.parser(c.parser()).Expression(parse.Whole(text))
}

// fitProblems reads the models and their flags. They are still without data.
func (c *call) fitProblems(texts []parse.Span, data *dataset) (problems []fit.Problem, trials *parse.Node, err error) {
	lists, err1 := c.constraintTexts()
	deltas, err2 := c.numberList("delta", c.Delta, positive, "above 0")
	sigma, err3 := c.rowFormula(data, "sigma", c.Sigma, sigmaName)
	trials, err4 := c.rowFormula(data, "trials", c.Trials, trialsName)
	switch err := cmp.Or(err1, err2, err3, err4); {
	case err != nil:
		return nil, nil, err
	case deltas != nil && fit.Loss(c.Loss) != fit.Huber:
		return nil, nil, errors.New("--delta is for --loss huber")
	case trials != nil && fit.Loss(c.Loss) != fit.Logistic:
		return nil, nil, errors.New("--trials is for --loss logistic")
	case c.AbsoluteSigma && sigma == nil:
		return nil, nil, errors.New("--absolute-sigma needs --sigma")
	}
	for _, text := range texts {
		p := fit.Problem{Scope: c.scope, SigmaFormula: sigma, AbsoluteSigma: c.AbsoluteSigma, Loss: fit.Loss(c.Loss), Delta: last(deltas), Normalize: fit.Scaling(c.Normalize)}
		if p.Response, p.Formula, err = data.parser(c.parser().With(parse.Variable, c.givenNames(nil)...)).Model(text); err != nil {
			return nil, nil, err
		}
		for _, list := range lists {
			constraints, err := p.ConstraintParser().Constraints(list)
			if nameFlag("st", &err); err != nil {
				return nil, nil, err
			}
			p.Constraints = append(p.Constraints, constraints...)
		}
		if problems = append(problems, p); p.Response.String() != problems[0].Response.String() {
			return nil, nil, p.Response.Span.Errorf("models are compared on one response, and the first has %s", problems[0].Response)
		}
	}
	return problems, trials, nil
}

// conditions reads --where.
func (c *call) conditions(data *dataset) (list []*parse.Node, err error) {
	defer nameFlag("where", &err)
	for _, text := range c.Where {
		if data.Data != nil {
			text = data.counted(text, c.parser().Names(parse.Whole(text))...)
		}
		for _, part := range parse.Whole(text).Split(",") {
			condition, err := data.parser(c.parser()).Condition(part)
			if err != nil {
				return nil, err
			}
			list = append(list, condition)
		}
	}
	return list, nil
}

// readColumns reads those that the models and the flags use: the same rows for all.
func (c *call) readColumns(data *dataset, problems []fit.Problem, trials *parse.Node) error {
	conditions, err := c.conditions(data)
	if err != nil {
		return err
	}
	trees := []*parse.Node{problems[0].Response}
	for _, p := range problems {
		trees = append(trees, p.Formula)
	}
	if c.By != "" {
		if _, isNamed := data.renamed[c.By]; isNamed {
			data.renamed[byName] = data.renamed[c.By]
			delete(data.renamed, c.By)
		} else {
			data.renamed[byName] = strings.Trim(c.By, ` '"`)
		}
		trees = append(trees, asIndex(&parse.Node{Kind: parse.Name, Name: byName}))
	}
	trees = slices.DeleteFunc(append(trees, problems[0].SigmaFormula, trials), func(n *parse.Node) bool { return n == nil })
	for _, condition := range conditions { // a column that is compared with a word is text, as an index may be
		condition.Walk(func(n *parse.Node) bool {
			if n.Kind == parse.Compare && n.Args[0].Kind == parse.Name && n.Args[1].Kind == parse.Name && !data.has(n.Args[1].Name) && c.scope.Definitions[n.Args[1].Name] == nil {
				trees = append(trees, asIndex(n.Args[0]))
			} else if n.Kind == parse.Compare {
				trees = append(trees, n)
			}
			return n.Kind != parse.Compare
		})
	}
	var groups [][]string
	for _, tree := range trees {
		groups = append(groups, c.freeNames(tree))
	}
	return data.read(c.ctx, c.indexNames(trees...), groups...)
}

func asIndex(name *parse.Node) *parse.Node {
	return &parse.Node{Kind: parse.Index, Args: []*parse.Node{{Kind: parse.List}, name}}
}

// groups gives a problem its data: the rows of --where, split as --by says.
func (c *call) groups(p fit.Problem, trials *parse.Node) ([]fit.Group, error) {
	p.Scope = autodiff.Scope{Definitions: c.scope.Definitions, Columns: c.data.columns, Labels: c.data.labels, Shapes: c.scope.Shapes}
	conditions, err := c.conditions(c.data)
	for k := 0; k < len(conditions) && err == nil; k++ {
		p, err = p.Where(conditions[k])
		nameFlag("where", &err)
	}
	if trials != nil && err == nil {
		p.Trials, err = p.Column(trials)
		nameFlag("trials", &err)
	}
	if c.By != "" && err == nil {
		return p.By(byName)
	}
	return []fit.Group{{Problem: p}}, err
}

func (c *call) compileModel(group fit.Group) (*report.Fit, error) {
	data := c.data
	model, err := fit.Compile(group.Problem)
	if fault, ok := errors.AsType[*fit.RowError](err); ok {
		return nil, fmt.Errorf("%s: line %d: %s", data.file, data.Line(fault.Row), strings.Replace(fault.Message, "the poisson loss", "--loss poisson", 1))
	} else if err != nil {
		c.printer().DataNotes(data.file, data.source()) // they may be why there are too few rows
		if c.By != "" {
			err = fmt.Errorf("where %s is %s: %w", c.By, group.Label, err)
		}
		return nil, err
	}
	r := &report.Fit{Result: &fit.Result{Model: model}, Problem: model.Problem(), Headings: map[string]string{}, Source: data.source(), Group: group.Label}
	if c.By != "" {
		r.By = data.header[data.places[byName]]
	} else {
		r.Excluded = data.Rows - model.Rows
	}
	for _, name := range c.freeNames(group.Response, group.Formula) {
		if place, found := data.places[name]; found {
			r.Data, r.Headings[name] = append(r.Data, name), data.header[place]
		}
	}
	return r, nil
}
