// A thread's point, and the stencils at it. The printed equations read from it.

class Point : public Site {
  Tiles tiles;
  double plan[PLAN_LENGTH];  // only the weights that a kernel uses are ever computed
  double merged[3][2 * SPAN + 1];
  const double *centre;
  double star[3][2 * SPAN + 1];
  double overflow[KEPT + 1];

  __device__ __forceinline__ static int step(int axis) { return axis == 0 ? 1 : axis == 1 ? ROW : PLANE; }

  // This thread's place within the brick.
  __device__ __forceinline__ static int place(int axis) {
    return axis == 0 ? threadIdx.x % BRICK_X : axis == 1 ? threadIdx.x / BRICK_X % BRICK_Y : threadIdx.x / (BRICK_X * BRICK_Y);
  }

  // This thread's own part of shared memory. What does not fit there stays elsewhere.
  __device__ __forceinline__ static double *own(int n) { return shared + tile_start(RING) + n * THREADS + threadIdx.x; }

  __device__ __forceinline__ static double read_own(int n) { return *static_cast<volatile double *>(own(n)); }

  // The values that are needed during the turns go there too, after all that the printed code keeps.
  __device__ __forceinline__ static bool is_early(int field) { return early_place(field) >= 0 && early_place(field) < PRIVATE; }

  __device__ __forceinline__ double weight(int part, int axis, int entry) const {
    return plan[part + axis * TAPS + entry];
  }

  // A first derivative of what `read` finds at each offset.
  template <class Read>
  __device__ __forceinline__ double centred(int part, int row, Read read) const {
    double sum = weight(part, row, 1) * (read(1) - read(-1));
#pragma unroll
    for (int m = 2; m <= RADIUS; ++m) sum += weight(part, row, m) * (read(m) - read(-m));
    return sum;
  }

  __device__ __forceinline__ void choose_weights() {
    double below[3], above[3], for_advection[3];
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      below[axis] = index[axis] + chart.images[axis];
      above[axis] = room_above(axis);
      for_advection[axis] = index[axis] + chart.for_advection[axis];
    }
    make_plan(below, above, for_advection, plan);
  }

  // Advection and dissipation merge into one weight for each tap, which all fields share.
  __device__ __forceinline__ void merge_transport() {
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      const double velocity = HAS_VELOCITY ? value(VELOCITY + axis) : 0.0;
#pragma unroll
      for (int n = 0; n <= 2 * SPAN; ++n) {
        const double advection = velocity < 0.0 ? weight(BACKWARD, axis, n) : weight(FORWARD, axis, n);
        merged[axis][n] = (velocity * advection + equations.parameters[PARAMETERS] * weight(DISSIPATION, axis, n)) * chart.scale[axis];
      }
    }
  }

 public:
  // False for a thread past the end of the block. It helps with the tiles, and must store nothing.
  bool inside;

  const Equations &equations;
  const Block &block;

  __device__ __forceinline__ Point(const Equations &equations, const Block &block)
      : Site{block.chart, {}}, tiles(equations, block), equations(equations), block(block) {}

  // Moves to this thread's point of a brick, and starts to fetch the brick.
  __device__ __forceinline__ void start(unsigned brick) {
    const unsigned in_layer = brick % block.bricks[1];
    const int corner[3] = {int(in_layer % block.bricks[0]) * BRICK_X, int(in_layer / block.bricks[0]) * BRICK_Y,
                           int(brick / block.bricks[1]) * BRICK_Z};
    inside = true;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      inside &= corner[axis] + place(axis) < chart.extent[axis];
      index[axis] = min(corner[axis] + place(axis), chart.extent[axis] - 1);
    }
#pragma unroll
    for (int field = 0; field < FIELDS; ++field)
      if (is_early(field)) start_copy(own(early_place(field)), block.arrays[field] + at());
    tiles.start(corner);
  }

  __device__ __forceinline__ double value(int field) const {
    if (is_early(field)) return read_own(early_place(field));
    // The fields of a later launch are loaded just where they are used. Sooner, they would not fit the registers.
    const double *address = block.arrays[field] + at();
    return field < FIRST_FIELD + MOST_RESULTS ? *address : *static_cast<const volatile double *>(address);
  }

  __device__ __forceinline__ double source(int n) const { return block.arrays[FIELDS + n][at()]; }

  __device__ __forceinline__ void keep(int n, double value) { (n < PRIVATE ? *own(n) : overflow[n]) = value; }

  __device__ __forceinline__ double kept(int n) const { return n < PRIVATE ? read_own(n) : overflow[n]; }

  // Moves on to the field of this turn. The derivatives below are those of that field.
  __device__ __forceinline__ void visit(int turn) {
    if (turn == 0) choose_weights();
    centre = tiles.next(turn) + SPAN + place(0) + ROW * (SPAN + place(1)) + PLANE * (SPAN + place(2));
    if (turn == 0 && HAS_TRANSPORT) merge_transport();
#pragma unroll
    for (int axis = 0; axis < 3; ++axis)
#pragma unroll
      for (int m = -SPAN; m <= SPAN; ++m) star[axis][SPAN + m] = centre[m * step(axis)];
    // These copies come after the loads, so that they run while the arithmetic does.
    tiles.refill(turn);
  }

  __device__ __forceinline__ double transport(int /* field */) const {
    double sums[3] = {(merged[0][SPAN] + merged[1][SPAN] + merged[2][SPAN]) * star[0][SPAN], -0.0, -0.0};
#pragma unroll
    for (int axis = 0; axis < 3; ++axis)
#pragma unroll
      for (int n = 0; n <= 2 * SPAN; ++n)
        if (n != SPAN) sums[axis] += merged[axis][n] * star[axis][n];
    return sums[0] + sums[1] + sums[2];
  }

  __device__ __forceinline__ double first(int /* field */, int axis) const {
    return opaque(centred(FIRST, axis, [&](int m) { return star[axis][SPAN + m]; }) * chart.scale[axis]);
  }

  __device__ __forceinline__ double second(int /* field */, int a, int b) const {
    const double scale = chart.scale[a] * chart.scale[b];
    if (a != b) {
      const auto line = [&](int m) { return centred(MIXED, 3 - a - b, [&](int n) { return centre[m * step(a) + n * step(b)]; }); };
      return scale * centred(MIXED, 3 - a - b, line);
    }
    double sum = weight(SECOND, a, 0) * star[a][SPAN];
#pragma unroll
    for (int m = 1; m <= RADIUS; ++m) sum += weight(SECOND, a, m) * (star[a][SPAN + m] + star[a][SPAN - m]);
    return scale * sum;
  }
};
