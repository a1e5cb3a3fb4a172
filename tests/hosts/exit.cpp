// Exits while blocks are live, another thread is inside a call, and a destructor has calls yet to make.
#include <atomic>
#include <thread>

#include "host.h"

namespace {

constexpr int ex[3] = {12, 11, 10};
Arena arena;
Block live, busy;
std::atomic<int> steps;

// Made before the library starts, so it is destroyed after the library's own exit handlers have run.
struct LastCheckpoint {
    ~LastCheckpoint() {
        // A GPU's driver may have shut down by now.
        CHECK(block_download(&live, 0) == 0 || strstr(gridgraft_last_error(), "CUDA_ERROR_DEINITIALIZED"));
        bssn_cuda_release_step_ctx(&live);
    }
} last_checkpoint;

} // namespace

int main() {
    block_init(&live, &arena, ex, VACUUM);
    block_init(&busy, &arena, ex, VACUUM);
    CHECK(block_step(&live, 0) == 0);
    std::thread([] {
        while (block_stage(&busy, 0, 1) == 0)
            ++steps;
    }).detach();
    while (steps < 2)
        std::this_thread::yield();
    exit(0);
}
