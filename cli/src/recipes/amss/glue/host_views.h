// The host's fields, blocks and patches, as the library takes them. This is a part of adapter.cpp.

// Every use of these is qualified, since the host may have the same names.
namespace graft {

typedef std::vector<gridgraft_amss_field> Fields;

// The library has printed the cause.
void stop_unless(bool succeeded) {
  if (!succeeded) MPI_Abort(MPI_COMM_WORLD, 1);
}

int my_rank() {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

template <class T>
T *first(std::vector<T> &items) {
  return items.empty() ? 0 : &items[0];
}

gridgraft_amss_field field_of(const var *variable) {
  const gridgraft_amss_field field = {variable->sgfn, {variable->SoA[0], variable->SoA[1], variable->SoA[2]}};
  return field;
}

void list_fields(const MyList<var> *list, Fields &fields) {
  fields.clear();
  for (; list; list = list->next) fields.push_back(field_of(list->data));
}

// The fields that `routine` transfers, in pairs. A list may name a target twice, as the scalar field's constraints do.
// Only its last source is kept, since that would overwrite the others.
void list_pairs(const char *routine, const MyList<var> *sources, const MyList<var> *targets, Fields &from, Fields &to) {
  from.clear();
  to.clear();
  for (; sources && targets; sources = sources->next, targets = targets->next) {
    const MyList<var> *repeat = targets->next;
    while (repeat && repeat->data->sgfn != targets->data->sgfn) repeat = repeat->next;
    if (repeat) continue;
    from.push_back(field_of(sources->data));
    to.push_back(field_of(targets->data));
  }
  if (sources || targets) {
    std::cerr << "gridgraft: " << routine << ": the lists of source and target fields differ in length" << std::endl;
    stop_unless(false);
  }
}

gridgraft_amss_block block_of(const Block &block, int rank) {
  gridgraft_amss_block described = gridgraft_amss_block();
  described.shape = block.shape;
  described.box = block.bbox;
  described.level = block.lev;
  if (block.rank == rank) {
    described.arrays = block.fgfs;
    std::copy(block.X, block.X + 3, described.axes);
  }
  return described;
}

// Whether a point lies in a closed box.
bool holds(const double *box, const double *point) {
  for (int axis = 0; axis < 3; ++axis) {
    if (point[axis] < box[axis] || point[axis] > box[axis + 3]) return false;
  }
  return true;
}

// Sets `box` to a patch without its buffer zones, and with a margin of so many cells.
void bound(Patch &patch, double margin, double *box) {
  for (int low = 0, high = 3; low < 3; ++low, ++high) {
    const double spacing = patch.getdX(low);
    box[low] = patch.bbox[low] + (patch.lli[low] - margin) * spacing;
    box[high] = patch.bbox[high] - (patch.uui[low] - margin) * spacing;
  }
}

// How far past a seam a block still answers, in cells, so that rounding leaves no gap. A stencil fits up to 0.1.
const double SLACK = 0.05;

// A patch and its blocks, with the points that each block answers for.
class PatchView {
 public:
  PatchView(Patch &patch, int symmetry) {
#ifdef Vertex
    const double overlap = ghost_width - 0.5;
#else
    const double overlap = ghost_width;
#endif
    const int rank = my_rank();
    for (const MyList<Block> *at = patch.blb; at; at = at == patch.ble ? 0 : at->next) {
      blocks_.push_back(block_of(*at->data, rank));
    }
    for (int low = 0, high = 3; low < 3; ++low, ++high) {
      const double spacing = patch.getdX(low), half = spacing / 2;
      // A face of the patch has its buffer zone. At any other face a block answers only for the points whose stencils it
      // holds whole. The host's own routine reaches half a cell further, and so its result depends on the rank count.
      const double seam = overlap * spacing - SLACK * spacing;
      for (size_t i = 0; i < blocks_.size(); ++i) {
        const double *box = blocks_[i].box;
        const bool is_lowest = std::fabs(box[low] - patch.bbox[low]) < half;
        const bool is_highest = std::fabs(box[high] - patch.bbox[high]) < half;
        blocks_[i].owns[low] = box[low] + (is_lowest ? patch.lli[low] * spacing - half : seam);
        blocks_[i].owns[high] = box[high] - (is_highest ? patch.uui[low] * spacing - half : seam);
      }
    }
    bound(patch, 0, view_.bounds);
    view_.blocks = first(blocks_);
    view_.block_count = static_cast<int>(blocks_.size());
    view_.symmetry = symmetry;
  }

  const gridgraft_amss_patch *get() const { return &view_; }

 private:
  std::vector<gridgraft_amss_block> blocks_;
  gridgraft_amss_patch view_;
};

void sum_over_ranks(std::vector<double> &share, int count, double *total) {
  MPI_Allreduce(first(share), total, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

}  // namespace graft
