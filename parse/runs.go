package parse

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nadir/nadir/parse/internal/lex"
)

// This file decides what a run of letters is: one name, as rate is, or a product, as xy and 2pir are.
// A run is a product when each part is a constant, an applied function or a name that the problem uses alone.

// A usage says how a problem uses its names.
type usage struct {
	whole map[string][]*Node // the variables that clauses call integer or binary
	Parser
	uses     map[string]*use
	families map[string]bool // the stems of subscripts that run with a loop
	parts    map[string][]string
	names    []token // the first of each

	defining   bool // the text is a definition
	hasFormula bool // the problem's own is among the tokens

	// In a model, any letter may be a parameter in front of a function. It may be in front of a
	// column too, if the model names none, or is written as on paper, without any sign for a product.
	model, lacksColumns, onPaper bool
}

// A use counts the occurrences of a name.
type use struct {
	count        int
	applied      int // before an operand, as a function is
	called       int // straight before a round bracket
	base         int // of a power
	exponential  int // of a power whose exponent is in brackets and has a name, as that of e usually does
	raisedToName int // of a power whose exponent has a name
	raised       int // straight after ^, and not on e or a number
	offset       int // after a column and a minus, as the centre in x - cx is
	bound, index bool
	inFormula    bool // and not only in constraints
	found        bool // as a part of a run
}

func (p Parser) newUsage() *usage {
	return &usage{Parser: p, uses: map[string]*use{}, families: map[string]bool{}, parts: map[string][]string{}}
}

// of returns the counts of a name, which may be changed.
func (u *usage) of(name string) *use {
	if u.uses[name] == nil {
		u.uses[name] = &use{}
	}
	return u.uses[name]
}

func (u *usage) seen(name string) use {
	if known := u.uses[name]; known != nil {
		return *known
	}
	return use{}
}

// note counts the names in some tokens.
func (u *usage) note(tokens lex.Tokens) {
	for i, t := range tokens {
		if t.Kind != lex.Name || t.Text == "" {
			continue
		}
		use, next := u.of(t.Text), tokens.At(i+1)
		if use.count++; use.count == 1 {
			u.names = append(u.names, t)
		}
		if next.Is("(") && !next.Spaced && !next.Typeset {
			use.called++
		}
		if _, end := powerAfter(tokens, i); tokens.At(end).StartsOperand() && !tokens.At(end).Is("|") || next.Is("|") {
			use.applied++
		}
		if next.Is("^") || next.Kind == lex.Raised {
			use.base++
		}
		if exponent := tokens.At(i + 2); next.Is("^") && (exponent.Is("-") && tokens.At(i+3).Kind == lex.Name || exponent.Opens() && hasName(tokens.Inside(i+2))) {
			use.exponential++
		}
		if next.Is("^") && (tokens.At(i+2).Kind == lex.Name || use.exponential > 0) {
			use.raisedToName++
		}
		if base := tokens.At(i - 2); tokens.At(i-1).Is("^") && base.Kind != lex.Number && base.Text != "e" {
			use.raised++
		}
		if u.model && tokens.At(i-1).Is("-") && u.meaning(tokens.At(i-2).Text) == Column {
			use.offset++
		}
		use.index = use.index || next.Is("in", "=") && isRange(tokens[i+2:])
		use.bound = use.bound || use.index || t.Typeset || tokens.At(i-1).Is("let")
		if next.Is("[") && next.Typeset {
			u.families[t.Text] = true
		}
	}
}

func hasName(tokens lex.Tokens) bool {
	const near = 20 // looking further would be quadratic in a tower of powers
	return slices.ContainsFunc(tokens[:min(len(tokens), near)], func(t token) bool { return t.Kind == lex.Name })
}

// isRange reports whether tokens start with the likes of 1..n.
func isRange(tokens lex.Tokens) bool {
	at := tokens.Find("..", ",", ";", "=", ")", "]", "}")
	return tokens.At(at).Is("..")
}

