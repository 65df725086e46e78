package cli

import (
	"bytes"
	"encoding/xml"
	"flag"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/nadir/nadir/internal/flags"
	"github.com/nadir/nadir/internal/session"
)

var update = flag.Bool("update", false, "rewrite the output in transcripts, examples and docs")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"nadir": func() { os.Exit(Main()) }})
}

func TestTranscripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", UpdateScripts: *update, Cmds: map[string]func(*testscript.TestScript, bool, []string){
		// exits CODE ARGS... runs nadir, and checks its exit code.
		"exits": func(ts *testscript.TestScript, _ bool, args []string) {
			got := "exit status 0"
			if err := ts.Exec("nadir", args[1:]...); err != nil {
				got = err.Error()
			}
			if got != "exit status "+args[0] {
				ts.Fatalf("got %s, want %s", got, args[0])
			}
		},
		// picture FILE WIDTHxHEIGHT checks that a file is a whole PNG of that size, or well-formed SVG.
		"picture": func(ts *testscript.TestScript, _ bool, args []string) {
			content := strings.NewReader(ts.ReadFile(args[0]))
			if filepath.Ext(args[0]) == ".svg" {
				ts.Check(xml.NewDecoder(content).Decode(&struct{}{}))
				return
			}
			image, err := png.Decode(content)
			if ts.Check(err); fmt.Sprintf("%dx%d", image.Bounds().Dx(), image.Bounds().Dy()) != args[1] {
				ts.Fatalf("the picture is %v", image.Bounds())
			}
		},
		// windows FILE resaves a file as Notepad and Word might.
		"windows": func(ts *testscript.TestScript, _ bool, args []string) {
			text := strings.NewReplacer("\n", "\r\n", " --", " —", "-", "−", "*", "×", "^2", "²", " = ", "\u00a0=\u00a0").Replace(ts.ReadFile(args[0]))
			ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte("\ufeff"+text), 0o666))
		},
	}})
}

// transcript runs a command in a folder, and returns both its streams.
func transcript(folder string, words ...string) string {
	var text bytes.Buffer
	s := newSession(strings.NewReader(""), &text, &text)
	s.Folder = folder
	if _, err := s.Execute(words); err != nil {
		s.Error("nadir: ", err, false)
	}
	s.Out.Flush()
	return text.String()
}

// incidental matches what may differ between processors: counts of effort, rounding, and the layout that follows from them.
var incidental = regexp.MustCompile(`[\d.]+%|\d+ (restarts|descents|boxes)|"(restarts|evaluations|hits|boxes)":\d+|[\d.]+e-(1[1-9]|[2-9]\d+)|(\d\.\d{10})\d+`)

func alike(a, b string) bool {
	plain := func(text string) string {
		return strings.Join(strings.Fields(incidental.ReplaceAllString(text, "$4#")), " ")
	}
	return plain(a) == plain(b)
}

func TestExamples(t *testing.T) {
	files, _ := filepath.Glob("../../examples/*.nadir")
	index, _ := os.ReadFile("../../examples/README.md")
	if len(files) < 10 {
		t.Fatalf("found only %d examples", len(files))
	}
	for _, file := range files {
		got, expected := transcript("", "run", file, "--echo"), strings.TrimSuffix(file, "nadir")+"out"
		if *update {
			os.WriteFile(expected, []byte(got), 0o666)
		}
		if want, _ := os.ReadFile(expected); !alike(got, string(want)) {
			t.Errorf("%s gives\n%s\nwant\n%s", file, got, want)
		}
		if !bytes.Contains(index, []byte("("+filepath.Base(file)+")")) {
			t.Errorf("the index lacks %s", file)
		}
	}
}

// In the docs, each line of a console block that starts with "$ nadir" is followed by its output.
func TestDocs(t *testing.T) {
	folder := t.TempDir()
	if err := os.CopyFS(filepath.Join(folder, "examples"), os.DirFS("../../examples")); err != nil {
		t.Fatal(err)
	}
	pages, _ := filepath.Glob("../../docs/*.md")
	blocks := regexp.MustCompile("(?s)```console\n.*?```")
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		rewritten := blocks.ReplaceAllStringFunc(string(text), func(block string) string {
			commands, fresh := strings.Split(strings.TrimSuffix(block, "```"), "\n$ nadir ")[1:], "```console"
			for _, command := range commands {
				line, want, _ := strings.Cut(command, "\n")
				got := transcript(folder, session.Words(line)...)
				if fresh += "\n$ nadir " + line + "\n" + got; !alike(got, want) && !*update {
					t.Errorf("%s: nadir %s gives\n%s\nwant\n%s", page, line, got, want)
				}
			}
			return fresh + "```"
		})
		if *update {
			os.WriteFile(page, []byte(rewritten), 0o666)
		}
	}
}

func TestEveryFlagAndCommandIsDocumented(t *testing.T) {
	page, _ := os.ReadFile("../../docs/commands.md")
	for _, flag := range flags.NewParser().All() {
		if !bytes.Contains(page, []byte("--"+flag.Name)) {
			t.Errorf("docs/commands.md lacks --%s", flag.Name)
		}
	}
	for _, name := range commandNames() {
		if help := transcript("", name, "--help"); !strings.Contains(help, "Examples:\n") || !bytes.Contains(page, []byte("nadir "+name)) {
			t.Errorf("%s lacks an example or an entry in docs/commands.md", name)
		}
	}
}
