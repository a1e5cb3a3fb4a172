// Stands in for the loop in which PETSc takes the steps.

#include <hypar.h>
#include <stdio.h>

int SolvePETSc(void *simulations, int count, int rank, int rank_count) {
  printf("PETSc has %d simulation\n", count);
  return 0;
}