// settle splits the runs, once all the problem's tokens are noted. The parts of one may explain another.
func (u *usage) settle() error {
	runs := slices.DeleteFunc(slices.Clone(u.names), func(t token) bool { return u.isWhole(t.Text) })
	slices.SortStableFunc(runs, func(a, b token) int { return len(a.Text) - len(b.Text) }) // so that xy is no part of xyz
	for range 2 {
		for _, t := range runs {
			if parts := u.parts[t.Text]; parts != nil {
				u.parts[t.Text] = nil
				for _, part := range parts {
					u.parts[t.Text] = append(u.parts[t.Text], u.partsOf(part)...)
				}
				continue
			}
			parts := (&splitter{usage: u, run: t.Text}).split()
			if err := u.checkRun(t, parts); err != nil {
				return err
			}
			if use := u.seen(t.Text); t.Text == "E" && use.base == use.count && use.raisedToName > 0 { // as Mathematica writes it
				parts = []string{"e"}
			}
			if parts != nil {
				u.parts[t.Text] = parts
				for _, part := range parts {
					u.of(part).found = true
				}
			}
		}
		if len(u.parts) == 0 {
			break
		}
	}
	for name := range u.uses {
		if stem, indices := u.subscripts(name); u.parts[name] == nil && u.areIndices(indices) {
			u.families[stem] = true
		}
	}
	return nil
}

func (u *usage) partsOf(name string) []string {
	if parts := u.parts[name]; parts != nil {
		return parts
	}
	return []string{name}
}

// longestRun bounds the search for parts. No product of letters is this long.
const longestRun = 40

func (u *usage) isWhole(name string) bool {
	if _, size := utf8.DecodeRuneInString(name); name != "E" && strings.TrimLeft(name[size:], "0123456789") == "" || len(name) > longestRun {
		return true
	}
	if stem, indices := u.subscripts(name); isOneLetter(stem) && u.areIndices(indices) {
		return true
	}
	isAmplitude := (name == "Asin" || name == "Acos") && (u.model || u.isAlone("A"))
	return u.meaning(name) != Unknown || u.seen(name).bound || lex.IsGreek(name) || name == "pi" || builtin(name) != "" && !isAmplitude
}

// isAlone reports whether the problem uses a name on its own.
func (u *usage) isAlone(name string) bool {
	use := u.seen(name)
	switch meaning := u.meaning(name); {
	case meaning == Function:
		return false
	case meaning == Column:
		return use.count > 0 || use.found || u.lacksColumns
	case meaning != Unknown:
		return true
	}
	return (use.count > 0 || use.found) && u.parts[name] == nil && name != "e" && (builtin(name) == "" || name == "gamma")
}

// A splitter searches for the parts of one run.
type splitter struct {
	*usage
	run     string
	parts   []string
	lenient bool // e is a letter like any other, and nothing else is taken for granted
	tries   int
}

// split returns the parts, the longest first where there is a choice, or nil.
func (s *splitter) split() []string {
	const mostTries = 1000 // only a contrived set of names needs more
	done := 0
	for _, part := range s.parts {
		done += len(part)
	}
	rest := s.run[done:]
	if rest == "" && s.isConvincing() {
		return s.parts
	}
	for end := min(len(rest), len(s.run)-1); end > 0 && s.tries < mostTries; end-- {
		if (end == len(rest) || utf8.RuneStart(rest[end])) && s.mayBePart(rest[:end], end == len(rest)) {
			s.parts, s.tries = append(s.parts, rest[:end]), s.tries+1
			if parts := s.split(); parts != nil {
				return parts
			}
			s.parts = s.parts[:len(s.parts)-1]
		}
	}
	return nil
}

func isCoordinate(name string) bool { return name == "x" || name == "y" || name == "z" }

