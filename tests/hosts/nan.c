// A NaN stays a NaN. The floor on chi does not hide it.
#include <math.h>

#include "host.h"

static const int ex[3] = {11, 9, 7};

// Takes a stage with a NaN at one point of `field`, and a chi below the floor at another.
static void check_stage(Model model, int level, int field, size_t point) {
    Arena arena = {.placement = ON_HEAP};
    Block block;
    block_init(&block, &arena, ex, model);
    const size_t low = 1 + ex[0] * (1 + ex[1]);
    block.keys[0][field][point] = NAN;
    block.keys[0][GRIDGRAFT_BSSN_CHI][low] = -0.99;
    CHECK(block_stage(&block, 0, level) == 0 && block_download(&block, 1) == 0);
    const double* chi = block.keys[1][GRIDGRAFT_BSSN_CHI];
    CHECK(isnan(chi[point]));
    CHECK(chi[low] == -0.875);
    bssn_cuda_release_step_ctx(&block);

    double* slopes[FIELDS];
    CHECK(block_slopes(&block, &arena, slopes) == 1);
    arena_free(&arena);
}

int main(void) {
    const size_t inside = 7 + ex[0] * (6 + ex[1] * 4), corner = ex[0] * ex[1] * ex[2] - 1;
    for (Model model = VACUUM; model <= MAXWELL; ++model)
        for (int level = 0; level < 2; ++level) {
            check_stage(model, level, GRIDGRAFT_BSSN_CHI, inside);
            check_stage(model, level, GRIDGRAFT_BSSN_CHI, corner);
            check_stage(model, level, GRIDGRAFT_BSSN_TRK, inside);
        }

    double row[] = {-2, NAN, 1, -INFINITY, NAN};
    lowerboundset_((int[]){5, 1, 1}, row, &(double){-1});
    CHECK(row[0] == -1 && isnan(row[1]) && row[2] == 1 && row[3] == -1 && isnan(row[4]));
}
