package report

import (
	"fmt"
	"math"
	"time"

	"github.com/nadir/nadir/descent/prove"
	"github.com/nadir/nadir/internal/format"
)

// A Progress line rewrites itself on a terminal, once a command has run for half a second.
type Progress struct {
	printer Printer
	due     time.Time
	shown   bool
}

// Progress returns one whose time counts from now.
func (p Printer) Progress() *Progress {
	return &Progress{printer: p, due: time.Now().Add(500 * time.Millisecond)}
}

func (p *Progress) show(text func() string) {
	if p.printer.ErrTerminal && time.Now().After(p.due) {
		p.due, p.shown = time.Now().Add(100*time.Millisecond), true
		fmt.Fprintf(p.printer.Err, "\r%s (Ctrl-C stops)\x1b[K", text())
	}
}

// Search shows how far a search has got.
func (p *Progress) Search(descents int, best float64) {
	p.show(func() string { return fmt.Sprintf("%d descents, best %s", descents, format.Digits(best, format.Shown)) })
}

// Plan shows how far a search among whole numbers has got.
func (p *Progress) Plan(best, bound float64) {
	p.show(func() string {
		if math.IsInf(best, 0) {
			return "no plan yet"
		}
		return "best " + format.Digits(best, format.Shown) + ", gap " + gapText(best, bound)
	})
}

// Sweep shows the setting that a sweep has got to.
func (p *Progress) Sweep(name string, setting float64) {
	p.show(func() string { return name + " = " + format.Digits(setting, format.Shown) })
}

// Proof shows how far a proof has got.
func (p *Progress) Proof(proof prove.Proof) {
	p.show(func() string {
		return fmt.Sprintf("%d boxes, gap %s: %s", proof.Boxes, format.Digits(proof.Upper-proof.Lower, 2), format.Enclosure(proof.Lower, proof.Upper))
	})
}

// Erase removes the line.
func (p *Progress) Erase() {
	if p.shown {
		fmt.Fprint(p.printer.Err, "\r\x1b[K")
	}
}
