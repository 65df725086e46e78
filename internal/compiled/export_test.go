package compiled

// Costs returns the operations in a value and in a Hessian-vector product.
func (f *Function) Costs() (value, product int) {
	return f.program(values, 1).Cost(), f.program(products, 1).Cost()
}
