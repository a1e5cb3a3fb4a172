// Every mix of host, managed and device arrays gives the same values. It needs two emulated GPUs.
// Usage: memory refuses|copies   what must happen to a call with arrays on both of them

#include <gridgraft/gradients.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int cuInit(unsigned flags);
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuCtxSetCurrent(void *context);
int cuCtxGetCurrent(void **context);
int cuMemAlloc_v2(double **address, size_t bytes);
int cuMemAllocManaged(double **address, size_t bytes, unsigned flags);
int cuMemcpyHtoD_v2(double *target, const double *source, size_t bytes);
int cuMemcpyDtoH_v2(double *target, const double *source, size_t bytes);

#define CHECK(condition)                                                                           \
  ((condition) ? (void)0                                                                           \
               : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(EXIT_FAILURE)))

enum {
  NX = 3,
  NY = 7,
  NZ = 6,
  PLANE = NX * NY,
  POINTS = PLANE * NZ,
  BYTES = POINTS * sizeof(double)
};
enum kind { HOST, MANAGED, DEVICE, KINDS };
static const int nx = NX, ny = NY, nz = NZ;
static const double two = 2;

// An array that holds `slope * i`.
static double *ramp(enum kind kind, double slope) {
  double values[POINTS], *array = NULL;
  for (int i = 0; i < POINTS; i++) values[i] = slope * i;
  if (kind == DEVICE) {
    CHECK(cuMemAlloc_v2(&array, BYTES) == 0 && cuMemcpyHtoD_v2(array, values, BYTES) == 0);
    return array;
  }
  CHECK(kind == MANAGED ? cuMemAllocManaged(&array, BYTES, 1) == 0
                        : (array = malloc(BYTES)) != NULL);
  return memcpy(array, values, BYTES);
}

static int holds(enum kind kind, const double *array, int i, double expected) {
  double value;
  if (kind == DEVICE) CHECK(cuMemcpyDtoH_v2(&value, array + i, sizeof value) == 0);
  const double error = (kind == DEVICE ? value : array[i]) - expected;
  return -1e-12 < error && error < 1e-12;
}

static void check_gradz(enum kind kind, const double *out) {
  for (int i = 0; i < POINTS; i++)
    CHECK(holds(kind, out, i, i < 2 * PLANE || i >= POINTS - 2 * PLANE ? -i : 2 * PLANE));
}

static void carry_on(const char *message) { (void)message; }

int main(int count, char **arguments) {
  void *contexts[2], *current;
  CHECK(count == 2 && cuInit(0) == 0);
  for (int device = 0; device < 2; device++)
    CHECK(cuDevicePrimaryCtxRetain(&contexts[device], device) == 0);

  for (int mix = 0; mix < KINDS * KINDS; mix++) {
    const enum kind in = mix / KINDS, to = mix % KINDS;
    CHECK(cuCtxSetCurrent(contexts[1]) == 0);
    double *f = ramp(in, 1), *out = ramp(to, -1), *in_place = ramp(to, 3);

    // The arrays are on the second GPU, and the first stays current.
    CHECK(cuCtxSetCurrent(contexts[0]) == 0);
    gradz_n2n_fd4_cuda_(f, out, &nx, &ny, &nz, &two);
    gradpar_fd4_cuda_(in_place, f, f, f, in_place, &two, in_place, &nx, &ny, &nz);
    synchronize_cuda_device_();
    CHECK(cuCtxGetCurrent(&current) == 0 && current == contexts[0]);

    CHECK(cuCtxSetCurrent(contexts[1]) == 0);
    check_gradz(to, out);
    for (int i = 0; i < POINTS; i++)
      CHECK(holds(to, in_place, i, (6 + 4 * (i % PLANE)) * i) && holds(in, f, i, i));
  }

  const double *f = ramp(DEVICE, 1);
  CHECK(cuCtxSetCurrent(contexts[0]) == 0);
  double *out = ramp(DEVICE, -1);
  gridgraft_set_error_handler(carry_on);
  gradz_n2n_fd4_cuda_(f, out, &nx, &ny, &nz, &two);
  if (strcmp(arguments[1], "copies") == 0) {
    check_gradz(DEVICE, out);
  } else {
    CHECK(strstr(gridgraft_last_error(), "out is on GPU 0, but f is on GPU 1") != NULL);
    for (int i = 0; i < POINTS; i++) CHECK(holds(DEVICE, out, i, -i));
  }
}
