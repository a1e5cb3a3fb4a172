// Interpolation to points. This is a part of adapter.cpp.

namespace graft {

// Gives every rank the listed fields at each point in turn.
void interpolate(const gridgraft_amss_patch &patch, const MyList<var> *list, int count, double *const *points,
                 double *values) {
  Fields fields;
  list_fields(list, fields);
  const int field_count = static_cast<int>(fields.size());
  std::vector<double> share(fields.size() * count);
  stop_unless(gridgraft_amss_interpolate(&patch, first(fields), field_count, points[0], points[1], points[2], count,
                                         first(share)) == 0);
  sum_over_ranks(share, field_count * count, values);
}

}  // namespace graft

#ifdef GRAFT_POINTS
void Patch::Interp_Points(MyList<var> *list, int count, double **points, double *values, int symmetry) {
  graft::interpolate(*graft::PatchView(*this, symmetry).get(), list, count, points, values);
}
#endif

#ifdef GRAFT_ONE_POINT
// Returns false, with nothing written, for a point that lies over a hundredth of a cell outside the patch.
//
// The host calls this for each of a thousand points on a line, and for each patch in turn, at every step.
bool Patch::Interp_ONE_Point(MyList<var> *list, double *point, double *values, int symmetry) {
  double reach[6];
  graft::bound(*this, 0.01, reach);
  if (!graft::holds(reach, point)) return false;
  const graft::PatchView view(*this, symmetry);
  const gridgraft_amss_block *owner = view.get()->blocks, *const end = owner + view.get()->block_count;
  while (owner != end && !graft::holds(owner->owns, point)) ++owner;
  if (owner == end) return false;

  graft::Fields fields;
  graft::list_fields(list, fields);
  const int count = static_cast<int>(fields.size());
  std::vector<double> share(count);
  if (owner->arrays) {
    graft::stop_unless(
        gridgraft_amss_interpolate_one(owner, symmetry, graft::first(fields), count, point, graft::first(share)) == 0);
  }
  graft::sum_over_ranks(share, count, values);
  return true;
}
#endif
