// swerve: the C++ symbol of gr_cuda_kernel.cu. It needs a library built with the features mpi and hdf5.

#ifndef GRIDGRAFT_SHALLOW_WATER_HPP
#define GRIDGRAFT_SHALLOW_WATER_HPP

#include <mpi.h>

// Takes `nt` steps as gridgraft_shallow_water_run does, with the rows shared among the ranks of `comm`.
//
// Every rank passes the whole grid, and rank 0 returns with the whole final state. Unless `filename` is
// "na", rank 0 replaces that HDF5 file with the state at step 0 and after every `dprint` steps.
// `status` is unused.
void cuda_run(float *beta, float *gamma_up, float *state, float *rho, float *q, float mu, int nx, int ny,
              int nlayers, int ng, int nt, float alpha, float dx, float dy, float dt, bool burning,
              int dprint, char *filename, MPI_Comm comm, MPI_Status status, int rank, int size);

#endif  // GRIDGRAFT_SHALLOW_WATER_HPP
