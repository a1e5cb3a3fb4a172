// The host's own steps, which leave the state as it is. The routines that they would call exist only to be pointed to.

#include <hypar.h>
#include <stdio.h>
#include <string.h>

// Each has a body of its own, so that no two are merged.
#define ROUTINE(name) \
  void name(void) { puts(#name); }
#define EACH_ROUTINE(DO)                                         \
  DO(HyperbolicFunction, HyperbolicFunction)                     \
  DO(SourceFunction, SourceFunction)                             \
  DO(ApplyBoundaryConditions, ApplyBoundaryConditions)           \
  DO(ApplyIBConditions, ApplyIBConditions)                       \
  DO(VolumeIntegralFunction, VolumeIntegral)                     \
  DO(BoundaryIntegralFunction, BoundaryIntegral)                 \
  DO(InterpolateInterfacesHyp, Interp1PrimFifthOrderWENO)        \
  DO(ParabolicFunction, NavierStokes2DParabolicFunction)         \
  DO(Upwind, NavierStokes2DUpwindRoe)                            \
  DO(FFunction, NavierStokes2DFlux)                              \
  DO(SFunction, NavierStokes2DSource)                            \
  DO(UFunction, NavierStokes2DModifiedSolution)                  \
  DO(PreStep, NavierStokes2DPreStep)                             \
  DO(ComputeCFL, NavierStokes2DComputeCFL)                       \
  DO(AveragingFunction, NavierStokes2DRoeAverage)                \
  DO(GetLeftEigenvectors, NavierStokes2DLeftEigenvectors)        \
  DO(GetRightEigenvectors, NavierStokes2DRightEigenvectors)
#define DEFINE(member, name) ROUTINE(name)
#define ASSIGN(member, name) solver->member = name;

EACH_ROUTINE(DEFINE)
ROUTINE(TimeRK)
ROUTINE(TimeRHSFunctionExplicit)
ROUTINE(Interp1PrimFifthOrderCRWENO)

void PointToRoutines(HyPar *solver) {
  EACH_ROUTINE(ASSIGN)
  solver->SetInterpLimiterVar = WENOFifthOrderCalculateWeights;
  if (strcmp(solver->spatial_scheme_hyp, _FIFTH_ORDER_CRWENO_) == 0) solver->InterpolateInterfacesHyp = Interp1PrimFifthOrderCRWENO;
}

int TimeInitialize(void *simulations, int count, int rank, int rank_count, void *integration) {
  TimeIntegration *time = integration;
  time->simulation = simulations;
  time->nsims = count;
  time->rank = rank;
  time->TimeIntegrate = TimeRK;
  time->RHSFunction = TimeRHSFunctionExplicit;
  return 0;
}

int TimePreStep(void *time) { return 0; }

int TimeStep(void *time) {
  SimulationObject *simulation = ((TimeIntegration *)time)->simulation;
  HyPar *solver = &simulation->solver;
  return solver->SetInterpLimiterVar(solver->u, solver->u, NULL, 0, solver, &simulation->mpi);
}

int TimePostStep(void *time) { return 0; }

int TimeCleanup(void *time) { return 0; }

int BCPeriodicU(void *zone, void *mpi, int dimensions, int variables, int *extents, int ghosts, double *values, double time) { return 0; }

int MPIExchangeBoundariesnD(int dimensions, int variables, int *extents, int ghosts, void *mpi, double *values) { return 0; }
