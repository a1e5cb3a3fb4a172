// The memory of an MPI message.

#ifndef GRAFT_MESSAGE_H
#define GRAFT_MESSAGE_H

#include <mpi.h>

#include "arrays.h"

namespace graft {

// The bytes that `count` items of a type span. A derived type may reach from one array into others.
struct Span {
  Span(const void *buffer, int count, MPI_Datatype type) : offset(0), bytes(0) {
    MPI_Aint unused, stride, extent;
    if (count > 0 && type != MPI_DATATYPE_NULL) {
      MPI_Type_get_extent(type, &unused, &stride);
      MPI_Type_get_true_extent(type, &offset, &extent);
      const MPI_Aint to_last = (count - 1) * stride;
      if (to_last < 0) offset += to_last;
      bytes = extent + (to_last < 0 ? -to_last : to_last);
    }
    start = reinterpret_cast<const void *>(reinterpret_cast<MPI_Aint>(buffer) + offset);
  }

  MPI_Aint offset, bytes;
  const void *start;
};

}  // namespace graft

// Short names for the wrappers' parameters.
typedef const void *In;
typedef void *Out;
typedef const int *Ints;
typedef MPI_Datatype Type;

#endif
