// Carries the messages of the library's exchanges, with MPI.

#ifndef GRAFT_NETWORK_H
#define GRAFT_NETWORK_H

#include <dlfcn.h>
#include <mpi.h>

#include <cstdlib>
#include <vector>

#include "gridgraft/mesh.h"

namespace graft {

// Whether MPI says that it takes buffers in a GPU's memory. Its functions are looked up by name, since an MPI
// need not have them.
inline bool mpi_takes_device_memory() {
#ifdef CRAY_MPICH_VERSION
  const char *setting = std::getenv("MPICH_GPU_SUPPORT_ENABLED");
  return setting && std::atoi(setting) != 0;
#else
#ifdef MPIX_GPU_SUPPORT_CUDA
  int (*query_gpu)(int, int *) = 0;
  *reinterpret_cast<void **>(&query_gpu) = dlsym(RTLD_DEFAULT, "MPIX_GPU_query_support");
  int is_supported = 0;
  if (query_gpu) return query_gpu(MPIX_GPU_SUPPORT_CUDA, &is_supported) == MPI_SUCCESS && is_supported != 0;
#endif
  int (*query_cuda)() = 0;
  *reinterpret_cast<void **>(&query_cuda) = dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
  return query_cuda && query_cuda() != 0;
#endif
}

class Network {
 public:
  // The tag is the same for all messages, so that they keep their order.
  Network(MPI_Comm comm, int tag) : comm(comm), tag(tag) {}

  // It as the library takes it. The result points to this object.
  gridgraft_network callbacks() {
    const gridgraft_network network = {post, wait, this, mpi_takes_device_memory()};
    return network;
  }

 private:
  MPI_Comm comm;
  int tag;
  std::vector<MPI_Request> requests;

  static void post(void *context, const gridgraft_message *receives, int receive_count, const gridgraft_message *sends,
                   int send_count) {
    Network &self = *static_cast<Network *>(context);
    self.requests.assign(receive_count + send_count, MPI_REQUEST_NULL);
    for (int i = 0; i < receive_count; ++i) {
      MPI_Irecv(receives[i].values, receives[i].count, MPI_DOUBLE, receives[i].peer, self.tag, self.comm, &self.requests[i]);
    }
    for (int i = 0; i < send_count; ++i) {
      MPI_Isend(sends[i].values, sends[i].count, MPI_DOUBLE, sends[i].peer, self.tag, self.comm,
                &self.requests[receive_count + i]);
    }
  }

  static void wait(void *context) {
    std::vector<MPI_Request> &requests = static_cast<Network *>(context)->requests;
    if (!requests.empty()) MPI_Waitall(static_cast<int>(requests.size()), &requests[0], MPI_STATUSES_IGNORE);
  }
};

}  // namespace graft

#endif
