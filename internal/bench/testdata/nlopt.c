// NLopt's L-BFGS on the objective PROBLEM in N variables: nlopt RUNS LOWER UPPER.
// Starts are uniform in that box, which also bounds the descents unless it is a single point.
#include <nlopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "problems.h"

static double x[N], unwanted[N];

static double evaluate(unsigned n, const double *at, double *gradient, void *data) {
  return PROBLEM(N, at, memset(gradient ? gradient : unwanted, 0, sizeof x));
}

int main(int argc, char **argv) {
  double lower = atof(argv[2]), upper = atof(argv[3]), least = HUGE_VAL;
  nlopt_opt solver = nlopt_create(NLOPT_LD_LBFGS, N);
  nlopt_set_min_objective(solver, evaluate, NULL);
  nlopt_set_ftol_rel(solver, 1e-12);
  nlopt_set_vector_storage(solver, 10); // its default history is far longer, and slower
  if (lower < upper) nlopt_set_lower_bounds1(solver, lower), nlopt_set_upper_bounds1(solver, upper);
  for (int runs = atoi(argv[1]); runs > 0; runs--) {
    double end = HUGE_VAL;
    for (int i = 0; i < N; i++) x[i] = lower + (upper - lower) * drand48();
    nlopt_optimize(solver, x, &end);
    if (end < least) least = end;
  }
  printf("%.17g %g\n", least, (double)clock() / CLOCKS_PER_SEC);
}
