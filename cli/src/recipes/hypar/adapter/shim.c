// The shim of a relink, under names of its own. weights.cpp decides when it is called.

#define __wrap_WENOFifthOrderCalculateWeights graft_weights
#define gpuWENOFifthOrderCalculateWeights graft_weights_of_gpu_build

#include "gridgraft/hypar_shim.c"
