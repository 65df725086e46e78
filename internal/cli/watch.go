package cli

import (
	"io"
	"maps"
	"os"
	"sync"
	"time"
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

func (g *gate) hold(holding bool) { g.pass(func() { g.holding = holding }) }

// An output is a stream that may be buffered.
type output interface {
	io.Writer
	Flush() error
}

type unbuffered struct{ io.Writer }

func (unbuffered) Flush() error { return nil }

type gated struct {
	*gate
	output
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

// watch dispatches a call. If that is left behind, the session stays as it was.
func (c *call) watch() (code int, err error) {
	s, aside, finished := c.session, *c.session, make(chan error, 1)
	g := &gate{}
	aside.gate, aside.out, aside.errOut = g, gated{g, s.out}, gated{g, unbuffered{s.errOut}}
	aside.scope.Definitions = maps.Clone(s.scope.Definitions)
	c.session, c.scope = &aside, aside.scope
	go func() { finished <- c.dispatch() }()

	ticks, ended := (<-chan time.Time)(nil), c.ctx.Done()
	for waited := time.Duration(0); ; {
		select {
		case err := <-finished:
			aside.gate, aside.out, aside.errOut = s.gate, s.out, s.errOut
			*s = aside
			return c.code, err
		case <-ended:
			ticks, ended = time.Tick(grace), nil
		case <-ticks:
			waited += grace
			if g.pass(func() { g.shut = !g.holding || waited > longGrace }); g.shut {
				if g.scratch != "" {
					os.Remove(g.scratch)
				}
				return exitNegative, c.ctx.Err()
			}
		}
	}
}
