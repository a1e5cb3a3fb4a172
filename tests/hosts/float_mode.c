// A host that traps, rounds upwards and flushes to zero gets the same bits, and keeps its mode.
#include <fenv.h>

#include "host.h"

static void flush_to_zero(void) {
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#else
    __asm__ volatile("msr fpcr, %0" : : "r"(float_state() >> 32 | 1 << 24));
#endif
}

int main(void) {
    const int ex[3] = {13, 11, 9};
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    fesetround(FE_UPWARD);
    flush_to_zero();

    // The compute threads, the driver and NVRTC all start in this mode.
    const uint64_t before = float_state(), digest = workout(ex, ON_HEAP);
    CHECK(float_state() == before);

    const double dt = 1, start = 0x1p-1070;
    double result, slope = start;
    rungekutta4_scalar_(&dt, &start, &result, &slope, &(int){0});

    fesetenv(FE_DFL_ENV);
    CHECK(result == 1.5 * start);
    CHECK(workout(ex, ON_HEAP) == digest);
}
