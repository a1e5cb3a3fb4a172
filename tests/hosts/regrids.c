// Usage: regrids COUNT
// Regrids with tags and addresses reused for other shapes. Prints by how many KiB the process has grown
// since the first tenth.
#include <sys/resource.h>

#include "host.h"

enum { BLOCKS = 3, SHAPES = 25, MOST_POINTS = 10 * 10 * 10 };

static long peak_kib(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

// Gives the block another shape in the same arrays, as an allocator does that reuses freed memory.
static void regrid(Block* block, int shape, const double* fresh) {
    memcpy(block->ex, (int[]){6 + shape % 5, 6 + shape / 5, 10 - shape % 3}, sizeof block->ex);
    block->points = (size_t)block->ex[0] * block->ex[1] * block->ex[2];
    for (int field = 0; field < FIELDS; ++field)
        memcpy(block->keys[0][field], fresh + field, block->points * sizeof *fresh);
}

int main(int argc, char** argv) {
    CHECK(argc == 2);
    const int count = atoi(argv[1]);
    Arena arena = {.placement = ON_HEAP};
    Block blocks[BLOCKS];
    for (int i = 0; i < BLOCKS; ++i)
        block_init(&blocks[i], &arena, (int[]){10, 10, 10}, VACUUM);
    const double* fresh = arena_noise(&arena, MOST_POINTS + FIELDS);

    double expected[SHAPES];
    long settled = 0;
    for (int round = 0; round < count; ++round) {
        Block* block = &blocks[round % BLOCKS];
        const int shape = round % SHAPES;
        regrid(block, shape, fresh);
        // Some hosts release a tag, some upload to it, and some just take the next stage.
        if (round % 4 == 0)
            bssn_cuda_release_step_ctx(block);
        if (round % 7 == 0)
            CHECK(block_upload(block) == 0);
        CHECK(block_stage(block, 0, 1) == 0 && block_download(block, 1) == 0);

        double sum = 0;
        for (size_t point = 0; point < block->points; ++point)
            sum += block->keys[1][GRIDGRAFT_BSSN_TRK][point];
        if (round < SHAPES)
            expected[shape] = sum;
        CHECK(sum == expected[shape]);
        if (round == count / 10)
            settled = peak_kib();
    }
    printf("%ld\n", peak_kib() - settled);
    arena_free(&arena);
}
