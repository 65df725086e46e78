package parse_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/internal/testkit"
	"github.com/nadir/nadir/parse"
)

func TestMain(m *testing.M) { testkit.Main(m, 300) }

func eachLine(t *testing.T, file string, test func(text, want string)) {
	content, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(content)) {
		if text, want, ok := strings.Cut(line, " ==> "); ok {
			test(strings.ReplaceAll(strings.TrimRight(text, " "), `\n`, "\n"), strings.TrimSpace(want))
		}
	}
}

func TestReadings(t *testing.T) {
	eachLine(t, "testdata/readings.txt", func(text, want string) {
		if got, err := parse.Parse(text); err != nil || got.String() != want {
			t.Errorf("%s reads as %v, %v; want %s", text, got, err, want)
		}
	})
}

func TestProblems(t *testing.T) {
	eachLine(t, "testdata/problems.txt", func(text, want string) {
		p, err := parse.Parser{}.Problem(parse.Whole(text))
		if words, isFault := strings.CutPrefix(want, "fault "); isFault || err != nil {
			if err == nil || !isFault || !strings.Contains(err.Error(), words) {
				t.Errorf("%s gives %v; want %s", text, err, want)
			}
			return
		}
		got := string(p.Goal) + " " + p.Formula.String()
		for _, other := range p.Others {
			got += " | " + other.String()
		}
		for _, constraint := range p.Constraints {
			got += " | " + constraint.String()
		}
		if got = strings.Join(strings.Fields(got), " "); got != want {
			t.Errorf("%s reads as %s; want %s", text, got, want)
		}
	})
}

func TestFaults(t *testing.T) {
	eachLine(t, "testdata/faults.txt", func(text, want string) {
		formula, err := parse.Parse(text)
		if err == nil {
			_, err = autodiff.Compile(formula)
		}
		var fault *parse.Error
		if !errors.As(err, &fault) {
			t.Errorf("%s reads as %v, %v; want a fault", text, formula, err)
			return
		}
		column, words, _ := strings.Cut(want, " ")
		if fmt.Sprint(fault.Column) != column || !strings.Contains(fault.Message, words) {
			t.Errorf("%s: got column %d, %q; want %s", text, fault.Column, fault.Message, want)
		}
	})
}

func TestPrintedTextReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := "x + y + " + testkit.Formula(4).Draw(t, "formula")
		var values [2]string
		for k := range values {
			formula, err := parse.Parse(text)
			if err != nil {
				t.Fatal(err)
			}
			f, err := autodiff.Compile(formula)
			if err != nil {
				t.Fatal(err)
			}
			text, values[k] = formula.String(), fmt.Sprintf("%.7g", f.Value([]float64{0.713, 1.37}))
		}
		if values[0] != values[1] {
			t.Fatalf("%s is %s, but was %s", text, values[1], values[0])
		}
	})
}

func ExampleParse() {
	formula, _ := parse.Parse("f(x, y) = 2x² − sin^2(πy) + |x − 1|")
	fmt.Println(formula)
	fmt.Println(formula.Body.Print(parse.LaTeX))

	_, err := parse.Parse("3 + 1/2x")
	fmt.Println(err)
	// Output:
	// f(x, y) = 2*x^2 - sin(pi*y)^2 + abs(x - 1)
	// 2 x^{2} - \sin\left(\pi y\right)^{2} + \left|x - 1\right|
	// a product after a division is ambiguous; write a/(b*x) or (a/b)*x
	//   3 + 1/2x
	//          ^
}

func TestPlainTablesReadAsOthersDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SampledFrom([]string{"[", "[", "]", "]", ",", ",", " ", "-", "1", "2.5", "0", "1e3", "1_0", "000", "x", "."})
		text := "A = [" + strings.Join(rapid.SliceOfN(pieces, 0, 7).Draw(t, "entries"), "") + "]"
		plain, err := parse.Parse(text)
		general, wantErr := parse.Parse(text + " # which only the general way reads")
		if (err == nil) != (wantErr == nil) || err == nil && plain.String() != general.String() {
			t.Fatalf("%s reads as %v (%v), want %v (%v)", text, plain, err, general, wantErr)
		}
	})
}
