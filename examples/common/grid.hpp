// The geometry of one level, and how it is split among the ranks.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "box.hpp"

namespace demo {

// The library's `Symmetry` argument: no mirror, one at z = 0, or one on each axis.
enum Symmetry { no_symmetry, equatorial, octant };

// How far the fourth-order stencils reach, and so how many layers a block copies from others.
constexpr int ghost_width = 3;
// The outer layers of a refined level, which the coarser level fills after each step.
constexpr int buffer_width = 4;

// A box centred on the origin, less its mirror images.
struct Grid {
  Int3 reach; // Cells from the origin to a face.
  double spacing;
  int symmetry;
  Int3 blocks; // Blocks along each axis. Each rank has one.

  Box box() const { return centred(reach); }

  // The cells that are not in the buffer zone.
  Box interior() const {
    return centred({reach[0] - buffer_width, reach[1] - buffer_width, reach[2] - buffer_width});
  }

  // The cells of the coarser level that the interior can be restricted to.
  // Coarse cell c reads fine cells 2c - 2 to 2c + 3.
  Box covered() const {
    const Int3 hi = interior().hi;
    return centred({hi[0] / 2 - 1, hi[1] / 2 - 1, hi[2] / 2 - 1});
  }

  // The cells whose values a rank computes for everybody.
  Box owned(int rank) const {
    const Box all = box();
    Box part;
    for (int axis : {0, 1, 2}) {
      const int place = rank % blocks[axis], size = all.size()[axis];
      part.lo[axis] = all.lo[axis] + size * place / blocks[axis];
      part.hi[axis] = all.lo[axis] + size * (place + 1) / blocks[axis];
      rank /= blocks[axis];
    }
    return part;
  }

  // The cells that a rank stores: its own, and ghosts around them.
  Box held(int rank) const { return owned(rank).grown(ghost_width) & box(); }

  Point centre(Int3 cell) const {
    return {(cell[0] + 0.5) * spacing, (cell[1] + 0.5) * spacing, (cell[2] + 0.5) * spacing};
  }

  Int3 cell_at(Point point) const {
    const auto index = [&](int axis) { return int(std::floor(point[axis] / spacing)); };
    return {index(0), index(1), index(2)};
  }

  // The interior's cells between two distances from the origin.
  std::vector<Int3> cells_between(double inner, double outer) const {
    std::vector<Int3> cells;
    interior().for_each([&](Int3 cell) {
      if (const double r = length(centre(cell)); inner <= r && r <= outer) cells.push_back(cell);
    });
    return cells;
  }

  Box centred(Int3 hi) const {
    const bool mirror_xy = symmetry == octant, mirror_z = symmetry != no_symmetry;
    return {{mirror_xy ? 0 : -hi[0], mirror_xy ? 0 : -hi[1], mirror_z ? 0 : -hi[2]}, hi};
  }
};

// Chooses how to cut a box into `count` blocks: each prime factor, the largest first, cuts the
// longest side. A tie goes to z, which keeps the rows long.
inline Int3 split(const Box &box, int count) {
  for (int factor = 2; factor <= count; factor++) {
    if (count % factor != 0) continue;
    Int3 blocks = split(box, count / factor);
    const auto side = [&](int axis) { return double(box.size()[axis]) / blocks[axis]; };
    blocks[std::max({2, 1, 0}, [&](int a, int b) { return side(a) < side(b); })] *= factor;
    return blocks;
  }
  return {1, 1, 1};
}

} // namespace demo
