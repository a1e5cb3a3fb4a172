// The host's own weights, which only say that they were asked for.

#include <hypar.h>
#include <stdio.h>
#include <stdlib.h>

int WENOInitialize(void *own_solver, void *mpi, char *scheme, char *kind) {
  const HyPar *solver = own_solver;
  WENOParameters *weno = solver->interp;
  *weno = (WENOParameters){.mapped = 1, .eps = 1e-6, .size = solver->nvars * (solver->dim_local[0] + 1) * solver->dim_local[1]};
  weno->w1 = calloc(4 * weno->size, sizeof(double));
  weno->w2 = calloc(4 * weno->size, sizeof(double));
  weno->w3 = calloc(4 * weno->size, sizeof(double));
  printf("set up %d weights\n", weno->size);
  return 0;
}

int WENOCleanup(void *weno, int on_gpu) { return 0; }

int WENOFifthOrderCalculateWeights(double *flux, double *state, double *grid, int axis, void *solver, void *mpi) {
  if (getenv("ANNOUNCE_WEIGHTS")) puts("the host's weights");
  return 0;
}
