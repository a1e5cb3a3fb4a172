#include <dlfcn.h>
#include <fenv.h>

#include "host.h"

// Calls a function of the CUDA driver whose arguments are all integers or pointers.
static void driver(const char* name, uintptr_t first, uintptr_t second, uintptr_t third) {
    // What the driver does to the floating-point flags must not be laid at gridgraft's door.
    fenv_t environment;
    feholdexcept(&environment);
    void* library = dlopen("libcuda.so.1", RTLD_NOW);
    CHECK(library);
    int (*function)(uintptr_t, uintptr_t, uintptr_t) = dlsym(library, name);
    CHECK(function && function(first, second, third) == 0);
    fesetenv(&environment);
}

bool runs_on_gpu(void) { return strncmp(gridgraft_backend(), "cuda", 4) == 0; }

double* device_copy(const double* values, size_t count) {
    uintptr_t context, copy;
    driver("cuInit", 0, 0, 0);
    driver("cuDevicePrimaryCtxRetain", (uintptr_t)&context, 0, 0);
    driver("cuCtxSetCurrent", context, 0, 0);
    driver("cuMemAlloc_v2", (uintptr_t)&copy, count * sizeof *values, 0);
    driver("cuMemcpyHtoD_v2", copy, (uintptr_t)values, count * sizeof *values);
    return (double*)copy;
}

void device_return(double* values, double* copy, size_t count) {
    driver("cuMemcpyDtoH_v2", (uintptr_t)values, (uintptr_t)copy, count * sizeof *values);
    driver("cuMemFree_v2", (uintptr_t)copy, 0, 0);
}

uint64_t float_state(void) {
#ifdef __x86_64__
    uint32_t sse;
    uint16_t x87;
    __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(sse), "=m"(x87) : : "memory");
    return (uint64_t)x87 << 32 | sse;
#else
    uint64_t controls, flags;
    __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr" : "=r"(controls), "=r"(flags) : : "memory");
    return controls << 32 | flags;
#endif
}
