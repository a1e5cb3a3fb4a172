// Lets a run survive its queue, by wrapping the host's calls to its own checkpoint routines. The host still writes and
// reads its files, so their format is its own. docs/checkpoints.md says what a user sees.
//
// This is compiled with the host's own flags and headers, so it keeps to C++98.

// These come first, since the host defines macros with plain names, such as `dim`.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sysexits.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>
#include <string>
#include <vector>

#include "gridgraft/amss_arrays.h"
#include "input.h"
#include "wrap.h"

// The host's.
#include "Parallel.h"
#include "bssn_class.h"
#include "fmisc.h"
#include "parameters.h"

#ifdef CHECKDETAIL
#error "With CHECKDETAIL each rank writes files of its own, in another format"
#endif

// Each of these uses those before it.
#include "stopping.h"
#include "checkpoint_folder.h"
#include "checkpoint_sizes.h"
#include "checkpoint_geometry.h"
#include "checkpoint_note.h"
#include "earlier_output.h"
#include "resumption.h"

namespace graft {

// The run, from the start of its constructor.
bssn_class *run = 0;
// The stem of its checkpoint's files.
std::string stem;
// Its input as it started. A user may edit the file while it runs.
const Input *input = 0;
// Whether it resumes although its input has `checkrun = 0`.
bool resumes_by_itself = false;

// The checkpoint that is being written, and on rank 0 the cause of its failure.
CheckpointFolder *new_checkpoint = 0;
std::string failure;
bool has_folder = false;

// Has the host write a new checkpoint's files, for as long as this lives.
class InNewFolder {
 public:
  explicit InNewFolder(checkpoint &files) : files_(files), own_(files.filename), stem_(new_checkpoint->new_stem()) {
    files.filename = const_cast<char *>(stem_.c_str());
  }
  ~InNewFolder() { files_.filename = own_; }

 private:
  checkpoint &files_;
  char *const own_;
  const std::string stem_;
};

// Says whether the run resumes, or stops it. All ranks call this.
bool start(bssn_class *starting, const char *checkpoint_name, bool is_ordered) {
  const std::string folder = parameters::str_par["output dir"], input_path = parameters::str_par["inputpar"];
  run = starting;
  stem = folder + "/" + checkpoint_name;
  input = new Input(input_path.c_str());
  new_checkpoint = new CheckpointFolder(stem);

  Resumption choice = {false, ""};
  if (is_first_rank()) {
    choice.refusal = as_refusal(new_checkpoint->recover());
    if (choice.refusal.empty()) choice = choose_resumption(stem, input_path, *input, is_ordered);
    const ListOfMacros macros(folder);
    if (!choice.refusal.empty()) {
      macros.drop_new();
    } else if (choice.resumes) {
      macros.keep_both();
    } else {
      macros.drop_earlier();
    }
  }
  stop_for(choice.refusal, REFUSED);
  const bool resumes = as_first_rank_says(choice.resumes);
  resumes_by_itself = resumes && !is_ordered;
  return resumes;
}

// Checks what the host has read, and adds what its files lack. All ranks call this.
void finish_reading() {
  stop_for(is_first_rank() ? as_refusal(damage_of_fields(stem, *run)) : "", REFUSED);
  const Input note((stem + NOTE).c_str());
  const bool has_note = as_first_rank_says(is_current(note, stem));
  if (has_note) run->LastConsOut = note.number("note::LastConsOut");

  const Geometry geometry(*run);
  if (has_note && as_first_rank_says(note.number("ABE::Analysis Level") == run->a_lev)) {
    stop_for(is_first_rank() ? as_refusal(geometry.damage(stem + GEOMETRY)) : "", REFUSED);
    geometry.read(stem + GEOMETRY);
  } else {
    geometry.compute();
  }
  say("resuming from the checkpoint at t = " + as_text(run->PhysTime));
}

// The steps that the run had taken by its checkpoint.
int steps_taken() {
  const double step = run->dT * std::pow(0.5, std::max(0, run->trfls));
  return static_cast<int>(std::floor((run->PhysTime - run->StartTime) / step + 0.5));
}

// Stops a run whose tables are losing rows, which the host would not notice. All ranks call this.
void check_tables() {
  const monitor *const tables[] = {run->BHMonitor, run->Psi4Monitor, run->MAPMonitor, run->ConVMonitor};
  std::string cause;
  for (size_t at = 0; at < sizeof tables / sizeof *tables; ++at) {
    if (!tables[at] || !tables[at]->I_Print || tables[at]->outfile.good()) continue;
    cause = "the tables in " + tables[at]->out_dir + " cannot be written; is the disk full? Any earlier checkpoint stays.";
  }
  stop_for(cause, CANNOT_WRITE);
}

// Adds our files to the host's, and makes them all the checkpoint if they are whole. All ranks call this.
void finish_writing() {
  const std::string new_stem = new_checkpoint->new_stem();
  if (has_folder) failure = Geometry(*run).write(new_stem + GEOMETRY);
  if (!is_first_rank()) return;
  if (failure.empty()) failure = write_note(new_stem + NOTE, *input, *run);
  if (failure.empty()) failure = damage_of_headers(new_stem);
  if (failure.empty()) failure = damage_of_fields(new_stem, *run);
  if (failure.empty()) failure = new_checkpoint->commit();
  // The user knows the files by their lasting names.
  if (failure.compare(0, new_stem.size(), new_stem) == 0) failure.replace(0, new_stem.size(), stem);
  new_checkpoint->recover();
}

// Says what has become of a checkpoint, and stops the run if a signal has asked for that. All ranks call this.
void conclude() {
  const std::string time = "t = " + as_text(run->PhysTime);
  const bool has_failed = as_first_rank_says(!failure.empty());
  const std::string loss = "no checkpoint was written at " + time + " (" + failure + "); is the disk full? Any earlier one stays.";
  if (!any_rank_was_signalled()) {
    if (has_failed) say(loss);
    return;
  }
  if (has_failed) stop(CANNOT_WRITE, loss);
  stop(RESUMABLE, "stopped by a signal, with a checkpoint at " + time + ". To go on, start the program again in this folder.");
}

// Where the run's diagnostics go, while `Evolve` must not write any.
std::string diagnostics_folder;

}  // namespace graft

