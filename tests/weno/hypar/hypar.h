// Stands in for HyPar's header: only the fields that the shim reads.
#pragma once

typedef struct {
  int ndims, nvars, ghosts, *dim_local;
  char spatial_scheme_hyp[16];
  void *interp;
} HyPar;
