// Boxes of points, from a block to a buffer and back. One launch serves many segments.
//
// src/cuda/segments.rs defines the constants in capitals, and mirrors the structs.

struct Segment {
    size_t offset;  // of its first field in the buffer
    int first[3];
    int size[3];
    int span;  // the points along x of one tile, for interpolation
    int end;   // the number of tiles, with those of the earlier segments
};

struct Job {
    double* fields;
    double* buffer;
    size_t stride;
    int extent[3];
    int field_count;
    int segment_count;
    Segment segments[MAX_SEGMENTS];  // those past the count are zero
};

struct SignedJob {
    Job job;
    double signs[MAX_FIELDS][3];
};

// The number of tiles before those of a segment.
__device__ __forceinline__ int tiles_before(const Job& job, int segment) {
    return segment == 0 ? 0 : job.segments[segment - 1].end;
}

// The number of the segment that a tile belongs to.
__device__ __forceinline__ int find_segment(const Job& job, int tile) {
    int low = 0, high = job.segment_count - 1;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (tile < job.segments[middle].end) high = middle;
        else low = middle + 1;
    }
    return low;
}

// A thread moves a few points of one field.
//
// Two neighbours in the list that have as many tiles take turns: they tend to be opposite faces, and
// the end of one row shares a page of the memory with the start of the next.
// Unpacking goes backwards: a ghost cell shares its cache line with cells that were packed, and the
// lines that were packed last are still in the L2 cache.
template <bool to_buffer> __device__ __forceinline__ void copy(const Job& job) {
    const int block = to_buffer ? blockIdx.x : gridDim.x - 1 - blockIdx.x;
    const unsigned field = to_buffer ? blockIdx.y : gridDim.y - 1 - blockIdx.y;
    const int found = find_segment(job, block), pair = found & ~1, start = tiles_before(job, pair);
    const bool paired = job.segments[pair + 1].end + start == 2 * job.segments[pair].end;
    const Segment& segment = job.segments[paired ? pair + (block - start) % 2 : found];
    const unsigned tile = paired ? (block - start) / 2 : block - tiles_before(job, found);
    const unsigned sx = segment.size[0], sy = segment.size[1], points = sx * sy * segment.size[2];
    double* const in_block = job.fields + field * job.stride;
    double* const in_buffer = job.buffer + segment.offset + size_t(field) * points;

    unsigned from[POINTS_A_THREAD], to[POINTS_A_THREAD];
    const unsigned first = tile * POINTS_A_THREAD * THREADS + threadIdx.x;
#pragma unroll
    for (int p = 0; p < POINTS_A_THREAD; ++p) {
        const unsigned n = first + p * THREADS, row = n / sx, layer = row / sy;
        const unsigned i = segment.first[0] + n - row * sx, j = segment.first[1] + row - layer * sy;
        (to_buffer ? from : to)[p] = i + job.extent[0] * (j + job.extent[1] * (segment.first[2] + layer));
        (to_buffer ? to : from)[p] = n;
    }
    await_earlier_kernels();
    double values[POINTS_A_THREAD] = {};
#pragma unroll
    for (int p = 0; p < POINTS_A_THREAD; ++p)
        if (first + p * THREADS < points) values[p] = (to_buffer ? in_block : in_buffer)[from[p]];
#pragma unroll
    for (int p = 0; p < POINTS_A_THREAD; ++p)
        if (first + p * THREADS < points) (to_buffer ? in_buffer : in_block)[to[p]] = values[p];
}

extern "C" __global__ void __launch_bounds__(THREADS) pack(const __grid_constant__ Job job) {
    copy<true>(job);
}

extern "C" __global__ void __launch_bounds__(THREADS) unpack(const __grid_constant__ Job job) {
    copy<false>(job);
}

// A rule numbers its points from `origin`, which comes `lead` points before a segment's first.
// The nodes of point n then start `shift(n)` above the origin.
struct Restriction {
    static constexpr int group_nodes = 2 * (GROUP - 1) + TAPS;
    __device__ static int origin(int first) { return first + 1 - TAPS / 2; }
    __device__ static int lead(int) { return 0; }
    __device__ static int shift(int n) { return 2 * n; }
    __device__ static int columns(int span) { return 2 * (span - 1) + TAPS; }
    __device__ static double weight(int, int tap) { return MIDWAY[tap]; }
};

struct Prolongation {
    static constexpr int group_nodes = (GROUP - 1) / 2 + TAPS;
    __device__ static int origin(int first) { return ((first - 1) >> 1) + 1 - TAPS / 2; }
    __device__ static int lead(int first) { return (first - 1) & 1; }
    __device__ static int shift(int n) { return n >> 1; }
    __device__ static int columns(int span) { return span / 2 + TAPS; }
    __device__ static double weight(int n, int tap) { return n & 1 ? QUARTER[TAPS - 1 - tap] : QUARTER[tap]; }
};

// Where a node is stored along one axis. Nodes past the block feed only points that are not written.
__device__ __forceinline__ int stored(int node, int extent) {
    return min(node < 0 ? -1 - node : node, extent - 1);
}

