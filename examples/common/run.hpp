// The outline of a demo: start the ranks, evolve with a clock and a progress line, report errors.
#pragma once

#include <cerrno>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <string>

#include "mesh.hpp"
#include "progress.hpp"

// Null if the host is linked against the legacy file.
#pragma weak gridgraft_backend

namespace demo {

// Evolves to the end time. Calls `measure` at the start, and after each step of level 0.
// Then prints the speed, which leaves out `measure`, and the first step with its start-up costs.
template <class Measure> void evolve(Mesh &mesh, Measure measure) {
  const Stopwatch whole_run;
  Progress progress(mesh.steps());
  double seconds = 0;
  measure();
  for (int step = 1; step <= mesh.steps(); step++) {
    const Stopwatch stopwatch;
    mesh.step();
    mesh.wait();
    if (step > 1 || mesh.steps() == 1) seconds += stopwatch.seconds();
    measure();
    if (ranks::me == 0) progress.show(step, mesh.time());
  }
  if (ranks::me != 0) return;

  const double points = mesh.point_substeps() / mesh.steps() * std::max(mesh.steps() - 1, 1);
  std::printf("Back end:   %s\n", gridgraft_backend ? gridgraft_backend() : "legacy");
  std::printf("Ranks:      %d\n", ranks::count);
  std::printf("Time:       %.2f s, of which %.2f s is timed evolution\n", whole_run.seconds(),
              seconds);
  std::printf("Speed:      %.2f ns per point and substep, transfers included\n",
              1e9 * seconds / points);
}

// Call this before a run, so that a bad path does not cost its results.
inline void make_output_folder(const std::string &path) {
  if (ranks::me != 0) return;
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (!error && access(path.c_str(), W_OK) != 0) error = {errno, std::generic_category()};
  if (error) throw std::runtime_error("cannot write to --output " + path + ": " + error.message());
}

// Calls `program` on each rank, and returns the exit status.
inline int run(int argc, char **argv, void (*program)(int, char **)) {
  ranks::start(argc, argv);
  int status = 0;
  try {
    program(argc, argv);
  } catch (const Help &help) {
    if (ranks::me == 0) std::fputs(help.text.c_str(), stdout);
  } catch (const BadUsage &error) {
    if (ranks::me == 0) std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
    status = 2;
  } catch (const std::exception &error) {
    std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
    ranks::abort();
    status = 1;
  }
  ranks::finish();
  return status;
}

} // namespace demo
