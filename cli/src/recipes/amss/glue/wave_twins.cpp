// The host has twins of getnpem1_, getnpem2_ and getnp4scalar_ for one point, for a shell and for Psi4type 1, with
// the faults that ours correct. Each fault is undone by a change of the inputs, so the host's own twin still runs.
//
// A twin is tried at its first call. It is corrected only if it then gives the right result, which shows that it
// has the stock fault and no other edit. `gridgraft link` defines GRAFT_<twin> for each one that the host calls,
// as whether it may be tried.
//
// The host's integrals divide a twin for one point by chi squared, which undoes the fault in E and puts one in H. In a
// host with those integrals, GRAFT_MAXWELL_INTEGRAL is true, and a corrected twin gives that factor to its whole result.

#include <mpi.h>
#include <stdio.h>

#include "wave_call.h"

namespace graft {

typedef void Routine(void *const *arguments);
typedef void Correction(WaveCall &call);

// Where the fields are among the inputs: of Maxwell's scalars, and of the scalar field's Psi4.
enum { CHI = 0, ELECTRIC = 7, MAGNETIC = 10, PHI = 2 };

// The stock routines lower E with chi g, in place of g / chi. chi is stored minus 1.
inline void correct_phi2(WaveCall &call) {
  const double *chi = call.input(CHI);
  for (int axis = 0; axis < 3; ++axis) {
    double *electric = call.replace(ELECTRIC + axis);
    for (size_t at = 0; at < call.points(); ++at) electric[at] /= (chi[at] + 1) * (chi[at] + 1);
  }
}

inline void negate(WaveCall &call, int field) {
  double *values = call.replace(field);
  for (size_t at = 0; at < call.points(); ++at) values[at] = -values[at];
}

// The stock Phi1 has the fault of Phi2, and the wrong sign on H.
inline void correct_phi1(WaveCall &call) {
  correct_phi2(call);
  for (int axis = 0; axis < 3; ++axis) negate(call, MAGNETIC + axis);
}

// The stock Psi4 is divided by an exponential of phi that it should be multiplied by.
inline void correct_psi4(WaveCall &call) { negate(call, PHI); }

struct Twin {
  const char *name;
  Routine *routine;
  Grid grid;
  int field_count;
  Correction *correct;
  // Gives the right result of the trial, with the help of `reference`.
  Values (*expect)(const Twin &twin);
  Routine *reference;
};

inline void call_corrected(const Twin &twin, void *const *arguments, size_t count) {
  WaveCall call(twin.grid, arguments, count);
  twin.correct(call);
  twin.routine(call.arguments());
}

// What the host gets from a twin with the stock fault.
inline void call_for_host(const Twin &twin, void *const *arguments, size_t count) {
  call_corrected(twin, arguments, count);
  if (twin.grid != ONE_POINT || !GRAFT_MAXWELL_INTEGRAL) return;
  const double chi = *static_cast<const double *>(arguments[ONE_POINT + CHI]) + 1;
  for (size_t part = count - 2; part < count; ++part) *static_cast<double *>(arguments[part]) *= chi * chi;
}

inline Values result_of(const Twin &twin, WaveTrial trial, bool is_corrected) {
  for (int at = 0; at < (twin.grid == ONE_POINT ? WaveTrial::POINTS : 1); ++at) {
    const std::vector<void *> arguments = trial.arguments(twin.grid, at);
    is_corrected ? call_corrected(twin, &arguments[0], arguments.size()) : twin.routine(&arguments[0]);
  }
  return trial.result;
}

// The reference is our own routine for a block.
inline Values maxwell_scalar(const Twin &twin) {
  WaveTrial trial(twin.field_count);
  twin.reference(&trial.arguments(ON_BLOCK)[0]);
  return trial.result;
}

// The reference is the host's routine for the evolved metric's Psi4. Without one, the twin gives that at phi = 0.
inline Values jordan_psi4(const Twin &twin) {
  WaveTrial trial(twin.field_count);
  const Values phi = trial.fields[PHI];
  if (twin.reference) {
    trial.fields.erase(trial.fields.begin() + PHI);
    twin.reference(&trial.arguments(twin.grid)[0]);
  } else {
    trial.fields[PHI].assign(phi.size(), 0);
    trial.result = result_of(twin, trial, false);
  }
  const double scale = 4 * sqrt(acos(-1.0) / 3);
  for (size_t n = 0; n < trial.result.size(); ++n) trial.result[n] *= exp(scale * phi[n % phi.size()]);
  return trial.result;
}

inline bool agree(const Values &found, const Values &expected) {
  double error = 0, size = 0;
  for (size_t n = 0; n < expected.size(); ++n) {
    error += fabs(found[n] - expected[n]);
    size += fabs(expected[n]);
  }
  return error < 1e-13 * size;
}

inline void say_left(const Twin &twin, const char *reason) {
  int is_running = 0, rank = 0;
  MPI_Initialized(&is_running);
  if (is_running) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank != 0) return;
  fprintf(stderr, "gridgraft: %s is not corrected, as %s. The routine for blocks is, so their results may differ.\n",
          twin.name, reason);
}

