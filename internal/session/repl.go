package session

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/peterh/liner"
)

// This file is the session on a terminal.

func (s *Session) prompt() error {
	editor := liner.NewLiner()
	defer editor.Close()
	editor.SetCtrlCAborts(true)
	editor.SetMultiLineMode(true)
	editor.SetTabCompletionStyle(liner.TabPrints)
	editor.SetWordCompleter(func(line string, at int) (head string, completions []string, tail string) {
		runes := []rune(line)
		head, completions = s.Complete(string(runes[:at]))
		return head, completions, string(runes[at:])
	})
	s.confirm = func(question string) bool {
		answer, _ := editor.Prompt(question)
		return StartsWith(answer, "yY")
	}
	history := s.openHistory(editor)
	s.Printf("nadir: type a formula such as (x-1)^2 + 2y^2, or help, or quit.\n")
	for !s.quitting && s.Out.Flush() == nil {
		text, err := readStatement(editor)
		switch {
		case errors.Is(err, liner.ErrPromptAborted) || err == nil && strings.TrimSpace(text) == "":
			continue
		case errors.Is(err, io.EOF):
			s.Printf("\n")
			return nil
		case err != nil:
			return err
		}
		editor.AppendHistory(text)
		history(text)
		if _, err := s.statement(text); err != nil {
			s.Error("", err, s.wantsJSON(text))
		}
	}
	return nil
}

// readStatement reads lines until the statement is whole, or one is empty, and joins them.
func readStatement(editor *liner.State) (string, error) {
	var st statement
	for prompt := "> "; ; prompt = "… " {
		line, err := editor.Prompt(prompt)
		st.add(line)
		if err != nil || !st.unfinished() || strings.TrimSpace(line) == "" {
			return strings.Join(st.lines, " "), err
		}
	}
}

// historyPath follows the XDG convention, except on Windows.
func historyPath() (string, error) {
	folder, err := os.Getenv("XDG_STATE_HOME"), error(nil)
	if !filepath.IsAbs(folder) { // as the convention asks
		folder = ""
	}
	if folder == "" && runtime.GOOS == "windows" {
		folder, err = os.UserCacheDir()
	} else if folder == "" {
		folder, err = os.UserHomeDir()
		folder = filepath.Join(folder, ".local", "state")
	}
	return filepath.Join(folder, "nadir", "history"), err
}

// openHistory loads the history, and returns a function that adds a line to it.
// The file is only ever appended to, so neither a crash nor a second session loses any of it.
func (s *Session) openHistory(editor *liner.State) func(line string) {
	path, err := historyPath()
	content, _ := os.ReadFile(path) // if it cannot be read, the first write will say why
	for line := range strings.Lines(string(content)) {
		editor.AppendHistory(strings.ToValidUTF8(strings.TrimRight(line, "\r\n"), "?"))
	}
	warned := false
	return func(line string) {
		if err == nil {
			err = appendLine(path, line)
		}
		if err != nil && !warned {
			s.Note("The history is not being saved: cannot write %s: %v", path, Cause(err))
			warned = true
		}
	}
}

func appendLine(path, line string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	last := []byte{'\n'}
	if info, err := file.Stat(); err == nil && info.Size() > 0 {
		file.ReadAt(last, info.Size()-1)
	}
	if last[0] != '\n' { // as an editor or a crash may leave it
		line = "\n" + line
	}
	_, err = file.WriteString(line + "\n")
	return errors.Join(err, file.Close())
}
