// The problems of peers_test.go, each with its derivatives worked out as a careful C programmer would.
#include <math.h>

// Objectives in n variables. Each returns its value at x and fills the gradient g, which starts at zero.

static inline double himmelblau(int n, const double *x, double *g) {
  double a = x[0] * x[0] + x[1] - 11, b = x[0] + x[1] * x[1] - 7;
  g[0] = 4 * a * x[0] + 2 * b;
  g[1] = 2 * a + 4 * b * x[1];
  return a * a + b * b;
}

static inline double ripples(int n, const double *x, double *g) {
  double bump = exp(-x[0] * x[0] - x[1] * x[1]), u = 9 * x[0] + 4 * x[1], v = 7 * x[0] * x[1];
  g[0] = 9 * cos(u) - 7 * x[1] * sin(v) + 6 * x[0] * bump;
  g[1] = 4 * cos(u) - 7 * x[0] * sin(v) + 6 * x[1] * bump;
  return sin(u) + cos(v) - 3 * bump;
}

static inline double styblinski(int n, const double *x, double *g) {
  double f = 0;
  for (int i = 0; i < n; i++) {
    double square = x[i] * x[i];
    f += (square * square - 16 * square + 5 * x[i]) / 2;
    g[i] = 2 * square * x[i] - 16 * x[i] + 2.5;
  }
  return f;
}

static inline double morse(int n, const double *x, double *g) {
  double f = 0;
  for (int i = 0; i < n; i += 3)
    for (int j = i + 3; j < n; j += 3) {
      double d[3] = {x[i] - x[j], x[i + 1] - x[j + 1], x[i + 2] - x[j + 2]};
      double r = sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]), e = exp(3 * (1 - r)), pull = 6 * e * (1 - e) / r;
      f += (1 - e) * (1 - e);
      for (int k = 0; k < 3; k++) g[i + k] += pull * d[k], g[j + k] -= pull * d[k];
    }
  return f;
}

static inline double beam(int n, const double *x, double *g) {
  double f = 0;
  for (int i = 0; i + 2 < n; i++) {
    double bend = x[i] - 2 * x[i + 1] + x[i + 2], square = x[i + 1] * x[i + 1];
    f += bend * bend + square * square + square - 3 * x[i + 1];
    g[i] += 2 * bend, g[i + 1] += (4 * square + 2) * x[i + 1] - 3 - 4 * bend, g[i + 2] += 2 * bend;
  }
  return f;
}

static inline double logcosh(int n, const double *x, double *g) {
  double f = 0;
  for (int i = 0; i + 1 < n; i++) {
    double u = x[i] - 0.9 * x[i + 1] - 1, slope = tanh(u);
    f += log(cosh(u)) + 0.01 * x[i + 1] * x[i + 1];
    g[i] += slope, g[i + 1] += 0.02 * x[i + 1] - 0.9 * slope;
  }
  return f;
}

static inline double wells(int n, const double *x, double *g) {
  double f = 0;
  for (int i = 0; i + 1 < n; i++) {
    double well = x[i] * x[i] - 1, stretch = x[i + 1] - x[i];
    f += well * well + 50 * stretch * stretch - x[i];
    g[i] += 4 * well * x[i] - 100 * stretch - 1, g[i + 1] += 100 * stretch;
  }
  return f;
}

// Models with parameters p. Each returns its value at x and fills the slopes d.

static inline double growth(const double *p, double x, double *d) {
  double s = 1 / (1 + exp(-p[1] * (x - p[2]))), bend = p[0] * s * (1 - s);
  d[0] = s, d[1] = bend * (x - p[2]), d[2] = -bend * p[1];
  return p[0] * s;
}

static inline double lorentzian(const double *p, double x, double *d) {
  double u = (x - p[1]) / p[2], peak = 1 / (1 + u * u);
  d[0] = peak, d[1] = 2 * p[0] * peak * peak * u / p[2], d[2] = d[1] * u, d[3] = 1;
  return p[0] * peak + p[3];
}

static inline double stretched(const double *p, double x, double *d) {
  double logarithm = log(x / p[1]), power = exp(p[2] * logarithm), decay = exp(-power);
  d[0] = decay, d[1] = p[0] * decay * power * p[2] / p[1], d[2] = -p[0] * decay * power * logarithm;
  return p[0] * decay;
}
