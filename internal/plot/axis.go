package plot

import (
	"math"
	"strconv"

	"github.com/nadir/nadir/internal/format"
)

type tick struct {
	at    float64
	label string
}

// place returns how far along the axis x lies, from 0 to 1 inside it.
func (a Axis) place(x float64) float64 { return max(-1e6, min((x/2-a.Lo/2)/(a.Hi/2-a.Lo/2), 1e6)) }

// fitted returns a with a range that shows the values, if it has none.
func (a Axis) fitted(lists ...[]float64) Axis {
	if a.Lo < a.Hi {
		return a
	}
	a.Lo, a.Hi = math.Inf(1), math.Inf(-1)
	for _, list := range lists {
		for _, x := range list {
			if finite(x) {
				a.Lo, a.Hi = min(a.Lo, max(x, -1e307)), max(a.Hi, min(x, 1e307))
			}
		}
	}
	margin := (a.Hi - a.Lo) / 25
	if a.Lo > a.Hi {
		a.Lo, a.Hi, margin = 0, 0, 1
	} else if !(margin > 1e-13*math.Abs(a.Lo)+1e-300) {
		margin = max(math.Abs(a.Lo)/10, 1)
	}
	a.Lo, a.Hi = a.Lo-margin, a.Hi+margin
	return a
}

// ticks returns round numbers on the axis: at most about that many.
func (a Axis) ticks(most int) (ticks []tick) {
	rough := (a.Hi/2 - a.Lo/2) / float64(max(most, 2)) * 2
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, multiple := range []float64{1, 2, 5, 10} {
		if step*multiple >= rough {
			step *= multiple
			break
		}
	}
	if a.Log {
		step = max(step, 1)
	}
	for k := math.Ceil(a.Lo/step - 1e-9); k*step <= a.Hi+step*1e-9 && len(ticks) < 50; k++ {
		label := number(k*step, int(math.Log10(max(math.Abs(k), 1)))+2)
		if a.Log {
			label = number(math.Pow(10, k*step), 1)
		}
		ticks = append(ticks, tick{k * step, label})
	}
	if len(ticks) < 2 && most < 6 { // one tick gives no scale
		return a.ticks(most + 1)
	}
	return ticks
}

// number writes x with at most that many significant digits.
func number(x float64, digits int) string {
	x = format.Round(x, digits)
	if size := math.Abs(x); size == 0 || size >= 1e-3 && (size < 1e5 || size < math.Pow10(digits+2)) {
		return strconv.FormatFloat(x+0, 'f', -1, 64)
	}
	return format.Scientific(x)
}
