package lanes

// A Shape runs the algebra of a descent on blocks laid out as
// [variable][lane]. Coefficients and sums have one number for each lane. With
// a single lane the same kernels run along the variables instead.
//
// Blocks come from [Make]. An operand called shared may be a whole block, or
// a [Shape.Constant] when it is the same for every variable.
type Shape struct {
	lanes, size int
	width       int         // lanes as the kernels see them
	spread      [][]float64 // a single lane's coefficients and sums, at that width
}

// NewShape returns the shape of blocks with the given number of variables.
// lanes is 1, or a power of two from [Group] up.
func NewShape(variables, lanes int) *Shape {
	s := &Shape{lanes: lanes, size: Pad(variables * lanes), width: lanes}
	if lanes == 1 {
		s.width = Group
		if variables >= 512 {
			s.width = 8 * Group // enough separate sums to hide the latency of adding
		}
	}
	for range 4 {
		s.spread = append(s.spread, Make(s.width))
	}
	return s
}

// Block returns a block of zeros.
func (s *Shape) Block() []float64 { return Make(s.size) }

// Constant returns a shared operand that is x everywhere.
func (s *Shape) Constant(x float64) []float64 {
	row := Make(s.width)
	Fill(row, x)
	return row
}

// A sweep holds the extent of one kernel call, and the masks that wrap an
// index into its per-lane and its shared operands.
type sweep struct{ size, lane, shared int }

func (s *Shape) sweep(shared []float64) sweep {
	if len(shared) < s.size {
		return sweep{s.size, s.width - 1, s.width - 1}
	}
	return sweep{s.size, s.width - 1, -1}
}

// in returns per-lane coefficients as the kernels read them, using scratch row k.
func (s *Shape) in(k int, coefficients []float64) []float64 {
	if s.lanes > 1 {
		return coefficients
	}
	Fill(s.spread[k], coefficients[0])
	return s.spread[k]
}

// out returns the row that a kernel adds to in place of sums; fold completes the addition.
func (s *Shape) out(k int, sums []float64) []float64 {
	if s.lanes > 1 {
		return sums
	}
	clear(s.spread[k])
	return s.spread[k]
}

func (s *Shape) fold(k int, sums []float64) {
	if s.lanes == 1 {
		sums[0] += Sum(s.spread[k])
	}
}

// Project sets q to the gradient, with zeros for the variables that it presses
// against a bound, and adds q·next to sum.
func (s *Shape) Project(sum, q, x, grad, next, lower, upper []float64) {
	project(s.sweep(lower), s.out(0, sum), q, x, grad, next, lower, upper)
	s.fold(0, sum)
}

// Eliminate subtracts weight*v from q, then adds q·next to sum.
func (s *Shape) Eliminate(sum, weight, q, v, next []float64) {
	eliminate(s.sweep(nil), s.out(0, sum), s.in(1, weight), q, v, next)
	s.fold(0, sum)
}

// Precondition subtracts weight*v from q, multiplies q by factor and the
// shared diagonal metric, then adds q·v to weight.
func (s *Shape) Precondition(weight, factor, q, v, metric []float64) {
	before := s.spread[1]
	if s.lanes > 1 {
		copy(before, weight)
	}
	s.in(1, weight)
	precondition(s.sweep(metric), s.out(0, weight), before, s.in(2, factor), q, v, metric)
	s.fold(0, weight)
}

// Advance sets trial to x + length*(q - weight*v), within the shared bounds.
// Variables that the gradient presses against a bound stay on it.
func (s *Shape) Advance(length, weight, trial, x, grad, q, v, lower, upper []float64) {
	advance(s.sweep(lower), s.in(0, length), s.in(1, weight), trial, x, grad, q, v, lower, upper)
}

// Measure adds up the products of the step s = trial - x and the change y in
// the gradient: grad·s, s·y, y·metric·y and s·s/metric. y is zero where s is.
func (s *Shape) Measure(gs, sy, yy, ss, x, grad, trial, trialGrad, metric []float64) {
	measure(s.sweep(metric), s.out(0, gs), s.out(1, sy), s.out(2, yy), s.out(3, ss), x, grad, trial, trialGrad, metric)
	s.fold(0, gs)
	s.fold(1, sy)
	s.fold(2, yy)
	s.fold(3, ss)
}

// Commit stores the pair of [Shape.Measure] times weight, or zeros unless the
// weight is positive. Unless it is negative, x and grad become the trial's.
func (s *Shape) Commit(weight, step, change, x, grad, trial, trialGrad []float64) {
	commit(s.sweep(nil), s.in(0, weight), step, change, x, grad, trial, trialGrad)
}
