// Runs the threads of a launch.
#pragma once

#include "driver.hpp"

struct Launch {
    const char* name;
    const emulator::Kernel& kernel;
    uint3 grid, block;
    void* args;
    void* shared_memory;
    size_t shared_size;
};

// Runs the blocks one after another on this thread. Needs the driver's lock.
void run_grid(const Launch& launch);
