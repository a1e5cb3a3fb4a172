// HyPar's weights. Six sevenths of the traffic is stores, so threads follow the order of the weights
// in memory, whatever the layout and the direction. THREADS and `Weights` come from cuda.rs.

using Index = unsigned long long;

template <void SCHEME(const double (&)[6], const double (&)[3], double, double (&)[6])>
__device__ __forceinline__ void weigh(const Weights& args) {
    const Index index = blockIdx.x * (Index)THREADS + threadIdx.x;
    Index rest = index, first_cell = args.origin, along = 0;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        const Index quotient = rest / args.extents[axis], coordinate = rest - quotient * args.extents[axis];
        first_cell += coordinate * args.strides[axis];
        if (axis == (int)args.axis) along = coordinate;
        rest = quotient;
    }
    if (rest >= args.extents[3]) return;
    first_cell += rest * args.strides[3];

    double cells[2][6], optimal[3];
#pragma unroll
    for (int i = 0; i < 12; i++) cells[i / 6][i % 6] = __ldg(args.fields[i / 6] + first_cell + i % 6 * args.step);
#ifdef __CUDA_ARCH__
    // Keeps this load with the others. It would be put off until the right-biased weights, and waited for.
    asm volatile("" : "+d"(cells[0][5]));
#endif
    const bool is_compact = args.compact[0] <= along && along < args.compact[1];
#pragma unroll
    for (int k = 0; k < 3; k++) optimal[k] = is_compact ? args.optimal[1][k] : args.optimal[0][k];

#pragma unroll
    for (int field = 0; field < 2; field++) {
        double weights[6];
        SCHEME(cells[field], optimal, args.eps, weights);
#pragma unroll
        for (int k = 0; k < 6; k++) args.weights[6 * field + k][index] = weights[k];
    }
}

#define WEIGH(scheme)                                                                                    \
    extern "C" __global__ void __launch_bounds__(THREADS) weigh_##scheme(const __grid_constant__ Weights args) { \
        weigh<scheme>(args);                                                                             \
    }

WEIGH(jiang_shu)
WEIGH(mapped)
WEIGH(z)
WEIGH(yamaleev_carpenter)
