package matrix

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nadir/nadir/parse"
)

// This file finds shapes. What must hold is applied first. Where that leaves some open, as it does
// for x and b in A*x - b, the conventions of notation decide, one at a time and the surest first.

func (b *builder) infer() {
	for _, v := range b.variables {
		if b.isClosed && !v.isKnown() {
			if _, isKnown := b.Shapes[v.Name]; !isKnown && !b.indexed[v] {
				fail(v.Source, "%s is not a variable of the formula", v.Name)
			}
			v.Shape = Scalar
		}
	}
	conventions := []func(*Expr) bool{b.matrixTakesVector, b.capitalIsMatrix, b.termsAreAlike, b.factorIsNumber, b.lowerCaseIsVector, b.restAreNumbers, b.otherIsAsWanted}
	for level := 0; level < len(conventions); {
		b.propagate()
		changed := false
		for _, e := range b.all {
			changed = conventions[level](e) || changed
		}
		if level++; changed {
			level = 0
		}
	}
	for name, v := range b.variables {
		if family := strings.TrimRight(name, "_0123456789"); v.isGuess && b.variables[family] != nil && b.variables[family].Size() > 1 && !strings.HasSuffix(name, "0") {
			fail(v.Source, "%s is no member of %s; write %[2]s[%s], or give it a shape of its own", name, family, strings.Trim(name[len(family):], "_"))
		}
		v.isGuess = v.isGuess || v.isMatrix && v.Shape == Scalar && b.Shapes[name] != Scalar
	}
	for _, e := range b.all {
		b.requireShape(e)
	}
	for _, e := range b.all {
		if len(e.Args) > 0 { // what its user wanted of it has helped with the variables, but only they decide what it is
			e.Shape = Shape{}
			b.apply(e)
		}
		b.verify(e)
	}
	for _, e := range b.numbers {
		if e.Shape != Scalar {
			mismatch(e.Source, "an index or the end of a range is a number, and this is %s", e.Shape)
		}
	}
}

// fill sets the sizes of e that are unknown, and reports whether any was.
func (e *Expr) fill(s Shape) bool {
	before := e.Shape
	e.Shape = Shape{cmp.Or(e.Rows, s.Rows), cmp.Or(e.Columns, s.Columns)}
	return e.Shape != before
}

func (e *Expr) isShaped() bool { return e.Rows > 1 || e.Columns > 1 || e.isMatrix && e.Shape != Scalar }

// mark notes that e is no number, and reports whether that is news.
func (e *Expr) mark() bool {
	isNews := !e.isShaped() && e.Shape != Scalar
	e.isMatrix = e.isMatrix || isNews
	return isNews
}

// equate gives two expressions what is known of each other's shape, after a transpose if they are flipped.
func equate(a, b *Expr, flipped bool) (changed bool) {
	for _, pair := range [][2]*Expr{{a, b}, {b, a}} {
		shape := pair[1].Shape
		if flipped {
			shape = shape.Transposed()
		}
		changed = pair[0].fill(shape) || changed
		changed = pair[1].isShaped() && pair[0].mark() || changed
	}
	return changed
}

func (b *builder) propagate() {
	for changed := true; changed; {
		changed = false
		for _, e := range b.all {
			changed = b.apply(e) || changed
		}
		for _, e := range append(b.numbers, b.objective) { // after the shapes that are known have risen, so that a conflict shows where it is
			changed = changed || e != nil && e.fill(Scalar)
		}
		for _, e := range slices.Backward(b.all) {
			changed = b.apply(e) || changed
		}
	}
}

// apply draws what must follow for an expression and its arguments.
func (b *builder) apply(e *Expr) (changed bool) {
	switch e.Op {
	case Named, Transpose:
		return equate(e, e.Args[0], e.Op == Transpose)
	case Loop:
		return equate(e, e.Args[3], false)
	case Entrywise:
		return applyEntrywise(e)
	case Product:
		return applyProduct(e)
	case Call:
		return applyCall(e)
	case Index:
		if base := e.Args[0]; len(e.Args) > 2 || base.isKnown() && (base.IsVector() || base.table().indices < 0) {
			return e.fill(Scalar)
		} else if base.isKnown() {
			return e.fill(Shape{base.Columns, 1})
		}
	case List:
		if first := e.Args[0]; first.isKnown() {
			return e.fill(Shape{len(e.Args), first.Size()})
		}
	}
	return false
}

// table returns what a name for a table stands for, or else e.
func (e *Expr) table() *Expr {
	for e.Op == Named {
		e = e.Args[0]
	}
	return e
}

