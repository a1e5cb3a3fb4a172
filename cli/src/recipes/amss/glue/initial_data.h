// The interpolation of the punctures' solution to a point of the mesh. This is a part of adapter.cpp.

// The host's.
#include "Ansorg.h"

double Ansorg::interpolate_tri_bar(double a, double b, double phi, int a_count, int b_count, int phi_count, double *a_axis,
                                   double *b_axis, double *phi_axis, double *solution) {
  const int extents[] = {a_count, b_count, phi_count};
  const double *const axes[] = {a_axis, b_axis, phi_axis};
  const double at[] = {a, b, phi};
  double value;
  graft::stop_unless(gridgraft_amss_look_up(extents, axes, solution, order, at, &value) == 0);
  return value;
}
