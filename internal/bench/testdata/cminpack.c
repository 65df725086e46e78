// MINPACK's lmder on the model PROBLEM with N parameters: cminpack FILE ROWS START...
#include <cminpack.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "problems.h"

typedef struct { double x, y; } row;

static int evaluate(void *data, int m, int n, const double *p, double *residuals, double *jacobian, int lead, int flag) {
  const row *rows = data;
  double d[N];
  if (flag == 2)
    for (int i = 0; i < m; i++) {
      PROBLEM(p, rows[i].x, d);
      for (int k = 0; k < N; k++) jacobian[i + k * lead] = d[k];
    }
  else // the compiler drops the slopes here
    for (int i = 0; i < m; i++) residuals[i] = PROBLEM(p, rows[i].x, d) - rows[i].y;
  return 0;
}

int main(int argc, char **argv) {
  int m = atoi(argv[2]), order[N];
  row *rows = calloc(m, sizeof(row));
  FILE *in = fopen(argv[1], "r");
  char text[80], *comma;
  for (row *r = rows; r < rows + m && fgets(text, sizeof text, in); r++) {
    r->x = strtod(text, &comma);
    r->y = strtod(comma + 1, NULL);
  }
  double p[N], *residuals = calloc((N + 2) * m + 5 * N, sizeof(double)), *jacobian = residuals + m;
  for (int k = 0; k < N; k++) p[k] = atof(argv[k + 3]);
  lmder1(evaluate, rows, m, N, p, residuals, jacobian, m, 1e-10, order, jacobian + N * m, m + 5 * N);
  double norm = enorm(m, residuals);
  printf("%.17g %g\n", norm * norm, (double)clock() / CLOCKS_PER_SEC);
}
