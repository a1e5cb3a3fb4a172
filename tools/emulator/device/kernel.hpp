// What a compiled kernel and the driver know of each other. Kernels see no system header.
#pragma once

struct uint3 {
    unsigned x, y, z;
};

namespace emulator {

constexpr unsigned warp_size = 32;
constexpr unsigned max_block_threads = 1024;
constexpr unsigned max_args_size = 32764;

// What the lanes of a warp brought to a meeting. The value of an absent lane is all ones.
struct Exchange {
    unsigned long long values[warp_size];
};

// The running thread's view of its launch.
struct Machine {
    uint3 thread, block, block_dim, grid_dim;
    // Waits for the live threads of the block. Returns how many of them voted true.
    int (*meet_block)(bool vote);
    // Waits for the live lanes in `mask`.
    Exchange (*meet_warp)(unsigned mask, unsigned long long value);
};

// A module exports one for each kernel, as `emulator_kernel_NAME`.
struct Kernel {
    void (*run_thread)(const Machine*, void* args);
    unsigned args_size;
    unsigned max_threads;
};

} // namespace emulator
