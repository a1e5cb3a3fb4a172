// Stands in for HyPar's own routine. It leaves a mark, and returns the direction.

int WENOFifthOrderCalculateWeights(double *f, double *u, double *x, int dir, void *solver,
                                   void *mpi) {
  (void)u, (void)x, (void)solver, (void)mpi;
  f[0] = -1;
  return dir;
}
