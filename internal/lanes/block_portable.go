package lanes

// The portable twins of the block kernels.

func held(x, g, lower, upper float64) bool { return x <= lower && g >= 0 || x >= upper && g <= 0 }

func secant(x, grad, trial, trialGrad float64) (s, y float64) {
	if s = trial - x; s == 0 {
		return 0, 0
	}
	return s, trialGrad - grad
}

func addToPortable(w sweep, sum, a []float64) {
	for i, a := range a[:w.size] {
		sum[i] += a
	}
}

func addScaledPortable(w sweep, a, row, x []float64) {
	for i, x := range x[:w.size] {
		row[i] += a[0] * x
	}
}

func combinePortable(w sweep, a, b, row, x, y []float64) {
	for i, x := range x[:w.size] {
		row[i] = float64(a[0]*x) + ChainOf(b[0], y[i])
	}
}

func eliminatePortable(w sweep, sum, weight, q, v, next []float64) {
	for i, v := range v[:w.size] {
		q[i] -= weight[i&w.lane] * v
		sum[i&w.lane] += q[i] * next[i]
	}
}

func preconditionPortable(w sweep, sum, weight, factor, q, v, metric []float64) {
	for i, v := range v[:w.size] {
		q[i] = (q[i] - weight[i&w.lane]*v) * metric[i&w.shared] * factor[i&w.lane]
		sum[i&w.lane] += q[i] * v
	}
}

func projectPortable(w sweep, sum, q, x, grad, next, lower, upper []float64) {
	for i, g := range grad[:w.size] {
		if held(x[i], g, lower[i&w.shared], upper[i&w.shared]) {
			g = 0
		}
		q[i] = g
		sum[i&w.lane] += g * next[i]
	}
}

func advancePortable(w sweep, length, weight, trial, x, grad, q, v, lower, upper []float64) {
	for i, x := range x[:w.size] {
		if lower, upper := lower[i&w.shared], upper[i&w.shared]; !held(x, grad[i], lower, upper) {
			x = min(upper, max(lower, x+length[i&w.lane]*(q[i]-weight[i&w.lane]*v[i])))
		}
		trial[i] = x
	}
}

func measurePortable(w sweep, gs, sy, yy, ss, x, grad, trial, trialGrad, metric []float64) {
	for i, x := range x[:w.size] {
		s, y := secant(x, grad[i], trial[i], trialGrad[i])
		l, metric := i&w.lane, metric[i&w.shared]
		gs[l] += ChainOf(s, grad[i])
		sy[l] += s * y
		yy[l] += y * metric * y
		ss[l] += s / metric * s
	}
}

func commitPortable(w sweep, weight, step, change, x, grad, trial, trialGrad []float64) {
	for i := range x[:w.size] {
		weight := weight[i&w.lane]
		step[i], change[i] = 0, 0
		if weight > 0 {
			s, y := secant(x[i], grad[i], trial[i], trialGrad[i])
			step[i], change[i] = s*weight, y*weight
		}
		if !(weight < 0) {
			x[i], grad[i] = trial[i], trialGrad[i]
		}
	}
}
