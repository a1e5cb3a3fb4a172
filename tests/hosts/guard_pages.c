// Arrays that start or end at a guard page, and blocks 1 to 7 points thick.
#include "host.h"

int main(int argc, char** argv) {
    CHECK(argc == 2);
    const bool every_axis = strcmp(argv[1], "every-axis") == 0;
    for (int thickness = 1; thickness <= 7; ++thickness)
        for (int axis = 0; axis < 3; ++axis) {
            if (!every_axis && axis != thickness % 3)
                continue;
            // With an odd number of points, an array that ends at a page is aligned to 8 bytes only.
            int ex[3] = {9, 9, 9};
            ex[axis] = thickness;
            const uint64_t digest = workout(ex, BEFORE_GUARD_PAGE);
            CHECK(workout(ex, AFTER_GUARD_PAGE) == digest);
        }
    for (int side = 1; side <= 3; ++side) {
        const int ex[3] = {side, side, side};
        CHECK(workout(ex, BEFORE_GUARD_PAGE) == workout(ex, ON_HEAP));
    }
}
