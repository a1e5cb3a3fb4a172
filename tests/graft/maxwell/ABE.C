// Prints the modes of Phi1 on a sphere, each over the exact value that it should have.
#include <mpi.h>

#include <cmath>
#include <cstdio>

#include "surface_integral.h"

extern "C" surface_integral::Scalar getnpem1_point_;
extern "C" void getnpem1_();

int main(int count, char **words) {
  MPI_Init(&count, &words);
  // The real host also calls the routine for blocks.
  if (count > 1) getnpem1_();
  cgh mesh;
  var *chi = mesh.variables + CHI, *g = mesh.variables + METRIC, *e = mesh.variables + SHIFT, *b = mesh.variables + DRIVER;
  // B is an axial vector.
  for (int n = 0; n < 9; ++n) b[n / 3].SoA[n % 3] *= -1;

  // The physical metric is 4 times the flat one. So E is 2 (x + 1, y + 5, z) long, and B is 6 long.
  FOR_BLOCKS(at, mesh.patch(0)) {
    Block &block = *at->data;
    for (int p = 0; p < block.points() && block.rank == my_rank(); ++p) {
      const int index[] = {p % block.shape[0], p / block.shape[0] % block.shape[1], p / (block.shape[0] * block.shape[1])};
      const double offset[] = {1, 5, 0};
      for (int field = 0; field < FIELDS; ++field) block.fgfs[field][p] = 0;
      for (int axis = 0; axis < 3; ++axis) block.fgfs[e[axis].sgfn][p] = block.X[axis][index[axis]] + offset[axis];
      block.fgfs[chi->sgfn][p] = 0.25 - 1;
      block.fgfs[b[2].sgfn][p] = 3;
    }
  }

  // Phi1 is (E_r + i B_r) / 2, which is r + n_x + 5 n_y + 3 i n_z.
  const double radius = 2, unit = radius * std::sqrt(4 * M_PI), across = unit / std::sqrt(6.0);
  double re[4], im[4];
  surface_integral().surf_Wave(radius, 0, &mesh, e, e + 1, e + 2, b, b + 1, b + 2, chi, g, g + 1, g + 2, g + 3, g + 4, g + 5,
                               0, 1, 4, re, im, 0, getnpem1_point_);
  if (my_rank() == 0) {
    std::printf("electric %.10f %.10f %.10f\n", re[0] / (radius * unit), re[1] / across, im[3] / (5 * across));
    std::printf("magnetic %.10f\n", im[2] / (std::sqrt(3.0) * unit));
  }
  return MPI_Finalize();
}
