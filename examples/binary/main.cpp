// Collides two equal black holes head on, and fits the ringdown of the one that remains.
// The total ADM mass is M = 1. The mesh and the library calls are in ../common.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>

#include "../common/csv.hpp"
#include "../common/punctures.hpp"
#include "../common/run.hpp"
#include "ringdown.hpp"
#include "wave.hpp"

using namespace demo;

namespace {

constexpr double start_height = 1.5; // The holes start at rest, at z = ±1.5 M.
constexpr double wave_radius = 15;
// The fundamental l = 2 mode of a Schwarzschild hole. Under 0.1% of M leaves as waves.
constexpr double exact_frequency = 0.3737, exact_damping = 0.0890;

// A puncture moves against the shift.
double velocity(Mesh &mesh, double z) {
  return -mesh.sample({GRIDGRAFT_BSSN_BETAX, GRIDGRAFT_BSSN_BETAY, GRIDGRAFT_BSSN_BETAZ},
                      {0, 0, z})[2];
}

// The part of the wave to fit: 30 M, from 10 M after light from the merger arrives. By then the
// overtones have died. It is empty if the run ends too soon.
Curve ringing_part(const Curve &track, const Curve &wave) {
  const auto merger = std::find_if(track.begin(), track.end(), [](Sample z) { return z.y < 0.25; });
  if (merger == track.end()) return {};
  const double travel_time = wave_radius + 2 * std::log(wave_radius / 2 - 1); // Tortoise radius.
  const double from = merger->x + travel_time + 10, to = from + 30;
  if (to > wave.back().x) return {};
  Curve part;
  for (const Sample &sample : wave)
    if (from <= sample.x && sample.x <= to) part.push_back(sample);
  return part;
}

void save(const std::string &stem, const Curve &track, const Curve &wave, const Curve &fit) {
  save_csv(stem + ".csv", "time,puncture_z,r_psi4_20", {track, wave});

  Curve upper, lower;
  for (auto [time, z] : track)
    if (time <= 30) upper.push_back({time, z}), lower.push_back({time, -z});
  Plot left("Two punctures fall together", "t / M", "z / M");
  left.add("upper", upper).add("lower", lower);
  Plot right("The wave at r = 15 M", "t / M", "M r Ψ₄, mode (2, 0)");
  right.add("computed", wave);
  if (!fit.empty()) right.add("one damped mode, fitted", fit, Style::dashes);
  save_svg(stem + ".svg", {left, right});
}

void binary(int argc, char **argv) {
  int resolution = 20;
  double end_time = 78;
  std::string output = "target/demo";
  Options options("Collides two black holes head on, and fits the ringdown.");
  options.number("--resolution", resolution, 20, 128, "cells from the z axis to a level's side");
  options.number("--end-time", end_time, 0.001, 1e5, "in units of M");
  options.path("--output", output, "the folder for the table and the picture");
  options.parse(argc, argv);
  make_output_folder(output);

  // The levels are taller than wide, so that the finest holds the whole fall.
  const Int3 reach{resolution, resolution, resolution * 8 / 5};
  const int levels = 7;
  const double longest_step = 0.6; // Short enough to follow the punctures.
  Mesh mesh({levels, reach, 1.5 / resolution, octant, longest_step, end_time},
            brill_lindquist({{0.5, {0, 0, start_height}}, {0.5, {0, 0, -start_height}}}));

  Curve track, wave;
  double z = start_height, old_velocity = 0;
  evolve(mesh, [&] {
    // Heun's method follows the upper puncture. The lower one is its mirror image.
    const double dt = track.empty() ? 0 : mesh.time() - track.back().x;
    z += dt * (old_velocity + velocity(mesh, z + dt * old_velocity)) / 2;
    if (!std::isfinite(z)) throw std::runtime_error("the solution is no longer finite");
    old_velocity = velocity(mesh, z);
    track.push_back({mesh.time(), z});
    wave.push_back({mesh.time(), psi4_mode_20(mesh, wave_radius)});
  });
  if (ranks::me != 0) return;

  Curve fit = ringing_part(track, wave);
  if (fit.empty()) {
    std::printf("Ringdown:   the run is too short for a fit\n");
  } else {
    const Ringdown mode = fit_ringdown(fit);
    for (Sample &sample : fit) sample.y = mode(sample.x);
    std::printf("Frequency:  %.4f / M. A Schwarzschild hole has %.4f: %+.1f%%\n", mode.frequency,
                exact_frequency, 100 * (mode.frequency / exact_frequency - 1));
    std::printf("Damping:    %.4f / M. A Schwarzschild hole has %.4f: %+.1f%%\n", mode.damping,
                exact_damping, 100 * (mode.damping / exact_damping - 1));
  }
  save(output + "/binary", track, wave, fit);
  std::printf("Picture:    %s/binary.svg, with the table beside it\n", output.c_str());
}

} // namespace

int main(int argc, char **argv) { return run(argc, argv, binary); }
