#include "Block.h"

#include <mpi.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

int my_rank() {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

Block::Block(const int *extents, const double *box, int owner, int level, int arrays)
    : rank(owner), lev(level), fngfs(arrays) {
  std::copy(extents, extents + dim, shape);
  std::copy(box, box + 2 * dim, bbox);
  if (rank != my_rank()) return;
  for (int a = 0; a < dim; ++a) {
    // Memory from elsewhere goes through this file's `free` too.
    if (posix_memalign(reinterpret_cast<void **>(&X[a]), 64, shape[a] * sizeof(double)) != 0) abort();
    for (int i = 0; i < shape[a]; ++i) X[a][i] = box[a] + (i + 0.5) * (box[a + dim] - box[a]) / shape[a];
  }
  fgfs = new double *[arrays];
  for (int n = 0; n < arrays; ++n) {
    fgfs[n] = static_cast<double *>(std::malloc(points() * sizeof(double)));
    memset(fgfs[n], 0, points() * sizeof(double));
  }
}

Block::~Block() {
  if (rank != my_rank()) return;
  for (int a = 0; a < dim; ++a) free(X[a]);
  for (int n = 0; n < fngfs; ++n) free(fgfs[n]);
  delete[] fgfs;
}
