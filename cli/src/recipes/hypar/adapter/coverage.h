// Decides whether gridgraft can take a simulation's steps.

#ifndef GRAFT_COVERAGE_H
#define GRAFT_COVERAGE_H

#include "host.h"
#include "trust.h"

namespace graft {

// The most cells along an axis, since a rank may get all of them.
const int MOST_CELLS = 65000;
const int GHOSTS = 3;

// A GRIDGRAFT_FLOW_ZONE_ constant, or one of these.
enum { PERIODIC_ZONE = -1, UNKNOWN = -2 };

inline int kind_of(const DomainBoundary &zone) {
  const struct {
    Routine routine;
    int kind;
  } kinds[] = {
      {stock::BCPeriodicU, PERIODIC_ZONE},
      {stock::BCExtrapolateU, GRIDGRAFT_FLOW_ZONE_EXTRAPOLATED},
      {stock::BCSlipWallU, GRIDGRAFT_FLOW_ZONE_SLIP_WALL},
      {stock::BCNoslipWallU, GRIDGRAFT_FLOW_ZONE_NO_SLIP_WALL},
      {stock::BCSubsonicInflowU, GRIDGRAFT_FLOW_ZONE_SUBSONIC_INFLOW},
      {stock::BCSubsonicOutflowU, GRIDGRAFT_FLOW_ZONE_SUBSONIC_OUTFLOW},
      {stock::BCSubsonicAmbivalentU, GRIDGRAFT_FLOW_ZONE_SUBSONIC},
      {stock::BCSupersonicInflowU, GRIDGRAFT_FLOW_ZONE_SUPERSONIC_INFLOW},
      {stock::BCSupersonicOutflowU, GRIDGRAFT_FLOW_ZONE_EXTRAPOLATED},
  };
  for (const auto &each : kinds)
    if (is(zone.BCFunctionU, each.routine)) return each.kind;
  return UNKNOWN;
}

// A GRIDGRAFT_FLOW_UPWIND_ constant, or UNKNOWN.
inline int upwinding_of(const HyPar &solver) {
  if (GRAFT_IS_MODELS(solver, Upwind, UpwindRoe)) return GRIDGRAFT_FLOW_UPWIND_ROE;
  if (GRAFT_IS_MODELS(solver, Upwind, UpwindRusanov)) return GRIDGRAFT_FLOW_UPWIND_RUSANOV;
  if (GRAFT_IS_MODELS(solver, Upwind, UpwindRF)) return GRIDGRAFT_FLOW_UPWIND_ROE_FIXED;
  return UNKNOWN;
}

// 2, 4 or UNKNOWN.
inline int viscous_order_of(const HyPar &solver) {
  if (is(solver.FirstDerivativePar, stock::FirstDerivativeSecondOrderCentral)) return 2;
  if (is(solver.FirstDerivativePar, stock::FirstDerivativeFourthOrderCentral)) return 4;
  return UNKNOWN;
}

// A GRIDGRAFT_FLOW_RAMP_ constant, or UNKNOWN.
inline int ramp_of(const NavierStokes3D &model) {
  const std::string kind = model.ib_ramp_type;
  if (!(model.t_ib_ramp > 0)) return GRIDGRAFT_FLOW_RAMP_NONE;
  if (kind == _IB_RAMP_LINEAR_) return GRIDGRAFT_FLOW_RAMP_LINEAR;
  if (kind == _IB_RAMP_SMOOTHEDSLAB_) return GRIDGRAFT_FLOW_RAMP_LOGISTIC;
  if (kind == _IB_RAMP_DISABLE_) return GRIDGRAFT_FLOW_RAMP_OFF;
  return UNKNOWN;
}

inline bool is_characteristic(const HyPar &solver) { return is(solver.InterpolateInterfacesHyp, stock::Interp1PrimFifthOrderWENOChar); }

inline bool has_weno(const HyPar &solver) {
  return is_characteristic(solver) || is(solver.InterpolateInterfacesHyp, stock::Interp1PrimFifthOrderWENO);
}

inline bool has_linear_scheme(const HyPar &solver) {
  return is(solver.InterpolateInterfacesHyp, stock::Interp1PrimFifthOrderUpwind) ||
         is(solver.InterpolateInterfacesHyp, stock::Interp1PrimFifthOrderUpwindChar);
}

inline bool is_periodic(const HyPar &solver, int axis) {
  for (int number = 0; number < solver.nBoundaryZones; ++number)
    if (zone_of(solver, number).dim == axis && kind_of(zone_of(solver, number)) == PERIODIC_ZONE) return true;
  return false;
}

// Whether this rank's part of each end of an axis is periodic all over.
inline bool is_wholly_periodic(const HyPar &solver, const MPIVariables &mpi, int axis) {
  bool is_covered[2] = {mpi.ip[axis] != 0, mpi.ip[axis] != mpi.iproc[axis] - 1};
  for (int number = 0; number < solver.nBoundaryZones; ++number) {
    const DomainBoundary &zone = zone_of(solver, number);
    if (zone.dim != axis) continue;
    if (kind_of(zone) != PERIODIC_ZONE) return false;
    bool is_whole = zone.on_this_proc != 0;
    for (int along = 0; along < solver.ndims && is_whole; ++along)
      is_whole = along == axis || (zone.is[along] == 0 && zone.ie[along] == solver.dim_local[along]);
    is_covered[zone.face < 0] |= is_whole;
  }
  return is_covered[0] && is_covered[1];
}

// Whether each of a solver's hooks is the one that gridgraft stands in for, or is empty as in a known release.
inline bool has_stock_routines(const HyPar &solver) {
  const Routine weights = is_characteristic(solver) ? stock::WENOFifthOrderCalculateWeightsChar : stock::WENOFifthOrderCalculateWeights;
  const bool has_stock_body = is(solver.IBFunction, stock::NavierStokes3DIBAdiabatic) || is(solver.IBFunction, stock::NavierStokes3DIBIsothermal);
  const bool has_hook = solver.PreStage || solver.PostStage || solver.PostStep || solver.PrintStep || solver.ComputeDiffNumber;
  return !has_hook && (!solver.flag_ib || has_stock_body) && (!has_weno(solver) || is(solver.SetInterpLimiterVar, weights)) &&
         is(solver.HyperbolicFunction, stock::HyperbolicFunction) && is(solver.SourceFunction, stock::SourceFunction) &&
         is(solver.ApplyBoundaryConditions, stock::ApplyBoundaryConditions) && is(solver.ApplyIBConditions, stock::ApplyIBConditions) &&
         is(solver.VolumeIntegralFunction, stock::VolumeIntegral) && is(solver.BoundaryIntegralFunction, stock::BoundaryIntegral) &&
         GRAFT_IS_MODELS(solver, FFunction, Flux) && GRAFT_IS_MODELS(solver, SFunction, Source) &&
         GRAFT_IS_MODELS(solver, UFunction, ModifiedSolution) && GRAFT_IS_MODELS(solver, ParabolicFunction, ParabolicFunction) &&
         GRAFT_IS_MODELS(solver, PreStep, PreStep) && GRAFT_IS_MODELS(solver, ComputeCFL, ComputeCFL) &&
         GRAFT_IS_MODELS(solver, AveragingFunction, RoeAverage) && GRAFT_IS_MODELS(solver, GetLeftEigenvectors, LeftEigenvectors) &&
         GRAFT_IS_MODELS(solver, GetRightEigenvectors, RightEigenvectors);
}

// The first part that a Navier-Stokes model's step needs and that is not trusted, or null.
inline const char *untrusted_part(const HyPar &solver) {
  for (const char *part : {"time-loop", "time-step", "weights", "interpolation", "boundaries", solver.model})
    if (!is_trusted(part)) return part;
  return nullptr;
}

// Whether a solver runs a Navier-Stokes model in HyPar's own loop on the CPU, from source that is known or accepted.
inline bool is_trusted_flow(const HyPar &solver) { return is_navier_stokes(solver) && !has_own_driver(solver) && !untrusted_part(solver); }

// Why HyPar must take a simulation's steps, as far as this rank can tell. It is empty if it need not.
inline std::string objection(const TimeIntegration &time, const HyPar &solver, const MPIVariables &mpi) {
  using std::string;
  if (is_kept("step")) return "GRAFT_KEEP says so";
  if (has_own_driver(solver)) return "use_gpu is on";
  if (!is_navier_stokes(solver)) return string("the model is ") + solver.model;
  if (const char *part = untrusted_part(solver))
    return string("the source of the part `") + part + "` is neither known nor accepted. See `gridgraft accept`";
  if (!is(time.TimeIntegrate, stock::TimeRK) || !is(time.RHSFunction, stock::TimeRHSFunctionExplicit))
    return string("time_scheme is ") + solver.time_scheme;
  if (static_cast<const ExplicitRKParameters *>(solver.msti)->nstages > GRIDGRAFT_FLOW_MOST_STAGES) return "the method has too many stages";
  if (!has_weno(solver) && !has_linear_scheme(solver)) return string("hyp_space_scheme is ") + solver.spatial_scheme_hyp;
  if (upwinding_of(solver) == UNKNOWN) return "the upwinding is not roe, rf-char, or rusanov with no split flux";
  if (Physics(solver).reynolds > 0 && viscous_order_of(solver) == UNKNOWN) return string("par_space_scheme is ") + solver.spatial_scheme_par;
  if (!has_stock_routines(solver)) return "the solver has a routine or a hook that gridgraft does not know";
  if (solver.flag_ib && ramp_of(*static_cast<const NavierStokes3D *>(solver.physics)) == UNKNOWN) return "ib_ramp_type is not known";
  if (solver.ghosts != GHOSTS) return "ghost is not 3";
  for (int number = 0; number < solver.nBoundaryZones; ++number)
    if (kind_of(zone_of(solver, number)) == UNKNOWN) return string("a boundary is of the type ") + zone_of(solver, number).bctype;
  for (int axis = 0; axis < solver.ndims; ++axis) {
    if (solver.dim_local[axis] < GHOSTS) return "a rank has fewer than 3 cells along an axis";
    if (solver.dim_global[axis] > MOST_CELLS) return "an axis has more than " + std::to_string(MOST_CELLS) + " cells";
    if (is_periodic(solver, axis) && !is_wholly_periodic(solver, mpi, axis)) return "only a part of an axis's ends is periodic";
  }
  return "";
}

}  // namespace graft

#endif
