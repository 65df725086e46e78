package newton

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/nadir/nadir/internal/lanes"
)

// A band preconditions a large problem. Chains of terms make the Hessian too ill-conditioned
// for plain conjugate gradients, but they also put it in a narrow band, which a few products reveal.
type band struct {
	n, width        int // its diagonals above the main one
	entries, factor []float64
	cholesky        blas64.TriangularBand
	guided          []float64
}

// findBand returns a band that is the whole Hessian at x, or nil if no narrow one is.
func findBand(k *krylov, x []float64) *band {
	const (
		widest, mostEntries = 40, 4_000_000 // beyond which it costs more than the iterations that it saves
		wholeness           = 1e-3          // of a product: what may lie outside
	)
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
	if width == 0 || width > widest || width*s.N > mostEntries {
		return nil
	}
	b := &band{n: s.N, width: width, entries: make([]float64, s.N*(width+1)), factor: make([]float64, s.N*(width+1)), guided: lanes.Make(s.N)}
	b.update(k, x, k.search)
	for i := range k.stretch {
		k.stretch[i] = s.Scale[i] * s.Random.Uniform(-1, 1)
	}
	s.Product(k.image, x, k.stretch)
	size := lanes.Norm(k.image)
	blas64.Sbmv(-1, b.matrix(b.entries), blas64.Vector{N: s.N, Inc: 1, Data: k.stretch}, 1, blas64.Vector{N: s.N, Inc: 1, Data: k.image})
	if !(lanes.Norm(k.image) <= wholeness*size) {
		return nil
	}
	return b
}

func (b *band) matrix(data []float64) blas64.SymmetricBand {
	return blas64.SymmetricBand{Uplo: blas.Upper, N: b.n, K: b.width, Stride: b.width + 1, Data: data}
}

// update finds the band at x, and stores its diagonal. It takes one product for each comb of variables that are too far apart to meet.
func (b *band) update(k *krylov, x, diagonal []float64) {
	stride := 2*b.width + 1
	for comb := range stride {
		clear(k.stretch)
		for i := comb; i < b.n; i += stride {
			k.stretch[i] = k.s.Scale[i]
		}
		k.s.Product(k.image, x, k.stretch)
		for i := comb; i < b.n; i += stride {
			for d := range min(b.width+1, b.n-i) {
				b.entries[i*(b.width+1)+d] = k.image[i+d] / k.stretch[i]
			}
			diagonal[i] = b.entries[i*(b.width+1)]
		}
	}
}

// prepare factors the band in the given units, with at least the given damping.
func (b *band) prepare(units []float64, damping float64) {
	size := b.width + 1
	for shift, ok := damping, false; !ok && shift < mostDamping; shift = max(10*shift, Softness) {
		for i, unit := range units {
			for d := range min(size, b.n-i) {
				b.factor[i*size+d] = 0
				if entry := b.entries[i*size+d] * unit * units[i+d]; finite(entry) {
					b.factor[i*size+d] = entry
				}
			}
			b.factor[i*size] += shift
			if unit == 0 || b.entries[i*size] == 0 {
				b.factor[i*size] = 1 + shift
			}
		}
		b.cholesky, ok = lapack64.Pbtrf(b.matrix(b.factor))
	}
}

func (b *band) solve(solution, right []float64) {
	copy(solution, right)
	lapack64.Pbtrs(b.cholesky, blas64.General{Rows: b.n, Cols: 1, Stride: 1, Data: solution})
}
