// Corrects the viscous terms of a Navier-Stokes run whose steps stay HyPar's, so that they do not depend on `iproc`.
//
// HyPar never exchanges the derivatives along z, and gives the ghosts of a periodic axis on one rank none at all.

#ifndef GRAFT_VISCOSITY_H
#define GRAFT_VISCOSITY_H

#include "coverage.h"

namespace graft {

// HyPar's own routine. All of a run's simulations have the same.
static int (*first_derivative)(double *, double *, int, int, void *, void *);

// The models ask for the primitives' derivatives with this bias, and for the fluxes' with the opposite one.
const int BIAS_OF_PRIMITIVES = 1;

// Fills the ghosts of each periodic axis that has only one rank.
inline void wrap_around(double *values, const HyPar &solver, void *mpi) {
  for (int number = 0; number < solver.nBoundaryZones; ++number) {
    DomainBoundary &zone = static_cast<DomainBoundary *>(solver.boundary)[number];
    if (kind_of(zone) == PERIODIC_ZONE) zone.BCFunctionU(&zone, mpi, solver.ndims, solver.nvars, solver.dim_local, solver.ghosts, values, 0.0);
  }
}

inline int derivative_with_ghosts(double *slopes, double *values, int axis, int bias, void *own_solver, void *mpi) {
  if (bias != BIAS_OF_PRIMITIVES) return first_derivative(slopes, values, axis, bias, own_solver, mpi);
  const HyPar &solver = *static_cast<HyPar *>(own_solver);
  // A body's cells are set after the periodic ghosts, which are then out of date.
  wrap_around(values, solver, mpi);
  const int status = first_derivative(slopes, values, axis, bias, own_solver, mpi);
  MPIExchangeBoundariesnD(solver.ndims, solver.nvars, solver.dim_local, solver.ghosts, mpi, slopes);
  wrap_around(slopes, solver, mpi);
  return status;
}

// An edited model is left alone, as nothing says what it does with a derivative.
inline void correct_viscosity(HyPar &solver) {
  if (!is_trusted_flow(solver) || !(Physics(solver).reynolds > 0) || viscous_order_of(solver) == UNKNOWN) return;
  first_derivative = solver.FirstDerivativePar;
  solver.FirstDerivativePar = derivative_with_ghosts;
}

}  // namespace graft

#endif