func isOneLetter(name string) bool {
	r, size := utf8.DecodeRuneInString(name)
	return size == len(name) && unicode.IsLetter(r)
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func (s *splitter) mayBePart(part string, isLast bool) bool {
	use, before := s.seen(s.run), ""
	if len(s.parts) > 0 {
		before = s.parts[len(s.parts)-1]
	}
	switch {
	case s.lenient:
		return isOneLetter(part) && (part == "e" || s.isAlone(part))
	case s.isAlone(part) || part == "pi":
		return true
	case part == "e":
		return isLast && use.base == use.count
	case isDigits(part):
		return isPure(before) && (!isLast || before == "ln" || before == "sqrt")
	case isPure(part) && !isLast:
		return part[0] != 'a' || !isPure(part[1:]) || !s.isAlone("a") // asinx
	case s.meaning(part) == Function || builtin(part) != "" && part == strings.ToLower(part):
		return isLast && use.applied == use.count
	}
	stem, indices := s.subscripts(part)
	return isOneLetter(part) || part == "theta" || isOneLetter(stem) && s.areIndices(indices) || isNumbered(part)
}

// isNumbered reports whether a name is like x1 or x_1.
func isNumbered(name string) bool {
	_, size := utf8.DecodeRuneInString(name)
	return isOneLetter(name[:size]) && isDigits(strings.TrimPrefix(name[size:], "_"))
}

// isConvincing judges the parts that the problem does not use alone. Some are too common in their place to be in doubt.
func (s *splitter) isConvincing() bool {
	var strangers, others []string
	inArgument, hasMatrix := false, false
	for k, part := range s.parts {
		_, indices := s.subscripts(part)
		switch {
		case isPure(part):
			inArgument = true
		case part == "pi" || part == "e" || isDigits(part) || s.areIndices(indices) || s.meaning(part) == Function || builtin(part) != "":
		case k == 0 && part == "T" && s.seen(s.run).raised == s.seen(s.run).count: // x^TAx
			hasMatrix = hasMatrix || len(s.parts) > 2
		case s.isAlone(part):
			others, hasMatrix = append(others, part), hasMatrix || s.meaning(part) == Matrix && part != strings.ToLower(part)
		case inArgument && (isCoordinate(part) || slices.Contains([]string{"t", "θ", "theta"}, part) && !slices.Contains(words, s.run)):
		case k > 0 && s.parts[k-1] == "pi" && (part == "r" || part == "R"):
		default:
			strangers = append(strangers, part)
		}
	}
	all := func(list []string, holds func(string) bool) bool {
		return !slices.ContainsFunc(list, func(name string) bool { return !holds(name) })
	}
	last := s.parts[len(s.parts)-1]
	switch {
	case strangers == nil || hasMatrix && len(strangers) == 1 && isOneLetter(strangers[0]) && strangers[0] != "d":
		return true
	case all(s.parts, isNumbered): // x1x2 and a_1b_2, but not h2o2
		return strings.Count(s.run, "_") == len(s.parts) || all(s.parts, func(part string) bool { return isCoordinate(part[:1]) })
	case all(strangers, isCoordinate) && all(others, func(name string) bool { return isCoordinate(name) || s.isCoefficient(name) }):
		return true
	case len(s.parts) == 2 && last == "t" && s.run != "dt" && s.isCoefficient(s.parts[0]):
		return true
	case len(strangers) > 1 || !isOneLetter(strangers[0]) && !isNumbered(strangers[0]):
		return false
	}
	use := s.seen(s.run)
	if s.meaning(last) == Column {
		isLower := strangers[0] == strings.ToLower(strangers[0]) && use.offset == 0
		return s.model && (s.lacksColumns || isLower && (s.onPaper || use.base == use.count))
	}
	return len(s.parts) == 2 && (s.model || isNumbered(strangers[0])) && (isPure(last) || last == "e" && use.exponential == use.count)
}

// isCoefficient reports whether a name is a constant with no use but in runs, as a is in ax^2, and v is not in vx + vy.
func (s *splitter) isCoefficient(name string) bool {
	components := 0
	for _, axis := range "xyz" {
		components += min(s.seen(name+string(axis)).count, 1)
	}
	return (s.meaning(name) == Constant || s.meaning(name) == Matrix) && s.seen(name).count == 0 && components < 2
}

// words are those that a function and a letter spell.
var words = strings.Fields("cost cots expo expt logo logs secs sect sine sing sink sins tang tank tans")

// looksLikeWord reports whether letters could be pronounced, and are not simply in the order of the alphabet.
func looksLikeWord(letters string) bool {
	return len(letters) > 2 && strings.ContainsAny(letters[1:], "aeiou") && !strings.Contains("abcdefghijklmnopqrstuvwxyz", letters)
}

// checkRun refuses a run that could well be either a name or a product. parts is nil if it has none.
func (u *usage) checkRun(t token, parts []string) error {
	use, letters := u.seen(t.Text), t.Text
	if use.base == use.count {
		letters = strings.TrimSuffix(letters, "e")
	}
	either := func(product string) error {
		return t.Errorf("%s could be one name or %s; write that, or list %[1]s in a heading, as in f(%[1]s) = ...", t.Text, product)
	}
	switch {
	case parts != nil && slices.Contains(words, t.Text):
		return either(parts[0] + "(" + parts[1] + ")")
	case len(parts) > 1 && (parts[0] == "log2" || parts[0] == "log10"):
		return t.Errorf("%s is ambiguous; write %s(%s) or log(%s*%[3]s)", t.Text, parts[0], t.Text[len(parts[0]):], parts[0][len("log"):])
	case t.Text == "E":
	case parts == nil && u.onPaper && use.raisedToName == use.count && len(t.Text) == 2 && t.Text == strings.ToLower(t.Text):
		return either(t.Text[:1] + "*" + t.Text[1:])
	case parts == nil && use.exponential == use.count && isOneLetter(letters):
		return either(letters + "*e")
	case looksLikeWord(letters):
		if spelled := (&splitter{usage: u, run: t.Text, lenient: true}).split(); spelled != nil && (parts == nil || len(parts) == len(spelled)) {
			return either(strings.Join(spelled, "*"))
		}
	}
	return nil
}

// subscripts takes apart a name such as x_1, x_i or a_ij. The indices are nil for any other.
func (u *usage) subscripts(name string) (stem string, indices []string) {
	stem, subscript, _ := strings.Cut(name, "_")
	switch {
	case stem == "" || subscript == "" || u.meaning(name) != Unknown || u.seen(name).bound:
		return stem, nil
	case isDigits(subscript) || isOneLetter(subscript) || u.seen(subscript).index:
		return stem, []string{subscript}
	case u.areIndices(strings.Split(subscript, "")):
		return stem, strings.Split(subscript, "")
	}
	return stem, nil
}

func (u *usage) areIndices(names []string) bool {
	return names != nil && !slices.ContainsFunc(names, func(name string) bool { return !u.seen(name).index })
}

// spellOut returns tokens with each run as its parts, and each subscript of a family as an index.
func (u *usage) spellOut(tokens lex.Tokens) lex.Tokens {
	changes := func(t token) bool {
		return t.Kind == lex.Name && (len(u.parts) > 0 && u.parts[t.Text] != nil || u.indicesOf(t.Text) != nil)
	}
	if !slices.ContainsFunc(tokens, changes) {
		return tokens
	}
	var out lex.Tokens
	for _, t := range tokens {
		if !changes(t) {
			out = append(out, t)
			continue
		}
		parts := u.partsOf(t.Text)
		for _, part := range parts {
			piece := t
			if piece.To = min(t.From+len(part), t.To); len(parts) == 1 || len(t.Text) != t.To-t.From {
				piece.Span = t.Span
			} else {
				t.From, t.Text = piece.To, t.Text[len(part):]
			}
			out = u.appendName(out, piece, part)
			t.Spaced, t.NewLine = false, false
		}
	}
	return out.Match()
}

// indicesOf returns the subscripts of a name, if it is a member of a family.
func (u *usage) indicesOf(name string) []string {
	if stem, indices := u.subscripts(name); indices != nil && (u.families[stem] || u.meaning(stem) == Family) {
		return indices
	}
	return nil
}

// appendName appends a name, or the number that digits are, in the place of a token.
func (u *usage) appendName(out lex.Tokens, t token, name string) lex.Tokens {
	t.Kind, t.Text, t.Chosen = lex.Name, name, true
	if isDigits(name) {
		t.Kind = lex.Number
		t.Value, _ = strconv.ParseFloat(name, 64)
	}
	indices := u.indicesOf(name)
	if indices == nil {
		return append(out, t)
	}
	t.Text, _, _ = strings.Cut(name, "_")
	out, t.Spaced, t.NewLine = append(out, t), false, false
	for k, index := range indices {
		out = u.appendName(append(out, t.As([]string{"[", ","}[min(k, 1)])), t, index)
	}
	return append(out, t.As("]"))
}
