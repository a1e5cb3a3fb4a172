// Usage: unstated_scheme [shim]
// An AMSS-NCKU that was built for sixth order. It must get that order or stop, and never run at the default.
#include <math.h>

#include "host.h"

enum { SIDE = 9, POINTS = SIDE * SIDE * SIDE, CENTRE = POINTS / 2 };

// The library knows AMSS-NCKU by this routine.
void getpbh_(int* count, double* positions, double* masses) {
    (void)positions, (void)masses;
    *count = 0;
}

int main(int argc, char** argv) {
    if (argc > 1 && strcmp(argv[1], "shim") == 0)
        CHECK(gridgraft_amss_configure(4, 0, 0) == 0);
    static double x[SIDE], f[POINTS], slopes[3][POINTS];
    for (int i = 0; i < SIDE; ++i)
        x[i] = i - 3;
    for (int i = 0; i < POINTS; ++i)
        f[i] = pow(x[i % SIDE], 6);
    const double even = 1;
    const int ex[3] = {SIDE, SIDE, SIDE}, zero = 0;
    fderivs_(ex, f, slopes[0], slopes[1], slopes[2], x, x, x, &even, &even, &even, &zero, &zero);
    // The slope of x^6 at 1. Fourth order gives -18.
    CHECK(fabs(slopes[0][CENTRE] - 6) < 1e-11);
}
