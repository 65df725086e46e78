package session

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nadir/nadir/internal/report"
	"github.com/nadir/nadir/internal/table"
	"github.com/nadir/nadir/parse"
)

// This file runs the lines of a file or a pipe.

// A script is a source of statements: lines, with those that continue them.
type script struct {
	name      string
	scanner   *bufio.Scanner
	isCommand func(word string) bool
	isFile    bool // so it may be read ahead at no risk of waiting
	line      int  // lines taken so far
	ahead     *string
}

func (s *Session) newScript(name string, r io.Reader, isFile bool) *script {
	scanner := bufio.NewScanner(table.Decoded(r))
	scanner.Buffer(nil, parse.MaxLength+1<<16)
	scanner.Split(table.SplitLines)
	return &script{name: name, scanner: scanner, isCommand: s.isCommand, isFile: isFile}
}

// peek returns the next line, without taking it.
func (s *script) peek() (line string, ok bool) {
	if s.ahead == nil && s.scanner.Scan() {
		s.ahead = new(s.scanner.Text())
	}
	if s.ahead == nil {
		return "", false
	}
	return *s.ahead, true
}

// A statement is being put together from lines.
type statement struct {
	lines  []string // without comments
	size   int
	depth  int  // of open brackets
	forced bool // the last line ended in a backslash
	hangs  bool // it ended in an operator
}

func (st *statement) add(line string) {
	_, end := fields(line)
	line = strings.TrimRightFunc(line[:end], unicode.IsSpace)
	if strings.TrimSpace(line) != "" {
		line, st.forced = strings.CutSuffix(line, `\`)
		st.hangs = EndsIn(line, Operators)
	}
	for _, r := range line {
		st.depth += nesting(r)
	}
	st.lines, st.size = append(st.lines, line), st.size+len(line)
}

func (st *statement) unfinished() bool { return st.forced || st.hangs || st.depth > 0 }

// next returns the next statement, and its first line's number.
func (s *script) next() (text string, first int, ok bool) {
	var st statement
	for first = s.line + 1; st.size <= parse.MaxLength; s.line, s.ahead = s.line+1, nil {
		if st.lines != nil && (st.size == 0 || !st.unfinished() && !s.isFile) {
			break
		}
		line, more := s.peek()
		if !more || st.lines != nil && !s.continues(&st, line) {
			break
		}
		st.add(line)
	}
	return strings.Join(st.lines, "\n"), first, st.lines != nil
}

// continues reports whether a line belongs to the statement before it. A pipe goes on
// after a fault, so there an unfinished line must not swallow a good one that is not indented.
func (s *script) continues(st *statement, line string) bool {
	text := strings.TrimSpace(line)
	indented := text != "" && !strings.HasPrefix(line, text)
	if !st.unfinished() {
		return indented && StartsWith(text, Operators+"–—") || strings.HasPrefix(text, "subject to ") || strings.HasPrefix(text, "s.t. ")
	}
	all, _ := fields(line)
	return st.forced || indented || StartsWith(text, ")]") || s.isFile && text != "" && (all == nil || !s.isCommand(all[0].Text()) && !IsDefinition(line))
}

// locate finds a fault in the statement that it came from, and makes it show that whole line.
func locate(err error, text string) (line, column int) {
	fault := (*parse.Error)(nil)
	if !errors.As(err, &fault) || fault.Column == 0 || !strings.Contains(text, fault.Text) {
		return 1, 1
	}
	at := strings.Index(text, fault.Text)
	if flag, _, _ := strings.Cut(fault.Message, ":"); strings.HasPrefix(flag, "--") {
		if from := strings.Index(text, flag) + len(flag); from >= len(flag) && strings.Contains(text[from:], fault.Text) {
			at = from + strings.Index(text[from:], fault.Text)
		}
	}
	start := strings.LastIndexByte(text[:at], '\n') + 1
	fault.Text, _, _ = strings.Cut(text[start:], "\n")
	fault.Column += utf8.RuneCountInString(text[start:at])
	return 1 + strings.Count(text[:at], "\n"), fault.Column
}

// runScript runs each statement. A file ends at its first fault; a pipe reports it and goes on.
func (s *Session) runScript(source *script) (code int, err error) {
	for !s.quitting {
		text, first, ok := source.next()
		if !ok {
			break
		}
		if s.echoes() && strings.TrimSpace(text) != "" {
			s.Echo(text)
		}
		result, err := s.statement(text)
		if placed := (*report.Placed)(nil); err != nil && !errors.As(err, &placed) {
			line, column := locate(err, text)
			err = &report.Placed{Name: source.name, Line: first + line - 1, Column: column, Err: err}
		}
		code = max(code, result)
		if err != nil && source.isFile || code == ExitInterrupted {
			return code, err
		} else if err != nil {
			s.Error("", err, s.wantsJSON(text))
		}
		if s.Out.Flush() != nil {
			return ExitBadInput, nil // Main reports it
		}
	}
	if err := source.scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
		return ExitBadInput, fmt.Errorf("%s: line %d is longer than the limit of %d bytes", source.name, source.line+1, parse.MaxLength)
	} else if err != nil {
		return ExitBadInput, fmt.Errorf("cannot read %s: %w", source.name, Cause(err))
	}
	return code, nil
}

// runFile runs a file of lines, in which paths are relative to the file.
func (s *Session) runFile(name string) (code int, err error) {
	path := s.path(name)
	if slices.Contains(s.running, path) || len(s.running) > 100 {
		return ExitBadInput, fmt.Errorf("%s loads itself", name)
	}
	file, err := s.Open(name)
	if err != nil {
		return ExitBadInput, err
	}
	defer file.Close()
	defer func(folder string, running []string) { s.Folder, s.running, s.quitting = folder, running, false }(s.Folder, s.running)
	s.Folder, s.running = filepath.Dir(path), append(s.running, path)
	return s.runScript(s.newScript(path, file, true))
}
