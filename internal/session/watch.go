package session

import (
	"context"
	"io"
	"maps"
	"os"
	"sync"
	"time"

	"github.com/nadir/nadir/internal/report"
)

// Searches look at the clock, but much else cannot: compiling a huge formula, one evaluation of
// a huge sum, waiting for input. So each command runs aside, on a copy of the session, and is
// left behind if it does not end soon after its time has. A gate then keeps it from being heard.

// How long a command may take to wind up, and how long if it has a result that would be lost.
const grace, longGrace = 60 * time.Millisecond, 3 * time.Second

type gate struct {
	sync.Mutex
	shut    bool
	holding bool   // a result is on its way
	scratch string // a file being written, to remove
}

// pass runs an action, unless the gate is shut.
func (g *gate) pass(action func()) {
	g.Lock()
	defer g.Unlock()
	if !g.shut {
		action()
	}
}

type unbuffered struct{ io.Writer }

func (unbuffered) Flush() error { return nil }

type gated struct {
	*gate
	output report.Output
}

func (g gated) Write(text []byte) (n int, err error) {
	err = io.ErrClosedPipe
	g.pass(func() { n, err = g.output.Write(text) })
	return n, err
}

func (g gated) Flush() (err error) {
	g.pass(func() { err = g.output.Flush() })
	return err
}

// Hold says whether a result is on its way, which is worth a longer wait.
func (s *Session) Hold(holding bool) { s.gate.pass(func() { s.gate.holding = holding }) }

// Aside runs a command on a copy of the session. If it is left behind after ctx ends, the session stays as it was.
func (s *Session) Aside(ctx context.Context, command func(aside *Session) error) error {
	aside, g, finished := *s, &gate{}, make(chan error, 1)
	aside.gate, aside.Out, aside.Err = g, gated{g, s.Out}, gated{g, unbuffered{s.Err}}
	aside.Scope.Definitions = maps.Clone(s.Scope.Definitions)
	go func() { finished <- command(&aside) }()

	ticks, ended := (<-chan time.Time)(nil), ctx.Done()
	for waited := time.Duration(0); ; {
		select {
		case err := <-finished:
			aside.gate, aside.Out, aside.Err = s.gate, s.Out, s.Err
			*s = aside
			return err
		case <-ended:
			ticks, ended = time.Tick(grace), nil
		case <-ticks:
			waited += grace
			g.pass(func() { g.shut = !g.holding || waited > longGrace })
			if g.shut {
				if g.scratch != "" {
					os.Remove(g.scratch)
				}
				return ctx.Err()
			}
		}
	}
}
