// A small host in the manner of Cactus, Carpet, MoL and McLachlan. It has their variables and their schedule, but none of
// their numerics: it says which work it was left, and how far its fields are from an exact wave.

#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <fstream>

#include "host.h"

using namespace CarpetLib;

namespace Carpet {
enum checktimes { currenttime, currenttimebutnotifonly };
void Poison(const cGH *, checktimes, int);
}  // namespace Carpet

extern "C" {
int Gridgraft_Startup();
void Gridgraft_Prepare(cGH *);
int MoLNumEvolvedVariables = 25, MoLNumEvolvedVariablesSlow, MoLNumConstrainedVariables = 20, MoLNumSandRVariables,
    MoLNumEvolvedArrayVariables;
}

namespace {

const double COARSE_STEP = 0.25 * SPACING;
const int FIRST_RADIUS = 4, LATER_RADIUS = 6;

cGH hierarchy;
// The groups of McLachlan's state.
std::string state;
// The variables that have three time levels and are moved between levels.
std::vector<int> evolved;

std::string tensor(const std::string &name, std::initializer_list<const char *> components) {
  std::string members;
  for (const char *component : components) members += name + component + " ";
  return members;
}

void add_variables() {
  const auto scalar = {""}, vector = {"x", "y", "z"}, symmetric = {"xx", "xy", "xz", "yy", "yz", "zz"};
  const auto add = [&](const std::string &group, const std::string &name, std::initializer_list<const char *> components, int time_levels) {
    add_group(group, tensor(name, components), components.size() == 1 ? "scalar" : components.size() == 3 ? "u" : "dd_sym");
    Carpet::arrdata.emplace_back();
    for (int variable = CCTK_NumVars() - components.size(); variable < CCTK_NumVars(); ++variable) {
      Carpet::arrdata.back()[0].data.push_back(new ggf(variable, time_levels == 3, *Carpet::vhh[0]));
      if (time_levels == 3) evolved.push_back(variable);
    }
  };
  const struct {
    const char *group, *name;
    std::initializer_list<const char *> components;
  } fields[] = {{"log_confac", "phi", scalar}, {"trace_curv", "trK", scalar}, {"metric", "gt", symmetric},
                {"curv", "At", symmetric},     {"Gamma", "Xt", vector},       {"lapse", "alpha", scalar},
                {"shift", "beta", vector},     {"dtshift", "B", vector},      {"dtlapse", "A", scalar}},
    constraints[] = {{"Ham", "H", scalar}, {"mom", "M", vector}, {"cons_Gamma", "cXt", vector}, {"cons_traceA", "cA", scalar}, {"cons_detg", "cS", scalar}},
    adm[] = {{"metric", "g", symmetric}, {"curv", "k", symmetric},     {"lapse", "alp", scalar},
             {"shift", "beta", vector},  {"dtlapse", "dtalp", scalar}, {"dtshift", "dtbeta", vector}};
  for (const auto &field : fields) {
    const std::string group = std::string("ML_BSSN::ML_") + field.group;
    add(group, field.name, field.components, 3);
    add(group + "rhs", std::string("rhs_") + field.name, field.components, 1);
    state += group + " ";
  }
  for (const auto &field : constraints) add(std::string("ML_BSSN::ML_") + field.group, field.name, field.components, 3);
  for (const auto &field : adm) add(std::string("ADMBase::") + field.group, field.name, field.components, 3);
  for (const std::string name : {"Dissipation::epsdisA", "CarpetReduce::weight", "MoL::MoL_Intermediate_Step", "MoL::Original_Delta_Time"})
    add(name, name.substr(name.rfind(':') + 1), scalar, 1);
  steer("Dissipation::vars", '"' + state + '"');
}

void allocate() {
  for (int variable = 0; variable < CCTK_NumVars(); ++variable)
    for (int level = 0; level < 2; ++level) function_of(variable).set_timelevels(0, level, function_of(variable).transport_operator == op_Lagrange ? 3 : 1);
}

template <class T>
T &scalar_named(const char *name) {
  return *static_cast<T *>(CCTK_VarDataPtrI(&hierarchy, 0, CCTK_VarIndex(name)));
}

int &stages_left() { return scalar_named<int>("MoL::MoL_Intermediate_Step"); }

void start_counting(cGH *) {
  stages_left() = 4;
  Carpet::do_prolongate = false;
}

void count_stage(cGH *) { Carpet::do_prolongate = --stages_left() == 0; }

// A routine of another thorn, which looks at ADMBase between the stages.
void peek(cGH *) {
  std::vector<double> conformal;
  for_each_point(CCTK_VarIndex("ML_BSSN::gtxy"), Carpet::reflevel, 0, [&](Index, double &value, int) { conformal.push_back(value); });
  const double *expected = conformal.data();
  for_each_point(CCTK_VarIndex("ADMBase::gxy"), Carpet::reflevel, 0, [&](Index, double &value, int) {
    if (!(std::fabs(value - *expected++) < 1e-4 * AMPLITUDE)) CCTK_ERROR("ADMBase is behind the state");
  });
}

void add_schedule() {
  schedule("basegrid", "Dissipation", "dissipation_basegrid", "", [](cGH *) {});
  schedule("start", "MoL", "MoL_StartLoop", "", [](cGH *) {});
  schedule("start", "MoL", "MoL_SetCounter", "", start_counting);
  schedule("start", "MoL", "MoL_InitialCopy");
  schedule("stage", "MoL", "MoL_InitRHS");
  if (integer("Small", "adds_rates")) schedule("stage", "Small", "Small_AddRates");
  schedule("stage", "ML_BSSN", "ML_BSSN_EvolutionInterior");
  schedule("stage", "ML_BSSN", "ML_BSSN_EvolutionBoundaryScalar");
  schedule("stage", "Dissipation", "dissipation_add");
  schedule("stage", "MoL", "MoL_Add");
  schedule("stage", "MoL", "MoL_DecrementCounter", "", count_stage);
  schedule("stage", "ML_BSSN", "ML_BSSN_EnforceEverywhere");
  schedule("select", "ML_BSSN", "ML_BSSN_SelectBoundConds", state);
  schedule("BoundaryConditions", "Boundary", "Boundary_ApplyPhysicalBCs");
  schedule("BoundaryConditions", "ReflectionSymmetry", "ReflectionSymmetry_Apply");
  schedule("BoundaryConditions", "RotatingSymmetry180", "Rot180_ApplyBC");
  schedule("BoundaryConditions", "Boundary", "Boundary_ClearSelection");
  schedule("derive", "ML_BSSN", "ML_BSSN_ADMBaseEverywhere");
  if (integer("Small", "peeks")) schedule("derive", "Small", "Small_Peek", "", peek);
  schedule("finish", "MoL", "MoL_FinishLoop", "", [](cGH *) {});
  schedule("finish", "NaNChecker", "NaNChecker_NaNCheck_Check");
}

void traverse(int level, std::initializer_list<const char *> bins) {
  Carpet::reflevel = level;
  hierarchy.cctk_timefac = hierarchy.cctk_levfac[0] = hierarchy.cctk_levfac[1] = hierarchy.cctk_levfac[2] = 1 + level;
  hierarchy.cctk_time = Carpet::tt->times[level][Carpet::timelevel];
  for (const char *bin : bins) CCTK_ScheduleTraverse(bin, &hierarchy, CCTK_CallFunction);
  Carpet::reflevel = -1;
}

void complete(int level) { traverse(level, {"select", "BoundaryConditions", "derive"}); }

// Only the points near the origin count, as the outer boundary holds still.
void set_weights() {
  for (int level = 0; level < 2; ++level)
    for_each_point(CCTK_VarIndex("CarpetReduce::weight"), level, 0, [&](Index point, double &weight, int component) {
      const Box near = Box{{{0, -4, 0}}, {{5, 5, 5}}}.meet(owned(level, component));
      weight = !Box{point, {{point[0] + 1, point[1] + 1, point[2] + 1}}}.meet(near).is_empty();
    });
}

void set_initial_data(int level, int time_level) {
  const double time = Carpet::tt->times[level][time_level] = -time_level * COARSE_STEP / (1 + level);
  for (int pair = 0; pair < 6; ++pair) {
    const bool is_diagonal = pair == 0 || pair == 3 || pair == 5;
    for_each_point(CCTK_VarIndex("ML_BSSN::gtxx") + pair, level, time_level,
                   [&](Index point, double &value, int) { value = is_diagonal + wave(pair, time, point, level, false); });
    for_each_point(CCTK_VarIndex("ML_BSSN::Atxx") + pair, level, time_level,
                   [&](Index point, double &value, int) { value = -0.5 * wave(pair, time, point, level, true); });
  }
  for_each_point(CCTK_VarIndex("ML_BSSN::alpha"), level, time_level, [](Index, double &value, int) { value = 1.0; });
}

void step(int level) {
  double *const times = Carpet::tt->times[level];
  std::rotate(times, times + 2, times + 3);
  times[0] = times[1] + COARSE_STEP / (1 + level);
  for (const int variable : evolved) function_of(variable).cycle(level);
  Carpet::reflevel = level;
  Carpet::Poison(&hierarchy, Carpet::currenttimebutnotifonly, 0);
  traverse(level, {"start"});
  while (stages_left() > 0) traverse(level, {"stage", "select", "BoundaryConditions", "derive"});
  traverse(level, {"finish"});
}

// Calls for each variable in each phase of the messages, as Carpet does.
void in_phases(const std::function<void(ggf &, comm_state &)> &transfer) {
  for (comm_state phase : {comm_state{state_get_buffer_sizes}, comm_state{state_fill_send_buffers}})
    for (const int variable : evolved) transfer(function_of(variable), phase);
}

void regrid() {
  lay_out(LATER_RADIUS);
  for (int variable = 0; variable < CCTK_NumVars(); ++variable) function_of(variable).recompose_allocate(1);
  in_phases([](ggf &function, comm_state &phase) { function.recompose_fill(phase, 1, true); });
  for (int variable = 0; variable < CCTK_NumVars(); ++variable) function_of(variable).recompose_free_old();
  set_weights();
  for (const int time_level : {2, 1, 0}) {
    Carpet::timelevel = time_level;
    complete(1);
  }
}

void steer_dissipation() {
  steer("Dissipation::epsdis", "0.9");
  for (const int level : {0, 1}) traverse(level, {"basegrid"});
}

// The greatest error of the extrinsic curvature on all the fine level's points, images included, in amplitudes.
double error() {
  double greatest = 0.0;
  for (int pair = 0; pair < 6; ++pair)
    for_each_point(CCTK_VarIndex("ADMBase::kxx") + pair, 1, 0, [&](Index point, double &value, int) {
      const double own = std::fabs(value + 0.5 * wave(pair, hierarchy.cctk_time, point, 1, true)) / AMPLITUDE;
      greatest = std::max(greatest, std::isnan(own) ? INFINITY : own);
    });
  MPI_Allreduce(MPI_IN_PLACE, &greatest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return greatest;
}

// The error of gxy at a point of the fine level, as the coarse level's first component gives it.
double error_of_interpolation() {
  static const int table = add_table({{"order", "4"}});
  const Index point = {{1, -3, 3}};
  const gdata &field = *function_of(CCTK_VarIndex("ADMBase::gxy")).data_pointer(0, 0, 0, 0);
  const double place[3] = {point[0] * SPACING / 2, point[1] * SPACING / 2, point[2] * SPACING / 2};
  const void *const coordinates[] = {place, place + 1, place + 2}, *const input = field.storage();
  const int type = CCTK_VARIABLE_REAL;
  double value = NAN;
  void *const output = &value;
  CCTK_InterpLocalUniform(3, 0, table, hierarchy.cctk_origin_space, hierarchy.cctk_delta_space, 1, type, coordinates, 1,
                          plain(field.extent()).size().data(), &type, &input, 1, &type, &output);
  return std::fabs(value - wave(1, hierarchy.cctk_time, point, 1, false)) / AMPLITUDE;
}

void write_maxima(std::ofstream &table) {
  table << hierarchy.cctk_iteration << ' ' << hierarchy.cctk_time;
  for (const char *name : {"ADMBase::kxy", "ADMBase::gyz", "ML_BSSN::Atzz"}) {
    const int variable = CCTK_VarIndex(name);
    double greatest;
    reduction("maximum")(&hierarchy, -1, 1, CCTK_VARIABLE_REAL, &greatest, 1, &variable);
    table << ' ' << greatest / AMPLITUDE;
  }
  table << std::endl;
}

// Whether the process's time advances, and at most once in a millisecond.
bool readings_are_shared() {
  const auto read = [] {
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return 1000000L * (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) + usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
  };
  const int changes = 5;
  const auto began = std::chrono::steady_clock::now();
  for (int change = 0; change < changes; ++change) {
    for (const long before = read(); read() == before;) continue;
  }
  return std::chrono::steady_clock::now() - began >= std::chrono::milliseconds(changes - 1);
}

void start() {
  lay_out(FIRST_RADIUS);
  add_schedule();
  register_reductions();
  allocate();
  scalar_named<double>("MoL::Original_Delta_Time") = COARSE_STEP;
  for (int axis = 0; axis < 3; ++axis) {
    hierarchy.cctk_delta_space[axis] = SPACING;
    hierarchy.cctk_origin_space[axis] = SPACING * plain(Carpet::vhh[0]->baseextent(0, 0)).lower[axis];
  }
  set_weights();
  for (int level = 0; level < 2; ++level) {
    for (int time_level = 0; time_level < 3; ++time_level) set_initial_data(level, time_level);
    traverse(level, {"basegrid"});
    complete(level);
  }
}

}  // namespace

int main(int count, char **arguments) {
  MPI_Init(&count, &arguments);
  read_parameters(DEFAULTS);
  read_parameters(arguments[1]);
  add_variables();
  if (CCTK_IsThornActive("Gridgraft")) {
    Gridgraft_Startup();
    Gridgraft_Prepare(&hierarchy);
  }
  start();
  const bool prints = CCTK_MyProc(&hierarchy) == 0;
  std::ofstream table(prints ? "wave.maximum.asc" : "/dev/null");
  table.precision(15);
  table << "# 1:iteration 2:time 3:data\n";
  for (int coarse_step = 1; coarse_step <= integer("Cactus", "cctk_itlast"); ++coarse_step) {
    hierarchy.cctk_iteration = 2 * coarse_step;
    if (coarse_step == 2) regrid();
    if (coarse_step == integer("Small", "steers_at")) steer_dissipation();
    for (const int level : {0, 1, 1}) step(level);
    in_phases([](ggf &function, comm_state &phase) { function.ref_restrict_all(phase, 0, 0, 0); });
    complete(0);
    complete(1);
    write_maxima(table);
  }
  const double errors[] = {error(), prints ? error_of_interpolation() : 0.0};
  if (prints) {
    std::printf("working folder: %s\n", get_current_dir_name());
    print_what_was_left();
    if (readings_are_shared()) std::puts("the timers share their readings");
    std::printf("errors %g and %g: the wave is %s\n", errors[0], errors[1], errors[0] < 1e-3 && errors[1] < 1e-3 ? "right" : "wrong");
  }
  MPI_Finalize();
}
