// Norms, the search for a NaN, and values at points.
//
// measure.rs defines the constants in capitals, and the structs.

__device__ __forceinline__ double2 join(double2 a, double2 b) {
    return {a.x + b.x, a.y > b.y || a.y != a.y ? a.y : b.y};
}

// Each thread takes fixed points and the block joins them as a fixed tree, so the sums repeat exactly.
extern "C" __global__ void __launch_bounds__(THREADS) reduce(const __grid_constant__ Reduction job) {
    __shared__ double2 norms[THREADS];
    const double* const field = job.corners[blockIdx.y];
    const unsigned sx = job.size[0], sy = job.size[1], points = sx * sy * job.size[2];
    double2 norm = {0.0, 0.0};
    for (unsigned n = blockIdx.x * THREADS + threadIdx.x; n < points; n += gridDim.x * THREADS) {
        const double value = field[n % sx + job.extent[0] * (n / sx % sy + job.extent[1] * (n / sx / sy))];
        norm = join(norm, {value * value, fabs(value)});
    }
    norms[threadIdx.x] = norm;
    for (unsigned half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) norms[threadIdx.x] = join(norms[threadIdx.x], norms[threadIdx.x + half]);
    }
    if (threadIdx.x == 0) job.partial[blockIdx.y * gridDim.x + blockIdx.x] = norms[0];
}

extern "C" __global__ void __launch_bounds__(THREADS) find_nan(const __grid_constant__ Search job) {
    const auto& array = job.arrays[blockIdx.y];
    const double largest = 1.7976931348623157e308;
    bool high = false, low = false;
#pragma unroll 4
    for (unsigned long long n = blockIdx.x * THREADS + threadIdx.x; n < array.length; n += gridDim.x * THREADS) {
        high |= !(array.values[n] <= largest);
        low |= !(array.values[n] >= -largest);
    }
    if (high) job.found[0] = 1;
    if (low) job.found[1] = 1;
}

// The weight of one node of a window, with its mirror sign, and where the node is stored.
__device__ __forceinline__ double node(const Probe& job, const double* window, int n, double sign, int& index) {
    const int at = int(window[0]) + n;
    index = at < 0 ? job.first_image - 1 - at : at;
    return at < 0 ? sign * window[1 + n] : window[1 + n];
}

// A thread gives one value, of the field `blockIdx.y`. Neighbouring points then read the same nodes at the same time.
extern "C" __global__ void __launch_bounds__(THREADS) sample_many(const __grid_constant__ Probe job) {
    const unsigned point = blockIdx.x * THREADS + threadIdx.x;
    if (point * job.field_count >= job.value_count) return;
    const double* const signs = job.signs[blockIdx.y];
    const int length = 1 + job.nodes;
    const double* const windows = job.windows + point * 3 * length;
    double x_weights[UNROLLED_NODES];
    int x_indices[UNROLLED_NODES];
#pragma unroll
    for (int n = 0; n < UNROLLED_NODES; ++n)
        if (n < job.nodes) x_weights[n] = node(job, windows, n, signs[0], x_indices[n]);
    double sum = 0.0;
    for (int y_node = 0; y_node < job.nodes; ++y_node) {
        int j, k;
        const double y_weight = node(job, windows + length, y_node, signs[1], j);
        for (int z_node = 0; z_node < job.nodes; ++z_node) {
            const double z_weight = node(job, windows + 2 * length, z_node, signs[2], k);
            const double* const row = job.fields[blockIdx.y] + job.extent[0] * (j + job.extent[1] * k);
            double along_x = 0.0;
#pragma unroll
            for (int n = 0; n < UNROLLED_NODES; ++n)
                if (n < job.nodes) along_x = fma(x_weights[n], row[x_indices[n]], along_x);
            sum = fma(y_weight * z_weight, along_x, sum);
        }
    }
    job.values[point * job.stride + blockIdx.y] = sum;
}

// A warp gives one value. Its lanes share the window's columns along z, and add up as a fixed tree.
extern "C" __global__ void __launch_bounds__(THREADS) sample(const __grid_constant__ Probe job) {
    const unsigned value = (blockIdx.x * THREADS + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (value >= job.value_count) return;
    const double* const field = job.fields[value % job.field_count];
    const double* const signs = job.signs[value % job.field_count];
    const int length = 1 + job.nodes;
    const double* const windows = (job.windows ? job.windows : job.few_windows) + value / job.field_count * 3 * length;
    double sum = 0.0;
    for (int column = lane; column < job.nodes * job.nodes; column += 32) {
        int i, j, k;
        const double weight = node(job, windows, column % job.nodes, signs[0], i) *
                              node(job, windows + length, column / job.nodes, signs[1], j);
        double along_z = 0.0;
        for (int n = 0; n < job.nodes; ++n) {
            const double z_weight = node(job, windows + 2 * length, n, signs[2], k);
            along_z = fma(z_weight, field[i + job.extent[0] * (j + job.extent[1] * k)], along_z);
        }
        sum = fma(weight, along_z, sum);
    }
    for (int half = 16; half > 0; half /= 2) sum += __shfl_down_sync(~0u, sum, half);
    if (lane == 0) job.values[value / job.field_count * job.stride + value % job.field_count] = sum;
}