// A twin that its user has mended needs neither a correction nor a line.
inline bool has_stock_fault(const Twin &twin, bool may_try) {
  if (!may_try) {
    say_left(twin, "its code may do I/O or stop, and so cannot be tried");
    return false;
  }
  const Values expected = twin.expect(twin);
  const WaveTrial trial(twin.field_count);
  if (agree(result_of(twin, trial, false), expected)) return false;
  if (agree(result_of(twin, trial, true), expected)) return true;
  say_left(twin, "it has been edited");
  return false;
}

}  // namespace graft

#define PARAMETER(n) void *a##n
#define ARGUMENT(n) a##n
#define LISTED(n) arguments[n]

// Defines the Routine call_<name>, for a symbol that takes the arguments ALL.
#define ROUTINE(name, ALL) \
  static void call_##name(void *const *arguments) { name(ALL(LISTED)); }

// The same for a symbol that the host need not have. REFERENCE(name) is that Routine, or null.
#define OPTIONAL_ROUTINE(name, ALL)                            \
  extern "C" __attribute__((weak)) void name(ALL(PARAMETER)); \
  ROUTINE(name, ALL)
#define REFERENCE(name) (name ? call_##name : 0)

// Defines the wrapper of a twin. The last five are as in `Twin`.
#define TWIN(name, ALL, grid, field_count, correct, expect, reference)                                        \
  extern "C" void __real_##name(ALL(PARAMETER));                                                              \
  ROUTINE(__real_##name, ALL)                                                                                 \
  extern "C" void __wrap_##name(ALL(PARAMETER)) {                                                             \
    using namespace graft;                                                                                    \
    static const Twin twin = {#name, call___real_##name, grid, field_count, correct, expect, reference};      \
    static const bool is_faulty = has_stock_fault(twin, GRAFT_##name);                                        \
    void *const arguments[] = {ALL(ARGUMENT)};                                                                \
    is_faulty ? call_for_host(twin, arguments, sizeof arguments / sizeof(void *)) : twin.routine(arguments);  \
  }

#if defined(GRAFT_getnpem1_point_) || defined(GRAFT_getnpem1_ss_)
extern "C" void getnpem1_(FIRST_20(PARAMETER));
ROUTINE(getnpem1_, FIRST_20)
#endif
#ifdef GRAFT_getnpem1_point_
TWIN(getnpem1_point_, FIRST_18, ONE_POINT, 13, correct_phi1, maxwell_scalar, call_getnpem1_)
#endif
#ifdef GRAFT_getnpem1_ss_
TWIN(getnpem1_ss_, FIRST_51, ON_SHELL, 13, correct_phi1, maxwell_scalar, call_getnpem1_)
#endif

#if defined(GRAFT_getnpem2_point_) || defined(GRAFT_getnpem2_ss_)
extern "C" void getnpem2_(FIRST_20(PARAMETER));
ROUTINE(getnpem2_, FIRST_20)
#endif
#ifdef GRAFT_getnpem2_point_
TWIN(getnpem2_point_, FIRST_18, ONE_POINT, 13, correct_phi2, maxwell_scalar, call_getnpem2_)
#endif
#ifdef GRAFT_getnpem2_ss_
TWIN(getnpem2_ss_, FIRST_51, ON_SHELL, 13, correct_phi2, maxwell_scalar, call_getnpem2_)
#endif

#ifdef GRAFT_getnp4scalar_ss_
OPTIONAL_ROUTINE(getnp4_ss_, FIRST_76)
TWIN(getnp4scalar_ss_, FIRST_77, ON_SHELL, 39, correct_psi4, jordan_psi4, REFERENCE(getnp4_ss_))
#endif
#ifdef GRAFT_getnp4oldscalar_
OPTIONAL_ROUTINE(getnp4old_, FIRST_28)
TWIN(getnp4oldscalar_, FIRST_29, ON_BLOCK, 22, correct_psi4, jordan_psi4, REFERENCE(getnp4old_))
#endif
#ifdef GRAFT_getnp4oldscalar_ss_
OPTIONAL_ROUTINE(getnp4old_ss_, FIRST_59)
TWIN(getnp4oldscalar_ss_, FIRST_60, ON_SHELL, 22, correct_psi4, jordan_psi4, REFERENCE(getnp4old_ss_))
#endif
