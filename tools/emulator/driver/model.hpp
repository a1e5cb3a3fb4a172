// The GPUs that the emulator can play.
#pragma once

struct Model {
    const char* name;
    unsigned architecture; // 90 for sm_90
    unsigned multiprocessors;
    unsigned resident_threads; // On one of them.
    unsigned shared_kib; // The most that a block can opt in to.
    unsigned megahertz;
    unsigned floats_per_double; // How much faster single precision is.
};

// The first is the default.
constexpr Model models[] = {
    {"h100", 90, 132, 2048, 227, 1980, 2},
    {"rtx3090", 86, 82, 1536, 99, 1695, 64},
    {"a100", 80, 108, 2048, 163, 1410, 2},
    {"t4", 75, 40, 1024, 64, 1590, 32},
    {"v100", 70, 80, 2048, 96, 1530, 2},
    {"p100", 60, 56, 2048, 48, 1480, 2},
};

// The shared memory that a block has without opting in.
constexpr unsigned default_shared_size = 48 << 10;
