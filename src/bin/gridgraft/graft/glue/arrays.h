// The arrays that the host's blocks hold from gridgraft.
//
// Their pages are protected while the data is elsewhere. Host code that touches them faults, and the library
// brings the data. The kernel and a network card do not fault, so whatever reaches them must be exposed
// first.

#ifndef GRAFT_ARRAYS_H
#define GRAFT_ARRAYS_H

#include <stddef.h>

namespace graft {

enum Access { READS, WRITES };

// Whether a range has any byte in a block's array.
bool is_in_array(const void *address, size_t bytes);

// Makes each array that a range meets safe for a system call or MPI, until gridgraft is next given that
// array.
void expose(const void *address, size_t bytes, Access access);

}  // namespace graft

#endif
