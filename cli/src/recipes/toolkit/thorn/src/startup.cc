// What the thorn does as Cactus starts.

#include <cctk.h>
#include <mpi.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "coverage.h"
#include "gridgraft/toolkit.h"
#include "resting.h"
#include "routines.h"

namespace {

int rank_count() {
  int count;
  MPI_Comm_size(MPI_COMM_WORLD, &count);
  return count;
}

// Fewer ranks have more components each, and some thorns stop the run if a rank has several.
const char *objection_to_rest() {
  static std::string objection;
  for (const char *thorn : {"Periodic", "PeriodicCarpet", "RotatingSymmetry90", "SlabTest"})
    if (CCTK_IsThornActive(thorn)) objection = thorn;
  if (!Gridgraft::has_plain_turn()) objection = "RotatingSymmetry180";
  return objection.empty() ? nullptr : objection.append(" needs one component on each").c_str();
}

// Carpet checks these variables of Simfactory's against what it finds.
void restate(const char *variable, int value) {
  if (std::getenv(variable)) setenv(variable, std::to_string(value).c_str(), 1);
}

// The toolkit's own loops, such as those of the initial data, get the threads of the ranks that rest.
void take_over_threads(int ranks_for_each) {
#ifdef _OPENMP
  const int threads = std::min(omp_get_max_threads() * ranks_for_each, omp_get_num_procs());
  omp_set_num_threads(threads);
  restate("CACTUS_NUM_THREADS", threads);
#else
  (void)ranks_for_each;
#endif
}

}  // namespace

// Carpet does not know the ranks yet.
extern "C" int Gridgraft_Startup() {
  using namespace Gridgraft;
  // The lines of the library then start on lines of their own.
  std::fflush(stdout);
  choose_coverage();
  if (steps_are_resident()) {
    const int launched = rank_count();
    graft::rest_surplus_ranks(objection_to_rest());
    const int working = rank_count();
    if (working < launched) take_over_threads(launched / working);
    restate("CACTUS_NUM_PROCS", working);
  }
  if (is_engaged()) require(gridgraft_toolkit_start());
  return 0;
}

// ML_BSSN_Helper has translated its older parameters by now, and the initial data are still to come.
extern "C" void Gridgraft_Prepare(cGH *) {
  using namespace Gridgraft;
  if (!steps_are_resident()) return;
  const gridgraft_mclachlan evolved = equations(Terms());
  require(gridgraft_mclachlan_prepare(&evolved));
}
