// HyPar's declarations, and the routines of its own that the adapter recognises by their addresses.

#ifndef GRAFT_HOST_H
#define GRAFT_HOST_H

// These come first: mpi.h may declare C++, and HyPar defines macros such as `max`.
#ifndef serial
#include <mpi.h>
#endif
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "gridgraft/flow.h"

extern "C" {
#include <basic.h>
#include <boundaryconditions.h>
#include <immersedboundaries.h>
#include <interpolation.h>
#include <mpivars.h>
#include <physicalmodels/navierstokes2d.h>
#include <physicalmodels/navierstokes3d.h>
#include <simulation_object.h>
#include <timeintegration_struct.h>
}
#undef min
#undef max

namespace graft {

typedef void (*Routine)();

template <class Function>
bool is(Function *pointer, Routine routine) {
  return pointer && reinterpret_cast<Routine>(pointer) == routine;
}

// Each is declared apart from HyPar's own declaration, whatever its type. It is weak, as a fork may have dropped it.
namespace stock {
#define GRAFT_ROUTINE(name) void name() __asm__(#name) __attribute__((weak));
#define GRAFT_OF_BOTH_MODELS(name) GRAFT_ROUTINE(NavierStokes2D##name) GRAFT_ROUTINE(NavierStokes3D##name)

GRAFT_ROUTINE(TimeRK)
GRAFT_ROUTINE(TimeRHSFunctionExplicit)
GRAFT_ROUTINE(HyperbolicFunction)
GRAFT_ROUTINE(SourceFunction)
GRAFT_ROUTINE(ApplyBoundaryConditions)
GRAFT_ROUTINE(ApplyIBConditions)
GRAFT_ROUTINE(VolumeIntegral)
GRAFT_ROUTINE(BoundaryIntegral)

GRAFT_ROUTINE(Interp1PrimFifthOrderWENO)
GRAFT_ROUTINE(Interp1PrimFifthOrderWENOChar)
GRAFT_ROUTINE(Interp1PrimFifthOrderUpwind)
GRAFT_ROUTINE(Interp1PrimFifthOrderUpwindChar)
GRAFT_ROUTINE(WENOFifthOrderCalculateWeights)
GRAFT_ROUTINE(WENOFifthOrderCalculateWeightsChar)
GRAFT_ROUTINE(FirstDerivativeSecondOrderCentral)
GRAFT_ROUTINE(FirstDerivativeFourthOrderCentral)

GRAFT_ROUTINE(BCPeriodicU)
GRAFT_ROUTINE(BCExtrapolateU)
GRAFT_ROUTINE(BCSlipWallU)
GRAFT_ROUTINE(BCNoslipWallU)
GRAFT_ROUTINE(BCSubsonicInflowU)
GRAFT_ROUTINE(BCSubsonicOutflowU)
GRAFT_ROUTINE(BCSubsonicAmbivalentU)
GRAFT_ROUTINE(BCSupersonicInflowU)
GRAFT_ROUTINE(BCSupersonicOutflowU)

GRAFT_OF_BOTH_MODELS(Flux)
GRAFT_OF_BOTH_MODELS(Source)
GRAFT_OF_BOTH_MODELS(ModifiedSolution)
GRAFT_OF_BOTH_MODELS(ParabolicFunction)
GRAFT_OF_BOTH_MODELS(PreStep)
GRAFT_OF_BOTH_MODELS(ComputeCFL)
GRAFT_OF_BOTH_MODELS(RoeAverage)
GRAFT_OF_BOTH_MODELS(LeftEigenvectors)
GRAFT_OF_BOTH_MODELS(RightEigenvectors)
GRAFT_OF_BOTH_MODELS(UpwindRoe)
GRAFT_OF_BOTH_MODELS(UpwindRusanov)
GRAFT_OF_BOTH_MODELS(UpwindRF)
GRAFT_ROUTINE(NavierStokes3DIBAdiabatic)
GRAFT_ROUTINE(NavierStokes3DIBIsothermal)
}  // namespace stock

// Whether a solver's pointer is the routine of this name in the model of its dimensions.
#define GRAFT_IS_MODELS(solver, pointer, name) \
  graft::is((solver).pointer, (solver).ndims == 2 ? graft::stock::NavierStokes2D##name : graft::stock::NavierStokes3D##name)

inline bool is_navier_stokes(const HyPar &solver) {
  const bool is_flat = solver.ndims == 2;
  return (is_flat || solver.ndims == 3) && solver.nvars == solver.ndims + 2 &&
         std::strcmp(solver.model, is_flat ? _NAVIER_STOKES_2D_ : _NAVIER_STOKES_3D_) == 0;
}

// What both models' structs have.
struct Physics {
  double gamma, reynolds, prandtl, pressure_over_density, gravity[3];
  const double *volume, *pressure;

  explicit Physics(const HyPar &solver) {
    if (solver.ndims == 2) {
      read(*static_cast<const NavierStokes2D *>(solver.physics), 0.0);
    } else {
      const NavierStokes3D &model = *static_cast<const NavierStokes3D *>(solver.physics);
      read(model, model.grav_z);
    }
  }

 private:
  template <class Model>
  void read(const Model &model, double vertical_gravity) {
    gamma = model.gamma;
    reynolds = model.Re;
    prandtl = model.Pr;
    pressure_over_density = model.p0 / model.rho0;
    gravity[0] = model.grav_x;
    gravity[1] = model.grav_y;
    gravity[2] = vertical_gravity;
    volume = model.grav_field_f;
    pressure = model.grav_field_g;
  }
};

inline const DomainBoundary &zone_of(const HyPar &solver, int number) {
  return static_cast<const DomainBoundary *>(solver.boundary)[number];
}

// Whether HyPar's own CUDA code runs, or PETSc takes the steps.
inline bool has_own_driver(const HyPar &solver) {
  (void)solver;
#ifdef HAVE_CUDA
  if (solver.use_gpu) return true;
#endif
#ifdef with_petsc
  if (solver.use_petscTS) return true;
#endif
  return false;
}

}  // namespace graft

#endif
