// Package random gives numbered streams of random numbers. Seeding is free, so each
// start has a stream of its own, and no result depends on which thread drew it.
package random

import (
	"math"
	"math/bits"
)

// A Stream is a sequence of random numbers (SplitMix64; Steele, Lea and Flood, 2014).
type Stream uint64

// New returns stream number index of a seed.
func New(seed uint64, index int) Stream {
	s := Stream(seed)
	s = Stream(s.next() ^ uint64(index)*0xd1342543de82ef95)
	return Stream(s.next())
}

// Fixed returns the stream for methods whose outcome should not depend on the user's seed.
func Fixed() Stream { return New(0, 0) }

func (s *Stream) next() uint64 {
	*s += 0x9e3779b97f4a7c15
	z := uint64(*s)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Uniform returns a number between two others.
func (s *Stream) Uniform(from, to float64) float64 {
	return from + (to-from)*(float64(int64(s.next()>>11))*0x1p-53)
}

// Signed returns a number of either sign, whose size is between two others.
func (s *Stream) Signed(from, to float64) float64 {
	return math.Copysign(s.Uniform(from, to), s.Uniform(-1, 1))
}

// Below returns a whole number from 0 up to n-1.
func (s *Stream) Below(n int) int {
	high, _ := bits.Mul64(s.next(), uint64(n))
	return int(high)
}

// OneIn reports true once in n times.
func (s *Stream) OneIn(n int) bool { return s.Below(n) == 0 }

// Normal is near enough to a standard Gaussian for hops: the sum of three uniform numbers.
func (s *Stream) Normal() float64 {
	const mask = 1<<21 - 1
	z := int64(s.next() >> 1)
	return float64(z&mask+z>>21&mask+z>>42)*0x1p-20 - 3
}

// Magnitude is log-uniform between two powers of ten.
func (s *Stream) Magnitude(from, to float64) float64 {
	// The bits of a float64 are near enough to its logarithm, and far cheaper than Exp.
	return math.Float64frombits(uint64(int64((1023 + math.Ln10/math.Ln2*s.Uniform(from, to)) * 0x1p52)))
}
