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
		return a.logTicks(step)
	}
	for k := math.Ceil(a.Lo/step - 1e-9); k*step <= a.Hi+step*1e-9 && len(ticks) < 50; k++ {
		ticks = append(ticks, tick{k * step, number(k*step, int(math.Log10(max(math.Abs(k), 1)))+2)})
	}
	if len(ticks) < 2 && most < 6 { // one tick gives no scale
		return a.ticks(most + 1)
	}
	return ticks
}

// logTicks returns powers of ten about a step apart, and round numbers between them where there is room.
func (a Axis) logTicks(step float64) (ticks []tick) {
	multiples, low := []float64{1}, a.Lo
	switch {
	case a.Hi-a.Lo < 0.8:
		for _, t := range (Axis{Lo: math.Pow(10, a.Lo), Hi: math.Pow(10, a.Hi)}).ticks(int((a.Hi - a.Lo) / step)) {
			ticks = append(ticks, tick{math.Log10(t.at), t.label})
		}
		return ticks
	case step < 0.3:
		multiples = []float64{1, 2, 5}
	case step < 1 || a.Hi-a.Lo < 2:
		multiples = []float64{1, 3}
	}
	if step = max(step, 1); a.Zero != nil {
		ticks, low = []tick{{*a.Zero, "0"}}, *a.Zero+step/2
	}
	for power := math.Floor(low/step) * step; power <= a.Hi+1e-9 && len(ticks) < 50; power += step {
		for _, multiple := range multiples {
			if at := power + math.Log10(multiple); at >= low-1e-9 && at <= a.Hi+1e-9 {
				ticks = append(ticks, tick{at, number(math.Pow(10, at), 1)})
			}
		}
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
