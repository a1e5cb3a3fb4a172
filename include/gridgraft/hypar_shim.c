// Gives HyPar's names to gridgraft_weno5_weights.
//
// Compile this file as C with HyPar's own flags, since they decide the layout of its structs, and
// add the object to HyPar's link line. It needs only api.h beside it.
//
// - CPU build: link with -Wl,--wrap=WENOFifthOrderCalculateWeights.
// - GPU build: leave out WENOFifthOrderCalculateWeights_GPU.cu and its .dlink.o.

#include <hypar.h>
#include <interpolation.h>
#include <mpivars.h>
#include <stdlib.h>
#include <string.h>

#include "api.h"

enum layout { INTERLEAVED, SEPARATE };
enum scheme { JIANG_SHU, MAPPED, Z, YAMALEEV_CARPENTER };

static int compute_weights(enum layout layout, const double *f, const double *u, int dir,
                           const HyPar *solver, const MPIVariables *mpi) {
  const WENOParameters *weno = solver->interp;
  const enum scheme scheme = weno->yc       ? YAMALEEV_CARPENTER
                             : weno->borges ? Z
                             : weno->mapped ? MAPPED
                                            : JIANG_SHU;
  const int crweno = strcmp(solver->spatial_scheme_hyp, _FIFTH_ORDER_CRWENO_) == 0;
  const int low_end = mpi->ip[dir] == 0, high_end = mpi->ip[dir] == mpi->iproc[dir] - 1;
  const int status =
      gridgraft_weno5_weights(solver->ndims, solver->dim_local, solver->ghosts, solver->nvars, dir,
                              layout, scheme, weno->eps, crweno, low_end, high_end, f, u, weno->w1,
                              weno->w2, weno->w3, weno->offset[dir], weno->size);
  // HyPar ignores the status, and would go on with stale weights. The cause is already on stderr.
  if (status != 0) exit(EXIT_FAILURE);
  return 0;
}

// HyPar's own routine. It is weak because a GPU build need not be linked with --wrap.
__attribute__((weak)) int __real_WENOFifthOrderCalculateWeights(double *f, double *u, double *x,
                                                                int dir, void *solver, void *mpi);

int __wrap_WENOFifthOrderCalculateWeights(double *f, double *u, double *x, int dir, void *solver,
                                          void *mpi) {
  // Kinetic models have more dimensions than the library takes.
  if (((const HyPar *)solver)->ndims > 3 && __real_WENOFifthOrderCalculateWeights)
    return __real_WENOFifthOrderCalculateWeights(f, u, x, dir, solver, mpi);
  return compute_weights(INTERLEAVED, f, u, dir, solver, mpi);
}

#ifdef HAVE_CUDA
int gpuWENOFifthOrderCalculateWeights(double *f, double *u, double *x, int dir, void *solver,
                                      void *mpi) {
  (void)x;
#ifdef CUDA_VAR_ORDERDING_AOS
  return compute_weights(INTERLEAVED, f, u, dir, solver, mpi);
#else
  return compute_weights(SEPARATE, f, u, dir, solver, mpi);
#endif
}
#endif
