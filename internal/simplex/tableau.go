package simplex

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/sparse"
)

// A tableau gives each basic variable in terms of the nonbasic ones. Variable n+i is the value of row i.
type tableau struct {
	n, m               int
	rows               sparse.Pattern
	entries            []float64
	cost, lower, upper []float64 // by variable

	basic, nonbasic []int       // the variable of each row, and of each column
	table           [][]float64 // by row
	norms           []float64   // 1 plus each row's squared length, or 0 if that is not known
	reduced         []float64   // the cost's own row
	x               []float64   // by variable
	work            []float64   // by column
	sweeps          int         // of a row, by all pivots
	age             int         // pivots since the table was last made from the entries
}

// negligible is an entry that is only what rounding has left of a zero, beside entries near 1.
const negligible = 1e-14

// reset makes every row basic.
func (t *tableau) reset() {
	if t.reduced == nil {
		width := lanes.Pad(t.n)
		memory := lanes.Make(t.m * width)
		for i := range t.m {
			t.table = append(t.table, memory[i*width:][:width]) // the padding stays zero
		}
		t.basic, t.nonbasic, t.norms = make([]int, t.m), make([]int, t.n), make([]float64, t.m)
		t.reduced, t.work, t.x = lanes.Make(width), lanes.Make(width), make([]float64, t.n+t.m)
	} else {
		for _, row := range t.table {
			clear(row)
		}
	}
	for i, row := range t.table {
		sparse.AddScaled(row, 1, t.rows.Line(i), t.rows.Of(t.entries, i))
		t.basic[i], t.norms[i] = t.n+i, 0
	}
	for q := range t.nonbasic {
		t.nonbasic[q] = q
	}
}

// pivot exchanges the variable of row r with that of column q.
func (t *tableau) pivot(r, q int) {
	row := t.table[r]
	inverse := 1 / row[q]
	lanes.Scale(row, -inverse)
	row[q] = inverse
	eliminate := func(other []float64) (changed bool) {
		factor := other[q]
		other[q] = 0
		changed = math.Abs(factor) > negligible
		if changed {
			lanes.AddScaled(other, factor, row)
		}
		return changed
	}
	for i, other := range t.table {
		if i == r {
			continue
		}
		if changed := eliminate(other); changed {
			t.norms[i] = 0
			t.sweeps++
		}
	}
	eliminate(t.reduced)
	t.basic[r], t.nonbasic[q], t.norms[r] = t.nonbasic[q], t.basic[r], 0
	t.age++
}

// enter makes the variable of column q basic, in the allowed row that has its largest entry. It reports whether there is one.
func (t *tableau) enter(q int, weight func(variable int) float64) bool {
	best, most := -1, tight
	for i, row := range t.table {
		if size := math.Abs(row[q]) * weight(t.basic[i]); size > most {
			best, most = i, size
		}
	}
	if best >= 0 {
		t.pivot(best, q)
	}
	return best >= 0
}

func (t *tableau) isFree(j int) bool { return math.IsInf(t.lower[j], 0) && math.IsInf(t.upper[j], 0) }

// crash makes the free variables basic, which they then stay. Equations make way first, since they will never return.
func (t *tableau) crash() {
	for q := range t.n {
		if t.isFree(q) {
			t.enter(q, func(j int) float64 {
				switch {
				case t.isFree(j):
					return 0
				case t.lower[j] == t.upper[j]:
					return 10
				}
				return 1
			})
		}
	}
}

// refactor makes the table again from the entries, which sheds the rounding of earlier pivots.
func (t *tableau) refactor() {
	wasBasic := make([]bool, t.n+t.m)
	for _, j := range t.basic {
		wasBasic[j] = true
	}
	t.reset()
	for q := range t.n {
		if wasBasic[q] {
			t.enter(q, func(j int) float64 {
				if wasBasic[j] {
					return 0
				}
				return 1
			})
		}
	}
	t.age = 0
}

// price finds the reduced costs, and then corrects them by what the entries show to be left over.
func (t *tableau) price(cost []float64) {
	left := slices.Clone(cost)
	clear(t.reduced)
	for pass := range 2 {
		for q, j := range t.nonbasic {
			t.reduced[q] += left[j]
		}
		for i, j := range t.basic {
			if left[j] != 0 {
				lanes.AddScaled(t.reduced, left[j], t.table[i])
			}
		}
		if pass == 1 {
			break
		}
		// The cost less the reduced costs should be a sum of the equations that define the rows.
		copy(left, cost)
		for q, j := range t.nonbasic {
			left[j] -= t.reduced[q]
		}
		for i := range t.m {
			if multiple := left[t.n+i]; multiple != 0 {
				sparse.AddScaled(left, multiple, t.rows.Line(i), t.rows.Of(t.entries, i))
				left[t.n+i] = 0
			}
		}
	}
}

// evaluate finds the basic variables from the others, with one step of iterative refinement. It returns the
// worst residual of a row's equation before that, relative to its terms, which shows how far the table has drifted.
func (t *tableau) evaluate() (drift float64) {
	for q, j := range t.nonbasic {
		t.work[q] = t.x[j]
	}
	for i, j := range t.basic {
		t.x[j] = lanes.Dot(t.table[i], t.work)
	}
	residuals, size := make([]float64, t.n+t.m), 0.0
	for _, x := range t.x {
		size = greater(size, math.Abs(x))
	}
	for i := range t.m {
		residuals[t.n+i] = sparse.Dot(t.rows.Line(i), t.rows.Of(t.entries, i), t.x) - t.x[t.n+i]
		drift = greater(drift, math.Abs(residuals[t.n+i])/size)
	}
	for q, j := range t.nonbasic {
		t.work[q] = residuals[j]
	}
	for i, j := range t.basic {
		t.x[j] += residuals[j] - lanes.Dot(t.table[i], t.work)
	}
	return drift
}

func (t *tableau) norm(i int) float64 {
	if t.norms[i] == 0 {
		t.norms[i] = 1 + lanes.Dot(t.table[i], t.table[i])
	}
	return t.norms[i]
}
