// A block of grid points, and one point of it.

// The layout of `Block` in src/cuda/bssn/mod.rs.
struct Block {
  const double *state, *sources;
  long long stride;                        // from one field to the next
  double origin[3], spacing[3], scale[3];  // scale is 1 / spacing
  double dissipation, parameters[PARAMETERS];
  int extent[3];
  int images[3];  // the room below index 0
  int bricks[3];  // how many there are in a row, in a slab and in all

  __device__ __forceinline__ int at(const int (&index)[3]) const {
    return index[0] + extent[0] * (index[1] + extent[1] * index[2]);
  }
};

// The index whose value stands at `index`, which may be a mirror image.
__device__ __forceinline__ int unmirrored(int index) { return index < 0 ? FIRST_IMAGE - 1 - index : index; }

struct Site {
  const Block &block;
  int index[3];

  // Where a field of any array on this block has this point.
  __device__ __forceinline__ long long at(int field) const { return field * block.stride + block.at(index); }

  __device__ __forceinline__ double load(int field) const { return __ldg(block.state + at(field)); }

  // The sum turns -0 into 0. So sources that vanish give the same bits, whether they were copied or cleared.
  __device__ __forceinline__ double source(int n) const { return __ldg(block.sources + at(n)) + 0.0; }

  __device__ __forceinline__ double position(int axis) const {
    return block.origin[axis] + index[axis] * block.spacing[axis];
  }

  __device__ __forceinline__ bool at_origin() const {
    return position(0) == 0.0 && position(1) == 0.0 && position(2) == 0.0;
  }

  __device__ __forceinline__ int room_above(int axis) const { return block.extent[axis] - 1 - index[axis]; }

  // `faces` has a bit for each low face, and then one for each high face.
  __device__ __forceinline__ bool on(unsigned faces) const {
    unsigned touched = 0;
    for (int axis = 0; axis < 3; ++axis) touched |= (index[axis] == 0) << axis | (room_above(axis) == 0) << (axis + 3);
    return touched & faces;
  }
};

// Hides a value from the optimiser. It is then worked out here, and nothing that follows from it is
// worked out sooner: either would hold registers that the equations need.
__device__ __forceinline__ double opaque(double value) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+d"(value));
#endif
  return value;
}

__device__ __forceinline__ unsigned opaque(unsigned value) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+r"(value));
#endif
  return value;
}
