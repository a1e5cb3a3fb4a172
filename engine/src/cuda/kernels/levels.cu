// Restriction and prolongation of segments.

// A rule numbers its points from `origin`, which comes `lead` points before a segment's first.
// The nodes of point n then start `shift(n)` above the origin.
struct Restriction {
    __host__ __device__ static constexpr int nodes(int points) { return 2 * (points - 1) + TAPS; }
    __device__ static int origin(int first) { return first + 1 - TAPS / 2; }
    __device__ static int lead(int) { return 0; }
    __device__ static int shift(int n) { return 2 * n; }
    __device__ static int columns(int span) { return 2 * (span - 1) + TAPS; }
    __device__ static double weight(int, int tap) { return RESTRICT[tap]; }
};

struct Prolongation {
    __host__ __device__ static constexpr int nodes(int points) { return (points - 1) / 2 + TAPS; }
    __device__ static int origin(int first) { return ((first - 1 + VERTEX) >> 1) + 1 - TAPS / 2; }
    __device__ static int lead(int first) { return (first - 1 + VERTEX) & 1; }
    __device__ static int shift(int n) { return n >> 1; }
    __device__ static int columns(int span) { return span / 2 + TAPS; }
    __device__ static double weight(int n, int tap) { return n & 1 ? PROLONG_SECOND[tap] : PROLONG_FIRST[tap]; }
};

// Where a node is stored along one axis. Nodes past the block feed only points that are not written.
__device__ __forceinline__ int stored(int node, int extent) {
    return min(node < 0 ? VERTEX - 1 - node : node, extent - 1);
}

// Adds one node to a sum. A target that lies on a node takes nothing from the others, not even a NaN.
__device__ __forceinline__ double add(double weight, double node, double sum) {
    return VERTEX && weight == 0.0 ? sum : fma(weight, node, sum);
}

// Interpolates one column of the block along y and then z, to a group of ROWS x LAYERS points, in registers.
template <class Rule, int ROWS, int LAYERS>
__device__ __forceinline__ void interpolate_column(const double* field, const int* extent,
                                                   double sign_y, double sign_z, int x, int y, int z,
                                                   double (&sums)[LAYERS][ROWS]) {
#pragma unroll
    for (int layer = 0; layer < Rule::nodes(LAYERS); ++layer) {
        const unsigned plane = x + stored(z + layer, extent[2]) * extent[0] * extent[1];
        double nodes[Rule::nodes(ROWS)];
#pragma unroll
        for (int row = 0; row < Rule::nodes(ROWS); ++row)
            nodes[row] = field[plane + stored(y + row, extent[1]) * extent[0]];
#pragma unroll
        for (int row = 0; row < Rule::nodes(ROWS); ++row)
            if (y + row < 0) nodes[row] *= sign_y;
#pragma unroll
        for (int j = 0; j < ROWS; ++j) {
            double value = 0.0;
#pragma unroll
            for (int tap = 0; tap < TAPS; ++tap)
                value = add(Rule::weight(j, tap), nodes[Rule::shift(j) + tap], value);
            if (z + layer < 0) value *= sign_z;
#pragma unroll
            for (int k = 0; k < LAYERS; ++k) {
                const int tap = layer - Rule::shift(k);
                if (tap >= 0 && tap < TAPS) sums[k][j] = add(Rule::weight(k, tap), value, sums[k][j]);
            }
        }
    }
}

