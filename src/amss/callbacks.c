/* Callbacks that a host may define. Stable Rust has no weak references, so they are taken here.
 * Unlike dlsym, they find the host's definition without -rdynamic. */

typedef void scalar_parameters(double *, double *, double *, double *, double *);
typedef void black_holes(int *, double *, double *);

__attribute__((weak)) scalar_parameters set_escalar_parameter_;
__attribute__((weak)) black_holes getpbh_;

scalar_parameters *host_scalar_parameters(void) { return set_escalar_parameter_; }
black_holes *host_black_holes(void) { return getpbh_; }
