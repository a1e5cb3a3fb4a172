// Exposes a block's array before gfortran's unformatted `write` or `read`, which hand it straight to the
// kernel.

#include <stddef.h>

#include "arrays.h"
#include "wrap.h"

using namespace graft;

// An array's descriptor starts with the address of its first element. That is enough to find the whole array.
#define TRANSFER(name, access)                                               \
  WRAP(void, name, (void *unit, void **descriptor, int kind, size_t length), \
       (unit, descriptor, kind, length), expose(*descriptor, 1, access))
TRANSFER(_gfortran_transfer_array_write, READS)
TRANSFER(_gfortran_transfer_array, WRITES)
