package lanes

import "math"

// Operations on plain rows of any length.

// Fill sets every lane of row to x.
func Fill(row []float64, x float64) {
	group := Broadcast(x)
	for ; len(row) >= Group; row = row[Group:] {
		*(*[Group]float64)(row) = group
	}
	for i := range row {
		row[i] = x
	}
}

// Broadcast returns a group with x in every lane.
func Broadcast(x float64) [Group]float64 { return [Group]float64{x, x, x, x, x, x, x, x} }

var ones = Broadcast(1)

// Sum returns the total of row.
func Sum(row []float64) float64 {
	sum, done := 0.0, len(row)&^(Group-1)
	if done > 0 {
		sum = dotGroups(&row[0], &ones[0], done/Group, Uniform)
	}
	for _, x := range row[done:] {
		sum += x
	}
	return sum
}

// Dot returns the sum of a[i]*b[i] over the length of a.
func Dot(a, b []float64) float64 {
	b = b[:len(a)]
	sum, done := 0.0, len(a)&^(Group-1)
	if done > 0 {
		sum = dotGroups(&a[0], &b[0], done/Group, Row)
	}
	for i := done; i < len(a); i++ {
		sum += a[i] * b[i]
	}
	return sum
}

// AddTo adds row to the start of sum.
func AddTo(sum, row []float64) {
	sum = sum[:len(row)]
	whole := len(row) &^ (Group - 1)
	if whole > 0 {
		addTo(sweep{size: whole}, sum, row)
	}
	for i := whole; i < len(row); i++ {
		sum[i] += row[i]
	}
}

// AddScaled adds a*x to row.
func AddScaled(row []float64, a float64, x []float64) {
	x = x[:len(row)]
	whole := len(row) &^ (Group - 1)
	if whole > 0 {
		addScaled(sweep{size: whole}, row, x, a)
	}
	for i := whole; i < len(row); i++ {
		row[i] += a * x[i]
	}
}

// Scale multiplies row by factor.
func Scale(row []float64, factor float64) { Combine(row, factor, row, 0, row) }

// Combine sets row to a*x + b*y. If b is 0, y does not count, even where it is NaN.
func Combine(row []float64, a float64, x []float64, b float64, y []float64) {
	x, y = x[:len(row)], y[:len(row)]
	whole := len(row) &^ (Group - 1)
	if whole > 0 {
		combine(sweep{size: whole}, row, x, y, a, b)
	}
	for i := whole; i < len(row); i++ {
		row[i] = float64(a*x[i]) + ChainOf(b, y[i])
	}
}

// Multiply sets row to the products of x and y, in which a zero absorbs NaN and infinity.
func Multiply(row, x, y []float64) {
	x, y = x[:len(row)], y[:len(row)]
	whole := len(row) &^ (Group - 1)
	if whole > 0 {
		Run([]Instr{{Kernel: Chain, Dst: &row[0], Args: [3]*float64{&x[0], &y[0]}, Steps: [3]uint8{Row, Row}}}, whole)
	}
	for i := whole; i < len(row); i++ {
		row[i] = ChainOf(x[i], y[i])
	}
}

// Norm returns the length of a row.
func Norm(row []float64) float64 { return math.Sqrt(Dot(row, row)) }
