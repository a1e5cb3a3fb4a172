// Has the library get the right-hand side ready while the host still sets up its blocks.

#include "gridgraft/amss_arrays.h"

// The host's.
#include "macrodef.h"

#ifndef ABEtype
#define ABEtype 0
#endif

static inline void graft_on_allocation() {
#if defined(GRAFT_KEPT_RATES)
  // The host's own right-hand side needs nothing.
#elif defined(WithShell)
  gridgraft_amss_shell_prepare(ABEtype);
#else
  gridgraft_amss_prepare(ABEtype);
#endif
}
