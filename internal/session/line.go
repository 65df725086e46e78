package session

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nadir/nadir/internal/flags"
	"github.com/nadir/nadir/parse"
)

// This file turns a line of a session into the words of a command line.
// Formulas need no quotes there, but may have them, as when pasted from a shell.

// A field is a stretch of a line without spaces, other than inside brackets or quotes.
type field struct {
	parse.Span
	quoted bool // as a whole; the span leaves the quotes out
}

var closingQuote = map[rune]rune{'\'': '\'', '"': '"', '‘': '’', '“': '”'}

// fields splits a line. It also returns where its comment begins, or its length.
func fields(line string) (all []field, end int) {
	start, depth, skip := -1, 0, 0
	finish := func(at int) {
		if start >= 0 {
			all, start = append(all, field{Span: parse.Span{Source: &line, From: start, To: at}}), -1
		}
	}
	for i, r := range line {
		if start >= 0 && r >= '+' && r <= '9' { // nearly all of a table
			continue
		}
		next := i + utf8.RuneLen(r)
		switch closing, opens := closingQuote[r]; {
		case i < skip:
		case r == '#':
			finish(i)
			return all, i
		case depth <= 0 && (unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B'):
			finish(i)
		case opens && (start < 0 || line[i-1] == '=' || r == '"') && strings.ContainsRune(line[next:], closing):
			length := strings.IndexRune(line[next:], closing)
			skip = next + length + utf8.RuneLen(closing)
			if start < 0 && r == '"' && isHeading(line[:i], line[skip:]) {
				start = i
			} else if start < 0 {
				all = append(all, field{parse.Span{Source: &line, From: next, To: next + length}, true})
			}
		default:
			depth += nesting(r)
			if start < 0 {
				start = i
			}
		}
	}
	finish(len(line))
	return all, len(line)
}

// isHeading reports whether a text in double quotes, with these around it, is a name within a formula.
func isHeading(before, after string) bool {
	next := strings.TrimLeft(after, " ")
	return EndsIn(strings.TrimRight(before, " "), "+-*/^~") || StartsWith(next, "+*/^~=<>") || strings.HasPrefix(next, "- ")
}

func nesting(r rune) int {
	switch r {
	case '(', '[', '{':
		return 1
	case ')', ']', '}':
		return -1
	}
	return 0
}

const Operators = "+-*/^=<>~,;?:×·÷−≤≥"

func EndsIn(text, set string) bool {
	r, _ := utf8.DecodeLastRuneInString(text)
	return strings.ContainsRune(set, r)
}

func StartsWith(text, set string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	return strings.ContainsRune(set, r)
}

// asFlag returns the flag that a field spells, or "". Word processors turn -- into a dash.
func (s *Session) asFlag(f field) string {
	text := f.Text()
	rest := strings.TrimLeft(text, "-–—−")
	name, _, _ := strings.Cut(rest, "=")
	switch dashes := text[:len(text)-len(rest)]; {
	case f.quoted || dashes == "":
	case s.FlagParser.Shorts("-"+rest) != nil && utf8.RuneCountInString(dashes) == 1 && rest != "h":
		return "-" + rest
	case dashes == "--" && flags.IsWord(name), dashes != "-" && dashes != "−" && s.FlagParser.Find(name) != nil:
		return "--" + rest
	}
	return ""
}

// words returns the operands and the flags in some fields.
func (s *Session) words(all []field) (operands []field, options []string, err error) {
	plain := func(k int) bool { return k < len(all) && !all[k].quoted && s.asFlag(all[k]) == "" }
	for k := 0; k < len(all); k++ {
		f, flag := all[k], s.asFlag(all[k])
		if flag == "" {
			for ; plain(k) && plain(k+1); k++ {
				f.To = all[k+1].To
			}
			operands = append(operands, f)
			continue
		}
		if !strings.HasPrefix(flag, "--") {
			if err := s.checkShort(flag[1:], f); err != nil {
				return nil, nil, err
			}
		}
		name, value, joined := strings.Cut(strings.TrimPrefix(flag, "--"), "=")
		if known := s.FlagParser.Find(name); known == nil || known.IsBool() || !joined && (k+1 == len(all) || s.asFlag(all[k+1]) != "") {
			options = append(options, flag)
			continue
		}
		f.From = f.To - len(value)
		if !joined {
			k++
			f = all[k]
		}
		// A value goes on while it reads as one formula. What is left is an operand.
		for ; !f.quoted && plain(k+1); k++ {
			next := all[k+1].Text()
			if name != "st" && !EndsIn(f.Text(), Operators) && !strings.HasPrefix(next, "..") && !(strings.HasSuffix(f.Text(), " ..")) &&
				(!StartsWith(next, Operators) || StartsWith(next, "-/") && len(next) > 1 && (operands == nil || next[0] == '/')) {
				break
			}
			f.To = all[k+1].To
		}
		value = f.Text()
		if joined && len(value) > 1 && StartsWith(value, `'"`) && value[0] == value[len(value)-1] {
			value = value[1 : len(value)-1]
		}
		options = append(options, "--"+name+"="+value)
	}
	return operands, options, nil
}

// checkShort refuses a short flag that could also be minus one of the user's names.
func (s *Session) checkShort(name string, f field) error {
	uses := slices.DeleteFunc(strings.FieldsFunc(*f.Source, func(r rune) bool { return !unicode.IsLetter(r) }), func(word string) bool { return word != name })
	if s.Scope.Definitions[name] == nil && len(uses) < 2 {
		return nil
	}
	instead := "write --" + s.FlagParser.Shorts("-" + name)[0].Name
	if name == "f" {
		instead = "use the command max"
	}
	return f.Errorf("-%s could be the flag or minus %[1]s; %s for the flag, or put a space after the minus", name, instead)
}

// commandWords returns the command line that a line's fields stand for. The command may be nil.
func (s *Session) commandWords(command *Command, all []field) ([]string, error) {
	operands, words, err := s.words(all)
	words = append(words, "--")
	if command != nil {
		words = append(words, command.Name)
	}
	for k, operand := range operands {
		text := operand.Text()
		switch {
		case operand.quoted || command == nil:
		case command.Name == "check" && k == 0:
			if formula, claims, found := operand.Cut(","); found {
				words, text = append(words, formula.Text()), claims.Text()
			}
		case (command.Name == "fit" || command.Name == "compare" && strings.Contains(text, "~")) && len(operands) == 1:
			// The last field is the file, unless the model needs it.
			parts, _ := fields(text)
			if n := len(parts); n > 1 && !EndsIn(parts[n-2].Text(), Operators) && !slices.ContainsFunc(words, func(w string) bool { return strings.HasPrefix(w, "--data=") }) {
				words, text = append(words, text[:parts[n-2].To]), parts[n-1].Text()
			}
		}
		words = append(words, text)
		if k > 0 && !operand.quoted && err == nil && (command == nil || !strings.Contains(command.Operands, " ")) {
			err = fmt.Errorf("unexpected %q; a formula comes whole, before or after the flags", text)
		}
	}
	return words, err
}

// Words splits a line as a shell would, by its quotes.
func Words(line string) (words []string) {
	all, _ := fields(line)
	for _, f := range all {
		words = append(words, f.Text())
	}
	return words
}
