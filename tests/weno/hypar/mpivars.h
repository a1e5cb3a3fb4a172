// Stands in for HyPar's header: only the fields that the shim reads.
#pragma once

typedef struct {
  int *ip, *iproc;
} MPIVariables;
