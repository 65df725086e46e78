package session

import (
	"os"
	"path/filepath"
	"testing"
)

func TestHistoryKeepsALastLineThatLacksItsEnd(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history")
	os.WriteFile(path, []byte("x^2"), 0o600)
	appendLine(path, "max")
	appendLine(path, "grad")
	if got, _ := os.ReadFile(path); string(got) != "x^2\nmax\ngrad\n" {
		t.Errorf("the history is %q", got)
	}
}

func TestHistoryIgnoresARelativeFolder(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", "state")
	if path, err := historyPath(); err == nil && !filepath.IsAbs(path) {
		t.Errorf("the history is in %s", path)
	}
}
