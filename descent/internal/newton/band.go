package newton

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/lanes"
)

// A band preconditions a large problem. Chains of terms or of constraints make the Hessian too
// ill-conditioned for plain conjugate gradients, but in the right order they also
// put it in a narrow band, which a few products reveal. What lies outside
// the band, such as a row or a variable that touches all others, only costs iterations.
type band struct {
	products        func(product, x, v []float64) // of the part of the Hessian that it holds
	order           []int                         // the variables: those in the band, then the hubs, which are in many rows
	inside, width   int                           // how many are in the band; its diagonals above the main one
	entries, factor []float64
	cholesky        blas64.TriangularBand
	work, guided    []float64
}

const (
	longRow    = 40 // variables in a row, or rows of a variable, past which it stays out of the band
	mostHubs   = 16
	widestBand = 140

	mostEntries = 4_000_000 // of a band that is only a guess
	wholeness   = 1e-3      // of a product: what may lie outside a band that counts as the whole Hessian
	leastShift  = 1e-10     // that is worth adding to a unit diagonal
	mostShift   = 1e30
)

// rowBand orders the variables by the rows that they share.
func rowBand(f Penalty, rows problem.Rows) *band {
	n, long := f.Dim(), make([]bool, rows.Len())
	b := &band{products: f.ProductsWithout(long)}
	variablesOf, rowsOf := make([][]int, rows.Len()), make([][]int, n)
	rows.Reads(func(row, i int) {
		long[row] = long[row] || i < 0 || len(variablesOf[row]) == longRow
		if !long[row] && !slices.Contains(variablesOf[row], i) {
			variablesOf[row] = append(variablesOf[row], i)
		}
	})
	for row, variables := range variablesOf {
		for _, i := range variables {
			if !long[row] {
				rowsOf[i] = append(rowsOf[i], row)
			}
		}
	}
	var hubs []int
	place := slices.Repeat([]int{-1}, n)
	for i, rows := range rowsOf {
		if len(rows) > longRow && len(hubs) < mostHubs {
			hubs, place[i] = append(hubs, i), n
		}
	}
	// Cuthill and McKee's order: breadth first, from the far end of a first sweep.
	sweep := func(root int) []int {
		first := len(b.order)
		place[root], b.order = first, append(b.order, root)
		for k := first; k < len(b.order); k++ {
			for _, row := range rowsOf[b.order[k]] {
				for _, i := range variablesOf[row] {
					if place[i] < 0 {
						place[i], b.order = len(b.order), append(b.order, i)
					}
					if place[i] < n {
						b.width = max(b.width, place[i]-k)
					}
				}
			}
		}
		return b.order[first:]
	}
	for root := range n {
		if width := b.width; place[root] < 0 {
			trial := sweep(root)
			for _, i := range trial {
				place[i] = -1
			}
			b.order, b.width = b.order[:len(b.order)-len(trial)], width
			sweep(trial[len(trial)-1])
		}
	}
	// The objective often couples the same variables, or the next along. A wide band is not worth its cost.
	b.width = min(2*b.width+1, b.width+4)
	if b.width > widestBand {
		b.width = 0
	}
	b.inside, b.order = len(b.order), append(b.order, hubs...)
	return b.allocate()
}

func (b *band) allocate() *band {
	n := len(b.order)
	b.entries, b.factor, b.work = make([]float64, n*(b.width+1)), make([]float64, n*(b.width+1)), make([]float64, n)
	b.guided = lanes.Make(n)
	return b
}

// naturalBand returns a band that is the whole Hessian at x, with the variables in their own order, or nil if no narrow one is.
func naturalBand(k *krylov, x []float64) *band {
	s, width := k.s, 0
	// How far a few variables reach shows the width; a random product then confirms it.
	for _, i := range []int{s.N / 7, s.N / 2, s.N/2 + 1, s.N - 2} {
		clear(k.stretch)
		k.stretch[i] = 1
		s.Product(k.image, x, k.stretch)
		for other, entry := range k.image {
			if entry != 0 {
				width = max(width, i-other, other-i)
			}
		}
	}
	if width == 0 || width > longRow || width*s.N > mostEntries {
		return nil
	}
	b := &band{products: s.Objective.HessianProducts(), inside: s.N, width: width, order: make([]int, s.N)}
	for i := range b.order {
		b.order[i] = i
	}
	b.allocate().update(k, x, k.search)
	for i := range k.stretch {
		k.stretch[i] = s.Scale[i] * s.Random.Uniform(-1, 1)
	}
	s.Product(k.image, x, k.stretch)
	size := lanes.Dot(k.image, k.image)
	blas64.Sbmv(-1, blas64.SymmetricBand{Uplo: blas.Upper, N: s.N, K: width, Stride: width + 1, Data: b.entries},
		blas64.Vector{N: s.N, Inc: 1, Data: k.stretch}, 1, blas64.Vector{N: s.N, Inc: 1, Data: k.image})
	if !(lanes.Dot(k.image, k.image) <= wholeness*wholeness*size) {
		return nil
	}
	return b
}

// update finds the band at x, and stores its diagonal. It takes one product for each
// comb of variables that are too far apart to share a row, and one for each hub.
func (b *band) update(k *krylov, x, diagonal []float64) {
	clear(b.entries)
	stride := cmp.Or(min(2*b.width+1, b.inside), 1)
	if b.width == 0 {
		stride = 7
	}
	for comb := range stride + len(b.order) - b.inside {
		first, end := comb, b.inside
		if comb >= stride {
			first = b.inside + comb - stride
			end = first + 1
		}
		clear(k.stretch)
		for a := first; a < end; a += stride {
			k.stretch[b.order[a]] = k.s.Scale[b.order[a]] * float64(1-2*k.s.Random.Below(2))
		}
		k.s.Charge()
		b.products(k.image, x, k.stretch)
		for a := first; a < end; a += stride {
			for d := 0; d <= b.width && a+d < end; d++ {
				b.entries[a*(b.width+1)+d] = k.image[b.order[a+d]] / k.stretch[b.order[a]]
			}
			diagonal[b.order[a]] = b.entries[a*(b.width+1)]
		}
	}
}

// prepare factors the band in the given units, with at least the given damping.
func (b *band) prepare(units []float64, damping float64) {
	size := b.width + 1
	for shift, ok := damping, false; !ok && shift < mostShift; shift = max(10*shift, leastShift) {
		for a, i := range b.order {
			for d := range min(size, len(b.order)-a) {
				if entry := b.entries[a*size+d] * units[i] * units[b.order[a+d]]; finite(entry) {
					b.factor[a*size+d] = entry
				} else {
					b.factor[a*size+d] = 0
				}
			}
			b.factor[a*size] += shift
			if units[i] == 0 || b.entries[a*size] == 0 {
				b.factor[a*size] = 1 + shift
			}
		}
		b.cholesky, ok = lapack64.Pbtrf(blas64.SymmetricBand{Uplo: blas.Upper, N: len(b.order), K: b.width, Stride: size, Data: b.factor})
	}
}

func (b *band) solve(solution, right []float64) {
	for a, i := range b.order {
		b.work[a] = right[i]
	}
	lapack64.Pbtrs(b.cholesky, blas64.General{Rows: len(b.order), Cols: 1, Stride: 1, Data: b.work})
	for a, i := range b.order {
		solution[i] = b.work[a]
	}
}
