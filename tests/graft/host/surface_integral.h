#ifndef SURFACE_INTEGRAL_H
#define SURFACE_INTEGRAL_H

#include <fstream>
#include <vector>

#include "cgh.h"

struct monitor {
  std::ofstream outfile;
};

// Integrals over the upper half of a sphere, and its mirror image.
class surface_integral {
 public:
  surface_integral();

  // The modes of spin weight -2, for l = 2 only.
  void surf_Wave(double radius, int level, cgh *mesh, var *real, var *imaginary, int spin, int max_l,
                 int count, double *re, double *im, monitor *log);
  // The ADM mass, momentum and angular momentum.
  void surf_MassPAng(double radius, int level, cgh *mesh, var *chi, var *trk, var *gxx, var *gxy, var *gxz,
                     var *gyy, var *gyz, var *gzz, var *axx, var *axy, var *axz, var *ayy, var *ayz, var *azz,
                     var *gamx, var *gamy, var *gamz, var *mx, var *my, var *mz, double *integrals,
                     monitor *log);

 private:
  void normal(int ring, int column, double *n) const;
  std::vector<double> sample(Patch *patch, double radius, int ring, int column, var **fields, int count);

  int Symmetry, myrank, N_theta, N_phi;
  double dphi, arcostheta[3], wtcostheta[3];
};

#endif
