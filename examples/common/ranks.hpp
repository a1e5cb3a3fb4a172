// All that the demos need from MPI. Without -DDEMO_MPI there is one rank, and no MPI is needed.
#pragma once

#include <cstddef>
#include <vector>

#ifdef DEMO_MPI
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>
#endif

namespace demo::ranks {

inline int me = 0, count = 1;

struct Message {
  int peer;
  double *values;
  size_t length;
};

#ifdef DEMO_MPI

inline void start(int &argc, char **&argv) {
  int level; // gridgraft has threads, but only the main one calls MPI.
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &me);
  MPI_Comm_size(MPI_COMM_WORLD, &count);
}

inline void finish() { MPI_Finalize(); }

// Ends the other ranks, which would wait for this one for ever.
inline void abort() {
  if (count > 1) MPI_Abort(MPI_COMM_WORLD, 1);
}

// Messages between two ranks are matched in the order that they are listed.
inline void exchange(const std::vector<Message> &sends, const std::vector<Message> &receives) {
  std::vector<MPI_Request> requests(sends.size() + receives.size());
  MPI_Request *request = requests.data();
  for (auto [peer, values, length] : receives)
    MPI_Irecv(values, length, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, request++);
  for (auto [peer, values, length] : sends)
    MPI_Isend(values, length, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, request++);
  MPI_Waitall(requests.size(), requests.data(), MPI_STATUSES_IGNORE);
}

// Gives every rank all the values, where each is set on one rank and is zero bits on the others.
// Nothing is added, so no result depends on the number of ranks.
inline void merge(double *values, size_t length) {
  MPI_Allreduce(MPI_IN_PLACE, values, length * sizeof(double), MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
}

#else

inline void start(int &, char **&) {}
inline void finish() {}
inline void abort() {}
inline void exchange(const std::vector<Message> &, const std::vector<Message> &) {}
inline void merge(double *, size_t) {}

#endif

} // namespace demo::ranks