func applyEntrywise(e *Expr) (changed bool) {
	others := slices.DeleteFunc(slices.Clone(e.Args), func(arg *Expr) bool { return arg.Shape == Scalar })
	switch len(others) {
	case 0:
		return e.fill(Scalar)
	case 1:
		return equate(e, others[0], false)
	}
	for _, arg := range others {
		if arg.isShaped() || e.Shape == Scalar {
			changed = equate(e, arg, false) || changed
		}
	}
	return changed
}

func applyProduct(e *Expr) bool {
	switch left, right := e.Args[0], e.Args[1]; {
	case left.Shape == Scalar:
		return equate(e, right, false)
	case right.Shape == Scalar:
		return equate(e, left, false)
	case e.Source.Name == parse.ArrayProduct && left.Columns == 1 && left.Rows > 1 && right.Rows > 1: // x @ y, as NumPy has it
		e.Args[0] = &Expr{Op: Transpose, Args: []*Expr{left}, Shape: left.Transposed(), Source: e.Source}
		return true
	case left.isShaped() && right.isShaped():
		changes := []bool{e.fill(Shape{left.Rows, right.Columns}), left.fill(Shape{e.Rows, right.Rows}), right.fill(Shape{left.Columns, e.Columns})}
		return slices.Contains(changes, true)
	}
	return false
}

func applyCall(e *Expr) bool {
	square := func(e *Expr) bool { return e.fill(e.Transposed()) }
	switch e.Name {
	case "eye":
		return square(e)
	case "ones":
		return false
	case "softmax":
		return equate(e, e.Args[0], false)
	case "inv":
		return square(e) || equate(e, e.Args[0], false)
	case "diag":
		if arg := e.Args[0]; arg.isKnown() && arg.IsVector() {
			return e.fill(Shape{arg.Size(), arg.Size()})
		} else if arg.isKnown() {
			return e.fill(Shape{arg.Rows, 1})
		}
		return e.Rows > 0 && e.Args[0].fill(Shape{e.Rows, 0}) || e.Rows > 1 && e.Columns > 1 && e.Args[0].fill(Shape{0, 1}) || e.mark()
	case "trace", "det", "logdet":
		return e.fill(Scalar) || square(e.Args[0])
	case "dot":
		return e.fill(Scalar) || equate(e.Args[0], e.Args[1], false)
	}
	return e.fill(Scalar)
}

// matrixTakesVector: what follows a matrix or a row is no number.
func (b *builder) matrixTakesVector(e *Expr) bool {
	return e.Op == Product && (e.Args[0].Columns > 1 || e.Args[0].Op == Transpose && e.Args[0].Columns == 0 || e.Source.Name == parse.ArrayProduct) && e.Args[1].mark()
}

func isCapital(name string) bool {
	r, _ := utf8.DecodeRuneInString(name)
	return unicode.IsUpper(r)
}

// capitalIsMatrix: so is a capital letter in front of a vector or a matrix, or in front of a small letter.
func (b *builder) capitalIsMatrix(e *Expr) bool {
	if e.Op != Product || e.Args[1].Shape == Scalar || !e.Args[1].isShaped() && !e.isShaped() {
		return false
	}
	last := e.Args[0]
	for (last.Op == Product || last.Op == Entrywise && last.Source.Kind == parse.Neg) && !last.isShaped() {
		last = last.Args[len(last.Args)-1]
	}
	if right := e.Args[1].table(); last.Op == Variable && !last.isShaped() && !last.isKnown() && right.Op == Table && right.Columns == 1 && e.Source.Name == "" && isCapital(last.Name) {
		ask(last, Shape{right.Rows, right.Rows})
	}
	return last.Op == Variable && (isCapital(last.Name) || e.Source.Name == parse.ArrayProduct) && (last.mark() || last.Shape != Scalar && (e.Args[0].mark() || e.Args[1].mark()))
}

// termsAreAlike: what is added to a vector, compared with it or combined with it entry by entry is one too.
func (b *builder) termsAreAlike(e *Expr) (changed bool) {
	if e.Op != Entrywise || e.Rows <= 1 && e.Columns <= 1 {
		return false
	}
	args := e.Args
	if kind := e.Source.Kind; kind == parse.Pow || kind == parse.Div && e.Source.Name != parse.Entrywise {
		args = args[:1]
	}
	for _, arg := range args {
		if v := arg.unsigned(); v.Op == Variable && !v.isShaped() && !v.isKnown() && b.mayBeParameter(v, e) {
			ask(v, e.Shape)
		}
		changed = !arg.isKnown() && arg.fill(e.Shape) || changed
	}
	return changed
}

