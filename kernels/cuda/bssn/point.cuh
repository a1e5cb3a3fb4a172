// A thread's point of a block, and the centred stencils at it. The printed equations read from it.
//
// Banks are not padded. Each tap outside the block is sent to its mirror image, or else to the
// point itself, and the plan gives it no weight. So edge points run the same code as all others.

// The layout of `Block` in src/cuda/bssn.rs.
struct Block {
  const double *state, *sources;
  long long stride;  // from one field to the next
  double origin[3], spacing[3], scale[3];  // scale is 1 / spacing
  double parameters[PARAMETERS];
  int extent[3];
  int images[3];  // the room below index 0
  int tiles[2];   // the number of thread blocks along x and y
};

// A neighbour along one axis.
struct Tap {
  int offset;  // from the point, within a field
  int sign;    // the sign bit of a double's high word if this is a mirror image, or else 0
  };

__device__ __forceinline__ double flip(double value, int sign) {
  return __hiloint2double(__double2hiint(value) ^ sign, __double2loint(value));
}

// `address + offset`, as one instruction that the optimiser leaves where it is. It would otherwise
// share the sums of offsets among the fields, and run out of registers to keep them in.
__device__ __forceinline__ const double *moved(const double *address, int offset) {
#ifdef __CUDA_ARCH__
  const double *result;
  asm("mad.wide.s32 %0, %1, 8, %2;" : "=l"(result) : "r"(offset), "l"(address));
  return result;
#else
  return address + offset;
#endif
}

__device__ __forceinline__ bool is_odd(int field, int axis) {
  return (axis == 0 ? ODD_X : axis == 1 ? ODD_Y : ODD_Z) >> field & 1;
}

struct Site {
  const Block &block;
  int index[3];

  __device__ __forceinline__ bool inside() const {
    return index[0] < block.extent[0] && index[1] < block.extent[1] && index[2] < block.extent[2];
  }

  __device__ __forceinline__ int at() const {
    return index[0] + block.extent[0] * (index[1] + block.extent[1] * index[2]);
  }

  // Where a field of any array on this block has this point.
  __device__ __forceinline__ long long at(int field) const { return field * block.stride + at(); }

  __device__ __forceinline__ double position(int axis) const {
    return block.origin[axis] + index[axis] * block.spacing[axis];
  }

  __device__ __forceinline__ bool at_origin() const {
    return position(0) == 0.0 && position(1) == 0.0 && position(2) == 0.0;
  }

  // `faces` has a bit for each low face, and then one for each high face.
  __device__ __forceinline__ bool on(unsigned faces) const {
    unsigned touched = 0;
    for (int axis = 0; axis < 3; ++axis)
      touched |= (index[axis] == 0) << axis | (index[axis] == block.extent[axis] - 1) << (axis + 3);
    return touched & faces;
  }

  __device__ __forceinline__ int stride(int axis) const {
    return axis == 0 ? 1 : axis == 1 ? block.extent[0] : block.extent[0] * block.extent[1];
  }

  __device__ __forceinline__ Tap tap(int axis, int step) const {
    const int wanted = index[axis] + step;
    const bool image = step < 0 && wanted < 0;
    const int source = image ? FIRST_IMAGE - 1 - wanted : wanted;
    return {source < block.extent[axis] ? (source - index[axis]) * stride(axis) : 0, image ? int(0x80000000) : 0};
  }

  __device__ __forceinline__ const double *address(int field) const { return block.state + at(field); }

  __device__ __forceinline__ double load(int field, int offset) const { return __ldg(moved(address(field), offset)); }

  __device__ __forceinline__ double value(int field) const { return __ldg(address(field)); }

  __device__ __forceinline__ double source(int n) const { return __ldg(block.sources + at(n)); }

  __device__ __forceinline__ double neighbour(int field, int axis, Tap t) const {
    return flip(load(field, t.offset), is_odd(field, axis) ? t.sign : 0);
  }
};

// The site of this thread. A thread block covers a brick of points.
__device__ __forceinline__ Site this_site(const Block &block) {
  const int column = blockIdx.x / block.tiles[0], slab = column / block.tiles[1];
  return {block,
          {int((blockIdx.x - column * block.tiles[0]) * blockDim.x + threadIdx.x),
           int((column - slab * block.tiles[1]) * blockDim.y + threadIdx.y), int(slab * blockDim.z + threadIdx.z)}};
}

// A site with its plan. Only the weights that a kernel uses are ever computed.
struct Point : Site {
  double plan[PLAN_LENGTH];

  __device__ __forceinline__ explicit Point(const Site &site) : Site(site) {
    double below[3], above[3], with_mirror[3];
    for (int axis = 0; axis < 3; ++axis) {
      below[axis] = index[axis] + block.images[axis];
      above[axis] = block.extent[axis] - 1 - index[axis];
      with_mirror[axis] = index[axis] + block.extent[axis] - FIRST_IMAGE;
    }
    make_plan(below, above, with_mirror, plan);
  }

  __device__ __forceinline__ double weight(int part, int axis, int entry) const {
    return plan[part + axis * TAPS + entry];
  }

  __device__ __forceinline__ double first(int field, int axis) const {
    return centred(FIRST, axis, field, axis, address(field), [](const double *at) { return __ldg(at); }) * block.scale[axis];
  }

  __device__ __forceinline__ double second(int field, int a, int b) const {
    return (a == b ? along(field, a) : across(field, a, b)) * (block.scale[a] * block.scale[b]);
  }

 private:
  __device__ __forceinline__ double along(int field, int axis) const {
    double sum = weight(SECOND, axis, 0) * value(field);
#pragma unroll
    for (int m = 1; m <= RADIUS; ++m)
      sum += weight(SECOND, axis, m) * (neighbour(field, axis, tap(axis, m)) + neighbour(field, axis, tap(axis, -m)));
    return sum;
  }

  // The first derivative along `a` of the first derivative along `b`, both with the mixed weights.
  __device__ __forceinline__ double across(int field, int a, int b) const {
    return centred(MIXED, 3 - a - b, field, a, address(field), [&](const double *line) {
      return centred(MIXED, 3 - a - b, field, b, line, [](const double *at) { return __ldg(at); });
    });
  }

  // A first derivative along `axis`, about `centre`, of what `read` finds at each tap.
  template <class Read>
  __device__ __forceinline__ double centred(int part, int row, int field, int axis, const double *centre, Read read) const {
    double sum;
#pragma unroll
    for (int m = 1; m <= RADIUS; ++m) {
      const Tap ahead = tap(axis, m), behind = tap(axis, -m);
      const double difference = read(moved(centre, ahead.offset)) -
                                flip(read(moved(centre, behind.offset)), is_odd(field, axis) ? behind.sign : 0);
      sum = m == 1 ? weight(part, row, m) * difference : sum + weight(part, row, m) * difference;
    }
    return sum;
  }
};

// The values that several arrays have at one point.
struct Column {
  double *first;
  long long stride;

  __device__ __forceinline__ double &operator[](int n) const { return first[n * stride]; }
};
