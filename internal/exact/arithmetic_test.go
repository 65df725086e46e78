package exact

import (
	"math/big"
	"testing"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/precise"
)

// A primitive's tests pin its first sixteen digits. An error in the later ones would show in a difference quotient, against the table's slope.
func TestEveryPrimitiveHasAllItsDigits(t *testing.T) {
	const bits, step, agreed = 1200, -380, 700
	in := &Arithmetic{Bits: bits}
	for i := range op.Table {
		o, checked := &op.Table[i], 0
		for _, x := range []string{"3/10", "-7/9", "13/7", "-37/5", "417/11"} {
			fraction, _ := new(big.Rat).SetString(x)
			args := []number{new(big.Float).SetPrec(bits).SetRat(fraction), precise.Div(in.Exact(5), in.Exact(3))}
			if o.Name == "polygamma" {
				args = []number{in.Exact(2), args[0]}
			}
			args = args[:o.Arity()]
			value := slopes{in}.Apply(o, args...)
			for k := range args {
				at := func(sign float64) number {
					moved := append([]number{}, args...)
					moved[k] = precise.Add(args[k], precise.Shift(in.Exact(sign), step))
					return slopes{in}.Apply(o, moved...)
				}
				if value == nil || at(1) == nil || o == op.Hold {
					continue
				}
				quotient := precise.Shift(precise.Sub(at(1), at(-1)), -step-1)
				slope := graph.Slope(slopes{in}, o, k, args[0], args[len(args)-1], value)
				if checked++; precise.Exponent(precise.Sub(quotient, slope)) > max(precise.Exponent(value), precise.Exponent(slope), -bits)-agreed {
					t.Errorf("%s at %s: the slope by argument %d is off by %.3g", o.Name, x, k, precise.Sub(quotient, slope))
				}
			}
		}
		if checked == 0 && o != op.Hold {
			t.Errorf("%s has no precise value anywhere", o.Name)
		}
	}
}
