
// The modes of spin weight 0, up to l = 1. As in the real host, the routine's result is divided by chi squared.
void surface_integral::surf_Wave(double radius, int level, cgh *mesh, var *ex, var *ey, var *ez, var *bx, var *by, var *bz,
                                 var *chi, var *gxx, var *gxy, var *gxz, var *gyy, var *gyz, var *gzz, int, int, int count,
                                 double *re, double *im, monitor *, Scalar *funcs) {
  std::fill(re, re + count, 0.0);
  std::fill(im, im + count, 0.0);
  var *fields[] = {chi, gxx, gxy, gxz, gyy, gyz, gzz, ex, ey, ez, bx, by, bz};
  for (int node = 0; node < N_theta * N_phi; ++node) {
    const int ring = node / N_phi, column = node % N_phi;
    std::vector<double> f = sample(mesh->patch(level), radius, ring, column, fields, 13);
    double n[3];
    normal(ring, column, n);
    for (int side = 0; side < 2; ++side) {
      double x = radius * n[0], y = radius * n[1], z = radius * n[2], real, imaginary;
      funcs(x, y, z, f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7], f[8], f[9], f[10], f[11], f[12], real, imaginary);
      const double weight = wtcostheta[ring] * dphi * radius / std::sqrt(4 * M_PI) / (f[0] + 1) / (f[0] + 1);
      const std::complex<double> across(std::sqrt(1.5) * n[0], std::sqrt(1.5) * n[1]);
      const std::complex<double> conjugates[] = {1, across, std::sqrt(3.0) * n[2], -std::conj(across)};
      for (int mode = 0; mode < 4; ++mode) {
        const std::complex<double> term = weight * conjugates[mode] * std::complex<double>(real, imaginary);
        re[mode] += term.real();
        im[mode] += term.imag();
      }
      n[2] = -n[2];
      for (int field = 0; field < 13; ++field) f[field] *= fields[field]->SoA[2];
    }
  }
}
