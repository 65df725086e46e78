package session

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nadir/nadir/internal/flags"
	"github.com/nadir/nadir/parse"
)

// This file completes words, for a session and for shells.

// Complete returns the ways to finish a line's last word, and what comes before that word.
func (s *Session) Complete(line string) (head string, completions []string) {
	at := strings.LastIndexByte(line, ' ') + 1
	before, word := strings.Fields(line[:at]), line[at:]
	first, previous := "", ""
	if len(before) > 0 {
		first, previous = before[0], before[len(before)-1]
	}
	var choices []string
	switch flag := s.FlagParser.Find(strings.TrimPrefix(previous, "--")); {
	case strings.HasPrefix(word, "--") || word == "-" && !s.IsOpen:
		for _, flag := range s.FlagParser.All() {
			if s.findCommand(first) == nil || flags.UsedBy(flag, first) {
				choices = append(choices, "--"+flag.Name)
			}
		}
	case previous == "--method":
		choices = flags.MethodNames()
	case flag != nil && flag.Enum != "" && flag.Name != previous:
		choices = slices.DeleteFunc(flag.EnumSlice(), func(choice string) bool { return choice == "" })
	case previous == "help":
		choices = slices.Clone(s.host.HelpTopics)
	case previous == "completion":
		choices = slices.Collect(maps.Keys(CompletionScripts))
	case first == "" && !s.IsOpen:
		choices = s.CommandNames()
	case !s.IsOpen: // the shell offers files
	case slices.Contains([]string{"load", "run", "save", "--data", "--out"}, previous) || first == "fit" && len(before) > 1 && !EndsIn(previous, Operators):
		choices = s.fileNames(word)
	default:
		if cut := strings.LastIndexFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '.' }); cut >= 0 {
			_, size := utf8.DecodeRuneInString(word[cut:])
			at += cut + size
		}
		at = len(line) - len(strings.TrimLeft(line[at:], "0123456789."))
		word, choices = line[at:], s.names(strings.TrimSpace(line[:at]) == "")
	}
	choices = slices.DeleteFunc(choices, func(choice string) bool { return !strings.HasPrefix(choice, word) })
	slices.Sort(choices)
	return line[:at], slices.Compact(choices)
}

// names returns the words that may stand in a formula, and at the start of a line the commands too.
func (s *Session) names(atStart bool) (names []string) {
	if atStart {
		for _, name := range s.CommandNames() {
			names = append(names, name+" ")
		}
	}
	for _, name := range parse.Functions() {
		if !atStart || !s.isCommand(name) {
			names = append(names, name+"(")
		}
	}
	return slices.AppendSeq(names, maps.Keys(s.Scope.Definitions))
}

func (s *Session) fileNames(word string) (names []string) {
	folder, _ := filepath.Split(word)
	entries, _ := os.ReadDir(s.path(folder + "."))
	for _, entry := range entries {
		names = append(names, folder+entry.Name())
		if entry.IsDir() {
			names[len(names)-1] += "/"
		}
	}
	return names
}

// CompleteForShell answers a shell that has put its line in COMP_LINE.
func (s *Session) CompleteForShell(line string) {
	if point, err := strconv.Atoi(os.Getenv("COMP_POINT")); err == nil && point >= 0 && point < len([]rune(line)) {
		line = string([]rune(line)[:point])
	}
	_, line, _ = strings.Cut(strings.TrimLeft(line, " "), " ")
	_, completions := s.Complete(line)
	for _, completion := range completions {
		s.Printf("%s\n", completion)
	}
}

var CompletionScripts = map[string]string{
	"bash": "complete -o default -C nadir nadir\n",
	"zsh": `#compdef nadir
_nadir() {
  local -a found=(${(f)"$(COMP_LINE="${words[1,CURRENT]}" nadir)"})
  (( $#found )) && compadd -a found || _files
}
if [[ $funcstack[1] == _nadir ]]; then _nadir; else compdef _nadir nadir; fi
`,
	"fish": "complete -c nadir -a '(env COMP_LINE=(commandline -cp) nadir)'\n",
}
