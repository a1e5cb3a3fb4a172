// Streams the fields through shared memory, one padded tile at a time.
//
// A thread block works on a brick of points. A tile is one field on that brick with a halo around it,
// which holds mirror images below the block and zeros above it. So every tap of a stencil is at a
// constant offset. Copies run ahead of their use in a ring of tiles, which hides the memory's latency
// without holding registers.

// The structs that sweep/mod.rs fills in.
struct Equations {
  double parameters[PARAMETERS + 1];  // the last is the strength of the dissipation
  unsigned odd[FIELDS][3];            // all ones where a mirror changes the sign
};

struct Block {
  Chart chart;
  unsigned bricks[3];      // how many there are in a row, in a layer and in all
  unsigned thread_blocks;  // how many work on them
  const double *arrays[FIELDS + SOURCES];
};

// A row of shared memory holds a row of each of ABREAST tiles. `Layout` says why.
constexpr int WIDTH = BRICK_X + 2 * SPAN, ABREAST = ROW / WIDTH;
constexpr int PLANE = ROW * (BRICK_Y + 2 * SPAN), TILE = PLANE * (BRICK_Z + 2 * SPAN);

// Where the nth tile of the ring starts.
__host__ __device__ constexpr int tile_start(int n) { return n / ABREAST * TILE + n % ABREAST * WIDTH; }

// The ring, and then each thread's private values.
#ifdef __CUDA_ARCH__
extern __shared__ double shared[];
#else
__shared__ double shared[tile_start(RING) + PRIVATE * THREADS];
#endif

// The cells of a tile that the stencils read. Those off the axes, for mixed derivatives, come last.
struct Cells {
  int on_axes = 0, count = 0;
  unsigned short list[TILE + THREADS] = {};

  __host__ __device__ constexpr Cells() {
    add(false);
    on_axes = count;
    add(true);
  }

  __host__ __device__ constexpr void add(bool off_axes) {
    for (int cell = 0; cell < TILE; ++cell) {
      const int at[3] = {cell % ROW, cell % PLANE / ROW, cell / PLANE}, brick[3] = {BRICK_X, BRICK_Y, BRICK_Z};
      int axes_outside = 0;
      bool within_radius = true;
      for (int axis = 0; axis < 3; ++axis) {
        const int depth = at[axis] < SPAN ? SPAN - at[axis] : at[axis] - SPAN - brick[axis] + 1;
        axes_outside += depth > 0;
        within_radius = within_radius && depth <= RADIUS;
      }
      if (at[0] < WIDTH && (off_axes ? axes_outside == 2 && within_radius : axes_outside <= 1)) list[count++] = cell;
    }
  }
};

__device__ const Cells CELLS = {};
constexpr int CELLS_ON_AXES = Cells().on_axes, ALL_CELLS = Cells().count;

// Starts a copy of one double from global to shared memory, or of a zero if `real` is false.
__device__ __forceinline__ void start_copy(double *target, const double *source, bool real = true) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;" ::"r"(unsigned(__cvta_generic_to_shared(target))),
               "l"(source), "r"(real ? 8 : 0)
               : "memory");
#else
  *target = real ? *source : 0.0;
#endif
}

// Ends a group of copies.
__device__ __forceinline__ void commit_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;");
#endif
}

// Waits for all of this thread's groups of copies but the latest `PENDING`.
template <int PENDING>
__device__ __forceinline__ void await_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
#endif
}

// The ring of tiles. The printed `visited(turn)` says which field comes at each turn.
//
// Each thread copies one cell in each of a few rounds. Its cells are the same for every field.
class Tiles {
  static constexpr int ROUNDS = (ALL_CELLS + THREADS - 1) / THREADS;
  static_assert(ROUNDS <= 32, "a mask has a bit for each round");

  const Equations &equations;
  const Block &block;
  unsigned target[ROUNDS], source[ROUNDS];
  unsigned real, image[3];  // a bit for each round

  __device__ __forceinline__ static bool takes_part(int field, int round) {
    const int count = has_second(field) ? ALL_CELLS : CELLS_ON_AXES;
    return (round + 1) * THREADS <= count || (round * THREADS < count && round * THREADS + threadIdx.x < count);
  }

  __device__ __forceinline__ void fetch(int turn) const {
#pragma unroll
    for (int round = 0; round < ROUNDS; ++round)
      if (turn < VISITS && takes_part(visited(turn), round))
        start_copy(shared + tile_start(turn % RING) + target[round],
                   block.arrays[visited(turn)] + source[round], real >> round & 1);
    commit_copies();
  }

  // Gives the mirror images that have arrived their signs.
  __device__ __forceinline__ void flip(double *tile, int field) const {
    const unsigned(&odd)[3] = equations.odd[field];
    const unsigned negated = (odd[0] & image[0]) ^ (odd[1] & image[1]) ^ (odd[2] & image[2]);
    if (negated == 0) return;
#pragma unroll
    for (int round = 0; round < ROUNDS; ++round)
      if (takes_part(field, round) && negated >> round & 1) tile[target[round]] = -tile[target[round]];
  }

 public:
  __device__ __forceinline__ Tiles(const Equations &equations, const Block &block) : equations(equations), block(block) {
#pragma unroll
    for (int round = 0; round < ROUNDS; ++round) target[round] = CELLS.list[round * THREADS + threadIdx.x];
  }

  // Starts to fetch the brick with this corner. No thread may still be reading the ring.
  __device__ __forceinline__ void start(const int (&corner)[3]) {
    real = image[0] = image[1] = image[2] = 0;
#pragma unroll
    for (int round = 0; round < ROUNDS; ++round) {
      const unsigned packed = opaque(target[round]), cell[3] = {packed % ROW, packed % PLANE / ROW, packed / PLANE};
      unsigned flat = 0;
      bool exists = true;
#pragma unroll
      for (int axis = 2; axis >= 0; --axis) {
        const int wanted = corner[axis] + int(cell[axis]) - SPAN, index = unmirrored(wanted, FIRST_IMAGE);
        const int extent = block.chart.extent[axis];
        image[axis] |= unsigned(wanted < 0) << round;
        exists &= index < extent;
        flat = flat * extent + index;
      }
      real |= unsigned(exists) << round;
      source[round] = exists ? flat : 0;
    }
#pragma unroll
    for (int turn = 0; turn < RING - 1; ++turn) fetch(turn);
  }

  // The tile of this turn. All threads call this together, for each turn in order.
  __device__ __forceinline__ const double *next(int turn) const {
    double *tile = shared + tile_start(turn % RING);
    await_copies<RING - 2>();
    flip(tile, visited(turn));
    __syncthreads();
    return tile;
  }

  // Refills the tile of the turn before, which `next` has seen every thread leave.
  __device__ __forceinline__ void refill(int turn) const { fetch(turn + RING - 1); }
};
