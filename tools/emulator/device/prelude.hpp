// The CUDA C++ language on the host: qualifiers, indices, synchronisation and memory access.
// `__global__` and `__launch_bounds__` outlive preprocessing, so that the kernels can be found.
#pragma once

#include "kernel.hpp"
#include "math.hpp"

#define __CUDACC__ 1
#define __CUDACC_RTC__ 1
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
// Shared arrays are a module's only thread-local data, so the driver can find and poison them.
#define __shared__ thread_local
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_assume(condition) ((condition) ? void() : __builtin_trap())

using size_t = __SIZE_TYPE__;
using ptrdiff_t = __PTRDIFF_TYPE__;
extern "C" int printf(const char*, ...);

namespace emulator {

static const Machine* machine;

template <class Args> Args args_of(void (*)(Args));

template <auto kernel> constexpr Kernel describe(unsigned max_threads = max_block_threads, ...) {
    using Args = decltype(args_of(kernel));
    static_assert(sizeof(Args) <= max_args_size, "the kernel's parameter is too large");
    auto run_thread = [](const Machine* current, void* args) {
        machine = current;
        kernel(*static_cast<Args*>(args));
    };
    return {run_thread, sizeof(Args), max_threads};
}

inline int lane() {
    const uint3 at = machine->thread, dim = machine->block_dim;
    return (at.x + dim.x * (at.y + dim.y * at.z)) % warp_size;
}

// Reads `value` from position `source` in this lane's group of `width`, if there is one.
template <class T> T shuffle(unsigned mask, T value, int source, int width) {
    static_assert(sizeof(T) <= 8);
    unsigned long long bits = 0;
    __builtin_memcpy(&bits, &value, sizeof(T));
    const Exchange exchange = machine->meet_warp(mask, bits);
    if (source >= 0 && source < width)
        __builtin_memcpy(&value, &exchange.values[lane() / width * width + source], sizeof(T));
    return value;
}

// Threads switch only where they wait, so a plain update is atomic.
template <class T> T replace(T* address, T value) {
    const T old = *address;
    *address = value;
    return old;
}

template <class T> struct Identity {
    using type = T;
};
template <class T> using Same = typename Identity<T>::type;

} // namespace emulator

#define threadIdx (emulator::machine->thread)
#define blockIdx (emulator::machine->block)
#define blockDim (emulator::machine->block_dim)
#define gridDim (emulator::machine->grid_dim)
constexpr int warpSize = emulator::warp_size;

inline int __syncthreads_count(int vote) { return emulator::machine->meet_block(vote); }
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
inline int __syncthreads_and(int vote) { return !__syncthreads_or(!vote); }
inline void __syncthreads() { __syncthreads_count(0); }
inline void __syncwarp(unsigned mask = ~0u) { emulator::machine->meet_warp(mask, 0); }
inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __trap() { __builtin_trap(); }

inline unsigned __ballot_sync(unsigned mask, int vote) {
    const emulator::Exchange exchange = emulator::machine->meet_warp(mask, vote != 0);
    unsigned votes = 0;
    for (int lane = 0; lane < warpSize; ++lane)
        votes |= unsigned(exchange.values[lane] == 1) << lane;
    return votes;
}
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return !__any_sync(mask, !vote); }

template <class T> T __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
    return emulator::shuffle(mask, value, source & (width - 1), width);
}
template <class T> T __shfl_up_sync(unsigned mask, T value, int delta, int width = warpSize) {
    return emulator::shuffle(mask, value, emulator::lane() % width - delta, width);
}
template <class T> T __shfl_down_sync(unsigned mask, T value, int delta, int width = warpSize) {
    return emulator::shuffle(mask, value, emulator::lane() % width + delta, width);
}
template <class T> T __shfl_xor_sync(unsigned mask, T value, int flip, int width = warpSize) {
    // Unlike the other shuffles, this one may read from an earlier group.
    const int lane = emulator::lane(), source = lane ^ flip;
    return emulator::shuffle(mask, value, source / width > lane / width ? lane : source, warpSize);
}

#define EMULATOR_LOAD(name)                                                                        \
    template <class T> T name(const T* address) { return *address; }
EMULATOR_LOAD(__ldg)
EMULATOR_LOAD(__ldca)
EMULATOR_LOAD(__ldcg)
EMULATOR_LOAD(__ldcs)
EMULATOR_LOAD(__ldlu)

#define EMULATOR_STORE(name)                                                                       \
    template <class T> void name(T* address, emulator::Same<T> value) { *address = value; }
EMULATOR_STORE(__stcg)
EMULATOR_STORE(__stcs)
EMULATOR_STORE(__stwt)

#define EMULATOR_ATOMIC(name, result)                                                              \
    template <class T> T name(T* address, emulator::Same<T> value) {                               \
        return emulator::replace<T>(address, result);                                              \
    }
EMULATOR_ATOMIC(atomicAdd, *address + value)
EMULATOR_ATOMIC(atomicAnd, *address & value)
EMULATOR_ATOMIC(atomicOr, *address | value)
EMULATOR_ATOMIC(atomicMin, min(*address, value))
EMULATOR_ATOMIC(atomicMax, max(*address, value))
EMULATOR_ATOMIC(atomicExch, value)
template <class T> T atomicCAS(T* address, emulator::Same<T> expected, emulator::Same<T> value) {
    return emulator::replace(address, *address == expected ? value : *address);
}

#define EMULATOR_VECTORS(name, T)                                                                  \
    struct alignas(2 * sizeof(T)) name##2 {                                                        \
        T x, y;                                                                                    \
    };                                                                                             \
    struct alignas(16) name##4 {                                                                   \
        T x, y, z, w;                                                                              \
    };                                                                                             \
    inline name##2 make_##name##2(T x, T y) { return {x, y}; }                                     \
    inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                             \
    inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
#define EMULATOR_TRIPLE_AND_VECTORS(name, T)                                                       \
    struct name##3 {                                                                               \
        T x, y, z;                                                                                 \
    };                                                                                             \
    EMULATOR_VECTORS(name, T)
EMULATOR_VECTORS(uint, unsigned)
EMULATOR_TRIPLE_AND_VECTORS(int, int)
EMULATOR_TRIPLE_AND_VECTORS(longlong, long long)
EMULATOR_TRIPLE_AND_VECTORS(ulonglong, unsigned long long)
EMULATOR_TRIPLE_AND_VECTORS(float, float)
EMULATOR_TRIPLE_AND_VECTORS(double, double)
using dim3 = uint3;
