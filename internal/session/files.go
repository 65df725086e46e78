package session

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// path resolves a name against the folder of the file being run, if there is one.
func (s *Session) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.Folder, name)
}

// Open opens a file, or standard input for "-".
func (s *Session) Open(name string) (io.ReadCloser, error) {
	if name == "-" && s.in == nil {
		return nil, errors.New("standard input holds the commands here; name a file instead of -")
	} else if name == "-" {
		return io.NopCloser(s.in), nil
	}
	file, err := os.Open(s.path(name))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, Cause(err))
	}
	return file, nil
}

// Decoded reads text as UTF-8, or as UTF-16 if a byte order mark says so.
func Decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// WriteFile replaces a file all at once, so that a failure leaves what was there.
func (s *Session) WriteFile(name string, write func(io.Writer) error) error {
	if err := s.replaceFile(s.path(name), write); err != nil {
		return fmt.Errorf("cannot write %s: %w", name, Cause(err))
	}
	return nil
}

func (s *Session) replaceFile(path string, write func(io.Writer) error) error {
	mode := os.FileMode(0o666)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	scratch := fmt.Sprintf("%s.%d.tmp", path, os.Getpid())
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		mode = info.Mode()
	} else if err == nil {
		scratch = path // a device or a pipe is written in place
	}
	file, err := (*os.File)(nil), os.ErrClosed
	s.gate.pass(func() {
		if scratch != path {
			s.gate.scratch = scratch
			file, err = os.OpenFile(scratch, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
		}
	})
	if scratch == path {
		file, err = os.OpenFile(path, os.O_WRONLY, 0)
	}
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	for _, failure := range []error{write(out), out.Flush(), file.Close()} {
		if err == nil {
			err = failure
		}
	}
	if scratch != path {
		if err == nil {
			s.gate.pass(func() { err = os.Rename(scratch, path) })
		}
		os.Remove(scratch)
	}
	return err
}

// Cause strips the operation and the path from an error of the system, where the message names them better.
func Cause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