// mayBeParameter reports whether a variable in an entrywise expression is as likely to be one number, as a mean or an intercept is beside data.
func (b *builder) mayBeParameter(v, e *Expr) bool {
	isResidual := len(e.Args) == 2 && e.Source.Kind == parse.Add && e.isMatrix // as in ||A*x - b||
	isVectorName := len(v.Name) == 1 && strings.Contains("uvwxyz", v.Name) || isCapital(v.Name) && e.Columns > 1
	return !isResidual && !isVectorName && slices.ContainsFunc(b.all, func(e *Expr) bool { return e.Op == Table })
}

// ask refuses a variable that could be a number, or have a shape.
func ask(v *Expr, s Shape) {
	panic(failure{v.Source.Span.Lacks(parse.Shape, "%s could be one number, or be %s; give it the shape %[1]s=1 or %[1]s=%[3]s", v.Name, s, strings.TrimSuffix(s.String(), "x1"))})
}

func (e *Expr) unsigned() *Expr {
	if e.Op == Entrywise && e.Source.Kind == parse.Neg {
		return e.Args[0]
	}
	return e
}

// factorIsNumber: any other name in front of a product, or after a column, is a number.
func (b *builder) factorIsNumber(e *Expr) bool {
	if e.Op != Product {
		return false
	}
	left, right := e.Args[0].unsigned(), e.Args[1]
	if left.Op == Variable && !left.isShaped() && (right.isShaped() || e.isShaped()) && !isCapital(left.Name) {
		return left.guess()
	}
	return left.Columns == 1 && left.Rows > 1 && right.Op == Variable && !right.isShaped() && right.guess()
}

func (e *Expr) guess() bool {
	changed := e.fill(Scalar)
	e.isGuess = e.isGuess || changed
	return changed
}

// lowerCaseIsVector: a small letter whose rows are known has one column.
func (b *builder) lowerCaseIsVector(e *Expr) bool {
	return e.Op == Variable && e.Rows > 1 && !isCapital(e.Name) && e.fill(Shape{0, 1})
}

func (b *builder) restAreNumbers(e *Expr) bool { return e.Op == Variable && !e.isShaped() && e.guess() }

func (b *builder) otherIsAsWanted(e *Expr) bool { return e == b.other && e.fill(b.wanted) }

// requireShape refuses a variable that is used as a vector or a matrix, and whose size nothing gives.
func (b *builder) requireShape(e *Expr) {
	lacking := e
	switch {
	case e.Op == Call && len(e.Args) == 0 && !e.isKnown():
		fail(e.Source, "the size of this does not follow from its place; write %s(3) or the like", e.Name)
	case e.Op == Transpose || e.Op == Call && len(e.Args) > 0 && (e.Source.Kind != parse.Loop || b.Columns == nil):
		if lacking = e.Args[0].firstGuess(map[*Expr]bool{}); e.Args[0].Shape != Scalar || lacking == nil {
			return
		}
	case e.Op != Variable || e.isKnown():
		return
	}
	example := strconv.Itoa(cmp.Or(lacking.Rows*min(lacking.Rows-1, 1), 3))
	if isCapital(lacking.Name) {
		example += "x" + strconv.Itoa(cmp.Or(lacking.Columns*min(lacking.Columns-1, 1), 3))
	}
	panic(failure{lacking.Source.Span.Lacks(parse.Shape, "%s is used as a vector or a matrix, and its size is not known; give it a shape such as %[1]s=%s", lacking.Name, example)})
}

func (e *Expr) firstGuess(seen map[*Expr]bool) *Expr {
	if e.isGuess {
		return e
	}
	for _, arg := range e.Args {
		if !seen[arg] && arg.Shape == Scalar && e.Op != Index {
			seen[arg] = true
			if found := arg.firstGuess(seen); found != nil {
				return found
			}
		}
	}
	return nil
}

// MaxSquare is the size of the largest matrix whose determinant or inverse is written out. The work doubles with each row.
const MaxSquare = 10

