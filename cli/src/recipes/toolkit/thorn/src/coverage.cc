// Decides what gridgraft takes over.

#include "coverage.h"

#include <cctk_Parameters.h>
#include <mpi.h>

#include <cstdio>
#include <set>
#include <sstream>

#include "geometry.h"
#include "gridgraft/toolkit.h"
#include "parameters.h"
#include "variables.h"

// MoL's counts of the variables that thorns have registered.
extern "C" CCTK_INT MoLNumEvolvedVariables, MoLNumEvolvedVariablesSlow, MoLNumConstrainedVariables, MoLNumSandRVariables,
    MoLNumEvolvedArrayVariables;

namespace Gridgraft {

namespace {

// For `gridgraft hosts` and `gridgraft accept`. This macro and GRIDGRAFT_EDITED_PARTS come from make.code.deps.
__attribute__((used, section(".gridgraft"))) const char RECORD[] = GRIDGRAFT_RECORD;

bool engaged = false;
bool resident = false;

// Prints a line once, on the first rank.
void say(const std::string &line) {
  static std::set<std::string> said;
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (!said.insert(line).second || rank != 0) return;
  // In a log that has both streams, the line would otherwise start within one of Cactus's.
  std::fflush(stdout);
  std::fprintf(stderr, "gridgraft: %s\n", line.c_str());
}

// The active thorns whose source is neither known nor accepted.
const std::set<std::string> &edited_thorns() {
  static const std::set<std::string> thorns = [] {
    std::set<std::string> active;
    std::istringstream names(INTEGER(Gridgraft, trust_edited_thorns) ? "" : GRIDGRAFT_EDITED_PARTS);
    for (std::string name; names >> name;)
      if (CCTK_IsThornActive(name.c_str())) active.insert(name);
    return active;
  }();
  return thorns;
}

// Whether each of Kranc's routines that make up a step runs at every iteration.
bool runs_every_routine() {
  static const std::vector<const CCTK_INT *> settings = [] {
    std::vector<const CCTK_INT *> found;
    for (const std::string routine :
         {"EnforceEverywhere", "ADMBaseEverywhere", "ADMBaseInterior", "ADMBaseBoundaryScalar", "EvolutionInterior",
          "EvolutionInteriorSplitBy1", "EvolutionInteriorSplitBy2", "EvolutionInteriorSplitBy3", "EvolutionBoundaryScalar",
          "EvolutionAnalysisInit", "EvolutionAnalysisInterior"})
      for (const char *setting : {"_calc_every", "_calc_offset"})
        found.push_back(&parameter<CCTK_INT>("ML_BSSN", "ML_BSSN_" + routine + setting));
    return found;
  }();
  for (size_t n = 0; n < settings.size(); n += 2)
    if (*settings[n] != 1 || *settings[n + 1] != 0) return false;
  return true;
}

// Why the library lacks the equations that the parameters ask for, or null.
const char *objection_to_equations() {
  if (!IS_ACTIVE(ML_BSSN) || !CCTK_EQUALS(TEXT(ADMBase, evolution_method), "ML_BSSN")) return "ML_BSSN does not evolve it";
  static const bool is_known = is_trusted("ML_BSSN") && is_trusted("ADMBase");
  if (!is_known) return "its source is neither known nor accepted";
  if (INTEGER(TmunuBase, stress_energy_storage) || INTEGER(GenericFD, assume_stress_energy_state) > 0) return "the run has matter";
  if (*TEXT(GenericFD, jacobian_group) || INTEGER(GenericFD, assume_use_jacobian) > 0) return "the coordinates are curved";
  if (INTEGER(ML_BSSN, harmonicN) < 0 || INTEGER(ML_BSSN, harmonicN) > 4) return "ML_BSSN::harmonicN is not from 0 to 4";
  if (!runs_every_routine()) return "a calc_every of ML_BSSN's evolution is not 1";
  return nullptr;
}

// Why the parameters rule out resident steps, or null.
const char *objection_to_steps() {
  static const bool is_known = is_trusted("MoL") && is_trusted("ML_BSSN_Helper");
  if (!is_known) return "the source of MoL or ML_BSSN_Helper is neither known nor accepted";
  if (!CCTK_EQUALS(TEXT(MoL, ODE_Method), "RK4") || INTEGER(MoL, MoL_Intermediate_Steps) != 4) return "MoL::ODE_Method is not RK4";
  if (INTEGER(MoL, adaptive_stepsize)) return "MoL::adaptive_stepsize is set";
  if (INTEGER(MoL, skip_initial_copy)) return "MoL::skip_initial_copy is set";
  if (!INTEGER(MoL, init_RHS_zero)) return "MoL::init_RHS_zero is not set";
  if (INTEGER(MoL, MoL_NaN_Check)) return "MoL::MoL_NaN_Check is set";
  if (!INTEGER(Carpet, sync_during_time_integration)) return "Carpet::sync_during_time_integration is not set";
  if (IS_ACTIVE(NewRad) && (INTEGER(NewRad, z_is_radial) || INTEGER(Boundary, radpower) > 16))
    return "NewRad::z_is_radial is set, or Boundary::radpower is above 16";
  if (!IS_ACTIVE(Dissipation)) return nullptr;
  if (INTEGER(Dissipation, order) < 3 || INTEGER(Dissipation, order) % 2 == 0) return "Dissipation::order is not 3, 5, 7 or 9";
  const bool varies = INTEGER(Dissipation, use_dissipation_near_excision) && IS_ACTIVE(SpaceMask) && INTEGER(SpaceMask, use_mask);
  if (varies || INTEGER(Dissipation, extra_dissipation_in_horizons) || INTEGER(Dissipation, extra_dissipation_at_outerbound))
    return "the strength of thorn Dissipation varies from point to point";
  return nullptr;
}

// Why the variables that thorns have set up rule out resident steps, or null.
const char *objection_to_variables() {
  const Held &own = held();
  const size_t others = MoLNumEvolvedVariablesSlow + MoLNumSandRVariables + MoLNumEvolvedArrayVariables;
  const size_t constrained = own.adm.size() + own.gauge_rates.size();
  if (others > 0 || size_t(MoLNumEvolvedVariables) != own.state.size() || size_t(MoLNumConstrainedVariables) != constrained)
    return "another thorn has registered variables with MoL";
  if (!has_plain_transfers(own.state[0]))
    return "the prolongation is not Lagrange's of order 3 to 9, with one time level more than its order in time";
  return nullptr;
}

}  // namespace

void choose_coverage() {
  for (const std::string &thorn : edited_thorns())
    say("thorn " + thorn + " stays the toolkit's: its source is neither known nor accepted. See `gridgraft accept`");
  if (!is_trusted("Carpet") || !is_trusted("CarpetLib")) return say("the whole run stays the toolkit's, as it needs Carpet");
  if (const char *objection = objection_to_hierarchy()) return say(std::string("the whole run stays the toolkit's: ") + objection);
  engaged = true;
  if (const char *objection = objection_to_equations()) return say(std::string("the evolution stays the toolkit's: ") + objection);
  if (const char *objection = objection_to_steps())
    return say(std::string("the steps stay the toolkit's, and only the rates and the diagnostics are gridgraft's: ") + objection);
  resident = true;
}

bool is_engaged() { return engaged; }

bool is_trusted(const char *thorn) { return CCTK_IsThornActive(thorn) && edited_thorns().count(thorn) == 0; }

bool equations_are_covered(const cGH *cctkGH) {
  const char *objection = objection_to_equations();
  if (!objection && !has_room(cctkGH, INTEGER(ML_BSSN, fdOrder))) objection = "the ghost or boundary zones are too thin for fdOrder";
  if (!objection) return true;
  static const bool was_resident = resident;
  if (resident) end_residence(objection);
  if (!was_resident) say(std::string("the evolution stays the toolkit's: ") + objection);
  return false;
}

bool steps_are_resident() { return resident; }

void review_residence(const cGH *cctkGH) {
  if (!resident || !equations_are_covered(cctkGH)) return;
  const char *objection = objection_to_steps();
  if (!objection) objection = objection_to_variables();
  if (objection) end_residence(objection);
}

void end_residence(const std::string &cause) {
  resident = false;
  require(gridgraft_array_keep_all(cause.c_str()));
}

void require(int status) {
  if (status != 0) CCTK_VERROR("%s", gridgraft_last_error());
}

}  // namespace Gridgraft
