// The small host's reader of initial data, with the members that the adapter relies on.

class Ansorg {
 public:
  explicit Ansorg(int nodes) : order(nodes) {}
  double interpolate_tri_bar(double x, double y, double z, int nx, int ny, int nz, double *xs, double *ys, double *zs,
                             double *table);

 protected:
  int order;
};
