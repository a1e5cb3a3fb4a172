// The host's Fortran routines for the shell, as calls to gridgraft. This is a part of shim.cpp.
//
// Each is weak, so the host's own wins unless the link has hidden that. Every argument is a pointer.

// GRAFT_n(X, p) is X(p##...) for n names that start with p.
#define GRAFT_3(X, p) X(p##a), X(p##b), X(p##c)
#define GRAFT_6(X, p) GRAFT_3(X, p##a), GRAFT_3(X, p##b)
#define GRAFT_7(X, p) X(p), GRAFT_6(X, p)
#define GRAFT_10(X, p) GRAFT_3(X, p##c), GRAFT_7(X, p##d)
#define GRAFT_14(X, p) GRAFT_7(X, p##a), GRAFT_7(X, p##b)
#define GRAFT_24(X, p) GRAFT_10(X, p##e), GRAFT_14(X, p##f)
#define GRAFT_18(X, p) GRAFT_6(X, p##a), GRAFT_6(X, p##b), GRAFT_6(X, p##c)
#define GRAFT_26(X, p) X(p##x), X(p##y), GRAFT_24(X, p)
#define GRAFT_30(X, p) GRAFT_6(X, p##g), GRAFT_24(X, p##h)

#define GRAFT_READ(name) const double *name
#define GRAFT_WRITTEN(name) double *name
#define GRAFT_NAME(name) name

// The parameters with a block's coordinates and their map, and the record `block` that they make.
#define GRAFT_AXES_AND_MAP GRAFT_3(GRAFT_READ, axis_), GRAFT_30(GRAFT_READ, map_)
#define GRAFT_BLOCK                                          \
  const double *const map[] = {GRAFT_30(GRAFT_NAME, map_)}; \
  const gridgraft_amss_shell_block block = {shape, {GRAFT_3(GRAFT_NAME, axis_)}, map, *symmetry, *patch}

#define GRAFT_ROUTINE extern "C" __attribute__((weak))

GRAFT_ROUTINE int compute_rhs_bssn_ss_(const int *shape, const double *time, GRAFT_AXES_AND_MAP,
                                       GRAFT_24(GRAFT_READ, state_), GRAFT_24(GRAFT_WRITTEN, rate_),
                                       GRAFT_10(GRAFT_READ, matter_), GRAFT_24(GRAFT_WRITTEN, curvature_),
                                       GRAFT_7(GRAFT_WRITTEN, constraint_), const int *symmetry,
                                       const int * /* level */, const double *dissipation, const int *patch,
                                       const int *skips_constraints) {
  GRAFT_BLOCK;
  const double *const state[] = {GRAFT_24(GRAFT_NAME, state_)};
  const double *const matter[] = {GRAFT_10(GRAFT_NAME, matter_)};
  double *const rates[] = {GRAFT_24(GRAFT_NAME, rate_)};
  double *const curvature[] = {GRAFT_24(GRAFT_NAME, curvature_)};
  double *const constraints[] = {GRAFT_7(GRAFT_NAME, constraint_)};
  return gridgraft_amss_shell_rates(&block, *time, *dissipation, state, matter, rates, curvature,
                                    *skips_constraints ? 0 : constraints);
}

GRAFT_ROUTINE int compute_rhs_bssn_escalar_ss_(const int *shape, const double *time, GRAFT_AXES_AND_MAP,
                                               GRAFT_26(GRAFT_READ, state_), GRAFT_26(GRAFT_WRITTEN, rate_),
                                               GRAFT_10(GRAFT_WRITTEN, matter_), GRAFT_24(GRAFT_WRITTEN, curvature_),
                                               GRAFT_7(GRAFT_WRITTEN, constraint_), const int *symmetry,
                                               const int * /* level */, const double *dissipation, const int *patch,
                                               const int *skips_constraints) {
  GRAFT_BLOCK;
  const double *const state[] = {GRAFT_26(GRAFT_NAME, state_)};
  double *const rates[] = {GRAFT_26(GRAFT_NAME, rate_)};
  double *const matter[] = {GRAFT_10(GRAFT_NAME, matter_)};
  double *const curvature[] = {GRAFT_24(GRAFT_NAME, curvature_)};
  double *const constraints[] = {GRAFT_7(GRAFT_NAME, constraint_)};
  return gridgraft_amss_shell_scalar_rates(&block, *time, *dissipation, state, matter, rates, curvature,
                                           *skips_constraints ? 0 : constraints);
}

GRAFT_ROUTINE int compute_rhs_empart_ss_(const int *shape, GRAFT_AXES_AND_MAP, GRAFT_24(GRAFT_READ, input_),
                                         GRAFT_18(GRAFT_WRITTEN, output_), const int *symmetry,
                                         const int * /* level */, const double *dissipation, const int *patch) {
  GRAFT_BLOCK;
  const double *const inputs[] = {GRAFT_24(GRAFT_NAME, input_)};
  double *const outputs[] = {GRAFT_18(GRAFT_NAME, output_)};
  return gridgraft_amss_shell_maxwell_rates(&block, *dissipation, inputs, outputs);
}

// Of the patch's two corners, only the radii count. No mirror crosses the radius.
GRAFT_ROUTINE void sommerfeld_routbam_ss_(const int *shape, GRAFT_3(GRAFT_READ, axis_), const double *,
                                          const double *, const double *inner, const double *, const double *,
                                          const double *outer, double *rate, const double *field,
                                          const double *speed, const double * /* signs */,
                                          const int * /* symmetry */) {
  const double *const axes[] = {GRAFT_3(GRAFT_NAME, axis_)};
  gridgraft_amss_shell_boundary(shape, axes, *inner, *outer, *speed, field, rate);
}

GRAFT_ROUTINE void getnp4_ss_(const int *shape, GRAFT_AXES_AND_MAP, GRAFT_14(GRAFT_READ, state_),
                              GRAFT_24(GRAFT_READ, curvature_), double *real, double *imaginary,
                              const int *symmetry, const int *patch) {
  GRAFT_BLOCK;
  const double *const inputs[] = {GRAFT_14(GRAFT_NAME, state_), GRAFT_24(GRAFT_NAME, curvature_)};
  double *const results[] = {real, imaginary};
  gridgraft_amss_shell_psi4(&block, inputs, results);
}

GRAFT_ROUTINE void admmass_bssn_ss_(const int *shape, GRAFT_AXES_AND_MAP, GRAFT_14(GRAFT_READ, state_),
                                    GRAFT_3(GRAFT_READ, gamma_), GRAFT_3(GRAFT_WRITTEN, mass_),
                                    const int *symmetry, const int *patch) {
  GRAFT_BLOCK;
  const double *const inputs[] = {GRAFT_14(GRAFT_NAME, state_), GRAFT_3(GRAFT_NAME, gamma_)};
  double *const results[] = {GRAFT_3(GRAFT_NAME, mass_)};
  gridgraft_amss_shell_mass(&block, inputs, results);
}