// Interpolates one column of the block along y and then z, to GROUP x GROUP points, in registers.
template <class Rule>
__device__ __forceinline__ void interpolate_column(const double* __restrict__ column, const int* extent,
                                                   const double* signs, int y, int z,
                                                   double (&sums)[GROUP][GROUP]) {
    const double sign_y = signs[1], sign_z = signs[2];
#pragma unroll
    for (int layer = 0; layer < Rule::group_nodes; ++layer) {
        const double* const plane = column + stored(z + layer, extent[2]) * extent[0] * extent[1];
        double nodes[Rule::group_nodes];
#pragma unroll
        for (int row = 0; row < Rule::group_nodes; ++row)
            nodes[row] = __ldg(plane + stored(y + row, extent[1]) * extent[0]);
#pragma unroll
        for (int row = 0; row < Rule::group_nodes; ++row)
            if (y + row < 0) nodes[row] *= sign_y;
#pragma unroll
        for (int j = 0; j < GROUP; ++j) {
            double value = 0.0;
#pragma unroll
            for (int tap = 0; tap < TAPS; ++tap)
                value = fma(Rule::weight(j, tap), nodes[Rule::shift(j) + tap], value);
            if (z + layer < 0) value *= sign_z;
#pragma unroll
            for (int k = 0; k < GROUP; ++k) {
                const int tap = layer - Rule::shift(k);
                if (tap >= 0 && tap < TAPS) sums[k][j] = fma(Rule::weight(k, tap), value, sums[k][j]);
            }
        }
    }
}

// A tile is `span` points along x, by as many groups of GROUP x GROUP rows as give each thread one
// column. So thin segments fill a block as well as wide ones. The last pass, along x, reads shared memory.
template <class Rule> __device__ __forceinline__ void interpolate(const SignedJob& signed_job) {
    __shared__ double lines[GROUP][GROUP][THREADS];
    await_earlier_kernels();
    const Job& job = signed_job.job;
    const double* const signs = signed_job.signs[blockIdx.y];
    const int found = find_segment(job, blockIdx.x);
    const Segment& segment = job.segments[found];
    const unsigned tile = blockIdx.x - tiles_before(job, found);
    const int sx = segment.size[0], sy = segment.size[1], sz = segment.size[2];
    const int lead_y = Rule::lead(segment.first[1]), lead_z = Rule::lead(segment.first[2]);
    const unsigned groups_y = (lead_y + sy + GROUP - 1) / GROUP;
    const unsigned groups = groups_y * ((lead_z + sz + GROUP - 1) / GROUP);
    const unsigned span = segment.span, columns = Rule::columns(span), tiles_x = (sx + span - 1) / span;
    const unsigned first_group = tile / tiles_x * (THREADS / columns);
    const unsigned tile_groups = min(THREADS / columns, groups - first_group);
    const int first_i = tile % tiles_x * span, first_n = Rule::lead(segment.first[0]) + first_i;

    if (threadIdx.x < tile_groups * columns) {
        const unsigned group = first_group + threadIdx.x / columns;
        const int x = Rule::origin(segment.first[0]) + Rule::shift(first_n) + int(threadIdx.x % columns);
        const int y = Rule::origin(segment.first[1]) + Rule::shift(group % groups_y * GROUP);
        const int z = Rule::origin(segment.first[2]) + Rule::shift(group / groups_y * GROUP);
        const double* const column = job.fields + blockIdx.y * job.stride + stored(x, job.extent[0]);
        double sums[GROUP][GROUP] = {};
        interpolate_column<Rule>(column, job.extent, signs, y, z, sums);
        const double sign = x < 0 ? signs[0] : 1.0;
#pragma unroll
        for (int n = 0; n < GROUP * GROUP; ++n)
            lines[n / GROUP][n % GROUP][threadIdx.x] = sign * sums[n / GROUP][n % GROUP];
    }
    __syncthreads();

    double* const field = job.buffer + segment.offset + size_t(blockIdx.y) * (sx * sy * sz);
    const unsigned width = min(int(span), sx - first_i);
    for (unsigned item = threadIdx.x; item < tile_groups * width; item += THREADS) {
        const unsigned group = first_group + item / width;
        const int i = item % width, n = first_n + i;
        const int line = item / width * columns + Rule::shift(n) - Rule::shift(first_n);
        const int first_j = int(group % groups_y * GROUP) - lead_y;
        const int first_k = int(group / groups_y * GROUP) - lead_z;
        double weights[TAPS];
#pragma unroll
        for (int tap = 0; tap < TAPS; ++tap) weights[tap] = Rule::weight(n, tap);
#pragma unroll
        for (int row = 0; row < GROUP * GROUP; ++row) {
            const int j = first_j + row % GROUP, k = first_k + row / GROUP;
            double value = 0.0;
#pragma unroll
            for (int tap = 0; tap < TAPS; ++tap)
                value = fma(weights[tap], lines[row / GROUP][row % GROUP][line + tap], value);
            if (unsigned(j) < unsigned(sy) && unsigned(k) < unsigned(sz))
                field[first_i + i + sx * (j + sy * k)] = value;
        }
    }
}

extern "C" __global__ void __launch_bounds__(THREADS, 2) restriction(const __grid_constant__ SignedJob job) {
    interpolate<Restriction>(job);
}

extern "C" __global__ void __launch_bounds__(THREADS, TAPS <= 6 ? 4 : 2)
    prolongation(const __grid_constant__ SignedJob job) {
    interpolate<Prolongation>(job);
}
