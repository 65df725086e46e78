package descent

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/nadir/nadir/internal/lanes"
)

// A band preconditions a large problem. Chains of terms or of constraints make the Hessian too
// ill-conditioned for plain conjugate gradients, but in the right order they also
// put it in a narrow band, which a few products reveal. What lies outside
// the band, such as a row or a variable that touches all others, only costs iterations.
type band struct {
	l               *lagrangian // may be nil
	order           []int       // the variables: those in the band, then the hubs, which are in many rows
	inside, width   int         // how many are in the band; its diagonals above the main one
	long            []bool      // by row
	entries, factor []float64
	cholesky        blas64.TriangularBand
	work            []float64
}

const (
	longRow    = 40 // variables in a row, or rows of a variable, past which it stays out of the band
	mostHubs   = 16
	widestBand = 140
)

func newBand(l *lagrangian) *band {
	b := &band{l: l, long: make([]bool, l.m)}
	variablesOf, rowsOf := make([][]int, l.m), make([][]int, l.n)
	l.c.Reads(func(row, i int) {
		if b.long[row] = b.long[row] || i < 0 || len(variablesOf[row]) == longRow; !b.long[row] && !slices.Contains(variablesOf[row], i) {
			variablesOf[row] = append(variablesOf[row], i)
		}
	})
	for row, variables := range variablesOf {
		for _, i := range variables {
			if !b.long[row] {
				rowsOf[i] = append(rowsOf[i], row)
			}
		}
	}
	var hubs []int
	place := slices.Repeat([]int{-1}, l.n)
	for i, rows := range rowsOf {
		if len(rows) > longRow && len(hubs) < mostHubs {
			hubs, place[i] = append(hubs, i), l.n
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
					if place[i] < l.n {
						b.width = max(b.width, place[i]-k)
					}
				}
			}
		}
		return b.order[first:]
	}
	for root := range l.n {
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
	if b.width = min(2*b.width+1, b.width+4); b.width > widestBand {
		b.width = 0
	}
	b.inside, b.order = len(b.order), append(b.order, hubs...)
	return b.allocate()
}

func (b *band) allocate() *band {
	n := len(b.order)
	b.entries, b.factor, b.work = make([]float64, n*(b.width+1)), make([]float64, n*(b.width+1)), make([]float64, n)
	return b
}

// naturalBand returns a band that is the whole Hessian at x, with the variables in their own order, or nil if no narrow one is.
func naturalBand(k *krylov, x []float64) *band {
	s, width := k.s, 0
	// How far a few variables reach shows the width; a random product then confirms it.
	for _, i := range []int{s.n / 7, s.n / 2, s.n/2 + 1, s.n - 2} {
		clear(k.stretch)
		k.stretch[i] = 1
		s.count()
		s.products(k.image, x, k.stretch)
		for other, entry := range k.image {
			if entry != 0 {
				width = max(width, i-other, other-i)
			}
		}
	}
	if width == 0 || width > longRow || width*s.n > 4_000_000 {
		return nil
	}
	b := &band{inside: s.n, width: width, order: make([]int, s.n)}
	for i := range b.order {
		b.order[i] = i
	}
	b.allocate().update(k, x, k.search)
	for i := range k.stretch {
		k.stretch[i] = s.scale[i] * s.random.uniform(-1, 1)
	}
	s.count()
	s.products(k.image, x, k.stretch)
	size := lanes.Dot(k.image, k.image)
	blas64.Sbmv(-1, blas64.SymmetricBand{Uplo: blas.Upper, N: s.n, K: width, Stride: width + 1, Data: b.entries},
		blas64.Vector{N: s.n, Inc: 1, Data: k.stretch}, 1, blas64.Vector{N: s.n, Inc: 1, Data: k.image})
	if !(lanes.Dot(k.image, k.image) <= 1e-6*size) {
		return nil
	}
	return b
}

// update finds the band at x, and stores its diagonal. It takes one product for each
// comb of variables that are too far apart to share a row, and one for each hub.
func (b *band) update(k *krylov, x, diagonal []float64) {
	if b.l != nil {
		b.l.muted = b.long
		defer func() { b.l.muted = nil }()
	}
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
			k.stretch[b.order[a]] = k.s.scale[b.order[a]] * float64(1-2*k.s.random.below(2))
		}
		k.s.count()
		k.s.products(k.image, x, k.stretch)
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
	for shift, ok := damping, false; !ok && shift < 1e30; shift = max(10*shift, 1e-10) {
		for a, i := range b.order {
			for d := range min(size, len(b.order)-a) {
				if entry := b.entries[a*size+d] * units[i] * units[b.order[a+d]]; finite(entry) {
					b.factor[a*size+d] = entry
				} else {
					b.factor[a*size+d] = 0
				}
			}
			if b.factor[a*size] += shift; units[i] == 0 || b.entries[a*size] == 0 {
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
