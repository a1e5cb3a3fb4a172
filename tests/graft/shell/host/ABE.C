// Usage: ABE ANGULAR RADIAL STEPS DT [nan]
// Sends a weak plane gravitational wave across the patches of a shell, and prints what it measures, one name and one
// value to a line. With `nan`, a field blows up before the last step.

#include <mpi.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "fadmquantites_bssn.h"
#include "fortran.h"
#include "surface_integral.h"

namespace {

const int SYMMETRY = 1;
// So weak that the linear solution holds.
const double AMPLITUDE = 1e-6;
const double INNER = 4, OUTER = 16, MIDDLE = 10;

var variables[ARRAYS];

MyList<var> *list(int first, int count) {
  return count == 0 ? 0 : new MyList<var>(variables + first, list(first + 1, count - 1));
}

// Only the mirror in z counts here.
void describe_variables() {
  for (int n = 0; n < ARRAYS; ++n) {
    const int field = n < STAGE ? n : (n - STAGE) % FIELDS;
    const bool is_odd = field == METRIC + 2 || field == METRIC + 4 || field == A + 2 || field == A + 4 ||
                        field == GAMMA + 2 || field == SHIFT + 2 || field == DRIVER + 2;
    const var variable = {n, {1, 1, is_odd ? -1.0 : 1.0}};
    variables[n] = variable;
  }
}

// A field of two waves, each the other's image in z = 0. They travel obliquely, so that no component is zero.
double exact(int field, const double *x, double time) {
  if (field < METRIC || field >= GAMMA) return 0;
  const int row[] = {0, 0, 0, 1, 1, 2}, column[] = {0, 1, 2, 1, 2, 2};
  const int i = row[(field - METRIC) % 6], j = column[(field - METRIC) % 6];
  const double frequency = 0.3;
  double sum = 0;
  for (int side = -1; side <= 1; side += 2) {
    const double along[] = {2 / 3.0, 1 / 3.0, side * 2 / 3.0};
    const double e[] = {1 / 3.0, 2 / 3.0, -side * 2 / 3.0}, f[] = {2 / 3.0, -2 / 3.0, -side / 3.0};
    const double phase = frequency * (along[0] * x[0] + along[1] * x[1] + along[2] * x[2] - time) + 0.4;
    sum += (e[i] * e[j] - f[i] * f[j]) * (field < A ? std::sin(phase) : frequency / 2 * std::cos(phase));
  }
  return AMPLITUDE * sum;
}

void cartesian(const Block &block, int sst, int point, double *x) {
  double at[3];
  coordinates(block, point, at);
  position(sst, at, x);
}

void set_wave(Block &block, int sst) {
  for (int p = 0; p < block.points() && block.rank == my_rank(); ++p) {
    double x[3];
    cartesian(block, sst, p, x);
    for (int n = METRIC; n < GAMMA; ++n) block.fgfs[STATE + n][p] = exact(n, x, 0);
  }
}

// The real host's calls, in its order.
int stage_of_patch(ss_patch &patch, int stage, double time, double dt) {
  Block &b = *patch.blb->data;
  double **f = b.fgfs, **in = f + (stage == 0 ? STATE : STAGE), **out = f + NEXT;
  double **slope = stage == 0 ? f + TOTAL : out, *box = patch.bbox;
  const double dissipation = 0.1, speed = 1, lowest = 1e-4 - 1;
  enforce_ga_(b.shape, TWELVE(in, METRIC));
  const int failed = compute_rhs_bssn_ss_(
      b.shape, &time, THREE(b.X, 0), TWO_DOZEN(f, ARRAYS), SIX(f, ARRAYS + 24), TWO_DOZEN(in, 0), TWO_DOZEN(slope, 0),
      f[MATTER], THREE(f, MATTER + 1), SIX(f, MATTER + 4), TWO_DOZEN(f, CURVATURE), f[CONSTRAINTS],
      SIX(f, CONSTRAINTS + 1), &SYMMETRY, &b.lev, &dissipation, &patch.sst, &stage);
  for (int n = 0; n < FIELDS; ++n) {
    sommerfeld_routbam_ss_(b.shape, THREE(b.X, 0), SIX(&box, 0), slope[n], in[n], &speed, variables[n].SoA, &SYMMETRY);
    rungekutta4_rout_(b.shape, &dt, f[STATE + n], out[n], f[TOTAL + n], &stage);
  }
  lowerboundset_(b.shape, out[CHI], &lowest);
  return failed;
}

void gather(ShellPatch &shell, Gather which, int from, int to) {
  // Some of the real host's lists name a field twice. The later of a target's sources counts.
  MyList<var> sources(variables + from + CHI, list(from, FIELDS)), targets(variables + to + TRK, list(to, FIELDS));
  shell.intertransfer(shell.sources[which], shell.targets[which], &sources, &targets, SYMMETRY);
}

// Returns false on a NaN.
bool step(ShellPatch &shell, double time, double dt) {
  for (int stage = 0; stage < 4; ++stage) {
    int failures = 0;
    FOR_PATCHES(at, shell) {
      if (at->data->blb->data->rank == my_rank()) failures += stage_of_patch(*at->data, stage, time, dt);
    }
    MPI_Allreduce(MPI_IN_PLACE, &failures, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (failures > 0) return false;
    gather(shell, BETWEEN_PATCHES, NEXT, NEXT);
    FOR_PATCHES(at, shell) {
      Block &b = *at->data->blb->data;
      if (b.rank == my_rank()) std::swap_ranges(b.fgfs + NEXT, b.fgfs + NEXT + FIELDS, b.fgfs + (stage == 3 ? STATE : STAGE));
    }
  }
  return true;
}

void report(const char *name, double value) {
  if (my_rank() == 0) std::printf("measured %s %.12e\n", name, value);
}

// A root mean square over all ranks, as a share of the wave's amplitude.
class Mean {
 public:
  Mean() { sums_[0] = sums_[1] = 0; }
  void add(double value) { sums_[0] += value * value, sums_[1] += 1; }
  double root() {
    MPI_Allreduce(MPI_IN_PLACE, sums_, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return std::sqrt(sums_[0] / sums_[1]) / AMPLITUDE;
  }

 private:
  double sums_[2];
};

// The errors in A: everywhere, and half-way between the radii, where nothing from the boundaries has arrived.
// The patches' ghost zones count too. Also the size of the constraints and of the curvature.
void measure_patches(ShellPatch &shell, double time) {
  Mean everywhere, half_way, outputs;
  FOR_PATCHES(at, shell) {
    const Block &b = *at->data->blb->data;
    for (int p = 0; p < b.points() && b.rank == my_rank(); ++p) {
      double x[3];
      cartesian(b, at->data->sst, p, x);
      const double radius = std::sqrt(x[0] * x[0] + x[1] * x[1] + x[2] * x[2]);
      for (int n = A; n < GAMMA; ++n) {
        const double error = b.fgfs[STATE + n][p] - exact(n, x, time);
        everywhere.add(error);
        if (std::fabs(radius - MIDDLE) < 1) half_way.add(error);
      }
      for (int n = CURVATURE; n < ARRAYS; ++n) outputs.add(b.fgfs[n][p]);
    }
  }
  report("error_everywhere", everywhere.root());
  report("error_half_way", half_way.root());
  report("outputs", outputs.root());
}

// The box gets the wave from the patches, and gives it back to some of their points.
void measure_box(ShellPatch &shell, double time) {
  gather(shell, TO_BOX, STATE, STAGE);
  Mean error;
  for (int p = 0; p < shell.box->points() && shell.box->rank == my_rank(); ++p) {
    double x[3];
    cartesian(*shell.box, -1, p, x);
    for (int n = METRIC; n < GAMMA; ++n) error.add(shell.box->fgfs[STAGE + n][p] - exact(n, x, time));
  }
  report("error_in_box", error.root());
  gather(shell, FROM_BOX, STAGE, STATE);
}

void measure_sphere(ShellPatch &shell, surface_integral &sphere) {
  double re[5], im[5], x[] = {-7, 0.3}, y[] = {-6, -9}, z[] = {0.1, 5}, *points[] = {x, y, z}, values[4];
  sphere.surf_Wave(MIDDLE, 0, &shell, variables + METRIC + 1, variables + METRIC + 2, 2, 2, 5, re, im, 0);
  report("mode_real", re[4] / AMPLITUDE);
  report("mode_imaginary", im[4] / AMPLITUDE);
  shell.Interp_Points(list(METRIC + 1, 2), 2, points, values, SYMMETRY);
  for (int n = 0; n < 4; ++n) report("point", values[n] / AMPLITUDE);
  double in_shell[] = {3, 8, 4}, in_hole[] = {1, 1, 1};
  report("is_in_shell", shell.Interp_One_Point(list(METRIC + 1, 2), in_shell, values, SYMMETRY));
  report("is_in_shell", shell.Interp_One_Point(list(METRIC + 1, 2), in_hole, values, SYMMETRY));
  for (int n = 0; n < 2; ++n) report("one_point", values[n] / AMPLITUDE);
}

// A black hole of mass 1, whose ADM mass is the same on every sphere in the host's measure.
void measure_mass(ShellPatch &shell, surface_integral &sphere) {
  FOR_PATCHES(at, shell) {
    Block &b = *at->data->blb->data;
    for (int p = 0; p < b.points() && b.rank == my_rank(); ++p) {
      b.fgfs[CHI][p] = std::pow(1 + 0.5 / b.X[2][p / (b.shape[0] * b.shape[1])], -4) - 1;
    }
  }
  double integrals[7];
  sphere.surf_MassPAng(MIDDLE, 0, &shell, &variables[CHI], &variables[TRK], TWELVE(&variables, METRIC),
                       THREE(&variables, GAMMA), THREE(&variables, NEXT + SHIFT), integrals, 0);
  report("mass", integrals[0]);
}

}  // namespace

int main(int count, char **words) {
  MPI_Init(&count, &words);
  describe_variables();
  ShellPatch shell(std::atoi(words[1]), std::atoi(words[2]), INNER, OUTER);
  const int steps = std::atoi(words[3]);
  const double dt = std::atof(words[4]);
  FOR_PATCHES(at, shell) set_wave(*at->data->blb->data, at->data->sst);

  for (int n = 0; n < steps; ++n) {
    Block &first = *shell.PatL->data->blb->data;
    // B is not searched, so its NaN is found a stage later, in the shift.
    if (count > 5 && n == steps - 1 && first.rank == my_rank()) first.fgfs[DRIVER][first.points() / 2 + 300] = NAN;
    if (step(shell, n * dt, dt)) continue;
    std::printf("found a NaN in step %d\n", n + 1);
    MPI_Finalize();
    return 1;
  }

  surface_integral sphere;
  measure_sphere(shell, sphere);
  measure_box(shell, steps * dt);
  measure_patches(shell, steps * dt);
  measure_mass(shell, sphere);
  MPI_Finalize();
}
