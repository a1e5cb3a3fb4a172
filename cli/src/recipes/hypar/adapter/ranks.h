// A group of ranks, and the few things that the adapter does with one. A serial build has a group of one.

#ifndef GRAFT_RANKS_H
#define GRAFT_RANKS_H

#include "host.h"
#ifndef serial
#include "network.h"
#endif

namespace graft {

// Ends the run on all ranks if a call of the library has failed. That has printed the cause.
inline void stop_unless(bool succeeded) {
  if (succeeded) return;
  std::fflush(nullptr);
#ifndef serial
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
#endif
  std::exit(EXIT_FAILURE);
}

#ifdef serial

struct Ranks {
  explicit Ranks(const MPIVariables &) {}
  Ranks(const Ranks &, bool) {}

  template <class Record>
  std::vector<Record> gathered(const std::vector<Record> &own) const { return own; }
  void add_up(double *, int) const {}
  double largest(double own) const { return own; }
  void meet(bool) const {}
  bool choose_to_work() const { return true; }
  gridgraft_network network() { return {[](void *, const gridgraft_message *, int, const gridgraft_message *, int) {}, [](void *) {}, nullptr, 0}; }
};

#else

class Ranks {
 public:
  // All of a simulation's. The adapter's messages never meet HyPar's.
  explicit Ranks(const MPIVariables &mpi) { MPI_Comm_dup(mpi.world, &comm); }

  // Those of `all` that are on the same side as this one.
  Ranks(const Ranks &all, bool side) { MPI_Comm_split(all.comm, side, 0, &comm); }

  Ranks(const Ranks &) = delete;
  ~Ranks() { MPI_Comm_free(&comm); }

  // The records of each rank in turn.
  template <class Record>
  std::vector<Record> gathered(const std::vector<Record> &own) const {
    int size;
    MPI_Comm_size(comm, &size);
    std::vector<int> counts(size), starts(size + 1);
    const int count = own.size();
    MPI_Allgather(&count, 1, MPI_INT, counts.data(), 1, MPI_INT, comm);
    for (int rank = 0; rank < size; ++rank) starts[rank + 1] = starts[rank] + counts[rank];

    std::vector<Record> all(starts[size]);
    MPI_Datatype type;
    MPI_Type_contiguous(sizeof(Record), MPI_BYTE, &type);
    MPI_Type_commit(&type);
    MPI_Allgatherv(own.data(), count, type, all.data(), counts.data(), starts.data(), type, comm);
    MPI_Type_free(&type);
    return all;
  }

  void add_up(double *values, int count) const { MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, comm); }

  double largest(double own) const {
    MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_DOUBLE, MPI_MAX, comm);
    return own;
  }

  // Waits for all. MPI's own wait would spin, so a rank that rests naps instead.
  void meet(bool rests) const {
    MPI_Request request;
    MPI_Ibarrier(comm, &request);
    useconds_t nap = 50;
    for (int have_met = 0; MPI_Test(&request, &have_met, MPI_STATUS_IGNORE), !have_met;) {
      if (rests) usleep(nap = std::min<useconds_t>(2 * nap, LONGEST_NAP));
    }
  }

  // Whether this rank is one of its node's that work. Such a rank takes over the cores of the others.
  bool choose_to_work() const {
    MPI_Comm node;
    int count, own, works = 1;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &count);
    MPI_Comm_rank(node, &own);
    if (count > 1) {
      std::vector<gridgraft_rank> ranks(count);
      stop_unless(gridgraft_ranks_describe(&ranks[own]) == 0);
      MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, ranks.data(), sizeof ranks[0], MPI_BYTE, node);
      stop_unless(gridgraft_ranks_choose(ranks.data(), count, own, nullptr, &works) == 0);
    }
    MPI_Comm_free(&node);
    return works != 0;
  }

  // It lasts as long as this object.
  gridgraft_network network() {
    carrier.reset(new Network(comm, 0));
    return carrier->callbacks();
  }

 private:
  enum { LONGEST_NAP = 4000 };
  MPI_Comm comm;
  std::unique_ptr<Network> carrier;
};

#endif

}  // namespace graft

#endif
