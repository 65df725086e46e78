// Package spelling words messages: it finds the name that a typo meant, and lists names.
package spelling

import (
	"fmt"
	"strings"
)

// Nearest returns the candidate closest to word, or "" if none is a plausible
// typo: one edit away, or two for a long word. Letter case is free.
func Nearest(word string, candidates []string) string {
	typed := []rune(strings.ToLower(word))
	best, least := "", min(1+len(typed)/3, 2+len(typed)/7, 3)
	for _, candidate := range candidates {
		if d := distance(typed, []rune(strings.ToLower(candidate))); d < least {
			best, least = candidate, d
		}
	}
	return best
}

// distance counts insertions, deletions, changes and swaps of neighbours. It is exact below 3.
func distance(a, b []rune) int {
	var edits func(a, b []rune, budget int) int
	edits = func(a, b []rune, budget int) int {
		for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
			a, b = a[1:], b[1:]
		}
		if len(a) == 0 || len(b) == 0 {
			return len(a) + len(b)
		}
		if budget == 0 {
			return 1
		}
		least := min(edits(a[1:], b, budget-1), edits(a, b[1:], budget-1), edits(a[1:], b[1:], budget-1))
		if len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] {
			least = min(least, edits(a[2:], b[2:], budget-1))
		}
		return 1 + least
	}
	return edits(a, b, 2)
}

// List joins names as "a, b and c", shortening a long list.
func List(names []string) string {
	const most = 12
	switch n := len(names); {
	case n > most:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most-2], ", "), n-most+2)
	case n > 1:
		return strings.Join(names[:n-1], ", ") + " and " + names[n-1]
	}
	return strings.Join(names, "")
}

// Count returns "1 row" or "3 rows". A noun that ends in "um" takes a Latin plural.
func Count(n int, noun string) string {
	if stem, latin := strings.CutSuffix(noun, "um"); n != 1 && latin {
		noun = stem + "a"
	} else if n != 1 && strings.HasSuffix(noun, "x") {
		noun += "es"
	} else if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
