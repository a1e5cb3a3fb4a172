// The modes of Maxwell's scalars on a detector's sphere. This is a part of adapter.cpp.
//
// The host's routine for one point gives the scalar. The host's own integral calls it again for each mode.

namespace graft {

typedef void MaxwellScalar(double &x, double &y, double &z, double &chi, double &gxx, double &gxy, double &gxz,
                           double &gyy, double &gyz, double &gzz, double &ex, double &ey, double &ez, double &bx,
                           double &by, double &bz, double &real, double &imaginary);

// A node's values, in the order in which `MaxwellScalar` takes them.
enum { NODE_CHI = 3, NODE_METRIC, NODE_ELECTRIC = NODE_METRIC + 6, NODE_MAGNETIC = NODE_ELECTRIC + 3, NODE_VALUES = 16 };
enum { NODE_FIELDS = NODE_VALUES - NODE_CHI };

// Turns a node's values into those of its image in the mirror across `axis`.
void reflect(double *node, int axis) {
  // The metric's components that have this axis once among their indices.
  const int mixed[3][2] = {{1, 2}, {1, 4}, {2, 4}};
  node[axis] *= -1;
  node[NODE_METRIC + mixed[axis][0]] *= -1;
  node[NODE_METRIC + mixed[axis][1]] *= -1;
  node[NODE_ELECTRIC + axis] *= -1;
  node[NODE_MAGNETIC + (axis + 1) % 3] *= -1;
  node[NODE_MAGNETIC + (axis + 2) % 3] *= -1;
}

// The fields at the nodes of that part of a sphere which the mirrors leave.
class MaxwellNodes {
 public:
  // `mesh` is a patch or the shell. `variables` are chi, the metric, E and B.
  template <class Mesh>
  MaxwellNodes(Mesh &mesh, const gridgraft_amss_sphere &part, int symmetry, var *const *variables)
      : part_(part), symmetry_(symmetry), fields_(NODE_FIELDS * part.rings * part.columns) {
    for (int ring = 0; ring < part.rings; ++ring) {
      const double z = part.cos_theta[ring], width = std::sqrt(1 - z * z);
      for (int column = 0; column < part.columns; ++column) {
        const double phi = (column + 0.5) * part.dphi;
        positions_[0].push_back(part.radius * (width * std::cos(phi)));
        positions_[1].push_back(part.radius * (width * std::sin(phi)));
        positions_[2].push_back(part.radius * z);
      }
    }
    std::vector<MyList<var> > list;
    for (int n = 0; n < NODE_FIELDS; ++n) list.push_back(MyList<var>(variables[n]));
    for (int n = 1; n < NODE_FIELDS; ++n) list[n - 1].next = &list[n];
    double *points[] = {first(positions_[0]), first(positions_[1]), first(positions_[2])};
    mesh.Interp_Points(first(list), part.rings * part.columns, points, first(fields_), symmetry);
  }

  // Gives every rank the first `count` modes. As in the host, they are those of `scalar` over chi squared.
  void project(MaxwellScalar *scalar, int spin, int max_l, int count, double *re, double *im) const {
    const int halves = symmetry_ > 0 ? 2 : 1, quadrants = symmetry_ == 2 ? 4 : 1;
    std::vector<double> cosines, weights, values;
    for (int half = 0; half < halves; ++half) {
      for (int ring = 0; ring < part_.rings; ++ring) {
        cosines.push_back(half == 0 ? part_.cos_theta[ring] : -part_.cos_theta[ring]);
        weights.push_back(part_.weights[ring]);
        for (int quadrant = 0; quadrant < quadrants; ++quadrant) add_arc(scalar, ring, half, quadrant, values);
      }
    }
    const gridgraft_amss_sphere whole = {part_.radius,   halves * part_.rings, quadrants * part_.columns,
                                         first(cosines), first(weights),       part_.dphi};
    std::vector<double> all_re(std::max(count, (max_l + 1) * (max_l + 1))), all_im(all_re);
    stop_unless(gridgraft_amss_project(&whole, first(values), spin, max_l, first(all_re), first(all_im)) == 0);
    std::copy(all_re.begin(), all_re.begin() + count, re);
    std::copy(all_im.begin(), all_im.begin() + count, im);
  }

 private:
  // Appends the integrand along one image of a ring, in the order of rising phi.
  void add_arc(MaxwellScalar *scalar, int ring, int half, int quadrant, std::vector<double> &values) const {
    const bool is_mirrored[] = {quadrant == 1 || quadrant == 2, quadrant >= 2, half == 1};
    for (int column = 0; column < part_.columns; ++column) {
      const int number = ring * part_.columns + (quadrant % 2 == 0 ? column : part_.columns - 1 - column);
      double v[NODE_VALUES] = {positions_[0][number], positions_[1][number], positions_[2][number]};
      std::copy(&fields_[NODE_FIELDS * number], &fields_[NODE_FIELDS * number] + NODE_FIELDS, v + NODE_CHI);
      for (int axis = 0; axis < 3; ++axis) {
        if (is_mirrored[axis]) reflect(v, axis);
      }
      double real, imaginary;
      scalar(v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7], v[8], v[9], v[10], v[11], v[12], v[13], v[14], v[15], real,
             imaginary);
      // chi is stored minus 1.
      const double chi = v[NODE_CHI] + 1;
      values.push_back(real / (chi * chi));
      values.push_back(imaginary / (chi * chi));
    }
  }

  gridgraft_amss_sphere part_;
  int symmetry_;
  std::vector<double> positions_[3], fields_;
};

}  // namespace graft

// Defines the overload for a kind of mesh. `WHERE` is the part of `mesh` that has the sphere.
#define GRAFT_MAXWELL_MODES(Mesh, WHERE)                                                                               \
  void surface_integral::surf_Wave(double radius, int level, Mesh *mesh, var *ex, var *ey, var *ez, var *bx, var *by,  \
                                   var *bz, var *chi, var *gxx, var *gxy, var *gxz, var *gyy, var *gyz, var *gzz,      \
                                   int spin, int max_l, int count, double *re, double *im, monitor * /* log */,        \
                                   graft::MaxwellScalar *scalar) {                                                     \
    (void)level;                                                                                                       \
    std::vector<double> weights = RING_WEIGHTS;                                                                        \
    const gridgraft_amss_sphere part = {radius, N_theta, N_phi, arcostheta, graft::first(weights), dphi};              \
    var *const variables[] = {chi, gxx, gxy, gxz, gyy, gyz, gzz, ex, ey, ez, bx, by, bz};                              \
    graft::MaxwellNodes(WHERE, part, Symmetry, variables).project(scalar, spin, max_l, count, re, im);                 \
  }

#ifdef GRAFT_MAXWELL_WAVE
GRAFT_MAXWELL_MODES(cgh, *mesh->PatL[level]->data)
#endif

#ifdef GRAFT_SHELL_MAXWELL_WAVE
GRAFT_MAXWELL_MODES(ShellPatch, *mesh)
#endif
