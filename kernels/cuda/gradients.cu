// GBS's operators. They only move memory, so each thread takes several points, to keep enough loads
// in flight. Its points lie `stride` apart, so that their windows share rows. DEPTH and THREADS come
// from the launcher.

using Index = long long;

// The first point of this thread. Neighbouring threads take neighbouring points.
__device__ __forceinline__ Index first_point(Index stride) {
    const unsigned long long thread = blockIdx.x * (unsigned long long)THREADS + threadIdx.x;
    return thread + thread / stride * stride * (DEPTH - 1);
}

struct Stencil {
    const double* f;
    double* out;
    Index count;
    Index stride;
    double factor;
};

template <int HEIGHT, int WIDTH, void RULE(double, const double (&)[HEIGHT * WIDTH], double (&)[1])>
__device__ __forceinline__ void sweep(const Stencil& args) {
    // Starting early by this much puts each warp's stores on whole cache lines.
    const Index lead = (unsigned long long)args.out / sizeof(double) % 16;
    const Index first = first_point(args.stride) - lead;
    const unsigned long long row_starts = args.count + (HEIGHT - 1) * args.stride;

    double rows[(DEPTH + HEIGHT - 1) * WIDTH];
#pragma unroll
    for (int row = 0; row < DEPTH + HEIGHT - 1; row++) {
        // A row outside the field feeds only points that are not stored, so any other will do.
        const unsigned long long start = first + row * args.stride;
        const double* values = args.f + (start < row_starts ? start : 0);
#pragma unroll
        for (int i = 0; i < WIDTH; i++) rows[row * WIDTH + i] = __ldg(values + i);
    }
    double results[DEPTH][1];
#pragma unroll
    for (int k = 0; k < DEPTH; k++) {
        double window[HEIGHT * WIDTH];
#pragma unroll
        for (int i = 0; i < HEIGHT * WIDTH; i++) window[i] = rows[k * WIDTH + i];
        RULE(args.factor, window, results[k]);
    }
#pragma unroll
    for (int k = 0; k < DEPTH; k++) {
        const unsigned long long point = first + k * args.stride;
        if (point < (unsigned long long)args.count) args.out[point] = results[k][0];
    }
}

#define STENCIL(name, height, width, rule)                                                     \
    extern "C" __global__ void __launch_bounds__(THREADS) name(const __grid_constant__ Stencil args) { \
        sweep<height, width, rule>(args);                                                      \
    }

STENCIL(sweep_across_n2n, 5, 1, grad_n2n)
STENCIL(sweep_grady_n2n, 1, 5, grad_n2n)
STENCIL(sweep_grady_v2n, 4, 4, grady_v2n)
STENCIL(sweep_gradz_v2n, 4, 4, gradz_v2n)
STENCIL(sweep_interp_v2n, 4, 4, interp_v2n)

struct Parallel {
    const double* gradient[3];
    const double* b_x;
    const double* b_y;
    double* out;
    Index count;
    Index plane;
    double b_z;
};

// `out` may be one of the gradient's components, so every load comes before the first store.
extern "C" __global__ void __launch_bounds__(THREADS) sweep_gradpar(const __grid_constant__ Parallel args) {
    const Index first = first_point(args.plane);
    if (first >= args.count) return;
    const Index in_plane = first % args.plane;
    const double b[3] = {args.b_x[in_plane], args.b_y[in_plane], args.b_z};

    double results[DEPTH][1];
#pragma unroll
    for (int k = 0; k < DEPTH; k++) {
        const Index next = first + k * args.plane, point = next < args.count ? next : first;
        const double gradient[3] = {args.gradient[0][point], args.gradient[1][point], args.gradient[2][point]};
        gradpar(b, gradient, results[k]);
    }
#pragma unroll
    for (int k = 0; k < DEPTH; k++) {
        const Index point = first + k * args.plane;
        if (point < args.count) args.out[point] = results[k][0];
    }
}
