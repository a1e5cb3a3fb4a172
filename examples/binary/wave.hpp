// Extracts gravitational waves from the resident state, with no download.
#pragma once

#include <cmath>
#include <vector>

#include "../common/mesh.hpp"

namespace demo {

// The (2, 0) mode of r Ψ4, from a shell of cells at `radius` that is one cell thick.
//
// Ψ4 is taken at the cells' centres. Interpolating to a sphere would read it in the ghosts, where
// it is of lower order, and the result would depend on the number of ranks.
inline double psi4_mode_20(Mesh &mesh, double radius) {
  Level &level = mesh.level_at({radius + 1, 0, 0});
  Block &block = level.block;
  const Grid &grid = block.grid;
  const auto cells = grid.cells_between(radius - grid.spacing / 2, radius + grid.spacing / 2);

  std::vector<double> own_points;
  for (Int3 cell : cells)
    if (const Point point = grid.centre(cell); level.owns(point))
      own_points.insert(own_points.end(), point.begin(), point.end());
  const int count = own_points.size() / 3, nodes = 2;
  std::vector<double> own_values(2 * count); // Real and imaginary parts.
  if (count > 0)
    check(gridgraft_bssn_psi4(&block, block.key(now), fields, block.extent(), block.coordinates(0),
                              block.coordinates(1), block.coordinates(2), grid.symmetry, nodes,
                              count, own_points.data(), own_values.data()),
          "compute Psi4");

  std::vector<double> psi4(cells.size());
  for (size_t i = 0, own = 0; i < cells.size(); i++)
    if (level.owns(grid.centre(cells[i]))) psi4[i] = own_values[2 * own++];
  ranks::merge(psi4.data(), psi4.size());

  // Project on the harmonic of spin weight −2. It is real and even, so an octant is enough.
  double overlap = 0, norm = 0;
  for (size_t i = 0; i < cells.size(); i++) {
    const Point point = grid.centre(cells[i]);
    const double r = length(point), cos_theta = point[2] / r;
    const double harmonic = std::sqrt(15 / (32 * M_PI)) * (1 - cos_theta * cos_theta);
    overlap += harmonic * r * psi4[i];
    norm += harmonic * harmonic;
  }
  return overlap / norm;
}

} // namespace demo
