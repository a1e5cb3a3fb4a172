  typedef void Scalar(double &, double &, double &, double &, double &, double &, double &, double &, double &, double &,
                      double &, double &, double &, double &, double &, double &, double &, double &);
  void surf_Wave(double radius, int level, cgh *mesh, var *ex, var *ey, var *ez, var *bx, var *by, var *bz, var *chi,
                 var *gxx, var *gxy, var *gxz, var *gyy, var *gyz, var *gzz, int spin, int max_l, int count, double *re,
                 double *im, monitor *log, Scalar *funcs);