// The hook `on_start.h` calls this on rank 0, before the host reads its input.
void graft_before_any_output(const char *input_path) {
  graft::ListOfMacros(graft::Input(input_path).text("ABE::output dir")).set_aside();
}

// bssn_class::bssn_class, for the class itself and for those derived from it.
#define CONSTRUCTOR(symbol)                                                                                            \
  WRAPPER(void, symbol,                                                                                                \
          (bssn_class * run, double courant, double start, double end, double dump, double slice, double check,        \
           double analysis, int symmetry, int checkrun, char *name, double fine, double coarse, double shell, int level, \
           int highest_l, int detectors, double farthest, double spacing)) {                                           \
    const bool resumes = graft::start(run, name, checkrun != 0);                                                       \
    __real_##symbol(run, courant, start, end, dump, slice, check, analysis, symmetry, resumes, name, fine, coarse,     \
                    shell, level, highest_l, detectors, farthest, spacing);                                            \
  }
CONSTRUCTOR(_ZN10bssn_classC1EdddddddiiPcdddiiidd)
CONSTRUCTOR(_ZN10bssn_classC2EdddddddiiPcdddiiidd)

// checkpoint::read_Black_Hole_position. The host leaves the momenta and spins unset, although the horizon finder reads
// them. So the holes are first set up as at the start, and the checkpoint only moves them.
WRAPPER(void, _ZN10checkpoint24read_Black_Hole_positionERiS0_RPPdRS1_S4_S4_S3_S3_S3_S3_,
        (checkpoint * files, int &given, int &holes, double **&places, double *&momenta, double *&spins, double *&masses,
         double **&at_regrid, double **&stage, double **&next_stage, double **&rates)) {
  graft::run->Setup_Black_Hole_position();
  const int first_holes = holes;
  double *const first_momenta = momenta, *const first_spins = spins, *const first_masses = masses;
  __real__ZN10checkpoint24read_Black_Hole_positionERiS0_RPPdRS1_S4_S4_S3_S3_S3_S3_(
      files, given, holes, places, momenta, spins, masses, at_regrid, stage, next_stage, rates);
  const std::string damage = holes == first_holes ? "" : "it has another number of holes than the input";
  graft::stop_for(graft::as_refusal(damage), graft::REFUSED);
  std::copy(first_momenta, first_momenta + 3 * holes, momenta);
  std::copy(first_spins, first_spins + 3 * holes, spins);
  // The file has three masses, however many holes there are.
  if (holes > 3) std::copy(first_masses + 3, first_masses + holes, masses + 3);
}

