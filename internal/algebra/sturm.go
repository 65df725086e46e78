package algebra

import (
	"math"
	"math/big"

	"github.com/nadir/nadir/internal/interval"
)

// A Value is a range, as narrow as float64 allows, that holds Count distinct real roots.
type Value struct {
	interval.Interval
	Count int
}

// realRoots returns those of a polynomial in variable i alone, in order.
func (r *ring) realRoots(p polynomial, i int) (roots []Value) {
	chain := r.sturmChain(p, i)
	if common := chain[len(chain)-1]; common[0].degree > 0 { // each multiple root, once less often
		chain = r.sturmChain(r.quotient(p, common), i)
	}
	changes := func(at int64) (count int) {
		last := 0
		for _, q := range chain {
			if sign := r.signAt(q, ordinal(at)); sign != 0 {
				if sign == -last {
					count++
				}
				last = sign
			}
		}
		return count
	}
	// split finds the roots above lo and up to hi, given the changes of sign at each.
	var split func(lo, hi int64, atLo, atHi int)
	split = func(lo, hi int64, atLo, atHi int) {
		if atLo == atHi {
			return
		} else if middle := lo>>1 + hi>>1 + lo&hi&1; atLo-atHi > 1 && lo+1 < hi {
			atMiddle := changes(middle)
			split(lo, middle, atLo, atMiddle)
			split(middle, hi, atMiddle, atHi)
			return
		}
		side := r.signAt(chain[0], ordinal(hi))
		for side != 0 && lo+1 < hi {
			middle := lo>>1 + hi>>1 + lo&hi&1
			if sign := r.signAt(chain[0], ordinal(middle)); sign == -side {
				lo = middle
			} else {
				hi, side = middle, sign
			}
		}
		if side == 0 && atLo-atHi == 1 {
			lo = hi
		}
		roots = append(roots, Value{interval.Of(ordinal(lo), ordinal(hi)), atLo - atHi})
	}
	end := int64(math.Float64bits(math.Inf(1)))
	split(-end, end, changes(-end), changes(end))
	return roots
}

// ordinal returns the float64 that is so many from zero. Halving those counts finds any in 64 steps.
func ordinal(k int64) float64 {
	return math.Copysign(math.Float64frombits(uint64(max(k, -k))), float64(k))
}

func (r *ring) sturmChain(p polynomial, i int) []polynomial {
	chain := []polynomial{p}
	for next := derivative(p, i); len(next) > 0; {
		chain = append(chain, next)
		next = r.combine(one, nil, big.NewInt(-1), monomial{}, r.remainder(chain[len(chain)-2], chain[len(chain)-1:]))
	}
	return chain
}

// quotient returns p/q, where q is a factor of p.
func (r *ring) quotient(p, q polynomial) (quotient polynomial) {
	for q = r.primitive(q); len(p) > 0; {
		t := term{p[0].over(q[0].monomial), new(big.Int).Quo(p[0].coefficient, q[0].coefficient)}
		quotient, p = append(quotient, t), r.combine(one, p, new(big.Int).Neg(t.coefficient), t.monomial, q)
	}
	return quotient
}

// signAt returns that of a polynomial in one variable.
func (r *ring) signAt(p polynomial, x float64) int {
	if math.IsInf(x, 0) {
		return p[0].coefficient.Sign() * int(math.Pow(math.Copysign(1, x), float64(p[0].degree)))
	}
	// x is above/2^shift, and Horner's rule works on the polynomial times a power of that denominator.
	fraction, exponent := math.Frexp(x)
	above, shift := big.NewInt(int64(fraction*(1<<53))), 53-exponent
	sum, scaled := r.scratch[0].SetInt64(0), &r.scratch[1]
	for degree, top := p[0].degree, p[0].degree; degree >= 0; degree-- {
		sum.Lsh(scaled.Mul(sum, above), uint(max(-shift, 0)))
		if len(p) > 0 && p[0].degree == degree {
			sum.Add(sum, scaled.Lsh(p[0].coefficient, uint(max(shift, 0)*int(top-degree))))
			p = p[1:]
		}
		r.spend(2 * len(sum.Bits()))
	}
	return sum.Sign()
}
