/* Callbacks that a host may define. Stable Rust has no weak references, so they are taken here.
 * Unlike dlsym, they find the host's definition without -rdynamic. */

typedef void five_numbers(double *, double *, double *, double *, double *);
typedef void black_holes(int *, double *, double *);

__attribute__((weak)) five_numbers set_escalar_parameter_, get_z4cparameters_;
__attribute__((weak)) black_holes getpbh_;

five_numbers *host_scalar_parameters(void) { return set_escalar_parameter_; }
five_numbers *host_z4c_parameters(void) { return get_z4cparameters_; }
black_holes *host_black_holes(void) { return getpbh_; }
