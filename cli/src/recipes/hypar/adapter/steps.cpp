// Stands in for HyPar's time steps. The linker's --wrap sends the calls of HyPar's loop here.

#include "resident.h"
#include "viscosity.h"
#include "wrap.h"

namespace {

// For `gridgraft hosts` and `gridgraft accept`.
__attribute__((used, section(".gridgraft"))) const char RECORD[] = GRIDGRAFT_RECORD;

// One for each simulation, while gridgraft takes the steps.
std::vector<std::unique_ptr<graft::Resident>> residents;
// Whether HyPar may use the state between any two steps, and not only for its output.
bool shares_each_step;

SimulationObject *simulations_of(const TimeIntegration &time) { return static_cast<SimulationObject *>(time.simulation); }

void say(int rank, const std::string &line) {
  if (rank == 0) std::fprintf(stderr, "gridgraft: %s.\n", line.c_str());
}

// The first objection of any rank to any simulation, or nothing.
std::string first_objection(const TimeIntegration &time, const graft::Ranks &ranks) {
  std::string own;
  for (int number = 0; number < time.nsims && own.empty(); ++number)
    own = graft::objection(time, simulations_of(time)[number].solver, simulations_of(time)[number].mpi);
  std::vector<char> all = ranks.gathered(std::vector<char>(own.c_str(), own.c_str() + own.size() + !own.empty()));
  return all.empty() ? "" : all.data();
}

// Who else than HyPar's output may use the state, or null.
const char *other_user() {
#ifdef with_librom
  if (access("librom.inp", F_OK) == 0) return "libROM samples it";
#endif
  return graft::is_known("time-loop") ? nullptr : "the time loop has been edited";
}

bool prints(const TimeIntegration &time) { return (time.iter + 1) % simulations_of(time)->solver.screen_op_iter == 0; }

bool needs_state(const TimeIntegration &time) {
  const int done = time.iter + 1;
  return shares_each_step || done >= time.n_iter || done % simulations_of(time)->solver.file_op_iter == 0;
}

}  // namespace

WRAPPER(int, TimeInitialize, (void *simulations, int count, int rank, int rank_count, void *integration)) {
  // Reading the record keeps the linker from dropping its section.
  const char *volatile record = RECORD;
  (void)record;
  const int status = __real_TimeInitialize(simulations, count, rank, rank_count, integration);
  if (status != 0) return status;
  const TimeIntegration &time = *static_cast<TimeIntegration *>(integration);
  const graft::Ranks ranks(simulations_of(time)->mpi);
  const std::string objection = first_objection(time, ranks);
  if (!objection.empty()) {
    say(rank, "the steps stay HyPar's: " + objection);
    for (int number = 0; number < count; ++number) graft::correct_viscosity(simulations_of(time)[number].solver);
    return status;
  }
  shares_each_step = other_user() != nullptr;
  if (shares_each_step) say(rank, std::string("the solution is copied back and forth at every step, as ") + other_user());
  static const bool may_work = ranks.choose_to_work();
  for (int number = 0; number < count; ++number) residents.emplace_back(new graft::Resident(simulations_of(time)[number], may_work));
  return status;
}

#ifdef with_petsc
// SolvePETSc, which takes the place of HyPar's own loop.
WRAPPER(int, _Z10SolvePETScPviii, (void *simulations, int count, int rank, int rank_count)) {
  say(rank, "the steps stay HyPar's: PETSc takes them");
  return __real__Z10SolvePETScPviii(simulations, count, rank, rank_count);
}
#endif

WRAPPER(int, TimePreStep, (void *integration)) {
  if (residents.empty()) return __real_TimePreStep(integration);
  for (const auto &resident : residents) resident->load();
  gettimeofday(&static_cast<TimeIntegration *>(integration)->iter_start_time, nullptr);
  return 0;
}

WRAPPER(int, TimeStep, (void *integration)) {
  if (residents.empty()) return __real_TimeStep(integration);
  TimeIntegration &time = *static_cast<TimeIntegration *>(integration);
  double squared_change = 0, points = 0;
  for (int number = 0; number < time.nsims; ++number) {
    const gridgraft_flow_measures measures = residents[number]->step(time.waqt, time.dt, prints(time) || needs_state(time));
    squared_change += measures.squared_change;
    points += simulations_of(time)[number].solver.npoints_global;
    // Of several simulations, HyPar prints the last one's.
    if (prints(time)) time.max_cfl = measures.cfl;
  }
  if (prints(time)) time.norm = std::sqrt(squared_change / points);
  time.max_diff = -1;
  return 0;
}

WRAPPER(int, TimePostStep, (void *integration)) {
  if (residents.empty()) return __real_TimePostStep(integration);
  TimeIntegration &time = *static_cast<TimeIntegration *>(integration);
  time.waqt += time.dt;
  if (time.ResidualFile && prints(time)) std::fprintf(static_cast<FILE *>(time.ResidualFile), "%10d\t%E\t%E\n", time.iter + 1, time.waqt, time.norm);

  gettimeofday(&time.iter_end_time, nullptr);
  timeval taken;
  timersub(&time.iter_end_time, &time.iter_start_time, &taken);
  time.iter_wctime = taken.tv_sec + 1e-6 * taken.tv_usec;
  time.iter_wctime_total += time.iter_wctime;
  if (needs_state(time))
    for (const auto &resident : residents) resident->store();
  return 0;
}

WRAPPER(int, TimeCleanup, (void *integration)) {
  residents.clear();
  return __real_TimeCleanup(integration);
}