// bssn_class::Evolve
WRAPPER(void, _ZN10bssn_class6EvolveEi, (bssn_class * run, int steps)) {
  // The host never sets this timer.
  run->LastConsOut = 0;
  if (run->checkrun) {
    graft::finish_reading();
    // Evolve starts by writing the constraints along a line, over the earlier part's and from arrays that are not yet set.
    graft::diagnostics_folder = run->ErrorMonitor->out_dir;
    run->ErrorMonitor->out_dir = "/dev/null";
  }
  graft::catch_signals();
  __real__ZN10bssn_class6EvolveEi(run, graft::resumes_by_itself ? steps - graft::steps_taken() : steps);
  graft::check_tables();
}

// checkpoint::read_bssn, which a resumed Evolve calls before its first step.
WRAPPER(void, _ZN10checkpoint9read_bssnERdS0_S0_, (checkpoint * files, double &dump, double &slice, double &analysis)) {
  graft::run->ErrorMonitor->out_dir = graft::diagnostics_folder;
  __real__ZN10checkpoint9read_bssnERdS0_S0_(files, dump, slice, analysis);
}

// perf::MemoryUsage. All ranks call it at the end of a step, just before they ask whether a checkpoint is due.
WRAPPER(size_t, _ZN4perf11MemoryUsageEPmS0_S0_S0_S0_S0_i,
        (void *self, size_t *least, size_t *mean, size_t *most, size_t *least_peak, size_t *mean_peak, size_t *most_peak,
         int ranks)) {
  graft::check_tables();
  graft::catch_signals();
  if (graft::any_rank_was_signalled()) graft::run->CheckTime = 0;
  return __real__ZN4perf11MemoryUsageEPmS0_S0_S0_S0_S0_i(self, least, mean, most, least_peak, mean_peak, most_peak, ranks);
}

// checkpoint::write_Black_Hole_position, with which a checkpoint starts.
WRAPPER(void, _ZN10checkpoint25write_Black_Hole_positionEiiPPdS1_S0_,
        (checkpoint * files, int given, int holes, double **places, double **at_regrid, double *masses)) {
  graft::failure = graft::is_first_rank() ? graft::new_checkpoint->begin() : "";
  graft::has_folder = graft::as_first_rank_says(graft::failure.empty());
  if (!graft::has_folder) return;
  const graft::InNewFolder redirection(*files);
  __real__ZN10checkpoint25write_Black_Hole_positionEiiPPdS1_S0_(files, given, holes, places, at_regrid, masses);
}

// checkpoint::writecheck_cgh
WRAPPER(void, _ZN10checkpoint14writecheck_cghEdP3cgh, (checkpoint * files, double time, cgh *boxes)) {
  if (!graft::has_folder) return;
  const graft::InNewFolder redirection(*files);
  __real__ZN10checkpoint14writecheck_cghEdP3cgh(files, time, boxes);
}

#ifdef WithShell
// checkpoint::writecheck_sh
WRAPPER(void, _ZN10checkpoint13writecheck_shEdP10ShellPatch, (checkpoint * files, double time, ShellPatch *shell)) {
  if (!graft::has_folder) return;
  const graft::InNewFolder redirection(*files);
  __real__ZN10checkpoint13writecheck_shEdP10ShellPatch(files, time, shell);
}
#endif

// checkpoint::write_bssn, with which a checkpoint ends.
WRAPPER(void, _ZN10checkpoint10write_bssnEddd, (checkpoint * files, double dump, double slice, double analysis)) {
  if (graft::has_folder) {
    const graft::InNewFolder redirection(*files);
    __real__ZN10checkpoint10write_bssnEddd(files, dump, slice, analysis);
  }
  graft::finish_writing();
  graft::conclude();
}

#ifdef With_AHF
// The finder opens its files by fixed names.
#define OPENER(name)                                                                                  \
  WRAPPER(FILE *, name, (const char *path, const char *mode)) {                                       \
    const bool is_kept = *mode == 'w' && graft::is_of_a_horizon(path) && graft::run && graft::run->checkrun; \
    return __real_##name(is_kept ? graft::unused_path("", path).c_str() : path, mode);                \
  }
OPENER(fopen)
OPENER(fopen64)
#endif
