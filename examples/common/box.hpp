// Boxes of cells. Cell (i, j, k) of a level has its centre at (i + ½, j + ½, k + ½) × spacing.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <vector>

namespace demo {

using Int3 = std::array<int, 3>;
using Point = std::array<double, 3>;

inline double length(Point p) { return std::sqrt(p[0] * p[0] + p[1] * p[1] + p[2] * p[2]); }

// The cells from `lo` up to, but not including, `hi`.
struct Box {
  Int3 lo, hi;

  Int3 size() const { return {hi[0] - lo[0], hi[1] - lo[1], hi[2] - lo[2]}; }
  bool empty() const { return hi[0] <= lo[0] || hi[1] <= lo[1] || hi[2] <= lo[2]; }
  size_t cells() const { return empty() ? 0 : size_t(size()[0]) * size()[1] * size()[2]; }

  bool contains(Int3 cell) const {
    for (int axis : {0, 1, 2})
      if (cell[axis] < lo[axis] || cell[axis] >= hi[axis]) return false;
    return true;
  }

  Int3 relative(Int3 cell) const { return {cell[0] - lo[0], cell[1] - lo[1], cell[2] - lo[2]}; }

  // Where a cell lies in an array over this box. x runs fastest.
  size_t index(Int3 cell) const {
    const auto [i, j, k] = relative(cell);
    return i + size()[0] * (j + size_t(size()[1]) * k);
  }

  template <class Visit> void for_each(Visit visit) const {
    for (int k = lo[2]; k < hi[2]; k++)
      for (int j = lo[1]; j < hi[1]; j++)
        for (int i = lo[0]; i < hi[0]; i++) visit(Int3{i, j, k});
  }

  Box grown(int width) const {
    return {{lo[0] - width, lo[1] - width, lo[2] - width},
            {hi[0] + width, hi[1] + width, hi[2] + width}};
  }

  // The same space on the next finer level.
  Box refined() const {
    return {{2 * lo[0], 2 * lo[1], 2 * lo[2]}, {2 * hi[0], 2 * hi[1], 2 * hi[2]}};
  }

  // The cells of the next coarser level whose lowest fine cell lies in this box.
  Box coarsened() const {
    const auto half = [](int i) { return (i + (i > 0)) / 2; }; // Rounds up.
    return {{half(lo[0]), half(lo[1]), half(lo[2])}, {half(hi[0]), half(hi[1]), half(hi[2])}};
  }
};

// The cells in both boxes.
inline Box operator&(Box a, const Box &b) {
  for (int axis : {0, 1, 2}) {
    a.lo[axis] = std::max(a.lo[axis], b.lo[axis]);
    a.hi[axis] = std::min(a.hi[axis], b.hi[axis]);
  }
  return a;
}

// The shell between a box and one inside it, as six slabs. Some may be empty.
inline std::vector<Box> shell(Box outer, const Box &inner) {
  std::vector<Box> slabs;
  for (int axis : {2, 1, 0}) {
    Box below = outer, above = outer;
    below.hi[axis] = outer.lo[axis] = inner.lo[axis];
    above.lo[axis] = outer.hi[axis] = inner.hi[axis];
    slabs.insert(slabs.end(), {below, above});
  }
  return slabs;
}

} // namespace demo
