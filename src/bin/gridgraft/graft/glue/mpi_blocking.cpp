// Exposes a block's array before an MPI call that is done with it on return.

#include "message.h"
#include "wrap.h"

using namespace graft;

namespace {

void expose(In buffer, int count, Type type, Access access) {
  const Span span(buffer, count, type);
  graft::expose(span.start, span.bytes, access);
}

// A collective's counts and types mean nothing on some ranks. So it gets the arrays that its buffers lie in.
void expose_both(In from, Out to) {
  graft::expose(from, 1, READS);
  graft::expose(to, 1, WRITES);
}

Access at_root_reads(int root, MPI_Comm comm) {
  int rank;
  MPI_Comm_rank(comm, &rank);
  return rank == root ? READS : WRITES;
}

}  // namespace

#define SEND(name)                                                                           \
  WRAP(int, name, (In p, int n, Type t, int to, int tag, MPI_Comm c), (p, n, t, to, tag, c), \
       expose(p, n, t, READS))
SEND(MPI_Send)
SEND(MPI_Ssend)
SEND(MPI_Rsend)
SEND(MPI_Bsend)

WRAP(int, MPI_Recv, (Out p, int n, Type t, int from, int tag, MPI_Comm c, MPI_Status *s),
     (p, n, t, from, tag, c, s), expose(p, n, t, WRITES))
WRAP(int, MPI_Mrecv, (Out p, int n, Type t, MPI_Message *m, MPI_Status *s), (p, n, t, m, s),
     expose(p, n, t, WRITES))
WRAP(int, MPI_Sendrecv,
     (In p, int n, Type t, int to, int tag, Out q, int m, Type u, int from, int tag2, MPI_Comm c,
      MPI_Status *s),
     (p, n, t, to, tag, q, m, u, from, tag2, c, s), (expose(p, n, t, READS), expose(q, m, u, WRITES)))
WRAP(int, MPI_Sendrecv_replace,
     (Out p, int n, Type t, int to, int tag, int from, int tag2, MPI_Comm c, MPI_Status *s),
     (p, n, t, to, tag, from, tag2, c, s), expose(p, n, t, WRITES))
WRAP(int, MPI_Bcast, (Out p, int n, Type t, int root, MPI_Comm c), (p, n, t, root, c),
     expose(p, n, t, at_root_reads(root, c)))

#define COLLECTIVE(name, parameters, arguments) WRAP(int, name, parameters, arguments, expose_both(p, q))

#define REDUCTION(name) \
  COLLECTIVE(name, (In p, Out q, int n, Type t, MPI_Op op, MPI_Comm c), (p, q, n, t, op, c))
REDUCTION(MPI_Allreduce)
REDUCTION(MPI_Scan)
REDUCTION(MPI_Exscan)
REDUCTION(MPI_Reduce_scatter_block)
COLLECTIVE(MPI_Reduce, (In p, Out q, int n, Type t, MPI_Op op, int root, MPI_Comm c),
           (p, q, n, t, op, root, c))
COLLECTIVE(MPI_Reduce_scatter, (In p, Out q, Ints n, Type t, MPI_Op op, MPI_Comm c), (p, q, n, t, op, c))

#define ROOTED(name)                                                                  \
  COLLECTIVE(name, (In p, int n, Type t, Out q, int m, Type u, int root, MPI_Comm c), \
             (p, n, t, q, m, u, root, c))
ROOTED(MPI_Gather)
ROOTED(MPI_Scatter)
COLLECTIVE(MPI_Gatherv, (In p, int n, Type t, Out q, Ints m, Ints at, Type u, int root, MPI_Comm c),
           (p, n, t, q, m, at, u, root, c))
COLLECTIVE(MPI_Scatterv, (In p, Ints n, Ints at, Type t, Out q, int m, Type u, int root, MPI_Comm c),
           (p, n, at, t, q, m, u, root, c))

#define TO_ALL(name) \
  COLLECTIVE(name, (In p, int n, Type t, Out q, int m, Type u, MPI_Comm c), (p, n, t, q, m, u, c))
TO_ALL(MPI_Allgather)
TO_ALL(MPI_Alltoall)
TO_ALL(MPI_Neighbor_allgather)
TO_ALL(MPI_Neighbor_alltoall)

#define GATHER_TO_ALL(name)                                                           \
  COLLECTIVE(name, (In p, int n, Type t, Out q, Ints m, Ints at, Type u, MPI_Comm c), \
             (p, n, t, q, m, at, u, c))
GATHER_TO_ALL(MPI_Allgatherv)
GATHER_TO_ALL(MPI_Neighbor_allgatherv)

#define ALL_TO_ALL(name, Places, Types)                                                                 \
  COLLECTIVE(name, (In p, Ints n, Places from, Types t, Out q, Ints m, Places to, Types u, MPI_Comm c), \
             (p, n, from, t, q, m, to, u, c))
ALL_TO_ALL(MPI_Alltoallv, Ints, Type)
ALL_TO_ALL(MPI_Alltoallw, Ints, const Type *)
ALL_TO_ALL(MPI_Neighbor_alltoallv, Ints, Type)
ALL_TO_ALL(MPI_Neighbor_alltoallw, const MPI_Aint *, const Type *)

#define FILE_CALL(name, access) \
  WRAP(int, name, (MPI_File f, Out p, int n, Type t, MPI_Status *s), (f, p, n, t, s), expose(p, n, t, access))
#define FILE_CALL_AT(name, access)                                                                       \
  WRAP(int, name, (MPI_File f, MPI_Offset at, Out p, int n, Type t, MPI_Status *s), (f, at, p, n, t, s), \
       expose(p, n, t, access))
#define FILE_CALLS(name, access)    \
  FILE_CALL(name, access)           \
  FILE_CALL(name##_all, access)     \
  FILE_CALL(name##_shared, access)  \
  FILE_CALL(name##_ordered, access) \
  FILE_CALL_AT(name##_at, access)   \
  FILE_CALL_AT(name##_at_all, access)
FILE_CALLS(MPI_File_write, READS)
FILE_CALLS(MPI_File_read, WRITES)
