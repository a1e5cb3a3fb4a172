// Copies of segments.

// A thread moves a few points of one field.
//
// Two neighbours in the list that have as many tiles take turns: they tend to be opposite faces, and
// the end of one row shares a page of the memory with the start of the next.
// Unpacking goes backwards: a ghost cell shares its cache line with cells that were packed, and the
// lines that were packed last are still in the L2 cache.
template <bool from_packed, bool to_packed> __device__ __forceinline__ void move(const Job& job) {
    const int block = from_packed ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
    const unsigned field = from_packed ? gridDim.y - 1 - blockIdx.y : blockIdx.y;
    const int found = find_segment(job, block), pair = found & ~1, start = tiles_before(job, pair);
    const bool paired = job.segments[pair + 1].end + start == 2 * job.segments[pair].end;
    const Segment& segment = job.segments[paired ? pair + (block - start) % 2 : found];
    const unsigned tile = paired ? (block - start) / 2 : block - tiles_before(job, found);
    const unsigned sx = segment.size[0], sy = segment.size[1], points = sx * sy * segment.size[2];
    const Box source(job.source, from_packed, segment, segment.from, field);
    const Box target(job.target, to_packed, segment, segment.to, field);

    unsigned from[POINTS_A_THREAD], to[POINTS_A_THREAD];
    const unsigned first = tile * POINTS_A_THREAD * THREADS + threadIdx.x;
#pragma unroll
    for (int p = 0; p < POINTS_A_THREAD; ++p) {
        const unsigned n = first + p * THREADS, row = n / sx, layer = row / sy;
        const unsigned i = n - row * sx, j = row - layer * sy;
        from[p] = from_packed ? n : i + source.row * j + source.plane * layer;
        to[p] = to_packed ? n : i + target.row * j + target.plane * layer;
    }
    await_earlier_kernels();
    double values[POINTS_A_THREAD] = {};
#pragma unroll
    for (int p = 0; p < POINTS_A_THREAD; ++p)
        if (first + p * THREADS < points) values[p] = source.first[from[p]];
#pragma unroll
    for (int p = 0; p < POINTS_A_THREAD; ++p)
        if (first + p * THREADS < points) target.first[to[p]] = values[p];
}

#define KERNEL extern "C" __global__ void __launch_bounds__(THREADS)

KERNEL pack(const __grid_constant__ Job job) { move<false, true>(job); }
KERNEL unpack(const __grid_constant__ Job job) { move<true, false>(job); }
KERNEL copy(const __grid_constant__ Job job) { move<false, false>(job); }
