// Hands AMSS-NCKU's compile-time choices to gridgraft at start-up.
//
// Compile this file, as C or as C++, with the host's macrodef.h on the include path, and add the object
// to the host's link line. It needs no other file of gridgraft's. The run stops before main if a
// GRIDGRAFT_ variable contradicts the host.

#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif
int gridgraft_amss_configure(int width, int gauge, int vertex);
int gridgraft_amss_tetrad(int tetrad);
int gridgraft_amss_scalar_choice(int choice);
#ifdef __cplusplus
}
#endif

#include "macrodef.h"

#if !defined(ghost_width) || !defined(GAUGE)
#error "macrodef.h must define ghost_width and GAUGE"
#endif

#if defined(Cell) == defined(Vertex)
#error "macrodef.h must define either Cell or Vertex"
#endif

#if defined(ABV) && ABV != 0
#error "gridgraft computes the constraints of ABV 0 only"
#endif

__attribute__((constructor)) static void configure_gridgraft(void) {
#ifdef Vertex
  const int vertex = 1;
#else
  const int vertex = 0;
#endif
  if (gridgraft_amss_configure(ghost_width, GAUGE, vertex) != 0) exit(EXIT_FAILURE);
#ifdef tetradtype
  if (gridgraft_amss_tetrad(tetradtype) != 0) exit(EXIT_FAILURE);
#endif
#ifdef EScalar_CC
  if (gridgraft_amss_scalar_choice(EScalar_CC) != 0) exit(EXIT_FAILURE);
#endif
}
