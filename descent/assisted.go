package descent

// An assisted engine is for many variables, where L-BFGS may crawl for as many iterations
// on a problem that Newton's method finishes in a few, or the other way round. It stands
// between the engine and its source, and at ever longer intervals lets Newton's method try.
type assisted struct {
	*engine
	job       *job
	from      source
	solver    *solver // made on first use
	stretch   int     // iterations of L-BFGS at a time
	stretches int     // that a descent may have
	lanes     []round
}

// few is the most variables for which even a crawl is short.
const few = 50

func (j *job) newAssisted(width int) *assisted {
	return &assisted{engine: newEngine(j.space, width, j.f.Gradients(width)), job: j, lanes: make([]round, width),
		stretch: int(max(60, min(600, 6e8/j.stepCost(width))))}
}

func (a *assisted) reset(limit int, refitting bool) {
	a.engine.reset(a.stretch, refitting)
	a.stretches = limit / a.stretch
	clear(a.lanes)
}

func (a *assisted) run(from source, iterations int, done <-chan struct{}) bool {
	a.from = from
	return a.engine.run(a, iterations, done)
}

func (a *assisted) abandon(source) {
	a.stretches = 0
	a.engine.abandon(a)
}

func (a *assisted) start(lane int, x, size []float64) float64 {
	r := &a.lanes[lane]
	if r.count == 0 {
		return a.from.start(lane, x, size)
	}
	for i, y := range r.x {
		x[i], size[i] = y, a.space.scale[i]
	}
	return firstStep / 10
}

func (a *assisted) finish(lane int, end endpoint) {
	r := &a.lanes[lane]
	if r.count++; end.unfinished && r.count <= a.stretches {
		settled := false
		if r.count&(r.count-1) == 0 && r.count&0x55555555 != 0 { // a power of four
			end, settled = a.leap(end, r.count)
		}
		if !settled {
			r.x = append(r.x[:0], end.x...)
			return
		}
	}
	r.count = 0
	a.from.finish(lane, end)
}

// leap gives Newton's method about as many evaluations as L-BFGS has had.
func (a *assisted) leap(end endpoint, stretches int) (_ endpoint, settled bool) {
	if a.solver == nil {
		a.solver = newSolver(a.job.f, a.space, a.job.done)
	}
	s, p := a.solver, a.solver.newPoint()
	s.refresh()
	s.work, s.evaluations = 2*stretches*a.stretch, 0
	copy(p.x, end.x)
	s.evaluate(&p)
	settled = s.newton(&p, 12*stretches)
	a.evaluations += s.evaluations
	return endpoint{x: p.x, value: p.value, slack: 4 * p.noise}, settled
}
