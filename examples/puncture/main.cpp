// Evolves one black hole of mass M = 1 through the legacy BSSN symbols, and compares its lapse
// with the exact trumpet. The mesh and the library calls are in ../common.

#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

#include "../common/csv.hpp"
#include "../common/punctures.hpp"
#include "../common/run.hpp"
#include "trumpet.hpp"

using namespace demo;

namespace {

// The areal radius and the lapse at coordinate radius r, on the line x = y = z.
Sample radius_and_lapse(Mesh &mesh, double r) {
  const Point point{r / std::sqrt(3), r / std::sqrt(3), r / std::sqrt(3)};
  const auto [chi, g_xx, g_xy] =
      mesh.sample({GRIDGRAFT_BSSN_CHI, GRIDGRAFT_BSSN_GXX, GRIDGRAFT_BSSN_GXY}, point);
  const int lapse = GRIDGRAFT_BSSN_LAPSE;
  const double g_tangential = (1 + g_xx - g_xy) / (1 + chi);
  return {r * std::sqrt(g_tangential), 1 + mesh.sample({lapse, lapse, lapse}, point)[0]};
}

// The lapse at the horizon, where the areal radius is 2 M.
double horizon_lapse(Mesh &mesh) {
  const auto excess = [&](double r) { return radius_and_lapse(mesh, r).x - 2; };
  return radius_and_lapse(mesh, bisect(0.5, 1.5, excess)).y;
}

// The Hamiltonian constraint's root mean square just outside the horizon, from r = 1 M to 1.5 M.
double constraint_norm(Mesh &mesh) {
  Level &level = mesh.finest();
  const Grid &grid = level.block.grid;
  const std::vector<double> hamiltonian = level.block.hamiltonian(level.index);

  // Every rank gets the whole shell and sums it in one order, so the rank count changes no bit.
  const Box owned = grid.owned(ranks::me);
  std::vector<double> shell;
  for (Int3 cell : grid.cells_between(1, 1.5))
    shell.push_back(owned.contains(cell) ? hamiltonian[level.block.box.index(cell)] : 0);
  ranks::merge(shell.data(), shell.size());
  double sum = 0;
  for (double value : shell) sum += value * value;
  if (!std::isfinite(sum)) throw std::runtime_error("the solution is no longer finite");
  return std::sqrt(sum / shell.size());
}

void save(const std::string &stem, const Curve &lapse, const Curve &constraint) {
  Curve exact, trumpet;
  for (const Sample &sample : lapse) exact.push_back({sample.x, trumpet_lapse(sample.x)});
  save_csv(stem + "-lapse.csv", "areal_radius,lapse,trumpet_lapse", {lapse, exact});
  save_csv(stem + "-constraint.csv", "time,hamiltonian_rms", {constraint});

  for (double alpha = 0; trumpet_radius(alpha) < lapse.back().x + 0.3; alpha += 0.004)
    trumpet.push_back({trumpet_radius(alpha), alpha});
  Plot left("The lapse settles on the trumpet", "areal radius / M", "lapse");
  left.add("exact", trumpet).add("computed, at the end time", lapse, Style::dots);
  Plot right("Hamiltonian constraint", "t / M", "M² H", Plot::logarithmic);
  right.add("root mean square from r = 1 M to 1.5 M", constraint);
  save_svg(stem + ".svg", {left, right});
}

void puncture(int argc, char **argv) {
  int resolution = 20, levels = 6, symmetry = octant;
  double end_time = 50;
  std::string output = "target/demo";
  Options options("Evolves one black hole, and compares its lapse with the exact trumpet.");
  options.number("--resolution", resolution, smallest_reach, 200,
                 "cells from the origin to a level's face; the finest is at 2.5 M");
  options.number("--levels", levels, 3, 12, "nested levels, each twice as wide as the last");
  options.choice("--symmetry", symmetry, {"none", "equatorial", "octant"}, "mirrors");
  options.number("--end-time", end_time, 0.001, 1e5, "in units of M");
  options.path("--output", output, "the folder for the tables and the picture");
  options.parse(argc, argv);
  make_output_folder(output);

  const Int3 reach{resolution, resolution, resolution};
  const double longest_step = 1;
  Mesh mesh({levels, reach, 2.5 / resolution, symmetry, longest_step, end_time},
            brill_lindquist({{1.0, {0, 0, 0}}}));
  Curve constraint;
  evolve(mesh, [&] { constraint.push_back({mesh.time(), constraint_norm(mesh)}); });

  Curve lapse;
  for (double r = 0.25; r <= 5; r += 0.125) lapse.push_back(radius_and_lapse(mesh, r));
  const double computed = horizon_lapse(mesh), exact = trumpet_lapse(2);
  if (ranks::me != 0) return;

  std::printf("Lapse:      %.5f at areal radius 2 M. The trumpet has %.5f: %+.3f%%\n", computed,
              exact, 100 * (computed / exact - 1));
  save(output + "/puncture", lapse, constraint);
  std::printf("Picture:    %s/puncture.svg, with the tables beside it\n", output.c_str());
}

} // namespace

int main(int argc, char **argv) { return run(argc, argv, puncture); }
