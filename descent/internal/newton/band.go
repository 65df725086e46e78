package newton

import (
	"math"

	"github.com/nadir/nadir/internal/lanes"
)

// A band is the Hessian of a chain of terms. That is too ill-conditioned for plain conjugate gradients, but a few products reveal it,
// and its factors give both Newton's step and the inertia. If something slight lies outside it, it is still a preconditioner.
type band struct {
	n, width        int       // its diagonals above the main one
	entries, factor []float64 // by row, from the diagonal on
	isWhole         bool
	shift           float64 // of the factor, or NaN if that is out of date
	isPositive      bool    // with that shift
}

// findBand returns a band of at most some width that is nearly the whole Hessian at x, or nil.
func findBand(k *krylov, x []float64, widest int) *band {
	const (
		mostEntries   = 16_000_000
		nearly, whole = 1e-3, 1e-11 // of a product: what may lie outside
	)
	// How far a few variables reach shows the width; a random product then confirms it.
	s, width := k.s, 0
	probes := []int{s.N / 7, s.N / 2, s.N/2 + 1, s.N - 2}
	clear(k.stretch)
	for _, i := range probes {
		k.stretch[i] = s.Random.Signed(0.5, 1)
	}
	s.Product(k.image, x, k.stretch)
	for other, entry := range k.image {
		if entry != 0 {
			nearest := s.N
			for _, i := range probes {
				nearest = min(nearest, max(i-other, other-i))
			}
			if width = max(width, nearest); width > widest {
				return nil
			}
		}
	}
	if width*s.N > mostEntries {
		return nil
	}
	b := &band{n: s.N, width: width, entries: lanes.Make(s.N * (width + 1)), factor: lanes.Make(s.N * (width + 1))}
	b.update(k, x)
	size := b.miss(k, x, s.Scale)
	if outside := lanes.Norm(k.image); outside <= nearly*size {
		b.isWhole = outside <= whole*size
		return b
	}
	return nil
}

func (b *band) diagonal(i int) float64 { return b.entries[i*(b.width+1)] }

// miss leaves in k.image what the band lacks of the product with a random vector of some sizes. It returns the length of that product.
func (b *band) miss(k *krylov, x, sizes []float64) float64 {
	v, image, size := k.stretch, k.image, b.width+1
	for i := range v {
		share := k.s.Random.Uniform(-0.5, 0.5)
		v[i] = sizes[i] * (share + math.Copysign(0.5, share))
	}
	k.s.Product(image, x, v)
	length := lanes.Norm(image)
	for i := range v {
		row := b.entries[i*size:][:min(size, b.n-i)]
		sum := row[0] * v[i]
		for d := 1; d < len(row); d++ {
			sum, image[i+d] = sum+row[d]*v[i+d], image[i+d]-row[d]*v[i]
		}
		image[i] -= sum
	}
	return length
}

// update finds the band at x. It takes one product for each comb of variables that are too far apart to meet.
func (b *band) update(k *krylov, x []float64) {
	stride, size := 2*b.width+1, b.width+1
	clear(k.stretch)
	for comb := range stride {
		for i := comb; i < b.n; i += stride {
			k.stretch[i] = k.s.Scale[i]
		}
		k.s.Product(k.image, x, k.stretch)
		for i := comb; i < b.n; i += stride {
			row, inverse := b.entries[i*size:][:min(size, b.n-i)], 1/k.stretch[i]
			for d := range row {
				row[d] = k.image[i+d] * inverse
			}
			k.stretch[i] = 0
		}
	}
	b.shift = math.NaN()
}

// factorize finds LDLᵀ of the band in some units, plus a shift, and reports whether that is positive. Each row of the factor has 1/D
// and then its row of DLᵀ. gonum's Pbtrf makes two calls for each row, which at these widths take ten times as long as the arithmetic.
func (b *band) factorize(units []float64, shift float64) bool {
	if shift == b.shift {
		return b.isPositive
	}
	b.shift, b.isPositive = shift, false
	size := b.width + 1
	for i, unit := range units {
		row, entries := b.factor[i*size:][:min(size, b.n-i)], b.entries[i*size:]
		for d := range row {
			if row[d] = entries[d] * unit * units[i+d]; !finite(row[d]) {
				row[d] = 0
			}
		}
		if row[0] += shift; unit == 0 {
			row[0] = 1
		}
		for up := min(b.width, i); up > 0; up-- {
			above := b.factor[(i-up)*size:][:min(size, b.n-i+up)]
			multiple := above[up] * above[0]
			for d, entry := range above[up:] {
				row[d] -= multiple * entry
			}
		}
		if !(row[0] > 0) {
			return false
		}
		row[0] = 1 / row[0]
	}
	b.isPositive = true
	return true
}

// solve replaces a right side by its solution.
func (b *band) solve(v []float64) {
	size := b.width + 1
	for i, x := range v {
		row := b.factor[i*size:][:min(size, b.n-i)]
		for d := 1; d < len(row); d++ {
			v[i+d] -= row[d] * row[0] * x
		}
	}
	for i := b.n - 1; i >= 0; i-- {
		row := b.factor[i*size:][:min(size, b.n-i)]
		x := v[i] * row[0]
		for d := len(row) - 1; d > 0; d-- {
			x -= row[d] * row[0] * v[i+d]
		}
		v[i] = x
	}
}

// certifies reports whether the Hessian at x has no soft direction: the band has none, even less what it may lack of that.
func (b *band) certifies(k *krylov, x []float64) bool {
	const safety = 100 // the errors in a row may have cancelled
	b.miss(k, x, k.unit)
	worst := 0.0
	for i, unit := range k.unit {
		if miss := math.Abs(lanes.ChainOf(unit, k.image[i])); !(miss <= worst) {
			if worst = miss; !finite(worst) {
				return false
			}
		}
	}
	return b.factorize(k.unit, -Softness-safety*worst)
}
