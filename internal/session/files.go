package session

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// path resolves a name against the folder of the file being run, if there is one.
func (s *Session) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.Folder, name)
}

// Open opens a file, or standard input for "-". From then on, [Session.CheckOutput] keeps results from replacing it.
func (s *Session) Open(name string) (io.ReadCloser, error) {
	if name == "-" && s.in == nil {
		return nil, errors.New("standard input holds the commands here; name a file instead of -")
	} else if name == "-" {
		if file, ok := s.in.(*os.File); ok {
			s.noteInput(file)
		}
		return io.NopCloser(s.in), nil
	}
	file, err := os.Open(s.path(name))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, Cause(err))
	}
	s.noteInput(file)
	return file, nil
}

func (s *Session) noteInput(file *os.File) {
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		s.inputs = append(slices.DeleteFunc(slices.Clone(s.inputs), sameAs(info)), info)
	}
}

func sameAs(a os.FileInfo) func(os.FileInfo) bool {
	return func(b os.FileInfo) bool { return os.SameFile(a, b) }
}

// CheckOutput refuses a file for results if it is, under any name, one that has been read and that the session did not write.
func (s *Session) CheckOutput(name string) error {
	if info, err := os.Stat(s.path(name)); err == nil && slices.ContainsFunc(s.inputs, sameAs(info)) && !slices.ContainsFunc(s.outputs, sameAs(info)) {
		return fmt.Errorf("--out %s would replace a file that was read as input; choose another name", name)
	}
	return nil
}

// WriteFile replaces a file all at once, so that a failure leaves what was there.
func (s *Session) WriteFile(name string, write func(io.Writer) error) error {
	path := followLinks(s.path(name))
	if err := s.replaceFile(path, write); err != nil {
		return fmt.Errorf("cannot write %s: %w", name, Cause(err))
	}
	if info, err := os.Stat(path); err == nil {
		s.outputs = append(slices.DeleteFunc(slices.Clone(s.outputs), sameAs(info)), info)
	}
	return nil
}

// followLinks returns where a path leads, even if nothing is there yet.
func followLinks(path string) string {
	const most = 40 // as Linux allows
	for range most {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil && !filepath.IsAbs(target) {
			target = filepath.Join(folder, target)
		}
		path = target
	}
	return path
}

func (s *Session) replaceFile(path string, write func(io.Writer) error) error {
	fill := func(file *os.File) error {
		out := bufio.NewWriter(file)
		return cmp.Or(write(out), out.Flush())
	}
	mode, existed := os.FileMode(0o666), false
	switch old, err := os.OpenFile(path, os.O_WRONLY, 0); { // which also shows that it is not read-only
	case err == nil:
		defer old.Close()
		info, err := old.Stat()
		if err != nil || !info.Mode().IsRegular() { // a device or a pipe is written in place
			return cmp.Or(err, fill(old))
		}
		old.Close() // Windows renames over no open file
		mode, existed = info.Mode(), true
	case !errors.Is(err, os.ErrNotExist):
		return err
	}

	scratch := fmt.Sprintf("%s.%d.tmp", path, os.Getpid())
	file, err := (*os.File)(nil), os.ErrClosed
	s.gate.pass(func() {
		s.gate.scratch = scratch
		file, err = os.OpenFile(scratch, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	})
	if err != nil {
		return err
	}
	defer os.Remove(scratch)
	if existed {
		file.Chmod(mode) // past the umask; some file systems have no modes
	}
	if err = cmp.Or(fill(file), file.Sync(), file.Close()); err == nil {
		s.gate.pass(func() { err = os.Rename(scratch, path) })
	}
	return err
}

// Cause strips the operation and the path from an error of the system, where the message names them better.
func Cause(err error) error {
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		return failure.Err
	} else if failure, ok := errors.AsType[*os.LinkError](err); ok {
		return failure.Err
	}
	return err
}
