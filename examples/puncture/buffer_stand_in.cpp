// The two buffer calls, for linking the demo against a library that has only the legacy symbols.
// With -DDEMO_CUDA a device buffer is on the GPU. Without it, it is host memory.

#include <cstdlib>

#include "gridgraft.h"

#ifdef DEMO_CUDA

#include <cuda_runtime.h>

// The legacy file picks the rank's GPU in each call, so one harmless call makes it current.
double *gridgraft_buffer_alloc(size_t doubles) {
  double *buffer = nullptr;
  bssn_cuda_has_resident_state(&buffer);
  return cudaMalloc(&buffer, doubles * sizeof(double)) == cudaSuccess ? buffer : nullptr;
}

void gridgraft_buffer_free(double *buffer) { cudaFree(buffer); }

#else

double *gridgraft_buffer_alloc(size_t doubles) {
  return static_cast<double *>(std::malloc(doubles * sizeof(double)));
}

void gridgraft_buffer_free(double *buffer) { std::free(buffer); }

#endif
