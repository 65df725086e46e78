package cli

import (
	"bytes"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/nadir/nadir/internal/session"
)

// A result is never NaN, whatever was typed.
var badResult = regexp.MustCompile(`(?m)^(global )?(minimum|maximum)  (undefined|-?inf)|^(minimum|maximum) .* = undefined|"status":"optimal","value":null`)

// fuzzSession returns a session that cannot wait for input, and a check of what it printed.
func fuzzSession(t *testing.T, in io.Reader) (s *session.Session, check func()) {
	var text bytes.Buffer
	s = newSession(in, &text, io.Discard)
	s.Folder = t.TempDir()
	return s, func() {
		if s.Out.Flush(); badResult.Match(text.Bytes()) {
			t.Errorf("it printed %s", text.Bytes())
		}
	}
}

// reachesOut reports whether some text may name a file outside the test's folder.
func reachesOut(text string) bool {
	return strings.Contains(text, "/") && regexp.MustCompile(`@|out|data|save|load|run|fit`).MatchString(text)
}

func FuzzFormula(f *testing.F) {
	for k, text := range []string{"x^2 + 2y^2", "sum(i in 1..9, (x[i] - i)^2)", "let A = [[1,2],[3,4]]; A[1,2]*|x - 1|", "x > 0 ? √x : sin²(x)",
		"f(x, y) = log(1 + exp(x*y))", "prod(i in 1..12, j in 1..i, gamma(x)/i) + mod(x, 3)", "max(x, -y, 1e308*x)/atan2(x, y)",
		"maximize xy^2 subject to cap: x + y < 3, x, y in [0, ∞)", "sin^-1 2x cos x + ln|x - 2|y|| + 5!, xe^(-x) from 0 to 2", "y = {x < 0: xsinx, 30°} {0 < x}", "Minimize[{Log[2, x], x > 1}, {x}]",
		`\min_{x \ge 0} \sum_{i=1}^{3} \frac{x_i}{\sqrt[3]{i}} \text{ s.t. } x_{i} \le \binom{3}{i}, i = 1, \dots, 3`, `\begin{cases} \left|\hat{x}\right| & x < 0 \\ \theta_0 & \text{else} \end{cases}`} {
		f.Add(text, uint8(k))
	}
	commands := [][]string{{"min", "--restarts=2"}, {"grad", "--hessian"}, {"eval", "--at=0.5"}, {"max", "--prove", "--bounds=-1..2"}, {"grad", "--format=latex", "--at=0"},
		{"plot", "--restarts=2"}, {"min", "--method=newton", "--iterations=9"}, {"min", "--json"}, {"check", "1"}}
	f.Fuzz(func(t *testing.T, text string, pick uint8) {
		s, check := fuzzSession(t, nil)
		if command := commands[int(pick)%len(commands)]; !strings.HasPrefix(text, "@") {
			s.Execute(append([]string{command[0], " " + text, "--timeout=50ms"}, command[1:]...))
		}
		check()
	})
}

func FuzzFlags(f *testing.F) {
	for _, seed := range [][2]string{{"start", "x[2]=1,y=-pi"}, {"bounds", "x=0..,..5"}, {"st", "x[i] <= y for i in 1..3"}, {"set", "a=[1,2]"},
		{"rate", "0.1"}, {"method", "adam"}, {"size", "300x300"}, {"restarts", "3"}, {"tolerance", "1e-3"}, {"momentum", "0.5"}, {"st", "y^2 = x[1]"}} {
		f.Add(seed[0], seed[1], "decay", "0.9", uint8(0))
		f.Add(seed[0], seed[1], "bounds", "-1..1", uint8(1))
	}
	f.Fuzz(func(t *testing.T, flag, value, other, otherValue string, pick uint8) {
		s, check := fuzzSession(t, nil)
		if command := []string{"compare", "min", "max", "plot", "grad"}[pick%5]; !reachesOut(flag + value + other + otherValue) {
			s.Execute([]string{command, "sum(i in 1..3, (x[i] - y)^2) + exp(y) - y", "--" + flag, value, "--" + other, otherValue, "--timeout=50ms"})
		}
		check()
	})
}

func FuzzSession(f *testing.F) {
	for _, text := range []string{"a = 2\nf(x) = (x - a)^2\nmin f --start 1\nbest.x + f(0)\nlist\nsave s\nload s",
		"set --bounds 0..1\nmax x*y --st x + y = 1 -q\nunset bounds\ngrad --at best", "check x^2, 2x # c\nmin (x +\n  1)^2 \\\n --json\nhelp sin\nquit", "g(x) = x\ng = 3\nunset g\nfit y ~ a*x 'no file'"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, check := fuzzSession(t, strings.NewReader(text))
		if !reachesOut(text) && !strings.Contains(text, "time") && strings.Count(text, "\n") < 30 {
			s.Execute([]string{"--timeout=30ms"})
			s.Complete(text)
		}
		check()
	})
}
