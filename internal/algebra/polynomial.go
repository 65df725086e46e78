// Package algebra finds, in exact arithmetic, the few values that a variable can take at the roots of a system.
//
// Intervals say little about a box that is infinite, or that holds a multiple root. But where the equations are
// polynomials, a Gröbner basis gives an equation in each variable alone, and Sturm's theorem finds all its real roots.
package algebra

import (
	"cmp"
	"math/big"
	"slices"
)

// mostVariables bounds those of a polynomial. Few systems with more have a basis that is worth the wait.
const mostVariables = 14

// A monomial is a product of variables.
type monomial struct {
	degree int16
	powers [mostVariables]uint8
}

func variable(i int) (m monomial) {
	m.degree, m.powers[i] = 1, 1
	return m
}

// compare is the graded reverse lexicographic order.
func (m monomial) compare(other monomial) int {
	if m.degree != other.degree {
		return cmp.Compare(m.degree, other.degree)
	}
	for i := mostVariables - 1; i >= 0; i-- {
		if m.powers[i] != other.powers[i] {
			return cmp.Compare(other.powers[i], m.powers[i])
		}
	}
	return 0
}

func (m monomial) times(other monomial) monomial {
	m.degree += other.degree
	for i, power := range other.powers {
		m.powers[i] += power
	}
	return m
}

func (m monomial) over(other monomial) monomial {
	m.degree -= other.degree
	for i, power := range other.powers {
		m.powers[i] -= power
	}
	return m
}

func (m monomial) divides(other monomial) bool {
	if m.degree > other.degree {
		return false
	}
	for i, power := range m.powers {
		if power > other.powers[i] {
			return false
		}
	}
	return true
}

func (m monomial) lcm(other monomial) (both monomial) {
	for i, power := range m.powers {
		both.powers[i] = max(power, other.powers[i])
		both.degree += int16(both.powers[i])
	}
	return both
}

// A polynomial has its terms in falling order. Their coefficients are never changed, and never zero.
type polynomial []term

type term struct {
	monomial
	coefficient *big.Int
}

var one = big.NewInt(1)

// A ring does the arithmetic, and gives up by panicking with [exhausted] when its budget is spent.
type ring struct {
	budget  int // in products of machine words
	scratch [2]big.Int
}

type exhausted struct{}

// highestDegree keeps powers within a byte, and eliminants short.
const highestDegree = 100

func (r *ring) spend(work int) {
	const overhead = 30 // of an operation on short numbers
	if r.budget -= work + overhead; r.budget < 0 {
		panic(exhausted{})
	}
}

func (r *ring) product(a, b *big.Int) *big.Int {
	if r.spend(len(a.Bits()) * len(b.Bits())); a.IsInt64() && a.Int64() == 1 {
		return b
	}
	return new(big.Int).Mul(a, b)
}

// combine returns a*p + b*shift*q.
func (r *ring) combine(a *big.Int, p polynomial, b *big.Int, shift monomial, q polynomial) polynomial {
	if len(q) > 0 && shift.degree+q[0].degree > highestDegree {
		panic(exhausted{})
	}
	sum := make(polynomial, 0, len(p)+len(q))
	for _, t := range q {
		m, c := t.times(shift), r.product(b, t.coefficient)
		for ; len(p) > 0 && p[0].compare(m) > 0; p = p[1:] {
			sum = append(sum, term{p[0].monomial, r.product(a, p[0].coefficient)})
		}
		if len(p) > 0 && p[0].monomial == m {
			c, p = new(big.Int).Add(c, r.product(a, p[0].coefficient)), p[1:]
		}
		if c.Sign() != 0 {
			sum = append(sum, term{m, c})
		}
	}
	for _, t := range p {
		sum = append(sum, term{t.monomial, r.product(a, t.coefficient)})
	}
	return sum
}

func (r *ring) multiply(p, q polynomial) (product polynomial) {
	for _, t := range p {
		product = r.combine(one, product, t.coefficient, t.monomial, q)
	}
	return product
}

func (r *ring) gcd(a, b *big.Int) *big.Int {
	const dearer = 8 // than a product
	r.spend(dearer * (len(a.Bits()) + dearer) * (len(b.Bits()) + 1))
	return new(big.Int).GCD(nil, nil, a, b)
}

// primitive divides p by the positive factor that its coefficients share.
func (r *ring) primitive(p polynomial) polynomial {
	common := new(big.Int)
	for _, t := range p {
		if common = r.gcd(t.coefficient, common); common.BitLen() == 1 {
			return p
		}
	}
	p = slices.Clone(p)
	for k, t := range p {
		p[k].coefficient = new(big.Int).Quo(t.coefficient, common)
	}
	return p
}

// cancel removes term k from a positive multiple of p, by a multiple of q, whose leading monomial divides it.
func (r *ring) cancel(p polynomial, k int, q polynomial) polynomial {
	common := r.gcd(p[k].coefficient, q[0].coefficient)
	if q[0].coefficient.Sign() < 0 {
		common.Neg(common)
	}
	b := new(big.Int).Quo(p[k].coefficient, common)
	return r.combine(new(big.Int).Quo(q[0].coefficient, common), p, b.Neg(b), p[k].over(q[0].monomial), q)
}

// remainder returns a positive multiple of what is left of p after division by some others.
func (r *ring) remainder(p polynomial, divisors []polynomial) polynomial {
	for k := 0; k < len(p); {
		r.spend(len(divisors))
		if d := slices.IndexFunc(divisors, func(q polynomial) bool { return q[0].divides(p[k].monomial) }); d >= 0 {
			p = r.cancel(p, k, divisors[d])
		} else {
			k++
		}
	}
	return r.primitive(p)
}
