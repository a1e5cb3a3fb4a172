// A C host with routines of its own that bear the library's names, its own cbrt, and a callback.

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <gridgraft/amss_resident.h>

#define CHECK(condition) \
  if (!(condition)) exit((fprintf(stderr, "host.c:%d: not %s\n", __LINE__, #condition), EXIT_FAILURE))

enum { EXTENT = 8, POINTS = EXTENT * EXTENT * EXTENT, CONSTRAINTS = 8 };

static int own_calls, callbacks;

__attribute__((noinline)) void copy_(void) { own_calls++; }
__attribute__((noinline)) void fderivs_(void) { own_calls++; }

void set_escalar_parameter_(double *a2, double *phi0, double *r0, double *sigma0, double *l2) {
  *a2 = 3;
  *phi0 = *r0 = *sigma0 = *l2 = 0;
  callbacks++;
}

// In flat space with a constant curvature K, the Hamiltonian constraint is 2 K² / 3.
static void check_constraint(void) {
  static double fields[GRIDGRAFT_BSSN_SCALAR_FIELDS][POINTS], outputs[CONSTRAINTS][POINTS];
  double *state[GRIDGRAFT_BSSN_SCALAR_FIELDS], *constraints[CONSTRAINTS], axis[EXTENT], eps = 0;
  int extents[3] = {EXTENT, EXTENT, EXTENT}, symmetry = 0, level = 0;
  for (int i = 0; i < GRIDGRAFT_BSSN_SCALAR_FIELDS; i++) state[i] = fields[i];
  for (int i = 0; i < CONSTRAINTS; i++) constraints[i] = outputs[i];
  for (int i = 0; i < EXTENT; i++) axis[i] = 1 + i;
  for (int i = 0; i < POINTS; i++) fields[GRIDGRAFT_BSSN_TRK][i] = 3;

  CHECK(bssn_escalar_cuda_compute_constraints(extents, axis, axis, axis, state, constraints,
                                              &symmetry, &level, &eps) == 0);
  CHECK(callbacks > 0);
  for (int i = 0; i < POINTS; i++) CHECK(fabs(outputs[0][i] - 6) < 1e-13);
}

// Rust's runtime has a cbrt too, whose last bit often differs from the C library's.
static void check_cbrt(void) {
  double (*system_cbrt)(double);
  *(void **)&system_cbrt = dlsym(dlopen("libm.so.6", RTLD_NOW), "cbrt");
  CHECK(system_cbrt != NULL);
  for (volatile double x = 0.001; x < 1000; x *= 1.01) CHECK(cbrt(x) == system_cbrt(x));
}

int main(void) {
  check_constraint();
  check_cbrt();
  CHECK(own_calls == 0);
  copy_();
  fderivs_();
  CHECK(own_calls == 2);
  return 0;
}
