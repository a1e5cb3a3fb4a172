// Initial data that the small host interpolates from a table on uneven axes. It prints their values.

#include "Ansorg.h"

#include <cmath>
#include <cstdio>
#include <vector>

namespace {

// The weight of each point of an axis: zero but for the `nodes` around `x`.
std::vector<double> weights_of(const double *axis, int count, int nodes, double x) {
  int first = 0;
  while (first + nodes < count && axis[first + nodes / 2] <= x) ++first;
  std::vector<double> weights(count);
  for (int own = first; own < first + nodes; ++own) {
    weights[own] = 1;
    for (int other = first; other < first + nodes; ++other) {
      if (other != own) weights[own] *= (x - axis[other]) / (axis[own] - axis[other]);
    }
  }
  return weights;
}

}  // namespace

double Ansorg::interpolate_tri_bar(double x, double y, double z, int nx, int ny, int nz, double *xs, double *ys,
                                   double *zs, double *table) {
  const std::vector<double> wx = weights_of(xs, nx, order, x), wy = weights_of(ys, ny, order, y);
  const std::vector<double> wz = weights_of(zs, nz, order, z);
  double sum = 0;
  for (int n = 0; n < nx * ny * nz; ++n) sum += wx[n % nx] * wy[n / nx % ny] * wz[n / nx / ny] * table[n];
  return sum;
}

// The table is rough, so that other nodes would give other values. Some points lie beyond its ends.
void print_initial_data() {
  const int nx = 9, ny = 6, nz = 12;
  double axis[nz], table[nx * ny * nz];
  for (int n = 0; n < nz; ++n) axis[n] = n + 0.3 * std::sin(n);
  for (int n = 0; n < nx * ny * nz; ++n) table[n] = std::sin(n * n);
  Ansorg reader(6);
  for (int n = -1; n < 42; ++n) {
    const double value = reader.interpolate_tri_bar(0.2 * n, 5 - 0.12 * n, 0.27 * n, nx, ny, nz, axis, axis, axis, table);
    std::printf("initial data: %.9f\n", value);
  }
}
