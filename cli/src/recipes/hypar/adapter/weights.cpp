// HyPar's WENO weights: faster where HyPar takes the steps, and left unwritten where gridgraft does.

#include "coverage.h"
#include "wrap.h"

// From shim.c.
extern "C" int graft_weights(double *flux, double *state, double *grid, int axis, void *solver, void *mpi);

WRAPPER(int, WENOFifthOrderCalculateWeights, (double *flux, double *state, double *grid, int axis, void *solver, void *mpi)) {
  static const bool are_ours = graft::is_trusted("weights") && !graft::is_kept("weights");
  return (are_ours ? graft_weights : __real_WENOFifthOrderCalculateWeights)(flux, state, grid, axis, solver, mpi);
}

namespace {

// Gives `weno` arrays for a solver's faces. No page of them takes memory until it is written.
void allocate_weights(WENOParameters &weno, const HyPar &solver) {
  size_t size = 0;
  for (int axis = 0; axis < solver.ndims; ++axis) {
    weno.offset[axis] = size;
    size += size_t(solver.nvars) * (solver.npoints_local / solver.dim_local[axis]) * (solver.dim_local[axis] + 1);
  }
  weno.size = size;
  // There are left and right weights, of the flux and of the state.
  for (double **weights : {&weno.w1, &weno.w2, &weno.w3}) {
    std::free(*weights);
    *weights = static_cast<double *>(std::calloc(4 * size, sizeof(double)));
  }
}

}  // namespace

// HyPar fills its weights with the optimal ones, which takes most of its memory and of its start. Unless `no_limiting` is
// set, it computes each again before it is used. So its routine is run on a single cell, to read the parameters.
WRAPPER(int, WENOInitialize, (void *own_solver, void *mpi, char *scheme, char *kind)) {
  HyPar &solver = *static_cast<HyPar *>(own_solver);
  if (!graft::is_trusted_flow(solver) || std::strcmp(scheme, _FIFTH_ORDER_WENO_) != 0) return __real_WENOInitialize(own_solver, mpi, scheme, kind);

  int one_cell[] = {1, 1, 1}, *const extents = solver.dim_local;
  solver.dim_local = one_cell;
  const int status = __real_WENOInitialize(own_solver, mpi, scheme, kind);
  solver.dim_local = extents;
  if (status != 0) return status;
  WENOParameters &weno = *static_cast<WENOParameters *>(solver.interp);
  if (weno.no_limiting) {
    WENOCleanup(&weno, 0);
    return __real_WENOInitialize(own_solver, mpi, scheme, kind);
  }
  allocate_weights(weno, solver);
  return status;
}
