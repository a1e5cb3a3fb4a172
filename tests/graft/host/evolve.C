// A step, with the real host's calls in its order: one for each field, and then a swap of pointers.

#include <mpi.h>

#include <algorithm>

#include "cgh.h"
#include "fortran.h"

namespace {

const int SYMMETRY = 1;

int stage_of_block(cgh &mesh, Block &b, int stage, double time, double dt) {
  double **f = b.fgfs, **in = f + (stage == 0 ? STATE : STAGE), **out = f + NEXT;
  double **slope = stage == 0 ? f + TOTAL : out, *box = mesh.patch(b.lev)->bbox;
  const double dissipation = 0.15, speed = 1, lowest = 1e-4 - 1;
  const int frozen = 1;
  enforce_ga_(b.shape, TWELVE(in, METRIC));
  const int failed =
      compute_rhs_bssn_(b.shape, &time, THREE(b.X, 0), TWO_DOZEN(in, 0), TWO_DOZEN(slope, 0), f[MATTER],
                        THREE(f, MATTER + 1), SIX(f, MATTER + 4), TWO_DOZEN(f, CURVATURE), f[CONSTRAINTS],
                        SIX(f, CONSTRAINTS + 1), &SYMMETRY, &b.lev, &dissipation, &stage);
  for (int n = 0; n < FIELDS; ++n) {
    const double *signs = mesh.variables[n].SoA;
    if (b.lev == 0)
      sommerfeld_routbam_(b.shape, THREE(b.X, 0), SIX(&box, 0), slope[n], in[n], &speed, signs, &SYMMETRY);
    rungekutta4_rout_(b.shape, &dt, f[STATE + n], out[n], f[TOTAL + n], &stage);
    if (b.lev > 0) {
      sommerfeld_rout_(b.shape, THREE(b.X, 0), SIX(&box, 0), &dt, f[STATE + CHI], f[STATE + LAPSE],
                       f[STATE + n], out[n], signs, &SYMMETRY, &frozen);
    }
  }
  lowerboundset_(b.shape, out[CHI], &lowest);
  return failed;
}

}  // namespace

bool evolve(cgh &mesh, int level, double time, double dt) {
  Patch *patch = mesh.patch(level);
  int failures = 0;
  for (int stage = 0; stage < 4; ++stage) {
    FOR_BLOCKS(at, patch) {
      if (at->data->rank == my_rank()) failures += stage_of_block(mesh, *at->data, stage, time, dt);
    }
    Parallel::fill(patch, patch, patch->bbox, mesh.list(NEXT, FIELDS));
    FOR_BLOCKS(at, patch) {
      double **f = at->data->fgfs;
      if (at->data->rank == my_rank())
        std::swap_ranges(f + NEXT, f + NEXT + FIELDS, f + (stage == 3 ? STATE : STAGE));
    }
  }
  MPI_Allreduce(MPI_IN_PLACE, &failures, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  return failures == 0;
}