// A tile is `span` points along x, by as many groups as give each thread one
// column. So thin segments fill a block as well as wide ones. The last pass, along x, reads shared memory.
template <class Rule, int THREADS, int ROWS, int LAYERS>
__device__ __forceinline__ void interpolate(const Job& job) {
    __shared__ double lines[LAYERS][ROWS][THREADS];
    const auto sign_in = [&](int axis) { return job.odd[axis] >> blockIdx.y & 1 ? -1.0 : 1.0; };
    const int found = find_segment(job, blockIdx.x);
    const Segment& segment = job.segments[found];
    const unsigned tile = blockIdx.x - tiles_before(job, found);
    const int sx = segment.size[0], sy = segment.size[1], sz = segment.size[2];
    const int lead_y = Rule::lead(segment.from[1]), lead_z = Rule::lead(segment.from[2]);
    const unsigned groups_y = (lead_y + sy + ROWS - 1) / ROWS;
    const unsigned groups = groups_y * ((lead_z + sz + LAYERS - 1) / LAYERS);
    const unsigned span = segment.span, columns = Rule::columns(span), tiles_x = (sx + span - 1) / span;
    const unsigned first_group = tile / tiles_x * (THREADS / columns);
    const unsigned tile_groups = min(THREADS / columns, groups - first_group);
    const int first_i = tile % tiles_x * span, first_n = Rule::lead(segment.from[0]) + first_i;

    if (threadIdx.x < tile_groups * columns) {
        const unsigned group = first_group + threadIdx.x / columns;
        const int x = Rule::origin(segment.from[0]) + Rule::shift(first_n) + int(threadIdx.x % columns);
        const int y = Rule::origin(segment.from[1]) + Rule::shift(group % groups_y * ROWS);
        const int z = Rule::origin(segment.from[2]) + Rule::shift(group / groups_y * LAYERS);
        double sums[LAYERS][ROWS] = {};
        // The other threads touch global memory only after the barrier.
        await_earlier_kernels();
        interpolate_column<Rule, ROWS, LAYERS>(job.source.fields[blockIdx.y], job.source.extent, sign_in(1), sign_in(2),
                                 stored(x, job.source.extent[0]), y, z, sums);
        const double sign = x < 0 ? sign_in(0) : 1.0;
#pragma unroll
        for (int n = 0; n < ROWS * LAYERS; ++n)
            lines[n / ROWS][n % ROWS][threadIdx.x] = sign * sums[n / ROWS][n % ROWS];
    }
    __syncthreads();

    const Box target(job.target, segment.packed != nullptr, segment, segment.to, blockIdx.y);
    const unsigned width = min(int(span), sx - first_i);
    for (unsigned item = threadIdx.x; item < tile_groups * width; item += THREADS) {
        const unsigned group = first_group + item / width;
        const int i = item % width, n = first_n + i;
        const int line = item / width * columns + Rule::shift(n) - Rule::shift(first_n);
        const int first_j = int(group % groups_y * ROWS) - lead_y;
        const int first_k = int(group / groups_y * LAYERS) - lead_z;
        double weights[TAPS];
#pragma unroll
        for (int tap = 0; tap < TAPS; ++tap) weights[tap] = Rule::weight(n, tap);
#pragma unroll
        for (int row = 0; row < ROWS * LAYERS; ++row) {
            const int j = first_j + row % ROWS, k = first_k + row / ROWS;
            double value = 0.0;
#pragma unroll
            for (int tap = 0; tap < TAPS; ++tap)
                value = add(weights[tap], lines[row / ROWS][row % ROWS][line + tap], value);
            if (unsigned(j) < unsigned(sy) && unsigned(k) < unsigned(sz))
                target.first[first_i + i + target.row * j + target.plane * k] = value;
        }
    }
}

extern "C" __global__ void __launch_bounds__(GROUP[0], 2) restriction(const __grid_constant__ Job job) {
    interpolate<Restriction, GROUP[0], GROUP[1], GROUP[2]>(job);
}

extern "C" __global__ void __launch_bounds__(SMALL_GROUP[0], 4) small_restriction(const __grid_constant__ Job job) {
    interpolate<Restriction, SMALL_GROUP[0], SMALL_GROUP[1], SMALL_GROUP[2]>(job);
}

extern "C" __global__ void __launch_bounds__(GROUP[0], TAPS <= 6 ? 4 : 2)
    prolongation(const __grid_constant__ Job job) {
    interpolate<Prolongation, GROUP[0], GROUP[1], GROUP[2]>(job);
}