// verify refuses arguments whose shapes do not fit, and settles what a power of a matrix means.
func (b *builder) verify(e *Expr) {
	for k, arg := range e.Args {
		if arg.table().indices < 0 && e.Op != Named && (e.Op != Index || k > 0) {
			fail(arg.Source, "this table is no matrix, since its rows differ or it is too deep; pick an entry, as in A[i,j]")
		}
	}
	switch e.Op {
	case Entrywise:
		b.verifyEntrywise(e)
	case Product:
		left, right := e.Args[0].Shape, e.Args[1].Shape
		if left != Scalar && right != Scalar && left.Columns != right.Rows {
			advice := "the columns of the first must match the rows of the second"
			if left == right {
				advice = "write .* to multiply entry by entry, or transpose one"
			}
			mismatch(e.Source, "cannot multiply %s by %s; %s", left, right, advice)
		}
	case List:
		for _, row := range e.Args {
			if row.Size() != e.Columns || !row.IsVector() {
				mismatch(row.Source, "a list holds numbers, or rows of one length; this has %s beside %s", row.Shape, e.Args[0].Shape)
			}
		}
	case Call:
		verifyCall(e)
	}
}

func (b *builder) verifyEntrywise(e *Expr) {
	n, first := e.Source, e.Args[0]
	for _, arg := range e.Args {
		if first.Shape == Scalar {
			first = arg
		} else if arg.Shape != Scalar && arg.Shape != first.Shape {
			mismatch(n, "cannot combine %s with %s entry by entry; only a number stands for every entry", first.Shape, arg.Shape)
		}
	}
	isSquare := e.Rows > 1 && e.Rows == e.Columns
	switch last := e.Args[len(e.Args)-1]; {
	case n.Name == parse.Entrywise:
	case n.Kind == parse.Div && last.Shape != Scalar && (isSquare || e.Args[0].Shape != Scalar):
		mismatch(n, "cannot divide %s by %s; write ./ to divide entry by entry, or multiply by inv(...)", e.Args[0].Shape, last.Shape)
	case n.Name == "abs" && isSquare && n.Span.Source != nil && !strings.Contains(n.Span.Text(), "abs"):
		fail(n, "bars around a square matrix are ambiguous; write det(...) or abs(...)")
	case n.Kind == parse.Pow && isSquare && (n.Span.Source == nil || !strings.ContainsAny(n.Span.Text(), "*w") && !strings.Contains(n.Span.Text(), "square")): // not **, pow or square
		b.matrixPower(e)
	}
}

// matrixPower turns a whole power of a square matrix into products.
func (b *builder) matrixPower(e *Expr) {
	const highest = 16
	power, err := b.Constant(newWriter(b.taken, false).scalar(e.Args[1]))
	if err != nil || power != math.Trunc(power) || power == 0 || math.Abs(power) > highest || e.Args[0].Shape == Scalar {
		fail(e.Source, "a square matrix takes a whole power up to %d; write .^ or exp(...) to work entry by entry", highest)
	}
	base := e.Args[0]
	if power < 0 {
		base = &Expr{Op: Call, Name: "inv", Args: []*Expr{base}, Shape: e.Shape, Source: e.Source}
		verifyCall(base)
	}
	product := base
	for range int(math.Abs(power)) - 1 {
		product = &Expr{Op: Product, Args: []*Expr{product, base}, Shape: e.Shape, Source: e.Source}
	}
	*e = *product
}

func verifyCall(e *Expr) {
	if len(e.Args) == 0 {
		return
	}
	switch arg := e.Args[0]; {
	case (slices.Contains([]string{"trace", "det", "logdet", "inv"}, e.Name) || e.Name == "diag" && !arg.IsVector()) && arg.Rows != arg.Columns:
		mismatch(e.Source, "%s takes a square matrix, and this is %s", e.Name, arg.Shape)
	case slices.Contains([]string{"det", "logdet", "inv"}, e.Name) && arg.Rows > MaxSquare:
		fail(e.Source, "%s takes a matrix of up to %d rows, which is the limit, and this is %s", e.Name, MaxSquare, arg.Shape)
	case e.Name == "dot" && !arg.IsVector():
		fail(e.Source, "dot takes vectors; for matrices write A*B, or sum(A .* B)")
	case e.Name == "dot" && arg.Shape != e.Args[1].Shape:
		mismatch(e.Source, "dot takes two of one shape, and these are %s and %s", arg.Shape, e.Args[1].Shape)
	case e.Name == "softmax" && !arg.IsVector():
		mismatch(e.Source, "softmax takes a vector, and this is %s", arg.Shape)
	case e.Name == "norm" && len(e.Args) == 2 && (e.Args[1].Source.Kind != parse.Number || e.Args[1].Source.Value < 1):
		fail(e.Args[1].Source, "the order of a norm is a number from 1 up, or inf")
	case e.Name == "norm" && len(e.Args) == 2 && !arg.IsVector():
		fail(e.Source, "that norm of a matrix is ambiguous; write norm(A) for Frobenius's, or the likes of sum(abs(A))")
	}
}
